"""Generated SQL on DuckDB, SQLite and PostgreSQL, beside orbital's SQL for the same fitted trees.

Each query runs on one thread, and the time is the engine's CPU time. Beside orbital, each side is asked for the label
alone; elsewhere every column is computed. The answers are simulated. PostgreSQL comes from `.ci/sql-engines servers`.
Its JIT compiler is off, since compiling would take most of orbital's time.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import HERE, PEER_PYTHON, RULESCORE, Row, bare_python, best_of, main, run_command, unpack_first_release
from sklearn.tree import DecisionTreeClassifier

import rulescore
from rulescore import from_sklearn

sys.path += [str(HERE.parent / "tests"), str(HERE.parent / "examples")]
from simulate_phq9 import ITEMS, simulate  # noqa: E402

from support.engines import engine  # noqa: E402

ENGINES = {"duckdb": "DuckDB", "sqlite": "SQLite", "postgres": "PostgreSQL"}
COLUMNS = [*ITEMS, "age", "sex"]
DRAWN = 25_000  # Larger tables repeat these rows.
ROWS = {"duckdb": 2_000_000, "sqlite": 100_000, "postgres": 100_000}
TEN = ["phq9", "gad7", "auditc", "k10", "who5", "epds", "pss4", "pcptsd5", "peg", "dast10"]

# The tree is fitted again in the peer's interpreter, since a pickled one needs the same scikit-learn.
ORBITAL = """
import json, pickle, sys
import orbital, pandas
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
columns, bands = pickle.load(sys.stdin.buffer)
queries = {}
for depth in (3, 8):
    model = Pipeline([("tree", DecisionTreeClassifier(max_depth=depth, random_state=0))])
    model.fit(pandas.DataFrame(columns), bands)
    parsed = orbital.parse_pipeline(model, features={name: orbital.types.Int64ColumnType() for name in columns})
    for dialect in ("duckdb", "sqlite", "postgres"):
        queries[f"{dialect} {depth}"] = orbital.export_sql("complete", parsed, dialect=dialect)
print(json.dumps(queries))
"""


def respondents(rows, seed):
    columns = simulate(rows, seed)
    return pd.DataFrame({name: columns[name] for name in COLUMNS} | {"sex": (columns["sex"] == "male").astype(int)})


def fit_trees():
    """Our rule files by depth, and orbital's queries."""
    frame = respondents(20_000, seed=1)
    bands = np.array(["minimal", "moderate", "severe"])[np.digitize(frame[ITEMS].sum(axis=1), [10, 20])]
    trees = {depth: DecisionTreeClassifier(max_depth=depth, random_state=0).fit(frame, bands) for depth in (3, 8)}
    rules = {depth: from_sklearn(tree, frame, fields=["age", "sex"]) for depth, tree in trees.items()}
    training = pickle.dumps((frame.to_dict("list"), bands.tolist()))
    made = subprocess.run([PEER_PYTHON, "-c", ORBITAL], input=training, stdout=subprocess.PIPE, check=True)
    return rules, json.loads(made.stdout)


def fill(database, rows):
    """The tables `complete` and `blanks`, of whole numbers."""
    frame = respondents(min(rows, DRAWN), seed=2).astype(object)
    holed = frame.mask(np.random.default_rng(3).random(frame.shape) < 0.02, None)
    database.load("copies", {"copy": "INTEGER"}, [(copy,) for copy in range(rows // len(frame))])
    for table, drawn in (("complete", frame), ("blanks", holed)):
        database.load("drawn", {"id": "INTEGER"} | dict.fromkeys(COLUMNS, "INTEGER"), list(drawn.itertuples(name=None)))
        columns = ", ".join(f'"{name}"' for name in COLUMNS)
        create(database, table, f"SELECT copy * {DRAWN} + id AS id, {columns} FROM copies CROSS JOIN drawn")


def create(database, table, select):
    database.run(f"DROP TABLE IF EXISTS {table}")
    database.run(f"CREATE {'UNLOGGED ' * (database.name == 'postgres')}TABLE {table} AS {select}")
    if database.name == "postgres":
        database.run(f"VACUUM ANALYZE {table}")


def milliseconds(database, *queries, repeats=3, only=None):
    """`only` has the names that the one column to compute may have."""

    def whole(query):
        # The cheapest use that still needs every value, so that neither side is timed for its output.
        length = "STRLEN" if database.name == "duckdb" else ""
        [first] = database.query(f"SELECT * FROM ({query}) q LIMIT 1")
        uses = (
            f'{length * isinstance(value, str)}("{name}")' for name, value in first.items() if name in (only or first)
        )
        greatest = ", ".join(f"MAX({use})" for use in uses)
        return lambda: database.query(f"SELECT {greatest} FROM ({query}) q")

    clock = time.process_time
    if database.name == "postgres":
        database.run("SET max_parallel_workers_per_gather = 0; SET jit = off")
        backend = Path(f"/proc/{database.connection.info.backend_pid}/schedstat")

        def clock():
            return int(backend.read_text().split()[0]) / 1e9

    return [1000 * least for least in best_of(*map(whole, queries), repeats=repeats, clock=clock)]


def trees(database, rules, orbital, size):
    for depth, tree in rules.items():
        forms = [("complete", True), ("complete", False), ("blanks", True)]
        ours = [tree.compile("sql", dialect=database.name, table=table, numeric=numeric) for table, numeric in forms]
        labels = [tree.program.results[0].name, "output_label"]
        numeric, default, blanks, peer = milliseconds(
            database, *ours, orbital[f"{database.name} {depth}"], repeats=5, only=labels
        )
        job = f"SQL on {ENGINES[database.name]}, depth {depth}, {size} rows"
        yield Row(f"{job}, --numeric", "ms", numeric, "orbital", peer, 2)
        yield Row(f"{job}, type not declared", "ms", default, "orbital", peer, 1.5)
        yield Row(f"{job}, --numeric, 2% blank", "ms", blanks, "our own on complete rows", numeric, 0.5)


def first_release():
    """Its PHQ-9, written for speed alone in 335 lines, for each engine, with and without --numeric."""
    queries = "[phq9.compile('sql', dialect=name, numeric=numeric) for numeric in (False, True)]"
    script = "import json, rulescore; phq9 = rulescore.load('phq9');"
    script += f"print(json.dumps({{name: {queries} for name in {list(ENGINES)}}}))"
    with tempfile.TemporaryDirectory() as folder:
        unpack_first_release(folder)
        made = subprocess.check_output(
            [sys.executable, "-c", script], cwd=folder, env=os.environ | {"PYTHONPATH": folder}
        )
    return json.loads(made)


def reviewable(database, released, size):
    """What it costs that the PHQ-9 can be read."""
    phq9 = rulescore.load("phq9")
    arms = " ".join(f"WHEN {code} THEN '{label}'" for code, label in enumerate(phq9.program.inputs[0].domain.labels))
    for table, text in (("numerals", 'CAST("{}" AS TEXT)'), ("labels", f'CASE "{{}}" {arms} END')):
        create(
            database, table, f"""SELECT {", ".join(f'{text.format(name)} AS "{name}"' for name in ITEMS)} FROM blanks"""
        )
    forms = {
        "whole numbers, --numeric": "blanks",
        "whole numbers": "blanks",
        "numerals": "numerals",
        "labels": "labels",
    }
    for form, table in forms.items():
        numeric = "--numeric" in form
        ours = phq9.compile("sql", dialect=database.name, table=table, numeric=numeric)
        ours, theirs = milliseconds(database, ours, released[numeric].replace('"answers" src', f"{table} src"))
        job = f"SQL on {ENGINES[database.name]}, PHQ-9, {size} rows of {form}"
        yield Row(job, "ms", ours, "the first release's query", theirs, round(1 / 1.3, 3))


def ten_instruments(database, visits, others):
    """Each visit has two of the instruments among some other measurements, as text, with no index."""
    files, dice, rows = [rulescore.load(name) for name in TEN], np.random.default_rng(4), []
    together = rulescore.combine(files)
    ids = {given.name: 1000 + place for place, given in enumerate(together.program.inputs)}
    drawn = min(visits, 100)
    for visit in range(drawn):
        rows += [(visit, int(item), "120") for item in dice.integers(2000, 9000, others)]
        for given in (given for at in dice.choice(len(files), 2, replace=False) for given in files[at].program.inputs):
            rows.append((visit, ids[given.name], str(given.domain.answer(dice.choice(given.domain.values())))))
    database.load("drawn", {"visit": "INTEGER", "item": "INTEGER", "value": "text"}, rows)
    database.load("copies", {"copy": "INTEGER"}, [(copy,) for copy in range(visits // drawn)])
    create(database, "flowsheet", f"SELECT copy * {drawn} + visit AS visit, item, value FROM copies CROSS JOIN drawn")
    options = {"dialect": database.name, "table": "flowsheet", "keep": "visit", "long": "item,value", "map": ids}
    one, *ten = milliseconds(database, *(rules.compile("sql", **options) for rules in (together, *files)))
    job = f"SQL on {ENGINES[database.name]}, ten instruments, {visits:,} visits with {others:,} other rows each"
    return Row(job, "ms", one, "ten queries", sum(ten), 2)


def compiling():
    bare = bare_python()
    for options in ([], ["--self-test"]):
        command = [RULESCORE, "compile", "phq9", "--target", "sql", *options]
        ours = min(run_command(*command)[1] for _ in range(3))
        yield Row(" ".join(command[1:]), "ms", 1000 * ours, "bare Python's start", 1000 * bare)


def run(quick):
    (rules, orbital), released = fit_trees(), first_release()
    results = list(compiling())
    for name, rows in ROWS.items():
        database, rows = engine(name), rows // (4 if quick else 1)
        fill(database, rows)
        results += trees(database, rules, orbital, f"{rows:,}")
        results += reviewable(database, released[name], f"{rows:,}")
        results += [ten_instruments(database, rows // 100, others) for others in (100, 1000)]
        fill(database, 1)
    return results


if __name__ == "__main__":
    main(run)
