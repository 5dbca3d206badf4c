"""An adaptive test beside a regression tree of the same length, after Harrison and others (2021).

The bank is calibrated and the trees are grown on two thirds of the complete rows, and both are then interviewed on the
rest. The truth is the score from the whole bank. Trees are pruned by ten-fold cross-validation; they may split on
fields, and again on an item, at no cost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from ...compiler.ir.program import Decision, Domain, Input, Trait
from ...documents.document import Block, Document, Report, Table, Text, Tree
from ...documents.plots import density, lines
from ...errors import InputError
from ...evaluation.statistics.metrics import mean, number_figures
from ...evaluation.statistics.paired import wilcoxon
from ...evaluation.statistics.survey import Interval
from ...responses.answers import Answers
from ...responses.formats.reading import read_table
from ...responses.matching import select_columns
from ...responses.options import DataOptions, check_options
from ...responses.scoring.results import score_answers
from ...rules import Rules, RulesLike, as_rules
from ...study.design import Design
from ...study.provenance import data_line, rows_learnt_from
from ...study.replay import replay
from ...study.study import Study
from ...words import counted, p_value, with_interval
from ..drafting.rule_file import Draft, assemble
from ..sample.coded_rows import CodedRows
from ..sample.study_inputs import read_study, reading_notes
from ..trees.cart import RegressionCART
from .estimation import estimate
from .item_source import categories_of
from .likelihood import Floats
from .simulation import find_trait
from .trait_rules import trait_statements

FEWEST_ROWS = 60
# Past this depth a tree has run out of rows in any usual sample.
LONGEST_DEFAULT = 20
MOST_PLOTTED = 4
MOST_RULES_DRAWN = 64


@dataclass
class Accuracy:
    """Against the whole bank's score. `distinct_scores` shows how finely the held-out rows are told apart."""

    mean_questions: float
    r: float | None
    mae: float | None
    rmse: float | None
    distinct_scores: int
    rmse_interval: Interval
    scores: Floats = field(repr=False)


@dataclass
class Contest:
    """`p` is from Wilcoxon's signed-rank test on the squared errors or, under a design, a paired t test."""

    test: str
    length: int
    adaptive: Accuracy
    tree: Accuracy
    p: float | None
    tree_rules: Rules = field(repr=False)


@dataclass
class TreeComparison(Report):
    """`recalibrated` says whether the bank's parameters are from the training rows, and not the file's."""

    trait: str
    items: int
    n_train: int
    n_test: int
    n_incomplete: int
    contests: list[Contest]
    notes: list[str]
    recalibrated: bool
    source: str
    design: Design
    truth: Floats = field(repr=False)

    def document(self) -> Document:
        rows = []
        for contest in self.contests:
            for method, figures in ((contest.test, contest.adaptive), ("regression tree", contest.tree)):
                p = p_value(contest.p) if figures is contest.tree and contest.p is not None else ""
                errors = [figures.r, figures.mae, with_interval(figures.rmse, figures.rmse_interval)]
                rows.append([method, contest.length, figures.mean_questions, *errors, figures.distinct_scores, p])
        bank = "the bank was calibrated on those alone" if self.recalibrated else "the bank has the file's parameters"
        test = "Wilcoxon's test" if self.design.plain else "a paired t test"
        text = (
            f"Against {self.trait} from all {self.items} items, on {self.n_test:,} held-out rows. Trees were grown on "
            f"{self.n_train:,} others, and {bank}. p is from {test} on the squared errors."
        )
        if self.n_incomplete:
            text += f" {self.n_incomplete:,} incomplete rows were left out."
        columns = ["Method", "Length", "Mean questions", "r", "MAE", "RMSE", "Distinct scores", "p"]
        blocks = [Text(self.source), Text(text), Table(columns, rows), *map(Text, self.notes), *self._plots()]
        return Document("Adaptive test beside regression trees", blocks)

    def _plots(self) -> list[Block]:
        contests, blocks = sorted(self.contests, key=lambda contest: contest.length), list[Block]()
        methods = {
            "Adaptive test": [one.adaptive for one in contests],
            "Regression tree": [one.tree for one in contests],
        }
        errors = {
            name: ([one.mean_questions for one in own], np.array([one.rmse for one in own], dtype=float))
            for name, own in methods.items()
        }
        blocks.append(lines("Error against length", errors, "Mean questions", "RMSE", markers=True))
        for place, contest in enumerate(contests[:MOST_PLOTTED]):
            for name, own in methods.items():
                caption = f"{name} of length {contest.length} against the whole bank"
                blocks.append(density(caption, self.truth, own[place].scores, f"{self.trait}, whole bank", name))
        program = contests[0].tree_rules.program
        tree = program.results[0]
        if isinstance(tree, Decision):
            size = f"The tree of length {contests[0].length} has {counted(len(tree.rules), 'rule')}."
            blocks += [Text(size), Tree(program, tree)] if len(tree.rules) <= MOST_RULES_DRAWN else [Text(size)]
        return blocks


def compare_with_trees(
    rules: RulesLike,
    data: Any,
    *,
    result: str | None = None,
    fields: str | Sequence[str] = (),
    lengths: Sequence[int] = (),
    seed: int = 0,
    keep_parameters: bool = False,
    weight: str | None = None,
    cluster: str | None = None,
    **options: Unpack[DataOptions],
) -> TreeComparison:
    """Without `lengths`, the file's own stopping rule is tried; or, if it has none, half and three quarters of it.

    With `keep_parameters` the bank is not calibrated again, which suits one that came from other people.
    """
    check_options(compare_with_trees, options)
    program = as_rules(rules).program
    trait, table = find_trait(program, result, "--result"), read_table(data, inputs_of=program, **options)
    _tests(trait, lengths)  # A wrong length is refused before any work.
    items = [item.input for item in trait.items]
    names, field_names = [item.name for item in items], select_columns(table, fields)
    if asked := [name for name in field_names if name in names]:
        raise InputError(f"{asked[0]} is an item of {trait.name}, so it cannot be a field too")
    study, inputs = read_study(table, program, names, field_names)
    inputs = [part for one in inputs for part in one.choices or [one]]
    study = study.designed(weight, cluster).complete(inputs)
    study.require(FEWEST_ROWS, f"; the comparison needs {FEWEST_ROWS} rows with every item and field")
    held, codes, notes = study.holdout(1 / 3, seed), study.values(items), reading_notes(study)
    fitted, design = None, study.design.take(held)
    if not keep_parameters:
        try:
            fitted = _recalibrated(trait, study.take(~held))
        except InputError as fault:
            notes.append(f"The bank could not be calibrated on the training rows ({fault}).")
    if not fitted and rows_learnt_from(program, table):
        notes.append("The adaptive test's figures are not held out: the file was calibrated on these data.")
    trait = fitted or trait
    alone = _alone(trait)
    truth = score_answers(alone.program, Answers(alone.program.inputs, codes))[trait.name].values
    sample, true = _for_trees(study, items, inputs[len(items) :], truth), truth[held]
    contests = []
    for description, test in _tests(trait, lengths):
        adaptive = _alone(test)
        played = replay(adaptive, Answers(adaptive.program.inputs, codes[held]))
        length = math.ceil(played.questions.mean())
        grower = RegressionCART(max_questions=length, min_split=2, min_leaf=1, cp=0, prune="cv", random_state=seed)
        tree = assemble(grower.learn(sample.take(~held)).draft(sample.inputs, None, trait.name, ()), sample.inputs)
        walked = replay(tree, Answers(sample.inputs, sample.values[held]))
        ours, theirs = played.numbers(trait.name), walked.numbers(trait.name)
        figures = _accuracy(true, ours, played.questions, design), _accuracy(true, theirs, walked.questions, design)
        p = wilcoxon((ours - true) ** 2, (theirs - true) ** 2, design).p
        contests.append(Contest(description, length, *figures, p, tree))
    sizes = len(items), len(study) - len(true), len(true), len(table) - len(study)
    source = data_line(table, study.design)
    return TreeComparison(trait.name, *sizes, contests, notes, fitted is not None, source, study.design, true)


def _recalibrated(trait: Trait, study: Study) -> Trait:
    """The same model and stopping rule, with parameters from these rows alone."""
    items = [item.input for item in trait.items]
    groups = {item.input.name: item.group for item in trait.items if item.group is not None}
    if trait.model == "GRADED":
        model = "bifactor" if groups else "graded"
    else:
        model = "rasch" if len({abs(item.slope) for item in trait.items}) == 1 else "gpcm"
    categories = np.column_stack(list(map(categories_of, items, study.values(items).T)))
    found = estimate(items, categories, model, trait.name, groups, design=study.design)
    if dropped := [note for note in found.notes if note.kind == "dropped"]:
        raise InputError(str(dropped[0]))
    return replace(trait, items=found.trait.items, prior_mean=0.0, prior_sd=found.trait.prior_sd)


def _for_trees(study: Study, items: list[Input], fields: list[Input], truth: Floats) -> CodedRows:
    """An item whose answers are words is taken by their places from 0, since those are ordered."""
    places = {item: Domain("whole", 0, item.domain.size - 1) for item in items if item.domain.kind == "options"}
    inputs = [replace(item, domain=places.get(item, item.domain)) for item in items]
    inputs += [replace(one, is_item=False, tick=None) for one in fields]
    values = study.values([*items, *fields])
    nominal = [one.domain.kind == "options" for one in inputs]
    return CodedRows(inputs, values, truth, None, nominal, replace(study.design, weights=study.design.scaled))


def _tests(trait: Trait, lengths: Sequence[int]) -> list[tuple[str, Trait]]:
    count = len(trait.items)
    if not lengths and (trait.until_se, trait.until_asked, trait.until_information) != (None, None, None):
        return [("adaptive, as in the file", trait)]
    if not all(1 <= length <= count for length in lengths):
        raise InputError(f"a test of {trait.name} can have 1 to {count} questions")
    longest = min(count, LONGEST_DEFAULT / 0.75)
    criterion = trait.criterion or "VARIANCE"
    fixed = replace(trait, criterion=criterion, needs=1, until_se=None, until_information=None)
    lengths = lengths or sorted({int(longest * share + 0.5) for share in (0.5, 0.75)})
    return [(f"adaptive, by {criterion.lower()}", replace(fixed, until_asked=length)) for length in lengths]


def _alone(trait: Trait) -> Rules:
    """The trait in a file of its own, so that questions for alerts and other results are not counted against it."""
    items = [item.input for item in trait.items]
    return assemble(Draft(trait_statements(trait), [item.name for item in items]), items)


def _accuracy(truth: Floats, scores: Floats, questions: np.ndarray, design: Design) -> Accuracy:
    figures, asked = number_figures(truth, scores, design), mean(1.0 * questions, design).value or 0.0
    distinct = len(np.unique(scores.round(8)))
    return Accuracy(asked, figures.r, figures.mae, figures.rmse, distinct, figures.rmse_interval, scores)
