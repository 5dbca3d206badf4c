"""A report as data. page.py makes HTML of its blocks, terminal.py makes text, and `plain` gives figures as JSON."""

from __future__ import annotations

import io
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any

from ..words import NOTHING, fixed, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..compiler.ir.program import Decision, Program
    from .tree_drawing import Count, Part

# Colours that stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#555555", "#b8ac00")


@dataclass
class Heading:
    text: str
    level: int = 2


@dataclass
class Text:
    text: str


@dataclass
class Code:
    text: str


@dataclass
class Table:
    """A cell is text, a number, None or a Proportion. With `page_only` the terminal leaves the table out."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    page_only: bool = field(default=False, repr=False)

    @cached_property
    def cells(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]

    @cached_property
    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so are set flush right."""
        columns = list(zip(*self.cells, strict=True)) or [("x",)] * len(self.columns)
        return [
            place > 0 and all(not text or (text[0] in "0123456789+-<." and "“" not in text) for text in column)
            for place, column in enumerate(columns)
        ]


@dataclass
class Plot:
    """`draw` is given matplotlib axes, and is called only when a page is written. `size` is in inches."""

    caption: str
    draw: Callable[[Axes], object]
    size: tuple[float, float] = (6.4, 4.0)

    def svg(self) -> str:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        style: Any = {
            "svg.fonttype": "none",
            "svg.hashsalt": self.caption,  # The same report gives the same bytes.
            "text.parse_math": False,  # A label with dollar signs stays text.
            "text.usetex": False,
            "font.size": 9.5,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
        drawing = io.StringIO()
        with rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The browser sets the text, in its own fonts.
            figure = Figure(figsize=self.size)
            axes = figure.add_subplot()
            axes.set_prop_cycle(color=COLOURS)
            self.draw(axes)
            unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            figure.savefig(drawing, format="svg", bbox_inches="tight", metadata=unsigned)
        return "<svg" + drawing.getvalue().partition("<svg")[2]


@dataclass
class Tree:
    """A decision, drawn only when a page is written. `count` has a column for each of `classes`, or just one."""

    program: Program
    decision: Decision
    count: Count | None = None
    classes: Sequence[str] = ()

    def parts(self) -> list[Part]:
        from .tree_drawing import draw

        return draw(self.program, self.decision, self.count)

    def colours(self) -> list[tuple[str, str]]:
        """Each class with its colour, if there are several and each can have its own."""
        return list(zip(self.classes, COLOURS, strict=False)) if 1 < len(self.classes) <= len(COLOURS) else []


Block = Heading | Text | Code | Table | Plot | Tree


@dataclass
class Document:
    title: str
    blocks: list[Block] = field(default_factory=list)

    def _repr_html_(self) -> str:
        return to_html(self, whole=False)


class Report(ABC):
    """A command's result: its figures as attributes, and the same as JSON, as a page or in a notebook."""

    @abstractmethod
    def document(self) -> Document: ...

    def to_json(self) -> dict[str, Any]:
        return plain_fields(self)

    def to_html(self) -> str:
        return to_html(self.document())

    def _repr_html_(self) -> str:
        return to_html(self.document(), whole=False)


def to_html(document: Document, whole: bool = True) -> str:
    """One page that loads nothing else, or with `whole` false a fragment for a notebook."""
    from .page import render_page

    return render_page(whole=whole, title=document.title, blocks=document.blocks)


def plain(value: Any) -> Any:
    """A value as JSON holds it: its own `to_json`, or else its parts, without fields that have `repr=False`."""
    if type(value) in (str, int, bool, NoneType):
        return value
    if type(value) is float:
        return value if math.isfinite(value) else None
    if hasattr(value, "to_json"):
        return value.to_json()
    if is_dataclass(value):
        return plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def plain_fields(record: Any) -> dict[str, Any]:
    return {part.name: plain(getattr(record, part.name)) for part in fields(record) if part.repr}


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return fixed(cell)
    if hasattr(cell, "interval"):
        return with_interval(cell.value, cell.interval)
    cell = plain(cell)
    if cell is None:
        return NOTHING
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return f"{cell:,}"
    return fixed(cell) if isinstance(cell, float) else str(cell)
