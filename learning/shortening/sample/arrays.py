"""A study's rows as the arrays that the search takes."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....compiler.ir.program import Input
from ....responses.answers import Answers
from ....rules import Rules
from ....study.answers import as_scored
from ....study.replay import replay
from ...drafting.rule_file import Draft, assemble
from ...drafting.skip_logic import passed_over, without_answers
from ...priorities import rising_order
from ..form.linked import JointTarget
from ..form.target import Target
from ..search.population import fill_blanks
from ..search.problem import Array, Problem
from ..search.trade import JointPriorities, Trade
from ..writing.writer import Writer
from .rows import Rows, levels_of

USUALLY = 0.75


class Result(NamedTuple):
    """`truth` is the full form's own on the held-out rows. In `train` and `test`, blanks are filled in."""

    target: Target
    trade: Trade
    train: Problem
    test: Problem
    truth: Array


class ProblemMaker:
    """Blanks are filled in from each row's other answers, among the training rows and the `held` ones apart."""

    def __init__(self, rows: Rows, held: Array, trade: Trade, seed: int) -> None:
        self.rows, self.form, self.study = rows, rows.form, rows.study
        self.held, self.trade, self.seed = held, trade, seed

    def result(self, target: Target, trade: Trade) -> Result:
        train, test = self.split(self.problem(target, self.rows.stand_ins[target]))
        trade = trade.for_outcomes(target.outcome_texts, order_of(target, train))
        return Result(target, trade, train, test, self.rows.truths[target][self.held])

    def joint_result(self, joint: JointTarget, members: list[Result]) -> Result:
        train, test = self.split(
            self.problem(joint, joint.combined([self.rows.stand_ins[each] for each in joint.members]))
        )
        priorities = JointPriorities.of([each.trade.priorities for each in members], joint.parts, train.ranking)
        return Result(joint, replace(self.trade, priorities=priorities), train, test, test.truth)

    def split(self, problem: Problem) -> tuple[Problem, Problem]:
        return problem.take(np.flatnonzero(~self.held)), problem.take(np.flatnonzero(self.held))

    def problem(self, target: Target, stand_in: Array) -> Problem:
        """`stand_in` is the truth of a row for which the filled answers give none."""
        form, summed, everybody = self.form, target.summed, np.arange(len(self.study))
        levels, random = levels_of(self.study, target.summands), np.random.default_rng([self.seed, 2])
        for part in (~self.held, self.held):
            sizes = [len(summand.codes) for summand in target.summands]
            levels[part] = fill_blanks(levels[part], sizes, random, self.study.design.take(part))

        def gate(new_levels: Array, parents: Array) -> tuple[Array, Array]:
            answers = self.answers(target, new_levels, parents)
            passed = passed_over(form.program, answers)
            scored = as_scored(form.program, without_answers(answers, passed))
            gated = levels_of(replace(self.study, answers=scored), target.summands)
            return np.where(gated < 0, new_levels, gated), passed[:, [answers.inputs.index(used) for used in summed]]

        def judge(new_levels: Array, parents: Array) -> Array:
            outcomes = target.truth(self.answers(target, new_levels, parents))
            return np.where(outcomes >= 0 if target.outcomes else ~np.isnan(outcomes), outcomes, stand_in[parents])

        gated = any(ask.when for item, ask in form.bound.items() if item in summed)
        levels, passed = gate(levels, everybody) if gated else (levels, None)
        judged = target.bands is None and not target.diagnosed
        hands_over = judged and not self.trade.limit and target.can_hand_over
        wanted = target.mentions.union(form.required) if hands_over else form.required
        columns = summed + [used for used in form.inputs if used.is_item and used in wanted and used not in summed]
        needs = np.column_stack([self.needs.get(used, np.zeros(len(levels), dtype=bool)) for used in columns])
        fields = [at for at, used in enumerate(summed) if not used.is_item]
        usual = needs.mean(axis=0) >= (1 if self.trade.exact else USUALLY)
        opening = [at for at, used in enumerate(summed) if usual[at] or used in form.first]
        judge_needs = None
        if hands_over:
            alone = Writer(form, self.trade)
            alone.add(target)
            judge_needs = needs | asked_by(alone.rules(), self.study.recorded, columns)
        return Problem(
            points=[np.array(summand.points) for summand in target.summands],
            levels=levels,
            truth=stand_in if target.diagnosed else judge(levels, everybody),
            outcomes=len(target.outcomes),
            bands=target.bands,
            judge=judge if judged else None,
            opening=(*fields, *opening),
            free=len(fields),
            alert_needs=needs if hands_over or np.delete(needs, opening, axis=1).any() else None,
            judge_needs=judge_needs,
            names=tuple(used.name for used in columns),
            passed=passed,
            gate=gate if gated else None,
            design=self.study.design,
            parts=target.parts if target.outcomes else None,
        )

    def answers(self, target: Target, levels: Array, parents: Array) -> Answers:
        """The rows `parents`, with these levels for the items of the sum."""
        inputs, values = self.study.answers.inputs, self.study.answers.values[parents]
        for summand, column in zip(target.summands, levels.T, strict=True):
            values[:, inputs.index(summand.input)] = np.array(summand.codes)[column]
        return Answers(inputs, values)

    @cached_property
    def needs(self) -> dict[Input, Array]:
        """Who is asked each required item. Under a limit on the longest interview, everybody is taken to be."""
        form, recorded = self.form, self.study.recorded
        needs = np.ones((len(recorded), len(form.required)), dtype=bool)
        if form.required and not self.trade.limit:
            passed = passed_over(form.program, recorded)[:, [recorded.inputs.index(used) for used in form.required]]
            needs &= ~passed & [used in form.first for used in form.required]
            if form.program.alerts:
                needs |= asked_by(assemble(Draft([], []), instrument=form.program), recorded, form.required)
        return dict(zip(form.required, needs.T, strict=True))


def order_of(target: Target, problem: Problem) -> tuple[int, ...] | None:
    """A diagnosis in text has no order of its own. Outcomes otherwise run as they are declared."""
    if target.diagnosed and isinstance(target.outcomes[0], str):
        return rising_order(problem.truth, problem.scored.sum(axis=0), problem.outcomes)
    return None


def asked_by(rules: Rules, answers: Answers, items: list[Input]) -> Array:
    """Which of the items a file's interview asks each respondent."""
    read = {used.name for used in rules.program.inputs}
    kept = [at for at, used in enumerate(answers.inputs) if used.name in read]
    replayed = replay(rules, Answers([answers.inputs[at] for at in kept], answers.values[:, kept]))
    asked = [[item.name in interview.asked for item in items] for interview in replayed.interviews]
    return replayed.gather(asked, bool)
