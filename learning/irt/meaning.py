"""From a score to its meaning, as Gibbons and others did for the CAT-ANX (2014), all as statements of the rule file.

A reference group or a diagnosis is a condition on the table's columns, as for `--where`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...compiler.ir.program import Trait
from ...errors import InputError
from ...evaluation.statistics.significance import Z
from ...evaluation.statistics.survey import covariance, critical_t, degrees_of_freedom
from ...grammar import syntax
from ...grammar.parser import parse_condition
from ...grammar.printer import print_name
from ...grammar.source import fold
from ...responses.filtering import RowFilter
from ...responses.table import Table
from ...study.design import Design
from ...study.labels import truth_from_column
from ...words import percent
from ..drafting.declarations import comment, label, literal
from ..drafting.rule_file import defined_names
from ..logistic_fit import class_shares, fit_logistic
from .diagnosis_curves import DiagnosisCurve, diagnosis_curve
from .likelihood import Floats

METRICS = {"t": ("t", 10), "0-100": ("100", 20)}
FEWEST_IN_GROUP = 20
FEWEST_IN_PATTERN = 10

Mask = NDArray[np.bool_]


@dataclass
class BandCut:
    """`band` starts at `level`, just above that percentile of the `respondents` in the reference group."""

    band: str
    percentile: float
    group: str
    respondents: int
    level: float


@dataclass
class Odds:
    """How one unit of a trait multiplies the odds of a pattern of diagnoses against none."""

    result: str
    cases: int
    trait: str
    odds_ratio: float
    interval: tuple[float, float]


@dataclass
class Meaning:
    """`scores` has each trait's scores, NaN for none. `taken` are the file's names so far."""

    trait: Trait
    scores: Mapping[str, Floats]
    table: Table
    design: Design
    taken: Sequence[str]
    statements: list[syntax.Statement] = field(default_factory=list)
    cuts: list[BandCut] = field(default_factory=list)
    odds: list[Odds] = field(default_factory=list)
    curves: list[DiagnosisCurve] = field(default_factory=list)

    def add(
        self, metric: str | None, cuts: Sequence[str], lowest: str, ranks: Sequence[str], diagnoses: Sequence[str]
    ) -> None:
        if metric:
            self.add_metric(metric)
        if diagnoses:
            self.add_diagnoses(diagnoses)
        if cuts:
            self.add_bands(cuts, lowest)
        for text in ranks:
            self.add_percentile(text)

    def add_metric(self, metric: str) -> None:
        if metric not in METRICS:
            raise InputError(f"--metric is t or 0-100, not {metric}")
        trait, (suffix, points) = self.trait, METRICS[metric]
        name, error = print_name(trait.name), print_name(f"{trait.name}_se")
        centred = f"({name} - {trait.prior_mean})" if trait.prior_mean else name
        unit = f" / {trait.prior_sd}" if trait.prior_sd != 1 else ""
        score = f"50 + {points} * {centred}{unit}"
        what = "A T-score: mean 50 and SD 10 in the prior." if metric == "t" else "0 to 100 is 2.5 SDs each way."
        self._define("SCORE", f"{trait.name}_{suffix}", score if metric == "t" else f"MIN(100, MAX(0, {score}))", what)
        self._define("SCORE", f"{trait.name}_{suffix}_se", f"{points} * {error}{unit}")

    def add_bands(self, texts: Sequence[str], lowest: str) -> None:
        for text in texts:
            head, _, group = text.partition(":")
            band, _, share = (part.strip() for part in head.partition("="))
            try:
                percentile = float(share.removesuffix("%"))
            except ValueError:
                percentile = math.nan
            if not band or not 1 <= percentile < 100:
                raise InputError(f"--cut takes BAND=PERCENTILE:GROUP, such as 'mild=90:gad = 0', not {text}")
            scores, reached = self._reference(group)
            level = _just_above(scores, reached, percentile)
            if self.cuts and level <= (last := self.cuts[-1]).level:
                raise InputError(f"{band} would start at {level:g}, not above {last.band} at {last.level:g}: cuts rise")
            self.cuts.append(BandCut(band, percentile, group.strip() or "everyone", len(scores), level))
        names = [lowest.strip(), *(cut.band for cut in self.cuts)]
        if len(set(map(fold, names))) < len(names) or not all(name and name.isprintable() for name in names):
            raise InputError("each band needs a name, and no two bands the same one; --lowest names the first")
        bands = [label(name, taken=[*self.taken, *defined_names(self.statements)]) for name in names]
        remarks = [f"above percentile {cut.percentile:g} of {cut.respondents} ({cut.group})" for cut in self.cuts]
        self.statements.append(syntax.Decide(syntax.Name(f"{self.trait.name}_band"), tuple(bands), above=("",)))
        self._steps([cut.level for cut in self.cuts], bands, ["", *remarks])

    def add_percentile(self, text: str) -> None:
        name, _, group = (part.strip() for part in text.partition(":"))
        if not name.isidentifier():
            raise InputError(f"--percentile takes NAME:GROUP, such as 'rank:gad = 1', not {text}")
        scores, reached = self._reference(group)
        # Where scores tie, the last rank that starts at a level is the one that counts.
        ranks = {_just_above(scores, reached, rank): rank for rank in range(1, 100)}
        what = f"The percent who score lower, among the {len(scores)} with {group or 'a score'}."
        self.statements.append(syntax.Decide(syntax.Name(name), above=("", *comment(what))))
        self._steps(list(ranks), [syntax.number(rank) for rank in (0, *ranks.values())], [""] * (len(ranks) + 1))

    def add_diagnoses(self, texts: Sequence[str]) -> None:
        """One diagnosis gets a logistic regression on the file's traits, and two a multinomial one on their pattern."""
        if len(texts) > 2:
            raise InputError("--diagnosis can be given once or twice")
        scores = np.column_stack(list(self.scores.values()))
        known, pattern, names = ~np.isnan(scores).any(axis=1), np.zeros(len(scores), int), []
        for place, text in enumerate(texts):
            name, _, condition = (part.strip() for part in text.partition(":"))
            if not name or (not condition and any(sign in name for sign in "=<>")):
                raise InputError(f"--diagnosis takes a 0/1 column, or NAME:CONDITION as in 'gad:dx = yes', not {text}")
            has, lacks = map(self._rows, (condition, f"NOT ({condition}\n)")) if condition else self._ones(name)
            known &= has | lacks
            pattern += has << place
            names.append(name)
        results = ["no_" + names[0], *names] if len(names) == 1 else ["neither", *(f"{n}_only" for n in names), "both"]
        cases = np.bincount(pattern[known], minlength=len(results))
        if cases.min() < FEWEST_IN_PATTERN:
            few = f"{cases.min()} respondents are {results[cases.argmin()]}"
            raise InputError(f"{few}: a probability needs {FEWEST_IN_PATTERN} in each pattern of diagnoses")
        design = self.design.take(known)
        weights, reaches = _regression(scores[known], pattern[known], design)
        for place, name in enumerate(names):
            has = pattern[known] >> place & 1 == 1
            curve = diagnosis_curve(name, self.trait.name, self.scores[self.trait.name][known], has, design)
            self.curves += [curve] if curve else []
        logits = [self._linear(row) for row in weights]
        what = f"From a regression on {known.sum()} respondents, and true only where the shares are as among them: "
        what += ", ".join(f"{result} {count}" for result, count in zip(results, cases, strict=True)) + "."
        if design.weights is not None:
            shares = np.bincount(pattern[known], design.scaled) / known.sum()
            what += f" Weighted by {design.weight}, those shares are {', '.join(map(percent, shares))}."
        if len(names) == 1:
            self._define("SCORE", f"p_{names[0]}", f"LOGISTIC({logits[0]})", what)
        else:
            self._patterns(results, logits, what)
        for result, count, row, spread in zip(results[1:], cases[1:], weights, reaches, strict=True):
            for trait, weight, half in zip(self.scores, row[1:], spread[1:], strict=True):
                interval = math.exp(weight - half), math.exp(weight + half)
                self.odds.append(Odds(f"p_{result}", int(count), trait, math.exp(weight), interval))

    def _patterns(self, results: list[str], logits: list[str], what: str) -> None:
        odds = [f"odds_{result}" for result in results[1:]]
        for name, logit in zip(odds, logits, strict=True):
            self._define("LET", name, f"EXP({logit})", what if name == odds[0] else "")
        total = f"(1 + {' + '.join(map(print_name, odds))})"
        for result, share in zip(results, ["1", *map(print_name, odds)], strict=True):
            self._define("SCORE", f"p_{result}", f"{share} / {total}")

    def _linear(self, weights: Floats) -> str:
        terms = zip(weights[1:], map(print_name, self.scores), strict=True)
        return f"{weights[0]:.5f}" + "".join(f" {'-' if by < 0 else '+'} {abs(by):.5f} * {name}" for by, name in terms)

    def _ones(self, name: str) -> tuple[Mask, Mask]:
        truth = truth_from_column(self.table, name)
        if truth.classes is not None or not np.isin(truth.values[truth.known], (0, 1)).all():
            raise InputError(
                f'{name} holds more than 0 and 1: say who has it, as in --diagnosis "{name}:{name} = VALUE"'
            )
        return truth.values == 1, truth.values == 0

    def _rows(self, condition: str) -> Mask:
        chosen = np.zeros(len(self.table), bool)
        [taken] = RowFilter(condition, f"'{condition.strip()}'").over([self.table])
        chosen[taken.kept] = True
        return chosen

    def _reference(self, group: str) -> tuple[Floats, Floats]:
        """The group's scores in order, and the share of its weight that each reaches."""
        scores = self.scores[self.trait.name]
        rows = np.flatnonzero(~np.isnan(scores) & (self._rows(group) if group.strip() else True))
        rows = rows[np.argsort(scores[rows], kind="stable")]
        scores = scores[rows]
        if len(scores) < FEWEST_IN_GROUP:
            raise InputError(f"{len(scores)} scored rows have {group}: a reference group needs {FEWEST_IN_GROUP}")
        return scores, np.cumsum(self.design.take(rows).weights_of(len(rows))) / len(rows)

    def _define(self, keyword: str, name: str, expression: str, what: str = "") -> None:
        above = ("", *comment(what)) if what else ()
        self.statements.append(syntax.Define(keyword, syntax.Name(name), parse_condition(expression), above=above))

    def _steps(self, levels: list[float], outcomes: Sequence[syntax.Value], remarks: list[str]) -> None:
        name = syntax.Name(self.trait.name)
        for low, high, outcome, remark in zip([None, *levels], [*levels, None], outcomes, remarks, strict=True):
            ends = [(sign, end) for sign, end in ((">=", low), ("<", high)) if end is not None]
            condition = syntax.all_of(*(syntax.Compare(name, sign, literal(end, 4)) for sign, end in ends))
            self.statements.append(syntax.Rule(condition, outcome, beside=remark))


def _regression(scores: Floats, patterns: np.ndarray, design: Design) -> tuple[Floats, Floats]:
    """For each pattern but the first, its intercept and slopes against that one; and half of each one's interval."""
    features = np.column_stack([np.ones(len(scores)), scores])
    weights = design.weights_of(len(scores))
    counts = (patterns == np.arange(patterns.max() + 1)[:, None]) * weights
    fit = fit_logistic(features, counts, np.full(features.shape[1], 1e-12), most_steps=25)
    if not fit.converged or not np.linalg.cond(fit.information) < 1e12:
        raise InputError("no probability can be estimated: the scores separate the diagnoses perfectly, or do not vary")
    if design.plain:
        return fit.weights, Z * fit.errors()
    residuals = (counts - weights * class_shares(fit.weights @ features.T))[1:].T
    influences = (residuals[:, :, None] * features[:, None]).reshape(len(scores), -1) @ np.linalg.inv(fit.information)
    df = degrees_of_freedom(np.ones(len(scores), dtype=bool), design) + 1 - features.shape[1]
    errors = np.sqrt(covariance(influences, design).diagonal()).reshape(fit.weights.shape)
    return fit.weights, critical_t(df) * errors


def _just_above(scores: Floats, reached: Floats, percentile: float) -> float:
    """The first level, to four places, that has at least this percent of the sorted scores under it.

    Many respondents share a score, such as the lowest, so a level must never sit on one: rounding would split them.
    """
    score = scores[np.searchsorted(reached, percentile / 100 - 1e-11)]
    return math.ceil(score * 1e4 + 1e-3) / 1e4
