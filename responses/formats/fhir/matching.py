"""A FHIR response leaves out what was not answered, so an item under another name would pass for a skipped one."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from ....compiler.ir.program import Input, Program
from ....compiler.site import Reader
from ....errors import InputError
from ....runtime.decoding import INVALID, decode
from ....words import shortened, some
from ...cells import distinct, is_blank, spell
from ...table import Stored, Table, key_of
from ..headers import is_number
from .responses import is_about_the_response

UNANSWERED = "unanswered"
_ALIKE = 0.6


class _Item:
    def __init__(self, column: Stored) -> None:
        self.name, self.wording = column.name, column.wording
        values, positions = distinct(column.cells)
        self.answers = [value for value in values if not is_blank(value)]
        self.answered = np.array([not is_blank(value) for value in values], bool)[positions]

    @cached_property
    def numeric(self) -> bool:
        return all(is_number(spell(answer)) for answer in self.answers)


def refuse_unmatched(
    program: Program, table: Table, positions: Mapping[Input, int | None], readers: Mapping[str, Reader]
) -> None:
    """Stop if responses lack an input, and in its place answer an unused item that could be it."""
    matched = {given: _Item(table.columns[at]) for given, at in positions.items() if at is not None}
    known = {key_of(named.name) for named in (*program.declared, *program.results)} | {"status"}
    unused = [
        _Item(column)
        for at, column in enumerate(table.columns)
        if at not in positions.values() and key_of(column.name) not in known
        if not is_about_the_response(column.name, table)
    ]
    begun = np.logical_or.reduce([np.zeros(len(table), bool), *(item.answered for item in matched.values())])
    for given in positions:
        mapped = table.options.columns_of(given.name)
        if mapped == (UNANSWERED,) or (mapped and given in matched):
            continue
        answered = matched[given].answered if given in matched else np.zeros(len(table), bool)
        fellows = {other: item for other, item in matched.items() if other.domain == given.domain and item.answers}
        suspects = [
            item.name
            for item in unused
            if (item.answered & begun).any() and not (item.answered & answered).any()
            if _could_be(given, item, readers[given.name], fellows, given in matched)
        ]
        if suspects:
            raise InputError(_message(table, given, suspects, given in matched))


def _could_be(given: Input, item: _Item, reader: Reader, fellows: Mapping[Input, _Item], seen: bool) -> bool:
    if given.wording and item.wording and _alike(given.wording, item.wording):
        return True
    if fellows and all(key_of(other.name) == key_of(own.name) for other, own in fellows.items()):
        theirs, ours = (re.fullmatch(r"(\D*)([0-9]{1,9})", key_of(name)) for name in (item.name, given.name))
        if theirs and ours and theirs[1] == ours[1] and int(theirs[2]) != int(ours[2]):
            return False  # PHQ3 is not PHQ2, where PHQ1 is PHQ1.
    if item.numeric and fellows and not any(fellow.numeric for fellow in fellows.values()):
        return False  # A total, among items that are answered in words.
    if any(decode(reader, answer) is not INVALID for answer in item.answers):
        return True
    # A bare code says nothing of its question.
    return not seen and not item.wording and any(re.fullmatch(r"\S*[0-9]\S*", spell(one)) for one in item.answers)


def _alike(ours: str, theirs: str) -> bool:
    ours, theirs = (" ".join(re.findall(r"\w+", text.casefold()))[:300] for text in (ours, theirs))
    contained = min(map(len, (ours, theirs))) >= 12 and (ours in theirs or theirs in ours)
    return contained or SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= _ALIKE


def _message(table: Table, given: Input, suspects: list[str], seen: bool) -> str:
    name = shortened(given.name)
    unused = f"{some(suspects)} {'is' if len(suspects) == 1 else 'are'} answered and not used"
    if seen:
        return (
            f"{table.name}: some responses have no {name}, while {unused} in them. If it is the same question, score "
            f"those responses apart (--where), with --map {name}=LINKID; if it is not, name {name}'s own item in --map"
        )
    return (
        f"{table.name} has no column for {name}, while {unused}. If that is {name}, say so with --map {name}=LINKID; "
        f"if nobody answered {name}, add --map {name}={UNANSWERED}"
    )
