"""Scoring files and frames, beside pandas or polars with scikit-learn. The respondents are simulated.

Commands are whole processes, run once on each side, and both write every column back with the result. Calls are the
best of seven on each side. All figures are CPU time.
"""

import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyreadstat
from harness import RULESCORE, Row, best_of, main
from sklearn.tree import DecisionTreeClassifier

import rulescore
from rulescore import from_sklearn
from rulescore.responses.formats.writing import write_table

ITEMS = [f"Q{number}" for number in range(1, 10)]
LONG_ITEMS = [f"Q{number}" for number in range(1, 43)]
MEASURES = ["weight", "pressure", "glucose", "pulse"]
LONG_SCALE = f"""ITEM {", ".join(LONG_ITEMS)}: 0..3
SCORE total = SUM(Q1..Q42) PRORATE UP TO 4 MISSING
DECIDE band
IF total < 30 THEN low
ELSE IF total < 60 THEN middle
ELSE high"""

TREE_PEER = """import pickle, sys, pandas as pd
model = pickle.load(open(sys.argv[3], "rb"))
frame = pd.read_csv(sys.argv[1])
frame["outcome"] = model.predict(frame[model.feature_names_in_])
frame.to_csv(sys.argv[2], index=False)"""
POLARS_TREE_PEER = """import pickle, sys, polars as pl
model = pickle.load(open(sys.argv[3], "rb"))
frame = pl.read_csv(sys.argv[1])
called = model.predict_proba(frame.select(model.feature_names_in_).to_numpy()).argmax(axis=1)
frame.with_columns(outcome=pl.Series(model.classes_).gather(called)).write_csv(sys.argv[2])"""
POLARS_SCALE_PEER = """import sys, polars as pl
items = pl.col("^Q.*$")
total = pl.when(pl.sum_horizontal(items.is_not_null()) >= 38).then(pl.mean_horizontal(items) * 42)
band = pl.col("total").cut([30, 60], labels=["low", "middle", "high"], left_closed=True)
pl.read_csv(sys.argv[1]).with_columns(total=total).with_columns(band=band).write_csv(sys.argv[2])"""
FORMAT_PEER = """import functools, pickle, sys, pandas as pd
model, kind = pickle.load(open(sys.argv[3], "rb")), sys.argv[1].rpartition(".")[2]
excel = functools.partial(pd.read_excel, engine="calamine")
readers = {"parquet": pd.read_parquet, "xlsx": excel, "sav": pd.read_spss}
frame = readers[kind](sys.argv[1]) if kind in readers else pd.read_json(sys.argv[1], lines=True)
frame["outcome"] = model.predict(frame[model.feature_names_in_])
if kind == "jsonl":
    frame.to_json(sys.argv[2], orient="records", lines=True)
else:
    {"parquet": frame.to_parquet, "xlsx": frame.to_excel, "sav": frame.to_csv}[kind](sys.argv[2], index=False)"""
SCALE_PEER = """import sys, pandas as pd
frame = pd.read_csv(sys.argv[1])
items = frame.filter(regex="^Q")
frame["total"] = (items.mean(axis=1) * 42).where(items.count(axis=1) >= 38)
frame["band"] = pd.cut(frame["total"], [0, 30, 60, 127], right=False, labels=["low", "middle", "high"])
frame.to_csv(sys.argv[2], index=False)"""
LONG_PEER = """import sys, pandas as pd
rows = pd.read_csv(sys.argv[1], parse_dates=["recorded"]).sort_values(["id", "recorded"])
rows["form"] = (rows["id"].diff().ne(0) | rows["recorded"].diff().gt(pd.Timedelta("60min"))).cumsum()
items = rows.pivot(index="form", columns="item", values="value")
frame = rows.groupby("form").agg(id=("id", "first"), assessed_at=("recorded", "last"))
frame["total"] = (items.mean(axis=1) * 42).where(items.count(axis=1) >= 38)
frame["band"] = pd.cut(frame["total"], [0, 30, 60, 127], right=False, labels=["low", "middle", "high"])
frame.to_csv(sys.argv[2], index=False)"""
# A child's peak memory starts at its parent's, so commands are started from a small process.
MEASURE = """import json, os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(json.dumps([usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
sys.exit(status != 0)"""


def simulate(rows, items=ITEMS, measures=(), seed=0):
    random = np.random.default_rng(seed)
    level = random.normal(size=rows)
    columns = {item: np.digitize(level + random.normal(size=rows), [0.2, 1.2, 2]) for item in items}
    columns |= {"age": random.integers(18, 86, rows), "sex": random.integers(1, 3, rows)}
    columns |= {name: np.round(100 + 8 * level + 10 * random.normal(size=rows), 3) for name in measures}
    return pd.DataFrame(columns), np.array(["minimal", "moderate", "severe"])[np.digitize(level, [0.3, 1.2])]


def with_blanks(frame):
    random = np.random.default_rng(1)
    return frame.assign(**{name: frame[name].mask(random.random(len(frame)) < 0.02) for name in frame})


def fit(depth, measures=()):
    frame, bands = simulate(20_000, measures=measures, seed=2)
    model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(frame, bands)
    return model, from_sklearn(model, frame)


def save(frame, path, copies=1):
    table = pa.Table.from_pandas(frame).add_column(0, "id", pa.array(np.arange(len(frame))))
    pyarrow.csv.write_csv(pa.concat_tables([table] * copies), path)


def measure(*command):
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, check=True)
    return json.loads(done.stdout)


def file_rows(job, folder, rules, model, target=2, in_depth=False):
    rules.save(folder / "file.rules")
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    ours = measure(RULESCORE, "score", folder / "file.rules", folder / "in.csv", "-o", folder / "out.csv")
    script, peer = (TREE_PEER, "pandas, scikit-learn") if model else (SCALE_PEER, "pandas")
    paths = folder / "in.csv", folder / "out.csv", folder / "model.pickle"
    theirs = measure(sys.executable, "-c", script, *paths)
    yield Row(f"score, CSV to CSV, {job}", "s", ours[0], peer, theirs[0], target)
    if in_depth:
        seconds, _ = measure(sys.executable, "-c", POLARS_TREE_PEER if model else POLARS_SCALE_PEER, *paths)
        yield Row(f"score, CSV to CSV, {job}", "s", ours[0], peer.replace("pandas", "polars"), seconds, 2)
        yield Row(f"score, peak memory, {job}", "MB", ours[1], "the limit", 500, 1, f"{peer}: {theirs[1]:,.0f} MB")


def frame_row(job, rules, frame, peer, theirs, target=2):
    ours, others = best_of(lambda: rules.score_table(frame), theirs, repeats=7)
    return Row(f"score_table, {job}", "ms", 1000 * ours, peer, 1000 * others, target)


def frames(rows, trees):
    complete = simulate(rows, measures=MEASURES)[0]
    for state, frame in (("complete", complete), ("2% blank", with_blanks(complete))):
        for kind, (model, rules) in trees.items():
            own = frame[model.feature_names_in_].copy()
            if state == "complete":
                assert (rules.score_table(own)["outcome"] == model.predict(own)).all()
            job = f"{rows:,} rows, {kind}, {state}"
            yield frame_row(job, rules, own, "predict", lambda model=model, own=own: model.predict(own))
    model, rules = trees["depth 8"]
    own = frame[model.feature_names_in_].copy()
    for kind, other in (("polars", pl.from_pandas(own)), ("Arrow", pa.Table.from_pandas(own))):
        job = f"{rows:,} rows, depth 8, 2% blank, {kind}"
        yield frame_row(job, rules, other, "predict on pandas", lambda: model.predict(own))
    for other in (own[:100], own[:10_000], pd.concat([own] * 10)):
        job = f"{len(other):,} rows, depth 8, 2% blank"
        yield frame_row(job, rules, other, "predict", lambda other=other: model.predict(other))
    long = with_blanks(simulate(rows, LONG_ITEMS)[0])[LONG_ITEMS]

    def by_hand():
        total = (long.mean(axis=1) * 42).where(long.count(axis=1) >= 38)
        return pd.cut(total, [0, 30, 60, 127], right=False)

    yield frame_row(f"{rows:,} rows, 42 items prorated", rulescore.parse(LONG_SCALE), long, "pandas", by_hand)


def files(rows, trees, folder):
    complete = simulate(rows)[0]
    for state, frame in (("complete", complete), ("2% blank", with_blanks(complete))):
        save(frame, folder / "in.csv", copies=3)
        for kind in ("depth 3", "depth 8"):
            model, rules = trees[kind]
            last = (kind, state) == ("depth 8", "2% blank")
            yield from file_rows(f"{3 * rows:,} rows, {kind}, {state}", folder, rules, model, 3, in_depth=last)
    for size in (100, rows // 10):
        save(frame[:size], folder / "in.csv")
        yield from file_rows(f"{size:,} rows, depth 8, 2% blank", folder, rules, model)
    model, rules = trees["depth 8 with real fields"]
    save(with_blanks(simulate(rows, measures=MEASURES)[0]), folder / "in.csv")
    yield from file_rows(f"{rows:,} rows, depth 8 with real fields, 2% blank", folder, rules, model)
    save(with_blanks(simulate(rows, LONG_ITEMS)[0]), folder / "in.csv")
    yield from file_rows(f"{rows:,} rows, 42 items prorated", folder, rulescore.parse(LONG_SCALE), None, in_depth=True)


def long_file(forms, folder):
    """Two forms a person, a week apart, with answers ten seconds apart."""
    rows = with_blanks(simulate(forms, LONG_ITEMS)[0])[LONG_ITEMS].stack(future_stack=True).rename("value")
    form, item = np.divmod(np.arange(len(rows)), len(LONG_ITEMS))
    recorded = np.datetime64("2025-01-01T09:00:00") + (form * 600 + form % 2 * 7 * 86_400 + item * 10)
    table = {"id": form // 2, "item": np.array(LONG_ITEMS)[item], "value": rows.to_numpy(), "recorded": recorded}
    pyarrow.csv.write_csv(pa.Table.from_pandas(pd.DataFrame(table)), folder / "in.csv")
    rulescore.parse(LONG_SCALE).save(folder / "file.rules")
    options = ["--long", "item,value", "--keep", "id", "--when", "recorded", "-o", folder / "out.csv"]
    ours = measure(RULESCORE, "score", folder / "file.rules", folder / "in.csv", *options)
    theirs = measure(sys.executable, "-c", LONG_PEER, folder / "in.csv", folder / "theirs.csv")
    np.testing.assert_allclose(*(pd.read_csv(folder / name)["total"] for name in ("out.csv", "theirs.csv")))
    job = f"score --long --when, CSV to CSV, {len(rows):,} rows, 42 items prorated"
    yield Row(job, "s", ours[0], "pandas", theirs[0], 2, "pandas checks no answer")


def other_formats(rows, model, rules, folder):
    rules.save(folder / "file.rules")
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    frame = with_blanks(simulate(rows)[0])
    for job, kind, written, size in (
        ("Parquet to Parquet", "parquet", "parquet", rows),
        ("JSON Lines to JSON Lines", "jsonl", "jsonl", rows // 5),
        ("SPSS to CSV", "sav", "csv", rows // 5),
        ("Excel to Excel", "xlsx", "xlsx", rows // 50),
    ):
        source, output = folder / f"in.{kind}", folder / f"out.{written}"
        (pyreadstat.write_sav if kind == "sav" else write_table)(frame[:size], source)
        ours = measure(RULESCORE, "score", folder / "file.rules", source, "-o", output)
        theirs = measure(sys.executable, "-c", FORMAT_PEER, source, output, folder / "model.pickle")
        yield Row(f"score, {job}, {size:,} rows, depth 8", "s", ours[0], "pandas, scikit-learn", theirs[0], 2)


def run(quick):
    rows = 20_000 if quick else 1_000_000
    trees = {"depth 3": fit(3), "depth 8": fit(8), "depth 8 with real fields": fit(8, MEASURES)}
    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder)
        wide = [*frames(rows, trees), *files(rows, trees, folder)]
        return [*wide, *long_file(rows // 20, folder), *other_formats(rows, *trees["depth 8"], folder)]


if __name__ == "__main__":
    main(run)
