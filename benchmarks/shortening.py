"""Short interviews: held-out error beside a pruned tree, stochastic curtailment and the best possible policy; and time.

Every method is learned on the same rows and read off at the same mean number of questions among held-out respondents.
Each baseline is given its best variant on each data set, chosen on the held-out rows, which favours it.
"""

import csv
import itertools
import re
import tempfile
from pathlib import Path

import numpy as np
from harness import RULESCORE, SHARED, Row, best_of, main, run_command

from rulescore.learning.shortening.measuring.baselines import (
    curtailment_curve,
    error_at,
    full_sum_error,
    measure,
    tree_curve,
)
from rulescore.learning.shortening.search.one_result import Search
from rulescore.learning.shortening.search.problem import Problem
from rulescore.learning.shortening.search.trade import Trade

ANHEDONIA = (1, 14, 18, 21, 23, 26, 27, 30, 33, 35, 36, 39, 40, 44, 49, 53, 58, 66, 72, 78, 86, 89)
# Name, file, columns, lowest and highest code, cuts (or the sum's quartiles), rows in the small sample.
SCALES = [
    ("PHQ-9", "nhanes_phq9.csv", r"DPQ0\d0", 0, 3, (10, 20), 1000),
    ("GAD-7", "gaming_gad7.csv", r"GAD\d", 0, 3, (10, 15), 1000),
    ("SPIN", "gaming_gad7.csv", r"SPIN\d+", 0, 4, None, 1000),
    ("DASS-42", "dass42.csv", r"dass\d+_.", 1, 4, None, 1000),
    ("DASS depression", "dass42.csv", r"dass\d+_D", 1, 4, None, 1000),
    ("PROMIS anxiety", "promis_anxiety.csv", r"R\d+", 1, 5, None, 500),
]
# Scales that played no part in developing the method.
UNSEEN = [
    ("DASS anxiety", "dass42.csv", r"dass\d+_A", 1, 4, None, 1000),
    ("DASS stress", "dass42.csv", r"dass\d+_S", 1, 4, None, 1000),
    ("MASQ anhedonia", "masq_diagnosis.csv", "|".join(f"MASQ{item:02}" for item in ANHEDONIA), 1, 5, None, 1000),
]


def read(file, columns, low, high):
    """The complete rows of the matching columns, counted from 0, and the rows' last column but one."""
    with open(SHARED / file, newline="") as stream:
        header, *rows = csv.reader(stream)
    wanted = [place for place, name in enumerate(header) if re.fullmatch(columns, name)]
    values = np.array([[float(row[place] or "nan") for place in wanted] for row in rows])
    complete = ((values >= low) & (values <= high)).all(axis=1)
    return (values[complete] - low).astype(np.int8), np.array([row[-2] for row in rows])[complete]


def banded(levels, top, cuts):
    totals = levels.sum(axis=1)
    cuts = cuts or np.quantile(totals, [0.25, 0.5, 0.75]).astype(int) + 1
    bands = np.searchsorted(cuts, np.arange(top * levels.shape[1] + 1), side="right")
    return Problem([np.arange(top + 1)] * levels.shape[1], levels, bands[totals], len(cuts) + 1, bands)


def splits(problem, training_rows, repeats):
    for seed in range(repeats):
        rows = np.random.default_rng([1, seed]).permutation(len(problem.truth))
        yield problem.take(rows[:training_rows]), problem.take(rows[training_rows:])


def best_at_each_price(search):
    """The curve to set beside another method's thresholds."""
    errors, questions = np.array([(each.risk(search.loss), each.questions) for each in search.candidates]).T
    best = np.unique((errors + search.prices[:, None] * questions).argmin(axis=1))
    return [search.candidates[at].policy for at in best]


def against_baselines(name, problem, training_rows, repeats):
    half, errors = problem.items / 2, []
    for train, test in splits(problem, training_rows, repeats):
        curves = [
            [measure(policy, test) for policy in best_at_each_price(Search(train, Trade()))],
            *(curtailment_curve(train, test, smooth) for smooth in (True, False)),
            *(tree_curve(train, test, min_leaf) for min_leaf in (1, 5, 20)),
        ]
        errors.append([100 * error_at(curve, half) for curve in curves])
    ours, logistic, counted, *trees = np.mean(errors, axis=0)
    job = f"shorten: {name} error at {half:g} questions, {training_rows:,} training rows"
    note = f"{repeats} splits, SD {np.std(errors, axis=0, ddof=1)[0]:.2f}"
    variants = f"by logistic regression {logistic:.3g}, by counts {counted:.3g}"
    return [
        Row(job, "%", ours, "tree pruned for questions", min(trees), 2, note),
        Row(job, "%", ours, "stochastic curtailment", min(logistic, counted), 1.25, variants),
    ]


def against_diagnosis(repeats):
    levels, diagnosis = read("masq_diagnosis.csv", "|".join(f"MASQ{item:02}" for item in ANHEDONIA), 1, 5)
    problem = Problem([np.arange(5)] * len(ANHEDONIA), levels, diagnosis.astype(float).astype(int), 2)
    budgets, figures = (2, 4, 6, 8, 12, 22), []
    for train, test in splits(problem, int(0.7 * len(levels)), repeats):
        search = Search(train, Trade())
        points = [measure(search.best(Trade(questions=budget)).policy, test) for budget in budgets]
        figures.append([*points, (problem.items, full_sum_error(train, test))])
    *ours, (_, full) = np.mean(figures, axis=0) * [1, 100]
    return [
        Row(
            f"shorten: MASQ diagnosis error, {budget} questions allowed",
            "%",
            error,
            "the 22-item sum's best cut",
            full,
            full / (full + 1),
            f"{questions:.1f} asked; {repeats} splits; the target is within 1 point",
        )
        for budget, (questions, error) in zip(budgets, ours, strict=True)
    ]


def graded_population(items):
    """Every answer pattern of a skewed scale like the PHQ-9, and its chance under a graded response model."""
    random = np.random.default_rng(0)
    trait = np.linspace(-5, 5, 81)
    joint = np.exp(-0.5 * trait**2)[:, None]
    for _ in range(items):
        thresholds = random.uniform(-0.3, 1.2) + np.array([0, 0.9, 1.5])
        reaching = 1 / (1 + np.exp(-random.uniform(1.4, 3.0) * (trait[:, None] - thresholds)))
        joint = (joint[:, :, None] * -np.diff(reaching, prepend=1, append=0)[:, None, :]).reshape(len(trait), -1)
    return np.array(list(itertools.product(range(4), repeat=items)), dtype=np.int8), joint.sum(axis=0) / joint.sum()


def least_cost(problem, chances, price):
    """Errors plus priced questions of the best policy there is, which may use every answer to choose every question."""
    items = problem.items
    mass = (chances[:, None] * np.eye(problem.outcomes)[problem.truth]).reshape(*[4] * items, -1)
    for axis in range(items):  # A fifth level stands for "not asked".
        mass = np.concatenate([mass, mass.sum(axis=axis, keepdims=True)], axis=axis)
    cost, asking = mass.sum(axis=-1) - mass.max(axis=-1), price * mass.sum(axis=-1)
    for _, axis in itertools.product(range(items), repeat=2):
        view = np.moveaxis(cost, axis, 0)
        np.minimum(view[4], view[:4].sum(axis=0) + np.moveaxis(asking, axis, 0)[4], out=view[4])
    return cost.flat[-1]


def against_the_best(items, repeats):
    patterns, chances = graded_population(items)
    everyone = banded(patterns, 3, (items + 1, 2 * items + 2))
    costs = {price: least_cost(everyone, chances, price) for price in np.geomspace(2e-4, 0.06, 14)}
    rows = []
    for training_rows in (1000, 30_000):
        searches = [
            Search(everyone.take(np.random.default_rng(seed).choice(len(chances), training_rows, p=chances)), Trade())
            for seed in range(repeats)
        ]
        for questions in (items / 3, items / 2):
            figures = []
            for search in searches:
                called, asked = search.best(Trade(questions=questions)).policy.run(everyone)
                error, length = chances @ (called != everyone.truth), chances @ asked
                # Each price gives a bound: no policy of this length errs less, and none this accurate is shorter.
                least = max(cost - price * length for price, cost in costs.items())
                shortest = max((cost - error) / price for price, cost in costs.items())
                figures.append([100 * error, 100 * least, length, shortest])
            error, least, length, shortest = np.mean(figures, axis=0)
            job = (
                f"shorten: error on {items} simulated items at {length:.1f} questions, {training_rows:,} training rows"
            )
            note = f"the best policy needs {shortest:.2f} questions for our error, against {length:.2f}"
            rows.append(Row(job, "%", error, "the best possible policy", least, None, note))
    return rows


def pruning_path(levels, truth):
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    alphas = np.unique(DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(levels, truth).ccp_alphas)
    grid = {"ccp_alpha": np.quantile(alphas.clip(0), np.linspace(0, 1, 20))}
    GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=5).fit(levels, truth)


def timing(name, problem, target, repeats):
    """The whole of `shorten`, from a table to a checked file and its held-out figures."""
    import rulescore
    from rulescore.learning.shortening.shorten import shorten

    names, top = [f"Q{item + 1}" for item in range(problem.items)], len(problem.points[0]) - 1
    cuts = np.flatnonzero(np.diff(problem.bands)) + 1
    text = f"ITEM {', '.join(names)}: 0..{top}\nLET total = SUM(Q1..{names[-1]})\nDECIDE band\n"
    text += "".join(f"{'ELSE ' * bool(band)}IF total < {cut} THEN b{band}\n" for band, cut in enumerate(cuts))
    rules, table = rulescore.parse(f"{text}ELSE top\n"), dict(zip(names, problem.levels.T, strict=True))
    ours, theirs = best_of(
        lambda: shorten(rules, table, questions=problem.items / 3),
        lambda: pruning_path(problem.levels, problem.truth),
        repeats=repeats,
    )
    job = f"shorten: {name}, {problem.items} items by {len(problem.truth):,} rows"
    note = "one call; the peer tunes a tree, which is a less accurate short form"
    return Row(job, "s", ours, "scikit-learn's pruning path, 20 points by 5 folds", theirs, target, note)


def whole_command():
    mapping = [f"--map=PHQ{item}=DPQ0{item}0" for item in range(1, 10)]
    data = SHARED / "nhanes_phq9.csv"
    with tempfile.TemporaryDirectory() as folder:
        ours = [RULESCORE, "shorten", "phq9", data, *mapping, "--missing=7,9", "--questions=3"]
        _, seconds, megabytes = run_command(*ours, "-o", Path(folder) / "short.rules")
        _, start, _ = run_command(Path(RULESCORE).with_name("python"), "-c", "import sklearn.tree")
    job = "shorten: the command on the NHANES file, with start-up"
    return Row(job, "s", seconds, "importing scikit-learn's trees", start, None, f"peak {megabytes:.0f} MB")


def run(quick):
    rows = [whole_command()]
    phq9 = banded(read(*SCALES[0][1:5])[0], 3, (10, 20))
    random = np.random.default_rng(0)
    for size in (1000, 30_000) if quick else (1000, 30_000, 300_000):
        sample = phq9.take(random.choice(len(phq9.truth), size, replace=size > len(phq9.truth)))
        rows.append(timing("PHQ-9", sample, 1 if size == 30_000 else 2, 1 if quick or size > 30_000 else 2))
    if not quick:
        rows.append(timing("DASS-42", banded(read(*SCALES[3][1:5])[0], 3, None), 2, 1))
        rows.append(timing("MASQ", banded(read("masq_diagnosis.csv", r"MASQ\d+", 1, 5)[0], 4, None), 2, 1))
    repeats = 2 if quick else 10
    for name, file, columns, low, high, cuts, few in SCALES[:2] if quick else SCALES:
        problem = banded(read(file, columns, low, high)[0], high - low, cuts)
        most = int(0.7 * len(problem.truth))
        for training_rows in (few, most) if most > 2 * few else (few,):
            # The short scales err a few times in a split, so they need more splits, which are quick.
            rows += against_baselines(name, problem, training_rows, repeats * (3 if problem.items < 10 else 1))
    for name, file, columns, low, high, cuts, few in () if quick else UNSEEN:
        problem = banded(read(file, columns, low, high)[0], high - low, cuts)
        rows += against_baselines(name, problem, few, repeats)
    return rows + against_diagnosis(repeats) + against_the_best(6 if quick else 9, 2 if quick else 5)


if __name__ == "__main__":
    main(run)
