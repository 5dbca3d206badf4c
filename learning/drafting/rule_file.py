"""From a model's own statements to a whole, checked rule file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ...compiler.ir.program import Decision, Definition, Expression, Input, Program
from ...errors import InputError
from ...grammar import limits, syntax
from ...grammar.printer import print_file
from ...grammar.source import fold
from ...rules import Rules, RulesLike, as_rules, parse
from .declarations import comment, declare, outcome_text, refuse_collisions, refuse_merged_labels
from .kept_statements import carry, defined_names

# A model's classes, all labels or all numbers; None for a model of a number.
Outcomes = Sequence[str] | Sequence[float] | None


@dataclass
class Draft:
    """What a model says, the inputs that it reads, what its user should be told, and notes for the file.

    `needs` are expressions of the instrument that the statements repeat, whose sums are to be asked in `order`.
    `unasked` inputs are declared all the same.
    """

    statements: list[syntax.Statement]
    used: list[str]
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    needs: list[Expression] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    unasked: list[str] = field(default_factory=list)


def outcomes_of(model: Any) -> Outcomes:
    """A classifier's classes as a rule file can hold them. False and true are 0 and 1."""
    if not hasattr(model, "classes_"):
        return None
    classes = np.asarray(model.classes_).tolist()
    if all(isinstance(name, int | float) for name in classes):
        if any(abs(name) > limits.EXACT for name in classes):
            raise InputError("a class is a number beyond 2^53, which not every target can hold: make the classes text")
        return [float(name) for name in classes]
    refuse_merged_labels([str(name) for name in classes], "the classes")
    return [str(name).strip() for name in classes]


def worded_as(heading: syntax.Decide, original: Definition | None, outcomes: Sequence[str | float]) -> syntax.Decide:
    """A DECIDE line for these `outcomes`, with the caption and SAY of the decision that it stands for."""
    if not isinstance(original, Decision):
        return replace(heading, caption=original and original.caption)
    said = {fold(outcome_text(_plain(original.outcomes[at]))): words for at, words in original.says.items()}
    says = tuple(said.get(fold(outcome_text(outcome))) for outcome in outcomes)
    return replace(heading, caption=original.caption, says=says if any(says) else (), optional=original.optional)


def _plain(outcome: str | Fraction) -> str | float:
    return outcome if isinstance(outcome, str) else float(outcome)


def load_instrument(instrument: RulesLike | None) -> Program | None:
    if instrument is None:
        return None
    program = as_rules(instrument).program
    refuse_combined(program)
    return program


def refuse_combined(program: Program) -> None:
    if len(program.members) > 1:
        raise InputError("a learned file is made from one rule file, not from combined ones: write their scales in one")


def names_in(instrument: Program | None) -> list[str]:
    """Names that a file made from an instrument may come to hold."""
    if instrument is None:
        return []
    scales = [one.domain.scale for one in instrument.declared if one.domain.scale]
    return [*scales, *(one.name for one in (*instrument.declared, *instrument.definitions))]


def assemble(
    draft: Draft,
    inputs: Sequence[Input] = (),
    title: str | None = None,
    notes: Iterable[str] = (),
    instrument: Program | None = None,
    extend: bool = False,
) -> Rules:
    """A file that declares the inputs that the draft uses.

    With an instrument it has that one's wording, its skip logic and all of its alerts or, with `extend`, all of it.
    """
    defined, inherited = defined_names(draft.statements), names_in(instrument)
    declared = {one.name for one in instrument.declared} if instrument else set()
    own = [one for one in inputs if one.name in (*draft.used, *draft.unasked) and one.name not in declared]
    head, needed, tail, below = [], [], [], ()
    if instrument and extend:
        head, below = list(instrument.tree.statements), instrument.tree.below
    elif instrument:
        asks = [line for line in draft.statements if isinstance(line, syntax.Ask)]
        asked = {item.text for line in asks for item in line.items if isinstance(item, syntax.Name)}
        kept = carry(
            instrument, draft.used, defined, draft.needs, unasked=draft.unasked, asked=asked, order=draft.order
        )
        head, needed, tail, inherited = kept.head, kept.needed, kept.tail, kept.names
    refuse_collisions([*(one.name for one in own), *dict.fromkeys(inherited)], defined)
    if title is not None:
        head = [line for line in head if not (isinstance(line, syntax.Metadata) and line.keyword == "TITLE")]
        above = tuple(line for note in (*notes, *draft.notes) for line in comment(note))
        head.insert(0, syntax.Metadata("TITLE", " ".join(title.split()), above=above))
    statements = [*head, *declare(own, [*defined, *names_in(instrument)]), *needed, *draft.statements, *tail]
    return parse(print_file(syntax.File(statements, below)), "<learned>")
