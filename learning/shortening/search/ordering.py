"""The order in which to ask.

Only respondents near a cut can be misplaced, so a good first few items are those whose sum tracks severity closely
among them. That has a closed form, which ranks every swap of two items at once. The most promising swaps are then
tried against the true cost, within a fixed amount of work.
"""

from typing import NamedTuple

import numpy as np

from .induction import PlanCosts, StagePlan
from .population import Population
from .problem import Array, Problem

STAGES_TO_TRY = 2500


class Cuts(NamedTuple):
    """For each cut: how many respondents are near it, and among them the items' slopes on severity and residuals."""

    crowding: Array
    slopes: Array
    residuals: Array

    def blur(self, variance: Array, slope: Array) -> Array:
        """How badly a sum with this residual variance and slope, by cut, tells the sides of the cuts apart."""
        return np.tensordot(self.crowding, np.sqrt(np.maximum(variance, 0)) / np.maximum(slope, 1e-6), axes=1)


def describe_cuts(problem: Problem, population: Population) -> Cuts:
    severity, weights = population.severity, population.weights
    spread = max(float(np.sqrt(np.cov(severity, aweights=weights, ddof=0))), 1e-6)
    rising = np.argsort(severity, kind="stable")
    shares = np.bincount(population.truth, weights, problem.outcomes)[problem.ranking].cumsum()[:-1]
    crowding, slopes, residuals = [], [], []
    for position in np.searchsorted(weights[rising].cumsum(), shares - 1e-9).clip(0, len(rising) - 1):
        distance = (severity - severity[rising[position]]) / (0.35 * spread)
        rows = np.abs(distance) < 3
        near = weights[rows] * np.exp(-0.5 * distance[rows] ** 2) + 1e-300
        joint = np.cov(np.vstack([population.scored[:, rows], severity[rows]]), aweights=near, ddof=0)
        slope = joint[-1, :-1] / max(joint[-1, -1], 1e-9)
        crowding.append(near.sum())
        slopes.append(slope)
        residuals.append(joint[:-1, :-1] - np.outer(slope, joint[-1, :-1]))
    return Cuts(np.array(crowding), np.array(slopes), np.array(residuals))


def greedy_order(problem: Problem, cuts: Cuts) -> tuple[int, ...]:
    order = list(problem.opening)
    while len(order) < problem.items:
        shared = cuts.residuals[:, order].sum(axis=1)
        variance = shared[:, order].sum(axis=1, keepdims=True) + 2 * shared + cuts.residuals.diagonal(0, 1, 2)
        blur = cuts.blur(variance, cuts.slopes[:, order].sum(axis=1, keepdims=True) + cuts.slopes)
        blur[order] = np.inf
        order.append(int(blur.argmin()))
    return tuple(order)


def swap_changes(cuts: Cuts, plan: StagePlan, opening: int, length: float) -> Array:
    """What swapping positions a < b would add to the blur at stages around `length`; infinite if it is pointless."""
    order = list(plan.order)
    slopes, residuals = cuts.slopes[:, order], cuts.residuals[:, order][:, :, order]
    own = residuals.diagonal(0, 1, 2)
    changes = np.zeros((len(order), len(order)))
    for stage in np.unique(np.rint(np.linspace(0.3, 2.2, 12) * length).clip(plan.earliest, plan.horizon).astype(int)):
        shared = residuals[:, :stage].sum(axis=1)
        variance, slope = shared[:, :stage].sum(axis=1), slopes[:, :stage].sum(axis=1)
        leaving, joining = (own - 2 * shared)[:, :stage, None], (own + 2 * shared)[:, None, stage:]
        swapped = cuts.blur(
            variance[:, None, None] + leaving + joining - 2 * residuals[:, :stage, stage:],
            slope[:, None, None] - slopes[:, :stage, None] + slopes[:, None, stage:],
        )
        weight = np.exp(-0.5 * ((stage - 1.2 * length) / (0.55 * length)) ** 2)
        changes[:stage, stage:] += weight * (swapped - cuts.blur(variance, slope))
    first, second = np.indices(changes.shape)
    matters = (opening <= first) & (first < second) & (first < plan.horizon) & (second >= plan.earliest)
    return np.where(matters, changes, np.inf)


def swap(plan: StagePlan, pair: int) -> StagePlan:
    order = list(plan.order)
    first, second = divmod(int(pair), len(order))
    order[first], order[second] = order[second], order[first]
    return plan._replace(order=tuple(order))


def sharpen(cuts: Cuts, plan: StagePlan, opening: int, length: float) -> StagePlan:
    """The order with the least blur for interviews of about this length, as far as single swaps find."""
    for _ in range(2 * len(plan.order)):
        changes = swap_changes(cuts, plan, opening, length)
        if changes.min() > -1e-9:
            break
        plan = swap(plan, int(changes.argmin()))
    return plan


def polish(cost_of: PlanCosts, cuts: Cuts, plan: StagePlan, length: float) -> StagePlan:
    """Keep each swap that lowers the true cost."""
    cost = cost_of(plan)
    tries = STAGES_TO_TRY // (plan.horizon - plan.earliest + 4)
    improved = True
    while improved and tries > 0:
        changes = swap_changes(cuts, plan, len(cost_of.problem.opening), length).ravel()
        improved = False
        for pair in np.argsort(changes, kind="stable")[: min(tries, np.isfinite(changes).sum())]:
            tries -= 1
            swapped = swap(plan, pair)
            if (lower := cost_of(swapped)) < cost * (1 - 1e-4):
                plan, cost, improved = swapped, lower, True
    return plan
