"""Long tables with times: questionnaires, corrections, columns, reasons and the presets, against the oracle."""

import random

import pytest

from rulescore import combine, load, parse
from support import flowsheets
from support.engines import LOCAL, disagreements, engine
from support.sql_flowsheets import TIMES, assert_flowsheet_agrees, gaps_read

everywhere = pytest.mark.parametrize("name", LOCAL)
PHQ2 = load("phq2")
TIMESTAMP = {
    "sqlite": "text",
    "duckdb": "TIMESTAMP",
    "postgres": "TIMESTAMP",
    "mysql": "DATETIME",
    "mariadb": "DATETIME",
}


@everywhere
@pytest.mark.parametrize(("when", "latest"), [(True, True), (True, False), (False, True)])
def test_generated_flowsheets_agree_with_the_oracle(name, when, latest):
    assert_flowsheet_agrees(engine(name), flowsheets.flowsheet(seed=when + 2 * latest), when, latest)


@everywhere
def test_times_may_be_timestamps_and_the_gap_another(name):
    rows = flowsheets.flowsheet(seed=5, unreadable_times=False)
    assert_flowsheet_agrees(engine(name), rows, True, False, minutes=5, time_type=TIMESTAMP[name])


@everywhere
def test_only_iso_times_are_read_and_none_fails_the_query(name):
    assert gaps_read(engine(name)) == TIMES


def scored(name, columns, rows, rules=PHQ2, table="tall", **options):
    engine(name).load(table, columns, rows)
    defaults = {} if "preset" in options else {"table": table, "keep": "id", "long": "item,value"}
    return engine(name).query(rules.compile("sql", dialect=name, **defaults | options))


@everywhere
def test_latest_orders_numbers_and_iso_times_and_nothing_else(name):
    orders = {
        ("9", "10"): 3,
        ("2025-09-30", "2025-10-01"): 3,
        ("2025/09/30 10:00", "2025-09-30T10:01"): 3,
        ("2025-09-30 10:00+02:00", "2025-09-30 09:00Z"): 3,
        ("09:59", "10:00:00"): 3,
        ("9/30/2025", "10/1/2025"): None,
        ("2025-09-30", "20251001"): None,
        ("a", "b"): None,
    }
    rows = [(at, "PHQ1", value, time) for at, pair in enumerate(orders) for value, time in zip("13", pair, strict=True)]
    rows += [(at, "PHQ2", "0", "?") for at in range(len(orders))]
    got = scored(name, {"id": "integer", "item": "text", "value": "text", "at": "text"}, rows, latest="at")
    assert [row["total"] for row in sorted(got, key=lambda row: row["id"])] == list(orders.values())


@everywhere
def test_answers_weeks_apart_are_never_one_form(name):
    rows = [(1, f"PHQ{at}", "3", "2025-01-01 09:00") for at in range(1, 5)]
    rows += [(1, f"PHQ{at}", "3", "2025-01-20 09:00") for at in range(5, 10)]
    columns = {"id": "integer", "item": "text", "value": "text", "at": "text"}
    got = scored(name, columns, rows, load("phq9"), when="at", latest="at")
    assert sorted((row["assessed_at"], row["total"], row["self_harm"], row["status"]) for row in got) == [
        ("2025-01-01 09:00", None, None, "incomplete"),
        ("2025-01-20 09:00", None, 1, "incomplete"),
    ]


@everywhere
@pytest.mark.filterwarnings("ignore::rulescore.errors.DataWarning")
@pytest.mark.parametrize("size", [3, 30])
def test_latest_alone_takes_a_correction_but_joins_no_two_forms(name, size):
    every = range(1, size + 1)
    items = ", ".join(f"q{at}" for at in every)
    rules = parse(f"ITEM {items}: 0..3 FIELD kg: 0..200 SCORE s = SUM({items}) ALERT a IF q1 > 0 ALERT b IF kg > 90")
    people = [  # Each is its sittings, as the day in January, the items and their answer, and then its total.
        ([(1, [1], 1), (20, every[1:], 2)], None),
        ([(1, every[:-1], 1), (20, every[-1:], 2)], None),
        ([(1, every, 1), (20, [1, 2], 2)], None),
        ([(1, every, 1), (20, [1, size], 2)], None),
        ([(1, every, 1), (20, [2], 2), (25, [2], 3)], size + 2),
        ([(1, every, 1), (4, [1, 2], 2)], size + 2),
        ([(1, every, 1), (20, every, 2)], 2 * size),
    ]
    rows = [
        (person, f"q{item}", str(value), f"2025-01-{day:02} 09:00")
        for person, (sittings, _) in enumerate(people)
        for day, asked, value in sittings
        for item in asked
    ]
    rows += [(person, "kg", "95", "2020-01-01") for person in range(len(people))]
    columns = {"id": "integer", "item": "text", "value": "text", "at": "text"}
    frame = [dict(zip(columns, row, strict=True)) for row in rows]
    expected = [(total, 1, 1, "complete" if total else "invalid") for _, total in people]
    for got in (
        scored(name, columns, rows, rules, latest="at"),
        rules.score_table(frame, long="item,value", keep="id", latest="at"),
    ):
        assert [(r["s"], r["a"], r["b"], r["status"]) for r in sorted(got, key=lambda row: row["id"])] == expected


@everywhere
def test_a_key_of_spaces_names_nobody(name):
    rows = [(key, item, "1") for key in ("  ", "a") for item in ("PHQ1", "PHQ2")]
    got = scored(name, dict.fromkeys(["id", "item", "value"], "text"), rows)
    assert {row["id"].strip(): row["status"] for row in got} == {"": "invalid", "a": "complete"}


@everywhere
def test_omop_joins_a_form_across_midnight_and_reads_the_person(name):
    rules = parse("ITEM a, b: 0..3 FIELD sex: female, male SCORE total = a + b ALERT man IF sex = male")
    engine(name).load("person", {"person_id": "integer", "gender_concept_id": "integer"}, [(1, 8507), (2, 8532)])
    columns = {"person_id": "integer", "visit_occurrence_id": "integer", "observation_date": "DATE"}
    columns |= {"observation_datetime": TIMESTAMP[name], "observation_concept_id": "integer"}
    columns |= {"value_as_number": "real", "value_as_string": "text"}
    answers = [(1, "2025-01-01 23:59:50", 7, 1), (1, "2025-01-02 00:00:10", 8, 2), (1, "2025-01-02 15:00:00", 7, 0)]
    rows = [(person, None, time[:10], time, item, value, None) for person, time, item, value in answers]
    rows += [(person, 5, "2025-02-01", None, item, 3, None) for person in (2, 3) for item in (7, 8)]
    options = {"preset": "omop", "map": ["a=7", "b=8"], "codes": "sex:8532=female,8507=male"}
    for column in ("sex=person.gender_concept_id", "sex=gender_concept_id"):
        got = scored(name, columns, rows, rules, "observation", column=column, where="value_as_number < 9", **options)
        shown = [(row["person_id"], str(row["assessed_at"])[:10], row["total"], row["man"]) for row in got]
        assert sorted(shown, key=str) == [
            (1, "2025-01-02", 3, 1),
            (1, "2025-01-02", None, 1),
            (2, "2025-02-01", 6, 0),
            (3, "2025-02-01", 6, None),
        ]
        assert {str(row["observation_date"]) for row in got} == {"2025-01-02", "2025-02-01"}


@everywhere
def test_redcaps_projects_may_lie_in_several_tables(name):
    columns = {"project_id": "integer", "event_id": "integer", "record": "text", "instance": "integer"}
    columns |= {"field_name": "text", "value": "text"}
    engine(name).load("redcap_data2", columns, [(8, 1, "r", None, field, "2") for field in ("phq1", "phq2")])
    rows = [(7, 1, "r", None, field, "1") for field in ("phq1", "phq2")]
    engine(name).load("redcap_data", columns, rows)
    sql = PHQ2.compile("sql", dialect=name, preset="redcap", table="redcap_data,redcap_data2", where="event_id = 1")
    assert sorted((row["project_id"], row["total"]) for row in engine(name).query(sql)) == [(7, 2), (8, 4)]
    assert "redcap_projects.data_table" in PHQ2.compile("sql", dialect=name, preset="redcap")


@everywhere
@pytest.mark.parametrize("kind", ["text", "timestamp"])
def test_where_orders_dates_and_takes_a_day_whole(name, kind):
    times = ["2024-12-31 23:59:59", "2025-01-01 00:00:00", "2025-01-31 23:00:00", "2025-02-01 00:00:00", None]
    times += ["9999-12-31 00:00:00", *["1/15/2025"] * (kind == "text")]
    columns = {
        "id": "integer",
        "PHQ1": "integer",
        "PHQ2": "integer",
        "seen": TIMESTAMP[name] if kind != "text" else kind,
    }
    wanted = {
        'seen BETWEEN "2025-01-01" AND "2025-01-31"': [1, 2],
        'seen > "2025-01-31" OR seen = "2024-12-31"': [0, 3, 5],
        'NOT "2025-01-31 23:00" <= seen': [0, 1],
    }
    for where, ids in wanted.items():
        got = scored(name, columns, [(at, 1, 1, time) for at, time in enumerate(times)], long=None, where=where)
        assert sorted(row["id"] for row in got) == ids, where


@everywhere
def test_several_instruments_in_one_pass_give_what_each_gives_alone(name):
    files = {stem: load(stem) for stem in ("phq9", "gad7", "phq2", "auditc", "k10")}
    together, dice = combine(files), random.Random(4)
    inputs = together.program.inputs
    people = [{i.name: dice.choice(i.domain.values()) for i in inputs if dice.random() < 0.93} for _ in range(30)]
    answers = [{i.name: i.domain.answer(each[i.name]) for i in inputs if i.name in each} for each in people]
    rows = [(at, item, str(value), "2025-01-01") for at, each in enumerate(answers) for item, value in each.items()]
    rows += [(0, "PHQ9", value, "2025-01-01") for value in "12"]
    columns = {"id": "integer", "item": "text", "value": "text", "at": "text"}
    got = sorted(scored(name, columns, rows, together, when="at", latest="at"), key=lambda row: row["id"])
    assert together.compile("sql", table="tall", keep="id", long="item,value").count('"tall"') == 2  # And the header.
    assert (got[0]["phq9_status"], got[0]["gad7_status"] != "invalid") == ("invalid", True)
    for stem, rules in files.items():
        alone = [
            {f"{stem}_{key}": int(v) if type(v) is bool else v for key, v in rules.score(e).items()} for e in answers
        ]
        assert disagreements(answers[1:], alone[1:], got[1:]) == []


@everywhere
@pytest.mark.parametrize("numeric", [False, True])
def test_why_names_the_inputs_but_not_those_passed_over(name, numeric):
    rules = parse("ITEM a, b, c: 0..3\nASK a\nASK b WHEN a > 0\nASK c\nSCORE s = a + c\nALERT x IF b > 1")
    rows = [(0, 1, 1, 1), (1, 0, None, 9), (2, 1, None, None), (3, 7, 8, None)]
    got = scored(name, dict.fromkeys(["id", *"abc"], "integer"), rows, rules, long=None, why=True, numeric=numeric)
    assert [(row["missing_inputs"], row["invalid_inputs"]) for row in got] == [
        (None, None),
        (None, "c"),
        ("b,c", None),
        ("c", "a,b"),
    ]
