"""The start of a rule file, from a data file's columns. What it gives passes `check`."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from ..compiler.frontend.resolver import resolve
from ..compiler.ir.program import Input, Missing
from ..compiler.site import scale_names
from ..errors import InputError
from ..grammar import limits, syntax
from ..grammar.diagnostics import Faults
from ..grammar.printer import print_file
from ..grammar.source import Source
from ..learning.drafting.declarations import comment, declare, free_name, refuse_collisions
from ..learning.sample.domains import infer_inputs
from ..responses.columns import Column, read_column, read_items
from ..responses.formats.reading import read_table
from ..responses.matching import select_columns
from ..responses.options import refuse_unused_options
from ..responses.table import Table
from ..words import option_text, some
from .placeholders import outcome_hints, placeholder

_MOST_ANSWERS = 13  # 0..10 and two missing codes.


def _with_placeholder_result(file: syntax.File) -> str:
    """With the sum of its widest run of like items."""
    program = resolve(file, Faults(Source("")))
    items = [given for given in program.declared if given.is_item]
    scales = Counter(replace(item.domain, missing=()) for item in items if item.domain.kind == "whole")
    summed = [item for item in items if scales and replace(item.domain, missing=()) == scales.most_common(1)[0][0]]
    taken = [given.name for given in program.declared] + scale_names(program)
    name = free_name("total" if summed else "answered", taken)
    terms = [(member.name, None) for member in summed or items or program.declared]
    others = [item.name for item in items if summed and item not in summed]
    score = placeholder(name, terms, [item.name for item in items], others, bool(summed))
    return print_file(syntax.File([*file.statements, score], (*outcome_hints(name), *file.below)))


def _has_few_answers(column: Column) -> bool:
    """Texts must repeat, so that names and remarks never become options in a file that others will read."""
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    repeats = column.labels is None or (len(counts) and counts.sum() >= 3 * len(counts))
    return bool(0 < len(values) <= _MOST_ANSWERS and (values == values.round()).all() and repeats)


def _likely_items(table: Table) -> list[Column]:
    """Columns of a few answers that have a fellow: one of a like name, or else one with the same answers."""
    columns = []
    for name in map(str.strip, table.names):
        with suppress(InputError):
            columns += filter(_has_few_answers, [read_column(table, name, item=True)])

    def stem(column: Column) -> object:
        return re.split(r"\d", column.name)[0].lower()

    def answers(column: Column) -> object:
        return column.labels[0] if column.labels else (np.nanmin(column.values), np.nanmax(column.values))

    for likeness in (stem, answers):
        sizes = Counter(map(likeness, columns))
        if kept := [column for column in columns if sizes[likeness(column)] > 1]:
            return kept
    raise InputError(f"no columns of {table.name} look like a questionnaire's items: name them with --items")


def _with_missing_codes(given: Input, codes: Sequence[Any]) -> Input:
    kept = [Missing(code) for code in codes if code != "" and (given.is_item or isinstance(code, str))]
    return replace(given, domain=replace(given.domain, missing=(*given.domain.missing, *kept)))


def start_from_data(
    data: object, items: str | Sequence[str] = (), fields: str | Sequence[str] = (), scale: Any = None, **options: Any
) -> str:
    """Without `items`, the columns that look like items are taken. `options` are those of `read_table`."""
    table = read_table(data, **options)
    facts = [read_column(table, name) for name in select_columns(table, fields)] if fields else []
    known = {column.name for column in facts}
    if items:
        asked = read_items(table, select_columns(table, items))
    else:
        asked = [column for column in _likely_items(table) if column.name not in known]
    names = [column.name for column in (*asked, *facts)]
    if len(names) > limits.INPUTS:
        raise InputError(f"{len(names):,} columns are over the limit of {limits.INPUTS:,} inputs: choose with --items")
    refuse_unused_options(table, columns=names)
    refuse_collisions(names)
    inputs = [
        _with_missing_codes(given, table.options.no_answer) for given in infer_inputs(asked, facts, scale or None)
    ]
    notes = ["These answers are those of a sample. Check them against the instrument, and add the wording."]
    site = [option_text(f"--{flag}", text) for flag in ("map", "codes") for text in getattr(table.options, flag)]
    if site:
        notes.append(f"Score this data with {' '.join(site)}")
    above = tuple(line for note in (*notes, *table.notes) for line in comment(note))
    title = syntax.Metadata("TITLE", PurePath(table.name).stem, above=above)
    unused = [name for name in table.names if name.strip() not in names]
    left_out = comment(f"Columns left out, which --items or --fields can add: {some(unused, 40)}.")
    below = ("", *left_out) if unused else ()
    return _with_placeholder_result(syntax.File([title, *declare(inputs)], below))
