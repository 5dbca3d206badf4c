"""The trade that the user wants between questions and mistakes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ....errors import InputError
from ....grammar.source import fold
from ....words import read_share, some
from ...priorities import Floor, Pairs, Priorities, cost_pairs, floor_pairs, options_text, read_priorities
from .problem import Array


@dataclass(frozen=True, eq=False)
class Trade:
    """Limits that must all hold, as they were typed. `priorities` has the floors and costs once outcomes are known."""

    questions: float | None = None
    max_questions: int | None = None
    max_error: float | str | None = None
    sensitivity: Pairs = None
    costs: Pairs = None
    fixed: int | None = None
    exact: bool = False
    priorities: Priorities = field(default_factory=Priorities)

    @property
    def given(self) -> dict[str, Any]:
        """Each option that was set, by its name on the command line."""
        names = [part.name for part in fields(self) if part.name != "priorities"]
        values = {name.replace("_", "-").replace("costs", "cost"): getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value is not False and value not in (None, (), [], {})}

    @property
    def limit(self) -> int:
        """The most questions that anybody may be asked, or 0 for no limit."""
        return int(self.fixed or self.max_questions or 0)

    @property
    def error_limit(self) -> float | None:
        return None if self.max_error is None else read_share(self.max_error, "--max-error")

    @property
    def unfloored(self) -> Trade:
        return replace(self, priorities=replace(self.priorities, floors=()))

    def check(self) -> None:
        given = self.given
        for option, allowed in (("exact", ()), ("fixed", ("max-error", "sensitivity", "cost"))):
            if option in given and (others := [name for name in given if name not in (option, *allowed)]):
                raise InputError(f"--{option} cannot be used with --{others[0]}")
        for option in ("questions", "max-questions", "fixed"):
            if option in given and not 1 <= given[option] < math.inf:
                raise InputError(f"--{option} must be a number of at least 1")
            if option != "questions" and given.get(option, 0) % 1:
                raise InputError(f"--{option} must be a whole number")
        if self.error_limit == 1:  # Far more likely a mistyped 1% than a limit that allows anything.
            raise InputError("--max-error 1 would allow any error; for a percentage write 1%")

    def for_outcomes(self, outcomes: Sequence[str], order: Sequence[int] | None = None) -> Trade:
        return replace(self, priorities=read_priorities(self.sensitivity, self.costs, outcomes, order))

    def by_result(self, outcomes: dict[str, list[str]]) -> list[Trade]:
        """A floor or a cost goes to each result that has its outcomes, or as `stress.severe=5` to the one named."""
        floors, costs = (_dealt(pairs, outcomes) for pairs in (floor_pairs(self.sensitivity), cost_pairs(self.costs)))
        return [replace(self, sensitivity=floors[result], costs=costs[result]) for result in outcomes]

    def __str__(self) -> str:
        plain = {name: value for name, value in self.given.items() if name not in ("sensitivity", "cost")}
        words = [f"--{name}" if value is True else f"--{name} {value}" for name, value in plain.items()]
        return " ".join([*words, *options_text(self.sensitivity, self.costs)])


@dataclass(frozen=True, eq=False, kw_only=True)
class JointPriorities(Priorities):
    """The costs and floors of several results, over their joint outcomes. `parts` is as in `Problem`."""

    members: Sequence[Priorities]
    parts: Array

    @classmethod
    def of(cls, members: Sequence[Priorities], parts: Array, possible: Array) -> JointPriorities:
        """A joint outcome that is not `possible` costs more than any other, so that no stop gives it."""
        pairs = list(zip(members, parts, strict=True))
        loss = np.sum([own.costs(len(own.names))[np.ix_(part, part)] for own, part in pairs], axis=0)
        loss[:, ~np.isin(np.arange(len(loss)), possible)] = 2 * loss.max()
        order = tuple(possible.tolist())
        floors = tuple(_lifted(floor, part, order) for own, part in pairs for floor in own.floors)
        return cls(loss, floors, order, members=members, parts=parts)

    @property
    def floored(self) -> Priorities:
        """The member to speak of when the floors cannot hold."""
        return max(self.members, key=lambda own: len(own.floors))

    def guards(self, unfloored: Array) -> list[Floor]:
        guards = []
        for own, part in zip(self.members, self.parts, strict=True):
            merged = np.eye(len(own.names))[part]
            guards += [_lifted(guard, part, self.order) for guard in own.guards(merged.T @ unfloored @ merged)]
        return guards


def _lifted(floor: Floor, part: Array, possible: Sequence[int]) -> Floor:
    return Floor(tuple(joint for joint in possible if part[joint] in floor.outcomes), floor.share)


def _dealt(pairs: list[tuple[str, float | str]], outcomes: dict[str, list[str]]) -> dict[str, list[str]]:
    dealt: dict[str, list[str]] = {result: [] for result in outcomes}
    for name, value in pairs:
        takers = [result for result, own in outcomes.items() if _names_outcomes(name, own)]
        named = [result for result in outcomes if fold(name).startswith(f"{fold(result)}.")]
        if named and not takers:
            takers, name = named[-1:], name[len(named[-1]) + 1 :]
        if not takers and len(outcomes) > 1:
            every = dict.fromkeys(outcome for own in outcomes.values() for outcome in own)
            raise InputError(f"no result has the outcome {name}; they have {some(every)}")
        for result in takers or outcomes:
            dealt[result].append(f"{name}={value}")
    return dealt


def _names_outcomes(name: str, outcomes: list[str]) -> bool:
    known = set(map(fold, outcomes))
    return fold(name) in known or known.issuperset(fold(part.strip()) for part in name.removesuffix("+").split(":", 1))
