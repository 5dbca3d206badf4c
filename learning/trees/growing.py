"""CART's splits, found by scikit-learn and offered to the pruner as cells."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..sample.coded_rows import CodedRows
from .binary_splits import midpoint, rounded_mean, subset_sides, subsets
from .nodes import Region, TreeNode


class CompleteRows:
    """A sample as scikit-learn is given it: each distinct row once, and a column for each subset of a nominal input."""

    def __init__(self, sample: CodedRows, limits: tuple[int, int, int], max_questions: int | None, seed: int) -> None:
        self.min_split, self.min_leaf, self.depth = limits
        self.max_questions, self.seed = max_questions, seed
        self.columns = [
            (feature, side)
            for feature, nominal in enumerate(sample.nominal)
            for side in (subsets(sample, feature) if nominal else [None])
        ]
        first, self.distinct = sample.distinct()
        self.sample, self.row_weights = sample.take(first), sample.weights
        self.whole = (self.sample.values % 1 == 0).all(axis=0)
        self.matrix = np.zeros((len(first), len(self.columns)), dtype=np.float32, order="F")
        for at, (feature, side) in enumerate(self.columns):
            column = self.sample.values[:, feature]
            # Negated, since scikit-learn sends a value that equals the cut down, and rpart sends it up.
            self.matrix[:, at] = -_narrowed(column) if side is None else np.isin(column, list(side))
        centre = sample.usual() if sample.classes is None else 0
        self.target = self.sample.target - centre  # Squared errors lose digits far from zero.

    def weights(self, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(self.distinct[chosen], self.row_weights[chosen], len(self.target))

    def root(self, held: np.ndarray) -> FittedCell:
        """The cell of all rows, of which those marked are held out."""
        rows, columns = np.arange(len(self.target)), np.arange(len(self.columns))
        return FittedCell(FittedTree(self, rows, columns, self.weights(~held), self.weights(held)), 0, frozenset())

    def divide(self, cell: FittedCell) -> tuple[Any, FittedCell, FittedCell] | None:
        fit, at = cell.fit, cell.at
        if fit.sizes[at] < self.min_split or fit.left[at] < 0:
            return None
        column = int(fit.columns[fit.feature[at]])
        questions = [one.declared for one in self.sample.inputs] if self.max_questions is not None else []
        chosen = questions[self.columns[column][0]] if questions else None
        asked = cell.asked | {chosen.name} if chosen and chosen.is_item else cell.asked
        if self.max_questions is not None and len(asked) > self.max_questions:
            free = [questions[f].name in cell.asked or not questions[f].is_item for f, _ in self.columns]
            refit = FittedTree(self, fit.rows_at(at), np.flatnonzero(free), fit.weights, fit.held)
            return self.divide(FittedCell(refit, 0, cell.asked))
        left, right = fit.left[at], fit.right[at]
        if fit.impurity[at] - fit.impurity[left] - fit.impurity[right] <= 1e-10 * fit.impurity[at]:
            return None
        low, high = (left, right) if fit.means[left] < fit.means[right] else (right, left)
        return (column, fit.threshold[at], low == left), FittedCell(fit, low, asked), FittedCell(fit, high, asked)

    def node(self, pruned: tuple[Any, ...], rows: np.ndarray | None = None) -> TreeNode:
        """A pruned tree of all the rows, with its cuts in the inputs' own units."""
        rows = np.arange(len(self.target)) if rows is None else rows
        sample, weights = self.sample, pruned[0].fit.weights[rows]
        target = sample.target[rows]
        if sample.classes is None:
            mean = float(np.average(target, weights=weights))
            node = TreeNode(rounded_mean(mean, sample.target), weights.sum(), float(weights @ (target - mean) ** 2))
        else:
            node = TreeNode.of_counts(np.bincount(target, weights, len(sample.classes)))
        if len(pruned) > 1:
            _, (column, threshold, left_first), *children = pruned
            node.feature, side = self.columns[column]
            goes_left, values = self.matrix[rows, column].astype(float) <= threshold, sample.values[rows, node.feature]
            if side is None:
                cut = midpoint(values[~goes_left].max(), values[goes_left].min(), self.whole[node.feature])
                regions = [Region(high=cut), Region(low=cut)]
            else:
                inside, outside = (np.unique(values[part]).astype(int).tolist() for part in (~goes_left, goes_left))
                larger = weights[~goes_left].sum() >= weights[goes_left].sum()
                regions = subset_sides(inside, outside, sample.inputs[node.feature].domain.values(), larger)
            parts = zip(children[::-1] if left_first else children, (~goes_left, goes_left), strict=True)
            node.branches = list(zip(regions, [self.node(child, rows[part]) for child, part in parts], strict=True))
        return node


class FittedTree:
    """One scikit-learn tree on some rows and columns, with each node's figures in lists."""

    def __init__(
        self, grower: CompleteRows, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, held: np.ndarray
    ) -> None:
        self.rows, self.columns, self.weights, self.held = rows, columns, weights, held
        self.matrix = grower.matrix[np.ix_(rows, columns)] if len(columns) else np.zeros((len(rows), 1), np.float32)
        target, classes, total = grower.target[rows], grower.sample.classes, weights[rows].sum()
        # Rows are weighted by how often they occur, so the least leaf is given as a weight.
        share = (grower.min_leaf - 0.5) / total
        kind = DecisionTreeRegressor if classes is None else DecisionTreeClassifier
        model = kind(max_depth=grower.depth, min_weight_fraction_leaf=min(share, 0.5), random_state=grower.seed)
        with config_context(skip_parameter_validation=True):
            model.fit(self.matrix * (share <= 0.5), target, weights[rows], check_input=False)
        self.tree = tree = model.tree_
        sizes, values = tree.weighted_n_node_samples, tree.value[:, 0, :]
        self.left, self.right = tree.children_left.tolist(), tree.children_right.tolist()
        self.feature, self.threshold, self.sizes = tree.feature.tolist(), tree.threshold.tolist(), sizes.tolist()
        self.impurity = (np.maximum(tree.impurity, 0) * sizes).tolist()
        tested = np.flatnonzero(held[rows])
        path = tree.decision_path(np.ascontiguousarray(self.matrix[tested]))
        visitors, visited = np.repeat(tested, np.diff(path.indptr)), path.indices
        if isinstance(model, DecisionTreeClassifier):
            counts, present = np.round(values * sizes[:, None], 6), np.asarray(model.classes_)
            self.errors, self.means = (sizes - counts.max(axis=1)).tolist(), (values @ present).tolist()
            losses = (present[counts.argmax(axis=1)][visited] != target[visitors]).astype(float)
        else:
            self.errors, self.means = self.impurity, values[:, 0].tolist()
            losses = (values[visited, 0] - target[visitors]) ** 2
        self.losses, self.squared_losses = (
            np.bincount(visited, held[rows][visitors] * losses**power, tree.node_count).tolist() for power in (1, 2)
        )
        self._leaves: np.ndarray | None = None

    def rows_at(self, at: int) -> np.ndarray:
        """Nodes are numbered depth first, so those under one are a range."""
        if self._leaves is None:
            self._leaves = self.tree.apply(np.ascontiguousarray(self.matrix))
        last = at
        while self.left[last] >= 0:
            last = self.right[last]
        return self.rows[(np.asarray(self._leaves) >= at) & (np.asarray(self._leaves) <= last)]


class FittedCell:
    __slots__ = ("asked", "at", "error", "fit", "loss", "squared_loss")

    def __init__(self, fit: FittedTree, at: int, asked: frozenset[str]) -> None:
        self.fit, self.at, self.asked = fit, at, asked
        self.error: float = fit.errors[at]
        self.loss: float = fit.losses[at]
        self.squared_loss: float = fit.squared_losses[at]


def _narrowed(column: np.ndarray) -> np.ndarray:
    """Values that 32 bits keep apart, in the same order and if possible in the same proportions."""
    values, ranks = np.unique(column, return_inverse=True)
    span = values[-1] - values[0]
    # A power of two scales exactly, so a value halfway between two others stays so.
    scaled = np.ldexp(values - values[0], 20 - math.frexp(span)[1]).astype(np.float32)
    return scaled[ranks] if (np.diff(scaled) > 1e-3).all() else ranks
