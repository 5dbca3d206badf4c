"""The first layers for a long table: its rows as numbers, each with its questionnaire. pivot.py then gathers them."""

from collections.abc import Sequence

from ..answers import Answer, Column
from ..computing.duplicates import Recorded
from ..fragments import FALSE, case
from ..query import ROW, Select
from . import ticks
from .clock import Clock
from .long_rows import LongRows
from .pivot import Pivot
from .sources import Slot


class LongSource(LongRows):
    def read(self, table: str, recorded: Sequence[Recorded] = ()) -> None:
        query, layout, dialect = self.query, self.layout, self.dialect
        pivot = Pivot(self, recorded)
        columns = {key: f"{ROW}.{key}" for key in self.keys if key != self.assessed_at}
        for key in self.groups if dialect.exact_key else ():
            pivot.groups.append(query.column("exact_key"))
            columns[pivot.groups[-1]] = (dialect.exact_key or "").format(x=f"{ROW}.{key}")
        columns |= pivot.numbering() | {name: f"{ROW}.{name}" for name in self.also_carried}
        value = query.column("value")
        columns[value] = self.by_slot(self.first_value, self.is_one_of)
        columns |= {slot.column: self.decoded(slot, self.stored_beside(slot)) for slot in self.beside}
        lists = {slot: ticks.Pieces(query, slot) for slot in self.rows if slot.is_list}
        for slot, each in lists.items():
            columns[each.column] = case([(self.is_one_of([slot]), self.first_of(each.marked))], None)
        clock = Clock(self)
        remark = (
            "The answers' rows. A value is NULL if it is blank, and no answer's code, such as -1, if it is invalid."
        )
        select = Select(columns | clock.stored, self.joined(table), where=self.wanted_rows(), fenced=True)
        query.start("rows", remark, select, dialect.pivot_fence)
        ticks.add_lists(query, list(lists.values()))

        def answer(slot: Slot) -> str:
            return lists[slot].state(value) if slot in lists else self._without_missing(slot, value)

        read = {value: self.by_slot(answer, lambda slots: pivot.is_one_of(slots).text)}
        read |= {slot.column: self._without_missing(slot, slot.column) for slot in self.beside}
        renamed = {old: query.column("answer") for old, new in read.items() if new != old}
        if added := {renamed[old]: read[old] for old in renamed} | clock.instants:
            query.start("read", clock.remark, Select(added, query.last, query.last, fenced=True), dialect.pivot_fence)
        pivot.values = {slot: renamed.get(slot.column, slot.column) for slot in self.beside}
        pivot.ticked = {choice: test for each in lists.values() for choice, test in each.ticked(value).items()}
        alone, value = value, renamed.get(value, value)
        if layout.when:
            clock.add_questionnaires(pivot)
        if layout.latest:
            value = clock.add_latest(pivot, value, alone, list(lists))
        if layout.latest and len(items := layout.sitting_items(self.inputs)) > 1:
            clock.add_sittings(pivot, [slot for slot in self.rows if slot.given in items])
        if self.period and not self.period.by_last_answer:
            clock.add_cuts(pivot, self.period.column)
        pivot.values |= dict.fromkeys(self.rows, value)
        pivot.add()

    def _without_missing(self, slot: Slot, value: str) -> str:
        """Missing codes are taken out before duplicates are compared."""
        if not slot.decoder.keeps_numbers and not slot.decoder.missing:
            return value
        column = Column(value, slot.decoder.missing, whole=self.is_whole(slot))
        missing = Answer(self.dialect, column, slot.given.domain).stands_for_missing()
        return case([] if missing == FALSE else [(missing.text, "NULL")], value)
