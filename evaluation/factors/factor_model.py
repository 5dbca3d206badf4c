"""One-factor models for one or more groups, by maximum likelihood with Satorra and Bentler's (1994) scaling.

Each parameter moves the covariance matrix by a b' + b a' for two vectors a and b, and the means by a vector m. The
information, the gradient and the scaling all follow from those vectors, so the matrix of fourth moments, whose size is
the fourth power of the number of items, is never formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ...errors import InputError
from ...study.design import PLAIN, Design
from ..statistics.survey import unit_totals

LEVELS = ("configural", "metric", "scalar", "strict")
MOST_STEPS = 2_000
CONVERGED = 1e-14
ROWS_AT_ONCE = 1_000
Pairs = Sequence[tuple[int, int]]


class GroupMoments:
    """One group's complete rows, and their moments with the divisor n."""

    def __init__(self, values: np.ndarray, design: Design = PLAIN) -> None:
        self.n, self.design, self.weights = len(values), design, design.weights_of(len(values))
        self.means = self.weights @ values / self.n
        self.centred = values - self.means
        self.covariances = (self.centred.T * self.weights) @ self.centred / self.n
        self.log_determinant = np.linalg.slogdet(self.covariances)[1]

    @cached_property
    def clusters(self) -> np.ndarray:
        return np.unique(self.design.clusters)  # pyright: ignore[reportCallIssue, reportArgumentType]

    def cluster_errors(self, values: np.ndarray) -> np.ndarray:
        """What each of its `clusters` adds to the error of each column's total."""
        errors = np.subtract(values, self.weights @ values / self.n, order="F")
        errors *= self.weights[:, None]
        return unit_totals(errors, self.design)[self.clusters]


class Implied:
    """The moments that one group's parameters imply, and in the columns of `a`, `b` and `m` how they move.

    The `values` are the loadings, the intercepts, the items' residual variances, the covariances of the correlated
    `pairs`, and the factor's variance and mean.
    """

    def __init__(self, values: np.ndarray, items: int, pairs: Pairs) -> None:
        loadings, intercepts, residuals, (variance, mean) = np.split(values, [items, 2 * items, len(values) - 2])
        self.loadings, self.variances = loadings, np.append(residuals[:items], variance)
        unit, column = np.eye(items), loadings[:, None]
        first = np.hstack([unit / 2, unit[:, [pair[0] for pair in pairs]]])
        second = np.hstack([unit, unit[:, [pair[1] for pair in pairs]]])
        half = (first * residuals) @ second.T
        self.covariances = variance * column @ column.T + half + half.T
        self.means = intercepts + mean * loadings
        self.precision = np.linalg.inv(self.covariances)
        self.a = np.hstack([unit, 0 * unit, first, column / 2, 0 * column])
        self.b = np.hstack([np.tile(variance * column, items), 0 * unit, second, column, 0 * column])
        self.m = np.hstack([mean * unit, unit, 0 * first, 0 * column, column])

    def discrepancy(self, sample: GroupMoments) -> float:
        """The fit function. It raises LinAlgError unless the covariances are positive definite."""
        log_determinant = 2 * np.log(np.linalg.cholesky(self.covariances).diagonal()).sum()
        gap = sample.means - self.means
        distance = (self.precision * sample.covariances).sum() + gap @ self.precision @ gap
        return float(distance + log_determinant - sample.log_determinant - len(gap))

    def misfit(self, sample: GroupMoments) -> np.ndarray:
        """The slope of the log-likelihood along each residual covariance."""
        gap = sample.means - self.means
        return self.precision @ (sample.covariances + np.outer(gap, gap) - self.covariances) @ self.precision

    def gradient(self, sample: GroupMoments) -> np.ndarray:
        by_means = (sample.means - self.means) @ self.precision @ self.m
        return by_means + (self.a * (self.misfit(sample) @ self.b)).sum(axis=0)

    def information(self) -> np.ndarray:
        pa, pb = self.precision @ self.a, self.precision @ self.b
        crossed = self.a.T @ pb
        return self.m.T @ self.precision @ self.m + (self.a.T @ pa) * (self.b.T @ pb) + crossed * crossed.T

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The slope of each row's log-likelihood along each parameter, but for a constant."""
        scores = rows @ (self.precision @ self.a)
        scores *= rows @ (self.precision @ self.b)
        scores += rows @ (self.precision @ self.m)
        return scores

    def row_spread(self, sample: GroupMoments) -> tuple[float, np.ndarray]:
        """Summed over the rows: the normal-theory size of their errors in the moments, and their scores' products."""
        ratio = self.precision @ sample.covariances
        mean_scores = (self.a * (ratio @ self.precision @ self.b)).sum(axis=0)
        size, products = 0.0, np.zeros((self.a.shape[1],) * 2)
        for start in range(0, sample.n, ROWS_AT_ONCE):
            rows, weights = sample.centred[start : start + ROWS_AT_ONCE], sample.weights[start : start + ROWS_AT_ONCE]
            lengths, along = (
                np.einsum("ij,ij->i", rows @ form, rows) for form in (self.precision, ratio @ self.precision)
            )
            size += float(weights**2 @ (lengths + (lengths**2 - 2 * along + (ratio * ratio.T).sum()) / 2))
            scores = self.scores(rows)
            scores -= mean_scores
            scores *= weights[:, None]
            products += scores.T @ scores
        return size, products

    def cluster_spread(self, sample: GroupMoments) -> tuple[float, np.ndarray]:
        """The same size from the clusters' totals (Muthen and Satorra, 1995), and each cluster's scores."""
        whitened = np.asfortranarray(sample.centred @ np.linalg.cholesky(self.precision))
        size = sum((sample.cluster_errors(whitened * column[:, None]) ** 2).sum() for column in whitened.T) / 2
        size += (sample.cluster_errors(whitened) ** 2).sum()
        return float(size), sample.cluster_errors(self.scores(sample.centred))


@dataclass
class FactorSolution:
    """`scaling` divides `chi2`, and is 1 for a model with no degrees of freedom."""

    chi2: float
    df: int
    scaling: float
    groups: list[Implied]
    places: np.ndarray


def layout(items: int, pairs: int, groups: int, level: str) -> np.ndarray:
    """For each group's parameters, their places among the free ones, or -1 if fixed. Shared places make them equal."""
    sizes = {"loadings": items, "intercepts": items, "variances": items, "pairs": pairs, "variance": 1, "mean": 1}
    kinds = np.repeat(list(sizes), list(sizes.values()))
    places = np.arange(groups * len(kinds)).reshape(groups, -1)
    held = ["loadings", "intercepts", "variances"][: LEVELS.index(level) if level in LEVELS else 0]
    places[:, np.isin(kinds, held)] = places[0, np.isin(kinds, held)]
    # The first group sets the factor's scale, and so does each other until equal loadings or intercepts tie it.
    places[: 1 if "loadings" in held else groups, kinds == "variance"] = -1
    places[: 1 if "intercepts" in held else groups, kinds == "mean"] = -1
    if level == "independence":
        places[:, kinds == "loadings"] = -1
    return np.unique(places, return_inverse=True)[1].reshape(places.shape) - 1


def starting_values(samples: Sequence[GroupMoments], pairs: int, level: str) -> np.ndarray:
    """Each group's first principal component, or one for all where loadings are equal."""
    pooled = np.average([sample.covariances for sample in samples], axis=0, weights=[sample.n for sample in samples])
    starts = []
    for sample in samples:
        covariances = pooled if level in LEVELS[1:] else sample.covariances
        sds = np.sqrt(covariances.diagonal())
        sizes, vectors = np.linalg.eigh(covariances / np.outer(sds, sds))
        loadings = 0.9 * (level != "independence") * np.sqrt(sizes[-1]) * vectors[:, -1] * sds
        loadings *= -1 if loadings.sum() < 0 else 1
        starts.append(np.concatenate([loadings, sample.means, sds**2 - loadings**2, np.zeros(pairs), [1, 0]]))
    return np.array(starts)


def fit_model(samples: Sequence[GroupMoments], pairs: Pairs = (), level: str = "configural") -> FactorSolution:
    """Fisher scoring. `level` is one of LEVELS, or "independence" for the baseline of unrelated items."""
    items, n = len(samples[0].means), sum(sample.n for sample in samples)
    places = layout(items, len(pairs), len(samples), level)
    free = int(places.max()) + 1
    df = len(samples) * items * (items + 3) // 2 - free
    start = starting_values(samples, len(pairs), level)
    values = np.zeros(free)
    values[places[places >= 0]] = start[places >= 0]

    def imply(values: np.ndarray) -> tuple[float, list[Implied]]:
        try:
            groups = [Implied(row, items, pairs) for row in np.where(places >= 0, values[places], start)]
            return sum(one.n / n * group.discrepancy(one) for group, one in zip(groups, samples, strict=True)), groups
        except np.linalg.LinAlgError:
            return np.inf, []

    def pool(parts: Sequence[np.ndarray]) -> np.ndarray:
        """The groups' vectors or matrices over the free parameters, weighted by size."""
        total = np.zeros((free + 1,) * parts[0].ndim)  # Fixed parameters fall in the extra last place.
        for part, own, sample in zip(parts, places, samples, strict=True):
            total[np.ix_(*[own] * part.ndim)] += sample.n / n * part
        return total[(slice(free),) * parts[0].ndim]

    discrepancy, groups = imply(values)
    for _ in range(MOST_STEPS):
        gradient = pool([group.gradient(sample) for group, sample in zip(groups, samples, strict=True)])
        information = pool([group.information() for group in groups])
        try:
            step = np.linalg.solve(information, gradient)
        except np.linalg.LinAlgError:
            break
        if abs(gradient @ step) < CONVERGED:
            if df < 0 or not identified(information):
                break
            scaling = scaled_df(groups, samples, places, information) / df if df else 1.0
            return FactorSolution(max(n * discrepancy, 0.0) if df else 0.0, df, scaling, groups, places)
        for size in 0.5 ** np.arange(40):
            tried, moved = imply(values + size * step)
            if tried <= discrepancy - size * (gradient @ step) / 4 + 1e-13 * items:
                values, discrepancy, groups = values + size * step, tried, moved
                break
        else:
            break
    raise InputError(
        f"the {level if len(samples) > 1 else 'one-factor'} model has no single best fit: "
        "the items share too little, or too many residuals are correlated"
    )


def scaled_df(
    groups: Sequence[Implied], samples: Sequence[GroupMoments], places: np.ndarray, information: np.ndarray
) -> float:
    """The chi-square to be expected of a true model, given the fourth moments and the design."""
    design, n = samples[0].design, sum(sample.n for sample in samples)
    spread = Implied.row_spread if design.clusters is None else Implied.cluster_spread
    sizes, scores = zip(*map(spread, groups, samples), strict=True)
    products = np.zeros((len(information) + 1,) * 2)  # Fixed parameters fall in the extra last place.
    for one, other in product(range(len(groups)), repeat=2):
        if design.clusters is not None:  # A cluster with rows in two groups ties their errors together.
            _, ours, theirs = np.intersect1d(samples[one].clusters, samples[other].clusters, True, return_indices=True)
            products[np.ix_(places[one], places[other])] += scores[one][ours].T @ scores[other][theirs]
        elif one == other:
            products[np.ix_(places[one], places[one])] += scores[one]
    whole = sum(size / sample.n for size, sample in zip(sizes, samples, strict=True))
    fitted = float(np.trace(np.linalg.solve(information, products[:-1, :-1]))) / n
    return (whole - fitted) * (1 if design.plain else design.units / (design.units - 1))


def identified(information: np.ndarray) -> bool:
    sizes = np.sqrt(np.abs(information.diagonal()))
    return bool(sizes.all() and np.linalg.eigvalsh(information / np.outer(sizes, sizes))[0] > 1e-10)


def modification_indices(solution: FactorSolution, sample: GroupMoments) -> np.ndarray:
    """For a one-group model, about how far the unscaled chi-square falls if two items' residuals may correlate."""
    group, free = solution.groups[0], solution.places[0] >= 0
    precision = group.precision
    pa, pb = precision @ group.a[:, free], precision @ group.b[:, free]
    inverse = np.linalg.inv(group.information()[np.ix_(free, free)])
    whole = np.outer(precision.diagonal(), precision.diagonal()) + precision**2
    crossed = (pa[item] * pb + pb[item] * pa for item in range(len(precision)))
    left = whole - np.array([((rows @ inverse) * rows).sum(axis=1) for rows in crossed])
    new = left > 1e-8 * whole
    return np.where(new, sample.n * group.misfit(sample) ** 2 / np.where(new, left, 1), 0.0)
