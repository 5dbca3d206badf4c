"""How a short form did on respondents whom it was not learned from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....evaluation.statistics import metrics
from ....evaluation.statistics.metrics import Proportion, confusion, number_figures, share
from ....study.design import Design
from ....words import with_interval
from ...outcome_rates import aligned, outcome_rates, sensitivity_name, share_text
from ...priorities import Priorities
from ..search.problem import Array


@dataclass(frozen=True)
class Mean:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


def mean_of(values: Array, design: Design) -> Mean:
    found = metrics.mean(values.astype(float), design)
    value = np.nan if found.value is None else found.value
    return Mean(value, *(found.interval or (value, value)))


class Mistake(NamedTuple):
    true: str
    called: str
    share: Proportion

    def to_json(self) -> dict[str, object]:
        return {"true": self.true, "called": self.called, **vars(self.share)}


@dataclass(frozen=True)
class Length:
    """How many questions `n` respondents were asked."""

    n: int
    mean_questions: float
    mean_questions_interval: tuple[float, float]
    max_questions: int

    def rows(self) -> list[tuple[str, str]]:
        low, high = self.mean_questions_interval
        return [
            (
                "questions",
                f"{self.mean_questions:.2f} on average ({low:.2f} to {high:.2f}), {self.max_questions} at most",
            )
        ]

    def lines(self) -> list[str]:
        return aligned(self.rows())


@dataclass(frozen=True)
class ResultFigures(Length):
    """`no_result` counts those to whom this file gives none, and `full_no_result` those to whom the full form does."""

    no_result: Proportion
    full_no_result: int

    def unscored(self) -> list[tuple[str, str]]:
        beside = f"; {self.full_no_result:,} on the full form" if self.full_no_result else ""
        return [("no result", share_text(self.no_result) + beside)] if self.no_result.count or beside else []


@dataclass(frozen=True)
class ScoreFigures(ResultFigures):
    """How near an estimate comes to the full form's score, with 95% intervals. `bias` is estimate less score."""

    r: float | None
    r_interval: tuple[float, float] | None
    mae: Mean
    bias: Mean

    def rows(self) -> list[tuple[str, str]]:
        return [
            ("questions", f"{self.mean_questions:.3g}"),
            ("correlation", with_interval(self.r, self.r_interval).replace(", ", " to ")),
            ("mean absolute error", str(self.mae)),
            ("bias", str(self.bias)),
            *self.unscored(),
        ]


@dataclass(frozen=True)
class Figures(ResultFigures):
    """With 95% intervals, among those with a truth. Having no result counts as an error.

    `confusion` has a row for each true outcome. `worst` is how often the highest outcome is called the lowest, and
    then the reverse. `rates` has the sensitivities again, with the floors', and the other rates of two outcomes.
    """

    error: Proportion
    sensitivity: dict[str, Proportion]
    worst: list[Mistake]
    confusion: list[list[int]]
    rates: dict[str, Proportion]

    def rows(self) -> list[tuple[str, str]]:
        return [
            *super().rows(),
            ("error", share_text(self.error)),
            *self.unscored(),
            *((f"{mistake.true} called {mistake.called}", share_text(mistake.share)) for mistake in self.worst),
            *((name, share_text(rate)) for name, rate in self.rates.items()),
        ]

    def beside_error(self) -> tuple[str, str]:
        """A column of the table of lengths: its heading, and this form's cell."""
        worst = self.worst[0]
        return f"{worst.true} called {worst.called}", f"{worst.share.count:,} of {worst.share.total:,}"


@dataclass(frozen=True)
class JointFigures(Length):
    """One interview for several `results`, whose own figures count the questions of their own items.

    `error` is the mean of their errors, and `all_right` the share who get every outcome right. Scores have neither.
    """

    error: Proportion
    all_right: Proportion
    results: dict[str, Figures | ScoreFigures] = field(default_factory=dict)

    def lines(self) -> list[str]:
        rows = self.rows()
        if self.error.total:
            rows += [
                ("mean error", share_text(self.error, counts=False)),
                ("all results right", share_text(self.all_right)),
            ]
        lines = aligned(rows)
        for name, figures in self.results.items():
            lines += [f"{name}:", *(f"  {line}" for line in figures.lines())]
        return lines

    def beside_error(self) -> tuple[str, str]:
        return "All right", share_text(self.all_right, counts=False)


def length_of(questions: Array, design: Design) -> Length:
    asked = mean_of(questions, design)
    return Length(len(questions), asked.value, (asked.low, asked.high), int(questions.max()))


def score_figures(truth: Array, estimates: Array, questions: Array, design: Design) -> ScoreFigures:
    agreement, errors = number_figures(truth, estimates, design), estimates - truth
    return ScoreFigures(
        **vars(length_of(questions, design)),
        no_result=share(np.isnan(estimates), None, design),
        full_no_result=int(np.isnan(truth).sum()),
        r=agreement.r,
        r_interval=agreement.r_interval,
        mae=mean_of(np.abs(errors), design),
        bias=mean_of(errors, design),
    )


def outcome_figures(
    truth: Array, called: Array, questions: Array, ranking: Sequence[int], priorities: Priorities, design: Design
) -> Figures:
    """`ranking` runs from the lowest outcome to the highest."""
    names = priorities.names
    rates = outcome_rates(truth, called, names, ranking[-1], priorities.floors, design)
    ends = [(ranking[-1], ranking[0]), (ranking[0], ranking[-1])]
    return Figures(
        **vars(length_of(questions, design)),
        no_result=share(called < 0, None, design),
        full_no_result=int((truth < 0).sum()),
        error=share(truth != called, truth >= 0, design),
        sensitivity={name: rates[sensitivity_name([at], names)] for at, name in enumerate(names)},
        worst=[Mistake(names[true], names[to], share(called == to, truth == true, design)) for true, to in ends],
        confusion=confusion(truth, called, len(names)).tolist(),
        rates=rates,
    )


def joint_figures(
    results: dict[str, Figures | ScoreFigures], pairs: Sequence[tuple[Array, Array]], questions: Array, design: Design
) -> JointFigures:
    """`pairs` has the true and the called outcomes of each result that has outcomes."""
    truth, called = (np.array([pair[side] for pair in pairs]).reshape(len(pairs), len(questions)) for side in (0, 1))
    known = np.asarray((truth >= 0).all(axis=0) & bool(pairs))
    wrong = (truth != called) & known
    error, all_right = Proportion(None, None, None, 0, 0), share(~wrong.any(axis=0), known, design)
    if known.any():
        mean = mean_of(np.where(known, wrong.mean(axis=0), np.nan), design)
        # With no error seen there is no spread to go by, but the mean is at most the share with any wrong.
        high = mean.high if wrong.any() else 1 - (all_right.low or 0)
        error = Proportion(mean.value, max(mean.low, 0), high, int(wrong.sum()), int(known.sum()) * len(pairs))
    return JointFigures(**vars(length_of(questions, design)), error=error, all_right=all_right, results=results)
