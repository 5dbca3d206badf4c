"""The learners as scikit-learn estimators with `to_rules()`."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ..compiler.ir.program import Input, Program
from ..errors import InputError
from ..responses.columns import Column, read_column
from ..responses.formats.reading import read_table
from ..rules import Rules, RulesLike
from ..study.design import Design
from ..words import some
from .drafting.rule_file import assemble, load_instrument, names_in, outcomes_of
from .learner import Learner
from .logistic import Logistic
from .sample.coded_rows import CodedRows, chosen_folds
from .sample.domains import Scales, codes_of, field_names, infer_inputs
from .selection import Selection
from .trees.c45 import C45
from .trees.cart import CART, RegressionCART
from .trees.chaid import CHAID


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator, Learner):
    """X is an array, a frame or a dict of columns, with no blanks. Text columns are options.

    `fields` are the names of the columns that are not questions, and `scale` is as in `rulescore train`.
    """

    fields: Sequence[str] = ()
    scale: Scales = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A row of weight 2 counts as two rows. Rows of one of the `groups` stay together in inner cross-validation."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        columns = self._columns(X, fitting=True)
        kind: Any = None if is_classifier(self) else float
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=kind), warn=True)
        check_consistent_length(columns[0].values, y)
        if is_classifier(self):
            self.classes_, y = _classes(y)
        free = field_names(self.fields, [column.name for column in columns])
        items, fields = ([column for column in columns if (column.name in free) == side] for side in (False, True))
        # An array may hold anything until it is to become a rule file.
        self._stray_error = None
        try:
            inferred = infer_inputs(items, fields, self.scale)
        except InputError as error:
            if hasattr(self, "feature_names_in_"):
                raise
            self._stray_error, inferred = str(error), infer_inputs(items, fields, self.scale, check=False)
        found = {one.name: one for one in inferred}
        self.inputs_ = [found[column.name] for column in columns]
        nominal = [one.domain.kind == "options" for one in self.inputs_]
        classes = range(len(self.classes_)) if is_classifier(self) else None
        folds = chosen_folds(getattr(self, "cv", 2), len(y))
        design = design_of(y, sample_weight, groups)
        sample = CodedRows(self.inputs_, self._codes(columns), y, classes, nominal, design, folds)
        self.model_ = self.learn(sample if sample.weights.all() else sample.take(sample.weights > 0))
        return self

    def predict(self, X: Any) -> np.ndarray:
        values = self._values(X)
        predicted = self.model_.predict(values)
        return self.classes_[predicted.astype(int)] if is_classifier(self) else predicted

    def to_rules(self, result: str = "outcome", instrument: RulesLike | None = None) -> Rules:
        """With `instrument`, whose items the columns must be named after, the file has its wording and alerts."""
        check_is_fitted(self)
        if self._stray_error:
            raise InputError(self._stray_error)
        program = load_instrument(instrument)
        inputs = inherited(self.inputs_, program)
        draft = self.model_.draft(inputs, outcomes_of(self), result, names_in(program))
        return assemble(draft, inputs, self.title, instrument=program)

    def _values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._codes(self._columns(X, fitting=False))

    def _codes(self, columns: Sequence[Column]) -> np.ndarray:
        coded = []
        for column, one in zip(columns, self.inputs_, strict=True):
            listed = one.domain.kind == "options" or column.labels is not None
            coded.append(codes_of(column, one) if listed else column.values)
            if not np.isfinite(coded[-1]).all():
                raise InputError(f"{one.name} holds NaN, or text that is not one of its answers: drop those rows")
        return np.array(coded).T

    def _columns(self, X: Any, fitting: bool) -> list[Column]:
        """Named columns are matched by name, in whatever order they come."""
        headers = list(X) if isinstance(X, dict) else getattr(X, "column_names", getattr(X, "columns", ()))
        named = len(headers) and all(isinstance(name, str) for name in headers)
        if not named or not (fitting or hasattr(self, "feature_names_in_")):
            values = np.asarray(validate_data(self, X, reset=fitting, dtype=float))  # pyright: ignore[reportArgumentType]
            return [Column(f"x{at}", column) for at, column in enumerate(values.T)]
        table = read_table(X)
        if fitting:
            self.feature_names_in_, self.n_features_in_ = np.array(table.names, dtype=object), len(table.names)
        return [read_column(table, name) for name in self.feature_names_in_]


class Classifier(ClassifierMixin, Estimator):
    def predict_proba(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return self.model_.probabilities(values)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(Classifier, CART):
    __doc__ = CART.__doc__


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(RegressorMixin, Estimator, RegressionCART):
    __doc__ = CART.__doc__


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(Classifier, C45):
    __doc__ = C45.__doc__


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDClassifier(Classifier, CHAID):
    __doc__ = CHAID.__doc__


@dataclass(kw_only=True, eq=False, repr=False)
class LogisticClassifier(Classifier, Logistic):
    __doc__ = Logistic.__doc__


class ForwardSelection(MetaEstimatorMixin, Selection, Estimator):
    __doc__ = Selection.__doc__

    fields: Any = property(attrgetter("estimator.fields"))
    scale: Any = property(attrgetter("estimator.scale"))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    @property
    def selected_(self) -> list[str]:
        """The inputs in the order in which they were added."""
        model: Any = self.model_
        return model.order

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return self.model_.probabilities(values)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        measure = accuracy_score if is_classifier(self) else r2_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))


def _classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes in order, and each row's. Sorting every row's text would take longer than learning from them."""
    if y.dtype != object:
        check_classification_targets(y)
        return np.unique(y, return_inverse=True)
    check_classification_targets(y[:1])
    places = {label: place for place, label in enumerate(sorted(set(y)))}
    return np.array(list(places), dtype=object), np.fromiter(map(places.get, y), np.intp, len(y))


def design_of(y: np.ndarray, sample_weight: Any, groups: Any) -> Design:
    """From the arguments of `fit`."""
    weights = None
    if sample_weight is not None:
        weights = np.asarray(sample_weight, dtype=float)
        if weights.shape != y.shape or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
            raise InputError("sample_weight must have a number for each row: none negative, and not all zero")
    check_consistent_length(y, groups)
    return Design.of(weights, None if groups is None else np.unique(groups, return_inverse=True)[1])


def inherited(inputs: Sequence[Input], instrument: Program | None) -> list[Input]:
    """The instrument's own inputs in place of those with their names."""
    if instrument is None:
        return list(inputs)
    declared = {one.name: one for one in instrument.declared}
    if not any(one.name in declared for one in inputs):
        raise InputError(f"no column is named after one of the instrument's inputs ({some(list(declared), 5)})")
    for one in inputs:
        other = declared.get(one.name, one).domain
        coding, declared_coding = (one.domain.kind, one.domain.labels), (other.kind, other.labels)
        if "options" in (one.domain.kind, other.kind) and coding != declared_coding:
            raise InputError(f"{one.name} is not coded as the instrument declares it: use `train` with the instrument")
    return [declared.get(one.name, one) for one in inputs]
