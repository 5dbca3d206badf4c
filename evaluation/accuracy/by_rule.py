"""Whom each rule of a decision covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...compiler.analysis.holding import as_alerts, conjunctions
from ...compiler.ir.program import Decision, Expression, Program, Rule
from ...documents.document import Tree
from ...grammar.printer import print_expression
from ...responses.answers import Answers
from ...responses.scoring.results import score_answers

MOST_RULES = 1_000
CELLS_AT_ONCE = 4_000_000


def condition_text(rule: Rule) -> str:
    condition = rule.written.condition
    if condition is None:
        return "ELSE"
    return f"ELSE {print_expression(condition)}" if rule.otherwise else print_expression(condition)


@dataclass
class RuleCounter:
    """Tries conditions on a table's answers, once for each distinct row."""

    program: Program
    answers: Answers

    def count(self, conditions: Sequence[Expression], truth: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
        """How many of each true class meet each condition, and the first condition that each row meets.

        A row whose `truth` is -1 is left out, and has -1 for its first, as does one that meets none.
        """
        distinct, index = self._distinct
        cells = index[truth >= 0] * classes + truth[truth >= 0]
        people = np.bincount(cells, minlength=len(distinct) * classes).reshape(-1, classes).astype(float)
        holds, first = np.zeros((len(conditions), classes)), np.full(len(distinct), -1)
        for rows, true in self._in_batches(conditions):
            holds += true @ people[rows]
            first[rows] = np.where(true.any(axis=0), true.argmax(axis=0), -1)
        return holds.astype(int), np.where(truth >= 0, first[index], -1)

    def members(self, conditions: Sequence[Expression]) -> Iterator[np.ndarray]:
        """For each condition, a mask of the rows that meet it."""
        return (meets[self._distinct[1]] for meets in np.hstack([true for _, true in self._in_batches(conditions)]))

    def tree(self, decision: Decision, truth: np.ndarray | None, classes: Sequence[str] = ()) -> Tree:
        """A drawing whose nodes are counted, by true class, only when a page is written."""
        truth = np.zeros(len(self.answers), dtype=int) if truth is None else truth
        return Tree(self.program, decision, partial(self.count, truth=truth, classes=len(classes) or 1), classes)

    @cached_property
    def _distinct(self) -> tuple[Answers, np.ndarray]:
        return self.answers.distinct()[:2]

    def _in_batches(self, conditions: Sequence[Expression]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some distinct rows at a time, with a line for each condition that marks where it holds."""
        # A tree's thousands of paths join a few dozen tests, so only those are compiled.
        joined, distinct = conjunctions(conditions), self._distinct[0]
        tests = [condition for condition, operands in joined.items() if not operands]
        probe = as_alerts(self.program, tests)
        step = max(CELLS_AT_ONCE // len(joined), 1)
        for start in range(0, len(distinct), step):
            rows = np.arange(start, min(start + step, len(distinct)))
            scored = score_answers(probe, distinct.take(rows))
            met = {test: scored[alert.name].values == 1 for test, alert in zip(tests, probe.results, strict=True)}
            for condition, operands in joined.items():
                if operands:
                    met[condition] = np.all([met[operand] for operand in operands], axis=0)
            yield rows, np.array([met[condition] for condition in conditions])
