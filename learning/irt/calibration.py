"""`calibrate`: from answers, or from published parameters, to a rule file with a trait."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from ...compiler.ir.program import Trait
from ...compiler.traits import trait_faults
from ...errors import InputError
from ...grammar import syntax
from ...responses.formats.reading import read_table
from ...responses.options import DataOptions, check_options, refuse_unused_options
from ...responses.scoring.results import score_answers
from ...responses.table import Table
from ...rules import Rules, RulesLike
from ...study.design import PLAIN, Design, sampled_rows
from ...study.groups import read_groups
from ...study.provenance import data_line, training_notes
from ...study.study import Study
from ...words import some
from ..drafting.declarations import comment
from ..drafting.rule_file import load_instrument, names_in
from .checks.dif import usable_groups
from .estimation import MODELS, Estimation, ItemNote, estimate
from .item_source import ItemSource, parse_groups
from .likelihood import Floats
from .meaning import Meaning
from .published import read_parameters
from .report import Calibration
from .simulation import find_trait
from .trait_rules import trait_statements

Texts = str | Sequence[str]


def calibrate(
    data: Any = None,
    items: Texts = (),
    *,
    model: str | None = None,
    groups: Texts | Mapping[str, Texts] = (),
    min_loading: float = 0.0,
    max_cycles: int = 500,
    parameters: Any = None,
    name: str | None = None,
    title: str | None = None,
    scale: Texts | None = None,
    instrument: RulesLike | None = None,
    extend: RulesLike | None = None,
    needs: int | None = None,
    choose: str | None = None,
    until_se: float | None = None,
    max_questions: int | None = None,
    until_information: float | None = None,
    metric: str | None = None,
    cuts: Texts = (),
    lowest: str = "none",
    percentiles: Texts = (),
    diagnoses: Texts = (),
    by: Texts = (),
    weight: str | None = None,
    cluster: str | None = None,
    advance: Callable[[int], object] | None = None,
    **options: Unpack[DataOptions],
) -> Calibration:
    """The arguments are the command's options, and `options` those of `read_table`. The file is the result's `rules`.

    With `extend` and neither `items` nor `parameters`, a trait of that file is kept as it is and given its meaning.
    """
    check_options(calibrate, options)
    items, cuts, percentiles, diagnoses, by = map(_texts, (items, cuts, percentiles, diagnoses, by))
    _refuse_mixtures(data, parameters, model, groups, min_loading, instrument, extend)
    base = load_instrument(instrument if extend is None else extend)
    whole = table = None if data is None else read_table(data, inputs_of=base, **options)
    source, design, usable = ItemSource(base, extend is not None, scale), PLAIN, slice(None)
    if whole is not None:
        table, design, left_out = sampled_rows(whole, weight, cluster)
        usable = slice(None) if table is whole else table.kept
        source.notes += [ItemNote("", "data", note.message) for note in left_out]
    dif_groups = [] if table is None else [read_groups(table, choice) for choice in by]
    test = _test_settings(needs, choose, until_se, max_questions, until_information)
    needs_data = bool(cuts or percentiles or diagnoses)
    estimation, statements, new_name = None, [], "trait" if name is None else name
    if base and source.extending and base.traits and not items and parameters is None:
        if test or model or groups or min_loading or not (metric or needs_data):
            raise InputError("name a new trait's --items, or give only --metric, --cut, --percentile or --diagnosis")
        trait = find_trait(base, name, "--name")
    else:
        if parameters is not None:
            reading, inputs_for = options if table is None else {}, partial(source.published, table)
            trait = read_parameters(parameters, model or "", new_name, items, inputs_for, **reading)
            kept = source.modelled([item.input for item in trait.items])
            trait = replace(trait, items=[trait.items[at] for at in kept])
        else:
            inputs, categories = source.from_table(_required(whole), items)
            model, grouping = model or ("bifactor" if groups else "graded"), parse_groups(groups, inputs)
            kept = source.modelled(inputs)
            inputs, categories = [inputs[at] for at in kept], categories[usable][:, kept]
            estimation = estimate(
                inputs, categories, model, new_name, grouping, min_loading, max_cycles, advance, design
            )
            trait = estimation.trait
            source.notes += estimation.notes
        trait = replace(trait, **test)
        source.warn_if_no_shorter(trait)
        statements = _statements(trait, estimation, source)
    # An option that would change nothing is refused.
    if estimation:
        for each in dif_groups:
            usable_groups(each, estimation.fitted.rows)
    elif by:
        raise InputError("--by tests the items of a new fit, and nothing is fitted here")
    elif weight is not None and not needs_data:
        raise InputError("--weight is for fitting, --cut, --percentile or --diagnosis, and none is asked for")
    elif cluster is not None and not diagnoses:
        raise InputError("--cluster is for the intervals of a fit or of --diagnosis, and neither is asked for")
    rules = source.rules(trait, title, statements)
    if statements:
        source.refuse_longer(trait, rules)
    if table is not None:
        refuse_unused_options(table, [rules.program], table.names)
    # The meaning is measured on the file as written, with its rounded parameters.
    trait = find_trait(rules.program, trait.name, "--name")
    scores = scores_of(rules, _required(whole), source) if needs_data else {}
    scores = {name: values[usable] for name, values in scores.items()}
    meaning = Meaning(trait, scores, Table("", [], 0) if table is None else table, design, names_in(rules.program))
    meaning.add(metric, cuts, lowest, percentiles, diagnoses)
    if needs_data and not estimation:
        first = meaning.statements[0]
        meaning.statements[0] = replace(first, above=(*first.above, *_origin(trait, source, design)))
    if meaning.statements:
        rules = source.rules(trait, title, statements + meaning.statements)
    line = None if table is None else data_line(table, design)
    found = meaning.cuts, meaning.odds, meaning.curves
    return Calibration(rules, trait, estimation, source.notes, *found, line, design, dif_groups)


def _origin(trait: Trait, source: ItemSource, design: Design) -> list[str]:
    """Comment lines that say which data a part of the file was learnt from."""
    notes = training_notes(source.study, [item.input.name for item in trait.items]) if source.study else []
    return [line for note in (design.summary(), *notes) for line in comment(note)]


def scores_of(rules: Rules, table: Table, source: ItemSource) -> dict[str, Floats]:
    """Each trait's scores from every answer that a row has."""
    program = rules.program
    items = {item.input for trait in program.traits for item in trait.items}
    study = Study.read(table, program, items, refuse_invalid=True)
    source.take_study(study)
    results = score_answers(program, study.recorded)
    return {trait.name: results[trait.name].values for trait in program.traits}


def _required(table: Table | None) -> Table:
    if table is None:
        raise InputError("fitting, --cut, --percentile and --diagnosis need DATA: a table of respondents")
    return table


def _texts(given: Texts) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _refuse_mixtures(
    data: Any,
    parameters: Any,
    model: str | None,
    groups: object,
    min_loading: float,
    instrument: object,
    extend: object,
) -> None:
    if model is not None and model not in MODELS:
        raise InputError(f"--model is one of {', '.join(MODELS)}, not {model}")
    if data is None and parameters is None and extend is None:
        raise InputError("give DATA to calibrate on, or a published table with --parameters")
    if instrument is not None and extend is not None:
        raise InputError("give --instrument or --extend, not both")
    if not 0 <= min_loading < 1:
        raise InputError("--min-loading must be from 0 to under 1, such as 0.3")
    if parameters is not None:
        if model is None:
            raise InputError("--parameters needs --model: graded thresholds and partial credit steps look alike")
        if groups or min_loading:
            raise InputError("--group and --min-loading are for fitting; with --parameters, choose rows with --items")
    elif model is not None and (model == "bifactor") != bool(groups):
        raise InputError("--model bifactor goes with --group NAME=ITEMS, once for each group")


def _test_settings(
    needs: int | None, choose: str | None, error: float | None, asked: int | None, information: float | None
) -> dict[str, Any]:
    if choose not in (None, "information", "variance"):
        raise InputError(f"--choose is information or variance, not {choose}")
    given = {"until_se": error, "until_asked": asked, "until_information": information}
    settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if settings or choose:
        settings["criterion"] = (choose or "information").upper()
    return settings if needs is None else settings | {"needs": needs}


def _statements(trait: Trait, estimation: Estimation | None, source: ItemSource) -> list[syntax.Statement]:
    if faults := trait_faults(trait):
        others = [item.input.name for item, _, _ in faults[1:] if item]
        _, place, fault = faults[0]
        raise InputError(f"{place}: {fault}" + (f" (also at fault: {some(others)})" if others else ""))
    lines = ["Parameters imported from a table."]
    if estimation:
        fit = f"log-likelihood {estimation.log_likelihood:.2f}"
        lines = [f"Calibrated by marginal maximum likelihood on {estimation.respondents} respondents; {fit}."]
    remarks: dict[str, list[str]] = {item.input.name: [] for item in trait.items}
    for note in source.notes:
        if note.item in remarks:
            remarks[note.item].append(note.message)
        elif note.item:
            lines.append(f"{note.item} {note.message}.")
        elif note.kind == "asked":
            lines.append(f"Caution: {note.message}.")
    origin = _origin(trait, source, estimation.fitted.design) if estimation else []
    above = ("", *(part for line in lines for part in comment(line)), *origin)
    return trait_statements(trait, above, {name: "; ".join(said) for name, said in remarks.items()}, not estimation)
