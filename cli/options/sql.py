"""The options of `compile` that only the SQL target takes."""

import click

from .data import long_options, site_option, stacked, where_option


def _dialects(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from ...targets.sql.dialects import DIALECTS

    return [name for name in DIALECTS if name.startswith(start)]


sql_options = stacked(
    click.option(
        "--dialect",
        metavar="NAME",
        help="SQL: sqlite (the default), duckdb, postgres, mysql, mariadb, tsql, oracle, snowflake, bigquery or spark.",
        shell_complete=_dialects,
    ),
    click.option("--table", metavar="NAME", help="SQL: the table to read, as table or schema.table. Default: answers."),
    where_option,
    long_options,
    click.option("--why", is_flag=True, help="SQL: add the columns missing_inputs and invalid_inputs."),
    click.option("--numeric", is_flag=True, help="SQL: the answers are in numeric columns. Faster."),
    click.option(
        "--name-case",
        type=click.Choice(["exact", "lower", "upper"]),
        help="SQL: the case of plain names in the database. Default: upper for Oracle and Snowflake, else exact.",
    ),
    click.option("--view", metavar="NAME", help="SQL: wrap the query in CREATE VIEW."),
    click.option(
        "--dbt",
        is_flag=True,
        help="SQL: write a dbt model, and with -o its schema.yml. --table is a ref, or with a dot a source.",
    ),
    click.option(
        "--dbt-config",
        multiple=True,
        metavar="KEY=VALUE",
        help="SQL: a setting for the model's config(), such as materialized=table. Repeatable.",
    ),
    click.option(
        "--profile",
        is_flag=True,
        help="SQL: write a query that counts each input's stored values and says how each is read. Run it first.",
    ),
    click.option(
        "--self-test",
        is_flag=True,
        help="SQL: write a query that reads no table and returns no rows if the engine scores as the file says.",
    ),
    site_option,
)
