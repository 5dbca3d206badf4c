"""What `train` needs of a method: a learner, and the model that it learns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np

from ..compiler.ir.program import Input
from ..errors import InputError
from .drafting.rule_file import Draft, Outcomes
from .sample.coded_rows import CodedRows


class Model(Protocol):
    """What a learner learns. `values` are codes, as in `CodedRows`.

    Given a blank, `predict` and `probabilities` make do with the answers that there are. That serves to compare models
    while learning: the rules of `draft` give no result then.
    """

    def predict(self, values: np.ndarray) -> np.ndarray: ...
    def probabilities(self, values: np.ndarray) -> np.ndarray: ...
    def draft(self, inputs: Sequence[Input], classes: Outcomes, result: str, taken: Iterable[str]) -> Draft: ...

    def under_costs(self, sample: CodedRows, loss: np.ndarray) -> "Model":
        """The model with the `sample`'s chances, calling the class whose expected `loss[true, called]` is least."""
        ...


class Learner(ABC):
    """A dataclass of settings. Not an estimator: scikit-learn takes longer to load than a tree to learn."""

    title: str
    # A tree spends its splits where the weight is. A regression's probabilities would only be bent by it.
    grows_by_cost = True

    @abstractmethod
    def learn(self, sample: CodedRows) -> Model: ...

    def rough(self) -> "Learner":
        """A quicker learner that is near enough, for the many fits of a search."""
        return self

    def held_out_loss(self, sample: CodedRows, folds: np.ndarray) -> float:
        """The loss on each fold of a model learnt from the others, summed. Item selection calls this very often."""
        parts = ((sample.take(folds != fold), sample.take(folds == fold)) for fold in np.unique(folds))
        return sum(held.loss(self.learn(rest).predict(held.values)) for rest, held in parts)


def require(
    name: str, value: Any, least: float, most: float = np.inf, whole: bool = True, optional: bool = False
) -> None:
    """Refuse a setting that is out of range."""
    if value is None and optional:
        return
    if not isinstance(value, Integral if whole else Real) or not least <= float(value) <= most:
        span = f"at least {least:g}" if most == np.inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be {'a whole number' if whole else 'a number'}, {span}, not {value}")
