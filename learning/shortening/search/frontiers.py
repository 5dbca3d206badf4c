"""The efficient ones among some choices, each of which is a row: its mean questions, and its cost."""

from collections.abc import Iterable

import numpy as np

from .problem import Array


def efficient(points: Array) -> Array:
    """The places, from the shortest up, of the choices that cost less than every shorter one."""
    questions, costs = points.T
    rising = np.lexsort((costs, questions))
    return rising[costs[rising] < np.minimum.accumulate(np.append(np.inf, costs[rising]))[:-1]]


def efficient_sums(options: Iterable[Array]) -> tuple[list[list[int]], Array]:
    """The efficient ways to take one choice from each array: the places chosen, and their totals."""
    places, totals = [[]], np.zeros((1, 2))
    for points in options:
        totals = (totals[:, None] + points).reshape(-1, 2)
        kept = efficient(totals)
        places, totals = [[*places[at // len(points)], at % len(points)] for at in kept], totals[kept]
    return places, totals
