"""A study whose inputs are named by options: an instrument declares some, and the others are taken from the data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...compiler.analysis.uses import definitions_used
from ...compiler.ir.program import Definition, Formula, Input, Missing, Program
from ...grammar.source import fold
from ...responses.answers import Answers
from ...responses.columns import read_column, read_items
from ...responses.formats.reading import read_table
from ...responses.matching import select_columns
from ...responses.notes import Note
from ...responses.table import Table
from ...study.answers import read_answers
from ...study.design import refuse_empty
from ...study.scores import own_score
from ...study.study import Study
from ...study.truth import labels_of
from ...words import listed
from .cautions import named_codes
from .domains import Scales, codes_of, given_domains, infer_inputs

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
    given = given_domains(scale, (), [*items, *fields])
    no_answer = {column.name: named_codes(table, column) for column in own_fields if column.name not in given}
    no_answer = {name: codes for name, codes in no_answer.items() if codes}
    for column in own_fields:
        column.values[np.isin(column.values, no_answer.get(column.name, []))] = np.nan
    own = infer_inputs(own_items, own_fields, scale, missing=table.options.missing)
    codes = [codes_of(column, one) for column, one in zip([*own_items, *own_fields], own, strict=True)]
    own = [_with_missing(one, no_answer[one.name]) if one.name in no_answer else one for one in own]
    by_name = declared | {fold(one.name): one for one in own}
    inputs = [by_name[fold(name)] for name in (*items, *fields)]
    known = Answers([], np.zeros((len(table), 0)))
    if program and (wanted := {*inputs, *also}.difference(own)):
        known = read_answers(program, table, wanted, refuse_invalid=True)
    notes = [
        Note(f"{name} holds {listed(map(str, held))} apart from its other values: read as no answer, by --missing.")
        for name, held in no_answer.items()
    ]
    answers = Answers([*known.inputs, *own], np.column_stack([known.values, *codes]), notes=[*known.notes, *notes])
    return Study.of(table, answers, program), inputs


def _with_missing(one: Input, codes: Sequence[int]) -> Input:
    return replace(one, domain=replace(one.domain, missing=tuple(map(Missing, codes))))


def reading_notes(study: Study) -> list[str]:
    return [note.message for note in study.recorded.notes]
