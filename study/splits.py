"""Rows divided for cross-validation or a hold-out.

`classes` has each row's class, to be spread evenly. Rows with the same number in `clusters` stay together.
scikit-learn's splitters would refuse a class of one row, and take longer to import than most commands take to run.
"""

import numpy as np

from ..errors import InputError

Seed = int | np.random.Generator | None


def assign_folds(
    rows: int, count: int, seed: Seed, classes: np.ndarray | None = None, clusters: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold, from 0. With fewer rows or clusters than folds, each has its own."""
    if clusters is not None:
        units, places, classes = _by_cluster(clusters, classes)
        return assign_folds(units, count, seed, classes)[places]
    folds = np.empty(rows, dtype=np.intp)
    folds[_shuffled(rows, seed, classes)] = np.arange(rows) % count
    return folds


def fold_masks(folds: np.ndarray) -> list[np.ndarray]:
    """The rows of each fold. None at all if there is only one, which would leave nothing to learn from."""
    masks = [folds == fold for fold in np.flatnonzero(np.bincount(folds))]
    return masks if len(masks) > 1 else []


def hold_out(
    rows: int, share: float, seed: Seed, classes: np.ndarray | None = None, clusters: np.ndarray | None = None
) -> np.ndarray:
    """Marks that share of the rows, and of every class."""
    places = None
    if clusters is not None:
        rows, places, classes = _by_cluster(clusters, classes)
    if not 0 < share < 1 or not 1 <= share * rows <= rows - 1:
        kind = "rows" if places is None else "clusters"
        raise InputError(
            f"a holdout of {share:g} leaves no {kind} on one side, of {rows:,}: try {0.3 if rows > 3 else 0.5}"
        )
    # Down the list, a row is held whenever the share owed so far reaches another whole row.
    owed = np.floor(np.arange(rows + 1) * share + 1e-9)
    held = np.empty(rows, dtype=bool)
    held[_shuffled(rows, seed, classes)] = np.diff(owed) > 0
    return held if places is None else held[places]


def _shuffled(rows: int, seed: Seed, classes: np.ndarray | None) -> np.ndarray:
    """The rows in a random order, one class after another, so that dealing them out spreads each class evenly."""
    order = np.random.default_rng(seed).permutation(rows)
    return order if classes is None else order[np.argsort(classes[order].astype(np.int16), kind="stable")]


def _by_cluster(clusters: np.ndarray, classes: np.ndarray | None) -> tuple[int, np.ndarray, np.ndarray | None]:
    """How many clusters there are, each row's place among them, and each one's class: the last that it holds."""
    found, places = np.unique(clusters, return_inverse=True)
    if classes is None:
        return len(found), places, None
    last = np.zeros(len(found), dtype=np.intp)
    np.maximum.at(last, places, classes)
    return len(found), places, last


class Resamples:
    """Many hold-outs of the same rows, each with folds for the rest. One shuffle gives both."""

    def __init__(
        self, rows: int, share: float, count: int, classes: np.ndarray | None, clusters: np.ndarray | None = None
    ) -> None:
        held = hold_out(rows, share, 0, classes, clusters)
        units, self._places, classes = _by_cluster(np.arange(rows) if clusters is None else clusters, classes)
        classes = np.zeros(units, dtype=np.intp) if classes is None else classes
        order = np.argsort(classes, kind="stable")
        kept = (np.bincount(self._places, held) == 0)[order]
        self._dealt = np.where(kept, (np.cumsum(kept) - 1) % count, -1)
        self._places, self._edges = np.argsort(order)[self._places], np.cumsum(np.bincount(classes))[:-1]
        self.folds = int(self._dealt.max()) + 1

    def draw(self, seed: Seed) -> np.ndarray:
        """Each row's fold, or -1 if it is held out."""
        random, dealt = np.random.default_rng(seed), self._dealt.copy()
        for one_class in np.split(dealt, self._edges):
            random.shuffle(one_class)
        return dealt[self._places]
