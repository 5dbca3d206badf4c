"""Ticks, functions, branches that are not taken and 32-bit floats, on every local engine."""

import math

import pytest

from rulescore import parse
from support.engines import LOCAL, disagreements, engine
from support.sql_queries import CURVES, FORMS, TICK_BOXES, TICKS

pytestmark = pytest.mark.parametrize("name", LOCAL)
# For each stored text: the count of needs, the alert for housing, and the status.
LISTS = {
    **dict.fromkeys(["housing", " HOUSING ", "housing;housing;", "|housing"], (1, 1, "complete")),
    **dict.fromkeys(["food;housing", "Housing , food", "food|housing", "gas, water;housing"], (2, 1, "complete")),
    **dict.fromkeys(["gas, water", "food"], (1, 0, "complete")),
    "food,Gas, water,housing": (3, 1, "complete"),
    "none of these": (0, 0, "complete"),
    **dict.fromkeys(["", None, " "], (None, None, "incomplete")),
    **dict.fromkeys(["housing;rent", "housing,None of these", "gas;housing"], (None, 1, "invalid")),
    **dict.fromkeys(
        ["food;rent", "foodhousing", "rehousing", ";", "gas; water", "XhousingX", "1"], (None, None, "invalid")
    ),
}


def needs(name, columns, rows, **options):
    engine(name).load("answers", {"id": "integer"} | columns, rows)
    got = engine(name).query(parse(TICKS).compile("sql", dialect=name, keep="id", **options))
    return [(row["unmet"], row["homeless"], row["status"]) for row in sorted(got, key=lambda row: row["id"])]


def test_ticks_as_joined_text(name):
    assert needs(name, {"needs": "text"}, list(enumerate(LISTS))) == list(LISTS.values())
    rows = [(at, "needs", text) for at, text in enumerate(LISTS)]
    assert needs(name, {"item": "text", "value": "text"}, rows, long="item,value") == list(LISTS.values())


def test_a_label_with_a_comma_is_ticked_only_as_it_is_spelt(name):
    rules = parse('ITEM t: gas, water, biogas, "gas, water" TICK ANY SCORE n = COUNT(t)')
    counts = {"gas,water": 2, "gas ,  water": 2, "Gas, water;gas": 2, "biogas, water": 2, "water | gas, water ": 2}
    answers = [{"t": text} for text in counts]
    for got in (engine(name).score(rules.program, answers), map(rules.score, answers)):
        assert [row["n"] for row in got] == list(counts.values())


def test_ticks_may_have_any_space_around_them_and_any_spelling_of_a_code(name):
    rules = parse('ITEM t: 0 "No food", 1 "Bus", 10 "Rent", 12 "Gas" TICK ANY SCORE n = COUNT(t) ALERT gas IF t HAS 12')
    counts = {"12.0;1": 2, "bus,\t12": 2, "No food\r\n;\xa0Gas \n|10.00": 3, "00;+1;012": 3, "0.0,10": 2, "12,12.0": 1}
    counts |= dict.fromkeys(["bus.0;10", "no\tfood;1", "1;.0", "1;+", "1.0.0;10", "0bus;1", "1;100", "1;1 0", "1;1."])
    engine(name).load("answers", {"id": "integer", "t": "text"}, list(enumerate(counts)))
    got = sorted(engine(name).query(rules.compile("sql", dialect=name, keep="id")), key=lambda row: row["id"])
    assert [row["n"] for row in got] == list(counts.values())
    assert [row["gas"] for row in got] == [rules.score({"t": text})["gas"] for text in counts]


@pytest.mark.filterwarnings("ignore::rulescore.errors.DataWarning")
def test_latest_drops_corrected_ticks_and_never_guesses(name):
    forms = {  # Each row's text and time.
        (("food", 1), ("housing", 1)): (2, 1, "complete"),
        (("food", None), ("housing", None)): (2, 1, "complete"),
        (("food", 1), ("food", 2), ("housing", 2)): (2, 1, "complete"),
        (("food;housing", 1), ("food", 2)): (1, 0, "complete"),
        (("housing", 1), ("None of these", 2)): (0, 0, "complete"),
        (("None of these", 1), ("housing", 2)): (1, 1, "complete"),
        (("food;housing", 1), ("", 2)): (None, None, "incomplete"),
        (("", 1), ("food", 2)): (1, 0, "complete"),
        (("housing", 1), ("food", 2)): (None, 1, "invalid"),  # A second tick, or a correction.
        (("housing", 1), ("food", 1), ("food", 2)): (None, 1, "invalid"),
        (("rent", 1), ("food", 2)): (None, None, "invalid"),
        (("None of these", 1), ("housing", 1)): (None, 1, "invalid"),
    }
    rows = [(at, "needs", *row) for at, own in enumerate(forms) for row in own]
    columns, options = {"item": "text", "value": "text", "line": "integer"}, {"long": "item,value", "latest": "line"}
    assert needs(name, columns, rows, **options) == list(forms.values())
    frame = [dict(zip(["id", *columns], row, strict=True)) for row in rows]
    in_file = parse(TICKS).score_table(frame, keep="id", **options)
    assert [(row["unmet"], row["homeless"], row["status"]) for row in in_file] == list(forms.values())
    assert needs(name, columns, rows, long="item,value")[3] == (2, 1, "complete")


def test_ticks_as_a_column_each(name):
    boxes = {
        ("1", "Checked", None): (2, 1, "complete"),
        ("0", "0", "Unchecked"): (0, 0, "complete"),
        ("0", None, "0"): (None, None, "incomplete"),
        ("2", "1", "0"): (None, 1, "invalid"),
        ("2", "0", "0"): (None, None, "invalid"),
    }
    columns = dict.fromkeys(["q___food", "q___housing", "q___gas__water"], "text")
    assert needs(name, columns, [(at, *each) for at, each in enumerate(boxes)], map="needs=q___") == list(
        boxes.values()
    )
    rows = [(at, column, cell) for at, each in enumerate(boxes) for column, cell in zip(columns, each, strict=True)]
    got = needs(name, {"item": "text", "value": "text"}, rows, long="item,value", map="needs=q___")
    assert got == list(boxes.values())


@pytest.mark.parametrize(
    "options", [{}, FORMS["long timed"] | {"latest": "line"}, TICK_BOXES, TICK_BOXES | FORMS["long timed"]]
)
def test_the_self_test_covers_ticks(name, options):
    assert engine(name).query(parse(TICKS).compile("sql", dialect=name, self_test=True, **options)) == []


@pytest.mark.parametrize("numeric", [False, True])
def test_no_function_raises_in_a_branch_not_taken_or_on_an_invalid_value(name, numeric):
    values = [-5.0, -1.5, 0.0, 1e-100, 0.5, 1.0, 8.0, 1000.0, -9e9, None]
    answers = [{"x": x, "n": n} for x in values for n in (0, 3, -1, None)]

    def by_hand(x, n):
        positive = {"logs": math.log(x) + math.log10(x), "root": math.sqrt(x)} if x > 0 else {"logs": 0, "root": None}
        return positive | {
            "share": x / n if n else None,
            "power": (n + 1) ** 1.5,
            "steps": math.floor(x) + math.ceil(x),
        }

    expected = [by_hand(x, n) if x is not None and x > -9 and n in (0, 3) else {} for x, n in map(dict.values, answers)]
    rules = parse(CURVES)
    got = engine(name).score(rules.program, answers, "real", numeric=numeric)
    assert disagreements(answers, expected, got) == []
    assert disagreements(answers, map(rules.score, answers), got) == []


@pytest.mark.parametrize("numeric", [False, True])
def test_a_32_bit_float_is_its_shortest_decimal_and_a_double_is_itself(name, numeric):
    rules = parse("FIELD x: 0.0..9999.0 ALERT at IF x = 5.7 OR x = 1234.567 OR x = 0.12345678 OR x = 0")
    single = {"postgres": "REAL"}.get(name, "FLOAT")
    answers = [{"x": x} for x in (5.7, 1234.567, 0.12345678, 0.0, 5.71)]
    got = engine(name).score(rules.program, answers, single, numeric=numeric)
    assert [row["at"] for row in got] == [True, True, True, True, False]
    [row] = engine(name).score(rules.program, [{"x": 5.699999809265137}], "real", numeric=numeric)
    assert row["at"] is False


def test_every_row_of_a_long_rising_table_is_found(name):
    rules = parse(
        "ITEM a, b: 0..99\nLET raw = a + b\nSCORE t BY raw\n" + "".join(f"  {k}: {k * k}\n" for k in range(199))
    )
    answers = [{"a": raw // 2, "b": raw - raw // 2} for raw in range(199)]
    assert [row["t"] for row in engine(name).score(rules.program, answers)] == [raw * raw for raw in range(199)]


def test_a_table_of_a_thousand_rows(name):
    rules = parse(
        "ITEM a, b: 0..499\nLET raw = a + b\nSCORE t BY raw\n" + "".join(f"  {k}: {k * 7 % 1000}\n" for k in range(999))
    )
    answers = [{"a": 0, "b": 0}, {"a": 400, "b": 31}, {"a": 499, "b": 499}, {"a": 3}]
    assert [row["t"] for row in engine(name).score(rules.program, answers)] == [0, 17, 986, None]
