"""What a scikit-learn pipeline hands to its model, traced back to the columns that it was given.

Encoders are asked what they make of each value, so dropped and infrequent categories need no logic here. scikit-learn
is imported only for a model that is its own, since a saved booster is read without it.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ....errors import InputError
from ...sample.domains import means_blank
from .fitted import Fitted, Threshold, narrowed, refuse

_THRESHOLDS = ("TunedThresholdClassifierCV", "FixedThresholdClassifier")
_SCALERS = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


@dataclass(frozen=True)
class Feature:
    """A column at some step. `convert` gives its value from its source's, and unless it is `encoded` it takes arrays.

    Then it never falls as its source rises. `slope` is how fast it rises, or None if that varies.
    With `takes_blank`, some step has a value of its own for a blank. A `narrow` one is held in 32 bits.
    """

    source: int
    convert: Callable[[Any], Any] = lambda value: value
    encoded: bool = False
    slope: float | None = 1.0
    takes_blank: bool = False
    scaled: bool = False
    narrow: bool = False

    def then(self, step: Callable[[Any], Any], **changes: Any) -> "Feature":
        return replace(self, convert=lambda value: step(self.convert(value)), **changes)


def source_feature(source: int, narrow: bool) -> Feature:
    return Feature(source, lambda value: narrowed(value)[()], narrow=True) if narrow else Feature(source)


def _kind(step: Any) -> str:
    """A subclass of the user's own could do anything, so it is of no kind."""
    return type(step).__name__ if type(step).__module__.startswith("sklearn.") else ""


def layers(model: Any) -> tuple[list[Any], list[Any], Any]:
    """The steps before the last estimator, the thresholds around it, and that estimator, out of any searches."""
    steps, thresholds = [], []
    while True:
        if _kind(model) == "FrozenEstimator":
            model = model.estimator
        elif any(kind.__module__ == "sklearn.pipeline" and kind.__name__ == "Pipeline" for kind in type(model).__mro__):
            *before, model = [step for _, step in model.steps]
            steps += [step for step in before if not hasattr(step, "fit_resample")]  # Those act only in training.
        elif _kind(model) in _THRESHOLDS:
            thresholds.append(model)
            model = getattr(model, "estimator_", model.estimator)
        elif type(model).__module__.startswith("sklearn.model_selection") and hasattr(model, "refit"):
            if not hasattr(model, "best_estimator_"):
                raise InputError(f"this {type(model).__name__} holds no fitted model: fit it, with refit=True")
            model = model.best_estimator_
        else:
            return steps, thresholds, model


def threshold_of(tuned: Any, fitted: Fitted) -> Threshold:
    value = getattr(tuned, "best_threshold_", getattr(tuned, "threshold", None))
    if value is None or len(fitted.classes or ()) != 2:
        raise InputError(f"this {type(tuned).__name__} is not fitted to two classes: call its fit first")
    raw = tuned.response_method == "decision_function" or fitted.link == "largest"
    positive = tuned._curve_scorer._get_pos_label() if hasattr(tuned, "_curve_scorer") else tuned.pos_label
    position = 1 if positive is None else (fitted.classes or []).index(positive)
    return Threshold((0.0 if raw else 0.5) if value == "auto" else float(value), position, raw)


def gives_sparse(steps: Sequence[Any]) -> bool:
    for step in reversed(steps):
        if _kind(step) == "Pipeline":
            return gives_sparse([inner for _, inner in step.steps])
        if _kind(step) in ("ColumnTransformer", "OneHotEncoder"):
            return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", False)))
    return False


class Tracer:
    """`categories` has the values that an encoder knows, for each source that reaches one."""

    def __init__(self) -> None:
        self.categories: dict[int, list[Any]] = {}

    def trace(self, step: Any, features: list[Feature]) -> list[Feature]:
        """The columns that leave a step, given those that enter it."""
        kind = _kind(step)
        if step is None or step == "passthrough" or (kind == "FunctionTransformer" and step.func is None):
            return features
        if kind == "FrozenEstimator":
            return self.trace(step.estimator, features)
        if kind == "Pipeline":
            for _, inner in step.steps:
                features = self.trace(inner, features)
            return features
        if kind in ("ColumnTransformer", "FeatureUnion"):
            if step.transformer_weights:
                raise refuse(step, "it has transformer_weights")
            parts = getattr(step, "transformers_", None) or [(*part, slice(None)) for part in step.transformer_list]
            return [
                feature
                for _, inner, columns in parts
                if inner != "drop" and (chosen := _positions(step, columns))
                for feature in self.trace(inner, [features[position] for position in chosen])
            ]
        if kind in _ENCODERS:
            for feature, categories in zip(features, step.categories_, strict=True):
                self._note(feature, categories.tolist(), step)
            return _encoded(step, features)
        if kind in _SCALERS:
            return [_scaled(step, at, each, all(one.narrow for one in features)) for at, each in enumerate(features)]
        if kind in ("SimpleImputer", "MissingIndicator"):
            return _imputed(step, features)
        if kind and hasattr(step, "get_support"):
            return [features[position] for position in step.get_support(indices=True)]
        raise refuse(step, "a pipeline may only impute with SimpleImputer, scale, encode categories and select columns")

    def encode_for(self, fitted: Fitted, features: list[Feature]) -> list[Feature]:
        """The features once the model has given codes to its own categories. Any other value is a blank to it."""
        features = list(features)
        for at, categories in fitted.categories.items():
            self._note(features[at], categories, fitted.name)
            code = {value: float(position) for position, value in enumerate(categories)}
            features[at] = features[at].then(lambda value, code=code: code.get(value, np.nan), encoded=True)
        return features

    def _note(self, feature: Feature, categories: list[Any], step: Any) -> None:
        if feature.scaled and not feature.encoded:
            raise refuse(step, "it encodes a column that was scaled first")
        if not feature.encoded:
            self.categories[feature.source] = categories


def _scaled(scaler: Any, at: int, feature: Feature, narrow: bool) -> Feature:
    """In the scaler's own order of operations, so that a cut can be found to the last digit."""
    scale = 1.0 if scaler.scale_ is None else float(scaler.scale_[at])
    clips = getattr(scaler, "clip", False)
    least, most = getattr(scaler, "feature_range", (-1, 1)) if clips else (-np.inf, np.inf)
    centres = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    centre, multiplies = 0.0 if centres is None else float(centres[at]), _kind(scaler) == "MinMaxScaler"
    held: Any = narrowed if narrow else lambda value: value
    own: Any = held if _kind(scaler) == "StandardScaler" else lambda value: value  # Only it narrows its own numbers.

    def convert(value: Any) -> Any:
        if multiplies:
            return np.clip(held(held(value * scale) + float(scaler.min_[at])), least, most)
        return np.clip(held(held(value - own(centre)) / own(scale)), least, most)

    slope = None if clips or feature.slope is None else feature.slope * (scale if multiplies else 1 / scale)
    return feature.then(convert, slope=slope, scaled=True, narrow=narrow)


def _marked(value: Any) -> Any:
    return 1.0 * (np.isnan(value) if isinstance(value, np.ndarray) else means_blank(value))


def _imputed(imputer: Any, features: list[Feature]) -> list[Feature]:
    if not means_blank(imputer.missing_values):
        raise refuse(imputer, f"it takes {imputer.missing_values} for a blank, where rules need that to be NaN")
    if _kind(imputer) == "MissingIndicator":
        return [features[at].then(_marked, slope=0.0, takes_blank=True, scaled=True) for at in imputer.features_]

    def filled(feature: Feature, fill: Any) -> Feature:
        fill = float(narrowed(fill)) if feature.narrow else fill

        def convert(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return np.where(np.isnan(value), fill, value)
            return fill if means_blank(value) else value

        return feature.then(convert, takes_blank=True)

    kept = [filled(*pair) for pair in zip(features, imputer.statistics_.tolist(), strict=True) if pair[1] == pair[1]]
    return kept + (_imputed(imputer.indicator_, features) if imputer.add_indicator else [])


def _positions(step: Any, columns: Any) -> list[int]:
    names: list[str] = list(getattr(step, "feature_names_in_", ()))
    if isinstance(columns, slice) and (isinstance(columns.start, str) or isinstance(columns.stop, str)):
        last = None if columns.stop is None else names.index(columns.stop) + 1
        columns = slice(None if columns.start is None else names.index(columns.start), last)
    elif not isinstance(columns, slice):
        listed = [columns] if np.isscalar(columns) else list(columns)
        columns = [names.index(column) if isinstance(column, str) else column for column in listed]
    return np.arange(step.n_features_in_)[columns].tolist()


def _encoded(encoder: Any, features: Sequence[Feature]) -> list[Feature]:
    base = [categories[0] for categories in encoder.categories_]

    def transform(position: int, values: Sequence[Any]) -> np.ndarray:
        rows = np.array([base] * len(values), dtype=object)
        rows[:, position] = values
        if all(categories.dtype.kind in "iufb" for categories in encoder.categories_):
            rows = rows.astype(float)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About column names, and about unknown categories.
            encoded = encoder.transform(rows)
        return np.asarray(encoded.toarray() if hasattr(encoded, "toarray") else encoded, dtype=float)

    @cache
    def row(position: int, value: Any) -> np.ndarray:
        return transform(position, [value])[0]

    # An output belongs to the input that changes it. One that never changes is never split on.
    width = len(row(0, base[0]))
    owners = np.arange(width) * len(features) // max(width, 1)
    if _kind(encoder) == "OneHotEncoder":
        for position, categories in enumerate(encoder.categories_):
            owners[np.ptp(transform(position, categories), axis=0) > 0] = position

    def feature(output: int, position: int) -> Feature:
        earlier, blanks = features[position], list(filter(means_blank, encoder.categories_[position].tolist()))

        def convert(value: Any) -> Any:
            return row(position, [*blanks, np.nan][0] if means_blank(value) else value)[output]

        return earlier.then(convert, encoded=True, takes_blank=earlier.takes_blank or bool(blanks))

    return [feature(output, position) for output, position in enumerate(owners.tolist())]
