"""Prints terms as SQL. A condition may be null where it is false, so NOT is pushed down to the single tests."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from ....compiler.ir.ops import COMPARE, OPPOSITE, OPS, UnknownOp, entry_for
from ....compiler.ir.program import Input
from ....compiler.ir.terms import Term
from .. import quoting
from ..answers import Answer
from ..dialect import FUNCTIONS, Dialect
from ..fragments import (
    ATOM,
    FALSE,
    PRODUCT,
    SUM,
    TEST,
    TRUE,
    Sql,
    all_of,
    among,
    any_of,
    case,
    filled,
    indented,
    listed,
)
from .arranging import is_bound
from .never_invalid import never_invalid

_INTEGER = 2**31 - 1
_MOST_JOINED = 20
_MOST_IN_TURN = 64


def weight(dialect: Dialect, term: Term) -> int:
    """About how many symbols a parser holds while it reads a term's arguments."""
    if term.op in ("case", "given"):
        return dialect.case_weight
    return 5 if term.op in ("min", "max", *FUNCTIONS) else 3


def as_flag(dialect: Dialect, test: Sql) -> str:
    """A condition as a value that is never null. Several engines have no booleans."""
    return f"COALESCE({test.text}, FALSE)" if dialect.vectorised else case([(test.text, "1")], "0")


def flag_is(dialect: Dialect, flag: str, holds: bool) -> Sql:
    return Sql(f"{'NOT ' * (not holds)}{flag}" if dialect.vectorised else f"{flag} = {int(holds)}", TEST)


def _in_pages(arms: list[tuple[str, str]], default: str, key: str) -> str:
    """A long table is searched for its page and then within that, since engines try a CASE's arms in turn."""
    size = math.isqrt(len(arms))
    *pages, last = (arms[start : start + size] for start in range(0, len(arms), size))
    outer = [(f"{key} <= {page[-1][0]}", case(page, default, key, packed=True)) for page in pages]
    return case(outer, case(last, default, key, packed=True))


class Printer:
    """`columns` names the terms that earlier layers computed, and `reads` counts how often each is read."""

    def __init__(self, dialect: Dialect, answers: Mapping[Input, Answer], roots: Iterable[Term]) -> None:
        self.dialect, self.answers, self.never_invalid = dialect, answers, never_invalid(roots)
        self.columns: dict[Term, str] = {}
        self.errors: dict[Term, str] = {}  # A trait's own column is its mean.
        self.reads: Counter[str] = Counter()

    def value(self, term: Term) -> Sql:
        if term in self.columns:
            self.reads[self.columns[term]] += 1
            return Sql(self.columns[term])
        if term.kind == "truth":
            return Sql(as_flag(self.dialect, self.test(term)))
        if OPS[term.op].family == "value":
            return self._literal(term)
        return self._operation(term)

    def test(self, term: Term, holds: bool = True) -> Sql:
        if term in self.columns:
            return flag_is(self.dialect, self.value(term).text, holds)
        match term.op:
            case "constant":
                return TRUE if term.value == holds else FALSE
            case "not":
                return self.test(term.args[0], not holds)
            case "and" | "or":
                join = all_of if (term.op == "and") == holds else any_of
                together = self._one_of(term, holds) or (self._any_invalid(term) if holds else None)
                return together or join([self.test(part, holds) for part in term.args])
            case "answered":
                answer = self.answers[term.value]
                return answer.answered() if holds else answer.otherwise(answer.answered())
            case "invalid":
                return self.answers[term.value].invalid() if holds else self.answers[term.value].not_invalid()
            case "estimated":
                return Sql(f"{self.value(term.args[0]).text} IS {'NOT ' * holds}NULL", TEST)
            case "compare":
                return self._comparison(term, holds)
            case "case":
                return flag_is(self.dialect, self._case(term), holds)
        raise UnknownOp(f"SQL has no test for the op {term.op}")

    def _literal(self, term: Term) -> Sql:
        if term.op in ("null", "flag"):
            return Sql("NULL" if term.op == "null" else str(int(term.value)))
        write = quoting.string if term.op == "label" else quoting.number
        text = write(self.dialect, term.value)
        return Sql(f"{text} /* line {term.line} */" if term.line else text, SUM if text[0] == "-" else ATOM)

    def _operation(self, term: Term) -> Sql:
        dialect, args = self.dialect, term.args
        match term.op:
            case "input":
                return Sql(self.answers[term.value].value())
            case "given":
                answer = self.answers[term.value]
                if answer.is_never_null and args[0].constant and args[0].value == answer.low >= 0:
                    return self._extreme(dialect.greatest, [answer.column, str(args[0].value)])
                return Sql(case([(answer.answered().text, answer.value())], self.value(args[0]).text))
            case "case":
                return Sql(self._case(term))
            case "add":
                return Sql(indented(filled([self._first(term, SUM), *map(self._added, args[1:])])), SUM)
            case "multiply" | "divide":
                sign = "*" if term.op == "multiply" else "/"
                return Sql(f"{self._first(term, PRODUCT)} {sign} {self.value(args[1]).within(ATOM)}", PRODUCT)
            case "negate":
                return Sql(f"-{self._first(term, ATOM)}", SUM)
            case "union" | "intersect":
                sign = "|" if term.op == "union" else "&"
                gap = " " if args[-1].constant and len(args) == 2 else "\n"
                return Sql(f"{gap}{sign} ".join(self.value(part).within(ATOM) for part in args), TEST)
            case "quotient":
                return Sql(dialect.quotient.format(*(self.value(part).within(ATOM) for part in args)))
            case "min" | "max":
                template = dialect.least if term.op == "min" else dialect.greatest
                return self._extreme(template, [self.value(part).text for part in args])
            case "real":
                return Sql(f"CAST({self.value(args[0]).text} AS {dialect.double})")
            case "mean" | "error":
                return Sql(f"COALESCE({(self.columns if term.op == 'mean' else self.errors)[args[0]]}, 0)")
        spelling = entry_for(term.op, FUNCTIONS | dict(dialect.functions), dialect.title)
        return Sql(spelling.format(self._first(term, 0), *(self.value(part).text for part in args[1:])))

    def _extreme(self, template: str, parts: list[str]) -> Sql:
        return Sql(template.format(list=listed(parts), rows=listed(f"({part})" for part in parts)))

    def _first(self, term: Term, binds: int) -> str:
        """The first operand, widened if the result or any running total could pass 32 bits."""
        sizes = [max(-part.low, part.high) for part in term.args]
        reach = math.prod(sizes) if term.op == "multiply" else sum(sizes)
        first = self.value(term.args[0])
        if term.kind == "whole" and reach > _INTEGER and self.dialect.bigint != self.dialect.integer:
            return f"CAST({first.text} AS {self.dialect.bigint})"
        return first.within(binds)

    def _added(self, term: Term) -> str:
        if term.constant and term.value < 0:
            return f"- {quoting.number(self.dialect, -term.value)}"
        if term.op == "negate" and term not in self.columns:
            return f"- {self.value(term.args[0]).within(PRODUCT)}"
        return f"+ {self.value(term).within(PRODUCT)}"

    def _bound_on_answer(self, term: Term) -> tuple[Answer, Term, Term] | None:
        """For a comparison of an input with a constant: the input, what stands in for it, and the constant."""
        if not is_bound(term) or term in self.columns or term.args[0] in self.columns:
            return None
        return self.answers[term.args[0].value], term.args[0].args[0], term.args[1]

    def holds_unanswered(self, term: Term) -> bool:
        bound = self._bound_on_answer(term)
        return bound is not None and COMPARE[term.value](bound[1].value, bound[2].value)

    def _comparison(self, term: Term, holds: bool) -> Sql:
        if bound := self._bound_on_answer(term):
            answer, _, limit = bound
            unanswered = self.holds_unanswered(term)
            relation = OPPOSITE[term.value] if unanswered else term.value
            decisive = answer.answered_and(relation, limit.value, term.args[0].value in self.never_invalid[term])
            return answer.otherwise(decisive) if unanswered == holds else decisive
        left, right = map(self._compared, term.args)
        unruly = [text for text, side in zip((left, right), term.args, strict=True) if self._may_be_nan(side)]
        if not unruly:
            return Sql(f"{left} {term.value if holds else OPPOSITE[term.value]} {right}", TEST)
        # Engines put NaN above every number, or make it null. It must fail every comparison but <>.
        relation, holds = ("=", not holds) if term.value == "<>" else (term.value, holds)
        is_nan = self.dialect.is_nan
        arms = [(is_nan.format(x=f"({side})"), "0") for side in unruly] if is_nan else []
        return Sql(f"{case([*arms, (f'{left} {relation} {right}', '1')], '0')} = {int(holds)}", TEST)

    def _may_be_nan(self, term: Term) -> bool:
        return term.kind == "real" and not (math.isfinite(term.low) and math.isfinite(term.high))

    def _compared(self, term: Term) -> str:
        if term.op == "input" and term not in self.columns:
            return self.answers[term.value].column
        return self.value(term).within(SUM)

    def _subject(self, tests: list[Term], relation: str) -> Term | None:
        """The whole number that all of several tests compare with a constant."""
        if len(tests) < 2 or not all(test.op == "compare" and test.value == relation for test in tests):
            return None
        subject = tests[0].args[0]
        alike = all(test.args[0] is subject and test.args[1].constant for test in tests)
        return subject if alike and subject.kind == "whole" and not self._bound_on_answer(tests[0]) else None

    def _one_of(self, term: Term, holds: bool) -> Sql | None:
        subject = self._subject(list(term.args), "=" if term.op == "or" else "<>")
        if subject is None:
            return None
        return among(
            self._compared(subject), [str(test.args[1].value) for test in term.args], holds == (term.op == "or")
        )

    def _any_invalid(self, term: Term) -> Sql | None:
        if term.op != "or" or len(term.args) < 3 or any(part.op != "invalid" for part in term.args):
            return None
        answers = [self.answers[part.value] for part in term.args]
        if not all(answer.tidy and answer.marks == answers[0].marks for answer in answers):
            return None
        return among(quoting.number(self.dialect, answers[0].marks[0]), [answer.column for answer in answers])

    def after(self, first: tuple[str, str], term: Term) -> str:
        """A term's value unless the arm that goes `first` is taken."""
        if term.op != "case" or term in self.columns or len(term.args) > 2 * _MOST_JOINED or self._is_table(term):
            return case([first], self.value(term).text)
        arms = [(self.test(test).text, self.value(value).text) for test, value in term.arms]
        return case([first, *arms], self.value(term.args[-1]).text)

    def _is_table(self, term: Term) -> bool:
        return self._subject(list(term.args[:-1:2]), "=") is not None

    def _case(self, term: Term) -> str:
        tests, values = list(term.args[:-1:2]), [self.value(part).text for part in (*term.args[1::2], term.args[-1])]
        is_count = values == ["1", "0"] and tests[0].op == "answered"
        if is_count and self.dialect.one_if and self.answers[tests[0].value].is_never_null:
            return self.dialect.one_if.format(self.test(tests[0]).text)
        subject = self._subject(tests, "=")
        if subject and (subject in self.columns or len(tests) > 3):
            arms = list(zip([str(test.args[1].value) for test in tests], values, strict=False))
            is_table = all(part.constant and not part.line for part in term.args[1::2])
            key, is_rising = self.value(subject).within(ATOM), arms == sorted(arms, key=lambda arm: int(arm[0]))
            if is_table and is_rising and len(arms) > _MOST_IN_TURN and subject in self.columns:
                return _in_pages(arms, values[-1], key)
            return case(arms, values[-1], key, packed=is_table)
        if len(tests) == 1 and self.holds_unanswered(tests[0]) and values[1] != "NULL":
            return case([(self.test(tests[0], False).text, values[1])], values[0])  # Saves a test for null.
        return case([(self.test(test).text, value) for test, value in zip(tests, values, strict=False)], values[-1])
