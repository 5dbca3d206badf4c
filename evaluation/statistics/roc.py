"""How well a score separates those with a condition from those without. The area is that of higher scores."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...study.design import PLAIN, Design
from .metrics import Rates, one_against_rest, rates_of
from .significance import Significance, Z, normal_test
from .survey import Interval, Linearised, linear_mean

MOST_CUTOFFS = 200


@dataclass(frozen=True)
class Cutoff(Rates):
    """The rates of calling a score of `cutoff`, and any beyond it, positive."""

    cutoff: float
    youden: float


@dataclass(frozen=True)
class Roc:
    """`best_cutoff` has the largest Youden index. Past MOST_CUTOFFS scores, `cutoffs` is an even sample with it.

    A score at or above a cut-off is positive, or with `at_or_below` one at or below it.
    """

    n: int
    positives: int
    auc: float | None
    auc_interval: Interval
    best_cutoff: float | None
    cutoffs: list[Cutoff]
    at_or_below: bool = False

    def curve(self) -> tuple[list[float], list[float]]:
        """False and true positive rates of calling higher scores positive, from the strictest cut-off to the laxest."""
        cuts = self.cutoffs[::-1]
        points = np.array([(0, 0), *((1 - (cut.specificity.value or 0), cut.sensitivity.value or 0) for cut in cuts)])
        false_positives, true_positives = (1 - points[::-1] if self.at_or_below else points).T.tolist()
        return false_positives, true_positives

    def calls(self, scores: np.ndarray) -> np.ndarray:
        """Which scores are positive at the best cut-off."""
        return scores <= self.best_cutoff if self.at_or_below else scores >= self.best_cutoff


def tally(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores in rising order, each row's place among them, and the cases and the controls at each."""
    values, places = np.unique(scores, return_inverse=True)
    cases, controls = (
        np.bincount(places[kind], None if weights is None else weights[kind], len(values))
        for kind in (positive, ~positive)
    )
    return values, places, cases, controls


def linear_area(scores: np.ndarray, positive: np.ndarray, among: np.ndarray, design: Design) -> Linearised | None:
    """The chance that a case outscores a control, ties counting half. None without both."""
    has, lacks = among & positive, among & ~positive
    if not has.any() or not lacks.any():
        return None
    _, places, cases, controls = tally(np.where(among, scores, 0), positive, design.weights_of(len(among)) * among)
    # For each respondent, the share of the other kind that the score orders rightly against them.
    placements = np.where(positive, share_below(controls)[places], 1 - share_below(cases)[places])
    of_cases, of_controls = linear_mean(placements, has, design), linear_mean(placements, lacks, design)
    return Linearised(of_cases.value, of_cases.influence + of_controls.influence, among, design)


def share_below(counts: np.ndarray) -> np.ndarray:
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def delong_error(area: Linearised, positive: np.ndarray) -> float:
    """DeLong takes the numbers of cases and of controls as fixed."""
    parts = (area.influence[kind] for kind in (positive, ~positive))
    return math.sqrt(sum(part @ part * len(part) / (len(part) - 1) for part in parts))


def area_with_interval(
    scores: np.ndarray, positive: np.ndarray, design: Design = PLAIN
) -> tuple[float | None, Interval]:
    area = linear_area(scores, positive, np.ones(len(scores), dtype=bool), design)
    if area is None or min(positive.sum(), (~positive).sum()) < 2:
        return area.value if area else None, None
    if not design.plain:
        return area.value, area.interval(0, 1)
    reach = Z * delong_error(area, positive)
    return area.value, (max(area.value - reach, 0.0), min(area.value + reach, 1.0))


def compare_areas(first: np.ndarray, second: np.ndarray, positive: np.ndarray, design: Design = PLAIN) -> Significance:
    """DeLong's test of two scores of the same respondents."""
    one, other = (linear_area(scores, positive, np.ones(len(scores), dtype=bool), design) for scores in (first, second))
    if one is None or other is None or min(positive.sum(), (~positive).sum()) < 2:
        return Significance()
    gap = one - other
    if not design.plain:
        return gap.test()
    error = delong_error(gap, positive)
    return normal_test(gap.value / error) if error > 1e-12 else Significance()


def roc(scores: ArrayLike, positive: ArrayLike, design: Design = PLAIN, at_or_below: bool | None = None) -> Roc:
    """NaN scores are left out. By default cut-offs are `at_or_below` if lower scores point to the condition."""
    scores, positive = np.asarray(scores, dtype=float), np.asarray(positive, dtype=bool)
    scored = ~np.isnan(scores)
    scores, positive, design = scores[scored], positive[scored], design.take(scored)
    if positive.all() or not positive.any():
        return Roc(len(scores), int(positive.sum()), None, None, None, [])
    area, interval = area_with_interval(scores, positive, design)
    at_or_below = (area or 0) < 0.5 - 1e-12 if at_or_below is None else at_or_below
    sign = -1 if at_or_below else 1
    values, _, cases, controls = tally(sign * scores, positive, design.scaled)
    tp, fp = np.cumsum(cases[::-1])[::-1], np.cumsum(controls[::-1])[::-1]
    m, n, everyone = tp[0], fp[0], np.ones(len(scores), dtype=bool)
    best = int(np.argmax(tp * n - fp * m))

    def rates(at: int) -> Rates:
        if design.plain:
            return one_against_rest(tp[at], fp[at], m - tp[at], n - fp[at])
        return rates_of(positive, sign * scores >= values[at], everyone, design)

    kept = np.linspace(0, len(values) - 1, min(len(values), MOST_CUTOFFS)).round().astype(int)
    cutoffs = [
        Cutoff(**vars(rates(at)), cutoff=float(sign * values[at]), youden=float(tp[at] / m - fp[at] / n))
        for at in sorted({*kept.tolist(), best})
    ]
    return Roc(len(scores), int(positive.sum()), area, interval, float(sign * values[best]), cutoffs, at_or_below)
