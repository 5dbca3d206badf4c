"""A long table as a wide one: a row for each questionnaire, and a column for each input. SQL does the same."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...compiler.long_table import LongTable
from ...grammar.source import fold
from ...words import counted, shortened, some
from ..cells import SPACES, Cells, as_text, distinct, distinct_rows, from_numpy, from_texts, pc, take
from ..matching import Header, unquoted
from ..notes import Note, Tell
from ..options import Programs, declared_in, each_of
from ..table import Records, Stored, Table, key_of
from .ids import Ids
from .merging import one_cell
from .questionnaires import BLANK, NONE, Questionnaires, numbered
from .sittings import find_mixed, find_period
from .times import Times, read_order, read_times

ASSESSED_AT = "assessed_at"


def widen(table: Table, long: LongTable, programs: Programs, tell: Tell) -> Table:
    """The kept columns, `assessed_at`, a column for each input, and one for each other id in the table."""
    declared = declared_in(programs)
    source = _Source(table, long)
    ids = Ids(table, long, source.column(long.item, "--long"), declared)
    ids.check(programs, tell)
    founding = ids.founding
    when = source.when() if long.when else None
    times = None if when is None else read_times(when)
    keys = [source.column(name, "--keep") for name in long.keep]
    forms = Questionnaires(table, keys, founding, times, long.within)
    for note in source.doubts(forms, founding, times):
        tell(Note(note, "warning"))

    first = [key.take(forms.last) for key in keys]
    if long.day and key_of(long.day) in table.by_name:
        first.append(source.column(long.day, "--preset").take(forms.last))
    if when is not None:
        first.append(Stored(ASSESSED_AT, lambda: take(when, forms.last, ~forms.timed)))
    sitting = {fold(given.name) for program in each_of(programs) for given in long.sitting_items(program.inputs)}
    items = {name: ids.rows_of(own) for name, own in ids.of_inputs.items() if fold(name) in sitting}
    mixed = find_mixed(table, long, forms, source.order, list(items.values()), tell)
    in_period, cut = find_period(table, long, forms, founding, tell)
    ticks = {fold(given.name) for given in declared if given.choices}
    made = [source.of_column(name, column, forms, founding) for name, column in ids.columns.items()]
    taken = {key_of(name) for name in (*(column.name for column in first + made), *ids.of_inputs)}
    others = {name: own for name, own in ids.others.items() if key_of(name) not in taken}
    for name, own in (ids.of_inputs | others).items():
        records = partial(source.records, ids, own, forms, cut | mixed if name in items else cut, fold(name) in ticks)
        made.append(source.of_records(name, source.values, cache(records)))
    # An input that is also kept is read from the column that was made for it.
    twice = {column.name: (f"#{at}",) for at, column in enumerate(made, len(first) + 1) if _is_in(column, first)}
    wide = replace(table, columns=first + made, length=len(forms))
    if not in_period.all():
        left_out = int((~in_period[forms.owner[forms.owner != NONE]]).sum())
        wide = replace(wide.take(in_period), left_out=table.left_out + left_out)
    return replace(
        wide,
        options=replace(table.options, columns=twice),
        kept=None,
        verbatim=None,
        unfiltered=None,
        sparse=False,
        long=True,
        keys=len(first),
    )


def _is_in(column: Stored, columns: Sequence[Stored]) -> bool:
    return any(key_of(other.name) == key_of(column.name) for other in columns)


class _Source:
    def __init__(self, table: Table, long: LongTable) -> None:
        self.table, self.long, self.header = table, long, Header(table)
        self.values = self._first_filled([self.column(name, "--long") for name in long.values])
        self.order = read_order(self.column(long.latest, "--latest").cells) if long.latest else None

    def column(self, name: str, flag: str) -> Stored:
        return self.table.columns[self.header.require(unquoted(name), f" (from {flag})")]

    def when(self) -> Cells:
        """A column, the first of several that is filled in, or a day's column and a time's."""
        whole = key_of(self.long.when) in self.header.by_name
        columns = [self.column(name, "--when") for name in ([self.long.when] if whole else self.long.times)]
        if whole or not self.long.day_and_time:
            return self._first_filled(columns).cells
        nothing = Stored.of("", from_texts([""] * len(self.table)))  # For a time that is written NULL.
        day, time = (pc.utf8_trim(as_text(self._first_filled([one, nothing]).cells), SPACES) for one in columns)
        day = pc.replace_substring_regex(day, "[ T]00:00:00$", "")
        return pc.utf8_rtrim(pc.binary_join_element_wise(day, time, from_texts([" "])[0]), " ")

    def _first_filled(self, columns: list[Stored]) -> Stored:
        if len(columns) == 1:
            return columns[0]
        cells = as_text(columns[-1].cells)
        for column in reversed(columns[:-1]):
            filled = numbered(column, self.table) != BLANK
            cells = pc.if_else(from_numpy(filled), as_text(column.cells), cells)
        return Stored.of(columns[0].name, cells)

    def doubts(self, forms: Questionnaires, founding: np.ndarray, times: Times | None) -> list[str]:
        lines, long = [], self.long
        for flag, name, read in (("--when", long.when, times), ("--latest", long.latest, self.order)):
            if read is not None and read.unread is not None and (founding & ~read.known).any():
                lines.append(
                    f"{flag}: {shortened(name)} holds {shortened(read.unread)}, which cannot be put in order. "
                    "Write times with the year first and every 0, as in 2025-09-30 09:05"
                )
        if forms.nameless.any():
            nameless = int((founding & (forms.group == forms.groups[forms.nameless][0])).sum())
            lines.append(f"{some(long.keep)}: blank in {counted(nameless, 'row')}, whose answers are therefore invalid")
        return lines

    def of_column(self, name: str, column: str, forms: Questionnaires, founding: np.ndarray) -> Stored:
        stored, rows = self.column(column, "--column"), np.flatnonzero(founding & (forms.owner != NONE))
        rows = rows[np.argsort(forms.owner[rows], kind="stable")]
        records = Records(stored.take(rows), forms.owner[rows], np.zeros(len(rows), bool), forms.nameless)
        return self.of_records(name, stored, lambda: records)

    def of_records(self, name: str, like: Stored, records: Callable[[], Records]) -> Stored:
        return replace(like, name=name, wording=None, load=lambda: one_cell(records(), self.table), records=records)

    def records(self, ids: Ids, own: list[int], forms: Questionnaires, spoilt: np.ndarray, are_ticks: bool) -> Records:
        """`spoilt` marks the questionnaires in which the answers with these ids are not of one whole form."""
        rows = ids.rows_of(own)
        timed, untimed = rows[forms.placed[rows]], rows[~forms.placed[rows]]
        owners = forms.owners_of(timed)
        timed, owners = timed[owners != NONE], owners[owners != NONE]
        latest = self._latest(timed, owners)
        if not are_ticks:
            timed, owners, untimed = timed[latest], owners[latest], untimed[self._latest(untimed, forms.group[untimed])]
        # An answer with no time could belong to any questionnaire of its group.
        kinds = np.column_stack([forms.group[untimed], distinct(take(self.values.cells, untimed))[1]])
        untimed, their_owners = forms.all_of_group(untimed[distinct_rows(kinds)[0]])
        rows, owners = np.concatenate([timed, untimed]), np.concatenate([owners, their_owners])
        order = np.argsort(owners, kind="stable")
        spoilt = (order >= len(timed)) | spoilt[owners[order]]
        earlier = np.pad(~latest, (0, len(untimed)))[order] if are_ticks else None
        return Records(self.values.take(rows[order]), owners[order], spoilt, forms.nameless, earlier)

    def _latest(self, rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """A row with no time may be the latest."""
        if self.order is None:
            return np.ones(len(rows), bool)
        values, known = self.order.values[rows], self.order.known[rows]
        last = np.full(owners.max(initial=0) + 1, np.iinfo(np.int64).min)
        np.maximum.at(last, owners[known], values[known])
        return ~known | (values == last[owners])
