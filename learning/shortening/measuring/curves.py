"""Error against questions, as a table, a chart in characters and a plot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ....documents.document import COLOURS, Table, plain
from ....words import percent
from ...outcome_rates import share_text
from ..search.problem import Array
from .baselines import Point, error_at
from .figures import Figures, JointFigures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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

    @property
    def floor(self) -> float:
        """The error of one held-out respondent, below which a logarithmic axis has nothing to show."""
        return 1 / next(iter(self.budgets.values())).n

    def chart(self) -> str:
        curves = self.curves()
        lengths = np.linspace(curves[OURS][0].questions, curves[OURS][-1].questions, CHART_COLUMNS)
        errors = [max(point.error, self.floor) for curve in curves.values() for point in curve]
        heights = np.geomspace(max(errors), min(errors), CHART_ROWS)
        cells = np.full((CHART_ROWS, CHART_COLUMNS), " ")
        for mark, curve in zip("t-#", curves.values(), strict=True):
            for column, length in enumerate(lengths):
                if curve and length >= curve[0].questions:
                    error = max(np.interp(length, [at for at, _ in curve], [error for _, error in curve]), self.floor)
                    cells[np.abs(np.log(heights / error)).argmin(), column] = mark
        rows = [f"{percent(heights[at], 2) if at % 3 == 0 else '':>7} |{''.join(row)}" for at, row in enumerate(cells)]
        axis = f"{'':9}{lengths[0]:<6.1f}{'mean questions':^{CHART_COLUMNS - 12}}{lengths[-1]:>6.1f}"
        key = "  error   # shorten   - stochastic curtailment   t pruned tree"
        return "\n".join([key, *rows, f"{'':8}+{'-' * CHART_COLUMNS}", axis])

    def draw(self, axes: Axes, chosen: Figures | JointFigures, how: str, measure: str) -> None:
        """With a ring on the `chosen` form, and `measure` to name the error."""
        curves = self.curves()
        for name, colour, dashes in ((TREE, COLOURS[3], ":"), (CURTAILMENT, COLOURS[1], "--"), (OURS, COLOURS[0], "-")):
            axes.plot(*in_per_cent(curves[name]), dashes, color=colour, linewidth=2, label=name)
        axes.plot(*(np.array(curves[OURS]) * [1, 100]).T, "o", color=COLOURS[0], markersize=4)
        budgets = self.budgets.values()
        lengths, low = in_per_cent(sorted(Point(each.mean_questions, each.error.low or 0) for each in budgets))
        _, high = in_per_cent(sorted(Point(each.mean_questions, each.error.high or 0) for each in budgets))
        axes.fill_between(lengths, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
        point = chosen.mean_questions, 100 * (chosen.error.value or 0)
        name = f"{how.title()}: {point[0]:.1f} questions, {point[1]:.2f}% error"
        axes.plot(*point, "o", color="black", markerfacecolor="none", markersize=11, label=name)
        axes.set(xlabel="Questions asked, on average", ylabel=f"{measure} (%)")
        errors = [100 * point.error for curve in curves.values() for point in curve]
        if max(errors) > 20 * min(errors):
            axes.set_yscale("symlog", linthresh=300 * self.floor, linscale=0.4)
            ticks = [
                tick for tick in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30) if 200 * self.floor < tick < 1.5 * max(errors)
            ]
            axes.set_yticks([0, *ticks], [f"{tick:g}" for tick in (0, *ticks)])
            axes.minorticks_off()
            axes.set_ylim(0, 1.5 * max(errors))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
        axes.legend(frameon=False)


def in_per_cent(curve: list[Point]) -> tuple[Array, Array]:
    """A curve in fine steps, so that on a logarithmic axis it still shows the table's straight-line interpolation."""
    lengths, errors = np.array(curve).reshape(-1, 2).T
    steps = np.union1d(lengths, np.linspace(lengths[0], lengths[-1], 300)) if curve else lengths
    return steps, 100 * (np.interp(steps, lengths, errors) if curve else errors)
