"""A tree as a DECIDE with one IF for each leaf, written as a person would write it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ...compiler.ir.program import Domain, Input
from ...errors import InputError
from ...grammar import limits, syntax
from ...words import percent, some
from ..drafting.declarations import answer_value, comment, literal, outcome_text, outcome_value, ticked
from ..drafting.rule_file import Draft, Outcomes
from ..sample.coded_rows import CodedRows
from .nodes import Region, TreeNode, simplify


@dataclass
class TreeModel:
    """A learnt tree. `notes` say how it came about. Each node's chances lean on the root's by `smoothing` rows."""

    root: TreeNode
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    smoothing: float = 0

    def predict(self, values: np.ndarray) -> np.ndarray:
        predicted = np.zeros(len(values))
        for node, rows in self.root.route(values):
            predicted[rows] = node.value
        return predicted

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The shares of the classes in the last node on each row's path that had training rows."""
        shares = np.zeros((len(values), len(np.asarray(self.root.counts))))
        for node, rows in self.root.route(values):
            if node.counts is not None and node.rows:
                shares[rows] = self._chances(node)
        return shares

    def under_costs(self, sample: CodedRows, loss: np.ndarray) -> "TreeModel":
        # Smoothed, so that a high enough cost turns even a leaf that had no such row.
        model = replace(self, root=deepcopy(self.root), smoothing=0.1)
        for node, rows in model.root.route(sample.values):
            counts = node.counts = sample.class_weights(rows)
            node.rows = float(counts.sum())
            node.value = int((model._chances(node) @ loss).argmin())
            node.error = node.rows - counts[node.value]
            for _, child in node.branches:
                child.value = node.value  # Which only a child with no rows keeps.
        return model

    def _chances(self, node: TreeNode) -> np.ndarray:
        everyone = np.asarray(self.root.counts)
        counts = node.counts + self.smoothing * everyone / everyone.sum()
        return counts / counts.sum()

    def draft(self, inputs: Sequence[Input], classes: Outcomes, result: str, taken: Iterable[str]) -> Draft:
        draft = draft_tree(self.root, inputs, classes, result, taken)
        return replace(draft, notes=list(self.notes), warnings=[*draft.warnings, *self.warnings])


def draft_tree(
    root: TreeNode, inputs: Sequence[Input], classes: Outcomes, result: str, taken: Iterable[str] = ()
) -> Draft:
    """`classes` is None for a regression tree. `taken` has the file's other names, which no bare label may spell."""
    names = {result, *taken, *(one.name for one in inputs)}
    paths = list(simplify(root, inputs).paths())
    if len(paths) > limits.RULES:
        raise InputError(
            f"the tree has {len(paths):,} leaves, over the limit of {limits.RULES:,} rules: fit a smaller one"
        )
    given = sorted({leaf.value for _, leaf in paths})
    outcomes = {value: outcome_value(value if classes is None else classes[int(value)], names) for value in given}
    decide = syntax.Decide(syntax.Name(result), () if classes is None else tuple(outcomes.values()), above=("",))
    never = [outcome_text(name) for position, name in enumerate(classes or ()) if position not in given]
    warnings = [f"No rule gives {some(never)}, though some training rows belong there."] if never else []
    decide.above += tuple(line for warning in warnings for line in comment(warning))
    tests_of = cache(lambda feature, region: _region_tests(region, inputs[feature], names))
    rules = []
    for path, leaf in paths:
        tests = [test for feature, region in path.items() for test in tests_of(feature, region)]
        holds = syntax.all_of(*tests) if tests else None
        rules.append(syntax.Rule(holds, outcomes[leaf.value], not path, beside=_figures(leaf, classes)))
    used = {feature for path, _ in paths for feature in path}
    return Draft([decide, *rules], [inputs[feature].declared.name for feature in sorted(used)], warnings)


def condition(
    path: Mapping[int, Region], inputs: Sequence[Input], taken: Iterable[str] = ()
) -> syntax.Expression | None:
    parts = [part for feature, region in path.items() for part in _region_tests(region, inputs[feature], taken)]
    return syntax.all_of(*parts) if parts else None


def _figures(leaf: TreeNode, classes: Outcomes) -> str:
    if leaf.rows is None:
        return ""
    rows = f"n = {leaf.rows:,.0f}"
    if leaf.error is None or not leaf.rows:
        return rows
    if classes is None:
        return f"{rows}, SD {math.sqrt(max(leaf.error, 0) / leaf.rows):.3g}"
    return f"{rows}, purity {percent(1 - leaf.error / leaf.rows)}"


def _region_tests(region: Region, declared: Input, taken: Iterable[str]) -> list[syntax.Expression]:
    name = syntax.Name(declared.name)
    if region.no_values:
        return [syntax.IsMissing(name)]
    if declared.tick:
        unticked, has = region.holds(np.arange(2.0))
        return [] if unticked and has else [ticked(declared, taken) if has else syntax.Not(ticked(declared, taken))]
    region = _as_bounds(region, declared.domain)
    tests = (
        _bound_tests(name, region, declared.domain)
        if region.codes is None
        else _code_tests(name, region.codes, declared.domain, taken)
    )
    if region.missing is None:
        return tests
    if not region.missing:
        return [syntax.IsMissing(name, negated=True), *tests]
    return [syntax.any_of(syntax.IsMissing(name), syntax.all_of(*tests))] if tests else []


def _as_bounds(region: Region, domain: Domain) -> Region:
    """Several codes that run to an end of their scale read better as a bound."""
    if region.codes is None or len(region.codes) < 2 or domain.kind == "options":
        return region
    low, high = min(region.codes), max(region.codes)
    between = {code for code in domain.values() if low <= code <= high}
    if between == region.codes and (low == domain.low or high == domain.high):
        return Region(low, high + 1, None, region.missing).fitted(domain)
    return region


def _code_tests(
    name: syntax.Name, codes: frozenset[int], domain: Domain, taken: Iterable[str]
) -> list[syntax.Expression]:
    inside = [answer_value(domain, code, taken) for code in domain.values() if code in codes]
    outside = [answer_value(domain, code, taken) for code in domain.values() if code not in codes]
    if not outside:
        return []
    if len(inside) == 1:
        return [syntax.Compare(name, "=", inside[0])]
    return [syntax.Compare(name, "<>", outside[0]) if len(outside) == 1 else syntax.In(name, tuple(inside))]


def _bound_tests(name: syntax.Name, region: Region, domain: Domain) -> list[syntax.Expression]:
    if domain.kind == "whole" and region.high - region.low == 1:
        return [syntax.Compare(name, "=", literal(region.low))]
    tests: list[syntax.Expression] = []
    for bound, operators in ((region.low, (">=", ">")), (region.high, ("<", "<="))):
        if math.isfinite(bound):
            # Among doubles `x < c` is `x <= the one before c`: write whichever has fewer digits.
            before = math.nextafter(bound, -math.inf)
            shorter = domain.kind == "real" and len(repr(before)) < len(repr(float(bound)))
            tests.append(syntax.Compare(name, operators[shorter], literal(before if shorter else bound)))
    return tests
