"""A long table as a wide one: a row for each questionnaire, and a column for each input. SQL does the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ...compiler.doubts import ROWS_TO_MISS_AN_ID, asked_together
from ...compiler.ir.program import Input
from ...compiler.long_table import LONGEST_FORM_DAYS, NO_ID, LongTable, refuse_unnumbered_ids
from ...compiler.runs import InRun
from ...compiler.site import BOX_MARK, box_name, item_of, place_names
from ...errors import InputError
from ...grammar.source import fold
from ...targets.numpy.column_runtime import narrowest
from ...words import can_be_quoted, counted, option_text, shortened, some
from ..answers import site_for
from ..cells import SPACES, Cells, as_text, distinct, distinct_rows, from_numpy, from_texts, is_blank, pc, spell, take
from ..filtering import RowFilter
from ..formats.spellings import spells_blank
from ..matching import Header, unquoted
from ..notes import Note, Tell
from ..options import Programs, declared_in, each_of
from ..overrun import refuse_longer_run
from ..table import Options, Records, Stored, Table, key_of
from .merging import one_cell
from .questionnaires import NONE, Questionnaires
from .sittings import mixed_forms, on_unread_days
from .times import Times, read_order, read_times

ASSESSED_AT = "assessed_at"
_ROWS_GLANCED_AT = 100


def widen(table: Table, long: LongTable, programs: Programs, tell: Tell) -> Table:
    """The kept columns, `assessed_at`, a column for each input, and one for each other id in the table."""
    declared = declared_in(programs)
    source = _Source(table, long)
    named = set(map(fold, place_names(declared)))
    columns = {name: column for name, column in long.columns.items() if _is_read(name, named, table.options)}
    in_rows = [given for given in declared if fold(given.name) not in map(fold, columns)]
    places = {
        name: ids
        for name, ids in table.options.columns.items()
        if _is_read(name, named, table.options) and fold(name) not in map(fold, columns)
    }
    places = _with_boxes(places, in_rows)
    refuse_unnumbered_ids(long, {_plain_id(one): name for name, own in places.items() for one in own})
    ids, others = source.ids_of(places, in_rows)
    for program in each_of(programs):
        refuse_longer_run(table.name, program, ids.keys() - places.keys(), source.ids)
    source.doubt_ids({name: own for name, own in ids.items() if places.get(name) != (NO_ID,)}, programs, tell)
    founds = np.zeros(len(source.ids), bool)
    founds[[at for own in (ids if places or declared else others).values() for at in own]] = True
    founding = founds[source.id_at]
    if len(table) and not founding.any():
        raise InputError(
            f"{table.name} has no rows for {some(ids or [given.name for given in in_rows])}; the ids in its column "
            f"{shortened(long.item)} are {some(others)}. Give each input's id, as in --map NAME=ID"
        )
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
    items = {fold(given.name) for program in each_of(programs) for given in long.sitting_items(program.inputs)}
    source.find_mixed(forms, {name: own for name, own in ids.items() if fold(name) in items}, tell)
    in_period = source.in_period(forms, founding, [*ids, *others], tell)
    ticks = {fold(given.name) for given in declared if given.choices}
    made = [source.of_column(name, column, forms, founding) for name, column in columns.items()]
    made += [source.of_ids(name, own, forms, fold(name) not in ticks) for name, own in ids.items()]
    taken = {key_of(column.name) for column in (*first, *made)}
    made += [source.of_ids(name, own, forms, True) for name, own in others.items() if key_of(name) not in taken]
    # An input that is also kept is read from the column that was made for it.
    twice = {column.name: (f"#{at}",) for at, column in enumerate(made, len(first) + 1) if _is_in(column, first)}
    wide = replace(table, columns=first + made, length=len(forms))
    return replace(
        wide if in_period.all() else wide.take(in_period),
        left_out=table.left_out + int((~in_period[forms.owner[forms.owner != NONE]]).sum()),
        options=replace(table.options, columns=twice),
        kept=None,
        verbatim=None,
        unfiltered=None,
        sparse=False,
        long=True,
        keys=len(first),
    )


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


def _is_read(name: str, declared: set[str], options: Options) -> bool:
    return not declared or fold(name) in declared or fold(name) not in options.shared


def _plain_id(text: str) -> str:
    """A column of numbers with a blank in it is often saved as 2101.0."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", text.strip(SPACES))


def _when_hint(column: str) -> str:
    return option_text("--when", column if can_be_quoted(column) else "COLUMN")


def _is_in(column: Stored, columns: Sequence[Stored]) -> bool:
    return any(key_of(other.name) == key_of(column.name) for other in columns)


class _Source:
    """`ids` has the item column's distinct texts, and `id_at` each row's position among them."""

    def __init__(self, table: Table, long: LongTable) -> None:
        self.table, self.long, self.header = table, long, Header(table)
        self.item = self.column(long.item, "--long")
        self._stored_ids, self.id_at = distinct(self.item.cells)
        self.ids = [_plain_id(spell(value)) for value in self._stored_ids]
        self._rows_of_id = np.bincount(self.id_at, minlength=len(self.ids))
        self.values = self._first_filled([self.column(name, "--long") for name in long.values])
        self.order = read_order(self.column(long.latest, "--latest").cells) if long.latest else None
        self._mixed: dict[str, np.ndarray] = {}  # For an input, where its answers are not of one whole form.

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
            values, positions = distinct(column.cells)
            filled = np.array([not self._is_blank(value) for value in values], bool)[positions]
            cells = pc.if_else(from_numpy(filled), as_text(column.cells), cells)
        return Stored.of(columns[0].name, cells)

    def _is_blank(self, value: object) -> bool:
        return is_blank(value) or spells_blank(value, self.table)

    def ids_of(
        self, places: dict[str, tuple[str, ...]], inputs: Sequence[Input]
    ) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """Positions among `ids`, for each input and for each id that is none's. A mapped id is compared exactly."""
        others: dict[str, list[int]] = defaultdict(list)
        for at in np.flatnonzero(self._rows_of_id).tolist():
            others[self.ids[at]].append(at)
        others.pop("", None)
        found, owners = {}, {}
        if self.long.preset == "redcap":  # It has no capitals in field names.
            places = {name: tuple(map(fold, wanted)) for name, wanted in places.items()}
        for name, wanted in places.items():
            for one in wanted:
                if isinstance(one, InRun) and not one.numbered:
                    raise InputError(f"--map gives the run {one.run}, and ids have no order: number them, or list each")
                if one != NO_ID and owners.setdefault(_plain_id(one), name) != name:
                    raise InputError(f"--map gives the id {one} to both {owners[_plain_id(one)]} and {name}")
            found[name] = [at for one in wanted for at in others.pop(_plain_id(one), ())]
        unplaced = [
            given
            for given in inputs
            if fold(given.name) not in {fold(item_of(name)) for name in places} | set(map(fold, places))
        ]
        texts = list(others)
        labels = [self.item.value_labels.get(self._stored_ids[others[text][0]]) for text in texts]
        header = Header(Table("", [Stored(text, list, label) for text, label in zip(texts, labels, strict=True)], 0))
        for given in unplaced:
            named = header.by_name.get(key_of(given.name), [])
            worded = [] if named else header.worded_as(given, inputs)
            if own := [at for one in named or worded * (len(worded) == 1) for at in others.pop(texts[one], ())]:
                found[given.name] = own
            elif given.choices:
                boxes = [text for text in others if fold(text).startswith(fold(given.name) + BOX_MARK)]
                found |= {text: others.pop(text) for text in boxes}
        # An input that a map leaves out, or that another id may stand for, is refused where it is needed.
        if not (others or places or self.long.preset) or self.long.preset == "redcap":
            seen = {fold(part) for name in found for part in (name, item_of(name))}
            found |= {given.name: [] for given in unplaced if fold(given.name) not in seen}
        return found, others

    def doubt_ids(self, ids: dict[str, list[int]], programs: Programs, tell: Tell) -> None:
        """An input with no rows would pass for one that everybody skipped, as in a few questionnaires it may be."""
        rows = {fold(name): int(self._rows_of_id[own].sum()) for name, own in ids.items()}
        silent = [name for name, own in ids.items() if not own]
        if not silent or len(silent) == len(ids):
            return
        for group in (
            one for program in each_of(programs) for one in asked_together(program, site_for(program, self.table))
        ):
            counts = {given.name: rows[fold(given.name)] for given in group if fold(given.name) in rows}
            absent, total = [name for name, count in counts.items() if not count], sum(counts.values())
            if absent and total >= ROWS_TO_MISS_AN_ID * max(len(counts) - 1, 1):
                hint = " ".join(option_text("--map", f"{name}={NO_ID}") for name in absent)
                raise InputError(
                    f"{self.table.name} has no rows for {some(absent)}, and {total:,} for the inputs that are asked "
                    f"alike. Check the ids. If nobody was asked, add {hint}"
                )
        tell(Note(f"{self.table.name} has no rows for {some(silent)}: taken as missing. Check the ids", "warning"))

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

    @cached_property
    def _by_id(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.argsort(self.id_at.astype(narrowest(0, len(self.ids))), kind="stable")  # Narrow numbers sort faster.
        return rows, np.concatenate([[0], np.cumsum(self._rows_of_id)])

    def _rows_of(self, ids: list[int]) -> np.ndarray:
        ordered, starts = self._by_id
        return np.concatenate([ordered[:0], *(ordered[starts[at] : starts[at + 1]] for at in ids)])

    def find_mixed(self, forms: Questionnaires, items: dict[str, list[int]], tell: Tell) -> None:
        """Where a questionnaire would join several forms, these items are invalid."""
        if len(items) < 2:
            return
        long, rows = self.long, [self._rows_of(ids) for ids in items.values()]
        joining = f"would join answers over {LONGEST_FORM_DAYS} days apart"
        if self.order is not None:
            cells, every = self.column(long.latest, "--latest").cells, np.concatenate(rows)
            times = read_times(cells)
            mixed = mixed_forms(forms, times, rows) | on_unread_days(forms, cells, every[~self.order.known[every]])
            self._mixed = dict.fromkeys(items, mixed)
            if mixed.any():
                about = f"{counted(int(mixed.sum()), 'questionnaire')} {joining}, or on days that cannot be read"
                hint = f"To score each form, add {_when_hint(long.latest)}"
                tell(Note(f"--latest: {about}. Those answers are invalid. {hint}", "warning"))
            if times.known.any():
                return
        named = {key_of(unquoted(name)) for name in (long.item, *long.values, *long.keep, *long.columns.values())}
        for column in (column for column in self.table.columns if key_of(column.name) not in named):
            is_times = read_times(take(column.cells, np.concatenate(rows)[:_ROWS_GLANCED_AT])).known.any()
            if is_times and (count := int(mixed_forms(forms, read_times(column.cells), rows).sum())):
                raise InputError(
                    f"{self.table.name}: {counted(count, 'questionnaire')} {joining}, by the column "
                    f"{shortened(column.name)}. If they are one form all the same, take a longer --within than the "
                    f"usual hour, and in any case add {_when_hint(column.name.strip())}"
                )

    def in_period(self, forms: Questionnaires, founding: np.ndarray, names: list[str], tell: Tell) -> np.ndarray:
        """The questionnaires that the dates of --where take. Where they would cut one, the `names` are invalid."""
        dates = RowFilter(self.table.where, tell=tell, part="dates") if self.table.where else None
        if dates is None or dates.where is None:
            return np.ones(len(forms), bool)
        holds = dates.holds(self.table)
        dates.finish()
        if self.long.is_dated_by(dates.where.columns):
            return holds[forms.last] & forms.timed
        inside, outside = (np.isin(np.arange(len(forms)), forms.owner[founding & rows]) for rows in (holds, ~holds))
        if (cut := inside & outside).any():
            self._mixed = {name: self._mixed.get(name, False) | cut for name in names}
            about = f"{counted(int(cut.sum()), 'questionnaire')} in two, whose answers are therefore invalid"
            hint = "To take each by its last answer, give --when the column of those dates"
            tell(Note(f"The dates of --where cut {about}. {hint}", "warning"))
        return inside

    def of_column(self, name: str, column: str, forms: Questionnaires, founding: np.ndarray) -> Stored:
        stored, rows = self.column(column, "--column"), np.flatnonzero(founding & (forms.owner != NONE))
        rows = rows[np.argsort(forms.owner[rows], kind="stable")]
        records = Records(stored.take(rows), forms.owner[rows], np.zeros(len(rows), bool), forms.nameless)
        return self._stored(name, stored, lambda: records)

    def of_ids(self, name: str, ids: list[int], forms: Questionnaires, may_be_corrected: bool) -> Stored:
        return self._stored(name, self.values, cache(partial(self._records, name, ids, forms, may_be_corrected)))

    def _stored(self, name: str, like: Stored, records: Callable[[], Records]) -> Stored:
        return replace(like, name=name, wording=None, load=lambda: one_cell(records(), self.table), records=records)

    def _records(self, name: str, ids: list[int], forms: Questionnaires, may_be_corrected: bool) -> Records:
        rows = self._rows_of(ids)
        timed, untimed = rows[forms.placed[rows]], rows[~forms.placed[rows]]
        owners = forms.owners_of(timed)
        timed, owners = timed[owners != NONE], owners[owners != NONE]
        latest = self._latest(timed, owners)
        if may_be_corrected:
            timed, owners, untimed = timed[latest], owners[latest], untimed[self._latest(untimed, forms.group[untimed])]
        # An answer with no time could belong to any questionnaire of its group.
        kinds = np.column_stack([forms.group[untimed], distinct(take(self.values.cells, untimed))[1]])
        untimed, their_owners = forms.all_of_group(untimed[distinct_rows(kinds)[0]])
        rows, owners = np.concatenate([timed, untimed]), np.concatenate([owners, their_owners])
        order = np.argsort(owners, kind="stable")
        spoilt = (order >= len(timed)) | (name in self._mixed and self._mixed[name][owners[order]])
        earlier = None if may_be_corrected else np.pad(~latest, (0, len(untimed)))[order]
        return Records(self.values.take(rows[order]), owners[order], spoilt, forms.nameless, earlier)

    def _latest(self, rows: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """A row with no time may be the latest."""
        if self.order is None:
            return np.ones(len(rows), bool)
        values, known = self.order.values[rows], self.order.known[rows]
        last = np.full(owners.max(initial=0) + 1, np.iinfo(np.int64).min)
        np.maximum.at(last, owners[known], values[known])
        return ~known | (values == last[owners])
