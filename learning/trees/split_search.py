"""The best split of each of many nodes, from one table of their rows by node, bin and class.

A split is scored on the rows that answered its input, and among equals the first wins, as in rpart.
"""

from typing import NamedTuple, Self

import numpy as np

from .binary_splits import Bins

# Inputs are counted a few at a time, so that the work stays in the processor's cache.
ANSWERS_AT_ONCE = 2**17
TIE = 1 - 1e-10


class Visits(NamedTuple):
    """Rows at nodes, each with its weight among the training rows of that node's tree and among those held out."""

    nodes: np.ndarray
    rows: np.ndarray
    trained: np.ndarray
    held: np.ndarray

    def within(self, marked: np.ndarray) -> Self:
        """Those at the marked nodes, which are numbered anew."""
        if marked.all():
            return self
        kept = self.take(np.flatnonzero(marked[self.nodes]))
        return kept._replace(nodes=(np.cumsum(marked) - 1)[kept.nodes])

    def take(self, places: np.ndarray) -> Self:
        return self._make(part[places] for part in self)


class SplitSearch:
    """`answers` has each row's bin for each input. Each input has one bin more here, its last, for the blanks."""

    def __init__(self, bins: Bins, min_leaf: int) -> None:
        self.bins, self.sample, self.min_leaf = bins, bins.sample, min_leaf
        self.starts = bins.starts + np.arange(len(bins.starts))
        self.feature_of = np.repeat(np.arange(len(bins.levels)), np.diff(self.starts))
        self.answers = np.zeros(self.sample.values.T.shape, dtype=np.int32)
        for feature, (levels, column) in enumerate(zip(bins.levels, self.sample.values.T, strict=True)):
            ranks = np.where(np.isfinite(column), np.searchsorted(levels, column), len(levels))
            self.answers[feature] = self.starts[feature] + ranks
        self.is_blank = np.isin(np.arange(self.starts[-1]), self.starts[1:] - 1)

    def best(self, visits: Visits, means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each node and input: the best gain, and the `choice` and `above` of that split as `Bins` has them.

        A nominal input's `choice` is here the place of one of its `sides`.
        """
        shape = len(means), len(self.answers)
        gains, choices, aboves = np.zeros(shape), np.zeros(shape, dtype=np.intp), np.zeros(shape, dtype=np.intp)
        step = max(ANSWERS_AT_ONCE // len(visits.rows), 1)
        for start in range(0, shape[1], step):
            stop = min(start + step, shape[1])
            nodes, bins, table = self._table(visits, means, start, stop)
            features = self.feature_of[bins]
            gain, at = self._best_cuts(nodes * shape[1] + features, table)
            place, own_bins = (nodes[at], features[at]), bins - features
            gains[place], choices[place], aboves[place] = gain, own_bins[at], own_bins.take(at + 1, mode="clip")
            for feature in self.bins.sides.keys() & range(start, stop):
                own, sides = features == feature, self.bins.sides[feature]
                by_level = np.zeros((len(table), shape[0], sides.shape[1]))
                by_level[:, nodes[own], bins[own] - self.starts[feature]] = table[:, own]
                gains[:, feature], choices[:, feature], aboves[:, feature] = self._best_sides(by_level, sides)
        return gains, choices, aboves

    def _table(self, visits: Visits, means: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, ...]:
        """Each node and bin with training rows, and there the weight and then that of each class, or the deviation."""
        first, width = self.starts[start], self.starts[stop] - self.starts[start]
        bins, offsets = self.answers[start:stop].take(visits.rows, axis=1), visits.nodes * width - first
        if len(means) * width <= 2 * bins.size:
            found = np.arange(len(means) * width)
        else:  # Most bins of a real number are empty at most nodes.
            found, places = np.unique(bins + offsets, return_inverse=True)
            bins, offsets = places.reshape(bins.shape), 0

        def sums(weights: np.ndarray, line: np.ndarray | int = 0, lines: int = 1) -> np.ndarray:
            cells = bins + (offsets + line * len(found))
            return np.bincount(cells.ravel(), np.tile(weights, len(bins)), lines * len(found)).reshape(lines, -1)

        target = self.sample.target[visits.rows]
        if self.sample.classes is None:
            table = np.vstack([sums(visits.trained), sums(visits.trained * (target - means[visits.nodes]))])
        else:
            counts = sums(visits.trained, target, len(self.sample.classes))
            table = np.vstack([counts.sum(axis=0), counts])
        nodes, own = np.divmod(found, width)
        kept = np.flatnonzero((table[0] > 0) & ~self.is_blank[first + own])
        return nodes[kept], first + own[kept], table.take(kept, axis=1)

    def _best_cuts(self, groups: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each run of equal `groups`, the best gain and the last column below that cut."""
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        sizes, running = np.diff(starts, append=len(groups)), table.cumsum(axis=1)
        left = running - (running[:, starts] - table[:, starts]).repeat(sizes, axis=1)
        gains = self._gains(left, left[:, starts + sizes - 1].repeat(sizes, axis=1))
        most = np.maximum.reduceat(gains, starts)
        tied = np.flatnonzero(gains >= TIE * most.repeat(sizes))
        return most, tied[np.searchsorted(tied, starts)]

    def _best_sides(self, by_level: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray | int, ...]:
        """For each node the best gain, its side, and whether that is the larger."""
        if not len(sides):
            return 0, 0, 0
        left, whole = by_level @ sides.T, by_level.sum(axis=2, keepdims=True)
        gains = self._gains(left, whole)
        chosen = first_best(gains)
        return gains.max(axis=1), chosen, 2 * left[0, np.arange(len(chosen)), chosen] >= whole[0, :, 0]

    def _gains(self, left: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """The fall in Gini impurity or in squared error, or 0 where a side is too small."""

        def purity(sums: np.ndarray) -> np.ndarray:
            return np.square(sums[1:]).sum(axis=0) / np.maximum(sums[0], 1e-9)

        right = whole - left
        large = np.minimum(left[0], right[0]) >= self.min_leaf - 0.5
        return np.maximum(purity(left) + purity(right) - purity(whole), 0) * large


def first_best(gains: np.ndarray) -> np.ndarray:
    return (gains >= TIE * gains.max(axis=1, keepdims=True)).argmax(axis=1)
