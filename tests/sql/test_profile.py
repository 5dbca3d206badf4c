"""The profile counts every stored value, says how it is read, and flags what scoring row by row cannot see."""

import re
from collections import Counter

import pytest

from rulescore import load, parse
from support import flowsheets
from support.engines import LOCAL, engine
from support.sql_queries import TICKS

pytestmark = pytest.mark.parametrize("name", LOCAL)
PHQ2 = load("phq2")


def profile(name, columns, rows, rules=PHQ2, **options):
    engine(name).load("answers", columns, rows)
    return engine(name).query(rules.compile("sql", dialect=name, profile=True, **options))


def test_a_wide_tables_values_are_counted_and_read(name):
    texts = ["2", "2", "Several days", "several days", "", None, "99", "junk", "0"]
    got = profile(name, {"PHQ1": "text", "q": "integer"}, [(text, None) for text in texts], map="PHQ2=q", missing=99)
    assert Counter(tuple(row.values()) for row in got) == Counter(
        [
            ("PHQ1", "PHQ1", "0", 1, "answer", 0, "Not at all", None),
            ("PHQ1", "PHQ1", "2", 2, "answer", 2, "More than half the days", None),
            *(("PHQ1", "PHQ1", text, 1, "answer", 1, "Several days", None) for text in texts[2:4]),
            *(("PHQ1", "PHQ1", text, 1, "missing", None, None, None) for text in ("", None, "99")),
            ("PHQ1", "PHQ1", "junk", 1, "invalid", None, None, None),
            ("PHQ2", "q", None, 9, "missing", None, None, "never answered"),
        ]
    )


def test_a_flowsheets_values_and_times_are_counted_and_an_id_with_no_rows_is_flagged(name):
    rows = flowsheets.flowsheet(seed=1)
    columns = dict.fromkeys(flowsheets.COLUMNS, "text") | {"visit": "integer", "entered": "integer"}
    options = flowsheets.OPTIONS | {"map": flowsheets.OPTIONS["map"] | {"C": ["103", "777"]}, "when": "recorded"}
    got = profile(name, columns, [tuple(row.values()) for row in rows], parse(flowsheets.RULES), **options)
    ours = [row for row in rows if row["item"] in flowsheets.IDS]
    counts = Counter((row["item"], row["value"]) for row in ours) + Counter(("gender", row["gender"]) for row in ours)
    values = [row for row in got if row["input"] != "assessed_at" and row["row_count"]]
    assert {(row["stored_in"], row["stored_value"]): row["row_count"] for row in values} == counts
    assert [(row["input"], row["stored_in"], row["note"]) for row in got if row["note"]] == [
        ("C", "777", "no rows: check this id")
    ]
    times = {row["read_as"]: row["row_count"] for row in got if row["input"] == "assessed_at"}
    assert times == Counter("time" if flowsheets.time_of(row["recorded"]) else "invalid" for row in ours)


@pytest.mark.parametrize(
    ("values", "shifted"),
    [
        ([1, 2, 4], True),
        ([1, 2, 3] * 20, True),
        ([-1, 0, 2], True),
        ([1, 2, 3] * 5, False),
        ([1, 2, 3] * 20 + [0], False),
        (["Several days", "More than half the days", "Nearly every day"] * 20 + ["junk"], False),
    ],
)
def test_a_shifted_scale_is_flagged_with_codes_that_mend_it(name, values, shifted):
    columns = dict.fromkeys(["PHQ1", "PHQ2"], "text" if isinstance(values[0], str) else "integer")
    rows = [(value, value) for value in values]
    [note] = {row["note"] for row in profile(name, columns, rows)}
    assert bool(note) == shifted
    if shifted:
        mended = profile(name, columns, rows, codes=re.search('--codes "(.*)"', note)[1])
        assert {(row["read_as"], row["note"]) for row in mended} == {("answer", None)}


def test_one_value_past_the_end_is_enough_for_a_note(name):
    got = profile(name, dict.fromkeys(["PHQ1", "PHQ2"], "integer"), [(1, 4)])
    assert all("looks shifted" in row["note"] for row in got)


def test_lists_of_ticks_are_read(name):
    readings = {"food;housing": "answer", "None of these": "answer", "food;rent": "invalid", "": "missing"}
    for options in ({}, {"long": "item,needs", "keep": "item"}):
        rows = [("needs", text) for text in readings]
        got = profile(name, {"item": "text", "needs": "text"}, rows, parse(TICKS), **options)
        assert {row["stored_value"]: row["read_as"] for row in got} == readings
