"""Rebuilds a decision tree from rules, since testing rules one by one is several times slower.

A fork is a cut that every rule lies wholly on one side of:

    IF a < 2 AND b < 1 THEN x            a < 2?  b < 1?  x
    IF b >= 1 AND a <= 1 THEN y                          y
    IF a >= 2 THEN z                             z

Each rule implies its side of each fork above it, and keeps the conditions that those forks do not imply. So the tree
and the rules agree in three-valued logic too, whatever order the rules were written in.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..analysis.intervals import as_cut, conjuncts
from ..ir.functions import FUNCTIONS
from ..ir.ops import OPPOSITE
from ..ir.program import (
    Comparison,
    Conditional,
    Constant,
    Decision,
    Expression,
    Formula,
    Input,
    Logic,
    LookUp,
    Operation,
    Program,
    Rule,
)

_DEEPEST = 200
_LARGEST = 10**308

# Just before a number or, with True, just after it. The nearest double comes first, as it is far quicker to compare.
Edge = tuple[float, float | Fraction, bool]
_BOTTOM: Edge = (-math.inf, -math.inf, False)
_TOP: Edge = (math.inf, math.inf, False)


class Remainder(NamedTuple):
    rule: Rule
    conditions: list[Expression]


@dataclass
class Fork:
    test: Comparison
    yes: Tree
    no: Tree


Tree = Fork | list[Remainder]


class _Box(NamedTuple):
    """A rule's bounds on each subject, and its conditions, each with its subject and cuts if it is a bound."""

    rule: Rule
    bounds: dict[Expression, tuple[Edge, Edge]]
    conditions: list[tuple[Expression, Expression | None, Edge, Edge]]


class Leaf(NamedTuple):
    """`path` has the tests above the leaf, and the way that each went."""

    path: tuple[tuple[Comparison, bool], ...]
    rules: list[Remainder]


def leaves(tree: Tree, path: tuple[tuple[Comparison, bool], ...] = ()) -> list[Leaf]:
    if isinstance(tree, Fork):
        return leaves(tree.yes, (*path, (tree.test, True))) + leaves(tree.no, (*path, (tree.test, False)))
    return [Leaf(path, tree)]


class Forester:
    """Grows each decision's tree once."""

    def __init__(self) -> None:
        self._trees: dict[Decision, Tree] = {}
        self._whole: dict[Expression, bool] = {}
        self._bounds: dict[Expression, tuple[Expression, Expression | None, Edge, Edge]] = {}
        self._tests: dict[tuple[Expression, Edge], Comparison] = {}

    def tree(self, decision: Decision) -> Tree:
        if decision not in self._trees:
            rules = [(rule, rule.condition) for rule in decision.rules if rule.condition is not None]
            if any(rule.otherwise for rule, _ in rules):  # ELSE IF depends on the order.
                self._trees[decision] = [Remainder(rule, [condition]) for rule, condition in rules]
            else:
                self._trees[decision] = self._grow([self._box(*pair) for pair in rules], {}, _DEEPEST)
        return self._trees[decision]

    def whole(self, subject: Expression) -> bool:
        """Whether a number takes whole values only. Ask of definitions in order, to keep this shallow."""
        if subject not in self._whole:
            match subject:
                case Input():
                    whole = subject.domain.kind != "real"
                case Constant():
                    whole = subject.value.denominator == 1
                case Formula():
                    whole = self.whole(subject.expression)
                case Decision():
                    whole = all(isinstance(value, str) or value.denominator == 1 for value in subject.outcomes)
                case Conditional():
                    whole = all([self.whole(value) for value in subject.values])  # noqa: C419
                case LookUp():
                    whole = all(row.values[subject.column].denominator == 1 for row in subject.table.rows)
                case Operation(operator="POINTS", operands=(Input() as given,)):
                    whole = all(points.denominator == 1 for points in given.domain.points)
                case Operation():
                    whole = self._whole_operation(subject)
                case _:
                    whole = False
            self._whole[subject] = whole
        return self._whole[subject]

    def _whole_operation(self, operation: Operation) -> bool:
        function = FUNCTIONS.get(operation.operator)
        rule = function.whole if function else "like its arguments"
        if rule == "always":
            return (operation.option or 0) <= 0  # ROUND's places.
        counts_whole = operation.stand_in is not None and operation.stand_in.denominator == 1
        if rule == "never" or (operation.option is not None and not counts_whole):  # A divisor or a prorated sum.
            return False
        return all([self.whole(operand) for operand in operation.operands])  # noqa: C419

    def _box(self, rule: Rule, condition: Expression) -> _Box:
        box = _Box(rule, {}, [])
        for part in conjuncts(condition):
            bound = self._bounds.get(part) or self._bounds.setdefault(part, self._bound(part))
            box.conditions.append(bound)
            _, subject, low, high = bound
            if subject is not None:
                earlier = box.bounds.get(subject)
                box.bounds[subject] = (max(low, earlier[0]), min(high, earlier[1])) if earlier else (low, high)
        return box

    def _bound(self, condition: Expression) -> tuple[Expression, Expression | None, Edge, Edge]:
        test, negated = condition, False
        while isinstance(test, Logic) and test.operator == "NOT":
            test, negated = test.operands[0], not negated
        cut = as_cut(test)
        if cut is None or cut.operator == ("=" if negated else "<>"):
            return condition, None, _BOTTOM, _TOP
        relation = OPPOSITE[cut.operator] if negated else cut.operator
        before, after = _edge(cut.value, False), _edge(cut.value, True)
        if self.whole(cut.subject):
            before, after = _edge(math.ceil(cut.value), False), _edge(math.floor(cut.value) + 1, False)
        low = {">=": before, "=": before, ">": after}.get(relation, _BOTTOM)
        high = {"<": before, "=": after, "<=": after}.get(relation, _TOP)
        return condition, cut.subject, low, high

    def _grow(self, boxes: list[_Box], path: dict[Expression, tuple[Edge, Edge]], room: int) -> Tree:
        for subject, bounds in boxes[0].bounds.items() if len(boxes) > 1 and room else ():
            # Any cut would go through a rule that spans all that the forks above have left.
            if bounds != path.get(subject) and (parted := _part(boxes, subject)):
                cut, below, above = parted
                low, high = path.get(subject, (_BOTTOM, _TOP))
                if (subject, cut) not in self._tests:
                    self._tests[subject, cut] = Comparison(subject, "<=" if cut[2] else "<", Constant(Fraction(cut[1])))
                yes = self._grow(below, path | {subject: (low, min(cut, high))}, room - 1)
                no = self._grow(above, path | {subject: (max(cut, low), high)}, room - 1)
                return Fork(self._tests[subject, cut], yes, no)
        return [
            Remainder(box.rule, _unimplied(box, path)) for box in sorted(boxes, key=lambda box: box.rule.written.span)
        ]


_FORESTERS: WeakKeyDictionary[Program, Forester] = WeakKeyDictionary()


def forester(program: Program) -> Forester:
    """One for each program, since every lowering and every analysis wants the same trees."""
    return _FORESTERS.setdefault(program, Forester())


def _edge(value: int | Fraction, after: bool) -> Edge:
    return float(min(max(value, -_LARGEST), _LARGEST)), value, after


def _part(boxes: list[_Box], subject: Expression) -> tuple[Edge, list[_Box], list[_Box]] | None:
    """The cut on a subject that parts the rules most evenly, if any parts them."""
    try:
        ordered = sorted(boxes, key=lambda box: box.bounds[subject][0])
    except KeyError:  # Some rule does not bound it.
        return None
    best, reach, middle = None, _BOTTOM, len(boxes) / 2
    for position, box in enumerate(ordered):
        low, high = box.bounds[subject]
        if position and reach <= low != _BOTTOM and (best is None or abs(position - middle) < abs(best[0] - middle)):
            best = position, low
        if high > reach:
            reach = high
    return best and (best[1], ordered[: best[0]], ordered[best[0] :])


def _unimplied(box: _Box, path: dict[Expression, tuple[Edge, Edge]]) -> list[Expression]:
    return [
        condition
        for condition, subject, low, high in box.conditions
        if subject not in path or path[subject][0] < low or path[subject][1] > high
    ]
