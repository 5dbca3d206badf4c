"""Writing an Excel workbook in which text is only ever text."""

import datetime
import math
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, Any

from ...errors import InputError
from ...files import tidy_if_stopped
from ..cells import is_blank, spell, to_list
from ..table import Table

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL, MOST_DIGITS = 1_048_576, 16_384, 32_767, 15
# Text that Excel shows unchanged as a number, so not 007 or 1.50.
_EXACT_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(?:0|[1-9][0-9]{0,5})\.[0-9]{0,5}[1-9]")
_TIME_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}


def write_workbook(batches: Iterable[Table], stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tidy_if_stopped(), ExitStack() as stack:
        # The library's scratch files hold answers. A signal may come at once, so removal is arranged first.
        scratch = os.path.join(tempfile.gettempdir(), f"rulescore-{secrets.token_hex(16)}")
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        os.mkdir(scratch, 0o700)
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = _Sheet(book)
        try:
            for batch in batches:
                sheet.add(batch)
        except BaseException:
            sheet.sheet._opt_close()
            raise
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _Sheet:
    def __init__(self, book: Any) -> None:
        self.sheet = book.add_worksheet()
        self.bold = book.add_format({"bold": True})
        self.times = {kind: book.add_format({"num_format": form}) for kind, form in _TIME_FORMATS.items()}
        self.row = 0

    def add(self, batch: Table) -> None:
        if max(self.row, 1) + len(batch) > MOST_ROWS or len(batch.columns) > MOST_COLUMNS:
            raise InputError(f"Excel holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns: write CSV or Parquet")
        if self.row == 0:
            self.sheet.freeze_panes(1, 0)
            for column, name in enumerate(batch.names):
                self.sheet.set_column(column, column, min(max(len(name) + 2, 18 if "date" in name.lower() else 11), 40))
                self._text(column, name, self.bold)
            self.row = 1
        untyped = bool(batch.separator)
        for values in zip(*(to_list(column.cells) for column in batch.columns), strict=True):
            for column, value in enumerate(values):
                self._cell(column, value, untyped)
            self.row += 1

    def _cell(self, column: int, value: Any, untyped: bool) -> None:
        kind = type(value)
        if kind is str:
            if untyped and _EXACT_NUMBER.fullmatch(value):
                self.sheet.write_number(self.row, column, float(value))
            else:
                self._text(column, value)
        elif kind is bool:
            self.sheet.write_boolean(self.row, column, value)
        elif (kind is int and abs(value) < 10**MOST_DIGITS) or (kind is float and math.isfinite(value)):
            self.sheet.write_number(self.row, column, value)
        elif kind in self.times and getattr(value, "year", 2000) > 1900 and not getattr(value, "tzinfo", None):
            self.sheet.write_datetime(self.row, column, value, self.times[kind])
        elif not is_blank(value):
            self._text(column, spell(value))

    def _text(self, column: int, text: str, style: Any = None) -> None:
        if len(text) > LONGEST_CELL:
            raise InputError(f"row {self.row + 1} has a cell beyond Excel's {LONGEST_CELL:,} characters: write CSV")
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
            self.sheet.write_rich_string(self.row, column, text[0], text[1], text[2:])
        elif text:
            self.sheet.write_string(self.row, column, text, style)
