"""Learners beside rpart, Weka's J48 and the CHAID package.

All figures are CPU time, and each side is run once. A row that is not of whole commands times one call, with the
libraries already loaded by a call on 200 rows.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import HERE, PEER_PYTHON, RSCRIPT, RULESCORE, SHARED, WEKA_JAR, Row, best_of, main, run_command

sys.path.append(str(HERE.parent / "examples"))
from simulate_phq9 import ITEMS, simulate  # noqa: E402

BANDS = "minimal,10,moderate,20,severe"
EXTRAS = ("sex", "age", "race", "education")
AHEAD, STABILITY_TARGET = 2, 40
# One rpart call a tree, with its own 10-fold cross-validation. The paper ran it through caret, which adds work.
STABILITY_IN_R = """
library(rpart)
a <- commandArgs(TRUE); rows <- read.csv(a[1], stringsAsFactors = TRUE); items <- paste0("PHQ", 1:9)
rows$y <- cut(rowSums(rows[items]), c(-1, 9, 19, 27)); sizes <- nrow(rows) / c(40, 20, 10); set.seed(1)
tree <- function(chosen, extra = NULL, ...) {
  fit <- rpart(y ~ ., rows[chosen, c(items, extra, "y")], ...)
  fit <- prune(fit, fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
  table(predict(fit, rows[-chosen, ], type = "class"), rows$y[-chosen])
}
start <- sum(proc.time()[1:2])
for (resample in seq_len(as.numeric(a[2]))) {
  chosen <- sample(nrow(rows), 0.7 * nrow(rows))
  if (a[3] == "default") tree(chosen)
  else for (extra in list(NULL, "sex", "age", "race", "education")) for (split in sizes) for (leaf in sizes) {
    tree(chosen, extra, minsplit = split, minbucket = leaf)
  }
}
cat(sum(proc.time()[1:2]) - start)
"""
TRAIN_IN_R = """
library(rpart)
rows <- read.csv(commandArgs(TRUE)[1])[paste0("PHQ", 1:9)]; rows$y <- cut(rowSums(rows), c(-1, 9, 19, 27))
fold <- sample(rep_len(1:10, nrow(rows)))
for (held in 0:10) {
  fit <- rpart(y ~ ., rows[fold != held, ])
  fit <- prune(fit, fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
  if (held) table(predict(fit, rows[fold == held, ], type = "class"), rows$y[fold == held])
}
"""
CHAID_IN_PYTHON = """
import sys, time, pandas, CHAID
rows = pandas.read_csv(sys.argv[1])
kinds = {f"PHQ{n}": "ordinal" for n in range(1, 10)}
for some in (rows[:200], rows):
    start = time.process_time()
    CHAID.Tree.from_pandas_df(some, kinds, "diagnosis", max_depth=3).build_tree()
print(time.process_time() - start)
"""


def survey(rows):
    random = np.random.default_rng(1)
    return pd.DataFrame(simulate(rows, seed=7)).assign(
        race=random.choice(list("vwxyz"), rows, p=[0.5, 0.3, 0.1, 0.05, 0.05]), education=random.integers(1, 6, rows)
    )


def printed_seconds(*command):
    return float(subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout)


def stability_commands(folder, rows, resamples):
    """Ours, and the start of R's."""
    data = folder / "stability.csv"
    survey(rows).to_csv(data, index=False)
    (folder / "stability.R").write_text(STABILITY_IN_R)
    options = "--items", "PHQ*", "--bands", BANDS, "--resamples", resamples, "--jobs", 1
    return (RULESCORE, "stability", data, *options), (RSCRIPT, folder / "stability.R", data)


def one_setting(folder, rows, resamples):
    ours, theirs = stability_commands(folder, rows, resamples)
    _, seconds, peak = run_command(*ours)
    job = f"`stability`, default settings: {resamples:,} trees on {rows:,} rows"
    note = f"whole commands; {peak:.0f} MB"
    return Row(job, "s", seconds, "rpart", run_command(*theirs, resamples, "default")[1], STABILITY_TARGET, note)


def faro(folder, rows, resamples):
    (ours, theirs), sizes = stability_commands(folder, rows, resamples), [rows // share for share in (40, 20, 10)]
    sets = [part for extra in ("", *EXTRAS) for part in ("--predictors", f"items,{extra}".strip(","))]
    grid = [part for flag in ("--min-split", "--min-leaf") for part in (flag, ",".join(map(str, sizes)))]
    _, seconds, peak = run_command(*ours, *sets, *grid)
    job = f"`stability`, Faro's grid of 45: {45 * resamples:,} trees on {rows:,} rows"
    peer, note = "rpart, extrapolated from 45 trees", f"our whole command, and its loop alone; {peak:.0f} MB"
    return Row(job, "s", seconds, peer, printed_seconds(*theirs, 1, "grid") * resamples, STABILITY_TARGET, note)


def wrapper(folder, rows, name):
    """Weka is held to one inner cross-validation a subset, as we run; by default it repeats them up to five times."""
    rows.to_csv(folder / "wrapper.csv", index=False)
    options = "--items", ",".join(rows.columns[:9]), "--fields", ",".join(rows.columns[9:11]), "--label", "diagnosis"
    ours = RULESCORE, "train", folder / "wrapper.csv", *options, "--method", "c45", "--min-leaf", 10, "--select"
    j48 = "weka.classifiers.trees.J48"
    theirs = (
        *("java", "-cp", WEKA_JAR, "weka.classifiers.meta.AttributeSelectedClassifier", "-t", folder / "wrapper.csv"),
        *("-x", 10, "-E", f"weka.attributeSelection.WrapperSubsetEval -B {j48} -F 5 -T -1 -- -M 10"),
        *("-S", "weka.attributeSelection.GreedyStepwise", "-W", j48, "--", "-M", 10),
    )
    _, seconds, peak = run_command(*ours)
    job = f"`train`, C4.5 with a wrapper inside 10 folds: {len(rows):,} {name} rows"
    note = f"whole commands, both with leaves of 10 and one inner cross-validation; {peak:.0f} MB"
    return Row(job, "s", seconds, "Weka", run_command(*theirs)[1], AHEAD, note)


def cart(folder, rows):
    survey(rows).to_csv(folder / "cart.csv", index=False)
    (folder / "train.R").write_text(TRAIN_IN_R)
    _, ours, peak = run_command(RULESCORE, "train", folder / "cart.csv", "--items", "PHQ*", "--bands", BANDS)
    theirs = run_command(RSCRIPT, folder / "train.R", folder / "cart.csv")[1]
    job = f"`train`, CART pruned inside 10 folds: {rows:,} rows"
    return Row(job, "s", ours, "rpart", theirs, AHEAD, f"whole commands; {peak:.0f} MB")


def chaid(folder, rows):
    from rulescore import CHAIDClassifier

    frame = survey(rows)
    frame.to_csv(folder / "chaid.csv", index=False)
    CHAIDClassifier().fit(frame[ITEMS][:200], frame.diagnosis[:200])
    (ours,) = best_of(lambda: CHAIDClassifier().fit(frame[ITEMS], frame.diagnosis), repeats=1)
    theirs = printed_seconds(PEER_PYTHON, "-c", CHAID_IN_PYTHON, folder / "chaid.csv")
    return Row(f"CHAID, depth 3: {rows:,} rows", "ms", 1000 * ours, "CHAID package", 1000 * theirs, AHEAD, "one call")


def first_runs(folder):
    """numba compiles the loops of C4.5 and of stability once, and keeps them. The other rows come after that."""
    survey(2_000).to_csv(folder / "first.csv", index=False)
    for name, method in (("train", "c45"), ("stability", "cart")):
        ours = RULESCORE, name, folder / "first.csv", "--items", "PHQ*", "--label", "diagnosis", "--method", method
        first, second = (run_command(*ours)[1] for _ in range(2))
        yield Row(f"`{name} --method {method}`, first run after installing", "s", first, "the second run", second)


def run(quick: bool) -> list[Row]:
    columns = [*ITEMS, "sex", "age", "diagnosis"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if quick:
            return [
                one_setting(folder, 2_000, 10),
                faro(folder, 2_000, 10),
                wrapper(folder, survey(220)[columns], "simulated"),
                cart(folder, 2_000),
                chaid(folder, 2_000),
            ]
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")
        masq = pd.read_csv(SHARED / "masq_diagnosis.csv")
        masq = masq[[*masq.columns[:9], "GENDER", "Leeftijd"]].assign(diagnosis=np.where(masq.D_DEPDYS, "yes", "no"))
        return [
            *first_runs(folder),
            one_setting(folder, 20_000, 100),
            one_setting(folder, 20_000, 1_000),
            faro(folder, 20_000, 1_000),
            wrapper(folder, survey(220)[columns], "simulated"),
            wrapper(folder, survey(2_205)[columns], "simulated"),
            wrapper(folder, masq.dropna().head(2_205), "MASQ"),
            *(cart(folder, rows) for rows in (2_000, 20_000, 100_000)),
            *(chaid(folder, rows) for rows in (2_000, 20_000, 200_000)),
        ]


if __name__ == "__main__":
    main(run)
