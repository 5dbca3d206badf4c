"""From a table and the options of `train` to a study of the rows that can be learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from ...compiler.analysis.uses import gate_inputs
from ...compiler.ir.program import Definition, Input, Program
from ...errors import InputError
from ...evaluation.accuracy.pairing import usual_positive
from ...responses.formats.reading import read_table
from ...responses.matching import select_columns
from ...responses.options import DataOptions, refuse_unused_options
from ...responses.table import Table
from ...rules import RulesLike
from ...study.bands import parse_bands
from ...study.design import by_person, read_design
from ...study.labels import truth_from_column
from ...study.study import Study
from ...study.truth import Truth
from ...words import some
from ..drafting.declarations import outcome_text, refuse_collisions
from ..drafting.rule_file import load_instrument
from ..drafting.skip_logic import as_asked
from ..priorities import place, rising_order
from .cautions import doubtful_codes, merged_spellings
from .coded_rows import PASSED_OVER, CodedRows
from .domains import MOST_OPTIONS, Scales, given_domains, listed_domain
from .study_inputs import Names, read_study, reading_notes, select_inputs
from .target import coded_target, measurable_rows, source_result, truth_from_answers

FEWEST_ROWS = 2
_COLUMN_LISTS = ("items", "fields", "nominal")


class TargetOptions(DataOptions, total=False):
    """What to learn, and from what. `task` is "classes" or "number", where the label does not say."""

    items: Names
    fields: Names
    nominal: Names
    label: str | None
    bands: str | Sequence[str | float] | None
    task: str | None
    scale: Scales
    instrument: RulesLike | None
    result: str | None
    weight: str | None
    cluster: str | None


@dataclass
class Dataset:
    """`sample` is the study as a learner takes it. `summed` has the items, if the truth is bands of their plain sum.

    `source` is the instrument's result, if that is what is learnt. `order` has the classes from the mildest to the
    worst, which is their own order if they are `ordered`; `positive` has those that mean the condition, if known.
    A row is not `measurable` if it has a truth only because no answer to its blanks could change that. Such rows are
    the easy ones, and would flatter the figures.
    """

    study: Study
    sample: CodedRows
    target: str
    result: str
    instrument: Program | None
    summed: list[str]
    warnings: list[str]
    measurable: np.ndarray
    source: Definition | None = None
    ordered: bool = False
    order: tuple[int, ...] = ()
    positive: tuple[int, ...] = ()
    measure: str = "accuracy"

    @property
    def class_names(self) -> list[str]:
        return [outcome_text(name) for name in self.sample.classes or ()]


def read_dataset(
    data: Any,
    predictors: Sequence[Names] = (),
    blanks: bool = False,
    positive: Sequence[str] = (),
    **options: Unpack[TargetOptions],
) -> Dataset:
    """Any of `predictors` that is not an item is a field. Rows that lack an answer are kept only with `blanks`."""
    program, label, result = load_instrument(options.get("instrument")), options.get("label"), options.get("result")
    bands = None if (written := options.get("bands")) is None else parse_bands(written)
    if label is not None and bands is not None:
        raise InputError("give --label or --bands, not both")
    if label is None and bands is None and program is None:
        raise InputError("say what to learn: --label COLUMN, --bands low,10,high, or the result of an --instrument")
    reading: dict[str, Any] = {name: value for name, value in options.items() if name in DataOptions.__annotations__}
    table = read_table(data, inputs_of=program, **reading)
    items, fields, nominal = (select_inputs(table, program, options.get(key) or ()) for key in _COLUMN_LISTS)
    source = source_result(program, result, bands, items) if program and label is None else None
    items, fields = _input_names(program, source if bands else None, items, fields)
    for wanted in predictors:
        fields += [name for name in predictor_names(table, program, items, wanted) if name not in (*items, *fields)]
    names = [*items, *fields]
    label = None if label is None else _one_column(table, label, names)
    design = by_person(table, read_design(table, options.get("weight"), options.get("cluster")))
    refuse_unused_options(table, [program] if program else [], [*names, *filter(None, [label]), *design.columns])
    result = source.name if source and not bands else result or "outcome"
    refuse_collisions(names, [result])
    if stray := [name for name in nominal if name not in names]:
        raise InputError(f"--nominal names {some(stray)}, which is not among --items or --fields")

    definitions = [*(program.alerts if program else ()), *filter(None, [source])]
    also = [one for definition in definitions for one in definition.mentions]
    also += gate_inputs(program, [*also, *(one for one in program.declared if one.name in names)]) if program else ()
    study, inputs = read_study(table, program, items, fields, options.get("scale"), also)
    own = [one for one in inputs if not program or one not in program.declared]
    if empty := [one.name for one in own if np.isnan(study.values([one])).all()]:
        raise InputError(f"{table.name} has no answer in {some(empty)}")
    settled = {*nominal, *given_domains(options.get("scale"), (), names)}
    warnings = reading_notes(study)
    warnings += doubtful_codes(table, [one.name for one in own if not one.is_item and one.name not in settled])
    warnings += [text for one in own for text in merged_spellings(table, one.name, one.domain.labels)]
    inputs = [_listed(one, study) if one.name in nominal and one in own else one for one in inputs]
    if label is not None:
        truth = truth_from_column(table, label)
        warnings += merged_spellings(table, label, truth.classes or ())
    else:
        truth = truth_from_answers(study, program, source, bands, inputs[: len(items)])
    inputs = [part for one in inputs for part in one.choices or [one]]
    summed = [one for one in inputs if one.declared.is_item]
    totals = study.values(summed).sum(axis=1)
    whole = ~np.isnan(totals) & truth.known
    plain_sum = bands and np.array_equal(bands.classify(totals[whole]), truth.values[whole])
    in_full, passed = study, np.zeros((len(study), len(inputs)), dtype=bool)
    if program:
        study, passed, notes = as_asked(study, program)
        passed = passed[:, [study.recorded.names.index(one.name) for one in inputs]] & np.isnan(study.values(inputs))
        warnings += notes
    study = replace(study, truth=truth).under(design)
    if blanks:
        study = study.without({"with no item answered": np.asarray(np.isnan(study.values(summed)).all(axis=1))})
    always_asked = [one for one, rows in zip(inputs, passed.T, strict=True) if not rows.any()]
    study = study.complete([] if blanks else always_asked)
    study.require(FEWEST_ROWS)

    truth = truth.take(study.rows)
    sample = _coded_rows(study, passed[study.rows], inputs, truth, options.get("task"), nominal)
    measurable = (
        np.ones(len(study), bool) if label else measurable_rows(in_full.take(study.rows), program, source, summed)
    )
    found = Dataset(study, sample, truth.description, result, program, items if plain_sum else [], warnings, measurable)
    found.source = None if bands else source
    if sample.classes is not None:
        _rank_classes(found, truth, label is None or truth.classes is None, positive)
    return found


def _coded_rows(
    study: Study, passed: np.ndarray, inputs: Sequence[Input], truth: Truth, task: str | None, nominal: Sequence[str]
) -> CodedRows:
    target, classes = coded_target(truth, task or ("number" if truth.measured else None))
    values = np.where(passed, PASSED_OVER, study.values(inputs))
    unordered = [one.domain.kind == "options" or one.name in nominal for one in inputs]
    return CodedRows(inputs, values, target, classes, unordered, replace(study.design, weights=study.design.scaled))


def _rank_classes(dataset: Dataset, truth: Truth, own_order: bool, positive: Sequence[str]) -> None:
    """A column of text has no order of its own, so its classes are ranked by their mean answer."""
    sample, names = dataset.sample, dataset.class_names
    items = sample.select([at for at, one in enumerate(sample.inputs) if one.declared.is_item])
    means = np.where(items.answered, items.values, 0).sum(axis=1) / np.maximum(items.answered.sum(axis=1), 1)
    dataset.ordered = truth.ordered
    dataset.order = tuple(range(len(names))) if own_order else rising_order(sample.target, means, len(names))
    dataset.positive = tuple(dict.fromkeys(place(name, names) for name in positive))
    if not positive and (usual := usual_positive(replace(truth, classes=names))) is not None:
        dataset.positive = (usual,)


def predictor_names(table: Table, program: Program | None, items: Sequence[str], wanted: Names) -> list[str]:
    """One set of `--predictors`, in which the word `items` stands for all the items."""
    names = []
    for part in wanted.split(",") if isinstance(wanted, str) else wanted:
        names += items if part.strip() == "items" else select_inputs(table, program, [part])
    if not names:
        raise InputError("a set of --predictors is empty")
    return names


def _input_names(
    program: Program | None, score: Definition | None, items: list[str], fields: list[str]
) -> tuple[list[str], list[str]]:
    """With no items named, they are the instrument's: those of the `score`, if bands of one are to be learnt."""
    if program:
        own = {one.name: one.is_item for one in program.declared}
        if not items:
            used = [
                one
                for one in program.inputs
                if not one.tick and one.name not in fields and (not score or one in score.mentions)
            ]
            items = [one.name for one in used if one.is_item]
            fields = [*fields, *(one.name for one in used if not one.is_item)]
        elif not any(name in own for name in items):
            raise InputError(
                f"none of --items is in the instrument, which has {some(own)}: use its names, and give each "
                "one's column with --map NAME=COLUMN"
            )
        if other := [name for name in (*items, *fields) if own.get(name) == (name in fields)]:
            raise InputError(f"the instrument says whether {some(other)} is an item or a field: list it as that")
    if not items:
        raise InputError("name the items' columns with --items, or take them from an --instrument")
    if both := [name for name in items if name in fields]:
        raise InputError(f"{some(both)} is in both --items and --fields")
    return items, fields


def _one_column(table: Table, label: str, inputs: Sequence[str]) -> str:
    chosen = select_columns(table, [label])
    if len(chosen) != 1:
        raise InputError(f"--label takes one column, not {some(chosen)}")
    if chosen[0] in inputs:
        raise InputError(f"{chosen[0]} is the label, so it cannot be among --items or --fields too")
    return chosen[0]


def _listed(one: Input, study: Study) -> Input:
    """A nominal input needs a domain that lists its values."""
    if one.domain.size <= MOST_OPTIONS:
        return one
    values = np.unique(study.complete([one]).values([one]))
    if len(values) > MOST_OPTIONS or (values % 1).any():
        raise InputError(f"{one.name} is nominal, so it must hold texts or at most {MOST_OPTIONS} whole-number codes")
    return replace(one, domain=replace(listed_domain(one.name, values.tolist()), missing=one.domain.missing))
