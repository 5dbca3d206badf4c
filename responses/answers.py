"""A table's answers to a rule file's inputs: each one answered, missing or invalid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..compiler.ir.program import Input, Program
from ..compiler.site import Site, parse_codes, resolve_site, scale_names
from ..compiler.wording.table import NO_WORDING
from ..grammar.source import fold
from ..targets.numpy.column_runtime import Given, unpack
from ..words import counted, plural, some
from . import miscoding
from .advice import advice
from .boxes import find_boxes
from .cells import distinct_rows
from .decoding import commonest, decode_alike, decode_column, decode_records
from .evidence import Evidence
from .formats.fhir.matching import refuse_unmatched
from .formats.redcap_export import with_doubtful_boxes_blank
from .long.merging import rivals
from .matching import Header
from .notes import Note
from .overrun import refuse_longer_run
from .table import Table, key_of
from .ticks import read_boxes, read_joined

# No domain holds it, so it is invalid to every scorer.
INVALID_ANSWER = float("inf")
_FEW_ROWS = 20_000
_PLAIN_SITES: WeakKeyDictionary[Program, Site] = WeakKeyDictionary()


class Answers:
    """`values` has a row for each respondent and a column of codes for each input, with NaN where there is none.

    `notes` are lines for the user about how the table was read.
    """

    def __init__(
        self, inputs: Sequence[Input], values: np.ndarray, invalid: np.ndarray | None = None, notes: Sequence[Note] = ()
    ) -> None:
        self.notes = list(notes)
        self.inputs, self.values = list(inputs), values
        self.invalid = np.zeros(values.shape, bool) if invalid is None else invalid

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> list[str]:
        return [given.name for given in self.inputs]

    def take(self, rows: Any) -> Answers:
        return Answers(self.inputs, self.values[rows], self.invalid[rows], self.notes)

    def distinct(self) -> tuple[Answers, np.ndarray, np.ndarray]:
        """The distinct rows, each row's position among them, and how often each comes."""
        first, inverse, counts = distinct_rows(np.where(self.invalid, np.inf, self.values))
        return self.take(first), inverse, counts

    def records(self) -> list[dict[str, Any]]:
        """Each row as `score`, `next_item` and `explain` take it."""
        cells = np.empty(self.values.shape, object)
        for at, given in enumerate(self.inputs):
            codes, positions = np.unique(self.values[:, at], return_inverse=True)
            plain = float if given.domain.kind == "real" else int
            answers = [given.domain.answer(plain(code)) if code == code else None for code in codes.tolist()]
            cells[:, at] = np.array(answers, object)[positions]
        cells[self.invalid] = INVALID_ANSWER
        for at, item in enumerate(self.inputs):
            if item.choices:
                cells[:, at] = np.fromiter(self._ticked(item, at), object, len(self))
        declared = [at for at, given in enumerate(self.inputs) if not given.tick]
        names = [self.inputs[at].name for at in declared]
        return [dict(zip(names, row, strict=True)) for row in cells[:, declared].tolist()]

    def _ticked(self, item: Input, at: int) -> Iterator[list[Any] | None]:
        choices = self.values[:, [self.inputs.index(choice) for choice in item.choices]] == 1
        answers = np.array([item.domain.answer(code) for code in item.domain.values()], object)
        for ticked, value, invalid in zip(choices, self.values[:, at], self.invalid[:, at], strict=True):
            yield [*answers[ticked], *[INVALID_ANSWER] * int(invalid)] if invalid or value == value else None


def nobody_answered(count: int) -> Given:
    nobody = np.zeros((count + 7) // 8, np.uint8)
    return Given(np.zeros(count, np.int8), nobody, nobody)


def site_for(program: Program, table: Table) -> Site:
    """How to read the program's inputs, by those of the table's options that are about them."""
    options = table.options
    if not (options.recodes or options.no_answer or options.language) and options.wording == NO_WORDING:
        if program not in _PLAIN_SITES:  # A small frame is scored in less time than it takes to make one.
            _PLAIN_SITES[program] = resolve_site(program)
        return _PLAIN_SITES[program]
    names = [*(given.name for given in program.declared), *scale_names(program)]
    codes, known = parse_codes(options.recodes, names, strict=False), set(map(fold, names))
    codes = {name: pairs for name, pairs in codes.items() if fold(name) in known}
    return resolve_site(program, None, codes, options.no_answer, None, options.wording, options.language)


class Decoder:
    """Decodes the batches of one table, gathering the evidence that `finish` judges.

    `inputs` are declared ones. An item of several ticks has either one of the `positions`, or `boxes`.
    """

    def __init__(self, program: Program, first: Table, inputs: Sequence[Input] | None = None) -> None:
        self.program, self.table, header = program, first, Header(first)
        self.inputs = list(dict.fromkeys(given.declared for given in (program.inputs if inputs is None else inputs)))
        self.site = site_for(program, first)
        boxes = {item: find_boxes(header, item, self.site.readers[item.name]) for item in self.inputs if item.choices}
        self.boxes = {item: columns for item, columns in boxes.items() if columns}
        single = [given for given in self.inputs if given not in self.boxes]
        self.positions = dict(zip(single, header.of_inputs(single), strict=True))
        if first.sparse:
            refuse_unmatched(program, first, self.positions, self.site.readers)
        if not first.long:  # Its ids were judged when it was made wide.
            refuse_longer_run(first.name, program, self._found_by_name(), first.by_name)
        self.bad = {given: Counter[str]() for given in self.inputs}
        self._item_columns = [at for given, at in self.positions.items() if given.is_item and at is not None]
        self._item_columns += [at for columns in self.boxes.values() for at in columns]
        self._perhaps_unopened = 0
        placed = {given: first.columns[at] for given, at in self.positions.items() if at is not None}
        as_declared = {given: column for given, column in placed.items() if given.name not in self.site.recoded}
        self._evidence = Evidence(program, self.site, first, as_declared, self.bad)
        miscoding.refuse_other_labels(first.name, as_declared, self.site.readers, self.inputs)

    def _found_by_name(self) -> set[str]:
        columns, options = self.table.columns, self.table.options
        return {
            given.name
            for given, at in self.positions.items()
            if at is not None and key_of(columns[at].name) == key_of(given.name) and not options.columns_of(given.name)
        }

    def __call__(self, batch: Table) -> dict[Input, Given]:
        """Each input, and after an item of several ticks its choices."""
        batch, doubtful = with_doubtful_boxes_blank(batch, self._item_columns)
        self._perhaps_unopened += doubtful
        decoded: dict[Input, Given] = {}
        early = self._decode_scales(batch) if len(batch) <= _FEW_ROWS else {}
        for given in self.inputs:
            if given in early:
                decoded[given] = early[given]
                continue
            reader, position = self.site.readers[given.name], self.positions.get(given)
            if given in self.boxes:
                marks, bad = read_boxes(self.boxes[given], batch, given, reader)
                decoded |= marks.given(given)
            elif position is None:
                decoded |= dict.fromkeys([given, *given.choices], nobody_answered(len(batch)))
                continue
            elif given.choices:
                marks, bad = read_joined(batch.columns[position], batch, given, reader)
                decoded |= marks.given(given)
            else:
                decoded[given], bad = decode_column(batch.columns[position], batch, given.domain, reader)
            if bad:
                self.bad[given] = commonest(self.bad[given] + bad)
        self._evidence.add(decoded, len(batch))
        return decoded

    def _decode_scales(self, batch: Table) -> dict[Input, Given]:
        """In a small table the cost is by the column and not by the cell, so a scale's items are read at once."""
        decoded: dict[Input, Given] = {}
        for group in self._evidence.groups:
            reader = self.site.readers[group[0].name]
            places = {given: at for given in group if (at := self.positions[given]) is not None and not given.choices}
            if len(places) > 1 and all(self.site.readers[given.name] == reader for given in places):
                columns = [batch.columns[at] for at in places.values()]
                decoded.update(zip(places, decode_alike(columns, batch, group[0].domain, reader) or (), strict=False))
        return decoded

    def rivals(self, batch: Table, decoded: dict[Input, Given]) -> dict[Input, tuple[np.ndarray, np.ndarray]]:
        """For the inputs of alerts, the answers that a long table has on record where it leaves the input invalid."""
        found, alerting = {}, set[Input]().union(*(alert.mentions for alert in self.program.alerts))
        for given, position in self.positions.items():
            read = None if position is None else batch.columns[position].records
            if read and given in alerting and self.bad[given] and not given.choices:
                each, _ = decode_records(read(), batch, given.domain, self.site.readers[given.name])
                found[given] = rivals(read(), each, decoded[given])
        return found

    def finish(self) -> None:
        miscoding.refuse_miscoded(self.table.name, self._evidence.counts, self.inputs, self.program)

    def doubts(self) -> list[Note]:
        """Warnings of what cannot be proved: a shifted scale, or a form that nobody opened."""
        notes = miscoding.doubts(self._evidence.counts)
        if self._perhaps_unopened:
            taken = f"in {counted(self._perhaps_unopened, 'row')} with no tick, the boxes are taken as missing"
            cause = "REDCap exports a form that nobody opened just so: export the form's _complete column too"
            notes.append(Note(f"{taken}. {cause}.", "warning"))
        return notes

    def advice(self) -> list[str]:
        """The options that would likely mend the invalid values."""
        bad = {given: values for given, values in self.bad.items() if values}
        items = [given for given in self.program.declared if given.is_item]
        return advice(bad, self.site, items, self.table.options.no_answer) if bad else []

    @cached_property
    def notes(self) -> list[Note]:
        """What a user should know of how the table was read."""
        names, options = self.table.names, self.table.options
        absent = [given.name for given, at in self.positions.items() if at is None]
        worded = {
            given.name: str(at + 1)
            for given, at in self.positions.items()
            if at is not None and key_of(names[at]) != key_of(given.name) and not options.columns_of(given.name)
        }
        notes = list(self.table.notes)
        if worded:
            places = f"{plural(len(worded), 'column')} {some(worded.values())}"
            notes.append(Note(f"Found by wording: {some(worded)}, in {places}."))
        if absent:
            notes.append(Note(f"No response has {some(absent)}: taken as missing."))
        return notes + self.doubts()


def decode_inputs(program: Program, table: Table, inputs: Sequence[Input] | None = None) -> Answers:
    """The answers to `inputs`, by default all that the program uses. A table that is wrongly coded is refused."""
    decoder = Decoder(program, table, inputs)
    decoded = decoder(table)
    decoder.finish()
    values = np.empty((len(table), len(decoded)), order="F")
    invalid = np.empty(values.shape, bool, order="F")
    for at, given in enumerate(decoded.values()):
        values[:, at] = np.where(unpack(given.answered, len(table)), given.codes, np.nan)
        invalid[:, at] = unpack(given.invalid, len(table))
    return Answers(list(decoded), values, invalid, [*decoder.notes, *map(Note, decoder.advice())])
