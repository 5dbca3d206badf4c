"""The real respondents whose results differ between two files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from ...documents.answer_words import value_words
from ...documents.document import plain
from ...evaluation.statistics.metrics import Proportion, share
from ...responses.columns import Column
from ...responses.formats.reading import read_table
from ...responses.options import DataOptions, refuse_unused_options
from ...responses.scoring.results import score_answers
from ...responses.table import Table
from ...rules import Rules
from ...study.design import Design, sampled_rows
from ...study.provenance import data_name
from ...study.replay import as_interviewed
from ...study.study import Study
from ...words import counted, percent_with_interval
from .changes import HIGHER, LOWER, NUMBER, REMOVED, TOLERANCE


@dataclass
class Flow:
    """How many respondents go from one value of a result to another. `share` is the population's, under a design."""

    result: str
    old: str
    new: str
    count: int
    loses_alert: bool = False
    share: Proportion | None = None


@dataclass
class ChangedRows:
    """`moved` says of each row of `table` whether any of its results changes.

    `in_interview` of those have a result that stays the same when every recorded answer is scored, and changes only
    because the files ask different questions.
    """

    flows: list[Flow]
    largest_shifts: dict[str, float]
    table: Table
    moved: np.ndarray
    scored: tuple[dict[str, Column], dict[str, Column]]
    design: Design
    in_interview: int
    notes: list[str]

    def summary(self) -> str:
        taken = f", where {self.table.where}" if self.table.where else ""
        rows = f"{counted(len(self.moved), 'respondent')} in {data_name(self.table)}{taken}"
        asking = f" For {self.in_interview:,} of them, that is because the interview asks other questions."
        text = f"A result changes for {int(self.moved.sum()):,} of {rows}.{asking if self.in_interview else ''}"
        if found := _population_share(self.moved, self.design):
            shown = percent_with_interval(found.value, found.interval)
            text += f" {self.design.summary()} In the population a result changes for {shown}."
        return " ".join([text, *self.notes])

    def to_json(self) -> dict[str, Any]:
        counts = {"n": len(self.moved), "moved": int(self.moved.sum()), "in_interview": self.in_interview}
        figures = {"flows": self.flows, "largest_shifts": self.largest_shifts}
        return plain(counts | figures | {"share": _population_share(self.moved, self.design), "design": self.design})

    def rows(self) -> dict[str, object]:
        """The rows that move, with each result before and after."""
        taken = self.table.take(self.moved).to_arrow()
        columns: dict[str, object] = dict(zip(taken.column_names, taken.columns, strict=True))
        for side, scored in zip(("old", "new"), self.scored, strict=True):
            for name, column in scored.items():
                name = f"{side}_{name}"
                while name in columns:
                    name += "_"
                columns[name] = (column.texts() if column.labels else column.values)[self.moved]
        return columns


def _population_share(marked: np.ndarray, design: Design) -> Proportion | None:
    return None if design.plain else share(marked, design=design)


def classes_of(column: Column, is_alert: bool) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a list of its result's values in words, the last of which is the lack of one."""
    names = ["no", "yes"] if is_alert else list(column.labels or [NUMBER.words])
    places = column.values if is_alert or column.labels else 0
    return np.where(column.missing, len(names), places).astype(int), [*names, value_words(None, is_alert)]


def find_changed_rows(
    old: Rules, new: Rules, data: object, weight: str | None, cluster: str | None, **options: Unpack[DataOptions]
) -> ChangedRows:
    """Each result is from all of a row's answers and, if that leaves it the same, from those that are asked for."""
    table = read_table(data, inputs_of=[old.program, new.program], **options)
    refuse_unused_options(table, programs=[old.program, new.program])
    table, design, left_out = sampled_rows(table, weight, cluster)
    recorded = [(rules, Study.read(table, rules.program).recorded) for rules in (old, new)]
    asked = [(rules, as_interviewed(rules, answers)) for rules, answers in recorded]
    before, after = scored = [score_answers(rules.program, answers) for rules, answers in recorded]
    played = [] if asked == recorded else [score_answers(rules.program, answers) for rules, answers in asked]
    flows, shifts, (moved, by_asking) = list[Flow](), {}, np.zeros((2, len(table)), dtype=bool)
    for name in before:
        alerts = [any(alert.name == name for alert in rules.program.alerts) for rules in (old, new)]
        if played:
            as_recorded, as_asked = (_moves(was[name], now.get(name), *alerts)[0] for was, now in (scored, played))
            rows = _in_any(as_asked.values()) & ~_in_any(as_recorded.values())
            by_asking |= rows
            for side, later in zip(scored, played, strict=True):
                if name in side:
                    side[name] = replace(side[name], values=np.where(rows, later[name].values, side[name].values))
        moves, shifts[name] = _moves(before[name], after.get(name), *alerts)
        moved |= _in_any(moves.values())
        flows += [
            Flow(name, was, now, int(rows.sum()), alerts[0] and was == "yes", _population_share(rows, design))
            for (was, now), rows in moves.items()
        ]
    flows.sort(key=lambda flow: not flow.loses_alert)
    shifts, notes = {name: shift for name, shift in shifts.items() if shift}, [note.message for note in left_out]
    return ChangedRows(flows, shifts, table, moved, (before, after), design, int(by_asking.sum()), notes)


def _in_any(masks: Iterable[np.ndarray]) -> Any:
    return np.any(list(masks), axis=0)


def _moves(
    before: Column, after: Column | None, was_alert: bool, is_alert: bool
) -> tuple[dict[tuple[str, str], np.ndarray], float]:
    """The rows that go from each value of one result to another, and the most that a number shifts."""
    if after is None:
        lost = (before.values == 1) & was_alert
        return {("yes", REMOVED.words): lost} if lost.any() else {}, 0
    (sources, was), (targets, now), largest = classes_of(before, was_alert), classes_of(after, is_alert), 0.0
    if not (before.labels or after.labels or was_alert or is_alert):
        shift = np.nan_to_num(after.values - before.values)
        shift[abs(shift) <= TOLERANCE * np.maximum(1, np.nan_to_num(abs(before.values)))] = 0
        targets[shift > 0], targets[shift < 0] = len(now), len(now) + 1
        now, largest = [*now, HIGHER.words, LOWER.words], float(abs(shift).max())
    pairs = sources * len(now) + targets
    found = {(was[pair // len(now)], now[pair % len(now)]): pair for pair in np.unique(pairs)}
    return {(source, target): pairs == pair for (source, target), pair in found.items() if source != target}, largest
