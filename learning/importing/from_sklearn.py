"""`from_model` under the name that scikit-learn's users look for."""

from typing import Any, Unpack

from ...errors import refuse_unknown_keywords
from ...rules import Rules
from .from_model import from_model
from .inputs import ModelOptions


def from_sklearn(model: Any, X: Any = None, **options: Unpack[ModelOptions]) -> Rules:
    """Rules for any scikit-learn model that `from_model` takes, with the same options."""
    refuse_unknown_keywords(from_sklearn, options, ModelOptions.__annotations__)
    return from_model(model, X, **options)
