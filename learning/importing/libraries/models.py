"""Tells which library a model or a model's file is from, and has it read."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ....errors import InputError
from .fitted import Fitted, refuse, refuse_damaged
from .lightgbm_models import is_lightgbm_text, read_lightgbm_json, read_lightgbm_text
from .sklearn_models import read_sklearn
from .xgboost_models import read_xgboost, take_as_blank

_LIBRARIES = ("sklearn", "xgboost", "lightgbm")


class SavedModel(NamedTuple):
    """The text of a file that XGBoost or LightGBM saved, and its name for messages."""

    text: str
    name: str = "the text"


def is_saved_model(text: str) -> bool:
    return is_lightgbm_text(text) or bool(re.match(r"\s*\{", text) and re.search('"(learner|tree_info)"', text))


def library_of(model: Any) -> str | None:
    modules = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((module for module in modules if module in _LIBRARIES), None)


def read_model(model: Any, frame: Any = None, sparse: bool = False) -> Fitted:
    """`frame` is the table that the model itself was given, if known. `sparse` says that it was a sparse matrix."""
    if isinstance(model, SavedModel):
        return _read_saved(model, frame)
    library, name = library_of(model), type(model).__name__
    if not hasattr(model, "predict"):
        raise InputError(f"a {name} is not a fitted model")
    if library is None:
        raise refuse(model, "it is not from scikit-learn, XGBoost or LightGBM")
    if not type(model).predict.__module__.startswith(_LIBRARIES):
        raise refuse(model, "it has a `predict` of its own")
    if library == "sklearn":
        return read_sklearn(model)
    if hasattr(model, "fit") and not model.__sklearn_is_fitted__():
        raise InputError(f"this {name} is not fitted: call its fit first")
    if library == "lightgbm":
        fitted = _read_saved(SavedModel(getattr(model, "booster_", model).model_to_string(), name), frame)
    else:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        fitted = _read_saved(SavedModel(booster.save_raw("json").decode(), name), frame)
        missing = getattr(model, "missing", None)
        missing = None if missing is None or math.isnan(missing) else float(missing)
        if sparse and missing:
            raise refuse(model, "it takes both its `missing` and the zeros of a sparse matrix for blanks")
        if sparse or missing is not None:
            take_as_blank(fitted, None if sparse else missing)
        elif hasattr(model, "missing"):  # Names show that it was given a data frame.
            fitted.unrecorded_blanks = None if fitted.names else "zero"
    if hasattr(model, "fit"):
        fitted.name = f"{fitted.name.removesuffix('model')}{name}"
        fitted.classes = np.asarray(model.classes_).tolist() if hasattr(model, "classes_") else None
    return fitted


def _read_saved(saved: SavedModel, frame: Any) -> Fitted:
    try:
        if is_lightgbm_text(saved.text):
            fitted = read_lightgbm_text(saved.text, _categories_of(frame))
        else:
            document = json.loads(saved.text)
            fitted = (read_xgboost if "learner" in document else read_lightgbm_json)(document, _categories_of(frame))
        refuse_damaged(fitted)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        problem = f"{saved.name} is not a whole XGBoost or LightGBM model ({reason[:200]})"
        raise InputError(f"{problem}: save it again") from None
    return fitted


def _categories_of(frame: Any) -> Mapping[int, list[Any]]:
    kinds = frame.dtypes if hasattr(frame, "iloc") else ()
    return {at: kind.categories.tolist() for at, kind in enumerate(kinds) if hasattr(kind, "categories")}


def predictions(model: Any, rows: Any, fitted: Fitted, probabilities: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """What the library itself gives: a number or a class's position for each row, and perhaps the probabilities."""
    if hasattr(model, "fit"):
        predicted = np.asarray(model.predict(rows)).ravel()
        if fitted.classes is not None:
            predicted = (predicted[:, None] == np.asarray(model.classes_)).argmax(axis=1)
        return predicted, model.predict_proba(rows) if probabilities else None
    if library_of(model) == "xgboost":
        rounds = (0, int(model.attr("best_iteration") or -1) + 1)
        kind = "value" if fitted.classes is None else "margin"
        outputs = np.asarray(model.inplace_predict(rows, rounds, kind), float).reshape(len(rows), -1)
    else:
        outputs = model.predict(rows, raw_score=False).reshape(len(rows), -1)
    if fitted.classes is None:
        return outputs[:, 0], None
    if library_of(model) == "xgboost":
        outputs = fitted.outputs(np.diff(outputs) if outputs.shape[1] == 2 else outputs)
    elif outputs.shape[1] == 1:
        outputs = np.column_stack([1 - outputs, outputs])
    return outputs.argmax(axis=1), outputs if probabilities else None
