"""What `evaluate` returns, and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...documents.document import Block, Document, Heading, Report, Table, Text, plain
from ...documents.plots import bars, density
from ...words import counted, mean_sd, number_text, p_value, percent, some, with_interval
from ..statistics.differences import difference_blocks
from ..statistics.metrics import Rates, mean_and_sd
from ..statistics.roc import Roc
from .assessment import Assessment, DataSet, PairedTests
from .probability_sections import calibration_blocks, decision_blocks, probability_summary
from .sections import RATE_COLUMNS, class_summary, class_tables, cutoff_table, number_summary, rate_cells, roc_plot

RULES_IN_TERMINAL = 40
ITEMS_SHOWN = 45
SIDE_BY_SIDE = 4


@dataclass
class Evaluation(Report):
    """For one file on one data set, its figures are attributes: `accuracy`, `kappa`, `mean_questions` and so on."""

    data_sets: list[DataSet]

    @property
    def evaluations(self) -> list[Assessment]:
        return [found for data_set in self.data_sets for found in data_set.whole.evaluations]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "data_sets" not in vars(self):
            raise AttributeError(name)
        if len(self.evaluations) > 1:
            raise AttributeError(f"{name}: there are several files or data sets, so take one of .evaluations")
        return getattr(self.evaluations[0], name)

    def to_json(self) -> dict[str, Any]:
        return plain(self.data_sets[0]) if len(self.data_sets) == 1 else {"data_sets": plain(self.data_sets)}

    def document(self) -> Document:
        data_sets, several = self.data_sets, len(self.data_sets) > 1
        blocks: list[Block] = [Text(warning) for data_set in data_sets for warning in not_held_out(data_set)]
        headline = "Not held out: " if blocks else ""
        blocks += across_data_sets(data_sets) if several else []
        blocks += [block for data_set in data_sets for block in data_set_blocks(data_set, several)]
        files = [found.file for found in data_sets[0].whole.evaluations]
        subject = files[0] if len(files) == 1 else f"{len(files)} rule files"
        data = f"{len(data_sets)} data sets" if several else data_sets[0].data
        return Document(f"{headline}{subject} on {data}", blocks)


def data_set_blocks(data_set: DataSet, several: bool) -> list[Block]:
    whole = data_set.whole
    blocks: list[Block] = [Heading(data_set.data)] if several else []
    dropped = "".join(f" Left out: {counted(rows, 'row')} {reason}." for reason, rows in data_set.dropped.items())
    counts = " Counts, in tables and in trees, are of rows." if data_set.design.weight else ""
    blocks += [Text(data_set.source + dropped + counts), Text(f"Truth: {data_set.truth}. Intervals are 95%.")]
    for found in whole.evaluations:
        blocks += [Text(f"{found.file}: {note}" if len(whole.evaluations) > 1 else note) for note in found.notes]
    if not several or len(whole.entries) > 1:
        blocks += summaries({found.file: found for found in whole.entries})
        blocks += comparison_blocks(whole.comparisons, data_set)
    for place, found in enumerate(whole.entries):
        if len(whole.entries) > 1:
            blocks.append(Heading(found.file, 3))
        blocks += details(found, is_file=place < len(whole.evaluations))
    blocks += roc_plot(
        {
            f"{found.file}: {name}" if len(whole.entries) > 1 else name: test
            for found in whole.entries
            for name, test in tests_of(found).items()
        }
    )
    blocks += decision_blocks(whole.entries)
    return blocks + (group_blocks(data_set) if data_set.by else [])


def not_held_out(data_set: DataSet) -> list[str]:
    return [
        f"The figures of {found.file} on {data_set.data} are not held out: "
        f"{'these are' if found.training_rows >= found.rows else f'about {found.training_rows:,} of the rows are'} "
        "its training data. Expect worse on new people."
        for found in data_set.whole.evaluations
        if found.training_rows
    ]


def tests_of(found: Assessment) -> Mapping[str, Roc | Rates]:
    classes = found.class_figures.classes if found.class_figures else {}
    return found.roc or {name: rates for name, rates in classes.items() if found.positive in (None, name)}


def summary(found: Assessment) -> dict[str, object]:
    figures: dict[str, object] = {"Result": found.result, "Rows": found.rows, "No truth": found.no_truth}
    figures["No result"] = found.no_result
    if found.invalid:
        figures["  for an invalid answer"] = found.invalid
    figures["Compared (n)"] = found.n
    figures |= class_summary(found.class_figures) if found.class_figures else {}
    if rates := found.condition:
        figures |= {f"Sensitivity for {found.positive}": rates.sensitivity, "Specificity": rates.specificity}
        figures |= {"PPV": rates.ppv, "NPV": rates.npv}
    figures |= number_summary(found.number_figures) if found.number_figures else {}
    figures |= {f"AUC for {name}": with_interval(curve.auc, curve.auc_interval) for name, curve in found.roc.items()}
    if len(shown := found.shown_probabilities) == 1:
        for name, one in shown.items():
            figures |= dict(list(probability_summary(name, one).items())[bool(found.roc) :])
    if found.mean_se is not None:
        figures["Mean standard error"] = found.mean_se
    asked = found.questions
    figures["Questions, mean (SD)"] = mean_sd(asked.mean, asked.sd, 2)
    figures["Questions, range"] = None if asked.min is None else f"{asked.min} to {asked.max}"
    return figures


def summaries(entries: Mapping[str, Assessment], caption: str = "") -> list[Block]:
    """A column for each entry, a few to a table."""
    columns = {name: summary(found) for name, found in entries.items()}
    names = list[str]()
    for figures in columns.values():  # Each entry's own figures go where it has them, after the last one shared.
        place = 0
        for figure in figures:
            if figure not in names:
                names.insert(place, figure)
            place = names.index(figure) + 1
    parts = [list(columns)[start : start + SIDE_BY_SIDE] for start in range(0, len(columns), SIDE_BY_SIDE)]
    return [
        Table(["", *part], [[name, *(columns[entry].get(name, "") for entry in part)] for name in names], caption)
        for part in parts
    ]


def comparison_blocks(
    comparisons: Sequence[PairedTests], data_set: DataSet, caption: str = "Tests of difference"
) -> list[Block]:
    independent = data_set.design.plain
    rows = [
        [one.first, one.second, name, one.n if paired else "", test.statistic, p_value(test.p)]
        for one in comparisons
        for name, test, paired in (
            ("McNemar chi-square, errors" if independent else "Paired t, accuracy", one.mcnemar, True),
            ("Two proportions z, accuracy", one.two_proportions, False),
            ("Wilcoxon, squared errors" if independent else "Paired t, squared errors", one.wilcoxon, True),
            ("DeLong z, AUC" if independent else "Paired t, AUC", one.delong, True),
        )
        if test
    ]
    return [Table(["First", "Second", "Test", "Pairs", "Statistic", "p"], rows, caption)] if rows else []


def details(found: Assessment, is_file: bool) -> list[Block]:
    blocks: list[Block] = []
    if found.auc is not None and found.auc < 0.5:
        condition = found.positive or next(iter(found.roc), "the condition")
        blocks.append(Text(f"Lower results go with {condition} here. If it is not the condition, add --positive."))
    if found.class_figures:
        tables = class_tables(found.class_figures)
        blocks += tables[:-1] if found.condition and not is_file else tables  # The summary has its rates.
    blocks += calibration_blocks(found.shown_probabilities)
    if found.pairs:
        blocks.append(density("Result against truth", *found.pairs, "Truth", found.result))
    blocks += [cutoff_table(curve, name) for name, curve in found.roc.items() if curve.cutoffs]
    if found.bayes:
        curve = found.roc.get(found.positive or "")
        cut = f", at the cut-off {number_text(round(curve.best_cutoff or 0, 6))}" if curve else ""
        cut += " or below" if curve and curve.at_or_below else ""
        blocks += [Heading(f"The chance of {found.positive} at other prevalences{cut}", 3), *found.bayes.blocks()]
    if not is_file:
        return blocks
    blocks += rule_blocks(found)
    if found.alerts:
        against = any(alert.missed is not None for alert in found.alerts.values())
        rows = [[name, one.raised, one.undecided, *[one.missed] * against] for name, one in found.alerts.items()]
        blocks.append(Table(["Alert", "Raised", "Undecided", *["Raised only by the full file"] * against], rows))
    if set(found.questions.item_use.values()) == {1}:
        blocks.append(Text(f"Everyone is asked {some(list(found.questions.item_use))}."))
    elif use := dict(list(found.questions.item_use.items())[:ITEMS_SHOWN]):
        total = len(found.questions.item_use)
        caption = "Use of each item" if total == len(use) else f"The {len(use)} most used of {total} items asked"
        blocks.append(Table(["Item", "Asked of"], [[name, percent(share)] for name, share in use.items()], caption))
        if 1 < len(found.questions.counts) <= ITEMS_SHOWN:
            lengths = {str(count): 100 * share for count, share in found.questions.shares.items()}
            blocks.append(bars("Questions asked", lengths, "% of respondents"))
    return blocks


def rule_blocks(found: Assessment) -> list[Block]:
    if not found.tree:
        return []
    rated = found.class_figures is not None
    many = len(found.rules) > RULES_IN_TERMINAL
    rows = [[rule.line, rule.condition, rule.outcome, rule.n, percent(rule.share)] for rule in found.rules]
    blocks: list[Block] = [Table(["Line", "Rule", "Outcome", "Respondents", "Share"], rows, "Rules", page_only=many)]
    if rated:
        rows = [[rule.line, *rate_cells(rule.rates)] for rule in found.rules if rule.rates]
        caption = "Each rule alone, as a test for its outcome"
        blocks.append(Table(["Line", *RATE_COLUMNS], rows, caption, page_only=many))
    if many:
        blocks.append(Text(f"The {len(found.rules):,} rules are listed in the page (-o) and in the JSON."))
    return [*blocks, found.tree]


def group_blocks(data_set: DataSet) -> list[Block]:
    blocks: list[Block] = [Heading(f"By {data_set.by}", 3)]
    for place, entry in enumerate(data_set.whole.entries):
        groups = {name: group.entries[place] for name, group in data_set.groups.items()}
        blocks += summaries(groups, entry.file if len(data_set.whole.entries) > 1 else "")
        blocks += difference_blocks(entry.differences, entry.file if len(data_set.whole.entries) > 1 else "")
        rows = [
            [label, name, *rate_cells(found.class_figures.classes[label])]
            for label in (entry.class_figures.classes if entry.class_figures and not entry.positive else [])
            for name, found in groups.items()
            if found.class_figures
        ]
        if rows:
            blocks.append(Table(["Class", "Group", *RATE_COLUMNS], rows, "Each class against the rest"))
        rows = [
            [name, one.subgroup, percent(one.prevalence), with_interval(one.ppv, one.ppv_interval)]
            + [with_interval(one.npv, one.npv_interval)]
            for name, found in groups.items()
            for one in (found.bayes.subgroups if found.bayes else [])
        ]
        if rows:
            blocks.append(Table(["Group", "For", "Prevalence", "PPV", "NPV"], rows, "At other prevalences"))
    for name, group in data_set.groups.items():
        blocks += comparison_blocks(group.comparisons, data_set, f"Tests of difference: {name}")
    return blocks


def across_data_sets(data_sets: Sequence[DataSet]) -> list[Block]:
    """External validation: each file on every data set, and each class's figures over them."""
    blocks: list[Block] = []
    for place, entry in enumerate(data_sets[0].whole.entries):
        own = {data_set.data: data_set.whole.entries[place] for data_set in data_sets}
        blocks += summaries(own, entry.file)
        figures = [found.class_figures.classes for found in own.values() if found.class_figures]
        rows = []
        for label in dict.fromkeys(label for classes in figures for label in classes):
            rates = zip(*(vars(classes[label]).values() for classes in figures if label in classes), strict=True)
            rows.append([label, *(mean_sd(*mean_and_sd([rate.value for rate in column])) for column in rates)])
        if rows:
            blocks.append(Table(["Class", *RATE_COLUMNS], rows, "Mean (SD) over the data sets"))
    return blocks
