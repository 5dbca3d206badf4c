"""The SQL target: one SELECT that reads a wide or a long table and gives each respondent's results."""

from dataclasses import replace
from typing import Any

from ...compiler.ir.program import Program
from ...compiler.long_table import long_table, split_names
from ...compiler.lowering.schedule import Namer
from ...compiler.site import resolve_site
from ...errors import InputError
from ...grammar.limits import room_to_recurse
from ..header import comment_text, header_lines
from . import dbt, quoting
from .computing.results import Results
from .query import ROW, Query, Select
from .reading.long import LongSource
from .reading.sources import Source
from .reading.wide import WideSource
from .settings import Settings, resolve_settings

_LONGEST_NAME = 48
_DESCRIPTIONS = {
    "assessed_at": "The time of the questionnaire's last answer.",
    "missing_inputs": "The inputs with no answer, joined by commas.",
    "invalid_inputs": "The inputs whose value is not an answer, joined by commas.",
}


def generate(program: Program, **options: Any) -> str | dict[str, str]:
    """The options are the fields of `Settings`. A dbt model that has a `name` comes with its schema.yml."""
    settings = resolve_settings(options)
    header = header_lines(program, "sql", settings.recorded())
    with room_to_recurse():
        source, final = (_self_test if settings.self_test else _reader)(program, settings)
    view = quoting.table(settings.engine, settings.view, settings.case) if settings.view else ""
    text = source.query.text(final, [*header, *_advice(source)], view)
    text = (dbt.as_model(text, settings.dbt_config) if settings.dbt else text).replace(quoting.LINE_BREAK, "\n")
    if not settings.name:
        return text
    outputs = {source.declared_name(settings.prefix + name): name for name in program.outputs}
    about = {
        source.declared_name(p + name): text for name, text in _DESCRIPTIONS.items() for p in (settings.prefix, "")
    }
    columns = {
        quoting.column_name(name, "exact"): outputs.get(name) or about.get(name, "A column of the table that is read.")
        for name in final.columns
    }
    return {f"{settings.name}.sql": text, dbt.SCHEMA: dbt.schema(program, settings.name, header, columns)}


def _source(program: Program, settings: Settings) -> Source:
    site = resolve_site(
        program, settings.map, settings.codes, settings.missing, settings.prefix, settings.wording, settings.language
    )
    layout = long_table(vars(settings), [given.name for given in program.declared])
    tables = [*split_names(settings.table), settings.table, settings.view]
    taken = [part for table in tables for part in quoting.table_parts(table, "exact")]
    carried = [*settings.keep, *settings.long, settings.latest, *(layout.times if layout else ())]
    carried += [*layout.columns.values(), "assessed_at", "observation_date", "pro_date"] if layout else []
    query = Query(settings.engine, Namer([*taken, *(quoting.column_name(n, "exact") for n in carried)], _LONGEST_NAME))
    return LongSource(query, program, site, settings, layout) if layout else WideSource(query, program, site, settings)


def _reader(program: Program, settings: Settings) -> tuple[Source, Select]:
    source = _source(program, settings)
    table = _table(source)
    if settings.where:
        from .filtering import add_filter

        table = add_filter(source, table)
    if settings.profile:
        from .profile import add_profile

        return source, add_profile(source, table)
    results = Results(program, settings)
    names = {name: source.declared_name(settings.prefix + name) for name in results.outputs}
    taken = {key.lower(): "--keep" for key in source.keys}
    for name, column in names.items():
        if column.lower() in taken:
            hint = "add a --prefix" if taken[column.lower()] == "--keep" else "rename it, or leave out --why"
            raise InputError(
                f"{taken[column.lower()]} has a column {settings.prefix}{name}, and so has the result: {hint}"
            )
        taken[column.lower()] = "the rule file"
    source.read(table, results.recorded)
    return source, results.select(source.query, source.columns, source.keys, names)


def _table(source: Source) -> str:
    """REDCap spreads its projects over several tables, so under its preset --table may list them."""
    settings = source.settings
    tables = split_names(settings.table) if settings.preset == "redcap" and not settings.dbt else []
    if len(tables) < 2:
        return source.table()
    if settings.where:
        from ...compiler.where import parse_where

        source.also_carried = [source.name(column) for column in parse_where(settings.where).columns]
    columns = ", ".join(f"{ROW}.{name}" for name in source.carried())
    selects = [f"SELECT {columns} FROM {quoting.table(source.dialect, table, settings.case)} {ROW}" for table in tables]
    return source.query.add("tables", "", "\nUNION ALL ".join(selects))


def _self_test(program: Program, settings: Settings) -> tuple[Source, Select]:
    from .self_test import add_self_test

    source = _source(program, settings)
    stored = [quoting.column_name(place, "exact") for places in source.site.columns.values() for place in places]
    key = Namer([*stored, *source.known_columns()])("case_number")
    source = _source(program, replace(settings, keep=[key]))
    return source, add_self_test(source)


def _advice(source: Source) -> list[str]:
    """For whoever runs the query and meets one of the usual surprises."""
    settings, lines = source.settings, []
    if settings.self_test:
        return []
    if source.dialect.folds_to_lower and not settings.name_case:
        names = [*quoting.table_parts(settings.table, "exact"), *source.known_columns()]
        for name in [name for name in names if quoting.cased(name, "lower") != name][:1]:
            lines.append(f'If "{name}" does not exist, the table was made without quotes: add --name-case lower.')
    if settings.preset == "redcap" and settings.table == "redcap_data":
        lines.append("A newer project gives no rows here. Give --table the project's redcap_projects.data_table.")
    return list(map(comment_text, lines))
