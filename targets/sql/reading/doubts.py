"""What no single row shows: a scale stored from another number, an id with no rows, and a longer form's names.

Each is worked out once, in a layer of one row. The answers that it touches are then invalid, as `score` would refuse.
"""

from collections.abc import Mapping
from functools import partial

from ....compiler.doubts import ROWS_TO_MISS_AN_ID, asked_together
from .. import quoting
from ..answers import Doubts
from ..fragments import AND, TEST, Sql, all_of, any_of, case, listed
from ..query import ROW, Select
from .long_rows import LongRows
from .shifts import Shift, numeral, short_scales
from .sources import Slot, Source

_MOST_COLUMNS = 50  # Of one scale, which are evidence enough.
_MOST_SOUGHT = 20  # Scales whose end is looked for before anything is counted.
_LONGER = "A table with {} may be another form: see --map."


def add_wide_doubts(source: Source, table: str) -> Doubts:
    query, doubts = source.query, Doubts()
    if scales := short_scales(source, source.slots):
        _add_shifts(source, table, {query.column(shift.name): shift for shift in map(Shift, scales)}, doubts)
    for name, items in source.too_far().items() if source.dialect.finds_columns else ():
        column, flag = source.declared_name(name), source.flag("longer")
        # If the table has no such column, the name means the null outside it.
        select = f"SELECT COUNT(*) AS {flag} FROM (SELECT NULL AS {column}{source.dialect.no_table}) absent"
        select += f" WHERE EXISTS (SELECT 1 FROM {source.table()} WHERE {column} IS NOT NULL)"
        doubts.layers.append(query.add("longer", _LONGER.format(name), select))
        doubts.tests[Sql(f"{flag} = 1", TEST)] = items
    return doubts


def _add_shifts(source: Source, table: str, shifts: Mapping[str, Shift], doubts: Doubts) -> None:
    """On a sound table this reads only as far as the first row that has each scale's end, as a numeral or a label."""
    query, dialect = source.query, source.dialect
    whole, each = dialect.between_commas

    def numerals(slots: list[Slot]) -> str:
        """Values of any type as one text, in which 4, '4' and 4.0 all stand between commas as 4."""
        columns = listed(each.format(x=source.own_column(slot)) for slot in slots)
        return f"REPLACE({whole.format(columns, '%s,' * len(slots))}, '.0', ',.')"

    def holding(column: str, *values: object) -> str:
        return " OR ".join(f"{column} LIKE {quoting.string(dialect, f'%,{value},%')}" for value in values)

    def count(column: str, *values: object) -> str:
        return dialect.filtered.format(function="COUNT", test=holding(column, *values), value="1")

    columns = {column: numerals(shift.slots[:_MOST_COLUMNS]) for column, shift in shifts.items()}
    remark = " ".join(shift.remark for shift in shifts.values())
    rows = query.add("numerals", remark, Select(columns, table), dialect.inlined)
    flags, lacking = {}, []
    for column, shift in shifts.items():
        flag, ends = source.flag("shifted"), [shift.end, *shift.labels_of_end]
        lacking.append(Sql(f"NOT EXISTS (SELECT 1 FROM {rows} WHERE {holding(column, *ends)})", TEST))
        no_end = [Sql(f"{count(column, *ends)} = 0", TEST)] if len(shifts) > 1 else []
        flags[flag] = f"CASE WHEN {all_of([*no_end, shift.among_rows(partial(count, column))]).text} THEN 1 ELSE 0 END"
        doubts.tests[Sql(f"{flag} = 1", TEST)] = shift.inputs
    if len(shifts) <= _MOST_SOUGHT:
        rows = f"(SELECT 1 AS one{dialect.no_table} WHERE {any_of(lacking).text}) odd CROSS JOIN {rows}"
    doubts.layers.append(query.add("shifts", "", Select(flags, rows)))


def add_long_doubts(source: LongRows, stored: Mapping[str, list[Slot]]) -> Doubts:
    """The last layer has the table's ids and, in each column of `stored`, the text of some slots."""
    query, doubts, columns, remarks = source.query, Doubts(), dict[str, str](), dict[str, list[str]]()
    count, numerals = query.column("row_count"), {text: query.column("numeral") for text in stored}

    def found(wish: str, value: str, remark: str = "") -> str:
        name = query.column(wish)
        columns[name], remarks[name] = value, [remark]
        return name

    def rows_of(test: str) -> str:
        return f"SUM(CASE WHEN {test} THEN {count} ELSE 0 END)"

    for text, slots in stored.items():
        for shift in map(Shift, short_scales(source, slots)):
            own = source.is_one_of(shift.slots if slots is source.rows else source.rows)
            flag = found(
                "shifted", case([(shift.among_counts(source, own, numerals[text], count).text, "1")], "0"), shift.remark
            )
            doubts.tests[Sql(f"{flag} = 1", TEST)] = shift.inputs
    for name, items in source.too_far().items():
        longer = found("longer", rows_of(source.has_id([name.lower()])), _LONGER.format(name))
        doubts.tests[Sql(f"{longer} > 0", TEST)] = items
    with_ids = {slot.given: slot for slot in source.ids.values() if slot in source.rows}
    for inputs in asked_together(source.program, source.site):
        if len(group := [with_ids[given] for given in inputs if given in with_ids]) > 1:
            least = ROWS_TO_MISS_AN_ID * (len(group) - 1)
            remark = f"An input with no row, where those asked with it have {least}, has a wrong id: see --profile."
            every = found("all_rows", rows_of(source.is_one_of(group)), remark)
            for slot in group:
                own = found(f"{slot.name}_rows", rows_of(source.is_one_of([slot])))
                doubts.tests[Sql(f"{own} = 0 AND {every} >= {least}", AND)] = [slot.given]
    if columns:
        item, texts = source.name(source.layout.item), {numerals[text]: numeral(query.dialect, text) for text in stored}
        counted = Select({item: item, count: "COUNT(*)"} | texts, query.last, group_by=[item, *stored])
        select = Select(columns, f"{query.add('counted', '', counted)} {ROW}", remarks=remarks)
        doubts.layers.append(query.add("doubts", "What only the whole table shows.", select))
    return doubts
