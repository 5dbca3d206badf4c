"""The far cells of an OpenDocument workbook, and its formulas that have no value."""

from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from .binary import Formulas
from .extent import refuse_far_cell

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def unvalued_in_ods(content: IO[bytes], name: str) -> Iterator[tuple[str, Formulas]]:
    formulas: Formulas = {}
    row = column = height = width = filled = 0
    in_use = False
    for _, element in ElementTree.iterparse(content):
        kind = element.tag.removeprefix(_TABLE)
        if kind in ("table-cell", "covered-table-cell"):
            has_value = len(element) or any(key.startswith(_OFFICE) for key in element.attrib)
            if (formula := element.get(f"{_TABLE}formula")) and not has_value:
                formulas[row, column] = "=" + formula.partition("=")[2]
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if formula or has_value:
                in_use, width, filled = True, max(width, column), filled + 1
        elif kind == "table-row":
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            height, column, in_use = row if in_use else height, 0, False
            element.clear()
        elif kind == "table":
            title = element.get(f"{_TABLE}name", "")
            refuse_far_cell(name, title, height, width, filled)
            yield title, formulas
            formulas = {}
            row = height = width = filled = 0
