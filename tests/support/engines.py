"""Real SQL engines behind one interface. `.ci/sql-engines` installs and starts those that are not embedded.

    database = engine("postgres")
    database.load("answers", {"id": "integer", "a": "text"}, [(1, "2"), (2, None)])
    database.query("SELECT * FROM answers")      # a list of dicts
    database.score(program, [{"a": 2}, {}])      # what `score` gives for each, computed by the generated query

Tables are written with the drivers' own parameters, so nothing here depends on the quoting that is under test.
"""

import atexit
import functools
import json
import math
import os
import sqlite3
import subprocess
from decimal import Decimal
from pathlib import Path

from support.needs import ROOT, lacking

EMBEDDED = ("sqlite", "duckdb")
SERVERS = ("postgres", "mysql", "mariadb")
LOCAL = EMBEDDED + SERVERS
HOSTED = ("spark", "bigquery")
TOOLS = ROOT / ".tools"


class Engine:
    """`name` is also the dialect. A column's type is integer, real, decimal, text, or the engine's own name for one."""

    types = {"integer": "BIGINT", "real": "DOUBLE", "decimal": "DECIMAL(20, 6)", "text": "TEXT"}
    mark = '"'
    placeholder = "?"

    def __init__(self, name, connection):
        self.name = name
        self.connection = connection

    def quote(self, name):
        return self.mark + name.replace(self.mark, self.mark * 2) + self.mark

    def run(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return cursor

    def query(self, sql):
        cursor = self.run(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, map(plain, row), strict=True)) for row in cursor.fetchall()]

    def load(self, table, columns, rows):
        declared = ", ".join(f"{self.quote(name)} {self.types.get(kind, kind)}" for name, kind in columns.items())
        self.run(f"DROP TABLE IF EXISTS {self.quote(table)}")
        self.run(f"CREATE TABLE {self.quote(table)} ({declared})")
        if rows:
            self.insert(self.quote(table), len(columns), rows)

    def insert(self, table, width, rows):
        self.connection.cursor().executemany(
            f"INSERT INTO {table} VALUES ({', '.join([self.placeholder] * width)})", rows
        )

    def score(self, program, answers, storage="text", long=False, **options):
        """Each respondent's results, with alerts as booleans.

        Answers are stored in columns of one type, or as text where it cannot hold them all. With `long`, one a row.
        """
        from rulescore.targets.sql import generate

        names = [each.name for each in program.inputs if not each.tick]
        answers = [given | joined_ticks(program, given) for given in answers]
        if long and names:
            cells = [(row, name, given.get(name)) for row, given in enumerate(answers) for name in names]
            cells = [(row, name, cell) for row, name, cell in cells if cell is not None or name == names[0]]
            kind = fitting(storage, [cell for _, _, cell in cells])
            columns = {"respondent_row": "integer", "item": "text", "value": kind}
            self.load("answers", columns, [(row, name, stored(cell, kind)) for row, name, cell in cells])
            options["long"] = ["item", "value"]
        else:
            kinds = {name: fitting(storage, [given.get(name) for given in answers]) for name in names}
            rows = [(row, *(stored(given.get(n), kinds[n]) for n in names)) for row, given in enumerate(answers)]
            self.load("answers", {"respondent_row": "integer"} | kinds, rows)
        sql = generate(program, dialect=self.name, table="answers", keep=["respondent_row"], **options)
        return as_results(program, self.query(sql), "respondent_row")


class Sqlite(Engine):
    types = Engine.types | {"any": ""}


class DuckDb(Engine):
    def run(self, sql):
        return self.connection.execute(sql)

    def insert(self, table, width, rows):
        # One statement a row costs a millisecond each.
        lists = ", ".join(["UNNEST(?)"] * width)
        self.connection.execute(f"INSERT INTO {table} SELECT {lists}", [list(c) for c in zip(*rows, strict=True)])


class Postgres(Engine):
    types = Engine.types | {"real": "DOUBLE PRECISION"}

    def insert(self, table, width, rows):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class MySql(Engine):
    mark = "`"
    placeholder = "%s"

    def insert(self, table, width, rows):
        super().insert(table.replace("%", "%%"), width, rows)


class Hosted(Engine):
    """Spark, ZetaSQL, ScriptDom or fakesnow, in a process of its own because they have an environment of their own."""

    def __init__(self, name):
        environment = TOOLS / ("snowflake" if name == "snowflake" else "slow")
        if not (environment / ".installed").exists():
            lacking(f"{name} is not installed: run .ci/sql-engines slow")
        command = [environment / "bin" / "python", "-P", Path(__file__).with_name("hosted_engines.py"), name, TOOLS]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(process.communicate)
        super().__init__(name, process)

    def call(self, *request):
        print(json.dumps(request), file=self.connection.stdin, flush=True)
        reply = json.loads(self.connection.stdout.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["value"]

    def load(self, table, columns, rows):
        self.call("load", table, columns, rows)

    def query(self, sql):
        return self.call("query", sql)


def plain(value):
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value


def joined_ticks(program, answers):
    """Each list of ticks as text. An empty one is the item's label for none."""
    lists = {each: answers[each.name] for each in program.inputs if isinstance(answers.get(each.name), list)}
    return {each.name: ";".join(map(str, ticked)) or each.domain.none_label for each, ticked in lists.items()}


def fitting(storage, answers):
    """The type asked for, or the nearest that holds these answers."""
    if storage in ("integer", "real") and any(isinstance(answer, str) for answer in answers):
        return "text"
    return "real" if storage == "integer" and any(isinstance(answer, float) for answer in answers) else storage


def stored(answer, storage):
    """An answer as a column of this type holds it. Most engines have no NaN, which is missing."""
    if answer is None or (isinstance(answer, float) and math.isnan(answer)):
        return None
    storage = "text" if storage.startswith("VARCHAR") else storage
    if storage == "text" and isinstance(answer, float) and math.isfinite(answer):
        return format(Decimal(repr(answer)), "f")
    return {"text": str, "real": float}.get(storage, lambda same: same)(answer)


def as_results(program, rows, key):
    """A query's rows in the order of `key`, in the form that `score` returns."""
    names = [result.name for result in program.results] + ["status"]
    alerts = {alert.name for alert in program.alerts}
    results = []
    for row in sorted(rows, key=lambda row: row[key]):
        values = dict(zip(names, list(row.values())[-len(names) :], strict=True))
        results.append(values | {name: {0: False, 1: True, None: None}[values[name]] for name in alerts})
    return results


def socket_of(name):
    folder = (TOOLS / "servers" / name).resolve()
    if not any(os.path.exists(folder / socket) for socket in ("socket", ".s.PGSQL.5432")):
        lacking(f"{name} is not running: run .ci/sql-engines servers")
    return folder


@functools.cache
def engine(name):
    """This process's own database on an engine of LOCAL or HOSTED, or "scriptdom" or "snowflake"."""
    own = f"tests_{os.getpid()}"
    if name == "sqlite":
        return Sqlite(name, sqlite3.connect(":memory:", isolation_level=None))
    if name == "duckdb":
        import duckdb

        return DuckDb(name, duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}))
    if name == "postgres":
        import psycopg

        connection = psycopg.connect(
            host=str(socket_of(name)), port=5432, user="tester", dbname="postgres", autocommit=True
        )
        connection.prepare_threshold = None
        connection.execute(
            f"CREATE SCHEMA IF NOT EXISTS {own}; SET search_path = {own}; SET statement_timeout = '300s'"
        )
        atexit.register(connection.execute, f"DROP SCHEMA {own} CASCADE")
        return Postgres(name, connection)
    if name in SERVERS:
        import pymysql

        connection = pymysql.connect(unix_socket=str(socket_of(name) / "socket"), user="root", autocommit=True)
        database = MySql(name, connection)
        database.run(f"CREATE DATABASE IF NOT EXISTS {own} CHARACTER SET utf8mb4")
        connection.select_db(own)
        atexit.register(database.run, f"DROP DATABASE {own}")
        return database
    return Hosted(name)


def same(expected, got):
    """Numbers to 1e-9, and anything else exactly."""
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in (expected, got)):
        return math.isclose(expected, got, rel_tol=1e-9, abs_tol=1e-9)
    return expected == got and type(expected) is type(got)


def disagreements(answers, expected, got):
    """The respondents of whom an expected result did not come out."""
    rows = zip(answers, expected, got, strict=True)
    return [row for row in rows if not all(same(value, row[2][name]) for name, value in row[1].items())]


def failed_examples(database, program, **options):
    """The file's TEST lines that fail on an engine. Numeric storage leaves out those that answer a number in words."""

    def storable(answers):
        numbers = [answers.get(each.name) for each in program.inputs if each.domain.kind != "options"]
        wordy = options.get("storage", "text") != "text" and any(isinstance(each, str) for each in numbers)
        return not wordy and not any(isinstance(each, bool) for each in answers.values())

    tests = [test for test in program.tests if storable(test.answers)]
    answers = [test.answers for test in tests]
    return disagreements(answers, [test.expected for test in tests], database.score(program, answers, **options))
