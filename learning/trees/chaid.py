"""CHAID (Kass, 1980), growing the trees that the CHAID package for Python grows.

For each input, the two groups of values whose classes differ least are merged, until every pair differs at `alpha`. The
input whose groups then have the smallest chi-square p-value splits the node, with a branch for each group. As in that
package, p-values are not adjusted. It also tests `min_leaf` on the last pair of groups only, and may stop merging at
two groups that hold one and the same class: `strict` does neither.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ..learner import Learner, require
from ..sample.coded_rows import PASSED_OVER, CodedRows
from .nodes import Region, TreeNode
from .tree_rules import TreeModel

MOST_ORDERED_LEVELS = 12
BINS = 10


class _Group(NamedTuple):
    levels: list[int]
    counts: list[float]


class _Split(NamedTuple):
    p: float
    chi_square: float
    feature: int
    groups: list[_Group]

    @property
    def rank(self) -> tuple[float, float, int]:
        return self.p, -self.chi_square, self.feature


@dataclass(kw_only=True, eq=False, repr=False)
class CHAID(Learner):
    """A node below the root needs more than `min_split` rows to be split. A long scale is cut in tenths."""

    title = "CHAID tree"

    alpha: float = 0.05
    max_depth: int = 3
    min_split: int = 30
    min_leaf: int = 30
    strict: bool = False

    def learn(self, sample: CodedRows) -> TreeModel:
        require("alpha", self.alpha, 0, 1, whole=False)
        require("max_depth", self.max_depth, 1, 100)
        require("min_split", self.min_split, 1)
        require("min_leaf", self.min_leaf, 1)
        starts = [_level_starts(sample, feature) for feature in range(len(sample.inputs))]
        # Each answer's cell in a table by input, level and class. A blank has the last level, which is left out.
        shape = len(starts), max(map(len, starts), default=0) + 1, len(sample.classes or ())
        cells = np.empty((len(starts), len(sample)), dtype=np.int32)
        for feature, column in enumerate(sample.values.T):
            levels = np.where(np.isfinite(column), np.searchsorted(starts[feature][1:], column, "right"), shape[1] - 1)
            cells[feature] = (feature * shape[1] + levels) * shape[2] + sample.target
        passed = [(at, marks) for at, marks in enumerate(sample.values.T == PASSED_OVER) if marks.any()]

        def grow(node: TreeNode, rows: np.ndarray, depth: int) -> None:
            weights = None if sample.design.weights is None else np.tile(sample.weights[rows], len(starts))
            tables = np.bincount(cells.take(rows, axis=1).ravel(), weights, math.prod(shape)).reshape(shape)[:, :-1]
            tables[[feature for feature, marks in passed if marks[rows].any()]] = 0
            if not (best := self._best_split(tables, sample.nominal)):
                return
            node.feature, own = best.feature, cells[best.feature, rows] // shape[2] - best.feature * shape[1]
            regions = _regions(best.groups, starts[best.feature], sample.nominal[best.feature])
            for region, group in zip(regions, best.groups, strict=True):
                child = TreeNode.of_counts(tables[best.feature, group.levels].sum(axis=0))
                node.branches.append((region, child))
                if depth + 1 < self.max_depth and self._may_split(child, self.min_split):
                    grow(child, rows[np.bincount(group.levels, minlength=shape[1]).astype(bool)[own]], depth + 1)

        root = TreeNode.of_counts(sample.class_weights())
        if self._may_split(root, 0):
            grow(root, np.arange(len(sample)), 0)
        small = sum((node.rows or 0) < self.min_leaf for node in root.walk() if node is not root)
        caution = f"{small} of CHAID's branches have under {self.min_leaf} rows: --strict merges such branches."
        return TreeModel(root, warnings=[caution] if small else [])

    def _may_split(self, node: TreeNode, too_few: int) -> bool:
        size = node.rows or 0
        return bool(node.error) and size >= self.min_leaf and size > too_few

    def _best_split(self, tables: np.ndarray, nominal: Sequence[bool]) -> _Split | None:
        """`tables` run over [input, level, class]. Merging never raises chi-square, so most inputs need no merging."""
        by_level, by_class = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
        expected = by_level * (by_class / np.maximum(by_level.sum(axis=1, keepdims=True), 1e-300))
        most = (1 + 1e-9) * ((tables - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=(1, 2))
        present = by_class[:, 0] > 0
        least_p = chdtrc(np.maximum(present.sum(axis=1) - 1, 1), most)
        best = None
        for *hope, feature in sorted(zip(least_p.tolist(), (-most).tolist(), range(len(tables)), strict=True)):
            if best and tuple(hope) > best.rank[:2]:
                break
            split = self._merge(feature, tables[feature][:, present[feature]].tolist(), nominal[feature])
            if split and (best is None or split.rank < best.rank):
                best = split
        return best

    def _merge(self, feature: int, table: list[list[float]], nominal: bool) -> _Split | None:
        """Merge an input's levels until they make a split, or cannot."""
        groups = [_Group([level], counts) for level, counts in enumerate(table) if any(counts)]
        rows = sum(map(sum, table))
        while pairs := _mergeable(groups, nominal):
            small = {at for at, group in enumerate(groups) if self.strict and sum(group.counts) < self.min_leaf}
            pairs = [pair for pair in pairs if not small or small.intersection(pair)]
            if not pairs:
                break
            closest, likeness, last = None, (0.0, 0.0), pairs[0]
            for last in pairs:
                both = [pair for pair in zip(groups[last[0]].counts, groups[last[1]].counts, strict=True) if any(pair)]
                if len(groups) > 2 and rows - sum(map(sum, both)) < self.min_leaf:
                    continue
                if len(both) == 1:
                    closest, likeness = last, (1.0, 0.0) if self.strict else likeness
                    break
                if (test := _chi_square(tuple(both))) > likeness or closest is None:
                    closest, likeness = last, test
            if likeness[0] < self.alpha and not small and all(sum(groups[at].counts) >= self.min_leaf for at in last):
                return _Split(*_chi_square(tuple(tuple(group.counts) for group in groups)), feature, groups)
            if closest is None:
                break
            kept, gone = groups[closest[0]], groups.pop(closest[1])
            counts = [one + other for one, other in zip(kept.counts, gone.counts, strict=True)]
            groups[closest[0]] = _Group(kept.levels + gone.levels, counts)
        return None


def _mergeable(groups: Sequence[_Group], nominal: bool) -> list[tuple[int, int]]:
    if nominal:
        return list(combinations(range(len(groups)), 2))
    return [(at, at + 1) for at, (low, high) in enumerate(pairwise(groups)) if low.levels[-1] + 1 == high.levels[0]]


@lru_cache(maxsize=2**14)  # Most pairs are the same after a merge as before it.
def _chi_square(table: tuple[tuple[float, ...], ...]) -> tuple[float, float]:
    """Pearson's test: the p-value, and the statistic."""
    across, down = [sum(row) for row in table], [sum(column) for column in zip(*table, strict=True)]
    total, statistic = sum(across), 0.0
    for row, row_sum in zip(table, across, strict=True):
        for count, column_sum in zip(row, down, strict=True):
            expected = row_sum * column_sum / total
            statistic += (count - expected) ** 2 / expected
    return float(chdtrc((len(across) - 1) * (len(down) - 1), statistic)), statistic


def _level_starts(sample: CodedRows, feature: int) -> np.ndarray:
    """The least value of each level."""
    domain = sample.inputs[feature].domain
    if sample.nominal[feature] or domain.size <= MOST_ORDERED_LEVELS:
        return np.sort(domain.values())
    column = sample.values[sample.answered[:, feature], feature]
    distinct = np.unique(column)
    if len(distinct) <= MOST_ORDERED_LEVELS:
        return distinct
    # numpy's quantiles by the method "higher", as they would be if each row were repeated by its weight.
    rising = np.argsort(column)
    reached = sample.weights[sample.answered[:, feature]][rising].cumsum()
    places = np.searchsorted(reached, np.ceil(np.arange(BINS) / BINS * (reached[-1] - 1)), side="right")
    return np.unique(column[rising][places.clip(max=len(column) - 1)])


def _regions(groups: Sequence[_Group], starts: np.ndarray, nominal: bool) -> list[Region]:
    """A level that the node lacks goes with the largest group, or if levels are ordered with the one below it."""
    if not nominal:
        cuts = [-math.inf, *(float(starts[group.levels[0]]) for group in groups[1:]), math.inf]
        return [Region(low, high) for low, high in pairwise(cuts)]
    codes = [frozenset(int(starts[level]) for level in group.levels) for group in groups]
    largest = max(range(len(groups)), key=lambda at: sum(groups[at].counts))
    codes[largest] |= frozenset(map(int, starts)).difference(*codes)
    return [Region(codes=side) for side in codes]
