"""Importing one fitted tree, beside m2cgen's export of it. CPU time, the best of five calls on each side."""

import pickle
import subprocess
import sys

import pandas as pd
from harness import HERE, PEER_PYTHON, Row, best_of, main
from sklearn.tree import DecisionTreeClassifier

import rulescore

sys.path.append(str(HERE.parent / "examples"))
from simulate_phq9 import ITEMS, simulate  # noqa: E402

REPEATS, TARGET = 5, 0.5
M2CGEN = f"""
import pickle, sys, time, timeit, m2cgen
model = pickle.load(sys.stdin.buffer)
export = lambda: m2cgen.export_to_python(model)
print(min(timeit.repeat(export, "gc.enable()", time.process_time, repeat={REPEATS}, number=1)))
"""


def imported(frame, leaves):
    answers = frame[ITEMS]
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(answers, frame.diagnosis)
    alone, with_rows = best_of(
        lambda: rulescore.from_sklearn(model), lambda: rulescore.from_sklearn(model, answers), repeats=REPEATS
    )
    theirs = 1000 * float(subprocess.check_output([PEER_PYTHON, "-c", M2CGEN], input=pickle.dumps(model)))
    job, checks = f"`from_sklearn`: {leaves:,} leaves", "ours also proves the file, and runs it against the model"
    yield Row(job, "ms", 1000 * alone, "m2cgen", theirs, TARGET, checks)
    note = f"m2cgen takes no table; ours reads and checks its {len(frame):,} rows"
    yield Row(f"{job}, with the training table", "ms", 1000 * with_rows, "m2cgen", theirs, TARGET, note)


def run(quick):
    frame = pd.DataFrame(simulate(20_000, seed=7))
    return [row for leaves in ((20,) if quick else (20, 200, 2_000)) for row in imported(frame, leaves)]


if __name__ == "__main__":
    main(run)
