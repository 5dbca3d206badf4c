"""What each column of a table holds, and whether that could be an input's answers."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from ...compiler.ir.program import Input
from ...compiler.site import Site
from ...responses.absence import is_missing_word, looks_missing
from ...responses.cells import SPACES, distinct, is_blank, spell
from ...responses.decoding import read_value
from ...responses.formats.spellings import labelled_codes
from ...responses.miscoding import LARGEST_SCALE
from ...responses.numbers import measurements, unanswered, with_point
from ...responses.table import Stored, Table
from ...runtime.decoding import INVALID, stored_form
from .labels import meaning_of

_MOST_VALUES = 200
# The share of a column's answers that may be strays.
_STRAYS = 0.05
_ANSWERS_TO_FILL_A_SCALE = 100


class Fit(IntEnum):
    """`WORDS` are few enough to be the answers, and `RECODED` numbers are. `LABELS` are the input's own."""

    NONE, EMPTY, WORDS, RECODED, CODES, LABELS = range(6)


class Profile:
    def __init__(self, table: Table, position: int, site: Site) -> None:
        self.table, self.position, self.site = table, position, site
        column = table.columns[position]
        self.name, self.wording = column.name.strip(), column.wording or ""
        self._fits: dict[object, Fit] = {}

    @cached_property
    def column(self) -> Stored:
        return self.table.columns[self.position].as_stored

    @cached_property
    def counts(self) -> Counter[Any]:
        """The commonest values that are not blank: whole numbers as such, and all else as text."""
        values, positions = distinct(self.column.cells)
        blank = unanswered(self.column, self.table)
        rows = np.bincount(positions if blank is None else positions[~blank], minlength=len(values))
        counts = Counter[Any]()
        for at in np.argsort(-rows, kind="stable")[:_MOST_VALUES].tolist():
            if rows[at] and not is_blank(values[at]):
                text = spell(with_point(values[at], self.table)).strip(SPACES)
                number = stored_form(text)
                counts[int(number) if isinstance(number, float) and number.is_integer() else text] += int(rows[at])
        return counts

    @cached_property
    def labelled(self) -> dict[Any, tuple[int, str]]:
        """The number and the label of each stored value that has both, by value labels or as in `2 - Often`."""
        found = {
            int(code): (int(code), label)
            for code, label in self.column.value_labels.items()
            if isinstance(code, int | float) and code % 1 == 0 and any(map(str.isalpha, label))
        }
        texts = [value for value in self.counts if isinstance(value, str) and not is_missing_word(value)]
        return found | {text: (int(code), label) for text, (code, label) in labelled_codes(texts).items()}

    def read(self, given: Input, value: Any) -> Any:
        """As `score` would read it now."""
        return read_value(self.column, self.table, given.domain, self.site.readers[given.name], value)

    def answers(self, given: Input) -> Counter[Any]:
        """The counts less all that means no answer, or seems to."""

        def is_answer(value: Any) -> bool:
            code, label = self.read(given, value), self.labelled.get(value, (0, ""))[1]
            if label and is_missing_word(label) and meaning_of(label, given.domain) is None:
                return False
            return code is not None and not (code is INVALID and looks_missing(value, given.domain.high))

        return Counter({value: count for value, count in self.counts.items() if is_answer(value)})

    def missing_codes(self, given: Input) -> Counter[Any]:
        """The counts of what seems to mean no answer, and is not yet read so."""
        others = self.counts - self.answers(given)
        return Counter({value: count for value, count in others.items() if self.read(given, value) is not None})

    def is_total_of(self, members: Sequence["Profile"]) -> bool:
        """Whether it is their sum in every complete row, but for a shift of their codes."""
        if self.table.long:
            return False
        total = measurements(self.column, self.table, plain=True)
        gaps = total - sum(measurements(one.column, one.table, plain=True) for one in members)
        complete = ~np.isnan(gaps)
        return len(np.unique(total[complete])) > 2 and len(np.unique(gaps[complete])) == 1

    def fit(self, given: Input) -> Fit:
        key = given.domain, id(self.site.readers[given.name])
        if key not in self._fits:
            self._fits[key] = self._fit(given)
        return self._fits[key]

    def _fit(self, given: Input) -> Fit:
        domain, answers = given.domain, self.answers(given)
        if not answers:
            return Fit.EMPTY
        if domain.kind == "real":
            numbers = measurements(self.column, self.table)
            within = np.count_nonzero((numbers >= domain.low) & (numbers <= domain.high))
            return Fit.CODES if within >= answers.total() * (1 - _STRAYS) else Fit.NONE

        def nearly_all(values: Sequence[Any]) -> bool:
            return sum(answers[value] for value in values) >= answers.total() * (1 - _STRAYS)

        words = {value: self.labelled[value][1] if value in self.labelled else value for value in answers}
        own = [value for value, text in words.items() if isinstance(text, str) and meaning_of(text, domain) is not None]
        if 2 * sum(answers[value] for value in own) > answers.total() and len(answers) - len(own) <= domain.size:
            return Fit.LABELS
        numbers = {value: self.labelled[value][0] if value in self.labelled else value for value in answers}
        if nearly_all([value for value, number in numbers.items() if self.read(given, number) is not INVALID]):
            return Fit.CODES
        commonest = [value for value, _ in answers.most_common(int(min(domain.size, LARGEST_SCALE)))]
        if not nearly_all(commonest):
            return Fit.NONE
        small = [isinstance(numbers[value], int) and -5 <= numbers[value] <= 2 * LARGEST_SCALE for value in commonest]
        worded = [isinstance(value, str) and any(map(str.isalpha, value)) for value in commonest]
        return Fit.RECODED if all(small) else Fit.WORDS if all(map(max, small, worded)) else Fit.NONE


def fit_together(inputs: Sequence[Input], profiles: Sequence[Profile]) -> tuple[Fit, bool]:
    """How well columns fit their inputs, and whether their values are enough like the scale to be evidence for it."""
    fits = [profile.fit(given) for given, profile in zip(inputs, profiles, strict=True)]
    worst = min((fit for fit in fits if fit != Fit.EMPTY), default=Fit.EMPTY)
    if worst in (Fit.NONE, Fit.EMPTY, Fit.WORDS, Fit.LABELS):
        return worst, worst == Fit.LABELS
    pooled: dict[Any, Counter[Any]] = {}
    for given, profile in zip(inputs, profiles, strict=True):
        if given.domain.size <= LARGEST_SCALE:
            for value, count in profile.answers(given).items():
                pooled.setdefault(given.domain, Counter())[profile.labelled.get(value, (value,))[0]] += count
    telling = True
    for domain, counts in pooled.items():
        size = int(domain.size)
        beyond = sum(count for _, count in counts.most_common()[size:])
        # Columns of 0 and 1 fit a scale of 0 to 3, and say nothing for it.
        unfilled = counts.total() >= _ANSWERS_TO_FILL_A_SCALE and len(counts) < max(min(size, 3), (2 * size) // 3)
        telling = telling and not unfilled and beyond <= counts.total() * _STRAYS / 2
    return worst, telling
