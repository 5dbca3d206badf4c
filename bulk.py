"""Scoring a file into a file, a batch at a time, so that memory does not grow with its length."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, Unpack

from .files import PathLike, refuse_overwrite
from .responses.answers import Decoder
from .responses.formats.reading import read_batches
from .responses.formats.writing import format_of, write_batches
from .responses.notes import Note
from .responses.options import DataOptions, check_options, checked_for
from .responses.scoring.reasons import REASONS
from .responses.scoring.results import kept_columns, only, result_names, score_batch, with_results
from .responses.scoring.summary import Summary
from .responses.table import Table
from .rules import Rules, RulesLike, combine, each_file


def score_file(
    rules: RulesLike | Sequence[RulesLike],
    data: Any,
    output: PathLike | None = None,
    *,
    prefix: str | None = None,
    why: bool = False,
    exact: bool = False,
    format: str | None = None,
    advance: Callable[[int], None] | None = None,
    **options: Unpack[DataOptions],
) -> Summary:
    """Write the data's columns, the results and `status`, or nothing if the data is refused.

    No file that is read is ever overwritten. `advance` is told how many more bytes have been read.
    """
    check_options(score_file, options)
    files = each_file(rules)
    program = combine(files).program
    inputs = _files_read(files, data, options.get("site"), options.get("wording"))
    if output is not None and os.path.isfile(output):
        refuse_overwrite(output, inputs)
    format = format_of(output, format)
    chosen = checked_for(program, {**options, "prefix": prefix, "why": why}, also=("prefix", "why"))
    prefix, why, told = chosen.pop("prefix", ""), chosen.pop("why", False), list[Note]()
    batches = _read_ahead(read_batches(data, advance=advance, tell=told.append, **chosen))
    first = next(batches)
    decoder, summary, kept = Decoder(program, first), Summary(), kept_columns(first, chosen.get("keep"))
    names = result_names([*program.outputs, *REASONS * why], only(first, kept).names, prefix)
    alerts = {alert.name for alert in program.alerts}

    def scored() -> Iterator[Table]:
        for batch in chain([first], batches):
            results = score_batch(decoder, batch, why)
            summary.add(results, program)
            summary.left_out += batch.left_out
            summary.empty_rows += batch.empty_rows
            yield with_results(only(batch, kept), results, names, alerts if format in ("parquet", "jsonl") else ())
        decoder.finish()

    summary.guarded = write_batches(scored(), output, inputs, exact, format)
    summary.renamed = {name: column for name, column in names.items() if column != f"{prefix}{name}"}
    summary.notes = decoder.notes + told
    for given, bad in decoder.bad.items():
        if bad:
            position = decoder.positions.get(given)
            column = given.name if position is None else first.names[position].strip()
            telling = 0 < len(column) <= 40 and column not in summary.bad_values
            summary.bad_values[column if telling else given.name] = bad
    summary.advice = decoder.advice()
    return summary


def _files_read(files: list[Rules], data: Any, *options: object) -> list[PathLike]:
    read: list[PathLike] = [rules.program.source.name for rules in files]
    if isinstance(data, str | os.PathLike):
        read.append("/dev/stdin" if data == "-" else data)
    return [*read, *(path for path in options if isinstance(path, str | os.PathLike))]


def _read_ahead(batches: Iterator[Table]) -> Iterator[Table]:
    """Parse the next batch on another core while this one is scored and written."""
    batch = next(batches, None)  # Any wait for standard input is here, where it can be interrupted.
    with ThreadPoolExecutor(1) as reader:
        while batch is not None:
            coming = reader.submit(next, batches, None)
            yield batch
            batch = coming.result()
