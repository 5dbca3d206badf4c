"""Forward wrapper selection (Kohavi and John, 1997): keep adding the input that most helps the learner itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from ..compiler.ir.program import Input
from .drafting.rule_file import Draft, Outcomes
from .estimator import Learner, Model, require
from .sample.coded_rows import CodedRows


class ForwardSelection(MetaEstimatorMixin, Learner):
    """Starts with no input, and stops when none lowers the loss in `cv` folds. Fields do not count to `max_items`."""

    def __init__(
        self,
        estimator: Learner,
        *,
        max_items: int | None = None,
        cv: int | Sequence[Any] = 5,
        random_state: int | None = 0,
    ) -> None:
        self.estimator, self.max_items, self.cv, self.random_state = estimator, max_items, cv, random_state

    def __getattr__(self, name: str) -> Any:
        if name in ("title", "fields", "scale"):
            return getattr(self.estimator, name)
        raise AttributeError(name)

    @property
    def grows_by_cost(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.estimator.grows_by_cost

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

    def learn(self, sample: CodedRows) -> "Selected":
        require("max_items", self.max_items, 1, optional=True)
        folds = sample.folds(self.cv, self.random_state)
        chosen: list[int] = []
        least = _loss_of_guessing(sample, folds) if folds.any() else 0
        while least > 0:
            room = self.max_items is None or sum(sample.inputs[at].declared.is_item for at in chosen) < self.max_items
            losses = {
                at: self.estimator.held_out_loss(sample.select(sorted([*chosen, at])), folds)
                for at, one in enumerate(sample.inputs)
                if at not in chosen and (room or not one.declared.is_item)
            }
            if not losses or min(losses.values()) >= least * (1 - 1e-9):
                break
            chosen.append(min(losses, key=losses.__getitem__))
            least = losses[chosen[-1]]
        model = self.estimator.learn(sample.select(sorted(chosen)))
        return Selected(model, sorted(chosen), [sample.inputs[at].name for at in chosen])


@dataclass
class Selected:
    """A model of some of the inputs."""

    model: Model
    features: list[int]
    order: list[str]

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.model.predict(values[:, self.features])

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return self.model.probabilities(values[:, self.features])

    def under_costs(self, sample: CodedRows, loss: np.ndarray) -> "Selected":
        return replace(self, model=self.model.under_costs(sample.select(self.features), loss))

    def draft(self, inputs: Sequence[Input], classes: Outcomes, result: str, taken: Iterable[str]) -> Draft:
        draft = self.model.draft([inputs[at] for at in self.features], classes, result, taken)
        draft.notes.insert(0, f"Forward selection chose, in order: {', '.join(self.order) or 'no input'}.")
        return draft


def _loss_of_guessing(sample: CodedRows, folds: np.ndarray) -> float:
    """Of always giving the commonest class, or the mean."""
    return sum(sample.take(folds == fold).loss(sample.take(folds != fold).usual()) for fold in np.unique(folds))
