"""Columns as numbers or labels where no rule file says what they hold: for learners, true labels and groups."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..compiler.ir.program import Domain, Input
from ..compiler.runs import numbered
from ..errors import InputError
from ..grammar.source import fold
from ..grammar.syntax import NOWHERE
from ..words import option_text, some
from . import miscoding
from .absence import USUAL_MISSING
from .cells import SPACES, distinct, from_texts, is_blank, is_numeric, spell
from .formats.spellings import labelled_codes, spells_blank
from .long.merging import refuse_unsettled
from .matching import find_column, select_columns
from .numbers import floats, measurements, refuse_tick_lists, unanswered, user_missing
from .table import Stored, Table


@dataclass(eq=False)
class Column:
    """`values` are doubles, with NaN for missing. With `labels`, they are positions among those."""

    name: str
    values: np.ndarray
    labels: tuple[str, ...] | None = None
    wording: str | None = None
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    recoded: bool = False

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    def texts(self) -> np.ndarray:
        """Each row's label or number as text, or None."""
        values, positions = np.unique(self.values, return_inverse=True)
        spelt = [spell(value) if self.labels is None or value != value else self.labels[int(value)] for value in values]
        return np.array([text or None for text in spelt], dtype=object)[positions]


def read_column(table: Table, name: str, item: bool = False) -> Column:
    """A column after `--map`, `--codes` and `--missing`. Numeric missing codes are for items: 9 is a fine age."""
    stored = find_column(table, name)
    recodes = _recodes(table, name, item)
    if stored.records:
        refuse_unsettled(stored.records(), table, name)
    if recodes is None:
        refuse_tick_lists(stored, table)
    labels, value_labels = None, stored.value_labels
    if is_numeric(stored.cells) and recodes is None:
        values = floats(stored.cells).copy()
        if item and table.options.no_answer:
            values[np.isin(values, [key for key in _keys(table.options.no_answer) if isinstance(key, float)])] = np.nan
    else:
        values, labels = _read_distinct(table, stored, name, item, recodes)
    if item and labels and recodes is None and (coded := labelled_codes(labels)):
        codes = np.array([*(float(coded[label][0]) for label in labels), np.nan])
        codes[np.isin(codes, [key for key in _keys(table.options.no_answer) if isinstance(key, float)])] = np.nan
        values, labels = codes[np.nan_to_num(values, nan=-1).astype(int)], None
        value_labels = {int(code): label for code, label in coded.values()}
    if (declared := unanswered(stored, table)) is not None:
        values[declared] = np.nan
    if np.isinf(values).any():
        raise InputError(f"{table.name}: the column {name} holds an infinite number: correct it or blank it")
    return Column(name, values, labels, stored.wording, value_labels if recodes is None else {}, recodes is not None)


def read_items(table: Table, names: Iterable[str]) -> list[Column]:
    return [read_column(table, name, item=True) for name in names]


def read_numbers(table: Table, names: Iterable[str], item: bool = True) -> np.ndarray:
    return side_by_side([read_column(table, name, item) for name in names], table, item)


def side_by_side(columns: Sequence[Column], table: Table, item: bool = True) -> np.ndarray:
    """Columns that must be numeric. Each stays together in memory, which makes sums over it several times faster."""
    for column in columns:
        if column.labels is not None:
            example = f"{'items' if item else column.name}:{some(column.labels[:1])}=NUMBER,..."
            raise InputError(
                f"{table.name}: the column {column.name} holds text ({some(column.labels, 5)}) where numbers are "
                f"needed: give each its number, as in {option_text('--codes', example)}"
            )
    return np.array([column.values for column in columns]).T if columns else np.empty((len(table), 0))


def missing_option(codes: Iterable[str], table: Table) -> str:
    """For a hint. It replaces a site file's `missing`, so it repeats the codes that are already given."""
    return option_text("--missing", ",".join([*codes, *table.options.missing]))


def refuse_miscoded_items(columns: Iterable[Column], domains: Mapping[str, Domain]) -> None:
    """As a rule file's items are judged, for those whose `domains` an option gives."""
    seen = {}
    for column in columns:
        domain = domains.get(column.name)
        if domain and miscoding.could_be_shifted(domain) and column.labels is None and not column.recoded:
            values, counts = np.unique(column.values[column.values % 1 == 0], return_counts=True)
            item = Input(column.name, replace(domain, scale=None), None, True, NOWHERE)
            seen[item] = Counter(dict(zip(map(int, values), counts.tolist(), strict=True)))
    evidence = [{item: seen[item] for item in group} for group in miscoding.groups(seen)]
    miscoding.refuse_miscoded("the data", evidence, list(seen))


def covers(table: Table, subject: str, name: str) -> bool:
    """Whether the NAME of a `--codes` takes in a column, as its name, a range, a pattern or the word `items`."""
    if fold(subject) in (fold(name), "items"):
        return True
    if fold(subject) in table.options.shared and (names := numbered(subject)):  # The table may lack the run's ends.
        return fold(name) in map(fold, names)
    return any(mark in subject for mark in ("..", "*", "?")) and name in select_columns(table, subject)


def _recodes(table: Table, name: str, item: bool) -> Mapping[Any, Any] | None:
    """A column's own codes win over those of a range, a pattern or all items."""
    given = table.options.recodes
    fitting = [subject for subject in given if covers(table, subject, name) and (item or fold(subject) != "items")]
    fitting = [subject for subject in fitting if fold(subject) == fold(name)] or fitting
    if len(fitting) > 1:
        raise InputError(f"--codes is given twice for {name}, by {' and '.join(fitting)}")
    return given[fitting[0]] if fitting else None


def _keys(texts: Iterable[object], table: Table | None = None, name: str = "") -> list[float | str]:
    """What makes two texts the same answer: their number, or else their letters in any case."""
    trimmed = [spell(text).strip(SPACES) for text in texts]
    if not trimmed:
        return []
    numbers = measurements(Stored.of(name, from_texts(trimmed)), table or Table("", [], 0)).tolist()
    return [number if number == number else fold(text) for text, number in zip(trimmed, numbers, strict=True)]


def _read_distinct(
    table: Table, stored: Stored, name: str, item: bool, recodes: Mapping[Any, Any] | None
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    found, positions = distinct(stored.cells)
    declared = user_missing(stored)
    counts = np.bincount(positions if declared is None else positions[~declared], minlength=len(found))
    texts = [
        "" if is_blank(value) or not count else spell(int(value) if isinstance(value, bool) else value).strip(SPACES)
        for value, count in zip(found, counts, strict=True)
    ]
    listed = set(_keys(recodes or ()))
    texts = ["" if spells_blank(text, table) and fold(text) not in listed else text for text in texts]
    keys = _keys(texts, table, name)
    no_answer = {key for key in _keys(table.options.no_answer) if item or isinstance(key, str)}
    if recodes is not None:
        answers = dict(zip(_keys(recodes), recodes.values(), strict=True))
        if any(isinstance(key, str) and key for key in _keys(answers.values())):  # Labels stay beside other labels.
            kept = zip(keys, texts, strict=True)
            answers = {key: text for key, text in kept if isinstance(key, str) and key not in no_answer} | answers
        if unlisted := [text for text, key in zip(texts, keys, strict=True) if key not in {"", *answers, *no_answer}]:
            raise InputError(
                f"{table.name}: the column {name} holds {some(unlisted, 5)}, which --codes does not list: "
                "list each there, or in --missing"
            )
        texts = [spell(answers.get(key)) for key in keys]
        keys = _keys(texts)
    else:
        keys = ["" if key in no_answer else key for key in keys]
    words = {key: text for key, text in zip(keys, texts, strict=True) if isinstance(key, str) and key}
    if not words:
        return np.array([np.nan if key == "" else key for key in keys], np.float64)[positions], None
    numeric = sum(int(count) for key, count in zip(keys, counts, strict=True) if isinstance(key, float))
    worded = sum(int(count) for key, count in zip(keys, counts, strict=True) if key in words)
    if numeric and (numeric >= 4 * worded or USUAL_MISSING.issuperset(words)):
        raise InputError(
            f"{table.name}: the column {name} holds numbers and also {some(list(words.values()), 5)}: correct that, "
            f"or if it means no answer add {missing_option(list(words.values())[:1], table)}"
        )
    spelling: dict[float | str, str] = {}
    spelt = Counter[tuple[float | str, str]]()
    for key, text, count in zip(keys, texts, counts.tolist(), strict=True):
        spelt[key, text] += count
    for (key, text), _ in spelt.most_common():  # A label is spelt as most rows spell it.
        if key != "":
            spelling.setdefault(key, text)
    labels = tuple(sorted(spelling.values(), key=fold))
    place = {label: position for position, label in enumerate(labels)}
    return np.array([place[spelling[key]] if key != "" else np.nan for key in keys], np.float64)[positions], labels
