"""The signs that a scale is stored from another number, such as 0 to 3 as 1 to 4."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

from .. import quoting
from ..dialect import Dialect
from ..fragments import TEST, Sql, all_of, among, any_of, case
from .sources import Slot, Source

_MOST_CODES = 11  # Beyond this many, as with ages, an unused end is no evidence.
_ANSWERS_TO_MISS_ZERO = 100


class Shift:
    """The `slots` of one scale, stored `by` one too high or too low, so that its `end` never occurs.

    A scale from 1 is most often stored from 0, and any other one too high. One value `past` the end may be a slip.
    """

    def __init__(self, slots: list[Slot], by: int = 0, least_past: int = 2) -> None:
        self.least_past = least_past
        first, domain = slots[0], slots[0].given.domain
        self.slots, self.inputs, self.name = slots, [slot.given for slot in slots], domain.scale or first.name
        self.codes, self.by = range(int(domain.low), int(domain.high) + 1), by or (-1 if domain.low == 1 else 1)
        self.end, self.past = (
            (self.codes[0], self.codes[-1] + 1) if self.by > 0 else (self.codes[-1], self.codes[0] - 1)
        )
        self.labels_of_end = [
            text for text, code in first.decoder.spellings().items() if code == self.end and text != str(code)
        ]
        self.stored = f"{self.codes[0] + self.by} to {self.codes[-1] + self.by}"
        self.remark = f"With no {self.end} in the table, {self.name} may be stored as {self.stored}: see --codes."

    def signs(self, count: Callable[[int], str], many: list[str]) -> Sql:
        """Given that the end never occurs: the number past the other does, or there are `many` answers with no 0."""
        signs = []
        if self.past not in self.slots[0].decoder.reader.listed:
            signs.append(Sql(f"{count(self.past)} >= {self.least_past}", TEST))
        if self.end == 0 and len(self.codes) > 3 and self.inputs[0].is_item:
            signs.append(all_of(Sql(test, TEST) for test in many))
        return any_of(signs)

    def among_rows(self, count: Callable[[int], str]) -> Sql:
        """For a wide table, of which `count` gives the rows that hold a number. Nearly all such rows have a 1."""
        rows = math.ceil(_ANSWERS_TO_MISS_ZERO / len(self.slots))
        return self.signs(count, [f"{count(1)} >= {rows}", f"{count(self.codes[-1])} > 0"])

    def among_counts(self, source: Source, own: str, text: str, rows: str) -> Sql:
        """For a layer that counts the `rows` with each `text`, as `numeral` gives it. `own` picks the scale's."""

        def where_among(values: Iterable[object], value: str) -> str:
            listed = among(text, [quoting.string(source.dialect, str(each)) for each in values])
            return f"CASE WHEN {own} AND {listed.text} THEN {value} END"

        def count(*values: object) -> str:
            return f"SUM({where_among(values, rows)})"

        others = self.codes[1:]
        many = [
            f"{count(*others)} >= {_ANSWERS_TO_MISS_ZERO}",
            f"COUNT(DISTINCT {where_among(others, text)}) = {len(others)}",
        ]
        return all_of([Sql(f"{count(self.end, *self.labels_of_end)} IS NULL", TEST), self.signs(count, many)])


def numeral(dialect: Dialect, text: str) -> str:
    """A stored value's text, in which 4.0 is 4."""
    return case(
        [(f"{text} LIKE '{'_' * size}.0%'", f"{dialect.substring}({text}, 1, {size})") for size in (1, 2)], text
    )


def short_scales(source: Source, slots: Iterable[Slot]) -> list[list[Slot]]:
    """The slots that are taken to be stored as their own codes. One file's items with the same codes go together."""
    files = {given: member.stem for member in reversed(source.program.members) for given in member.inputs}
    scales = defaultdict[object, list[Slot]](list)
    for slot in slots:
        given, domain = slot.given, slot.given.domain
        short = domain.kind == "whole" and domain.unbroken and 2 <= domain.size <= _MOST_CODES
        if short and given in files and not given.declared.choices and given.name not in source.site.recoded:
            scales[(files[given], domain.low, domain.high) if given.is_item else given].append(slot)
    return list(scales.values())
