"""Arithmetic on ranges, as terms: a missing input stands for its whole domain, and each operation carries two ends.

Exact numbers are whole numerators over a shared denominator, so `0.1 * a + 0.2 * b = 0.3` becomes `a + 2 * b = 3`.
No host is asked for an infinity: an open end is a truth beside a stand-in, which is some value within the range.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ..ir.ops import MIRRORED, OPPOSITE
from ..ir.program import Stretch
from ..ir.terms import LARGEST, Term, Terms, TooLarge

TOLERANCE = 1e-12  # Computed reals are equal if they differ by less than this share.
_LEAST_POSITIVE = 1e-150


def upper_limit(value: float) -> float:
    """The most that still equals a constant, in few enough digits to read."""
    return min(float(f"{value + abs(value) * TOLERANCE:.15g}"), LARGEST)


def lower_limit(value: float) -> float:
    return 0.0 - upper_limit(-value)


class Truth(NamedTuple):
    """A three-valued condition. It is unknown where neither holds."""

    true: Term
    false: Term

    def negated(self) -> Truth:
        return Truth(self.false, self.true)


class Range(NamedTuple):
    """From `low` to `high`, each over `scale` times the product of `divisors`, which are positive."""

    low: Term
    high: Term
    open_low: Term
    open_high: Term
    scale: int = 1
    divisors: tuple[Term, ...] = ()

    @property
    def real(self) -> bool:
        return self.low.kind == "real"

    @property
    def point(self) -> bool:
        return self.low is self.high and self.open_low.value is False and self.open_high.value is False

    @property
    def whole(self) -> bool:
        return not self.real and self.scale == 1 and not self.divisors

    @property
    def extremes(self) -> tuple[Fraction | float, Fraction | float]:
        """For a range with nothing known, its least and its most: doubles if it is real, and infinite if open."""
        low, high = (end if self.real else Fraction(end, self.scale) for end in (self.low.low, self.high.high))
        return -math.inf if self.open_low.value else low, math.inf if self.open_high.value else high


def _size(number: Range) -> float:
    return max(-number.low.low, number.high.high)


def _may_be_infinite(number: Range) -> bool:
    return _size(number) == math.inf


class Arithmetic:
    def __init__(self, terms: Terms, proving: bool = False) -> None:
        self.terms = terms
        self.proving = proving
        self.may_overflow = False
        self.multiples: dict[Term, int] = {}  # For a divisor with few values, a number that each of them divides.

    def between(self, low: Term, high: Term, scale: int = 1, divisors: tuple[Term, ...] = ()) -> Range:
        if scale.bit_length() > 4000 or len(divisors) > 200:
            raise TooLarge
        return Range(low, high, self.terms.false, self.terms.false, scale, divisors)

    def constant(self, value: Fraction | int | float) -> Range:
        top, scale = (value, 1) if isinstance(value, float) else (value.numerator, value.denominator)
        term = self.terms.number(top)
        return self.between(term, term, scale)

    def denominator(self, number: Range) -> Term:
        return reduce(self.terms.multiply, number.divisors, self.terms.number(number.scale))

    def as_real(self, number: Range) -> Range:
        if number.real:
            return number
        terms, bottom = self.terms, self.denominator(number)

        def convert(end: Term) -> Term:
            if end.constant and bottom.constant and abs(end.value) // bottom.value <= LARGEST:
                return terms.number(end.value / bottom.value)
            return terms.divide(terms.real(end), terms.real(bottom))

        low = convert(number.low)
        return self.between(low, low if number.high is number.low else convert(number.high))

    def alike(self, numbers: Sequence[Range]) -> list[Range]:
        """The same numbers, all as doubles or all over one denominator."""
        if any(number.real for number in numbers):
            return [self.as_real(number) for number in numbers]
        if all(number.whole for number in numbers):
            return [self.between(number.low, number.high) for number in numbers]
        numbers = self._with_fewer_divisors(numbers)
        scale = math.lcm(*(number.scale for number in numbers))
        divisors = reduce(Counter.__or__, (Counter(number.divisors) for number in numbers))
        shared, multiply = tuple(divisors.elements()), self.terms.multiply
        matched = []
        for number in numbers:
            lacking = (divisors - Counter(number.divisors)).elements()
            factor = reduce(multiply, lacking, self.terms.number(scale // number.scale))
            matched.append(self.between(multiply(factor, number.low), multiply(factor, number.high), scale, shared))
        return matched

    def _with_fewer_divisors(self, numbers: Sequence[Range]) -> Sequence[Range]:
        """Fifteen prorated means each divide by 6, 7 or 8. They can share 168, with no product of fifteen divisors."""
        divisors = {divisor for number in numbers for divisor in number.divisors if divisor in self.multiples}
        common = math.lcm(*(self.multiples[divisor] for divisor in divisors))
        if len(divisors) < 2 or math.prod(divisor.high for divisor in divisors) <= common:
            return numbers
        terms, plainer = self.terms, []
        for number in numbers:
            low, high, scale = number.low, number.high, number.scale
            for divisor in filter(divisors.__contains__, number.divisors):
                factor = terms.quotient(terms.number(self.multiples[divisor]), divisor)
                low, high = terms.multiply(factor, low), terms.multiply(factor, high)
                scale *= self.multiples[divisor]
            plainer.append(self.between(low, high, scale, tuple(d for d in number.divisors if d not in divisors)))
        return plainer

    def _note_overflow(self, lost: bool) -> None:
        """Infinities that cancel or meet a zero leave NaN, which makes a comparison unknown even on a complete row."""
        self.may_overflow |= lost and not self.proving

    def sum(self, numbers: Sequence[Range]) -> Range:
        terms, numbers = self.terms, self.alike(numbers)
        self._note_overflow(any(map(_may_be_infinite, numbers)) and sum(_size(part) > 1e300 for part in numbers) > 1)
        lows, highs, open_lows, open_highs, _, _ = zip(*numbers, strict=True)
        return Range(terms.add(lows), terms.add(highs), terms.any(open_lows), terms.any(open_highs), *numbers[0][4:])

    def mean(self, numbers: Sequence[Range]) -> Range:
        return self.divide(self.sum(numbers), self.constant(len(numbers)))

    def count(self, truths: Sequence[Truth], two_valued: bool) -> Range:
        low = self.terms.count(truth.true for truth in truths)
        if two_valued:
            return self.between(low, low)
        return self.between(low, self.terms.count(self.terms.negation(truth.false) for truth in truths))

    def negate(self, number: Range) -> Range:
        negate = self.terms.negate
        return Range(negate(number.high), negate(number.low), number.open_high, number.open_low, *number[4:])

    def multiply(self, left: Range, right: Range) -> Range:
        terms = self.terms
        if left.real or right.real:
            left, right = self.as_real(left), self.as_real(right)
        if right.low is right.high and right.low.constant:
            left, right = right, left
        if min(left.low.low, right.low.low) >= 0 or (left.low is left.high and left.low.low >= 0):
            low, high = terms.multiply(left.low, right.low), terms.multiply(left.high, right.high)
        elif left.low is left.high and left.low.high <= 0:
            low, high = terms.multiply(left.low, right.high), terms.multiply(left.low, right.low)
        else:
            corners = [terms.multiply(one, other) for one in left[:2] for other in right[:2]]
            low, high = terms.least(corners), terms.greatest(corners)
        if not left.real:
            return self._reduced(self.between(low, high, left.scale * right.scale, left.divisors + right.divisors))
        for one, other in ((left, right), (right, left)):
            self._note_overflow(_may_be_infinite(one) and other.low.low <= 0 <= other.high.high)
        open_low, open_high = [], []
        for one, other in ((left, right), (right, left)):
            zero = terms.number(0.0)
            positive = terms.any([other.open_high, terms.compare(other.high, ">", zero)])
            negative = terms.any([other.open_low, terms.compare(other.low, "<", zero)])
            open_low += [terms.all([one.open_low, positive]), terms.all([one.open_high, negative])]
            open_high += [terms.all([one.open_high, positive]), terms.all([one.open_low, negative])]
        return Range(low, high, terms.any(open_low), terms.any(open_high))

    def _reduced(self, number: Range) -> Range:
        if not (number.low.constant and number.high.constant):
            return number
        common = math.gcd(number.low.value, number.high.value, number.scale)
        low, high = (self.terms.number(end.value // common) for end in number[:2])
        return self.between(low, high, number.scale // common, number.divisors)

    def over(self, number: Range, divisor: Term) -> Range:
        """An exact number divided by a positive whole one."""
        if divisor.constant:
            return self._reduced(self.between(*number[:2], number.scale * divisor.value, number.divisors))
        return self.between(*number[:2], number.scale, (*number.divisors, divisor))

    def divide(self, top: Range, bottom: Range) -> Range:
        """`bottom` is positive throughout."""
        terms = self.terms
        if not (top.real or bottom.real):
            inverted = self.denominator(bottom)
            if bottom.point:
                return self.over(self.multiply(top, self.between(inverted, inverted)), bottom.low)
            ends = self.between(terms.multiply(inverted, bottom.low), terms.multiply(inverted, bottom.high))
            return self.over(self.over(self.multiply(top, ends), bottom.low), bottom.high)
        top, bottom = self.as_real(top), self.as_real(bottom)
        self._note_overflow(_may_be_infinite(top) and _may_be_infinite(bottom))

        def quotients(end: Term) -> list[Term]:
            furthest = terms.either(bottom.open_high, terms.number(0.0), terms.divide(end, bottom.high))
            return [terms.divide(end, bottom.low), furthest]

        return Range(terms.least(quotients(top.low)), terms.greatest(quotients(top.high)), top.open_low, top.open_high)

    def greatest(self, numbers: Sequence[Range]) -> Range:
        terms, numbers = self.terms, self.alike(numbers)
        floor = terms.least([number.low for number in numbers])
        lows = [terms.either(number.open_low, floor, number.low) for number in numbers]
        _, highs, open_lows, open_highs, _, _ = zip(*numbers, strict=True)
        ends = terms.greatest(lows), terms.greatest(highs), terms.all(open_lows), terms.any(open_highs)
        return Range(*ends, *numbers[0][4:])

    def least(self, numbers: Sequence[Range]) -> Range:
        if all(number.point for number in numbers):
            numbers = self.alike(numbers)
            value = self.terms.least([number.low for number in numbers])
            return numbers[0]._replace(low=value, high=value)
        return self.negate(self.greatest([self.negate(number) for number in numbers]))

    def absolute(self, number: Range) -> Range:
        terms, zero = self.terms, self.terms.like(number.low, 0)
        if number.point:
            return number._replace(low=terms.absolute(number.low), high=terms.absolute(number.low))
        above = terms.either(number.open_low, zero, number.low)
        below = terms.either(number.open_high, zero, terms.negate(number.high))
        low, high = terms.greatest([above, below, zero]), terms.greatest([terms.negate(number.low), number.high])
        return Range(low, high, terms.false, terms.any([number.open_low, number.open_high]), *number[4:])

    def clamped(self, number: Range, within: Stretch) -> Range:
        """An open end is always at zero, and then the number keeps its sign."""
        if within.high_open:
            mirrored = Stretch(Fraction(0), None if within.low is None else -within.low, low_open=True)
            return self.negate(self.clamped(self.negate(number), mirrored))
        if within.low_open:
            number = self.greatest([number, self.constant(_LEAST_POSITIVE)])
        elif within.low is not None:
            number = self.greatest([number, self.constant(within.low)])
        return number if within.high is None else self.least([number, self.constant(within.high)])

    def settled(self, number: Range) -> Term:
        """Whether the range is one finite point."""
        terms = self.terms
        parts = [terms.negation(number.open_low), terms.negation(number.open_high)]
        if number.low is not number.high:
            parts.append(terms.compare(number.low, "=", number.high))
        if number.real:
            parts.append(terms.compare(terms.absolute(number.low), "<=", terms.number(LARGEST)))
        return terms.all(parts)

    def compare(self, left: Range, relation: str, right: Range) -> Truth:
        terms = self.terms
        if relation == "<>":
            return self.compare(left, "=", right).negated()
        if left.point and left.low.constant and not (right.point and right.low.constant):
            return self.compare(right, MIRRORED[relation], left)
        if relation != "=":
            return Truth(self._always(left, relation, right), self._always(left, OPPOSITE[relation], right))
        if left.point and right.point:
            if self._is_plain_bound(left, right) and right.low.value * left.scale % right.scale:
                return Truth(terms.false, terms.true)
            return Truth(self._always(left, "=", right), self._always(left, "<>", right))
        at_least, at_most = self.compare(left, ">=", right), self.compare(left, "<=", right)
        return Truth(terms.all([at_least.true, at_most.true]), terms.any([at_least.false, at_most.false]))

    def _is_plain_bound(self, left: Range, right: Range) -> bool:
        exact = not (left.real or right.real or left.divisors or right.divisors)
        return exact and right.point and right.low.constant

    def _always(self, left: Range, relation: str, right: Range) -> Term:
        """Whether a relation holds across both ranges."""
        terms = self.terms
        if self._is_plain_bound(left, right):
            # Moving the bound to the next whole numerator keeps a long decimal from making the numbers large.
            below, rest = divmod(right.low.value * left.scale, right.scale)
            right = self.constant(below + 1 if rest and relation in ("<", ">=") else below)
        else:
            left, right = self.alike([left, right])
        if relation in ("<", "<="):
            ends, opens = (left.high, right.low), [left.open_high, right.open_low]
        else:
            ends, opens = (left.low, right.high), [left.open_low, right.open_high]
        ends[1].called("bound" if right.point and left.divisors else "")
        return terms.all([*map(terms.negation, opens), terms.compare(ends[0], relation, ends[1])])
