"""Seeing that a questionnaire is not one whole form: it joins answers given weeks apart, or a date cuts it in two."""

import re
from collections.abc import Sequence

import numpy as np

from ...compiler.long_table import LONGEST_FORM_DAYS, LongTable
from ...words import can_be_quoted, counted, option_text, shortened
from ..cells import Cells, distinct, spell, take
from ..filtering import RowFilter
from ..matching import Header, unquoted
from ..notes import Note, Tell
from ..table import Table, key_of
from .questionnaires import Questionnaires
from .times import SECOND, Times, read_times

_GAP = LONGEST_FORM_DAYS * 24 * 60 * 60 * SECOND
_ROWS_GLANCED_AT = 100
_CLOCK = re.compile(r".{0,2}:.*", re.DOTALL)


def find_mixed(
    table: Table, long: LongTable, forms: Questionnaires, order: Times | None, items: list[np.ndarray], tell: Tell
) -> np.ndarray:
    """The questionnaires that would join several forms. `items` has each item's rows, and `order` is of --latest."""
    mixed, joining = np.zeros(len(forms), bool), f"would join answers over {LONGEST_FORM_DAYS} days apart"
    if len(items) < 2:
        return mixed
    rows = np.concatenate(items)
    if order is not None:
        cells = table.columns[Header(table).find(unquoted(long.latest))].cells
        times = read_times(cells)
        mixed = _far_apart(forms, times, items) | _on_unread_days(forms, cells, rows[~order.known[rows]])
        if mixed.any():
            about = f"{counted(int(mixed.sum()), 'questionnaire')} {joining}, or on days that cannot be read"
            hint = f"To score each form, add {_when_hint(long.latest)}"
            tell(Note(f"--latest: {about}. Those answers are invalid. {hint}", "warning"))
        if times.known.any():
            return mixed
    named = {key_of(unquoted(name)) for name in (long.item, *long.values, *long.keep, *long.columns.values())}
    for column in (column for column in table.columns if key_of(column.name) not in named):
        is_times = read_times(take(column.cells, rows[:_ROWS_GLANCED_AT])).known.any()
        if is_times and (count := int(_far_apart(forms, read_times(column.cells), items).sum())):
            about = f"by the column {shortened(column.name)}, {counted(count, 'questionnaire')} {joining}"
            tell(Note(f"{about}. To score each form, add {_when_hint(column.name.strip())}", "warning"))
    return mixed


def find_period(
    table: Table, long: LongTable, forms: Questionnaires, founding: np.ndarray, tell: Tell
) -> tuple[np.ndarray, np.ndarray]:
    """The questionnaires that the dates of --where take, and those that they would cut."""
    dates, none = RowFilter(table.where, tell=tell, part="dates") if table.where else None, np.zeros(len(forms), bool)
    if dates is None or dates.where is None:
        return ~none, none
    holds = dates.holds(table)
    dates.finish()
    if long.is_dated_by(dates.where.columns):
        return holds[forms.last] & forms.timed, none
    inside, outside = (np.isin(np.arange(len(forms)), forms.owner[founding & rows]) for rows in (holds, ~holds))
    if (cut := inside & outside).any():
        about = f"{counted(int(cut.sum()), 'questionnaire')} in two, whose answers are therefore invalid"
        hint = "To take each by its last answer, give --when the column of those dates"
        tell(Note(f"The dates of --where cut {about}. {hint}", "warning"))
    return inside, cut


def _when_hint(column: str) -> str:
    return option_text("--when", column if can_be_quoted(column) else "COLUMN")


def _far_apart(forms: Questionnaires, times: Times, rows_of_items: Sequence[np.ndarray]) -> np.ndarray:
    """For each questionnaire, whether its items' last answers are far apart, and not by the correction of one."""
    never = 2**61  # Beyond any time, with room to subtract.
    first, last = (np.full((len(rows_of_items), len(forms)), end) for end in (never, -never))
    for at, rows in enumerate(rows_of_items):
        timed = rows[times.known[rows]]
        np.minimum.at(first[at], forms.owner[timed], times.values[timed])
        np.maximum.at(last[at], forms.owner[timed], times.values[timed])
    answered, start = first != never, first.min(axis=0)
    apart = last.max(axis=0) - last.min(axis=0, where=answered, initial=never) > _GAP
    begun_late, several_late = (answered & (first - start > _GAP)).any(axis=0), (last - start > _GAP).sum(axis=0) > 1
    return apart & (begun_late | several_late)


def _on_unread_days(forms: Questionnaires, cells: Cells, rows: np.ndarray) -> np.ndarray:
    """For each questionnaire, whether these `rows` have different days, in text such as 9/30/2025 that shows no gap."""
    values, positions = distinct(take(cells, rows))
    texts = [_CLOCK.sub("", spell(value).strip()).rstrip().replace("/", "-") for value in values]
    days = np.unique(["", *texts], return_inverse=True)[1][1:][positions]
    owners, days, one_day = forms.owner[rows][days > 0], days[days > 0], np.zeros(len(forms), int)
    one_day[owners] = days
    return np.isin(np.arange(len(forms)), owners[one_day[owners] != days])
