"""A score estimated from a fixed few of its items, as a straight line in their sum.

The items are those whose sum correlates best with the full score: added one at a time, then swapped while that helps.
"""

from itertools import product

import numpy as np

from ....errors import InputError
from ....grammar import syntax
from ...drafting.withholding import all_written
from ..form.summands import running_sum
from ..form.target import Target, tabulate
from ..search.problem import Array, Problem
from .writer import Writer

DIGITS = 4


def add_estimate(writer: Writer, target: Target, training: Problem, count: int) -> None:
    """`training.truth` has the full form's score. The `count` includes the questions that every form must ask."""
    truth, weights, required = training.truth, training.weights, writer.form.required
    if not np.ptp(truth):
        raise InputError(f"too little data: every training row has the same {target.name}")
    forced = [at for at, each in enumerate(target.summed) if each in required]
    chosen = best_items(training.scored, truth, weights, forced, count - len(required) + len(forced))
    parts, starts = zip(*(target.summands[at].written() for at in chosen), strict=True)
    unit, start = float(target.summands[0].unit), float(sum(starts))
    totals = start + unit * training.scored[chosen].sum(axis=0)
    covariance = np.cov(totals, truth, aweights=weights)
    slope = float(f"{covariance[0, 1] / max(covariance[0, 0], 1e-9):.{DIGITS}g}")
    # Places enough for a tenth of the score's spread.
    places = max(0, 1 - int(np.floor(np.log10(truth.std()))))
    if any(target.name in each.leaders for each in writer.form.followers) and not (truth % 1).any():
        places = 0  # Rules on a whole score need not cover the numbers in between.
    intercept = round(training.mean(truth - slope * totals), places + 1)
    total = target.blanks.total(list(parts), target.blanks.last(len(parts), len(target.summands)))
    scaled = syntax.Arithmetic((syntax.number(abs(slope)), total), ("*",))
    line = syntax.Arithmetic((syntax.number(intercept), scaled), ("-" if slope < 0 else "+",))
    estimate: syntax.Expression = syntax.Call("ROUND", (line, syntax.number(places)))
    ends = intercept + slope * (start + unit * np.array([0, sum(target.summands[at].points[-1] for at in chosen)]))
    low, high = score_range(target)
    for function, bound, crossed in (("MAX", low, ends.min() < low), ("MIN", high, ends.max() > high)):
        if crossed:
            estimate = syntax.Call(function, (syntax.number(f"{bound:.10g}"), estimate))
    score = syntax.Define(
        "SCORE", syntax.Name(target.name), estimate, target.result.caption, above=("", "An estimate.")
    )
    score.only_if, score.optional = all_written(target.whom_for), target.result.optional
    read = [target.summed[at] for at in chosen]
    writer.opening += read
    writer.add_result(target, [score], read)


def best_items(points: Array, truth: Array, weights: Array, forced: list[int], count: int) -> list[int]:
    covariance = np.cov(np.vstack([points, truth]), aweights=weights)

    def fit(items: list[int]) -> float:
        return covariance[-1, items].sum() ** 2 / max(covariance[np.ix_(items, items)].sum(), 1e-9)

    chosen = list(forced)
    while len(chosen) < count:
        chosen = max(([*chosen, item] for item in range(len(points)) if item not in chosen), key=fit)
    while True:
        swaps = product(range(len(forced), count), (item for item in range(len(points)) if item not in chosen))
        best = max(([*chosen[:at], item, *chosen[at + 1 :]] for at, item in swaps), key=fit, default=chosen)
        if fit(best) <= fit(chosen) * (1 + 1e-9):
            return sorted(chosen)
        chosen = best


def score_range(target: Target) -> tuple[float, float]:
    """The least and most that a score of one sum can be; otherwise unbounded."""
    found = running_sum(target.program, target.result)
    if not found.single or found.summands != target.summands:
        return -np.inf, np.inf
    scores = tabulate(target)
    return float(scores.min()), float(scores.max())
