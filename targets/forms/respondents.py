"""Invented respondents to type into a host that could not be run here, with the results that they must get."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ...compiler.analysis.asking import gates
from ...compiler.analysis.trials import drawn, interviewed, some_codes
from ...compiler.analysis.uses import is_alert
from ...compiler.ir.program import Decision, Program
from ...compiler.wording.keys import NONE_TICKED
from ...words import quoted
from ..python import module as python
from .questions import Choice, Question, decimal, stored_text
from .setup import Setup

_MOST = 8
_TRIES = 100


# A question that a WHEN hides is left out, and one to leave blank has None.
Answers = dict[Question, Choice | None]


def respondents(setup: Setup, labels: Mapping[str, str]) -> Iterator[str]:
    """Lines for a read-me. `labels` has what the host stores for an outcome, where that is not the outcome."""
    for number, (answers, results) in enumerate(islice(_telling(setup.program, setup.questions), _MOST), 1):
        yield from ["", f"Respondent {number}"]
        for question, choice in answers.items():
            yield f"  {question.name}: {' '.join(choice.label(setup.words).split()) if choice else '(leave blank)'}"
        for name, value in zip(setup.results, results.values(), strict=True):
            if isinstance(value, str):
                text = labels.get(value, value)
            else:
                text = "(blank)" if value is None else decimal(float(f"{value:.10g}"))
            yield f"  => {name}: {' '.join(text.split())}"


def _telling(program: Program, asked: Sequence[Question]) -> Iterator[tuple[Answers, dict[str, Any]]]:
    """The first and last answers throughout, a mix, a blank, and then whoever shows something new."""
    gated, seen, scorer = gates(program), set[object](), dict[str, Any]()
    exec(python.generate(program, only=None if gated else "score"), scorer)
    named = [result.name for result in program.results if isinstance(result, Decision) or is_alert(result)]
    named += [member.status for member in program.members]
    candidates = islice(drawn({question: _offered(question) or [None] for question in asked}), _TRIES)
    for position, answers in enumerate([*candidates, dict.fromkeys(asked)]):
        values = {q.input.name: _answer(q, choice) for q, choice in answers.items()}
        reached = interviewed(program, scorer["next_item"], values) if gated else values
        shown = {q: choice for q, choice in answers.items() if q.input not in gated or q.input.name in reached}
        results = scorer["score"]({q.input.name: values[q.input.name] for q in shown})
        facts = {(name, results[name]) for name in named} | {(q, q in shown) for q in asked}
        if position < 4 or not facts <= seen:
            yield shown, results
            seen |= facts


def _answer(question: Question, choice: Choice | None) -> object:
    code = question.blank if choice is None else choice.code
    if choice and question.ticks:
        return [] if code is None else [question.input.domain.answer(code)]
    return None if code is None else question.input.domain.answer(code)


def _offered(question: Question) -> list[Choice]:
    if not question.typed:
        return [choice for choice in question.offered if choice.code is not None or choice.stored == question.nothing]
    return [Choice(code, code, lambda _, code=code: decimal(code)) for code in some_codes(question.input.domain)]


def rescoring(setup: Setup) -> str:
    """The options with which `rulescore score` reads the host's export."""
    options = []
    for question in setup.questions:
        given = question.input
        if question.name != given.name:
            options += ["--map", f"{given.name}={question.name}"]
        plain = given.name not in setup.site.recoded and all(
            code is None or stored == given.domain.answer(code) for stored, code, _ in question.choices
        )
        nothing_moved = question.ticks and question.nothing != (given.domain.none_label or "none")
        if not plain or nothing_moved:
            answers = [(stored, None if c is None else given.domain.answer(c)) for stored, c, _ in question.choices]
            answers += [] if question.blank is None else [("", given.domain.answer(question.blank))]
            answers += [(question.nothing, given.domain.none_label or NONE_TICKED)] if question.ticks else []
            pairs = [(stored_text(stored), "" if value is None else stored_text(value)) for stored, value in answers]
            listed = ",".join(f'{stored}="{value}"' if "," in value else f"{stored}={value}" for stored, value in pairs)
            options += ["--codes", f"{given.name}:{listed}"]
    return " ".join(map(quoted, [*options, "--prefix", "rescored_"]))
