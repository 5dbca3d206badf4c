"""How the rows were sampled, as `--weight` and `--cluster` say."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..grammar.source import fold
from ..responses.cells import distinct, spell
from ..responses.columns import read_column
from ..responses.matching import find_column, select_columns
from ..responses.notes import Note
from ..responses.numbers import user_missing
from ..responses.table import Table
from ..words import counted, listed, number_text, some

PERSON = re.compile(
    r"(patient|person|subject|participant|respondent|client)(id|no|nr|number)?|(pat|subj|usubj|record|study|p)?id|mrn"
)
# With fewer values, a column of such a name holds something else, such as a school's subjects.
FEWEST_PEOPLE = 20


@dataclass(frozen=True, eq=False)
class Design:
    """`weights` and `clusters` have an entry for each row, or are None. Clusters are numbered from 0, with gaps.

    `units` counts the clusters, or else the rows, of the whole sample. A part of it keeps that count, since a unit with
    no row in the part was still sampled.
    """

    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None
    weight: str | None = None
    cluster: tuple[str, ...] = ()
    units: int = 0

    @classmethod
    def of(
        cls,
        weights: np.ndarray | None = None,
        clusters: np.ndarray | None = None,
        weight: str | None = None,
        cluster: tuple[str, ...] = (),
    ) -> Design:
        """A design in which every row given counts as sampled, unless `unusable` marks it."""
        design = cls(weights, clusters, weight, cluster)
        if design.plain:
            return design
        usable = ~np.any(list(design.unusable().values()), axis=0)
        return replace(design, units=int(usable.sum()) if clusters is None else len(np.unique(clusters[usable])))

    @property
    def plain(self) -> bool:
        """Whether rows are independent and count alike."""
        return self.weights is None and self.clusters is None

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.weight]), *self.cluster]

    @cached_property
    def scaled(self) -> np.ndarray | None:
        """The weights with a mean of 1, so that a learner's limits in rows keep their meaning."""
        return None if self.weights is None or not len(self.weights) else self.weights / self.weights.mean()

    def weights_of(self, rows: int) -> np.ndarray:
        """`scaled`, or ones."""
        return np.ones(rows) if self.scaled is None else self.scaled

    def take(self, rows: Any) -> Design:
        if self.plain:
            return self
        weights, clusters = (None if part is None else part[rows] for part in (self.weights, self.clusters))
        return replace(self, weights=weights, clusters=clusters)

    def unusable(self) -> dict[str, np.ndarray]:
        """The rows that cannot be used, by reason."""
        reasons = {}
        if self.weights is not None:
            reasons |= {"with no weight": np.isnan(self.weights), "with a weight of 0": self.weights == 0}
        if self.clusters is not None:
            reasons["with no cluster"] = self.clusters < 0
        return reasons

    def usable(self, rows: int) -> np.ndarray:
        return ~np.any([np.zeros(rows, dtype=bool), *self.unusable().values()], axis=0)

    def summary(self) -> str:
        """A sentence for a report or a file's header, or nothing for a plain design."""
        parts = [f"weighted by {self.weight or 'the weights given'}"] if self.weights is not None else []
        if self.clusters is not None:
            by = f" by {listed(self.cluster)}" if self.cluster else ""
            parts.append(f"in {len(np.unique(self.clusters)):,} clusters{by}")
        return f"Rows are {' and '.join(parts)}." if parts else ""

    def to_json(self) -> dict[str, object]:
        clusters = None if self.clusters is None else len(np.unique(self.clusters))
        return {"weight": self.weight, "cluster": ",".join(self.cluster) or None, "clusters": clusters}


PLAIN = Design()


def refuse_empty(table: Table) -> None:
    if not len(table):
        raise InputError(f"{table.name} has no rows" + (" that --where takes" if table.left_out else ""))


def read_design(table: Table, weight: str | None, cluster: str | None) -> Design:
    """For every row of the table. `cluster` may name several columns, such as a stratum and the unit within it."""
    weights, clusters, names = None, None, ()
    if weight is not None:
        weight, weights = _read_weights(table, weight)
    if cluster is not None:
        names = tuple(select_columns(table, cluster))
        if not names:
            raise InputError("--cluster needs a column's name")
        codes = np.column_stack([_read_clusters(table, name) for name in names])
        clusters = np.where((codes < 0).any(axis=1), -1, np.unique(codes, axis=0, return_inverse=True)[1].ravel())
    design = Design.of(weights, clusters, weight, names)
    if not design.plain and len(table) and design.units < 2:
        wanted = "rows with a weight above 0" if clusters is None else "clusters"
        raise InputError(f"{table.name} needs at least two {wanted} in {some(design.columns)}, and has {design.units}")
    return design


def by_person(table: Table, design: Design) -> Design:
    """With no clusters given, one for each person if a column such as `patient_id` shows that some have several rows.

    Otherwise a model would be tested on the people that it learnt from. A row with no name is a person of its own.
    """
    named = [name for name in table.names if PERSON.fullmatch(re.sub(r"[\W_]", "", fold(name)))]
    for name in named if design.clusters is None else ():
        if FEWEST_PEOPLE <= len(distinct(find_column(table, name).cells)[0]) < len(table):
            people = _read_clusters(table, name)
            people = np.where(people < 0, people.max() + 1 + np.arange(len(table)), people)
            if np.bincount(people).max() > 1:
                return Design.of(design.weights, people, design.weight, (name,))
    return design


def sampled_rows(table: Table, weight: str | None, cluster: str | None) -> tuple[Table, Design, list[Note]]:
    """The rows that have a weight and a cluster, their design, and a note on any others."""
    design = read_design(table, weight, cluster)
    usable = design.usable(len(table))
    if usable.all():
        return table, design, []
    reasons = [
        f"{counted(int(rows.sum()), 'row')} {reason}" for reason, rows in design.unusable().items() if rows.any()
    ]
    return table.take(usable), design.take(usable), [Note(f"Left out: {listed(reasons)}.")]


def _read_weights(table: Table, name: str) -> tuple[str, np.ndarray]:
    column = read_column(table, name)
    if column.labels is not None:
        raise InputError(f"--weight needs numbers, and {column.name} holds text ({some(column.labels, 3)})")
    if (column.values < 0).any():
        raise InputError(
            f"--weight cannot be negative, and {column.name} holds {number_text(np.nanmin(column.values))}: "
            "blank such cells, or leave their rows out with --where"
        )
    return column.name, column.values


def _read_clusters(table: Table, name: str) -> np.ndarray:
    """Identifiers are compared as text: they may mix letters and digits, or be too long for a double."""
    stored = find_column(table, name)
    found, positions = distinct(stored.cells)
    texts = [fold(spell(value).strip()) for value in found]
    # A numeric --missing code is for items: 9 is a fine identifier.
    blank = {"", *(fold(code) for code in map(str, table.options.no_answer) if not code.lstrip("-").isdigit())}
    places = {text: place for place, text in enumerate(sorted(set(texts) - blank))}
    codes = np.array([places.get(text, -1) for text in texts], dtype=np.intp)[positions]
    if (declared := user_missing(stored)) is not None:
        codes[declared] = -1
    return codes
