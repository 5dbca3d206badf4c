"""Bayes' theorem over a table of published studies, with means by scale (Tommasi and others, Table 1)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from ..documents.document import Block, Document, Heading, Plot, Report, Table, Text, plain
from ..documents.plots import legend_beside
from ..errors import InputError
from ..grammar.source import fold
from ..responses.columns import read_column
from ..responses.formats import reading
from ..responses.options import DataOptions, check_options, refuse_unused_options
from ..study.groups import read_groups
from ..study.provenance import data_line
from ..words import mean_sd, percent, read_share, shortened
from .bayes import Bayes, Prevalences, Share, bayes_at, curves_plot, needed_text, parse_prevalences, parse_target
from .statistics.metrics import mean_and_sd

MOST_STUDIES = 10_000


@dataclass
class PublishedStudy:
    scale: str
    study: str
    chances: Bayes

    def to_json(self) -> dict[str, Any]:
        return {"scale": self.scale, "study": self.study} | plain(self.chances)


@dataclass
class ScaleMeans:
    """Plain means over a scale's studies, as in the paper: not a meta-analysis."""

    scale: str
    subgroup: str
    prevalence: float
    studies: int
    sensitivity: float
    sensitivity_se: float | None
    specificity: float
    specificity_se: float | None
    ppv: float | None
    npv: float | None


@dataclass
class PublishedStudies(Report):
    """`left_out` names the studies that lack a sensitivity or a specificity."""

    studies: list[PublishedStudy]
    scales: list[ScaleMeans]
    left_out: list[str]
    source: str

    def document(self) -> Document:
        first = self.studies[0].chances
        blocks: list[Block] = [Text(self.source)]
        if self.left_out:
            blocks.append(Text(f"Left out for lack of a sensitivity or a specificity: {'; '.join(self.left_out)}."))
        for place, at in enumerate(first.subgroups):
            own = [(study, study.chances.subgroups[place]) for study in self.studies]
            rows = [
                [study.scale, study.study, study.chances.sensitivity, study.chances.specificity]
                + [one.p_positive, one.ppv, one.npv, needed_text(one.sensitivity_needed)]
                for study, one in own
            ]
            means = [
                [one.scale, one.studies, mean_sd(one.sensitivity, one.sensitivity_se)]
                + [mean_sd(one.specificity, one.specificity_se), one.ppv, one.npv]
                for one in self.scales[place :: len(first.subgroups)]
            ]
            points: dict[str, tuple[list[float], list[float | None]]] = {}
            for study, one in own:
                xs, ys = points.setdefault(study.scale, ([], []))
                xs.append(study.chances.sensitivity)
                ys.append(one.ppv)
            needed = f"Sensitivity for PPV {first.target:g}"
            blocks += [
                Heading(f"Prevalence {percent(at.prevalence)} {at.subgroup}".strip(), 3),
                Table(["Scale", "Study", "Sensitivity", "Specificity", "Positive", "PPV", "NPV", needed], rows),
                Table(["Scale", "Studies", "Sensitivity (SE)", "Specificity (SE)", "PPV", "NPV"], means, "Means"),
                curves_plot(at, points, means=True),
            ]
        blocks.append(means_plot(self.scales[:: len(first.subgroups)]))
        return Document("The chance of the condition after a result, by study", blocks)


def bayes_studies(
    data: Any, prevalence: Prevalences, *, by: str | None = None, target: Share = 0.5, **options: Unpack[DataOptions]
) -> PublishedStudies:
    """The table has the columns `sensitivity` and `specificity`, and perhaps `study` and `scale` (or `by`)."""
    check_options(bayes_studies, options)
    table = reading.read_table(data, **options)
    if len(table) > MOST_STUDIES:
        raise InputError(f"{table.name} has {len(table):,} rows, past the limit of {MOST_STUDIES:,} studies")
    prevalences, goal = parse_prevalences(prevalence), parse_target(target)
    mapped = (text.partition("=")[0] for text in table.options.map)
    present = {fold(name.strip()) for name in [*table.names, *mapped]}
    by = by or ("scale" if "scale" in present else None)
    refuse_unused_options(table, columns=["sensitivity", "specificity", "study", by or "scale"])
    names = read_column(table, "study").texts() if "study" in present else [None] * len(table)
    names = [name or f"row {row + 1}" for row, name in enumerate(names)]
    figures = np.array([read_shares(table, column) for column in ("sensitivity", "specificity")]).T
    usable = ~np.isnan(figures).any(axis=1)
    if not usable.any():
        raise InputError(f"no row of {table.name} has both a sensitivity and a specificity")

    members = read_groups(table, by, usable).with_blank() if by else {"all": usable}
    pairs: list[tuple[float, float]] = figures.tolist()
    studies, scales = dict[int, PublishedStudy](), list[ScaleMeans]()
    for scale, rows in sorted(members.items(), key=lambda member: member[1].argmax()):
        found = {row: bayes_at(*pairs[row], goal, prevalences) for row in np.flatnonzero(rows).tolist()}
        studies |= {row: PublishedStudy(scale, names[row], chances) for row, chances in found.items()}
        sensitivity, specificity = (mean_and_error(column) for column in figures[rows].T)
        for place, (subgroup, prior) in enumerate(prevalences):
            own = [chances.subgroups[place] for chances in found.values()]
            ppv, npv = mean_and_sd([one.ppv for one in own])[0], mean_and_sd([one.npv for one in own])[0]
            scales.append(ScaleMeans(scale, subgroup, prior, len(own), *sensitivity, *specificity, ppv, npv))
    left_out = [names[row] for row in np.flatnonzero(~usable)]
    return PublishedStudies([studies[row] for row in sorted(studies)], scales, left_out, data_line(table))


def means_plot(scales: list[ScaleMeans]) -> Plot:
    """The paper's Figure 3."""

    def draw(axes: Any) -> None:
        places, drawn = np.arange(len(scales)), []
        for shift, figure in ((-0.2, "sensitivity"), (0.2, "specificity")):
            means = [100 * getattr(one, figure) for one in scales]
            errors = [100 * (getattr(one, f"{figure}_se") or np.nan) for one in scales]
            drawn.append(axes.bar(places + shift, means, 0.38, yerr=errors, capsize=3, error_kw={"linewidth": 1}))
            axes.bar_label(drawn[-1], fmt="%.1f", label_type="center", fontsize=8, rotation=90, color="white")
        labels = [f"{shortened(one.scale, 20)} ({one.studies})" for one in scales]
        axes.set_xticks(places, labels, rotation=90 * (max(map(len, labels)) * len(labels) > 60))
        axes.set(xlabel="Scale (studies)", ylabel="Mean, %", ylim=(0, 100))
        legend_beside(axes, drawn, ["Sensitivity", "Specificity"])

    caption = "Mean sensitivity and specificity of each scale, with standard errors"
    return Plot(caption, draw, (max(6.0, 0.4 * len(scales)), 3.8))


def read_shares(table: reading.Table, name: str) -> list[float]:
    """A column of shares, of texts such as 80%, or of percentages, known by being above 1."""
    column = read_column(table, name, item=True)
    texts = column.texts()
    numbers = column.values[~np.isnan(column.values)]
    unit = "%" if column.labels is None and (numbers > 1).any() else ""
    if unit and ((numbers > 0) & (numbers <= 1)).any():
        raise InputError(f"{name} mixes percentages with shares from 0 to 1: write them all in one way")
    return [np.nan if text is None else read_share(text + unit, f"a {name} in {table.name}") for text in texts]


def mean_and_error(values: np.ndarray) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
