"""Writes the tables in docs/benchmarks.md from the saved results. With --run it first measures them again.

python benchmarks/table.py [--run] [AREA ...]
"""

import argparse
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import replace

from harness import HERE, OURSELVES, Row, table
from headlines import HEADLINES

# Each script's title, and the conditions that hold for all of its rows.
AREAS = {
    "interfaces": (
        "Every command, and its Python function",
        "Each is timed on a small input and a large one, beside version 0.1.0 on the same files. None may be slower "
        "by more than the noise, which is a fifth.",
    ),
    "scorers": (
        "Scorers, checking and compiling",
        "The trees are fitted to NHANES, and 2% of the answers are blank. Scorers are timed after warming up. "
        "Commands stand beside the start of a bare Python, which no Python program can beat.",
    ),
    "ensembles": (
        "Forests and boosters",
        "Models are fitted to 1,798 real rows and tried on as many others. Our scorers check the answers and give the "
        "class; m2cgen's check nothing and give probabilities. JavaScript is compiled with `--only score`. orbital "
        "refuses XGBoost and LightGBM, so their SQL rows use scikit-learn's boosters of the same shape.",
    ),
    "importing": ("Importing a tree", "Each side is the best of five calls."),
    "sql": (
        "SQL",
        "The time is the engine's, on one thread, for the label alone on complete simulated rows. It is the best of "
        'five runs beside orbital. `--numeric` is an option, and the rows marked "type not declared" are the default. '
        "PostgreSQL's JIT compiler is off, since compiling would take most of orbital's time.",
    ),
    "responses": (
        "Files and frames",
        "The respondents are simulated. `score` rows are whole commands with start-up, run once, and both sides write "
        "every column back. Importing scikit-learn is about a second of the peer's time, which decides the small "
        "files. `score_table` rows are the best of seven calls. The peers check no answer against its scale.",
    ),
    "language": ("Tables and proofs in rule files", "These are whole commands, the best of three."),
    "forms": ("Forms", "Sizes are before compression. A SurveyJS page needs survey-core and more besides."),
    "audit": ("Audit", "Each command stands beside our own `check` or `score` of the same file."),
    "learning": (
        "Trees",
        "Each side is run once. C4.5 and `stability` compile their loops on the first run after installing, which "
        "adds 3 to 6 seconds that these rows leave out. Importing numpy and Arrow decides the small inputs. "
        "CHAID's rows time one call, after both sides have fitted 200 rows. `stability` cross-validates a tree's "
        "depth, and rpart its cp; with weights or skip logic, ours takes some fifty times as long.",
    ),
    "evaluation": (
        "Evaluation",
        "The pandas peers are short scripts that give fewer figures, and are the best of two runs as we are. "
        "lavaan and R's survey are run once, as we are beside them.",
    ),
    "nhanes": (
        "The PHQ-9 in NHANES",
        "This is the `shorten` command with default settings, bands cut at 10 and 20, and a quarter of the rows held "
        "out. Every method keeps the self-harm alert.",
    ),
    "shortening": (
        "Shortening",
        "Errors are among held-out people, read off each method's curve where half the items are asked on average. "
        "The scales have no alerts, and the rows no blanks. Each baseline gets its best variant on the held-out rows, "
        "which favours it. The baselines are our own implementations. `shorten` searches on at most 100,000 rows, and "
        "the 300,000 are drawn from NHANES with replacement.",
    ),
    "clinics": (
        "Short forms for clinics",
        "A quarter of the rows is held out, and the written file interviews them. Error is the mean over the scales.",
    ),
    "irt": (
        "Item response models",
        "Each side is run once. Our one-call fit follows a small fit that loads our libraries; the Python peers' "
        "follows their import. mirt's bifactor cycle is half the difference between fits of three cycles and of one.",
    ),
}
# Idle threads spin, which would count as CPU time for whichever side starts more of them.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PAGE = HERE.parent / "docs" / "benchmarks.md"
MARK = "<!-- Below this line the page is written by benchmarks/table.py. -->"


def saved(area):
    return [Row(**row) for row in json.loads((HERE / "results" / f"{area}.json").read_text(encoding="utf-8"))]


def saved_row(headline, rows):
    found = [row for row in rows[headline.area] if (row.job, row.peer) == (headline.job, headline.peer)]
    if len(found) != 1:
        raise LookupError(f"results/{headline.area}.json has {len(found)} rows for {headline}: mend headlines.py")
    return found[0]


def paragraph(text):
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def misses(rows):
    judged = [row for found in rows.values() for row in found if row.target is not None]
    missed = [row for row in judged if row.missed]
    behind = sum(row.theirs < row.ours for row in missed)
    yield "## Targets missed"
    yield paragraph(
        f"Of the {len(judged)} rows that have a target, {len(missed)} miss it, and all are here. In {behind} of them "
        "the ratio is below 1; in the others we are ahead by less than the target. Each area's conditions are in its "
        "own section further down."
    )
    for area, (title, _) in AREAS.items():
        if own := [row for row in rows[area] if row.missed]:
            yield from (f"**{title}**", table(own))


def other_rows(area, rows, headlines):
    title, conditions = AREAS[area]
    listed = [row for row in rows if row.peer not in OURSELVES]
    links = f"[Script](../benchmarks/{area}.py), [all results](../benchmarks/results/{area}.json)."
    yield from (f"## {title}", paragraph(conditions) + f"\n{links}")
    if met := [row for row in listed if not row.missed and row not in headlines]:
        yield table(met)


def page():
    rows = {area: saved(area) for area in AREAS}
    headlines = [saved_row(headline, rows) for headline in HEADLINES]
    retitled = [
        replace(row, job=headline.title, note=headline.conditions or row.note)
        for headline, row in zip(HEADLINES, headlines, strict=True)
    ]
    parts = [
        PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK,
        "## At a glance",
        table(retitled),
        *misses(rows),
    ]
    parts += [part for area in AREAS for part in other_rows(area, rows[area], headlines)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--run", action="store_true")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    arguments = parser.parse_args()
    for area in arguments.areas or AREAS if arguments.run else ():
        subprocess.run([sys.executable, HERE / f"{area}.py", "--save"], check=True, env=os.environ | ONE_THREAD)
    PAGE.write_text(page(), encoding="utf-8")
