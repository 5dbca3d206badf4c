"""Documents as text for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .document import Block, Code, Document, Heading, Plot, Table, Tree

if TYPE_CHECKING:
    import rich.table

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
INTERVAL = re.compile(r"(?<=\d) \((-?[\d.]+), (-?[\d.]+)\)$")
PROSE_WIDTH = 100
UNLIMITED = 10_000
# From roomy to tight: where text wraps, and whether intervals go under their values.
LAYOUTS = ((70, False), (50, False), (36, False), (36, True), (24, True))


def render(report: Document | Iterable[Block], width: int = UNLIMITED, bold: bool = False) -> str:
    from rich.console import Console

    blocks = [Heading(report.title), *report.blocks] if isinstance(report, Document) else report
    console = Console(width=UNLIMITED, markup=False, emoji=False, highlight=False, color_system=None)
    parts = []
    for block in blocks:
        if isinstance(block, Plot | Tree) or (isinstance(block, Table) and block.page_only):
            continue
        with console.capture() as captured:
            if isinstance(block, Table):
                if block.caption:
                    console.print(printable(block.caption), width=min(width, PROSE_WIDTH))
                # Figures are never cut short: a table that fits in no layout overflows.
                tables = (_table(block, *layout) for layout in LAYOUTS)
                fitting = (one for one in tables if width == UNLIMITED or console.measure(one).maximum <= width)
                console.print(next(fitting, None) or _table(block, *LAYOUTS[-1]))
            else:
                console.print(printable(block.text), width=None if isinstance(block, Code) else min(width, PROSE_WIDTH))
        text = "\n".join(line.rstrip() for line in captured.get().splitlines())
        if isinstance(block, Heading):
            underline = ("-" if block.level > 2 else "=") * min(len(text), PROSE_WIDTH)
            text = f"\x1b[1m{text}\x1b[0m" if bold else f"{text}\n{underline}"
        parts.append(text + "\n")
    return "\n".join(parts)


def _table(table: Table, text_width: int, stacked: bool) -> rich.table.Table:
    import rich.box
    import rich.table

    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, numeric in zip(table.columns, table.numeric, strict=True):
        heading = printable(name).replace(" ", "\n") if stacked and numeric and len(name) > 11 else printable(name)
        widest = None if numeric else text_width
        drawn.add_column(heading, justify="right" if numeric else "left", max_width=widest, overflow="fold")
    for row in table.cells:
        drawn.add_row(*(printable(INTERVAL.sub(_stack, text) if stacked else text) for text in row))
    return drawn


def _stack(interval: re.Match[str]) -> str:
    """An interval on a line of its own, in few letters: (.60,.86)."""
    low, high = (re.sub(r"\b0\.", ".", f"{float(end):z.2f}") for end in interval.groups())
    return f"\n({low},{high})"


def printable(text: str) -> str:
    """Users' text cannot move the cursor or recolour the terminal."""
    return CONTROL.sub("\ufffd", text)
