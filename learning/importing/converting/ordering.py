"""The order in which to ask a model's items: next is the one that most narrows the range of its scores."""

import math
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import Any

import numpy as np

from ....compiler.lowering.ensembles import LEFT, RIGHT, Ensemble, leaves
from ....targets.numpy.column_runtime import pack
from ....targets.numpy.tree_masks import TreeMasks
from ...trees.nodes import TreeNode
from .reading import Reading
from .terms import Scores, inputs_of

_ROWS, _LEAVES, _TRIALS = 200, 16_000, 300  # A sample of each is enough, and keeps the time level.


def question_order(reading: Reading, scores: Scores, rows: np.ndarray) -> list[int]:
    """The positions of the items that the scores use. `rows` have the inputs' codes."""
    spans = _spans(reading, scores)
    items = sorted(
        (position for position in spans if reading.inputs[position].is_item), key=spans.__getitem__, reverse=True
    )
    roots = [root for score in scores.each for root in (*score.charts.values(), *score.trees)]
    if len(items) < 2 or all(len(inputs_of(root)) == 1 for root in roots):
        return items
    trees = sorted(map(_as_data, roots), key=lambda tree: min(leaves(tree)) - max(leaves(tree)))
    sizes = accumulate((sum(1 for _ in leaves(tree)) for tree in trees), initial=0)
    masks = TreeMasks(Ensemble("order", reading.inputs, trees=trees[: len(list(takewhile(_LEAVES.__gt__, sizes)))]))
    rows = rows[:: math.ceil(len(rows) / _ROWS)]
    everybody, present = pack(np.ones(len(rows), bool)), pack(~np.isnan(rows.T))
    asked = [(np.nan_to_num(codes), known, ~everybody) for codes, known in zip(rows.T, present, strict=True)]
    given = [(each[0], ~everybody, everybody) if at in items else each for at, each in enumerate(asked)]

    def width_after(position: int) -> float:
        low, high = masks.ends([*given[:position], asked[position], *given[position + 1 :]], len(rows))
        return float(np.mean(high - low))

    order, at_once = [], math.ceil(len(items) ** 2 / (2 * _TRIALS))
    while items:
        ranked = sorted(items[:_TRIALS], key=width_after) + items[_TRIALS:]
        order, items = order + ranked[:at_once], ranked[at_once:]
        given = [asked[at] if at in order else each for at, each in enumerate(given)]
    return order


def _spans(reading: Reading, scores: Scores) -> dict[int, float]:
    """For each input, how far apart the ends of the terms that read it are."""
    spans: dict[int, float] = {}
    for score in scores.each:
        for root in (*score.charts.values(), *score.trees):
            values = [node.value for node in root.walk() if not node.branches]
            for position in inputs_of(root):
                spans[position] = spans.get(position, 0) + (max(values) - min(values)) / 10**scores.places
        for slope in score.slopes:
            domain = reading.inputs[slope.position].domain
            spans[slope.position] = spans.get(slope.position, 0) + abs(slope.weight) * min(
                domain.high - domain.low, 1e9
            )
    return spans


def _as_data(node: TreeNode) -> Any:
    return _chain(node.feature, node.branches) if node.branches else int(node.value)


def _chain(position: int, branches: Sequence[Any]) -> Any:
    tree = _as_data(branches[-1][1])
    for region, child in reversed(branches[:-1]):
        cut = region.high if region.codes is None else sorted(region.codes)
        tree = [
            position,
            cut,
            _as_data(child),
            tree,
            *([] if region.missing is None else [LEFT if region.missing else RIGHT]),
        ]
    return tree
