"""A sample as the learners take it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...compiler.ir.program import Input
from ...errors import InputError
from ...study.design import PLAIN, Design
from ...study.splits import Seed, assign_folds
from ..drafting.rule_file import Outcomes

# Skip logic never asks this item of this row, and gives it no value. A blank is NaN.
PASSED_OVER = -np.inf


@dataclass
class CodedRows:
    """`values` has a column of codes for each input. `target` holds positions in `classes`, or numbers if that is None.

    The values of a `nominal` input have no order. A row with a weight of 2 in the `design` counts as two rows.
    `given_folds` has each row's fold, if the user chose them.
    """

    inputs: Sequence[Input]
    values: np.ndarray
    target: np.ndarray
    classes: Outcomes
    nominal: Sequence[bool]
    design: Design = PLAIN
    given_folds: np.ndarray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.target)

    @property
    def strata(self) -> np.ndarray | None:
        """What a split of the rows spreads evenly."""
        return None if self.classes is None else self.target

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.design.weights is None else self.design.weights

    @cached_property
    def answered(self) -> np.ndarray:
        return np.isfinite(self.values)

    @cached_property
    def complete(self) -> bool:
        return bool(self.answered.all())

    def take(self, rows: np.ndarray) -> Self:
        folds = None if self.given_folds is None else self.given_folds[rows]
        design = self.design.take(rows)
        return replace(self, values=self.values[rows], target=self.target[rows], design=design, given_folds=folds)

    def select(self, features: Sequence[int]) -> Self:
        inputs, nominal = [self.inputs[at] for at in features], [self.nominal[at] for at in features]
        return replace(self, inputs=inputs, values=self.values[:, list(features)], nominal=nominal)

    def weighted(self, weights: np.ndarray) -> Self:
        return replace(self, design=replace(self.design, weights=weights))

    def class_weights(self, rows: Any = slice(None)) -> np.ndarray:
        """The weight of each class among some rows."""
        weights = None if self.design.weights is None else self.weights[rows]
        return np.bincount(self.target[rows], weights, len(self.classes or ()))

    def usual(self) -> float:
        """The commonest class, or the mean."""
        if self.classes is None:
            return float(np.average(self.target, weights=self.weights))
        return int(self.class_weights().argmax())

    def loss(self, predicted: np.ndarray | float) -> float:
        """Wrong classes, or the sum of squared errors."""
        losses = (predicted - self.target) ** 2 if self.classes is None else predicted != self.target
        return float(self.weights @ losses)

    def folds(self, cv: Any, seed: Seed) -> np.ndarray:
        """Each row's fold, from 0. `cv` is as `chosen_folds` takes it. A cluster stays in one fold."""
        given = chosen_folds(cv, len(self)) if self.given_folds is None else self.given_folds
        if given is None:
            return assign_folds(len(self), cv, seed, self.strata, self.design.clusters)
        return np.unique(given, return_inverse=True)[1]


def chosen_folds(cv: Any, rows: int) -> np.ndarray | None:
    """None for a number of folds. Otherwise `cv` has each row's fold, or pairs of training and held-out rows."""
    if not isinstance(cv, Iterable) or isinstance(cv, str):
        if isinstance(cv, int | np.integer) and cv >= 2:
            return None
        raise InputError(f"cv must be a whole number, at least 2, not {cv}")
    cv = list(cv)
    folds = np.asarray(cv) if all(map(np.isscalar, cv)) else _folds_of_pairs(cv, rows)
    if len(folds) != rows or len(np.unique(folds)) < 2:
        raise InputError(f"cv must be a number of folds, or give each of the {rows:,} rows one of several")
    return folds


def _folds_of_pairs(pairs: Sequence[tuple[Any, Any]], rows: int) -> np.ndarray:
    """Empty, unless every row is held out exactly once."""
    held = np.concatenate([part for _, part in pairs])
    if not np.array_equal(np.sort(held), np.arange(rows)):
        return np.zeros(0)
    return np.repeat(np.arange(len(pairs)), [len(part) for _, part in pairs])[np.argsort(held)]
