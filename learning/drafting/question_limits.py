"""Holding a learned file to its limit on questions, though ASK lines put their items before its rules."""

from collections import Counter
from collections.abc import Collection

from ...compiler.analysis.lengths import question_range
from ...compiler.analysis.uses import gate_inputs, inputs_behind
from ...compiler.ir.program import Program
from ...grammar import syntax
from ...rules import Rules
from ...words import counted, some
from .rule_file import Draft
from .skip_logic import bound_items


def asked_first(program: Program, used: Collection[str]) -> list[str]:
    """The items that keep an ASK line in a file that reads those `used`."""
    read = {one for one in program.declared if one.name in used}
    gates = gate_inputs(program, read)
    first = {*gates, *bound_items(program, read | gates)}
    return [one.name for one in program.declared if one in first and one.is_item]


def surplus_items(draft: Draft, program: Program, items: Collection[str], limit: int) -> list[str]:
    """The items to do without, if those asked first take a path of the tree past the limit. They are its deepest."""
    first = set(asked_first(program, [*draft.used, *alert_items(program)]))
    paths = [_items_in(rule, items) for rule in draft.statements if isinstance(rule, syntax.Rule)]
    if all(len(first.union(path)) <= limit for path in paths):
        return []
    depths: dict[str, int] = {}
    for path in paths:
        for depth, name in enumerate(path):
            depths[name] = min(depth, depths.get(name, depth))
    uses = Counter(name for path in paths for name in path)
    # Nothing is saved by doing without a gate, or without an item that an alert has asked first anyway.
    kept = asked_first(program, alert_items(program))
    bound = [name for name in depths if name not in kept and name in asked_first(program, [name])]
    bound.sort(key=lambda name: (depths[name], -uses[name]))
    return bound[min(limit, len(bound) - 1) :]


def _items_in(rule: syntax.Rule, items: Collection[str]) -> list[str]:
    names = (
        (part.text for part in syntax.walk(rule.condition) if isinstance(part, syntax.Name)) if rule.condition else ()
    )
    return [name for name in dict.fromkeys(names) if name in items]


def ask_line_notes(program: Program | None, used: Collection[str]) -> list[str]:
    bound = bound_items(program, [one for one in program.declared if one.name in used]) if program else {}
    if len(bound) < 2:
        return []
    return [f"{some([one.name for one in bound])} keep their ASK lines: whoever those let through is asked them all."]


def alert_items(program: Program) -> list[str]:
    return [one.name for one in inputs_behind(program, program.alerts) if one.is_item and not one.tick]


def longest_interview(rules: Rules) -> int:
    """For somebody who skips nothing."""
    return question_range(rules.program, rules.next_item).most


def length_cautions(rules: Rules, limit: int, longest_seen: int) -> list[str]:
    """What takes the interview past --max-questions, which a tree applies to its own paths."""
    longest, alerted, cautions = longest_interview(rules), alert_items(rules.program), []
    if longest > limit:
        cause = f"alerts also need {some(alerted)}" if alerted else "the instrument needs other items too"
        asked = counted(longest, "question")
        cautions.append(f"Caution: {cause}, so some are asked {asked}, over --max-questions {limit}.")
    if longest_seen > max(longest, limit):
        cautions.append(f"Caution: blanks or alerts took a held-out row to {longest_seen} questions.")
    return cautions
