"""Logistic and multinomial regression, written as a SCORE for each class's probability and a decision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..compiler.ir.program import Input
from ..errors import InputError
from ..grammar import syntax
from ..words import some
from .drafting.declarations import answer_value, free_name, outcome_text, outcome_value, plus, ticked, times
from .drafting.rule_file import Draft, Outcomes
from .learner import Learner, require
from .logistic_fit import class_shares, fit_logistic
from .sample.coded_rows import PASSED_OVER, CodedRows
from .trees.nodes import TreeNode
from .trees.tree_rules import draft_tree

PLACES = 6
LEAST_PENALTY = 1e-8  # Without any, inputs that repeat each other have no single best weights.
# A term is an input, and for a nominal one the code that it counts.
Terms = list[tuple[int, int | None]]


@dataclass(kw_only=True, eq=False, repr=False)
class Logistic(Learner):
    """Log odds against the first class. `penalty` is a ridge, just enough by default to keep the weights finite."""

    title = "Logistic regression"
    grows_by_cost = False

    penalty: float = 1e-4

    def learn(self, sample: CodedRows) -> "LogisticModel":
        require("penalty", self.penalty, 0, 1e12, whole=False)
        # An item that skip logic keeps from some people would leave them without a result.
        passed = (sample.values == PASSED_OVER).any(axis=0)
        usual, sample = int(sample.usual()), sample.take(np.flatnonzero(sample.answered[:, ~passed].all(axis=1)))
        present = np.unique(sample.target).tolist() or [usual]
        if np.abs(sample.values[:, ~passed]).max(initial=0) > 1e12:
            raise InputError("logistic regression takes values up to 10^12: rescale the larger inputs")
        terms: Terms = [
            (feature, code)
            for feature, column in enumerate(sample.values.T)
            if len(present) > 1 and not passed[feature] and np.ptp(column) > 0
            for code in (np.unique(column).astype(int).tolist()[1:] if sample.nominal[feature] else [None])
        ]
        matrix = _term_matrix(sample.values, terms)
        weights = np.zeros((len(present), len(terms) + 1))
        centre = sample.weights @ matrix / (sample.weights.sum() or 1)
        if len(present) > 1:
            spread = np.sqrt(sample.weights @ (matrix - centre) ** 2 / sample.weights.sum())
            features = np.column_stack([np.ones(len(sample)), (matrix - centre) / spread])
            penalty = np.append(0, np.full(len(terms), max(self.penalty, LEAST_PENALTY)))
            counts = (sample.target == np.array(present)[:, None]) * sample.weights
            fitted = fit_logistic(features, counts, penalty).weights
            weights[1:, 1:] = fitted[:, 1:] / spread
            weights[1:, 0] = fitted[:, 0] - weights[1:, 1:] @ centre
        # An input in the thousands needs more decimals than an item.
        extra = np.maximum(np.floor(np.log10(np.abs(matrix).max(axis=0, initial=1))), 0).astype(int).tolist()
        for at, places in enumerate([0, *extra]):
            weights[:, at] = [round(weight, PLACES + places) for weight in weights[:, at].tolist()]
        model = LogisticModel(terms, present, len(sample.classes or ()), weights, centre, usual)
        model.left_out = [one.name for one, marked in zip(sample.inputs, passed, strict=True) if marked]
        model.separated = bool(terms) and not sample.loss(model.predict(sample.values))
        return model


@dataclass
class LogisticModel:
    """`weights` has a row for each class that is `present`, all zero for the first: the intercept, then each term's.

    `centre` has each term's mean. With a `loss` among the classes present, the class called is the least costly.
    The rules give no result after a blank, so `predict` then gives the `usual` class: it earns nothing in a selection.
    """

    terms: Terms
    present: list[int]
    classes: int
    weights: np.ndarray
    centre: np.ndarray
    usual: int
    left_out: Sequence[str] = ()
    separated: bool = False
    loss: np.ndarray | None = None

    def predict(self, values: np.ndarray) -> np.ndarray:
        if self.loss is None:
            called = self._logits(values).argmax(axis=1)
        else:
            called = (self.probabilities(values)[:, self.present] @ self.loss).argmin(axis=1)
        answered = np.isfinite(values[:, [feature for feature, _ in self.terms]]).all(axis=1)
        return np.where(answered, np.array(self.present)[called], self.usual)

    def under_costs(self, sample: CodedRows, loss: np.ndarray) -> "LogisticModel":
        among = loss[np.ix_(self.present, self.present)]
        return replace(self, loss=None if np.array_equal(among, 1 - np.eye(len(among))) else among)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        shares = np.zeros((len(values), self.classes))
        shares[:, self.present] = class_shares(self._logits(values).T[1:]).T
        return shares

    def draft(self, inputs: Sequence[Input], classes: Outcomes, result: str, taken: Iterable[str]) -> Draft:
        named = [list(classes or ())[at] for at in self.present]
        if len(named) == 1:
            return draft_tree(TreeNode(self.present[0]), inputs, classes, result, taken)
        words = ["_".join(outcome_text(name).split()) for name in named]
        names = [result, *taken, *(one.name for one in inputs)]

        def fresh(prefix: str, word: str) -> syntax.Name:
            names.append(free_name(f"{prefix}_{word}", names))
            return syntax.Name(names[-1])

        logits: list[syntax.Expression] = [syntax.number(0), *(fresh("logit", word) for word in words[1:])]
        lets = [
            syntax.Define("LET", name, self._formula(weights, inputs, names))
            for name, weights in zip(logits, self.weights, strict=True)
            if isinstance(name, syntax.Name)
        ]
        lets[0].above = ("", f"Log odds against {words[0]}.")
        scores = [syntax.Define("SCORE", fresh("p", word), _probability(logits, at)) for at, word in enumerate(words)]
        outcomes = [outcome_value(name, names) for name in named]
        decide = syntax.Decide(syntax.Name(result), tuple(outcomes), above=("", "The likeliest class."))
        conditions = [_best(logits, at, "<=") for at in range(len(words))]
        costs = []
        if self.loss is not None:
            costs = [
                syntax.Define("LET", fresh("cost", word), _expected_cost(column, scores))
                for word, column in zip(words, self.loss.T.tolist(), strict=True)
            ]
            costs[0].above = ("", "What it is expected to cost to give each class.")
            decide.above = ("", "The least costly class.")
            conditions = [_best([cost.name for cost in costs], at, ">=") for at in range(len(words))]
        rules = [syntax.Rule(conditions[at], outcome, otherwise=at > 0) for at, outcome in enumerate(outcomes)]
        caution = "The inputs separate the classes perfectly, so the probabilities are overconfident: raise --penalty."
        used = [inputs[feature].declared.name for feature, _ in self.terms]
        cautions = [caution] if self.separated else []
        if self.left_out:
            cautions.append(f"Skip logic keeps {some(self.left_out)} from some people, so only a tree can use that.")
        return Draft([*lets, *scores, *costs, decide, *rules], used, cautions, list(cautions))

    def _logits(self, values: np.ndarray) -> np.ndarray:
        # Rounded, so that a tie on paper is a tie here, as it is in the rule file.
        matrix = _term_matrix(values, self.terms)
        return np.round(
            np.where(np.isfinite(matrix), matrix, self.centre) @ self.weights[:, 1:].T + self.weights[:, 0], 11
        )

    def _formula(self, weights: np.ndarray, inputs: Sequence[Input], names: Sequence[str]) -> syntax.Expression:
        operands: list[syntax.Expression] = [syntax.number(float(weights[0]) + 0.0)]
        for weight, (feature, code) in zip(weights[1:].tolist(), self.terms, strict=True):
            one = inputs[feature]
            term: syntax.Expression = syntax.Name(one.name)
            if one.tick:
                term = syntax.Call("COUNT", (ticked(one, names),))
            elif code is not None:
                term = syntax.Call("COUNT", (syntax.Compare(term, "=", answer_value(one.domain, code, names)),))
            operands.append(syntax.Arithmetic((syntax.number(abs(weight)), term), ("*",)))
        signs = tuple("-" if weight < 0 else "+" for weight in weights[1:])
        return syntax.Arithmetic(tuple(operands), signs) if signs else operands[0]


def _term_matrix(values: np.ndarray, terms: Terms) -> np.ndarray:
    columns = [values[:, feature] if code is None else values[:, feature] == code for feature, code in terms]
    return np.array(columns, dtype=float).reshape(len(terms), len(values)).T


def _probability(logits: Sequence[syntax.Expression], own: int) -> syntax.Expression:
    if len(logits) == 2:
        return syntax.Call("LOGISTIC", (logits[1] if own else syntax.Negate(logits[1]),))

    def lead(other: int) -> syntax.Expression:
        if not own or not other:
            return logits[other] if other else syntax.Negate(logits[own])
        return syntax.Arithmetic((logits[other], logits[own]), ("-",))

    odds = [syntax.Call("EXP", (lead(other),)) for other in range(len(logits)) if other != own]
    return syntax.Arithmetic(
        (syntax.number(1), syntax.Arithmetic((syntax.number(1), *odds), ("+",) * len(odds))), ("/",)
    )


def _expected_cost(costs: Sequence[float], chances: Sequence[syntax.Define]) -> syntax.Expression:
    return plus([times(cost, chance.name) for cost, chance in zip(costs, chances, strict=True) if cost])


def _best(numbers: Sequence[syntax.Expression], own: int, no_better: str) -> syntax.Expression | None:
    """That no later class's number is better, or None for the last class."""
    tests = [syntax.Compare(later, no_better, numbers[own]) for later in numbers[own + 1 :]]
    return syntax.all_of(*tests) if tests else None
