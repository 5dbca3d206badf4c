"""Policies as an ordinary rule file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby

import numpy as np

from ....compiler.ir.program import Decision, Input
from ....errors import InputError
from ....grammar import syntax
from ....rules import Rules
from ...drafting.declarations import answer_value, free_name, literal, outcome_value, plus
from ...drafting.rule_file import Draft, assemble, names_in, worded_as
from ...drafting.withholding import OnlyIf, all_written
from ..form.full_form import FullForm
from ..form.linked import Follower
from ..form.summands import Blanks
from ..form.target import Target
from ..search.policy import GO_ON, Policy
from ..search.problem import Array, Hint, HintSource, Problem
from ..search.trade import Trade
from .stages import FRESH_SUM_EVERY, Ending, Stages, WrittenHint
from .subscales import HeldTotal, outcome_table

# The policy of a result that is written as its own rules.
NO_STOPS = Policy(Problem([], np.zeros((0, 0)), np.zeros(0), 0), (), [np.array([GO_ON])])


class Writer:
    """Gathers the statements of each result, in the order of asking."""

    def __init__(self, form: FullForm, trade: Trade) -> None:
        self.form, self.trade, self.draft = form, trade, Draft([], [])
        self.taken = [*names_in(form.program), *(target.name for target in form.targets)]
        self.opening: list[Input] = []
        self.tables: dict[tuple[int, tuple[int, ...]], syntax.Name] = {}
        self.given: dict[Target, syntax.Name] = {}

    def rules(self) -> Rules:
        """The statements between the full form's declarations and its alerts."""
        form, draft = self.form, self.draft
        read = {*draft.used, *(item.name for item in form.alert_items)}
        first = {*self.opening, *(form.first if form.staged else ()), *(form.alert_items if form.paper else ())}
        first |= form.followers_items
        # Gates and the items that they or a SAY bind keep the full form's own ASK lines.
        listed = [one for one in form.inputs if one.is_item and one.name in read and one in first]
        names = tuple(syntax.Name(one.name) for one in listed if one not in form.gates and one not in form.bound)
        statements = [*([syntax.Ask(names, above=("",))] if names else []), *draft.statements]
        used = [*draft.used, *(one.name for one in form.gates)]
        title = form.program.metadata.get("TITLE")
        title = f"{title}, short form" if title else "Short form"
        return assemble(replace(draft, statements=statements, used=used), title=title, instrument=form.program)

    def fresh(self, wanted: str) -> str:
        self.taken.append(free_name(wanted, self.taken))
        return self.taken[-1]

    def add_result(self, target: Target, statements: list[syntax.Statement], read: Sequence[Input]) -> None:
        self.draft.statements += statements
        self.draft.needs += [condition.expression for condition in target.whom_for]
        deciding = (one for condition in target.whom_for for one in condition.inputs)
        self.draft.used += [one.declared.name for one in (*read, *deciding)]

    def add(
        self, scale: Target, policy: Policy = NO_STOPS, read_later: bool = False, held: HeldTotal | None = None
    ) -> None:
        """One set of sums and stops, and a DECIDE for each result that they settle.

        A scale is `read_later` by a hint, or by a total that is `held` to its subscales.
        """
        form, trade, hinted = self.form, self.trade, policy.problem.hint
        namer = self.namer(scale if len(form.scales) > 1 else None)
        hint_lines, hint = self.hint(hinted, namer("hint")) if hinted else ([], None)
        spelt_out = form.staged or any(condition.counts_answers for condition in scale.conditions)
        ending = ending_of(scale, policy, trade, spelt_out)
        blanks = Blanks() if trade.exact and ending != "sum" else scale.blanks
        unfilled = {item for item, ask in form.bound.items() if ask.when and ask.otherwise is None}
        countable = all(one.is_item and one not in unfilled for one in scale.summed)
        stages = Stages(policy, scale.summands, namer, ending, blanks, hint, spelt_out or read_later, countable)
        read = [summand.input for summand in stages.order]
        self.draft.order += [one.name for one in read]
        if form.paper or not (form.staged or scale.whom_for):
            self.opening += read[: policy.first_stop - stages.hinted]
        if ending != "sum":
            read += [one for one in form.inputs if one in scale.mentions and one not in read]
        self.draft.statements += hint_lines
        if form.staged:
            comment = "An item is passed over once the result is settled."
            self.draft.statements += paragraph(self.staged_asks(stages, read), comment)
        else:
            for comment, lines in stages.paragraphs().items():
                self.draft.statements += paragraph(list(lines.values()), comment)
        self.draft.statements += held.bounds(namer, self.given) if held else []
        for target, outcome_at in zip(scale.members, scale.parts, strict=True):
            self.add_result(target, self.decision(target, stages, outcome_at, held), read)
        if read_later:
            given = self.given[scale] = syntax.Name(namer("given"))
            comment = f"Whether {scale.name} has an outcome, which a later result reads."
            self.draft.statements += paragraph(stages.given(given), comment)

    def namer(self, owner: Target | None) -> Callable[[str], str]:
        return cache(lambda wanted: self.fresh(f"{owner.name}_{wanted}" if owner else wanted))

    def decision(
        self, target: Target, stages: Stages, outcome_at: Array, held: HeldTotal | None
    ) -> list[syntax.Statement]:
        """`outcome_at` has the result's outcome for each of the policy's."""
        heading = self.heading(target, target.whom_for)
        namer = self.namer(target if len(self.form.targets) > 1 else None)
        lets, own = [], []
        if stages.ending != "sum":
            lets, own = own_rules(target, namer)
            if stages.stops:  # Following one another with ELSE changes no outcome of a file that has no conflict.
                own = [replace(rule, otherwise=True) for rule in own]
                own[0].above = ("Everybody else gets the full form's own rules.",)
            self.draft.needs += target.own_needs
        rules = stages.rules([heading.outcomes[at] for at in outcome_at])
        if held is None:
            return [*paragraph(lets), heading, *rules, *own]
        assert isinstance(target.result, Decision)
        # Spelt as the heading spells them, since that is how their bands are found.
        rules += [
            replace(rule, outcome=heading.outcomes[read.outcome])
            for rule, read in zip(own, target.result.rules, strict=False)
        ]
        return [*paragraph(lets), *held.decision(heading, rules, outcome_at, syntax.Name(namer("band")), stages.namer)]

    def heading(self, target: Target, conditions: Sequence[OnlyIf]) -> syntax.Decide:
        values = tuple(outcome_value(outcome, self.taken) for outcome in target.outcomes)
        heading = syntax.Decide(syntax.Name(target.name), values, only_if=all_written(conditions), above=("",))
        return worded_as(heading, target.result, target.outcomes)

    def add_follower(self, follower: Follower) -> None:
        """Its own rules, which now read the short form's results."""
        target = follower.target
        assert isinstance(target.result, Decision)
        rules = [replace(rule.written, above=()) for rule in target.result.rules]
        self.draft.statements += [self.heading(target, follower.conditions), *rules]
        self.draft.needs += follower.needs
        self.draft.used += [one.declared.name for one in follower.inputs]

    def staged_asks(self, stages: Stages, read: Sequence[Input]) -> list[syntax.Statement]:
        """The sums, between ASK lines that keep each item's own WHEN and SAY and also wait on the stops before it."""
        form, series, sums = self.form, stages.paragraphs().values(), list(stages.stops)
        staged = [one for one in read if one.is_item and one not in form.first]
        last = max((read.index(one) for one in staged if one in form.bound), default=-1)
        lines: list[syntax.Statement] = []
        settled, start = None, 0
        for count, terms in enumerate([*sums, len(read)]):
            # After the stages, only the bound items need a line.
            items = [
                one
                for one in read[start : min(terms, last + 1)]
                if one in staged and (count < len(sums) or one in form.bound)
            ]
            for _, run in groupby(items, lambda one: (form.bound.get(one), one.domain)):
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
        ask, domain = self.form.bound.get(items[0]), items[0].domain
        line = replace(ask.written if ask else syntax.Ask(()), items=tuple(syntax.Name(one.name) for one in items))
        if settled:
            if line.when is None and domain.kind != "real" and not domain.tick_any:
                # No rule reads this value, but a sum that takes blanks must have one.
                line.otherwise = answer_value(domain, int(domain.low), self.taken)
            line.when = syntax.all_of(*filter(None, [line.when]), syntax.Not(settled))
        return replace(line, above=(), beside="")

    def hint(self, hint: Hint, name: str) -> tuple[list[syntax.Statement], WrittenHint]:
        """It must not wait for a skipped answer or for a result that blanks leave open, which count as usual ones."""
        lines: list[syntax.Statement] = []
        terms: list[syntax.Expression] = []
        start = Fraction(0)
        for source in hint.sources:
            scale, usual = self.form.scales[source.result], round(float(source.values.mean()))
            if source.item is None:
                terms.append(syntax.Conditional((self.given[scale],), (self.rank(source, lines), syntax.number(usual))))
                continue
            term, lowest = scale.summands[source.item].written()
            terms.append(syntax.Call("SUM", (term,), counting=(syntax.number(1), literal(float(lowest + usual)))))
            start += lowest
        total = syntax.Define("LET", syntax.Name(name), plus(terms))
        lines += paragraph([total], "What the other scales suggest.")
        return lines, WrittenHint(total.name, hint.weight, start)

    def rank(self, source: HintSource, lines: list[syntax.Statement]) -> syntax.Name:
        """The name of a table from an earlier result's outcomes to their ranks, which is added when first needed."""
        key, target = (source.result, source.ranks), self.form.scales[source.result]
        if key not in self.tables:
            self.tables[key] = syntax.Name(self.fresh(f"{target.name}_rank"))
            lines += outcome_table([self.tables[key]], target, [[syntax.number(rank)] for rank in source.ranks])
        return self.tables[key]


def ending_of(target: Target, policy: Policy, trade: Trade, spelt_out: bool) -> Ending:
    """The full form's rules can stand for the last stage only if they ask the remaining items in the same order."""
    if policy.hands_over:
        return "full"
    if trade.limit or target.bands is None or not target.can_hand_over:
        return "sum"
    same_order = len(policy.order) == len(target.summands) and target.listed
    return "full" if same_order and not spelt_out and not policy.problem.hint else "both"


def own_rules(target: Target, namer: Callable[[str], str]) -> tuple[list[syntax.Statement], list[syntax.Rule]]:
    """Named conditions, if any are needed, and the rules.

    An ONLY IF that counts answers cannot stay on the DECIDE line, where it would have everybody answer nearly all.
    It withholds each of these rules' conditions instead.
    """
    assert isinstance(target.result, Decision)
    counting = [each.written for each in target.conditions if each.counts_answers and each.owner is target.result]
    lets, rules = [], []
    for rule in target.result.rules:
        written = replace(rule.written, above=())
        if counting and written.condition is not None:
            name = syntax.Name(namer(f"full_rule{len(rules) + 1}"))
            lets.append(syntax.Define("LET", name, written.condition, only_if=counting[0]))
            written.condition = name
        rules.append(written)
    return lets, rules


def paragraph(statements: list[syntax.Statement], comment: str = "") -> list[syntax.Statement]:
    for first in statements[:1]:
        first.above = ("", comment) if comment else ("",)
    return statements
