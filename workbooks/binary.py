"""The far cells of .xls and .xlsb files, and their formulas that were never calculated.

These formats have a result for every formula, so a program that cannot calculate stores an empty text or a 0 in each.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ..errors import InputError
from .extent import refuse_far_cell

Formulas = dict[tuple[int, int], str]  # By row and column, from 0.
UNKNOWN_FORMULA = "=(a formula)"

# The records that state a sheet's first and last row and column.
_XLS_EXTENT = re.compile(rb"\x00\x02\x0e\x00..\0\0(..[\0\x01]\0).\0(.[\0\x01])\0\0", re.DOTALL)
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10.{4}(.{4}).{4}(.{4})", re.DOTALL)
_SMALLEST_CELL = 6  # In bytes.
_XLS_BOOK = re.compile(rb"\x09\x08\x10\0\0\x06\x05\0")
_XLS_BLANK_FORMULA = re.compile(rb"\x06\0.{5}\0..(?:\0{8}|\x03.{5}\xff\xff)", re.DOTALL)
_END, _FORMULA, _UNCALCULATED, _SHEET, _CALCULATED_BY_EXCEL = 0x0A, 0x06, 0x5E, 0x85, 0x1C1
_ON_OPENING = 2
_EMPTY_TEXT, _ZERO = re.compile(rb"\x03.{5}\xff\xff", re.DOTALL), bytes(8)
_TEXT_FORMULA, _NUMBER_FORMULA, _OTHER_FORMULAS, _CALCULATION = 8, 9, (10, 11), 157


class _XlsFormula(NamedTuple):
    """It `is_stale` if its sheet says that it was saved without being calculated."""

    sheet: str
    row: int
    column: int
    result: bytes
    flags: int
    is_stale: bool

    @property
    def is_blank(self) -> bool:
        return self.result == _ZERO or bool(_EMPTY_TEXT.fullmatch(self.result))


def unvalued_in_xls(content: bytes, name: str) -> dict[str, Formulas]:
    """By sheet. Such programs write the records in one piece, so the container around them need not be read."""
    for extent in _XLS_EXTENT.finditer(content):
        refuse_far_cell(name, None, *struct.unpack("<IH", extent[1] + extent[2]), len(content) // _SMALLEST_CELL)
    book = _XLS_BOOK.search(content)
    if not book or not _XLS_BLANK_FORMULA.search(content):
        return {}
    records = list(_xls_records(content, book.start()))
    formulas: list[_XlsFormula] = []
    for sheet in (data for kind, data in records if kind == _SHEET and len(data) > 8):
        start, size, is_wide = struct.unpack_from("<IxxB?", sheet)
        title, is_stale = sheet[8:].decode("utf-16-le" if is_wide else "latin-1", "replace")[:size], False
        for kind, data in _xls_records(content, book.start() + start):
            is_stale |= kind == _UNCALCULATED
            if kind == _FORMULA and len(data) >= 16:
                formulas.append(_XlsFormula(title, *struct.unpack_from("<HHxx8sH", data), is_stale))
    # LibreOffice asks for every formula to be calculated on opening, and Excel for none that has its result.
    usual = {one.flags & _ON_OPENING for one in formulas if not one.is_blank}
    by_excel = any(kind == _CALCULATED_BY_EXCEL for kind, _ in records)
    never = not by_excel and all(one.is_blank and (one.result != _ZERO or one.flags & 3) for one in formulas)
    found: dict[str, Formulas] = {}
    for one in formulas:
        is_marked = one.is_stale or one.flags & _ON_OPENING not in (0, *usual)
        if one.is_blank and one.column <= 255 and (never or is_marked):
            found.setdefault(one.sheet, {})[one.row, one.column] = UNKNOWN_FORMULA
    return found


def _xls_records(content: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while at + 4 <= len(content):
        kind, size = struct.unpack_from("<HH", content, at)
        if kind in (_END, 0):
            return
        yield kind, content[at + 4 : at + 4 + size]
        at += 4 + size


def check_xlsb_sheet(sheet: bytes, book: bytes, name: str) -> None:
    """It is refused if the book asks to be calculated on opening, and no formula of some column has a result."""
    if extent := _XLSB_EXTENT.search(sheet[:1000]):
        last_row, last_column = struct.unpack("<II", extent[1] + extent[2])
        refuse_far_cell(name, None, last_row + 1, last_column + 1, len(sheet) // _SMALLEST_CELL)
    if not any(kind == _CALCULATION and data[24:] and data[24] & 1 for kind, data in _xlsb_records(book)):
        return
    sizes = {_TEXT_FORMULA: 4, _NUMBER_FORMULA: 8}
    has_result: dict[bytes, bool] = defaultdict(bool)
    for kind, data in _xlsb_records(sheet):
        if kind in (*sizes, *_OTHER_FORMULAS):
            has_result[data[:4]] |= kind not in sizes or any(data[8 : 8 + sizes[kind]])
    if not all(has_result.values()):
        raise InputError(f"{name} has formulas with no stored value: open it and save it again")


def _xlsb_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(content):
        kind, at = _seven_bits(content, at)
        size, at = _seven_bits(content, at)
        yield kind, content[at : at + size]
        at += size


def _seven_bits(content: bytes, at: int) -> tuple[int, int]:
    """A number in as many bytes as it needs, and where it ends."""
    end = at + 1 + len(list(takewhile(lambda byte: byte & 0x80, content[at : at + 3])))
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(content[at:end])), end
