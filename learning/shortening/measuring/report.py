"""What `shorten` returns, and its table and plot."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ....documents.document import (
    COLOURS,
    Block,
    Code,
    Document,
    Heading,
    Plot,
    Report,
    Table,
    Text,
    plain,
    plain_fields,
)
from ....evaluation.statistics.differences import Difference, difference_blocks
from ....evaluation.statistics.metrics import Proportion
from ....words import percent
from ...outcome_rates import share_text
from ..search.problem import Array
from .baselines import Point, error_at
from .figures import Figures, JointFigures, ScoreFigures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ....rules import Rules

TREE, CURTAILMENT, OURS = "Tree pruned for questions", "Stochastic curtailment", "rulescore shorten"
CHART_ROWS, CHART_COLUMNS = 13, 60


@dataclass(frozen=True)
class TradeCurves:
    """Held-out figures for each budget of mean questions, and the two baselines' curves on the same rows.

    Blanks are filled in for all three, and several results take no hints from each other.
    """

    budgets: dict[float, Figures | JointFigures]
    tree: list[Point]
    curtailment: list[Point]

    def curves(self) -> dict[str, list[Point]]:
        """Each method's least error at each length, up to our longest interview."""
        ours = sorted(Point(each.mean_questions, each.error.value or 0) for each in self.budgets.values())
        curves = {}
        for name, curve in ((TREE, self.tree), (CURTAILMENT, self.curtailment)):
            lengths = sorted({ours[0].questions, ours[-1].questions, *(point.questions for point in curve)})
            inside = [(at, error_at(curve, at)) for at in lengths if ours[0].questions <= at <= ours[-1].questions]
            curves[name] = [Point(at, error) for at, error in inside if error is not None]
        return curves | {OURS: ours}

    def table(self) -> Table:
        heading, _ = next(iter(self.budgets.values())).beside_error()
        rows = []
        for budget, figures in self.budgets.items():
            others = [error_at(curve, figures.mean_questions) for curve in (self.tree, self.curtailment)]
            rows.append(
                [
                    f"{budget:g}",
                    f"{figures.mean_questions:.2f}",
                    share_text(figures.error, counts=False),
                    figures.beside_error()[1],
                    *("-" if error is None else percent(error, 2) for error in others),
                ]
            )
        columns = ["--questions", "Asked", "Error", heading, "Tree", "Curtailment"]
        return Table(
            columns, rows, "Held-out error, beside a pruned tree and stochastic curtailment of the same length"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "shorten": [{"questions": budget, **plain(figures)} for budget, figures in self.budgets.items()],
            "tree": [point._asdict() for point in sorted(set(self.tree))],
            "curtailment": [point._asdict() for point in sorted(set(self.curtailment))],
        }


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
            drawn = Plot("Error against questions", self.draw) if plot else Code(self.chart())
            blocks += [self.comparison.table(), drawn, Heading(f"The {self.chosen} form")]
        opening, figures, closing = self.paragraphs()
        blocks += [*map(Text, opening), *([Code("\n".join(figures))] if figures else []), *map(Text, closing)]
        blocks += self.subgroup_blocks()
        return Document(f"A short interview for {self.result}", blocks)

    def subgroup_blocks(self) -> list[Block]:
        return [block for each in self.subgroups for block in each.blocks()]

    def floor(self) -> float:
        """The error of one held-out respondent, below which a logarithmic axis has nothing to show."""
        assert self.figures is not None
        return 1 / self.figures.n

    def chart(self) -> str:
        assert self.comparison is not None
        curves = self.comparison.curves()
        lengths = np.linspace(curves[OURS][0].questions, curves[OURS][-1].questions, CHART_COLUMNS)
        errors = [max(point.error, self.floor()) for curve in curves.values() for point in curve]
        heights = np.geomspace(max(errors), min(errors), CHART_ROWS)
        cells = np.full((CHART_ROWS, CHART_COLUMNS), " ")
        for mark, curve in zip("t-#", curves.values(), strict=True):
            for column, length in enumerate(lengths):
                if curve and length >= curve[0].questions:
                    error = max(np.interp(length, [at for at, _ in curve], [error for _, error in curve]), self.floor())
                    cells[np.abs(np.log(heights / error)).argmin(), column] = mark
        rows = [f"{percent(heights[at], 2) if at % 3 == 0 else '':>7} |{''.join(row)}" for at, row in enumerate(cells)]
        axis = f"{'':9}{lengths[0]:<6.1f}{'mean questions':^{CHART_COLUMNS - 12}}{lengths[-1]:>6.1f}"
        key = "  error   # shorten   - stochastic curtailment   t pruned tree"
        return "\n".join([key, *rows, f"{'':8}+{'-' * CHART_COLUMNS}", axis])

    def draw(self, axes: Axes) -> None:
        """Error against questions, on matplotlib axes."""
        assert self.comparison is not None and isinstance(self.figures, Figures | JointFigures)
        curves = self.comparison.curves()
        for name, colour, dashes in ((TREE, COLOURS[3], ":"), (CURTAILMENT, COLOURS[1], "--"), (OURS, COLOURS[0], "-")):
            axes.plot(*in_per_cent(curves[name]), dashes, color=colour, linewidth=2, label=name)
        axes.plot(*(np.array(curves[OURS]) * [1, 100]).T, "o", color=COLOURS[0], markersize=4)
        budgets = self.comparison.budgets.values()
        lengths, low = in_per_cent(sorted(Point(each.mean_questions, each.error.low or 0) for each in budgets))
        _, high = in_per_cent(sorted(Point(each.mean_questions, each.error.high or 0) for each in budgets))
        axes.fill_between(lengths, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
        chosen = self.figures.mean_questions, 100 * (self.figures.error.value or 0)
        name = f"{self.chosen.title()}: {chosen[0]:.1f} questions, {chosen[1]:.2f}% error"
        axes.plot(*chosen, "o", color="black", markerfacecolor="none", markersize=11, label=name)
        truth = "Wrong diagnosis" if self.label else "Outcome differs from the full form's"
        if len(self.results) > 1:
            truth = "Mean share of outcomes that differ"
        axes.set(xlabel="Questions asked, on average", ylabel=f"{truth} (%)")
        errors = [100 * point.error for curve in curves.values() for point in curve]
        if max(errors) > 20 * min(errors):
            axes.set_yscale("symlog", linthresh=300 * self.floor(), linscale=0.4)
            ticks = [
                tick for tick in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30) if 200 * self.floor() < tick < 1.5 * max(errors)
            ]
            axes.set_yticks([0, *ticks], [f"{tick:g}" for tick in (0, *ticks)])
            axes.minorticks_off()
            axes.set_ylim(0, 1.5 * max(errors))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
        axes.legend(frameon=False)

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


def in_per_cent(curve: list[Point]) -> tuple[Array, Array]:
    """A curve in fine steps, so that on a logarithmic axis it still shows the table's straight-line interpolation."""
    lengths, errors = np.array(curve).reshape(-1, 2).T
    steps = np.union1d(lengths, np.linspace(lengths[0], lengths[-1], 300)) if curve else lengths
    return steps, 100 * (np.interp(steps, lengths, errors) if curve else errors)
