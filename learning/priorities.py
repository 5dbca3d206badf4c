"""Which mistakes matter most: `--cost` and `--sensitivity`, as `train` and `shorten` both take them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, did_you_mean
from ..grammar.source import fold
from ..words import listed, option_text, read_number, read_share

Pairs = str | Iterable[str] | Mapping[Any, float] | None
MARGIN = 1.645  # A limit must hold by this many standard errors, to hold for new respondents.
TOLERATED_FALL = 0.01
LEAST_SPECIFICITY = 0.2


class Floor(NamedTuple):
    """Of those who have any of the `outcomes`, at least this `share` must be given one of them."""

    outcomes: tuple[int, ...]
    share: float

    def reached(self, confusion: np.ndarray) -> float:
        """`confusion` runs over [true, called]. A floor holds for outcomes that nobody has."""
        cases = confusion[list(self.outcomes)]
        return float(cases[:, list(self.outcomes)].sum() / cases.sum()) if cases.any() else 1.0

    def misses(self, count: int) -> np.ndarray:
        inside = np.isin(np.arange(count), self.outcomes)
        return np.outer(inside, ~inside)

    def with_margin(self, cases: float) -> Floor:
        return self._replace(share=self.share + margin(self.share, cases))


@dataclass(frozen=True, eq=False)
class Priorities:
    """`loss[true, called]` is what a mistake costs. `order` has the outcomes from the mildest to the worst."""

    loss: np.ndarray | None = None
    floors: tuple[Floor, ...] = ()
    order: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.loss is not None or bool(self.floors)

    def costs(self, count: int) -> np.ndarray:
        """In units of the cheapest mistake, so that costs of 100 and 500 mean what 1 and 5 do."""
        loss = 1 - np.eye(count) if self.loss is None else self.loss
        return loss / loss[loss > 0].min(initial=np.inf)

    def guards(self, unfloored: np.ndarray) -> list[Floor]:
        """Floors that keep every worse outcome as well found as it is in this confusion matrix, and some of the rest.

        Of two outcomes the worse is not held to that: a floor on the milder one is a floor on specificity.
        """
        if not self.floors:
            return []
        mildest = min(self.order.index(floor.outcomes[0]) for floor in self.floors)
        starts = range(mildest + 1, len(self.order)) if len(self.order) > 2 else ()
        groups = [Floor(self.order[start:], 1) for start in starts]
        groups += [Floor(self.unprotected, LEAST_SPECIFICITY)] if self.unprotected else []
        return [group._replace(share=min(group.share, group.reached(unfloored) - TOLERATED_FALL)) for group in groups]

    @property
    def unprotected(self) -> tuple[int, ...]:
        """The outcomes under no floor. Any floor could be met by never giving these."""
        return tuple(at for at in self.order if not any(at in floor.outcomes for floor in self.floors))

    def guarded_against(self) -> str:
        floored = listed([self.names[at] for at in self.order if at not in self.unprotected], "or")
        ways = ["calling worse cases milder"] if len(self.order) > 2 else []
        ways += [f"giving {floored} to over {1 - LEAST_SPECIFICITY:.0%} of the others"] if self.unprotected else []
        return " or ".join(ways) or "breaking one of them"

    def advice(self) -> str:
        """What to try when the floors and their guards cannot all hold."""
        for floor in self.floors if len(self.order) > 2 else ():
            if len(floor.outcomes) == 1 and floor.outcomes[0] in self.order[1:-1]:
                option = option_text("--sensitivity", f"{self.names[floor.outcomes[0]]}+={floor.share:g}")
                return f"for that outcome or a worse one, write {option}"
        return "loosen one, allow more questions, or give more rows"


def margin(share: float, trials: float) -> float:
    return MARGIN * math.sqrt(share * (1 - share) / trials) if trials else math.inf


def effective_rows(weights: np.ndarray, clusters: np.ndarray | None) -> float:
    """Kish's effective size, taking a cluster's rows to be alike."""
    totals = weights if clusters is None else np.bincount(clusters, weights)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def rising_order(truth: np.ndarray, totals: np.ndarray, count: int) -> tuple[int, ...]:
    """For classes that come with no order: from the lowest mean total to the highest."""
    means = np.bincount(truth, totals, count) / np.maximum(np.bincount(truth, minlength=count), 1)
    return tuple(np.argsort(means, kind="stable").tolist())


def read_priorities(
    sensitivity: Pairs, costs: Pairs, outcomes: Sequence[str], order: Sequence[int] | None = None
) -> Priorities:
    """`sensitivity` is "severe=0.9" or "moderate+=0.95", and `costs` "severe:minimal=10" or "severe=5"; or dicts."""
    order, floors = tuple(range(len(outcomes)) if order is None else order), []
    for name, value in floor_pairs(sensitivity):
        or_worse = name.endswith("+") and fold(name) not in map(fold, outcomes)
        first = place(name[:-1] if or_worse else name, outcomes)
        floors.append(Floor(order[order.index(first) :] if or_worse else (first,), read_share(value, "--sensitivity")))
    return Priorities(loss_matrix(costs, outcomes), tuple(floors), order, tuple(outcomes))


def options_text(sensitivity: Pairs, costs: Pairs) -> list[str]:
    given = {"--sensitivity": floor_pairs(sensitivity), "--cost": cost_pairs(costs)}
    return [option_text(flag, f"{name}={value}") for flag, found in given.items() for name, value in found]


def floor_pairs(given: Pairs) -> list[tuple[str, float | str]]:
    return _pairs(given, "--sensitivity", "severe=0.9 or moderate+=0.95")


def cost_pairs(given: Pairs) -> list[tuple[str, float | str]]:
    return _pairs(given, "--cost", "severe:minimal=10 or severe=5")


def place(name: str, outcomes: Sequence[str]) -> int:
    folded = [fold(outcome) for outcome in outcomes]
    if fold(name.strip()) not in folded:
        hint = did_you_mean(name, outcomes) or f"the outcomes are {', '.join(outcomes)}"
        raise InputError(f"there is no outcome {name}; {hint}")
    return folded.index(fold(name.strip()))


def loss_matrix(costs: Pairs, outcomes: Sequence[str]) -> np.ndarray | None:
    """A cost for one mistake wins over a cost for all of an outcome's mistakes, in whichever order they come."""
    given = cost_pairs(costs)
    if not given:
        return None
    loss = np.ones((len(outcomes), len(outcomes)))
    whole = {fold(outcome) for outcome in outcomes}
    for name, value in sorted(given, key=lambda pair: fold(pair[0]) not in whole):
        if not 1e-6 <= (cost := read_number(value)) <= 1e6:
            raise InputError(f"--cost {name} must be a number from 0.000001 to 1000000, not {value}")
        if fold(name) in whole or ":" not in name:
            loss[place(name, outcomes)] = cost
            continue
        true, called = (place(part, outcomes) for part in name.split(":", 1))
        if true == called:
            raise InputError(f"--cost {name} is not a mistake: write the true outcome, then the one it is called")
        loss[true, called] = cost
    np.fill_diagonal(loss, 0)
    return loss


def _pairs(given: Pairs, option: str, example: str) -> list[tuple[str, float | str]]:
    if isinstance(given, Mapping):
        return [
            (":".join(map(str, key)) if isinstance(key, tuple) else str(key).strip(), value)
            for key, value in given.items()
        ]
    parts = [text.rpartition("=") for text in ([given] if isinstance(given, str) else given or ())]
    if not all(name and value for name, _, value in parts):
        raise InputError(f"{option} takes an outcome and a number, as in {example}")
    return [(name.strip(), value.strip()) for name, _, value in parts]
