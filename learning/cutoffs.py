"""`train --cutoff`: the learnt rules beside cut-offs on the sum of the items, on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..documents.document import Table
from ..errors import InputError
from ..evaluation.statistics.metrics import Rates, class_figures
from ..evaluation.statistics.paired import mcnemar
from ..evaluation.statistics.roc import roc
from ..grammar.source import fold
from ..study.design import Design
from ..study.scores import keyed_values
from ..study.sources import parse_cutoffs
from ..words import counted, listed, number_text, p_value, some
from .sample.dataset import Dataset

BEST = "best"


@dataclass
class Compared:
    """`p` is that of McNemar's test against the learnt rules."""

    name: str
    rates: Rates
    kappa: float | None
    mean_questions: float
    p: float | None


@dataclass
class CutoffComparison:
    """On the `n` held-out rows that have both a sum and a result. The learnt rules come first."""

    positive: list[str]
    n: int
    models: list[Compared]

    def table(self) -> Table:
        rows = []
        for one in self.models:
            rates = one.rates.accuracy, one.rates.sensitivity, one.rates.specificity, one.rates.ppv, one.rates.npv
            test = "-" if one.p is None else p_value(one.p)
            rows.append([one.name, *(rate.value for rate in rates), one.kappa, f"{one.mean_questions:.1f}", test])
        heads = ["Model", "Accuracy", "Sensitivity", "Specificity", "PPV", "NPV", "Kappa", "Questions", "McNemar p"]
        caption = (
            f"Finding {listed(self.positive, 'or')}, beside cut-offs on the sum, in {counted(self.n, 'held-out row')}"
        )
        return Table(heads, rows, caption)


class Cutoffs:
    """A sum at or above a cut-off is positive. The `BEST` one has the largest Youden index among the training rows."""

    def __init__(self, dataset: Dataset, words: Sequence[str]) -> None:
        sample = dataset.sample
        if sample.classes is None:
            raise InputError(f"--cutoff needs classes to find, and {dataset.target} is a number")
        if not dataset.positive:
            raise InputError(f"--cutoff needs to know which classes of {dataset.target} count: add --positive")
        self.items = [one for one in sample.inputs if one.declared.is_item]
        if worded := [one.name for one in self.items if one.domain.kind == "options"]:
            raise InputError(
                f"--cutoff sums the items, but {some(worded, 5)} holds text: give its numbers with --codes"
            )
        self.dataset, self.finds_best = dataset, BEST in map(fold, words)
        self.fixed = parse_cutoffs([word for word in words if fold(word) != BEST])
        values = dataset.study.values(self.items)
        values = keyed_values(dataset.instrument, self.items, values) if dataset.instrument else values
        self.totals, self.has = values.sum(axis=1).round(9), np.isin(sample.target, dataset.positive)

    def compare(self, parts: Sequence[np.ndarray], results: np.ndarray, questions: np.ndarray) -> CutoffComparison:
        """`parts` mark the rows held out of each fit, whose `results` are NaN where there are none."""
        dataset, rows = self.dataset, ~np.isnan(self.totals) & ~np.isnan(results)
        if not rows.any():
            raise InputError("--cutoff needs held-out rows with every item answered, and there are none")
        calls = {f"sum >= {number_text(cutoff)}": self.totals >= cutoff for cutoff in self.fixed}
        if self.finds_best:
            chosen = [self._best(~held) for held in parts]
            ends = " to ".join(map(number_text, sorted({min(chosen), max(chosen)})))
            calls[f"sum >= best ({ends})"] = self.totals >= np.select(parts, chosen)
        has, design = self.has[rows], dataset.study.design.take(rows)
        ours = np.isin(results[rows], dataset.positive)
        models = [
            _compared("learnt rules", has, ours, np.average(questions[rows], weights=design.weights), None, design)
        ]
        for name, called in calls.items():
            test = mcnemar(called[rows] == has, ours == has, design)
            models.append(_compared(name, has, called[rows], len(self.items), test.p, design))
        return CutoffComparison([dataset.class_names[at] for at in dataset.positive], int(rows.sum()), models)

    def _best(self, training: np.ndarray) -> float:
        found = roc(self.totals[training], self.has[training], self.dataset.study.design.take(training), False)
        return np.inf if found.best_cutoff is None else found.best_cutoff


def _compared(
    name: str, has: np.ndarray, called: np.ndarray, questions: float, p: float | None, design: Design
) -> Compared:
    figures = class_figures(has, called, ["no", "yes"], design)
    return Compared(name, figures.classes["yes"], figures.kappa, float(questions), p)
