"""The binary splits that CART may make, and how a pruned tree of them is written."""

from decimal import Decimal
from itertools import combinations
from typing import Any

import numpy as np

from ..sample.coded_rows import CodedRows
from .nodes import Region, TreeNode

MOST_LEVELS_FOR_ALL_SUBSETS = 8


class Bins:
    """The `levels` of each input, its distinct values, are bins. Side by side in `values`, they run between `starts`.

    A split is an input, a choice, and what lies above that. An ordered input is cut between the bins `choice` and
    `above`. For a nominal one `choice` has a bit for each level that goes first, and `above` says if that is the larger
    side. Its `sides` are the choices that it has, with a mark for each level.
    """

    def __init__(self, sample: CodedRows) -> None:
        self.sample = sample
        self.levels = [np.unique(column[np.isfinite(column)]) for column in sample.values.T]
        self.values, self.starts = np.concatenate([[], *self.levels]), np.cumsum([0, *map(len, self.levels)])
        self.sides = {feature: self._sides(feature) for feature, nominal in enumerate(sample.nominal) if nominal}
        self._whole = [not (levels % 1).any() for levels in self.levels]

    def node(self, pruned: tuple[Any, ...]) -> TreeNode:
        """From what `pruning.cut` gives. A split ends by saying if its children are swapped."""
        if self.sample.classes is None:
            size, mean, error = pruned[0]
            node = TreeNode(_rounded_mean(mean, self.sample.target), size, error)
        else:
            node = TreeNode.of_counts(np.array(pruned[0]))
        if len(pruned) > 1:
            (node.feature, choice, above, swapped), *children = pruned[1:]
            branches = map(self.node, children[::-1] if swapped else children)
            node.branches = list(zip(self._regions(node.feature, choice, above), branches, strict=True))
        return node

    def _regions(self, feature: int, choice: int, above: int) -> list[Region]:
        if feature not in self.sides:
            cut = float(_midpoint(self.values[choice], self.values[above], self._whole[feature]))
            return [Region(high=cut), Region(low=cut)]
        levels = self.levels[feature].astype(int).tolist()
        first = frozenset(level for place, level in enumerate(levels) if choice >> place & 1)
        second, every = frozenset(levels) - first, frozenset(self.sample.inputs[feature].domain.values())
        # Levels that the sample lacks go with the larger side.
        return [Region(codes=side) for side in ((every - second, second) if above else (first, every - first))]

    def _sides(self, feature: int) -> np.ndarray:
        """With many levels: each alone, and the cuts in order of mean target."""
        column, levels = self.sample.values[:, feature], self.levels[feature]
        if len(levels) <= MOST_LEVELS_FOR_ALL_SUBSETS:
            sides = [side for size in range(1, len(levels)) for side in combinations(levels[:-1], size)]
        else:
            rising = sorted(levels, key=lambda level: self.sample.target[column == level].mean())
            sides = [[level] for level in rising] + [rising[:size] for size in range(2, len(levels) - 1)]
        return np.array([np.isin(levels, side) for side in sides], dtype=bool).reshape(len(sides), len(levels))


def bits_of(marks: np.ndarray) -> int:
    return sum(1 << place for place in np.flatnonzero(marks).tolist())


def _rounded_mean(mean: float, target: np.ndarray) -> float:
    """To a ten-thousandth or less of the target's range: more digits would only be noise to a reader."""
    spread = float(np.ptp(target))
    return round(mean, 4 - int(np.floor(np.log10(spread)))) if spread else float(target[0])


def _midpoint(below: float, above: float, whole: bool) -> float:
    """The cut between neighbours, for `x < cut`: whole in a column of whole numbers, else with few digits."""
    if whole:
        return -(-(below + above) // 2)
    middle = float((Decimal(repr(float(below))) + Decimal(repr(float(above)))) / 2)
    for digits in range(6, 18):
        if abs((short := float(f"{middle:.{digits}g}")) - middle) < (above - below) / 100:
            return short if below < short <= above else above
    return above
