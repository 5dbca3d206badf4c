"""The wording table as a file: CSV or a workbook, with the columns `key`, `text` and one for each language."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ...errors import InputError
from ...files import CODE_PAGES, PathLike, decode_text
from ...words import shortened

MOST_BYTES = 10_000_000
MOST_CELLS = 1_000_000
MOST_LANGUAGES = 100
LONGEST_TEXT = 20_000
BASE = "text"

# By column, then by key. A blank cell is "".
Columns = Mapping[str, Mapping[str, str]]

_LANGUAGE = re.compile(r"([a-z]{2,3})((?:-[a-z0-9]{2,8})*)")
_FOR_PEOPLE = ("note", "notes", "comment", "comments", "remark", "remarks")
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HEADING = re.compile(r'(^|[,;\t])[ "]*key[ "]*([,;\t]|$)', re.IGNORECASE)
_ROWS_ABOVE = 20  # The heading may be under a title, or Excel's "sep=;".
_NOTE = re.compile(r"\s#\s.*", re.DOTALL)
_LOST = re.compile(r"(?=.*\?\?)[\W\d]*|#NAME\?|#VALUE!|#REF!|#ERROR!|#N/A", re.DOTALL)


class WordingTable(NamedTuple):
    name: str
    columns: Columns


WordingOption = PathLike | Columns | WordingTable | None
NO_WORDING = WordingTable("the wording", {})


def language_code(text: str) -> str | None:
    """As BCP 47 spells it, such as pt-BR or zh-Hant, or None if it is not a language's code."""
    found = _LANGUAGE.fullmatch(text.strip().lower().replace("_", "-"))
    if not found:
        return None
    cased = {2: str.upper, 4: str.title}
    return "-".join([found[1], *(cased.get(len(part), str)(part) for part in found[2].split("-")[1:])])


def read_wording(source: WordingOption) -> WordingTable:
    """From a file, or from a dict such as `{"es": {"item.Q1": "..."}}`."""
    if source is None or isinstance(source, WordingTable):
        return source or NO_WORDING
    if isinstance(source, Mapping):
        name = NO_WORDING.name
        if not all(isinstance(cells, Mapping) for cells in source.values()):
            raise InputError('the wording must be a file, or a dict such as {"es": {"item.Q1": "..."}}')
        _refuse_over(sum(map(len, source.values())), MOST_CELLS, "cells", name)
        columns = {_column(str(heading), name): cells for heading, cells in source.items()}
        columns = {column: {str(key): _text(cell) for key, cell in cells.items()} for column, cells in columns.items()}
        _refuse_over_limit(sum(len(text) for cells in columns.values() for text in cells.values()), name)
        return _within_limits(name, columns)
    name = os.fspath(source)
    with open(source, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    _refuse_over_limit(len(content), name)
    is_workbook = content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))
    rows = _sheet_rows(content, name) if is_workbook else _text_rows(decode_text(content, name, CODE_PAGES), name)
    return _within_limits(name, _columns(rows, name))


def _within_limits(name: str, columns: Columns) -> WordingTable:
    _refuse_over(len(columns.keys() - {BASE}), MOST_LANGUAGES, "languages", name)
    for cells in columns.values():
        key = max(cells, key=lambda key: len(cells[key]), default="")
        _refuse_over(len(cells.get(key, "")), LONGEST_TEXT, "characters a cell", f"{name}: {shortened(key)}")
    return WordingTable(name, columns)


def _refuse_over(count: int, most: int, what: str, name: str) -> None:
    if count > most:
        raise InputError(f"{name} is over the limit of {most:,} {what} for a wording table")


def _refuse_over_limit(size: int, name: str) -> None:
    _refuse_over(math.ceil(size / 10**6), MOST_BYTES // 10**6, "MB", name)


def _text_rows(text: str, name: str) -> Iterator[list[str]]:
    heading = next(filter(_HEADING.search, re.split(r"[\r\n]+", text, maxsplit=_ROWS_ABOVE)[:_ROWS_ABOVE]), "")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=heading.count), strict=True)
    count = 0
    try:
        for row in reader:
            yield row
            count += 1
    except csv.Error:
        fault = 'a quote opens a cell and does not end it: close it, and double any " inside it'
        if len(text) > csv.field_size_limit():
            fault = f"a cell is over the limit of {LONGEST_TEXT:,} characters, or {fault}"
        raise InputError(f"{name}, row {count + 1}: {fault}") from None


def _sheet_rows(content: bytes, name: str) -> list[list[str]]:
    from ...workbooks.book import Workbook, plain

    book = Workbook(io.BytesIO(content), name)
    _refuse_over_limit(book.size, name)
    grid, formulas = book.grid(next(iter(book.titles(hidden_too=True)), ""))
    if formulas:
        raise InputError(f"{name} has a formula with no stored value: open it and save it again")
    rows = [[plain(cell) for cell in row] for row in grid]
    for number, row in enumerate(rows, 1):
        if any(not isinstance(cell, str | int | float | None) for cell in row):
            raise InputError(f"{name}, row {number}: the spreadsheet made a date of a text: format the cell as text")
    return [[_text(cell) for cell in row] for row in rows]


def _text(cell: object) -> str:
    if cell is None or cell != cell:  # pandas has NaN for a blank.
        return ""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _column(heading: str, name: str) -> str:
    code = BASE if heading.strip().lower() == BASE else language_code(heading)
    if code is None:
        advice = "name a language's column by its code, such as es or pt-BR, and a column of remarks `note`"
        raise InputError(f"{name} has a column {shortened(heading) or 'with no name'}: {advice}")
    return code


def _columns(rows: Iterable[list[str]], name: str) -> Columns:
    filled = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    numbered = list(islice(filled, MOST_CELLS + 1))
    _refuse_over(len(numbered), MOST_CELLS, "cells", name)
    above = next((at for at, (_, row) in enumerate(numbered) if "key" in map(str.lower, map(str.strip, row))), 0)
    numbered = numbered[above:]
    headings = [heading.strip() for heading in numbered[0][1]] if numbered else []
    folded = [heading.lower() for heading in headings]
    if "key" not in folded:
        raise InputError(f"{name} is not a wording table, which starts with key,text: `rulescore wording` writes one")
    _refuse_over(len(numbered) * len(headings), MOST_CELLS, "cells", name)
    key_at, places = folded.index("key"), {}
    for at, heading in enumerate(headings):
        is_read = heading and at != key_at and folded[at] not in _FOR_PEOPLE
        if is_read and places.setdefault(_column(heading, name), at) != at:
            raise InputError(f"{name} has two columns for {heading}: remove one")
    columns: dict[str, dict[str, str]] = {column: {} for column in places}
    for number, row in numbered[1:]:
        place, cells = f"{name}, row {number}", [_text(cell) for cell in row] + [""] * (len(headings) - len(row))
        if any(cell and (at >= len(headings) or not headings[at]) for at, cell in enumerate(cells)):
            raise InputError(f"{place}: a cell is under no heading; put quotes round a text that holds a comma")
        key = bare_key(cells[key_at])
        for column, at in places.items():
            text = _unguarded(cells[at], place)
            if key and columns[column].setdefault(key, text) != text:
                raise InputError(f"{place}: {shortened(key)} has a row above with other words: remove one")
    return columns


def bare_key(key: str) -> str:
    """Without the note that guides whoever fills in the row."""
    return _NOTE.sub("", key).strip()


def _unguarded(text: str, place: str) -> str:
    if _LOST.fullmatch(text):
        advice = 'type it again as text, and save the table as "CSV UTF-8" or as a workbook'
        raise InputError(f"{place}: the spreadsheet lost a text, and left {shortened(text)}: {advice}")
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """A text that a spreadsheet would run gets an apostrophe, which `read_wording` takes off again."""

    def cell(text: str) -> str:
        text = f"'{text}" if _FORMULA.match(text) else text
        # A spreadsheet that divides at semicolons could find a formula after one, unless the cell is quoted.
        return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def as_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    """Every cell is formatted as text, so that "1-2" does not become a date."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("wording")
        as_text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        sheet.set_column(0, len(rows[0]) + 20, 50, as_text)
        sheet.freeze_panes(1, 1)
        for number, row in enumerate(rows):
            for at, text in enumerate(row):
                sheet.write_string(number, at, f"'{text}" if text[:1] == "'" and _FORMULA.match(text) else text)
    return content.getvalue()
