"""The one kind of tree that every learner and importer makes, and that is written as rules."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...compiler.ir.program import Domain, Input


class Region(NamedTuple):
    """Some values of one input: those in `codes` if it has any listed, and otherwise `low <= x < high`.

    `x <= c` is `x < after(c)`. `missing` says whether a missing answer belongs here, or is None if unknown.
    """

    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] | None = None
    missing: bool | None = None

    def holds(self, values: np.ndarray) -> np.ndarray:
        if self.codes is not None:
            inside = np.isin(values, list(self.codes))
        else:
            inside = (values >= max(self.low, -sys.float_info.max)) & (values < self.high)  # Never PASSED_OVER.
        return inside | np.isnan(values) if self.missing else inside

    def meet(self, other: Region) -> Region:
        low, high = max(self.low, other.low), min(self.high, other.high)
        missing = other.missing if self.missing is None else self.missing and other.missing
        listed = [codes for codes in (self.codes, other.codes) if codes is not None]
        if not listed:
            return Region(low, high, None, missing)
        return Region(codes=frozenset(c for c in frozenset.intersection(*listed) if low <= c < high), missing=missing)

    def join(self, other: Region) -> Region | None:
        """Both as one region, if there is such a region."""
        missing = self.missing or other.missing
        if self.no_values or other.no_values:
            return (other if self.no_values else self)._replace(missing=missing)
        if self.codes is not None and other.codes is not None:
            return Region(codes=self.codes | other.codes, missing=missing)
        if self.codes is None and other.codes is None and (self.high == other.low or other.high == self.low):
            return Region(min(self.low, other.low), max(self.high, other.high), None, missing)
        return None

    def fitted(self, domain: Domain) -> Region:
        """The plainest region with the same values of a domain: whole bounds, and none that every value meets."""
        if self.codes is not None:
            return self._replace(codes=frozenset(code for code in self.codes if domain.holds(code)))
        low, high = self.low, self.high
        if domain.kind != "real":
            low, high = (_next_value(domain, bound) for bound in (low, high))
        if low >= high or low > domain.high or high <= domain.low:
            return Region(codes=frozenset(), missing=self.missing)
        return Region(
            low if low > domain.low else -math.inf, high if high <= domain.high else math.inf, None, self.missing
        )

    @property
    def no_values(self) -> bool:
        return not self.codes if self.codes is not None else self.low >= self.high


ANYTHING = Region()


def after(value: float) -> float:
    return math.nextafter(value, math.inf)


def _next_value(domain: Domain, bound: float) -> float:
    if math.isinf(bound):
        return bound
    if domain.codes is not None:
        return min((code for code in domain.codes if code >= bound), default=math.inf)
    value = math.ceil(bound)
    while value in domain.holes:
        value += 1
    return value


@dataclass(eq=False, slots=True)
class TreeNode:
    """`value` is the position of a class, or a number. A node with `branches` splits on the input at `feature`.

    `rows` reached it in training, and `error` is how many of them have another class, or their sum of squared errors.
    `counts` has them by class. Any of these can be unknown for an imported tree.
    """

    value: float
    rows: float | None = None
    error: float | None = None
    counts: np.ndarray | None = None
    feature: int = -1
    branches: list[tuple[Region, TreeNode]] = field(default_factory=list)

    @classmethod
    def of_counts(cls, counts: np.ndarray) -> TreeNode:
        listed = counts.tolist()
        most, rows = max(listed), sum(listed)
        return cls(listed.index(most), rows, rows - most, counts)

    def copy(self) -> TreeNode:
        return TreeNode(self.value, self.rows, self.error, self.counts, self.feature, self.branches)

    def walk(self) -> Iterator[TreeNode]:
        """Parents come before their children."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += [child for _, child in reversed(node.branches)]

    def paths(self) -> Iterator[tuple[dict[int, Region], TreeNode]]:
        """Each leaf with the region of each input on the way to it, root first."""
        pending: list[tuple[dict[int, Region], TreeNode]] = [({}, self)]
        while pending:
            path, node = pending.pop()
            if not node.branches:
                yield path, node
            so_far = path.get(node.feature)
            for region, child in reversed(node.branches):
                pending.append(({**path, node.feature: so_far.meet(region) if so_far else region}, child))

    def route(self, values: np.ndarray) -> Iterator[tuple[TreeNode, np.ndarray]]:
        """Each node that some of the rows reach, with those rows. Parents come first."""
        pending = [(self, np.arange(len(values)))]
        while pending:
            node, rows = pending.pop()
            yield node, rows
            if node.branches:
                column = values[rows, node.feature]
                reached = ((child, rows[region.holds(column)]) for region, child in node.branches)
                pending += [(child, taken) for child, taken in reached if len(taken)]

    def predict(self, values: np.ndarray) -> np.ndarray:
        predicted = np.full(len(values), np.nan)
        for node, rows in self.route(values):
            if not node.branches:
                predicted[rows] = node.value
        return predicted


def simplify(root: TreeNode, inputs: Sequence[Input]) -> TreeNode:
    """A tree with the same outcomes, without branches that no answer takes or splits that change nothing."""
    top = root.copy()
    within = cache(lambda feature, region, part: region.meet(part).fitted(inputs[feature].domain))
    visited, pending = [], [(top, dict[int, Region]())]
    while pending:
        node, path = pending.pop()
        if node.branches:
            visited.append(node)
            node.branches = _flattened(node, path.get(node.feature, ANYTHING), within)
            pending += [(child, {**path, node.feature: region}) for region, child in node.branches]
    for node in reversed(visited):
        node.branches = _merged(node.branches)
        if len(node.branches) == 1:
            only = node.branches[0][1]
            node.value, node.feature, node.branches = only.value, only.feature, only.branches
            node.rows, node.error, node.counts = only.rows, only.error, only.counts
    return top


def _flattened(
    node: TreeNode, so_far: Region, within: Callable[[int, Region, Region], Region]
) -> list[tuple[Region, TreeNode]]:
    """Splits in a row on one input as a single split, lowest first, so that more leaves are siblings."""
    branches, pending = [], [(so_far, node)]
    while pending:
        region, child = pending.pop()
        if region.no_values and not region.missing:
            continue
        if child.branches and child.feature == node.feature:
            pending += [(within(node.feature, region, part), below) for part, below in reversed(child.branches)]
        else:
            branches.append((region, child.copy()))
    return sorted(branches, key=lambda branch: (branch[0].no_values, branch[0].low))


def _merged(branches: Sequence[tuple[Region, TreeNode]]) -> list[tuple[Region, TreeNode]]:
    merged: list[tuple[Region, TreeNode]] = []
    latest: dict[float, int] = {}
    for region, child in branches:
        at = None if child.branches else latest.get(child.value)
        if at is not None and (both := merged[at][0].join(region)):
            sums = (_sum(getattr(child, name), getattr(merged[at][1], name)) for name in ("rows", "error", "counts"))
            merged[at] = both, TreeNode(child.value, *sums)
            continue
        if not child.branches:
            latest[child.value] = len(merged)
        merged.append((region, child))
    return merged


def _sum(one: Any, other: Any) -> Any:
    return None if one is None or other is None else one + other
