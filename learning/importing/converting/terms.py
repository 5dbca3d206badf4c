"""A model's scores as sums of terms: rounded trees, of which those over the same few inputs are merged, and slopes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise, product

import numpy as np

from ....errors import InputError
from ...trees.nodes import Region, TreeNode
from ..libraries.fitted import DEEPEST, MOST_LEAVES, refuse, refuse_too_large
from .reading import Reading

_FEW_CELLS = 50  # A table of two inputs may have this many, however few leaves it replaces.
_BLANK = Region(codes=frozenset(), missing=True)


@dataclass
class Slope:
    """An input times `weight`, or `blank` for a blank that the model takes."""

    position: int
    weight: float
    blank: float | None


@dataclass
class Score:
    """The base and the leaves are whole numbers of the last decimal place. A chart forks once on each of its inputs."""

    base: int = 0
    charts: dict[tuple[int, ...], TreeNode] = field(default_factory=dict)
    trees: list[TreeNode] = field(default_factory=list)
    slopes: list[Slope] = field(default_factory=list)


@dataclass
class Scores:
    """`rounded` says that some leaf lost digits."""

    each: list[Score]
    places: int
    rounded: bool = True


def inputs_of(root: TreeNode) -> tuple[int, ...]:
    return tuple(sorted({node.feature for node in root.walk() if node.branches}))


def with_leaves(root: TreeNode, values: Sequence[int], room: int = DEEPEST) -> TreeNode:
    """A grown tree with these values in place of its nodes' places, and without the forks that then change nothing."""
    if not root.branches:
        return TreeNode(values[int(root.value)])
    if not room:
        raise InputError(f"a tree is over the limit of {DEEPEST} levels for this kind of file: fit with a max_depth")
    branches = [(region, with_leaves(child, values, room - 1)) for region, child in root.branches]
    if all(not child.branches and child.value == branches[0][1].value for _, child in branches):
        return branches[0][1]
    return TreeNode(0, feature=root.feature, branches=branches)


def scores_of(reading: Reading, grown: Sequence[TreeNode]) -> Scores:
    fitted = reading.fitted
    if fitted.weights is not None:
        return _linear(reading, fitted.weights)
    terms, size = len(fitted.trees) / len(fitted.base) if fitted.divisor == 1 else 1, fitted.size
    # Each leaf is off by under a unit of the last place, and a sum of them by under 1e-6.
    places = _places(terms, size, size / fitted.divisor)
    scores = Scores([Score(round(base * 10**places)) for base in fitted.base], places, rounded=False)
    groups: list[dict[tuple[int, ...], list[TreeNode]]] = [defaultdict(list) for _ in fitted.base]
    for tree, root in zip(fitted.trees, grown, strict=True):
        exact = np.where(np.array(tree.left)[:, None] < 0, tree.values, 0) * 10.0**places
        whole = _rounded(exact, reading)
        scores.rounded |= bool(np.abs(whole - exact).max() > 1e-6)
        for column, values in enumerate(whole.T.tolist()):
            own = with_leaves(root, values)
            groups[tree.score + column][inputs_of(own)].append(own)
    for score, group in zip(scores.each, groups, strict=True):
        for positions, trees in group.items():
            _add(score, reading, positions, trees)
    roots = [root for score in scores.each for root in score.trees]
    refuse_too_large(len(roots), sum(map(_leaf_count, roots)))
    return scores


def _places(terms: float, size: float, typical: float) -> int:
    """More for small results, and no more than keep the sum exact in a double."""
    wanted = 6 + math.ceil(math.log10(max(terms, 10))) + max(0, -math.ceil(math.log10(typical or 1)))
    return min(wanted, 20, math.floor(math.log10(2**51 / (size or 1))))


def _rounded(exact: np.ndarray, reading: Reading) -> np.ndarray:
    """Votes for the second of two classes are rounded the way that a tie goes, so that a tie still does."""
    fitted = reading.fitted
    if fitted.link != "votes" or len(fitted.base) > 1:
        return np.rint(exact).astype(np.int64)
    upwards = fitted.threshold and fitted.threshold.position == 1
    return (np.ceil(exact - 1e-6) if upwards else np.floor(exact + 1e-6)).astype(np.int64)


def _leaf_count(root: TreeNode) -> int:
    return sum(not node.branches for node in root.walk())


def _add(score: Score, reading: Reading, positions: tuple[int, ...], trees: list[TreeNode]) -> None:
    if len(positions) == 1 or (len(positions) == 2 and len(trees) > 1):
        pieces = [_pieces(reading, position, trees) for position in positions]
        most = max(_FEW_CELLS, sum(map(_leaf_count, trees))) if len(positions) == 2 else MOST_LEAVES
        if math.prod(map(len, pieces)) <= most:
            rows = np.zeros((math.prod(map(len, pieces)), positions[-1] + 1))
            rows[:, positions] = list(product(*([sample for _, sample in each] for each in pieces)))
            totals = np.sum([tree.predict(rows) for tree in trees], axis=0).reshape([len(each) for each in pieces])
            trees = [_chart(positions, [[region for region, _ in each] for each in pieces], totals)]
            if trees[0].branches:
                score.charts[positions] = trees[0]
                return
    score.base += sum(int(tree.value) for tree in trees if not tree.branches)
    score.trees += [tree for tree in trees if tree.branches]


def _pieces(reading: Reading, position: int, trees: Sequence[TreeNode]) -> list[tuple[Region, float]]:
    """The regions of an input within which no tree tells answers apart, each with one of its answers."""
    domain = reading.inputs[position].domain
    forks = (node for tree in trees for node in tree.walk() if node.feature == position)
    regions = {region for node in forks for region, _ in node.branches}
    missing = False if position in reading.follows else None
    pieces = [(_BLANK, math.nan)] if position in reading.follows else []
    if domain.kind == "options" or any(region.codes for region in regions):
        return pieces + [(Region(codes=frozenset([code]), missing=missing), code) for code in domain.values()]
    edges = sorted({-math.inf, math.inf, *(edge for region in regions for edge in region[:2])})
    for low, high in pairwise(edges):
        if not (region := Region(low, high, None, missing).fitted(domain)).no_values:
            pieces.append((region, max(region.low, domain.low, -1e300)))
    return pieces


def _chart(positions: Sequence[int], pieces: Sequence[list[Region]], totals: np.ndarray) -> TreeNode:
    if not positions:
        return TreeNode(int(totals))
    branches = []
    for cells, run in groupby(zip(pieces[0], totals.tolist(), strict=True), lambda piece: piece[1]):
        region, *others = (region for region, _ in run)
        for other in others:
            region = region.join(other) or region
        branches.append((region, _chart(positions[1:], pieces[1:], np.array(cells))))
    return TreeNode(0, feature=positions[0], branches=branches) if len(branches) > 1 else branches[0][1]


def _linear(reading: Reading, weights: np.ndarray) -> Scores:
    """An encoded input is a chart, and any other a slope. Both have the scalers folded in."""
    inputs, features = reading.inputs, reading.features
    charted = [position for position, source in enumerate(reading.sources) if source in reading.categories]
    bases = np.array(reading.fitted.base)
    cells: dict[int, np.ndarray] = {}
    slopes, blanks = np.zeros((2, len(inputs), len(bases)))
    for at, (feature, position) in enumerate(zip(features, reading.positions, strict=True)):
        if position in charted:
            cells[position] = cells.get(position, 0) + np.outer(weights[:, at], np.nan_to_num(reading.listed(at)))
            continue
        if feature.slope is None:
            raise refuse("A scaler with clip=True before a linear model", "the score is then no sum of slopes")
        at_zero, at_blank = feature.convert(np.array([0.0, np.nan]))
        bases += weights[:, at] * at_zero
        slopes[position] += weights[:, at] * feature.slope
        blanks[position] += weights[:, at] * (at_blank - at_zero) if position in reading.follows else 0
    # A real input's weight keeps all its digits, and its product is a double.
    reach = np.array([0 if each.domain.kind == "real" else max(-each.domain.low, each.domain.high) for each in inputs])
    size = np.abs(bases).max() + (reach @ np.abs(slopes)).max() + np.abs(blanks).sum(axis=0).max()
    size += sum(np.abs(each).max() for each in cells.values())
    places = _places(10 * (reach.sum() + len(inputs)), size, size)
    scores = Scores([Score(round(base * 10**places)) for base in bases.tolist()], places)
    for column, score in enumerate(scores.each):
        for position in charted:
            values = np.rint(cells[position][column] * 10.0**places).tolist()
            regions = [*(Region(codes=frozenset([code])) for code in reading.codes(position)), _BLANK]
            branches = [(region, TreeNode(value)) for region, value in zip(regions, values, strict=True)]
            _add(score, reading, (position,), [TreeNode(0, feature=position, branches=branches)])
        for position, weight, blank in zip(count(), slopes[:, column].tolist(), blanks[:, column].tolist()):
            if weight or blank:
                score.slopes.append(Slope(position, weight, blank if position in reading.follows else None))
    return scores
