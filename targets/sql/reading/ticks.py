"""TICK ANY items. However they are stored, each gets a state: 1 with ticks, 0 if nothing applies, -1 if invalid.

A list is never split. Its text is put in lower case and each piece between two capital Xs, so `Food; bus` becomes
`XfoodX;XbusX`. A choice is then ticked if its piece is there, and the list is sound if no other piece is.
Words are taken out first, and what is left is tidied as numbers are, so that `12.0` is a code and `food.0` is not.
"""

import re
from collections.abc import Mapping, Sequence

from ....compiler.ir.program import Input
from ....compiler.site import stored_text
from .. import quoting
from ..answers import Column
from ..fragments import TEST, Sql, all_of, among, any_of, case
from ..query import Query
from .sources import INVALID_TICKS, Slot, Source, nothing_code

_SEPARATORS = ",;|"
_MOST_NESTED = 8  # REPLACEs in one expression.
_MARKING = [
    *((space, "  ") for space in "\t\r\n\xa0"),  # Two, so that none passes for the space inside a label.
    *((separator, f"X{separator}X") for separator in _SEPARATORS),
    *((f"X{' ' * width}", "X") for width in (8, 4, 2, 1)),
    *((f"{' ' * width}X", "X") for width in (8, 4, 2, 1)),
]
_ZERO = "XCX"  # Stands for the code 0 while the zeros before other codes are dropped.
_TIDYING = [(".000X", ".0X"), (".00X", ".0X"), (".0X", "X"), ("X+", "X"), ("X000", "X0"), ("X00", "X0")]
_TIDYING += [("X0X", _ZERO), ("X0", "X")]
_STAGES = {
    "pieces": "Each piece of a list of ticks, between two Xs.",
    "codes": "A list without the choices that are words, and its numbers without idle zeros.",
    "rest": "What is left of a list without its choices.",
}


def _marked(text: str) -> str:
    for old, new in _MARKING:
        text = text.replace(old, new)
    return f"X{text}X"


class Pieces:
    """The columns that tell what a stored list holds. `column` is its marked text, and `after` has each stage's."""

    def __init__(self, query: Query, slot: Slot) -> None:
        self.query, self.dialect, self.slot = query, query.dialect, slot
        self.column = self.rest = query.column(f"{slot.name}_text")
        self.after: dict[str, str] = {}
        self.words: dict[str, int | float] = {}
        self.numbers: dict[str, int | float] = {}
        self.hidden: list[tuple[str, str]] = []
        self.joined: list[tuple[str, str]] = []
        codes = slot.given.domain.values()
        for stored, code in sorted(slot.decoder.reader.listed.items(), key=lambda entry: -len(str(entry[0]))):
            if code is not None and isinstance(stored, str) and re.search(f"[{_SEPARATORS}]", stored):
                # A label that holds a separator is hidden from the marking, and put back unless it is a whole piece.
                name = f"C{len(self.hidden)}"
                self.hidden.append((stored, f"{name}C"))
                self.joined += [(f"X{name}CX", f"X{name}X"), (f"{name}C", _marked(stored)[1:-1])]
                self.words |= {f"X{name}X": code} if code in codes else {}
            elif code is not None and code in codes and stored != "":
                if isinstance(stored, str):
                    self.words[_marked(stored)] = code
                else:
                    self.numbers[f"X{stored_text(stored)}X" if stored else _ZERO] = code

    def marked(self, stored: str) -> str:
        dialect = self.dialect
        trim = "LTRIM(RTRIM({text}))" if dialect.bind else dialect.trim
        text = self.slot.decoder.folded(trim.format(text=dialect.text.format(x=stored)), also="cx")
        return quoting.concatenated(dialect, [self._text("X"), text, self._text("X")])

    def _text(self, text: str) -> str:
        return quoting.string(self.dialect, text)

    def replacements(self) -> dict[str, list[tuple[str, str]]]:
        return {
            "pieces": [*self.hidden, *_MARKING, *self.joined],
            "codes": [(old, "") for old in (*self.words, "XX")] + (_TIDYING if self.numbers else []),
            "rest": [(old, "") for old in (*self.numbers, *_SEPARATORS)],
        }

    def _holds(self, codes: Sequence[int | float]) -> Sql:
        return any_of(
            Sql(f"{self.dialect.position.format(t=self.after[stage], part=self._text(piece))} > 0", TEST)
            for stage, pieces in (("pieces", self.words), ("codes", self.numbers))
            for piece, code in pieces.items()
            if code in codes
        )

    def state(self, alone: str) -> str:
        """`alone` is the value as it is read if it is one choice."""
        domain = self.slot.given.domain
        nothing_else = Sql(self.dialect.is_blank.format(t=self.dialect.exact.format(t=self.rest)), TEST)
        sound = all_of([nothing_else, self._holds(domain.values())])
        arms = [(f"{alone} = {nothing_code(domain)}", "0"), (f"{alone} > {self.slot.decoder.invalid}", "1")]
        return case([*arms, (f"{alone} IS NULL", "NULL"), (sound.text, "1")], str(INVALID_TICKS))

    def ticked(self, alone: str) -> dict[Input, Sql]:
        item, is_list = self.slot.given, Sql(f"{alone} = {self.slot.decoder.invalid}", TEST)
        return {
            choice: any_of([Sql(f"{alone} = {code}", TEST), all_of([is_list, self._holds([code])])])
            for choice, code in zip(item.choices, item.domain.values(), strict=True)
        }


def add_lists(query: Query, lists: Sequence[Pieces]) -> None:
    """Add the layers that give each list's stages."""
    for stage, remark in _STAGES.items():
        waiting = {each: each.replacements()[stage] for each in lists}
        while waiting:
            columns = {}
            for each, pairs in waiting.items():
                text = each.rest
                for old, new in pairs[:_MOST_NESTED]:
                    text = (
                        f"REPLACE({text}, {quoting.string(query.dialect, old)}, {quoting.string(query.dialect, new)})"
                    )
                each.rest = each.after[stage] = query.column(f"{each.slot.name}_{stage}")
                columns[each.rest] = text
            query.extend("lists", remark, columns).fenced = True
            remark = ""
            waiting = {each: pairs[_MOST_NESTED:] for each, pairs in waiting.items() if pairs[_MOST_NESTED:]}


def add_choices(source: Source, states: Mapping[Input, str], ticked: Mapping[Input, Sql]) -> None:
    """Add each item's state and each choice's 0 or 1. `states` and `ticked` are for the items that are lists."""
    query, states, ticked = source.query, dict(states), dict(ticked)
    items = [given for given in source.inputs if given.choices]
    for item in (item for item in items if item not in states):
        boxes = [source.columns[choice].name for choice in item.choices]
        ticked |= {choice: Sql(f"{box} = 1", TEST) for choice, box in zip(item.choices, boxes, strict=True)}
        states[item] = _state_of_boxes(source, item)
    if not items:
        return
    names = {item: query.column(f"{item.name}_state") for item in items}
    remark = "Tick all that apply: 1 with ticks, 0 if nothing applies, -1 if invalid, and NULL if blank."
    query.extend("ticks", remark, {names[item]: states[item] for item in items}).fenced = True
    columns = {}
    for item, state in names.items():
        source.columns[item] = Column(state, marks=[INVALID_TICKS], whole=True, tidy=True)
        for choice in item.choices:
            name = query.column(choice.name)
            columns[name] = case([(ticked[choice].text, "1"), (f"{state} >= 0", "0")], state)
            source.columns[choice] = Column(name, marks=[INVALID_TICKS], whole=True, tidy=True)
    query.extend("choices", "A tick stands even beside something that is not understood.", columns).fenced = True


def _state_of_boxes(source: Source, item: Input) -> str:
    boxes = [source.columns[choice].name for choice in item.choices]
    none = source.none_boxes.get(item)
    others = [source.columns[none.given].name] if none else []
    junk = any_of(source.answer(given).invalid() for given in (*item.choices, *([none.given] if none else [])))
    some = among("1", boxes)
    clash = all_of([some, *(Sql(f"{box} = 1", TEST) for box in others)]) if none else junk
    nothing = all_of(Sql(f"{box} = {int(bool(none))}", TEST) for box in others or boxes)
    return case(
        [(any_of(dict.fromkeys([junk, clash])).text, str(INVALID_TICKS)), (some.text, "1"), (nothing.text, "0")], None
    )
