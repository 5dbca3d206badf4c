"""How a model reads a rule file's inputs: its features from their codes, and its forks as regions of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, pairwise
from typing import Any

import numpy as np

from ....compiler.ir.program import Input
from ....errors import InputError
from ....grammar.source import fold
from ....responses.columns import Column
from ...drafting.declarations import outcome_text
from ...sample.domains import MOST_OPTIONS, codes_of, means_blank
from ...trees.nodes import ANYTHING, Region, TreeNode
from ..libraries.fitted import Fitted, Tree, refuse_too_large
from ..libraries.pipelines import Feature

MOST_LISTED = 10 * MOST_OPTIONS  # Up to this many values are each put to the model.
_SIGN = np.int64(-(2**63))

Sides = tuple[tuple[Region, bool], ...]  # A fork's regions, each with whether it goes left.


@dataclass
class Reading:
    """`of_source` has the input for each of the model's columns that it uses, and `columns` their training rows.

    `follows` has the positions of the inputs whose blank the model takes, and `beyond` gathers those that it cuts
    outside their domain.
    """

    fitted: Fitted
    features: Sequence[Feature]
    of_source: Mapping[int, Input]
    categories: Mapping[int, list[Any]]
    columns: Mapping[str, Column]

    def __post_init__(self) -> None:
        self.sources, self.inputs = list(self.of_source), list(self.of_source.values())
        self.position_of = {source: position for position, source in enumerate(self.sources)}
        self.positions = [self.position_of[feature.source] for feature in self.features]
        # In the inputs' codes, with infinity for an answer outside its domain.
        self.training = np.array(list(map(codes_of, self.columns.values(), self.inputs))).T if self.columns else None
        self.follows, self.beyond = self._follows(), set[Input]()
        self.stored, self.listed, self._reached = cache(self._stored), cache(self._listed), cache(self._live_sides)
        self._sides: dict[tuple[object, ...], Sides] = {}
        self._first_doubles, self._cuts = cache(self._cuts_of), self.fitted.cuts()

    def _follows(self) -> set[int]:
        """The model has a way for a blank if it was fitted with blanks, or has them imputed."""
        fitted, features = self.fitted, list(zip(self.positions, self.features, strict=True))
        prepared = {position for position, feature in features if feature.takes_blank}
        if not fitted.takes_blanks:
            return prepared - {position for position, feature in features if not feature.takes_blank}
        raw = {position for at, (position, each) in enumerate(features) if not each.encoded or at in fitted.categories}
        learnt = {self.positions[at] for at in fitted.learnt_blanks}
        in_table = {position for position, column in enumerate(self.columns.values()) if column.missing.any()}
        if self.training is not None and len(self.training) == fitted.rows:
            learnt = in_table
        elif learnt or fitted.hides_blanks:  # Otherwise the model may have been fitted on its complete rows alone.
            learnt |= in_table
        return prepared | (learnt & raw)

    def is_listed(self, position: int) -> bool:
        return self.inputs[position].domain.size <= MOST_LISTED

    def codes(self, position: int) -> list[int]:
        return sorted(self.inputs[position].domain.values())

    def _stored(self, position: int) -> dict[int | None, Any]:
        """What the model is given for each code of an encoded input, and under None for a blank."""
        declared, categories = self.inputs[position], self.categories[self.sources[position]]
        domain = declared.domain
        if not self.is_listed(position):
            raise InputError(f"{declared.name} is encoded by category, so its domain must list its values")
        known = {fold(outcome_text(value).strip()): value for value in categories}
        stored: dict[int | None, Any] = {}
        for code in domain.values():
            spellings = [outcome_text(domain.answer(code)), domain.label(code) or "\0"]
            stored[code] = next((known[fold(text)] for text in spellings if fold(text) in known), domain.answer(code))
        return stored | {None: next(filter(means_blank, categories), np.nan)}

    def _listed(self, at: int) -> np.ndarray:
        """A feature's value for each code of its input, in their order, and then for a blank."""
        feature, position = self.features[at], self.positions[at]
        if feature.source not in self.categories:
            return feature.convert(np.array([*self.codes(position), np.nan]))
        stored, values = self.stored(position), []
        for code in [*self.codes(position), None]:
            try:
                is_taken = code is not None or position in self.follows
                values.append(float(feature.convert(stored[code])) if is_taken else np.nan)
            except (ValueError, TypeError):
                raise InputError(
                    f"the model's encoder never saw {self.inputs[position].name} = {stored[code]} and gives no "
                    "prediction for it: narrow the domain, or fit the encoder with every category"
                ) from None
        return np.array(values)

    def features_of(self, codes: np.ndarray) -> np.ndarray:
        """The model's features for rows of the inputs' codes."""
        columns = np.empty((len(codes), len(self.features)))
        for at, (feature, position) in enumerate(zip(self.features, self.positions, strict=True)):
            if feature.source in self.categories:
                columns[:, at] = self.listed(at)[np.searchsorted(self.codes(position), codes[:, position])]
            else:
                columns[:, at] = feature.convert(codes[:, position])
        return columns

    def sides(self, tree: Tree, node: int) -> Sides:
        at = tree.feature[node]
        key = (at, tree.codes.get(node, tree.threshold[node]), tree.blank_left[node], node in tree.blanking)
        if key not in self._sides:
            feature, position = self.features[at], self.positions[at]
            given = self.inputs[position]
            if self.is_listed(position) or feature.source in self.categories:
                *left, blank_left = self.fitted.sends_left(tree, node, self.listed(at)).tolist()
                sides = self._of_codes(position, left, as_codes=feature.encoded or node in tree.codes)
            elif node in tree.codes:
                raise InputError(f"the model takes {given.name} as categories, so its domain must list them")
            else:
                sides = self._of_numbers(tree, node)
                blank_left = bool(self.fitted.sends_left(tree, node, feature.convert(np.array([np.nan])))[0])
            is_plain = not (position in self.follows or feature.encoded or node in tree.codes or node in tree.blanking)
            if is_plain and any(region.fitted(given.domain).no_values for region, _ in sides):
                self.beyond.add(given)
            if position in self.follows:
                taken = [side for _, side in sides].index(blank_left)
                sides = [(region._replace(missing=place == taken), side) for place, (region, side) in enumerate(sides)]
            self._sides[key] = tuple(sides)
        return self._sides[key]

    def _of_codes(self, position: int, left: list[bool], as_codes: bool) -> list[tuple[Region, bool]]:
        codes = self.codes(position)
        if not as_codes and self.inputs[position].domain.kind == "whole" and left == sorted(left, reverse=True):
            cut = codes[sum(left)] if False in left else math.inf
            return [(Region(high=cut), True), (Region(low=cut), False)]
        going_left = frozenset(compress(codes, left))
        return [(Region(codes=going_left), True), (Region(codes=frozenset(codes) - going_left), False)]

    def _of_numbers(self, tree: Tree, node: int) -> list[tuple[Region, bool]]:
        cuts, blanks = self._first_doubles(self.features[tree.feature[node]].convert)
        cut = cuts[tree.threshold[node]]
        if node not in tree.blanking or blanks[0] >= blanks[1]:
            return [(Region(high=cut), True), (Region(low=cut), False)]
        edges, sides = sorted({-math.inf, cut, *blanks, math.inf}), []
        for low, high in pairwise(edges):
            side = tree.blank_left[node] if blanks[0] <= low < blanks[1] else low < cut
            sides.append((Region(sides.pop()[0].low if sides and sides[-1][1] == side else low, high), side))
        return sides if len(sides) > 1 else [*sides, (Region(low=math.inf), not sides[0][1])]

    def _cuts_of(self, convert: Callable[[Any], Any]) -> tuple[dict[float, float], list[float]]:
        """For each threshold on features made so, the first answer that goes right. Then the stretch that is blank."""
        fitted = self.fitted
        thresholds = np.array(list({cut for at, cut in self._cuts if self.features[at].convert is convert}))
        cuts = _first_double(lambda answers: ~fitted.goes_left(convert(answers), thresholds), len(thresholds))
        blanks = [0.0, 0.0]
        if fitted.as_blank and any(tree.blanking for tree in fitted.trees):
            ends = np.array([fitted.as_blank[0], math.nextafter(fitted.as_blank[1], math.inf)])
            blanks = _first_double(lambda answers: convert(answers) >= ends, 2)
        return dict(zip(thresholds.tolist(), cuts, strict=True)), blanks

    def _live_sides(self, position: int, sides: Sides, so_far: Region) -> list[tuple[Region, Region, bool]]:
        """Each side that some answer takes: its own region, what is left of the path's, and whether it is the left."""
        met = ((region, so_far.meet(region).fitted(self.inputs[position].domain), side) for region, side in sides)
        return [each for each in met if each[1].missing or not each[1].no_values]

    def grow(self, tree: Tree) -> TreeNode:
        """The tree over the inputs, without the branches that nobody takes. A node's value is its place in `tree`."""
        root, count = TreeNode(0), 0
        pending: list[tuple[TreeNode, int, dict[int, Region]]] = [(root, 0, {})]
        while pending:
            node, at, path = pending.pop()
            node.value = at
            if tree.left[at] < 0:
                count += 1
                continue
            position = self.positions[tree.feature[at]]
            live = self._reached(position, self.sides(tree, at), path.get(position, ANYTHING))
            for region, narrowed, left in live:
                child = node if len(live) == 1 else TreeNode(0)
                if child is not node:
                    own = Region(codes=frozenset()) if narrowed.no_values else region
                    node.feature = position
                    node.branches.append((own._replace(missing=narrowed.missing), child))
                pending.append((child, tree.left[at] if left else tree.right[at], {**path, position: narrowed}))
            if tree.blanking:  # A value that counts as blank can double a branch.
                refuse_too_large(1, count)
        return root


def _first_double(holds: Callable[[np.ndarray], np.ndarray], count: int) -> list[float]:
    """For each of some tests that hold from some number on, that number. It halves the doubles, taken in order."""

    def doubles(ranks: np.ndarray) -> np.ndarray:
        return np.where(ranks < 0, -ranks | _SIGN, ranks).view(float)

    infinity = int(np.array(np.inf).view(np.int64))
    low, high = np.full(count, -infinity), np.full(count, infinity)
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            found = holds(doubles(middle))
            low, high = np.where(found, low, np.minimum(middle + 1, high)), np.where(found, middle, high)
    # Past the largest single, which no library takes, nothing turns on an answer.
    return [math.copysign(math.inf, cut) if abs(cut) > 1e38 else cut for cut in doubles(high).tolist()]
