"""Four C4.5 trees beside cut-off scores, in the design of Colledani and others.

    python examples/colledani_c45_selection.py [DATA --items PHQ1..PHQ9 --fields sex,age --label y --positive yes]

The trees use the items, or the items and the fields, each with and without wrapper selection. Their figures come from
the same ten folds, with selection inside each. Without DATA the respondents are simulated, so the figures are not the
paper's. For the paper's factor analysis, see `rulescore invariance`.
"""

import argparse

from simulate_phq9 import simulate

from rulescore.cli.display import show
from rulescore.documents.document import Code, Table
from rulescore.evaluation.statistics.metrics import class_figures
from rulescore.evaluation.statistics.paired import mcnemar
from rulescore.learning.sample.dataset import read_dataset
from rulescore.learning.training import train
from rulescore.responses.formats.reading import read_table
from rulescore.words import p_value


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?")
    parser.add_argument("--items", default="PHQ1..PHQ9")
    parser.add_argument("--fields", default="sex,age")
    parser.add_argument("--label", default="diagnosis")
    parser.add_argument("--positive", default="depressed", help="the class that means diagnosed")
    parser.add_argument("--cutoffs", default="10,11")
    parser.add_argument("--missing")
    arguments = parser.parse_args()
    table = read_table(arguments.data or simulate(2_205), missing=arguments.missing)
    columns = {"items": arguments.items, "label": arguments.label}
    dataset = read_dataset(table, fields=arguments.fields, **columns)
    if arguments.positive not in dataset.class_names:
        parser.error(f"--positive must be one of {', '.join(dataset.class_names)}")
    positive, sample = dataset.class_names.index(arguments.positive), dataset.sample
    complete, summary = table.take(dataset.study.rows), dataset.study.summary()
    items = [one.is_item for one in sample.inputs]
    total = sample.values[:, items].sum(axis=1)
    models = {f"sum >= {cut}": (total >= float(cut), sum(items)) for cut in arguments.cutoffs.split(",")}
    for name, fields, select in (
        ("items", (), False),
        ("items and fields", arguments.fields, False),
        ("items, selected", (), True),
        ("items and fields, selected", arguments.fields, True),
    ):
        training = train(complete, fields=fields, method="c45", min_leaf=10, select=select, **columns)
        models[name] = training.held_out.results == positive, training.held_out.mean_questions

    diagnosed, (baseline, (first, _)), rows = sample.target == positive, next(iter(models.items())), []
    for name, (called, questions) in models.items():
        figures = class_figures(diagnosed.astype(int), called.astype(int), ["no", "yes"])
        rates, test = figures.classes["yes"], mcnemar(called == diagnosed, first == diagnosed)
        shares = [share.value for share in (rates.accuracy, rates.sensitivity, rates.specificity, rates.ppv, rates.npv)]
        rows.append([name, *shares, figures.kappa, f"{questions:.1f}", p_value(test.p)])
    heads = ["Model", "Accuracy", "Sensitivity", "Specificity", "PPV", "NPV", "Kappa", "Questions", "McNemar p"]
    show([Table(heads, rows, f"{summary} McNemar's test is against {baseline}."), Code(training.rules.text)])


if __name__ == "__main__":
    main()
