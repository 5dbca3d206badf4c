"""CART's trees of a sample and of its folds, grown side by side, one depth at a time.

A row goes down until it meets a split on an input that it left blank, and stays there: no surrogate guesses its side,
since the written rules will not either. Its error is that of the node where it stays, so pruning sees no gain or loss
in it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...responses.cells import distinct_rows
from ..sample.coded_rows import PASSED_OVER, CodedRows
from .binary_splits import Bins, bits_of
from .pruning import Cell, weigh
from .split_search import SplitSearch, Visits, first_best

VISITS_AT_ONCE = 2**16


class Limits(NamedTuple):
    min_split: int
    min_leaf: int
    depth: int


class Grower:
    """Equal rows are taken once, with their weights added. `questions` has the item that each input belongs to."""

    def __init__(self, sample: CodedRows, limits: Limits, max_questions: int | None) -> None:
        first, self.places, _ = distinct_rows(np.column_stack([sample.values, sample.target]))
        self.weights, self.sample = sample.weights, sample.take(first)
        self.limits, self.max_questions = limits, max_questions
        self.bins = Bins(self.sample)
        self.search = SplitSearch(self.bins, limits.min_leaf)
        self.passed = self.sample.values == PASSED_OVER
        declared = [one.declared for one in sample.inputs]
        self.questions = np.array([declared.index(one) for one in declared], dtype=np.intp)
        self.is_item = np.array([one.is_item for one in declared], dtype=bool)

    def trees(self, held_out: Sequence[np.ndarray], prices: Sequence[float]) -> Iterator[Cell]:
        """For each mask of rows to hold out, the tree of the others, with the splits that are worth its price."""
        step = max(VISITS_AT_ONCE // len(self.sample), 1)
        for start in range(0, len(prices), step):
            masks, own = held_out[start : start + step], prices[start : start + step]
            trained = np.concatenate([np.bincount(self.places, self.weights * ~mask) for mask in masks])
            held = np.concatenate([np.bincount(self.places, self.weights * mask) for mask in masks])
            nodes, rows = np.divmod(np.arange(len(held)), len(self.sample))
            for root, price in zip(self._roots(Visits(nodes, rows, trained, held), np.array(own)), own, strict=True):
                weigh(root, price)
                yield root

    def _roots(self, visits: Visits, prices: np.ndarray) -> list[Cell]:
        """A split can be worth no more than its node's error, nor than its parent's `ceiling` less the price."""
        count = len(prices)
        ceilings, stayed = np.full(count, np.inf), np.zeros((3, count))
        asked = np.zeros((count, len(self.questions)), dtype=bool)
        roots, parents, splits = [], [], []
        for depth in range(self.limits.depth + 1):
            sizes, means, values, summaries = self._described(visits, len(prices))
            losses = self._losses(visits, values) + stayed
            cells = list(map(Cell, *losses.tolist(), summaries))
            roots = roots or cells
            for at, (parent, split) in enumerate(zip(parents, splits, strict=True)):
                swapped = not means[2 * at] < means[2 * at + 1]
                parent.split = (*split, swapped)
                parent.children = cells[2 * at + swapped], cells[2 * at + 1 - swapped]
            ceilings = np.minimum(ceilings, losses[0])
            chosen = (ceilings > prices) & (sizes >= self.limits.min_split)
            if depth == self.limits.depth or not chosen.any() or not len(self.questions):
                break
            visits = visits.within(chosen)
            gains, choices, aboves = self.search.best(visits, means[chosen])
            gains *= self._allowed(visits, asked[chosen])
            # Rounding leaves a little error among equal numbers, and a little gain in a split that has none.
            dividing = gains.max(axis=1) > 1e-10 * np.maximum(losses[0, chosen], 1e-10 * roots[0].error)
            features, visits = first_best(gains[dividing]), visits.within(dividing)
            places = np.flatnonzero(chosen)[dividing]
            sides, splits = self._sides(visits, features, choices[dividing, features], aboves[dividing, features])
            # The first child carries the losses of the rows that have stayed above.
            carried = stayed[:, places] + self._losses(visits.take(np.flatnonzero(sides < 0)), values[places])
            stayed = np.stack([carried, np.zeros_like(carried)], axis=2).reshape(3, -1)
            visits = visits._replace(nodes=2 * visits.nodes + sides)
            visits = visits if self.sample.complete else visits.take(np.flatnonzero(sides >= 0))
            asked[places, self.questions[features]] = self.is_item[features]
            parents, children = [cells[at] for at in places.tolist()], places.repeat(2)
            ceilings, prices, asked = (ceilings - prices)[children], prices[children], asked[children]
        return roots

    def _described(self, visits: Visits, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[Any]]:
        """Each node's weight, its mean target, what it gives as a leaf, and its summary as `Bins.node` takes that."""
        nodes, target, weights = visits.nodes, self.sample.target[visits.rows], visits.trained
        if self.sample.classes is None:
            sizes = np.bincount(nodes, weights, count)
            means = np.bincount(nodes, weights * target, count) / sizes
            errors = np.bincount(nodes, weights * (target - means[nodes]) ** 2, count)
            return sizes, means, means, np.column_stack([sizes, means, errors]).tolist()
        classes = len(self.sample.classes)
        counts = np.bincount(nodes * classes + target, weights, count * classes).reshape(count, classes)
        sizes = counts.sum(axis=1)
        return sizes, counts @ np.arange(classes) / sizes, counts.argmax(axis=1), counts.tolist()

    def _losses(self, visits: Visits, values: np.ndarray) -> np.ndarray:
        """Of giving each node's value to its visits: the error, and the held-out loss and squared loss."""
        target, given = self.sample.target[visits.rows], values[visits.nodes]
        losses = (target - given) ** 2 if self.sample.classes is None else 1.0 * (target != given)
        error, loss = (np.bincount(visits.nodes, each * losses, len(values)) for each in (visits.trained, visits.held))
        if self.sample.classes is None:
            return np.array([error, loss, np.bincount(visits.nodes, visits.held * losses**2, len(values))])
        return np.array([error, loss, loss])

    def _allowed(self, visits: Visits, asked: np.ndarray) -> np.ndarray:
        """By node and input. An item that skip logic keeps from some of a node's rows must wait."""
        allowed = np.ones(asked.shape, dtype=bool)
        for feature in np.flatnonzero(self.passed.any(axis=0)):
            allowed[visits.nodes[self.passed[visits.rows, feature] & (visits.trained > 0)], feature] = False
        if self.max_questions is not None:
            has_room = asked.sum(axis=1, keepdims=True) < self.max_questions
            allowed &= has_room | asked[:, self.questions] | ~self.is_item
        return allowed

    def _sides(
        self, visits: Visits, features: np.ndarray, choices: np.ndarray, aboves: np.ndarray
    ) -> tuple[np.ndarray, list[list[int]]]:
        """Each visit's side of its node's split, 0 or 1, or -1 at a blank; and each node's split."""
        answers = self.sample.values[visits.rows, features[visits.nodes]]
        below, above = (self.bins.values.take(ends, mode="clip") for ends in (choices, aboves))
        cuts = np.maximum(below / 2 + above / 2, np.nextafter(below, np.inf))
        second, splits = answers >= cuts[visits.nodes], np.column_stack([features, choices, aboves]).tolist()
        for feature in self.bins.sides.keys() & features.tolist():
            own = np.flatnonzero((features == feature)[visits.nodes] & np.isfinite(answers))
            nodes, levels = visits.nodes[own], np.searchsorted(self.bins.levels[feature], answers[own])
            # Levels that the node's training rows lack go with the larger side.
            first = np.repeat(aboves[:, None] > 0, len(self.bins.levels[feature]), axis=1)
            seen = nodes[visits.trained[own] > 0], levels[visits.trained[own] > 0]
            first[seen] = self.bins.sides[feature][choices[seen[0]], seen[1]]
            second[own] = ~first[nodes, levels]
            for node in np.flatnonzero(features == feature):
                splits[node][1] = bits_of(first[node])
        return np.where(np.isfinite(answers), second, -1), splits
