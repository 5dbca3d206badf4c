"""Proportional odds regression. With two categories it is logistic regression."""

from dataclasses import dataclass

import numpy as np

from ...study.design import Design
from .significance import Significance, Z, chi_square_tail
from .survey import Interval, covariance, critical_t, degrees_of_freedom

MOST_STEPS = 60


@dataclass
class OrdinalFit:
    """The log odds of category k or above are `intercepts[k - 1]` plus the `slopes` times the features.

    `covariance` is of the slopes and then the intercepts. `df` is None for a plain design, whose errors are normal.
    """

    slopes: np.ndarray
    intercepts: np.ndarray
    log_likelihood: float
    covariance: np.ndarray
    df: int | None

    def interval(self, place: int) -> Interval:
        if self.df is not None and self.df < 1:
            return None
        value = np.concatenate([self.slopes, self.intercepts])[place]
        reach = (Z if self.df is None else critical_t(self.df)) * np.sqrt(self.covariance[place, place])
        return float(value - reach), float(value + reach)

    def wald(self, places: range) -> Significance:
        """That some slopes are all zero. Under a design the chi-square over their number is taken as F."""
        from scipy.special import fdtrc

        slopes, spread = self.slopes[places], self.covariance[np.ix_(places, places)]
        if np.linalg.matrix_rank(spread) < len(places) or (self.df is not None and self.df < 1):
            return Significance()
        chi2 = float(slopes @ np.linalg.solve(spread, slopes))
        if self.df is None:
            return Significance(chi2, chi_square_tail(chi2, len(places)))
        return Significance(chi2, float(fdtrc(len(places), self.df, chi2 / len(places))))


def fit_ordinal(
    features: np.ndarray, answers: np.ndarray, design: Design, offset: np.ndarray | float = 0.0
) -> OrdinalFit | None:
    """By Newton's method. None if there is no maximum, as when a feature separates the answers."""
    from scipy.special import expit

    categories = np.unique(answers, return_inverse=True)[1]
    (rows, width), weights = features.shape, design.weights_of(len(features))
    at_least = np.cumsum(np.bincount(categories, weights)[::-1])[-2::-1] / weights.sum()
    if not len(at_least):
        return None
    # Each row's category lies between two cuts, each a linear function of the parameters or else infinite.
    cuts = np.eye(len(at_least) + 2)[:, 1:-1]
    lower, upper = np.hstack([features, cuts[categories]]), np.hstack([features, cuts[categories + 1]])
    lower_offset = np.where(categories == 0, np.inf, offset)
    upper_offset = np.where(categories == len(at_least), -np.inf, offset)

    def measure(parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood, and each row's chances of reaching its category and of passing it."""
        reaches, passes = expit(lower @ parameters + lower_offset), expit(upper @ parameters + upper_offset)
        return float(weights @ np.log(reaches - passes)) if (reaches > passes).all() else -np.inf, reaches, passes

    parameters = np.concatenate([np.zeros(width), np.log(at_least / (1 - at_least))])
    height, reaches, passes = measure(parameters)
    for _ in range(MOST_STEPS if height > -np.inf else 0):
        rise, fall = (share * (1 - share) / (reaches - passes) for share in (reaches, passes))
        scores = rise[:, None] * lower - fall[:, None] * upper
        information = (scores.T * weights) @ scores
        information -= (lower.T * (weights * rise * (1 - 2 * reaches))) @ lower
        information += (upper.T * (weights * fall * (1 - 2 * passes))) @ upper
        if not np.linalg.cond(information) < 1e12:
            return None
        step = np.linalg.solve(information, weights @ scores)
        if np.abs(step).max() < 1e-8:
            spread, df = np.linalg.inv(information), None
            if not design.plain:
                spread = covariance((scores * weights[:, None]) @ spread, design)
                df = degrees_of_freedom(np.ones(rows, dtype=bool), design) + 1 - len(parameters)
            return OrdinalFit(parameters[:width], parameters[width:], height, spread, df)
        for size in 0.5 ** np.arange(30):
            if (tried := measure(parameters + size * step))[0] >= height - 1e-12 * abs(height):
                parameters, (height, reaches, passes) = parameters + size * step, tried
                break
    return None
