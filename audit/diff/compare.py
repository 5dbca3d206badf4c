"""Compares what two rule files mean.

Files that score the same answers alike may still ask for different ones, so their interviews are compared as well.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from ...compiler.analysis.asking import gates
from ...compiler.ir.program import Program
from ...documents.document import plain, plain_fields
from ...errors import InputError
from ...grammar import limits
from ...responses.options import DataOptions, check_options
from ...rules import RulesLike, as_rules
from .changes import Change
from .edits import Edit, list_edits, moved_questions
from .joint_lowering import no_longer_items, traits_asked_differently
from .patterns import Tier
from .search import ChangeSearch
from .ticks import as_given

if TYPE_CHECKING:
    from .changed_rows import ChangedRows

COUNTING_BUDGET = 2_000_000  # About a second.
_RESHAPING = ("alert-removed", "alert-added", "result-removed", "result-added")


@dataclass
class Difference:
    """`unproved` names the results that may change in ways that were neither found nor ruled out.

    `patterns` and `patterns_with_blanks` are what the changes' counts are out of.
    """

    changes: list[Change]
    edits: list[Edit]
    unproved: list[str]
    witness: dict[str, object] | None
    patterns: int | None
    patterns_with_blanks: int | None
    changed_rows: ChangedRows | None = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        return "different" if self.witness is not None else "unproved" if self.unproved else "same"

    @property
    def agree(self) -> bool:
        return self.verdict == "same"

    def to_json(self) -> dict[str, Any]:
        verdict = {"agree": self.agree, "verdict": self.verdict, "witness": self.witness}
        return verdict | plain_fields(self) | ({"data": plain(self.changed_rows)} if self.changed_rows else {})


def _may_ask_differently(old: Program, new: Program) -> bool:
    return bool(gates(old) or gates(new) or no_longer_items(old, new) or traits_asked_differently(old, new))


def diff(
    old: RulesLike,
    new: RulesLike,
    data: object = None,
    *,
    seconds: float = limits.DIFF_SECONDS,
    budget: int = COUNTING_BUDGET,
    weight: str | None = None,
    cluster: str | None = None,
    **options: Unpack[DataOptions],
) -> Difference:
    """How `new` scores differently from `old`. With `data` and `read_table`'s options, also who moves in it."""
    check_options(diff, options)
    old, new, changed = as_rules(old), as_rules(new), None
    if data is not None:
        from .changed_rows import find_changed_rows

        changed = find_changed_rows(old, new, data, weight, cluster, **options)
    elif weight is not None or cluster is not None:
        raise InputError("weight and cluster name columns, so they need data")
    deadline = time.monotonic() + seconds
    with limits.room_to_recurse(), limits.collector_paused():
        scoring = ChangeSearch(old, new, budget, deadline)
        scoring.run()
        changes, unproved = list(scoring.changes.values()), scoring.unproved()
        if _may_ask_differently(old.program, new.program):
            asking = ChangeSearch(old, new, budget, deadline, in_interview=True)
            asking.run()
            for key, change in asking.changes.items():
                if key not in scoring.changes or change.tier < scoring.changes[key].tier:
                    changes.append(change)
            unproved += [name for name in asking.unproved() if name not in unproved]
        edits, moved = list_edits(old.program, new.program), moved_questions(old.program, new.program)
    # The proofs pair answers by name, and a person answers the wording.
    misled = [one.name for one in old.program.results if any(used.declared.name in moved for used in one.mentions)]
    unproved += [name for name in misled if name not in unproved]
    order = {name: position for position, name in enumerate(scoring.shared.old)}
    changes.sort(key=lambda change: (not change.loses_alert, change.tier, order[change.result], -(change.count or 0)))
    witness = changes[0].witness if changes else None
    if witness is None and any(edit.code in _RESHAPING for edit in edits):
        witness = as_given(scoring.shared.inputs, scoring.usual)
    totals = [
        math.prod(axis.size(tier) for axis in scoring.axes) if countable else None
        for tier, countable in ((Tier.COMPLETE, scoring.countable), (Tier.BLANK, scoring.blanks_countable))
    ]
    return Difference(changes, edits, unproved, witness, totals[0], totals[1], changed)
