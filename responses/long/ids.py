"""Which ids of a long table stand for each input."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...compiler.analysis.asking import asked_together
from ...compiler.ir.program import Input
from ...compiler.long_table import NO_ID, LongTable, refuse_unnumbered_ids
from ...compiler.runs import InRun
from ...compiler.site import BOX_MARK, box_name, item_of, place_names
from ...errors import InputError
from ...grammar.source import fold
from ...targets.numpy.column_runtime import narrowest
from ...words import option_text, shortened, some
from ..answers import site_for
from ..cells import SPACES, distinct, spell
from ..matching import Header
from ..notes import Note, Tell
from ..options import Programs, each_of
from ..overrun import refuse_longer_run
from ..table import Stored, Table, key_of

# With this many rows for each of the inputs beside it, an input with none was not merely skipped.
ROWS_TO_MISS_AN_ID = 20


class Ids:
    """`of_inputs` and `others` have positions among the item column's `texts`: for each input, and for each other id.

    `columns` are the inputs of --column, and the `founding` rows are those that make questionnaires.
    """

    def __init__(self, table: Table, long: LongTable, item: Stored, declared: Sequence[Input]) -> None:
        self.table, self.long, named = table, long, set(map(fold, place_names(declared)))

        def is_read(name: str) -> bool:
            return not declared or fold(name) in named or fold(name) not in table.options.shared

        self.columns = {name: column for name, column in long.columns.items() if is_read(name)}
        beside = set(map(fold, self.columns))
        self.inputs = [given for given in declared if fold(given.name) not in beside]
        places = {
            name: ids for name, ids in table.options.columns.items() if is_read(name) and fold(name) not in beside
        }
        self.places = _with_boxes(places, self.inputs)
        stored, self._at = distinct(item.cells)
        self.texts = [_plain_id(spell(value)) for value in stored]
        self._at = self._at.astype(narrowest(0, len(stored)))  # Narrow numbers sort faster.
        self._counts = np.bincount(self._at, minlength=len(stored))
        self.others: dict[str, list[int]] = defaultdict(list)
        for at in np.flatnonzero(self._counts).tolist():
            self.others[self.texts[at]].append(at)
        self.others.pop("", None)
        self.of_inputs = self._mapped()
        self._add_by_name([item.value_labels.get(stored[own[0]]) for own in self.others.values()])
        founds = np.zeros(len(stored), bool)
        founds[[at for own in (self.of_inputs if places or declared else self.others).values() for at in own]] = True
        self.founding = founds[self._at]

    def _mapped(self) -> dict[str, list[int]]:
        """A mapped id keeps its case, but for REDCap, which has no capitals in field names."""
        found, owners = {name: list[int]() for name in self.places}, dict[str, str]()
        for name, one in ((name, one) for name, wanted in self.places.items() for one in wanted):
            if isinstance(one, InRun) and not one.numbered:
                raise InputError(f"--map gives the run {one.run}, and ids have no order: number them, or list each")
            text = _plain_id(fold(one) if self.long.preset == "redcap" else one)
            if owners.setdefault(text, name) != name and text != NO_ID:
                raise InputError(f"--map gives the id {one} to both {owners[text]} and {name}")
            found[name] += self.others.pop(text, ())
        refuse_unnumbered_ids(self.long, owners)
        return found

    def _add_by_name(self, labels: list[str | None]) -> None:
        found, others, texts = self.of_inputs, self.others, list(self.others)
        header = Header(Table("", [Stored(text, list, label) for text, label in zip(texts, labels, strict=True)], 0))

        def unplaced() -> list[Input]:
            placed = {fold(part) for name in found for part in (name, item_of(name))}
            return [given for given in self.inputs if fold(given.name) not in placed]

        for given in unplaced():
            named = header.by_name.get(key_of(given.name), [])
            worded = [] if named else header.worded_as(given, self.inputs)
            if own := [at for one in named or worded * (len(worded) == 1) for at in others.pop(texts[one], ())]:
                found[given.name] = own
            elif given.choices:
                boxes = [text for text in others if fold(text).startswith(fold(given.name) + BOX_MARK)]
                found |= {text: others.pop(text) for text in boxes}
        # An input that a map leaves out, or that another id may stand for, is refused where it is needed.
        if not (others or self.places or self.long.preset) or self.long.preset == "redcap":
            found |= {given.name: [] for given in unplaced()}

    def check(self, programs: Programs, tell: Tell) -> None:
        """An input with no rows would pass for one that everybody skipped, as in a few questionnaires it may be."""
        table, found = self.table, self.of_inputs
        for program in each_of(programs):
            refuse_longer_run(table.name, program, found.keys() - self.places.keys(), self.texts)
        if len(table) and not self.founding.any():
            raise InputError(
                f"{table.name} has no rows for {some(found or [given.name for given in self.inputs])}; the ids in its "
                f"column {shortened(self.long.item)} are {some(self.others)}. Give each input's id, as in --map NAME=ID"
            )
        asked = {name: own for name, own in found.items() if self.places.get(name) != (NO_ID,)}
        rows = {fold(name): int(self._counts[own].sum()) for name, own in asked.items()}
        if not len(table) or not (silent := [name for name, own in asked.items() if not own]):
            return
        for program in each_of(programs):
            readers = site_for(program, table).readers
            filled = {name for name, reader in readers.items() if reader.listed[""] is not None}
            for group in asked_together(program, filled):
                counts = {given.name: rows[fold(given.name)] for given in group if fold(given.name) in rows}
                absent, total = [name for name, count in counts.items() if not count], sum(counts.values())
                if absent and total >= ROWS_TO_MISS_AN_ID * max(len(counts) - 1, 1):
                    hint = " ".join(option_text("--map", f"{name}={NO_ID}") for name in absent)
                    raise InputError(
                        f"{table.name} has no rows for {some(absent)}, and {total:,} for the inputs that are asked "
                        f"alike. Check the ids. If nobody was asked, add {hint}"
                    )
        tell(Note(f"{table.name} has no rows for {some(silent)}: taken as missing. Check the ids", "warning"))

    @cached_property
    def _by_id(self) -> list[np.ndarray]:
        return np.split(np.argsort(self._at, kind="stable"), np.cumsum(self._counts))

    def rows_of(self, ids: list[int]) -> np.ndarray:
        return np.concatenate([np.zeros(0, int), *(self._by_id[at] for at in ids)])


def _with_boxes(places: dict[str, tuple[str, ...]], inputs: Sequence[Input]) -> dict[str, tuple[str, ...]]:
    """`needs=q7___` as an id for each choice."""
    items, expanded = {fold(given.name): given for given in inputs if given.choices}, {}
    for name, ids in places.items():
        item = items.get(fold(name))
        if item is None or not all(one.endswith(BOX_MARK) for one in ids):
            expanded[name] = ids
            continue
        for box in (box_name(item.name, item.domain, code) for code in item.domain.values()):
            if fold(box) not in map(fold, places):
                expanded[box] = tuple(one.removesuffix(BOX_MARK) + box.removeprefix(item.name) for one in ids)
    return expanded


def _plain_id(text: str) -> str:
    """A column of numbers with a blank in it is often saved as 2101.0."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", text.strip(SPACES))
