"""From the training rows to a short form. Nothing that is chosen here looks at the held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...rules import Rules
from ...study.replay import replay
from .form.full_form import FullForm
from .form.linked import JointTarget
from .form.target import Target
from .sample.arrays import ProblemMaker, Result
from .sample.rows import Rows
from .search.one_result import Candidate, TooShort
from .search.policy import GO_ON, Policy
from .search.problem import Array, Problem
from .search.several_results import SharedSearch, length, together
from .search.trade import Trade
from .writing.score_estimate import add_estimate
from .writing.subscales import HeldTotal, held_total
from .writing.writer import NO_STOPS, Writer

ROWS_TO_REPLAY = 400


class ShortFormLearner:
    """`results` has every result. `scales` has what gets stops or an estimate, and `staged` the ones with stops."""

    def __init__(self, rows: Rows, held: Array, trade: Trade, seed: int) -> None:
        self.form, self.training, self.tested = rows.form, rows.study.take(~held), rows.study.take(held)
        form, items = self.form, sum(used.is_item for used in self.form.inputs)
        limits = dict(zip(form.scales, form.shares_of(trade), strict=True)) if trade.limit else {}
        if trade.max_questions is not None and trade.max_questions >= items:
            trade = replace(trade, max_questions=None, questions=trade.questions or items)
        self.trade, maker = trade, ProblemMaker(rows, held, trade, seed)
        trades = trade.by_result({target.name: target.outcome_texts for target in form.targets})
        self.results = {each: maker.result(each, own) for each, own in zip(form.targets, trades, strict=True)}
        for follower in form.followers:
            if self.results[follower.target].trade.priorities:
                name, leader = follower.target.name, follower.leaders[0]
                raise InputError(f"{name} follows from {leader}, so give its floor or cost to an outcome of {leader}")
        self.scales: list[Result] = []
        for scale in form.scales:
            members = [self.results[each] for each in scale.members]
            found = maker.joint_result(scale, members) if isinstance(scale, JointTarget) else members[0]
            limit = {"fixed" if trade.fixed else "max_questions": limits[scale]} if trade.limit else {}
            self.scales.append(found._replace(trade=replace(found.trade, **limit)))
        self.staged = [
            each for each in self.scales if each.target.outcomes and not (trade.exact and each.target.bands is None)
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
        if not budget or not self.gapped.any():
            return rules
        for _ in range(3):
            extra = self.extra_questions(rules, chosen)
            if (asked := length(chosen) + extra) <= budget + 0.01:
                break
            try:
                chosen = self.search.choose(min(budget - extra, length(chosen) - 0.01))
            except InputError:
                message = f"those who skip an item are asked more: --questions must be about {asked:.2f}"
                raise InputError(message) from None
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

    @cached_property
    def held_totals(self) -> dict[Target, HeldTotal]:
        """Not one with a limit on its mistakes, which the search has met for its own stops alone."""
        if self.trade.exact or self.trade.max_error is not None:
            return {}
        weighed = {target for target, each in self.results.items() if each.trade.priorities}
        free = [scale for scale in self.form.scales if weighed.isdisjoint(scale.members)]
        return {scale: held for scale in free if (held := held_total(scale, self.form.scales))}

    def written(self, chosen: Sequence[Candidate]) -> Rules:
        writer = Writer(self.form, self.trade)
        hints = [choice.problem.hint for choice in chosen if choice.problem.hint]
        read = {self.form.scales[source.result] for hint in hints for source in hint.sources if source.item is None}
        read = read.union(*(held.subscales for held in self.held_totals.values()))
        policies = {self.staged[choice.problem.result].target: choice.policy for choice in chosen}
        # A total comes after its subscales.
        for scale in sorted(policies, key=lambda each: len(each.summed) if each in self.held_totals else 0):
            writer.add(scale, policies[scale], scale in read, self.held_totals.get(scale))
        for each in self.scales:
            if not each.target.outcomes:
                add_estimate(writer, each.target, each.train, each.trade.limit)
            elif not any(each is other for other in self.staged):
                writer.add(each.target)
        for follower in self.form.followers:
            writer.add_follower(follower)
        return writer.rules()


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
