"""Agreement between a truth and a result, with 95% intervals.

Classes are the codes 0, 1, 2, ... with -1 for none; numbers are floats with NaN for none. A figure that the data cannot
give, such as the sensitivity for a class that nobody has, is None. Under a `design`, figures are weighted and their
intervals allow for the weights and the clusters, while counts stay counts of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...study.design import PLAIN, Design
from .kappa import Kappa, kappa, ordered_kappas
from .significance import Z, binomial_tail
from .survey import Interval, Linearised, critical_t, effective_size, from_gradient, linear_mean


@dataclass(frozen=True)
class Proportion:
    """`count` of `total` rows. Under a design, `effective` is how many independent rows would be as precise."""

    value: float | None
    low: float | None
    high: float | None
    count: int
    total: int
    effective: float | None = field(default=None, repr=False)

    @property
    def interval(self) -> Interval:
        return None if self.low is None or self.high is None else (self.low, self.high)


@dataclass(frozen=True)
class Rates:
    """One class, or one rule, against everything else."""

    accuracy: Proportion
    sensitivity: Proportion
    specificity: Proportion
    ppv: Proportion
    npv: Proportion
    f1: Proportion


@dataclass(frozen=True)
class ClassFigures:
    """`n` counts those with a truth and a result. `confusion` has a row for each true class.

    `weighted_kappa` has the linear and the quadratic kappa of ordered classes. `confusion_shares` has each cell's share
    of the weight, if rows have weights.
    """

    n: int
    no_result: int
    accuracy: float | None
    accuracy_interval: Interval
    accuracy_counting_no_result: float | None
    kappa: float | None
    kappa_interval: Interval
    no_information_rate: float | None
    p_above_no_information: float | None
    confusion: list[list[int]]
    no_result_by_class: list[int]
    classes: dict[str, Rates]
    weighted_kappa: dict[str, Kappa] | None = None
    confusion_shares: list[list[float]] | None = None


@dataclass(frozen=True)
class NumberFigures:
    """`bias` is the mean of result less truth."""

    n: int
    no_result: int
    r: float | None
    r_interval: Interval
    mae: float | None
    rmse: float | None
    bias: float | None
    mae_interval: Interval = None
    rmse_interval: Interval = None
    bias_interval: Interval = None


@dataclass(frozen=True)
class Mean:
    value: float | None
    interval: Interval
    sd: float | None


def wilson(value: float, size: float, critical: float = Z) -> tuple[float, float]:
    """Wilson's interval, which stays honest near 0 and 1."""
    square = critical * critical
    centre = (value * size + square / 2) / (size + square)
    reach = critical * math.sqrt(max(size * value * (1 - value), 0) + square / 4) / (size + square)
    return centre - reach if value else 0.0, centre + reach if value < 1 else 1.0


def proportion(count: int, total: int) -> Proportion:
    count, total = int(count), int(total)
    if not total:
        return Proportion(None, None, None, count, total)
    return Proportion(count / total, *wilson(count / total, total), count, total)


def share(marked: np.ndarray, among: np.ndarray | None = None, design: Design = PLAIN) -> Proportion:
    """The share of the rows `among`, by default all, that are `marked`."""
    among = np.ones(len(marked), dtype=bool) if among is None else among
    count, total = int(np.count_nonzero(marked & among)), int(np.count_nonzero(among))
    if design.plain or not total:
        return proportion(count, total)
    found = linear_mean(marked, among, design)
    value, df, size = 1.0 if count == total else found.value, found.df, effective_size(found)
    low, high = wilson(value, size, critical_t(df)) if df > 0 else (None, None)
    return Proportion(value, low, high, count, total, size)


def mean(values: np.ndarray, design: Design = PLAIN) -> Mean:
    """Of the values that are not NaN. The variance is that of survey's `svyvar`."""
    known = ~np.isnan(values)
    if not (n := int(known.sum())):
        return Mean(None, None, None)
    found = linear_mean(values, known, design)
    variance = linear_mean((values - found.value) ** 2, known, design).value
    return Mean(found.value, found.interval(), math.sqrt(variance * n / (n - 1)) if n > 1 else None)


def f1_score(overlap: Proportion) -> Proportion:
    """F1 is 2J / (1 + J) for the plain proportion J = TP / (TP + FP + FN), so J's interval carries over."""
    ends = [None if j is None else 2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high)]
    return Proportion(ends[0], ends[1], ends[2], 2 * overlap.count, overlap.count + overlap.total)


def one_against_rest(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return Rates(
        accuracy=proportion(tp + tn, tp + fp + fn + tn),
        sensitivity=proportion(tp, tp + fn),
        specificity=proportion(tn, tn + fp),
        ppv=proportion(tp, tp + fp),
        npv=proportion(tn, tn + fn),
        f1=f1_score(proportion(tp, tp + fp + fn)),
    )


def rates_of(has: np.ndarray, called: np.ndarray, among: np.ndarray, design: Design = PLAIN) -> Rates:
    """The rates of a test that marks some rows as `called`, for a condition that marks some as `has`."""
    return Rates(
        accuracy=share(has == called, among, design),
        sensitivity=share(called, among & has, design),
        specificity=share(~called, among & ~has, design),
        ppv=share(has, among & called, design),
        npv=share(~has, among & ~called, design),
        f1=f1_score(share(has & called, among & (has | called), design)),
    )


def confusion(truth: ArrayLike, predicted: ArrayLike, classes: int, weights: np.ndarray | None = None) -> np.ndarray:
    truth, predicted = np.asarray(truth, dtype=np.int64), np.asarray(predicted, dtype=np.int64)
    both = (truth >= 0) & (predicted >= 0)
    cells = truth[both] * classes + predicted[both]
    return np.bincount(cells, None if weights is None else weights[both], classes**2).reshape(classes, classes)


def class_figures(
    truth: ArrayLike, predicted: ArrayLike, classes: Sequence[str], design: Design = PLAIN, ordered: bool = False
) -> ClassFigures:
    """`ordered` classes run from least to most."""
    truth, predicted = np.asarray(truth, dtype=np.int64), np.asarray(predicted, dtype=np.int64)
    both, right = (truth >= 0) & (predicted >= 0), truth == predicted
    matrix, weighted = (confusion(truth, predicted, len(classes), weights) for weights in (None, design.scaled))
    unscored = np.bincount(truth[(truth >= 0) & (predicted < 0)], minlength=len(classes))
    n, accuracy = int(matrix.sum()), share(right, both, design)
    largest, above = None, None
    if n:
        commonest = int(weighted.sum(axis=1).argmax())
        largest = float(weighted[commonest].sum() / weighted.sum())
        if design.plain:
            above = binomial_tail(accuracy.count, n, largest)
        else:
            above = _one_sided(linear_mean(1.0 * right - (truth == commonest), both, design))
    agreement = kappa(truth, predicted, weighted, design)
    return ClassFigures(
        n=n,
        no_result=int(unscored.sum()),
        accuracy=accuracy.value,
        accuracy_interval=accuracy.interval,
        accuracy_counting_no_result=share(right, truth >= 0, design).value,
        kappa=agreement.value,
        kappa_interval=agreement.interval,
        no_information_rate=largest,
        p_above_no_information=above,
        confusion=matrix.tolist(),
        no_result_by_class=unscored.tolist(),
        classes={name: rates_of(truth == code, predicted == code, both, design) for code, name in enumerate(classes)},
        weighted_kappa=ordered_kappas(truth, predicted, weighted, design) if ordered and len(classes) > 2 else None,
        confusion_shares=(weighted / weighted.sum()).tolist() if n and design.weights is not None else None,
    )


def _one_sided(gain: Linearised) -> float | None:
    p = gain.test().p
    return None if p is None else p / 2 if gain.value > 0 else 1 - p / 2


def mean_and_sd(values: np.ndarray | Sequence[float | None]) -> tuple[float | None, float | None]:
    """Of the values that are not None."""
    known = values if isinstance(values, np.ndarray) else np.array([value for value in values if value is not None])
    return float(known.mean()) if len(known) else None, float(known.std(ddof=1)) if len(known) > 1 else None


def correlation(xs: np.ndarray, ys: np.ndarray, design: Design = PLAIN) -> tuple[float | None, Interval]:
    """Pearson's r over the rows that have both, with an interval on Fisher's scale."""
    both = ~np.isnan(xs) & ~np.isnan(ys)
    if (n := int(both.sum())) < 2 or np.ptp(xs[both]) == 0 or np.ptp(ys[both]) == 0:
        return None, None
    xs, ys = (values - linear_mean(values, both, design).value for values in (xs, ys))
    xs, ys = (values / math.sqrt(linear_mean(values**2, both, design).value) for values in (xs, ys))
    r = min(max(linear_mean(xs * ys, both, design).value, -1.0), 1.0)
    found = from_gradient(r, xs * ys - r * (xs**2 + ys**2) / 2, both, design)
    if n <= 3 or found.df < 1:
        return r, None
    if 1 - abs(r) < 1e-14:
        exact = math.copysign(1, r)
        return exact, (exact, exact)
    reach = Z / math.sqrt(n - 3) if design.plain else critical_t(found.df) * found.se / (1 - r * r)
    return r, (math.tanh(math.atanh(r) - reach), math.tanh(math.atanh(r) + reach))


def number_figures(truth: ArrayLike, predicted: ArrayLike, design: Design = PLAIN) -> NumberFigures:
    truth, predicted = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    errors = predicted - truth
    both = ~np.isnan(errors)
    n, no_result = int(both.sum()), int((~np.isnan(truth) & ~both).sum())
    if not n:
        return NumberFigures(0, no_result, None, None, None, None, None)
    r, interval = correlation(truth, predicted, design)
    absolute, squared, signed = (linear_mean(values, both, design) for values in (np.abs(errors), errors**2, errors))
    ends = squared.interval(low=0)
    return NumberFigures(
        n=n,
        no_result=no_result,
        r=r,
        r_interval=interval,
        mae=absolute.value,
        rmse=math.sqrt(squared.value),
        bias=signed.value,
        mae_interval=absolute.interval(low=0),
        rmse_interval=ends and (math.sqrt(ends[0]), math.sqrt(ends[1])),
        bias_interval=signed.interval(),
    )
