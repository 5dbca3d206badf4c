"""Cost-complexity pruning, chosen by cross-validation, with the results that rpart gives.

Therneau and Atkinson, "An introduction to recursive partitioning using the RPART routines". A split's complexity is the
error that it saves for each split that it takes, and it is kept when that exceeds a price: cp times the root's error.
With 200 errors at the root and cp = 0.01, two splits that together save 5 errors stay, and one that saves 2 goes.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

Pruning = Literal["cv", "1se", "depth", "none"]
PRUNINGS = ("cv", "1se", "depth", "none")


@dataclass(slots=True)
class Cell:
    """A node. As a leaf it has this `error` on training rows, and this `loss` and sum of squares on held-out ones.

    The child with the lower mean comes first. The `remaining` error and the `splits` are those of the subtree that
    survives at a price just under `complexity`. `summary` and `split` are only handed on.
    """

    error: float
    loss: float
    squared_loss: float
    summary: Sequence[float]
    split: Any = None
    children: Sequence[Cell] = ()
    complexity: float = 0
    remaining: float = 0
    splits: int = 0


class PriceStep(NamedTuple):
    """A row of rpart's table: the tree at this price, and its loss under cross-validation with the standard error."""

    price: float
    splits: int
    loss: float
    loss_error: float


def weigh(cell: Cell, price: float, ceiling: float = math.inf) -> None:
    """Give each split its complexity, and drop those that are not worth the price.

    `ceiling` bounds the complexity that a split here could have, given what its ancestors save.
    """
    error, children, ceiling = cell.error, cell.children, min(ceiling, cell.error)
    cell.complexity, cell.remaining, cell.children = price, error, ()
    if not children or ceiling <= price:
        return
    first, second = children
    weigh(first, price, ceiling - price)
    hope = max((error - first.remaining) / (first.splits + 1), error - first.error)
    weigh(second, price, min(hope, ceiling) - price)
    remaining, splits = first.remaining + second.remaining, first.splits + second.splits + 1
    # A child that is a weaker link than this split is cut before it, and so does not count towards it.
    for child in (first, second) if first.complexity < second.complexity else (second, first):
        if (error - remaining) / splits <= child.complexity:
            break
        remaining, splits = remaining + child.error - child.remaining, splits - child.splits
    if (complexity := (error - remaining) / splits) > price:
        cell.complexity, cell.remaining, cell.splits, cell.children = complexity, remaining, splits, children


def spans(tree: Cell) -> Iterator[tuple[Cell, float, float, int]]:
    """Each node, the prices from which and up to which it is a leaf, and its depth."""
    pending = [(tree, math.inf, 0)]
    while pending:
        node, above, depth = pending.pop()
        own = min(node.complexity, above) if node.children else -math.inf
        yield node, own, above, depth
        pending += [(child, own, depth + 1) for child in node.children]


def price_table(tree: Cell, price: float, folds: Sequence[tuple[Cell, float]], rows: float) -> list[PriceStep]:
    """From the root alone to the whole tree. `folds` has each fold's tree with its share of the `rows`."""
    complexities = sorted(own for node, own, _, _ in spans(tree) if node.children)
    prices = sorted({price, *complexities})
    # Each price stands for the range up to the next, and is tried at their geometric mean.
    trials = [math.sqrt(low * high) for low, high in pairwise(prices)] + [10 * prices[-1]]
    changes = [[0.0] * (len(trials) + 1) for _ in range(2)]
    for fold, share in folds:
        scaled = [trial * share for trial in trials]
        for node, own, above, _ in spans(fold):
            start, stop = bisect_left(scaled, own), bisect_left(scaled, above)
            for change, amount in zip(changes, (node.loss, node.squared_loss), strict=True):
                change[start] += amount
                change[stop] -= amount
    steps = [
        PriceStep(
            at,
            len(complexities) - bisect_left(complexities, math.nextafter(at, math.inf)),
            loss,
            math.sqrt(max(squares - loss**2 / rows, 0)),
        )
        for at, loss, squares in zip(prices, *map(accumulate, changes), strict=False)
    ]
    return steps[::-1]


def choose(
    tree: Cell, price: float, folds: Sequence[tuple[Cell, float]], rows: float, pruning: str
) -> tuple[float, float]:
    """The price and the depth at which to cut. Among equals the smaller tree wins."""
    if pruning == "depth":
        losses = _depth_losses([fold for fold, _ in folds], max(depth for *_, depth in spans(tree)))
        return price, losses.index(min(losses))
    steps = price_table(tree, price, folds, rows)
    best = min(steps, key=lambda step: step.loss)
    allowed = best.loss * (1 + 1e-12) + (best.loss_error if pruning == "1se" else 0)
    return next(step.price for step in steps if step.loss <= allowed), math.inf


def _depth_losses(level: list[Cell], deepest: int) -> list[float]:
    losses = []
    for _ in range(deepest + 1):
        losses.append(sum([node.loss for node in level]))
        level = [child for node in level for child in node.children or (node,)]
    return losses


def cut(tree: Cell, price: float, depth: float) -> tuple[Any, ...]:
    """Nested tuples that are equal for equal trees: a node's summary, and then any split and its two children."""
    if not tree.children or tree.complexity <= price or depth <= 0:
        return (tuple(tree.summary),)
    return (tuple(tree.summary), tuple(tree.split), *(cut(child, price, depth - 1) for child in tree.children))
