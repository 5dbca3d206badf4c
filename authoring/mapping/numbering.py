"""The runs among a table's names: DPQ010 to DPQ090, phq_1_pre to phq_9_pre, 3a to 3i."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from ...compiler.ir.program import Input

_MOST_NUMBERS_IN_A_NAME = 4
_NUMBERED = re.compile(r"(.*?)[\W_]*([0-9]{1,9})")


class Run(NamedTuple):
    """`positions` are in the order of the `numbers`, which go up by one. `stem` is what the names have in common."""

    stem: str
    numbers: tuple[int, ...]
    positions: tuple[int, ...]


def find_runs(names: Sequence[str]) -> list[Run]:
    families: dict[tuple[str, str | None], list[tuple[int, int]]] = defaultdict(list)
    for position, name in enumerate(name.casefold() for name in names):
        for number in islice(re.finditer(r"(?<![0-9])[0-9]{1,9}(?![0-9])", name), _MOST_NUMBERS_IN_A_NAME):
            # What follows the number may be the same for all, as a wave is, or each one's own, as a wording is.
            for ending in (name[number.end() :], None):
                families[name[: number.start()], ending].append((int(number[0]), position))
        if re.search(r"(?:^|[^a-z]|[a-z]{3})[a-z]$", name):
            families[name[:-1], "\0"].append((ord(name[-1]) - ord("a") + 1, position))
    found: dict[tuple[int, ...], Run] = {}
    for (start, ending), members in sorted(families.items(), key=lambda family: family[0][1] is None):
        if len({number for number, _ in members}) == len(members) > 1:
            for run in _stretches(f"{start} {ending or ''}".strip(" \0"), sorted(members)):
                if ending != "\0" or run.numbers[0] == 1:
                    found.setdefault(run.positions, run)
    # One odd name, as cesd4r among cesd1 to cesd20, does not make two shorter runs.
    parts = {positions for positions, run in found.items() if any(_is_part(run, other) for other in found.values())}
    return [run for positions, run in found.items() if positions not in parts]


def _is_part(run: Run, other: Run) -> bool:
    return (
        len(run.positions) < len(other.positions)
        and run.positions[0] in other.positions
        and set(run.positions) < set(other.positions)
    )


def _stretches(stem: str, members: list[tuple[int, int]]) -> Iterator[Run]:
    tens = [(number // 10, position) for number, position in members if number % 10 == 0]
    hundreds = [(number // 10, position) for number, position in tens if number % 10 == 0]
    for counted in (members, tens, hundreds):
        for _, stretch in groupby(enumerate(counted), lambda entry: entry[1][0] - entry[0]):
            numbers, positions = zip(*(member for _, member in stretch), strict=True)
            if len(numbers) > 1:
                yield Run(stem, numbers, positions)


def stem_of(item: Input) -> str:
    """K10_3 is of k10. An item with no number has no stem."""
    return found[1] if (found := _NUMBERED.fullmatch(item.name.casefold())) else ""


def number_of(item: Input) -> int:
    return int(found[2]) if (found := _NUMBERED.fullmatch(item.name)) else -1
