"""`rulescore export`."""

import warnings
from typing import Any

import click

from ..options.audit import require_data
from ..options.data import codes_option, missing_option, table_options
from ..options.learning import (
    design_options,
    fields_option,
    guard_outputs,
    instrument_option,
    scale_option,
    title_option,
)
from ..output import emit, output_option, say


@click.command("export")
@click.argument("model", type=click.Path(readable=False))
@click.argument("table", metavar="[DATA]", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option("--trust", is_flag=True, help="Load a pickle, which can run any code that it holds.")
@click.option(
    "--data",
    type=click.Path(allow_dash=True, readable=False),
    help="The training table, which supplies the domains; the same as DATA.",
)
@click.option("--probabilities", is_flag=True, help="Add a result p_CLASS for each class.")
@fields_option
@scale_option
@click.option("--names", metavar="A,B,...", help="The columns, in order, of a model that was fitted on an array.")
@click.option("--classes", metavar="A,B,...", help="Names for the model's classes, in its order, such as for 0 and 1.")
@click.option(
    "--blank",
    type=float,
    metavar="NUMBER",
    help="XGBoost: what stood for a blank in training: nan, its `missing`, or 0 for a sparse matrix.",
)
@click.option(
    "--map", multiple=True, metavar="NAME=COLUMN", help="Call the model's COLUMN by NAME in the rules. Repeatable."
)
@instrument_option
@click.option("--result", default="outcome", show_default=True, metavar="NAME", help="The result's name.")
@title_option
@click.option(
    "--unseen-to-larger", is_flag=True, help="Printed trees: send a level that a split lacks down its largest branch."
)
@click.option("--distill", is_flag=True, help="Fit a small tree to any model's predictions for DATA.")
@click.option(
    "--max-depth", type=click.IntRange(1, 100), help="With --distill: the most splits on a path. [default: 4]"
)
@click.option("--max-questions", type=click.IntRange(0), help="With --distill: the most items on a path.")
@click.option("--min-leaf", type=click.IntRange(1), help="With --distill: the fewest rows in a leaf.")
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, True, True),
    help="With --distill: the share of rows that measures agreement. [default: 0.3]",
)
@click.option("--seed", type=click.IntRange(0), help="With --distill: the same seed gives the same tree. [default: 0]")
@design_options
@codes_option
@missing_option
@table_options
@output_option
def command(model: str, table: str | None, data: str | None, output: str | None, **options: Any) -> None:
    """Write a fitted model as a rule file, and check the file against it.

    MODEL is a pickled tree, forest, booster or regression, a file saved by XGBoost or LightGBM, or a tree printed by
    rpart, tree, partykit, Weka or scikit-learn's export_text.

    \b
      rulescore export tree.joblib --trust --data answers.csv --fields age,sex -o tree.rules
      rulescore export xgboost.json --data answers.csv --classes well,depressed --probabilities
      rulescore export rpart.txt --instrument phq9
      rulescore export forest.joblib --trust --data answers.csv --distill --max-depth 3
    """
    from ...learning.importing.exporting import export
    from ...responses.formats.reading import read_table
    from ...responses.options import DataOptions

    reading = {name: options.pop(name) for name in DataOptions.__annotations__ if name != "map"}
    if table and data:
        raise click.UsageError("give the training table once: as DATA or with --data")
    data = data or table
    require_data(data, **reading)
    inputs = guard_outputs(output, None, [model, data, options["instrument"]])
    for listed in ("names", "classes"):
        options[listed] = [name.strip() for name in options[listed].split(",")] if options[listed] else None
    rows = None if data is None else read_table(data, **reading)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", UserWarning)
        rules = export(model, rows, domains=options.pop("scale"), **options)
    emit(rules.text, output, inputs)
    for message in dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught):
        say(f"warning: {message}")
    loose = [one.name for one in rules.program.inputs if one.is_item and one.domain.kind == "real"]
    if loose and data is None:
        say(f"warning: any number, even a code such as 9, is taken as an answer to {', '.join(loose[:5])}: "
            "give the items' range with --scale 0..3, --data or --instrument")  # fmt: skip
