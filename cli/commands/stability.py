"""`rulescore stability`."""

from typing import Any

import click

from ...grammar.limits import collector_paused
from ..display import deliver, report_option
from ..options.data import data_argument, data_options
from ..options.learning import design_options, guard_outputs, learner_options, target_options
from ..output import emit, json_option


@click.command("stability")
@data_argument
@target_options
@click.option("--resamples", type=click.IntRange(1), default=100, show_default=True, help="Random splits of the rows.")
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, True, True),
    default=0.3,
    show_default=True,
    help="The share of each split held out.",
)
@click.option(
    "--predictors",
    multiple=True,
    metavar="COLUMNS",
    help="A set of inputs to grow on; `items` means all items. Repeatable.",
)
@learner_options(grid=True)
@click.option(
    "--jobs", type=click.IntRange(1), help="Processes to use. The result does not depend on it. [default: all cores]"
)
@design_options
@data_options
@click.option(
    "--tree", type=click.Path(dir_okay=False), metavar="FILE.rules", help="Write the most frequent tree here."
)
@report_option
@json_option
def command(data: str, tree: str | None, output: str | None, as_json: bool, **options: Any) -> None:
    """Grow trees on many resamples, and count the rules that keep coming back.

    A setting may be a list, and every combination is grown on every resample.

    \b
      rulescore stability answers.csv --items PHQ1..PHQ9 --bands minimal,10,moderate,20,severe \\
        --resamples 1000 --min-leaf 50,100 --predictors items --predictors items,age,sex --tree stable.rules
    """
    from ..progress import progress

    with collector_paused():  # numba loads faster.
        from ...learning.stability.stability import stability

    inputs = guard_outputs(tree, output, [data, options["instrument"]])
    with progress("Resampling", options["resamples"]) as advance:
        found = stability(data, advance=advance, **options)
    if tree:
        emit(found.tree.text, tree, inputs)
    deliver(found.document(), found, as_json, output, inputs)
