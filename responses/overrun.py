"""Seeing that columns with a shipped instrument's names are the start of a longer one, which numbers its own way."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..compiler.ir.program import Program
from ..errors import InputError
from ..grammar.source import fold
from ..words import option_text
from .table import key_of

_NUMBERED = re.compile(r"(.*\D)([1-9][0-9]*)")
# Where a shipped run goes on with other questions and keeps its numbers. The PHQ-9 for adolescents adds four.
_GOES_ON_TO = {"phq": 13, "gad": 8, "ipss": 8, "asrs": 18, "audit": 10, "mdq": 5}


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


def longer_run(program: Program, by_name: Collection[str], others: Iterable[str]) -> tuple[list[str], str] | None:
    """The items, and the name that they go on to.

    `by_name` are the inputs that were found by their own names, and `others` the table's columns or ids.
    """
    names = set(map(key_of, others))
    for run in numbered_runs(program):
        stem, own, too_far = run
        end = next(number for number in count(len(own)) if key_of(f"{stem}{number + 1}") not in names)
        if end >= too_far and any(name in by_name for name in own) and run.is_shipped(program):
            return own, f"{stem}{end}"
    return None


def refuse_longer_run(source: str, program: Program, by_name: Collection[str], others: Iterable[str]) -> None:
    if found := longer_run(program, by_name, others):
        own, last = found
        every = f"{own[0]}..{own[-1]}"
        raise InputError(
            f"{source} goes on to {last}, while the instrument ends at {own[-1]}, and a longer form may "
            f"number its items otherwise. Say where each item is, as in --map {own[0]}=PLACE; if they are just the "
            f"first {len(own)}, add {option_text('--map', f'{every}={every}')}"
        )
