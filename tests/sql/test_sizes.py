"""Large files run, and a file past a dialect's limit is refused by name."""

import random

import pytest

from rulescore import parse
from rulescore.errors import InputError
from support.engines import LOCAL, disagreements, engine
from support.large_files import LARGE, large, long_sum


@pytest.mark.parametrize("name", LOCAL)
@pytest.mark.parametrize("file", LARGE)
def test_large_files_run(file, name):
    rules, answers, outcomes = large(file)
    for options in ({"storage": "VARCHAR(4)"}, {"storage": "integer", "numeric": True}, {"long": True})[
        : 2 if "rules" in file else 3
    ]:
        got = engine(name).score(rules.program, answers, **options)
        assert [row["outcome"] for row in got[:20]] == outcomes
        assert disagreements(answers, map(rules.score, answers), got) == []


def nested(depth):
    """Each kind of nesting that the language has."""
    number, condition = "a", "a > 0"
    for level in range(depth):
        number = ["MAX(b, {})", "ABS(b - {})", "MIN(9, a + {})", "COUNT(b < {})"][level % 4].format(number)
        condition = f"x {'<>'[level % 2]} {level} {['AND', 'OR'][level % 2]} ({condition})"
    return parse(f"ITEM a, b: 0..3 FIELD x: NUMBER SCORE s = {number} ALERT deep IF {condition}")


@pytest.mark.parametrize("name", LOCAL)
def test_deep_expressions_run_inside_a_view(name):
    """MySQL joins at most 61 tables, which its layers count as."""
    rules, database = nested(40), engine(name)
    answers = [{"a": a, "b": b, "x": x} for a in (None, 0, 3) for b in (None, 1) for x in (None, 0, 38.5)]
    assert disagreements(answers, map(rules.score, answers), database.score(rules.program, answers)) == []
    database.run(rules.compile("sql", dialect=name, view="deep"))
    assert len(database.query("SELECT * FROM (SELECT * FROM deep) inside")) == len(answers)
    database.run("DROP VIEW deep")


@pytest.mark.parametrize("name", LOCAL)
def test_the_deepest_decoding_runs_inside_a_view(name):
    rules = parse('ITEM a: 0 "été", 1 "Hiver" FIELD x, y: 0.0..9.0 SCORE s = a + x + y')
    options = {"keep": "id", "long": "item,number,words", "latest": "id", "codes": ["y:1.5=2,é=3"], "missing": 99}
    engine(name).run(rules.compile("sql", dialect=name, self_test=True, view="deep", **options))
    assert engine(name).query("SELECT * FROM deep") == []
    engine(name).run("DROP VIEW deep")


def doubling(count):
    names = [f"LET v{at + 1} = MAX(v{at}, b) - MIN(v{at}, 1)" for at in range(count)]
    return parse("\n".join(["ITEM v0, b: 0..3", *names, f"SCORE s = v{count}"]))


@pytest.mark.parametrize("name", LOCAL)
def test_names_that_double_do_not_blow_up_the_plan(name):
    rules, answers = doubling(40), [{"v0": 3, "b": 1}, {"v0": 0, "b": 2}, {"b": 0}]
    assert disagreements(answers, map(rules.score, answers), engine(name).score(rules.program, answers)) == []


@pytest.mark.parametrize("numeric", [False, True])
def test_a_fitted_tree_with_blanks_and_an_unbounded_field(numeric):
    """Large enough that DuckDB finds the possible outcomes from sets of leaves."""
    import pandas
    from sklearn.tree import DecisionTreeClassifier

    from rulescore import from_sklearn

    dice = random.Random(3)
    rows = [{"x": round(dice.uniform(-9, 9), 1)} | {n: dice.randrange(4) for n in "abcd"} for _ in range(2500)]
    bands = [["low", "middle", "high"][(sum(row.values()) > 3) + (sum(row.values()) > 9)] for row in rows]
    tree = DecisionTreeClassifier(random_state=0).fit(pandas.DataFrame(rows), bands)
    rules = from_sklearn(tree, pandas.DataFrame(rows), fields=["x"])
    assert len(rules.program.results[0].rules) > 127
    answers = rows[:50] + [
        {n: dice.choice([v] * 12 + [None] * 4 + [1.5]) for n, v in row.items()} for row in rows[:400]
    ]
    for name in LOCAL:
        got = engine(name).score(rules.program, answers, "real", numeric=numeric)
        assert [row["outcome"] for row in got[:50]] == list(tree.predict(pandas.DataFrame(rows[:50])))
        assert disagreements(answers, map(rules.score, answers), got) == []


def test_a_file_past_a_limit_is_refused_with_the_limit_named():
    with pytest.raises(InputError, match="MySQL allows at most 60 layers"):
        doubling(70).compile("sql", dialect="mysql")
    wide = parse(long_sum(1700)[0])
    [row] = engine("sqlite").score(
        wide.program, [{each.name: 1 for each in wide.program.inputs}], "integer", numeric=True
    )
    assert row["total"] == 1700
    with pytest.raises(InputError, match="PostgreSQL allows at most 1,600 columns"):
        wide.compile("sql", dialect="postgres")
    with pytest.raises(InputError, match="BigQuery allows at most 1,000,000 bytes"):
        wide.compile("sql", dialect="bigquery", missing=["x" * 1_000_000])
