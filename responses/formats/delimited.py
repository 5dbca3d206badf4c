"""CSV and its relatives, read a block at a time with every cell as text, so that nothing is rounded or trimmed."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO, Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ...errors import InputError
from ...files import WESTERN, is_read_unasked, text_encoding
from ...grammar.limits import RaisedLimit
from ...words import counted
from ..cells import SPACES, from_arrow, from_numpy, pc, take, text_buffers, to_numpy
from ..notes import Note
from ..table import Stored, Table, Verbatim
from .headers import ROWS_TO_LOOK_AT, Layout, find_layout, has_content
from .limits import refuse_too_wide
from .settings import Settings

SEPARATORS = "\t;|,"
BLOCK = 1 << 21
LONGEST_ROW = 1 << 24
_DISK_BLOCK = 4096  # A full disk or a stopped copy leaves a whole number of them.
_room_for_long_cells = RaisedLimit(csv.field_size_limit, csv.field_size_limit, 4 * LONGEST_ROW)


def read_delimited(stream: IO[bytes], name: str, settings: Settings) -> Iterator[Table]:
    """At least one batch, even of no rows. `stream` can seek."""
    with as_text(stream, name, settings.encoding) as (lines, notes):
        for batch in _batches(lines, name, settings):
            yield replace(batch, notes=notes + batch.notes)


@contextmanager
def as_text(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[tuple[TextIO, tuple[Note, ...]]]:
    """The stream's lines, and a note if their letters are not certain."""
    found = encoding or _encoding(stream, name)
    unsure = encoding is None and found == WESTERN
    notes = (Note("Read as Windows-1252. If letters come out wrong, name the file's --encoding."),) if unsure else ()
    lines = io.TextIOWrapper(stream, found, newline="")
    try:
        yield lines, notes
    except UnicodeError:
        if encoding:
            raise InputError(f"{name} is not text in {encoding}: name another --encoding") from None
        advice = "save it again as UTF-8, or name its --encoding"
        raise InputError(f"{name} mixes text encodings, or is damaged or cut short: {advice}") from None
    finally:
        if not stream.closed:
            lines.detach()


def _encoding(stream: IO[bytes], name: str) -> str:
    # Plain ASCII tells nothing, so the sample starts at the first block that is not.
    while (sample := stream.read(1 << 16)) and sample.isascii():
        pass
    sample += stream.read(BLOCK) + stream.readline(BLOCK)  # It must not end within a character.
    stream.seek(0)
    # A stray byte, or a cut inside a character, makes no code page of UTF-8. Reading it will say what is wrong.
    encoding = "utf-8" if is_mostly_utf8(sample) else text_encoding(sample)
    if not is_read_unasked(encoding):
        advice = f"it looks like {encoding}, so try --encoding {encoding}, or save it as UTF-8"
        raise InputError(f"{name} is not in UTF-8 or Windows-1252: {advice}")
    return encoding


def is_mostly_utf8(content: bytes) -> bool:
    """Whether it has at least as many of UTF-8's longer characters as bytes that are in none."""
    text = content.decode(errors="ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(content) - len(text.encode())


def _batches(lines: TextIO, name: str, settings: Settings) -> Iterator[Table]:
    separator = settings.separator
    block = read_block(lines, name, BLOCK).lstrip("\ufeff")
    if "\0" in block[:100]:
        raise InputError(f"{name} holds NUL bytes: it is in no known format, or needs --encoding UTF-16LE")
    line = 1
    if hint := re.match(r'"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', block, re.IGNORECASE):  # Excel's own way to say it.
        block, line, separator = block[hint.end() :], 2, separator or hint[1]
    present = [candidate for candidate in SEPARATORS if candidate in block or candidate == ","]
    separator = separator or max(present, key=lambda candidate: _regularity(block, candidate))
    block = _close_quotes(block, lines, separator, name, line)
    rows, ends = _first_rows(block, separator)
    refuse_too_wide(name, max(map(len, rows), default=0))
    layout = find_layout(rows, _usual_width(rows)[0], settings.answers)
    if layout is None:
        raise InputError(f"{name} is empty: it needs a header row, then one row for each respondent")
    start = ends[layout.first_respondent - 1]
    line += _count_lines(block[:start])
    block = block[start:]
    size = BLOCK * min(1 + len(layout.names) // 100, 8)  # Each column of a batch has a fixed cost.
    while True:
        batch = _parse(block, layout, separator, name, line)
        line += _count_lines(block)
        if len(batch) and not block.endswith(("\n", "\r", '"')):
            _refuse_cut_cell(batch, lines, line)
        yield batch
        block = _close_quotes(read_block(lines, name, size), lines, separator, name, line)
        if not block:
            return


def _refuse_cut_cell(last: Table, lines: TextIO, line: int) -> None:
    """Many whole files have no last line end, and a short last cell. Hardly any also ends with a block of the disk."""
    lengths = np.diff(text_buffers(last.columns[-1].cells)[0])
    if lines.buffer.tell() % _DISK_BLOCK == 0 and lengths[-1] < np.median(lengths):
        raise InputError(
            f"{last.name}, line {line}: the file seems to be cut short in its last cell, as by a full disk. "
            "Copy or export it again or, if it is whole, end that line"
        )


def read_block(lines: TextIO, name: str, size: int) -> str:
    block, rest = lines.read(size), lines.readline(LONGEST_ROW)
    if len(rest) == LONGEST_ROW:
        raise InputError(f"{name} has a line beyond the limit of {LONGEST_ROW >> 20} MB")
    return block + rest


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _first_rows(block: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows of a block, and the offset at which each ends."""
    lines = io.StringIO(block, newline="")
    used = ((row, lines.tell()) for row in csv.reader(lines, delimiter=separator) if has_content(row))
    with _room_for_long_cells():
        found = list(islice(used, ROWS_TO_LOOK_AT))
    return [row for row, _ in found], [end for _, end in found]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    [(width, count)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1) or [(1, 0)]
    return (width, count) if count > 1 or (rows and len(rows[0]) > 1) or len(rows) == 2 else (1, 0)


def _regularity(block: str, separator: str) -> tuple[float, int, int, bool]:
    """How well a separator fits. A clear header counts before all else, however many commas the cells hold."""
    rows = _first_rows(block, separator)[0]
    width, count = _usual_width(rows)
    widths = [len(row) for row in rows]
    header = next((at for at, cells in enumerate(widths) if cells > 1), len(widths))
    below = widths[header:]
    if len(below) > 1 and block.count('"') % 2:  # The block ends inside a cell.
        below.pop()
    is_clear = below and 1 not in below and 2 * below.count(below[0]) > len(below)
    return -header if is_clear else -math.inf, count, width, separator == "," and not count


def _close_quotes(block: str, lines: TextIO, separator: str, name: str, line: int) -> str:
    """The block, extended until it ends outside quotes. A stray quote would swallow the rows below it unnoticed."""
    if '"' not in block:
        return block
    inside_cell = rf"[^{re.escape(separator)}\r\n]"
    on_one_line = r'"[^"\r\n]*+(?:""[^"\r\n]*+)*+"'
    quoted = r'"[^"]*+(?:""[^"]*+)*+"'
    sound = re.compile(rf'(?:[^"]*+(?:(?<={inside_cell})"|{on_one_line}|{quoted}(?= *+(?!{inside_cell}))))*+[^"]*+')
    position = 0
    while (match := sound.match(block, position)) and (position := match.end()) < len(block):
        closed_badly = re.compile(quoted).match(block, position)
        more = "" if closed_badly or len(block) - position > LONGEST_ROW else _through_next_quote(lines)
        if not more:
            place = line + _count_lines(block[:position])
            raise InputError(f"{name}, line {place}: a quote opens a cell and is not closed: close it or remove it")
        block += more
    return block


def _through_next_quote(lines: TextIO) -> str:
    found, size = [], 0
    while size <= LONGEST_ROW and (text := lines.readline(LONGEST_ROW)):
        found.append(text)
        size += len(text)
        if '"' in text.replace('""', ""):
            break
    return "".join(found)


def _parse(block: str, layout: Layout, separator: str, name: str, line: int) -> Table:
    ragged = []

    def judge(row: Any) -> str:
        if not row.text.strip(f'{SPACES}{separator}"\x1a'):
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(position) for position in range(len(layout.names))]
    content = block.encode() or b"\n"
    try:
        arrow = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(content) + 1),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=judge),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        start = re.search(rf"(?<![^\r\n]){re.escape(row.text)}(?![^\r\n])", block)
        place = line + _count_lines(block[: start.start() if start else 0])
        hint = f"; put quotes round a cell that holds {separator!r}" if row.actual_columns > len(keys) else ""
        if row.actual_columns < len(keys) and block.endswith(row.text):
            hint = "; the file seems to be cut short"
        cells = counted(row.actual_columns, "cell")
        raise InputError(f"{name}, line {place}: {cells} where the header has {len(keys)}{hint}") from None
    empty = _empty_rows([from_arrow(array) for array in arrow.columns[layout.table.start : layout.table.stop]])
    if len(empty):
        arrow = arrow.take(from_numpy(np.delete(np.arange(arrow.num_rows), empty)))
    columns = [
        Stored.of(heading, from_arrow(array), wording=wording)
        for heading, wording, array in zip(layout.names, layout.wordings, arrow.columns, strict=True)
    ]
    verbatim = None if b'"' in content else Verbatim(content, len(columns))
    about: dict[str, Any] = {"empty_rows": len(empty), "verbatim": verbatim, "notes": layout.notes}
    return Table(name, columns, arrow.num_rows, separator=separator, **about)


def _empty_rows(columns: list[Any]) -> np.ndarray:
    offsets, content = text_buffers(columns[0])
    rows = np.arange(len(columns[0]))
    if len(content):  # A glance at the first byte rules out nearly every row.
        first = content.take(offsets[:-1], mode="clip")
        rows = rows[(offsets[1:] == offsets[:-1]) | (first <= ord(" ")) | (first == "\xa0".encode()[0])]
    for column in columns:
        if len(rows):
            rows = rows[to_numpy(pc.binary_length(pc.utf8_trim(take(column, rows), SPACES))) == 0]
    return rows
