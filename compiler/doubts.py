"""Signs that a whole table is not stored as its rule file takes it. A file is then refused."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..grammar.source import fold
from .analysis.asking import gates, own_items
from .analysis.uses import inputs_behind
from .ir.program import Decision, Input, Program
from .lowering.decisions import forked_on
from .lowering.forks import forester
from .site import Site

# With this many rows for each of the inputs beside it, an input with none was not merely skipped.
ROWS_TO_MISS_AN_ID = 20
_NUMBERED = re.compile(r"(.*\D)([1-9][0-9]*)")
# Where a shipped run goes on with other questions and keeps its numbers. The PHQ-9 for adolescents adds four.
_GOES_ON_TO = {"phq": 13, "gad": 8, "ipss": 8, "asrs": 18, "audit": 10, "mdq": 5}


def asked_together(program: Program, site: Site) -> list[list[Input]]:
    """The inputs of each file that a long table has rows for alike, by the condition on which they are asked.

    A tree or an adaptive test may seldom reach an item, and an unticked box or a blank that is an answer has no row.
    """
    gated, groups = gates(program), defaultdict[object, list[Input]](list)
    chosen = {item for trait in program.traits if trait.until_asked is not None for item in own_items(program, trait)}
    for member in program.members:
        trees = [r for r in member.results if isinstance(r, Decision) and len(forked_on(forester(program).tree(r))) > 1]
        always = [result for result in member.results if result not in trees and not result.only_if]
        due = {*inputs_behind(program, always), *(item for ask in member.asks for item in ask.items)} - chosen
        for given in member.inputs:
            if given in due and not given.declared.choices and site.readers[given.name].listed[""] is None:
                when = gated[given].written.when if given in gated else None
                groups[member.stem, when and program.source.text[slice(*when.span)]].append(given)
    return list(groups.values())


class Run(NamedTuple):
    """Items numbered from 1. A table that reaches the number `too_far` may hold a longer form, numbered otherwise."""

    stem: str
    items: list[str]
    too_far: int

    def is_shipped(self, program: Program) -> bool:
        """A file of the user's own may well take the first few of a survey's questions."""
        lines = re.findall(rf"^ITEM {re.escape(self.items[-1])}\b.*", _shipped_text(), re.MULTILINE)
        return any(line in program.source.text for line in lines)


def numbered_runs(program: Program) -> Iterator[Run]:
    declared = {fold(given.name) for given in program.declared}
    for last in (_NUMBERED.fullmatch(given.name) for given in program.declared if given.is_item):
        if last and (size := int(last[2])) <= len(declared) and fold(f"{last[1]}{size + 1}") not in declared:
            items = [f"{last[1]}{number}" for number in range(1, size + 1)]
            if declared.issuperset(map(fold, items)):
                yield Run(last[1], items, max(size, _GOES_ON_TO.get(last[1].lower(), size)) + 1)


@cache
def _shipped_text() -> str:
    return "\n".join(path.read_text("utf-8") for path in (Path(__file__).parents[1] / "instruments").glob("*.rules"))
