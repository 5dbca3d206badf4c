"""Policies as an ordinary rule file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...compiler.ir.program import Input
from ...errors import InputError
from ...grammar import syntax
from ...rules import Rules
from ..drafting.declarations import answer_value, free_name, literal, outcome_value, plus
from ..drafting.rule_file import Draft, assemble, names_in, worded_as
from ..drafting.withholding import all_written
from .frame import Frame
from .full_rules import can_hand_over, own_needs, own_rules
from .hints import Hint, HintSource
from .policy import GO_ON, Policy
from .problem import Problem, Trade
from .staged_rules import FRESH_SUM_EVERY, Ending, Stages, WrittenHint
from .summands import Blanks
from .target import Target

NO_STOPS = Policy((), [np.array([GO_ON])])


class Part(NamedTuple):
    """What is to be written for one result. With `NO_STOPS`, it is the result's own rules."""

    target: Target
    policy: Policy
    problem: Problem
    hint: Hint | None = None


def own_part(target: Target) -> Part:
    return Part(target, NO_STOPS, Problem([], np.zeros((0, 0)), np.zeros(0), len(target.outcomes)))


def short_rules(frame: Frame, parts: Sequence[Part], trade: Trade) -> Rules:
    writer = Writer(frame)
    for part in parts:
        writer.add(part, trade)
    return writer.rules()


class Writer:
    """Gathers the statements of each result, in the order of asking."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.draft = frame, Draft([], [])
        self.taken = [*names_in(frame.program), *(target.name for target in frame.targets)]
        self.opening: list[Input] = []
        self.tables: dict[tuple[int, tuple[int, ...]], syntax.Name] = {}

    def rules(self) -> Rules:
        """The statements between the full form's declarations and its alerts."""
        frame, draft = self.frame, self.draft
        read = {*draft.used, *(item.name for item in frame.alert_items)}
        first = {*self.opening, *(frame.first if frame.staged else ()), *(frame.alert_items if frame.paper else ())}
        # Gates and the items that they or a SAY bind keep the full form's own ASK lines.
        listed = [one for one in frame.inputs if one.is_item and one.name in read and one in first]
        names = tuple(syntax.Name(one.name) for one in listed if one not in frame.gates and one not in frame.bound)
        statements = [*([syntax.Ask(names, above=("",))] if names else []), *draft.statements]
        used = [*draft.used, *(one.name for one in frame.gates)]
        title = frame.program.metadata.get("TITLE")
        title = f"{title}, short form" if title else "Short form"
        return assemble(replace(draft, statements=statements, used=used), title=title, instrument=frame.program)

    def fresh(self, wanted: str) -> str:
        self.taken.append(free_name(wanted, self.taken))
        return self.taken[-1]

    def add_result(self, target: Target, statements: list[syntax.Statement], read: Sequence[Input]) -> None:
        self.draft.statements += statements
        self.draft.needs += [condition.expression for condition in target.whom_for]
        deciding = (one for condition in target.whom_for for one in condition.inputs)
        self.draft.used += [one.declared.name for one in (*read, *deciding)]

    def add(self, part: Part, trade: Trade) -> None:
        target, frame = part.target, self.frame
        prefix = f"{target.name}_" if len(frame.targets) > 1 else ""
        namer = cache(lambda wanted: self.fresh(prefix + wanted))
        hint_lines, hint = self.hint(part.hint, namer("hint")) if part.hint else ([], None)
        counts_answers = any(condition.counts_answers for condition in target.conditions)
        spelt_out = frame.staged or counts_answers
        ending = ending_of(part, trade, spelt_out)
        blanks = Blanks() if trade.exact and ending != "sum" else target.blanks
        unfilled = {item for item, ask in frame.bound.items() if ask.when and ask.otherwise is None}
        countable = all(one.is_item and one not in unfilled for one in target.summed)
        stages = Stages(part.policy, part.problem, target.summands, namer, ending, blanks, hint, spelt_out, countable)
        read = [summand.input for summand in stages.order]
        self.draft.order += [one.name for one in read]
        if frame.paper or not (frame.staged or target.whom_for):
            self.opening += read[: part.policy.first_stop - stages.hinted]
        lets, own = [], []
        if ending != "sum":
            lets, own = own_rules(target, namer)
            if stages.stops:  # Following one another with ELSE changes no outcome of a file that has no conflict.
                own = [replace(rule, otherwise=True) for rule in own]
                own[0].above = ("Everybody else gets the full form's own rules.",)
            read += [one for one in frame.inputs if one in target.result.mentions and one not in read]
            self.draft.needs += own_needs(target)
        if frame.staged:
            sums = paragraph(self.staged_asks(stages, read), "An item is passed over once the result is settled.")
        else:
            sums = [
                line for text, lines in stages.paragraphs().items() for line in paragraph(list(lines.values()), text)
            ]
        values = [outcome_value(outcome, self.taken) for outcome in target.outcomes]
        heading = syntax.Decide(
            syntax.Name(target.name), tuple(values), only_if=all_written(target.whom_for), above=("",)
        )
        heading = worded_as(heading, target.result, target.outcomes)
        self.add_result(target, [*hint_lines, *sums, *paragraph(lets), heading, *stages.rules(values), *own], read)

    def staged_asks(self, stages: Stages, read: Sequence[Input]) -> list[syntax.Statement]:
        """The sums, between ASK lines that keep each item's own WHEN and SAY and also wait on the stops before it."""
        frame, series, sums = self.frame, stages.paragraphs().values(), list(stages.stops)
        staged = [one for one in read if one.is_item and one not in frame.first]
        last = max((read.index(one) for one in staged if one in frame.bound), default=-1)
        lines: list[syntax.Statement] = []
        settled, start = None, 0
        for count, terms in enumerate([*sums, len(read)]):
            # After the stages, only the bound items need a line.
            items = [
                one
                for one in read[start : min(terms, last + 1)]
                if one in staged and (count < len(sums) or one in frame.bound)
            ]
            for _, run in groupby(items, lambda one: (frame.bound.get(one), one.domain)):
                lines.append(self.staged_ask(list(run), settled))
            if count < len(sums):
                lines += [lets[terms] for lets in series if terms in lets]
                if terms <= last:
                    if count >= FRESH_SUM_EVERY:
                        raise InputError(
                            f"skip logic can be kept over at most {FRESH_SUM_EVERY} stages: add --max-questions"
                        )
                    either = syntax.any_of(*filter(None, [settled]), stages.settled(terms))
                    lines.append(syntax.Define("LET", settled := stages.name("settled", terms), either))
            start = terms
        return lines

    def staged_ask(self, items: list[Input], settled: syntax.Name | None) -> syntax.Ask:
        ask, domain = self.frame.bound.get(items[0]), items[0].domain
        line = replace(ask.written if ask else syntax.Ask(()), items=tuple(syntax.Name(one.name) for one in items))
        if settled:
            if line.when is None and domain.kind != "real" and not domain.tick_any:
                # No rule reads this value, but a sum that takes blanks must have one.
                line.otherwise = answer_value(domain, int(domain.low), self.taken)
            line.when = syntax.all_of(*filter(None, [line.when]), syntax.Not(settled))
        return replace(line, above=(), beside="")

    def hint(self, hint: Hint, name: str) -> tuple[list[syntax.Statement], WrittenHint]:
        lines: list[syntax.Statement] = []
        terms: list[syntax.Expression] = []
        start = Fraction(0)
        for source in hint.sources:
            if source.item is None:
                terms.append(self.rank(source, lines))
                continue
            summand = self.frame.targets[source.result].summands[source.item]
            term, lowest = summand.written()
            # A hint must not wait for an answer that was skipped.
            usual = literal(float(lowest + round(float(source.values.mean()))))
            terms.append(syntax.Call("SUM", (term,), counting=(syntax.number(1), usual)))
            start += lowest
        total = syntax.Define("LET", syntax.Name(name), plus(terms))
        return [*lines, *paragraph([total], "What the other scales suggest.")], WrittenHint(
            total.name, hint.weight, start
        )

    def rank(self, source: HintSource, lines: list[syntax.Statement]) -> syntax.Name:
        """The name of a table from an earlier result's outcomes to their ranks, which is added when first needed."""
        key, target = (source.result, source.ranks), self.frame.targets[source.result]
        if key not in self.tables:
            self.tables[key] = syntax.Name(self.fresh(f"{target.name}_rank"))
            lines.append(
                syntax.Table("LET", (syntax.Worded(self.tables[key]),), (syntax.Name(target.name),), above=("",))
            )
            for outcome, rank in zip(target.outcomes, source.ranks, strict=True):
                value = syntax.Label(outcome) if isinstance(outcome, str) else literal(outcome)
                lines.append(syntax.Row((syntax.Key("=", (value,)),), (syntax.number(rank),)))
        return self.tables[key]


def ending_of(part: Part, trade: Trade, spelt_out: bool) -> Ending:
    """The full form's rules can stand for the last stage only if they ask the remaining items in the same order."""
    target, policy = part.target, part.policy
    if policy.hands_over:
        return "full"
    if trade.limit or target.bands is None or not can_hand_over(target):
        return "sum"
    return (
        "full"
        if len(policy.order) == len(target.summands) and target.listed and not spelt_out and not part.hint
        else "both"
    )


def paragraph(statements: list[syntax.Statement], comment: str = "") -> list[syntax.Statement]:
    for first in statements[:1]:
        first.above = ("", comment) if comment else ("",)
    return statements
