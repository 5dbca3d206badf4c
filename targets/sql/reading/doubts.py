"""What no single row shows: a scale stored from another number, an id with no rows, and a longer form's names.

Each is worked out once, in a layer of one row. The answers that it touches are then invalid, as `score` would refuse.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ....compiler.doubts import ROWS_TO_MISS_AN_ID, asked_together
from ....compiler.ir.program import Domain, Input
from .. import quoting
from ..fragments import AND, TEST, Sql, all_of, any_of, case, listed
from ..query import ROW, Select
from .sources import Slot, Source

if TYPE_CHECKING:
    from .long_rows import LongRows

_MOST_CODES = 11  # Beyond this many, as with ages, an unused end is no evidence.
_MOST_COLUMNS = 50  # Of one scale, which are evidence enough.
_MOST_SOUGHT = 20  # Scales whose end is looked for before anything is counted.
_ROWS_PAST_THE_END, _LEAD_OF_ONE = 2, 10


class Doubts(NamedTuple):
    """The `layers` have one row each. Each of the `tests` on their columns casts doubt on some inputs."""

    layers: list[str]
    tests: dict[Sql, list[Input]]

    def on(self, inputs: Iterable[Input]) -> Sql:
        declared = {given.declared for given in inputs}
        return any_of(test for test, own in self.tests.items() if declared.intersection(own))

    def joined_to(self, layer: str) -> str:
        return " CROSS JOIN ".join([layer, *self.layers])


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


def usual_shift(domain: Domain) -> int:
    """A scale from 1 is most often stored from 0, and any other one too high."""
    return -1 if domain.low == 1 else 1


def lost_end(domain: Domain, shift: int) -> int:
    return int(domain.low if shift > 0 else domain.high)


def looks_shifted(scale: Sequence[Slot], shift: int, rows_with: Callable[[int], str]) -> Sql:
    """Given that one end never occurs: the number past the other does, or 1 is as common as a lowest answer is."""
    domain = scale[0].given.domain
    past, signs = lost_end(domain, -shift) + shift, []
    if past not in scale[0].decoder.reader.listed:
        signs.append(f"{rows_with(past)} >= {_ROWS_PAST_THE_END}")
    if domain.low == 0 and shift == 1 and domain.size > 2 and len(scale) > 1:
        signs.append(f"{rows_with(1)} - {rows_with(int(domain.high))} >= {_LEAD_OF_ONE}")
    return any_of(Sql(sign, TEST) for sign in signs)


def numerals(source: Source, columns: Sequence[str]) -> str:
    """Values of any type as one text, in which 4, '4' and 4.0 all stand between commas as 4."""
    whole, each = source.dialect.between_commas
    return f"REPLACE({whole.format(listed(each.format(x=x) for x in columns), '%s,' * len(columns))}, '.0', ',.')"


def holds(numerals: str, number: int) -> str:
    return f"{numerals} LIKE '%,{number},%'"


def _name(scale: Sequence[Slot]) -> str:
    return scale[0].given.domain.scale or scale[0].name


def _shift_remark(scale: Sequence[Slot]) -> str:
    domain, shift = scale[0].given.domain, usual_shift(scale[0].given.domain)
    stored = f"{int(domain.low) + shift} to {int(domain.high) + shift}"
    return f"With no {lost_end(domain, shift)} in the table, {_name(scale)} may be stored as {stored}: see --codes."


def _run_remark(name: str) -> str:
    return f"A table with {name} may hold another form: see --map."


def add_wide_doubts(source: Source, table: str) -> Doubts:
    query, doubts = source.query, Doubts([], {})
    if scales := short_scales(source, source.slots):
        _add_shifts(source, table, scales, doubts)
    for name, items in source.too_far().items() if source.dialect.finds_columns else ():
        column, flag = source.declared_name(name), source.flag("longer")
        # If the table has no such column, the name means the null outside it.
        found = f"EXISTS (SELECT 1 FROM {source.table()} WHERE {column} IS NOT NULL)"
        absent = f"(SELECT NULL AS {column}{source.dialect.no_table}) if_absent"
        doubts.layers.append(
            query.add("longer", _run_remark(name), f"SELECT COUNT(*) AS {flag} FROM {absent} WHERE {found}")
        )
        doubts.tests[Sql(f"{flag} = 1", TEST)] = items
    return doubts


def _add_shifts(source: Source, table: str, scales: list[list[Slot]], doubts: Doubts) -> None:
    """On a sound table this reads only as far as the first row that has each scale's end."""
    query, dialect = source.query, source.dialect
    names = [query.column(_name(scale)) for scale in scales]
    stored = [[source.own_column(slot) for slot in scale[:_MOST_COLUMNS]] for scale in scales]
    columns = {name: numerals(source, own) for name, own in zip(names, stored, strict=True)}
    rows = query.add("numerals", " ".join(map(_shift_remark, scales)), Select(columns, table))
    query.layers[-1].hint = dialect.inlined
    flags, lacking = {}, []
    for name, scale in zip(names, scales, strict=True):
        shift, flag = usual_shift(scale[0].given.domain), source.flag("shifted")
        end = lost_end(scale[0].given.domain, shift)

        def rows_with(number: int, name: str = name) -> str:
            return dialect.filtered.format(function="COUNT", test=holds(name, number), value="1")

        # A table of labels has no numeral to end the search.
        labels = [text for text, code in scale[0].decoder.spellings().items() if code == end and text != str(end)]
        found = [holds(name, end), *(f"{name} LIKE {quoting.string(dialect, f'%,{text},%')}" for text in labels)]
        lacking.append(Sql(f"NOT EXISTS (SELECT 1 FROM {rows} WHERE {' OR '.join(found)})", TEST))
        no_end = [Sql(f"{rows_with(end)} = 0", TEST)] * (len(scales) > 1)
        flags[flag] = f"CASE WHEN {all_of([*no_end, looks_shifted(scale, shift, rows_with)]).text} THEN 1 ELSE 0 END"
        doubts.tests[Sql(f"{flag} = 1", TEST)] = [slot.given for slot in scale]
    if len(scales) <= _MOST_SOUGHT:
        rows = f"(SELECT 1 AS one{dialect.no_table} WHERE {any_of(lacking).text}) odd CROSS JOIN {rows}"
    doubts.layers.append(query.add("shifts", "", Select(flags, rows)))


def add_long_doubts(source: LongRows, stored: dict[str, list[list[Slot]]]) -> Doubts:
    """The last layer has the table's ids and, in each column of `stored`, the text of some scales."""
    query, columns, remarks, tests = source.query, dict[str, str](), dict[str, list[str]](), dict[Sql, list[Input]]()
    count = query.column("row_count")

    def rows_of(*tests: str) -> str:
        return f"SUM(CASE WHEN {' AND '.join(filter(None, tests))} THEN {count} ELSE 0 END)"

    def flag(wish: str, value: str, remark: str = "") -> str:
        columns[name := query.column(wish)], remarks[name] = value, [remark]
        return name

    for column, scale in ((column, scale) for column, scales in stored.items() for scale in scales):
        shift, own = usual_shift(scale[0].given.domain), source.is_one_of(scale) * (scale[0] in source.rows)

        def rows_with(number: int, column: str = column, own: str = own) -> str:
            return rows_of(own, f"({column} = '{number}' OR {column} LIKE '{number}.0%')")

        no_end = Sql(f"{rows_with(lost_end(scale[0].given.domain, shift))} = 0", TEST)
        shifted = case([(all_of([no_end, looks_shifted(scale, shift, rows_with)]).text, "1")], "0")
        tests[Sql(f"{flag('shifted', shifted, _shift_remark(scale))} = 1", TEST)] = [slot.given for slot in scale]
    for name, items in source.too_far().items():
        tests[Sql(f"{flag('longer', rows_of(source.has_id([name.lower()])), _run_remark(name))} > 0", TEST)] = items
    slots = {slot.given: slot for slot in source.ids.values() if slot in source.rows}
    for inputs in asked_together(source.program, source.site):
        if len(group := [slots[given] for given in inputs if given in slots]) < 2:
            continue
        least = ROWS_TO_MISS_AN_ID * (len(group) - 1)
        remark = f"An input with no row, where those asked with it have {least}, has a wrong id: see --profile."
        every = flag("all_rows", rows_of(source.is_one_of(group)), remark)
        for slot in group:
            own = flag(f"{slot.name}_rows", rows_of(source.is_one_of([slot])))
            tests[Sql(f"{own} = 0 AND {every} >= {least}", AND)] = [slot.given]
    if not tests:
        return Doubts([], {})
    groups = [source.name(source.layout.item), *stored]
    counted = Select({name: name for name in groups} | {count: "COUNT(*)"}, query.last, group_by=groups)
    select = Select(columns, f"{query.add('counted', '', counted)} {ROW}", remarks=remarks)
    return Doubts([query.add("doubts", "What only the whole table shows.", select)], tests)
