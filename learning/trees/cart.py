"""Classification and regression trees (Breiman and others, 1984), grown and pruned as rpart does it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...study.splits import fold_masks
from ..learner import Learner, require
from ..sample.coded_rows import CodedRows
from .growing import Grower, Limits
from .pruning import PRUNINGS, PriceStep, Pruning, choose, cut, price_table, spans
from .tree_rules import TreeModel

DEEPEST = 30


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

    title = "Classification tree"

    max_depth: int | None = None
    min_split: int | None = None
    min_leaf: int | None = None
    cp: float | None = None
    prune: Pruning = "cv"
    cv: int | Sequence[Any] = 10
    max_questions: int | None = None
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
        return replace(self, prune="none") if self.price_share() else self

    def learn(self, sample: CodedRows) -> CARTModel:
        grower, error = Grower(sample, self.limits(), self.max_questions), sample.loss(sample.usual())
        price, size = self.price_share() * error, float(sample.weights.sum())
        masks = [] if self.prune == "none" else fold_masks(sample.folds(self.cv, self.random_state))
        shares = [float(sample.weights @ ~held) / size for held in masks]
        grown = grower.trees([np.zeros(len(sample), dtype=bool), *masks], [price * share for share in (1, *shares)])
        tree = next(grown)
        if not masks or not tree.children:
            return CARTModel(grower.bins.node(cut(tree, price, np.inf)))
        trees = list(zip(grown, shares, strict=True))
        steps = [
            PriceStep(step.price / error, step.splits, step.loss / error, step.loss_error / error)
            for step in price_table(tree, price, trees, size)
        ]
        price, depth = choose(tree, price, trees, size, self.prune)
        chosen = f"depth {depth:g}" if self.prune == "depth" else f"cp = {price / error:.3g}"
        note = f"Pruned at {chosen}, chosen by {len(trees)}-fold cross-validation."
        return CARTModel(grower.bins.node(cut(tree, price, depth)), [note], steps=steps)

    def held_out_loss(self, sample: CodedRows, folds: np.ndarray) -> float:
        """Of trees pruned by `cp` alone: a cross-validation inside each would cost eleven times as much."""
        masks, targets = fold_masks(folds), sample.select([])
        rests = [targets.take(~held) for held in masks]
        prices = [self.price_share() * rest.loss(rest.usual()) for rest in rests]
        trees = Grower(sample, self.limits(), self.max_questions).trees(masks, prices)
        return sum(cell.loss for tree in trees for cell, *_ in spans(tree) if not cell.children)


class RegressionCART(CART):
    title = "Regression tree"
