"""A scale's items at a glance, overall and by group (as in Colledani and others, Table 1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..documents.document import Block, Document, Heading, Report, Table, Text
from ..documents.plots import bars, lines
from ..grammar.source import fold
from ..responses.notes import Note
from ..responses.options import DataOptions, check_options
from ..study.design import Design
from ..study.groups import read_groups
from ..study.items import read_scale
from ..study.provenance import data_line
from ..study.truth import WITHOUT_CONDITION
from ..words import (
    counted,
    mean_sd,
    number_text,
    p_value,
    percent,
    percent_with_interval,
    some,
    with_interval,
    with_share,
)
from .item_figures import MOST_SCALE_POINTS, GroupDifference, ScaleSummary, designed_differences, differences, summarise
from .statistics.significance import Significance

if TYPE_CHECKING:
    from ..rules import RulesLike

RELIABILITY_COLUMNS = ["Complete", "Total, mean (SD)", "Alpha"]


@dataclass(kw_only=True)
class Description(ScaleSummary, Report):
    endorsement: str
    reversed: list[str]
    invalid: int
    notes: list[Note]
    source: str
    design: Design
    by: str | None = None
    groups: dict[str, ScaleSummary] = field(default_factory=dict)
    differences: list[GroupDifference] = field(default_factory=list)

    def document(self) -> Document:
        blocks: list[Block] = [Text(self.source), Text(summary_text(self)), *map(Text, self.notes)]
        if self.invalid:
            blocks.append(Text(f"{self.invalid:,} invalid answers are counted as missing."))
        if self.reversed:
            blocks.append(Text(f"Reversed in the totals, alpha and r, as the file scores them: {some(self.reversed)}."))
        if len(self.scales) > 1:
            rows = [[name, *total.cells()] for name, total in self.scales.items()]
            blocks.append(Table(["Scale", *RELIABILITY_COLUMNS], rows))
        if against := [name for name, item in self.items.items() if (item.rest_r or 0) < 0]:
            blocks.append(Text(f"Falling as the other items rise, so perhaps reversed: {some(against)}."))
        rows = [
            [name, item.n, with_share(item.missing, self.n), item.endorsed_text()]
            + [mean_sd(item.mean, item.sd, 2), item.rest_r, item.alpha_without]
            for name, item in self.items.items()
        ]
        blocks.append(Table(["Item", "n", "Missing", "Endorsed", "Mean (SD)", "r with rest", "Alpha without"], rows))
        blocks.append(Text(f"An item is endorsed by {self.endorsement}."))
        if not self.design.plain:
            rows = [
                [name, percent_with_interval(item.endorsed_share, item.endorsed_interval)]
                + [with_interval(item.mean, item.mean_interval)]
                for name, item in self.items.items()
            ]
            rows += [
                [f"({name})", "", with_interval(one.total_mean, one.total_interval)]
                for name, one in self.scales.items()
            ]
            blocks.append(Table(["Item", "Endorsed", "Mean"], rows, "95% intervals under the design"))
        answers = sorted({answer for item in self.items.values() for answer in item.counts or {}}, key=float)
        if answers and len(answers) <= MOST_SCALE_POINTS:
            rows = [
                [name, *(percent(item.shares.get(answer, 0)) for answer in answers)]
                for name, item in self.items.items()
                if item.shares
            ]
            blocks.append(Table(["Item", *answers], rows, "Share giving each answer"))
        if self.complete < self.n:
            rows = [[lacking, with_share(count, self.n)] for lacking, count in self.missing_items.items()]
            blocks.append(Table(["Items missing", "Respondents"], rows))
        endorsed = {name: 100 * (item.endorsed_share or 0) for name, item in self.items.items()}
        blocks.append(bars("Endorsement", endorsed, "% of those who answered"))
        return Document("Items", blocks + self.group_blocks())

    def group_blocks(self) -> list[Block]:
        if not self.groups:
            return []
        sizes = [
            [f"{name}: {scale}" if len(self.scales) > 1 else name, group.n, *total.cells()]
            for name, group in self.groups.items()
            for scale, total in group.scales.items()
        ]
        blocks: list[Block] = [Heading(f"By {self.by}", 3), Table(["Group", "n", *RELIABILITY_COLUMNS], sizes)]
        for name in dict.fromkeys(difference.group for difference in self.differences):
            own = [difference for difference in self.differences if difference.group == name]
            pair = {name: self.groups[name], own[0].against: self.groups[own[0].against]}
            rows = []
            for difference in own:
                if difference.item is None:
                    totals = [group.scales[difference.scale or ""] for group in pair.values()]
                    cells = [f"({difference.scale})", "", "", "", ""]
                    cells += [mean_sd(total.total_mean, total.total_sd, 2) for total in totals]
                else:
                    items = [group.items[difference.item] for group in pair.values()]
                    cells = [difference.item, *(item.endorsed_text() for item in items)]
                    cells += [*test_cells(difference.endorsement), *(mean_sd(item.mean, item.sd, 2) for item in items)]
                rows.append(cells + test_cells(difference.mean))
            endorsed, means = ([f"{figure} {group}" for group in pair] for figure in ("Endorsed:", "Mean (SD):"))
            columns = ["Item", *endorsed, "z" if self.design.plain else "t", "p", *means, "t", "p"]
            blocks.append(Table(columns, rows, f"{self.by} {name} against {own[0].against}"))
        if len(self.items) <= 30:
            profiles = {
                name: (list(self.items), np.array([item.mean for item in group.items.values()], dtype=float))
                for name, group in self.groups.items()
            }
            blocks.append(lines("Item means by group", profiles, "", "Mean", markers=True))
        return blocks


def describe(
    data: Any,
    items: str | Sequence[str] = (),
    *,
    by: str | None = None,
    endorsed_from: float | None = None,
    scale: str | None = None,
    instrument: RulesLike | None = None,
    result: str | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    **options: Unpack[DataOptions],
) -> Description:
    """An item is endorsed by any answer above the scale's lowest, or by one of `endorsed_from` or more."""
    check_options(describe, options)
    table, design, answers = read_scale(data, items, scale, instrument, result, by, weight, cluster, options)
    endorsed = answers.values > answers.lowest if endorsed_from is None else answers.values >= endorsed_from
    whole = summarise(answers, np.ones(len(table), dtype=bool), endorsed, design)
    found = Description(
        **vars(whole),
        endorsement=endorsement_words(answers.lowest, endorsed_from),
        reversed=answers.reversed,
        invalid=answers.invalid,
        notes=answers.notes,
        source=data_line(table, design),
        design=design,
    )
    if by is not None:
        groups = read_groups(table, by)
        found.by = groups.column
        found.groups = {name: summarise(answers, rows, endorsed, design) for name, rows in groups.with_blank().items()}
        first, *others = sorted(found.groups, key=lambda name: not WITHOUT_CONDITION.fullmatch(fold(name)))
        for other in others:
            if other in groups.members and design.plain:
                found.differences += differences(found.groups, other, first)
            elif other in groups.members:
                pair = {name: groups.members[name] for name in (other, first)}
                found.differences += designed_differences(answers, endorsed, pair, design)
    return found


def endorsement_words(lowest: np.ndarray, endorsed_from: float | None) -> str:
    if endorsed_from is not None:
        return f"an answer of {number_text(endorsed_from)} or more"
    return f"an answer above {number_text(lowest[0]) if np.ptp(lowest) == 0 else 'its lowest'}"


def summary_text(summary: ScaleSummary) -> str:
    text = f"{counted(summary.n, 'respondent')}, {summary.complete:,} with every item answered."
    if summary.total_mean is not None:
        text += f" Among those, the total has mean (SD) {mean_sd(summary.total_mean, summary.total_sd, 2)}"
        text += f" and Cronbach's alpha is {with_interval(summary.alpha, summary.alpha_interval)}."
    return text


def test_cells(test: Significance) -> list[str]:
    return [mean_sd(test.statistic, None, 2), p_value(test.p)]
