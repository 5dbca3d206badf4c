"""The result to be shortened: its outcomes, and the sum that the short form will keep running."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....compiler.ir.program import Decision, Definition, Expression, Input, Program
from ....errors import InputError
from ....grammar import syntax
from ....grammar.diagnostics import RuleError
from ....grammar.printer import print_file
from ....responses.answers import Answers
from ....responses.scoring.results import score_answers
from ....rules import Rules, parse
from ....study.bands import Bands
from ....study.truth import pick_result
from ...drafting.declarations import free_name, label, literal, outcome_text
from ...drafting.kept_statements import carry
from ...drafting.rule_file import names_in
from ...drafting.skip_logic import any_code
from ...drafting.withholding import OnlyIf, only_if_conditions
from ..search.problem import Array
from .summands import RunningSum, running_sum

MOST_OUTCOMES = 20

Outcome = str | float


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(RunningSum):
    """`summands` are in declared order. With `bands`, the outcome is `bands[their total]`. A score has no outcomes."""

    program: Program
    result: Definition
    name: str
    outcomes: list[Outcome]
    bands: Array | None = None
    diagnosed: bool = False  # The outcomes are those of a column of the data.

    @property
    def outcome_texts(self) -> list[str]:
        return [outcome_text(outcome) for outcome in self.outcomes]

    @property
    def members(self) -> list[Target]:
        """The results that its stops settle."""
        return [self]

    @property
    def parts(self) -> Array:
        """Each member's outcome for each of its own."""
        sizes = [len(member.outcomes) for member in self.members]
        return np.indices(sizes).reshape(len(sizes), -1)

    @property
    def mentions(self) -> set[Input]:
        return set[Input]().union(*(member.result.mentions for member in self.members))

    @cached_property
    def summed(self) -> list[Input]:
        return [summand.input for summand in self.summands]

    @cached_property
    def conditions(self) -> list[OnlyIf]:
        return [each for member in self.members for each in only_if_conditions(self.program, member.result)]

    @property
    def whom_for(self) -> list[OnlyIf]:
        """The conditions that the short form's result keeps. A diagnosis has its own truth, and keeps them too."""
        return [each for each in self.conditions if not each.counts_answers]

    @cached_property
    def own_needs(self) -> list[Expression]:
        """What the result's own rules read."""
        assert isinstance(self.result, Decision)
        return [each for each in (self.result.only_if, *(rule.condition for rule in self.result.rules)) if each]

    @property
    def can_hand_over(self) -> bool:
        return all(member.readable_alone for member in self.members)

    @cached_property
    def readable_alone(self) -> bool:
        """Whether the result's own rules can end a short form. Another result above them would be asked for first."""
        if self.diagnosed or not isinstance(self.result, Decision):
            return False
        needed = carry(self.program, [], [self.name], self.own_needs).needed
        alerts = (each for each in needed if isinstance(each, syntax.Define) and each.keyword == "ALERT")
        return not any(alerts) and not any(isinstance(each, syntax.Decide | syntax.Trait) for each in needed)

    def truth(self, answers: Answers) -> Array:
        """The full form's outcome for each row, or -1; for a score, its value or NaN."""
        values = score_answers(self.program, answers)[self.result.name].values
        if not self.outcomes:
            return values
        if isinstance(self.outcomes[0], str):
            return np.where(np.isnan(values), -1, values).astype(int)
        matches = np.isclose(values[:, None], np.array(self.outcomes), rtol=1e-12, atol=0)
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


def find_target(rules: Rules, name: str | None, bands: Bands | None, labelled: bool) -> Target:
    """With `labelled` the outcomes come from the data later, and the result only supplies the items."""
    result = pick_result(rules.program, name)
    if result in rules.program.alerts:
        raise InputError(f"{result.name} is an alert, and alerts are kept whole: name a DECIDE with --result")
    if bands is not None:
        rules = with_bands(rules, result, bands)
        result = rules.program.results[-1]
    program = rules.program
    target = Target(**vars(running_sum(program, result)), program=program, result=result, name=result.name, outcomes=[])
    if not any(used.is_item for used in result.mentions):
        raise InputError(f"{result.name} uses no ITEM, so there is no question to save")
    if not isinstance(result, Decision):
        return replace(target, name=free_name("outcome", names_in(program))) if labelled else target
    outcomes = [outcome if isinstance(outcome, str) else float(outcome) for outcome in result.outcomes]
    target = replace(target, outcomes=outcomes)
    if labelled:
        return target
    if result.numeric and len(outcomes) > MOST_OUTCOMES:
        return replace(target, outcomes=[])
    if not 2 <= len(outcomes) <= MOST_OUTCOMES:
        raise InputError(f"{result.name} has {len(outcomes)} outcomes, and shorten takes 2 to {MOST_OUTCOMES}")
    if not target.single:
        return target
    outcome_at = tabulate(target)
    if not np.ptp(outcome_at):
        raise InputError(f"{result.name} is {target.outcome_texts[outcome_at[0]]} whatever the answers")
    return replace(target, bands=outcome_at)


def with_bands(rules: Rules, score: Definition, bands: Bands) -> Rules:
    if isinstance(score, Decision) and not score.numeric:
        raise InputError(f"--bands cuts a number, and {score.name} is not one: name a SCORE with --result")
    labels = [label(text, [*names_in(rules.program), "outcome"]) for text in bands.labels]
    statements: list[syntax.Statement] = [
        syntax.Decide(syntax.Name(free_name("outcome", names_in(rules.program))), tuple(labels))
    ]
    for position, cut in enumerate(bands.cuts):
        below = syntax.Compare(syntax.Name(score.name), "<", literal(cut))
        statements.append(syntax.Rule(below, labels[position], position > 0))
    statements.append(syntax.Rule(None, labels[-1], True))
    # The file's tests go, since their `status` may no longer hold.
    kept = [statement for statement in rules.program.tree.statements if not isinstance(statement, syntax.Test)]
    return parse(print_file(syntax.File(kept + statements)))


def for_everybody(program: Program) -> Program:
    """The file with no ONLY IF, whose results are numbers and bands for any answers."""
    if not program.withholds:
        return program
    lines = [line for line in program.tree.statements if not isinstance(line, syntax.Test)]
    lines = [replace(line, only_if=None) if isinstance(line, syntax.Withholding) else line for line in lines]
    try:
        return parse(print_file(syntax.File(lines))).program
    except RuleError:
        raise InputError("shorten cannot read a result whose arithmetic is defined only under an ONLY IF") from None


def tabulate(target: Target) -> Array:
    """The outcome at each total, from scoring one respondent who has it. An impossible total takes the one below."""
    examples: dict[int, tuple[int, ...]] = {0: ()}
    for summand in target.summands:
        choices = dict(zip(summand.points, summand.codes, strict=True))
        examples = {
            total + points: (*codes, code) for total, codes in examples.items() for points, code in choices.items()
        }
    totals = sorted(examples)
    program = for_everybody(target.program)
    # The other inputs cannot change the outcome, but a blank among them could hide it.
    values = np.tile([float(any_code(used)) for used in program.inputs], (len(totals), 1))
    names = [used.name for used in program.inputs]
    values[:, [names.index(used.name) for used in target.summed]] = [examples[total] for total in totals]
    outcomes = replace(target, program=program).truth(Answers(program.inputs, values))
    return outcomes[np.searchsorted(totals, np.arange(totals[-1] + 1), side="right") - 1]
