"""The real interview, replayed on recorded answers.

Respondents who have given the same answers so far are asked the same question next, so the interview is run once for
each distinct beginning and not once for each row.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.analysis.intervals import input_cuts
from ..compiler.ir.program import Program
from ..responses.answers import Answers

if TYPE_CHECKING:
    from ..rules import Rules


@dataclass
class Interview:
    """`results` come from the items in `asked` alone, and the fields."""

    asked: tuple[str, ...]
    results: dict[str, Any]


@dataclass
class Replay:
    """The distinct interviews, and in `index` the one that each row had."""

    interviews: list[Interview]
    index: np.ndarray

    @property
    def questions(self) -> np.ndarray:
        return self.gather([len(interview.asked) for interview in self.interviews], int)

    def item_use(self, weights: np.ndarray | None = None) -> dict[str, int]:
        """How many rows, or how much of their weight, were asked each item, the most used first."""
        use = Counter[str]()
        rows = np.bincount(self.index, weights, len(self.interviews)).tolist()
        for interview, count in zip(self.interviews, rows, strict=True):
            if count:
                for name in interview.asked:
                    use[name] += count
        return dict(use.most_common())

    def numbers(self, name: str) -> np.ndarray:
        """Each row's result, or NaN with none."""
        return self.gather([interview.results[name] for interview in self.interviews], float)

    def codes(self, name: str, classes: Sequence[object]) -> np.ndarray:
        """Each row's place in `classes`, or -1 with no result."""
        places = {None: -1} | {label: place for place, label in enumerate(classes)}
        return self.gather([places[interview.results[name]] for interview in self.interviews], int)

    def gather(self, values: Sequence[Any], kind: type) -> np.ndarray:
        """One value an interview, spread over the rows."""
        return np.array(values, dtype=kind)[self.index]

    def take(self, rows: np.ndarray) -> Replay:
        return Replay(self.interviews, self.index[rows])


def replay(rules: Rules, answers: Answers, advance: Callable[[int], object] | None = None) -> Replay:
    """A blank counts as asked and skipped. `advance` is told of the rows as their interviews end."""
    used = {one.name for one in rules.program.inputs}
    read = [at for at, one in enumerate(answers.inputs) if one.declared.name in used]
    answers = Answers([answers.inputs[at] for at in read], answers.values[:, read], answers.invalid[:, read])
    distinct, index, counts = pool_fields(rules.program, answers).distinct()
    places = {name: place for place, name in enumerate(distinct.names)}

    @cache
    def column(name: str) -> list[Any]:
        """Made when first asked for: an adaptive test leaves most of its bank alone."""
        asked = distinct.inputs[places[name]]
        at = [places[one.name] for one in (asked, *asked.choices)]
        alone = Answers([asked, *asked.choices], distinct.values[:, at], distinct.invalid[:, at])
        recorded = [record[name] for record in alone.records()]
        return [ticks if ticks is None else tuple(ticks) for ticks in recorded] if asked.choices else recorded

    fields = [one.name for one in rules.program.inputs if not one.is_item and not one.tick]
    next_item, score = rules.next_item, rules.score

    starts = defaultdict[tuple[Any, ...], list[int]](list)
    for number in range(len(distinct)):
        starts[tuple(column(name)[number] for name in fields)].append(number)
    waiting = [(dict(zip(fields, known, strict=True)), group) for known, group in starts.items()]

    interviews: list[Interview] = []
    had = [0] * len(distinct)
    while waiting:
        given, group = waiting.pop()
        item = next_item(given)
        if item is None or item in given:  # An invalid answer is asked for again, and the record has no other.
            for number in group:
                had[number] = len(interviews)
            interviews.append(Interview(tuple(given)[len(fields) :], score(given)))
            if advance:
                advance(int(counts[group].sum()))
        elif len(group) == 1:
            given[item] = column(item)[group[0]]
            waiting.append((given, group))
        else:
            recorded, branches = column(item), defaultdict[Any, list[int]](list)
            for number in group:
                branches[recorded[number]].append(number)
            waiting += [({**given, item: answer}, branch) for answer, branch in branches.items()]
    return Replay(interviews, np.array(had, dtype=np.intp)[index])


def as_interviewed(rules: Rules, answers: Answers, played: Replay | None = None) -> Answers:
    """The answers without those that an adaptive test or skip logic never asks for.

    Any other interview stops only when its results are certain, so the rest of the answers cannot change them.
    """
    program = rules.program
    if not any(trait.criterion for trait in program.traits) and not any(ask.when for ask in program.asks):
        return answers
    played = played or replay(rules, answers)
    places = {name: place for place, name in enumerate(answers.names)}
    given = np.tile([not one.is_item for one in answers.inputs], (len(played.interviews), 1))
    for row, interview in zip(given, played.interviews, strict=True):
        row[[places[name] for name in interview.asked]] = True
    given = given[:, [places[one.declared.name] for one in answers.inputs]]  # A choice comes with its item.
    return Answers(answers.inputs, np.where(given[played.index], answers.values, np.nan), answers.invalid)


def pool_fields(program: Program, answers: Answers) -> Answers:
    """Give one value to all that fall between the same cuts of a field, so that people of every age can share work."""
    if all(used.is_item for used in program.inputs):
        return answers
    fields = {used: cuts for used, cuts in input_cuts(program).items() if not used.is_item and not used.tick}
    values = answers.values.copy(order="K")
    for field, cuts in fields.items():
        at = answers.names.index(field.name)
        known = ~np.isnan(values[:, at])
        column = values[known, at]
        stretch = np.searchsorted(cuts, column, "left") + np.searchsorted(cuts, column, "right")
        _, first, place = np.unique(stretch, return_index=True, return_inverse=True)
        values[known, at] = column[first][place]
    return Answers(answers.inputs, values, answers.invalid)
