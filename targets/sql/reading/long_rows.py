"""Which rows and columns of a long table hold each input."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....compiler.ir.program import Program
from ....compiler.long_table import NO_ID, LongTable, refuse_partial_map, refuse_unnumbered_ids
from ....compiler.site import Site
from ....errors import InputError
from .. import quoting
from ..fragments import among, case
from ..query import ROW, Query
from ..settings import Settings
from . import times
from .sources import Slot, Source

_WHOLE_ID = re.compile("0|-?[1-9][0-9]{0,17}")
_OMOP_PERSON = "(gender|race|ethnicity)_(concept_id|source_value|source_concept_id)|(year|month|day)_of_birth"
# For a preset: its table of people, the column that joins it, and those of its columns that need no table's name.
_PEOPLE = {"omop": ("person", "person_id", _OMOP_PERSON), "pcornet": ("demographic", "patid", "sex|race|hispanic")}


class Period(NamedTuple):
    """The dates of --where. The quoted `column` is 1 in the rows within them."""

    column: str
    by_last_answer: bool


class LongRows(Source):
    """`rows` are the slots that have rows of their own, and `beside` gives the others' columns, as they were named."""

    def __init__(self, query: Query, program: Program, site: Site, settings: Settings, layout: LongTable) -> None:
        self.layout = layout
        super().__init__(query, program, site, settings)
        self.groups = list(self.keys)
        self.beside = {slot: layout.columns[slot.name] for slot in self.slots if slot.name in layout.columns}
        self.rows = [slot for slot in self.slots if slot not in self.beside]
        if not self.rows:
            raise InputError("this file uses no inputs that have rows, so --long has nothing to read")
        self.unasked = {slot.name for slot in self.rows if slot.places == (NO_ID,)}
        self.ids = self._ids()
        self.period: Period | None = None
        self.assessed_at = self.declared_name("assessed_at") if layout.when else ""
        if self.assessed_at.lower() in map(str.lower, self.keys):
            raise InputError("--when adds a column assessed_at, so --keep cannot have one")
        self.keys += filter(None, [layout.day and self.name(layout.day), self.assessed_at])

    def _numerable(self, slots: set[Slot]) -> set[Slot]:
        """One column holds every answer, so numbers can give all of them or none."""
        rows = {slot for slot in self.slots if slot.name not in self.layout.columns}
        return rows if rows <= slots else set()

    def _ids(self) -> dict[str, Slot]:
        """An unused item's id is listed too: one who answered only that must come out incomplete, not vanish."""
        layout, site = self.layout, self.site
        refuse_partial_map(
            layout, [given.name for given in self.inputs if given.name not in self.unasked], site.mapped - self.unasked
        )
        if both := [slot.name for slot in self.beside if slot.mapped or slot.is_list]:
            raise InputError(f"--column cannot give {both[0]}, which is a list of ticks or has an id from --map")
        by_name = not all(slot.mapped for slot in self.rows)
        unused = [given for given in self.program.declared if given.is_item and given not in self.inputs]
        others = [slot for given in unused if given.name not in layout.columns for slot in self.slots_of(given)]
        ids: dict[str, Slot] = {}
        for slot in [*self.rows, *(slot for slot in others if slot.mapped or by_name)]:
            lower = layout.preset == "redcap" and not slot.mapped  # REDCap has no capitals in field names.
            for each in [slot.name.lower()] if lower else slot.places:
                if slot.places == (NO_ID,):  # A self-test still tries the input.
                    ids |= {f"{NO_ID}_{len(ids)}": slot} if self.settings.self_test else {}
                elif ids.setdefault(each, slot) is not slot:
                    raise InputError(f"--map gives the id {each} to both {ids[each].name} and {slot.name}")
        refuse_unnumbered_ids(layout, {each: slot.name for each, slot in ids.items() if slot.places != (NO_ID,)})
        return ids

    def known_columns(self) -> list[str]:
        layout = self.layout
        own = [place for place in self.beside.values() if not self._of_person(place)]
        joining = [_PEOPLE[layout.preset][1]] if len(own) < len(self.beside) else []
        named = [*layout.keep, layout.item, *layout.values, layout.latest, *layout.times, layout.day, *own, *joining]
        return list(dict.fromkeys(quoting.column_name(name, self.settings.case) for name in named if name))

    def own_column(self, slot: Slot) -> str:
        return self.name(self.beside[slot]) if slot in self.beside else ""

    def wanted_rows(self) -> str:
        return self.has_id(list(self.ids))

    def has_id(self, ids: Sequence[str]) -> str:
        """Whole-number ids are compared without a cast where that can be done, so that an index can serve."""
        dialect, item = self.dialect, self.stored(self.layout.item)
        if dialect.id_forms and all(_WHOLE_ID.fullmatch(each) for each in self.ids):
            return among(item, [form.format(each) for each in ids for form in dialect.id_forms]).text
        return among(dialect.id_text.format(x=item), [quoting.string(dialect, each) for each in ids]).text

    def is_one_of(self, slots: Sequence[Slot]) -> str:
        return self.has_id([each for each, slot in self.ids.items() if slot in slots])

    def stored(self, column: str) -> str:
        return f"{ROW}.{self.name(column)}"

    def _of_person(self, place: str) -> str:
        """The column of the preset's table of people that `--column` names, if it does."""
        if self.layout.preset not in _PEOPLE or self.settings.self_test:
            return ""
        table, _, own = _PEOPLE[self.layout.preset]
        found = re.fullmatch(rf"{table}\.(.+)|({own})", place, re.IGNORECASE)
        return (found[1] or found[2]) if found else ""

    def stored_beside(self, slot: Slot) -> str:
        column = self._of_person(self.beside[slot])
        return f"people.{self.name(column)}" if column else self.stored(self.beside[slot])

    def joined(self, table: str) -> str:
        """The table, with that of its people if they are needed. That lies in the same schema."""
        if not any(map(self._of_person, self.beside.values())):
            return f"{table} {ROW}"
        name, key, _ = _PEOPLE[self.layout.preset]
        return f"{table} {ROW}\nLEFT JOIN {self.table(name)} people ON people.{self.name(key)} = {self.stored(key)}"

    def first_value(self, slot: Slot) -> str:
        first, *others = map(self.stored, self.layout.values)
        if slot not in self.numeric:
            return slot.decoder.from_anything(first, *others)
        # --numeric speaks of the first value column. Those after it are there because they hold text.
        number = slot.decoder.from_numbers(first)
        return case([(f"{first} IS NOT NULL", number)], slot.decoder.from_anything(*others)) if others else number

    def first_of(self, expression: Callable[[str], str]) -> str:
        *earlier, last = map(self.stored, self.layout.values)
        return case([(f"{column} IS NOT NULL", expression(column)) for column in earlier], expression(last))

    def by_slot(self, expression: Callable[[Slot], str], is_one_of: Callable[[list[Slot]], str]) -> str:
        """Each distinct expression once, for the rows of the slots that share it."""
        groups: dict[str, list[Slot]] = {}
        for slot in self.rows:
            groups.setdefault(expression(slot), []).append(slot)
        *others, last = sorted(groups, key=lambda text: len(groups[text]))
        return case([(is_one_of(groups[text]), text) for text in others], last)

    def time_text(self) -> str:
        return times.text_of(self.dialect, [*map(self.stored, self.layout.times)], self.layout.day_and_time)

    def is_whole(self, slot: Slot) -> bool:
        """Whether the column that holds a slot's values has a type of whole numbers."""
        return all(each.decoder.column("").whole for each in ([slot] if slot in self.beside else self.rows))
