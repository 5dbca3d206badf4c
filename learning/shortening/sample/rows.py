"""The rows of a table that a short form is learned from, and what they say of its results."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....compiler.ir.program import Input
from ....errors import InputError
from ....grammar.source import fold
from ....responses.answers import Answers
from ....responses.options import refuse_unused_options
from ....responses.table import Table
from ....study.design import Design
from ....study.labels import truth_from_column
from ....study.study import Study
from ....study.truth import Truth
from ....words import some
from ...drafting.skip_logic import any_code, as_asked
from ..form.full_form import FullForm
from ..form.summands import MOST_ANSWERS, Blanks, KeyedItem, keyed, summable
from ..form.target import MOST_OUTCOMES, Outcome, Target
from ..search.problem import LEAST_CASES, Array

LEAST_ROWS = 100


class Rows(NamedTuple):
    """For each result, `truths` has the full form's outcome or score, or the diagnosis: -1 or NaN where there is none.

    `stand_ins` has it with each blank at its lowest code, and so is always known.
    """

    form: FullForm
    study: Study
    truths: dict[Target, Array]
    stand_ins: dict[Target, Array]
    notes: list[str]


def read_rows(form: FullForm, table: Table, label: str | None, design: Design, columns: list[str]) -> Rows:
    """The rows that can be used, and the results with the outcomes and keys that the data gives them."""
    program, targets = form.program, form.targets
    study = Study.read(table, program, form.inputs)
    refuse_unused_options(table, [program], [*filter(None, [label]), *design.columns, *columns])
    study, passed, notes = as_asked(study, program)
    if label is None:
        truths = [target.truth(study.recorded) for target in targets]
        lowest = np.where(
            np.isnan(study.answers.values) & ~passed, list(map(any_code, study.answers.inputs)), study.answers.values
        )
        stand_ins = [target.truth(Answers(study.answers.inputs, lowest)) for target in targets]
    else:
        outcomes, truth = read_label(targets[0], table, label)
        targets, truths, stand_ins = [replace(targets[0], outcomes=outcomes, diagnosed=True)], [truth], [truth]
    summed = [target.summed if target.bands is not None else askable(target) for target in targets]
    blank = [np.isnan(study.values(inputs)) for inputs in summed]
    unknown = [np.isnan(truth) if truth.dtype.kind == "f" else truth < 0 for truth in stand_ins]
    study = replace(study, truth=Truth(truths[0], targets[0].outcome_texts or None, targets[0].name)).without(
        {
            "with an invalid answer": study.answers.invalid.sum(axis=1) > 0,
            "with most items of a sum blank": np.max([gaps.mean(axis=1) for gaps in blank], axis=0) > 0.5,
            "with no label" if label else "to whom the full form gives no result": np.sum(unknown, axis=0) > 0,
        }
    )
    study = study.under(design)
    gaps = np.isnan(study.whole.values).sum(axis=0) - passed.sum(axis=0) + study.whole.invalid.sum(axis=0)
    worst = f" ({study.whole.names[gaps.argmax()]} is most often without a valid answer)" if gaps.max() > 0 else ""
    study.require(LEAST_ROWS, f"{worst}; shorten needs {LEAST_ROWS}, and --exact needs none")
    known, filled = {}, {}
    for target, items, truth, stand_in in zip(targets, summed, truths, stand_ins, strict=True):
        if target.outcomes:
            refuse_rare_outcomes(target, stand_in[study.rows], label)
        if target.bands is None:
            target = with_learned_keys(target, study, stand_in[study.rows], items)
        known[target], filled[target] = truth[study.rows], stand_in[study.rows]
    return Rows(replace(form, targets=list(known)), study, known, filled, notes)


def levels_of(study: Study, summands: list[KeyedItem]) -> Array:
    """A row for each respondent, with -1 for a blank."""
    columns = study.values([summand.input for summand in summands]).T
    return np.column_stack([summand.levels(column) for summand, column in zip(summands, columns, strict=True)])


def askable(target: Target) -> list[Input]:
    """The items that can join a sum which the file does not fix. One that may be passed over has no points to add."""
    unfilled = {item for ask in target.program.asks if ask.when and ask.otherwise is None for item in ask.items}
    # What an ONLY IF alone reads says whether there is a result, and not which.
    aside = set[Input]().union(*(condition.inputs for condition in target.conditions)) if target.single else set()
    mentioned = [
        used
        for used in target.program.inputs
        if used in target.result.mentions - unfilled - aside.difference(target.summed)
    ]
    items = [used for used in mentioned if used.declared.is_item and summable(used)]
    if not items:
        raise InputError(
            f"{target.result.name} has no item to add up: that takes one with 2 to {MOST_ANSWERS} possible answers"
        )
    return items


def read_label(target: Target, table: Table, label: str) -> tuple[list[Outcome], Array]:
    """The diagnoses, spelt as the file spells them if they are among its outcomes."""
    read = truth_from_column(table, label, target.outcome_texts)
    truth = read.as_classes(MOST_OUTCOMES)
    if truth is None or truth.classes is None or len(truth.classes) > MOST_OUTCOMES:
        raise InputError(f"--label takes a column of at most {MOST_OUTCOMES} classes, and {label} is not one")
    if read.classes is None:
        return [float(text) for text in truth.classes], truth.values
    declared = {fold(outcome): outcome for outcome in target.outcomes if isinstance(outcome, str)}
    return [declared.get(fold(text), text) for text in truth.classes], truth.values


def refuse_rare_outcomes(target: Target, truth: Array, label: str | None) -> None:
    texts = target.outcome_texts
    cases = np.bincount(truth, minlength=len(texts))
    if (cases > 0).sum() < 2:
        raise InputError(f"too little data: every complete row is {texts[cases.argmax()]}; --exact needs no data")
    if label is not None and cases.min() < LEAST_CASES:
        rare = [f"{text} has {count}" for text, count in zip(texts, cases, strict=True) if count < LEAST_CASES]
        raise InputError(f"too little data: each class of {label} needs {LEAST_CASES} complete rows, and {some(rare)}")


def with_learned_keys(target: Target, study: Study, truth: Array, items: list[Input]) -> Target:
    """Keep the file's points for the items of its widest sum, and turn each other item to agree with the rest."""
    given = {summand.input: summand for summand in target.summands}
    if set(items) != set(given):  # The sum is then no longer the file's own, in its units and with its blanks.
        given = {item: KeyedItem(item, summand.codes, summand.points) for item, summand in given.items()}
        target = replace(target, listed=False, blanks=Blanks())
    levels = levels_of(study, [given.get(item) or keyed(item) for item in items])
    rising = separating_direction(levels.clip(0), truth if target.outcomes else truth > truth.mean())
    agreed = [rising[at] for at, item in enumerate(items) if item in given] or rising
    if 2 * sum(agreed) < len(agreed):
        rising = ~rising
    summands = [given.get(item) or keyed(item, bool(up)) for item, up in zip(items, rising, strict=True)]
    return replace(target, summands=summands)


def separating_direction(levels: Array, truth: Array) -> Array:
    """Which items rise along the line on which the outcomes' means lie furthest apart."""
    centred = levels - levels.mean(axis=0)
    apart = [centred[truth == outcome].sum(axis=0) / np.sqrt((truth == outcome).sum()) for outcome in np.unique(truth)]
    return np.linalg.svd(np.array(apart), full_matrices=False)[2][0] >= 0
