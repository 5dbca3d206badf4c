"""The one way in for data, from a file, a pipe or a frame."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import IO, Any, cast

import pyarrow as pa

from ...compiler.ir.program import Program
from ...compiler.long_table import long_table
from ...compiler.site_file import SHARED
from ...compiler.wording.answers import other_labels
from ...compiler.wording.words import chosen_table
from ...errors import InputError
from ..matching import Header
from ..notes import Tell, warn
from ..options import Programs, check_options, declared_in, settled
from ..table import Options, Stored, Table
from .delimited import read_delimited
from .json_records import read_json
from .kinds import kind_of
from .memory import from_frame
from .settings import Settings


def read_table(source: Any, **options: Any) -> Table:
    """All of a file, of standard input ("-") or of a frame. The options are those of `read_batches`."""
    return _joined(list(read_batches(source, **options)))


def _joined(batches: list[Table]) -> Table:
    if len(batches) == 1:
        return batches[0]
    unfiltered = [batch.unfiltered for batch in batches if batch.unfiltered is not None]

    def joined(position: int) -> Stored:
        parts = [batch.columns[position] for batch in batches]
        # The parts are let go as they are joined, so that the next column can take their memory.
        return replace(parts[0], load=cache(lambda: pa.concat_arrays([parts.pop(0).cells for _ in range(len(parts))])))

    return replace(
        batches[0],
        columns=[joined(position) for position in range(len(batches[0].columns))],
        length=sum(map(len, batches)),
        left_out=sum(batch.left_out for batch in batches),
        empty_rows=sum(batch.empty_rows for batch in batches),
        kept=None,
        verbatim=None,
        unfiltered=_joined(unfiltered) if unfiltered else None,
    )


def read_batches(
    source: Any,
    *,
    advance: Callable[[int], None] | None = None,
    inputs_of: Programs = None,
    tell: Tell = warn,
    **given: Any,
) -> Iterator[Table]:
    """One table or more with the same columns. The options `given` are the `DataOptions`.

    `advance` is told how many more of a file's bytes have been read, and `tell` is given each warning. Of a workbook's
    several sheets, the one with a column for each of the `inputs_of` a program is taken.
    """
    check_options(read_batches, {name: value for name, value in given.items() if name != SHARED})
    chosen = settled(given, inputs_of)
    options = Options.of(chosen.get("map"), chosen.get("codes"), chosen.get("missing"), chosen.get(SHARED, ()))
    language = chosen.get("language")
    options = replace(options, wording=chosen_table(chosen.get("wording"), language), language=language)
    long = long_table(chosen)
    if isinstance(source, Table):
        batches = iter([source])
        options = source.options.updated(options)
    elif isinstance(source, str | os.PathLike):
        program = inputs_of[0] if isinstance(inputs_of, Sequence) and inputs_of else inputs_of
        fits = partial(_has_inputs, program, options) if isinstance(program, Program) and not long else None
        separator, encoding = _one_character(chosen.get("separator")), _known_encoding(chosen.get("encoding"))
        settings = Settings(chosen.get("sheet"), separator, encoding, fits, _labels(inputs_of, options))
        batches = _read_file(os.fspath(source), settings, advance)
    else:
        batches = iter([from_frame(source)])
    batches = (replace(batch, options=options) for batch in batches)
    if "where" in chosen:
        from ..filtering import RowFilter

        batches = RowFilter(chosen["where"], tell=tell, part=long and "rows").over(batches)
    if long is None:
        return batches
    from ..long.widening import widen

    return iter([widen(_joined(list(batches)), long, inputs_of, tell)])


def _has_inputs(program: Program, options: Options, table: Table) -> bool:
    inputs = [given for given in program.inputs if not given.declared.choices]
    try:
        return bool(Header(replace(table, options=options)).of_inputs(inputs))
    except InputError:
        return False


def _labels(programs: Programs, options: Options) -> set[str]:
    labels = [[*given.domain.labels, *other_labels(options.wording, given)] for given in declared_in(programs)]
    return {label.casefold() for own in labels for label in own if label}


def _one_character(separator: str | None) -> str | None:
    separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise InputError(f"--separator takes one character, or tab, not {separator!r}")
    return separator


def _known_encoding(encoding: str | None) -> str | None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding takes a name such as utf-8, cp1250 or shift_jis, not {encoding!r}") from None
    return encoding


def _read_file(path: str, settings: Settings, advance: Callable[[int], None] | None) -> Iterator[Table]:
    name = "standard input" if path == "-" else path
    with ExitStack() as stack:
        raw: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not raw.seekable():
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=raw, mode="rb")) if _start(raw)[:2] == b"\x1f\x8b" else raw
        done = 0
        try:
            for batch in _read_stream(stream, name, settings):
                yield batch
                if advance and not raw.closed:
                    advance(raw.tell() - done)
                    done = raw.tell()
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{name} is a gzip file that is damaged or cut short") from None


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def _read_stream(stream: IO[bytes], name: str, settings: Settings) -> Iterator[Table]:
    kind = kind_of(_start(stream), name)
    if settings.sheet is not None and kind != "workbook":
        raise InputError(f"--sheet is for workbooks, and {name} is not one")
    if kind == "text":
        yield from read_delimited(stream, name, settings)
    elif kind == "json":
        yield read_json(stream, name, settings.encoding)
    elif kind == "parquet":
        from .parquet import read_parquet

        yield from read_parquet(stream, name)
    elif kind == "workbook":
        from .workbooks import read_workbook

        yield read_workbook(stream, name, settings)
    else:
        from .statistics_files import read_statistics_file

        yield read_statistics_file(stream, name, kind, settings.encoding)
