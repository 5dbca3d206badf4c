"""evaluate, describe, bayes and invariance, beside lavaan or beside the plain script that a researcher would write."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import RSCRIPT, RULESCORE, SHARED, Row, best_of, main, run_command
from sklearn.tree import DecisionTreeClassifier

import rulescore
from rulescore import from_sklearn
from rulescore.evaluation.accuracy.evaluate import evaluate
from rulescore.evaluation.factors.invariance import invariance

ITEMS = [f"PHQ{number}" for number in range(1, 10)]
LAVAAN = """
suppressMessages(library(lavaan))
data <- read.csv(commandArgs(TRUE)[1])
model <- paste("f =~", paste(setdiff(names(data), c("sex", "band")), collapse = " + "))
equal <- c("loadings", "intercepts", "residuals")
seconds <- system.time({
  fits <- lapply(0:3, function(n) cfa(model, data, estimator = "MLM", group = "sex", group.equal = c("", equal[0:n])))
  fits$single <- cfa(model, data, estimator = "MLM", meanstructure = TRUE)
  for (fit in fits) fitMeasures(fit, c("chisq.scaled", "df", "cfi.scaled", "rmsea.scaled", "srmr"))
})
cat(sum(seconds[1:2]))
"""
SURVEY = """
suppressMessages(library(survey)); data <- read.csv(commandArgs(TRUE)[1]); data$band <- factor(data$band)
data$called <- with(data, factor(ifelse(PHQ2 < 2, 1 + (PHQ4 >= 2), 2 + (PHQ8 >= 2)), 1:3, levels(band)))
design <- svydesign(~site, weights = ~w, data = data); svykappa(~band + called, design)
for (class in levels(data$band)) for (among in list(data$band == class, data$band != class, data$called == class)) {
  design$variables$right <- (data$band == class) == (data$called == class)
  print(svyciprop(~right, design[among, ], method = 'wilson'))
}
"""
EVALUATE = """
import sys, numpy as np, pandas as pd
from sklearn import metrics
data = pd.read_csv(sys.argv[1])
low, high = np.where(data.PHQ4 < 2, "minimal", "moderate"), np.where(data.PHQ8 < 2, "moderate", "severe")
bands = np.where(data.PHQ2 < 2, low, high)
print(metrics.confusion_matrix(data.band, bands), metrics.cohen_kappa_score(data.band, bands))
print(metrics.classification_report(data.band, bands))
"""
DESCRIBE = """
import sys, pandas as pd
from scipy import stats
data = pd.read_csv(sys.argv[1])
items = data.filter(like="PHQ")
print(items.groupby(data.sex).agg(["mean", "std"]), (items > 0).groupby(data.sex).mean(), items.isna().sum())
print(stats.ttest_ind(items[data.sex == 1], items[data.sex == 2], equal_var=False))
print(9 / 8 * (1 - items.var().sum() / items.sum(axis=1).var()))
"""
STUDIES = """
import sys, pandas as pd
data = pd.read_csv(sys.argv[1])
hits = data.sensitivity * 0.067
data["ppv"] = hits / (hits + (100 - data.specificity) * 0.933)
print(data.to_string(), data.groupby("scale").ppv.mean())
"""


def respondents(rows):
    """NHANES rows, with one answer in twenty taken from someone else so that more rows bring more patterns."""
    real = pd.read_csv(SHARED / "nhanes_phq9.csv")
    real = real[real.filter(like="DPQ").le(3).all(axis=1)]
    random = np.random.default_rng(0)
    own, other = (real.iloc[random.integers(len(real), size=rows)] for _ in range(2))
    answers = np.where(random.random((rows, 9)) < 0.05, other.filter(like="DPQ"), own.filter(like="DPQ")).astype(int)
    bands = np.array(["minimal", "moderate", "severe"])[np.digitize(answers.sum(axis=1), [10, 20])]
    return pd.DataFrame(answers, columns=ITEMS).assign(sex=own.RIAGENDR.to_numpy(), band=bands)


def adaptive_test():
    """The PROMIS Anxiety bank, and its respondents."""
    bank = pd.read_csv(SHARED / "promis_anxiety_grm_params.csv").select_dtypes("number").to_numpy()[:, -5:]
    lines = [f"R{n} SLOPE {a} THRESHOLDS {', '.join(map(str, b))}" for n, (a, *b) in enumerate(bank, 1)]
    head = f"ITEM {', '.join(f'R{n}' for n in range(1, 30))}: 1..5\nTRAIT anxiety: GRADED"
    rules = rulescore.parse("\n".join([head, *lines, "CHOOSE BY INFORMATION UNTIL SE < 0.3 OR 12 ASKED"]))
    return rules, pd.read_csv(SHARED / "promis_anxiety.csv")


def interview_each(rules, frame):
    for answers in frame.to_dict("records"):
        given = {}
        while (item := rules.next_item(given)) is not None:
            given[item] = answers[item]
        rules.score(given)


def beside_a_loop(job, rules, frame, **truth):
    sample = frame[:3000]
    ours, theirs = best_of(lambda: evaluate(rules, frame, **truth), lambda: interview_each(rules, sample), repeats=2)
    note = "the loop is timed on 3,000 rows" if len(sample) < len(frame) else ""
    peer = "next_item row by row, with no figures"
    return Row(f"evaluate(), {job}, {len(frame):,} rows", "s", ours, peer, theirs * len(frame) / len(sample), note=note)


def beside_a_script(job, arguments, peer, script, path):
    runs = [(run_command(RULESCORE, *arguments), run_command(sys.executable, "-c", script, path)) for _ in range(2)]
    ours, theirs = np.min(runs, axis=0)
    return [Row(job, "CPU s", ours[1], peer, theirs[1], note="start-up included")]


def beside_survey(rows, path):
    """Five rows a cluster."""
    weights = np.random.default_rng(0).lognormal(0, 0.5, rows).round(3)
    respondents(rows).assign(w=weights, site=np.arange(rows) // 5).to_csv(path, index=False)
    ours = run_command(
        RULESCORE, "evaluate", "phq9_faro", path, "--label", "band", "--weight", "w", "--cluster", "site"
    )
    job, theirs = f"evaluate --weight --cluster, {rows:,} rows", run_command(RSCRIPT, "-e", SURVEY, path)
    return Row(job, "CPU s", ours[1], "R survey", theirs[1], 2, "whole commands; it gives fewer figures")


def beside_lavaan(frame, folder):
    items = [name for name in frame if name not in ("sex", "band")]
    frame.to_csv(folder / "factor.csv", index=False)
    (folder / "factor.R").write_text(LAVAAN)
    theirs = float(
        subprocess.check_output([RSCRIPT, folder / "factor.R", folder / "factor.csv"], stderr=subprocess.DEVNULL)
    )
    (ours,) = best_of(lambda: invariance(frame, items, group="sex"), repeats=1)
    return Row(f"invariance(), five models, {len(items)} items x {len(frame):,}", "s", ours, "lavaan", theirs, 2)


def run(quick):
    rows = []
    training = respondents(20_000)
    model = DecisionTreeClassifier(max_depth=8, random_state=0).fit(training[ITEMS], training.band)
    tree = from_sklearn(model, training[ITEMS])
    bank, promis = adaptive_test()
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch), Path(scratch) / "answers.csv"
        for size in (300, 3_000) if quick else (300, 30_000, 300_000):
            frame = respondents(size)
            frame.to_csv(path, index=False)
            arguments = ["evaluate", "phq9_faro", path, "--label", "band"]
            rows += beside_a_script(f"evaluate, {size:,} rows", arguments, "pandas and scikit-learn", EVALUATE, path)
            arguments = ["describe", path, "--items", "PHQ*", "--by", "sex"]
            rows += beside_a_script(f"describe, {size:,} rows", arguments, "pandas and scipy", DESCRIBE, path)
            rows.append(beside_a_loop("a depth-8 tree", tree, frame, label="band"))
            rows.append(beside_a_loop("the whole PHQ-9", rulescore.load("phq9"), frame, label="band", result="total"))
        rows.append(beside_a_loop("an adaptive test of 29 items", bank, promis))
        rows += [beside_survey(size, path) for size in ((300,) if quick else (3_000, 30_000))]
        rows += [beside_lavaan(respondents(size), folder) for size in ((300,) if quick else (300, 2_205, 22_050))]
        if not quick:
            rows.append(beside_lavaan(promis.filter(regex="^R").assign(sex=promis.gender), folder))
        studies = pd.read_csv(SHARED / "bayes_table.csv")
        for size in (7, 74) if quick else (7, 74, 740):
            studies.sample(size, replace=True, random_state=0).to_csv(path, index=False)
            rows += beside_a_script(
                f"bayes, {size} studies", ["bayes", path, "--prevalence", "0.067"], "pandas", STUDIES, path
            )
    return rows


if __name__ == "__main__":
    main(run)
