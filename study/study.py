"""The rows that a command learns from or measures on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..compiler.ir.program import Input, Program
from ..errors import InputError
from ..responses.answers import Answers
from ..responses.table import Table
from .answers import as_scored, read_answers
from .design import PLAIN, Design, read_design, refuse_empty
from .splits import Seed, assign_folds, hold_out
from .truth import Truth


@dataclass(frozen=True, eq=False)
class Study:
    """Some of a table's respondents: `rows` has their places in it, and `dropped` counts the others by reason.

    `recorded` has their answers as given, on which an interview is replayed. `answers` has them as scored, with
    OTHERWISE values filled in. `whole` has what was recorded in every row of the table.
    """

    table: Table
    rows: np.ndarray
    recorded: Answers
    answers: Answers
    truth: Truth | None
    dropped: dict[str, int]
    whole: Answers
    design: Design = PLAIN

    @classmethod
    def of(cls, table: Table, recorded: Answers, program: Program | None = None, truth: Truth | None = None) -> Study:
        """Every row of the table. `recorded` may have columns that the program does not declare."""
        refuse_empty(table)
        answers = as_scored(program, recorded) if program else recorded
        dropped = {"left out by --where": table.left_out} if table.left_out else {}
        return cls(table, np.arange(len(table)), recorded, answers, truth, dropped, recorded)

    @classmethod
    def read(
        cls,
        table: Table,
        program: Program,
        inputs: Collection[Input] | None = None,
        truth: Truth | None = None,
        *,
        refuse_invalid: bool = False,
    ) -> Study:
        """Every row's answers to `inputs`, which by default are all that the program uses."""
        refuse_empty(table)
        return cls.of(table, read_answers(program, table, inputs, refuse_invalid=refuse_invalid), program, truth)

    def __len__(self) -> int:
        return len(self.rows)

    def designed(self, weight: str | None, cluster: str | None) -> Study:
        """The study with the columns of `--weight` and `--cluster`."""
        return self.under(read_design(self.table, weight, cluster))

    def under(self, design: Design) -> Study:
        """The study with a design for its whole table, less the rows that have no weight or no cluster."""
        own = design.take(self.rows)
        return replace(self, design=own).without(own.unusable())

    def values(self, inputs: Sequence[Input]) -> np.ndarray:
        """A column of scored answers for each input, with NaN for none."""
        places = {name: place for place, name in enumerate(self.answers.names)}
        return self.answers.values[:, [places[one.name] for one in inputs]]

    def take(self, rows: np.ndarray) -> Study:
        """Part of the study, such as a fold. The other rows are not counted as dropped."""
        recorded = self.recorded.take(rows)
        answers = recorded if self.answers is self.recorded else self.answers.take(rows)
        truth = self.truth and self.truth.take(rows)
        design = self.design.take(rows)
        return replace(self, rows=self.rows[rows], recorded=recorded, answers=answers, truth=truth, design=design)

    def without(self, reasons: dict[str, np.ndarray]) -> Study:
        """Drop the rows that any reason marks. Each is counted under its first."""
        kept, dropped = np.ones(len(self), dtype=bool), dict(self.dropped)
        for reason, rows in reasons.items():
            if count := int((kept & rows).sum()):
                dropped[reason] = dropped.get(reason, 0) + count
                kept &= ~rows
        return self if kept.all() else replace(self.take(kept), dropped=dropped)

    def complete(self, inputs: Sequence[Input]) -> Study:
        """The rows with no invalid answer, an answer to each of `inputs`, and the truth if the study has one."""
        blank = np.isnan(self.values(inputs))
        is_item = np.array([one.is_item for one in inputs], dtype=bool)
        reasons: dict[str, Any] = {
            "with an invalid answer": self.answers.invalid.any(axis=1),
            "with no item answered": blank[:, is_item].all(axis=1) & is_item.any(),
            "with an item missing": blank[:, is_item].any(axis=1),
            "with a field missing": blank[:, ~is_item].any(axis=1),
        }
        if self.truth:
            reasons["with no label"] = ~self.truth.known
        return self.without(reasons)

    def require(self, fewest: int, advice: str = "") -> None:
        if len(self) < fewest:
            reasons = "".join(f"; {count:,} {reason}" for reason, count in self.dropped.items())
            raise InputError(
                f"{self.table.name} has too few complete rows to learn from: {len(self):,} complete{reasons}{advice}"
            )

    def summary(self) -> str:
        lost = sum(self.dropped.values())
        used = f"Used {len(self):,} of {len(self) + lost:,} rows"
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        counts = f"{used} and dropped {lost:,}: {reasons}." if lost else f"{used}."
        return f"{counts} {self.design.summary()}".strip()

    def folds(self, count: int, seed: Seed) -> np.ndarray:
        """Each row's fold. With few clusters there may be fewer folds than `count`."""
        return assign_folds(len(self), count, seed, self._classes, self.design.clusters)

    def holdout(self, share: float, seed: Seed) -> np.ndarray:
        """Marks that share of the rows, or of the clusters."""
        return hold_out(len(self), share, seed, self._classes, self.design.clusters)

    @property
    def _classes(self) -> np.ndarray | None:
        """The rows with no truth are a class of their own."""
        return self.truth.values + 1 if self.truth and self.truth.classes is not None else None
