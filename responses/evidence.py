"""Gathering, a batch at a time, the counts by which `miscoding` judges a table."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property, partial

import numpy as np

from ..compiler.ir.program import Input, Program
from ..compiler.site import Site
from ..runtime.decoding import INVALID
from ..targets.numpy.column_runtime import Given, unpack
from . import miscoding
from .cells import distinct
from .decoding import read_value
from .table import Stored, Table

_ROWS_GLANCED_AT = 1000


class Evidence:
    """`columns` are those of the `first` batch, for the inputs with no `--codes`. `bad` counts their invalid values."""

    def __init__(
        self,
        program: Program,
        site: Site,
        first: Table,
        columns: Mapping[Input, Stored],
        bad: Mapping[Input, Counter[str]],
    ) -> None:
        self.site, self.table, self.columns, self.bad = site, first, columns, bad
        self._valid = {given: miscoding.Counts() for given in columns if miscoding.could_be_shifted(given.domain)}
        self.groups = miscoding.groups(self._valid, program)
        self._uncounted: tuple[dict[Input, Given], int] = ({}, 0)

    def add(self, decoded: dict[Input, Given], count: int) -> None:
        self._count_valid()
        self._uncounted = decoded, count

    def _count_valid(self) -> None:
        """Put off until it is needed, which for a frame with no invalid value is never."""
        (decoded, count), self._uncounted = self._uncounted, ({}, 0)
        for given in self._valid.keys() & decoded.keys():
            codes, answered = decoded[given].codes, unpack(decoded[given].answered, count)
            for code in given.domain.values():
                self._valid[given][code] += int(np.count_nonzero((codes == code) & answered))

    @cached_property
    def counts(self) -> list[dict[Input, miscoding.Counts]]:
        """Each scale's whole numbers. A glance at the first rows nearly always shows that there is no need to count."""
        decoded, count = self._uncounted
        rows = min(count, _ROWS_GLANCED_AT)

        def starts_low(given: Input) -> bool:
            codes, answered, _ = decoded[given]
            return bool(((codes[:rows] == given.domain.low) & unpack(answered, rows)).any())

        plain = decoded and not any(self.bad[given] for given in self._valid)
        if plain and all(any(map(starts_low, group)) for group in self.groups):
            return []
        self._count_valid()
        numbered = ([given for given in group if not self._is_worded(given)] for group in self.groups)
        return [
            {given: self._valid[given] + miscoding.whole_numbers(self.bad[given]) for given in group}
            for group in numbered
            if group
        ]

    def _is_worded(self, given: Input) -> bool:
        """Answers that are stored as labels, or have labels that agree, cannot be shifted."""
        column, reader = self.columns[given].as_stored, self.site.readers[given.name]
        stored = column.value_labels.values() or distinct(column.cells)[0]
        read = partial(read_value, column, self.table, given.domain, reader)
        valid = [one for one in stored if read(one) not in (None, INVALID)]
        return bool(valid) and all(isinstance(one, str) and any(map(str.isalpha, one)) for one in valid)
