"""The sum behind a result: what each answer adds to it, and how to write that.

`SUM(a, 4 - b) * 2`, `MEAN(a, 4 - b)` and `a - b` are one sum here, since each fixes the others.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ....compiler.analysis.sums import Sum, Sums
from ....compiler.analysis.uses import written_in
from ....compiler.ir.program import Definition, Input, Program
from ....grammar import syntax
from ...drafting.declarations import literal, plus, ticked, times
from ..search.problem import Array

MOST_ANSWERS = 32
MOST_POINTS = 1000


@dataclass(frozen=True)
class KeyedItem:
    """An input's codes from the fewest points to the most, and those points, counted from 0.

    In the full form's own sum, the first code adds `start` and a point is worth `unit`. With no `start`, any will do.
    """

    input: Input
    codes: tuple[int, ...]
    points: tuple[int, ...]
    unit: Fraction = Fraction(1)
    start: Fraction | None = None

    def levels(self, answers: Array) -> Array:
        """Each answer's place in `codes`, or -1 for a blank."""
        rising, blank = np.argsort(self.codes), np.isnan(answers)
        places = np.searchsorted(self.codes, np.where(blank, self.codes[0], answers), sorter=rising)
        return np.where(blank, -1, rising[places]).astype(np.int8)

    def written(self) -> tuple[syntax.Expression, Fraction]:
        """The plainest term for the points, and what its first code adds: an item scored 1 to 5 stays 1 to 5."""
        expression, start = min(
            self._multiples(), key=lambda form: isinstance(form[0], syntax.Arithmetic), default=self._steps()
        )
        if self.start is None or self.start == start:
            return expression, start
        shift, sign = literal(float(abs(self.start - start))), "+" if self.start > start else "-"
        return syntax.Arithmetic((expression, shift), (sign,)), self.start

    def _multiples(self) -> Iterator[tuple[syntax.Expression, Fraction]]:
        """Of the answer, its reverse or its POINTS."""
        name, domain = syntax.Name(self.input.name), self.input.domain
        forms: list[tuple[syntax.Expression, list[Any]]] = []
        if self.input.tick:
            forms.append((syntax.Call("COUNT", (ticked(self.input, [self.input.declared.name]),)), list(self.codes)))
        elif domain.kind == "whole":
            forms.append((name, list(self.codes)))
            forms.append((syntax.Call("REVERSED", (name,)), [domain.low + domain.high - code for code in self.codes]))
        if domain.points and not self.input.tick:
            forms.append(
                (syntax.Call("POINTS", (name,)), [domain.points[domain.values().index(code)] for code in self.codes])
            )
        for expression, values in forms:
            factor = self.unit * self.points[-1] / (Fraction(values[-1] - values[0]) or -1)
            alike = all(
                factor * (value - values[0]) == self.unit * points
                for value, points in zip(values, self.points, strict=True)
            )
            if factor > 0 and alike and is_decimal(factor):
                yield times(float(factor), expression), factor * values[0]

    def _steps(self) -> tuple[syntax.Expression, Fraction]:
        name, domain, steps = syntax.Name(self.input.name), self.input.domain, []
        for lower, upper in pairwise(sorted(set(self.points))):
            codes = sorted(code for code, points in zip(self.codes, self.points, strict=True) if points >= upper)
            if self.input.tick:
                condition = syntax.Not(ticked(self.input, [self.input.declared.name]))
            elif domain.kind == "whole" and codes == sorted(code for code in self.codes if code >= codes[0]):
                condition = syntax.Compare(name, ">=", syntax.number(codes[0]))
            else:
                answers = [domain.answer(code) for code in codes]
                values = [syntax.Label(value) if isinstance(value, str) else syntax.number(value) for value in answers]
                condition = syntax.In(name, tuple(values))
            steps.append(times(float(self.unit * (upper - lower)), syntax.Call("COUNT", (condition,))))
        return plus(steps), Fraction(0)


def is_decimal(number: Fraction) -> bool:
    return 10**6 % number.denominator == 0


def summable(candidate: Input) -> bool:
    return 2 <= candidate.domain.size <= MOST_ANSWERS and not candidate.choices


def keyed(item: Input, rising: bool = True) -> KeyedItem:
    """An item at face value, or reversed. Options count in their declared order."""
    codes = sorted(item.domain.values(), reverse=not rising)
    return KeyedItem(item, tuple(codes), tuple(range(len(codes))))


class Blanks(NamedTuple):
    """How the full form's sum takes blanks: up to `most` are prorated, or count as the `stand_in`."""

    most: int = 0
    stand_in: Fraction | None = None

    def total(self, terms: list[syntax.Expression], most: int) -> syntax.Expression:
        """A sum of some of its terms, which takes up to `most` blanks in the same way."""
        if not most:
            return plus(terms)
        if self.stand_in is None:
            return syntax.Call("SUM", tuple(terms), syntax.number(most))
        return syntax.Call("SUM", tuple(terms), counting=(syntax.number(most), literal(float(self.stand_in))))

    def early(self, terms: int) -> int:
        """The most blanks with which an interview may stop early: a third of what it has asked."""
        return min(self.most, terms // 3)

    def last(self, terms: int, of: int) -> int:
        """The most blanks when nothing more may be asked: about half."""
        return self.most if terms == of else min(self.most, (terms + 1) // 2, terms - 1)


@dataclass(frozen=True, eq=False)
class RunningSum:
    """The widest sum that a result reads. It is `single` if the result, with every answer given, rests on it alone.

    It is `listed` if it is written as one SUM or MEAN, whose terms can be put in another order.
    """

    summands: list[KeyedItem]
    single: bool = False
    listed: bool = False
    blanks: Blanks = field(default_factory=Blanks)


def running_sum(program: Program, result: Definition) -> RunningSum:
    finder = Sums(program)
    sums, pure = (
        finder.read_by(*written_in(result)[bool(result.only_if) :]) if result.only_if else finder.read_by(result)
    )
    keyed_sums = [(total, whole_points(total)) for total in sums]
    usable = [pair for pair in keyed_sums if 0 < sum(summand.points[-1] for summand in pair[1]) <= MOST_POINTS]
    if not usable:
        return RunningSum([])
    widest, summands = max(usable, key=lambda pair: len(pair[1]))
    single = pure and all(map(summable, widest.inputs)) and all(map(widest.scaled_to, sums))
    listed = finder.listed(widest, result)
    if listed is None or len(summands) < len(listed.terms):
        return RunningSum(summands, single)
    terms = {term.inputs[0]: [term.constant + points for points in term.summands[0].samples] for term in listed.terms}
    if not all(is_decimal(points) for values in terms.values() for points in values):
        return RunningSum(summands, single, True)
    summands = [
        replace(each, unit=(max(values) - min(values)) / each.points[-1], start=min(values))
        for each in whole_points(listed.whole)
        for values in [terms[each.input]]
    ]
    return RunningSum(summands, single, True, Blanks(listed.may_miss, listed.stand_in))


def whole_points(total: Sum) -> list[KeyedItem]:
    """The smallest whole points in the same proportions. Inputs that add the same whatever their answer drop out."""
    shifted = {
        each.input: {code: points - min(each.samples) for code, points in each.table.items()}
        for each in total.summands
        if each.table and summable(each.input) and len(set(each.samples)) > 1
    }
    unit = common_unit([value for points in shifted.values() for value in points.values()])
    summands = []
    for subject, points in shifted.items():
        codes = sorted(points, key=lambda code: (points[code], code))
        summands.append(KeyedItem(subject, tuple(codes), tuple(int(points[code] / unit) for code in codes)))
    return summands


def common_unit(values: Iterable[Fraction]) -> Fraction:
    ratios = [value.as_integer_ratio() for value in values]
    return Fraction(math.gcd(*(top for top, _ in ratios)), math.lcm(*(bottom for _, bottom in ratios)))
