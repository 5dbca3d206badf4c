"""An Excel or OpenDocument workbook's cells."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from ..errors import InputError
from . import binary, xlsx
from .binary import Formulas
from .ods import unvalued_in_ods

MOST_UNPACKED = 1 << 30
# The stream of an encrypted .xlsx or .xlsb, and the record that follows the start of an encrypted .xls.
_LOCKED = re.compile("EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0.{16}(?:\x86\0\0\0)?\x2f\0", re.DOTALL)


class Workbook:
    """The library loads all but an .xlsx file whole, so those are checked first. `size` is in bytes, unpacked."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.stream, self.name = stream, name
        stream.seek(0)
        is_archive = stream.read(2) == b"PK"
        stream.seek(0)
        with self._reading():
            self.unvalued = self._check_archive() if is_archive else self._check_xls()

    def _check_xls(self) -> Callable[[str], Formulas | None]:
        content = self.stream.read()
        self.size = len(content)
        self._refuse_locked(_LOCKED.search(content))
        return binary.unvalued_in_xls(content, self.name).get

    def _check_archive(self) -> Callable[[str], Formulas | None]:
        archive = ZipFile(self.stream)
        parts = {part.filename.lower().replace("\\", "/"): part for part in archive.infolist()}
        self.size = sum(part.file_size for part in parts.values())
        if self.size > MOST_UNPACKED:
            raise InputError(f"{self.name} unpacks to over the limit of {MOST_UNPACKED >> 30} GB: save it as CSV")

        def open_part(part: str) -> IO[bytes]:
            return archive.open(parts[part.lower()])

        if "xl/workbook.xml" in parts:
            return xlsx.Sheets(open_part, self.name).unvalued
        if "content.xml" in parts:
            manifest = "meta-inf/manifest.xml"
            self._refuse_locked(manifest in parts and b"encryption-data" in open_part(manifest).read())
            return dict(unvalued_in_ods(open_part("content.xml"), self.name)).get
        book = open_part("xl/workbook.bin").read() if "xl/workbook.bin" in parts else b""
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]*\.bin", part):
                binary.check_xlsb_sheet(open_part(part).read(), book, self.name)
        return lambda title: None

    def _refuse_locked(self, is_locked: object) -> None:
        if is_locked:
            raise InputError(f"{self.name} is protected by a password: save a copy without one")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError, RuntimeError, OSError):
            raise InputError(f"{self.name} is a workbook that is damaged or cut short") from None
        except BaseException as error:
            # The library's own faults on a damaged file arrive as a class that cannot be imported.
            if not isinstance(error, calamine.CalamineError) and type(error).__name__ != "PanicException":
                raise
            raise InputError(
                f"{self.name} is not a workbook that can be read ({error}): "
                "it is damaged or cut short, or it is a zip to unpack"
            ) from None

    @cached_property
    def _book(self) -> calamine.CalamineWorkbook:
        self.stream.seek(0)
        with self._reading():
            return calamine.CalamineWorkbook.from_filelike(self.stream)

    def titles(self, hidden_too: bool = False) -> list[str]:
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        return [sheet.name for sheet in sheets if hidden_too or sheet.visible == calamine.SheetVisibleEnum.Visible]

    def grid(self, title: str) -> tuple[list[list[Any]], int]:
        """The sheet's cells from its first row and column in use, and how many are formulas that have no value.

        Such a cell holds its formula, and an error its name such as #REF!. As blanks they would pass for skipped.
        """
        with self._reading():
            formulas = self.unvalued(title) or {}
            sheet = self._book.get_sheet_by_name(title, load_merged_cells=False)
            rows: list[list[Any]] = sheet.to_python(not formulas, preserve_errors=True, empty_as_none=True)
        if formulas:
            height, width = (max(places) + 1 for places in zip(*formulas, sheet.end or (0, 0), strict=True))
            rows = [row + [None] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
            for (row, column), formula in formulas.items():
                rows[row][column] = formula
            top, left = map(min, zip(*formulas, sheet.start or (height, width), strict=True))
            rows = [row[left:] for row in rows[top:]]
        return rows, len(formulas)


def plain(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell.value if isinstance(cell, calamine.CellError) else cell
