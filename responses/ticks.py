"""An item of several ticks as its choices, from a list, joined text, one column a choice or one row a tick."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..compiler.ir.program import Input
from ..compiler.site import BOX_READER, Reader
from ..runtime.decoding import INVALID, decode
from ..runtime.ticks import NOTHING_APPLIES, decode_tick
from ..targets.numpy.column_runtime import Given, pack
from .cells import distinct, take
from .decoding import read_value, tally
from .formats.spellings import spaced_ticks, spells_blank
from .long.merging import merge_ticks
from .matching import words_of
from .numbers import unanswered
from .table import Stored, Table

_NONE = ("none", "none of these", "none of the above")


class Marks(NamedTuple):
    """Each row's `ticked` choices, and whether it says that `nothing` applies, holds `junk`, or is an `answer`."""

    ticked: np.ndarray
    nothing: np.ndarray
    junk: np.ndarray
    answer: np.ndarray

    def given(self, item: Input) -> dict[Input, Given]:
        """A tick that is recognised stands even where the item is invalid, so that its alert is raised."""
        spoilt = self.junk | (self.nothing & self.ticked.any(axis=1))
        sound = self.answer & ~spoilt
        found = {item: Given(np.zeros(len(sound), np.int8), pack(sound), pack(spoilt))}
        for choice, ticked in zip(item.choices, self.ticked.T, strict=True):
            found[choice] = Given(ticked.astype(np.int8), pack(sound | ticked), pack(spoilt & ~ticked))
        return found


def read_joined(column: Stored, table: Table, item: Input, reader: Reader) -> tuple[Marks, Counter[str]]:
    """Lists or joined text. All the rows that a long table has for the item count together."""
    records = column.records and column.records()
    stored = records.column if records else column
    values, positions = distinct(stored.cells)
    codes, table_of_marks = item.domain.values(), np.zeros((len(values), len(item.choices) + 4), bool)
    for row, value in zip(table_of_marks, values, strict=True):
        whole = INVALID if isinstance(value, list | tuple) else read_value(stored, table, item.domain, reader, value)
        if whole is INVALID and _says_none(value, table):
            whole = NOTHING_APPLIES
        if whole is INVALID:
            ticks = spaced_ticks(reader, value, table) or value
            state = decode_tick(reader, None, ticks)
            ticked = [decode_tick(reader, code, ticks) == 1 for code in codes]
        else:
            state, ticked = whole, [whole == code for code in codes]
        answered = state is not None and state is not INVALID
        row[:] = *ticked, answered and not any(ticked), state is INVALID, answered, answered and whole not in codes
    marks, is_whole_answer = table_of_marks[positions, :-1], table_of_marks[positions, -1]
    if (blank := unanswered(stored, table)) is not None:
        marks[blank] = False
    bad = tally(take(stored.cells, np.flatnonzero(marks[:, -2])))
    if records:
        marks = merge_ticks(records, marks, is_whole_answer)
    return Marks(marks[:, :-3], *marks[:, -3:].T), bad


def _says_none(value: object, table: Table) -> bool:
    """Forms offer "None of these" even where the rule file has no OR label, and export that label or its code."""
    worded = (cells.get("form.tick_none", "") for cells in table.options.wording.columns.values())
    return isinstance(value, str) and words_of(value) in {*_NONE, *map(words_of, worded)} - {""}


def read_boxes(boxes: Mapping[int, Any], table: Table, item: Input, reader: Reader) -> tuple[Marks, Counter[str]]:
    """`boxes` has each column's choice, as the item's reader gives it. A blank is unticked if any box is ticked."""
    codes, count, bad = item.domain.values(), len(table), Counter[str]()
    ticked = np.zeros((count, len(codes)), bool)
    nothing, junk, declined, blank = np.zeros((4, count), bool)
    for number, (position, choice) in enumerate(boxes.items(), 1):
        states = _states(table.columns[position], table, item, reader, choice, number, bad)
        junk |= states == _JUNK
        if choice in codes:
            ticked[:, codes.index(choice)] |= states == _TICKED
            blank |= states == _BLANK
        else:
            other = nothing if choice == NOTHING_APPLIES else declined if choice is None else junk
            other |= states == _TICKED
    some_tick = ticked.any(axis=1)
    # Where the respondent had a box for "none of these", to tick no box at all is to skip the question.
    all_unticked = ~blank & ~declined & (NOTHING_APPLIES not in boxes.values())
    return Marks(ticked, nothing, junk | (declined & (some_tick | nothing)), some_tick | nothing | all_unticked), bad


_UNTICKED, _TICKED, _BLANK, _JUNK = range(4)


def _states(
    column: Stored, table: Table, item: Input, reader: Reader, choice: Any, number: int, bad: Counter[str]
) -> np.ndarray:
    """A ticked box may hold its choice's own label. Where it is never 1, it may hold its code or its `number`."""
    records = column.records and column.records()
    stored = records.column if records else column
    values, positions = distinct(stored.cells)
    used = np.bincount(positions, minlength=len(values)) > 0
    plain = [None if spells_blank(value, table) else decode(BOX_READER, value) for value in values]
    has_ones = any(state == 1 for state, in_a_row in zip(plain, used, strict=True) if in_a_row)

    def state_of(value: Any, state: Any) -> int:
        if state is not INVALID:
            return _BLANK if state is None else state
        meant = read_value(stored, table, item.domain, reader, value)
        own = (
            meant == choice
            or (choice is INVALID and isinstance(value, str))
            or str(value) in (f"{number}", f"{number}.0")
        )
        return _TICKED if own and not has_ones else _BLANK if meant is None else _JUNK

    states = np.array([state_of(*pair) for pair in zip(values, plain, strict=True)], np.int8)[positions]
    if (blank := unanswered(stored, table)) is not None:
        states[blank] = _BLANK
    bad.update(tally(take(stored.cells, np.flatnonzero(states == _JUNK))))
    if not records:
        return states
    merged = np.full(len(records.nameless), _BLANK, np.int8)
    for state in (_UNTICKED, _TICKED, _JUNK):
        merged[records.owners[states == state]] = state
    merged[records.owners[records.spoilt & (states != _BLANK)]] = merged[records.nameless] = _JUNK
    return merged
