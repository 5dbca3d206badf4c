"""The figures for one rule file, or one cut-off, on one set of rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...documents.document import Tree, plain, plain_fields
from ...responses.notes import Note
from ...study.design import Design
from ...study.replay import Replay
from ...study.truth import Truth, is_ordered
from ..bayes import Bayes
from ..statistics.differences import Difference, class_shares, subgroup_differences
from ..statistics.metrics import ClassFigures, NumberFigures, Rates, class_figures, mean, number_figures
from ..statistics.paired import mcnemar, wilcoxon
from ..statistics.probability import DecisionCurve, ProbabilityFigures, decision_curve, probability_figures
from ..statistics.roc import Roc, compare_areas, linear_area, roc
from ..statistics.significance import Significance, two_proportions
from ..statistics.survey import Interval
from .chances import Chance


@dataclass
class Run:
    """What one file made of each of a study's `rows`: classes' codes in `predicted`, or numbers in `scores`."""

    file: str
    result: str
    rows: np.ndarray
    answered: np.ndarray
    invalid: np.ndarray
    replay: Replay
    design: Design
    truth: Truth | None = None
    positive: int | None = None
    predicted: np.ndarray | None = None
    scores: np.ndarray | None = None
    numbers: np.ndarray | None = None
    conditions: dict[str, np.ndarray] = field(default_factory=dict)
    errors: np.ndarray | None = None
    chances: dict[str, Chance] = field(default_factory=dict)

    @property
    def right(self) -> np.ndarray | None:
        return None if self.predicted is None or self.truth is None else self.predicted == self.truth.values


@dataclass
class Questions:
    """`counts` and `shares` have those asked each number of questions, and `item_use` the share asked each item."""

    mean: float | None
    sd: float | None
    min: int | None
    max: int | None
    counts: dict[int, int]
    item_use: dict[str, float]
    shares: dict[int, float] = field(default_factory=dict)
    mean_interval: Interval = None


@dataclass
class RuleFigures:
    """`n` respondents meet the rule. `rates` are those of calling just them its outcome."""

    line: int
    condition: str
    outcome: str
    n: int
    share: float | None
    rates: Rates | None


@dataclass
class AlertFigures:
    """`missed` counts those whose alert the full file raises and this file's interview does not."""

    raised: int
    undecided: int
    missed: int | None = None


@dataclass
class Assessment:
    """Of the `rows`, `no_truth` cannot be judged, `no_result` got none (`invalid` for that reason), and `n` remain.

    `training_rows` counts those that the file is known to be learnt from. `differences` are between subgroups.
    In JSON, and as attributes, the figures for classes and for numbers are at the top level.
    """

    file: str
    result: str
    rows: int
    n: int
    no_truth: int
    no_result: int
    invalid: int
    mean_questions: float | None
    questions: Questions
    class_figures: ClassFigures | None = field(default=None, repr=False)
    number_figures: NumberFigures | None = field(default=None, repr=False)
    mean_se: float | None = None
    positive: str | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    ppv: float | None = None
    npv: float | None = None
    auc: float | None = None
    roc: dict[str, Roc] = field(default_factory=dict)
    probabilities: dict[str, ProbabilityFigures] = field(default_factory=dict)
    decision_curve: DecisionCurve | None = None
    differences: list[Difference] = field(default_factory=list)
    training_rows: int = 0
    bayes: Bayes | None = None
    rules: list[RuleFigures] = field(default_factory=list)
    alerts: dict[str, AlertFigures] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    tree: Tree | None = field(default=None, repr=False)
    pairs: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    def __getattr__(self, name: str) -> Any:
        for part in ("class_figures", "number_figures"):
            if name in getattr(vars(self).get(part), "__dataclass_fields__", ()):
                return getattr(vars(self)[part], name)
        raise AttributeError(name)

    def to_json(self) -> dict[str, Any]:
        own = plain_fields(self)
        counts = {name: own[name] for name in ("file", "result", "rows", "n", "no_truth", "no_result", "invalid")}
        return counts | (plain(self.class_figures) or {}) | (plain(self.number_figures) or {}) | own

    @property
    def shown_probabilities(self) -> dict[str, ProbabilityFigures]:
        """Of two classes, the chance of the other one only repeats the condition's."""
        own = {name: one for name, one in self.probabilities.items() if one.condition == self.positive}
        return own if own and len(self.probabilities) <= 2 else self.probabilities

    @property
    def condition(self) -> Rates | None:
        return self.class_figures.classes[self.positive] if self.class_figures and self.positive else None


@dataclass
class PairedTests:
    """Two files on the `n` respondents for whom both have a result. `two_proportions` takes each on its own."""

    first: str
    second: str
    n: int
    mcnemar: Significance | None = None
    two_proportions: Significance | None = None
    wilcoxon: Significance | None = None
    delong: Significance | None = None


@dataclass
class Standing:
    """Every file and cut-off on the same rows: a whole data set, or one of its groups."""

    evaluations: list[Assessment]
    baselines: list[Assessment]
    comparisons: list[PairedTests]

    @property
    def entries(self) -> list[Assessment]:
        return self.evaluations + self.baselines

    def to_json(self) -> dict[str, Any]:
        """A lone file's figures are at the top level."""
        files = plain(self.evaluations[0]) if len(self.evaluations) == 1 else {"evaluations": plain(self.evaluations)}
        return files | {"baselines": plain(self.baselines), "comparisons": plain(self.comparisons)}


@dataclass
class DataSet:
    """`left_out` counts the rows that `where` did not take, and `dropped` those that the design cannot use."""

    data: str
    truth: str
    left_out: int
    whole: Standing
    where: str | None
    design: Design
    dropped: dict[str, int]
    source: str
    by: str | None = None
    groups: dict[str, Standing] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        own = {"data": self.data, "truth": self.truth, "where": self.where, "left_out": self.left_out}
        own |= self.design.to_json() | {"dropped": self.dropped}
        return own | plain(self.whole) | {"by": self.by, "groups": plain(self.groups)}


def assess(run: Run, group: np.ndarray, overall: Assessment | None = None) -> Assessment:
    """`group` marks rows of the table. Those that the run lacks have no truth. Cut-offs face as the `overall` do."""
    judged = group[run.rows]
    compared = judged & run.answered
    design = run.design.take(judged)
    questions = count_questions(run.replay.take(judged), design)
    found = Assessment(
        file=run.file,
        result=run.result,
        rows=int(group.sum()),
        n=int(compared.sum()),
        no_truth=int(group.sum() - judged.sum()),
        no_result=int((judged & ~run.answered).sum()),
        invalid=int((judged & ~run.answered & run.invalid).sum()),
        mean_questions=questions.mean,
        questions=questions,
    )
    classes = (run.truth and run.truth.classes) or []
    found.positive = None if run.positive is None else classes[run.positive]
    if run.truth and run.predicted is not None:
        truth, predicted = run.truth.values[judged], run.predicted[judged]
        found.class_figures = class_figures(truth, predicted, classes, design, is_ordered(run.truth))
        if run.positive is not None and found.n:
            called, has = (codes[compared] == run.positive for codes in (run.predicted, run.truth.values))
            found.decision_curve = decision_curve(1.0 * called, has, run.design.take(compared))
        if rates := found.condition:
            found.sensitivity, found.specificity = rates.sensitivity.value, rates.specificity.value
            found.ppv, found.npv = rates.ppv.value, rates.npv.value
    if run.scores is not None:
        if run.numbers is not None:
            found.number_figures = number_figures(run.numbers[judged], run.scores[judged], design)
            found.pairs = run.numbers[compared], run.scores[compared]
        for name, cases in run.conditions.items():
            found.roc[name] = roc(run.scores[judged], cases[judged], design, overall and overall.roc[name].at_or_below)
        found.auc = next(iter(found.roc.values())).auc if len(found.roc) == 1 else None
    if run.errors is not None and found.n:
        found.mean_se = mean(run.errors[compared], run.design.take(compared)).value
    for name, (condition, values, has) in run.chances.items():
        if (rows := judged & ~np.isnan(values)).any():
            found.probabilities[name] = probability_figures(values[rows], has[rows], condition, run.design.take(rows))
    if found.auc is None and len(shown := found.shown_probabilities) == 1:
        found.auc = next(iter(shown.values())).auc
    return found


def differences(run: Run, whole: Assessment, groups: Mapping[str, np.ndarray]) -> list[Difference]:
    """`groups` mark rows of the table."""
    shares, means, others = {}, {}, {}
    if run.truth and run.predicted is not None:
        shares = class_shares(run.truth.values, run.predicted, run.truth.classes or [], run.positive)
    if not run.answered.all():
        shares["No result"] = ~run.answered, np.ones(len(run.rows), dtype=bool)

    def area(scores: np.ndarray, has: np.ndarray, rows: np.ndarray) -> Any:
        return linear_area(scores, has, rows & ~np.isnan(scores), run.design)

    if run.scores is not None:
        if run.numbers is not None:
            means = {"MAE": np.abs(run.scores - run.numbers), "Mean of result - truth": run.scores - run.numbers}
        others = {f"AUC for {name}": partial(area, run.scores, has) for name, has in run.conditions.items()}
    for name in whole.shown_probabilities:
        _, values, has = run.chances[name]
        means |= {f"Brier score of {name}": (values - has) ** 2, f"Observed less {name}": has - values}
        if name != run.result:
            others[f"AUC of {name}"] = partial(area, values, has)
    if whole.questions.min != whole.questions.max:
        means["Questions"] = 1.0 * run.replay.questions
    own = {name: rows[run.rows] for name, rows in groups.items()}
    return subgroup_differences(own, run.design, shares, means, others)


def count_questions(replay: Replay, design: Design) -> Questions:
    asked = replay.questions
    if not len(asked):
        return Questions(None, None, None, None, {}, {})
    average = mean(1.0 * asked, design)
    return Questions(
        mean=average.value,
        sd=average.sd,
        min=int(asked.min()),
        max=int(asked.max()),
        counts={count: rows for count, rows in enumerate(np.bincount(asked).tolist()) if rows},
        item_use={name: rows / len(asked) for name, rows in replay.item_use(design.scaled).items()},
        shares={count: rows / len(asked) for count, rows in enumerate(np.bincount(asked, design.scaled)) if rows},
        mean_interval=average.interval,
    )


def compare(first: Run, second: Run, group: np.ndarray) -> PairedTests | None:
    """None if the two have no kind of figure in common."""
    own = [group[run.rows] & run.answered for run in (first, second)]
    both = own[0] & own[1]
    found = PairedTests(first.file, second.file, int(both.sum()))
    design = first.design.take(both)
    if (one := first.right) is not None and (other := second.right) is not None:
        found.mcnemar = mcnemar(one[both], other[both], design) if found.n else Significance()
        if design.plain:
            found.two_proportions = two_proportions(one[own[0]].sum(), own[0].sum(), other[own[1]].sum(), own[1].sum())
    if first.scores is not None and second.scores is not None:
        if first.numbers is not None and second.numbers is not None:
            squared = [(scores[both] - first.numbers[both]) ** 2 for scores in (first.scores, second.scores)]
            found.wilcoxon = wilcoxon(squared[0], squared[1], design) if found.n else Significance()
        if len(first.conditions) == len(second.conditions) == 1:
            (cases,) = first.conditions.values()
            found.delong = compare_areas(first.scores[both], second.scores[both], cases[both], design)
    return found if found.mcnemar or found.wilcoxon or found.delong else None
