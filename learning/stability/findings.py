"""What `stability` finds, and its report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...documents.document import COLOURS, Block, Document, Heading, Plot, Report, Table, Text, plain_fields
from ...documents.plots import GUIDE, bars
from ...rules import Rules
from ...study.provenance import data_line
from ...words import counted, mean_sd, percent
from ..sample.dataset import Dataset
from ..training import rule_blocks, settings_text
from .resampling import RULE_FIGURES, Measured

RULES_SHOWN = 8


class Spread(NamedTuple):
    mean: float | None
    sd: float | None

    def to_json(self) -> dict[str, float | None]:
        return self._asdict()


@dataclass
class StableRule:
    """In `count` trees, which is `frequency` of them all. The figures treat the rule as a test for its outcome.

    The most frequent rule for each outcome keeps some of the distinct `trees` that hold it, for their ROC curves.
    """

    rule: str
    outcome: str
    count: int
    frequency: float
    accuracy: Spread
    sensitivity: Spread
    specificity: Spread
    precision: Spread
    f1: Spread
    auc: Spread
    trees: Sequence[Measured] = field(default=(), repr=False)

    def roc_plot(self, label: int) -> Plot:
        """Figures 2 and 4 of Faro and others."""

        def draw(axes: Any) -> None:
            from matplotlib.collections import LineCollection

            curves = [tree.roc(label) for tree in self.trees]
            opacity = min(1, max(0.04, 5 / max(len(curves), 1)))
            axes.add_collection(LineCollection(curves, colors=COLOURS[0], linewidths=0.7, alpha=opacity))
            axes.plot([0, 1], [0, 1], **GUIDE)
            if self.specificity.mean is not None and self.sensitivity.mean is not None:
                axes.plot(1 - self.specificity.mean, self.sensitivity.mean, "o", color=COLOURS[3])
            axes.text(1, 0.03, f"AUC {mean_sd(*self.auc)}", ha="right")
            axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")

        caption = (
            f"Held-out ROC curves for {self.outcome}, of {counted(len(self.trees), 'tree')} with the rule "
            f"{self.rule}. The dot is the rule itself."
        )
        return Plot(caption, draw, (4.4, 4.4))


@dataclass
class Importance:
    """Among the trees that could use an input: its mean share of their Gini gain, and the share that do use it."""

    name: str
    gain: float
    used: float


@dataclass
class GridPoint:
    """`no_result` is the share of the held-out rows whom a blank keeps from a rule. The figures are of the others."""

    predictors: list[str]
    settings: dict[str, Any]
    accuracy: Spread
    auc: Spread
    no_result: Spread


@dataclass
class Stability(Report):
    """`tree` is the most frequent whole tree, which came `tree_count` times."""

    trees: int
    resamples: int
    n: int
    dropped: dict[str, int]
    rules: list[StableRule]
    importance: list[Importance]
    grid: list[GridPoint]
    tree: Rules
    tree_count: int
    tree_accuracy: Spread
    dataset: Dataset = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {**plain_fields(self), "tree": self.tree.text, "source": self.source}

    @property
    def source(self) -> str:
        return data_line(self.dataset.study.table)

    def document(self) -> Document:
        blocks: list[Block] = [
            Text(self.source),
            Text(f"{self.trees:,} trees from {self.resamples:,} resamples. {self.dataset.study.summary()}"),
            *(Text(f"warning: {text}") for text in self.dataset.warnings),
        ]
        for label, outcome in enumerate(self.dataset.class_names):
            rules = [rule for rule in self.rules if rule.outcome == outcome]
            rows = [
                [rule.rule, percent(rule.frequency), *(mean_sd(*getattr(rule, name)) for name in RULE_FIGURES)]
                for rule in rules[:RULES_SHOWN]
            ]
            columns = ["Rule", "Trees", "Accuracy", "Sensitivity", "Specificity", "Precision", "F1", "AUC"]
            caption = f"The {len(rows)} most frequent of {len(rules):,}, with the mean (SD) on held-out rows"
            shares = {rule.rule: 100 * rule.frequency for rule in rules[:RULES_SHOWN]}
            blocks.append(Heading(f"Rules for {outcome}"))
            if rules:
                blocks += [
                    Table(columns, rows, caption),
                    bars(f"How often each rule for {outcome} came", shares, "% of trees"),
                    rules[0].roc_plot(label),
                ]
            else:
                blocks.append(Text("No tree gives this outcome."))
        common = [name for name in self.grid[0].predictors if all(name in setting.predictors for setting in self.grid)]
        blanks = any(one.no_result.mean for one in self.grid)
        grid = [
            [
                " + ".join(["shared", *(name for name in one.predictors if name not in common)]),
                settings_text(one.settings),
                mean_sd(*one.accuracy),
                mean_sd(*one.auc),
                *[percent(one.no_result.mean)] * blanks,
            ]
            for one in self.grid
        ]
        blocks += [
            Heading("Variable importance"),
            Table(
                ["Input", "Share of gain", "Trees using it"],
                [[one.name, percent(one.gain), percent(one.used)] for one in self.importance],
            ),
            Heading("Settings"),
            Table(
                ["Predictors", "Settings", "Accuracy", "AUC", *["No result"] * blanks],
                grid,
                f"Held-out figures. Shared predictors: {', '.join(common) or 'none'}",
            ),
            Heading("The most frequent tree"),
            *rule_blocks(self.tree, self.dataset)[1:],
        ]
        return Document("Rule stability", blocks)
