"""Which rows of a long table belong to one questionnaire."""

from collections.abc import Sequence

import numpy as np

from ..cells import distinct, distinct_rows, is_blank, matches
from ..formats.spellings import spells_blank
from ..table import Stored, Table
from .times import SECOND, Times

NONE, BLANK = -1, 0


class Questionnaires:
    """The `founding` rows, which hold the inputs, make them. Another row joins one that it is near enough to.

    `owner` has each row's questionnaire, or NONE, and `group` its values of the `keys`, as a number. For each
    questionnaire, `last` is its latest row, `timed` says that it has a time, and `nameless` that its keys are blank.
    """

    def __init__(
        self, table: Table, keys: Sequence[Stored], founding: np.ndarray, times: Times | None, within: int
    ) -> None:
        codes = [numbered(key, table) for key in keys]
        self.group = codes[0] if len(codes) == 1 else distinct_rows(np.column_stack(codes))[1]
        self.placed = np.ones(len(table), bool) if times is None else times.known
        self._moments, self._gap = np.zeros(len(table), np.int64) if times is None else times.values, within * SECOND
        if not self.placed.all():
            # Rows with no time make a questionnaire only where their group has no other.
            has_time = np.zeros(self.group.max() + 1, bool)
            has_time[self.group[founding & self.placed]] = True
            founding = founding & (self.placed | ~has_time[self.group])
            self._moments = np.where(self.placed, self._moments, 0)
        # Fresh memory costs more than the work, so a table that is all in order is not copied.
        rows, groups, moments = np.arange(len(table), dtype=np.int32), self.group, self._moments
        if not founding.all():
            rows, groups, moments = rows[founding], groups[founding], moments[founding]
        if ((groups[1:] < groups[:-1]) | ((groups[1:] == groups[:-1]) & (moments[1:] < moments[:-1]))).any():
            order = np.lexsort((moments, groups))
            rows, groups, moments = rows[order], groups[order], moments[order]
        starts = np.concatenate([[True], (groups[1:] != groups[:-1]) | (np.diff(moments) > self._gap)])[: len(rows)]
        self.owner = np.full(len(table), NONE, np.int32)
        self.owner[rows] = np.cumsum(starts, dtype=np.int32) - 1
        self._first, self.last = rows[starts], rows[np.roll(starts, -1)]
        self.groups, self.timed = self.group[self.last], self.placed[self.last]
        self.nameless = np.logical_and.reduce([own[self.last] == BLANK for own in codes])

    def __len__(self) -> int:
        return len(self.last)

    def owners_of(self, rows: np.ndarray) -> np.ndarray:
        """For rows with a time. One that founded nothing goes to the nearest questionnaire within the gap."""
        owners = self.owner[rows]
        if len(self) and (others := np.flatnonzero(owners == NONE)).size:
            owners[others] = self._nearest(rows[others])
        return owners

    def _nearest(self, rows: np.ndarray) -> np.ndarray:
        both = np.concatenate([self._first, rows])
        order = np.lexsort((self._moments[both], self.group[both]))
        before = np.empty(len(both), np.int64)
        before[order] = np.cumsum(order < len(self)) - 1
        near = np.clip(before[len(self) :] + np.array([[0], [1]]), 0, len(self) - 1)
        moments = self._moments[rows]
        away = np.maximum(self._moments[self._first[near]] - moments, moments - self._moments[self.last[near]])
        away[(self.groups[near] != self.group[rows]) | ~self.timed[near]] = self._gap + 1
        return np.where(away.min(axis=0) <= self._gap, np.where(away[0] <= away[1], near[0], near[1]), NONE)

    def all_of_group(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row once for every questionnaire of its group, and those questionnaires."""
        which, owners = matches(self.groups, self.group[rows])
        return rows[which], owners


def numbered(key: Stored, table: Table) -> np.ndarray:
    """A number for each row's value, which is BLANK for any blank."""
    values, positions = distinct(key.cells)
    numbers = np.arange(1, len(values) + 1, dtype=np.int32)
    numbers[[is_blank(value) or spells_blank(value, table) for value in values]] = BLANK
    return numbers[positions]
