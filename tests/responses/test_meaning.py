"""Scoring a table gives what the independent oracle gives for each of its rows."""

import csv
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rulescore import parse
from rulescore.bulk import score_file
from rulescore.responses import miscoding
from rulescore.responses.answers import Answers, decode_inputs
from rulescore.responses.formats.reading import read_table
from rulescore.responses.scoring.results import score_answers
from rulescore.targets.numpy import columns
from support import generate, oracle


@pytest.fixture(autouse=True)
def any_values_are_scored(monkeypatch):
    # A few random invalid answers can look like a shifted scale, which has tests of its own.
    monkeypatch.setattr(miscoding, "refuse_miscoded", lambda *arguments: None)
    monkeypatch.setattr(miscoding, "doubts", lambda seen: [])


def as_columns(model, respondents):
    return {given.name: [answers.get(given.name) for answers in respondents] for given in model.inputs}


def results_of(scored, inputs):
    return pa.table(dict(list(scored.items())[len(inputs) :])).to_pylist()


@pytest.mark.parametrize("kind", ["complete", "missing", "invalid", "text", "any"])
def test_every_row_agrees_with_the_oracle(kind):
    for model, respondents in generate.seeded_cases(40, seed=7, rows=30, kind=kind, ticks=True):
        scored = parse(model.text).score_table(as_columns(model, respondents))
        for answers, results in zip(respondents, results_of(scored, model.inputs), strict=True):
            assert oracle.agree(oracle.score(model, answers), results), (model.text, answers, results)


@pytest.mark.parametrize("kind", ["complete", "missing", "invalid", "text", "any"])
def test_long_columns_in_several_blocks_agree_with_the_oracle(kind, monkeypatch):
    monkeypatch.setattr(columns, "_MOST_ROWS", 512)
    monkeypatch.setattr(columns, "_ROWS_AS_A_NUMBER", 0)
    monkeypatch.setattr("rulescore.responses.answers._FEW_ROWS", 0)
    for model, respondents in generate.seeded_cases(30, seed=8, rows=13, kind=kind, ticks=True):
        scored = parse(model.text).score_table(as_columns(model, respondents * 101))
        rows = results_of(scored, model.inputs)
        assert rows == rows[:13] * 101
        for answers, results in zip(respondents, rows, strict=False):
            assert oracle.agree(oracle.score(model, answers), results), (model.text, answers, results)


@pytest.mark.parametrize("rows", [1, 13, 9_000, 25_000, 60_000])
@pytest.mark.parametrize("stray", [np.nan, 2.5])
def test_a_frame_of_any_length_gives_the_totals_that_pandas_does(rows, stray):
    cells = np.random.default_rng(rows).choice([0, 1, 2, 3, np.nan], (rows, 3), p=[0.4, 0.2, 0.2, 0.15, 0.05])
    cells[-1, 1] = stray
    frame = pd.DataFrame(cells, columns=["a", "b", "c"], index=np.arange(rows) // 2)
    scored = parse("ITEM a, b, c: 0..3\nSCORE total = SUM(a, b, c)\nALERT high IF c > 1").score_table(frame)
    total = frame.where(frame % 1 == 0).sum(axis=1, skipna=False)
    np.testing.assert_array_equal(scored["total"].astype(float), total)
    assert (scored["high"].fillna(False) == (frame["c"] > 1)).all()
    assert (scored["status"] == "invalid").sum() == (stray == 2.5)
    assert list(frame) == ["a", "b", "c"]


def test_a_csv_file_agrees_with_the_oracle(tmp_path):
    for model, respondents in generate.seeded_cases(40, seed=9, rows=20, kind="text"):
        names = [given.name for given in model.inputs]
        respondents = [row for row in respondents if not {".5", "1,0"} & {*row.values()}]  # A file's decimals.
        with open(tmp_path / "in.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["row", *names], *([0, *map(row.get, names)] for row in respondents)])
        score_file(parse(model.text), tmp_path / "in.csv", tmp_path / "out.parquet")
        scored = read_table(tmp_path / "out.parquet").to_arrow().drop_columns(["row", *names])
        for cells, results in zip(respondents, scored.to_pylist(), strict=True):
            answers = {name: "" if cell == "NaN" else cell for name, cell in cells.items()}  # A text file's blank.
            assert oracle.agree(oracle.score(model, answers), results), (model.text, answers, results)


def test_decoded_answers_score_as_their_table_does_and_as_records():
    for model, respondents in generate.seeded_cases(40, seed=10, rows=20, kind="any"):
        rules, table = parse(model.text), read_table(as_columns(model, respondents))
        answers = decode_inputs(rules.program, table)
        kinds, inverse, counts = answers.distinct()
        assert counts.sum() == 20
        again = score_answers(rules.program, kinds)
        for name, column in score_answers(rules.program, answers).items():
            np.testing.assert_array_equal(column.values, again[name].values[inverse])
        for original, record, kind in zip(respondents, answers.records(), inverse, strict=True):
            expected = oracle.score(model, original)
            assert oracle.agree(expected, rules.score(record))
            assert [np.isnan(column.values[kind]) for column in again.values()] == [
                expected[name] is None for name in again
            ]


def test_answers_decoded_for_another_file_are_matched_by_label_and_domain():
    first = parse("FIELD sex: female, male\nITEM a: 0..9\nALERT x IF sex = male AND a > 1").program
    second = parse("FIELD SEX: male, female\nITEM a, b: 0..3\nALERT x IF SEX = male\nSCORE t = a\nSCORE u = b").program
    scored = score_answers(second, Answers(first.inputs, np.array([[0.0, 2], [1, 7]])))
    assert scored["x"].values.tolist() == [0, 1]
    assert scored["t"].texts().tolist() == ["2", None]
    assert scored["status"].texts().tolist() == ["incomplete", "invalid"]


@pytest.mark.parametrize("outcome", ["band{}", "{}", "-{}.5"])
def test_a_tree_with_more_outcomes_than_bits_is_decided_where_every_completion_agrees(outcome):
    dice = random.Random(0)
    leaf = {(a, b): dice.randrange(70) if a else 70 for a in range(9) for b in range(9)}
    lines = [f"IF a = {a} AND b = {b} THEN {outcome.format(at)}" for (a, b), at in leaf.items()]
    rows = [(a, b) for a in [*range(9), None] for b in [*range(9), None]]
    scored = parse("ITEM a, b: 0..8\n" + "\n".join(lines)).score_table(
        dict(zip("ab", zip(*rows, strict=True), strict=True))
    )
    for (a, b), result in zip(rows, scored["outcome"], strict=True):
        possible = {outcome.format(at) for (x, y), at in leaf.items() if a in (x, None) and b in (y, None)}
        assert str(result) == (possible.pop() if len(possible) == 1 else "None")


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int64", "uint64", "float32", "float64", "Int64", "category", "str"]
)
def test_numbers_that_wrap_round_to_a_valid_code_are_invalid(dtype):
    candidates = [0, 3, 100, -1, -256, 256, 258, 2**32 + 1, 2.5, 1e300, float("inf")]
    kind = np.dtype(dtype.lower()) if "int" in dtype.lower() else None
    values = [v for v in candidates if not kind or (type(v) is int and np.iinfo(kind).min <= v <= np.iinfo(kind).max)]
    with np.errstate(over="ignore"):
        frame = pd.DataFrame({"a": pd.Series(values, dtype=object).astype(dtype)})
    scored = parse("ITEM a: 0..3\nSCORE t = a").score_table(frame)
    assert scored["status"].tolist() == ["complete"] * 2 + ["invalid"] * (len(values) - 2)


def test_a_trait_is_scored_as_the_generated_code_scores_it():
    rules = parse("""ITEM a, b, c: 1..3
        TRAIT t: GRADED
          a SLOPE 1.5 THRESHOLDS -1, 0.5
          b SLOPE 2.0 THRESHOLDS 0, 1
          c SLOPE 0.9 THRESHOLDS -0.5, 2
          NEEDS 2 ANSWERS
        SCORE t_score = 50 + 10 * t
        ALERT high IF t > 0.5""")
    values = [1, 2, 3, None, 9]
    rows = [{"a": a, "b": b, "c": c} for a in values for b in values for c in values]
    for answers, scored in zip(rows, rules.score_table(rows), strict=True):
        assert scored == pytest.approx(answers | rules.score(answers), abs=1e-9)
