"""Short forms for several results, for people who skip, and for forms with skip logic."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

import rulescore
from rulescore import InputError, parse, shorten
from rulescore.learning.shortening.search import ordering, population
from support.interviews import as_table, everybody, graded_answers, interview
from support.learning import run
from support.needs import shared_data


@pytest.fixture(autouse=True)
def smaller_search(monkeypatch):
    monkeypatch.setattr(population, "MOST_CHAINS", 5000)
    monkeypatch.setattr(ordering, "STAGES_TO_TRY", 200)


def blanked(frame, share=0.03):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def scale(name, letter, items=6, blanks=" PRORATE UP TO 2 MISSING"):
    return (
        f"ITEM {', '.join(f'{letter}{at + 1}' for at in range(items))}: 0..3\n"
        f"LET {letter}_total = SUM({letter}1..{letter}{items}){blanks}\nDECIDE {name}: low, middle, high\n"
        f"IF {letter}_total < 4 THEN low\nELSE IF {letter}_total < 10 THEN middle\nELSE high\n"
    )


TWELVE = graded_answers(12, 1600)[0]
TWO_SCALES = pd.DataFrame(as_table(TWELVE[:, ::2], "A") | as_table(TWELVE[:, 1::2], "B"))
BOTH = parse(scale("mood", "A") + scale("worry", "B"))
RESULTS = ["mood", "worry"]


def test_several_results_share_one_budget_and_the_figures_are_the_files():
    found = shorten(BOTH, TWO_SCALES, result=RESULTS, questions=4)
    assert "_hint" in found.rules.text and not found.rules.warnings
    rows = records(TWO_SCALES)
    played = [interview(found.rules, row) for row in rows]
    right = np.array(
        [[ours[name] == BOTH.score(row)[name] for name in RESULTS] for row, (_, ours) in zip(rows, played, strict=True)]
    )
    lengths, held, figures = np.array([len(asked) for asked, _ in played]), found.held_out, found.figures
    assert 3.7 < np.delete(lengths, held).mean() <= 4 and figures.mean_questions == pytest.approx(lengths[held].mean())
    assert [figures.results[name].error.count for name in RESULTS] == (~right[held]).sum(axis=0).tolist()
    assert figures.error.value == pytest.approx(1 - right[held].mean())
    assert figures.all_right.count == right[held].all(axis=1).sum()
    alone = [shorten(BOTH, TWO_SCALES, result=name, questions=2).rules for name in RESULTS]
    apart = np.mean(
        [
            short.score(row)[name] == BOTH.score(row)[name]
            for short, name in zip(alone, RESULTS, strict=True)
            for row in rows
        ]
    )
    assert right.mean() > apart


@pytest.mark.parametrize("trade", [{"max_questions": 5}, {"fixed": 5}, {"exact": True}, {"max_error": 0.05}], ids=str)
def test_every_trade_holds_for_several_results(trade):
    found = shorten(BOTH, TWO_SCALES, result=RESULTS, **trade)
    assert found.figures.max_questions <= (5 if {"fixed", "max_questions"} & trade.keys() else 12)
    assert found.figures.mean_questions == 5 if "fixed" in trade else found.figures.mean_questions < 11
    limit = 0 if "exact" in trade else trade.get("max_error", 0.3)
    assert all(each.error.value <= limit for each in found.figures.results.values())


def test_results_that_share_items_and_an_alert_count_each_question_once():
    full = parse(BOTH.text + "DECIDE both\nIF A_total + B_total < 12 THEN well\nELSE ill\nALERT risk IF B6 >= 2\n")
    found = shorten(full, TWO_SCALES, result=[*RESULTS, "both"], questions=6)
    training = records(TWO_SCALES.drop(found.held_out))
    assert 5.4 < np.mean([len(interview(found.rules, row)[0]) for row in training]) <= 6
    assert found.alerts["risk"].value == 1


@pytest.mark.parametrize("blanks", ["", " PRORATE UP TO 2 MISSING"])
def test_a_result_that_is_left_open_does_not_take_a_later_one_with_it(blanks):
    full = parse(scale("mood", "A", blanks=blanks) + scale("worry", "B", blanks=blanks))
    short = shorten(full, TWO_SCALES, result=RESULTS, questions=4).rules
    assert "_rank" in short.text
    for row in records(blanked(TWO_SCALES[:300], 0.3)):
        expected, given = full.score(row), interview(short, row)[1]
        assert given == short.score(row)
        assert all(given[name] is not None for name in RESULTS if expected[name] is not None)


def test_a_floor_can_name_its_result():
    found = shorten(BOTH, TWO_SCALES, result=RESULTS, questions=4, sensitivity="worry.middle+=0.95")
    rates = [each.rates.get("sensitivity for middle or high") for each in found.figures.results.values()]
    assert rates[0] is None and rates[1].value >= 0.93
    with pytest.raises(InputError, match="no result has the outcome midle"):
        shorten(BOTH, TWO_SCALES, result=RESULTS, sensitivity="midle=0.9")


def test_combined_files_are_refused():
    with pytest.raises(InputError, match="write their scales in one"):
        shorten(rulescore.combine(["gad7", "phq9"]), exact=True)


def test_the_command_takes_several_results_weights_clusters_and_groups(tmp_path):
    rows = TWO_SCALES.assign(person=np.arange(1600) // 4, w=1 + np.arange(1600) % 3, sex=np.arange(1600) % 5 < 2)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    BOTH.save(tmp_path / "both.rules")
    options = "--result mood --result worry --weight w --cluster person --by sex --json --plot"
    found = json.loads(
        run("shorten", tmp_path / "both.rules", tmp_path / "rows.csv", *options.split(), tmp_path / "p.html").stdout
    )
    assert set(found["results"]) == set(RESULTS) and len(found["comparison"]["shorten"]) > 5
    assert sum(group["n"] for group in found["subgroups"][0]["groups"].values()) == 400
    page = (tmp_path / "p.html").read_text()
    assert "rows.csv" in page and str(tmp_path) not in page and "Difference (95% interval)" in page


def test_weighted_clustered_and_subgroup_figures_by_a_separate_count():
    rows = TWO_SCALES.assign(person=np.arange(1600) // 4, w=1 + 4 * (TWO_SCALES.A1 > 1), site=np.arange(1600) % 5 < 2)
    found = shorten(BOTH, rows, questions=2.5, weight="w", cluster="person", by="site")
    held = rows.index.isin(found.held_out)
    assert set(rows.person[held]).isdisjoint(rows.person[~held])
    played = [interview(found.rules, row) for row in records(rows)]
    lengths = np.array([len(asked) for asked, _ in played])
    wrong = np.array(
        [ours["mood"] != BOTH.score(row)["mood"] for row, (_, ours) in zip(records(rows), played, strict=True)]
    )
    assert 2.2 < np.average(lengths[~held], weights=rows.w[~held]) <= 2.5
    assert found.figures.error.value == pytest.approx(np.average(wrong[held], weights=rows.w[held]))
    smaller, larger = (np.average(~wrong[part], weights=rows.w[part]) for part in (held & rows.site, held & ~rows.site))
    difference = found.subgroups[0].differences[0]
    assert (difference.figure, difference.value) == ("Accuracy", pytest.approx(smaller - larger))
    assert difference.interval[0] < difference.value < difference.interval[1]


SIX = TWO_SCALES.filter(like="A")
CONVENTIONS = {
    "none": "",
    "prorated": " PRORATE UP TO 2 MISSING",
    "counted": " COUNTING UP TO 2 MISSING AS 0",
    "withheld": " COUNTING UP TO 3 MISSING AS 0 ONLY IF ANSWERED(A1..A6) >= 5",
}


@pytest.mark.parametrize("blanks", CONVENTIONS)
@pytest.mark.parametrize("trade", [{"questions": 3}, {"exact": True}], ids=str)
def test_whoever_gets_a_result_from_the_full_form_gets_one_from_the_short(blanks, trade):
    full = parse(scale("mood", "A", blanks=CONVENTIONS[blanks]))
    short = shorten(full, SIX, **trade).rules
    for row in records(blanked(SIX[:400], 0.2)):
        expected, given = full.score(row)["mood"], interview(short, row)[1]["mood"]
        assert given == short.score(row)["mood"]
        assert expected is None or (given == expected if "exact" in trade else given is not None)
    assert interview(short, dict.fromkeys(SIX))[1]["mood"] is None


def test_a_form_that_never_fills_a_blank_stops_only_where_any_answer_would_stop_alike():
    full = parse(scale("mood", "A", blanks=""))
    short = shorten(full, SIX, questions=3).rules
    for at, row in enumerate(records(SIX[:300])):
        skipped = f"A{at % 6 + 1}"
        if outcome := short.score(row | {skipped: None})["mood"]:
            assert outcome in {short.score(row | {skipped: answer})["mood"] for answer in range(4)}


@pytest.mark.parametrize("trade", [{"max_questions": 4}, {"fixed": 4}, {"label": "ill", "questions": 3}], ids=str)
def test_a_form_that_cannot_go_on_prorates_what_it_has(trade):
    full = parse(scale("mood", "A"))
    short = shorten(full, SIX.assign(ill=TWO_SCALES.B1 + TWO_SCALES.B2 > 2), **trade).rules
    for answer, skipped in itertools.product((0, 3), itertools.combinations(SIX, 2)):
        whole = dict.fromkeys(SIX, answer)
        assert interview(short, whole | dict.fromkeys(skipped))[1] == interview(short, whole)[1]


@pytest.mark.parametrize("blanks", ["none", "prorated"])
def test_rows_with_blanks_are_learnt_from_and_count_in_the_budget(blanks):
    full, rows = parse(scale("mood", "A", blanks=CONVENTIONS[blanks])), blanked(SIX, 0.08)
    found = shorten(full, rows, questions=3)
    assert found.left_out == (rows.isna().sum(axis=1) > 3).sum()
    assert 2.7 < np.mean([len(interview(found.rules, row)[0]) for row in records(rows.drop(found.held_out))]) < 3.06
    held = records(rows.iloc[found.held_out])
    unscored = [sum(interview(rules, row)[1]["mood"] is None for row in held) for rules in (found.rules, full)]
    assert [found.figures.no_result.count, found.figures.full_no_result] == unscored and unscored[0] <= unscored[1]


def test_nhanes_cases_who_skipped_an_item_are_found():
    rows = pd.read_csv(shared_data("nhanes_phq9.csv")).filter(like="DPQ0").iloc[:, :9].replace([7, 9], np.nan)
    rows.columns = [f"PHQ{item}" for item in range(1, 10)]
    short = shorten("phq9", rows, result="total", bands="other,10,case", questions=3.5).rules
    skippers = rows[rows.isna().sum(axis=1).between(1, 2)]
    called = [interview(short, row)[1]["outcome"] for row in records(skippers[skippers.mean(axis=1) * 9 >= 10])]
    assert len(called) == 41 and None not in called and called.count("case") >= 39


FIVE = pd.DataFrame(as_table(graded_answers(5, 800)[0]))
BANDS = "DECIDE band: low, middle, high\nIF total < 4 THEN low\nELSE IF total < 9 THEN middle\nELSE high\n"
ITEMS = "ITEM Q1, Q2, Q3, Q4, Q5: 0..3\n"
GATED = {
    "one gate": ITEMS + "ASK Q1\nASK Q2..Q5 WHEN Q1 > 0 OTHERWISE 0\nSCORE total = SUM(Q1..Q5)\n" + BANDS,
    "prorated, with an alert": ITEMS + "ASK Q1\nASK Q2..Q5 WHEN Q1 > 0 OTHERWISE 0\n"
    "SCORE total = SUM(Q1..Q5) PRORATE UP TO 1 MISSING\n" + BANDS + "ALERT risk IF Q5 >= 2\n",
    "nested gates": ITEMS + "ASK Q1\nASK Q2 WHEN Q1 > 0 OTHERWISE 0\nASK Q3, Q4 WHEN Q1 + Q2 > 1 OTHERWISE 1\n"
    "SCORE total = SUM(Q1..Q5)\n" + BANDS,
    "a gate outside the sum": ITEMS + "ASK Q1\nASK Q3..Q5 WHEN Q1 > 0 OTHERWISE 0\nLET total = SUM(Q2..Q5)\n" + BANDS,
    "no sum alone": ITEMS + "ASK Q1\nASK Q2..Q5 WHEN Q1 > 0 OTHERWISE 0\n"
    "DECIDE band\nIF SUM(Q1..Q5) >= 6 AND Q2 >= 2 THEN case\nELSE other\n",
    "words for each group": ITEMS + 'ASK Q1..Q3 SAY "Last week"\nASK Q4, Q5 SAY "Ever"\n'
    "SCORE total = SUM(Q1..Q5) PRORATE UP TO 1 MISSING\n" + BANDS,
}


@pytest.mark.parametrize("name", GATED)
@pytest.mark.parametrize("trade", [{"questions": 2.7}, {"exact": True}, {"fixed": 3}], ids=str)
def test_skip_logic_is_kept_and_the_form_is_still_short(name, trade):
    full = parse(GATED[name])
    found = shorten(full, None if "exact" in trade else FIVE, **trade)
    for respondent in everybody(full)[::3]:
        (asked, results), (allowed, expected) = interview(found.rules, respondent), interview(full, respondent)
        assert set(asked) <= set(allowed) | {"Q2", "Q5"}.difference(
            item.name for ask in full.program.asks for item in ask.items
        )
        assert results["band"] == expected["band"] if "exact" in trade else results["band"] is not None
        assert results.get("risk") == expected.get("risk")
        assert results == found.rules.score({item: respondent[item] for item in allowed + asked})
    said, kept = (
        {item.name: ask.say for ask in rules.program.asks for item in ask.items} for rules in (full, found.rules)
    )
    usual = found.rules.program.metadata.get("INSTRUCTIONS")
    assert all((kept.get(item.name) or usual) == said.get(item.name) for item in found.rules.program.inputs)
    if "questions" in trade:
        lengths = [len(interview(found.rules, row)[0]) for row in records(FIVE.drop(found.held_out))]
        assert np.mean(lengths) <= 2.7 and found.figures.error.value < 0.12


ADDITIONS = {
    "reversal": "LET total = SUM(Q1..Q3, REVERSED(Q4..Q5)) PRORATE UP TO 1 MISSING\n",
    "counted runs": "LET total = 2 * COUNT(Q1..Q5 >= 2)\n",
    "a named condition": "LET often = Q1 >= 2\nLET total = 3 * COUNT(often) + SUM(Q2..Q5)\n",
    "a conditional term": "LET first = IF Q1 >= 2 THEN 4 ELSE Q1\nLET total = first + SUM(Q2..Q5)\n",
    "a conditional sum": "LET total = IF Q1 = 0 THEN 0 ELSE SUM(Q2..Q5)\n",
    "a table of one item": "LET first BY Q1\n  0: 2\n  1..2: 0\n  3: 5\nLET total = SUM(first, Q2..Q5)\n",
    "a table of the sum": 'LET raw = SUM(Q1..Q5)\nSCORE total "T" BY raw\n  0..2: 1.5\n  3..7: 6\n  >= 8: 12\n',
    "a curve": "LET total = FLOOR(3 * SQRT(SUM(Q1..Q5)))\n",
    "terms counted from one": "LET total = SUM(Q1 + 1, Q2 + 1, Q3 + 1, Q4 + 1) COUNTING UP TO 2 MISSING AS 1\n",
    "whom it is for": "SCORE total = SUM(Q2..Q5) ONLY IF Q1 < 3\n",
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_a_sum_is_read_however_it_is_written(name):
    full = parse(ITEMS + ADDITIONS[name] + BANDS)
    exact, found = shorten(full, result="band", exact=True).rules, shorten(full, FIVE, result="band", questions=3.5)
    for respondent in everybody(full)[::3]:
        expected = full.score(respondent)["band"]
        assert interview(exact, respondent)[1]["band"] == expected
        assert (interview(found.rules, respondent)[1]["band"] is None) == (expected is None)
    assert found.figures.error.value < 0.1 and found.figures.mean_questions < 3.8


def test_points_captions_and_advice_are_kept():
    full = parse(
        "ITEM Q1, Q2, Q3: 0 POINTS 100, 1 POINTS 75, 2 POINTS 25, 3 POINTS 0\n"
        "ITEM Q4, Q5: 0 POINTS 100, 1 POINTS 50, 2 POINTS 50, 3 POINTS 0\n"
        'SCORE health = MEAN(POINTS(Q1..Q5)) PRORATE UP TO 2 MISSING\nDECIDE band "Health": good, poor SAY "Do call."\n'
        "IF health >= 60 THEN good\nELSE poor\n"
    )
    found = shorten(full, FIVE, questions=2.5)
    [band] = found.rules.program.results
    assert (band.caption, band.says) == ("Health", {1: "Do call."})
    assert "POINTS(Q" in found.rules.text and found.figures.error.value < 0.08


def test_ticks_are_kept_for_an_alert_and_can_be_summed():
    full = parse(
        ITEMS + "ITEM needs: food, housing TICK ANY\nLET total = SUM(Q1..Q5) + COUNT(needs)\n"
        + BANDS + "ALERT homeless IF needs HAS housing\n"
    )  # fmt: skip
    rows = FIVE.assign(needs=np.array(["food", "food;housing", "housing"])[np.arange(800) % 3])
    for short in (shorten(full, rows, exact=True).rules, rulescore.train(rows, instrument=full, folds=2).rules):
        for answer, ticks in itertools.product((0, 3), ([], ["housing"])):
            respondent = dict.fromkeys(FIVE, answer) | {"needs": ticks}
            given = {}
            while item := short.next_item(given):
                given[item] = respondent[item]
            assert short.score(given) == full.score(respondent)


NINE = as_table(graded_answers(9, 6000)[0], "PHQ")
THREE_BANDS = {"result": "total", "bands": "minimal,10,moderate,20,severe", "questions": 2.5, "holdout": 0.5}


def test_a_floor_for_a_band_or_worse_does_not_cost_the_worst_band():
    plain, floored = (
        shorten("phq9", NINE, sensitivity=floor, **THREE_BANDS).figures for floor in (None, "moderate+=0.97")
    )
    found = [np.array(each.confusion)[1:] for each in (plain, floored)]
    assert found[0][:, 1:].sum() / found[0].sum() < 0.95 < found[1][:, 1:].sum() / found[1].sum()
    assert floored.sensitivity["severe"].value > plain.sensitivity["severe"].value - 0.05


def test_a_floor_for_one_band_does_not_cost_the_worst_band():
    trade = THREE_BANDS | {"questions": 3.5}
    plain, floored = (shorten("phq9", NINE, sensitivity=floor, **trade).figures for floor in (None, "moderate=0.95"))
    assert floored.sensitivity["moderate"].value > 0.94 > plain.sensitivity["moderate"].value
    assert floored.sensitivity["minimal"].value > 0.5
    assert floored.sensitivity["severe"].value > plain.sensitivity["severe"].value - 0.05
    with pytest.raises(InputError, match=r"worse cases milder.*moderate\+=0.95"):
        shorten("phq9", NINE, sensitivity="moderate=0.95", **trade | {"questions": 1.5})


def test_two_outcomes_get_their_rates_by_name():
    found = shorten("phq9", NINE, result="total", bands="other,10,case", fixed=3)
    (tn, fp), (fn, tp) = found.figures.confusion
    for name, right, wrong in (("sensitivity", tp, fn), ("specificity", tn, fp), ("PPV", tp, fp), ("NPV", tn, fn)):
        [line] = [line for line in found.rules.text.splitlines() if f"{name} for case:" in line]
        assert line.endswith(f", {right:,} of {right + wrong:,}")


def test_an_alert_on_the_total_is_named_when_it_leaves_nothing_to_save():
    with pytest.raises(InputError, match="several items decide risk"):
        shorten(parse(ITEMS + "LET total = SUM(Q1..Q5)\n" + BANDS + "ALERT risk IF total >= 7\n"), FIVE, questions=2)
