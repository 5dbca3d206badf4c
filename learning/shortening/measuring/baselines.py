"""What the field uses today, as curves of mean questions and error on held-out respondents.

Both ask the alerts' questions, as the short form must, and may use those that everybody is asked.
"""

from typing import Any, NamedTuple

import numpy as np

from ...logistic_fit import class_shares
from ..search.frontiers import efficient_sums
from ..search.policy import GO_ON, Policy
from ..search.population import at_least, class_chances, fit_steps
from ..search.problem import Array, Problem


class Point(NamedTuple):
    questions: float
    error: float


def error_at(curve: list[Point], questions: float) -> float | None:
    """A curve's error at a mean length, interpolated; the least so far if it gets worse. None if it starts later."""
    lengths, errors = np.array(sorted(curve)).T
    if questions < lengths[0] - 1e-9:
        return None
    return float(np.interp(questions, lengths, np.minimum.accumulate(errors)))


def joined(curves: list[list[Point]], results: int) -> list[Point]:
    """The mean error of several results against their questions together, at the best split of those."""
    _, points = efficient_sums(np.array(curve) / [1, results] for curve in curves)
    return [Point(*point) for point in points.tolist()]


def measure(policy: Policy, problem: Problem) -> Point:
    called, questions = policy.run(problem)
    return Point(problem.mean(questions), problem.mistakes(called))


def curtailment_curve(train: Problem, test: Problem, smooth: bool = True) -> list[Point]:
    """Stochastic curtailment: ask in printed order, and stop once an outcome's chance passes a threshold.

    The chances come from logistic regression on the running sum or, without `smooth`, from plain counts.
    """
    order = train.opening + tuple(item for item in range(train.items) if item not in train.opening)
    sums = np.zeros(len(train.truth), dtype=np.int32)
    stages = []
    for stage, item in enumerate(order, 1):
        sums += train.scored[item]
        certain = train.certain(order[:stage])
        counts = np.array(
            [np.bincount(sums, train.weights * (train.truth == rank), len(certain)) for rank in train.ranking]
        )
        chances = counts / np.maximum(counts.sum(axis=0), 1e-9)
        if smooth:
            features = np.column_stack([np.ones(len(certain)), np.arange(len(certain)) - sums.mean()])
            reached = at_least(counts)
            fit = fit_steps(features, reached[1:], reached[:1], np.array([0.01, 0.01]))
            chances = class_chances(class_shares(fit.weights @ features.T)[:, 1])
        call = np.where(certain >= 0, certain, train.ranking[chances.argmax(axis=0)])
        sureness = np.where((certain >= 0) | (stage == len(order)), np.inf, chances.max(axis=0))
        stages.append((call, sureness if stage >= len(train.opening) else np.zeros(len(call))))
    curve = []
    for threshold in [np.inf, *(1 - np.geomspace(1e-7, 0.7, 70))]:
        actions = [np.array([GO_ON]), *(np.where(sureness >= threshold, call, GO_ON) for call, sureness in stages)]
        curve.append(measure(Policy(train, order, actions), test))
    return curve


def full_sum_error(train: Problem, test: Problem) -> float:
    """The error of the best cuts on the sum of all items, which is curtailment that never stops early."""
    return curtailment_curve(train, test)[0].error


def tree_curve(train: Problem, test: Problem, min_leaf: int = 5) -> list[Point]:
    """A full CART tree, pruned for errors plus a price for each question. An item used again on a path is free."""
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(min_samples_leaf=min_leaf, random_state=0)
    model.fit(train.levels, train.truth, sample_weight=train.design.scaled)
    tree: Any = model.tree_
    left, right, feature = tree.children_left, tree.children_right, tree.feature
    sizes, shares = tree.weighted_n_node_samples, tree.value[:, 0]
    calls = np.asarray(model.classes_)[shares.argmax(axis=1)]
    splits = np.flatnonzero(left >= 0)  # A parent's number is below its children's.
    asked = np.zeros((tree.node_count, train.items), dtype=bool)
    asked[0, list(train.opening)] = True
    for node in splits:
        asked[[left[node], right[node]]] = asked[node] | (np.arange(train.items) == feature[node])
    prices = np.concatenate([[0], np.geomspace(1e-4, 0.5, 50)])
    costs = np.outer(sizes * (1 - shares.max(axis=1)), np.ones(len(prices)))
    kept = np.zeros(costs.shape, dtype=bool)
    for node in splits[::-1]:
        onward = costs[left[node]] + costs[right[node]] + prices * sizes[node] * (not asked[node, feature[node]])
        kept[node] = onward < costs[node] - 1e-9
        costs[node] = np.minimum(onward, costs[node])
    ends: Array = np.zeros(costs.shape, dtype=int)
    for node in splits:
        for child in (left[node], right[node]):
            ends[child] = np.where((ends[node] == node) & kept[node], child, ends[node])
    curve = []
    for end in ends[model.apply(test.levels)].T:
        questions = (asked[end] if test.passed is None else asked[end] & ~test.passed).sum(axis=1) - test.free
        if test.alert_needs is not None:
            questions += test.alert_needs.sum(axis=1) - (test.alert_needs[:, : test.items] & asked[end]).sum(axis=1)
        curve.append(Point(test.mean(questions), test.mistakes(calls[end])))
    return curve
