"""From the training rows to a short form. Nothing that is chosen here looks at the held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...rules import Rules
from ...study.replay import replay
from ..priorities import rising_order
from .form.full_form import FullForm
from .form.target import Target
from .sample.arrays import ProblemMaker
from .sample.rows import Rows
from .search.one_result import Candidate, TooShort
from .search.policy import GO_ON, Policy
from .search.problem import Array, Problem
from .search.several_results import SharedSearch, length, together
from .search.trade import Trade
from .writing.score_estimate import add_estimate
from .writing.writer import NO_STOPS, Writer

ROWS_TO_REPLAY = 400


class Result(NamedTuple):
    """`truth` is the full form's own on the held-out rows. In `train` and `test`, blanks are filled in."""

    target: Target
    trade: Trade
    train: Problem
    test: Problem
    truth: Array


class ShortFormLearner:
    def __init__(self, rows: Rows, held: Array, trade: Trade, seed: int) -> None:
        self.form, self.training, self.tested = rows.form, rows.study.take(~held), rows.study.take(held)
        form, items = self.form, sum(used.is_item for used in self.form.inputs)
        limits = form.shares_of(trade) if trade.limit else []
        if trade.max_questions is not None and trade.max_questions >= items:
            trade = replace(trade, max_questions=None, questions=trade.questions or items)
        self.trade, self.results = trade, list[Result]()
        maker = ProblemMaker(form, rows.study, held, trade, seed)
        own_trades = trade.by_result({target.name: target.outcome_texts for target in form.targets})
        for at, target in enumerate(form.targets):
            problem = maker.problem(target, rows.stand_ins[at])
            train, test = problem.take(np.flatnonzero(~held)), problem.take(np.flatnonzero(held))
            own = own_trades[at].for_outcomes(target.outcome_texts, order_of(target, train))
            if trade.limit:
                own = replace(own, **{"fixed" if trade.fixed else "max_questions": limits[at]})
            self.results.append(Result(target, own, train, test, rows.truths[at][held]))
        self.staged = [
            each for each in self.results if each.target.outcomes and not (trade.exact and each.target.bands is None)
        ]
        problems, trades = [each.train for each in self.staged], [each.trade for each in self.staged]
        self.search = SharedSearch(problems, trades, seed, form.hintable)

    def rules(self) -> Rules:
        """Whoever skips an item is asked more than the arrays say, so the budget is cut by what they add."""
        budget = self.trade.questions
        try:
            chosen = self.search.choose(budget) if self.staged else []
        except TooShort as error:
            raise InputError(f"{error}{self.form.why_not_shorter()}") from None
        rules = self.written(chosen)
        for _ in range(3 if budget and self.gapped.any() else 0):
            assert budget
            extra = self.extra_questions(rules, chosen)
            if length(chosen) + extra <= budget + 0.01:
                break
            try:
                chosen = self.search.choose(min(budget - extra, length(chosen) - 0.01))
            except InputError:
                shortest = f"{length(chosen) + extra:.2f}"
                raise InputError(
                    f"those who skip an item are asked more: --questions must be about {shortest}"
                ) from None
            rules = self.written(chosen)
        return rules

    @cached_property
    def gapped(self) -> Array:
        summed = [used for target in self.form.targets for used in target.summed]
        return np.isnan(self.training.values(summed).sum(axis=1))

    def extra_questions(self, rules: Rules, chosen: Sequence[Candidate]) -> float:
        """From a sample of the training rows with blanks. It is 0 where the search itself took only a sample."""
        problem, rows = chosen[0].problem, np.flatnonzero(self.gapped)
        if len(problem.truth) < len(self.training):
            return 0
        rows = rows[:: -(-len(rows) // ROWS_TO_REPLAY)]
        counted = together([(choice.policy, choice.problem.take(rows)) for choice in chosen])
        extra = replay(rules, self.training.recorded.take(rows)).questions - counted
        return float(np.average(extra, weights=problem.weights[rows])) * problem.mean(self.gapped)

    def written(self, chosen: Sequence[Candidate]) -> Rules:
        writer = Writer(self.form, self.trade)
        for choice in chosen:
            writer.add(self.staged[choice.problem.result].target, choice.policy)
        for each in self.results:
            if not each.target.outcomes:
                add_estimate(writer, each.target, each.train, each.trade.limit)
            elif not any(each is other for other in self.staged):
                writer.add(each.target)
        return writer.rules()


def order_of(target: Target, problem: Problem) -> tuple[int, ...] | None:
    """A diagnosis in text has no order of its own. Outcomes otherwise run as they are declared."""
    if target.diagnosed and isinstance(target.outcomes[0], str):
        return rising_order(problem.truth, problem.scored.sum(axis=0), problem.outcomes)
    return None


def exact_without_data(form: FullForm) -> Rules:
    writer = Writer(form, Trade(exact=True))
    for target in form.targets:
        writer.add(target, NO_STOPS if target.bands is None else exact_policy(form, target))
    return writer.rules()


def exact_policy(form: FullForm, target: Target) -> Policy:
    """With nothing known of the respondents, the items that can move the sum most come first."""
    inputs, points = target.summed, [np.array(each.points) for each in target.summands]
    sure = form.first.union(*(alert.mentions for alert in form.program.alerts if len(alert.mentions) == 1))
    order = sorted(range(len(inputs)), key=lambda at: (inputs[at].is_item, inputs[at] not in sure, -points[at][-1]))
    free = sum(not used.is_item for used in inputs)
    earliest = max(free + len(form.first.intersection(inputs)), 1)
    problem = Problem(points, np.zeros((0, len(inputs))), np.zeros(0), len(target.outcomes), target.bands, free=free)
    actions = [problem.certain(tuple(order[:stage])) for stage in range(len(order) + 1)]
    for too_early in actions[:earliest]:
        too_early[:] = GO_ON
    return Policy(problem, tuple(order), actions).settled(earliest)
