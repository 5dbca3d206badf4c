"""What a positive or a negative result means at a given prevalence (Tommasi and others).

With a sensitivity of 0.80, a specificity of 0.95 and a prevalence of 0.067, 10.0% test positive, and 53.5% of those
have the condition.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..documents.document import Block, Document, Plot, Report, Table, Text, plain, plain_fields
from ..documents.plots import lines
from ..errors import InputError
from ..words import percent, percent_with_interval, read_share
from .statistics.significance import Interval, Z

if TYPE_CHECKING:
    from .statistics.metrics import Rates

Share = float | str
Prevalences = Share | Sequence[Share] | Mapping[str, Share]
FALSE_POSITIVE_RATES = (0.3, 0.2, 0.1, 0.05, 0.025, 0.01, 0.001)
MOST_PREVALENCES = 50


@dataclass
class Chances:
    """`ppv` and `p_after_negative` are the chances of the condition after each result.

    A `_needed` figure brings `ppv` to the target while the other stays as it is. It is None if nothing can.
    """

    subgroup: str
    prevalence: float
    p_positive: float
    ppv: float | None
    npv: float | None
    p_after_negative: float | None
    sensitivity_needed: float | None
    specificity_needed: float | None
    ppv_interval: Interval = None
    npv_interval: Interval = None


@dataclass
class Bayes(Report):
    sensitivity: float
    specificity: float
    positive_likelihood_ratio: float | None
    negative_likelihood_ratio: float | None
    target: float
    subgroups: list[Chances]

    def __getattr__(self, name: str) -> Any:
        """With one prevalence, its figures are at the top level, as in the JSON."""
        subgroups = vars(self).get("subgroups", ())
        if len(subgroups) == 1 and name in vars(subgroups[0]):
            return getattr(subgroups[0], name)
        raise AttributeError(name)

    def to_json(self) -> dict[str, Any]:
        return (plain(self.subgroups[0]) if len(self.subgroups) == 1 else {}) | plain_fields(self)

    def blocks(self) -> list[Block]:
        goal = f"for a PPV of {percent(self.target)}"
        figures = [
            {
                "Prevalence": percent(one.prevalence),
                "Test positive": percent(one.p_positive),
                "Condition after a positive (PPV)": percent_with_interval(one.ppv, one.ppv_interval),
                "Condition after a negative": percent(one.p_after_negative),
                "No condition after a negative (NPV)": percent_with_interval(one.npv, one.npv_interval),
                f"Sensitivity needed {goal}": needed_text(one.sensitivity_needed),
                f"Specificity needed {goal}": needed_text(one.specificity_needed),
            }
            for one in self.subgroups
        ]
        ratios = (self.positive_likelihood_ratio, self.negative_likelihood_ratio)
        positive, negative = ("undefined" if ratio is None else f"{ratio:.2f}" for ratio in ratios)
        priors = [0.001 + 0.998 * step / 199 for step in range(200)]
        along = [chances(self.sensitivity, 1 - self.specificity, prior, self.target) for prior in priors]
        curves: dict[str, Any] = {
            "after a positive": (priors, [one.ppv for one in along]),
            "after a negative": (priors, [one.p_after_negative for one in along]),
        }
        return [
            Text(
                f"Sensitivity {percent(self.sensitivity)}, specificity {percent(self.specificity)}. "
                f"Likelihood ratios: {positive} for a positive, {negative} for a negative."
            ),
            Table(
                ["", *(one.subgroup or "Chance" for one in self.subgroups)],
                [[name, *(column[name] for column in figures)] for name in figures[0]],
            ),
            lines("The chance of the condition", curves, "Prevalence", "Chance of the condition", diagonal=True),
            *(curves_plot(one, {"this test": ([self.sensitivity], [one.ppv])}) for one in self.subgroups[:6]),
        ]

    def document(self) -> Document:
        return Document("The chance of the condition after a result", self.blocks())


def bayes(sensitivity: Share, specificity: Share, prevalence: Prevalences, target: Share = 0.5) -> Bayes:
    """Shares are numbers from 0 to 1, or texts such as "6.7%". Prevalences may be named: "men=0.048,women=0.085"."""
    hit, clear = read_share(sensitivity, "--sensitivity"), read_share(specificity, "--specificity")
    return bayes_at(hit, clear, parse_target(target), parse_prevalences(prevalence))


def bayes_at(hit: float, clear: float, target: float, prevalences: Sequence[tuple[str, float]]) -> Bayes:
    subgroups = [chances(hit, 1 - clear, prior, target, name) for name, prior in prevalences]
    return Bayes(hit, clear, ratio(hit, 1 - clear), ratio(1 - hit, clear), target, subgroups)


def bayes_from_rates(rates: Rates, prevalence: Prevalences, target: Share = 0.5) -> Bayes | None:
    """With Mercaldo's (2007) logit intervals, which carry the sample's uncertainty but take the prevalence as known."""
    cases, controls = rates.sensitivity, rates.specificity
    if cases.value is None or controls.value is None:
        return None
    found = bayes(cases.value, controls.value, prevalence, target)
    sick, well = cases.effective or cases.total, controls.effective or controls.total
    for one in found.subgroups:
        one.ppv_interval = logit_interval(one.ppv, cases.value, sick, 1 - controls.value, well)
        one.npv_interval = logit_interval(one.npv, controls.value, well, 1 - cases.value, sick)
    return found


def logit_interval(value: float | None, right: float, of_right: float, wrong: float, of_wrong: float) -> Interval:
    """`right` and `wrong` are shares, of so many respondents."""
    if value is None or not 0 < value < 1 or not right or not wrong:
        return None
    error = math.sqrt((1 / right - 1) / of_right + (1 / wrong - 1) / of_wrong)
    reach = math.exp(min(Z * error, 100))  # One row with nearly all the weight would overflow it.
    odds = value / (1 - value)
    return odds / (odds + reach), odds * reach / (odds * reach + 1)


def chances(sensitivity: float, false_positives: float, prevalence: float, target: float, name: str = "") -> Chances:
    positive = sensitivity * prevalence + false_positives * (1 - prevalence)
    missed, cleared = (1 - sensitivity) * prevalence, (1 - false_positives) * (1 - prevalence)
    # The likelihood ratio that takes the prior odds to the target's.
    needed = ratio(target * (1 - prevalence), (1 - target) * prevalence)
    return Chances(
        subgroup=name,
        prevalence=prevalence,
        p_positive=positive,
        ppv=ratio(sensitivity * prevalence, positive),
        npv=ratio(cleared, cleared + missed),
        p_after_negative=ratio(missed, cleared + missed),
        sensitivity_needed=needed * false_positives if needed is not None and needed * false_positives <= 1 else None,
        specificity_needed=None if needed is None or not sensitivity else 1 - sensitivity / max(needed, sensitivity),
    )


def ratio(above: float, below: float) -> float | None:
    return above / below if below else None


def needed_text(needed: float | None) -> str:
    return "out of reach" if needed is None else percent(needed)


def parse_target(given: Share) -> float:
    if (target := read_share(given, "--target")) in (0, 1):
        raise InputError("--target must lie between 0 and 1, and be neither")
    return target


def parse_prevalences(given: Prevalences) -> list[tuple[str, float]]:
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        texts = map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
        named = [part.rpartition("=")[::2] for text in texts for part in text.split(",")]
    if not 0 < len(named) <= MOST_PREVALENCES:
        raise InputError(f"give from 1 to {MOST_PREVALENCES} prevalences")
    prevalences = [(str(name).strip(), read_share(value, "--prevalence")) for name, value in named]
    if any(value in (0, 1) for _, value in prevalences):
        raise InputError("--prevalence must lie between 0 and 1, and be neither: write it as 0.067 or 6.7%")
    return prevalences


def curves_plot(at: Chances, points: Mapping[str, tuple[Sequence[Any], Sequence[Any]]], means: bool = False) -> Plot:
    """The paper's figure: PPV against sensitivity, a curve for each false positive rate, with tests as points."""

    def draw(axes: Any) -> None:
        import numpy as np

        sensitivities = np.linspace(0, 1, 400)
        for rate in FALSE_POSITIVE_RATES:
            curve = [chances(sensitivity, rate, at.prevalence, 0.5).ppv for sensitivity in sensitivities.tolist()]
            axes.plot(sensitivities, curve, color="#999999", linewidth=0.9)
            axes.text(1.015, curve[-1], f"{rate * 100:g}%", va="center", color="#555555", fontsize=8.5)
        axes.text(1.015, 1.05, "False positives", color="#555555", fontsize=8.5)
        marks = []
        for place, pair in enumerate(points.values()):
            xs, ys = np.array(pair, dtype=float)
            style = {"marker": "osD^vP"[place % 6], "linestyle": "", "clip_on": False}
            marks += axes.plot(xs, ys, fillstyle="none" if means else "full", markersize=5 if means else 7, **style)
            if means:
                axes.plot(xs.mean(), ys.mean(), color=marks[-1].get_color(), markersize=9, zorder=3, **style)
        axes.set(xlabel="Sensitivity", ylabel="Chance of the condition after a positive", xlim=(0, 1), ylim=(0, 1))
        axes.legend(marks, list(points), loc="upper left", bbox_to_anchor=(1.12, 1))

    subgroup = f" ({at.subgroup})" if at.subgroup else ""
    key = "; filled marks are means" if means else ""
    return Plot(f"PPV at a prevalence of {percent(at.prevalence)}{subgroup}{key}", draw, (6.0, 4.4))
