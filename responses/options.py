"""The options that fit a rule file or a learner to one site's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..compiler.ir.program import Input, Program
from ..compiler.long_table import LongOptions, with_preset
from ..compiler.runs import names_in
from ..compiler.site import StorageOptions, covers_all, parse_codes, parse_map, place_names, scale_names
from ..compiler.site_file import with_site_file
from ..compiler.wording.table import WordingOption
from ..errors import InputError, did_you_mean, refuse_unknown_keywords
from ..files import PathLike
from ..grammar.source import fold

if TYPE_CHECKING:
    from .table import Table

Programs = Program | Sequence[Program] | None


class DataOptions(StorageOptions, LongOptions, total=False):
    """The keywords of every function that reads data, as `**options: Unpack[DataOptions]`."""

    where: str | None
    sheet: str | None
    separator: str | None
    encoding: str | None
    site: PathLike | None
    wording: WordingOption
    language: str | None


def check_options(function: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Raise `TypeError` for a keyword that is not among the `DataOptions`, whether or not any data is read."""
    refuse_unknown_keywords(function, options, DataOptions.__annotations__)


def each_of(programs: Programs) -> Sequence[Program]:
    return [programs] if isinstance(programs, Program) else programs or ()


def declared_in(programs: Programs) -> list[Input]:
    return list({fold(given.name): given for program in each_of(programs) for given in program.declared}.values())


def settled(options: Mapping[str, Any], programs: Programs, also: Iterable[str] = ()) -> dict[str, Any]:
    """The options that are set, over their site file's, over their preset's. The file may set those in `also` too."""
    declared = declared_in(programs)
    chosen = with_preset(with_site_file(options, [*DataOptions.__annotations__, *also], declared, keep_others=True))
    chosen.pop("table", None)
    if options.get("where") == "":  # As from an unset variable of the shell: it is refused, and takes not every row.
        chosen["where"] = ""
    if "map" in chosen:
        chosen["map"] = parse_map(chosen["map"], [given.name for given in declared], strict=False)
    return chosen


def checked_for(program: Program, options: Mapping[str, Any], also: Iterable[str] = ()) -> dict[str, Any]:
    """The options of `read_table` where one rule file is all that they can be about."""
    if all(value is None or value is False for value in options.values()):
        return {"inputs_of": program}
    names = [given.name for given in program.declared]
    own = {
        "map": parse_map(options.get("map"), place_names(program.declared)),
        "codes": parse_codes(options.get("codes"), names + scale_names(program)),
        "column": parse_map(options.get("column"), names, "--column"),
    }
    return {**settled({**options, **own}, program, also), "inputs_of": program}


def refuse_unused_options(table: Table, programs: Iterable[Program] = (), columns: Iterable[str] = ()) -> None:
    """Stop at a `--map` or `--codes` for a name that is not read: ignoring a typo there would misread the table."""
    from .columns import covers

    declared, columns = declared_in(list(programs)), list(columns)
    inputs = place_names(declared)
    names = inputs + columns
    scales = [wanted.domain.scale for wanted in declared if wanted.domain.scale]
    longer_form = declared and covers_all(table.options.columns, inputs)

    def takes_in_something(name: str) -> bool:
        in_run = set(map(fold, names_in(name, inputs) or ())).intersection(map(fold, inputs))
        return bool(in_run) or any(covers(table, name, one) for one in columns)

    for option, given, known in (
        ("--map", () if longer_form else table.options.columns, names),
        ("--codes", table.options.recodes, names + scales),
    ):
        folded = set(map(fold, known)) | table.options.shared
        for name in given:
            if fold(name) in folded or (option == "--codes" and takes_in_something(name)):
                continue
            kinds = "an input or a scale" if declared else "a column, a range (Q1..Q9), a pattern (Q*) or items"
            hint = did_you_mean(name, known) or f"name {kinds if option == '--codes' else 'an input'}"
            raise InputError(f"{option} is given for {name}, which is not read here; {hint}")
