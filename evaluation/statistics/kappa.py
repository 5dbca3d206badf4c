"""Cohen's kappa, plain and weighted."""

import math
from dataclasses import dataclass

import numpy as np

from ...study.design import Design
from .significance import Z
from .survey import Interval, from_gradient


@dataclass(frozen=True)
class Kappa:
    value: float | None = None
    interval: Interval = None


def kappa(
    truth: np.ndarray, predicted: np.ndarray, totals: np.ndarray, design: Design, credit: np.ndarray | None = None
) -> Kappa:
    """`totals` is the weighted confusion table, and `credit` how far each of its cells counts as agreement.

    For a plain design the variance is the large-sample one of Fleiss, Cohen and Everitt.
    """
    if not totals.any():
        return Kappa()
    credit = np.eye(len(totals)) if credit is None else credit
    shares = totals / totals.sum()
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    chance = float(rows @ credit @ columns)
    if chance >= 1 - 1e-12:
        return Kappa()
    value = (float((shares * credit).sum()) - chance) / (1 - chance)
    gradient = (credit - np.add.outer(credit @ columns, rows @ credit) * (1 - value)) / (1 - chance)
    if not design.plain:
        found = from_gradient(value, gradient[truth, predicted], (truth >= 0) & (predicted >= 0), design)
        return Kappa(value, found.interval(-1, 1))
    spread = (shares * (gradient - (shares * gradient).sum()) ** 2).sum()
    reach = Z * math.sqrt(spread / totals.sum())
    return Kappa(value, (max(value - reach, -1.0), min(value + reach, 1.0)))


def ordered_kappas(truth: np.ndarray, predicted: np.ndarray, totals: np.ndarray, design: Design) -> dict[str, Kappa]:
    """A near miss earns credit, which falls with the distance between the classes or with its square."""
    places = np.linspace(0, 1, len(totals))
    distance = np.abs(np.subtract.outer(places, places))
    return {
        "linear": kappa(truth, predicted, totals, design, 1 - distance),
        "quadratic": kappa(truth, predicted, totals, design, 1 - distance**2),
    }
