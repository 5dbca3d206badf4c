"""A learner's figures on rows that it did not see."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from ..documents.document import Block, Text
from ..evaluation.accuracy.sections import class_blocks, number_blocks
from ..evaluation.statistics.metrics import ClassFigures, NumberFigures, Proportion, class_figures, number_figures
from ..rules import Rules
from ..study.replay import replay
from ..words import counted, percent
from .cutoffs import CutoffComparison, Cutoffs
from .outcome_rates import aligned, outcome_rates, share_text
from .priorities import Floor
from .sample.dataset import Dataset


@dataclass
class HeldOut:
    """Figures from running each fold's own rule file, as an interview, on the rows left out of it.

    `results` has each row's result, as the position of a class or as a number, or NaN if it was not held out or has
    none. `rates` are those of the file's header, among the rows with a result.
    """

    design: str
    figures: ClassFigures | NumberFigures
    mean_questions: float
    most_questions: int
    results: np.ndarray = field(repr=False)
    measure: str = field(repr=False)
    rates: dict[str, Proportion] = field(default_factory=dict)
    cutoffs: CutoffComparison | None = None

    def summary(self) -> str:
        figures = self.figures
        if isinstance(figures, ClassFigures):
            shown, measures = [f"{self.measure} {percent(figures.accuracy)}"], {"kappa": figures.kappa}
        else:
            shown, measures = [], {"RMSE": figures.rmse, "r": figures.r}
        shown += [f"{name} {value:.3g}" for name, value in measures.items() if value is not None]
        text = f"Held out ({self.design}): {', '.join(shown)}, {self.mean_questions:.2f} questions on average."
        if self.measure == "agreement" and isinstance(figures, NumberFigures):
            text += " Those figures are its agreement with the model."
        if figures.no_result:
            rows = counted(figures.n + figures.no_result, "row")
            text += f" That leaves out {figures.no_result:,} of {rows}, where a blank left no result."
        return text

    def lines(self) -> list[str]:
        """The rates in columns, with 95% intervals."""
        return aligned([(name, share_text(rate)) for name, rate in self.rates.items()]) if self.rates else []

    def blocks(self) -> list[Block]:
        figures = self.figures
        tables = class_blocks(figures) if isinstance(figures, ClassFigures) else number_blocks(figures)
        return [Text(self.summary()), *tables, *([self.cutoffs.table()] if self.cutoffs else [])]


def measure_held_out(
    dataset: Dataset,
    parts: Iterable[tuple[Rules, np.ndarray]],
    design: str,
    floors: Iterable[Floor] = (),
    cutoffs: Cutoffs | None = None,
    advance: Callable[[int], object] | None = None,
) -> HeldOut:
    """Each part is a rule file with the rows that it did not see."""
    sample, name, folds = dataset.sample, dataset.result, []
    results, asked = np.full(len(sample), np.nan), np.full(len(sample), -1)
    for rules, held in parts:
        folds.append(held)
        rows = held & dataset.measurable
        replayed = replay(rules, dataset.study.recorded.take(rows))
        results[rows] = replayed.numbers(name) if sample.classes is None else replayed.codes(name, sample.classes)
        asked[rows] = replayed.questions
        if advance:
            advance(1)
    rows = asked >= 0
    truth, result, sampling, rates = sample.target[rows], results[rows], dataset.study.design.take(rows), {}
    if sample.classes is None:
        figures = number_figures(truth, result, sampling)
    else:
        called, names = result.astype(int), dataset.class_names
        results[results < 0] = np.nan
        figures = class_figures(truth, called, names, sampling, dataset.ordered)
        positive = (dataset.positive or dataset.order)[-1]
        rates = outcome_rates(np.where(called < 0, -1, truth), called, names, positive, floors, sampling)
    questions = float(np.average(asked[rows], weights=sampling.weights)) if rows.any() else 0.0
    compared = cutoffs.compare(folds, results, asked) if cutoffs else None
    return HeldOut(design, figures, questions, int(asked.max(initial=0)), results, dataset.measure, rates, compared)
