"""How well rule files do on recorded answers. Every figure comes from replaying each file's own interview."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePath
from typing import Any, Unpack

import numpy as np

from ...compiler.ir.program import Definition, Estimate
from ...errors import InputError
from ...grammar.source import fold
from ...responses.formats.reading import Table, read_table
from ...responses.matching import with_fitting_maps
from ...responses.options import DataOptions, check_options
from ...rules import Rules, RulesLike, as_rules
from ...study.design import read_design
from ...study.groups import read_groups, split_choice
from ...study.provenance import data_line, data_name, rows_learnt_from
from ...study.replay import as_interviewed
from ...study.sources import Merges, TruthSource, Words, parse_cutoffs, split_words
from ...study.study import Study
from ...study.truth import candidate_results, in_order, labels_of
from ...words import some
from ..bayes import Prevalences, bayes_from_rates, parse_prevalences
from ..statistics.metrics import rates_of
from .assessment import Assessment, DataSet, Run, Standing, assess, compare, differences
from .by_rule import RuleCounter
from .pairing import choose_pairing
from .report import Evaluation
from .running import add_rules, count_alerts, run_cutoffs, run_file

MOST_ENTRIES = 20


def evaluate(
    files: RulesLike | Sequence[RulesLike] | Mapping[str, RulesLike],
    data: Any,
    *,
    label: str | None = None,
    bands: str | Sequence[str | float] | None = None,
    against: RulesLike | None = None,
    result: str | None = None,
    against_result: str | None = None,
    items: str | Sequence[str] = (),
    merge: Merges = (),
    order: Words = (),
    positive: Words = (),
    cutoffs: Words = (),
    by: str | None = None,
    prevalence: Prevalences | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    also: Sequence[Any] | Mapping[str, Any] = (),
    advance: Callable[[int], object] = lambda rows: None,
    **options: Unpack[DataOptions],
) -> Evaluation:
    """Hold rule files against one truth: a `label` column, `bands` of the scale's score, or a full file (`against`).

    `also` has more data sets, as a list or a dict by name. With no truth, a file with a TRAIT is held against its own
    whole bank. `weight` and `cluster` name the columns that say how the rows were sampled.
    """
    check_options(evaluate, options)
    loaded = load_files(files)
    first = next(iter(loaded.values()))
    if label is None and bands is None and against is None:
        if not first.program.traits:
            raise InputError("give one truth to compare with: --label COLUMN, --bands BANDS or --against FULL.rules")
        against = first
    source = TruthSource.of(label, bands, items, against, against_result, merge)
    trial = Trial(
        files=loaded,
        source=source,
        result=result,
        order=split_words(order),
        positive=split_words(positive),
        cutoffs=parse_cutoffs(cutoffs),
        by=by,
        prevalence=prevalence,
        weight=weight,
        cluster=cluster,
        advance=advance,
    )
    if len(loaded) + len(trial.cutoffs) > MOST_ENTRIES:
        raise InputError(f"at most {MOST_ENTRIES} files and cut-offs can stand side by side")
    if prevalence is not None:
        parse_prevalences(prevalence)
    tables = read_tables([data, *(also.values() if isinstance(also, Mapping) else also)], first, options)
    names = [data_name(table) for table in tables]
    if isinstance(also, Mapping):
        names[1:] = also
    return Evaluation([trial.on(table, name) for name, table in zip(distinct_names(names), tables, strict=True)])


@dataclass
class Trial:
    """What `evaluate` was asked, with the files loaded and the options read."""

    files: dict[str, Rules]
    source: TruthSource
    result: str | None
    order: list[str]
    positive: list[str]
    cutoffs: list[float]
    by: str | None
    prevalence: Prevalences | None
    weight: str | None
    cluster: str | None
    advance: Callable[[int], object]

    def on(self, table: Table, name: str) -> DataSet:
        programs = [rules.program for rules in self.files.values()]
        judged = self.main_results(next(iter(self.files)))
        grouping = [split_choice(table, self.by)[0]] if self.by else []
        design = read_design(table, self.weight, self.cluster)
        columns = [*grouping, *design.columns]
        truth, total = self.source.read(table, programs, judged, cutoffs=self.cutoffs, columns=columns)
        assert truth
        truth = in_order(truth, self.order) if self.order else truth
        everyone = design.usable(len(table))
        groups = read_groups(table, self.by, everyone) if self.by else None
        rows = np.flatnonzero(truth.known & everyone)
        if not len(rows):
            raise InputError(f"no row of {table.name} has both a truth and a value in {some(design.columns)}")
        known, baselines = truth.take(rows), list[Run]()
        if total and self.cutoffs:
            baselines = run_cutoffs(self.cutoffs, total, known, self.positive, rows, design.take(rows))

        runs, evaluations, dropped = list[Run](), list[Assessment](), {}
        for file, rules in self.files.items():
            study = Study.read(table, rules.program, truth=truth).under(design)
            dropped = {reason: count for reason, count in study.dropped.items() if reason in design.unusable()}
            study = study.without({"with no truth": ~truth.known[study.rows]})
            results = self.results_to_try(file, judged)
            pairing = choose_pairing(results, known, self.positive, rules.program, study.recorded)
            run = run_file(file, rules, study, pairing, self.advance)
            found = self.assess(run, everyone)
            found.training_rows = rows_learnt_from(rules.program, table)
            found.notes += [*study.recorded.notes, *pairing.notes]
            asked = as_interviewed(rules, study.recorded, run.replay)
            add_rules(found, run, pairing, RuleCounter(rules.program, asked))
            found.alerts = count_alerts(run, rules.program, self.source.against, table)
            runs.append(run)
            evaluations.append(found)

        def standing(group: np.ndarray, evaluations: list[Assessment]) -> Standing:
            pairs = [*combinations(runs, 2), *((run, baseline) for run in runs for baseline in baselines)]
            comparisons = [found for pair in pairs if (found := compare(*pair, group))]
            return Standing(evaluations, [self.assess(run, group) for run in baselines], comparisons)

        whole, sampled = standing(everyone, evaluations), design.take(everyone)
        data_set = DataSet(
            name, truth.description, table.left_out, whole, table.where, sampled, dropped, data_line(table, sampled)
        )
        if groups:
            data_set.by = groups.column
            for title, group in groups.with_blank().items():
                own = [self.assess(run, group, overall) for run, overall in zip(runs, evaluations, strict=True)]
                data_set.groups[title] = standing(group, own)
            for run, found in zip([*runs, *baselines], whole.entries, strict=True):
                found.differences = differences(run, found, groups.members)
        return data_set

    def assess(self, run: Run, group: np.ndarray, overall: Assessment | None = None) -> Assessment:
        """At other prevalences, a group's score is cut where everyone's is."""
        found = assess(run, group, overall)
        if self.prevalence is not None:
            rates = found.condition
            if found.positive and run.scores is not None and (curve := (overall or found).roc.get(found.positive)):
                has, compared = run.conditions[found.positive], group[run.rows] & run.answered
                rates = rates_of(has, curve.calls(run.scores), compared, run.design) if curve.cutoffs else None
            elif rates is None:
                classes = f" ({some(run.truth.classes)})" if run.truth and run.truth.classes else ""
                raise InputError(f"--prevalence needs a condition: name it with --positive{classes}")
            found.bayes = rates and bayes_from_rates(rates, self.prevalence)
        return found

    def main_results(self, file: str) -> list[Definition]:
        """An alert or a standard error is judged only if it is named, or is all there is."""
        program = self.files[file].program
        results = candidate_results(program, self.result, file)
        aside = [one for one in results if one in program.alerts or (isinstance(one, Estimate) and one.is_error)]
        return [one for one in results if one not in aside] or results

    def results_to_try(self, file: str, judged: list[Definition]) -> list[Definition]:
        """Against a full file's own result, only its namesake, or else the first result of its kind."""
        results = self.main_results(file)
        if self.source.against is None or self.source.bands:
            return results
        wanted = self.source.full_result(self.source.against, judged)
        namesakes = [result for result in results if fold(result.name) == fold(wanted.name)]
        alike = [result for result in results if (labels_of(result) is None) == (labels_of(wanted) is None)]
        return (namesakes or alike or results)[:1]


def read_tables(sources: Sequence[Any], rules: Rules, options: DataOptions) -> list[Table]:
    """Data sets name their columns differently, so among several each --map applies to those that have its column."""
    tables = [read_table(source, inputs_of=rules.program, **options) for source in sources]
    return tables if len(tables) == 1 else with_fitting_maps(tables)


def load_files(files: RulesLike | Sequence[RulesLike] | Mapping[str, RulesLike]) -> dict[str, Rules]:
    if isinstance(files, Mapping):
        names, given = [str(name) for name in files], list(files.values())
    else:
        given = [files] if isinstance(files, Rules | str | os.PathLike) else list(files)
        names = [
            one.program.metadata.get("TITLE", "rules") if isinstance(one, Rules) else PurePath(one).name
            for one in given
        ]
    if not given:
        raise InputError("name at least one rule file")
    return dict(zip(distinct_names(names), map(as_rules, given), strict=True))


def distinct_names(names: list[str]) -> list[str]:
    return [f"{name} ({at + 1})" if names.count(name) > 1 else name for at, name in enumerate(names)]
