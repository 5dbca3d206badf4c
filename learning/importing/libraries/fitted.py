"""Any library's fitted model in one form, with that library's own numbers and its own way to compare them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ....errors import InputError

MOST_LEAVES = 100_000  # Over all trees, and a forest's once for each class past two.
MOST_TREES = 5_000
MOST_CLASSES = 100  # Each is compared with every other.
MOST_COLUMNS = 20_000
DEEPEST = 90  # A tree is nested IFs, and a rule file nests to 100.
MODEL_BYTES = 100_000_000

# How the scores become a result. A forest's are votes, and the "largest" of plain scores has no probability.
Link = Literal["identity", "exp", "logistic", "softmax", "votes", "largest"]


def at_most(value: Any, threshold: Any) -> Any:
    return value <= threshold


def narrowed_at_most(value: Any, threshold: Any) -> Any:
    return narrowed(value) <= threshold


def narrowed(value: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.asarray(value).astype(np.float32).astype(float)


def furthest_narrowed_to(single: np.float32, way: float) -> float:
    """The last double that rounds to a 32-bit number, on the side of the infinity `way`."""
    halfway = (float(single) + float(np.nextafter(single, np.float32(way)))) / 2
    return halfway if narrowed(halfway) == single else math.nextafter(halfway, -way)


@dataclass
class Tree:
    """Each list has an entry for each node. The root is first, and a leaf's `left` is negative.

    `values` has a column for each score that the tree adds to, from `score` on. At the nodes in `codes`, those
    categories go left. At the nodes in `blanking`, the model's `as_blank` values go where a blank does. `cover` is the
    weight of the training rows at each node, where that is needed.
    """

    left: list[int]
    right: list[int]
    feature: list[int]
    threshold: list[float]
    blank_left: list[bool]
    values: np.ndarray
    score: int = 0
    codes: dict[int, frozenset[int]] = field(default_factory=dict)
    blanking: frozenset[int] = frozenset()
    cover: Sequence[float] = ()

    @property
    def forks(self) -> list[int]:
        return [node for node, left in enumerate(self.left) if left >= 0]

    @property
    def largest_leaf(self) -> float:
        return float(np.abs(self.values[np.array(self.left) < 0]).max())


class Threshold(NamedTuple):
    """The class at `position` is given from this probability on, or from this score on if it is `raw`."""

    value: float
    position: int
    raw: bool


@dataclass
class Fitted:
    """A score is its `base`, plus its trees' leaves or its row of `weights` times the features, over `divisor`.

    Two classes have one score, that of the second. `as_blank` has the ends of the values that count as blanks.
    `learnt_blanks` are the features for which the model shows that it saw blanks; with `hides_blanks` it cannot show.
    `unrecorded_blanks` is for one that does not say whether zero, or any other number, stood for a blank.
    `categories` has, for a feature that the model itself encodes, the value for each code. For one that it is given as
    codes, `codes` has those that it knows.
    """

    name: str
    width: int
    base: list[float]
    link: Link
    classes: list[Any] | None
    trees: list[Tree] = field(default_factory=list)
    weights: np.ndarray | None = None
    divisor: int = 1
    goes_left: Callable[[Any, Any], Any] = at_most
    takes_blanks: bool = False
    learnt_blanks: set[int] = field(default_factory=set)
    hides_blanks: bool = False
    unrecorded_blanks: Literal["any", "zero"] | None = None
    blank_untold: float | None = None  # A number that stood for a blank, though the library would not take it for one.
    as_blank: tuple[float, float] | None = None
    categories: dict[int, list[Any]] = field(default_factory=dict)
    codes: dict[int, list[int]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    rows: int | None = None
    tie_goes_to_second: bool = False
    adds_in_32_bits: bool = False
    threshold: Threshold | None = None
    notes: list[str] = field(default_factory=list)

    def sends_left(self, tree: Tree, node: int, values: np.ndarray) -> np.ndarray:
        """Which of a feature's values a fork sends left."""
        if node in tree.codes:
            left = np.isin(values, list(tree.codes[node]))
        else:
            left = self.goes_left(values, tree.threshold[node])
        blank = np.isnan(values)
        if self.as_blank and node in tree.blanking:
            blank |= (values >= self.as_blank[0]) & (values <= self.as_blank[1])
        return np.where(blank, tree.blank_left[node], left)

    def cuts(self) -> set[tuple[int, float]]:
        """Each fork's feature and threshold."""
        return {(tree.feature[node], tree.threshold[node]) for tree in self.trees for node in tree.forks}

    @property
    def size(self) -> float:
        """The most that any score's terms can come to."""
        return max(map(abs, self.base)) + sum(tree.largest_leaf for tree in self.trees)

    def route(self, tree: Tree, features: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each node with the rows that reach it."""
        pending = [(0, np.arange(len(features)))]
        while pending:
            node, rows = pending.pop()
            yield node, rows
            if tree.left[node] >= 0:
                left = self.sends_left(tree, node, features[rows, tree.feature[node]])
                pending += [(tree.left[node], rows[left]), (tree.right[node], rows[~left])]

    def scores(self, features: np.ndarray) -> np.ndarray:
        totals = np.tile(np.array(self.base, float), (len(features), 1))
        if self.weights is not None:
            return totals + features @ self.weights.T
        for tree in self.trees:
            for node, rows in self.route(tree, features):
                if tree.left[node] < 0:
                    totals[rows, tree.score : tree.score + tree.values.shape[1]] += tree.values[node]
        return totals / self.divisor

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        """A column for each class, with its probability if there is one, or else one column with the number."""
        if self.link == "softmax":
            raised = np.exp(scores - scores.max(axis=1, keepdims=True))
            return raised / raised.sum(axis=1, keepdims=True)
        if self.link == "logistic":
            scores = 0.5 + np.tanh(scores / 2) / 2
        if self.classes is None or len(self.classes) != 2:
            return np.exp(scores) if self.link == "exp" else scores
        return np.column_stack([-scores if self.link == "largest" else 1 - scores, scores])

    def decided(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class, as a position, and how far it is from a tie."""
        outputs = self.outputs(scores)
        if self.threshold:
            value, position, raw = self.threshold
            above = (scores[:, 0] * (1 if position else -1) if raw else outputs[:, position]) - value
            return np.where(above >= 0, position, 1 - position), np.abs(above)
        ranked = np.sort(outputs, axis=1)
        return outputs.argmax(axis=1), ranked[:, -1] - ranked[:, -2] if outputs.shape[1] > 1 else ranked[:, 0]


def refuse(part: object, reason: str) -> InputError:
    return InputError(
        f"{part if isinstance(part, str) else type(part).__name__} cannot be exported exactly: {reason}. "
        "To fit a small tree to its predictions instead, use `rulescore export --distill` on the pickled model"
    )


def refuse_too_large(trees: int = 0, leaves: int = 0, columns: int = 0, classes: int = 0) -> None:
    smaller = "fit fewer or shallower trees, or fit a small tree to its predictions with `rulescore export --distill`"
    for count, limit, what, advice in (
        (trees, MOST_TREES, "trees", smaller),
        (leaves, MOST_LEAVES, "leaves", smaller),
        (columns, MOST_COLUMNS, "columns", "fit one with fewer"),
        (classes, MOST_CLASSES, "classes", "fit one with fewer"),
    ):
        if count > limit:
            raise InputError(f"the model would take {count:,} {what}, over the limit of {limit:,}: {advice}")


def refuse_damaged(fitted: Fitted) -> None:
    """A model that was read from a file must be sound before anything walks it."""
    for tree in fitted.trees:
        size, forks = len(tree.left), tree.forks
        children = [child for node in forks for child in (tree.left[node], tree.right[node])]
        lists = (tree.right, tree.feature, tree.threshold, tree.blank_left, tree.values, tree.cover or tree.left)
        if not size or any(len(each) != size for each in lists) or not 0 <= tree.score < len(fitted.base):
            raise ValueError("a tree is incomplete")
        if len(set(children)) < len(children) or not all(0 < child < size for child in children):
            raise ValueError("a tree's nodes do not form a tree")
        if not all(0 <= tree.feature[node] < fitted.width for node in forks):
            raise ValueError("a tree reads a column that the model does not have")
        if any(tree.threshold[node] != tree.threshold[node] for node in forks if node not in tree.codes):
            raise ValueError("a cut is not a number")
    if not all(abs(each) < 1e12 for each in (*fitted.base, *(tree.largest_leaf for tree in fitted.trees))):
        raise ValueError("a leaf is not a number below 1e12")
    encoded = (*fitted.categories, *fitted.codes)
    if len(fitted.names) not in (0, fitted.width) or not all(0 <= at < fitted.width for at in encoded):
        raise ValueError("its columns are not those that it names")
