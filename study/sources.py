"""Where the truth comes from, as `evaluate` and `report` are told: a column, bands of a score, or another file."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ..compiler.ir.program import Definition, Estimate, Program
from ..errors import InputError
from ..grammar.source import fold
from ..responses.answers import decode_inputs
from ..responses.options import refuse_unused_options
from ..responses.table import Table
from ..rules import RulesLike, as_rules
from ..words import read_number
from .bands import Bands, parse_bands
from .design import refuse_empty
from .labels import truth_from_column
from .scores import Total, own_score, read_total
from .truth import Truth, banded, candidate_results, labels_of, merge_classes, truth_from_rules

Words = str | float | Sequence[str | float]
Merges = Words | Mapping[Any, str]


@dataclass(frozen=True)
class TruthSource:
    """`bands` cut a result of the file `against` if there is one, and otherwise the score of the files judged."""

    label: str | None
    bands: Bands | None
    items: str | Sequence[str]
    against: Program | None
    against_result: str | None
    merges: list[str]

    @classmethod
    def of(
        cls,
        label: str | None,
        bands: str | Sequence[str | float] | None,
        items: str | Sequence[str],
        against: RulesLike | None,
        against_result: str | None,
        merge: Merges,
    ) -> TruthSource:
        if label is not None and (bands is not None or against is not None):
            raise InputError("give one truth to compare with: --label, or else --bands or --against")
        if against_result is not None and against is None:
            raise InputError("--against-result names a result of the file given as --against")
        merges = [f"{old}={new}" for old, new in merge.items()] if isinstance(merge, Mapping) else split_words(merge)
        full = None if against is None else as_rules(against).program
        return cls(label, None if bands is None else parse_bands(bands), items, full, against_result, merges)

    def read(
        self,
        table: Table,
        programs: Sequence[Program],
        judged: Sequence[Definition],
        *,
        cutoffs: Sequence[float] = (),
        columns: Sequence[str] = (),
    ) -> tuple[Truth | None, Total | None]:
        """The truth if one is named, and the scale's total if bands or `cutoffs` need it.

        `judged` are the results that may be held against the truth, and `columns` any others that will be read.
        """
        refuse_empty(table)
        programs = [*programs, self.against] if self.against else programs
        cuts = [*cutoffs, *(self.bands.cuts if self.bands and not self.against else ())]
        if self.items and not cuts:
            raise InputError("--items names the items that --cutoff adds up, or --bands where there is no --against")
        total = (
            read_total(table, programs, self.items, self.against_result or judged[0].name, max(cuts)) if cuts else None
        )
        read = [*columns, *(total.items if total else ()), *([self.label] if self.label else ())]
        refuse_unused_options(table, programs, read)
        if self.against:
            full, wanted = self.against, self.full_result(self.against, judged)
            truth = truth_from_rules(full, decode_inputs(full, table), wanted, file_name(full), self.bands)
        elif self.bands and total:
            truth = banded(self.bands, total.values, total.description)
        elif self.label:
            truth = truth_from_column(table, self.label, [merge.partition("=")[0] for merge in self.merges])
        else:
            return None, total
        if not truth.known.any():
            raise InputError(f"no row of {table.name} has a truth to compare with ({truth.description})")
        outcomes = [name for program in programs for result in program.results for name in labels_of(result) or ()]
        return merge_classes(truth, self.merges, outcomes) if self.merges else truth, total

    def full_result(self, full: Program, judged: Sequence[Definition]) -> Definition:
        """The result asked for, or the score to be banded, or one that is judged too, or the first of its kind."""
        results = candidate_results(full, self.against_result, file_name(full))
        if self.bands and not self.against_result:
            score = own_score(full, judged[0].name, "--against-result")
            return score or next((one for one in results if labels_of(one) is None), results[0])
        if judged[0] in full.results:  # A file that is held against itself tests its trait.
            judged = sorted(judged, key=lambda result: not isinstance(result, Estimate))
        namesakes = [theirs for ours in judged for theirs in results if fold(theirs.name) == fold(ours.name)]
        alike = [theirs for theirs in results if (labels_of(theirs) is None) == (labels_of(judged[0]) is None)]
        return (namesakes or alike or results)[0]


def file_name(program: Program) -> str:
    """Without its folder, whose name may hold a person's."""
    name = PurePath(program.source.name).name
    return program.metadata.get("TITLE", "rules") if name == "<text>" else name


def split_words(given: Words | None) -> list[str]:
    """The words of an option that may be repeated, and may hold several with commas between."""
    parts = given if isinstance(given, list | tuple) else [given]
    words = [word.strip() for part in parts if part is not None for word in str(part).split(",")]
    return [word for word in words if word]


def parse_cutoffs(given: Words) -> list[float]:
    cutoffs = list(map(read_number, split_words(given)))
    if not all(map(math.isfinite, cutoffs)):
        raise InputError("--cutoff takes numbers, as in 10,11")
    return list(dict.fromkeys(cutoffs))
