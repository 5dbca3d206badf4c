"""The figures of a scale's items and totals, and the tests of their differences between groups."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..study.design import Design
from ..study.items import KeyedSum, ScaleAnswers
from ..words import mean_sd, number_text, percent, with_interval
from .statistics.metrics import mean, mean_and_sd, share
from .statistics.significance import Significance, two_proportions, welch
from .statistics.survey import Interval, from_gradient, linear_mean

MOST_SCALE_POINTS = 11


@dataclass
class ItemFigures:
    """`rest_r` and `alpha_without` are within the item's narrowest scale, on the rows that are complete in it.

    `counts` and `shares` are of each answer. The intervals are given under a design.
    """

    n: int
    missing: int
    endorsed: int
    endorsed_share: float | None
    mean: float | None
    sd: float | None
    counts: dict[str, int] | None
    shares: dict[str, float] | None
    endorsed_interval: Interval = None
    mean_interval: Interval = None
    rest_r: float | None = None
    alpha_without: float | None = None

    def endorsed_text(self) -> str:
        return f"{self.endorsed:,} ({percent(self.endorsed_share)})" if self.n else "0"


@dataclass
class Reliability:
    """A total's figures, on the rows that are `complete` in its items."""

    complete: int
    alpha: float | None = None
    alpha_interval: Interval = None
    total_mean: float | None = None
    total_sd: float | None = None
    total_interval: Interval = None

    def cells(self) -> list[object]:
        total = mean_sd(self.total_mean, self.total_sd, 2)
        return [self.complete, total, with_interval(self.alpha, self.alpha_interval)]


@dataclass(kw_only=True)
class ScaleSummary(Reliability):
    """`scales` has each of an instrument's totals. The summary's own is the only one, or that of all the items.

    `missing_items` counts rows by how many items they lack.
    """

    n: int
    missing_items: dict[int, int]
    items: dict[str, ItemFigures]
    scales: dict[str, Reliability]


@dataclass
class GroupDifference:
    """`group` less `against`: z for endorsement and Welch's t for means, or under a design its t for both.

    With no `item` it is of a `scale`'s total.
    """

    item: str | None
    group: str
    against: str
    endorsement: Significance
    mean: Significance
    scale: str | None = None


def differences(groups: dict[str, ScaleSummary], group: str, against: str) -> Iterator[GroupDifference]:
    for name, one in groups[group].items.items():
        two = groups[against].items[name]
        endorsement = two_proportions(one.endorsed, one.n, two.endorsed, two.n)
        means = welch((one.mean, one.sd, one.n), (two.mean, two.sd, two.n))
        yield GroupDifference(name, group, against, endorsement, means)
    for name in groups[group].scales:
        totals = groups[group].scales[name], groups[against].scales[name]
        means = welch(*((total.total_mean, total.total_sd, total.complete) for total in totals))
        yield GroupDifference(None, group, against, Significance(), means, name)


def designed_differences(
    answers: ScaleAnswers, endorsed: np.ndarray, pair: dict[str, np.ndarray], design: Design
) -> Iterator[GroupDifference]:
    (group, first), (against, second) = pair.items()

    def test(values: np.ndarray, known: np.ndarray) -> Significance:
        if not (first & known).any() or not (second & known).any():
            return Significance()
        one, other = linear_mean(values, first & known, design), linear_mean(values, second & known, design)
        return (one - other).test() if min(one.df, other.df) > 0 else Significance()

    for name, column, marked in zip(answers.names, answers.values.T, endorsed.T, strict=True):
        yield GroupDifference(name, group, against, test(marked, ~np.isnan(column)), test(column, ~np.isnan(column)))
    for name, total in answers.sums.items():
        yield GroupDifference(
            None, group, against, Significance(), test(total.points.sum(axis=1), total.complete), name
        )


def take_rows(values: np.ndarray, rows: Any) -> np.ndarray:
    """Each column stays together in memory, which makes sums over it several times faster."""
    return np.asfortranarray(values) if rows.all() else values.T.compress(rows, axis=1).T


def item_figures(column: np.ndarray, endorsed: np.ndarray, design: Design) -> ItemFigures:
    answered = ~np.isnan(column)
    given, endorsement = column[answered], share(endorsed, answered, design)
    codes, counts = np.unique(given, return_counts=True)
    found = ItemFigures(
        len(given), len(column) - len(given), endorsement.count, endorsement.value, *mean_and_sd(given), None, None
    )
    if len(codes) <= MOST_SCALE_POINTS and (codes == codes.round()).all():
        weights, names = design.take(answered).scaled, [number_text(code) for code in codes]
        totals = counts if weights is None else np.bincount(np.searchsorted(codes, given), weights)
        found.counts = dict(zip(names, counts.tolist(), strict=True))
        found.shares = dict(zip(names, (totals / len(given)).tolist(), strict=True))
    if not design.plain:
        average = mean(column, design)
        found.mean, found.sd, found.mean_interval = average.value, average.sd, average.interval
        found.endorsed_interval = endorsement.interval
    return found


def summarise(answers: ScaleAnswers, rows: np.ndarray, endorsed: np.ndarray, design: Design) -> ScaleSummary:
    values, own = take_rows(answers.values, rows), design.take(rows)
    missing = np.isnan(values)
    columns = zip(answers.names, values.T, take_rows(endorsed, rows).T, strict=True)
    items = {name: item_figures(column, marked, own) for name, column, marked in columns}
    lacking = {count: n for count, n in enumerate(np.bincount(missing.sum(axis=1)).tolist()) if n}
    widest_first = sorted(answers.sums, key=lambda name: -len(answers.sums[name].items))
    measured = {name: reliability(answers.sums[name], rows, items, design) for name in widest_first}
    scales = {name: measured[name] for name in answers.sums}
    is_whole = len(scales) == 1 or answers.sums[widest_first[0]].items == answers.names
    whole = scales[widest_first[0]] if is_whole else Reliability(lacking.get(0, 0))
    return ScaleSummary(**vars(whole), n=len(values), missing_items=lacking, items=items, scales=scales)


def reliability(total: KeyedSum, rows: np.ndarray, items: dict[str, ItemFigures], design: Design) -> Reliability:
    """Also gives each of the total's `items` its figures against the rest."""
    complete = take_rows(total.points, rows & total.complete)
    n, k = complete.shape
    design = design.take(rows & total.complete)
    weights = design.weights_of(n)
    centred = complete - weights @ complete / max(n, 1)
    products = (centred.T if design.weights is None else centred.T * weights) @ centred
    variances, with_total = products.diagonal(), products.sum(axis=1)
    total_variance = float(with_total.sum())
    rest_variances = total_variance - 2 * with_total + variances
    for place, name in enumerate(total.items):
        if name not in items:
            continue
        item, spread = items[name], variances[place] * rest_variances[place]
        item.rest_r = float((with_total - variances)[place] / np.sqrt(spread)) if k > 1 and spread > 1e-12 else None
        item.alpha_without = alpha(k - 1, variances.sum() - variances[place], rest_variances[place])
    whole = alpha(k, variances.sum(), total_variance)
    totals = complete.sum(axis=1) + total.constant
    if design.plain:
        return Reliability(n, whole, feldt(whole, n, k), *mean_and_sd(totals))
    interval, average = None, mean(totals, design)
    if whole is not None:
        ratio = variances.sum() / total_variance
        gradient = (ratio * centred.sum(axis=1) ** 2 - (centred**2).sum(axis=1)) * k / (k - 1) * n / total_variance
        interval = from_gradient(whole, gradient, np.ones(n, dtype=bool), design).interval(high=1)
    return Reliability(n, whole, interval, average.value, average.sd, average.interval)


def alpha(items: int, item_variances: float, total_variance: float) -> float | None:
    """Cronbach's."""
    if items < 2 or total_variance <= 1e-12:
        return None
    return float(items / (items - 1) * (1 - item_variances / total_variance))


def feldt(value: float | None, n: int, items: int) -> Interval:
    """Feldt's 95% interval for alpha."""
    from scipy.special import fdtri

    if value is None:
        return None
    low, high = 1 - (1 - value) * fdtri(n - 1, (n - 1) * (items - 1), [0.975, 0.025])
    return float(low), float(high)
