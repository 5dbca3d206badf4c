"""Counting rules and trees over resamples."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ...grammar.printer import print_expression
from ..sample.dataset import Dataset
from ..trees.nodes import Region, TreeNode
from ..trees.tree_rules import condition
from .findings import Spread, StableRule
from .resampling import RULE_FIGURES, Measured, RuleKey, figures_of

MOST_CURVES = 1_000


class Moments:
    """For each key, running sums of some figures, any of which may be undefined for a tree."""

    def __init__(self, figures: int) -> None:
        self.places: dict[Any, int] = {}
        self._counts, self._sums = np.zeros(0, dtype=int), np.zeros((0, 3, figures))

    def add(self, keys: Iterable[Hashable], figures: np.ndarray, times: np.ndarray) -> None:
        places = np.array([self.places.setdefault(key, len(self.places)) for key in keys])
        if len(self.places) > len(self._counts):
            room = 2 * len(self.places) - len(self._counts)
            self._counts, self._sums = np.pad(self._counts, (0, room)), np.pad(self._sums, ((0, room), (0, 0), (0, 0)))
        known = np.isfinite(figures)
        figures = np.where(known, figures, 0)
        np.add.at(self._counts, places, times)
        np.add.at(self._sums, places, times[:, None, None] * np.stack([known, figures, figures**2], axis=1))

    def count(self, key: Hashable) -> int:
        return int(self._counts[self.places[key]])

    def spreads(self, key: Hashable) -> list[Spread]:
        return [
            Spread(total / n if n else None, max((squares - total**2 / n) / (n - 1), 0) ** 0.5 if n > 1 else None)
            for n, total, squares in self._sums[self.places[key]].T.tolist()
        ]


class Tally:
    """Resamples are added in order, so the sums do not depend on how the work was shared out.

    `cells` are the places of the trees in a resample.
    """

    def __init__(self) -> None:
        self.cells, self.trees, self.rules = Moments(3), Moments(3), Moments(len(RULE_FIGURES))
        self.roots: dict[frozenset[RuleKey], TreeNode] = {}
        self.paths: dict[RuleKey, dict[int, Region]] = {}
        self.importance = np.zeros((2, 1))
        self._kept: list[Measured] = []

    def add(self, resamples: Sequence[Sequence[Measured]]) -> None:
        """Several at once, since the work on each tree is too small to be worth numpy's time."""
        distinct = {id(tree): tree for resample in resamples for tree in resample}
        places = {key: place for place, key in enumerate(distinct)}
        grown = np.array([[places[id(tree)] for tree in resample] for resample in resamples])
        trees, times = list(distinct.values()), np.bincount(grown.ravel())
        of_rules, of_trees = figures_of(trees)
        self.cells.add([*range(grown.shape[1])] * len(grown), of_trees[grown.ravel()], np.ones(grown.size, dtype=int))
        wholes, rules = [frozenset(tree.rules) for tree in trees], [rule for tree in trees for rule in tree.rules]
        self.trees.add(wholes, of_trees, times)
        self.rules.add(rules, of_rules, np.repeat(times, [len(tree.rules) for tree in trees]))
        for whole, tree in zip(wholes, trees, strict=True):
            if self.roots.setdefault(whole, tree.root) is tree.root:
                for rule, path in zip(tree.rules, tree.paths, strict=True):
                    self.paths.setdefault(rule, path)
        gains = np.array([tree.importance for tree in trees])
        self.importance = self.importance + np.array([times @ gains, times @ (gains > 0)])
        self._kept += trees[: 10 * MOST_CURVES - len(self._kept)]

    def stable_rules(self, dataset: Dataset, trees: int) -> list[StableRule]:
        """The most frequent first. The first for each class has the ROC curves of the trees that hold it."""
        found, seen = [], set[int]()
        for rule in sorted(self.paths, key=lambda rule: -self.rules.count(rule)):
            label, count, written = rule[0], self.rules.count(rule), condition(self.paths[rule], dataset.sample.inputs)
            text = print_expression(written) if written else "everyone"
            figures: dict[str, Any] = dict(zip(RULE_FIGURES, self.rules.spreads(rule), strict=True))
            found.append(StableRule(text, dataset.class_names[label], count, count / trees, **figures))
            if label not in seen:
                seen.add(label)
                found[-1].trees = [tree for tree in self._kept if rule in tree.rules][:MOST_CURVES]
        return found
