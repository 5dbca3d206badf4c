"""Subgroups, as `--by` and `--group` name them: `sex`, `age:tertiles` or `age:40,65`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..grammar.source import fold
from ..words import number_text, read_number

if TYPE_CHECKING:
    from ..responses.formats.reading import Table

PARTS = {"halves": 2, "tertiles": 3, "quartiles": 4, "quintiles": 5}
MOST_UNSPLIT = 10
MOST_GROUPS = 50
BLANK = "(blank)"


@dataclass
class Groups:
    """Masks over the table's rows."""

    column: str
    members: dict[str, np.ndarray]
    blank: np.ndarray

    def with_blank(self) -> dict[str, np.ndarray]:
        return self.members | ({BLANK: self.blank} if self.blank.any() else {})


def split_choice(table: Table, choice: str) -> tuple[str, str]:
    """The column and how to split it. A column's own name may hold a colon."""
    if ":" not in choice or fold(choice.strip()) in {fold(name.strip()) for name in table.names}:
        return choice, ""
    name, _, split = choice.rpartition(":")
    return name, fold(split.strip())


def read_groups(table: Table, choice: str, among: ArrayLike | None = None) -> Groups:
    """The groups of the rows in `among`. A number with many values is split into tertiles unless `choice` says how."""
    from ..responses.columns import read_column

    name, split = split_choice(table, choice)
    column = read_column(table, name)
    values = column.values
    among = np.ones(len(values), dtype=bool) if among is None else np.asarray(among)
    known = among & ~np.isnan(values)
    distinct = np.unique(values[known]).tolist()
    if column.labels is not None and split not in ("", "each"):
        raise InputError(f"{column.name} holds text, so it cannot be split at {split}")
    if split == "each" or column.labels is not None or not distinct or (not split and len(distinct) <= MOST_UNSPLIT):
        if len(distinct) > MOST_GROUPS:
            raise InputError(f"{column.name} has {len(distinct):,} values, past the limit of {MOST_GROUPS} groups")
        labels = dict(enumerate(column.labels)) if column.labels is not None else column.value_labels or {}
        names = [labels.get(value, number_text(value)) for value in distinct]
        if len(set(names)) < len(names):
            names = [f"{number_text(value)} {name}" for value, name in zip(distinct, names, strict=True)]
        codes = np.searchsorted(distinct, values)
    elif not split or split in PARTS:
        # A quantile falls in the lower group, as with R's cut(x, quantile(x)).
        parts = PARTS[split or "tertiles"]
        cuts = np.unique(np.quantile(values[known], np.arange(1, parts) / parts, method="lower"))
        codes = np.searchsorted(cuts, values, side="left")
        names = [range_text(values[known & (codes == code)]) for code in range(len(cuts) + 1)]
    else:
        cuts = written_cuts(split, column.name)
        codes, texts = np.searchsorted(cuts, values, side="right"), [number_text(cut) for cut in cuts]
        names = [f"under {texts[0]}", *(f"{a} to under {b}" for a, b in pairwise(texts)), f"{texts[-1]} and over"]
    members = {name: rows for code, name in enumerate(names) if (rows := known & (codes == code)).any()}
    return Groups(column.name, members, among & ~known)


def range_text(values: np.ndarray) -> str:
    return " to ".join(f"{end:z.10g}" for end in np.unique([values.min(), values.max()])) if len(values) else ""


def written_cuts(split: str, column: str) -> list[float]:
    cuts = list(map(read_number, split.split(",")))
    if not all(map(math.isfinite, cuts)) or cuts != sorted(set(cuts)) or len(cuts) >= MOST_GROUPS:
        raise InputError(f"after {column}: write {', '.join(PARTS)}, each, or rising cuts such as {column}:40,65")
    return cuts
