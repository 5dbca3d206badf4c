"""What `shorten` returns."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ....documents.document import Block, Code, Document, Heading, Plot, Report, Table, Text, plain, plain_fields
from ....evaluation.statistics.differences import Difference, difference_blocks
from ....evaluation.statistics.metrics import Proportion
from ....words import percent
from ...outcome_rates import share_text
from ..search.problem import Array
from .curves import TradeCurves
from .figures import Figures, JointFigures, ScoreFigures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ....rules import Rules


@dataclass
class Subgroups:
    """The held-out figures in each group of one column, and the groups' differences."""

    column: str
    groups: dict[str, Figures | ScoreFigures | JointFigures]
    differences: list[Difference]

    def blocks(self) -> list[Block]:
        rows, heading = [], "Error"
        for name, figures in self.groups.items():
            if isinstance(figures, ScoreFigures):
                heading, error = "Mean absolute error", str(figures.mae)
            else:
                error = share_text(figures.error, counts=False) if figures.error.total else "-"
            rows.append([name, figures.n, f"{figures.mean_questions:.2f}", error])
        table = Table(["Group", "Rows", "Questions", heading], rows, f"Held-out figures by {self.column}")
        return [table, *difference_blocks(self.differences, self.column)]


@dataclass
class Shortening(Report):
    """The short form in `rules`, and its figures on the rows `held_out` of the table. With no data there are none.

    `result` names all the `results` in words.
    `alerts` has, for each alert, how many of the respondents who raise it on the full form raise it here.
    `reading_notes` are about the table, and may quote it, so they stay out of the file.
    """

    rules: Rules = field(repr=False)
    result: str
    results: list[str] = field(repr=False)
    figures: Figures | ScoreFigures | JointFigures | None = None
    alerts: dict[str, Proportion] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    reading_notes: list[str] = field(default_factory=list)
    training_rows: int = 0
    left_out: int = 0
    recommended: bool = False
    label: str | None = None
    full_sum_error: float | None = None
    subgroups: list[Subgroups] = field(default_factory=list, repr=False)
    data: str = ""
    comparison: TradeCurves | None = field(default=None, repr=False)
    held_out: Array = field(default_factory=lambda: np.zeros(0, dtype=int), repr=False)

    @property
    def chosen(self) -> str:
        return "recommended" if self.recommended else "chosen"

    def lines(self) -> list[str]:
        return [line for part in self.paragraphs() for line in part]

    def paragraphs(self) -> tuple[list[str], list[str], list[str]]:
        """The summary that heads the file: sentences, the figures in columns, and more sentences."""
        if self.figures is None:
            return [f"Written by rulescore shorten for {self.result}."], [], self.notes
        against = f"the column {self.label}" if self.label else f"the full form's {self.result}"
        left_out = f"; {self.left_out:,} rows that could not be used were left out" if self.left_out else ""
        opening = [
            f"Learned by rulescore shorten from {self.training_rows:,} respondents{left_out}.",
            f"On {self.figures.n:,} others, against {against}, with 95% intervals:",
        ]
        lines = []
        if self.full_sum_error is not None:
            lines.append(
                f"The sum of all the items, at its best cut, errs in {percent(self.full_sum_error, 2)} of them."
            )
        for name, raised in self.alerts.items():
            lines.append(
                f"Of {raised.total:,} who raise the alert {name} on the full form, {raised.count:,} raise it here."
            )
        return opening, [f"  {line}" for line in self.figures.lines()], lines + self.notes

    def document(self, plot: bool = True) -> Document:
        """Without `plot`, the curve is drawn in characters."""
        blocks: list[Block] = [Text(self.data)] if self.data else []
        if self.comparison:
            drawn = Plot("Error against questions", self.draw) if plot else Code(self.comparison.chart())
            blocks += [self.comparison.table(), drawn, Heading(f"The {self.chosen} form")]
        opening, figures, closing = self.paragraphs()
        blocks += [*map(Text, opening), *([Code("\n".join(figures))] if figures else []), *map(Text, closing)]
        blocks += self.subgroup_blocks()
        return Document(f"A short interview for {self.result}", blocks)

    def subgroup_blocks(self) -> list[Block]:
        return [block for each in self.subgroups for block in each.blocks()]

    def draw(self, axes: Axes) -> None:
        """Error against questions, on matplotlib axes."""
        assert self.comparison is not None and isinstance(self.figures, Figures | JointFigures)
        measure = "Wrong diagnosis" if self.label else "Outcome differs from the full form's"
        if len(self.results) > 1:
            measure = "Mean share of outcomes that differ"
        self.comparison.draw(axes, self.figures, self.chosen, measure)

    def image(self, format: str = "png") -> bytes:
        """The plot as a png, svg or pdf."""
        from matplotlib.figure import Figure

        assert self.figures is not None
        figure = Figure(figsize=(7.2, 4.2), layout="constrained")
        axes = figure.add_subplot()
        self.draw(axes)
        title = self.rules.program.metadata["TITLE"]
        axes.set_title(f"{title}\n{self.figures.n:,} held-out respondents", loc="left", fontsize=11, parse_math=False)
        image = io.BytesIO()
        figure.savefig(image, format=format, dpi=130)
        return image.getvalue()

    def to_json(self) -> dict[str, Any]:
        fields = plain_fields(self)
        figures = fields.pop("figures") or {}
        extras = {"comparison": plain(self.comparison), "subgroups": plain(self.subgroups)}
        return {**fields, **figures, **extras, "rules": self.rules.text}
