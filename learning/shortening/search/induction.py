"""The best stops for one order of items, by backward induction on (stage, running sum).

At a price for each question, a state stops if its mistakes cost less than going on. With a price of 0.01, a state in
which 1.5% would be misplaced stops if the way on takes two more questions, and goes on if one would settle it.
Transitions are counted within each true outcome, so the chain keeps the population's mix of outcomes at every state.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .policy import GO_ON, successors
from .population import Population
from .problem import LEAST_CASES, Array, Problem

PRIOR = 2e-5  # The weight, at every state, of respondents whose further answers are anybody's guess.
LEAST_SAVING = 0.001  # A rule must be worth this many questions a respondent.
LAST_RULE_COST = 5e-5
PLAUSIBLE = 0.25
TINY = 1e-300
MOST_REMEMBERED = 50_000_000


class StagePlan(NamedTuple):
    """Ask the first `horizon` items of `order` at most, and `earliest` at least; then decide, or hand over."""

    order: tuple[int, ...]
    earliest: int
    horizon: int
    hands_over: bool = False


@dataclass(frozen=True, eq=False)
class Solution:
    """A policy for each price, with the model's mean questions and its shares of [true, called] outcomes."""

    actions: list[Array]
    questions: Array
    confusion: Array


class Tallies:
    """The population's weight by [running sum, true outcome, next answer], remembered for each set of items asked."""

    def __init__(self, problem: Problem, population: Population) -> None:
        self.problem, self.population = problem, population
        self.known: dict[tuple[int, int | None], Array] = {}
        self.remembered = 0
        # Each respondent's place in a tally of [running sum, true outcome], for the items that were last summed.
        self.summed, self.cells = set[int](), population.truth.astype(np.int32)
        self.steps = population.scored * np.int32(problem.outcomes)

    def at(self, plan: StagePlan, stage: int) -> Array:
        """The last stage has no next item, and so one answer."""
        problem, population, asked = self.problem, self.population, plan.order[:stage]
        item = plan.order[stage] if stage < plan.horizon else None
        key = (sum(1 << each for each in asked), item)
        if key not in self.known:
            if self.remembered > MOST_REMEMBERED:
                self.known, self.remembered = {}, 0
            for each in self.summed.symmetric_difference(asked):
                (np.subtract if each in self.summed else np.add)(self.cells, self.steps[each], out=self.cells)
            self.summed = set(asked)
            shape = (problem.span(asked) + 1, problem.outcomes, 1 if item is None else len(problem.points[item]))
            cells = self.cells if item is None else self.cells * shape[2] + population.levels[item]
            self.known[key] = np.bincount(cells, population.weights, math.prod(shape)).reshape(shape)
            self.remembered += self.known[key].nbytes
        return self.known[key]

    def asking(self, plan: StagePlan) -> list[Array]:
        """At each stage, by [true outcome, running sum], the share whom skip logic lets be asked the next item."""
        population, outcomes = self.population, self.problem.outcomes
        if population.passed is None:
            return [np.ones((1, 1))] * plan.horizon
        sums, size, shares = np.zeros(len(population.truth), dtype=np.int32), 1, []
        for item in plan.order[: plan.horizon]:
            cells, weights = population.truth * size + sums, population.weights
            passed, mass = (
                np.bincount(cells, each, outcomes * size) for each in (weights * population.passed[item], weights)
            )
            shares.append(1 - (passed / (mass + TINY)).reshape(outcomes, size))
            sums += population.scored[item]
            size += int(self.problem.points[item][-1])
        return shares


def handover_questions(problem: Problem, plan: StagePlan) -> Array:
    """For each true outcome, the mean questions that the full rules still have to ask after the last stage."""
    assert problem.judge_needs is not None
    left = np.delete(problem.judge_needs, plan.order[: plan.horizon], axis=1).sum(axis=1)
    return np.bincount(problem.truth, left, problem.outcomes) / np.maximum(problem.cases, 1)


class PlanCosts:
    """A plan's least mean cost, unsmoothed and quick, for comparing orders. With no price, only certainty stops.

    The plans must differ only in their orders. Those that end alike share the work on their last stages.
    """

    def __init__(self, tallies: Tallies, loss: Array, price: float | None) -> None:
        self.tallies, self.problem, self.loss, self.price = tallies, tallies.problem, loss, price
        self.known: dict[tuple[int, ...], Array] = {}

    def __call__(self, plan: StagePlan) -> float:
        return float((self.value(plan, plan.earliest) * self.tallies.at(plan, plan.earliest).sum(axis=2)).sum())

    def value(self, plan: StagePlan, stage: int) -> Array:
        """The cost from this stage on, by [running sum, true outcome]."""
        problem, price, rest = self.problem, self.price, plan.order[stage:]
        if rest not in self.known:
            tally = self.tallies.at(plan, stage)
            mass = tally @ np.ones(tally.shape[2])
            risks = mass @ self.loss
            value = self.loss.T.take(risks.argmin(axis=1), axis=0)
            if stage < plan.horizon:
                later = self.value(plan, stage + 1).take(successors(len(mass), problem.points[rest[0]]), axis=0)
                onward = np.einsum("sya,say->sy", tally, later) + (price or 1) * mass
                stop = risks.min(axis=1) <= onward.sum(axis=1) if price else problem.certain(plan.order[:stage]) >= 0
                value = np.where(stop[:, None], value, onward / (mass + TINY))
            elif plan.hands_over:
                value = np.broadcast_to((price or 1) * handover_questions(problem, plan), mass.shape)
            self.known[rest] = value
        return self.known[rest]


class Chain:
    """A plan's smoothed transitions, from which policies are solved for any costs.

    Its arrays run over [price, true outcome, running sum], or the last two: numpy is slow along a short last axis.
    """

    def __init__(self, tallies: Tallies, plan: StagePlan) -> None:
        self.plan = plan
        self.problem = problem = tallies.problem
        self.points = [problem.points[item] for item in plan.order]
        counted, self.asking = [tallies.at(plan, stage) for stage in range(plan.horizon + 1)], tallies.asking(plan)
        self.vague = vague = self.vague_chances([len(tally) for tally in counted])
        self.mass = [tally.sum(axis=2).T + PRIOR * chances for tally, chances in zip(counted, vague, strict=True)]
        self.moves = []
        for stage, points in enumerate(self.points[: plan.horizon]):
            prior = np.array([vague[stage + 1][:, step : step + len(counted[stage])] for step in points]) / len(points)
            self.moves.append((prior * PRIOR + counted[stage].T) / (self.mass[stage] + TINY))
        self.certain = [problem.certain(plan.order[:stage]) for stage in range(plan.horizon + 1)]
        sums = np.zeros(len(problem.levels), dtype=np.int32)
        self.seen = [np.ones(1, dtype=bool)]
        for stage, item in enumerate(plan.order[: plan.horizon], 1):
            sums += problem.scored[item]
            self.seen.append(np.bincount(sums, minlength=len(counted[stage])) > 0)

    def vague_chances(self, sizes: list[int]) -> list[Array]:
        """At each state, the chance of each outcome if all further answers were equally likely."""
        problem = self.problem
        if problem.bands is None:
            return [np.full((problem.outcomes, size), 1 / problem.outcomes) for size in sizes]
        chances = [np.eye(problem.outcomes)[:, problem.bands]]
        for points in reversed(self.points):
            size = chances[-1].shape[1] - points[-1]
            chances.append(np.mean([chances[-1][:, step : step + size] for step in points], axis=0))
        return chances[::-1][: len(sizes)]

    def solve(self, loss: Array, prices: Array, settled: Sequence[Array] = ()) -> Solution:
        """A price of zero stops only where the outcome is certain. `settled` fixes the actions of the first stages."""
        # Who arrives at a state depends on the earlier stops, so the second pass counts only those who do.
        arriving, _ = self.forward(self.backward(loss, prices, self.mass, 0, settled))
        for mass, vague in zip(arriving, self.vague, strict=True):
            mass += PRIOR * vague
        return self.forward(self.backward(loss, prices, arriving, LEAST_SAVING, settled))[1]

    def backward(
        self, loss: Array, prices: Array, masses: list[Array], least_saving: float, settled: Sequence[Array]
    ) -> list[Array]:
        plan, each = self.plan, prices[:, None, None]
        last = np.full(len(self.seen[-1]), GO_ON) if plan.hands_over else self.last_calls(loss)
        actions = [np.tile(last.astype(np.int8), (len(prices), 1))]
        value = each * handover_questions(self.problem, plan)[:, None] if plan.hands_over else loss[:, last]
        value = np.broadcast_to(value, (len(prices), *self.mass[-1].shape))
        for stage in reversed(range(plan.horizon + 1)):
            size = len(self.seen[stage])
            if stage < plan.horizon:
                later, value = value, each * np.broadcast_to(self.asking[stage], self.mass[stage].shape)
                for move, step in zip(self.moves[stage], self.points[stage], strict=True):
                    value += move * later[..., step : step + size]
                actions.insert(0, np.full((len(prices), size), GO_ON, dtype=np.int8))
            if stage < len(settled):
                actions[0][:] = settled[stage]
            elif stage >= max(plan.earliest, 1) and (stage < plan.horizon or plan.hands_over):
                gains = (masses[stage] * value).sum(axis=1, keepdims=True) - loss.T @ masses[stage]
                self.choose_stops(actions[0], gains, stage, np.where(prices > 0, prices * least_saving, np.inf))
                value = np.where(actions[0][:, None] == GO_ON, value, loss.take(actions[0], axis=1).swapaxes(0, 1))
        return actions

    def choose_stops(self, actions: Array, gains: Array, stage: int, least_gain: Array) -> None:
        """Give each outcome the one run of sums that gains most by stopping, so that it makes one rule."""
        seen, certain, ranking = self.seen[stage], self.certain[stage], self.problem.ranking
        sums, (lowest, highest) = np.arange(len(seen)), np.flatnonzero(seen)[[0, -1]]
        # A sum that no real respondent had cannot start or end a run; nor can one where another outcome gains more.
        barred = ~(seen | (certain >= 0)) | (gains < gains.max(axis=1, keepdims=True))
        if self.problem.bands is not None:
            # An outcome that the sample hardly has is not ruled out where further answers could well lead to it.
            doubted = self.vague[stage] * (self.problem.cases < LEAST_CASES)[:, None]
            gains[:, doubted.sum(axis=0) - doubted >= PLAUSIBLE] = -1
        running = np.zeros((*gains.shape[:2], len(sums) + 1))
        np.cumsum(np.minimum(gains, -1e-15, out=gains, where=barred), axis=2, out=running[..., 1:])
        rise = running - np.minimum.accumulate(running, axis=2)
        end = rise.argmax(axis=2, keepdims=True)
        start = len(sums) - 1 - ((rise[..., :-1] == 0) & (sums < end))[..., ::-1].argmax(axis=2, keepdims=True)
        worthwhile = np.take_along_axis(rise, end, axis=2) > least_gain[:, None, None]
        # Beyond the most extreme sum seen, the evidence for the most extreme outcome is only stronger.
        start[:, ranking[0]][start[:, ranking[0]] <= lowest] = 0
        end[:, ranking[-1]][end[:, ranking[-1]] > highest] = len(sums)
        stops = worthwhile & (start <= sums) & (sums < end)
        for outcome in ranking:
            actions[stops[:, outcome]] = outcome
        actions[:, certain >= 0] = certain[certain >= 0]

    def last_calls(self, loss: Array) -> Array:
        """The outcome for each sum when no question is left: the least risk, at a small cost for each further rule."""
        risks = self.mass[-1].T @ loss
        if self.problem.bands is not None:
            risks[self.vague[-1].T == 0] = np.inf
        costs = [risks[0]]
        for risk in risks[1:]:
            costs.append(risk + np.minimum(costs[-1], costs[-1].min() + LAST_RULE_COST))
        calls = [int(costs[-1].argmin())]
        for cost in reversed(costs[:-1]):
            calls.append(calls[-1] if cost[calls[-1]] <= cost.min() + LAST_RULE_COST else int(cost.argmin()))
        return np.array(calls[::-1])

    def forward(self, actions: list[Array]) -> tuple[list[Array], Solution]:
        """The weight that arrives at each state under each policy, and the policies with their figures."""
        count, outcomes = len(actions[0]), self.problem.outcomes
        arriving = [np.tile(self.mass[0] / self.mass[0].sum(), (count, 1, 1))]
        questions, confusion = np.full(count, -float(self.problem.free)), np.zeros((count, outcomes, outcomes))
        for stage, action in enumerate(actions):
            called = (action[:, None] == np.arange(outcomes, dtype=np.int8)[:, None]).astype(float)
            confusion += arriving[stage] @ called.swapaxes(1, 2)
            going = arriving[stage] * (action == GO_ON)[:, None]
            if stage < self.plan.horizon:
                questions += (going * self.asking[stage]).sum(axis=(1, 2))
                arriving.append(np.zeros((count, *self.mass[stage + 1].shape)))
                for move, step in zip(self.moves[stage], self.points[stage], strict=True):
                    arriving[-1][..., step : step + move.shape[1]] += going * move
            elif self.plan.hands_over:
                questions += going.sum(axis=2) @ handover_questions(self.problem, self.plan)
                confusion += going.sum(axis=2)[..., None] * np.eye(outcomes)
        return arriving, Solution(actions, questions, confusion)
