"""Learn one short interview for some results of a rule file, and measure the written file on held-out respondents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ...compiler.analysis.uses import definitions_used
from ...errors import InputError
from ...evaluation.statistics.metrics import Proportion, proportion
from ...responses.answers import Answers
from ...responses.formats.reading import read_table
from ...responses.options import DataOptions, check_options
from ...responses.scoring.results import score_answers
from ...rules import Rules, RulesLike, as_rules, parse
from ...study.bands import parse_bands
from ...study.design import read_design
from ...study.groups import read_groups
from ...study.provenance import data_line, training_notes
from ...study.replay import Replay, replay
from ...study.sources import Words, split_words
from ...study.truth import pick_result
from ...words import listed, some
from ..drafting.declarations import comment
from ..drafting.rule_file import refuse_combined
from ..priorities import Pairs
from ..sample.study_inputs import number_behind
from .baselines import full_sum_error
from .frame import Frame
from .policy import GO_ON, Policy
from .preparing import read_rows
from .problem import Problem, Trade
from .short_form import Shortening
from .subgroups import subgroups
from .target import Target, find_target
from .trial import HeldOutSearch
from .wishes import Wishes
from .writing import Part, own_part, short_rules


def shorten(
    rules: RulesLike,
    data: Any = None,
    *,
    result: Words | None = None,
    label: str | None = None,
    bands: str | Sequence[str | float] | None = None,
    questions: float | None = None,
    max_questions: int | None = None,
    max_error: float | str | None = None,
    sensitivity: Pairs = None,
    costs: Pairs = None,
    fixed: int | None = None,
    exact: bool = False,
    compare: bool | None = None,
    by: str | Sequence[str] = (),
    weight: str | None = None,
    cluster: str | None = None,
    holdout: float = 0.25,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Shortening:
    """A short form of `rules`, learned from `data`: a path, or a pandas, polars or Arrow table.

    The arguments are the command's options, and `options` go to the table's reader (map, codes, missing, where). With
    no trade the recommended one is taken. `compare` adds the curve of error against questions beside a pruned tree and
    stochastic curtailment, which by default happens only then. `result` may name several results.
    """
    check_options(shorten, options)
    rules = as_rules(rules)
    refuse_combined(rules.program)
    wishes = Wishes(questions, max_questions, max_error, sensitivity, costs, fixed, exact)
    wishes.check()
    if label is not None and (exact or bands is not None):
        raise InputError(f"--label cannot be used with --{'exact' if exact else 'bands'}")
    if not 0.05 <= holdout <= 0.5:
        raise InputError("--holdout must be a share from 0.05 to 0.5")
    if compare and (exact or fixed):
        raise InputError(f"--{'exact' if exact else 'fixed'} gives one form, so there is no curve to plot")
    frame, notes = framed(rules, split_words(result), label, bands, wishes)
    names = [target.name for target in frame.targets]
    by = [by] if isinstance(by, str) else list(by)
    if data is None:
        if not exact or by or weight or cluster:
            raise InputError("shorten needs a table of answers to learn from; only --exact works without one")
        parts = [exact_part(frame, target) for target in frame.targets]
        return headed(Shortening(short_rules(frame, parts, Trade(exact=True)), listed(names), names, notes=notes), [])
    table = read_table(data, inputs_of=rules.program, **options)
    if where := options.get("where"):
        notes.append(f"Only rows where {where} were used.")
    grouping = [read_groups(table, column).column for column in by]
    rows = read_rows(frame, table, label, read_design(table, weight, cluster), grouping)
    frame, study = rows.frame, rows.study
    refuse_length(frame, wishes)
    held = study.holdout(holdout, seed)
    trial = HeldOutSearch(rows, held, wishes, seed)
    short, answers = trial.rules(), trial.tested.recorded
    played = replay(short, answers)
    outcomes = trial.replayed(played)
    figures = trial.figures(outcomes)
    found = Shortening(
        short,
        listed(names),
        names,
        figures,
        alerts=alerts_raised(frame, answers, played),
        notes=[*notes, *rows.notes, *filter(None, [study.design.summary()]), *trial.cautions(figures)],
        reading_notes=[note.message for note in answers.notes],
        training_rows=len(trial.training),
        left_out=len(table) - len(study),
        recommended=not wishes.given,
        label=label,
        subgroups=[subgroups(trial, outcomes, column) for column in by],
        data=data_line(table),
        held_out=trial.tested.rows,
    )
    if label is not None:
        found.full_sum_error = full_sum_error(trial.results[0].train, trial.results[0].test)
    if found.recommended if compare is None else compare:
        found.comparison = trial.compare()
    trade = f"Trade: {str(wishes) or 'as recommended'}; --holdout {holdout:g} --seed {seed}."
    return headed(found, [trade, *training_notes(study, [used.name for used in short.program.declared])])


def framed(
    rules: Rules, results: list[str], label: str | None, bands: str | Sequence[str | float] | None, wishes: Wishes
) -> tuple[Frame, list[str]]:
    """The results to be shortened, and what the file should say of them."""
    names = list(dict.fromkeys(pick_result(rules.program, name).name for name in results or [None]))
    if len(names) > 1 and (label is not None or bands is not None):
        raise InputError(f"--{'bands' if label is None else 'label'} is for one --result, and {some(names)} are named")
    notes, cut = [], None if bands is None else parse_bands(bands)
    if cut is not None:
        names = [number_behind(rules.program, pick_result(rules.program, names[0])).name]
    frame = Frame([find_target(rules, name, cut, label is not None) for name in names], bool(wishes.fixed))
    program = frame.program
    if cut is not None:
        notes.append(f"The full form's {frame.targets[0].name} is its {names[0]}, cut as {cut}.")
    for target in frame.targets:
        if not target.outcomes and label is None and set(wishes.given) != {"fixed"}:
            raise InputError(
                f"{target.name} is a number, and stopping early needs outcomes to settle: cut it with --bands "
                "low,10,high, aim at a diagnosis with --label, or estimate it from N items with --fixed N alone"
            )
        if target.result in definitions_used(ask.when for ask in frame.bound.values() if ask.when):
            raise InputError(f"skip logic depends on {target.result.name}, so that cannot be shortened")
        traits = {item.input for trait in program.traits for item in trait.items}
        if wishes.exact and target.bands is None and traits & target.result.mentions:
            raise InputError(
                f"no answers make a trait certain, so --exact cannot shorten {target.name}: use --max-error"
            )
    kept = [target.name for target in frame.targets]
    if dropped := [each.name for each in program.results if each.name not in kept and each not in program.alerts]:
        notes.append(f"The short form does not give {some(dropped)}.")
    if wishes.exact:
        notes.append("It stops only when no further answer could change the result.")
    return frame, notes


def alerts_raised(frame: Frame, answers: Answers, replayed: Replay) -> dict[str, Proportion]:
    """For each alert, the share of those who raise it on the full form who raise it in the short interview."""
    full = score_answers(frame.program, answers)
    raised = {alert.name: replayed.numbers(alert.name)[full[alert.name].values == 1] for alert in frame.program.alerts}
    return {name: proportion(int((short == 1).sum()), len(short)) for name, short in raised.items()}


def headed(shortening: Shortening, trade: list[str]) -> Shortening:
    """Head the file with its figures. Those that are set in columns are not wrapped."""
    opening, figures, closing = shortening.paragraphs()
    header = [line for text in opening for line in comment(text)]
    header += [f"# {line}" for line in figures]
    header += [line for text in (*closing, *trade) for line in comment(text)]
    return replace(shortening, rules=parse("\n".join([*header, "", shortening.rules.text])))


def exact_part(frame: Frame, target: Target) -> Part:
    """With nothing known of the respondents, the items that can move the sum most come first."""
    if target.bands is None:
        return own_part(target)
    inputs, points = target.summed, [np.array(each.points) for each in target.summands]
    sure = frame.first.union(*(alert.mentions for alert in frame.program.alerts if len(alert.mentions) == 1))
    order = sorted(range(len(inputs)), key=lambda at: (inputs[at].is_item, inputs[at] not in sure, -points[at][-1]))
    free = sum(not used.is_item for used in inputs)
    earliest = max(free + len(frame.first.intersection(inputs)), 1)
    problem = Problem(points, np.zeros((0, len(inputs))), np.zeros(0), len(target.outcomes), target.bands, free=free)
    policy = Policy(tuple(order), [problem.certain(tuple(order[:stage])) for stage in range(len(order) + 1)])
    for actions in policy.actions[:earliest]:
        actions[:] = GO_ON
    return Part(target, policy.settled(problem, earliest), problem)


def refuse_length(frame: Frame, wishes: Wishes) -> None:
    limit, option = (wishes.fixed, "--fixed") if wishes.fixed else (wishes.max_questions, "--max-questions")
    if limit is None:
        return
    required = set(frame.required)
    least = len(required) + sum(required.isdisjoint(target.summed) for target in frame.targets)
    most = len(required.union(used for target in frame.targets for used in target.summed if used.is_item))
    if limit < least:
        needed = f"alerts and skip logic need {some([item.name for item in frame.required])}"
        raise InputError(f"{option} must be at least {least}: {needed if required else 'each result needs a question'}")
    if option == "--fixed" and limit > most:
        raise InputError(f"--fixed can be at most {most}, the number of items")
