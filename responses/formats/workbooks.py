"""Excel and OpenDocument workbooks."""

import datetime
from typing import IO, Any

import numpy as np

from ...errors import InputError, did_you_mean
from ...words import counted, some
from ...workbooks.book import Workbook, plain
from ..cells import Cells, from_values, is_blank, spell, to_numpy
from ..notes import Note
from ..table import Stored, Table, key_of
from .headers import ROWS_TO_LOOK_AT, find_layout
from .settings import Settings


def sheets_to_read(book: Workbook, wanted: str | None) -> list[str]:
    """The sheet that is wanted, or else all that can be seen."""
    if wanted is None:
        return book.titles()
    titles = book.titles(hidden_too=True)
    for title in titles:
        if key_of(title) == key_of(str(wanted)):
            return [title]
    hint = did_you_mean(str(wanted), titles) or f"it has {some(titles)}"
    raise InputError(f"{book.name} has no sheet {wanted}; {hint}")


def read_workbook(stream: IO[bytes], name: str, settings: Settings) -> Table:
    """The named sheet, or else the only one that holds anything, or else the only one that fits."""
    book = Workbook(stream, name)
    tables = {title: _table(*book.grid(title), name, settings) for title in sheets_to_read(book, settings.sheet)}
    filled = {title: table for title, table in tables.items() if table is not None}
    if not filled:
        raise InputError(f"{name} is empty: it needs a header row, then one row for each respondent")
    fitting = [table for table in filled.values() if len(filled) == 1 or (settings.fits and settings.fits(table))]
    if len(fitting) != 1:
        raise InputError(f"{name} has {len(filled)} sheets ({some(list(filled))}): choose one with --sheet")
    return fitting[0]


def _is_empty(row: list[Any]) -> bool:
    return is_blank(row[0]) and (row.count(None) == len(row) or all(map(is_blank, row)))


def _table(grid: list[list[Any]], formulas: int, name: str, settings: Settings) -> Table | None:
    rows = [row for row in grid if not _is_empty(row)]
    first_rows = [[spell(plain(cell)) for cell in row] for row in rows[:ROWS_TO_LOOK_AT]]
    layout = find_layout(first_rows, len(grid[0]) if grid else 0, settings.answers)
    if layout is None:
        return None
    body, own, notes = rows[layout.first_respondent :], layout.table, list(layout.notes)
    kept: range | list[int] = own
    if len(own) < len(layout.names):
        respondents = [row for row in body if not _is_empty(row[own.start : own.stop])]
        if beside := len(body) - len(respondents):
            notes.append(Note(f"Left out {counted(beside, 'row')} with nothing but a note beside the table."))
        body = respondents
        kept = [at for at in range(len(layout.names)) if at in own or not all(is_blank(row[at]) for row in body)]
    if formulas:
        advice = "An answer there is invalid: open the workbook in a spreadsheet program and save it again"
        notes.append(Note(f"{name} has {counted(formulas, 'formula')} with no stored value. {advice}.", "warning"))

    def column(at: int) -> Stored:
        return Stored(layout.names[at], lambda: _cells([row[at] for row in body]), layout.wordings[at])

    empty_rows = len(grid) - len(rows)
    return Table(name, list(map(column, kept)), len(body), separator="", empty_rows=empty_rows, notes=tuple(notes))


def _cells(values: list[Any]) -> Cells:
    """A column of numbers is made whole at once, which is several times as fast as a cell at a time."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds != {float}:
        return from_values(values if kinds == {str} else _one_kind_of_date(list(map(plain, values))))
    numbers = to_numpy(cells := from_values(values))
    return cells.cast("int64") if ((numbers == np.rint(numbers)) & (np.abs(numbers) < 2**53)).all() else cells


def _one_kind_of_date(values: list[Any]) -> list[Any]:
    """A workbook's midnight arrives as a date, which would make a column of times a mixed one."""
    if {datetime.date, datetime.datetime} <= set(map(type, values)):
        midnight = datetime.time()
        return [datetime.datetime.combine(day, midnight) if type(day) is datetime.date else day for day in values]
    return values
