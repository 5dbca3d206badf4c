"""Prints the lowered form as numpy code over whole columns. Like every target it spells operations and decides nothing.

A whole number takes the narrowest type that its bounds allow. Nested cases are walked from the root with the set of
rows that reach each branch, which costs a tree two operations on packed bits a fork, and no array of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np

from ...compiler.ir.ops import COMPARE, OPPOSITE, OPS, entry_for
from ...compiler.ir.program import Decision, Input, Program, Trait
from ...compiler.ir.terms import Term, count_uses, reachable
from ...compiler.lowering.lowerer import Mode, lower
from . import column_runtime
from .column_runtime import Given, Result, as_bytes, as_number, narrowest
from .dense_tables import DenseTable
from .straight_line import Name, StraightLine
from .tree_masks import TreeMasks

STATUSES = ("complete", "incomplete", "invalid")
_MERGE = {"union": "bitwise_or", "min": "minimum", "max": "maximum"}
_FOLD = {"add": "add", "multiply": "multiply", "divide": "divide", "quotient": "floor_divide", "power": "power"}
_UNARY = {
    "negate": "negative",
    "abs": "abs",
    "floor": "floor",
    "exp": "exp",
    "real": "positive",
    "ln": "log",
    "log10": "log10",
    "sqrt": "sqrt",
}
_SPELLING = {"=": "==", "<>": "!="}
# A block of rows should fit the processor's cache, and must fit the memory.
_MOST_ROWS, _FEW_ROWS, _CACHE_BYTES, _MOST_BYTES = 1 << 19, 1 << 16, 1 << 24, 1 << 27
_ROWS_AS_A_NUMBER = 1 << 13

# From each item's codes, with NaN where it has none, to each row's mean and standard error, or NaN.
Estimator = Callable[[list[np.ndarray]], tuple[np.ndarray, np.ndarray]]


class ColumnScorer:
    """`source` is the printed code. It holds no text of the rule file, only numbers.

    Given `flags`, terms that are true or false, it computes those in place of the program's results. In the "complete"
    `mode` it is far quicker to make, and every row must have every answer.
    """

    def __init__(
        self,
        program: Program,
        estimator: Callable[[Trait], Estimator],
        flags: Mapping[str, Term] | None = None,
        mode: Mode = "general",
    ) -> None:
        outputs = flags or lower(program, mode, lookups=True).outputs
        decisions = [result for result in program.results if isinstance(result, Decision) and not result.numeric]
        labels = {member.status: STATUSES for member in program.members} | {
            result.name: tuple(map(str, result.outcomes)) for result in decisions
        }
        self._labels = {name: labels.get(name) for name in outputs}
        self._inputs = program.inputs
        printer = _Printer(program, list(outputs.values()), estimator)
        alerts = set(flags or (alert.name for alert in program.alerts))
        results = [printer.walk(term, "case", labels.get(name), name in alerts) for name, term in outputs.items()]
        self.source, held = printer.code.function(
            "given, count, everybody, bits", [name for pair in results for name in pair]
        )
        namespace: dict[str, Any] = vars(column_runtime) | printer.code.constants
        exec(compile(self.source, "<columns>", "exec"), namespace)
        self._run = namespace["run"]
        rows = min(max(8 * _CACHE_BYTES // held, _FEW_ROWS), 8 * _MOST_BYTES // held, _MOST_ROWS)
        self.rows_at_once = max(64, rows // 64 * 64)

    def __call__(self, given: Mapping[Input, Given], count: int) -> dict[str, Result]:
        columns = [given[wanted] for wanted in self._inputs]
        run = self._at_once if count <= min(_ROWS_AS_A_NUMBER, self.rows_at_once) else self._in_blocks
        with np.errstate(all="ignore"):
            found = iter(run(columns, count))
        return {name: Result(next(found), next(found), labels) for name, labels in self._labels.items()}

    def _at_once(self, columns: list[Given], count: int) -> list[np.ndarray]:
        found = self._run(columns, count, (1 << count) - 1, as_number)
        return [np.array(as_bytes(part, count)) for part in found]

    def _in_blocks(self, columns: list[Given], count: int) -> list[np.ndarray]:
        blocks = []
        for start in range(0, count, self.rows_at_once):
            stop = min(start + self.rows_at_once, count)
            span = slice(start // 8, (stop + 7) // 8)
            parts = [(codes[start:stop], answered[span], invalid[span]) for codes, answered, invalid in columns]
            everybody = np.full(span.stop - span.start, 0xFF, np.uint8)
            blocks.append(self._run(parts, stop - start, everybody, np.asarray))
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _type_of(term: Term) -> np.dtype:
    return narrowest(term.low, term.high) if term.kind == "whole" else np.dtype(float)


def _branches(term: Term) -> tuple[Term, ...]:
    return (*term.args[1::2], term.args[-1]) if term.op == "case" else term.args


def _threshold(term: Term) -> tuple[Input, str] | None:
    """A comparison of a bare input with a constant needs no copy of the column with its blanks filled."""
    if term.op == "compare" and term.args[0].op == "given" and term.args[0].args[0].constant and term.args[1].constant:
        return term.args[0].value, term.value if term.value in (">", ">=", "=") else OPPOSITE[term.value]
    return None


def _input_test(term: Term) -> tuple[Term, bool, bool] | None:
    """The threshold that alone decides a term, whether it is negated, and the term's truth where there is no answer."""
    if _threshold(term):
        return term, False, COMPARE[term.value](term.args[0].args[0].value, term.args[1].value)
    if term.op == "not" and (test := _input_test(term.args[0])):
        return test[0], not test[1], not test[2]
    if term.op == "and" and len(term.args) == 2 and term.args[0].op == "answered":
        test = _input_test(term.args[1])
        if test and test[0].args[0].value is term.args[0].value:
            return test[0], test[1], False
    return None


def _is_lookup(term: Term) -> bool:
    """Whether a case gives a constant for each of many small values of one whole number."""
    if term.op != "case" or len(term.args) < 32 or term.args[0].op != "compare" or term.kind not in ("whole", "real"):
        return False
    subject = term.args[0].args[0]
    if subject.kind != "whole" or subject.high - subject.low > 1 << 16 or term.args[-1].op not in ("null", "constant"):
        return False
    return all(
        leaf.constant and test.value == "=" and test.args[0] is subject and test.args[1].constant
        for test, leaf in term.arms
    )


class _Printer:
    def __init__(self, program: Program, roots: list[Term], estimator: Callable[[Trait], Estimator]) -> None:
        self.code, self.estimator = StraightLine(), estimator
        self.places = {given: position for position, given in enumerate(program.inputs)}
        self.everybody = self.code.once("everybody")
        terms = reachable(roots)
        self.uses = count_uses(roots)
        self.never_null: set[Term] = set()
        for term in terms:
            if term.kind in ("whole", "real") and (term.op != "case" or self.never_null.issuperset(_branches(term))):
                self.never_null.add(term)
        needed = {term for root in roots for term in self._before_walk(root, "case")}
        self.limits: dict[tuple[Input, str], dict[float, int]] = defaultdict(dict)
        for term in reversed(terms):
            if term not in needed:
                continue
            if key := _threshold(term):
                self.limits[key].setdefault(term.args[1].value, len(self.limits[key]))
            elif term.op == "case" or term.op in _MERGE:
                needed.update(self._before_walk(term, term.op))
            elif term.op == "trait":
                needed.update(used for code in term.args for used in self._before_walk(code, "case"))
            else:
                needed.update(term.args)
        self.names: dict[Term, Name] = {}
        for term in terms:
            if term in needed and not _input_test(term):
                self.names[term] = self._print(term)

    def _walks_into(self, term: Term, root: Term, op: str) -> bool:
        return term.op in ("case", op) and (term is root or self.uses[term] == 1 or term not in self.never_null)

    def _before_walk(self, root: Term, op: str) -> Iterator[Term]:
        waiting = [root]
        while waiting:
            term = waiting.pop()
            if not self._walks_into(term, root, op):
                yield from [term] if term in self.never_null and not term.constant else []
            elif _is_lookup(term):
                yield term.args[0].args[0]
            else:
                waiting += _branches(term)
                yield from term.args[:-1:2] if term.op == "case" else ()

    def _input(self, given: Input, part: str) -> Name:
        place = f"given[{self.places[given]}][{Given._fields.index(part)}]"
        return self.code.once(place if part == "codes" else f"bits({place})")

    def _select(self, rows: Name, then: Name, otherwise: Name, dtype: np.dtype) -> Name:
        marks = self.code.once("unpack({}, count)", rows, bits=8)
        return self.code.add("select({}, {}, {}, {})", marks, then, otherwise, dtype, bits=8 * dtype.itemsize)

    def _name(self, term: Term) -> Name:
        """A threshold is printed where it is first used, so that a large tree's are not all held at once."""
        if term not in self.names and (test := _input_test(term)):
            self.names[term] = self._print_test(*test)
        return self.names[term]

    def _print_test(self, comparison: Term, negated: bool, if_blank: bool) -> Name:
        key, code = _threshold(comparison), self.code
        assert key is not None
        (given, relation), limits = key, self.limits[key]
        codes, answered = self._input(given, "codes"), self._input(given, "answered")
        tests = code.once(f"bits(thresholds({{}}, {relation!r}, {tuple(limits)}))", codes, bits=len(limits))
        holds = f"{'~' * (negated != (comparison.value != relation))}{{}}[{limits[comparison.args[1].value]}]"
        if if_blank:
            return code.add(f"{holds} | {{}}", tests, code.once("~{}", answered, bits=1))
        return code.add(f"{holds} & {{}}", tests, answered)

    def _print(self, term: Term) -> Name:
        op, code = term.op, self.code
        if op == "constant":
            if term.kind == "truth":
                return self.everybody if term.value else code.once("~everybody")
            return code.constant(_type_of(term).type(term.value))
        if op in ("answered", "invalid", "input"):
            return self._input(term.value, "codes" if op == "input" else op)
        if op == "case" or op in _MERGE:
            return self.walk(term, op)[0]
        if op == "trait":
            codes = [code.add("blanked({}, {}, count)", *self.walk(part, "case"), bits=64) for part in term.args]
            return code.add("{}({})", self.estimator(term.value), code.list(codes), bits=128)
        args = [self._name(argument) for argument in term.args]
        if op in ("and", "or", "not"):
            return code.add("~{}" if op == "not" else (" & " if op == "and" else " | ").join(["{}"] * len(args)), *args)
        if op == "compare":
            relation = _SPELLING.get(term.value, term.value)
            return code.add(f"bits(pack(whole_column({{}} {relation} {{}}, bool, count)))", *args)
        if op == "given":
            answered, codes = (self._input(term.value, part) for part in ("answered", "codes"))
            return self._select(answered, codes, args[0], _type_of(term))
        if op == "estimated":
            return code.add("bits(pack(~np.isnan({}[0])))", *args)
        if op in ("mean", "error"):
            return code.add(f"np.nan_to_num({{}}[{int(op == 'error')}])", *args, bits=64)
        if op == "trees range":
            return code.add("{}.ends(given, count)", TreeMasks(term.value), bits=128 + 32 * len(term.value.groups))
        if op in ("trees low", "trees high"):
            return code.add(f"{{}}[{int(op == 'trees high')}]", *args, bits=64)
        if OPS[op].family == "table":
            table, method = DenseTable(term.value, _type_of(term)), op.replace(" ", "_")
            return code.add(f"{{}}.{method}({{}}, count)", table, code.list(args), bits=128)
        wide = np.result_type(*map(_type_of, (term, *term.args)))
        if op in _UNARY:
            return code.add(f"np.{_UNARY[op]}({{}}, dtype={{}})", *args, wide, bits=8 * wide.itemsize)
        step = f"np.{entry_for(op, _FOLD, 'bulk scoring')}({{}}, {{}}, dtype={{}})"
        return reduce(lambda left, right: code.add(step, left, right, wide, bits=8 * wide.itemsize), args)

    def _leaves(self, root: Term, op: str) -> Iterator[tuple[Term, Name]]:
        """Each term at the foot of a walk, with rows that reach it. A lookup counts as a leaf."""
        waiting = [(root, self.everybody, 0)]
        while waiting:
            term, rows, arm = waiting.pop()
            if not arm and (not self._walks_into(term, root, op) or _is_lookup(term)):
                yield term, rows
            elif term.op != "case":
                waiting += [(branch, rows, 0) for branch in term.args]
            else:
                test = self._name(term.args[arm])
                taken = test if rows is self.everybody else self.code.add("{} & {}", rows, test)
                left = self.code.add("{} ^ {}", rows, taken)
                waiting.append((term, left, arm + 2) if arm + 3 < len(term.args) else (term.args[-1], left, 0))
                waiting.append((term.args[arm + 1], taken, 0))

    def walk(self, root: Term, op: str, labels: tuple[str, ...] | None = None, flag: bool = False) -> tuple[Name, Name]:
        """The `op` of the leaves that each row reaches, and the rows that reach no null."""
        code, known = self.code, self.everybody
        dtype = narrowest(0, len(labels)) if labels else np.dtype(np.int8) if flag else _type_of(root)
        place = {label: position for position, label in enumerate(labels or ())}
        constants: dict[Any, Name] = {}
        computed: list[tuple[Name, Name, np.dtype]] = []
        for leaf, rows in self._leaves(root, op):
            if leaf.op == "null":
                known = code.add("{} & ~{}", known, rows)
            elif leaf.op in ("constant", "label", "flag"):
                value = place[leaf.value] if labels else leaf.value
                constants[value] = code.add("{} | {}", constants[value], rows) if value in constants else rows
            elif leaf in self.names:
                computed.append((self.names[leaf], rows, _type_of(leaf)))
            else:
                values, listed = self._look_up(leaf)
                computed.append((values, rows, _type_of(leaf)))
                known = code.add("{} & ({} | ~{})", known, listed, rows) if leaf.args[-1].op == "null" else known
        # What a row gets from the leaves that it does not reach.
        neutral = root.high if op == "min" else root.low if op == "max" else 0
        merged = self._spread(constants, op, dtype, neutral) if constants or not computed else None
        for values, rows, own in computed:
            if op == "case":
                merged = values if merged is None else self._select(rows, values, merged, dtype)
                continue
            wide = np.result_type(dtype, own)
            if rows is not self.everybody:
                values = self._select(rows, values, code.constant(wide.type(neutral)), wide)
            merged = (
                values
                if merged is None
                else code.add(f"np.{_MERGE[op]}({{}}, {{}})", merged, values, bits=8 * wide.itemsize)
            )
        return code.add("whole_column({}, {}, count)", merged, dtype, bits=8 * dtype.itemsize), known

    def _spread(self, constants: dict[Any, Name], op: str, dtype: np.dtype, neutral: Any) -> Name:
        code, ranked = self.code, op in ("min", "max")
        if ranked:
            better = COMPARE["<" if op == "min" else ">"]
            constants = {value: rows for value, rows in constants.items() if better(value, neutral)}
            constants[neutral] = self.everybody
        elif dtype.kind == "i" and min(constants, default=0) >= 0:
            constants = {value: rows for value, rows in constants.items() if value}
        values = sorted(constants, reverse=op == "max")
        if len(values) < 2 and (ranked or dtype.kind == "f" or not values):
            return code.constant(dtype.type(values[0] if values else 0))
        if len(values) == 1:
            return self._select(constants[values[0]], code.constant(dtype.type(values[0])), code.constant(0), dtype)
        rows = code.list([constants[value] for value in values])
        return code.add(f"spread({{}}, {{}}, count, {{}}, {ranked})", values, rows, dtype, bits=8 * dtype.itemsize)

    def _look_up(self, case: Term) -> tuple[Name, Name]:
        subject = case.args[0].args[0]
        values = np.full(subject.high - subject.low + 1, case.args[-1].value or 0, _type_of(case))
        listed = np.zeros(len(values), bool)
        for test, leaf in reversed(case.arms):
            place = test.args[1].value - subject.low
            values[place], listed[place] = leaf.value, True
        call = f"look_up({{}}, {{}}, {subject.low})"
        name = self.names[subject]
        return self.code.add(call, values, name, bits=64), self.code.add(f"bits(pack({call}))", listed, name)
