"""What `calibrate` returns, as data and as a report."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...compiler.ir.program import Trait, TraitItem
from ...compiler.traits import trait_curves
from ...documents.document import Block, Document, Heading, Plot, Report, Table, Text, plain
from ...documents.plots import lines
from ...study.design import Design
from ...study.groups import Groups
from .checks.checks import Checks, check_fit
from .diagnosis_curves import DiagnosisCurve
from .estimation import Estimation, ItemNote, loadings_of
from .meaning import BandCut, Odds

if TYPE_CHECKING:
    from ...rules import Rules


@dataclass
class Calibration(Report):
    """`trait` is as written in `rules`. `estimation` is None where nothing was fitted.

    `summary` is quick. The page and the JSON add the `checks`, which can take longer than the fit.
    """

    rules: Rules
    trait: Trait
    estimation: Estimation | None
    notes: list[ItemNote]
    cuts: list[BandCut]
    odds: list[Odds]
    diagnoses: list[DiagnosisCurve]
    source: str | None
    design: Design
    groups: list[Groups]

    @cached_property
    def checks(self) -> Checks | None:
        """Standard errors, item fit, local dependence, DIF and reliability."""
        return self.estimation and check_fit(self.estimation.fitted, self.trait, self.groups)

    def summary(self) -> dict[str, Any]:
        fit, trait = self.estimation, self.trait
        figures: dict[str, Any] = {"trait": trait.name, "log_likelihood": None, "converged": None}
        if fit:
            deviance = -2 * fit.log_likelihood
            figures |= {
                "log_likelihood": fit.log_likelihood,
                "converged": True,
                "cycles": fit.cycles,
                "n": fit.respondents,
                "free_parameters": fit.free_parameters,
                "aic": deviance + 2 * fit.free_parameters if self.design.plain else None,
                "bic": deviance + math.log(fit.respondents) * fit.free_parameters if self.design.plain else None,
                "likelihood_ratio": fit.likelihood_ratio,
            }
        figures |= {"prior_mean": trait.prior_mean, "prior_sd": trait.prior_sd}
        figures |= {"items": {item.input.name: self._item(item) for item in trait.items}}
        figures |= {"dropped": [note.item for note in self.notes if note.kind == "dropped"]}
        figures |= {"notes": self.notes, "cuts": self.cuts, "odds": self.odds, "diagnoses": self.diagnoses}
        return plain(figures | {"source": self.source, "design": self.design})

    def to_json(self) -> dict[str, Any]:
        return (self.checks.add_to(self.summary()) if self.checks else self.summary()) | {"rules": self.rules.text}

    def document(self) -> Document:
        brief = self.brief()
        blocks = [*brief.blocks, *(Text(f"warning: {note}") for note in self.notes), _precision_plot(self.trait)]
        blocks += self.checks.blocks(self.trait) if self.checks else []
        for curve in self.diagnoses:
            blocks += [Heading(f"{curve.diagnosis} against {curve.trait}"), *curve.blocks()]
        return Document(brief.title, blocks)

    def brief(self) -> Document:
        fit, trait, summary = self.estimation, self.trait, self.summary()
        grouped = any(item.group for item in trait.items)
        blocks: list[Block] = [Text(self.source)] if self.source else []
        if fit:
            text = f"{fit.respondents:,} respondents. Converged in {fit.cycles} cycles: "
            if self.design.plain:
                text += f"log-likelihood {fit.log_likelihood:.2f}, AIC {summary['aic']:.1f}, BIC {summary['bic']:.1f}."
            else:
                text += f"pseudo-log-likelihood {fit.log_likelihood:.2f}, which gives no AIC or likelihood-ratio test."
            blocks.append(Text(text))
            if ratio := fit.likelihood_ratio:
                p = "p < 0.001" if ratio.p < 0.001 else f"p = {ratio.p:.3f}"
                blocks.append(Text(f"Against one dimension: chi-square {ratio.chi2:.1f}, df {ratio.df}, {p}."))
            keys = ["answers", "slope", "loading", *["group", "group_slope", "group_loading"] * grouped]
            rows = [[name, *(item.get(key) for key in keys)] for name, item in summary["items"].items()]
            blocks.append(Table(["Item", *(key.replace("_", " ").capitalize() for key in keys)], rows))
        if self.cuts:
            rows = [[cut.band, cut.level, f"{cut.percentile:g}", cut.group, cut.respondents] for cut in self.cuts]
            blocks.append(Table(["Band", "Starts at", "Percentile", "Among", "Respondents"], rows))
        if self.odds:
            rows = [[odds.result, odds.cases, odds.trait, odds.odds_ratio, *odds.interval] for odds in self.odds]
            blocks.append(Table(["Result", "Cases", "For one unit of", "Odds ratio", "95% from", "to"], rows))
        model = "graded bifactor" if grouped else trait.model.lower()
        return Document(f"{trait.name}: {model} model of {len(trait.items)} items", blocks)

    def _item(self, item: TraitItem) -> dict[str, Any]:
        loading, group_loading = loadings_of(item, self.trait.prior_sd)
        figures: dict[str, Any] = {"slope": item.slope, "thresholds": item.thresholds, "loading": loading}
        if item.group is not None:
            figures |= {"group": item.group, "group_slope": item.group_slope, "group_loading": group_loading}
        return figures | ({"answers": self.estimation.answers[item.input.name]} if self.estimation else {})


def _precision_plot(trait: Trait) -> Plot:
    curves = trait_curves(trait, 41)
    caption = "The standard error of a score from every item, at each level"
    return lines(caption, {"": (curves["levels"], curves["se"])}, trait.name, "Standard error")
