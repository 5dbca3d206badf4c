"""Which data a page or a learned file came from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from ..compiler.ir.program import Input, Program
from ..errors import InputError
from ..responses.table import Table
from ..words import counted
from .design import PLAIN, Design
from .fingerprint import fingerprint, shared_rows

if TYPE_CHECKING:
    from ..responses.answers import Answers
    from .study import Study

MOST_INPUTS = 6
# With fewer, one row would move the fingerprint too much.
FEWEST_ROWS = 20
NOTE = re.compile(
    r"Training data(?:, where (?P<where>.+?))?: (?P<rows>[1-9][0-9,]{0,12}) rows with the fingerprint "
    r"(?P<marks>[0-9a-z]+) of (?P<names>.+?);"
)


def data_name(table: Table) -> str:
    """Without its folder, whose name may hold a person's."""
    return PurePath(table.name).name


def data_line(table: Table, design: Design = PLAIN) -> str:
    """The sentences with which a page names its data, its filter and its design."""
    filtered = f", where {table.where} ({counted(table.left_out, 'row')} left out)" if table.where else ""
    return f"Data: {data_name(table)}{filtered}. {design.summary()}".strip()


def training_notes(study: Study, used: Sequence[str]) -> list[str]:
    """A comment for the header of a learned file, which must declare the inputs named in `used`.

    It covers every row of the study's table, so it does not depend on which rows a method could use.
    """
    known = [one for one in study.whole.inputs if one.name in used and not one.choices]
    names = sorted(one.name for one in sorted(known, key=lambda one: not one.is_item)[:MOST_INPUTS])
    values = _answered(study.whole, names)
    if len(values) < FEWEST_ROWS:
        return []
    where = f", where {study.table.where}" if study.table.where else ""
    rows = f"{len(values):,} rows with the fingerprint {fingerprint(values)} of {', '.join(names)}"
    return [f"Training data{where}: {rows}; evaluate looks for this line."]


def rows_learnt_from(program: Program, table: Table) -> int:
    """About how many of the table's rows are known to be the training data of a learned file."""
    comments = re.findall(r"(?m)^\s*#(.*)$", program.source.text)
    return max(
        (_rows_of(note, program, table) for note in NOTE.finditer(" ".join(" ".join(comments).split()))), default=0
    )


def _rows_of(note: re.Match[str], program: Program, table: Table) -> int:
    named = [
        one
        for one in dict.fromkeys([*program.declared, *program.inputs])
        if f", {' '.join(one.name.split())}, " in f", {note['names']}, "
    ]
    inputs, where = sorted(named, key=lambda one: one.name), note["where"]
    if not inputs:
        return 0
    # The training rows may be found whole only before today's filter, or only after the one that training had.
    sources = [table] if table.unfiltered is None else [table, replace(table.unfiltered, options=table.options)]
    found = 0
    for condition in dict.fromkeys([None, where]):
        with suppress(InputError):  # A table that lacks the columns is another.
            judged = _filtered(table, condition)
            own = _values(program, inputs, judged)
            for source in sources:
                values = own if source is table else _values(program, inputs, _filtered(source, condition))
                new = len(values) - shared_rows(values, note["marks"], int(note["rows"].replace(",", "")))
                if new < len(own):
                    found = max(found, round(len(judged) * (1 - new / len(own))))
    return found


def _filtered(table: Table, where: str | None) -> Table:
    from ..responses.filtering import RowFilter

    return next(iter(RowFilter(where, tell=lambda note: None).over([table]))) if where else table


def _values(program: Program, inputs: Sequence[Input], table: Table) -> np.ndarray:
    from ..responses.answers import decode_inputs

    return _answered(decode_inputs(program, table, inputs), [one.name for one in inputs])


def _answered(answers: Answers, names: Sequence[str]) -> np.ndarray:
    """Without the rows that have none of these answers, which a copy may well have dropped."""
    values = answers.values[:, [answers.names.index(name) for name in names]]
    return values[~np.isnan(values).all(axis=1)]
