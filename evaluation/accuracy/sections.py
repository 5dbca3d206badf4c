"""Figures as the blocks of a report."""

import math
from collections.abc import Mapping

from ...documents.document import Block, Table
from ...documents.plots import lines
from ...words import number_text, p_value, percent, with_interval
from ..statistics.metrics import ClassFigures, NumberFigures, Rates
from ..statistics.roc import Roc

RATE_COLUMNS = ["Accuracy", "Sensitivity", "Specificity", "PPV", "NPV", "F1"]
CUTOFFS_SHOWN = 30


def rate_cells(rates: Rates) -> list[object]:
    return [rates.accuracy, rates.sensitivity, rates.specificity, rates.ppv, rates.npv, rates.f1]


def class_summary(figures: ClassFigures) -> dict[str, object]:
    summary: dict[str, object] = {"Accuracy": with_interval(figures.accuracy, figures.accuracy_interval)}
    if figures.no_result:
        summary["Accuracy, no result as wrong"] = figures.accuracy_counting_no_result
    return summary | {
        "Kappa": with_interval(figures.kappa, figures.kappa_interval),
        **{f"Weighted kappa, {name}": found for name, found in (figures.weighted_kappa or {}).items()},
        "No-information rate": figures.no_information_rate,
        "p (accuracy above it)": p_value(figures.p_above_no_information),
    }


def number_summary(figures: NumberFigures) -> dict[str, object]:
    return {
        "r": with_interval(figures.r, figures.r_interval),
        "MAE": with_interval(figures.mae, figures.mae_interval),
        "RMSE": with_interval(figures.rmse, figures.rmse_interval),
        "Mean of result - truth": with_interval(figures.bias, figures.bias_interval),
    }


def summary_table(figures: ClassFigures | NumberFigures, summary: dict[str, object]) -> Table:
    rows = {"Respondents compared": figures.n, "No result": figures.no_result} | summary
    return Table(["Figure", "Value (95% interval)"], list(rows.items()))


def class_tables(figures: ClassFigures) -> list[Block]:
    unscored = bool(figures.no_result)
    counts = zip(figures.classes, figures.confusion, figures.no_result_by_class, strict=True)
    tables: list[Block] = [
        Table(
            ["Truth", *figures.classes, *["(no result)"] * unscored],
            [[name, *row, *[missed] * unscored] for name, row, missed in counts],
            "Confusion table: a row for each true class, a column for each result",
        )
    ]
    if shares := figures.confusion_shares:
        rows = [[name, *map(percent, row)] for name, row in zip(figures.classes, shares, strict=True)]
        tables.append(Table(["Truth", *figures.classes], rows, "The same, as weighted shares of those compared"))
    return [
        *tables,
        Table(
            ["Class", *RATE_COLUMNS],
            [[name, *rate_cells(rates)] for name, rates in figures.classes.items()],
            "Each class against the rest",
        ),
    ]


def class_blocks(figures: ClassFigures) -> list[Block]:
    return [summary_table(figures, class_summary(figures)), *class_tables(figures)]


def number_blocks(figures: NumberFigures) -> list[Block]:
    return [summary_table(figures, number_summary(figures))]


def cutoff_table(curve: Roc, condition: str) -> Table:
    """At most CUTOFFS_SHOWN cut-offs, evenly spread, and always the best."""
    step = math.ceil(len(curve.cutoffs) / CUTOFFS_SHOWN)
    rows = [
        [
            number_text(round(cut.cutoff, 6)) + (" *" if cut.cutoff == curve.best_cutoff else ""),
            *(cut.sensitivity, cut.specificity, cut.ppv, cut.npv, cut.youden),
        ]
        for place, cut in enumerate(curve.cutoffs)
        if place % step == 0 or cut.cutoff == curve.best_cutoff
    ]
    side = "below" if curve.at_or_below else "above"
    caption = f"Cut-offs for {condition}: a result at or {side} one is positive (* has the largest Youden index)"
    return Table(["Cut-off", "Sensitivity", "Specificity", "PPV", "NPV", "Youden"], rows, caption)


def roc_plot(tests: Mapping[str, Roc | Rates]) -> list[Block]:
    """A class has one sensitivity and specificity, so its curve has one corner."""
    series = {}
    for name, test in tests.items():
        if isinstance(test, Roc):
            if test.auc is not None:
                series[f"{name} (AUC {test.auc:.3f})"] = test.curve()
        elif (hits := test.sensitivity.value) is not None and (clears := test.specificity.value) is not None:
            series[f"{name} (AUC {(hits + clears) / 2:.3f})"] = [0, 1 - clears, 1], [0, hits, 1]
    return [lines("ROC curves", series, "1 - specificity", "Sensitivity", diagonal=True)] if series else []
