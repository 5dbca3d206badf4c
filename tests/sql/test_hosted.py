"""Spark and ZetaSQL, Google's implementation of BigQuery's dialect, execute the SQL.

ScriptDom parses the T-SQL, and fakesnow runs Snowflake's self-tests.
"""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulescore import load, parse
from support import flowsheets, generate, oracle
from support.cases import CASES, INSTRUMENTS, case_name
from support.engines import HOSTED, as_results, disagreements, engine, failed_examples
from support.needs import ROOT
from support.sql_flowsheets import TIMES, assert_flowsheet_agrees, gaps_read
from support.sql_queries import CURVES, FORMS, TICKS, sample_queries
from support.sql_traits import TRAITS, trait_disagreements
from support.stored_values import INVALID, READINGS, SCALE, assert_awkward_text_stays_text, readings

pytestmark = [pytest.mark.slow]
on_both = pytest.mark.parametrize("name", HOSTED)


@on_both
@pytest.mark.parametrize("path", CASES + INSTRUMENTS, ids=case_name)
def test_conformance_cases_give_their_written_results(path, name):
    assert failed_examples(engine(name), load(path).program) == []


@on_both
@pytest.mark.parametrize("form", ["wide", "wide numeric", "long latest", "long timed"])
def test_the_self_test_passes(name, form):
    assert engine(name).query(load("phq2").compile("sql", dialect=name, self_test=True, **FORMS[form])) == []


@pytest.mark.parametrize("name", [*HOSTED, "snowflake"])
@pytest.mark.parametrize("text", [TICKS, CURVES], ids=["ticks", "curves"])
def test_the_self_test_passes_for_ticks_and_functions(name, text):
    assert engine(name).query(parse(text).compile("sql", dialect=name, self_test=True)) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("file", ["phq9", "phq9_faro"])
def test_snowflakes_self_test_passes_on_fakesnow(file, form):
    sql = load(file).compile("sql", dialect="snowflake", self_test=True, **FORMS[form])
    assert engine("snowflake").query(sql) == []


def test_fakesnow_shows_a_wrong_result():
    sql = load("phq2").compile("sql", dialect="snowflake", self_test=True)
    assert engine("snowflake").query(sql.replace("('1', 1)", "('1', 2)"))


@on_both
def test_flowsheets_agree_with_the_oracle(name):
    assert_flowsheet_agrees(engine(name), flowsheets.flowsheet(seed=3, people=10), when=True, latest=True)
    assert gaps_read(engine(name)) == TIMES


@on_both
def test_the_profile_counts_each_value(name):
    engine(name).load("answers", {"PHQ1": "text", "PHQ2": "integer"}, [("1", 1), ("1", 4), ("x", None)])
    got = engine(name).query(load("phq2").compile("sql", dialect=name, profile=True))
    assert {(row["input"], row["stored_value"], row["row_count"], row["read_as"]) for row in got} == {
        ("PHQ1", "1", 2, "answer"),
        ("PHQ1", "x", 1, "invalid"),
        ("PHQ2", "1", 1, "answer"),
        ("PHQ2", "4", 1, "invalid"),
        ("PHQ2", None, 1, "missing"),
    }
    assert all("looks shifted" in row["note"] for row in got)


@on_both
def test_generated_files_agree_with_the_oracle(name):
    for turn, (model, respondents) in enumerate(generate.seeded_cases(8, seed=11, kind="invalid", awkward=False)):
        got = engine(name).score(parse(model.text).program, respondents, "real", turn % 2, numeric=turn < 4)
        assert disagreements(respondents, [oracle.score(model, each) for each in respondents], got) == [], model.text


@on_both
def test_stored_values(name):
    assert readings(engine(name), SCALE, READINGS) == READINGS
    numbers = {2.0: 2, 2.0000000000000004: INVALID, 7.0: None, 1e22: INVALID, None: None}
    assert readings(engine(name), SCALE, numbers, storage="real") == numbers
    reals = {1e-7: 1e-7, 12345678.5: 12345678.5}
    assert readings(engine(name), "NUMBER", reals, storage="real") == reals


@on_both
def test_awkward_text_stays_text(name):
    assert_awkward_text_stays_text(engine(name))


@on_both
@pytest.mark.parametrize("model", list(TRAITS)[:3])
def test_traits_equal_pythons(name, model):
    assert trait_disagreements(engine(name), model, rows=2) == []


def test_spark_scores_partitioned_parquet_with_no_shuffle_and_no_udf(tmp_path):
    rules, dice = load("phq9"), random.Random(5)
    names = [each.name for each in rules.program.inputs]
    answers = [{name: dice.choice([0, 1, 2, 3] * 5 + [None]) for name in names} for _ in range(300)]
    rows = [each | {"id": at, "year": 2020 + at % 3} for at, each in enumerate(answers)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "answers", partition_cols=["year"])
    (tmp_path / "phq9.sql").write_text(rules.compile("sql", dialect="spark", keep="id,year"))
    paths = [ROOT / "examples" / "score_with_spark.py", *(tmp_path / n for n in ("phq9.sql", "answers", "scores"))]
    plan = engine("spark").call("script", *map(str, paths))
    assert "FileScan parquet" in plan
    assert not any(word in plan for word in ("Exchange", "Python", "UDF"))
    got = as_results(rules.program, pq.read_table(tmp_path / "scores").drop_columns("year").to_pylist(), "id")
    assert disagreements(answers, map(rules.score, answers), got) == []


def test_microsofts_parser_takes_every_query_as_sql_server_2016():
    parser = engine("scriptdom")
    assert parser.query("SELECT a >= 2 FROM answers")["errors"]
    for about, sql in sample_queries("tsql"):
        assert parser.query(sql) == {"errors": [], "statements": 1}, about
