"""A staged interview: an order of items, and after each item the running sums at which it stops."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from .problem import Array, Problem

GO_ON = -1
# What the later rules of a file can be relied on for, when the range of a later sum already settles an outcome.
# A "plain" rule is then true. A "guarded" one also waits for its answers, so only the others' being false tells.
# The full form's rules after them ("certain") are false only if the outcome is certain. "Nothing" spells out each stop.
Reliance = Literal["plain", "guarded", "certain", "nothing"]


class Stop(NamedTuple):
    """A rule: after `stage` items, a running sum from `low` to `high` gives `outcome`."""

    stage: int
    low: int
    high: int
    outcome: int


@dataclass(frozen=True, eq=False)
class Policy:
    """`actions[k][s]` is the outcome after k items totalling s, or GO_ON. Going on at the end means handing over."""

    problem: Problem
    order: tuple[int, ...]
    actions: list[Array]

    @property
    def hands_over(self) -> bool:
        return bool((self.actions[-1] == GO_ON).any())

    @property
    def first_stop(self) -> int:
        """How many items everybody is asked."""
        return next((stage for stage, actions in enumerate(self.actions) if (actions != GO_ON).any()), len(self.order))

    def run(self, problem: Problem) -> tuple[Array, Array]:
        """Each respondent's outcome and number of questions, in its own problem or in other rows of it."""
        if problem.alert_needs is None and problem.passed is None:
            called, stages = self.stopping(problem)
            return np.where(called == GO_ON, problem.truth, called), stages - problem.free
        called, asked = self.interviews(problem)
        return called, asked.sum(axis=1)

    def interviews(self, problem: Problem) -> tuple[Array, Array]:
        """Each respondent's outcome, and which of the problem's columns they are asked."""
        called, stages = self.stopping(problem)
        handed = called == GO_ON
        asked = (
            np.zeros(problem.levels.shape, dtype=bool) if problem.alert_needs is None else problem.alert_needs.copy()
        )
        if problem.judge_needs is not None:
            asked[handed] = problem.judge_needs[handed]
        asked[:, list(self.order)] |= np.arange(len(self.order)) < stages[:, None]
        asked[:, list(problem.opening[: problem.free])] = False
        if problem.passed is not None:
            asked[:, : problem.items] &= ~problem.passed
        return np.where(handed, problem.truth, called), asked

    def stopping(self, problem: Problem) -> tuple[Array, Array]:
        """Each respondent's last action, and the stage of it."""
        count = len(problem.levels)
        called, stages = np.full(count, GO_ON), np.full(count, len(self.order))
        rows, sums = np.arange(count), np.zeros(count, dtype=np.int32)
        for stage, actions in enumerate(self.actions):
            if stage:
                sums += problem.scored[self.order[stage - 1]].take(rows)
            action = actions.take(sums)
            called[rows], stages[rows] = action, stage
            going = np.flatnonzero(action == GO_ON)
            rows, sums = rows.take(going), sums.take(going)
        return called, stages

    def settled(self, earliest: int) -> Policy:
        """The same outcomes, stopping wherever every way on ends alike, and without the stages that nobody reaches.

        A rule file's interview ends as soon as ranges settle its result. Once every such stop is spelled out, it can
        find no earlier one, so `run` counts exactly the questions that `next_item` asks.
        """
        actions = [stage.copy() for stage in self.actions]
        for stage in reversed(range(earliest, len(self.order))):
            ways = actions[stage + 1][successors(len(actions[stage]), self.problem.points[self.order[stage]])]
            alike = (ways == ways[:, :1]).all(axis=1) & (actions[stage] == GO_ON)
            actions[stage][alike] = ways[alike, 0]
        reached = Policy(self.problem, self.order, actions).reached()
        last = max(stage for stage, sums in enumerate(reached) if sums.any())
        if (actions[last][reached[last]] != GO_ON).all():
            solid = np.flatnonzero(reached[last])
            nearest = np.searchsorted(solid, np.arange(len(actions[last]))).clip(0, len(solid) - 1)
            actions[last] = actions[last][solid[nearest]]
        return Policy(self.problem, self.order[:last], actions[: last + 1])

    def reached(self) -> list[Array]:
        """At each stage, which sums somebody could arrive with."""
        reached = [np.ones(1, dtype=bool)]
        for stage, item in enumerate(self.order):
            going = np.flatnonzero(reached[-1] & (self.actions[stage] == GO_ON))
            reached.append(np.zeros(len(self.actions[stage + 1]), dtype=bool))
            reached[-1][going[:, None] + self.problem.points[item]] = True
        return reached

    def stops(self, reliance: Reliance = "plain") -> list[Stop]:
        """The rules to write, to be read in order. A stop that the later rules settle just as early is left out."""
        stops: list[Stop] = []
        for stage, reached in reversed(list(enumerate(self.reached()))):
            actions = self.actions[stage]
            runs = [
                (action, list(run)) for action, run in groupby(np.flatnonzero(reached).tolist(), actions.__getitem__)
            ]
            found, certain = [], self.problem.certain(self.order[:stage])
            for position, (action, sums) in enumerate(runs):
                may_go = reliance != "nothing" and (reliance != "certain" or (certain[sums] == action).all())
                implied = may_go and all(self.implied(stops, stage, total, action, reliance) for total in sums)
                if action != GO_ON and not implied:
                    # Nobody arrives with a sum beyond the outer runs, so their rules can be one-sided.
                    low = 0 if position == 0 else sums[0]
                    high = len(actions) - 1 if position == len(runs) - 1 else sums[-1]
                    if position + 1 < len(runs) and runs[position + 1][0] != GO_ON:
                        high = runs[position + 1][1][0] - 1
                    found.append(Stop(stage, int(low), int(high), int(action)))
            stops = found + stops
        return stops

    def implied(self, later: list[Stop], stage: int, total: int, outcome: int, reliance: Reliance) -> bool:
        """Whether the range of the sums to come leaves the later rules no other outcome."""
        for stop in later:
            most = total + len(self.actions[stop.stage]) - len(self.actions[stage])
            if most < stop.low or total > stop.high:
                continue
            if stop.outcome != outcome:
                return False
            if reliance == "plain" and stop.low <= total and most <= stop.high:
                return True
        return bool(later) and not self.hands_over


def successors(size: int, points: Array) -> Array:
    return np.arange(size)[:, None] + points
