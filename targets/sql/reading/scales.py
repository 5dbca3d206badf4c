"""Reads a wide table's columns so that each scale's spellings stand once, in the way that is quick on each engine.

table      a table of spellings, and a subquery for each column
map        the same table as a JSON object, which PostgreSQL searches sooner than it runs a subquery
function   a WITH clause that reads a column of the query which uses it, as SQLite allows
star       one expression over DuckDB's COLUMNS(...)
list       one expression over a list of the columns' values
pivot      one expression over a VALUES list, turned back into columns
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....compiler.ir.program import Input
from ....grammar.source import fold
from .. import quoting
from ..answers import Column
from ..dialect import Dialect
from ..fragments import filled, indented, listed
from ..query import Query, Select
from .decoding import Decoder
from .sources import Slot

_MOST_SPELLINGS = 60  # Each is tried in turn.
_MOST_JOINED = 40  # MySQL joins at most 61 tables.
_SPELLINGS = "{}: each spelling and its answer. Case, outer spaces and idle zeros ('02.0') do not matter."
# Outer spaces, or a whole numeral, whose groups keep its minus and its digits.
_IDLE = r"'^_+|_+$|^_*([+]|(-))?0*([0-9]+)([.]0+)?_*$'".replace("_", r"[ \t\r\n\u00a0]")
_NULLS = "A blank is NULL, and an invalid value no code, such as -1."
_MARKS = "A blank is -2 and an invalid value -1, or both are lower than any code."


def group_by_scale(slots: Sequence[Slot]) -> list[list[Slot]]:
    """The slots that are read alike, where there are several."""
    groups: dict[object, list[Slot]] = {}
    for slot in slots:
        domain = slot.given.domain
        groups.setdefault((repr(slot.decoder.reader), domain.kind, domain.low, domain.labels), []).append(slot)
    return [group for group in groups.values() if len(group) > 1]


@dataclass
class Reading:
    """`columns` are selected from `source`. With `later`, a second layer computes those from them, less the `spent`."""

    query: Query
    source: str
    columns: dict[str, str]
    later: dict[str, str] = field(default_factory=dict)
    spent: set[str] = field(default_factory=set)
    done: set[str] = field(default_factory=set)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    has_blank_marks: bool = False

    def share(self, stored: Mapping[Slot, str]) -> dict[Input, Column]:
        """Read the slots of one scale, if the engine has a way to."""
        first, way = next(iter(stored)), self.query.dialect.scales
        decoder = first.decoder
        if way in ("table", "map") and not _can_be_listed(decoder):
            return {}
        name = first.given.domain.scale or f"like_{first.name}"
        about = f"SCALE {name}" if first.given.domain.scale else f"The scale of {first.name}"
        ways = {"function": self._function, "star": self._star, "list": self._list, "pivot": self._pivot}
        (ways | {"table": self._table, "map": self._map})[way](name, about, decoder, stored)
        self.has_blank_marks |= way in ("table", "map")
        self.done |= {slot.column for slot in stored}
        missing = {"missing": [decoder.invalid - 1]} if way in ("table", "map") else {}
        return {slot.given: decoder.column(slot.column)._replace(**missing) for slot in stored}

    def add(self) -> None:
        query, columns = self.query, self.columns or {self.query.column("one"): "1"}
        costly = bool(self.done) or any(value.startswith("CASE") for value in columns.values())
        remark = (
            f"Each stored value as its answer's code. {_MARKS if self.has_blank_marks else _NULLS}" if costly else ""
        )
        if not self.later:
            query.start("answers", remark, Select(columns, self.source, fenced=costly, remarks=self.remarks))
            return
        query.start("stored", "", Select(columns, self.source, remarks=self.remarks))
        passed = {name: name for name in columns if name not in self.spent}
        query.start("answers", remark, Select(passed | self.later, query.last, fenced=True, remarks=self.remarks))

    def _table(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        query, dialect, codes = self.query, self.query.dialect, _spellings(decoder)
        usual = [text for text in decoder.spellings() if "," not in text] if dialect.from_list else []
        usual *= self.source.count("\n") < _MOST_JOINED
        likely = ""
        if usual:
            texts = quoting.string(dialect, ",".join(usual))
            likely = query.add(f"{name}_usual", f"{about}: its usual spellings.", f"SELECT {texts} AS spellings")
            self.source += f"\nCROSS JOIN {likely}"
            codes = {text: code for text, code in codes.items() if text not in usual or text == fold(text)}
        (first, code), *others = _rows(dialect, codes)
        rows = query.rows(["spelling", "answer"], [(dialect.exact.format(t=first), code), *others], packed=True)
        table = query.add(name, _SPELLINGS.format(about), rows)
        for slot, column in stored.items():
            text, as_stored, tidied = _looked_up(decoder, column, table)
            arms = [(f"{column} IS NULL", codes[""]), decoder.number_arm(column), *decoder.boolean_arms(column)]
            too_long = [(dialect.too_long.format(text=text), str(decoder.invalid))] if dialect.too_long else []
            if not usual:
                value = indented(f"COALESCE({as_stored},\n{tidied}, {decoder.invalid})")
                self.columns[slot.column] = _tight([*arms, *too_long], value)
                continue
            answers = ", ".join(_spellings(decoder)[each] for each in usual)
            found = (dialect.from_list or "").format(
                t=dialect.exact.format(t=text), list=f"{likely}.spellings", answers=answers
            )
            value = _tight(too_long, f"COALESCE({tidied}, {decoder.invalid})")
            self.columns[slot.column] = _tight(arms, f"COALESCE({found}, {value})")

    def _map(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        query, codes = self.query, _spellings(decoder)
        pairs = listed(f"({text}, {code})" for text, code in _rows(query.dialect, codes))
        select = (
            "SELECT JSONB_OBJECT_AGG(spelling, answer::TEXT) AS codes, "
            "'{float4,float8,numeric}'::REGTYPE[] AS floats,\n"
            f"  {_IDLE} AS idle\nFROM (VALUES {pairs}) AS pairs(spelling, answer)"
        )
        table, alias = query.add(name, _SPELLINGS.format(about), select), query.namer("s")
        self.source += f", {table} {alias}"
        for slot, column in stored.items():
            text = f"{column}::TEXT"
            tidied = (
                rf"REGEXP_REPLACE({decoder.folded(query.dialect.text.format(x=column))}, {alias}.idle, '\2\3', 'g')"
            )
            blank = f"{text} = 'NaN' AND PG_TYPEOF({column}) = ANY({alias}.floats)"
            other = f"CASE WHEN {blank} THEN '{codes['']}' ELSE '{decoder.invalid}' END"
            value = f"COALESCE({alias}.codes ->> COALESCE({text}, ''), {alias}.codes ->> {tidied},\n  {other})::INT"
            if not decoder.words:  # Plain codes are found sooner where they stand.
                numerals = [f"WHEN '{each}' THEN {codes[each]}" for each in decoder.spellings()]
                value = indented(filled([f"CASE {text}", *numerals]) + f"\nELSE {value} END")
            arms = decoder.boolean_arms(column)
            self.columns[slot.column] = _tight([(f"{column} IS NULL", codes[""]), *arms] if arms else [], value)

    def _function(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        remark = f'{about}: the answer that the value called "stored" stands for, wherever this clause is used.'
        body = decoder.from_anything("stored", mostly_words=bool(_whole_numbers(decoder, "stored")))
        table = self.query.add(name, remark, f"SELECT {indented(body)}", "NOT MATERIALIZED ")
        for slot, column in stored.items():
            call = f"(SELECT (SELECT * FROM {table}) FROM (SELECT {column} AS stored))"
            self.columns[slot.column] = _tight(_whole_numbers(decoder, column), call)

    def _star(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        prefix = f"{self.query.namer(name)}__"
        while any(key.lower().startswith(f'"{prefix.lower()}') for key in self.columns):
            prefix += "_"
        renamed = {f'"{prefix}{slot.column[1:]}': column for slot, column in stored.items()}
        self.columns |= renamed
        self.spent |= renamed.keys()
        # Each result takes its name from the pattern's group. The comment only tells one scale's alias from another's.
        alias = rf"'\1' /* {prefix} */"
        self.later[alias] = decoder.from_anything(f"COLUMNS('^{prefix}(.*)')")
        self.remarks[alias] = [f"{about}: this is computed for each column whose name starts with {prefix}."]

    def _each(self, decoder: Decoder, stored: Mapping[Slot, str], **fields: str) -> str:
        dialect = self.query.dialect
        assert dialect.each is not None
        inside = replace(dialect, real_number=None, **dict(dialect.each.inside))  # pyright: ignore[reportArgumentType]
        number = (decoder.domain.kind == "real" and dialect.real_number) or dialect.number
        arguments = [
            dialect.each.argument.format(x=column, number=number.format(x=column), name=f"N'{slot.column[1:-1]}'")
            for slot, column in stored.items()
        ]
        body = indented(replace(decoder, dialect=inside).from_anything("cell"))
        return dialect.each.whole.format(body=body, arguments=indented(indented(",\n".join(arguments))), **fields)

    def _list(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        each, answers = self.query.dialect.each, self.query.column(name)
        assert each is not None
        self.columns[answers] = self._each(decoder, stored)
        self.remarks[answers] = [f"{about}: the answer that each of these columns stands for."]
        self.spent.add(answers)
        self.later |= {slot.column: each.element.format(list=answers, at=at) for at, slot in enumerate(stored)}

    def _pivot(self, name: str, about: str, decoder: Decoder, stored: Mapping[Slot, str]) -> None:
        table, names = self.query.namer(f"rs_{name}"), [slot.column for slot in stored]
        self.source += f"\n{self._each(decoder, stored, table=table, names=listed(names))}"
        self.columns |= {column: f"{table}.{column}" for column in names}
        self.remarks[names[0]] = [f"{about}: the APPLY below gives the answer that each column stands for."]


def _tight(arms: Sequence[tuple[str, str]], default: str) -> str:
    """A CASE in as few lines as it will go, since every column of a scale has one."""
    pieces = [f"WHEN {test} THEN {' '.join(value.split())}" for test, value in arms]
    return indented(filled(["CASE", *pieces, f"ELSE {default} END"]).replace("CASE\n", "CASE ", 1)) if arms else default


def _can_be_listed(decoder: Decoder) -> bool:
    small = all(isinstance(stored, int) and abs(stored) < 1e9 for stored in decoder.numbers)
    return decoder.column("").tidy and small and len(decoder.numbers) + len(decoder.words) <= _MOST_SPELLINGS


def _spellings(decoder: Decoder) -> dict[str, str]:
    """The likeliest first, and then those that tidying leaves. A blank has a mark, since null means "not found"."""
    zero = {"-0": decoder.numbers[0]} if 0 in decoder.numbers else {}
    codes = decoder.spellings() | decoder.words | zero | {"": decoder.reader.listed[""]}
    return {text: str(decoder.invalid - 1 if code is None else code) for text, code in codes.items()}


def _rows(dialect: Dialect, codes: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(quoting.string(dialect, text) if text else dialect.blank, code) for text, code in codes.items()]


def _looked_up(decoder: Decoder, column: str, table: str) -> tuple[str, str, str]:
    """A column's text, and the look-ups of that as it is stored and as it is once tidied."""
    dialect = decoder.dialect
    text = dialect.text.format(x=column)
    tidied = dialect.bare_numeral.format(t=decoder.folded(dialect.trim.format(text=text)))
    first, second = (dialect.look_up.format(table=table, t=dialect.exact.format(t=each)) for each in (text, tidied))
    return text, first, second


def _whole_numbers(decoder: Decoder, column: str) -> list[tuple[str, str]]:
    """In SQLite, a test for an unbroken run of stored numbers, or for their text, and its answer."""
    is_whole, whole = f"{column} = {column} | 0", f"{column} | 0"
    if decoder.keeps_numbers:
        return [(is_whole, whole)] if decoder.domain.kind != "real" else []
    shifts = {stored: code - stored for stored, code in decoder.numbers.items() if code is not None}
    if not shifts or len(set(shifts.values())) > 1 or not all(isinstance(stored, int) for stored in shifts):
        return []
    low, high, shift = min(shifts), max(shifts), shifts[min(shifts)]
    if len(shifts) <= high - low:
        return []
    if low == shift == 0 and int(high) & int(high + 1) == 0:
        return [(f"{column} = {column} & {high}", f"{column} & {high}")]
    return [(f"{is_whole} AND {whole} BETWEEN {low} AND {high}", f"({whole}) {shift:+}" if shift else whole)]
