"""CART's splits where answers are blank, offered to the pruner as cells.

A split is scored on the rows that answered its input, as in rpart. A row goes down until it meets a split on an input
that it left blank, and stays there: no surrogate guesses its side, since the written rules will not either. Its error
is that of the node where it stays, so pruning sees no gain or loss in it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..sample.coded_rows import PASSED_OVER, CodedRows
from .binary_splits import midpoint, rounded_mean, subset_sides, subsets
from .nodes import Region, TreeNode

Losses = tuple[float, float, float]
NO_LOSSES = (0.0, 0.0, 0.0)


class Fold(NamedTuple):
    """The distinct rows of a sample, with each one's weight among the training rows and among those held out."""

    sample: CodedRows
    trained: np.ndarray
    held: np.ndarray


class Cell:
    """Some of a fold's rows. `stayed` has the losses of rows that stayed above: one child carries them."""

    def __init__(self, fold: Fold, rows: np.ndarray, asked: frozenset[str], stayed: Losses = NO_LOSSES) -> None:
        self.fold, self.rows, self.asked, self.stayed = fold, rows, asked, stayed
        self.target, self.weights = fold.sample.target[rows], fold.trained[rows]
        self.size = float(self.weights.sum())
        self.value = self.mean = float(self.weights @ self.target) / self.size
        if fold.sample.classes is not None:
            self.counts = np.bincount(self.target, self.weights, len(fold.sample.classes))
            self.value = int(self.counts.argmax())
        self.error, self.loss, self.squared_loss = self.losses(slice(None))

    def losses(self, some: np.ndarray | slice) -> Losses:
        """Of giving this cell's value to some of its rows, with those that it carries."""
        target, held = self.target[some], self.fold.held[self.rows[some]]
        losses = (target - self.value) ** 2 if self.fold.sample.classes is None else 1.0 * (target != self.value)
        error, loss, squared = self.stayed
        return (
            error + float(self.weights[some] @ losses),
            loss + float(held @ losses),
            squared + float(held @ losses**2),
        )


class AvailableCases:
    """Each input's distinct values are bins, side by side. One last bin takes every blank."""

    def __init__(self, sample: CodedRows, limits: tuple[int, int, int], max_questions: int | None) -> None:
        self.row_weights, (first, self.places) = sample.weights, sample.distinct()
        self.sample = sample = sample.take(first)
        self.max_questions = max_questions
        self.min_split, self.min_leaf, self.depth = limits
        distinct = [np.unique(column[np.isfinite(column)]) for column in sample.values.T]
        self.whole = [not (values % 1).any() for values in distinct]
        self.values = np.concatenate(distinct)
        self.feature_of = np.repeat(np.arange(len(distinct)), [len(values) for values in distinct])
        starts = np.searchsorted(self.feature_of, np.arange(len(distinct)))
        ranks = [np.searchsorted(values, column) for values, column in zip(distinct, sample.values.T, strict=True)]
        bins = np.where(sample.answered, np.column_stack(ranks) + starts, len(self.values))
        # For classes, a row's place in a table by bin and class.
        self.cells = bins if sample.classes is None else bins * len(sample.classes) + sample.target[:, None]
        passed = sample.values == PASSED_OVER
        self.passed = passed if passed.any() else None
        self.nominal = np.array(sample.nominal)
        self.sides = {
            int(feature): np.array(
                [np.isin(self.values, list(side)) for side in subsets(sample.take(answered), feature)], dtype=bool
            ).reshape(-1, len(self.values))
            for feature, answered in enumerate(sample.answered.T)
            if sample.nominal[feature]
        }

    def root(self, held: np.ndarray) -> Cell:
        """The cell of all rows, of which those marked are held out."""
        weights = (np.bincount(self.places, self.row_weights * side) for side in (~held, held))
        return Cell(Fold(self.sample, *weights), np.arange(len(self.sample)), frozenset())

    def divide(self, cell: Cell) -> tuple[Any, Cell, Cell] | None:
        split = self._best_split(cell) if cell.size >= self.min_split else None
        if split is None:
            return None
        feature, regions = split
        sample, chosen = self.sample, self.sample.inputs[feature].declared
        asked = cell.asked | {chosen.name} if chosen.is_item else cell.asked
        column = sample.values[cell.rows, feature]
        first = Cell(cell.fold, cell.rows[regions[0].holds(column)], asked, cell.losses(~np.isfinite(column)))
        second = Cell(cell.fold, cell.rows[regions[1].holds(column)], asked)
        if first.mean < second.mean:
            return (feature, regions), first, second
        return (feature, regions[::-1]), second, first

    def node(self, pruned: tuple[Any, ...]) -> TreeNode:
        cell, sample = pruned[0], self.sample
        if sample.classes is None:
            node = TreeNode(rounded_mean(cell.mean, sample.target), cell.size, cell.error - cell.stayed[0])
        else:
            node = TreeNode.of_counts(cell.counts)
        if len(pruned) > 1:
            _, (node.feature, regions), *children = pruned
            branches = [(region, self.node(child)) for region, child in zip(regions, children, strict=True)]
            node.branches = sorted(branches, key=lambda branch: branch[0].low)
        return node

    def _best_split(self, cell: Cell) -> tuple[int, list[Region]] | None:
        table = self._table(cell)
        present = np.flatnonzero((table[:, 0] > 0) & self._allowed(cell)[self.feature_of])
        if not len(present):
            return None
        table, features = table[present], self.feature_of[present]
        running = np.zeros((len(table) + 1, table.shape[1]))
        table.cumsum(axis=0, out=running[1:])
        before, through = (running[np.searchsorted(features, features, side)] for side in ("left", "right"))
        gains = self._gains(running[1:] - before, through - before) * ~self.nominal[features]
        at = int((gains >= gains.max() * (1 - 1e-10)).argmax())
        best, feature, inside = float(gains[at]), int(features[at]), None
        for other, sides in self.sides.items():
            members = sides[:, present] & (features == other)
            gains = self._gains(members @ table, table[features == other].sum(axis=0))
            if gains.max(initial=0) > best * (1 + 1e-10):
                best, feature, inside = float(gains.max()), other, members[gains.argmax()]
        if best <= 1e-10 * cell.error:
            return None
        values = self.values[present]
        if inside is None:
            cut = midpoint(values[at], values[at + 1], self.whole[feature])
            return feature, [Region(high=cut), Region(low=cut)]
        outside = (features == feature) & ~inside
        codes = (values[side].astype(int).tolist() for side in (inside, outside))
        larger = table[inside, 0].sum() >= table[outside, 0].sum()
        return feature, subset_sides(next(codes), next(codes), self.sample.inputs[feature].domain.values(), larger)

    def _table(self, cell: Cell) -> np.ndarray:
        """For each bin its weight, and then the weight of each class or the sum of the deviations."""
        cells, size, width = self.cells[cell.rows].ravel(), len(self.values) + 1, self.cells.shape[1]
        if self.sample.classes is None:
            sums = cell.weights, (cell.target - cell.mean) * cell.weights
            return np.column_stack([np.bincount(cells, each.repeat(width), size) for each in sums])[:-1]
        counts = np.bincount(cells, cell.weights.repeat(width), size * len(self.sample.classes)).reshape(size, -1)
        return np.column_stack([counts.sum(axis=1), counts])[:-1]

    def _gains(self, left: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """The fall in Gini impurity or in squared error, or 0 where a side is too small."""

        def purity(sums: np.ndarray) -> np.ndarray:
            return np.einsum("...c,...c->...", sums[..., 1:], sums[..., 1:]) / np.maximum(sums[..., 0], 1e-9)

        right = whole - left
        large = np.minimum(left[:, 0], right[:, 0]) >= self.min_leaf - 0.5
        return np.where(large, np.maximum(purity(left) + purity(right) - purity(whole), 0), 0)

    def _allowed(self, cell: Cell) -> np.ndarray:
        """An item that skip logic keeps from some of the cell's rows can be asked only further down."""
        allowed = (
            np.ones(len(self.nominal), dtype=bool)
            if self.passed is None
            else ~self.passed[cell.rows[cell.weights > 0]].any(axis=0)
        )
        if self.max_questions is not None and len(cell.asked) >= self.max_questions:
            allowed &= [one.declared.name in cell.asked or not one.declared.is_item for one in self.sample.inputs]
        return allowed
