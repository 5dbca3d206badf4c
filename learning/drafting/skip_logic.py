"""Which ASK lines a file needs when it takes some of an instrument's items."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from ...compiler.ir.program import Ask, Input, Program
from ...grammar import syntax
from ...responses.answers import Answers
from ...study.answers import as_scored
from ...study.study import Study
from ...words import counted


def shared_words(program: Program, inputs: Iterable[Input]) -> str | None:
    """The SAY that introduces every one of the items, if there is one. It can serve as INSTRUCTIONS."""
    said = {item: ask.say for ask in program.asks for item in ask.items}
    words = {said.get(one) for one in inputs if one.is_item}
    return words.pop() if len(words) == 1 else None


def bound_items(program: Program, inputs: Collection[Input]) -> dict[Input, Ask]:
    """The items that would lose a WHEN, or the words that introduce them, if they had no ASK line."""
    worded = shared_words(program, inputs) is None
    asks = [ask for ask in program.asks if ask.when is not None or (ask.say and worded)]
    return {item: ask for ask in asks for item in ask.items if item in inputs}


def ask_lines(program: Program, items: Collection[Input]) -> dict[Ask, syntax.Ask]:
    """The instrument's ASK lines, cut down to these items."""
    kept = {ask: [syntax.Name(item.name) for item in ask.items if item in items] for ask in program.asks}
    return {ask: replace(ask.written, items=tuple(names)) for ask, names in kept.items() if names}


def passed_over(program: Program, answers: Answers) -> np.ndarray:
    """Marks each answer, or blank, whose item the instrument would not have asked."""
    values, passed = answers.values.copy(), np.zeros(answers.values.shape, dtype=bool)
    for ask in program.asks:
        own = [at for at, one in enumerate(answers.inputs) if one.declared in ask.items]
        if ask.when is None or not own:
            continue
        # Scoring fills in an OTHERWISE value exactly where an item is blank and passed over.
        filling = replace(ask, otherwise=ask.otherwise or tuple(map(any_code, ask.items)))
        changed = replace(program, asks=[filling if each is ask else each for each in program.asks])
        blanked = values.copy()
        blanked[:, own] = np.nan
        passed[:, own] = ~np.isnan(as_scored(changed, Answers(answers.inputs, blanked)).values[:, own])
        values[passed] = np.nan
    return passed


def as_asked(study: Study, program: Program) -> tuple[Study, np.ndarray, list[str]]:
    """The study without answers that skip logic would not have asked for, since no interview can know them.

    With it come the marks of `passed_over`, and a note if that changes any row.
    """
    passed = passed_over(program, study.recorded)
    if not passed.any():
        return study, passed, []
    recorded = without_answers(study.recorded, passed)
    asked = replace(study, recorded=recorded, answers=as_scored(program, recorded))
    changed = (passed & ~np.isnan(study.recorded.values) & (study.answers.values != asked.answers.values)).any(axis=1)
    note = f"Answers that skip logic would not have asked for were set aside in {counted(int(changed.sum()), 'row')}."
    return asked, passed, [note] if changed.any() else []


def without_answers(answers: Answers, marked: np.ndarray) -> Answers:
    return Answers(answers.inputs, np.where(marked, np.nan, answers.values), answers.invalid, answers.notes)


def any_code(item: Input) -> int | float:
    return item.domain.low if np.isfinite(item.domain.low) else 0
