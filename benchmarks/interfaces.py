"""Every feature through the command and through Python, on a small input and a large one, beside the first release.

Both releases read the same files. The small inputs are the PHQ-9 and 300 people. The large ones are a tree of 2,000
rules, all of NHANES and the whole PROMIS anxiety bank. A feature that the first release lacks stands beside our own
`check` of the same rule file. All figures are CPU time, and the least of three runs.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import pandas as pd
from harness import HERE, SHARED, Row, main, run_command, unpack_first_release
from sklearn.tree import DecisionTreeClassifier

sys.path.append(str(HERE.parent / "tests"))
from support.large_tree import ITEMS, shuffled, tree_file, tree_rules  # noqa: E402

# Two runs of the same code differ by up to a fifth on a shared machine.
NO_SLOWER = 0.8
BANDS = "minimal,10,moderate,20,severe"
LEARN = f"people.csv --items PHQ1..PHQ9 --bands {BANDS}"
LEARNING = f"'people.csv', items='PHQ1..PHQ9', bands='{BANDS}'"
TARGETS = {"python": "py", "javascript": "js", "sql": "sql", "html": "html", "surveyjs": "json", "fhir": "json"}
# Each feature's command and its call, in an order in which a later one finds the files that it needs.
OLD = {
    "--help": ("--help", None),
    "check": ("check form.rules", "check('form.rules')"),
    "fmt": ("fmt form.rules", "format_rules(open('form.rules').read())"),
    "new": ("new people.csv --items PHQ1..PHQ9", "new_rules('people.csv', items='PHQ1..PHQ9')"),
    **{
        f"compile, {target}": (
            f"compile form.rules --target {target} -o {target}.{ending}",
            f"load('form.rules').compile('{target}')",
        )
        for target, ending in TARGETS.items()
    },
    "verify": ("verify form.rules javascript.js", "verify(load('form.rules'), 'javascript.js')"),
    "explain": ("explain form.rules PHQ1=1 PHQ2=2", "load('form.rules').explain({'PHQ1': 1, 'PHQ2': 2})"),
    "ask": ("ask form.rules " + " ".join(f"{item}=1" for item in ITEMS), "load('form.rules').next_item({})"),
    "score": ("score form.rules people.csv -o out.csv", "score_file(load('form.rules'), 'people.csv', 'out.csv')"),
    "score, Excel": (
        "score form.rules people.xlsx -o out.csv",
        "score_file(load('form.rules'), 'people.xlsx', 'out.csv')",
    ),
    "report": ("report form.rules -o report.html", "report(load('form.rules'))"),
    "diff": ("diff form.rules same.rules", "diff(load('form.rules'), load('same.rules'))"),
    "evaluate": (
        "evaluate form.rules people.csv --against full.rules",
        "evaluate('form.rules', 'people.csv', against='full.rules')",
    ),
    "describe": ("describe people.csv --items PHQ1..PHQ9", "describe('people.csv', items='PHQ1..PHQ9')"),
    "invariance": (
        "invariance people.csv --items PHQ1..PHQ9 --group sex",
        "invariance('people.csv', items='PHQ1..PHQ9', group='sex')",
    ),
    "bayes": ("bayes studies.csv --prevalence 0.067", "bayes_studies('studies.csv', 0.067)"),
    "train": (f"train {LEARN} -o tree.rules", f"train({LEARNING})"),
    "stability": (f"stability {LEARN}", f"stability({LEARNING})"),
    "shorten": (
        "shorten full.rules people.csv --questions 6 -o short.rules",
        "shorten(load('full.rules'), 'people.csv', questions=6)",
    ),
    "export": (
        "export tree.joblib --trust --data people.csv -o model.rules",
        "export('tree.joblib', 'people.csv', trust=True)",
    ),
    "calibrate": ("calibrate bank.csv --items R* -o trait.rules", "calibrate('bank.csv', items='R*')"),
    "simulate": ("simulate trait.rules -o made.csv", "simulate(load('trait.rules'))"),
}
NEW = {
    "instruments": ("instruments", "list_instruments()"),
    "map": ("map form.rules people.csv -o site.toml", "map_columns('form.rules', 'people.csv')"),
    "wording": ("wording form.rules -o words.csv", "wording('form.rules')"),
    "compile, xlsform": ("compile form.rules --target xlsform -o form.xlsx", "load('form.rules').compile('xlsform')"),
}
# The first call loads the libraries, which the command's row already shows.
CALL = """import json, sys, time, warnings, rulescore
warnings.simplefilter("ignore")
seconds = []
for _ in range(int(sys.argv[2]) + 1):
    start = time.process_time()
    eval("rulescore." + sys.argv[1], {"rulescore": rulescore, "load": rulescore.load})
    seconds.append(time.process_time() - start)
print(json.dumps(min(seconds[1:])))"""


def write_inputs(folder, large, released):
    people = pd.read_csv(SHARED / "nhanes_phq9.csv")
    people = people.rename(columns={f"DPQ0{number}0": f"PHQ{number}" for number in range(1, 10)} | {"RIAGENDR": "sex"})
    people = people.loc[(people[ITEMS] <= 3).all(axis=1), [*ITEMS, "sex"]].astype(int)[: None if large else 300]
    people.to_csv(folder / "people.csv", index=False)
    people.to_excel(folder / "people.xlsx", index=False)
    bank = pd.read_csv(SHARED / "promis_anxiety.csv").filter(regex="^R")
    (bank if large else bank.iloc[:300, :8]).to_csv(folder / "bank.csv", index=False)
    studies = pd.read_csv(SHARED / "bayes_table.csv")
    (pd.concat([studies] * 10) if large else studies[:7]).to_csv(folder / "studies.csv", index=False)
    model = DecisionTreeClassifier(max_depth=10 if large else 3, random_state=0)
    joblib.dump(model.fit(people[ITEMS], people[ITEMS].sum(axis=1) >= 10), folder / "tree.joblib")
    phq9 = (released / "rulescore" / "instruments" / "phq9.rules").read_text(encoding="utf-8")
    rules = tree_rules(2000)
    texts = {"form": tree_file(rules), "same": tree_file(shuffled(rules))} if large else {"form": phq9, "same": phq9}
    bands = "DECIDE severity\nIF total < 12 THEN minimal\nELSE IF total < 16 THEN moderate\nELSE severe"
    full = f"ITEM {', '.join(ITEMS)}: 0..3\nSCORE total = SUM(PHQ1..PHQ9)\n{bands}" if large else phq9
    for name, text in (texts | {"full": full}).items():
        (folder / f"{name}.rules").write_text(text, encoding="utf-8")


class Release:
    """One release's package, with a folder of inputs to itself."""

    def __init__(self, package_folder, folder):
        self.folder = folder
        self.python = ["env", "-C", folder, f"PYTHONPATH={package_folder}", sys.executable]

    def command(self, typed, repeats):
        """The first run is left out, as it may compile the package."""
        runs = [run_command(*self.python, "-m", "rulescore", *shlex.split(typed)) for _ in range(repeats + 1)]
        return min(seconds for _, seconds, _ in runs[1:])

    def call(self, written, repeats):
        return json.loads(subprocess.check_output([*self.python, "-c", CALL, written, str(repeats)]))


def rows_of(size, ours, first, repeats):
    for at, (interface, measure) in enumerate((("command", Release.command), ("Python", Release.call))):
        check = measure(ours, OLD["check"][at], repeats)
        for feature, ways in (OLD | NEW).items():
            if ways[at] is None:
                continue
            job, seconds = f"{feature}: {interface}, {size}", measure(ours, ways[at], repeats)
            if feature in NEW:
                yield Row(job, "ms", 1000 * seconds, "check", 1000 * check)
            else:
                theirs = measure(first, ways[at], repeats)
                yield Row(job, "ms", 1000 * seconds, "the first release", 1000 * theirs, NO_SLOWER)


def run(quick):
    rows = []
    with tempfile.TemporaryDirectory() as name:
        released = unpack_first_release(Path(name))
        for size in ("small",) if quick else ("small", "large"):
            sides = [Release(package, Path(tempfile.mkdtemp(dir=name))) for package in (HERE.parents[1], released)]
            for side in sides:
                write_inputs(side.folder, size == "large", released)
            rows += rows_of(size, *sides, 1 if quick else 3)
    return rows


if __name__ == "__main__":
    main(run)
