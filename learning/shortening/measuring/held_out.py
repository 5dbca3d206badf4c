"""A learner's short forms, tried on the rows that it held out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....evaluation.accuracy.pairing import usual_positive
from ....evaluation.statistics.differences import class_shares, subgroup_differences
from ....study.groups import read_groups
from ....study.replay import Replay
from ....study.truth import Truth
from ....words import some
from ...outcome_rates import floor_cautions
from ..learner import ShortFormLearner
from ..sample.arrays import Result
from ..search.one_result import Candidate
from ..search.problem import LEAST_CASES, Array
from ..search.several_results import together
from .baselines import curtailment_curve, joined, tree_curve
from .curves import TradeCurves
from .figures import Figures, JointFigures, ScoreFigures, joint_figures, outcome_figures, score_figures
from .report import Subgroups

CURVE_POINTS = 16


class Given(NamedTuple):
    """One result's true and given outcomes or scores, and the questions about its own items."""

    result: Result
    truth: Array
    given: Array
    questions: Array


@dataclass(eq=False)
class HeldOut:
    """What one short form gave each held-out row, and the `questions` of the whole interview."""

    learner: ShortFormLearner
    results: list[Given]
    questions: Array

    @classmethod
    def replayed(cls, learner: ShortFormLearner, played: Replay) -> HeldOut:
        results = []
        for each in learner.results.values():
            target, names = each.target, {used.declared.name for used in each.target.summed}
            given = played.codes(target.name, target.outcomes) if target.outcomes else played.numbers(target.name)
            own = played.gather([len(names.intersection(one.asked)) for one in played.interviews], int)
            results.append(Given(each, each.truth, given, own))
        return cls(learner, results, played.questions)

    @classmethod
    def counted(cls, learner: ShortFormLearner, chosen: Sequence[Candidate]) -> HeldOut:
        """On the arrays, which give what the interview would for a row with no blank, and far sooner."""
        pairs, results = [(choice.policy, each) for choice, each in zip(chosen, learner.staged, strict=True)], []
        for policy, scale in pairs:
            called, questions = policy.run(scale.test)
            for member, part in zip(scale.target.members, scale.target.parts, strict=True):
                results.append(Given(learner.results[member], part[scale.test.truth], part[called], questions))
        return cls(learner, results, together([(policy, each.test) for policy, each in pairs]))

    def figures(self, rows: Array | None = None) -> Figures | ScoreFigures | JointFigures:
        rows = np.arange(len(self.questions)) if rows is None else rows
        design, found, pairs = self.learner.tested.design.take(rows), {}, []
        for each, truth, given, own in self.results:
            pair, questions = (truth[rows], given[rows]), (self.questions if len(self.results) == 1 else own)[rows]
            target, priorities = each.target, each.trade.priorities
            if target.outcomes:
                pairs.append(pair)
                found[target.name] = outcome_figures(*pair, questions, ranking_of(each), priorities, design)
            else:
                found[target.name] = score_figures(*pair, questions, design)
        return found.popitem()[1] if len(found) == 1 else joint_figures(found, pairs, self.questions[rows], design)

    def subgroups(self, by: str) -> Subgroups:
        study = self.learner.tested
        among = np.isin(np.arange(len(study.table)), [*self.learner.training.rows, *study.rows])
        found = read_groups(study.table, by, among)
        members = {name: rows[study.rows] for name, rows in found.members.items() if rows[study.rows].any()}
        shares, means = {}, {"Questions": self.questions.astype(float)}
        for each, truth, given, _ in self.results:
            prefix, names = f"{each.target.name}: " if len(self.results) > 1 else "", each.target.outcome_texts
            if names:
                own = class_shares(truth, given, names, ranking_of(each)[-1] if len(names) == 2 else None)
                shares |= {prefix + figure: rows for figure, rows in own.items()}
            else:
                means |= {f"{prefix}Absolute error": np.abs(given - truth), f"{prefix}Bias": given - truth}
        groups = {name: self.figures(rows) for name, rows in members.items()}
        return Subgroups(found.column, groups, subgroup_differences(members, study.design, shares, means))


def trade_curves(learner: ShortFormLearner) -> TradeCurves:
    trades = [replace(trade.unfloored, max_error=None) for trade in learner.search.trades]
    shortest, longest = learner.search.extent(trades)
    step = next(step for step in (0.25, 0.5, 1, 2, 5, 10, np.inf) if longest - shortest <= step * CURVE_POINTS)
    budgets = np.arange(np.ceil(max(shortest, 1) / step), np.ceil(longest / step) + 1) * step
    curve = {}
    for budget in budgets.tolist():
        figures = HeldOut.counted(learner, learner.search.unhinted(budget + 1e-9, trades)).figures()
        if figures not in curve.values():
            curve[budget] = figures
    trees = [tree_curve(each.train, each.test) for each in learner.staged]
    curtailed = [curtailment_curve(each.train, each.test) for each in learner.staged]
    results = sum(len(each.target.members) for each in learner.staged)
    return TradeCurves(curve, joined(trees, results), joined(curtailed, results))


def cautions(results: Iterable[Result], figures: Figures | ScoreFigures | JointFigures) -> list[str]:
    """What the reader should know before trusting the form: thin outcomes, and limits that held-out rows broke."""
    notes = []
    for each in results:
        own = figures.results[each.target.name] if isinstance(figures, JointFigures) else figures
        if isinstance(own, Figures):
            where = f" ({each.target.name})" if isinstance(figures, JointFigures) else ""
            notes += [note.replace("Caution", f"Caution{where}") for note in cautions_on(each, own)]
    return notes


def cautions_on(result: Result, figures: Figures) -> list[str]:
    trade, texts, notes = result.trade, result.target.outcome_texts, []
    thin = [f"{text} ({count})" for text, count in zip(texts, result.train.cases, strict=True) if count < LEAST_CASES]
    if thin and not trade.exact:
        notes.append(f"Caution: few training rows are {some(thin)}, so little is known of such respondents.")
    if trade.error_limit is not None and (figures.error.value or 0) > trade.error_limit:
        notes.append("Caution: the held-out error is above --max-error.")
    return notes + floor_cautions(figures.rates, trade.priorities.floors, texts)


def ranking_of(result: Result) -> list[int]:
    """From the mildest outcome to the worst: by their sums, unless the names of two say which is the condition."""
    positive = usual_positive(Truth(np.zeros(0), result.target.outcome_texts, ""))
    return result.train.ranking.tolist() if positive is None else [1 - positive, positive]
