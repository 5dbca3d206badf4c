"""The one way in for forms: a REDCap data dictionary, an XLSForm or a FHIR Questionnaire, told by its content."""

import io
import re
import tempfile
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ...errors import InputError
from ...files import PathLike
from ...responses.cells import spell, to_list
from ...responses.formats.headers import ROWS_TO_LOOK_AT
from ...responses.formats.kinds import kind_of
from ...responses.formats.reading import read_table
from ...responses.table import key_of
from .description import LARGEST_FILE, MOST_ENTRIES, Form
from .questionnaire import read_questionnaire
from .redcap_dictionary import dictionary_columns, read_dictionary
from .xlsform import Row, column_key, read_xlsform

_QUESTIONNAIRE = re.compile(rb'"resourceType"\s*:\s*"Questionnaire"')
_DICTIONARY = re.compile(rb"field[\W_]?type", re.IGNORECASE)
_INSTRUMENT = "instrument.csv"  # The dictionary in the zip of one REDCap instrument.


def read_form(path: PathLike, **reading: str | None) -> Form | None:
    """None if the file is no form, as a table of answers is not. `reading` may have sheet, separator and encoding."""
    name = str(path)
    with open(path, "rb") as stream:
        content = stream.read(LARGEST_FILE + 1)
    kind, plain = kind_of(content[:512], name), content.replace(b"\0", b"")
    is_questionnaire = kind in ("json", "text") and _QUESTIONNAIRE.search(plain)
    if len(content) > LARGEST_FILE:
        if is_questionnaire or dictionary_columns(re.split("[,;\t]", plain[:1000].decode("latin-1"))):
            raise InputError(f"{name} is beyond the limit of {LARGEST_FILE // 10**6} MB for a form")
        return None
    if is_questionnaire:
        form = read_questionnaire(content, name)
    elif kind == "workbook":
        form = _from_instrument_zip(content, name, reading) or _from_workbook(content, name, reading)
    else:
        form = _from_dictionary(path, name, reading) if _DICTIONARY.search(plain[:4000]) else None
    if form and len(form.questions) + len(form.calculations) + len(form.left_out) > MOST_ENTRIES:
        raise InputError(f"{name} is beyond the limit of {MOST_ENTRIES:,} entries for a form")
    return form


def _from_dictionary(path: PathLike, name: str, reading: dict[str, str | None]) -> Form | None:
    table = read_table(path, **reading)
    positions = dictionary_columns(table.names)
    if positions is None:
        return None
    columns = [map(spell, to_list(table.columns[at].cells)) for at in positions.values()]
    return read_dictionary((dict(zip(positions, row, strict=True)) for row in zip(*columns, strict=True)), name)


def _from_instrument_zip(content: bytes, name: str, reading: dict[str, str | None]) -> Form | None:
    try:
        with ZipFile(io.BytesIO(content)) as archive, archive.open(_INSTRUMENT) as part:
            dictionary = part.read(LARGEST_FILE + 1)
    except (BadZipFile, KeyError, zlib.error, EOFError, RuntimeError, ValueError):
        return None  # The reader of workbooks says what is wrong.
    if len(dictionary) > LARGEST_FILE:
        raise InputError(f"{name} is beyond the limit of {LARGEST_FILE // 10**6} MB for a form")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, _INSTRUMENT)).write_bytes(dictionary)
        return _from_dictionary(path, name, reading)


def _from_workbook(content: bytes, name: str, reading: dict[str, str | None]) -> Form | None:
    from ...responses.formats.workbooks import sheets_to_read
    from ...workbooks.book import Workbook, plain

    book = Workbook(io.BytesIO(content), name)
    titles = {key_of(title): title for title in book.titles(hidden_too=True)}
    xlsform_sheets = (titles.get("survey"), titles.get("choices"))

    def sheet(title: str | None) -> tuple[list[str], list[list[object]]]:
        grid = (book.grid(title)[0] if title else None) or [[]]
        first = [[spell(plain(cell)) for cell in row] for row in grid[:ROWS_TO_LOOK_AT]]
        start = next((at for at, row in enumerate(first) if "name" in map(key_of, row) and title in xlsform_sheets), 0)
        return first[start], grid[start + 1 :]

    def records(header: list[str], rows: list[list[object]]) -> list[Row]:
        keys = list(map(column_key, header))
        spelt = (zip(keys, (spell(plain(cell)) for cell in row), strict=True) for row in rows if any(row))
        return [{key: text for key, text in row if text.strip()} for row in spelt]

    first = titles.get("survey") or next(iter(sheets_to_read(book, reading.get("sheet"))), None)
    header, rows = sheet(first)
    keys = {column_key(text).partition("::")[0] for text in header}
    if {"type", "name"} <= keys and ("survey" in titles or ("label" in keys and len(keys) < 40)):
        choices, settings = (records(*sheet(titles.get(title))) for title in ("choices", "settings"))
        return read_xlsform(records(header, rows), choices, settings[0] if settings else {}, name)
    return _from_dictionary(name, name, reading | {"sheet": first}) if dictionary_columns(header) else None
