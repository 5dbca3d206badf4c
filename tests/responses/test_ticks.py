"""A tick-all item gives the same results however a file stores it."""

import csv
import io
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

import rulescore
from rulescore.audit.explanation import answers_in_table
from rulescore.responses.answers import decode_inputs
from rulescore.responses.formats.reading import read_table
from rulescore.responses.scoring.results import score_answers
from support.tables import score

RULES = """ITEM needs "What did you go without?":
    1 "Food", 2 "Housing", 3 "Bus, car or train" TICK ANY OR "None of these"
SCORE unmet = COUNT(needs)
ALERT homeless IF needs HAS "Housing"
"""
LABELS = {1: "Food", 2: "Housing", 3: "Bus, car or train"}
STEM = "What did you go without?"
TICKED = [ticks for size in (1, 2, 3) for ticks in combinations(LABELS, size)]
EXPECTED = [(str(len(ticks)), str(int(2 in ticks)), "complete") for ticks in TICKED] + [("", "", "incomplete")]


def results(folder, rows, *options):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return [
        (row["unmet"], row["homeless"], row["status"])
        for row in score(folder, text.getvalue(), *options, rules=RULES).rows
    ]


def boxes(on, off):
    rows = [[on(code) if code in ticks else off for code in LABELS] for ticks in TICKED] + [[""] * 3]
    return [[number, *row] for number, row in enumerate(rows, 1)]


@pytest.mark.parametrize("joint", [",", "; ", " | "])
@pytest.mark.parametrize("spelt", [str, LABELS.get])
def test_joined_text(tmp_path, joint, spelt):
    rows = [[number, joint.join(map(spelt, ticks))] for number, ticks in enumerate([*TICKED, ()])]
    assert results(tmp_path, [["id", "needs"], *rows]) == EXPECTED


@pytest.mark.parametrize(
    ("head", "on", "off", "options"),
    [
        ([["id", "needs___1", "needs___2", "needs___3"]], lambda code: 1, 0, []),
        ([["id", "q7___1", "q7___2", "q7___3"]], lambda code: 1, 0, ["--map", "needs=q7"]),
        ([["id", "q7___1", "q7___2", "q7___3"]], lambda code: 1, 0, ["--map", "needs=q7___"]),
        ([["id", "needs/food", "needs/housing", "needs/bus_car_or_train"]], lambda code: "TRUE", "FALSE", []),
        ([["id", *(f"{STEM} (choice={label})" for label in LABELS.values())]], lambda code: "Checked", "Unchecked", []),
        ([["id", "a", "b", "c"]], lambda code: 1, "", ["--map", "needs___1..needs___3=a..c"]),
        (
            [
                ["ResponseId", "Q5_3", "Q5_1", "Q5_7"],
                ["Response ID", *(f"{STEM} - Selected Choice - {label}" for label in LABELS.values())],
            ],
            lambda code: 1,
            "",
            [],
        ),
        ([["Respondent ID", STEM, "", ""], ["", *LABELS.values()]], LABELS.get, "", []),
        ([["Respondent ID", STEM, "", ""], ["", *LABELS.values()]], int, "", []),
    ],
)
def test_one_column_a_choice(tmp_path, head, on, off, options):
    assert results(tmp_path, head + boxes(on, off), *options) == EXPECTED


def test_one_row_a_tick(tmp_path):
    rows = [[number, "needs", code, number] for number, ticks in enumerate([*TICKED, [""]]) for code in ticks]
    options = ["--long", "item,value", "--keep", "id", "--latest", "order"]
    assert results(tmp_path, [["id", "item", "value", "order"], *rows], *options) == EXPECTED


def test_no_tick_is_an_answer_unless_there_was_a_box_for_that(tmp_path):
    head = ["needs___1", "needs___2", "needs___3"]
    nothing, missing, spoilt = ("0", "0", "complete"), ("", "", "incomplete"), ("", "1", "invalid")
    assert results(tmp_path, [head, [0, 0, 0], [0, "", 0], [0, 1, 7]]) == [nothing, missing, spoilt]
    rows = [[*head, "needs___none"], [0, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 1]]
    assert results(tmp_path, rows) == [nothing, missing, spoilt]
    assert results(tmp_path, [[*head, "needs___9"], [0, 0, 0, 0], [0, 1, 0, 1]]) == [nothing, spoilt]
    rows = [[*head, "social_complete"], [0, 0, 0, 2], [0, 0, 0, 0]]
    assert results(tmp_path, rows) == [nothing, missing]
    rows = [["needs"], ["None of these"], ["Housing, none of these"], ["Housing, Money"]]
    assert results(tmp_path, rows) == [nothing, spoilt, spoilt]


def test_a_choice_with_no_column_is_refused(tmp_path):
    assert "no column for 2: say" in score(tmp_path, "needs___1,needs___3\n1,0\n", rules=RULES).error


def test_lists_in_a_frame_and_what_other_commands_get():
    rules, lists = rulescore.parse(RULES), [[1, 2], [], None, [2, 8]]
    for frame in ({"needs": lists}, pa.table({"needs": lists})):
        scored = pa.table(rules.score_table(frame)).to_pydict()
        assert (scored["unmet"], scored["homeless"]) == ([2, 0, None, None], [True, False, None, True])
    again = score_answers(rules.program, decode_inputs(rules.program, read_table({"needs": lists})))
    np.testing.assert_array_equal(again["unmet"].values, [2, 0, np.nan, np.nan])
    explained = [rules.score(answers_in_table(rules.program, {"needs": lists}, row)) for row in (1, 2, 3, 4)]
    assert [one["status"] for one in explained] == ["complete", "complete", "incomplete", "invalid"]


@pytest.mark.parametrize(
    ("content", "refused"),
    [
        ('a,b\n"1,2",1\n3,2\n"1,3",0\n', True),
        ("a;b\n1,2;1\n2;2\n1,3;0\n", True),
        ("a;b\n1,2,4;1\n2,3;2\n", True),
        ("a;b\n1,5;1\n2;2\n3,5;0\n", False),
        ('a,b\n"5,7",1\n"6,1",2\n7,0\n', False),
    ],
)
def test_ticks_are_not_taken_for_a_decimal(tmp_path, content, refused):
    (tmp_path / "data.csv").write_text(content)
    if refused:
        with pytest.raises(rulescore.InputError, match="seems to list ticked choices"):
            rulescore.new_rules(tmp_path / "data.csv", items="b", fields="a")
    else:
        assert "FIELD a" in rulescore.new_rules(tmp_path / "data.csv", items="b", fields="a")


@pytest.mark.parametrize("cell", ["None of these", "none", "None of the above"])
def test_the_forms_own_box_for_nothing_needs_no_label_in_the_rule_file(tmp_path, cell):
    scored = score(tmp_path, f"id,needs\n1,{cell}\n2,Food;{cell}\n", rules=RULES.replace(' OR "None of these"', ""))
    assert (scored.column("unmet"), scored.column("status")) == (["0", ""], ["complete", "invalid"])


def test_without_redcaps_status_column_only_an_answer_shows_that_the_form_was_opened(tmp_path):
    content = "record_id,age,needs___1,needs___2,needs___3,worry\n1,30,0,1,0,\n2,31,0,0,0,\n3,32,0,0,0,0\n"
    scored = score(tmp_path, content, "--quiet", rules=RULES + "ITEM worry: 0..3 SCORE worried = worry")
    assert (scored.column("unmet"), scored.column("needs___1")) == (["1", "", "0"], ["0"] * 3)
    assert "in 1 row" in scored.said and "_complete" in scored.said
    unticked = {"record_id": [1], "worry": [None]} | {f"needs___{code}": [0] for code in LABELS}
    with pytest.warns(UserWarning, match="_complete"):
        assert rulescore.parse(RULES + "ITEM worry: 0..3 SCORE w = worry").score_table(unticked)["unmet"] == [None]
    assert rulescore.parse(RULES).score_table(unticked)["unmet"] == [0]
