"""`--where`: the rows for which a condition over the table's own columns is true."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from ..compiler.ir.program import Input, Program
from ..compiler.site import make_reader
from ..compiler.where import parse_where
from ..errors import InputError
from ..runtime.decoding import INVALID, decode
from ..targets.numpy.column_runtime import Given, pack, unpack
from ..words import counted, listed, shortened
from .cells import distinct, spell, take
from .decoding import commonest, decode_column, tally
from .formats.spellings import spells_blank
from .long.times import SECOND, read_times
from .matching import Header
from .notes import Note, Tell, warn
from .numbers import user_missing
from .scoring.results import run
from .table import Stored, Table


class RowFilter:
    """A long table is judged in two parts: its rows by all that holds no date, and its questionnaires by the rest."""

    def __init__(
        self, text: str, origin: str = "--where", tell: Tell = warn, part: Literal["rows", "dates"] | None = None
    ) -> None:
        self.text, self.origin, whole = " ".join(text.split()), origin, parse_where(text, origin)
        self.where = whole.parted()[part == "dates"] if part else whole
        self.program: Program | None = None
        self._numeric: set[Input] = set()
        self._words: dict[Input, str] = {}
        self._tell, self._unjudged = tell, 0
        self._causes: dict[str, Counter[str]] = defaultdict(Counter)

    def over(self, batches: Iterable[Table]) -> Iterator[Table]:
        for table in batches:
            taken = table.take(self.holds(table)) if self.where else table
            yield replace(
                taken,
                left_out=table.left_out + len(table) - len(taken),
                where=f"({table.where}) AND ({self.text})" if table.where else self.text,
                unfiltered=table if table.unfiltered is None else table.unfiltered,
            )
        self.finish()

    def finish(self) -> None:
        self._refuse_words_for_numbers()
        if self._unjudged:
            self._tell(self._warning())

    def holds(self, table: Table) -> np.ndarray:
        assert self.where is not None
        self.program = self.program or self.where.program(table.names)
        header, given, columns = Header(table), {}, {}
        for field in self.program.inputs:
            columns[field] = column = table.columns[header.require(field.name, f" (from {self.origin})")]
            if field in self.where.times(self.program):
                given[field] = _seconds(column)
            else:
                given[field] = (_options if field.domain.kind == "options" else self._numbers)(field, column, table)
        holds, known, _ = run(self.program, given, len(table))[self.program.alerts[0].name]
        if (unjudged := ~unpack(known, len(table))).any():
            self._unjudged += int(unjudged.sum())
            for field, column in columns.items():
                rows = np.flatnonzero(unjudged & ~unpack(given[field].answered, len(table)))
                self._causes[field.name] = commonest(self._causes[field.name] + tally(take(column.cells, rows)))
        return holds.astype(bool) & ~unjudged

    def _warning(self) -> Note:
        causes = [
            f"{shortened(name)} is " + listed((shortened(text) or "blank" for text, _ in seen.most_common()), "or", 4)
            for name, seen in self._causes.items()
            if seen
        ]
        rows = f"{counted(self._unjudged, 'row')} that it cannot judge"
        if causes:
            rows += f", where {'; '.join(causes)}"
        return Note(f"{self.origin} left out {rows}", "warning")

    def _refuse_words_for_numbers(self) -> None:
        """A condition that took a column of words for numbers would leave every row out, for no visible reason."""
        for field, word in self._words.items():
            if field not in self._numeric:
                raise InputError(
                    f"{self.origin} takes {field.name} for a number, and it holds text such as "
                    f"{shortened(word)}: compare it with a label in double quotes"
                )

    def _numbers(self, field: Input, column: Stored, table: Table) -> Given:
        reader = make_reader(field.domain, field.name)._replace(booleans=(0, 1))
        given, bad = decode_column(column, table, field.domain, reader)
        if unpack(given.answered, len(table)).any():
            self._numeric.add(field)
        elif bad:
            self._words[field] = bad.most_common(1)[0][0]
        return given


def _seconds(column: Stored) -> Given:
    times = read_times(column.cells)
    return Given(times.values / SECOND, pack(times.known), pack(np.zeros(len(times.known), bool)))


def _options(field: Input, column: Stored, table: Table) -> Given:
    reader, other = make_reader(field.domain, field.name), field.domain.high
    values, positions = distinct(column.cells)

    def code_of(value: object) -> float:
        code = decode(reader, spell(value))
        if code is INVALID and spells_blank(value, table):
            code = None
        if code is INVALID and column.value_labels:
            code = decode(reader, column.value_labels.get(value, spell(value)))
        return -1 if code is None else other if code is INVALID else code

    codes = np.array([code_of(value) for value in values], np.int32)[positions]
    if (declared := user_missing(column)) is not None:
        codes[declared] = -1
    return Given(codes, pack(codes >= 0), pack(np.zeros(len(codes), bool)))
