"""Writing tables as CSV, TSV, Parquet, Excel or JSON Lines, whole or not at all."""

import gzip
import json
import math
import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ...files import PathLike, holding_back, writing
from ..cells import Cells, distinct, from_texts, pc, spell, take, text_bytes
from ..table import Table
from .csv_writer import write_delimited
from .reading import read_table

FORMATS = ("csv", "tsv", "parquet", "xlsx", "jsonl")
_ROWS_AT_ONCE, _SAMPLE = 20_000, 1000
_as_json = json.JSONEncoder(ensure_ascii=False, default=spell).encode
_SUFFIXES = {"tab": "tsv", "pq": "parquet", "ndjson": "jsonl"}
_NOT_WRITTEN = {"xls", "xlsm", "xlsb", "ods", "sav", "zsav", "por", "dta", "xpt", "sas7bdat", "json", "rds", "zip"}


def write_table(table: Any, path: PathLike | None = None, inputs: Iterable[PathLike] = ()) -> None:
    """Write a table or a frame in the format that the path's suffix names; with no path, as CSV to standard output."""
    write_batches([read_table(table)], path, inputs)


def write_batches(
    batches: Iterable[Table],
    path: PathLike | None,
    inputs: Iterable[PathLike] = (),
    exact: bool = False,
    format: str | None = None,
) -> int:
    """Returns how many CSV cells were given an apostrophe to keep a spreadsheet from running them."""
    name = "-" if path is None else os.fspath(path)
    format = format_of(path, format)
    if name == "-" and format in ("parquet", "xlsx") and sys.stdout.isatty():
        raise InputError(f"{format} is not text: name a file with -o")
    if format == "xlsx":
        tempfile.gettempdir()  # Its first call writes a trial file, which a signal during the work would leave behind.
    with holding_back(sys.stdout.buffer) if name == "-" else writing(name, inputs) as file:
        packed = name.lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if packed else nullcontext(file) as opened:
            stream = cast(IO[bytes], opened)
            if format in ("csv", "tsv"):
                return write_delimited(batches, stream, "," if format == "csv" else "\t", exact)
            if format == "xlsx":
                from .excel_writer import write_workbook

                write_workbook(batches, stream)
            else:
                (_write_parquet if format == "parquet" else _write_json_lines)(batches, stream)
    return 0


def format_of(path: PathLike | None, format: str | None = None) -> str:
    if format is not None:
        if format not in FORMATS:
            raise InputError(f"there is no format {format}; choose from {', '.join(FORMATS)}")
        return format
    suffix = os.path.splitext(os.fspath(path or "").lower().removesuffix(".gz"))[1][1:]
    if suffix in _NOT_WRITTEN:
        raise InputError(f"cannot write a .{suffix} file; end the name with .{', .'.join(FORMATS)}")
    return suffix if suffix in FORMATS else _SUFFIXES.get(suffix, "csv")


def _with_distinct_names(batches: Iterable[Table], format: str) -> tuple[Table, Iterable[Table]]:
    rest = iter(batches)
    first = next(rest)
    if len(set(names := first.names)) < len(names):
        twice = max(names, key=names.count)
        raise InputError(f"{format} cannot hold two columns named {twice!r}: rename one, or write CSV or Excel")
    return first, chain([first], rest)


def _write_parquet(batches: Iterable[Table], stream: IO[bytes]) -> None:
    from pyarrow import parquet

    first, batches = _with_distinct_names(batches, "Parquet")
    try:
        with parquet.ParquetWriter(stream, first.to_arrow().schema) as writer:
            for batch in batches:
                writer.write_table(batch.to_arrow())
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold this table: {error}") from None


def _write_json_lines(batches: Iterable[Table], stream: IO[bytes]) -> None:
    for batch in _with_distinct_names(batches, "JSON")[1]:
        parts = [
            _members(f"{', ' if at else '{'}{_as_json(column.name)}: ", column.cells)
            for at, column in enumerate(batch.columns)
        ]
        for start in range(0, len(batch) if parts else 0, _ROWS_AT_ONCE):
            run = (take(texts, positions[start : start + _ROWS_AT_ONCE]) for texts, positions in parts)
            stream.write(text_bytes(pc.binary_join_element_wise(*run, *from_texts(["}\n", ""]))).data)


def _members(key: str, cells: Cells) -> tuple[Any, np.ndarray]:
    """A column's values in JSON with the key before each, and each row's position among them."""
    if isinstance(cells, pa.StringArray) and len(pc.unique(cells[:_SAMPLE])) > _SAMPLE // 4:
        content = text_bytes(cells)
        if not ((content < ord(" ")) | (content == ord('"')) | (content == ord("\\"))).any():  # As ids are.
            opening, closing, nothing, null = from_texts([f'{key}"', '"', "", f"{key}null"])
            texts = pc.binary_join_element_wise(opening, cells, closing, nothing)
            return pc.coalesce(texts, null), np.arange(len(cells))
    values, positions = distinct(cells)
    return from_texts([key + _spelt(value) for value in values]), positions


def _spelt(value: object) -> str:
    if type(value) is float and not math.isfinite(value):  # JSON has no NaN and no infinity.
        return _as_json(spell(value) or None)
    return repr(value) if type(value) in (int, float) else _as_json(value)
