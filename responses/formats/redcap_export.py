"""REDCap exports each box of a form that nobody opened as unticked, which would pass for "none of these"."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ..cells import SPACES, each, spell, take
from ..table import Stored, Table

# Each is spelt as in a raw export, and as in an export of labels.
_BOX = re.compile(r"\w___\w+\s*$|\(choice=.*\)\s*$", re.DOTALL)
_FORM_STATUS = re.compile(r"\s*(?:\w+_complete|complete\?)\s*", re.IGNORECASE)
_OF_THE_RECORD = re.compile(
    r"\s*(?:redcap_\w+|\w+_timestamp|event name|repeat inst\w+|data access group|survey (?:identifier|timestamp))\s*",
    re.IGNORECASE,
)
_FROM_REDCAP = re.compile(r"^\s*(?:record[ _]id\s*$|redcap_)|\(choice=", re.IGNORECASE)
_BLANK = {"", "na"}
_UNTICKED, _NOT_BEGUN = {"", "0", "0.0", "unchecked", "false"}, {"", "0", "0.0", "incomplete"}
_found: WeakKeyDictionary[Table, dict[int, np.ndarray]] = WeakKeyDictionary()


def never_opened(column: Stored, table: Table) -> np.ndarray | None:
    """If this is a box of a REDCap form: the rows where that form is incomplete and holds nothing at all."""
    if not _BOX.search(column.name) or column not in table.columns:
        return None
    position = table.columns.index(column)
    statuses = [at for at, name in enumerate(table.names) if _FORM_STATUS.fullmatch(name)]
    end = next((at for at in statuses if at > position), None)
    if end is None:
        return None
    forms = _found.setdefault(table, {})
    if end not in forms:
        rows = _holds(table.columns[end], _NOT_BEGUN)
        for at in range(max((at + 1 for at in statuses if at < end), default=0), end):
            field = table.columns[at]
            if _BOX.search(field.name):
                rows &= _holds(field, _UNTICKED)
            elif at and not _OF_THE_RECORD.fullmatch(field.name):  # The first column is the record's id.
                rows &= _holds(field, _BLANK)
        forms[end] = rows
    return forms[end]


def with_doubtful_boxes_blank(table: Table, items: Sequence[int]) -> tuple[Table, int]:
    """With no status column, a row with no tick and blanks for an instrument's other `items` may be unopened.

    Gives the table without the boxes of such rows, and how many of those there are.
    """
    boxes = [at for at in items if _BOX.search(table.columns[at].name)]
    if not 0 < len(boxes) < len(items) or table.long or not any(map(_FROM_REDCAP.search, table.names)):
        return table, 0
    if any(map(_FORM_STATUS.fullmatch, table.names[max(boxes) :])):
        return table, 0
    rows = ~np.logical_and.reduce([_holds(table.columns[at], _BLANK) for at in boxes])
    for at in items:
        rows &= _holds(table.columns[at], _UNTICKED if at in boxes else _BLANK)
    columns = list(table.columns)
    for at in boxes:
        columns[at] = replace(columns[at], load=partial(take, columns[at].cells, np.arange(len(table)), rows))
    return replace(table, columns=columns), int(rows.sum())


def _holds(column: Stored, texts: set[str]) -> np.ndarray:
    return each(column.cells, lambda value: spell(value).strip(SPACES).lower() in texts)
