"""What a change of outcome is."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...documents.document import plain
from .patterns import Tier

TOLERANCE = 1e-9  # The language promises no more of real arithmetic.


class Move(NamedTuple):
    """From one value to another. A number is not named, or a score would have hundreds of changes."""

    old: Any
    new: Any


class Unnamed:
    def __init__(self, words: str) -> None:
        self.words = words

    def __repr__(self) -> str:
        return self.words

    to_json = __repr__


NUMBER, HIGHER, LOWER, REMOVED = map(Unnamed, ("a number", "a higher number", "a lower number", "removed"))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def move(old: Any, new: Any) -> Move | None:
    """None if the two agree. An alert that is removed matters only to those for whom it was raised."""
    if new is REMOVED:
        return Move(old, new) if old is True else None
    if not (_is_number(old) and _is_number(new)):
        moved = Move(*(NUMBER if _is_number(value) else value for value in (old, new)))
        return None if moved.old == moved.new else moved
    whole = isinstance(old, int) and isinstance(new, int)
    if old == new or (not whole and math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)):
        return None
    return Move(NUMBER, HIGHER if new > old else LOWER)


@dataclass
class Change:
    """One result going from one value to another, and a respondent to whom that happens.

    `tier` is that of the witness's least ordinary answer. The counts are of answer patterns, with every answer given
    and with blanks allowed; they are None where counting is not quick or the patterns are endless.
    A change `in_interview` comes of what is asked: the witness has the answers that the respondent would give.
    """

    result: str
    move: Move
    witness: dict[str, object]
    tier: Tier
    values: tuple[object, object]
    in_interview: bool
    count: int | None = None
    count_with_blanks: int | None = None

    @property
    def loses_alert(self) -> bool:
        return self.move.old is True

    def to_json(self) -> dict[str, Any]:
        own = {"result": self.result, **self.move._asdict(), "loses_alert": self.loses_alert, "witness": self.witness}
        own |= {"witness_gets": self.values, "needs": self.tier.name.lower(), "in_interview": self.in_interview}
        return plain(own | {"count": self.count, "count_with_blanks": self.count_with_blanks})
