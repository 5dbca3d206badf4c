"""The ONLY IF conditions that a result rests on, for a new file that stands in for that result."""

from collections.abc import Sequence
from typing import NamedTuple

from ...compiler.analysis.sums import Sums
from ...compiler.analysis.uses import definitions_used
from ...compiler.ir.program import Definition, Expression, Input, Program, mentions
from ...grammar import syntax
from .kept_statements import defined_names


class OnlyIf(NamedTuple):
    """One that `counts_answers` only limits the blanks among several items. A form that asks fewer cannot keep it.

    Any other says whom the result is for, as `age >= 18` does, and must be kept.
    """

    owner: Definition
    expression: Expression
    written: syntax.Expression
    counts_answers: bool

    @property
    def inputs(self) -> frozenset[Input]:
        return mentions(self.expression)


def only_if_conditions(program: Program, result: Definition) -> list[OnlyIf]:
    """The result's own, and those of the names that it reads, in the file's order."""
    if not result.may_be_withheld:
        return []
    lines = [line for line in program.tree.statements if isinstance(line, syntax.Withholding)]
    written = {name: line.only_if for line in lines for name in defined_names([line])}
    sums, behind, found = Sums(program), definitions_used([result]), []
    for owner in program.definitions:
        if owner in behind and owner.only_if and (text := written[owner.name]):
            reads = sums.read_by(owner.only_if)
            several = sum(one.is_item for one in mentions(owner.only_if)) > 1
            found.append(OnlyIf(owner, owner.only_if, text, several and reads.pure and not reads.sums))
    return found


def all_written(conditions: Sequence[OnlyIf]) -> syntax.Expression | None:
    distinct = [
        each.written for at, each in enumerate(conditions) if each.written not in [c.written for c in conditions[:at]]
    ]
    return syntax.all_of(*distinct) if distinct else None
