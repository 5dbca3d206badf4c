"""What a form with a fixed order says beside its questions: headings, advice and results, in any of its languages."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

from ...compiler.analysis.uses import is_alert
from ...compiler.ir.program import Decision, Definition, Member
from ...compiler.wording.words import Words
from .questions import Question, Text, own
from .setup import Setup

Value = str | int | float | bool | None


class Run(NamedTuple):
    """Questions under the same instructions. Of several files, the `member` is the one that they come from.

    On some hosts a heading holds until the next one. There, every run after one with a heading `needs_heading` too.
    """

    questions: list[Question]
    member: Member | None
    needs_heading: bool

    def title(self, words: Words) -> str:
        return words.title(self.member) if self.member else ""

    def instructions(self, words: Words) -> str:
        return words.instructions_for(self.questions[0].input)

    def heading(self, words: Words) -> str:
        return ": ".join(filter(None, [self.title(words), self.instructions(words)])) or words.title()


def runs(setup: Setup) -> Iterator[Run]:
    program, words = setup.program, setup.words
    owners = {given: at for at, member in reversed(list(enumerate(program.joined))) for given in member.inputs}

    def place(question: Question) -> tuple[int | None, str]:
        return owners.get(question.input) if question.input.is_item else None, words.instructions_for(question.input)

    needs_heading = False
    for (at, instructions), run in groupby(setup.questions, place):
        needs_heading = needs_heading or at is not None or bool(instructions)
        yield Run(list(run), None if at is None else program.joined[at], needs_heading)


class Line(NamedTuple):
    """Said when the output at `position` has the `value`. A "number" line is for any value, which follows its text."""

    kind: Literal["advice", "alert", "result", "number"]
    position: int
    value: Value
    text: Text


def caption(result: Definition, words: Words) -> str:
    """Of several files, each may have a "Total score", which then needs its file's title."""
    text, members = words.caption(result), words.program.joined
    others = (other for member in members if result not in member.results for other in member.results)
    if all(words.caption(other) != text for other in others):
        return text
    return f"{words.title(next(member for member in members if result in member.results))}, {text}"


def warning(alert: Definition, words: Words) -> str:
    return f"{words.caption(alert)}: {words.advice(alert)}"


def _unchecked(alert: Definition, words: Words) -> str:
    return f"{words.own('unchecked', alert=words.caption(alert))}. {words.own('unchecked_advice')}"


def _captioned(result: Definition, value: Text) -> Text:
    return lambda words: f"{caption(result, words)}: {value(words)}"


def closing_lines(setup: Setup) -> list[Line]:
    """Alerts come first, so that no mild result stands above one."""
    positions = {name: position for position, name in enumerate(setup.program.outputs)}
    results = sorted(setup.program.results, key=lambda result: not is_alert(result))
    lines = [line for result in results for line in _lines(result, positions[result.name], setup.words)]
    return [line for line in lines if line.kind in ("advice", "alert") or not setup.hide_results]


def _lines(result: Definition, at: int, first: Words) -> Iterator[Line]:
    if is_alert(result):
        yield Line("alert", at, True, partial(warning, result))
        yield Line("advice", at, None, partial(_unchecked, result))
        return
    if not result.optional:
        yield Line("result", at, None, _captioned(result, own("no_result")))
    if not isinstance(result, Decision) or result.numeric:
        yield Line("number", at, None, _captioned(result, lambda words: ""))
    if not isinstance(result, Decision):
        return
    for position, value in enumerate(result.scored):
        if isinstance(value, str):
            named = partial(Words.outcome, decision=result, position=position)
            yield Line("result", at, value, _captioned(result, named))
        if first.say(result, position):
            yield Line("advice", at, value, partial(Words.say, result=result, position=position))
