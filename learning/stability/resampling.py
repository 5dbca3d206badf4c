"""The trees of one resample, each with its figures on the rows held out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...study.splits import Resamples
from ..learner import Learner, require
from ..sample.coded_rows import CodedRows
from ..selection import Selected
from ..trees.nodes import ANYTHING, Region, TreeNode, simplify
from ..trees.tree_rules import TreeModel
from .counted_trees import CountedTrees, RowSets

RULE_FIGURES = ("accuracy", "sensitivity", "specificity", "precision", "f1", "auc")
# A class, and the region of each input in the inputs' order: the same rule whichever split came first.
RuleKey = tuple[int, tuple[tuple[int, Region], ...]]


class Measured(NamedTuple):
    """A tree, and for each of its leaves the rule, its path from the root, and its rows by class.

    `held` is the weight of all the rows held out, of which blanks may keep some from reaching a leaf.
    """

    root: TreeNode
    rules: tuple[RuleKey, ...]
    paths: list[dict[int, Region]]
    trained: np.ndarray
    tested: np.ndarray
    held: float
    importance: np.ndarray

    def roc(self, label: int) -> np.ndarray:
        """False and true positive rates, as leaves are called that class from the highest training share down."""
        order = np.unique(-self.trained[:, label] / np.maximum(self.trained.sum(axis=1), 1e-300), return_inverse=True)[
            1
        ]
        kinds = self.tested.sum(axis=1) - self.tested[:, label], self.tested[:, label]
        reached = np.array([np.cumsum([0, *np.bincount(order, kind)]) for kind in kinds]).T
        return reached / np.maximum(reached[-1], 1e-300)


class Resampler:
    """A resample's rows and folds depend on the seed and its number alone, so any process can run it.

    Figures are from the held-out rows that are `measurable`, by default all.
    """

    def __init__(
        self,
        sample: CodedRows,
        learners: Sequence[Any],
        sets: Sequence[Sequence[int]],
        holdout: float,
        seed: int,
        measurable: np.ndarray | None = None,
    ) -> None:
        self.sample, self.learners, self.sets, self.seed = sample, learners, sets, seed
        require("cv", folds := getattr(learners[0], "cv", 2), 2)
        self.resamples = Resamples(len(sample), holdout, folds, sample.target, sample.design.clusters)
        self.rows = RowSets(sample)
        self.measurable = self.rows.of(np.ones(len(sample), dtype=bool) if measurable is None else measurable)
        self.counted = CountedTrees.of(self.rows, learners)

    def folds(self, number: int) -> np.ndarray:
        """Each row's fold, or -1 if it is held out."""
        return self.resamples.draw(np.random.default_rng([self.seed, number]))

    def run(self, number: int) -> list[Measured]:
        """A tree for each set of inputs and each learner, in that order. Equal trees are one object."""
        fold_of = self.folds(number)
        if not (counted := self.counted):
            held = self.rows.of(fold_of < 0) & self.measurable
            return [measure(root, self.rows, held) for root in self._learnt(fold_of >= 0)]
        bits = counted.folds(fold_of, self.resamples.folds)
        trees = [counted.pruned(learner, bits[:-1], features) for features in self.sets for learner in self.learners]
        held = bits[-1] & self.measurable
        measured = {tree: measure(counted.bins.node(tree), self.rows, held) for tree in set(trees)}
        return [measured[tree] for tree in trees]

    def _learnt(self, training: np.ndarray) -> Iterator[TreeNode]:
        learners: Sequence[Learner] = self.learners
        for features in self.sets:
            sample = self.sample.take(training).select(features)
            for learner in learners:
                model, places = learner.learn(sample), list(features)
                if isinstance(model, Selected):
                    model, places = model.model, [features[at] for at in model.features]
                if not isinstance(model, TreeModel):
                    raise InputError("stability counts the rules of trees: use --method cart, c45 or chaid")
                for node in model.root.walk():
                    node.feature = places[node.feature] if node.branches else -1
                yield model.root


def measure(root: TreeNode, rows: RowSets, held: np.ndarray) -> Measured:
    """`held` is one of the sets of `rows`."""
    importance = np.zeros(len(rows.sample.inputs))
    root = simplify(root, rows.sample.inputs)
    paths, leaves, reached, pending = [], [], [held], [(root, dict[int, Region](), held)]
    while pending:
        node, path, members = pending.pop()
        if not node.branches:
            paths.append(path)
            leaves.append(node)
            reached.append(members)
            continue
        feature = node.feature
        importance[feature] += _gini_gain([np.asarray(child.counts).tolist() for _, child in node.branches])
        for region, child in reversed(node.branches):
            longer = {**path, feature: path.get(feature, ANYTHING).meet(region)}
            pending.append((child, longer, members & rows.in_region(feature, region)))
    rules = tuple((int(leaf.value), tuple(sorted(path.items()))) for leaf, path in zip(leaves, paths, strict=True))
    trained, tested = np.array([leaf.counts for leaf in leaves]), rows.by_class(np.array(reached))
    return Measured(root, rules, paths, trained, tested[1:], tested[0].sum(), importance / (importance.sum() or 1))


def _gini_gain(parts: list[list[float]]) -> float:
    """The fall in impurity, times the number of rows, when they are divided into parts with these counts by class."""

    def purity(counts: Sequence[float]) -> float:
        return sum([count * count for count in counts]) / (sum(counts) or 1)

    return sum(map(purity, parts)) - purity([sum(own) for own in zip(*parts, strict=True)])


def figures_of(trees: Sequence[Measured]) -> tuple[np.ndarray, np.ndarray]:
    """RULE_FIGURES for each rule of each tree in turn; and each tree's accuracy, mean AUC and share with no result.

    Each rule is a test for its class. Its AUC is that of its tree's training shares of that class.
    """
    sizes = [len(tree.rules) for tree in trees]
    owner, starts = np.repeat(np.arange(len(trees)), sizes), np.cumsum([0, *sizes[:-1]])
    labels = np.array([label for tree in trees for label, _ in tree.rules])
    trained, counts = np.concatenate([tree.trained for tree in trees]), np.concatenate([tree.tested for tree in trees])
    cases, covered = np.add.reduceat(counts, starts), counts.sum(axis=1)
    totals, hits, own_cases = cases.sum(axis=1), counts[np.arange(len(labels)), labels], cases[owner, labels]
    rejections = totals[owner] - own_cases - covered + hits
    shares = trained / np.maximum(trained.sum(axis=1, keepdims=True), 1e-300)
    wins = np.column_stack(
        [_wins(owner, share, own, covered - own) for share, own in zip(shares.T, counts.T, strict=True)]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        aucs = np.add.reduceat(wins, starts) / (cases * (totals[:, None] - cases))
        aucs[~np.isfinite(aucs)] = np.nan
        of_rules = [
            (hits + rejections) / totals[owner],
            hits / own_cases,
            rejections / (totals[owner] - own_cases),
            hits / covered,
            2 * hits / (covered + own_cases),
            aucs[owner, labels],
        ]
        of_trees = [
            np.add.reduceat(hits, starts) / totals,
            np.nansum(aucs, axis=1) / np.isfinite(aucs).sum(axis=1),
            (1 - totals / [tree.held for tree in trees]).round(12),
        ]
    return np.column_stack(of_rules), np.column_stack(of_trees)


def _wins(owner: np.ndarray, shares: np.ndarray, cases: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A leaf's cases outrank the other rows of its tree's leaves with a lower share, and half of any with the same."""
    ranks = np.unique(shares, return_inverse=True)[1]
    keys, places = np.unique(owner * len(shares) + ranks, return_inverse=True)
    below = np.concatenate([[0], np.cumsum(np.bincount(places, others))])
    return cases * ((below[places] + below[places + 1]) / 2 - below[np.searchsorted(keys, owner * len(shares))])
