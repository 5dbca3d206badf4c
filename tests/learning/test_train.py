import json

import numpy as np
import pandas as pd
import pytest

from rulescore import load, parse
from rulescore.errors import InputError
from rulescore.learning.training import train
from support.learning import BANDS, ITEMS, outcomes, respondents, rule_lines, run
from support.needs import shared_data


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    respondents().to_csv("answers.csv", index=False)
    return "answers.csv"


def test_nhanes_needs_its_missing_codes(tmp_path):
    command = "train", shared_data("nhanes_phq9.csv"), "--items", "DPQ010..DPQ090", "--bands", BANDS
    stopped = run(*command, "-o", tmp_path / "short.rules")
    assert stopped.exit_code == 1 and "add --missing 7,9" in stopped.stderr and not list(tmp_path.iterdir())
    done = run(*command, "--missing", "7,9", "-o", tmp_path / "short.rules")
    answers = pd.read_csv(command[1]).filter(like="DPQ0").iloc[:, :9].replace([7, 9], np.nan).dropna(how="all")
    lowest, highest = (np.digitize(answers.fillna(end).sum(axis=1), [10, 20]) for end in (0, 3))
    assert done.exit_code == 0 and f"Used {(lowest == highest).sum():,} of 34,963 rows" in done.stderr
    rules = load(tmp_path / "short.rules")
    assert {(one.domain.low, one.domain.high) for one in rules.program.declared} == {(0, 3)}
    for answer, band in ((0, "minimal"), (3, "severe"), (9, None)):
        assert rules.score({f"DPQ0{number}0": answer for number in range(1, 10)})["outcome"] == band


@pytest.mark.parametrize("method", ["cart", "c45", "chaid", "logistic"])
def test_a_default_run_prints_rules_and_held_out_figures(answers, method):
    done = run(
        "train",
        answers,
        "--items",
        "PHQ*",
        "--fields",
        "age,sex",
        "--label",
        "diagnosis",
        "--method",
        method,
        "--folds",
        3,
    )
    rules = parse(done.stdout)
    assert "Held out (3-fold cross-validation): accuracy" in done.stderr and "Sensitivity" in done.stderr
    assert rules.score({**dict.fromkeys(ITEMS, 3), "age": 101, "sex": "male"})["outcome"] == "depressed"


def test_a_cut_starts_the_upper_band():
    rows = pd.DataFrame({"a": [0, 1, 2, 3] * 20})
    assert rule_lines(train(rows, items="a", bands="low,2,high").rules) == ["IF a < 2 THEN low", "IF a >= 2 THEN high"]


def test_dropped_rows_are_counted_by_reason():
    rows = respondents(100).astype(dict.fromkeys((*ITEMS, "age"), float))
    rows.loc[:1, ITEMS], rows.loc[2:4, "PHQ3"], rows.loc[4:8, "age"], rows.loc[9, "diagnosis"] = np.nan, 9, np.nan, None
    options = {"items": ITEMS, "fields": "age", "label": "diagnosis", "missing": "9", "where": "id <= 90", "folds": 0}
    assert train(rows, **options).dropped == {"left out by --where": 10, "with no item answered": 2, "with no label": 1}
    training = train(rows, method="logistic", **options)
    assert training.n == 80
    assert training.dropped == {
        "left out by --where": 10,
        "with no item answered": 2,
        "with an item missing": 3,
        "with a field missing": 4,
        "with no label": 1,
    }


def test_a_site_s_names_and_codes_stay_out_of_the_file():
    rows = respondents()
    stored = (rows[ITEMS] + 1).rename(columns={"PHQ2": "mood"})
    site = {"map": "PHQ2=mood", "codes": "items:1=0,2=1,3=2,4=3"}
    plain = train(rows, items=ITEMS, bands=BANDS, folds=0).rules
    assert train(stored, items=ITEMS, bands=BANDS, folds=0, **site).rules.text == plain.text
    site["codes"] = "frequency:1=0,2=1,3=2,4=3"
    assert rule_lines(train(stored, instrument="phq9", bands=BANDS, folds=0, **site).rules) == rule_lines(plain)


def test_a_short_form_keeps_the_self_harm_alert(answers):
    done = run("train", answers, "--instrument", "phq9", "--items", "PHQ1,PHQ2", "--label", "diagnosis", "--json")
    found = json.loads(done.stdout)
    rules = parse(found["rules"])
    assert "Feeling down, depressed, or hopeless" in rules.text
    assert rules.next_item({"PHQ1": 0, "PHQ2": 0}) == "PHQ9"
    assert rules.score({"PHQ1": 0, "PHQ2": 0, "PHQ9": 1})["self_harm"] is True
    assert 2 <= found["held_out"]["mean_questions"] <= 3 and found["n"] == 600


def test_an_instrument_alone_teaches_its_own_result_with_its_skip_logic():
    gated = parse("ITEM a, b: 0..3 ASK a ASK b WHEN a >= 1 OTHERWISE 0 DECIDE level IF a + b < 3 THEN low ELSE high")
    rows = pd.DataFrame([(a, b if a else None) for a in range(4) for b in range(4)] * 20, columns=["a", "b"])
    training = train(rows, instrument=gated)
    assert outcomes(training.rules, rows, "level") == outcomes(gated, rows, "level")
    assert training.n == 320 and training.rules.next_item({"a": 0}) is None


def test_a_code_outside_the_instrument_s_scale_stops_training():
    rows = respondents()
    rows.loc[:3, "PHQ4"] = [7, 9, 9, -1]
    with pytest.raises(InputError, match="add --missing=-1,7,9"):
        train(rows, instrument="phq9")
    assert train(rows, instrument="phq9", missing="-1,7,9", folds=0).n == 600


def test_holdout_figures_are_those_of_the_file():
    rows = respondents()
    training = train(rows, items=ITEMS, label="diagnosis", holdout=0.25)
    held = rows[~np.isnan(training.held_out.results)]
    assert len(held) == 150 and "Learnt from 450" in training.rules.text
    assert training.held_out.figures.accuracy == pytest.approx(
        (held.diagnosis == outcomes(training.rules, held)).mean()
    )


def test_selection_on_noise_does_not_look_good_when_held_out():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 4, (100, 40))).add_prefix("q").assign(y=np.arange(100) % 2)
    training = train(rows, items="q*", label="y", method="c45", select=True)
    assert (rows.y == outcomes(training.rules, rows)).mean() > 0.7
    assert training.held_out.figures.accuracy < 0.62


def test_a_numeric_label_gives_a_regression_tree_within_its_questions():
    rows = respondents().assign(total=lambda frame: frame[ITEMS].sum(axis=1))
    held_out = train(rows, items=ITEMS, fields="age", label="total", max_questions=2, folds=3).held_out
    assert held_out.most_questions == 2 and held_out.figures.r > 0.8


def test_nominal_codes_are_split_as_sets():
    rows = pd.DataFrame({"q": [0, 1] * 60, "site": [11, 12, 13] * 40}).assign(y=lambda frame: frame.site == 12)
    rules = train(rows, items="q", fields="site", nominal="site", label="y", folds=0).rules
    assert sorted(rule_lines(rules)) == ["IF site <> 12 THEN 0", "IF site = 12 THEN 1"]


def test_classes_that_differ_only_in_case_are_not_merged_silently():
    rows = pd.DataFrame({"q": [0, 1, 2, 3] * 9, "y": ["no", "Yes", "yes", "yes"] * 9})
    assert "'Yes' was read as 'yes'" in train(rows, items="q", label="y", folds=0).warnings[0]


@pytest.mark.parametrize("unit", [1e-12, 1e300])
def test_cart_splits_values_of_any_size(unit):
    rows = pd.DataFrame({"q": 0, "x": np.arange(1, 41) * unit, "y": ["low"] * 20 + ["high"] * 20})
    assert outcomes(train(rows, items="q", fields="x", label="y", folds=0).rules, rows) == list(rows.y)


@pytest.mark.parametrize("method", ["cart", "c45", "chaid", "logistic"])
def test_inputs_that_never_vary_and_a_class_of_one_row(method):
    rows = pd.DataFrame({"q": 1, "site": "here", "y": ["rare"] + ["usual"] * 39})
    training = train(rows, items="q", fields="site", label="y", method=method, select=True, folds=2)
    assert training.rules.score({})["outcome"] == "usual" and training.held_out.figures.accuracy == 39 / 40


def test_the_seed_decides_everything(answers):
    first, again, other = (
        run("train", answers, "--items", "PHQ*", "--bands", BANDS, "--holdout", 0.3, "--seed", seed).stdout
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_report_has_the_tree_and_escapes_labels(tmp_path):
    rows = respondents().replace({"diagnosis": {"well": "<b>well</b>"}})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    run(
        "train",
        tmp_path / "rows.csv",
        "--items",
        "PHQ*",
        "--label",
        "diagnosis",
        "--folds",
        2,
        "--report",
        tmp_path / "r.html",
    )
    page = (tmp_path / "r.html").read_text()
    assert 'class="tree"' in page and "&lt;b&gt;well" in page and "<b>well" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--items PHQ*", "say what to learn"),
        ("--label diagnosis", "name the items"),
        ("--items PHQ* --label diagnosis --bands a,1,b", "not both"),
        ("--items PHQ* --label PHQ9", "cannot be among --items"),
        ("--items PHQ* --label diagnose", "did you mean diagnosis"),
        ("--items PHQ* --fields PHQ1 --label diagnosis", "in both"),
        ("--items PHQ*,sex --bands a,1,b", "sex holds text"),
        ("--items PHQ* --label diagnosis --scale 0..2", "add --missing 3"),
        ("--items PHQ* --label diagnosis --missing 0,1,2,3", "no answer in PHQ1"),
        ("--items PHQ* --label diagnosis --where id=1", "too few complete rows"),
        ("--items PHQ* --label diagnosis --method c54", "did you mean c45"),
        ("--items PHQ* --label diagnosis --alpha 0.1", "--alpha is not a setting of cart"),
        ("--items PHQ* --label age --method c45", "learns classes"),
        ("--items PHQ* --label id --task classes", "over the limit of 50"),
        ("--items PHQ* --label diagnosis --folds 1", "at least 2"),
        ("--items PHQ* --label diagnosis --result PHQ1", "is taken"),
        ("--items PHQ* --label diagnosis -o answers.csv", "would be overwritten"),
        ("--items PHQ* --label diagnosis --map PHQ0=age --codes nothing:1=0", "not read here"),
        ("--instrument phq9 --items age", "none of --items is in the instrument"),
    ],
)
def test_a_fault_is_one_line(answers, options, message):
    done = run("train", answers, *options.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
