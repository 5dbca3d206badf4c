"""The stretches of a number's range within which every comparison with a constant comes out the same."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from ..ir.ops import COMPARE, MIRRORED
from ..ir.program import Comparison, Constant, Decision, Domain, Expression, Input, IsMissing, Logic, Program, operands
from .uses import reading_order, written_in, written_in_program

Number = int | float | Fraction


class Interval(NamedTuple):
    low: Number
    high: Number
    low_open: bool = False
    high_open: bool = False

    @property
    def sample(self) -> Number:
        """A member, and a round one if there is one."""
        if not self.low_open:
            return self.low
        if math.isinf(self.low):
            return 0 if self.high > 0 else math.ceil(self.high) - 1
        return math.floor(self.low) + 1 if math.floor(self.low) + 1 < self.high else (self.low + self.high) / 2

    def holds(self, value: Number) -> bool:
        above = value > self.low if self.low_open else value >= self.low
        return above and (value < self.high if self.high_open else value <= self.high)

    def until(self, last: "Interval") -> "Interval":
        return Interval(self.low, last.high, self.low_open, last.high_open)


class Reach(NamedTuple):
    """The ends of a number's range."""

    low: Number
    high: Number
    whole: bool


ANY_NUMBER = Reach(-math.inf, math.inf, False)


def split(low: Number, high: Number, whole: bool, cuts: Iterable[Number]) -> list[Interval]:
    """From low to high: each cut by itself, and what lies between them."""
    points = sorted({low, high, *(cut for cut in cuts if low < cut < high)})
    parts = [Interval(point, point) for point in points if math.isfinite(point)]
    parts += [Interval(left, right, True, True) for left, right in pairwise(points)]
    parts.sort()
    if not whole or math.isinf(high - low):
        return parts
    closed = [
        Interval(math.floor(part.low) + 1, math.ceil(part.high) - 1)
        if part.low_open
        else Interval(math.ceil(part.low), math.floor(part.low))
        for part in parts
    ]
    return [part for part in closed if part.low <= part.high]


def split_domain(domain: Domain, cuts: Iterable[Number]) -> list[Interval]:
    if domain.codes is not None:
        return [Interval(code, code) for code in sorted(domain.codes)]
    whole = domain.kind != "real"
    parts = split(domain.low, domain.high, whole, [*(cuts if whole else map(float, cuts)), *domain.holes])
    return [part for part in parts if part.sample not in domain.holes]


def parts_of(subject: Expression, cuts: Iterable[Number], reach: Reach = ANY_NUMBER) -> list[Interval]:
    """The stretches of an input, of a decision's labels, or of another number."""
    if isinstance(subject, Input):
        return split_domain(subject.domain, cuts)
    if isinstance(subject, Decision) and not subject.numeric:
        return [Interval(position, position) for position in range(len(subject.outcomes))]
    return split(*reach, cuts)


def is_real_input(subject: Expression) -> bool:
    return isinstance(subject, Input) and subject.domain.kind == "real"


class Cut(NamedTuple):
    """A comparison with a constant, turned so that the constant is on the right."""

    subject: Expression
    operator: str
    value: int | Fraction

    def holds(self, value: Number, real: bool = False) -> bool:
        return COMPARE[self.operator](value, float(self.value) if real else self.value)


def plain(value: Fraction) -> int | Fraction:
    return value.numerator if value.denominator == 1 else value  # Whole numbers compare ten times as fast.


def as_cut(condition: Expression) -> Cut | None:
    match condition:
        case Comparison(subject, sign, Constant(value)):
            return Cut(subject, sign, plain(value))
        case Comparison(Constant(value), sign, subject):
            return Cut(subject, MIRRORED[sign], plain(value))
    return None


def cuts_of(condition: Expression) -> list[Cut] | None:
    """The comparisons of a condition, if it is made only of comparisons with constants."""
    if not isinstance(condition, Logic):
        return [cut] if (cut := as_cut(condition)) else None
    found = [cuts_of(operand) for operand in condition.operands]
    return None if None in found else [cut for cuts in found for cut in cuts or ()]


def subject_of(condition: Expression) -> Expression | None:
    """The one thing that a condition compares with constants, if there is just one."""
    subjects = {cut.subject for cut in cuts_of(condition) or ()}
    return subjects.pop() if len(subjects) == 1 else None


def holds_at(condition: Expression, value: Number, real: bool = False, missing: bool = False) -> bool:
    """The truth of a condition made of cuts on one subject. As in a proof, a `missing` one still has some value."""
    if isinstance(condition, IsMissing):
        return missing
    if not isinstance(condition, Logic):
        return bool((cut := as_cut(condition)) and cut.holds(value, real))
    truths = (holds_at(operand, value, real, missing) for operand in condition.operands)
    return all(truths) if condition.operator == "AND" else any(truths) == (condition.operator == "OR")


def conjuncts(condition: Expression | None) -> list[Expression]:
    if isinstance(condition, Logic) and condition.operator == "AND":
        if Logic not in map(type, condition.operands):
            return list(condition.operands)
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [] if condition is None else [condition]


def computed_cuts(program: Program) -> list[float]:
    """The constants that a rule or a table compares with anything but an input."""
    rows = [condition for table in program.tables for condition in written_in(table.as_rules)]
    cuts = filter(None, map(as_cut, reading_order([*written_in_program(program), *rows])))
    return sorted({float(cut.value) for cut in cuts if not isinstance(cut.subject, Input)})


def input_cuts(program: Program) -> dict[Input, list[float]]:
    """The constants that each input is compared with, for the inputs whose values are used in no other way."""
    cuts = {given: set[float]() for given in program.inputs}
    seen, waiting = set[Expression](), written_in_program(program)
    while waiting:
        part = waiting.pop()
        if part in seen or isinstance(part, IsMissing):
            continue
        seen.add(part)
        cut = as_cut(part)
        if isinstance(part, Input):
            del cuts[part]
        elif cut is None or not isinstance(cut.subject, Input):
            waiting += operands(part)
        elif cut.subject in cuts:
            cuts[cut.subject].add(float(cut.value))
    return {given: sorted(own) for given, own in cuts.items()}
