"""What the report counts in a sample of respondents. Only counts leave this module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from ...compiler.analysis.holding import rule_conditions
from ...compiler.ir.program import Decision, Program, Rule
from ...documents.answer_words import value_words
from ...documents.document import Table, Tree
from ...errors import InputError
from ...evaluation.accuracy.by_rule import RuleCounter
from ...evaluation.accuracy.pairing import Pairing, choose_pairing
from ...evaluation.statistics.metrics import Proportion, mean, share
from ...responses.columns import Column
from ...responses.formats.reading import read_table
from ...responses.options import DataOptions
from ...responses.scoring.results import score_answers
from ...rules import Rules
from ...study.design import Design, sampled_rows
from ...study.provenance import data_name, rows_learnt_from
from ...study.replay import as_interviewed
from ...study.sources import TruthSource, Words, split_words
from ...study.study import Study
from ...study.truth import pick_result
from ...words import counted, listed, number_text, percent_with_interval, with_interval
from ..diff.changed_rows import classes_of

_FEWEST_AVERAGED = 10


@dataclass
class RuleTally:
    """Each respondent is counted once: under the `first` rule that holds, or `under_no_rule` for some reason."""

    first: np.ndarray
    taken: dict[Rule, int]
    under_no_rule: dict[str, int]
    tree: Tree
    right: dict[Rule, Proportion] | None = None
    truth: str = ""
    notes: Sequence[str] = ()

    @staticmethod
    def words(right: Proportion) -> str:
        shown = percent_with_interval(right.value, right.interval if right.effective else None)
        return f"{shown} of {right.total:,}" if right.total else "no one"


@dataclass
class RespondentCounts:
    description: str
    rules: dict[Decision, RuleTally]
    tables: list[Table]


def count_sample(
    rules: Rules,
    data: object,
    named_truth: Mapping[str, Any],
    result: str | None,
    positive: Words,
    weight: str | None,
    cluster: str | None,
    **options: Unpack[DataOptions],
) -> RespondentCounts:
    """Counts of what the file's interview makes of each row. The truth is named as for `evaluate`."""
    program, whole = rules.program, read_table(data, inputs_of=rules.program, **options)
    table, design, notes = sampled_rows(whole, weight, cluster)
    judged = pick_result(program, result, program.source.name)
    truth, _ = TruthSource.of(**named_truth).read(table, [program], [judged], columns=design.columns)
    recorded = Study.read(table, program).recorded
    counter = RuleCounter(program, as_interviewed(rules, recorded))
    scored = score_answers(program, counter.answers)
    decisions = [definition for definition in program.results if isinstance(definition, Decision)]
    tallies = {decision: _tally(counter, decision, scored[decision.name]) for decision in decisions}
    if truth:
        if not isinstance(judged, Decision):
            raise InputError(f"{judged.name} is not a DECIDE, so it has no rules to be right; see `rulescore evaluate`")
        pairing = choose_pairing([judged], truth, split_words(positive), program, recorded)
        _judge(tallies[judged], pairing, design)
        if rows_learnt_from(program, whole):
            tallies[judged].truth += " (not held out: the file was learnt from these data)"
    states = "; ".join(
        _states(scored[member.status]) + (f" for {member.stem}" if len(program.members) > 1 else "")
        for member in program.members
    )
    taken = f", those for whom {table.where}" if table.where else ""
    description = f"{counted(len(table), 'respondent')} of {data_name(table)}{taken}: {states}."
    if not design.plain:
        sampling = "Counts are of rows, while shares, means and their 95% intervals allow for that."
        description = " ".join([description, design.summary(), sampling, *map(str, notes)])
    tables = [_outcomes_table(decision, program, scored, design) for decision in decisions]
    return RespondentCounts(description, tallies, [*tables, _results_table(program, scored, design)])


def _states(status: Column) -> str:
    return listed(f"{int((status.values == place).sum()):,} {name}" for place, name in enumerate(status.labels or ()))


def _tally(counter: RuleCounter, decision: Decision, outcomes: Column) -> RuleTally:
    among, no_result = np.where(outcomes.missing, -1, 0), int(outcomes.missing.sum())
    _, first = counter.count(rule_conditions(decision), among, 1)
    unruled, *taken = np.bincount(first + 1, minlength=len(decision.rules) + 1).tolist()
    by_rule = dict(zip(decision.rules, taken, strict=True))
    reasons = {
        "No one rule is known to hold, but every other outcome is ruled out": unruled - no_result,
        "No result: an answer is missing or invalid": no_result,
    }
    return RuleTally(first, by_rule, {words: n for words, n in reasons.items() if n}, counter.tree(decision, among))


def _judge(tally: RuleTally, pairing: Pairing, design: Design) -> None:
    if pairing.truth is None or pairing.places is None:
        raise InputError(
            f"{pairing.result.name} has no outcomes to be right or wrong in; `rulescore evaluate` compares numbers"
        )
    right = np.array([pairing.places[rule.outcome] for rule in tally.taken])[tally.first] == pairing.truth.values
    judged = np.where(pairing.truth.known, tally.first, -1)
    tally.right = {rule: share(right, judged == place, design) for place, rule in enumerate(tally.taken)}
    tally.truth, tally.notes = pairing.truth.description, [note.message for note in pairing.notes]


def _classes(result: Decision, column: Column) -> tuple[np.ndarray, list[str]]:
    if not result.numeric:
        return classes_of(column, is_alert=False)
    values = sorted(map(float, result.outcomes))
    return np.searchsorted(values, column.values), [*map(number_text, values), value_words(None)]  # NaN sorts last.


def _outcomes_table(decision: Decision, program: Program, scored: dict[str, Column], design: Design) -> Table:
    """Respondents by outcome, and within each by what every alert says."""
    places, names = _classes(decision, scored[decision.name])
    totals = np.bincount(places, minlength=len(names))
    columns, figures = [decision.name, "Respondents"], [totals]
    for alert in program.alerts:
        columns += [f"{alert.name}: yes", f"{alert.name}: not known"]
        states = scored[alert.name].values == 1, scored[alert.name].missing
        figures += [np.bincount(places[state], minlength=len(names)) for state in states]
    counts = np.transpose(figures)
    rows = [[name, *row] for name, row in zip(names, counts.tolist(), strict=True)]
    rows.append(["all", *counts.sum(axis=0).tolist()])
    if not design.plain:
        columns.append("Share")
        for place, row in enumerate(rows):
            row.append(_share_text(places == place, design) if place < len(names) else "")
    subject = "Respondents and alerts" if program.alerts else "Respondents"
    return Table(columns, rows, f"{subject} by {decision.name}")


def _share_text(marked: np.ndarray, design: Design) -> str:
    found = share(marked, design=design)
    return percent_with_interval(found.value, found.interval)


def _results_table(program: Program, scored: dict[str, Column], design: Design) -> Table:
    rows = []
    for result in program.results:
        column = scored[result.name]
        values = column.values[~column.missing]
        if result in program.alerts:
            raised = "" if design.plain else f", or {_share_text(column.values == 1, design)}"
            summary = f"yes for {int(values.sum()):,}{raised}, not known for {int(column.missing.sum()):,}"
        elif column.labels is not None or len(values) < _FEWEST_AVERAGED:  # A mean of very few would give them away.
            summary = ""
        elif design.plain:
            summary = f"mean {values.mean():.4g}"
        else:
            average = mean(column.values, design)
            summary = f"mean {with_interval(average.value, average.interval)}"
        rows.append([result.name, len(values), int(column.missing.sum()), summary])
    return Table(["Result", "Known", "Not known", "Summary"], rows, "Results")
