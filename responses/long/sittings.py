"""Seeing that, with no --when, one form would be made of answers given weeks apart."""

import re
from collections.abc import Sequence

import numpy as np

from ...compiler.long_table import LONGEST_FORM_DAYS
from ..cells import Cells, distinct, spell, take
from .questionnaires import Questionnaires
from .times import SECOND, Times

_GAP = LONGEST_FORM_DAYS * 24 * 60 * 60 * SECOND
_CLOCK = re.compile(r".{0,2}:.*", re.DOTALL)


def mixed_forms(forms: Questionnaires, times: Times, rows_of_items: Sequence[np.ndarray]) -> np.ndarray:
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


def on_unread_days(forms: Questionnaires, cells: Cells, rows: np.ndarray) -> np.ndarray:
    """For each questionnaire, whether these `rows` have different days, in text such as 9/30/2025 that shows no gap."""
    values, positions = distinct(take(cells, rows))
    texts = [_CLOCK.sub("", spell(value).strip()).rstrip().replace("/", "-") for value in values]
    days = np.unique(["", *texts], return_inverse=True)[1][1:][positions]
    owners, days, one_day = forms.owner[rows][days > 0], days[days > 0], np.zeros(len(forms), int)
    one_day[owners] = days
    return np.isin(np.arange(len(forms)), owners[one_day[owners] != days])
