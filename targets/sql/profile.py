"""`--profile`: each input's stored values, how often each occurs and how it is read.

It shows what scoring row by row cannot: an id that has no rows, and a scale stored from another number.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...compiler.ir.program import Domain
from . import quoting
from .answers import Answer, Column
from .fragments import TEST, Sql, all_of, among, any_of, case, indented
from .query import ROW, Select
from .reading import ticks, times
from .reading.long import LongSource
from .reading.sources import Slot, Source

_ENOUGH_ANSWERS = 100  # To be surprised that nobody gave the lowest.
_MOST_CODES = 12
_MOST_UNITED = 400
_COUNTED = ["place", "stored_value", "reading", "row_count"]


class _Place(NamedTuple):
    """A slot's column, or one of its ids."""

    slot: Slot
    stored_in: str


def add_profile(source: Source, table: str) -> Select:
    query, dialect = source.query, source.dialect
    source.numeric = set()  # The profile is how one learns whether the columns are numeric.
    for slot in (slot for slot in source.slots if not slot.is_list):
        slot.decoder = replace(slot.decoder, sparing=True)
    places, parts = _of_long(source, table) if isinstance(source, LongSource) else _of_wide(source, table)
    scales = _scales([place.slot for place in places])
    listed = [
        [str(at), *(quoting.string(dialect, text) for text in (slot.name, stored_in)), str(scales.get(slot, 0))]
        for at, (slot, stored_in) in enumerate(places, 1)
    ]
    if isinstance(source, LongSource) and source.layout.when:
        names = [quoting.string(dialect, text) for text in ("assessed_at", source.layout.when)]
        listed.append([str(len(listed) + 1), *names, "0"])
        parts.append(_of_times(source, table, len(listed)))
    inputs = query.add("inputs", "", query.rows(["place", "input_name", "stored_in", "scale_number"], listed))
    while len(parts) > _MOST_UNITED:
        parts[:_MOST_UNITED] = [f"SELECT * FROM {query.add('some', '', _united(parts[:_MOST_UNITED]))}"]
    counted = query.add("counted", "Each stored value, as text and as the number that it is read as.", _united(parts))

    def by_place(expression: Callable[[Slot], str], default: str | None = None) -> str:
        groups: dict[str, list[str]] = {}
        for at, place in enumerate(places, 1):
            groups.setdefault(expression(place.slot), []).append(str(at))
        arms = [(among(f"{inputs}.place", own).text, text) for text, own in groups.items() if text != "NULL"]
        return case(arms, default) if arms else f"CAST(NULL AS {dialect.text_type})"

    def words(text: str) -> str:
        return quoting.string(dialect, text)

    def answer(slot: Slot) -> Answer:
        column = Column("reading", [] if slot.is_list else slot.decoder.missing, [slot.invalid])
        return Answer(dialect, column, slot.given.domain)

    def read_as(slot: Slot) -> str:
        arms = [(answer(slot).answered().text, words("answer")), (answer(slot).invalid().text, words("invalid"))]
        return case(arms, words("missing"))

    def code(slot: Slot) -> str:
        has_none = slot.is_list or slot.given.domain.kind == "options"
        return case([("1 = 0" if has_none else answer(slot).answered().text, "reading")], None)

    def label(slot: Slot) -> str:
        domain = slot.given.domain
        labelled = [] if slot.is_list else zip(domain.codes or (), domain.labels, strict=True)
        return case([(str(code), words(text)) for code, text in labelled if text], None, "reading", packed=True)

    columns = {"place": f"{inputs}.place"} | {name: name for name in ("input_name", "stored_in", "scale_number")}
    columns |= {name: name for name in _COUNTED[1:]}
    of_time = case([("reading = 1", words("time"))], words("invalid"))
    columns |= {"read_as": case([("row_count IS NOT NULL", by_place(read_as, of_time))], None)}
    columns |= {"answer_code": by_place(code), "answer_label": by_place(label)}
    read = query.add("read", "", Select(columns, f"{inputs}\nLEFT JOIN {counted} ON {counted}.place = {inputs}.place"))

    shifted, source_text = _add_shifts(source, read, scales), read
    notes = [("row_count IS NULL", words("no rows: check this id" if source.settings.long else "no rows"))]
    if shifted:
        source_text += f"\nLEFT JOIN {shifted} ON {shifted}.scale_number = {read}.scale_number"
        notes.append(("suspicion IS NOT NULL", "suspicion"))
    unanswered = f"MAX(CASE WHEN read_as IN ('answer', 'time') THEN 1 ELSE 0 END) OVER (PARTITION BY {read}.place) = 0"
    notes.append((unanswered, words("never answered")))
    shown = {
        "input": "input_name",
        "stored_in": "stored_in",
        "stored_value": "stored_value",
        "row_count": "COALESCE(row_count, 0)",
        "read_as": "read_as",
        "code": "answer_code",
        "label": "answer_label",
        "note": case(notes, None),
    }
    order = [f"{read}.place", f"{read}.reading", f"{read}.stored_value"]
    return Select({source.declared_name(name): text for name, text in shown.items()}, source_text, order_by=order)


def _united(parts: Sequence[str]) -> str:
    return "\nUNION ALL\n".join(parts)


def _distinct(source: Source, columns: Mapping[str, str], rows: str) -> str:
    """The distinct stored values under their own names, so that each is decoded once."""
    exact = [source.dialect.exact_key.format(x=each) for each in columns.values() if source.dialect.exact_key]
    listed = ", ".join(f"{column} AS {name}" for name, column in columns.items())
    grouping = ", ".join([*columns.values(), *exact])
    return f"(\n  SELECT {listed}, COUNT(*) AS rs_rows\n  FROM {indented(rows)}\n  GROUP BY {grouping}\n) {ROW}"


def _part(source: Source, values: Sequence[str], rows: str, lists: Mapping[str, tuple[ticks.Pieces, str]]) -> str:
    """A SELECT of `_COUNTED`. `lists` has, by the test for its rows, each list of ticks and its marked text."""
    query, dialect = source.query, source.dialect
    columns = dict(zip(_COUNTED, [*values, f"{ROW}.rs_rows"], strict=True))
    if lists:
        query.start("lists", "", Select(columns | {each.column: text for each, text in lists.values()}, rows))
        ticks.add_lists(query, [each for each, _ in lists.values()])
        states = [(test, each.state("reading")) for test, (each, _) in lists.items()]
        columns, rows = {name: name for name in columns} | {"reading": case(states, "reading")}, query.last
    columns["reading"] = f"CAST({columns['reading']} AS {dialect.double})"
    return indented("\n".join(["SELECT", *Select(columns, "").lines()])) + f"\nFROM {rows}"


def _of_column(source: Source, slot: Slot, column: str, rows: str, place: int) -> str:
    stored, lists = f"{ROW}.rs_stored", {}
    if slot.is_list:
        pieces = ticks.Pieces(source.query, slot)
        lists["1 = 1"] = pieces, pieces.marked(stored)
    values = [str(place), source.dialect.shown.format(x=stored), slot.decoder.from_anything(stored)]
    return _part(source, values, _distinct(source, {"rs_stored": column}, rows), lists)


def _of_wide(source: Source, table: str) -> tuple[list[_Place], list[str]]:
    places = [_Place(slot, quoting.column_name(source.own_column(slot), "exact")) for slot in source.slots]
    parts = [
        _of_column(source, slot, f"{ROW}.{source.own_column(slot)}", f"{table} {ROW}", at)
        for at, slot in enumerate(source.slots, 1)
    ]
    return places, parts


def _of_long(source: LongSource, table: str) -> tuple[list[_Place], list[str]]:
    layout, rows = source.layout, f"{source.joined(table)}\nWHERE {source.wanted_rows()}"
    places = [_Place(slot, each) for each, slot in source.ids.items() if slot in source.rows]
    lists = {}
    for slot in (slot for slot in source.rows if slot.is_list):
        pieces = ticks.Pieces(source.query, slot)
        own = among("place", [str(at) for at, place in enumerate(places, 1) if place.slot is slot])
        lists[own.text] = pieces, source.first_of(pieces.marked)
    values = [
        case([(source.has_id([place.stored_in]), str(at)) for at, place in enumerate(places, 1)], None),
        source.first_of(lambda column: source.dialect.shown.format(x=column)),
        source.by_slot(source.first_value, source.is_one_of),
    ]
    columns = {source.name(name): source.stored(name) for name in (layout.item, *layout.values)}
    parts = [_part(source, values, _distinct(source, columns, rows), lists)]
    for slot, column in source.beside.items():
        places.append(_Place(slot, column))
        parts.append(_of_column(source, slot, source.stored_beside(slot), rows, len(places)))
    return places, parts


def _of_times(source: LongSource, table: str, place: int) -> str:
    """How many times can be read and how many cannot, with one of the latter."""
    query, dialect = source.query, source.dialect
    texts = Select({"time_text": source.time_text()}, f"{table} {ROW}", where=source.wanted_rows())
    query.start("times", "", texts)
    query.extend("readable", "", {"readable": case([(f"{times.instant(dialect, 'time_text')} IS NULL", "0")], "1")})
    example = dialect.shown.format(x="MIN(CASE WHEN readable = 0 THEN time_text END)")
    return f"SELECT {place}, {example}, readable, COUNT(*)\nFROM {query.last}\nGROUP BY readable"


def _scales(slots: Sequence[Slot]) -> dict[Slot, int]:
    """A number for each short run of codes that the site is thought to store as they are."""
    numbers: dict[Domain, int] = {}
    short = [
        slot
        for slot in slots
        if slot.decoder.keeps_numbers and slot.given.is_item and not slot.is_list
        if slot.given.domain.kind == "whole" and slot.given.domain.unbroken and slot.given.domain.size <= _MOST_CODES
    ]
    return {slot: numbers.setdefault(slot.given.domain, len(numbers) + 1) for slot in short}


def _add_shifts(source: Source, read: str, scales: Mapping[Slot, int]) -> str:
    """Add a layer with a `suspicion` for each scale whose stored numbers look one too high or one too low."""
    dialect, arms = source.dialect, []
    is_numeral = among(f"{dialect.substring}(LTRIM(stored_value), 1, 1)", [f"'{digit}'" for digit in "-0123456789"])

    def rows_of(test: str) -> str:
        return f"SUM(CASE WHEN {test} THEN row_count ELSE 0 END)"

    for number, slot in {number: slot for slot, number in list(scales.items())[::-1]}.items():
        domain = slot.given.domain
        low, high, name = int(domain.low), int(domain.high), domain.scale or slot.name
        for end, past, shift in ((low, high + 1, 1), (high, low - 1, -1)):
            signs = [Sql(rows_of(f"reading = {past} AND stored_value IN ('{past}', '{past}.0')") + " > 0", TEST)]
            if past != slot.decoder.invalid:
                signs = [Sql(rows_of(f"reading = {past} AND read_as = 'invalid'") + " > 0", TEST)]
            if end == 0 and shift == 1 and domain.size >= 4:
                many = Sql(f"{rows_of('answer_code IS NOT NULL')} >= {_ENOUGH_ANSWERS}", TEST)
                signs.append(all_of([many, Sql(f"COUNT(DISTINCT answer_code) = {high}", TEST)]))
            test = all_of([Sql(f"scale_number = {number} AND {rows_of(f'reading = {end}')} = 0", TEST), any_of(signs)])
            codes = ",".join(f"{code + shift}={code}" for code in range(low, high + 1))
            note = f"looks shifted: {end} never occurs. If the site stores {low + shift} to {high + shift}, add "
            arms.append((test.text, quoting.string(dialect, f'{note}--codes "{name}:{codes}"')))
    if not arms:
        return ""
    columns = {"scale_number": "scale_number", "suspicion": case(arms, None)}
    select = Select(columns, read, where=is_numeral.text, group_by=["scale_number"])
    return source.query.add("shifts", "A scale that is stored from another number lacks one of its ends.", select)
