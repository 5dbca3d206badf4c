"""Learn one short interview for some results of a rule file, and measure the written file on held-out respondents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from ...errors import InputError
from ...evaluation.statistics.metrics import Proportion, proportion
from ...responses.answers import Answers
from ...responses.formats.reading import read_table
from ...responses.options import DataOptions, check_options
from ...responses.scoring.results import score_answers
from ...rules import RulesLike, as_rules, parse
from ...study.design import read_design
from ...study.groups import read_groups
from ...study.provenance import data_line, training_notes
from ...study.replay import Replay, replay
from ...study.sources import Words, split_words
from ...words import listed
from ..drafting.declarations import comment
from ..drafting.rule_file import refuse_combined
from ..priorities import Pairs
from .form.full_form import FullForm, read_form
from .learner import ShortFormLearner, exact_without_data
from .measuring.baselines import full_sum_error
from .measuring.held_out import HeldOut, cautions, trade_curves
from .measuring.report import Shortening
from .sample.rows import read_rows
from .search.trade import Trade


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
    trade = Trade(questions, max_questions, max_error, sensitivity, costs, fixed, exact)
    trade.check()
    if label is not None and (exact or bands is not None):
        raise InputError(f"--label cannot be used with --{'exact' if exact else 'bands'}")
    if not 0.05 <= holdout <= 0.5:
        raise InputError("--holdout must be a share from 0.05 to 0.5")
    if compare and (exact or fixed):
        raise InputError(f"--{'exact' if exact else 'fixed'} gives one form, so there is no curve to plot")
    form, notes = read_form(rules, split_words(result), label, bands, trade)
    names = [target.name for target in form.targets]
    by = [by] if isinstance(by, str) else list(by)
    if data is None:
        if not exact or by or weight or cluster:
            raise InputError("shorten needs a table of answers to learn from; only --exact works without one")
        return headed(Shortening(exact_without_data(form), listed(names), names, notes=notes), [])
    table = read_table(data, inputs_of=rules.program, **options)
    if where := options.get("where"):
        notes.append(f"Only rows where {where} were used.")
    grouping = [read_groups(table, column).column for column in by]
    rows = read_rows(form, table, label, read_design(table, weight, cluster), grouping)
    study = rows.study
    learner = ShortFormLearner(rows, study.holdout(holdout, seed), trade, seed)
    short, answers = learner.rules(), learner.tested.recorded
    played = replay(short, answers)
    held_out = HeldOut.replayed(learner, played)
    figures = held_out.figures()
    notes += [*rows.notes, *filter(None, [study.design.summary()]), *cautions(learner.results.values(), figures)]
    found = Shortening(
        short,
        listed(names),
        names,
        figures,
        alerts=alerts_raised(form, answers, played),
        notes=notes,
        reading_notes=[note.message for note in answers.notes],
        training_rows=len(learner.training),
        left_out=len(table) - len(study),
        recommended=not trade.given,
        label=label,
        subgroups=[held_out.subgroups(column) for column in by],
        data=data_line(table),
        held_out=learner.tested.rows,
    )
    if label is not None:
        found.full_sum_error = full_sum_error(learner.scales[0].train, learner.scales[0].test)
    if found.recommended if compare is None else compare:
        found.comparison = trade_curves(learner)
    options_line = f"Trade: {str(trade) or 'as recommended'}; --holdout {holdout:g} --seed {seed}."
    return headed(found, [options_line, *training_notes(study, [used.name for used in short.program.declared])])


def alerts_raised(form: FullForm, answers: Answers, replayed: Replay) -> dict[str, Proportion]:
    """For each alert, the share of those who raise it on the full form who raise it in the short interview."""
    full = score_answers(form.program, answers)
    raised = {alert.name: replayed.numbers(alert.name)[full[alert.name].values == 1] for alert in form.program.alerts}
    return {name: proportion(int((short == 1).sum()), len(short)) for name, short in raised.items()}


def headed(shortening: Shortening, trade: list[str]) -> Shortening:
    """Head the file with its figures. Those that are set in columns are not wrapped."""
    opening, figures, closing = shortening.paragraphs()
    header = [line for text in opening for line in comment(text)]
    header += [f"# {line}" for line in figures]
    header += [line for text in (*closing, *trade) for line in comment(text)]
    return replace(shortening, rules=parse("\n".join([*header, "", shortening.rules.text])))
