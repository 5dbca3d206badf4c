"""A questionnaire is scored whole, from its own rows alone, and alike in SQL and from a file."""

import random

import pytest

from rulescore import load, parse
from support import flowsheets
from support.engines import LOCAL, engine
from support.sql_queries import TICKS

pytestmark = [
    pytest.mark.parametrize("name", LOCAL),
    pytest.mark.filterwarnings("ignore::rulescore.errors.DataWarning"),
]
PHQ2 = load("phq2")
LONG = {"long": "item,value"}
COLUMNS = {"id": "integer", "item": "text", "value": "text"}


def in_sql(name, rules, columns, rows, **options):
    engine(name).load("answers", columns, rows)
    got = engine(name).query(rules.compile("sql", dialect=name, keep="id", **options))
    return sorted(got, key=lambda row: (row["id"], str(row.get("assessed_at"))))


def in_file(rules, columns, rows, **options):
    return rules.score_table([dict(zip(columns, row, strict=True)) for row in rows], keep="id", **options)


def in_both(name, rules, columns, rows, **options):
    """Each questionnaire's id, and its total or else its status."""
    got = [in_sql(name, rules, columns, rows, **options), in_file(rules, columns, rows, **options)]
    first, second = (
        [(row["id"], row["status"] if row["total"] is None else row["total"]) for row in own] for own in got
    )
    assert first == second
    return first


def test_a_result_does_not_depend_on_other_people(name):
    people = [(1, 3), (1, 2)] * 30 + [(4, 1), (2, 4)]
    got = in_sql(
        name, PHQ2, dict.fromkeys(["id", "PHQ1", "PHQ2"], "integer"), [(at, *own) for at, own in enumerate(people)]
    )
    assert [row["total"] for row in got] == [None if 4 in own else sum(own) for own in people]


def test_an_item_that_few_are_asked_may_have_no_rows(name):
    rules = parse("ITEM a, b, c, d: 0..3\nASK a, b\nASK c, d WHEN a > 0 OTHERWISE 0\nSCORE total = a + b + c + d")
    rows = [(at, item, "0") for at in range(50) for item in "ab"]
    assert in_both(name, rules, COLUMNS, rows, **LONG) == [(at, 0) for at in range(50)]
    assert engine(name).query(rules.compile("sql", dialect=name, self_test=True, keep="id", map="c=none", **LONG)) == []


def test_latest_joins_no_two_days_that_it_cannot_read(name):
    times = {("1/1/2025 9:59", "1/1/2025 10:00:30"): 1, ("1/1/2025", "1/20/2025"): "invalid", ("1/1/2025", None): 1}
    times |= {("01-JAN-25 09:00", "02-JAN-25 09:00"): "invalid", ("7", "9000"): 1}
    for pair, total in times.items():
        rows = [(1, "PHQ1", "0", pair[0]), (1, "PHQ2", "1", pair[1])]
        assert in_both(name, PHQ2, COLUMNS | {"at": "text"}, rows, latest="at", **LONG) == [(1, total)]


def test_a_date_in_where_takes_or_leaves_a_questionnaire_whole(name):
    rules = parse("ITEM a, b: 0..3 SCORE total = SUM(a, b) PRORATE UP TO 1 MISSING")
    days = {1: ("02-28 23:59", "03-01 00:01"), 2: ("03-31 23:59", "04-01 00:01"), 3: ("03-09 10:00", "03-09 10:01")}
    days[4] = "04-09 10:00", "04-09 10:01"
    rows = [(at, *pair, f"2025-{time}", 0) for at in days for *pair, time in zip("ab", "03", days[at], strict=True)]
    rows = [(*row, row[3]) for row in [*rows, (3, "b", "1", "2025-03-09 10:02", 1)]]
    columns = COLUMNS | {"at": "text", "voided": "integer", "filed": "text"}

    def taken(column, **options):
        where = f'{column} >= "2025-03-01" AND voided = 0 AND {column} <= "2025-03-31"'
        return in_both(name, rules, columns, rows, where=where, **LONG, **options)

    assert taken("at", when="at") == [(1, 3), (3, 3)]
    assert taken("filed", when="at") == taken("at") == [(1, "invalid"), (2, "invalid"), (3, 3)]


@pytest.mark.parametrize("latest", [None, "entered", "recorded"])
@pytest.mark.parametrize("when", [None, "recorded"])
def test_generated_ticks_and_dates_give_what_a_file_gives(name, when, latest):
    rules, dice = parse(flowsheets.RULES + TICKS), random.Random(2)
    ticks = ["food", "housing", "food", "housing", "food;housing", "None of these", "rent", ""]
    rows = flowsheets.flowsheet(seed=3, people=20)
    rows = [row | {"item": "needs", "value": dice.choice(ticks)} if row["item"] == "5" else row for row in rows]
    rows += [row | {"item": "needs", "value": dice.choice(ticks)} for row in dice.sample(rows, 60)]
    columns = dict.fromkeys(flowsheets.COLUMNS, "text") | {"visit": "integer", "entered": "integer"}
    engine(name).load("answers", columns, [tuple(row.values()) for row in rows])
    options = flowsheets.OPTIONS | {"map": flowsheets.OPTIONS["map"] | {"needs": "needs"}, "why": True}
    options |= {"when": when, "latest": latest}
    for where in (None, 'recorded BETWEEN "2024-02-29" AND "2024-03-01" AND value <> declined'):
        got = engine(name).query(rules.compile("sql", dialect=name, where=where, **options))
        assert flowsheets.in_order(got) == flowsheets.in_order(rules.score_table(rows, where=where, **options))
