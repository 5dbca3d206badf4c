"""Calibration on simulated answers, and on answers with something wrong."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import rulescore
from rulescore.cli.main import main
from rulescore.errors import InputError
from rulescore.learning.irt.calibration import calibrate
from rulescore.learning.irt.estimation import ConvergenceError
from rulescore.learning.irt.likelihood import Grid, Likelihood, even_nodes
from rulescore.learning.irt.simulation import simulate
from support.interviews import interview
from support.traits import chances, dense_score, made_up

GROUPS = ["a=Q1,Q4,Q7,Q10", "b=Q2,Q5,Q8,Q11", "c=Q3,Q6,Q9,Q12"]


def sample(rows=600, **kind):
    return simulate(made_up(**kind), rows).to_pandas()


def notes(fitted):
    return {(note.item, note.kind) for note in fitted.notes}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("model", "kind"), [("graded", {}), ("gpcm", {"model": "PARTIAL CREDIT"}), ("bifactor", {"groups": 3, "items": 13})]
)
def test_parameters_are_recovered_with_mixed_categories_and_blanks(model, kind):
    rules = made_up(**kind)
    answers = simulate(rules, 20_000, blank=0.2)
    fitted = calibrate(answers, instrument=rules, model=model, groups=GROUPS * (model == "bifactor"))
    for true, found in zip(rules.program.traits[0].items, fitted.trait.items, strict=True):
        assert found.slope == pytest.approx(true.slope, rel=0.1)
        assert found.group_slope == pytest.approx(true.group_slope, abs=0.25)
        assert found.thresholds == pytest.approx(true.thresholds, abs=0.08)
    assert notes(fitted) == {("Q3", "reversed")}


@pytest.mark.parametrize(("graded", "groups"), [(True, [0, 0, 0, -1, 1, 1]), (False, [-1] * 6)])
def test_the_gradient_is_the_slope_of_the_likelihood(graded, groups):
    categories = sample(80, items=6).filter(like="Q").to_numpy() - 1
    categories[::3, 1] = -1
    likelihood = Likelihood(categories, graded, np.array(groups))
    free = np.column_stack([np.ones(6), np.array(groups) >= 0, likelihood.layout.used])
    parameters, grid = free * [1.3, 0.6, 1.5, 0.4, -0.3, -1.6], Grid(even_nodes(6, 0.3), even_nodes(6, 0.5))
    direction = free * np.random.default_rng(0).normal(size=free.shape) * 1e-4
    rise = likelihood(parameters + direction, grid)[0] - likelihood(parameters - direction, grid)[0]
    assert np.vdot(likelihood(parameters, grid)[1], direction) == pytest.approx(rise / 2, rel=1e-4)


def test_the_likelihood_does_not_depend_on_where_posteriors_last_lay():
    categories, grid = sample(80, items=40).filter(like="Q").to_numpy() - 1, Grid(even_nodes(6, 0.1), np.zeros(1))
    used, fresh = (Likelihood(categories, True, np.full(40, -1)) for _ in range(2))
    parameters = np.column_stack([np.ones(40), np.zeros(40), used.layout.used]) * [3, 0, 1.5, 0.4, -0.3, -1.6]
    used(parameters, grid)
    parameters[:, 2:] += 9 * used.layout.used
    assert used(parameters, grid)[0] == pytest.approx(fresh(parameters, grid)[0], abs=1e-6)


@pytest.mark.parametrize("model", ["graded", "rasch", "gpcm"])
def test_reversing_an_items_codes_changes_no_score(model):
    answers = sample()
    turned = answers.assign(Q1=6 - answers["Q1"])
    before, after = (calibrate(table, "Q*", model=model) for table in (answers, turned))
    assert {("Q1", "reversed"), ("Q3", "reversed")} <= notes(after)
    scores = before.rules.score_table(answers)["trait"], after.rules.score_table(turned)["trait"]
    np.testing.assert_allclose(*scores, atol=0.002)


@pytest.mark.parametrize("model", ["graded", "gpcm", "rasch"])
@pytest.mark.parametrize("unused", [[1], [3], [5], [1, 2, 4]])
def test_an_unused_category_is_reported_and_still_scored(model, unused):
    answers = sample()
    answers["Q1"] = answers["Q1"].replace(unused, [{1: 3, 2: 3, 3: 2, 4: 5, 5: 4}[code] for code in unused])
    fitted = calibrate(answers, "Q*", model=model, scale="Q1=1..5")
    assert ("Q1", "unused") in notes(fitted)
    assert f"# nobody answered {', '.join(map(str, unused))}" in fitted.rules.text
    levels = np.linspace(-6, 6, 241)
    weights = np.exp(-0.5 * levels**2) / np.exp(-0.5 * levels**2).sum()
    expected = chances(fitted.trait, fitted.trait.items[0], levels * fitted.trait.prior_sd) @ weights * len(answers)
    assert expected[np.array(unused) - 1] == pytest.approx(0.5, abs=0.1)
    assert expected == pytest.approx(np.bincount(answers["Q1"], minlength=6)[1:], abs=8)
    scores = [fitted.rules.score({"Q1": code})["trait"] for code in range(1, 6)]
    assert scores == sorted(scores)


def test_a_blank_column_is_dropped():
    assert calibrate(sample().assign(Q9=np.nan), "Q*").summary()["dropped"] == ["Q9"]


@pytest.mark.parametrize("model", ["graded", "gpcm", "rasch"])
def test_items_from_0_to_100(model):
    random = np.random.default_rng(0)
    levels = random.normal(size=400)
    answers = pd.DataFrame(
        {name: (50 + 15 * levels + 10 * random.logistic(size=400)).clip(0, 100) // 1 for name in "abcd"}
    )
    fitted = calibrate(answers, "*", model=model, scale="0..100")
    assert {note.kind for note in fitted.notes} == {"unused"}
    assert fitted.rules.score_table(answers)["trait"].corr(answers.sum(axis=1)) > 0.98


def with_noise():
    return sample().assign(noise=np.random.default_rng(0).integers(1, 6, 600), same=2, rare=[1, 2] + [None] * 598)


@pytest.mark.parametrize("model", ["graded", "rasch"])
def test_weak_items_are_reported_or_dropped(model):
    items, answers = "Q*,noise,same,rare", with_noise()
    assert notes(calibrate(answers, items, model=model)) >= {
        ("noise", "weak"),
        ("same", "dropped"),
        ("rare", "dropped"),
    }
    fitted = calibrate(answers, items, model=model, min_loading=0.3)
    assert fitted.summary()["dropped"] == ["same", "rare", "noise"]
    assert "# noise dropped: its loading" in fitted.rules.text
    assert fitted.summary()["items"] == calibrate(answers, "Q*", model=model).summary()["items"]


def test_a_group_that_shrinks_is_dissolved():
    fitted = calibrate(sample(2000, groups=3, items=13).assign(same=1), "Q*,same", groups=[*GROUPS[:2], "c=Q3,Q6,same"])
    assert {("Q3", "ungrouped"), ("Q6", "ungrouped")} <= notes(fitted)
    assert fitted.summary()["likelihood_ratio"]["df"] == 8


def test_groups_with_no_factor_are_reported_and_add_nothing():
    fitted = calibrate(simulate(made_up(items=12), 500), "Q*", groups=["a=Q1..Q4", "b=Q5..Q8", "c=Q9..Q12"])
    assert any("ran away in a" in note.message for note in fitted.notes)
    assert fitted.summary()["likelihood_ratio"]["p"] > 0.05


def test_a_repeated_item_is_named_and_no_file_is_written(tmp_path):
    answers = sample()
    answers.assign(copy=answers["Q2"]).to_csv(tmp_path / "a.csv", index=False)
    done = run("calibrate", tmp_path / "a.csv", "--items", "Q*,copy", "-o", tmp_path / "a.rules", "--json")
    assert done.exit_code == 1
    assert "did not converge: the slope of Q2, copy" in done.stderr
    assert json.loads(done.stdout)["converged"] is False
    assert not (tmp_path / "a.rules").exists()


def test_running_out_of_cycles_is_an_error():
    with pytest.raises(ConvergenceError, match=r"parameters of Q\d.* were still moving"):
        calibrate(sample(), "Q*", max_cycles=2)


def test_booklets_need_an_item_in_common():
    answers = sample().astype(float)
    answers.loc[:299, "Q1":"Q4"] = answers.loc[300:, "Q6":"Q8"] = np.nan
    assert calibrate(answers, "Q*").summary()["n"] == 600
    with pytest.raises(InputError, match="nobody who answered Q6, Q7, Q8 answered any other"):
        calibrate(answers, "Q1..Q4,Q6..Q8")


def test_text_answers_need_an_order():
    answers = sample()[["Q2", "Q6"]].assign(Q1=sample()["Q1"].clip(upper=4))
    words = answers.replace({1: "never", 2: "rarely", 3: "often", 4: "always"})
    with pytest.raises(InputError, match="give their order"):
        calibrate(words, "Q*")
    fitted = calibrate(words, "Q*", scale="never, rarely, often, always")
    assert fitted.summary()["items"] == calibrate(answers, "Q*").summary()["items"]
    assert fitted.rules.explain({"Q1": "Often"})["trait"]["trace"][0]["answer"] == "often"


def test_an_instruments_alert_is_kept_and_asked():
    items = [f"PHQ{number}" for number in range(1, 10)]
    bank = pd.DataFrame({"item": items, "a": [2.5] * 8 + [0.9], "b1": 0, "b2": 1, "b3": 2})
    answers = simulate(calibrate(parameters=bank, model="graded").rules, 500)
    rules = calibrate(answers, items, instrument="phq9", max_questions=2).rules
    assert "Not at all" in rules.text
    assert rules.next_item({"PHQ1": 0, "PHQ2": 0}) == "PHQ9"
    by_wording = answers.rename_columns({"PHQ1": rules.program.inputs[0].wording})
    assert "wording: PHQ1" in calibrate(by_wording, instrument="phq9", items=items).notes[0].message
    extended = calibrate(answers, items, extend="phq9", max_questions=2)
    assert "still asks PHQ1" in extended.notes[-1].message


GATED = (
    "ITEM Q1, Q2, Q3, Q4, Q5, Q6, Q7: 0..3\nASK Q1, Q2\nASK Q3..Q5 WHEN Q1 + Q2 >= 3 OTHERWISE 0\n"
    "SCORE total = SUM(Q1..Q7)\n"
)


def gated_sample(fill):
    bank = pd.DataFrame({"item": [f"Q{number}" for number in range(1, 8)], "a": 2, "b1": -1, "b2": 0.2, "b3": 1.3})
    rows = simulate(calibrate(parameters=bank, model="graded").rules, 2000).to_pandas().filter(regex="^Q")
    rows.loc[rows.Q1 + rows.Q2 < 3, "Q3":"Q5"] = fill
    return rows


@pytest.mark.parametrize("alert", ["", "ALERT risk IF Q4 >= 2 # allow: passed-over\n"])
def test_a_gated_test_scores_only_the_answers_that_the_full_form_would_get(alert):
    full, rows = rulescore.parse(GATED + alert), gated_sample(np.nan)
    found = calibrate(rows, instrument=full, until_se=0.45)
    assert found.summary()["dropped"] == ["Q4"] * bool(alert)
    for row in rows[:60].fillna(3).astype(int).to_dict("records"):
        (asked, results), (allowed, expected) = interview(found.rules, row), interview(full, row)
        assert set(asked) <= set(allowed) and results.get("risk") == expected.get("risk")
        dense = dense_score(found.trait, {item: row[item] for item in asked})
        assert (results["trait"], results["trait_se"]) == pytest.approx(dense, abs=1e-4)
        assert results["status"] == "complete"


def test_values_that_skip_logic_filled_into_a_table_are_not_fitted():
    found = calibrate(gated_sample(0), instrument=rulescore.parse(GATED))
    assert [item.slope for item in found.trait.items] == pytest.approx([2] * 7, abs=0.35)


def test_an_extended_file_keeps_its_filled_values_out_of_the_trait():
    full, rows = rulescore.parse(GATED), gated_sample(np.nan)
    found = calibrate(rows, "Q1..Q7", extend=full)
    assert found.summary()["dropped"] == ["Q3", "Q4", "Q5"]
    assert found.rules.score({"Q1": 1, "Q2": 0, "Q6": 1, "Q7": 1})["total"] == 3
    with pytest.raises(InputError, match="--instrument in place of --extend"):
        calibrate(rows, "Q1..Q5", extend=full)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        ("Q1,Q2", {}, "needs 3 items and has 2"),
        ((), {}, "--items"),
        ("Q*,id", {}, "ordered whole-number answers, unlike id"),
        ("Q*,true_level", {}, "unlike true_level"),
        ("Q*", {"model": "bifactor"}, "goes with --group"),
        ("Q*", {"model": "rasch", "groups": "a=Q1..Q3"}, "goes with --group"),
        ("Q*", {"groups": "a=Q1,Q2"}, "only 2 of the 3"),
        ("Q*", {"groups": "a=Q*"}, "one group of all"),
        ("Q*", {"groups": "Q1..Q3"}, "NAME=ITEMS"),
        ("Q*", {"groups": "a=Q1,Q2,id"}, "--items has no column id"),
        ("Q*", {"groups": ["a=Q1..Q3", "b=Q3..Q6"]}, "Q3 is in the groups a and b"),
        ("Q*", {"min_loading": 0.99}, "needs 3 items and has 0"),
        ("Q*", {"min_loading": float("nan")}, "--min-loading"),
        ("Q*", {"until_se": float("nan")}, "standard error"),
        ("Q*", {"needs": 5, "max_questions": 4}, "ask more or need fewer"),
        ("Q*", {"name": "q1"}, "the name q1 is taken"),
        ("Q*", {"name": "status"}, "the name status is taken"),
        ("Q*", {"scale": "0..3"}, "fit 1..4, not the declared 0..3"),
        ("Q*", {"where": "id < 0"}, "no rows|no row"),
        (
            "Q*",
            {"instrument": rulescore.parse("ITEM Q1: 1..4 SCORE s = Q1")},
            "Q1: 5 is outside the instrument",
        ),
    ],
)
def test_faults_are_named(items, options, message):
    with pytest.raises(InputError, match=message):
        calibrate(sample(200), items, **options)


def test_the_commands(tmp_path):
    true, data, fitted = (tmp_path / name for name in ("true.rules", "data.csv", "fitted.rules"))
    made_up().save(true)
    assert run("simulate", true, "--rows", 400, "--blank", 0.1, "-o", data).exit_code == 0
    assert run("simulate", true, "--rows", 400, "--blank", 0.1).stdout == data.read_text()
    done = run("calibrate", data, "--items", "Q1..Q8", "--until-se", 0.35, "--max-questions", 5, "-o", fitted, "--json")
    assert json.loads(done.stdout)["converged"] is True
    assert "warning: Q3: reversed" in done.stderr
    assert "CHOOSE BY INFORMATION UNTIL SE < 0.35 OR 5 ASKED" in fitted.read_text()
    assert not rulescore.load(fitted).warnings
    printed = run("calibrate", data, "--items", "Q1..Q8", "--until-se", 0.35, "--max-questions", 5)
    assert printed.stdout == fitted.read_text()
    assert "Loading" in printed.stderr
    assert "would be overwritten" in run("calibrate", data, "--items", "Q*", "-o", data).stderr
    assert "would be overwritten" in run("simulate", true, "-o", true).stderr
    assert run("calibrate").exit_code == 2
