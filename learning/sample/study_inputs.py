"""A study whose inputs are named by options: an instrument declares some, and the others are taken from the data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...compiler.analysis.uses import definitions_used
from ...compiler.ir.program import Definition, Formula, Input, Program
from ...grammar.source import fold
from ...responses.answers import Answers
from ...responses.columns import read_column, read_items
from ...responses.formats.reading import read_table
from ...responses.matching import select_columns
from ...responses.table import Table
from ...study.answers import read_answers
from ...study.design import refuse_empty
from ...study.scores import own_score
from ...study.study import Study
from ...study.truth import labels_of
from .domains import Scales, codes_of, infer_inputs

Names = str | Iterable[str]


def choose(names: Iterable[str], wanted: Names, origin: str) -> list[str]:
    """Names, ranges and patterns, as for columns, among a list of names."""
    spelling: dict[str, str] = {}
    for name in names:
        spelling.setdefault(fold(name), name)
    header = read_table({name: [0] for name in spelling.values()})
    return select_columns(replace(header, name=origin), wanted)


def select_inputs(table: Table, program: Program | None, wanted: Names) -> list[str]:
    """The names of an instrument's inputs count, whether or not they are columns."""
    if program is None:
        return select_columns(table, wanted)
    return choose([*(one.name for one in program.declared), *table.options.columns, *table.names], wanted, table.name)


def number_behind(program: Program, result: Definition) -> Definition:
    """The SCORE that a decision among labels reads, if it reads one; and otherwise the result itself."""
    read = definitions_used([result]) if labels_of(result) else ()
    reads_a_score = any(isinstance(one, Formula) and one in read and not labels_of(one) for one in program.results)
    return (own_score(program, result.name) if reads_a_score else None) or result


def read_study(
    table: Table,
    program: Program | None,
    items: Sequence[str],
    fields: Sequence[str] = (),
    scale: Scales = None,
    also: Iterable[Input] = (),
) -> tuple[Study, list[Input]]:
    """The study, and an input for each item and then each field. It holds the program's inputs in `also` too."""
    refuse_empty(table)
    declared = {fold(one.name): one for one in program.declared} if program else {}
    own_items = read_items(table, [name for name in items if fold(name) not in declared])
    own_fields = [read_column(table, name) for name in fields if fold(name) not in declared]
    own = infer_inputs(own_items, own_fields, scale, missing=table.options.missing)
    codes = [codes_of(column, one) for column, one in zip([*own_items, *own_fields], own, strict=True)]
    by_name = declared | {fold(one.name): one for one in own}
    inputs = [by_name[fold(name)] for name in (*items, *fields)]
    known = Answers([], np.zeros((len(table), 0)))
    if program and (wanted := {*inputs, *also}.difference(own)):
        known = read_answers(program, table, wanted, refuse_invalid=True)
    answers = Answers([*known.inputs, *own], np.column_stack([known.values, *codes]), notes=known.notes)
    return Study.of(table, answers, program), inputs


def reading_notes(study: Study) -> list[str]:
    return [note.message for note in study.recorded.notes]
