"""What wide and long tables share: the names of their columns, and where and how each input is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....compiler.ir.program import Domain, Input, Program
from ....compiler.site import BOX_READER, Reader, Site, box_name
from ....runtime.ticks import NOTHING_APPLIES
from .. import dbt, quoting
from ..answers import Answer, Column, invalid_mark
from ..computing.duplicates import Recorded
from ..query import Query
from ..settings import Settings
from .decoding import Decoder

INVALID_TICKS = -1
BOX = Domain("whole", 0, 1)


@dataclass(eq=False)
class Slot:
    """One stored value of a questionnaire: an input's, or that of one box of a TICK ANY item.

    `places` are its column or its ids, as the options give them, and `column` is its quoted name once it is read.
    """

    name: str
    given: Input
    places: tuple[str, ...]
    mapped: bool
    decoder: Decoder
    column: str

    @property
    def is_list(self) -> bool:
        return bool(self.given.choices)

    @property
    def invalid(self) -> int | float:
        """The mark of an invalid value, once it is read. A list of ticks is then a state."""
        return INVALID_TICKS if self.is_list else self.decoder.invalid


class Source:
    """`keys` are the quoted names of the columns that go before the results, and `columns` the inputs once read."""

    def __init__(self, query: Query, program: Program, site: Site, settings: Settings) -> None:
        self.query, self.program, self.site, self.settings, self.dialect = query, program, site, settings, query.dialect
        self.inputs = [given for given in program.inputs if not given.tick]
        self.keys = list(dict.fromkeys(map(self.name, settings.keep)))
        self.columns: dict[Input, Column] = {}
        self.none_boxes: dict[Input, Slot] = {}
        self.also_carried: list[str] = []  # What a --where has yet to read, or has worked out.
        self.slots = [slot for given in self.inputs for slot in self.slots_of(given)]
        # Those that numbers can answer, and those that --numeric therefore speaks of.
        self.numerable = self._numerable({s for s in self.slots if s.decoder.takes_numbers and not s.is_list})
        self.numeric = self.numerable if settings.numeric else set[Slot]()
        for slot in self.numeric:  # Stored numbers are tested where they lie.
            slot.decoder = replace(slot.decoder, sparing=True)

    def _numerable(self, slots: set[Slot]) -> set[Slot]:
        return slots

    def read(self, table: str, recorded: Sequence[Recorded] = ()) -> None:
        """Add the layers that give one row a questionnaire, with `keys` and `columns`."""
        raise NotImplementedError

    def known_columns(self) -> list[str]:
        """Every column of the table that is read, unquoted."""
        raise NotImplementedError

    def carried(self) -> list[str]:
        """The quoted names of all that a layer must pass on from the table."""
        known = [quoting.identifier(self.dialect, name) for name in self.known_columns()]
        return list(dict.fromkeys([*known, *self.also_carried]))

    def own_column(self, slot: Slot) -> str:
        """The quoted name of the table's column for a slot, or nothing if it has rows instead."""
        raise NotImplementedError

    def wanted_rows(self) -> str:
        """A test that leaves out the rows that cannot matter."""
        return ""

    def name(self, given: str) -> str:
        return quoting.identifier(self.dialect, quoting.column_name(given, self.settings.case))

    def declared_name(self, name: str) -> str:
        """For a name that comes from the rule file, where quotes are part of it."""
        return quoting.identifier(self.dialect, quoting.cased(name, self.settings.case))

    def table(self, beside: str = "") -> str:
        """The table to read or, with `beside`, the one of that name in the same schema."""
        case = "exact" if self.settings.dbt else self.settings.case
        *schema, name = quoting.table_parts(self.settings.table, case)
        parts = [*schema, quoting.cased(beside, case) or name]
        if self.settings.dbt:
            return dbt.reference(parts)
        return ".".join(quoting.identifier(self.dialect, part) for part in parts)

    def answer(self, given: Input) -> Answer:
        return Answer(self.dialect, self.columns[given], given.domain)

    def slots_of(self, given: Input) -> list[Slot]:
        site, boxes = self.site, self.site.choice_columns(given)
        if boxes is None:
            reader = _without_words_for_codes(site.readers[given.name], given.domain)
            return [self._slot(given.name, given, site.columns[given.name], given.name in site.mapped, reader)]
        slots = [
            self._slot(box_name(given.name, given.domain, code), choice, places, True, BOX_READER)
            for code, (choice, places) in zip(given.domain.values(), boxes.items(), strict=True)
        ]
        if places := site.none_columns(given):
            box = Input(box_name(given.name, given.domain, None), BOX, None, False, given.span)
            slots.append(self.none_boxes.setdefault(given, self._slot(box.name, box, places, True, BOX_READER)))
        return slots

    def _slot(self, name: str, given: Input, places: tuple[str, ...], mapped: bool, reader: Reader) -> Slot:
        mark = invalid_mark(given.domain, reader.listed)
        decoder = Decoder(self.dialect, reader, given.domain, mark, strict=bool(self.settings.long))
        return Slot(name, given, places, mapped, decoder, self.query.column(name))

    def decoded(self, slot: Slot, stored: str) -> str:
        return slot.decoder.from_numbers(stored) if slot in self.numeric else slot.decoder.from_anything(stored)


def nothing_code(domain: Domain) -> int:
    """What a TICK ANY item's OR label is read as."""
    return int(domain.high) + 1


def _without_words_for_codes(reader: Reader, domain: Domain) -> Reader:
    if not domain.tick_any:
        return reader
    listed = {
        stored: nothing_code(domain) if code == NOTHING_APPLIES else code for stored, code in reader.listed.items()
    }
    return reader._replace(listed=listed)
