import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...files import write_folder, zipped
from ...targets import TARGETS, generate
from ..options.data import prefix_option, site_options, wording_options
from ..options.sql import sql_options
from ..output import emit, say

if TYPE_CHECKING:
    from ...rules import Rules


@click.command()
@click.argument("file", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "-t", "--target", required=True, type=click.Choice(list(TARGETS), case_sensitive=False), help="What to write."
)
@click.option(
    "-o", "--output", type=click.Path(), help="The file to write; for a target of several files, a folder or a .zip."
)
@click.option("--name", help="The global that a script defines, or the name of a form or a dbt model.")
@click.option(
    "--module",
    type=click.Choice(["umd", "esm"]),
    help="JavaScript for require and script elements (the default), or an ES module.",
)
@click.option(
    "--only",
    type=click.Choice(["score"]),
    help="Python or JavaScript that only scores, with no interview or explanation.",
)
@click.option("--hide-results", is_flag=True, help="In a form, show the respondent advice and no result.")
@wording_options
@site_options
@prefix_option
@sql_options
def command(file: tuple[str, ...], target: str, output: str | None, **options: Any) -> None:
    """Compile a rule file to standalone code, a query or a form.

    With several files, each one's results and status take its name as a prefix: phq9_total, gad7_status. The
    options from --dialect to --self-test are for SQL.

    \b
    Examples:
      rulescore compile phq9 --target python -o phq9.py
      rulescore compile short.rules --target sql --dialect postgres --table answers --keep id
      rulescore compile phq9 gad7 --target sql --site site.toml
      rulescore compile gad7 --target html -o gad7.html
    """
    from ...rules import combine, load
    from ...targets.header import read_stamp

    members = [load(each) for each in file]
    rules, options = combine(members), {name: value for name, value in options.items() if value}
    made = rules.compile(target, **options)
    inputs = [*file, *filter(None, [options.get("site"), options.get("wording")])]
    stamp = read_stamp(made) if target == "sql" and isinstance(made, str) else None
    settings = stamp.options if stamp else {}  # Those of a site file too.
    if not isinstance(made, str) and output is None:
        kind = "a folder or a .zip" if isinstance(made, dict) else "an .xlsx" if target == "xlsform" else "a .zip"
        raise click.UsageError(f"the {target} target needs -o: {kind}")
    if output and (model := _model_name(settings, file, output)):
        _write_model(rules, options | {"name": model}, Path(output), inputs)
    elif not isinstance(made, dict):
        emit(made, output, inputs)
    elif output and output.lower().endswith(".zip"):
        emit(zipped(made), output, inputs)
    elif output:
        write_folder(output, made, inputs)
        say(f"wrote {', '.join(made)} in {output}")
    for name, member in zip(file, members, strict=True):
        for warning in [warning for warning in member.warnings if warning.code != "unused"][:5]:
            say(f"warning: {name}:{warning.line}: {warning.message}")
    if settings.get("latest") and not settings.get("when"):
        say("warning: --latest alone gives one row for each --keep. If a form can be given twice, add --when")


def _model_name(settings: dict[str, Any], files: Sequence[str], output: str) -> str | None:
    """For a dbt model that goes to a .sql file or a folder."""
    if not settings.get("dbt") or settings.get("self_test") or settings.get("profile") or output == "-":
        return None
    path = Path(output)
    is_folder = path.is_dir() or not (path.suffix or path.exists())
    name = "_".join(Path(each).stem for each in files) if is_folder else path.name.removesuffix(".sql")
    return re.sub(r"\W", "_", name) if is_folder else name if re.fullmatch(r"[\w-]+", name) and path.suffix else None


def _write_model(rules: "Rules", options: dict[str, Any], output: Path, inputs: Sequence[str]) -> None:
    """A schema.yml may describe other models, or have been added to, so only our own is ever replaced."""
    from ...targets.header import read_stamp

    made, model = generate(rules.program, "sql", **options), options["name"]
    assert isinstance(made, dict)
    folder, schema = output.parent if output.name == f"{model}.sql" else output, made.pop("schema.yml")
    for name in ("schema.yml", f"{model}.yml"):
        text = (folder / name).read_text(errors="replace") if (folder / name).is_file() else ""
        stamp = read_stamp(text)
        if not text or (stamp and stamp.intact and stamp.options.get("name") == model):
            made[name] = schema
            break
        if re.search(rf"name: *[\"']?{re.escape(model)}[\"']? *$", text, re.MULTILINE):
            break
    write_folder(folder, made, inputs)
    say(f"wrote {', '.join(made)} in {folder}" + f", and left {name} as it is" * (len(made) == 1))
