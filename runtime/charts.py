"""Stands in for trees.py where every sum is a points chart. charts.js is its twin."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections import namedtuple
from typing import Any

_Range = namedtuple("_Range", "low high awaited")


class Chart:
    """A row is [input, starts, points]. Each of the points is earned from its start on.

    `input` is a position among the `values`. A row with one start is a constant.
    """

    def __init__(self, rows: Any) -> None:
        self.base = sum(points[0] for _, starts, points in rows if len(starts) == 1)
        self.rows = sorted((at, starts[1:], points) for at, starts, points in rows if len(starts) > 1)
        inputs = [row[0] for row in self.rows]
        # Usually the rows match the values one for one, and nothing need be picked out.
        self.answers: Any = tuple if inputs == list(range(len(inputs))) else operator.itemgetter(*inputs)
        self.earned: Any = [{} for _ in self.rows]  # An answer's points are kept once they have been looked up.

    def total(self, values: Any) -> int:
        try:
            return sum(map(operator.getitem, self.earned, self.answers(values)), self.base)
        except KeyError:
            for (at, cuts, points), earned in zip(self.rows, self.earned):
                earned[values[at]] = points[bisect_right(cuts, values[at])]
            return self.total(values)

    def range(self, values: Any, invalid: Any, absent: Any = ()) -> _Range:
        """An input with no valid answer is None, and could earn any of its points."""
        possible = [
            points if values[at] is None else [points[bisect_right(cuts, values[at])]] for at, cuts, points in self.rows
        ]
        return _Range(sum(map(min, possible), self.base), sum(map(max, possible), self.base), tuple)
