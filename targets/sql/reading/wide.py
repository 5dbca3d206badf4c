"""The first layers for a wide table: a column of numbers for each input."""

from collections.abc import Sequence

from ....errors import InputError
from .. import quoting
from ..computing.duplicates import Recorded
from ..query import ROW
from . import ticks
from .scales import Reading, group_by_scale
from .sources import Slot, Source


class WideSource(Source):
    def own_column(self, slot: Slot) -> str:
        return quoting.identifier(self.dialect, self._column_of(slot))

    def _column_of(self, slot: Slot) -> str:
        place, *others = slot.places
        if others:
            raise InputError(f"--map gives {slot.name} several places, which only --long can read")
        return (quoting.column_name if slot.mapped else quoting.cased)(place, self.settings.case)

    def known_columns(self) -> list[str]:
        kept = [quoting.column_name(name, self.settings.case) for name in self.settings.keep]
        return list(dict.fromkeys([*kept, *map(self._column_of, self.slots)]))

    def read(self, table: str, recorded: Sequence[Recorded] = ()) -> None:
        stored = {slot: f"{ROW}.{self.own_column(slot)}" for slot in self.slots}
        reading = Reading(self.query, f"{table} {ROW}", {key: f"{ROW}.{key}" for key in self.keys})
        # A list of ticks needs its blank to be NULL, and a shared scale may mark it with a number.
        for scale in group_by_scale([slot for slot in self.slots if slot not in self.numeric and not slot.is_list]):
            self.columns |= reading.share({slot: stored[slot] for slot in scale})
        for slot in self.slots:
            if slot.column not in reading.done:
                reading.columns[slot.column] = self.decoded(slot, stored[slot])
                column = slot.decoder.column(slot.column)
                as_stored = slot in self.numeric and slot.decoder.keeps_numbers
                if as_stored and "{invalid}" not in self.dialect.real_column:
                    column = column._replace(marks=[])
                self.columns[slot.given] = column
        lists = {slot: ticks.Pieces(self.query, slot) for slot in self.slots if slot.is_list}
        reading.columns |= {each.column: each.marked(stored[slot]) for slot, each in lists.items()}
        reading.add()
        ticks.add_lists(self.query, list(lists.values()))
        states = {slot.given: each.state(slot.column) for slot, each in lists.items()}
        ticked = {choice: test for slot, each in lists.items() for choice, test in each.ticked(slot.column).items()}
        ticks.add_choices(self, states, ticked)
