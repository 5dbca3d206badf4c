"""Staged rules as a scikit-learn classifier."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...compiler.ir.program import Domain, Input
from ...errors import InputError
from ...grammar import syntax
from ...grammar.source import fold
from ...rules import Rules
from ...study.design import Design
from ..drafting.declarations import outcome_text, outcome_value, refuse_collisions
from ..drafting.rule_file import Draft, assemble
from ..estimator import design_of
from ..priorities import Pairs, rising_order
from .form.summands import MOST_ANSWERS, keyed
from .sample.rows import LEAST_ROWS, separating_direction
from .search.one_result import MOST_ROWS, Search
from .search.problem import Array, Problem
from .search.trade import Trade
from .writing.stages import Stages
from .writing.writer import paragraph


@dataclass(kw_only=True, eq=False, repr=False)
class StagedClassifier(ClassifierMixin, BaseEstimator):
    """Ask items in a learned order, and stop once the running sum settles the class.

    Parameters
    ----------
    questions, max_questions, max_error, sensitivity, costs, fixed
        The trade, as for `shorten`: `sensitivity={"severe": 0.9}`, `costs={("severe", "minimal"): 10}`.
    scale : (low, high), optional
        The whole numbers that every item can take. By default, the range of all of X.
    min_rows : int
        Fewer rows are refused.
    random_state : int or None
        Seeds the simulated respondents.

    Attributes
    ----------
    order_ : the columns in the order of asking, without those that are never asked.
    banded_ : whether y was found to be bands of the rows' sums, which asking every item then gives exactly.
    """

    questions: float | None = field(default=None, kw_only=False)
    max_questions: int | None = None
    max_error: float | None = None
    sensitivity: Pairs = None
    costs: Pairs = None
    fixed: int | None = None
    scale: tuple[int, int] | None = None
    min_rows: int = LEAST_ROWS
    random_state: int | None = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        assert tags.classifier_tags is not None
        tags.classifier_tags.poor_score = True  # One sum cannot part arbitrary clusters.
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> StagedClassifier:
        """A row of weight 2 counts as two rows. `groups` says which rows are of one person."""
        trade = Trade(self.questions, self.max_questions, self.max_error, self.sensitivity, self.costs, self.fixed)
        trade.check()
        answers, classes = map(np.asarray, validate_data(self, X, y, ensure_min_samples=self.min_rows))
        check_classification_targets(classes)
        rows, design = counted_rows(answers, classes, design_of(classes, sample_weight, groups))
        answers = answers[rows]
        self.classes_, truth = np.unique(classes[rows], return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class")
        low, high = self.scale_ = self.scale or (int(answers.min()), int(answers.max()))
        if not 1 <= high - low < MOST_ANSWERS:
            raise InputError(f"X must have 2 to {MOST_ANSWERS} possible answers")
        self.reversed_ = np.zeros(answers.shape[1], dtype=bool)
        levels = self._levels(answers)
        bands = bands_of_sum(levels.sum(axis=1), truth, (high - low) * answers.shape[1])
        self.banded_ = bands is not None
        if not self.banded_:
            rising = separating_direction(levels, truth)
            self.reversed_ = ~rising if rising.mean() >= 0.5 else rising
        points = [np.arange(high - low + 1)] * answers.shape[1]
        problem = Problem(points, self._levels(answers), truth, len(self.classes_), bands, design=design)
        numeric = self.classes_.dtype.kind in "iuf"
        order = None if numeric else rising_order(truth, problem.scored.sum(axis=0), len(self.classes_))
        trade = trade.for_outcomes([str(name) for name in self.classes_], order)
        policy = Search(problem, trade, self.random_state).best(trade).policy
        self._policy = replace(policy, problem=problem.take(np.zeros(0, dtype=int)))  # A model keeps no respondent.
        self.order_ = np.array(self._policy.order)
        return self

    def _levels(self, answers: Array) -> Array:
        low, high = self.scale_
        if ((answers < low) | (answers > high) | (answers % 1 != 0)).any():
            raise InputError(f"X must hold whole numbers from {low} to {high}; `scale` sets that range")
        return np.where(self.reversed_, high - answers, answers - low).astype(np.int8)

    def _interview(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self)
        levels = self._levels(np.asarray(validate_data(self, X, reset=False)))
        return self._policy.run(replace(self._policy.problem, levels=levels, truth=np.zeros(len(levels), dtype=int)))

    def predict(self, X: Any) -> Array:
        called, _ = self._interview(X)
        return self.classes_[called]

    def count_questions(self, X: Any) -> Array:
        """How many questions each respondent is asked."""
        return self._interview(X)[1]

    def to_rules(self, result: str = "outcome") -> Rules:
        """The rule file that predicts and asks as this model does. Columns without names are x0, x1, ..."""
        check_is_fitted(self)
        names = [
            str(name) for name in getattr(self, "feature_names_in_", [f"x{at}" for at in range(len(self.reversed_))])
        ]
        refuse_collisions(names, [result])
        items = [Input(name, Domain("whole", *self.scale_), None, True, syntax.NOWHERE) for name in names]
        summands = [keyed(item, not turned) for item, turned in zip(items, self.reversed_, strict=True)]
        prefix = "sum"
        while any(fold(str(name)).startswith(prefix) for name in (*names, result, *self.classes_)):
            prefix += "_"
        numeric = self.classes_.dtype.kind in "iuf"
        outcomes = [float(outcome_text(name)) if numeric else str(name) for name in self.classes_]
        stages = Stages(self._policy, summands, lambda wanted: wanted.replace("sum", prefix))
        asked = [syntax.Name(summand.input.name) for summand in stages.order]
        values = [outcome_value(outcome, [*names, result]) for outcome in outcomes]
        statements = [
            syntax.Ask(tuple(asked[: self._policy.first_stop]), above=("",)),
            *paragraph(list(stages.sums().values()), "Running sums, in the order of asking."),
            syntax.Decide(syntax.Name(result), tuple(values), above=("",)),
            *stages.rules(values),
        ]
        return assemble(Draft(statements, [name.text for name in asked]), items)


def counted_rows(answers: Array, classes: Array, design: Design) -> tuple[Array, Design]:
    """The rows sorted, and repeated by whole weights, so that the simulation depends on neither order nor form."""
    rows = np.lexsort((np.unique(classes, return_inverse=True)[1], *answers.T))
    weights = design.weights
    if weights is not None and not (weights % 1).any() and weights.sum() <= MOST_ROWS:
        rows, design = np.repeat(rows, weights[rows].astype(int)), replace(design, weights=None)
    elif weights is not None:
        rows = rows[weights[rows] > 0]
    return rows, design.take(rows)


def bands_of_sum(totals: Array, truth: Array, span: int) -> Array | None:
    """The class at every total, if each class is one range of totals. A total that nobody had takes the nearest's."""
    seen, first, inverse = np.unique(totals, return_index=True, return_inverse=True)
    classes = truth[first]
    one_range_each = np.count_nonzero(np.diff(classes)) == truth.max()
    if (classes[inverse] != truth).any() or not one_range_each:
        return None
    return classes[np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(span + 1))]
