"""The far cells of an .xlsx file, and its formulas that have no value, which the library gives as blanks."""

import html
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import IO
from xml.etree import ElementTree

from ..errors import InputError
from .binary import Formulas
from .extent import column_letters, refuse_far_cell

_CHUNK, _TAIL = 1 << 22, 1 << 14

_PLACE = re.compile(rb"""\br=["']([A-Z]{1,3})([0-9]{1,9})["']""")
_FILLED_CELL = rb"""r=["']%s[^<>/]*+>\s*+<(?!/)"""
_FORMULA_TAG = re.compile(rb"f(?<=[<:]f)[ >]")  # It starts at the rare letter, which is the quickest to find.
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b(?P<attributes>[^<>]*)>\s*<(?:\w+:)?f\b[^<>]*?(?:/>|>(?P<formula>[^<]*)</(?:\w+:)?f>)\s*"
    rb"(?P<stored><(?:\w+:)?(?:v|is)\b[^<>]*>(?P<value>[^<]*))?"
)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _widest(chunk: bytes, width: int) -> int:
    """The last column that is filled, here or before. Only cells beyond `width` are matched, as those are few."""
    last = column_letters(width)
    as_long = [f"{last[:at]}(?![A-{letter}])[A-Z]{{{len(last) - at}}}" for at, letter in enumerate(last)]
    beyond = "|".join([*as_long, *(f"[A-Z]{{{length}}}" for length in range(len(last) + 1, 4))])
    letters = set(re.findall(_FILLED_CELL % f"({beyond})[0-9]".encode(), chunk))
    return max([width, *map(_column_number, letters)])


def _reach(chunk: bytes, height: int, width: int) -> tuple[int, int]:
    """The last row and column that are filled, here or before."""
    # Rows come in order, so the end of a chunk nearly always shows its last.
    cell = _FILLED_CELL % b"[A-Z]{1,3}([0-9]{1,9})"
    rows = re.findall(cell, chunk[-_TAIL:]) or re.findall(cell, chunk)
    return max([height, *map(int, rows)]), _widest(chunk, _widest(chunk[-_TAIL:], width))


class Sheets:
    """They are looked through one at a time, as the library loads them."""

    def __init__(self, open_part: Callable[[str], IO[bytes]], name: str) -> None:
        self.name, self._open = name, open_part
        self._parts: dict[str, str] = {}
        links = ElementTree.parse(self._open("xl/_rels/workbook.xml.rels")).getroot()
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        book = ElementTree.parse(self._open("xl/workbook.xml"))
        for sheet in book.iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            self._parts[sheet.get("name", "")] = posixpath.normpath(targets.get(link, "")).lstrip("/")
        self._to_calculate = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind(".//{*}calcPr"))

    def _chunks(self, title: str) -> Iterator[bytes]:
        """The sheet's XML, cut between rows."""
        with self._open(self._parts[title]) as part:
            held = b""
            while more := part.read(max(_CHUNK, len(held))):
                whole, end, held = (held + more).rpartition(b"row>")
                yield whole + end
            yield held

    def unvalued(self, title: str) -> Formulas:
        """A sheet with a far cell is refused."""
        height = width = filled = 0
        unvalued: Formulas = {}
        zeros: Formulas | None = {} if self._to_calculate else None
        for chunk in self._chunks(title):
            filled += (chunk.count(b"</v>") or chunk.count(b":v>") // 2) + chunk.count(b"</is>")
            height, width = _reach(chunk, height, width)
            for cell in _FORMULA.finditer(chunk) if _FORMULA_TAG.search(chunk) else ():
                is_empty_text = cell["stored"] and re.search(rb"""\bt=["'](?:str|inlineStr)""", cell["attributes"])
                if not cell["value"] and not is_empty_text:
                    unvalued[self._place(cell)] = _formula(cell)
                elif cell["value"] != b"0":
                    zeros = None
                elif zeros is not None:
                    zeros[self._place(cell)] = _formula(cell)
        refuse_far_cell(self.name, title, height, width, filled)
        # XlsxWriter, and so pandas, stores 0 for every formula, and asks for the workbook to be calculated on opening.
        return unvalued | (zeros or {})

    def _place(self, cell: re.Match[bytes]) -> tuple[int, int]:
        place = _PLACE.search(cell["attributes"])
        if place is None:
            raise InputError(f"{self.name} has a formula with no stored value: open it and save it again")
        return int(place[2]) - 1, _column_number(place[1]) - 1


def _formula(cell: re.Match[bytes]) -> str:
    return "=" + (html.unescape((cell["formula"] or b"").decode(errors="replace")) or "(a formula)")
