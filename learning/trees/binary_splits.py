"""The binary splits that CART may make, and how a chosen one is written."""

from collections.abc import Iterable
from decimal import Decimal
from itertools import combinations

import numpy as np

from ..sample.coded_rows import CodedRows
from .nodes import Region

MOST_LEVELS_FOR_ALL_SUBSETS = 8


def subsets(sample: CodedRows, feature: int) -> list[frozenset[int]]:
    """One side of each split of a nominal input. With many levels: each alone, and the cuts in order of mean target."""
    column = sample.values[:, feature]
    levels = np.unique(column).astype(int).tolist()
    if len(levels) <= MOST_LEVELS_FOR_ALL_SUBSETS:
        return [frozenset(side) for size in range(1, len(levels)) for side in combinations(levels[:-1], size)]
    levels.sort(key=lambda level: sample.target[column == level].mean())
    return [frozenset({level}) for level in levels] + [frozenset(levels[:size]) for size in range(2, len(levels) - 1)]


def subset_sides(
    inside: Iterable[int], outside: Iterable[int], every: Iterable[int], larger_inside: bool
) -> list[Region]:
    """Levels that the node's rows lack go with the larger side."""
    inside, outside, every = frozenset(inside), frozenset(outside), frozenset(every)
    sides = (every - outside, outside) if larger_inside else (inside, every - inside)
    return [Region(codes=side) for side in sides]


def rounded_mean(mean: float, target: np.ndarray) -> float:
    """To a ten-thousandth or less of the target's range: more digits would only be noise to a reader."""
    spread = float(np.ptp(target))
    return round(mean, 4 - int(np.floor(np.log10(spread)))) if spread else float(target[0])


def midpoint(below: float, above: float, whole: bool) -> float:
    """The cut between neighbours, for `x < cut`: whole in a column of whole numbers, else with few digits."""
    if whole:
        return -(-(below + above) // 2)
    middle = float((Decimal(repr(float(below))) + Decimal(repr(float(above)))) / 2)
    for digits in range(6, 18):
        if abs((short := float(f"{middle:.{digits}g}")) - middle) < (above - below) / 100:
            return short if below < short <= above else above
    return above
