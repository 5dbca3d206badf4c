"""Finds long sums of trees and tables, which a scorer holds as data. As code they would be many times as large.

A member of such a sum is a written number, or a LET that nothing else uses and that is one of these: a number, a table
on inputs, or IFs that each test one input and end in written numbers. runtime/trees.py describes the data.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

from ...grammar import limits
from ..analysis.intervals import as_cut
from ..analysis.uses import written_in_program
from ..ir.ops import COMPARE
from ..ir.program import (
    Conditional,
    Constant,
    Expression,
    Formula,
    Input,
    IsMissing,
    Logic,
    LookUp,
    Operation,
    Program,
    operands,
    parts,
)
from .lookups import steps_on_inputs

FEWEST_MEMBERS = 10  # A shorter sum reads better as code.
LEFT, RIGHT = 2, 3  # Where a fork holds its branches.
_FEW_CODES, _MOST_CODES = 128, 1000
_MOST_MASKS = 2500  # For one group of inputs.
_MOST_BITS = 1 << 28  # For all the masks of one ensemble.
_DEEPEST = 300

Tree = Any  # A leaf's number, or a fork: [input, cut, left, right], and then perhaps the branch that a blank takes.
_Test = tuple[int, Any, int | None]  # The input, the cut, and the branch of a blank.


class _NotATree(Exception):
    pass


def leaves(tree: Tree) -> Iterator[Any]:
    return (node for node in _nodes(tree) if not isinstance(node, list))


def forks(tree: Tree) -> Iterator[list[Any]]:
    return (node for node in _nodes(tree) if isinstance(node, list))


def _nodes(tree: Tree) -> Iterator[Tree]:
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, list):
            waiting += (node[RIGHT], node[LEFT])


@dataclass(eq=False, repr=False)
class Ensemble:
    """A run of a sum's operands. Its `trees` have whole leaves, which are over `scale`.

    A fork's input is a position in `inputs`. The first `tables` of the members are tables or numbers.
    """

    name: str
    inputs: Sequence[Input]
    members: list[Expression] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    tables: int = 0
    scale: int = 1

    @cached_property
    def leaf_count(self) -> int:
        return sum(1 for tree in self.trees for _ in leaves(tree))

    @cached_property
    def bounds(self) -> tuple[int, int]:
        values = [list(leaves(tree)) for tree in self.trees]
        return sum(map(min, values)), sum(map(max, values))

    @cached_property
    def asked(self) -> list[int]:
        """The inputs of the IFs, in the order in which they are written."""
        return list(dict.fromkeys(fork[0] for tree in self.trees[self.tables :] for fork in forks(tree)))

    @cached_property
    def chart(self) -> list[list[Any]] | None:
        """If each member is a number or a short table on one input: that input, its leaves' starts and its leaves."""
        if self.tables < len(self.trees):
            return None
        rows = []
        for tree in self.trees:
            inputs, cuts = {fork[0] for fork in forks(tree)}, sorted(fork[1] for fork in forks(tree))
            if len(inputs) > 1 or any(_span(self.inputs[at]) > _FEW_CODES for at in inputs):  # Each answer gets a cell.
                return None
            lowest = [int(self.inputs[at].domain.low) for at in inputs] or [0]
            rows.append([min(inputs, default=0), [*lowest, *cuts], list(leaves(tree))])
        return rows

    @cached_property
    def groups(self) -> list[list[list[int]]]:
        """Inputs that share a mask, each with its lowest and highest code. One with many values stands alone."""
        every = [fork for tree in self.trees for fork in forks(tree)]
        listed = {fork[0] for fork in every if isinstance(fork[1], list) and fork[1]}
        used = sorted({fork[0] for fork in every})
        most = min(_MOST_MASKS, 4 * _MOST_BITS // (self.leaf_count * len(used) or 1))
        coded: list[list[list[int]]] = []
        wide, masks = [], math.inf
        for at in used:
            domain = self.inputs[at].domain
            if at not in listed and _span(self.inputs[at]) > _FEW_CODES:
                wide.append([[at]])
                continue
            states = _span(self.inputs[at]) + 2  # Also a blank, and an answer that is invalid or still to come.
            if masks * states > most:
                coded.append([])
                masks = 1
            coded[-1].append([at, int(domain.low), int(domain.high)])
            masks *= states
        return coded + wide


def _span(given: Input) -> float:
    """How many codes lie between an input's ends, if they are codes that fit 32 bits."""
    domain = given.domain
    return math.inf if domain.kind == "real" or abs(domain.low) > 10**9 else domain.high - domain.low + 1


class Ensembles:
    """`of_sum` has each long sum's operands, with an ensemble for each run. `held` are the LETs inside those."""

    def __init__(self, program: Program) -> None:
        self.of_sum: dict[Expression, list[Expression | Ensemble]] = {}
        self.held: set[Expression] = set()
        if len(program.definitions) < FEWEST_MEMBERS:
            return
        self._inputs = program.inputs
        skippable = {item for ask in program.asks if ask.when for item in ask.items}
        plain = (given for given in program.inputs if given not in skippable and not given.declared.choices)
        self._position = {given: program.inputs.index(given) for given in plain}
        self._tests: dict[Expression, _Test] = {}
        written = written_in_program(program)
        self._uses = Counter([*written, *(operand for part in parts(*written) for operand in operands(part))])
        formulas = (each for each in program.definitions if isinstance(each, Formula))
        with limits.room_to_recurse():
            for formula in formulas:
                for part in parts(formula.expression) if formula.keyword != "LET" or not is_if(formula) else ():
                    if _is_long_sum(part) and part not in self.of_sum:
                        self._add(part, formula.name)

    @staticmethod
    def divisor(total: Expression) -> int:
        return len(operands(total)) if isinstance(total, Operation) and total.operator == "MEAN" else 1

    def _add(self, total: Expression, name: str) -> None:
        found: list[Expression | Ensemble] = []
        for run in self._runs(operands(total)):
            ensemble = self._ensemble(name, run) if sum(isinstance(tree, list) for _, tree in run) > 1 else None
            found += [ensemble] if ensemble else [member for member, _ in run]
        held = [member for each in found if isinstance(each, Ensemble) for member in each.members]
        if len(held) >= FEWEST_MEMBERS:
            self.of_sum[total] = found
            self.held.update(held)

    def _runs(self, members: Sequence[Expression]) -> Iterator[list[tuple[Expression, Tree]]]:
        """Tables and then IFs, as many as have masks of a modest size. Any other operand is a run by itself."""
        run: list[tuple[Expression, Tree]] = []
        cuts, size = set(), 0
        for member in members:
            try:
                tree = self._tree(member)
            except _NotATree:
                tree = None
            own = {(fork[0], fork[1]) for fork in forks(tree) if not isinstance(fork[1], list)}
            own_size = sum(1 for _ in leaves(tree))
            too_large = (len(cuts) + len(own)) * (size + own_size) > _MOST_BITS
            if run and (tree is None or run[-1][1] is None or too_large or is_if(run[-1][0]) > is_if(member)):
                yield run
                run, cuts, size = [], set(), 0
            run.append((member, tree))
            cuts |= own
            size += own_size
        yield run

    def _ensemble(self, name: str, run: list[tuple[Expression, Tree]]) -> Ensemble | None:
        scale = math.lcm(*{value.denominator for _, tree in run for value in leaves(tree)})

        def scaled(tree: Tree) -> Tree:
            if isinstance(tree, list):
                return [*tree[:LEFT], scaled(tree[LEFT]), scaled(tree[RIGHT]), *tree[RIGHT + 1 :]]
            return tree.numerator * (scale // tree.denominator)

        members, trees = [member for member, _ in run], [scaled(tree) for _, tree in run]
        if 2 * sum(max(map(abs, leaves(tree))) for tree in trees) > limits.EXACT:
            return None
        return Ensemble(name, self._inputs, members, trees, sum(not is_if(each) for each in members), scale)

    def _tree(self, member: Expression) -> Tree:
        if isinstance(member, Formula) and member.keyword == "LET" and not member.only_if and self._uses[member] == 1:
            value = member.expression
            return self._table(value) if isinstance(value, LookUp) else self._ifs(value)
        if isinstance(member, Constant):
            return member.value
        raise _NotATree

    def _ifs(self, value: Expression, depth: int = 0) -> Tree:
        if isinstance(value, Constant):
            return value.value
        if not isinstance(value, Conditional) or depth + len(value.conditions) > _DEEPEST:
            raise _NotATree
        depth += len(value.conditions)
        tree = self._ifs(value.values[-1], depth)
        for condition, then in zip(reversed(value.conditions), reversed(value.values[:-1]), strict=True):
            if condition not in self._tests:
                self._tests[condition] = self._test(condition)
            at, cut, blank = self._tests[condition]
            tree = [at, cut, self._ifs(then, depth), tree, *([blank] if blank else [])]
        return tree

    def _test(self, condition: Expression) -> _Test:
        match condition:
            case IsMissing() if condition.input in self._position:
                return self._position[condition.input], [], LEFT
            case Logic(operator="OR", operands=(IsMissing() as blank, test)):
                side = LEFT
            case Logic(operator="AND", operands=(Logic(operator="NOT", operands=(IsMissing() as blank,)), test)):
                side = RIGHT
            case _:
                return *self._test_of_value(condition), None
        at, cut = self._test_of_value(test)
        if self._inputs[at] is not blank.input:
            raise _NotATree
        return at, cut, side

    def _test_of_value(self, condition: Expression) -> tuple[int, Any]:
        """Only a test that is unknown whenever its input is, as the runtime takes every test to be."""
        among = isinstance(condition, Logic) and condition.operator == "OR"
        tests = operands(condition) if among else [condition]
        cuts = [cut for test in tests if (cut := as_cut(test)) and (cut.operator == "=" or not among)]
        if len(cuts) < len(tests) or len({cut.subject for cut in cuts}) > 1:
            raise _NotATree
        given, relation, limit = cuts[0]
        if not isinstance(given, Input) or given not in self._position:
            raise _NotATree
        at, domain = self._position[given], given.domain
        if relation in ("=", "<>"):
            codes = self._codes(given)
            if len(codes) < 2 or not all(cut.value in codes for cut in cuts):
                raise _NotATree
            return at, [code for code in codes if any(COMPARE[relation](code, cut.value) for cut in cuts)]
        first = _first_answer(given, limit, above=relation in ("<=", ">"))
        if not domain.low < first <= domain.high or math.isinf(first):
            raise _NotATree
        # THEN is always the left branch, so that the interview reads the data in the order of the file.
        return at, first if relation in ("<", "<=") else [code for code in self._codes(given) if code >= first]

    def _codes(self, given: Input) -> list[int]:
        if _span(given) > _MOST_CODES:
            raise _NotATree
        return given.domain.values()

    def _table(self, column: LookUp) -> Tree:
        table = column.table
        keys = [key for key in table.keys if isinstance(key, Input) and key in self._position]
        if len(set(keys)) < len(table.keys):
            raise _NotATree
        cells = [(stretches, at) for at, row in enumerate(table.rows) for stretches in product(*row.keys)]

        def halved(steps: Any, level: int) -> Tree:
            if isinstance(steps, int):
                return table.rows[steps].values[column.column]
            if len(steps) == 1:
                return halved(steps[0][1], level + 1)
            middle, domain = len(steps) // 2, keys[level].domain
            if not domain.low < steps[middle][0] <= domain.high:
                raise _NotATree
            sides = halved(steps[:middle], level), halved(steps[middle:], level)
            return [self._position[keys[level]], steps[middle][0], *sides]

        if not (steps := steps_on_inputs(keys, cells)):
            raise _NotATree
        return halved(steps, 0)


def _first_answer(given: Input, limit: Fraction | float, above: bool) -> float:
    if given.domain.kind == "real":
        return math.nextafter(float(limit), math.inf) if above else float(limit)
    return math.floor(limit) + 1 if above else math.ceil(limit)


def is_if(member: Expression) -> bool:
    return isinstance(member, Formula) and isinstance(member.expression, Conditional)


def is_table(member: Expression) -> bool:
    return isinstance(member, Formula) and isinstance(member.expression, LookUp)


def _is_long_sum(part: Expression) -> bool:
    plain = isinstance(part, Operation) and part.operator in ("+", "SUM", "MEAN") and part.option is None
    return plain and len(operands(part)) >= FEWEST_MEMBERS


_FOUND: WeakKeyDictionary[Program, Ensembles] = WeakKeyDictionary()


def ensembles(program: Program) -> Ensembles:
    if program not in _FOUND:
        _FOUND[program] = Ensembles(program)
    return _FOUND[program]
