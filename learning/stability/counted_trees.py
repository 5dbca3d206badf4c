"""A sample as sets of bits, and CART's trees grown on them by the kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..sample.coded_rows import PASSED_OVER, CodedRows
from ..trees.binary_splits import Bins, bits_of
from ..trees.cart import CART
from ..trees.nodes import Region
from ..trees.pruning import Cell, choose, cut
from .cart_kernel import CHILD, COUNTS, ERROR, FEATURE, LOSS, STAYED, RowBits, aligned, fold_bits, grow_trees

# Counting by value is for questionnaires: it does not pay where nearly every row has a value of its own.
MOST_BINS = 2_000
# A set of a nominal input's levels is the bits of one number.
MOST_LEVELS = 62
# The kernel sets aside room for the largest trees that the limits allow.
MOST_NODES = 20_000_000
# Stretches of whole vectors leave the kernel's loops no slow remainder.
WORDS_AT_ONCE = 16


class RowSets:
    """Each class has its own stretch of words, between two `edges`. `places` has each row's bit."""

    def __init__(self, sample: CodedRows) -> None:
        self.sample = sample
        sizes = np.bincount(sample.target, minlength=len(sample.classes or ()))
        self.edges = np.cumsum([0, *((sizes // (64 * WORDS_AT_ONCE) + 1) * WORDS_AT_ONCE)])
        self.places = np.argsort(np.argsort(sample.target, kind="stable"))
        self.places += (64 * self.edges[:-1] - np.cumsum(sizes) + sizes)[sample.target]
        self._regions: dict[tuple[int, Region], np.ndarray] = {}

    def of(self, marked: np.ndarray) -> np.ndarray:
        return np.packbits(self._spread(marked), bitorder="little").view(np.int64)

    def in_region(self, feature: int, region: Region) -> np.ndarray:
        if (feature, region) not in self._regions:
            column = self.sample.values[:, feature]
            self._regions[feature, region] = self.of(region.holds(column) & np.isfinite(column))
        return self._regions[feature, region]

    def by_class(self, sets: np.ndarray) -> np.ndarray:
        """Each set's rows, or their weight, in each class."""
        if self.sample.design.weights is None:
            return np.add.reduceat(np.bitwise_count(sets.view(np.uint64)), self.edges[:-1], axis=1, dtype=np.int64)
        members, weights = (
            np.unpackbits(sets.view(np.uint8), axis=1, bitorder="little"),
            self._spread(self.sample.weights),
        )
        return np.array([np.add.reduceat(marks * weights, 64 * self.edges[:-1]) for marks in members])

    def _spread(self, values: np.ndarray) -> np.ndarray:
        spread = np.zeros(64 * self.edges[-1], dtype=values.dtype)
        spread[self.places] = values
        return spread


class CountedTrees:
    """Grows what `CART.learn` would, on any of the sample's rows and inputs."""

    def __init__(self, sets: RowSets, bins: Bins) -> None:
        self.sets, self.bins, sample = sets, bins, sets.sample
        sides = [list(map(bits_of, bins.sides.get(feature, ()))) for feature in range(len(bins.levels))]
        rows = aligned(len(bins.values), int(sets.edges[-1]))
        rows[:] = [
            sets.of(column == value) for column, own in zip(sample.values.T, bins.levels, strict=True) for value in own
        ]
        self.data = RowBits(
            bins=rows,
            edges=sets.edges,
            values=bins.values,
            starts=bins.starts,
            complete=sample.answered.sum(axis=0) == len(sample),
            nominal=np.array(sample.nominal, dtype=bool),
            sides=np.array([side for own in sides for side in own], dtype=np.int64),
            side_starts=np.cumsum([0, *map(len, sides)]),
        )

    @classmethod
    def of(cls, sets: RowSets, learners: Sequence[Any]) -> CountedTrees | None:
        """None where the kernel cannot do the work: bits have no weights, and it knows no skip logic."""
        sample = sets.sample
        if not all(isinstance(learner, CART) and learner.max_questions is None for learner in learners):
            return None
        if sample.design.weights is not None or (sample.values == PASSED_OVER).any():
            return None
        bins = Bins(sample)
        levels = max((len(bins.levels[feature]) for feature in bins.sides), default=0)
        nodes = max(2 * len(sample) // learner.limits().min_leaf * (learner.cv + 1) for learner in learners)
        fits = len(bins.values) <= MOST_BINS and levels <= MOST_LEVELS and nodes <= MOST_NODES
        return cls(sets, bins) if fits else None

    def folds(self, fold_of: np.ndarray, count: int) -> np.ndarray:
        """The rows of each fold, and last those held out."""
        return fold_bits(fold_of, self.sets.places, count, int(self.sets.edges[-1]))

    def pruned(self, learner: CART, folds: np.ndarray, features: Sequence[int]) -> tuple[Any, ...]:
        """A tree of the `folds`, as `pruning.cut` gives it."""
        cp, validate = float(learner.price_share()), learner.prune != "none" and len(folds) > 1
        grown = grow_trees(self.data, folds, np.array(features), tuple(learner.limits()), cp, validate)
        table, complexities, roots = (part.tolist() for part in grown)

        whole, *others = (_cell(table, complexities, root) for root in roots)
        sizes = [sum(table[root][COUNTS:]) for root in roots]
        price, depth = cp * whole.error, np.inf
        if others:
            shares = [(other, size / sizes[0]) for other, size in zip(others, sizes[1:], strict=True)]
            price, depth = choose(whole, price, shares, sizes[0], learner.prune)
        return cut(whole, price, depth)


def _cell(table: list[list[int]], complexities: list[float], at: int) -> Cell:
    row = table[at]
    child = row[CHILD]
    children = (_cell(table, complexities, child), _cell(table, complexities, child + 1)) if child else ()
    return Cell(row[ERROR], row[LOSS], row[LOSS], row[COUNTS:], row[FEATURE:STAYED], children, complexities[at])
