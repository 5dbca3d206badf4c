"""Keeping the values that skip logic fills in away from a trait.

A trait takes an OTHERWISE value for an answer. Five zeros that one gate implies would count as five pieces of evidence,
which lowers the score, shrinks its standard error and stops an adaptive test early.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...compiler.analysis.uses import gate_inputs
from ...compiler.ir.program import Program
from ...grammar import syntax
from ...grammar.printer import print_file
from ...responses.answers import Answers
from ...rules import Rules, parse
from ..drafting.question_limits import alert_items
from ..drafting.skip_logic import passed_over, without_answers


def fills(program: Program) -> dict[str, float]:
    """The OTHERWISE code of each item that has one."""
    asks = [(ask.items, ask.otherwise) for ask in program.asks if ask.otherwise]
    return {item.name: code for items, codes in asks for item, code in zip(items, codes, strict=True)}


def needed_fills(program: Program, items: Collection[str], extending: bool) -> list[str]:
    """Those of a trait's items whose OTHERWISE must stay, for an alert, a later WHEN or the rest of the file."""
    gates = gate_inputs(program, [one for one in program.declared if one.name in items])
    read = {*alert_items(program), *(one.name for one in (program.inputs if extending else gates))}
    return [name for name in fills(program) if name in items and name in read]


def without_recorded_fills(program: Program, answers: Answers) -> Answers:
    """Where everybody who was passed over has the OTHERWISE value, it was filled in before the table was saved."""
    if not (codes := fills(program)):
        return answers
    passed = passed_over(program, answers) & ~np.isnan(answers.values)
    answered = passed & (answers.values != [codes.get(name, np.nan) for name in answers.names])
    return without_answers(answers, passed & ~answered.any(axis=0))


def without_fills(rules: Rules, items: Collection[str]) -> Rules:
    """The same file, in which these items stay blank when they are passed over."""
    if fills(rules.program).keys().isdisjoint(items):
        return rules
    statements = []
    for line in rules.program.tree.statements:
        if not isinstance(line, syntax.Ask) or line.otherwise is None:
            statements.append(line)
            continue
        for blank, run in groupby(line.items, lambda item: isinstance(item, syntax.Name) and item.text in items):
            statements.append(replace(line, items=tuple(run), otherwise=None if blank else line.otherwise))
    return parse(print_file(syntax.File(statements)), "<learned>")
