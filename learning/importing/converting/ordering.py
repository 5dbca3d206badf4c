"""The order in which to ask a model's items: next is the one that most narrows the range of its scores."""

import math
from collections import defaultdict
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


def question_order(reading: Reading, scores: Scores, made_up: np.ndarray) -> list[int]:
    """The positions of the items that the scores use. `made_up` rows stand in for valid training rows."""
    spans = _spans(reading, scores)
    items = [at for at in sorted(spans, key=spans.__getitem__, reverse=True) if reading.inputs[at].is_item]
    roots = [root for score in scores.each for root in (*score.charts.values(), *score.trees)]
    if len(items) < 2 or all(len(inputs_of(root)) == 1 for root in roots):
        return items
    trees = sorted(map(_as_data, roots), key=lambda tree: min(leaves(tree)) - max(leaves(tree)))
    sizes = accumulate((sum(1 for _ in leaves(tree)) for tree in trees), initial=0)
    masks = TreeMasks(Ensemble("order", reading.inputs, trees=trees[: len(list(takewhile(_LEAVES.__gt__, sizes)))]))
    rows = made_up if reading.training is None else reading.training[~np.isinf(reading.training).any(axis=1)]
    rows = rows if len(rows) else made_up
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
    spans: dict[int, float] = defaultdict(float)
    for score in scores.each:
        for root in (*score.charts.values(), *score.trees):
            values = [node.value for node in root.walk() if not node.branches]
            for position in inputs_of(root):
                spans[position] += (max(values) - min(values)) / 10**scores.places
        for slope in score.slopes:
            domain = reading.inputs[slope.position].domain
            spans[slope.position] += abs(slope.weight) * min(domain.high - domain.low, 1e9)
    return spans


def _as_data(node: TreeNode) -> Any:
    if not node.branches:
        return int(node.value)
    tree = _as_data(node.branches[-1][1])
    for region, child in reversed(node.branches[:-1]):
        cut = region.high if region.codes is None else sorted(region.codes)
        blank = [] if region.missing is None else [LEFT if region.missing else RIGHT]
        tree = [node.feature, cut, _as_data(child), tree, *blank]
    return tree
