"""A code for no answer with no gap before it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from rulescore import describe, train
from rulescore.errors import InputError
from rulescore.responses.columns import Column
from rulescore.study.strays import refuse_strays
from support.learning import ITEMS, respondents, run
from support.needs import shared_data

ROWS = respondents(2000)
HOLES = np.random.default_rng(0).random((len(ROWS), len(ITEMS)))


def with_code(rows, marked, code):
    return rows.assign(**rows[ITEMS].mask(marked, code))


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        (with_code(ROWS, HOLES < 0.0002, 4), "4"),
        (with_code(ROWS, HOLES < 0.01, 4), "4"),
        (with_code(ROWS, HOLES < 0.1, 4), "4"),
        (with_code(with_code(ROWS, HOLES < 0.02, 4), HOLES < 0.01, 5), "4,5"),
        (with_code(ROWS, (HOLES < 0.02) & (np.arange(9) == 8), 4), "4"),
        (with_code(ROWS, (HOLES[:, :1] < 0.01).repeat(9, axis=1), 4), "4"),
        (with_code(ROWS.assign(**(ROWS[ITEMS] + 1)), HOLES < 0.01, 0), "0"),
    ],
    ids=["a few", "some", "many", "two codes", "one item", "whole forms", "below"],
)
def test_it_is_refused(rows, codes):
    for command in (lambda: train(rows, items=ITEMS, label="diagnosis"), lambda: describe(rows, items=ITEMS)):
        with pytest.raises(InputError, match=f"add --missing {codes};"):
            command()


@pytest.mark.parametrize("beside_a_longer_scale", [False, True])
def test_both_hints_work_when_pasted(beside_a_longer_scale, tmp_path):
    rows = with_code(ROWS, HOLES < 0.01, 4).assign(**{f"W{n}": ROWS[f"PHQ{n}"] + ROWS.PHQ9 for n in (1, 2, 3)})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    items = [*ITEMS, "W1", "W2", "W3"] if beside_a_longer_scale else ITEMS
    with pytest.raises(InputError) as refusal:
        train(rows, items=items, label="diagnosis")
    blanking, keeping = map(shlex.split, re.findall(r"add ([^;]+)", str(refusal.value)))
    command = "train", tmp_path / "rows.csv", "--items", ",".join(items), "--label", "diagnosis", "--folds", 0
    blanked, kept = run(*command, *blanking).stdout, run(*command, *keeping).stdout
    assert f"{(HOLES < 0.01).any(axis=1).sum()} of them with a blank" in blanked and ": 0..3" in blanked
    assert "2,000 complete rows" in kept and ": 0..4" in kept


@pytest.mark.parametrize(("field", "code", "rows"), [("schooling", 9, "40 of them with"), ("age", 999, "1,960")])
def test_a_code_in_a_field_is_refused_with_hints_that_work(field, code, rows, tmp_path):
    data = ROWS.assign(schooling=ROWS.id % 5 + 1)
    data.assign(**{field: data[field].mask(data.id % 50 == 0, code)}).to_csv(tmp_path / "rows.csv", index=False)
    command = "train", tmp_path / "rows.csv", "--items", "PHQ*", "--fields", field, "--label", "diagnosis", "--folds", 0
    blanking, keeping = map(shlex.split, re.findall(r"--[^;]+", run(*command).stderr))
    assert rows in run(*command, *blanking).stdout and "2,000 complete rows" in run(*command, *keeping).stdout


def test_a_code_named_in_missing_is_no_answer_where_it_stands_apart_in_a_field():
    rows = ROWS.assign(schooling=(ROWS.id % 5 + 1).mask(ROWS.id % 50 == 0, 9), age=ROWS.id % 60)
    rows["y"] = (rows.schooling >= 4) & (rows.age >= 9)
    training = train(rows, items=ITEMS, fields="schooling,age", label="y", missing="7,9", folds=0)
    assert "schooling holds 9 apart" in training.warnings[0] and "40 of them with a blank" in training.rules.text
    results = [training.rules.score({"schooling": code, "age": 9}) for code in (5, 9)]
    assert [(each["outcome"], each["status"]) for each in results] == [(1, "complete"), (None, "incomplete")]


def test_sound_values_that_look_like_codes_pass():
    children = np.repeat([0, 1, 2, 3, 4, 7], [900, 600, 400, 95, 4, 1])
    ages = np.append(np.arange(1998) % 12 + 18, [35, 77])
    rows = ROWS.assign(children=children, arm=ROWS.id % 3 - 1, age=ages)
    training = train(rows, items=ITEMS, fields="children,arm,age", label="diagnosis", folds=0)
    assert [warning.split()[0] for warning in training.warnings] == ["children", "arm", "age"]
    refuse_strays([Column("a", np.arange(1.0, 4), value_labels={1: "Agree", 2: "Don't know", 3: "Disagree"})])


def test_one_code_is_seen_in_a_large_table():
    values = np.tile(ROWS[ITEMS].to_numpy(float).T, 30)
    values[0, ROWS[ITEMS].sum(axis=1).argmin() + 2000] = 4
    with pytest.raises(InputError, match="PHQ1 holds 4"):
        refuse_strays(list(map(Column, ITEMS, values)))


def test_a_file_s_own_label_gives_it_away_in_one_row():
    with pytest.raises(InputError, match="a holds 4, labelled as no answer"):
        refuse_strays([Column("a", np.array([3.0, 4.0]), value_labels={3: "Always", 4: "Don't know"})])


def test_a_rare_top_answer_from_the_most_ill_is_an_answer():
    worst = (ROWS[ITEMS] == 3) & (ROWS[ITEMS].sum(axis=1) >= 25).to_numpy()[:, None] & (HOLES < 0.1)
    assert 0 < worst.to_numpy().sum() < 30
    assert ": 0..4" in train(with_code(ROWS, worst, 4), items=ITEMS, label="diagnosis", folds=0, cp=0).rules.text


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("nhanes_phq9.csv", "^DPQ"),
        ("gaming_gad7.csv", r"^(GAD|SPIN|SWL)\d"),
        ("masq_diagnosis.csv", "^MASQ"),
        ("promis_anxiety.csv", r"^R\d"),
        ("dass42.csv", "^dass"),
    ],
)
def test_real_answers_pass_in_samples_of_any_size(file, pattern):
    rows = pd.read_csv(shared_data(file)).filter(regex=pattern)
    rows = rows.where(rows <= 3) if "nhanes" in file else rows
    for seed, size in enumerate([1, 50, 100, 200, 400, 700] * 5 + [len(rows)]):
        some = rows.sample(size, random_state=seed)
        refuse_strays([Column(name, cells.to_numpy(float)) for name, cells in some.items()])
