"""The options that mean the same in every command that reads data or fits a scorer to a site."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import click

from ...files import refuse_overwrite

Command = TypeVar("Command", bound=Callable[..., Any])

_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".sav", ".dta", ".xpt", ".sas7bdat", ".parquet", ".json", ".jsonl")
data_argument = click.argument("data", type=click.Path(allow_dash=True, readable=False))
map_option = click.option(
    "--map",
    multiple=True,
    metavar="NAME=COLUMN",
    help="Where an input is stored, such as PHQ1=DPQ010, PHQ1=#12 or PHQ1..PHQ9=FIRST..LAST. Repeatable.",
)
codes_option = click.option(
    "--codes",
    multiple=True,
    metavar="NAME:STORED=ANSWER,...",
    help="How a scale or an input is stored, such as frequency:1=0,2=1,3=2,4=3. Repeatable.",
)
missing_option = click.option(
    "--missing", multiple=True, metavar="CODES", help='More codes that mean "no answer" in items, such as 7,9.'
)
where_option = click.option(
    "--where", metavar="CONDITION", help='Take only these rows, such as "age >= 18 AND site = north".'
)
prefix_option = click.option("--prefix", metavar="TEXT", help="Put this before each result's name and status.")
sheet_option = click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook that has several.")
separator_option = click.option(
    "--separator", metavar="CHARACTER", help="What divides a text file's cells, if not a comma, semicolon, tab or |."
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The file's encoding, such as cp1251, if not UTF-8, UTF-16 or Windows-1252."
)


def site_option(command: Command) -> Command:
    """The site file and the wording table are inputs, so no other path of the command may be either."""

    @wraps(command)
    def guarded(*arguments: Any, **options: Any) -> Any:
        read = [options[name] for name in ("site", "wording") if options.get(name)]
        for parameter in click.get_current_context().command.params:
            path = options.get(parameter.name or "")
            if isinstance(parameter.type, click.Path) and parameter.name != "site" and isinstance(path, str):
                refuse_overwrite(path, read)
        return command(*arguments, **options)

    return click.option(
        "--site",
        type=click.Path(exists=True, dir_okay=False),
        help="A TOML file of these options, such as `rulescore map` writes. Those given here override it.",
    )(cast(Command, guarded))


def _rule_files(context: click.Context, parameter: click.Parameter, files: tuple[str, ...]) -> tuple[str, ...]:
    """A data file must not be read as rules, whose errors would show its rows."""
    if not files and not context.resilient_parsing:
        raise click.UsageError("give a rule file or an instrument's name, and then the data file")
    for file in files:
        if file.lower().removesuffix(".gz").endswith(_DATA_SUFFIXES):
            raise click.UsageError(f"{file} is no rule file: give the rule files first, and then one data file")
    return files


def _joined(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> str | None:
    return ",".join(texts) or None


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


files_argument = click.argument("files", nargs=-1, metavar="FILE...", callback=_rule_files)
site_options = stacked(map_option, codes_option, missing_option)
wording_options = stacked(
    click.option("--wording", metavar="FILE", help="A filled-in table from `rulescore wording`."),
    click.option("--language", metavar="CODE", help="One of that table's languages, such as es."),
)
long_options = stacked(
    click.option("--long", metavar="ITEM,VALUE", help="The table has one answer a row, in these columns."),
    click.option(
        "--keep",
        metavar="COLUMN,...",
        multiple=True,
        callback=_joined,
        help="The columns that go before the results. With --long, those that identify one questionnaire.",
    ),
    click.option("--when", metavar="COLUMN", help="With --long: each answer's time. A long gap starts a new form."),
    click.option("--within", metavar="GAP", help="With --when: the longest gap inside one form. Default: 60min."),
    click.option("--latest", metavar="COLUMN", help="With --long: of duplicate answers, take the latest by this."),
    click.option(
        "--column", multiple=True, metavar="NAME=COLUMN", help="With --long: an input that is a column. Repeatable."
    ),
    click.option(
        "--preset",
        type=click.Choice(["omop", "pcornet", "redcap"], case_sensitive=False),
        help="Fill in --long, --keep, --when and any --table for this schema.",
    ),
)
table_options = stacked(
    where_option, site_option, wording_options, sheet_option, separator_option, encoding_option, long_options
)
# One option for each of the `DataOptions`.
data_options = stacked(site_options, table_options)


def columns_option(flag: str, help: str, required: bool = False) -> Callable[[Command], Command]:
    """An option whose value goes to `select_columns`."""
    return click.option(flag, multiple=True, required=required, metavar="COLUMNS", help=help)


def items_option(required: bool = True) -> Callable[[Command], Command]:
    return columns_option("--items", 'The items\' columns: names, ranges (Q1..Q9) and patterns ("GAD*").', required)
