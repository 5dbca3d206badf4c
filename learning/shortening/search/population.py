"""A fitted model of the respondents, to count on in place of the sample alone.

Stopping rules turn on rare events, which a thousand rows show badly. So each answer is regressed on all the others
(a dependency network), and real rows are redrawn from those regressions one answer at a time. The simulated
respondents keep the sample's skew and its clusters of related items, and fill the gaps between its rows.
"""

from dataclasses import dataclass

import numpy as np

from ....responses.cells import distinct_rows
from ....study.design import PLAIN, Design
from ...logistic_fit import LogisticFit, class_shares, fit_logistic
from .problem import Array, Problem

# Short forms err so rarely that it takes many respondents to see where, and theirs are cheap.
ANSWERS_TO_DRAW, LEAST_CHAINS, MOST_CHAINS = 720_000, 20_000, 80_000
SWEEPS = 2
MODEL_WORTH = 100_000  # The simulated respondents together weigh as much as this many real ones.
FOLDS = 5
GRID = 128


@dataclass(frozen=True, eq=False)
class Population:
    """Weighted respondents; the weights total 1. `severity` orders them by their likely outcome.

    `levels`, `scored` and `passed` have a row an item.
    """

    levels: Array
    scored: Array
    truth: Array
    weights: Array
    severity: Array
    passed: Array | None = None


def model_population(problem: Problem, random: np.random.Generator) -> Population:
    real, count = len(problem.levels), min(max(ANSWERS_TO_DRAW // problem.items, LEAST_CHAINS), MOST_CHAINS)
    parents = np.resize(random.permutation(real), count)
    if problem.design.weights is not None:
        parents = np.searchsorted(problem.weights.cumsum(), (np.arange(count) + 0.5) * real / count)
    simulated = redraw(problem.levels, [len(points) for points in problem.points], parents, random, problem.design)
    parents, passed = np.tile(parents, SWEEPS), None
    if problem.gate and problem.passed is not None:
        simulated, kept_back = problem.gate(simulated, parents)
        passed = np.concatenate([problem.passed, kept_back]).T
    levels = np.concatenate([problem.levels, simulated])
    weights = np.append(problem.weights, np.full(len(simulated), MODEL_WORTH / len(simulated)))
    truth = None
    if problem.judge:
        truth = np.concatenate([problem.truth, problem.judge(simulated, parents)])
    elif passed is None:
        first, pattern, _ = distinct_rows(levels)
        levels, weights = levels[first], np.bincount(pattern, weights)
    scored = problem.score(levels)
    severity = scored.sum(axis=0)
    if problem.bands is not None:
        truth = problem.bands[severity]
    elif truth is None:
        # Each respondent counts towards every diagnosis by its fitted chance, so that no state learns its noise.
        chances, severity = diagnose(problem, scored)
        copies = len(chances)
        truth, weights = np.repeat(problem.ranking, len(levels)), (chances * weights).ravel()
        levels, scored, severity = np.tile(levels, (copies, 1)), np.tile(scored, copies), np.tile(severity, copies)
        passed = None if passed is None else np.tile(passed, copies)
    return Population(np.ascontiguousarray(levels.T), scored, truth, weights / weights.sum(), severity, passed)


def fill_blanks(levels: Array, sizes: list[int], random: np.random.Generator, design: Design = PLAIN) -> Array:
    """Each level of -1 drawn from its regression on the row's other answers. It is for learning, never for scoring."""
    blank = levels < 0
    gapped, filled = np.flatnonzero(blank.any(axis=1)), levels
    if len(gapped):
        means = np.where(blank, 0, levels).sum(axis=0) / np.maximum((~blank).sum(axis=0), 1)
        leaning = np.where(blank, 0, levels - means).sum(axis=1) / np.maximum((~blank).sum(axis=1), 1)
        guesses = np.rint(means + leaning[:, None]).clip(0, np.array(sizes) - 1)
        filled = np.where(blank, guesses, levels).astype(levels.dtype)
        for _ in range(SWEEPS):
            filled[gapped] = redraw(filled, sizes, gapped, random, design, blank[gapped])[-len(gapped) :]
    return filled


def redraw(
    levels: Array,
    sizes: list[int],
    parents: Array,
    random: np.random.Generator,
    design: Design = PLAIN,
    only: Array | None = None,
) -> Array:
    """New respondents: the rows `parents` after each sweep of Gibbs sampling, of every answer or `only` some."""
    weights = design.weights_of(len(levels))
    means = weights @ levels / len(levels)
    units = np.arange(len(levels)) if design.clusters is None else np.unique(design.clusters, return_inverse=True)[1]
    slopes, predicted = regress_on_others(levels - means, weights, units % FOLDS)
    links = [fit_link(predicted[:, item], levels[:, item], size, weights) for item, size in enumerate(sizes)]
    centred = (levels - means).T.astype(np.float32).take(parents, axis=1)
    sweeps = []
    for _ in range(SWEEPS):
        for item in random.permutation(len(sizes)):
            low, step, reaching = links[item]
            cell = np.clip((slopes[item].astype(np.float32) @ centred - low) / step + 0.5, 0, GRID - 1).astype(int)
            drawn = (random.random(len(parents)) < reaching.take(cell, axis=1)).sum(axis=0, dtype=np.int8) - means[item]
            centred[item] = drawn if only is None else np.where(only[:, item], drawn, centred[item])
        sweeps.append(np.rint(centred.T + means).astype(levels.dtype))
    return np.concatenate(sweeps)


def regress_on_others(centred: Array, weights: Array, fold_of: Array) -> tuple[Array, Array]:
    """Each centred item's slopes on the others, and cross-validated predictions, which are as loose as new ones.

    The covariance is shrunk towards one common factor, as far as cross-validation finds best.
    """
    folds = [fold_of == fold for fold in range(FOLDS)]
    products = [(centred[rows].T * weights[rows]) @ centred[rows] for rows in folds]
    whole = np.sum(products, axis=0)

    def misfit(shrinkage: float) -> float:
        leftovers = [np.eye(len(whole)) - slopes_from(whole - product, shrinkage) for product in products]
        return sum(float(np.sum((left @ product) * left)) for left, product in zip(leftovers, products, strict=True))

    shrinkage = min((0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9), key=misfit)
    predicted = np.empty_like(centred)
    for rows, product in zip(folds, products, strict=True):
        predicted[rows] = centred[rows] @ slopes_from(whole - product, shrinkage).T
    return slopes_from(whole, shrinkage), predicted


def slopes_from(products: Array, shrinkage: float) -> Array:
    products = products + np.eye(len(products))  # An item that nobody endorsed still needs a variance.
    spread = np.sqrt(products.diagonal())
    correlation = products / np.outer(spread, spread)
    sizes, directions = np.linalg.eigh(correlation)
    one_factor = np.outer(directions[:, -1], directions[:, -1]) * (sizes[-1] - 1)
    np.fill_diagonal(one_factor, 1)
    precision = np.linalg.inv((1 - shrinkage) * correlation + shrinkage * one_factor) / np.outer(spread, spread)
    return np.eye(len(products)) - precision / precision.diagonal()[:, None]


def fit_link(predicted: Array, levels: Array, size: int, weights: Array) -> tuple[float, float, Array]:
    """A grid of predictions, as its start and step, and on it the chance of reaching each level above the lowest."""
    least, width = predicted.min(), max(np.ptp(predicted), 1e-3)
    grid = np.linspace(least - width / 4, least + width * 5 / 4, GRID)
    step = grid[1] - grid[0]
    cell = np.rint((predicted - grid[0]) / step).astype(int)
    reached = at_least(np.bincount(levels.astype(int) * GRID + cell, weights, size * GRID).reshape(size, GRID))
    standard = (grid - predicted.mean()) / max(predicted.std(), 1e-3)
    features = np.column_stack([np.ones(GRID), standard, *bends((grid - least) / width)])
    fit = fit_steps(features, reached[1:], reached[:-1], np.array([0.01, 0.1, 1, 1]))
    return float(grid[0]), float(step), class_shares(fit.weights @ features.T)[:, 1].cumprod(axis=0)


def bends(share: Array) -> tuple[Array, Array]:
    """Features that let a curve bend at the floor and the ceiling, where people give one answer throughout."""
    share = np.clip(share, 0, 1)
    return np.log(share + 0.03), np.log(1.03 - share)


def diagnose(problem: Problem, scored: Array) -> tuple[Array, Array]:
    """The chance of each outcome in `ranking` for new answers, and their mean log odds of a higher one.

    The model is logistic in the total, and an item's weight departs from the others' only as far as AIC allows.
    """
    totals = problem.scored.sum(axis=0)

    def features(points: Array) -> Array:
        total = (points.sum(axis=0) - totals.mean()) / max(totals.std(), 1e-3)
        items = (points.T - problem.scored.mean(axis=1)) / max(problem.scored.std(), 1e-3)
        share = (points.sum(axis=0) - totals.min()) / max(np.ptp(totals), 1)
        return np.column_stack([np.ones(len(total)), total, *bends(share), items])

    known = features(problem.scored)
    reached = at_least((problem.truth == problem.ranking[:, None]) * problem.weights)

    def fit(ridge: float) -> tuple[float, Array]:
        penalty = np.array([0.01, 0.1, 1, 1, *[ridge] * problem.items])
        steps = fit_steps(known, reached[1:], reached[:-1], penalty)
        log_odds = steps.weights[:, 0] @ known.T
        misfit = np.sum(reached[:-1] * np.logaddexp(0, log_odds) - reached[1:] * log_odds)
        return misfit + steps.freedom().sum(), steps.weights

    _, coefficients = min((fit(ridge) for ridge in (1, 5, 25, 100, 400, 2000)), key=lambda pair: pair[0])
    log_odds = coefficients @ features(scored).T
    return class_chances(class_shares(log_odds)[:, 1].cumprod(axis=0)), log_odds[:, 0].mean(axis=0)


def fit_steps(features: Array, reaching: Array, trying: Array, penalty: Array) -> LogisticFit:
    """A regression for each step up an ordered scale, from the counts of those who try it and those who reach it."""
    return fit_logistic(features, np.stack([trying - reaching, reaching], axis=1), penalty, 1e-3, 40)


def at_least(counts: Array) -> Array:
    """From counts with a row for each ordered class, the counts of that class or a higher one."""
    return counts[::-1].cumsum(axis=0)[::-1]


def class_chances(reaching: Array) -> Array:
    """From the chances of reaching each class but the lowest, the chance of each class."""
    return -np.diff(reaching, axis=0, prepend=1, append=0)
