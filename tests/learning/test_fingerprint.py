"""An edited copy of the training data is not held out."""

import numpy as np
import pandas as pd
import pytest

from rulescore import evaluate, train
from rulescore.study.fingerprint import fingerprint, shared_rows
from support.learning import ITEMS, respondents
from support.needs import shared_data

ROWS, NEW = respondents(1000), respondents(1000, seed=1)
RULES = train(ROWS, items=ITEMS, label="diagnosis", method="c45", folds=0).rules
CORRECTED = ROWS.assign(**ROWS[ITEMS].mask(np.random.default_rng(0).random((1000, 9)) < 0.005, 1))


def training_rows(data, **options):
    return evaluate(RULES, data, label="diagnosis", **options).training_rows


@pytest.mark.parametrize(
    ("copy", "shared"),
    [
        (CORRECTED.sample(frac=1, random_state=0).assign(site="north"), 980),
        (ROWS[:750], 750),
        (pd.concat([NEW[:400], ROWS]), 1000),
        (pd.concat([NEW[:150], ROWS[150:]]), 850),
    ],
    ids=["corrected", "cut", "extended", "replaced"],
)
def test_an_edited_copy_is_known(copy, shared, tmp_path):
    copy.to_excel(tmp_path / "copy.xlsx", index=False)
    assert training_rows(tmp_path / "copy.xlsx") == pytest.approx(shared, rel=0.2)


def test_new_rows_are_held_out_even_beside_the_old():
    both = pd.concat([ROWS.assign(wave=1), NEW[:60].assign(wave=2)])
    assert training_rows(NEW) == training_rows(both, where="wave = 2") == 0
    assert training_rows(both, where="wave = 1") == 1000


@pytest.mark.parametrize("inputs", [2, 6])
@pytest.mark.parametrize("size", [25, 200, 2000])
def test_other_people_from_one_survey_are_never_taken_for_a_copy(inputs, size):
    values = pd.read_csv(shared_data("nhanes_phq9.csv")).filter(like="DPQ").dropna().to_numpy()[:, :inputs]
    for seed in range(20):
        ours, others = np.split(np.random.default_rng(seed).permutation(values), [size])
        marks = fingerprint(ours)
        assert shared_rows(ours[::-1], marks, size) == size
        assert not any(shared_rows(others[:rows], marks, size) for rows in (1, size // 2, size, 5 * size))


def test_one_row_hardly_moves_the_marks_and_a_few_are_not_found_in_them():
    random = np.random.default_rng(0)
    members, others = random.integers(0, 5, (2, 2000, 6)).astype(float)
    marks = fingerprint(members)
    assert not any(shared_rows(members[:rows], marks, 2000) for rows in (1, 10, 100))
    moved = [sum(map(str.__ne__, marks, fingerprint(np.vstack([one, members[1:]])))) for one in others[:50]]
    assert np.mean(moved) < 6 and len(marks) == 64
