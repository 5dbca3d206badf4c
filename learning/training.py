"""`train`: a rule file learnt from a table, with figures from rows that it was not learnt from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from ..compiler.ir.program import Decision, Definition, Program
from ..documents.document import Block, Code, Document, Heading, Report, Text, plain_fields
from ..errors import InputError, refuse_unknown_keywords
from ..evaluation.accuracy.by_rule import RuleCounter
from ..grammar import syntax
from ..rules import Rules
from ..study.provenance import data_line, training_notes
from ..study.sources import Words, split_words
from ..study.splits import fold_masks
from .cutoffs import Cutoffs
from .drafting.declarations import Columns
from .drafting.question_limits import ask_line_notes, length_cautions, surplus_items
from .drafting.rule_file import Draft, assemble, names_in, worded_as
from .drafting.withholding import all_written, only_if_conditions
from .held_out import HeldOut, measure_held_out
from .learner import Learner, require
from .methods import MethodSettings, flag, given_options, make_learner, method_name, settings_in
from .outcome_rates import floor_cautions
from .priorities import Pairs, Priorities, options_text, read_priorities
from .protecting import learn_protecting
from .sample.coded_rows import CodedRows
from .sample.dataset import Dataset, TargetOptions, read_dataset

FOLDS = 10


class TrainOptions(TargetOptions, MethodSettings, total=False):
    """The keywords that `train` and `stability` share, named as their commands' options are."""


@dataclass
class Training(Report):
    """`n` counts the rows used, and `dropped` the others by reason."""

    rules: Rules
    n: int
    dropped: dict[str, int]
    held_out: HeldOut | None
    warnings: list[str]
    dataset: Dataset = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {**plain_fields(self), "rules": self.rules.text}

    def blocks(self) -> list[Block]:
        held_out = self.held_out.blocks() if self.held_out else []
        return [Text(self.dataset.study.summary()), *held_out, *(Text(f"warning: {text}") for text in self.warnings)]

    def document(self) -> Document:
        blocks = [Text(data_line(self.dataset.study.table)), *self.blocks(), *rule_blocks(self.rules, self.dataset)]
        return Document(self.rules.program.metadata["TITLE"], blocks)


def train(
    data: Any,
    *,
    method: str = "cart",
    select: bool = False,
    max_items: int | None = None,
    sensitivity: Pairs = None,
    costs: Pairs = None,
    cutoffs: Words = (),
    positive: Words = (),
    folds: int | None = None,
    holdout: float | None = None,
    seed: int = 0,
    title: str | None = None,
    advance: Callable[[int], object] | None = None,
    **options: Unpack[TrainOptions],
) -> Training:
    """Learn rules from a file, a frame or a `Dataset`. The other options are those of `rulescore train`.

    With `folds`, 10 by default and 0 for none, the file is learnt from every row. Selection, pruning and the search for
    floors run anew inside each fold. With `holdout` it is learnt from the rest, so the figures are of this very file.
    """
    refuse_unknown_keywords(train, options, TrainOptions.__annotations__)
    if folds is not None and holdout is not None:
        raise InputError("give --folds or --holdout, not both")
    require("seed", seed, 0)
    require("folds", folds or None, 2, optional=True)
    if method == "regression":
        options["task"] = "number"
    # A regression needs every input that it has. Under selection, that is only those chosen.
    blanks = method_name(method) != "logistic" or select or max_items is not None
    dataset = data if isinstance(data, Dataset) else read_dataset(data, (), blanks, split_words(positive), **options)
    settings, cutoffs = settings_in(options), split_words(cutoffs)
    learner = make_learner(method, dataset.sample.classes is None, seed, select, max_items, **settings)
    settings = {"method": method, **settings, "select": select, "max_items": max_items}
    sample, wished = dataset.sample, options_text(sensitivity, costs)
    if wished and sample.classes is None:
        raise InputError(f"--cost and --sensitivity are for classes, and {dataset.target} is a number")
    priorities = read_priorities(sensitivity, costs, dataset.class_names, dataset.order)
    parts, design = _held_out_parts(dataset, folds, holdout, seed)
    if cutoffs and not parts:
        raise InputError("--cutoff compares held-out figures, so it cannot be used with --folds 0")
    baselines = Cutoffs(dataset, cutoffs) if cutoffs else None
    learnt_from = sample if holdout is None else sample.take(~parts[0])
    limit = settings.get("max_questions")
    draft, floors_hold = _draft(learner, learnt_from, dataset, priorities, seed, limit)
    if not floors_hold:
        raise InputError(f"no rules keep those floors without {priorities.guarded_against()}: {priorities.advice()}")
    held_out, warnings = None, [*dataset.warnings, *draft.warnings, *ask_line_notes(dataset.instrument, draft.used)]
    if parts:
        others = (_draft(learner, sample.take(~held), dataset, priorities, seed, limit)[0] for held in parts)
        files = _fold_files(others if holdout is None else [draft], dataset)
        held_out = measure_held_out(
            dataset, zip(files, parts, strict=True), design, priorities.floors, baselines, advance
        )
    cautions = floor_cautions(held_out.rates, priorities.floors, dataset.class_names) if held_out else []
    if limit is not None:
        longest_seen = held_out.most_questions if held_out else 0
        cautions += length_cautions(write_rules(draft, dataset, "Trial"), limit, longest_seen)
    notes = [
        f"Learnt from {_rows_text(learnt_from)}, to predict {dataset.target}. {dataset.study.design.summary()}",
        " ".join(["Settings:", settings_text(settings), *wished, f"--seed {seed}"]),
        held_out.summary() if held_out else "No rows were held out: the figures below flatter the rules.",
        *map(Columns, held_out.lines() if held_out else ()),
        *cautions,
        *training_notes(dataset.study, draft.used),
    ]
    rules = write_rules(draft, dataset, title or learner.title, notes)
    return Training(rules, len(sample), dataset.study.dropped, held_out, [*warnings, *cautions], dataset)


def _held_out_parts(
    dataset: Dataset, folds: int | None, holdout: float | None, seed: int
) -> tuple[list[np.ndarray], str]:
    study, random = dataset.study, np.random.default_rng([seed, 1])
    units = "rows" if study.design.clusters is None else "clusters"
    if holdout is not None:
        return [study.holdout(holdout, random)], f"{holdout * 100:g}% of the {units}"
    if folds == 0:
        return [], ""
    if not (parts := fold_masks(study.folds(folds or FOLDS, random))):
        raise InputError("the rows used are all in one cluster, so none can be held out: add --folds 0")
    return parts, f"{len(parts)}-fold cross-validation" + ("" if units == "rows" else " of whole clusters")


def _fold_files(drafts: Iterable[Draft], dataset: Dataset) -> Iterator[Rules]:
    """Checking and compiling a small tree takes as long as learning it, and folds often learn the same one."""
    known: list[tuple[Draft, Rules]] = []
    for draft in drafts:
        rules = next((rules for other, rules in known if other.statements == draft.statements), None)
        if rules is None:
            rules = write_rules(draft, dataset, "Fold")
            known = [*known[-FOLDS:], (draft, rules)]
        yield rules


def _rows_text(sample: CodedRows) -> str:
    gapped = int(np.isnan(sample.values).any(axis=1).sum())
    return f"{len(sample):,} rows, {gapped:,} of them with a blank" if gapped else f"{len(sample):,} complete rows"


def settings_text(settings: dict[str, Any]) -> str:
    shown = {name: value for name, value in given_options(settings).items() if np.isscalar(value)}
    return " ".join(flag(name) + ("" if value is True else f" {value}") for name, value in shown.items())


def write_rules(draft: Draft, dataset: Dataset, title: str, notes: Iterable[str] = ()) -> Rules:
    """Every item of the sum is declared, asked or not, so that `evaluate --bands` takes the same sum."""
    notes = [*notes, *ask_line_notes(dataset.instrument, draft.used)]
    if set(dataset.summed) - set(draft.used):
        notes = [*notes, "All the items of the sum are declared, but only those in the rules are asked."]
    return assemble(replace(draft, unasked=dataset.summed), dataset.sample.inputs, title, notes, dataset.instrument)


def rule_blocks(rules: Rules, dataset: Dataset) -> list[Block]:
    """The file, under a picture of its tree if it is one."""
    program, sample = rules.program, dataset.sample
    decision = next(result for result in program.results if result.name == dataset.result)
    assert isinstance(decision, Decision)
    tree = RuleCounter(program, dataset.study.recorded).tree(decision, sample.strata, dataset.class_names)
    return [Heading("Rules"), tree, Code(rules.text)]


def _draft(
    learner: Learner, sample: CodedRows, dataset: Dataset, priorities: Priorities, seed: int, limit: int | None
) -> tuple[Draft, bool]:
    """A model's statements, and whether it keeps the floors. It is learnt again until its ASK lines fit the `limit`."""
    program, items = dataset.instrument, {one.declared.name for one in sample.inputs if one.declared.is_item}
    while True:
        model, floors_hold = learn_protecting(learner, sample, priorities, seed)
        draft = model.draft(sample.inputs, sample.classes, dataset.result, names_in(program))
        if not program or limit is None or not (surplus := surplus_items(draft, program, items, limit)):
            break
        sample = sample.select([at for at, one in enumerate(sample.inputs) if one.declared.name not in surplus])
    if program and dataset.source:
        draft = _standing_for(draft, program, dataset.source)
    return draft, floors_hold


def _standing_for(draft: Draft, program: Program, source: Definition) -> Draft:
    """With the words of the instrument's own result, and its conditions on whom that is for."""
    conditions = [each for each in only_if_conditions(program, source) if not each.counts_answers]
    statements = []
    for statement in draft.statements:
        if isinstance(statement, syntax.Decide):
            outcomes = [
                float(each.value) if isinstance(each, syntax.Number) else each.text for each in statement.outcomes
            ]
            statement = replace(worded_as(statement, source, outcomes), only_if=all_written(conditions))
        statements.append(statement)
    used = [*draft.used, *(one.name for each in conditions for one in each.inputs)]
    return replace(draft, statements=statements, used=used, needs=[each.expression for each in conditions])
