"""A rule file's interview, or a cut-off on a sum, run over one table."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...compiler.analysis.holding import rule_conditions
from ...compiler.ir.ops import COMPARE
from ...compiler.ir.program import Decision, Definition, Estimate, Program
from ...errors import InputError
from ...grammar.source import fold
from ...responses.answers import Answers, decode_inputs
from ...responses.notes import Note
from ...responses.scoring.results import score_answers
from ...responses.table import Table
from ...rules import Rules
from ...study.design import Design
from ...study.replay import Interview, Replay, replay
from ...study.scores import Total
from ...study.study import Study
from ...study.truth import Truth, labels_of
from ...words import number_text
from ..statistics.metrics import one_against_rest, rates_of, share
from ..statistics.roc import area_with_interval
from .assessment import AlertFigures, Assessment, RuleFigures, Run
from .by_rule import MOST_RULES, RuleCounter, condition_text
from .chances import Chance, probabilities
from .pairing import Pairing, outcome_names, two_classes, usual_positive


def run_file(name: str, rules: Rules, study: Study, pairing: Pairing, advance: Callable[[int], object]) -> Run:
    result, answers = pairing.result, study.recorded
    played = replay(rules, answers, advance)
    if isinstance(result, Decision) and not result.numeric:
        codes = played.codes(result.name, result.outcomes)
        values = np.where(codes < 0, np.nan, codes)
    else:
        values = played.numbers(result.name)
    if result not in rules.program.alerts:
        values[_voided(result, answers)] = np.nan

    answered, invalid = ~np.isnan(values), answers.invalid.sum(axis=1) > 0
    run = Run(name, result.name, study.rows, answered, invalid, played, study.design, pairing.truth, pairing.positive)
    if pairing.places is not None:
        outcomes = played.codes(result.name, result.scored if isinstance(result, Decision) else (False, True))
        run.predicted = np.where(answered, np.array(pairing.places)[outcomes], -1)
    if labels_of(result) is None:
        run.scores, run.numbers = values, pairing.numbers
    if pairing.truth:
        run.conditions = {name: np.isin(pairing.truth.values, cases) for name, cases in pairing.conditions.items()}
    if isinstance(result, Estimate):
        for other in rules.program.results:
            if isinstance(other, Estimate) and other.is_error and other.trait is result.trait:
                run.errors = played.numbers(other.name)
    assert study.truth
    for chance, (condition, has) in probabilities(rules.program, pairing, study.truth).items():
        chances = np.where(_voided(chance, answers), np.nan, played.numbers(chance.name))
        if not (chances > 1 + 1e-9).any():
            run.chances[chance.name] = Chance(condition, np.minimum(chances, 1), has)
    return run


def _voided(result: Definition, answers: Answers) -> np.ndarray:
    """As in `score`, an invalid answer voids a result even where the interview would not have asked for it."""
    return answers.invalid[:, [used in result.mentions for used in answers.inputs]].sum(axis=1) > 0


def run_cutoffs(
    cutoffs: Sequence[float], total: Total, truth: Truth, positive: Sequence[str], rows: np.ndarray, design: Design
) -> list[Run]:
    """The baseline of asking every item and calling a total of `cutoff` or more positive.

    It is `cutoff` or less where lower totals clearly point to the condition.
    """
    classes = truth.as_classes()
    if classes and positive:
        classes = two_classes(classes, positive)
    condition = 1 if positive else classes and usual_positive(classes)
    if classes is None or condition is None:
        raise InputError(f"--cutoff needs to know which classes of {truth.description} count: add --positive")
    totals = total.values[rows].round(9)
    answered, invalid = ~np.isnan(totals), np.zeros(len(rows), dtype=bool)
    played = Replay([Interview(tuple(total.items), {})], np.zeros(len(rows), dtype=int))
    _, area = area_with_interval(totals[answered], classes.values[answered] == condition, design.take(answered))
    runs, sign = [], "<=" if area and area[1] < 0.5 else ">="
    for cutoff in cutoffs:
        called = np.where(answered, np.where(COMPARE[sign](totals, cutoff), condition, 1 - condition), -1)
        name = f"sum {sign} {number_text(cutoff)}"
        runs.append(Run(name, "sum", rows, answered, invalid, played, design, classes, condition, called))
    return runs


def add_rules(found: Assessment, run: Run, pairing: Pairing, counter: RuleCounter) -> None:
    """The `counter` has the answers that the interview takes."""
    decision = pairing.result
    if not isinstance(decision, Decision):
        return
    if len(decision.rules) > MOST_RULES:
        found.notes.append(Note(f"Rules are not listed: there are over {MOST_RULES:,}."))
        return
    truth = pairing.truth if pairing.places else None
    names = (truth and truth.classes) or []
    classes, conditions = len(names) or 1, rule_conditions(decision)
    codes = np.where(run.answered, truth.values if truth else 0, -1)
    counts, first = counter.count(conditions, codes, classes)
    everyone, outcomes = np.bincount(codes[codes >= 0], minlength=classes), outcome_names(decision)
    members = None if run.design.plain else counter.members(conditions)
    for rule, holds in zip(decision.rules, counts, strict=True):
        n, place = int(holds.sum()), pairing.places[rule.outcome] if pairing.places else None
        covered, rates = n / found.n if found.n else None, None
        if members:
            meets = next(members)
            covered = share(meets, run.answered, run.design).value
            rates = None if place is None else rates_of(codes == place, meets, run.answered, run.design)
        elif place is not None:
            tp, cases = int(holds[place]), int(everyone[place])
            rates = one_against_rest(tp, n - tp, cases - tp, found.n - n - cases + tp)
        found.rules.append(RuleFigures(rule.line, condition_text(rule), outcomes[rule.outcome], n, covered, rates))
    found.tree = counter.tree(decision, codes, names)
    if unruled := found.n - int((first >= 0).sum()):
        found.notes.append(
            Note(f"{unruled:,} are under no rule: their result is certain, but blanks leave its rule open.")
        )


def count_alerts(run: Run, program: Program, full: Program | None, table: Table) -> dict[str, AlertFigures]:
    """With a `full` file, also those for whom it raises an alert from all their answers, and the run does not."""
    raised = {alert.name: run.replay.numbers(alert.name) for alert in program.alerts}
    found = {name: AlertFigures(int((own == 1).sum()), int(np.isnan(own).sum())) for name, own in raised.items()}
    if full and full.alerts:
        scored = score_answers(full, decode_inputs(full, table).take(run.rows))
        for alert in full.alerts:
            name = next((name for name in raised if fold(name) == fold(alert.name)), alert.name)
            missed = (scored[alert.name].values == 1) & (raised.get(name) != 1)
            found.setdefault(name, AlertFigures(0, 0)).missed = int(missed.sum())
    return found
