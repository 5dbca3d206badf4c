"""A file with one answer a row is read as SQL reads such a table."""

import csv
import io
from datetime import datetime

import pandas as pd
import polars as pl
import pytest

import rulescore
from rulescore.errors import DataWarning
from support import flowsheets
from support.tables import pasted, score

pytestmark = pytest.mark.filterwarnings("ignore::rulescore.errors.DataWarning")
LONG = ["--long", "item,value", "--keep", "id"]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("when", "minutes", "latest"), [(False, 60, False), (False, 60, True), (True, 60, False), (True, 5, True)]
)
def test_a_flowsheet_agrees_with_the_oracle(tmp_path, seed, when, minutes, latest):
    rows, rules = flowsheets.flowsheet(seed), rulescore.parse(flowsheets.RULES)
    options = flowsheets.OPTIONS | {"why": True, "latest": "entered" if latest else None}
    options |= {"when": "recorded", "within": f"{minutes}min"} if when else {}
    expected = flowsheets.expected(rows, when, minutes, latest)
    assert flowsheets.in_order(rules.score_table(rows, **options)) == expected

    (tmp_path / "sheet.csv").write_text(as_csv(rows))
    rulescore.score_file(rules, tmp_path / "sheet.csv", tmp_path / "scored.csv", **options)
    from_file = [
        {name: int(cell) if cell.isdigit() else cell or None for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO((tmp_path / "scored.csv").read_text()))
    ]
    assert flowsheets.in_order(from_file) == expected


def test_typed_times_give_the_same_and_a_frame_keeps_its_kind():
    rows, rules = flowsheets.flowsheet(5, unreadable_times=False), rulescore.parse(flowsheets.RULES)
    typed = [row | {"recorded": row["recorded"] and datetime.fromisoformat(row["recorded"])} for row in rows]
    options = flowsheets.OPTIONS | {"when": "recorded", "why": True}
    scored = rules.score_table(pl.DataFrame(typed, infer_schema_length=None), **options)
    assert flowsheets.in_order(scored.to_dicts()) == flowsheets.expected(rows, when=True)
    assert list(rules.score_table(pd.DataFrame(typed), **options)["status"]) == scored["status"].to_list()


def test_a_long_table_is_noticed_and_the_hint_scores_it(tmp_path):
    content = "id,item,answer\n1,Q1,1\n1,Q2,2\n2,q1,0\n2,Q2,1\n"
    error = score(tmp_path, content).error
    assert "one answer a row" in error
    assert score(tmp_path, content, *pasted(error)).text.splitlines()[1:] == [
        "1,3,high,0,complete",
        "2,1,low,0,complete",
    ]
    assert "--long item,VALUE --keep ID" in score(tmp_path, "a,item,b\n1,Q1,1\n1,Q2,2\n").error


def test_items_are_found_by_their_wording_too(tmp_path):
    content = 'id,item,value\n1,Little interest or pleasure,1\n1,"Feeling down, depressed or hopeless?",3\n1,Pulse,80\n'
    assert score(tmp_path, content, *LONG).column("total") == ["4"]


def test_an_input_with_no_id_is_refused_and_one_with_no_rows_is_warned_of(tmp_path):
    content = "id,item,value\n1,101,1\n1,102,3\n"
    assert "no rows for Q2" in score(tmp_path, content, *LONG, "--map", "Q1=101").error
    assert "the ids in its column item are 101, 102" in score(tmp_path, content, *LONG).error
    scored = score(tmp_path, content, *LONG, "--map", "Q1=101", "--map", "Q2=120", "--quiet")
    assert (scored.column("down"), "no rows for Q2" in scored.said) == ([""], True)


def test_an_id_with_no_rows_among_many_forms_is_refused(tmp_path):
    content = "id,item,value\n" + "".join(f"{n},{item},{n % 4}\n" for n in range(20) for item in (101, 102))
    options = [*LONG, "--map", "Q1=101", "--map"]
    error = score(tmp_path, content, *options, "Q2=120").error
    assert "no rows for Q2" in error and pasted(error) == ["--map", "Q2=none"]
    assert set(score(tmp_path, content, *options, "Q2=none").column("status")) == {"incomplete"}


@pytest.mark.parametrize("latest", [[], ["--latest", "line"]])
def test_visits_that_keep_joins_are_warned_of_where_a_column_shows_their_dates(tmp_path, latest):
    content = "id,item,value,line,seen\n1,Q1,1,1,2025-01-01\n1,Q2,2,2,2025-01-20\n"
    assert "add --when seen" in score(tmp_path, content, *LONG, *latest, "--quiet").said
    assert score(tmp_path, content, *LONG, *latest, "--when", "seen").column("status") == ["incomplete"] * 2
    assert score(tmp_path, content.replace("01-20", "01-02"), *LONG, *latest, "--quiet").said == ""


def test_times_that_cannot_be_ordered_are_named(tmp_path):
    content = "id,item,value,at\n1,Q1,1,9/30/2025\n1,Q2,0,9/30/2025\n1,Q2,3,10/1/2025\n"
    for option in ("--latest", "--when"):
        scored = score(tmp_path, content, *LONG, option, "at", "--quiet")
        assert (scored.column("status"), "year first" in scored.said) == (["invalid"], True)


def test_times_with_zones_are_compared_as_moments(tmp_path):
    content = (
        "id,item,value,at\n1,Q1,1,2025-01-01T23:50:00Z\n1,Q2,2,2025-01-02T05:40:00+05:30\n1,Q2,0,2025-01-02 05:40\n"
    )
    scored = score(tmp_path, content, *LONG, "--when", "at")
    assert scored.column("total") == ["3", ""]
    assert scored.column("assessed_at") == ["2025-01-02T05:40:00+05:30", "2025-01-02 05:40"]


def test_where_takes_rows_before_duplicates_are_compared(tmp_path):
    content = "id,item,value,voided\n1,Q1,1,0\n1,Q2,0,1\n1,Q2,3,0\n"
    assert score(tmp_path, content, *LONG, "--where", "voided = 0").column("total") == ["4"]
    assert score(tmp_path, content, *LONG, "--where", "voided = 5").rows == []


def test_a_long_table_on_a_shifted_scale_is_refused(tmp_path):
    content = "id,item,value\n" + "".join(f"{n},Q{item},{1 + (n + item) % 4}\n" for n in range(9) for item in (1, 2))
    assert "1..4" in score(tmp_path, content, *LONG).error


def test_other_commands_read_a_long_table_as_they_read_the_wide_one():
    people = [{"id": n, "PHQ1": n % 4, "PHQ2": n // 3 % 4, "ill": int(n % 5 > 2), "ward": n % 2} for n in range(90)]
    long = [
        {"id": row["id"], "item": name, "value": row[name], "ward": row["ward"], "at": f"2025-03-01 09:0{minute}"}
        for row in people
        for minute, name in enumerate(["ill", "PHQ1", "PHQ2"])
    ]
    options = {"long": "item,value", "keep": "id", "when": "at"}
    assert rulescore.describe(long, "PHQ1,PHQ2", **options).alpha == rulescore.describe(people, "PHQ1,PHQ2").alpha
    expected = rulescore.evaluate("phq2", people, label="ill").auc
    assert rulescore.evaluate("phq2", long, label="ill", **options).auc == expected
    expected = rulescore.evaluate("phq2", people, label="ward").auc
    assert rulescore.evaluate("phq2", long, label="ward", column="ward=ward", **options).auc == expected
    with pytest.raises(rulescore.InputError, match="PHQ1 has answers that differ in 1 questionnaire"):
        rulescore.describe([*long, long[1] | {"value": 3}], "PHQ1,PHQ2", **options)


def test_rows_that_name_nobody_are_warned_of():
    rows = [{"id": None, "item": "PHQ1", "value": 1}, {"id": None, "item": "PHQ2", "value": 1}]
    with pytest.warns(DataWarning, match="id: blank in 2 rows"):
        [scored] = rulescore.load("phq2").score_table(rows, long="item,value", keep="id")
    assert scored["status"] == "invalid"


def test_ids_saved_as_decimals_are_their_whole_numbers(tmp_path):
    content = "id,item,value\n1,101.0,1\n1,102.0,3\n1,,2\n"
    assert score(tmp_path, content, *LONG, "--map", "Q1..Q2=101..102").column("total") == ["4"]


def test_a_day_and_a_time_or_the_first_time_that_is_there(tmp_path):
    content = "id,item,value,day,at\n1,Q1,1,2025/01/01,23:50\n1,Q2,2,2025/01/02,00:10\n1,Q2,0,2025/01/03,\n"
    assert score(tmp_path, content, *LONG, "--when", "day+at").column("total") == ["3", ""]
    content = "id,item,value,day,at\n1,Q1,1,2025-01-01,2025-01-01 23:50\n1,Q2,2,2025-01-02,\n"
    assert score(tmp_path, content, *LONG, "--when", "at,day").column("assessed_at") == ["2025-01-02"]


def test_a_preset_gives_the_columns_that_its_query_gives():
    shared = {"person_id": 7, "visit_occurrence_id": 1, "value_as_number": 2, "value_as_string": None}
    rows = [
        shared | {"observation_concept_id": item, "observation_date": time[:10], "observation_datetime": time}
        for item, time in ((1, "2025-03-01 23:59"), (2, "2025-03-02 00:01"))
    ]
    [row] = rulescore.load("phq2").score_table(rows, preset="omop", map="PHQ1..PHQ2=1..2")
    assert list(row.values()) == [7, 1, "2025-03-02", "2025-03-02 00:01", 4, "positive", "complete"]


@pytest.mark.parametrize(("stem", "options"), [("q7", {"map": "needs=q7___"}), ("needs", {})])
def test_a_long_file_may_have_an_id_for_each_box(stem, options):
    rules = rulescore.parse("ITEM needs: food, bus TICK ANY SCORE n = COUNT(needs)")
    ticks = [(1, "food", 1), (1, "bus", 1), (2, "bus", 1), (3, "food", 0), (3, "bus", 0), (4, "bus", 0)]
    rows = [{"id": person, "item": f"{stem}___{box}", "value": value} for person, box, value in ticks]
    assert [row["n"] for row in rules.score_table(rows, long="item,value", keep="id", **options)] == [2, 1, 0, None]


@pytest.mark.parametrize("time", ["2025-01-01 09", "2025-01-01 0905", "2025-01-01_09:05"])
def test_a_time_that_sql_does_not_read_is_not_read_from_a_file(tmp_path, time):
    data = f"id,item,value,at\n1,Q1,1,2025-01-01 09:00\n1,Q2,1,{time}\n"
    assert score(tmp_path, data, *LONG, "--when", "at").column("status") == ["invalid"]


def test_a_day_whose_time_is_written_null_is_that_day(tmp_path):
    data = "id,item,value,day,time\n1,Q1,1,2025-01-01,NULL\n1,Q2,1,2025-01-01,\n"
    assert score(tmp_path, data, *LONG, "--when", "day+time").column("total") == ["2"]
