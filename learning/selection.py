"""Forward wrapper selection (Kohavi and John, 1997): keep adding the input that most helps the learner itself."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from ..compiler.ir.program import Input
from .drafting.rule_file import Draft, Outcomes
from .learner import Learner, Model, require
from .sample.coded_rows import CodedRows


@dataclass(eq=False, repr=False)
class Selection(Learner):
    """Starts with no input, and stops when none lowers the loss in `cv` folds. Fields do not count to `max_items`."""

    estimator: Learner
    _: KW_ONLY
    max_items: int | None = None
    cv: int | Sequence[Any] = 5
    random_state: int | None = 0

    title = property(attrgetter("estimator.title"))  # pyright: ignore[reportAssignmentType]
    grows_by_cost = property(attrgetter("estimator.grows_by_cost"))  # pyright: ignore[reportAssignmentType]

    def learn(self, sample: CodedRows) -> "Selected":
        require("max_items", self.max_items, 1, optional=True)
        folds = sample.folds(self.cv, self.random_state)
        chosen: list[int] = []
        least = self.estimator.held_out_loss(sample.select([]), folds) if folds.any() else 0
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
