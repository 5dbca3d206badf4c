"""Gathers a long table's rows into one row a questionnaire.

Each aggregate costs a test for each row. So many inputs are gathered in two stages: first by their position in a
block of a few, and then block by block.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ....compiler.ir.program import Input
from .. import quoting
from ..answers import Answer, Column
from ..computing.duplicates import Recorded
from ..computing.expressions import Printer
from ..fragments import OR, TEST, Sql, all_of, among, any_of, case
from ..query import Select
from . import ticks
from .long_rows import LongRows
from .sources import Slot

_MOST_IN_ONE_STAGE = 24


class _Summary(NamedTuple):
    """An aggregate of `value` over the rows of a slot, or of a questionnaire, that pass any `test`.

    With no `function` it is the value on which they agree, or else the slot's invalid mark.
    """

    slot: Slot | None
    function: str
    value: str
    test: str = ""


class Pivot:
    """The source fills in `values`, the column that each slot is read from, and with --when `number` and `time`."""

    def __init__(self, source: LongRows, recorded: Sequence[Recorded]) -> None:
        self.source, self.query, self.dialect, self.recorded = source, source.query, source.dialect, recorded
        self.groups = list(source.groups)
        self.values: dict[Slot, str] = {}
        self.ticked: dict[Input, Sql] = {}
        self.number = self.time = self.is_last = ""
        self.spoiling: dict[str, list[Slot]] = {}  # Columns that are 1 where these slots are not of one whole form.
        rows = source.rows
        self.size = round(math.sqrt(len(rows) / 2)) if len(rows) > _MOST_IN_ONE_STAGE else len(rows)
        self.places = [
            self.query.column(name) for name in (["block", "position"] if self.size < len(rows) else ["item"])
        ]
        self.at = {slot: (at // self.size + 1, at % self.size + 1)[-len(self.places) :] for at, slot in enumerate(rows)}

    def numbering(self) -> dict[str, str]:
        """The columns that tell a row's slot from its id."""
        columns = {}
        for level, name in enumerate(self.places):
            slots: dict[int, list[Slot]] = {}
            for slot, at in self.at.items():
                slots.setdefault(at[level], []).append(slot)
            names = {at: f" /* {own[0].column[1:-1]} */" * (len(own) == 1) for at, own in slots.items()}
            columns[name] = case([(self.source.is_one_of(slots[at]), f"{at}{names[at]}") for at in slots], None)
        return columns

    def is_one_of(self, slots: Sequence[Slot]) -> Sql:
        blocks: dict[tuple[int, ...], list[str]] = {}
        for slot in slots:
            blocks.setdefault(self.at[slot][:-1], []).append(str(self.at[slot][-1]))
        return any_of(
            all_of([*(Sql(f"{self.places[0]} = {at}", TEST) for at in block), among(self.places[-1], positions)])
            for block, positions in blocks.items()
        )

    def add(self) -> None:
        source, query = self.source, self.query
        source.columns |= {slot.given: self._column(slot, slot.column) for slot in source.slots}
        summaries, slots = dict[str, _Summary](), {slot.given: slot for slot in source.slots}
        for each in self.recorded:
            name, slot = query.column(each.summary.name), slots[each.of]
            summaries[name] = _Summary(slot, each.function, self._recorded(each, slot))
            flag = Column(name, whole=True, tidy=True, marks=[-1])
            source.columns[each.summary] = flag if each.test else self._column(slot, name)
        ticked = {choice: query.column(f"{choice.name}_ticked") for choice in self.ticked}
        for choice, name in ticked.items():
            summaries[name] = _Summary(slots[choice.declared], "MAX", case([(self.ticked[choice].text, "1")], None))
        # Where a blank is an answer, so is the lack of a row. A missing code is not.
        filled = [slot for slot in source.rows if slot.decoder.reader.listed[""] is not None and not slot.is_list]
        has_row = {slot: query.column(f"{slot.name}_has_row") for slot in filled}
        nobody = self._gather(summaries | {name: _Summary(slot, "MAX", "1") for slot, name in has_row.items()})
        self._settle(summaries, has_row, nobody)
        states = {slot.given: slot.column for slot in source.rows if slot.is_list}
        ticks.add_choices(source, states, {choice: Sql(f"{name} = 1", TEST) for choice, name in ticked.items()})

    def _column(self, slot: Slot, name: str) -> Column:
        column, whole = slot.decoder.column(name), self.source.is_whole(slot)
        return column._replace(missing=[], whole=whole and column.whole)

    def _mark(self, slot: Slot) -> str:
        return quoting.number(self.dialect, slot.invalid)

    def _recorded(self, each: Recorded, slot: Slot) -> str:
        value = self.values[slot]
        answer = Answer(self.dialect, self._column(slot, value), slot.given.domain)
        if each.test is not None:
            test = Printer(self.dialect, {slot.given: answer}, [each.test]).test(each.test)
            return case([(f"{value} IS NULL", "NULL"), (test.text, "1")], "0")
        if answer.tidy or each.function == "MAX":
            return value
        return case([(answer.answered().text, value), (f"{value} IS NOT NULL", self._mark(slot))], None)

    def _aggregate(self, function: str, test: str, value: str) -> str:
        return (
            self.dialect.filtered.format(function=function, test=test, value=value) if test else f"{function}({value})"
        )

    def _summed_up(self, summary: _Summary, test: str) -> str:
        slot, function, value, _ = summary
        if function or slot is None:
            return self._aggregate(function, test, value)
        least, most = (self._aggregate(function, test, value) for function in ("MIN", "MAX"))
        return f"CASE WHEN {least} < {most} THEN {self._mark(slot)}\n  ELSE {most} END"

    def _in_one_stage(self, summary: _Summary) -> str:
        return self._summed_up(
            summary, self.is_one_of([summary.slot]).text if summary.slot in self.at else summary.test
        )

    def _gather(self, summaries: dict[str, _Summary]) -> str:
        """Add the layers that group the rows, and give the name of the column that marks those of nobody."""
        source, query, dialect, period = self.source, self.query, self.dialect, self.source.period
        groups = [*self.groups, *filter(None, [self.number])]
        shown = {key: _Summary(None, "MAX", key) for key in [*source.keys, *self.spoiling] if key not in groups}
        if self.number:
            shown[source.assessed_at] = _Summary(None, "MAX", self.time, self.is_last)
        if period:
            shown[period.column] = _Summary(None, "MAX", period.column, self.is_last if period.by_last_answer else "")
        every = shown | {slot.column: _Summary(slot, "", self.values[slot]) for slot in source.slots} | summaries
        if len(self.places) > 1:
            columns = self._add_blocks(groups, every)
        else:
            columns = {name: self._in_one_stage(summary) for name, summary in every.items()}
        nobody = query.column("nobody")
        texts = [f"LTRIM({dialect.shown.format(x=key)})" for key in source.groups]
        blank = all_of(Sql(dialect.is_blank.format(t=text), TEST) for text in texts)
        columns = {name: name for name in groups} | {nobody: case([(blank.text, "1")], "0")} | columns
        remark = "One row a questionnaire. Duplicates that differ are invalid."
        query.start("gathered", remark, Select(columns, query.last, group_by=groups))
        return nobody

    def _add_blocks(self, groups: list[str], summaries: dict[str, _Summary]) -> dict[str, str]:
        """Add the first stage, and give the aggregates of the second. A column serves one position in every block."""
        query, (block, position), value = self.query, self.places, self.values[self.source.rows[0]]
        first, second, shared = {name: name for name in [*groups, block]}, {}, dict[str, str]()
        for name, summary in summaries.items():
            if summary.slot in self.at and summary.value == value:
                own_block, at = self.at[summary.slot]
                aggregate = self._summed_up(summary, f"{position} = {at}")
                if aggregate not in shared:
                    shared[aggregate] = query.column(f"{summary.function.lower() or 'answer'}_{at}")
                    first[shared[aggregate]] = aggregate
                second[name] = self._aggregate("MAX", f"{block} = {own_block}", shared[aggregate])
            else:
                first[name], second[name] = (
                    self._in_one_stage(summary),
                    self._summed_up(summary._replace(value=name), ""),
                )
        remark = "One row for each block of inputs, which is quicker than to test each row for every input."
        query.start("blocks", remark, Select(first, query.last, group_by=[*groups, block]))
        return second

    def _untimed(self, function: str, column: str) -> str:
        """Of the answers with no time, in the row that gathered them."""
        aggregate = self._aggregate(function, f"{self.number} IS NULL", column)
        return f"{aggregate} OVER (PARTITION BY {', '.join(self.groups)})"

    def _settle(self, summaries: dict[str, _Summary], has_row: dict[Slot, str], nobody: str) -> None:
        source, query = self.source, self.query
        columns = {key: key for key in source.keys}
        for slot in source.slots:
            spoilt = [Sql(f"{nobody} = 1", TEST)]
            if self.number and slot in self.at:
                spoilt.append(Sql(f"{self._untimed('COUNT', slot.column)} > 0", TEST))
            for column in (column for column, slots in self.spoiling.items() if slot in slots):
                spoilt.append(all_of([Sql(f"{column} = 1", TEST), Sql(f"{slot.column} IS NOT NULL", TEST)]))
            arms = [(any_of(spoilt).text, self._mark(slot))]
            if slot in has_row:
                arms.append((f"{has_row[slot]} IS NULL", str(slot.decoder.reader.listed[""])))
            columns[slot.column] = case(arms, slot.column)
        for name, (slot, function, _, _) in summaries.items():
            assert slot is not None
            arms = [(f"{nobody} = 1", "NULL")]
            if self.number and slot in self.at:
                other = self._untimed(function, name)
                arms.append((f"{name} IS NULL OR {other} {'<' if function == 'MIN' else '>'} {name}", other))
            columns[name] = case(arms, name)
        remark = "Rows that name nobody are invalid."
        remark += " So are answers that are not of one whole form." if self.spoiling else ""
        taken = [Sql(f"{source.period.column} = 1", TEST)] if source.period else []
        if not self.number:
            where = taken[0].text if taken else ""
            query.start("answers", remark, Select(columns, query.last, where=where, fenced=True))
            return
        remark += " So is an answer with no time, in each questionnaire that it may belong to."
        timed = query.column("timed")
        columns |= {name: name for name in [self.number, *source.also_carried]}
        columns[timed] = f"COUNT({self.number}) OVER (PARTITION BY {', '.join(self.groups)})"
        query.start("settled", remark, Select(columns, query.last))
        taken.append(Sql(f"{self.number} IS NOT NULL OR {timed} = 0", OR))
        query.extend("answers", "", {}, where=all_of(taken).text)
