"""Short forms for real clinics: one interview for several scales, and people who skip.

Each split holds out a quarter of the rows, and the written file is run on them as an interview.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import RULESCORE, SHARED, Row, main, run_command

import rulescore
from rulescore.learning.shortening.form.full_form import FullForm
from rulescore.learning.shortening.form.target import find_target
from rulescore.learning.shortening.learner import ShortFormLearner
from rulescore.learning.shortening.measuring.held_out import HeldOut
from rulescore.learning.shortening.sample.rows import read_rows
from rulescore.learning.shortening.search.trade import Trade
from rulescore.responses.answers import Answers
from rulescore.responses.formats.reading import read_table
from rulescore.study.design import PLAIN
from rulescore.study.replay import replay

BLANKS = 0.03
# For each result: its columns, its highest answer, and its cuts.
DASS = {
    "depression": (r"dass\d+_D", 3, (10, 14, 21, 28)),
    "anxiety": (r"dass\d+_A", 3, (8, 10, 15, 20)),
    "stress": (r"dass\d+_S", 3, (15, 19, 26, 34)),
}
GAD_SPIN = {"anxiety": (r"GAD\d", 3, (10, 15)), "social": (r"SPIN\d+", 4, (21, 31, 41, 51))}
PHQ9 = {"depression": (r"DPQ0\d0", 3, (5, 10, 15, 20))}
DASS_21 = (3, 10, 17, 26, 31, 38, 42, 2, 4, 20, 25, 28, 40, 41, 6, 8, 12, 18, 22, 35, 39)


def columns(frame, pattern):
    return [name for name in frame if re.fullmatch(pattern, name)]


def complete_rows(file, scales, lowest=0):
    frame = pd.read_csv(SHARED / file)
    parts = [frame[columns(frame, pattern)] - lowest for pattern, _, _ in scales.values()]
    valid = [part.where(part <= top) for part, (_, top, _) in zip(parts, scales.values(), strict=True)]
    return pd.concat(valid, axis=1).dropna().astype(int)


def full_form(frame, scales):
    lines = []
    for name, (pattern, top, cuts) in scales.items():
        items = ", ".join(columns(frame, pattern))
        lines += [f"ITEM {items}: 0..{top}", f"LET {name}_total = SUM({items}) PRORATE UP TO 2 MISSING"]
        lines += [f"DECIDE {name}", *(f"ELSE IF {name}_total < {cut} THEN b{at}" for at, cut in enumerate(cuts))]
        lines.append(f"ELSE b{len(cuts)}")
    return rulescore.parse("\n".join(lines))


def trials(frame, scales, repeats):
    """What `shorten` does, with each split's search kept for all the lengths."""
    full = full_form(frame, scales)
    targets = FullForm([find_target(full, name, None, False) for name in scales])
    rows = read_rows(targets, read_table(frame), None, PLAIN, [])
    for seed in range(repeats):
        yield ShortFormLearner(rows, rows.study.holdout(0.25, seed), Trade(), seed)


def outcomes_of(trial, short, answers=None):
    return HeldOut.replayed(trial, replay(short, trial.tested.recorded if answers is None else answers))


def skipping(trial, short):
    """The per cent with some result missing, here and on the full form, and the questions that the blanks add."""
    recorded = trial.tested.recorded
    holes = np.random.default_rng(len(short.text)).random(recorded.values.shape) < BLANKS
    answers = Answers(recorded.inputs, np.where(holes, np.nan, recorded.values))
    found, truths = outcomes_of(trial, short, answers), [target.truth(answers) for target in trial.form.targets]
    given = [each.given for each in found.results]
    unscored = [100 * (np.array(each) < 0).any(axis=0).mean() for each in (given, truths)]
    return *unscored, found.questions.mean()


def study(name, frame, scales, goals, skipped_at, repeats):
    """`goals` has, for each length, the mean error to stay under, if there is one."""
    errors, skips = {questions: [] for questions in goals}, []
    for trial in trials(frame, scales, repeats):
        for questions in goals:
            short = trial.written(trial.search.choose(questions))
            figures = outcomes_of(trial, short).figures()
            right = figures.all_right.value if len(scales) > 1 else 1 - figures.error.value
            errors[questions].append([100 * figures.error.value, 100 * right, figures.mean_questions])
            if questions == skipped_at:
                skips.append(np.array(skipping(trial, short)) - [0, 0, figures.mean_questions])
    rows = []
    for questions, goal in goals.items():
        (error, right, asked), spread = np.mean(errors[questions], axis=0), np.std(errors[questions], axis=0, ddof=1)[0]
        note = f"{repeats} splits, SD {spread:.2f}; {asked:.2f} asked; {right:.0f}% get all right"
        if goal:
            rows.append(
                Row(f"shorten: {name}, mean error at {questions} questions", "%", error, "the goal", goal, 1, note)
            )
    ours, full, extra = np.mean(skips, axis=0)
    job, note = f"shorten: {name} at {skipped_at} questions, {BLANKS:.0%} blanks", f"{repeats} splits"
    return [
        *rows,
        Row(f"{job}: people with no result", "%", ours, "the full form", full, 1, note),
        Row(f"{job}: questions added", "a scale", extra / len(scales), "the goal", 0.15, 1, f"{note}, over no blanks"),
    ]


def published_error(frame):
    """The DASS-21's mean error, with its sums doubled."""
    errors = []
    for pattern, _, cuts in DASS.values():
        own = columns(frame, pattern)
        half = [name for name in own if int(re.sub(r"\D", "", name)) in DASS_21]
        errors.append(
            np.mean(np.digitize(2 * frame[half].sum(axis=1), cuts) != np.digitize(frame[own].sum(axis=1), cuts))
        )
    return 100 * np.mean(errors)


def whole_command(frame):
    with tempfile.TemporaryDirectory() as folder:
        rules, data, short = (Path(folder) / name for name in ("dass.rules", "dass.csv", "short.rules"))
        full_form(frame, DASS).save(rules)
        frame.to_csv(data, index=False)
        results = [f"--result={name}" for name in DASS]
        _, seconds, megabytes = run_command(RULESCORE, "shorten", rules, data, *results, "--questions=21", "-o", short)
    job = "shorten: the command on three DASS scales, 5,000 rows"
    return Row(job, "s", seconds, "the goal", 30, 1, f"CPU time; peak {megabytes:.0f} MB")


def run(quick):
    dass, repeats = complete_rows("dass42.csv", DASS, lowest=1), 2 if quick else 5
    rows = study("three DASS-42 scales", dass, DASS, {12: 21.5, 15: 16.3, 21: 7.6}, 15, repeats)
    rows.insert(3, Row(rows[2].job, "%", rows[2].ours, "the published DASS-21", published_error(dass), 3))
    rows += study(
        "GAD-7 (cut at 10 and 15) with SPIN", complete_rows("gaming_gad7.csv", GAD_SPIN), GAD_SPIN, {8: 5.3}, 8, repeats
    )
    rows += study("PHQ-9", complete_rows("nhanes_phq9.csv", PHQ9), PHQ9, {4: None}, 4, repeats)
    return [*rows, whole_command(dass)]


if __name__ == "__main__":
    main(run)
