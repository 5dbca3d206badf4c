"""One input's column of numbers, and the tests that tell an answer from a missing or an invalid value."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...compiler.ir.ops import COMPARE
from ...compiler.ir.program import Domain
from ...compiler.ir.terms import LARGEST
from . import quoting
from .dialect import Dialect
from .fragments import FALSE, TEST, TRUE, Sql, all_of, among, any_of, negated

_UNLIKELY = -9.87654321e307


def invalid_mark(domain: Domain, listed: Iterable[object]) -> int | float:
    """The number that stands for an invalid value: neither in the domain nor among a reader's listed numbers."""
    lowest = min([0, domain.low, *(stored for stored in listed if isinstance(stored, int | float))])
    return math.floor(lowest) - 1 if lowest > -(2**52) else _UNLIKELY


def next_to(number: int | float, direction: int) -> int | float:
    return number + direction if isinstance(number, int) else math.nextafter(number, direction * math.inf)


class Column(NamedTuple):
    """`missing` are the codes in it that mean no answer. `marks` has the invalid mark, if decoding can put it there.

    A `whole` column has a type of whole numbers. In a `tidy` one, whatever is not an answer lies below them all.
    """

    name: str
    missing: Sequence[int | float] = ()
    marks: Sequence[int | float] = ()
    whole: bool = False
    tidy: bool = False


class Answer:
    """A test is null where the column is, which CASE and WHERE take as false. `otherwise` is its negation.

    Past `largest`, arithmetic could make the engine fail.
    """

    def __init__(self, dialect: Dialect, column: Column, domain: Domain, largest: float = LARGEST) -> None:
        self.dialect, self.domain = dialect, domain
        self.column, self.missing, self.marks = column.name, sorted(set(column.missing)), column.marks
        typed = dialect.has_whole_type if not column.marks and domain.kind != "real" else None
        self.whole_type = Sql(typed.format(x=self.column), TEST) if typed else TRUE if column.whole else FALSE
        self.whole, self.tidy = column.whole, column.tidy
        self.low, self.high = (0, 1) if domain.tick_any else (max(domain.low, -largest), min(domain.high, largest))

    def value(self) -> str:
        """The code of a valid answer, in a type that is fit for arithmetic."""
        dialect = self.dialect
        if self.whole:
            return self.column
        whole = dialect.bigint if max(-self.low, self.high) >= 2**31 else dialect.integer
        return f"CAST({self.column} AS {dialect.double if self.domain.kind == 'real' else whole})"

    @property
    def is_never_null(self) -> bool:
        """A tidy column with a mark for a blank has no other."""
        return self.tidy and bool(self.missing)

    def answered(self) -> Sql:
        if self.domain.kind != "real":
            return self._whole_between(int(self.low), int(self.high))
        low, high = self._numbers([float(self.low), float(self.high)])
        holes = [code for code in [*self.missing, *self.marks] if self.low <= code <= self.high]
        inside = Sql(f"{self.column} BETWEEN {low} AND {high}", TEST)
        return all_of([inside, among(self.column, self._numbers(holes), wanted=False)])

    def answered_and(self, relation: str, limit: int | float, never_invalid: bool) -> Sql:
        """With `never_invalid`, it need only tell an answer from a missing one."""
        holds, (bound, top) = COMPARE[relation], self._numbers([limit, self.high])
        plain = Sql(f"{self.column} {relation} {bound}", TEST)
        if never_invalid and relation != "<>" and not (self.tidy and (self.missing or relation[0] == ">")):
            mistaken = [code for code in self.missing if holds(code, limit)]
            may_be_nan = self.dialect.is_nan and not self.whole
            if relation in (">", ">=") and (may_be_nan or max(mistaken, default=self.high) > self.high):
                # NaN counts as greater than any number.
                [least] = self._numbers([limit if relation == ">=" else next_to(limit, 1)])
                plain = Sql(f"{self.column} {f'= {top}' if least == top else f'BETWEEN {least} AND {top}'}", TEST)
                mistaken = [code for code in mistaken if code <= self.high]
            return all_of([plain, among(self.column, self._numbers(mistaken), wanted=False)])
        if self.domain.kind == "real" or relation == "<>":
            return all_of([plain, self.answered()])
        low = self.low if holds(limit - 1, limit) else limit + (relation == ">")
        high = self.high if holds(limit + 1, limit) else limit - (relation == "<")
        return self._whole_between(int(max(low, self.low)), int(min(high, self.high)))

    def stands_for_missing(self) -> Sql:
        nan = Sql(self.dialect.is_nan.format(x=self.column), TEST) if self.dialect.is_nan else FALSE
        return any_of([among(self.column, self._numbers(self.missing)), all_of([negated(self.whole_type), nan])])

    def invalid(self) -> Sql:
        if self.tidy:
            return among(self.column, self._numbers(self.marks))
        return negated(any_of([self.answered(), self.stands_for_missing()]))

    def not_invalid(self) -> Sql:
        if self.tidy:
            return any_of([self._is_null(), among(self.column, self._numbers(self.marks), wanted=False)])
        return any_of([self._is_null(), self.answered(), self.stands_for_missing()])

    def otherwise(self, test: Sql) -> Sql:
        return any_of([self._is_null(), negated(test)])

    def _is_null(self) -> Sql:
        return Sql(f"{self.column} IS NULL", TEST)

    def _whole_between(self, low: int, high: int) -> Sql:
        column, domain = self.column, self.domain
        if low > high:
            return FALSE
        if self.tidy:
            ends = f">= {low}" if high >= self.high else f"= {low}" if low == high else f"BETWEEN {low} AND {high}"
            return Sql(f"{column} {ends}", TEST)
        if not domain.unbroken and domain.codes is not None:
            return among(column, self._numbers(code for code in sorted(domain.codes) if low <= code <= high))
        holes = sorted(int(code) for code in domain.holes if low <= code <= high and code == int(code))
        if high - low < (1 if self.whole else self.dialect.listed):
            return among(column, self._numbers(code for code in range(low, high + 1) if code not in holes))
        if self.dialect.is_within_bits and not (low or holes or self.whole or high & (high + 1)):
            return Sql(self.dialect.is_within_bits.format(x=column, high=high), TEST)
        inside = Sql(f"{column} BETWEEN {low} AND {high}", TEST)
        whole = any_of([self.whole_type, Sql(self.dialect.is_whole.format(x=column), TEST)])
        return all_of([inside, whole, among(column, self._numbers(holes), wanted=False)])

    def _numbers(self, values: Iterable[int | float]) -> list[str]:
        return [quoting.number(self.dialect, value) for value in values]
