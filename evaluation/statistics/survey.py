"""Intervals that allow for weights and clusters, by Taylor linearisation as in R's survey package.

A figure's error is close to a sum over the rows of each row's `influence`. Clusters are sampled independently, so the
variance is that of the clusters' totals.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...study.design import Design
from .significance import Interval, Significance


@dataclass(frozen=True)
class Linearised:
    """A figure from the rows marked in `among`. `influence` has an entry for every row of the design."""

    value: float
    influence: np.ndarray
    among: np.ndarray
    design: Design

    def __sub__(self, other: Linearised) -> Linearised:
        influence = self.influence - other.influence
        return Linearised(self.value - other.value, influence, self.among | other.among, self.design)

    @property
    def df(self) -> int:
        return degrees_of_freedom(self.among, self.design)

    @property
    def se(self) -> float:
        return math.sqrt(covariance(self.influence[:, None], self.design).item())

    def interval(self, low: float = -math.inf, high: float = math.inf) -> Interval:
        """Student's interval, cut to what is possible. One cluster gives none."""
        if (df := self.df) < 1:
            return None
        reach = se * critical_t(df) if (se := self.se) else 0.0  # What never varies need not wait for scipy to load.
        return max(self.value - reach, low), min(self.value + reach, high)

    def test(self) -> Significance:
        """Against zero, two-sided."""
        from scipy.special import stdtr

        df, se = self.df, self.se
        if df < 1 or se < 1e-12:
            return Significance()
        return Significance(self.value / se, float(2 * stdtr(df, -abs(self.value) / se)))


def critical_t(df: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(df, 0.975))


def degrees_of_freedom(among: np.ndarray, design: Design) -> int:
    """One less than the clusters, or else the rows, that have a part in a figure."""
    return int(np.count_nonzero(among if design.clusters is None else np.bincount(design.clusters[among]))) - 1


def unit_totals(values: np.ndarray, design: Design) -> np.ndarray:
    """Each column's total in each cluster."""
    if design.clusters is None:
        return values
    return np.column_stack([np.bincount(design.clusters, column) for column in values.T])


def covariance(influences: np.ndarray, design: Design) -> np.ndarray:
    """Of several figures, each with a column of influences that add up to zero."""
    totals, units = unit_totals(influences, design), design.units or len(influences)
    return totals.T @ totals * units / max(units - 1, 1)


def linear_mean(values: np.ndarray, among: np.ndarray, design: Design) -> Linearised:
    """At least one row must be `among` them. The other rows' values may be NaN."""
    weights = design.weights_of(len(among)) * among
    values = np.where(among, values, 0.0)
    value = float(weights @ values / weights.sum())
    return Linearised(value, weights * (values - value) / weights.sum(), among, design)


def from_gradient(value: float, gradient: np.ndarray, among: np.ndarray, design: Design) -> Linearised:
    """A smooth function of means, given the change that each row's own values make to it."""
    return Linearised(value, linear_mean(gradient, among, design).influence, among, design)


def effective_size(share: Linearised) -> float:
    """The independent rows that would give a share as precisely.

    A share of 0 or 1 has no variance to go by, so each cluster then counts as one row with its total weight.
    """
    if (se := share.se) > 1e-12:
        return share.value * (1 - share.value) / se**2
    weights = unit_totals((share.design.weights_of(len(share.among)) * share.among)[:, None], share.design)
    return float(weights.sum() ** 2 / (weights**2).sum())
