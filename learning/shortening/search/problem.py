"""What the search is given: answers as arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....study.design import PLAIN, Design
from ...priorities import effective_rows

Array = NDArray[Any]
LEAST_CASES = 20  # With fewer rows than this, little is known of an outcome.


class HintSource(NamedTuple):
    """From another result: the points of its first `item`, or with none its outcome, whose worth is in `ranks`."""

    result: int
    item: int | None
    ranks: tuple[int, ...]
    values: Array


class Hint(NamedTuple):
    sources: list[HintSource]
    weight: int


@dataclass(frozen=True, eq=False)
class Problem:
    """Respondents with their true outcomes, which are numbered from 0.

    An answer is a level, 0, 1, 2, ..., and `points[item][level]` is what it adds to the running sum; points start at
    0 and never fall. The truth is one of three kinds. With `bands` it is `bands[total]`. With `judge` it is some other
    function of the answers, which the short form can hand over to; `judge(levels, parents)` applies it to new answers,
    taking any other inputs from the rows `parents`. With neither it is a diagnosis, which answers only predict.

    The `opening` items come first for everybody, and `free` of them are fields, which cost no question. `alert_needs`
    and `judge_needs` mark what the alerts alone, and with the judge, ask each respondent: a column an item, then more
    for questions that are outside the sum. `names` has a name for each of those columns.

    `passed` marks the items that skip logic keeps from each respondent, which cost no question either.
    `gate(levels, parents)` finds them for new answers, and gives such items their OTHERWISE levels.

    `result` is its place among the results that share an interview. With a `hint` from those, that is the last item.
    Where it stands for several results, `parts` has each one's outcome for each of its own.
    """

    points: list[Array]
    levels: Array
    truth: Array
    outcomes: int
    bands: Array | None = None
    judge: Callable[[Array, Array], Array] | None = None
    opening: tuple[int, ...] = ()
    free: int = 0
    alert_needs: Array | None = None
    judge_needs: Array | None = None
    names: tuple[str, ...] = ()
    passed: Array | None = None
    gate: Callable[[Array, Array], tuple[Array, Array]] | None = None
    design: Design = PLAIN
    result: int = 0
    hint: Hint | None = None
    parts: Array | None = None

    @property
    def items(self) -> int:
        return len(self.points)

    @cached_property
    def scored(self) -> Array:
        """Each answer's points, a row an item."""
        return self.score(self.levels)

    @cached_property
    def ranking(self) -> Array:
        """The outcomes that occur, from the lowest mean total to the highest."""
        totals, truth = self.scored.sum(axis=0), self.truth
        if self.bands is not None:
            totals, truth = np.arange(len(self.bands)), self.bands
        present = np.unique(truth)
        return present[np.argsort([totals[truth == outcome].mean() for outcome in present], kind="stable")]

    @cached_property
    def cases(self) -> Array:
        return np.bincount(self.truth, minlength=self.outcomes)

    @cached_property
    def weights(self) -> Array:
        return self.design.weights_of(len(self.truth))

    @cached_property
    def wrong(self) -> Array:
        """Which results are mistaken, by [result, true outcome, called outcome]."""
        parts = np.arange(self.outcomes)[None] if self.parts is None else self.parts
        return parts[:, :, None] != parts[:, None, :]

    def error(self, counts: Array) -> float:
        """Of the result that errs most, from counts of [true, called] outcomes."""
        return float((self.wrong * counts).sum(axis=(1, 2)).max() / counts.sum())

    def mistakes(self, called: Array) -> float:
        """How many results a respondent gets wrong, on average."""
        return self.mean(self.wrong.sum(axis=0)[self.truth, called])

    def effective_size(self, outcomes: Iterable[int] | None = None) -> float:
        """How many independent rows those with these outcomes are worth."""
        among = slice(None) if outcomes is None else np.isin(self.truth, list(outcomes))
        return effective_rows(
            self.weights[among], None if self.design.clusters is None else self.design.clusters[among]
        )

    def mean(self, values: Array) -> float:
        return float(self.weights @ values / len(values))

    def score(self, levels: Array) -> Array:
        return np.array([points[column] for points, column in zip(self.points, levels.T, strict=True)], dtype=np.int32)

    def take(self, rows: Array) -> Problem:
        judge, gate = self.judge, self.gate
        return replace(
            self,
            levels=self.levels[rows],
            truth=self.truth[rows],
            judge=judge and (lambda levels, parents: judge(levels, rows[parents])),
            alert_needs=None if self.alert_needs is None else self.alert_needs[rows],
            judge_needs=None if self.judge_needs is None else self.judge_needs[rows],
            passed=None if self.passed is None else self.passed[rows],
            gate=gate and (lambda levels, parents: gate(levels, rows[parents])),
            design=self.design.take(rows),
        )

    def span(self, items: Iterable[int]) -> int:
        """The most that these items can add up to."""
        return sum(int(self.points[item][-1]) for item in items)

    def certain(self, asked: tuple[int, ...]) -> Array:
        """For each running sum of these items, the outcome that no further answer could change, or -1."""
        span = self.span(asked)
        if self.bands is None:
            return np.full(span + 1, -1)
        changes = np.concatenate([[0], np.cumsum(self.bands[1:] != self.bands[:-1])])
        return np.where(changes[: span + 1] == changes[-span - 1 :], self.bands[: span + 1], -1)
