"""`rulescore report`."""

from pathlib import Path
from typing import Any

import click

from ..options.audit import require_data, sample_option
from ..options.data import data_options, items_option
from ..options.learning import design_options
from ..output import emit, json_option, output_option, say


@click.command()
@click.argument("file")
@sample_option("Add how many of these respondents each rule takes. The page holds counts only.")
@click.option("--label", metavar="COLUMN", help="Add how often each rule agrees with this column.")
@click.option(
    "--bands", metavar="LOW,CUT,HIGH", help="Or with bands of the scale's score: minimal,10,moderate,20,severe."
)
@items_option(required=False)
@click.option("--against", metavar="FILE", help="Or with the same result of another rule file, such as the full form.")
@click.option("--against-result", metavar="NAME", help="That file's result, or its score for --bands.")
@click.option("--merge", multiple=True, metavar="OLD=NEW", help="Count a class of the truth as another: mild=minimal.")
@click.option("--result", metavar="NAME", help="The DECIDE that is held against it, if not the first.")
@click.option(
    "--positive", multiple=True, metavar="CLASS", help="The outcomes and labels that mean the condition. Repeatable."
)
@design_options
@data_options
@json_option
@output_option
def command(file: str, data: str | None, as_json: bool, output: str | None, **options: Any) -> None:
    """Write a page for a clinician to read, try, print and sign.

    It gives each rule in plain words, what happens with missing answers, and what was proved. It needs no network.
    With --json, or an -o that ends in .json or .txt, it gives the same words and counts in that form.

    \b
      rulescore report phq9 -o report.html
      rulescore report short.rules --data answers.csv --label diagnosis -o report.html
    """
    from ...audit.report.page import WITHOUT_DATA, report
    from ...files import refuse_overwrite

    require_data(data, **{name: value for name, value in options.items() if name not in WITHOUT_DATA})
    inputs = [path for path in (file, data, options["against"]) if path]
    if output:
        refuse_overwrite(output, inputs)
        if output.lower().endswith(".pdf"):
            raise click.UsageError("the report is a web page: write report.html, then print it to PDF from a browser")
    named = {".json": "json", ".txt": "text"}.get(Path(output or "").suffix.lower(), "html")
    if as_json and output and Path(output).suffix.lower() in (".html", ".htm", ".txt"):
        raise click.UsageError(f"--json would put JSON in {output}: leave it out, or end the name in .json")
    form: Any = "json" if as_json else named
    emit(report(file, data, form=form, **options), output, inputs)
    if output and output != "-":
        say(f"wrote {output}")
