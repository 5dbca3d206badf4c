"""Finds each way in which two files give other results.

Results that lower to the same term agree. The others become decision diagrams, which give every change with its count
of answer patterns. Where those would be too large, z3 takes over. Every witness is replayed through both scorers.
"""

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from ...compiler.analysis.trials import drawn, interviewed
from ...compiler.analysis.uses import decisions, definitions_used
from ...compiler.ir.ops import OPS
from ...compiler.ir.program import Estimate, Program, Rule
from ...compiler.ir.terms import reachable
from ...compiler.proofs.boxes import Undecided
from ...compiler.proofs.respondents import rule_respondents
from ...grammar.printer import print_statement
from ...rules import Rules
from .changes import REMOVED, Change, Move, move
from .diagrams import Diagrams, TooIntricate
from .joint_lowering import JointLowering, no_longer_items, traits_asked_differently
from .patterns import Tier, make_axes
from .solver_search import SolverSearch
from .ticks import as_given, read_differently

_RULES_A_BUDGET = 400
_MOST_BUDGETS = 8
_MOST_EDITED_RULES = 20
_TRIALS = 3_000
_TRIAL_SECONDS = 3
_STEPS = 3_000
_BLANK_SHARE = 0.1
_WANDERING_SECONDS = 0.5


def _rules_by_text(program: Program) -> dict[str, Rule]:
    rows = (pair for table in program.tables for pair in zip(table.rows, table.as_rules.rules, strict=True))
    texts = {print_statement(row.written): rule for row, rule in rows}
    return texts | {print_statement(rule.written): rule for decision in decisions(program) for rule in decision.rules}


class ChangeSearch:
    """`in_interview`, a file scores only the answers that it asks for. None is invalid, as it would be asked again."""

    def __init__(self, old: Rules, new: Rules, budget: int, deadline: float, in_interview: bool = False) -> None:
        self.old, self.new, self.deadline, self.in_interview = old, new, deadline, in_interview
        self.furthest = Tier.BLANK if in_interview else Tier.IRREGULAR
        # z3 is at its worst on large trees, so their diagrams get more room.
        rules = sum(len(decision.rules) for decision in decisions(old.program))
        self.budget = budget * min(1 + rules // _RULES_A_BUDGET, _MOST_BUDGETS)
        self.shared = shared = JointLowering(old.program, new.program, in_interview, lookups=True)
        kept = [*(name for name in shared.old if name in shared.new), *(alert.name for alert in old.program.alerts)]
        self.provable = not read_differently(shared.inputs)
        self.names = [
            name for name in dict.fromkeys(kept) if shared.old[name] is not shared.new.get(name) or not self.provable
        ]
        self.axes = make_axes(shared.inputs, shared.roots(self.names))
        self.usual = {axis.name: axis.cells[0].answer for axis in self.axes}
        self.countable = self.provable and not any(axis.is_real for axis in self.axes)
        # A blank tick-all item would be counted once for each set of ticks.
        self.blanks_countable = self.countable and not any(
            given.tick for given in old.program.inputs + new.program.inputs
        )
        self.changes: dict[tuple[str, Move], Change] = {}
        self.affected: dict[str, object] | None = None  # The first witness with every answer given.
        self.settled: dict[str, Tier] = {}  # Every change of a result is known up to this tier.
        self.doubts: dict[str, set[Move | None]] = {}

    def run(self) -> None:
        if self.provable:
            self.count(Tier.COMPLETE)
            self.count(self.furthest)
            self.prove()
        else:
            self.doubts = {name: {None} for name in self.names}
        if self.in_interview:
            self.doubt_traits()
        self.try_respondents()

    def _results(self, answers: dict[str, object]) -> list[dict[str, Any]]:
        if not self.in_interview:
            return [self.old.score(answers), self.new.score(answers)]
        unsupplied = dict.fromkeys(given.name for given in no_longer_items(self.old.program, self.new.program))
        sides = (self.old, answers), (self.new, answers | unsupplied)
        return [rules.score(interviewed(rules.program, rules.next_item, given)) for rules, given in sides]

    def replay(self, on_axes: dict[str, object], tier: Tier, names: list[str]) -> bool:
        """Record the changes that the two scorers really show for a respondent, and say whether there are any."""
        answers, changed = as_given(self.shared.inputs, on_axes), False
        before, after = self._results(answers)
        for name in names:
            values = before[name], after.get(name, REMOVED)
            moved = move(*values)
            changed |= moved is not None
            if moved and ((name, moved) not in self.changes or tier < self.changes[name, moved].tier):
                self.changes[name, moved] = Change(name, moved, answers, tier, values, self.in_interview)
                self.affected = self.affected or (on_axes if tier == Tier.COMPLETE else None)
        return changed

    def wander(self, names: list[str]) -> None:
        """From someone whom the edit affects to others like them. z3 can take seconds to find each kind of change."""
        dice, person, stop = random.Random(0), self.affected, time.process_time() + _WANDERING_SECONDS
        choices = [(axis.name, axis.trial_answers()) for axis in self.axes]
        for _ in range(_STEPS if names and choices else 0):
            if person is None or time.process_time() > stop:
                return
            name, answers = dice.choice(choices)
            other = person | {name: None if dice.random() < _BLANK_SHARE else dice.choice(answers)}
            if self.replay(other, Tier.BLANK if None in other.values() else Tier.COMPLETE, self.names):
                person = other

    def count(self, furthest: Tier) -> None:
        diagrams = Diagrams(self.axes, furthest, self.budget)
        has_blanks = furthest > Tier.COMPLETE and self.blanks_countable
        for name in self.names:
            before, after = self.shared.pair(name)
            if furthest > Tier.COMPLETE and name not in self.settled:
                continue
            with suppress(TooIntricate):
                removed = diagrams.constant(REMOVED)
                moves = diagrams.combine(move, diagrams.of(before), diagrams.of(after) if after else removed)
                for moved, reached in diagrams.tally(moves).items():
                    if moved is None:
                        continue
                    answers = {axis.name: cell.answer for axis, cell in zip(self.axes, reached.cells, strict=True)}
                    self.replay(answers, max((cell.tier for cell in reached.cells), default=Tier.COMPLETE), [name])
                    if (change := self.changes.get((name, moved))) is None:
                        self.doubts.setdefault(name, set()).add(moved)
                    elif self.countable:
                        change.count = reached.complete
                        change.count_with_blanks = reached.with_blanks if has_blanks else None
                self.settled[name] = furthest

    def prove(self) -> None:
        waiting = [name for name in self.names if self.settled.get(name) != self.furthest]
        if not waiting:
            return
        self.try_edited_rules(waiting)
        self.wander([name for name in waiting if name not in self.settled])
        shared, axes = self.shared, self.axes
        if any(OPS[term.op].family == "table" for term in reachable(shared.roots(waiting))):
            shared = JointLowering(self.old.program, self.new.program, self.in_interview, lookups=False)
            axes = make_axes(shared.inputs, shared.roots(waiting))
        search = SolverSearch(shared.terms, axes, shared.ends)
        for position, name in enumerate(waiting):
            share = time.monotonic() + (self.deadline - time.monotonic()) / (len(waiting) - position)
            tiers = [tier for tier in Tier if self.settled.get(name, -1) < tier <= self.furthest]
            known = {moved: change.tier for (result, moved), change in self.changes.items() if result == name}
            try:
                for moved, answers, tier in search.moves(*shared.pair(name), tiers, known, share):
                    self.replay(self.usual | answers, tier, [name])
                    self.doubts.setdefault(name, set()).add(moved)
            except Undecided:
                self.doubts.setdefault(name, set()).add(None)
        for change in self.changes.values():
            if change.count is None and change.result in self.settled and self.countable:
                change.count = 0

    def doubt_traits(self) -> None:
        """No proof follows an adaptive test's choices, so only a respondent can show what a change in them does."""
        traits = traits_asked_differently(self.old.program, self.new.program)
        for result in self.old.program.results if traits else ():
            estimates = [used for used in definitions_used([result]) if isinstance(used, Estimate)]
            if result.name in self.shared.new and any(estimate.trait in traits for estimate in estimates):
                self.doubts.setdefault(result.name, set()).add(None)

    def try_edited_rules(self, names: list[str]) -> None:
        programs = self.old.program, self.new.program
        texts = [_rules_by_text(program) for program in programs]
        for program, own, others in zip(programs, texts, reversed(texts), strict=True):
            edited = [rule for text, rule in own.items() if text not in others][:_MOST_EDITED_RULES]
            for _, codes in rule_respondents(program, set(edited)) if edited else ():
                if None not in codes.values():
                    answers = {
                        given.name: given.domain.answer(code or 0) for given, code in codes.items() if not given.choices
                    }
                    self.replay(self.usual | answers, Tier.COMPLETE, names)

    def unproved(self) -> list[str]:
        return [name for name, moves in self.doubts.items() if any((name, x) not in self.changes for x in moves)]

    def _near_examples(self) -> Iterator[dict[str, object]]:
        """The old file's TEST lines, each with one answer changed. They are ordinary people, and often near a cut."""
        for test in self.old.program.tests:
            start = self.usual | {name: answer for name, answer in test.answers.items() if name in self.usual}
            yield from (start | {axis.name: cell.answer} for axis in self.axes for cell in axis.cells_near_cuts())

    def try_respondents(self) -> None:
        names, stop = self.unproved(), time.monotonic() + _TRIAL_SECONDS
        at_random = drawn({axis.name: axis.trial_answers() for axis in self.axes})
        for answers in chain(islice(self._near_examples(), _TRIALS), islice(at_random, _TRIALS)):
            if not self.unproved() or time.monotonic() > stop:
                return
            self.replay(answers, Tier.BLANK if None in answers.values() else Tier.COMPLETE, names)
