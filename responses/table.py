"""A table of responses as it was stored, with the options that say how to read it."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..compiler.runs import InRun
from ..compiler.site import parse_codes, parse_map, parse_missing
from ..compiler.wording.table import NO_WORDING, WordingTable
from ..grammar.source import fold
from .cells import Cells, as_arrow, from_arrow, matches, take
from .notes import Note


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """What two spellings of a column's name share."""
    return unicodedata.normalize("NFC", name).strip().casefold()


@dataclass(frozen=True)
class Options:
    """`columns`, `recodes` and `no_answer` are `--map`, `--codes` and `--missing`, parsed.

    `shared` has the folded names that come from a site file, which may be about other instruments.
    `wording` has only the columns of the `language`, if one is chosen.
    """

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    recodes: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    no_answer: tuple[Any, ...] = ()
    shared: frozenset[str] = frozenset()
    wording: WordingTable = NO_WORDING
    language: str | None = None

    @classmethod
    def of(cls, map: Any, codes: Any, missing: Any, shared: Iterable[str] = ()) -> Options:
        return cls(parse_map(map), parse_codes(codes), tuple(parse_missing(missing)), frozenset(shared))

    def updated(self, other: Options) -> Options:
        return Options(
            other.columns or self.columns,
            other.recodes or self.recodes,
            other.no_answer or self.no_answer,
            other.shared | self.shared,
            *((other.wording, other.language) if other.wording.columns else (self.wording, self.language)),
        )

    @property
    def map(self) -> tuple[str, ...]:
        """The option as it would be typed, as are `codes` and `missing`."""
        typed, names = [], list(self.columns)
        for at, (name, columns) in enumerate(self.columns.items()):
            for column in columns:
                if not isinstance(column, InRun) or column.numbered:
                    typed.append(f"{name}={column}")
                elif column.offset == 0:
                    typed.append(f"{name}..{names[at : at + column.length][-1]}={column.run}")
        return tuple(typed)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(
            f"{name}:" + ",".join(f"{stored}={answer}" for stored, answer in pairs.items())
            for name, pairs in self.recodes.items()
        )

    @property
    def missing(self) -> tuple[str, ...]:
        return (",".join(str(code) for code in self.no_answer),) if self.no_answer else ()

    @cached_property
    def _folded_columns(self) -> dict[str, tuple[str, ...]]:
        return {fold(name): columns for name, columns in self.columns.items()}

    def columns_of(self, name: str) -> tuple[str, ...]:
        return self._folded_columns.get(fold(name.strip()), ())


@dataclass(eq=False)
class Stored:
    """One column, with what its file says about it. `load` is put off so that a wide frame costs only what is used.

    `user_missing` holds the inclusive ranges of codes that an SPSS file declares to mean "no answer".
    `weights` are the numbers that FHIR responses give their labels. A column made from a long table has `records`.
    """

    name: str
    load: Callable[[], Cells]
    wording: str | None = None
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    user_missing: Sequence[tuple[Any, Any]] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    records: Callable[[], Records] | None = None

    @classmethod
    def of(cls, name: str, cells: Cells, **notes: Any) -> Stored:
        return cls(name, lambda: cells, **notes)

    @cached_property
    def cells(self) -> Cells:
        return self.load()

    @property
    def as_stored(self) -> Stored:
        """Of a column made from a long table, all its records."""
        return self.records().column if self.records else self

    def take(self, rows: np.ndarray) -> Stored:
        whole = self.records
        return replace(self, load=lambda: take(self.cells, rows), records=whole and (lambda: whole().take(rows)))


class Records(NamedTuple):
    """The rows of a long table that hold one input: any number of them for each of its questionnaires.

    `owners` has the questionnaire of each cell in `column`, in rising order. A `spoilt` cell may be of another one.
    `nameless` marks the questionnaires whose rows do not say whose they are. Of ticks, the cells that `--latest` would
    drop are kept, and marked `earlier`.
    """

    column: Stored
    owners: np.ndarray
    spoilt: np.ndarray
    nameless: np.ndarray
    earlier: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Records:
        owners, chosen = matches(self.owners, rows)
        earlier = None if self.earlier is None else self.earlier[chosen]
        return Records(self.column.take(chosen), owners, self.spoilt[chosen], self.nameless[rows], earlier)


class Verbatim(NamedTuple):
    """Lines that hold no quote, and so are exactly the first `width` columns with the separator between them."""

    content: bytes
    width: int


@dataclass(eq=False)
class Table:
    """All of a file or frame, or one batch of it.

    `separator` is that of a text file, "" for another file, and None for a frame. `left_out` counts the rows that
    `--where` dropped, and `empty_rows` those with nothing in them. `kept` has the positions that `take` last chose.
    `where` is the condition itself, and `unfiltered` the table before it.
    A `sparse` table, as of FHIR responses, has no column for an item that nobody answered.
    One that was `long` now has a row for each questionnaire, and its first `keys` columns tell which.
    `notes` are what its reader has to say.
    """

    name: str
    columns: list[Stored]
    length: int
    options: Options = field(default_factory=Options)
    separator: str | None = None
    left_out: int = 0
    empty_rows: int = 0
    kept: np.ndarray | None = None
    sparse: bool = False
    verbatim: Verbatim | None = None
    where: str | None = None
    unfiltered: Table | None = None
    long: bool = False
    keys: int = 0
    notes: tuple[Note, ...] = ()

    @classmethod
    def of_arrow(cls, name: str, arrow: Any, separator: str | None = None) -> Table:
        named = zip(arrow.schema.names, arrow.columns, strict=True)
        columns = [Stored(heading, partial(from_arrow, array)) for heading, array in named]
        return cls(name, columns, arrow.num_rows, separator=separator)

    def __len__(self) -> int:
        return self.length

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            positions.setdefault(key_of(column.name), []).append(position)
        return positions

    def take(self, rows: np.ndarray | Sequence[int]) -> Table:
        """The rows at these positions, or those marked in a boolean array."""
        chosen = np.asarray(rows)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        return replace(
            self,
            columns=[column.take(chosen) for column in self.columns],
            length=len(chosen),
            kept=chosen,
            verbatim=None,
        )

    def to_arrow(self) -> Any:
        return pa.Table.from_arrays([as_arrow(column.cells) for column in self.columns], self.names)
