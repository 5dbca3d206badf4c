"""Documents as text for a terminal."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from .document import Block, Code, Document, Heading, Plot, Table, Tree

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
INTERVAL = re.compile(r"(?<=\d) \((-?[\d.]+), (-?[\d.]+)\)$")
PROSE_WIDTH = 100
UNLIMITED = 10_000
# From roomy to tight: where text wraps, and whether intervals go under their values.
LAYOUTS = ((70, False), (50, False), (36, False), (36, True), (24, True))


def render(report: Document | Iterable[Block], width: int = UNLIMITED, bold: bool = False) -> str:
    blocks = [Heading(report.title), *report.blocks] if isinstance(report, Document) else report
    parts, prose = [], min(width, PROSE_WIDTH)
    for block in blocks:
        if isinstance(block, Plot | Tree) or (isinstance(block, Table) and block.page_only):
            continue
        if isinstance(block, Table):
            lines = [*(_wrapped(block.caption, prose) if block.caption else ()), *_fitted(block, width)]
        else:
            lines = _wrapped(block.text, UNLIMITED if isinstance(block, Code) else prose)
        text = "\n".join(line.rstrip() for line in lines)
        if isinstance(block, Heading):
            underline = ("-" if block.level > 2 else "=") * min(len(text), PROSE_WIDTH)
            text = f"\x1b[1m{text}\x1b[0m" if bold else f"{text}\n{underline}"
        parts.append(text + "\n")
    return "\n".join(parts)


def _width(line: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two and an accent none."""
    if line.isascii():
        return len(line)
    from rich.cells import cell_len

    return cell_len(line)


def _wrapped(text: str, width: int) -> list[str]:
    if len(text) <= width and text.isascii() and text.isprintable():
        return [text]
    lines = []
    for line in printable(text).expandtabs().split("\n"):
        if (cells := _width(line)) <= width:
            lines.append(line)
        else:
            lines += textwrap.wrap(line, max(width * len(line) // cells, 1), break_on_hyphens=False) or [""]
    return lines


def _fitted(table: Table, width: int) -> list[str]:
    """Figures are never cut short: a table that fits in no layout overflows."""
    lines = []
    for layout in LAYOUTS:
        if _width((lines := _table(table, *layout))[0]) <= width or width == UNLIMITED:
            break
    return lines


def _table(table: Table, text_width: int, stacked: bool) -> list[str]:
    """Laid out here, since rich takes ten times as long over a few hundred rows."""
    headings, columns = [], []
    for place, (name, numeric) in enumerate(zip(table.columns, table.numeric, strict=True)):
        heading = name.replace(" ", "\n") if stacked and numeric and len(name) > 11 else name
        texts = [INTERVAL.sub(_stack, row[place]) if stacked else row[place] for row in table.cells]
        top, *cells = _aligned([heading, *texts], numeric, text_width)
        headings.append(top[::-1])  # Headings of several lines stand on the rule.
        columns.append(cells)
    head = _side_by_side(headings)[::-1]
    rows = (line for row in zip(*columns, strict=True) for line in _side_by_side(row))
    return [*head, "─" * _width(head[0]), *rows]


def _aligned(texts: list[str], numeric: bool, text_width: int) -> list[list[str]]:
    """The lines of each cell in a column, all of one width."""
    cells = [_wrapped(text, UNLIMITED if numeric else text_width) for text in texts]
    width = max(_width(line) for lines in cells for line in lines)
    pad = str.rjust if numeric else str.ljust
    return [[pad(line, width + len(line) - _width(line)) for line in lines] for lines in cells]


def _side_by_side(cells: Sequence[list[str]]) -> list[str]:
    return [
        "  ".join(" " * _width(cell[0]) if part is None else part for part, cell in zip(parts, cells, strict=True))
        for parts in zip_longest(*cells)
    ]


def _stack(interval: re.Match[str]) -> str:
    """An interval on a line of its own, in few letters: (.60,.86)."""
    low, high = (re.sub(r"\b0\.", ".", f"{float(end):z.2f}") for end in interval.groups())
    return f"\n({low},{high})"


def printable(text: str) -> str:
    """Users' text cannot move the cursor or recolour the terminal."""
    return CONTROL.sub("\ufffd", text)
