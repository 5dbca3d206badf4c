"""What no single row shows gives no result in SQL, as it gives none from a file."""

import random

import pytest

from rulescore import combine, load, parse
from rulescore.errors import InputError
from support import flowsheets
from support.engines import LOCAL, engine
from support.sql_queries import TICKS

pytestmark = [
    pytest.mark.parametrize("name", LOCAL),
    pytest.mark.filterwarnings("ignore::rulescore.errors.DataWarning"),
]
PHQ2, PHQ9 = load("phq2"), load("phq9")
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


def layouts(people, kind="text"):
    """The columns, rows and options of a wide table and of a long one."""
    names = [f"PHQ{at}" for at in range(1, len(people[0]) + 1)]
    cells = [[{"text": str}.get(kind, float if kind == "real" else int)(value) for value in own] for own in people]
    yield {"id": "integer"} | dict.fromkeys(names, kind), [(at, *own) for at, own in enumerate(cells)], {}
    rows = [(at, *pair) for at, own in enumerate(cells) for pair in zip(names, own, strict=True)]
    yield COLUMNS | {"value": kind}, rows, LONG


@pytest.mark.parametrize("kind", ["text", "integer", "real", "decimal"])
@pytest.mark.parametrize("people", [[(1, 2), (4, 1), (2, 4)], [(1, 3), (1, 2)] * 25], ids=["fours", "ones"])
def test_a_scale_stored_from_one_gives_no_result(name, kind, people):
    for columns, rows, options in layouts(people, kind):
        got = in_sql(name, PHQ2, columns, rows, why=True, numeric=kind == "integer", **options)
        assert {tuple(row.values())[1:] for row in got} == {(None, None, "invalid", None, "PHQ1,PHQ2")}
        with pytest.raises(InputError, match="shifted scale"):
            in_file(PHQ2, columns, rows, **options)
        mended = in_sql(name, PHQ2, columns, rows, codes="frequency:1=0,2=1,3=2,4=3", **options)
        assert [row["total"] for row in mended] == [sum(own) - 2 for own in people]


@pytest.mark.parametrize("kind", ["text", "real", "decimal"])
@pytest.mark.parametrize(
    "people", [[(1, 2)], [(3, 3), (2, 3), (1, 3)] * 9, [(1, 1)] * 60, [(1, 1)] * 30 + [(4, 1), (4, 4), (2, 0)]]
)
def test_a_small_or_severe_table_or_one_with_a_zero_is_scored(name, kind, people):
    for columns, rows, options in layouts(people, kind):
        got = in_sql(name, PHQ2, columns, rows, **options)
        assert [row["total"] for row in got] == [None if 4 in own else sum(own) for own in people]


def test_each_scale_and_each_field_is_judged_alone(name):
    rules = parse("ITEM a, b: 1..5 ITEM c: 0..3 FIELD man: 0..1 SCORE s = a + b SCORE t = c ALERT male IF man = 1")
    columns = dict.fromkeys(["id", "a", "b", "c", "man"], "integer")
    got = in_sql(name, rules, columns, [(1, 2, 4, 0, 1), (2, 0, 1, 1, 2), (3, 3, 0, 1, 2)])
    assert tuple(got[0].values()) == (1, None, 0, None, "invalid")
    rows = [(at, item, "1", man) for at, man in enumerate([1, 2, 2]) for item in "abc"]
    got = in_sql(name, rules, COLUMNS | {"man": "integer"}, rows, column="man=man", **LONG)
    assert tuple(got[0].values()) == (0, 2, 1, None, "invalid")


def test_a_longer_forms_names_give_no_result_unless_they_are_mapped(name):
    for size, total in ((13, 8), (15, None)):
        for columns, rows, options in layouts([[0] + [1] * (size - 1)]):
            assert in_sql(name, PHQ9, columns, rows, **options)[0]["total"] == total
            assert in_sql(name, PHQ9, columns, rows, map="PHQ1..PHQ9=PHQ1..PHQ9", **options)[0]["total"] == 8


@pytest.mark.parametrize("forms", [1, 19, 20])
def test_an_id_with_no_rows_among_many_forms_is_invalid_and_spares_other_instruments(name, forms):
    dice, both = random.Random(1), combine([PHQ9, load("gad2")])
    rows = [(at, str(item), dice.choice("0123")) for at in range(forms) for item in (*range(1, 10), 21, 22)]
    options = LONG | {"why": True}
    ids = {f"PHQ{at}": at for at in range(1, 10)} | {"GAD1": 21, "GAD2": 22}
    got = in_sql(name, both, COLUMNS, rows, map=ids | {"PHQ3": 33}, **options)
    expected = ("invalid", "PHQ3") if forms == 20 else ("complete", None)
    assert {(row["phq9_status"], row["invalid_inputs"]) for row in got} == {expected}
    assert {row["gad2_status"] for row in got} == {"complete"} and None not in [row["phq9_self_harm"] for row in got]
    got = in_sql(name, both, COLUMNS, rows, map=ids | {"PHQ3": "none", "GAD1": 8888, "GAD2": 9999}, **options)
    assert {(row["phq9_status"], row["gad2_status"]) for row in got} == {("complete", "incomplete")}


def test_an_item_that_few_are_asked_may_have_no_rows(name):
    rules = parse("ITEM a, b, c, d: 0..3\nASK a, b\nASK c, d WHEN a > 0 OTHERWISE 0\nSCORE total = a + b + c + d")
    rows = [(at, item, "0") for at in range(50) for item in "ab"]
    assert in_both(name, rules, COLUMNS, rows, **LONG) == [(at, 0) for at in range(50)]
    assert engine(name).query(rules.compile("sql", dialect=name, self_test=True, keep="id", map="c=none", **LONG)) == []


def test_spaces_and_case_in_an_id_count_as_they_do_in_a_file(name):
    rows = [(1, "phq1", "0"), (1, " PHQ2 ", "2"), (2, "Phq1 ", "1"), (2, "PHQ2", "0")]
    assert in_both(name, PHQ2, COLUMNS, rows, **LONG) == [(1, 2), (2, 1)]
    assert in_both(name, PHQ2, COLUMNS, rows, map=["PHQ1=Phq1", "PHQ2=PHQ2"], **LONG) == [(1, "incomplete"), (2, 1)]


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
