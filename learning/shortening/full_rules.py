"""The full form's own rules for a result, with which a short form ends."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...compiler.ir.program import Decision, Expression
from ...grammar import syntax
from ..drafting.kept_statements import carry
from .target import Target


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


def own_needs(target: Target) -> list[Expression]:
    assert isinstance(target.result, Decision)
    return [each for each in (target.result.only_if, *(rule.condition for rule in target.result.rules)) if each]


def can_hand_over(target: Target) -> bool:
    """Whether the result's own rules can end a short form. Another result above them would be asked for first."""
    if target.diagnosed or not isinstance(target.result, Decision):
        return False
    needed = carry(target.program, [], [target.name], own_needs(target)).needed
    alerts = (each for each in needed if isinstance(each, syntax.Define) and each.keyword == "ALERT")
    return not any(alerts) and not any(isinstance(each, syntax.Decide | syntax.Trait) for each in needed)
