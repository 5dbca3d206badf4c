import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from statsmodels.stats.proportion import proportions_ztest

from rulescore import parse
from rulescore.cli.main import main
from rulescore.errors import InputError
from rulescore.evaluation.describe import describe
from rulescore.responses.formats.reading import read_table
from rulescore.study.groups import read_groups
from support.needs import shared_data


def alpha(frame):
    return len(frame.columns) / (len(frame.columns) - 1) * (1 - frame.var().sum() / frame.sum(axis=1).var())


def test_figures_match_pandas_and_scipy():
    path = shared_data("nhanes_phq9.csv")
    arguments = ["describe", str(path), "--items", "DPQ*", "--missing", "7,9", "--by", "RIAGENDR", "--json"]
    found = json.loads(CliRunner().invoke(main, arguments).stdout)
    frame = pd.read_csv(path)
    items = frame.filter(like="DPQ").replace([7, 9], np.nan)
    complete = items.dropna()
    assert (found["n"], found["complete"], found["alpha"]) == (34_963, 31_191, pytest.approx(alpha(complete)))
    lacking = items.isna().sum(axis=1).value_counts()
    assert found["missing_items"] == lacking.rename(str).to_dict()
    low, high = 1 - (1 - alpha(complete)) * stats.f.isf([0.025, 0.975], 31_190, 31_190 * 8)
    assert found["alpha_interval"] == pytest.approx([low, high])
    for name, difference in zip(items, found["differences"], strict=False):
        item, rest = found["items"][name], complete.drop(columns=name)
        assert (item["missing"], item["endorsed"]) == (items[name].isna().sum(), (items[name] > 0).sum())
        assert (item["mean"], item["sd"]) == pytest.approx((items[name].mean(), items[name].std()))
        assert item["rest_r"] == pytest.approx(complete[name].corr(rest.sum(axis=1)))
        assert item["alpha_without"] == pytest.approx(alpha(rest))
        women, men = (items[name][sex == frame.RIAGENDR].dropna() for sex in (2, 1))
        z = proportions_ztest([(women > 0).sum(), (men > 0).sum()], [len(women), len(men)])
        assert tuple(difference["endorsement"].values()) == pytest.approx(z)
        assert tuple(difference["mean"].values()) == pytest.approx(tuple(stats.ttest_ind(women, men, equal_var=False)))


def test_endorsement_is_above_the_scales_lowest_answer():
    data = {"a": [1, 2, 3, 1], "b": [2, 2, 3, 3]}
    assert [item.endorsed for item in describe(data, "a,b").items.values()] == [2, 4]
    assert [item.endorsed for item in describe(data, "a,b", scale="0..3").items.values()] == [4, 4]
    assert [item.endorsed for item in describe(data, "a,b", endorsed_from=3).items.values()] == [1, 2]


def test_an_instrument_supplies_labels_and_missing_codes():
    rules = parse('ITEM a, b: 0 "No", 1 "Yes" MISSING 9  SCORE total = a + b')
    found = describe({"a": ["Yes", "no", "9", "maybe"], "b": [1, 0, 1, 1]}, instrument=rules)
    assert (found.items["a"].counts, found.items["a"].missing, found.invalid) == ({"0": 1, "1": 1}, 2, 1)


@pytest.mark.parametrize(
    "data", [{"a": [1]}, {"a": [None, None], "b": [1, 2]}, {"a": [1, 1], "b": [1, 1]}, {"a": [0, 1], "b": [1, 0]}]
)
def test_thin_data_has_no_alpha(data):
    found = describe(data | {"g": ["x", None][: len(data["a"])]}, list(data), by="g")
    assert found.alpha is None
    assert json.dumps(found.to_json(), allow_nan=False) and found.to_html()


def test_stray_codes_are_refused_unless_the_scale_has_them():
    data = {"a": [0, 1, 2, 3, 9], "b": [0, 1, 2, 3, 3]}
    with pytest.raises(InputError, match="a holds 9, .* --missing 9"):
        describe(data, "a,b")
    assert describe(data, "a,b", scale="0..10").items["a"].mean == 3


@pytest.mark.parametrize(
    "choice, sizes",
    [
        ("age", {"1 to 4": 4, "5 to 8": 4, "9 to 12": 4}),
        ("age:halves", {"1 to 6": 6, "7 to 12": 6}),
        ("age:3,10", {"under 3": 2, "3 to under 10": 7, "10 and over": 3}),
        ("age:each", {str(age): 1 for age in range(1, 13)}),
        ("Q: site", {"north": 8, "south": 4}),
    ],
)
def test_groups(choice, sizes):
    table = read_table({"age": [*range(1, 13), None], "Q: site": [*["north", "south", "north"] * 4, None]})
    groups = read_groups(table, choice).with_blank()
    assert {name: rows.sum() for name, rows in groups.items()} == sizes | {"(blank)": 1}


@pytest.mark.parametrize(
    "choice, message", [("id", "limit of 50 groups"), ("id:halves", "holds text"), ("n:9,2", "rising")]
)
def test_bad_groups_are_refused(choice, message):
    with pytest.raises(InputError, match=message):
        read_groups(read_table({"id": [f"p{n}" for n in range(60)], "n": list(range(60))}), choice)


def test_the_report_says_which_answers_endorse():
    rows = {"a": [1, 2, 3], "b": [2, 3, 3]}
    assert "endorsed by an answer above 1." in describe(rows, "a,b").to_html()
    assert describe(rows, "a,b", scale="0..3").endorsement == "an answer above 0"
    assert describe(rows, "a,b", endorsed_from=3).endorsement == "an answer of 3 or more"
