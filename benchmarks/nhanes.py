"""The `shorten` command on the PHQ-9 in NHANES, at the length that it recommends, with the self-harm alert kept.

A quarter of the rows is held out. The baselines are the command's own curves, read at the same mean length.
"""

import json
import subprocess

import numpy as np
from harness import RULESCORE, SHARED, Row, main

from rulescore.learning.shortening.measuring.baselines import Point, error_at

OPTIONS = "--map PHQ1..PHQ9=DPQ010..DPQ090 --missing 7,9 --result total --bands minimal,10,moderate,20,severe --json"
BASELINES = {"tree": ("tree pruned for questions", 2), "curtailment": ("stochastic curtailment", 1.25)}


def run(quick):
    command = [RULESCORE, "shorten", "phq9", SHARED / "nhanes_phq9.csv", *OPTIONS.split()]
    found = json.loads(subprocess.check_output(command))
    questions, error, cases = found["mean_questions"], found["error"], np.array(found["confusion"])[1:]
    job = "shorten: PHQ-9 error at the recommended length, three bands"
    note = (
        f"{questions:.1f} questions; {error['count']} errors among {error['total']:,} people; "
        f"{cases[:, 0].sum()} of the {cases.sum()} who score 10 or more are called minimal"
    )
    rows = []
    for name, (peer, target) in BASELINES.items():
        theirs = error_at([Point(**point) for point in found["comparison"][name]], questions)
        rows.append(Row(job, "%", 100 * error["value"], peer, 100 * theirs, target, note))
    return rows


if __name__ == "__main__":
    main(run)
