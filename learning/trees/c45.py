"""C4.5 (Quinlan, 1993), growing the trees that Weka's J48 grows.

It splits on the best gain ratio among the inputs with at least the mean gain: in two on a number, and a branch for each
level on a nominal input. It prunes on a pessimistic estimate of error, and may raise a subtree in its parent's place.
Where J48 sends a share of a row with a blank down every branch, which is a guess, the row here stays at the split.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..learner import Learner, require
from ..sample.coded_rows import PASSED_OVER, CodedRows
from .nodes import Region, TreeNode, after
from .tree_rules import TreeModel

DEEPEST = 100


@dataclass(kw_only=True, eq=False, repr=False)
class C45(Learner):
    """`min_leaf` is J48's -M, and `confidence` its -C: less prunes more."""

    title = "C4.5 tree"

    min_leaf: int = 2
    confidence: float = 0.25
    max_depth: int | None = None

    def learn(self, sample: CodedRows) -> TreeModel:
        ranked, cases = _Ranked(sample), np.arange(len(sample))
        return TreeModel(ranked.node(self._nodes(ranked, cases), 0, cases))

    def held_out_loss(self, sample: CodedRows, folds: np.ndarray) -> float:
        from .c45_kernel import mistakes

        ranked, wrong = _Ranked(sample), 0.0
        for fold in range(folds.max() + 1):
            cases, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            nodes = self._nodes(ranked, cases)
            wrong += mistakes(nodes, ranked.ranks, ranked.target, ranked.weights, ranked.classes, cases, held)
        return wrong

    def _nodes(self, ranked: "_Ranked", cases: np.ndarray) -> np.ndarray:
        from .c45_kernel import grow, prune

        require("min_leaf", self.min_leaf, 1)
        require("confidence", self.confidence, 1e-6, 0.5, whole=False)
        require("max_depth", self.max_depth, 1, DEEPEST, optional=True)
        labelled = ranked.target, ranked.weights, ranked.classes, cases
        limits = int(self.min_leaf), int(self.max_depth or DEEPEST)
        nodes = grow(ranked.ranks, ranked.values, ranked.levels, ranked.nominal, *labelled, *limits, ranked.xlogx)
        prune(nodes, ranked.ranks, *labelled, float(self.confidence), NormalDist().inv_cdf(1 - self.confidence))
        return nodes


class _Ranked:
    """A sample in the arrays that the compiled loops take."""

    def __init__(self, sample: CodedRows) -> None:
        from .c45_kernel import BLANK, PASSED

        self.sample, self.weights = sample, np.ascontiguousarray(sample.weights, dtype=float)
        distinct = [
            np.sort(one.domain.values()) if nominal else np.unique(column[np.isfinite(column)])
            for one, nominal, column in zip(sample.inputs, sample.nominal, sample.values.T, strict=True)
        ]
        self.levels = np.array([len(values) for values in distinct], dtype=np.int64)
        self.ranks = np.empty(sample.values.T.shape, dtype=np.int64)
        self.values = np.zeros((len(distinct), self.levels.max(initial=1)))
        for feature, values in enumerate(distinct):
            self.ranks[feature] = np.searchsorted(values, sample.values[:, feature])
            self.values[feature, : len(values)] = values
        self.ranks[~sample.answered.T] = BLANK
        self.ranks[sample.values.T == PASSED_OVER] = PASSED
        self.nominal = np.array(sample.nominal, dtype=bool)
        self.target, self.classes = np.array(sample.target, dtype=np.int64), len(sample.classes or ())
        # Whole counts are looked up, which is quicker than a logarithm.
        counts = np.arange(len(sample) + 1 if sample.design.weights is None else 0)
        self.xlogx = counts * np.log2(np.maximum(counts, 1))

    def node(self, nodes: np.ndarray, at: int, cases: np.ndarray, inherited: float = 0) -> TreeNode:
        feature, cut, first, children, blanks, start, stop, _ = nodes[at].tolist()
        node = TreeNode.of_counts(self.sample.class_weights(cases[start:stop]))
        if not node.rows:
            node.value = inherited
        if children:
            if cut < 0:
                regions = [Region(codes=frozenset({int(level)})) for level in self.values[feature, : children - blanks]]
            else:
                bound = after(float(self.values[feature, cut]))
                regions = [Region(high=bound), Region(low=bound)]
            node.feature = feature
            node.branches = [
                (region, self.node(nodes, first + n, cases, node.value)) for n, region in enumerate(regions)
            ]
        return node
