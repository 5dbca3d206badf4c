"""`from_model` under the name that scikit-learn's users look for."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...rules import Rules, RulesLike
from ..sample.domains import Scales
from .from_model import from_model


def from_sklearn(
    model: Any,
    X: Any = None,
    *,
    probabilities: bool = False,
    domains: Scales = None,
    fields: str | Iterable[str] = (),
    names: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    map: Any = None,
    instrument: RulesLike | None = None,
    result: str = "outcome",
    title: str | None = None,
) -> Rules:
    """Rules for any scikit-learn model that `from_model` takes, with the same options."""
    return from_model(
        model,
        X,
        probabilities=probabilities,
        domains=domains,
        fields=fields,
        names=names,
        classes=classes,
        map=map,
        instrument=instrument,
        result=result,
        title=title,
    )
