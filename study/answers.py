"""A table's answers as a rule file scores them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..compiler.analysis.uses import gate_inputs
from ..compiler.ir.program import Definition, Expression, Formula, Input, Program, mentions
from ..errors import InputError
from ..grammar import syntax
from ..responses.answers import Answers, Decoder, decode_inputs
from ..responses.scoring.results import score_answers
from ..responses.table import Table
from ..words import some


def read_answers(
    program: Program, table: Table, inputs: Collection[Input] | None = None, *, refuse_invalid: bool = False
) -> Answers:
    """The recorded answers to `inputs`, and to whatever decides if they get an OTHERWISE value, in declared order.

    A learner should `refuse_invalid`, since leaving such rows out would bias its model.
    """
    wanted = {one.declared for one in (program.inputs if inputs is None else inputs)}
    if any(ask.otherwise and wanted.intersection(ask.items) for ask in program.asks):
        wanted |= {one.declared for one in gate_inputs(program, wanted)}
    ordered = [one for one in program.declared if one in wanted]
    answers = decode_inputs(program, table, ordered)
    if refuse_invalid and answers.invalid.any():
        decoder = Decoder(program, table, ordered)
        decoder(table)
        faulty = [one.name for one, bad in decoder.bad.items() if bad]
        codes = ",".join(sorted({value for bad in decoder.bad.values() for value in bad})[:8])
        raise InputError(
            f"{some(faulty, 5)}: {codes} is outside the instrument's scale, in "
            f"{answers.invalid.any(axis=1).sum():,} of {len(table):,} rows. "
            + ". ".join(line.rstrip(".") for line in decoder.advice())
        )
    return answers


def as_scored(program: Program, answers: Answers) -> Answers:
    """The answers with an item's OTHERWISE value wherever the file passes it over."""
    filled = [item for ask in program.asks if ask.otherwise for item in ask.items if item in answers.inputs]
    if not filled:
        return answers
    values = answers.values.copy(order="K")
    for item, column in zip(filled, values_of(program, answers, filled), strict=True):
        values[:, answers.inputs.index(item)] = column
    return Answers(answers.inputs, values, answers.invalid, answers.notes)


def values_of(program: Program, answers: Answers, numbers: Sequence[Expression]) -> list[np.ndarray]:
    """What each number would be in each row as a SCORE of the file, with NaN for none."""
    scores: list[Definition] = []
    for place, number in enumerate(numbers):
        name = syntax.Name(f"`number {place}")  # No file can declare a name with a backtick in it.
        scores.append(
            Formula(name.text, name.span, mentions(number), "SCORE", number, syntax.Define("SCORE", name, name))
        )
    extended = replace(program, definitions=[*program.definitions, *scores], results=scores, tests=[])
    scored = score_answers(extended, answers)
    return [scored[score.name].values for score in scores]
