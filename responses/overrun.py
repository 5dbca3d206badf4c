"""Seeing that columns with a shipped instrument's names are the start of a longer one, which numbers its own way."""

from collections.abc import Collection, Iterable
from itertools import count

from ..compiler.doubts import numbered_runs
from ..compiler.ir.program import Program
from ..errors import InputError
from ..words import option_text
from .table import key_of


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
