"""Any classifier, learnt under costs and floors on sensitivity.

Rows are weighted by what it costs to miss their class, so that a tree spends its splits where they matter.
Each leaf then calls the class with the least expected cost. A floor is one more cost, on the mistakes that break it,
which rises until the floor holds both on the training rows and under cross-validation.
"""

from collections.abc import Sequence

import numpy as np

from ..evaluation.statistics.metrics import confusion
from ..study.splits import fold_masks
from .learner import Learner, Model
from .priorities import Floor, Priorities, effective_rows
from .sample.coded_rows import CodedRows

FOLDS = 5
MOST_GROWINGS = 9
HIGHEST_COST = 1e6


def learn_protecting(learner: Learner, sample: CodedRows, priorities: Priorities, seed: int) -> tuple[Model, bool]:
    """A model, and whether it keeps the floors."""
    if not priorities or len(sample.classes or ()) < 2:
        return learner.learn(sample), True
    model = _learn(learner, sample, priorities.costs(len(sample.classes or ())))
    return FloorSearch(learner, sample, priorities, seed, model).run() if priorities.floors else (model, True)


class FloorSearch:
    """`extra` has a cost for each floor's misses. `views` are the rows' chances on training and when held out."""

    def __init__(self, learner: Learner, sample: CodedRows, priorities: Priorities, seed: int, plain: Model) -> None:
        self.learner, self.sample, self.plain = learner, sample, plain
        self.costs, self.folds = priorities.costs(len(sample.classes or ())), fold_masks(sample.folds(FOLDS, seed))
        self.plain_views = self.views(plain, self.costs)
        floors = [_with_margin(floor, sample) for floor in priorities.floors]
        self.floors = [[*floors, *priorities.guards(self.calls(view, self.costs))] for view in self.plain_views]
        self.misses = np.array([floor.misses(len(self.costs)) for floor in self.floors[0]])

    def run(self) -> tuple[Model, bool]:
        """A coarse tree meets a floor only by calling everybody ill, so it is grown again at doubled costs."""
        model, views, extra, found = self.plain, self.plain_views, np.zeros(len(self.misses)), []
        for _ in range(MOST_GROWINGS):
            loss, holds = self.least_loss(views)
            cost = sum(float((self.calls(view, loss) * self.costs).sum()) for view in views)
            found.append((not holds, cost, len(found), model, loss))
            broken = self.broken(views, extra)
            if not broken.any() or not self.learner.grows_by_cost:
                break
            extra = self.next_costs(extra, broken)
            model = _learn(self.learner, self.sample, self.loss(extra))
            views = self.views(model, self.loss(extra))
        fails, _, _, model, loss = min(found)
        return model.under_costs(self.sample, loss), not fails

    def next_costs(self, extra: np.ndarray, broken: np.ndarray) -> np.ndarray:
        """Costs at which a rough tree fails on its own rows are passed by: cross-validating it would be wasted."""
        for _ in range(3):
            extra = np.where(broken, 2 * extra + 1, extra)
            rough = _learn(self.learner.rough(), self.sample, self.loss(extra))
            broken = self.broken([rough.probabilities(self.sample.values)], extra)
            if not broken.any():
                break
        return extra

    def least_loss(self, views: Sequence[np.ndarray]) -> tuple[np.ndarray, bool]:
        """The costs at which the floors first hold, rising in small steps, and whether they ever do."""
        extra = np.zeros(len(self.misses))
        while (broken := self.broken(views, extra)).any() and extra.max() < HIGHEST_COST:
            extra[broken] = 1.1 * extra[broken] + 0.1
        return self.loss(extra), not broken.any()

    def views(self, model: Model, loss: np.ndarray) -> list[np.ndarray]:
        sample, rough = self.sample, self.learner.rough()
        seen = model.probabilities(sample.values)
        unseen = seen.copy()
        for held in self.folds:
            unseen[held] = _learn(rough, sample.take(~held), loss).probabilities(sample.values[held])
        return [seen, unseen]

    def loss(self, extra: np.ndarray) -> np.ndarray:
        return (self.costs + np.tensordot(extra, self.misses, axes=1)).round(2)

    def calls(self, chances: np.ndarray, loss: np.ndarray) -> np.ndarray:
        return confusion(self.sample.target, (chances @ loss).argmin(axis=1), len(loss), self.sample.weights)

    def broken(self, views: Sequence[np.ndarray], extra: np.ndarray) -> np.ndarray:
        broken = np.zeros(len(extra), dtype=bool)
        for floors, chances in zip(self.floors, views, strict=False):
            called = self.calls(chances, self.loss(extra))
            broken |= [floor.reached(called) < floor.share - 1e-9 for floor in floors]
        return broken


def _learn(learner: Learner, sample: CodedRows, loss: np.ndarray) -> Model:
    """A class weighs the mean cost of its mistakes, taking it to be mistaken for the commoner classes more often."""
    others = sample.class_weights() * (1 - np.eye(len(loss))) + 1e-9
    by_class = (loss * others).sum(axis=1) / others.sum(axis=1)
    grown_on = sample
    if learner.grows_by_cost and np.ptp(by_class) > 1e-6:
        weights = sample.weights * np.maximum(by_class, 1e-6)[sample.target]
        grown_on = sample.weighted(weights * sample.weights.sum() / weights.sum())
    return learner.learn(grown_on).under_costs(sample, loss)


def _with_margin(floor: Floor, sample: CodedRows) -> Floor:
    """With too few cases for a margin, every one of them must be found."""
    cases = sample.take(np.isin(sample.target, floor.outcomes))
    raised = floor.with_margin(effective_rows(cases.weights, cases.design.clusters))
    return raised._replace(share=min(raised.share, 1))
