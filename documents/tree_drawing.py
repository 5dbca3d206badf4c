"""The compiler's tree of a decision in words, cut into parts that each fit a page. Every report draws this one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ..compiler.analysis.extents import Extents
from ..compiler.analysis.tree import Node, decision_tree
from ..compiler.ir.program import Decision, Expression, Program, Rule
from .plain_words import Clause, Group, about, branch_words, condition_words

_PAGE_LINES = 42
_PAGE_DEPTH = 8
_SMALLEST_PART = 5

Words = str | Clause | Group
Count = Callable[[list[Expression]], tuple[Any, Any]]  # As RuleCounter.count.


@dataclass(eq=False)
class Step:
    """One line: an `answer` to the question above, then a `rule` or further `steps`, with the `people` of each class.

    With a `question`, the steps are its answers. With none they are whole conditions, to be tried in order. If they
    are drawn apart, `part` says where.
    """

    answer: Words
    rule: Rule | None
    people: list[int]
    question: Clause | None = None
    steps: list[Step] = field(default_factory=list)
    part: Part | None = None


@dataclass(eq=False)
class Part:
    """`path` has the answers that lead to `top`, from the start of the whole tree."""

    top: Step
    number: int = 1
    comes_from: int = 0
    path: tuple[Words, ...] = ()


def draw(program: Program, decision: Decision, count: Count | None) -> list[Part]:
    top = _steps(program, decision, count)
    _set_apart(top)
    parts = [Part(top)]

    def number_parts(above: Step, within: Part, path: tuple[Words, ...]) -> None:
        for step in above.steps:
            said = replace(above.question, predicate=str(step.answer)) if above.question else step.answer
            if part := step.part:
                parts.append(part)
                part.number, part.comes_from, part.path = len(parts), within.number, (*path, said)
            number_parts(step, part or within, (*path, said))

    number_parts(top, parts[0], ())
    return parts


def _steps(program: Program, decision: Decision, count: Count | None) -> Step:
    root = decision_tree(program, decision)
    people: dict[Node, list[int]] = {}
    if count:
        nodes = list(root.walk())
        people = dict(zip(nodes, count([node.reached for node in nodes])[0].tolist(), strict=True))
    extents = Extents(program)
    answer_words = cache(lambda subject, condition: branch_words(subject, condition, extents.of(subject)))

    def step_to(node: Node, answer: Words) -> Step:
        step = Step(answer, node.rule, people.get(node, []), node.subject and about(node.subject, ""))
        for child in node.children:
            if child.condition is None:
                words = "none of the above"
            elif node.subject:
                words = answer_words(node.subject, child.condition)
            else:
                words = condition_words(child.condition)
            step.steps.append(step_to(child, words))
        return step

    return step_to(root, "everyone")


def _set_apart(step: Step) -> tuple[int, int]:
    """Give the largest branches parts of their own until the rest fits a page. Returns the rest's lines and depth."""
    sizes = {below: _set_apart(below) for below in step.steps if below.steps}
    lines = len(step.steps) + sum(own_lines for own_lines, _ in sizes.values())
    depth = 1
    for below in sorted(sizes, key=sizes.__getitem__, reverse=True):
        own_lines, own_depth = sizes[below]
        if own_depth >= _PAGE_DEPTH or (lines > _PAGE_LINES and own_lines >= _SMALLEST_PART):
            below.part = Part(below)
            lines -= own_lines
        else:
            depth = max(depth, 1 + own_depth)
    return lines, depth
