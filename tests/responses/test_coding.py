"""A table on a shifted scale is refused, and a stray value spoils only its own row."""

import random

import pytest

import rulescore
from rulescore.responses.formats import delimited
from support.tables import pasted, score


def table(first, second=None, rows=60, extra=""):
    dice = random.Random(0)
    return "Q1,Q2\n" + "".join(f"{dice.choice(first)},{dice.choice(second or first)}\n" for _ in range(rows)) + extra


@pytest.mark.parametrize("shift", [1, -1, 10])
def test_a_shifted_scale_is_refused_with_the_codes_that_mend_it(tmp_path, shift):
    expected = score(tmp_path, table(range(4))).column("total")
    shifted = table(range(shift, 4 + shift))
    options = pasted(score(tmp_path, shifted).error)
    assert options == ["--codes", "frequency:" + ",".join(f"{code + shift}={code}" for code in range(4))]
    assert score(tmp_path, shifted, *options).column("total") == expected


def test_one_shifted_column_among_sound_ones_is_refused_alone(tmp_path):
    assert pasted(score(tmp_path, table(range(4), range(1, 5))).error) == ["--codes", "Q2:1=0,2=1,3=2,4=3"]


@pytest.mark.parametrize("stray", ["0,1\n", "99,9\n", "abc,\n"])
def test_a_stray_value_does_not_hide_a_shift(tmp_path, stray):
    assert "1..4" in score(tmp_path, table(range(1, 5), extra=stray)).error


def test_evidence_in_the_last_batch_stops_all_output(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 64)
    assert "1..4" in score(tmp_path, table([1, 2], extra="4,1\n4,2\n")).error
    assert score(tmp_path, "Q1,Q2\n0,0\n" + table([1, 2], extra="4,4\n")[6:]).column("status").count("invalid") == 1


@pytest.mark.parametrize(
    ("content", "invalid"),
    [
        (table(range(4), extra="4,1\n"), 1),
        (table(range(4), extra="4,1\n2,4\n4,4\n"), 3),
        (table(range(4), extra="-1,1\n-1,-1\n"), 2),
        ("Q1,Q2\n1,2\n3,4\n", 1),
        ("Q1,Q2\n7,9\n9,7\n", 2),
    ],
)
def test_stray_values_spoil_only_their_rows(tmp_path, content, invalid):
    assert score(tmp_path, content).column("status").count("invalid") == invalid


def test_minus_one_for_no_answer_where_nobody_chose_the_top_is_not_a_shift(tmp_path):
    scored = score(tmp_path, table([0, 0, 0, 1, 2], extra="-1,0\n0,-1\n"))
    assert (scored.column("status").count("invalid"), "--missing=-1" in scored.said) == (2, True)


def test_a_field_coded_1_and_2_is_refused_and_ages_past_a_limit_are_not(tmp_path):
    rules = "FIELD sex: 0..1\nFIELD age: 18..90\nSCORE x = sex + age"
    assert "sex:1=ANSWER,2=ANSWER" in score(tmp_path, "sex,age\n1,30\n2,30\n2,30\n", rules=rules).error
    assert score(tmp_path, "sex,age\n0,91\n1,91\n", rules=rules).column("status") == ["invalid"] * 2


def test_a_shift_that_cannot_be_proved_is_warned_of_even_when_quiet(tmp_path):
    assert score(tmp_path, table([1, 2]), "--quiet").said.startswith("warning: no answer to Q1, Q2 is 0")


def test_the_summary_counts_outcomes_alerts_and_bad_values(tmp_path):
    scored = score(tmp_path, "id,Q1,Q2\na,0,0\nb,1,3\nc,9,3\nd,9,\x1b[2J\ne,7,0\nf,3,\n")
    assert scored.said.splitlines()[:8] == [
        "Scored 6 rows: 2 complete, 1 incomplete, 3 invalid.",
        "  total  2 with a value; 4 with no result",
        "  band   2 high, 1 low; 3 with no result",
        "  down   raised in 2 rows, unknown in 2",
        "Invalid values, with the rows that hold each:",
        "  Q1  9 (2), 7 (1)",
        "  Q2  [2J (1)",
        "If 7, 9 mean no answer, add --missing 7,9",
    ]


def test_a_shift_hidden_by_zeros_for_no_answer_is_warned_of(tmp_path):
    assert "of the answers to Q1, Q2 are 4" in score(tmp_path, table(range(5))).said


def test_it_is_refused_where_the_zeros_are_few(tmp_path):
    content = "Q1,Q2\n" + "1,1\n" * 40 + "2,3\n3,2\n" * 5 + "4,0\n0,4\n" * 3
    assert "fit 0..4" in score(tmp_path, content).error
    assert score(tmp_path, content + "0,0\n" * 10).column("status").count("invalid") == 6


@pytest.mark.parametrize("rows", [("333333333",), ("111111111",) * 2, ("332123321", "233332211", "222222221")])
def test_a_few_respondents_need_no_0(rows):
    answers = {f"PHQ{at + 1}": [int(row[at]) for row in rows] for at in range(9)}
    assert rulescore.load("phq9").score_table(answers)["total"] == [sum(map(int, row)) for row in rows]


def test_labels_are_never_taken_for_a_shifted_scale(tmp_path):
    labels = ["Several days"] * 4 + ["Más de la mitad", "Nearly every day"]
    assert score(tmp_path, table(labels)).column("total") == score(
        tmp_path, table([1, 1, 1, 1, 2, 3]), "--codes", "frequency:1=1,2=2,3=3"
    ).column("total")


def test_a_sound_column_among_shifted_ones_is_not_recoded(tmp_path):
    content = table(range(1, 5), [1, 2, 3], rows=600, extra="1,0\n" * 3)
    assert pasted(score(tmp_path, content).error) == ["--codes", "Q1:1=0,2=1,3=2,4=3"]


@pytest.mark.parametrize("stored", [(1, 2, 3, 5), (1, 2, 4, 5), (1, 4, 5, 6), (0, 1, 3, 4), (2, 3, 5, 6)])
def test_choice_ids_with_a_gap_are_refused_with_the_codes_that_mend_them(tmp_path, stored):
    expected = score(tmp_path, table(range(4))).column("total")
    assert score(tmp_path, table(stored), *pasted(score(tmp_path, table(stored)).error)).column("total") == expected


def test_each_question_may_have_choice_ids_of_its_own(tmp_path):
    content = table((1, 2, 3, 4), (1, 2, 3, 5))
    scored = score(tmp_path, content, *pasted(score(tmp_path, content).error))
    assert scored.column("total") == score(tmp_path, table(range(4))).column("total")


@pytest.mark.parametrize("stored", [(1, 2, 5), (1, 4, 7, 8), (1, 4, 4, 4, 4, 4, 4, 4, 3, 2)])
def test_where_the_codes_cannot_be_told_the_hint_names_none(tmp_path, stored):
    assert "1=ANSWER" in score(tmp_path, table(stored)).error


def test_a_scale_from_1_where_nobody_chose_the_top_is_refused_from_100_answers(tmp_path):
    expected = score(tmp_path, table(range(3), rows=50)).column("total")
    shifted = table(range(1, 4), rows=50)
    assert score(tmp_path, shifted, *pasted(score(tmp_path, shifted).error)).column("total") == expected
    assert len(score(tmp_path, table(range(1, 4), rows=49)).rows) == 49
    assert len(score(tmp_path, shifted + "0,1\n").rows) == 51
    assert len(score(tmp_path, shifted, "--codes", "frequency:0=0,1=1,2=2,3=3").rows) == 50
    for domain, stored in (("0..2", [1, 2]), ("1..4", [2, 3, 4])):
        assert len(score(tmp_path, table(stored), rules=f"ITEM Q1, Q2: {domain}\nSCORE t = Q1 + Q2").rows) == 60


@pytest.mark.parametrize("stored", [(1, 2, 3, 5), (1, 2, 3)])
@pytest.mark.parametrize(
    "call",
    [
        lambda data: rulescore.describe(data, instrument="phq2"),
        lambda data: rulescore.describe(data, "PHQ*", scale="0..3"),
        lambda data: rulescore.evaluate("phq2", data, label="ill"),
        lambda data: rulescore.report("phq2", data),
        lambda data: rulescore.diff("phq2", "phq2", data),
        lambda data: rulescore.shorten("phq2", data, questions=1),
        lambda data: rulescore.train(data, instrument="phq2", label="ill"),
        lambda data: rulescore.train(data, items="PHQ*", scale="0..3", label="ill"),
        lambda data: rulescore.calibrate(data, "PHQ*", scale="0..3"),
        lambda data: rulescore.new_rules(data, items="PHQ*", scale="0..3"),
    ],
)
def test_every_command_refuses_wrong_coding(call, stored):
    data = {"PHQ1": [*stored] * 40, "PHQ2": sorted(stored * 40), "ill": [0, 1] * 20 * len(stored)}
    with pytest.raises(rulescore.InputError, match=r"add --codes \S+:1=0,2=1,3=2,[45]=3"):
        call(data)


def test_each_of_several_instruments_is_judged_by_itself():
    data = {"PHQ1": [0, 1, 2, 3] * 15, "PHQ2": [0] * 60, "GAD1": [1, 2, 3] * 20, "GAD2": [1] * 60}
    with pytest.raises(rulescore.InputError, match="add --codes GAD1:1=0,2=1,3=2,4=3 --codes GAD2:"):
        rulescore.combine(["phq2", "gad2"]).score_table(data)


@pytest.mark.parametrize("code", ["UNK", "-99", "Don't know", "Prefer not to say", "NASK"])
def test_the_hint_for_a_missing_code_is_right_when_pasted(tmp_path, code):
    (tmp_path / "site.toml").write_text("missing = [9]")
    content, site = f"Q1,Q2\n1,0\n{code},3\n9,0\n", ["--site", tmp_path / "site.toml"]
    mended = score(tmp_path, content, *site, *pasted(score(tmp_path, content, *site).said))
    assert mended.column("status") == ["complete", "incomplete", "incomplete"]


def test_no_hint_calls_an_answer_to_another_item_missing(tmp_path):
    scored = score(tmp_path, "a,b\n7,7\n0,1\n", rules="ITEM a: 0..3\nITEM b: 0..10\nSCORE t = a + b")
    assert "--missing" not in scored.said


def test_codes_keep_the_labels_that_they_do_not_list_and_no_numbers(tmp_path):
    content = 'Q1,Q2\nNot at all,"Always, or nearly"\n1,Several days\n'
    scored = score(tmp_path, content, "--codes", "Q1..Q2:Always, or nearly=3")
    assert (scored.column("total"), scored.column("status")[1]) == (["3", ""], "invalid")
    assert '--codes "Q2:All the time=ANSWER,0=0,1=1,2=2,3=3"' in score(tmp_path, "Q1,Q2\n0,All the time\n").said


def test_a_label_may_have_other_spaces_between_its_words(tmp_path):
    assert score(tmp_path, 'Q1,Q2\nSeveral\xa0days,"Nearly  every\nday"\n').column("total") == ["4"]
