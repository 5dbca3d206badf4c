"""Classification and regression trees (Breiman and others, 1984): grown by scikit-learn, pruned as rpart prunes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import RegressorMixin, clone

from ...errors import InputError
from ..estimator import Classifier, Learner, require
from ..sample.coded_rows import CodedRows
from ..sample.domains import Scales
from .available_cases import AvailableCases
from .counting import Bins, Counts
from .growing import CompleteRows
from .pruning import PRUNINGS, Divide, PriceStep, Pruning, TreeCell, choose, cut, grow, price_table, spans
from .tree_rules import TreeModel

DEEPEST = 30
LEAST_CP_FOR_COUNTING = 0.002
MOST_SPLITS_FOR_COUNTING = 500


class Limits(NamedTuple):
    min_split: int
    min_leaf: int
    depth: int


@dataclass
class CARTModel(TreeModel):
    """`steps` is rpart's cp table, with prices and losses as shares of the root's error."""

    steps: list[PriceStep] = field(default_factory=list)


@dataclass(kw_only=True, eq=False, repr=False)
class CART(Learner):
    """The settings are rpart's: `min_split` is 20 or three leaves, and `min_leaf` a third of `min_split`.

    A split must save `cp` times the root's error. `prune` then cuts the tree back: "cv" to the least cross-validated
    error, "1se" to the smallest tree within a standard error of that, "depth" to the best depth, "none" not at all.
    `cv` is a number of folds, each row's fold, or a list of splits. No path has more than `max_questions` items; fields
    are free.
    """

    max_depth: int | None = None
    min_split: int | None = None
    min_leaf: int | None = None
    cp: float | None = None
    prune: Pruning = "cv"
    cv: int | Sequence[Any] = 10
    max_questions: int | None = None
    fields: Sequence[str] = ()
    scale: Scales = None
    random_state: int | None = 0

    def limits(self) -> Limits:
        require("max_depth", self.max_depth, 1, 100, optional=True)
        require("min_split", self.min_split, 2, optional=True)
        require("min_leaf", self.min_leaf, 1, optional=True)
        require("max_questions", self.max_questions, 0, optional=True)
        require("cp", self.cp, 0, 1, whole=False, optional=True)
        if self.prune not in PRUNINGS:
            raise InputError(f"prune must be one of {', '.join(PRUNINGS)}, not {self.prune}")
        min_split = self.min_split or (3 * self.min_leaf if self.min_leaf else 20)
        return Limits(min_split, self.min_leaf or max(round(min_split / 3), 1), self.max_depth or DEEPEST)

    def price_share(self) -> float:
        """rpart's 0.01, unless the questions are limited: the tree is then to make the most of them."""
        if self.cp is not None:
            return self.cp
        return 0.01 if self.max_questions is None else 0.0

    def rough(self) -> Learner:
        rough: Any = clone(self)
        return rough.set_params(prune="none") if self.price_share() else self

    def learn(self, sample: CodedRows) -> CARTModel:
        random = np.random.default_rng(self.random_state)
        grower = self._grower(sample, random)
        root = grower.root(np.zeros(len(sample), dtype=bool))
        error, price = root.error, self.price_share() * root.error
        tree = grow(root, grower.divide, price, grower.depth)
        folds = sample.folds(self.cv, random) if self.prune != "none" and tree.children else None
        if folds is None or not folds.any():
            return CARTModel(grower.node(cut(tree, price, np.inf)))
        trees = [
            (grow(root, divide, price * share, grower.depth), share)
            for root, divide, share in self._fold_roots(sample, folds, grower)
        ]
        size = float(sample.weights.sum())
        steps = [
            PriceStep(step.price / error, step.splits, step.loss / error, step.loss_error / error)
            for step in price_table(tree, price, trees, size)
        ]
        price, depth = choose(tree, price, trees, size, self.prune)
        chosen = f"depth {depth:g}" if self.prune == "depth" else f"cp = {price / error:.3g}"
        note = f"Pruned at {chosen}, chosen by {len(trees)}-fold cross-validation."
        return CARTModel(grower.node(cut(tree, price, depth)), [note], steps=steps)

    def held_out_loss(self, sample: CodedRows, folds: np.ndarray) -> float:
        """Of trees pruned by `cp` alone: a cross-validation inside each would cost eleven times as much."""
        share, depth = self.price_share(), self.limits().depth
        trees = (grow(root, divide, share * root.error, depth) for root, divide, _ in self._fold_roots(sample, folds))
        return sum(node.cell.loss for tree in trees for node, *_ in spans(tree) if not node.children)

    def _grower(self, sample: CodedRows, random: np.random.Generator) -> CompleteRows | AvailableCases:
        limits, seed = self.limits(), int(random.integers(2**31))
        if sample.complete:
            return CompleteRows(sample, limits, self.max_questions, seed)
        return AvailableCases(sample, limits, self.max_questions)

    def _fold_roots(
        self, sample: CodedRows, folds: np.ndarray, grower: CompleteRows | AvailableCases | None = None
    ) -> Iterator[tuple[TreeCell, Divide, float]]:
        """For each fold, the root of the other rows' tree and their share of the sample. Grow each as it comes."""
        folds = np.unique(folds, return_inverse=True)[1]
        sizes = np.bincount(folds, sample.weights)
        shares, (min_split, min_leaf, _) = (1 - sizes / sizes.sum()).tolist(), self.limits()
        # Small classification trees mostly take the same splits in every fold, and are quicker to count together.
        alike = sample.classes and self.max_questions is None and self.price_share() >= LEAST_CP_FOR_COUNTING
        countable = sample.inputs and sample.complete and sample.design.weights is None and len(sizes) <= 20
        bins = Bins(sample) if alike and countable else None
        if bins and len(bins.feature_of) <= MOST_SPLITS_FOR_COUNTING:
            counts = Counts(bins, np.arange(len(sample)), folds, len(sizes))
            divide = counts.divider(range(len(sample.inputs)), min_split, min_leaf)
            yield from zip(counts.root.cells, repeat(divide), shares, strict=False)
            counts.close()
            return
        grower = grower or self._grower(sample, np.random.default_rng(self.random_state))
        for fold, share in enumerate(shares):
            yield grower.root(folds == fold), grower.divide, share


class CARTClassifier(Classifier, CART):
    __doc__ = CART.__doc__
    title = "Classification tree"


class CARTRegressor(RegressorMixin, CART):
    __doc__ = CART.__doc__
    title = "Regression tree"
