"""`rulescore map` and then `score` give the right totals, or else the site file says what is uncertain."""

import re
import tomllib

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner

import rulescore
from rulescore.cli.main import main

LABELS = np.array(["Not at all", "Several days", "More than half the days", "Nearly every day"])
PHQ9 = [item.wording for item in rulescore.load("phq9").program.declared]


def simulated(count, top=3, rows=200, seed=0):
    dice = np.random.default_rng(seed)
    level = dice.normal(size=(rows, 1))
    return np.digitize(level + 0.6 * dice.normal(size=(rows, count)), np.linspace(0, 1.7, top))


ANSWERS = simulated(9)


def frame(names, answers=ANSWERS, **others):
    return pd.DataFrame(answers, columns=list(names)).assign(**others).rename_axis("id").reset_index()


def numbered(pattern, count=9):
    return [pattern.format(number) for number in range(1, count + 1)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored(rules, data, uncomment=False):
    """The scores, and the proposal. With `uncomment`, every line that it offers is taken."""
    if not isinstance(data, str):
        data.to_csv(data := "data.csv", index=False)
    proposal = rulescore.map_columns(rules, data)
    text = re.sub(r'(?m)^# (?=[\w".]+ = )', "", proposal.text) if uncomment else proposal.text
    with open("site.toml", "w", encoding="utf-8") as site:
        site.write(text)
    rulescore.score_file(rules, data, "scored.csv", site="site.toml")
    return pd.read_csv("scored.csv"), proposal


def assert_right(data, answers=ANSWERS, uncomment=False):
    results, proposal = scored("phq9", data, uncomment)
    assert bool(proposal.doubts) == uncomment
    assert results["total"].tolist() == answers.sum(axis=1).tolist()
    assert results["self_harm"].tolist() == (answers[:, 8] > 0).tolist()


def assert_uncertain(rules, data, words):
    proposal = rulescore.map_columns(rules, data)
    assert words in " ".join(proposal.doubts) and "# UNCERTAIN" in proposal.text
    with pytest.raises(rulescore.InputError):
        scored(rules, data)


@pytest.mark.parametrize(
    "names",
    [
        numbered("DPQ0{}0"),
        numbered("phq9_{}"),
        numbered("bl_PHQ_{}_t1"),
        numbered("Q12_{}"),
        [f"Q{number}" for number in range(21, 30)],
        [f"phq9{letter}" for letter in "abcdefghi"],
        [f"phq_{number}" for number in range(9)],
        [f"{number}. Pregunta sobre {topic}" for number, topic in enumerate("ABCDEFGHI", 1)],
        [f"Lately, {wording.replace('things', 'activities')} (any day)?" for wording in PHQ9],
        [f"phq_{word}" for word in "interest down sleep tired appetite failure concentrate moving dead".split()],
    ],
)
def test_columns_are_found_by_numbering_wording_and_order(names):
    assert_right(frame(names, age=40, sex=ANSWERS[:, 0] % 2))


def test_numbers_and_wording_win_over_the_files_order():
    for names in (numbered("phq_{}"), [f"{wording}, of late" for wording in PHQ9]):
        data = frame(names)
        assert_right(data[list(np.random.default_rng(1).permutation(data.columns))])


def test_a_total_with_an_items_name_is_not_that_item():
    assert_right(frame(numbered("phq_{}"), PHQ9=ANSWERS.sum(axis=1), PHQ2=ANSWERS[:, 3]))


def test_a_tenth_question_is_left_out_only_where_something_sets_it_apart():
    tenth = simulated(1, seed=3)[:, 0]
    assert_right(frame(numbered("phq_{}"), phq_10=tenth))
    assert_right(frame(numbered("DPQ0{}0"), DPQ100=np.where(ANSWERS.any(axis=1), tenth, np.nan)))
    assert_uncertain("phq9", frame(numbered("DPQ0{}0"), DPQ100=tenth), "may be a longer instrument")
    assert_right(frame(numbered("DPQ0{}0"), DPQ100=tenth), uncomment=True)


def test_a_short_form_is_found_in_its_long_form_only_if_they_share_their_items():
    for names in (numbered("phq9_{}"), numbered("DPQ0{}0")):
        assert scored("phq2", frame(names))[0]["total"].tolist() == ANSWERS[:, :2].sum(axis=1).tolist()
    assert_uncertain("dass21", frame(numbered("dass_{}", 42), simulated(42)), "42 columns for 21 items")
    assert_uncertain("dass21", frame(numbered("DASS{}", 42), simulated(42)), "go on to DASS42")
    assert_uncertain("dass21", frame(numbered("DASS{}", 21), simulated(21), DASS22="text"), "go on to DASS22")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (frame(numbered("pre_{}") + numbered("post_{}"), simulated(18)), "2 sets of columns fit equally well"),
        (frame(numbered("Q{}"), ANSWERS // 3), "do not show that they are on this scale"),
        (frame(numbered("Q{}"), simulated(9, top=6)), "no column was found"),
        (frame(numbered("Q{}"), bdi_total=ANSWERS.sum(axis=1)), "another instrument's"),
        (frame(numbered("Q{}"), bdi_complete=2), "another instrument's"),
        (frame(numbered("bdi{}")), "no column was found"),
        (frame(numbered("phq_{}", 8), ANSWERS[:, :8]), "8 columns for 9 items"),
        (
            frame(
                [
                    f"{n}. How much do you like the {fruit}?"
                    for n, fruit in enumerate("fig lime pear plum kiwi date apple melon grape".split(), 1)
                ]
            ),
            "other questions",
        ),
        (
            frame(
                [f"phq_{word}" for word in "dead down sleep tired appetite failure concentrate moving interest".split()]
            ),
            "more like",
        ),
        (frame("uno dos tres cuatro cinco seis siete ocho nueve".split(), LABELS[ANSWERS]), "in the items' order"),
        (frame(numbered("Q{}"), 4 - ANSWERS), "may run the other way"),
    ],
)
def test_what_is_uncertain_is_commented_out(data, words):
    assert_uncertain("phq9", data, words)


def test_a_run_whose_question_names_another_instrument_is_not_taken():
    for name in ("PHQ-9", "BDI-II"):
        labels = ["id", *(f"{name} - {number}" for number in range(1, 10))]
        pyreadstat.write_sav(frame(numbered("Q{}")), "data.sav", column_labels=labels)
        assert len(rulescore.map_columns("phq9", "data.sav").columns) == (9 if name == "PHQ-9" else 0)


def test_a_similar_name_alone_places_nothing():
    proposal = rulescore.map_columns("phq2", {"DPQ010": [3, 0], "PHQ2": [1, 1], "DPQ100": [0, 3], "PHQ_1": [1, 2]})
    assert (proposal.columns, proposal.unplaced) == ({"PHQ2": "PHQ2"}, ["PHQ1"])
    assert '# PHQ1 = "PHQ_1"' in proposal.text and "DPQ" not in proposal.text


def test_labels_are_enough_where_no_result_depends_on_the_order():
    data = frame("uno dos tres cuatro cinco seis siete".split(), LABELS[ANSWERS[:, :7]])
    assert scored("gad7", data)[0]["total"].tolist() == ANSWERS[:, :7].sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("stored", "uncomment"),
    [
        ([1, 2, 3, 4], False),
        (["not_at_all", "Several days.", "Over half the days", "Nearly everyday"], False),
        (["1 - Not at all", "2 - Several days", "3 - More than half the days", "4 - Nearly every day"], False),
        ([0, "Several days", 2, "Almost every day"], False),
        ([1, 2, 3, 5], True),
        (["Not at all", "Sometimes", "More than half the days", "Nearly every day"], True),
    ],
)
def test_codes_are_proposed_and_those_offered_are_right_when_uncommented(stored, uncomment):
    assert_right(frame(numbered("phq_{}"), np.array(stored, object)[ANSWERS]), uncomment=uncomment)


def test_a_scale_from_1_with_no_top_answer_is_offered_and_not_taken():
    data = frame(numbered("Q{}"), ANSWERS.clip(0, 2) + 1)
    assert_uncertain("phq9", data, "none is 4 either")
    assert_right(data, ANSWERS.clip(0, 2), uncomment=True)


def test_a_single_run_is_enough_beside_the_total_of_other_columns():
    assert_right(frame(numbered("Q{}"), bdi_total=simulated(21, seed=1).sum(axis=1)))


def test_value_labels_give_codes_and_missing_codes():
    data = frame(numbered("v{}"), 4.0 - ANSWERS)
    data.loc[0, "v9"] = 5
    labels = {4 - code: label for code, label in enumerate(LABELS.tolist())} | {5: "Prefer not to say"}
    pyreadstat.write_sav(data, "data.sav", variable_value_labels=dict.fromkeys(numbered("v{}"), labels))
    results, _ = scored("phq9", "data.sav")
    assert results["total"][1:].tolist() == ANSWERS[1:].sum(axis=1).tolist()
    assert (results["status"][0], np.isnan(results["self_harm"][0])) == ("incomplete", True)
    labels = dict(enumerate(["All of the time", "Most", "Some", "A little", "None of the time"], 1))
    data = frame(numbered("K6Q{}", 6), 5 - simulated(6, top=4, rows=20))
    pyreadstat.write_sav(data, "k6.sav", variable_value_labels=dict.fromkeys(numbered("K6Q{}", 6), labels))
    assert_uncertain("k6", "k6.sav", "nothing shows which is which")


def test_missing_codes_reach_only_the_items_that_they_are_no_answer_to():
    data = frame(
        numbered("phq_{}"), ANSWERS.astype(object), **dict.fromkeys(numbered("peg_{}", 3), np.arange(200) % 11)
    )
    data.loc[0, "phq_1"], data.loc[1, "phq_1"], data.loc[2, "phq_1"] = 9, -99, "Don't know"
    results, proposal = scored(["phq9", "peg"], data)
    assert tomllib.loads(proposal.text)["missing"] == [-99, "Don't know"]
    assert set(results["phq9_status"]) == set(results["peg_status"]) == {"complete"}
    assert results["phq9_total"][:3].tolist() == (ANSWERS[:3, 1:].mean(axis=1) * 9).tolist()


def test_an_instrument_with_no_wording_is_found_by_numbering_and_values():
    answers = np.column_stack([simulated(8, top=4), simulated(10, top=2)[:, 8:]])
    points = answers[:, :8].sum(axis=1) + 2 * answers[:, 8:].sum(axis=1)
    for names, stored in ((numbered("audit_{}", 10), answers), (numbered("Q7_{}", 10), answers + 1)):
        assert scored("audit", frame(names, stored))[0]["total"].tolist() == points.tolist()


def test_1_and_2_are_not_guessed_to_be_no_and_yes():
    assert_uncertain("gds15", frame(numbered("gds_{}", 15), simulated(15, top=1) + 1), "which is which")


def test_items_that_are_stored_already_reversed_are_noticed():
    keyed, turned = simulated(20), [3, 7, 11, 15]
    raw = keyed.copy()
    raw[:, turned] = 3 - raw[:, turned]
    for stored in (raw, raw + 1, keyed, keyed + 1):
        assert scored("cesd", frame(numbered("cesd_{}", 20), stored))[0]["total"].tolist() == keyed.sum(axis=1).tolist()
    assert_uncertain("cesd", frame(numbered("cesd_{}", 20), keyed[:60]), "may be stored reversed")
    with pytest.raises(rulescore.InputError, match="1=ANSWER"):
        rulescore.load("cesd").score_table(frame(numbered("CESD{}", 20), keyed + 1))
    by_position = simulated(10) + 1
    by_position[:, [2, *range(4, 10)]] = 5 - by_position[:, [2, *range(4, 10)]]
    assert_uncertain("epds", frame(numbered("epds_{}", 10), by_position), "go against the other items")


def test_two_instruments_do_not_share_one_run():
    rules = [rulescore.parse(f"ITEM {a}1, {a}2, {a}3: 0..3\nSCORE t = SUM({a}1..{a}3)", a) for a in "ab"]
    assert rulescore.map_columns(rules, frame(numbered("Q{}", 3), ANSWERS[:, :3])).columns == {}


def test_a_long_table_is_mapped_by_its_ids():
    long = frame(numbered("phq_{}")).melt("id", var_name="item")
    assert_right(long)
    flowsheet = long.assign(item=long["item"].str[-1].astype(int) + 2100, at="2025-01-01")
    site = tomllib.loads(rulescore.map_columns("phq9", flowsheet, long="item,value", keep="id", when="at").text)
    assert site == {"long": ["item", "value"], "keep": ["id"], "when": "at", "map": {"PHQ1..PHQ9": "2101..2109"}}


def test_any_heading_survives_the_site_file():
    names = [f'{number}. "a"\\b\n[map] #{number} \u2028 é' for number in range(1, 10)]
    assert_right(frame(names))
    with open("twice.csv", "w", encoding="utf-8") as file:
        file.write(f'ResponseId,Q1,Q1\nResponse ID,{PHQ9[0]},"{PHQ9[1]}"\nR_1,1,3\n')
    assert scored("phq2", "twice.csv")[1].columns == {"PHQ1": "#2", "PHQ2": "#3"}


def test_the_command_adds_to_a_site_file_and_says_what_to_run():
    frame(numbered("d{}") + numbered("gad_{}", 7), simulated(16) + 1, age=30).to_csv("my data.csv", index=False)
    run = lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)  # noqa: E731
    done = run("map", "phq9", "my data.csv", "--where", "age > 1", "-o", "first.toml")
    assert done.stderr.endswith('run: rulescore score phq9 "my data.csv" --site first.toml\n')
    run("map", "gad7", "my data.csv", "--site", "first.toml", "--missing", "99", "-o", "both.toml")
    assert "200 complete" in run("score", "phq9", "gad7", "my data.csv", "--site", "both.toml").stderr
    assert "would be overwritten" in run("map", "phq9", "my data.csv", "-o", "my data.csv").stderr


@pytest.mark.parametrize("name", ["asrs", "cage", "cssrs", "k10", "news2", "phq4", "qlqc30", "stopbang", "who5"])
def test_a_shipped_instrument_under_other_names_is_placed_rightly_or_not_at_all(name):
    inputs, dice = [one for one in rulescore.load(name).program.inputs if not one.tick], np.random.default_rng(0)

    def answers(domain):
        if domain.size > 200:
            return np.full(20, min(max(domain.low, 1), domain.high))
        return [domain.answer(code) for code in dice.choice(domain.values(), 20).tolist()]

    names = {
        one.name: f"{name}_{number}" if one.is_item else one.name
        for number, one in enumerate(
            [one for one in inputs if one.is_item] + [one for one in inputs if not one.is_item], 1
        )
    }
    data = {names[one.name]: answers(one.domain) for one in inputs}
    assert rulescore.map_columns(name, data).columns == names
