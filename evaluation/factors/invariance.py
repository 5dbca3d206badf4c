"""Whether items measure one thing, and the same thing in each group (as in Colledani and others)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ...compiler.ir.program import Program
from ...documents.document import Block, Document, Report, Table, Text, plain, plain_fields
from ...documents.plots import bars
from ...errors import InputError, did_you_mean
from ...grammar.source import fold
from ...responses.notes import Note
from ...responses.options import DataOptions, check_options
from ...study.design import Design
from ...study.groups import read_groups
from ...study.items import ScaleAnswers, read_scale
from ...study.provenance import data_line
from ...words import p_value, some, with_interval
from ..item_figures import take_rows
from .factor_model import LEVELS, FactorSolution, GroupMoments, fit_model, modification_indices
from .fit_indices import ModelFit, judge_change, judge_fit, measure_fit

if TYPE_CHECKING:
    from ...rules import RulesLike

MOST_ITEMS = 200
MOST_PARAMETERS = 3_000
SUGGESTIONS = 5
NOTABLE_INDEX = 10.83  # Chi-square at p = 0.001.


@dataclass
class Suggestion:
    items: tuple[str, str]
    modification_index: float


@dataclass
class Invariance(Report):
    """`models` has "single" and, with a group, the four levels. `loadings` are the single model's, standardised."""

    n: int
    incomplete: int
    loadings: dict[str, float]
    correlated: list[tuple[str, str]]
    suggestions: list[Suggestion]
    models: dict[str, ModelFit] = field(repr=False)
    warnings: list[Note]
    source: str
    design: Design
    group: str | None = None
    groups: dict[str, int] = field(default_factory=dict)
    no_group: int = 0

    def to_json(self) -> dict[str, Any]:
        return plain(self.models) | plain_fields(self)

    def document(self) -> Document:
        counts = f"{len(self.loadings)} items, {self.n:,} respondents; {self.incomplete:,} left out for a missing item."
        if self.group:
            sizes = "; ".join(f"{name} ({n:,})" for name, n in self.groups.items())
            counts += f" Groups by {self.group}: {sizes}; {self.no_group:,} have no group."
        if self.correlated:
            counts += f" Correlated residuals: {'; '.join(' and '.join(pair) for pair in self.correlated)}."
        fits = [
            [name, f"{fit.chi2:,.2f}", fit.df, p_value(fit.p), fit.cfi, fit.tli]
            + [with_interval(fit.rmsea, fit.rmsea_interval), fit.srmr, fit.verdict if not fit.change else ""]
            for name, fit in self.models.items()
        ]
        columns = ["Model", "Chi-square", "df", "p", "CFI", "TLI", "RMSEA (90%)", "SRMR", "Verdict"]
        blocks: list[Block] = [Text(self.source), Text(counts), *map(Text, self.warnings)]
        blocks.append(Table(columns, fits, "Fit, with Satorra-Bentler scaling"))
        changes = [
            [name, None if change.chi2 is None else f"{change.chi2:,.2f}", change.df, p_value(change.p)]
            + [*(f"{amount:+z.4f}" for amount in (change.cfi, change.rmsea, change.srmr)), fit.verdict]
            for name, fit in self.models.items()
            if (change := fit.change)
        ]
        if changes:
            columns = ["Model", "Chi-square", "df", "p", "CFI", "RMSEA", "SRMR", "Invariance"]
            blocks.append(Table(columns, changes, "Change from the model before"))
        blocks.append(Table(["Item", "Loading"], list(self.loadings.items()), "Standardised loadings, all together"))
        blocks.append(bars("Standardised loadings", self.loadings, "Loading"))
        if self.suggestions:
            rows = [[",".join(one.items), f"{one.modification_index:,.1f}"] for one in self.suggestions]
            blocks.append(Table(["--correlate", "Modification index"], rows, "Residuals that would most improve fit"))
        return Document("Factor structure and invariance" if self.group else "Factor structure", blocks)


def invariance(
    data: Any,
    items: str | Sequence[str] = (),
    *,
    group: str | None = None,
    correlate: Sequence[str | Sequence[str]] = (),
    scale: str | None = None,
    instrument: RulesLike | None = None,
    result: str | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    **options: Unpack[DataOptions],
) -> Invariance:
    """Fit one factor to the rows with every item answered. `correlate` has pairs of items, such as "PHQ3,PHQ4"."""
    check_options(invariance, options)
    table, design, answers = read_scale(data, items, scale, instrument, result, group, weight, cluster, options)
    names, turned = one_scale(answers, answers.program) if answers.program else answers.names, answers.reversed
    values = answers.values.T[[name in names for name in answers.names]].T * [-1 if x in turned else 1 for x in names]
    if not 3 <= len(names) <= MOST_ITEMS:
        raise InputError(f"a one-factor model takes 3 to {MOST_ITEMS} items, not {len(names)}")
    pairs = residual_pairs([correlate] if isinstance(correlate, str) else correlate, names)
    complete = ~np.isnan(values).any(axis=1)
    everyone = checked_sample(take_rows(values, complete), design.take(complete), names, "the data")
    # Fit is the same in any units, and in these the optimiser's tolerances mean the same for every scale.
    values = (values - everyone.means) / np.sqrt(everyone.covariances.diagonal())
    everyone = GroupMoments(take_rows(values, complete), everyone.design)

    single = fit_model([everyone], pairs)
    models = {"single": measure_fit(single, fit_model([everyone], level="independence"), [everyone])}
    judge_fit(models["single"])
    implied = single.groups[0]
    loadings = implied.loadings / np.sqrt(implied.covariances.diagonal())
    found = Invariance(
        n=everyone.n,
        incomplete=int((~complete).sum()),
        loadings=dict(zip(names, loadings.tolist(), strict=True)),
        correlated=[(names[first], names[second]) for first, second in pairs],
        suggestions=suggest(single, everyone, names),
        models=models,
        warnings=[*answers.notes, *improper(single, "single", names)],
        source=data_line(table, design),
        design=design,
    )
    if group is not None:
        groups = read_groups(table, group, complete)
        if len(groups.members) < 2:
            raise InputError(f"{groups.column} has fewer than two groups among the rows with every item answered")
        if (parameters := len(groups.members) * (3 * len(names) + len(pairs))) > MOST_PARAMETERS:
            raise InputError(f"{parameters:,} parameters are past the limit of {MOST_PARAMETERS:,}: use fewer groups")
        advice = "; leave it out with --where"
        samples = [
            checked_sample(take_rows(values, rows), design.take(rows), names, f"group {name}", advice)
            for name, rows in groups.members.items()
        ]
        found.group, found.no_group = groups.column, int(groups.blank.sum())
        found.groups = {name: sample.n for name, sample in zip(groups.members, samples, strict=True)}
        baseline = fit_model(samples, level="independence")
        for before, level in zip((None, *LEVELS), LEVELS, strict=False):
            solution = fit_model(samples, pairs, level)
            models[level] = measure_fit(solution, baseline, samples)
            if before:
                judge_change(models[level], models[before], level)
            else:
                judge_fit(models[level])
            found.warnings += improper(solution, level, names)
    return found


def one_scale(answers: ScaleAnswers, program: Program) -> list[str]:
    """The items of the sum that takes in all the others. A file's subscales are not meant to be one factor."""
    scales = {name: set(total.items).intersection(answers.names) for name, total in answers.sums.items()}
    summed = set[str]().union(*scales.values())
    if summed in scales.values():
        return [name for name in answers.names if name in summed] if len(summed) >= 3 else answers.names
    uses = {one.name: {used.name for used in one.mentions if used.is_item} for one in program.results}
    choices = [name for name, items in uses.items() if items in scales.values() and len(items) >= 3]
    choose = f"choose one, as in --result {choices[0]}, or " if choices else ""
    raise InputError(
        f"the instrument has several scales ({some(scales)}) and no total: {choose}name the items of one factor with "
        "--items in place of --instrument"
    )


def residual_pairs(given: Sequence[str | Sequence[str]], names: Sequence[str]) -> list[tuple[int, int]]:
    places = {fold(name): place for place, name in enumerate(names)}
    pairs = set[tuple[int, int]]()
    for pair in given:
        two = [name.strip() for name in (re.split(",|~~", pair) if isinstance(pair, str) else pair)]
        if len(two) != 2 or fold(two[0]) == fold(two[1]):
            raise InputError(
                f"--correlate takes two different items, such as {names[0]},{names[1]}; repeat it for more"
            )
        for name in two:
            if fold(name) not in places:
                hint = did_you_mean(name, names) or f"they are {some(names)}"
                raise InputError(f"--correlate names {name}, which is not one of the items; {hint}")
        first, second = sorted(places[fold(name)] for name in two)
        pairs.add((first, second))
    return sorted(pairs)


def checked_sample(
    values: np.ndarray, design: Design, names: Sequence[str], where: str, advice: str = ""
) -> GroupMoments:
    if len(values) <= len(names):
        raise InputError(
            f"{where} has {len(values)} rows with every item answered, and {len(names)} items need more than that"
            + advice
        )
    if design.clusters is not None and len(np.unique(design.clusters)) < 2:
        raise InputError(f"{where} lies in one cluster, so nothing shows how its figures vary")
    if constant := [name for name, spread in zip(names, np.ptp(values, axis=0), strict=True) if not spread]:
        raise InputError(f"in {where} everyone gave the same answer to {some(constant)}: leave it out")
    sample = GroupMoments(values, design)
    sds = np.sqrt(sample.covariances.diagonal())
    sizes, vectors = np.linalg.eigh(sample.covariances / np.outer(sds, sds))
    if sizes[0] < 1e-9:
        tied = [name for name, weight in zip(names, vectors[:, 0], strict=True) if abs(weight) > 1e-4]
        raise InputError(f"in {where} one of {some(tied)} is a copy or a sum of the others: leave it out")
    return sample


def suggest(solution: FactorSolution, sample: GroupMoments, names: Sequence[str]) -> list[Suggestion]:
    indices = np.triu(modification_indices(solution, sample), 1)
    largest = (divmod(int(place), len(names)) for place in np.argsort(-indices, axis=None)[:SUGGESTIONS])
    return [
        Suggestion((names[first], names[second]), float(indices[first, second]))
        for first, second in largest
        if indices[first, second] / solution.scaling > NOTABLE_INDEX
    ]


def improper(solution: FactorSolution, level: str, names: Sequence[str]) -> list[Note]:
    """Heywood cases: estimates that no population could have."""
    variances = np.array([group.variances for group in solution.groups])
    negative = [name for name, least in zip([*names, "the factor"], variances.min(axis=0), strict=True) if least < 0]
    message = f"Distrust the {level} model: it gives {some(negative)} a negative variance."
    return [Note(message, "warning")] if negative else []
