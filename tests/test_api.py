"""What every public function has in common: how it takes a rule file and keywords, and what it leaves behind."""

import gc
import inspect
import json
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import rulescore
from rulescore import InputError
from rulescore.grammar.limits import collector_paused, room_to_recurse
from rulescore.targets import TARGETS
from rulescore.targets.compile_options import CompileOptions
from rulescore.targets.sql.settings import Settings
from support.needs import ROOT

FUNCTIONS = {name: one for name in rulescore.__all__ if inspect.isfunction(one := getattr(rulescore, name))}
ITEMS = ["Q1", "Q2", "Q3", "Q4"]
FORM = """ITEM Q1, Q2, Q3, Q4: 0..3
SCORE total = SUM(Q1..Q4)
DECIDE band: low, high
IF total >= 6 THEN high
ELSE low
"""
BANK = "ITEM Q1, Q2, Q3, Q4: 0..3\nTRAIT level: GRADED\n" + "".join(
    f"  {item} SLOPE 1.5 THRESHOLDS -1, 0, 1\n" for item in ITEMS
)


def simulated(rows=300):
    random = np.random.default_rng(0)
    level = random.normal(size=rows)
    answers = {item: np.digitize(level + random.normal(size=rows), [-1, 0, 1]) for item in ITEMS}
    return pd.DataFrame(answers).assign(ill=(level > 0.3).astype(int), site=random.choice(["a", "b"], rows))


DATA = simulated()
X = DATA[ITEMS]
TREE = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, DATA["ill"])


# By function and parameter: the rule file to give, and a call that returns something to compare.
CALLS = {
    "check.file": ("form", lambda file: rulescore.check(file)),
    "combine.files": ("form", lambda file: rulescore.combine([file, "bank"]).score({"Q1": 1})["bank_status"]),
    "format_rules.text": ("form", lambda file: rulescore.format_rules(file)),
    "new_rules.source": ("form", lambda file: rulescore.new_rules(file)),
    "wording.rules": ("form", lambda file: rulescore.wording(file)),
    "score_file.rules": ("form", lambda file: rulescore.score_file(file, DATA, "scored.csv")),
    "map_columns.rules": ("form", lambda file: rulescore.map_columns(file, DATA).columns),
    "verify.rules": ("form", lambda file: rulescore.verify(file, "form.py").verdict),
    "report.rules": ("form", lambda file: rulescore.report(file).count("<tr")),
    "report.against": ("form", lambda file: rulescore.report("form", DATA, against=file).count("<tr")),
    "diff.old": ("form", lambda file: rulescore.diff(file, "form").agree),
    "diff.new": ("form", lambda file: rulescore.diff("form", file).agree),
    "evaluate.files": ("form", lambda file: rulescore.evaluate(file, DATA, label="ill").auc),
    "evaluate.against": ("form", lambda file: rulescore.evaluate("form", DATA, against=file).accuracy),
    "describe.instrument": ("form", lambda file: rulescore.describe(DATA, instrument=file).alpha),
    "invariance.instrument": ("form", lambda file: len(rulescore.invariance(DATA, instrument=file).document().blocks)),
    "shorten.rules": ("form", lambda file: rulescore.shorten(file, DATA, questions=3).rules.score_table(X).to_csv()),
    "train.instrument": ("form", lambda file: rulescore.train(DATA, instrument=file, label="ill").rules.text),
    "stability.instrument": ("form", lambda file: rulescore.stability(DATA, instrument=file, resamples=3).tree.text),
    "from_model.instrument": ("form", lambda file: rulescore.from_model(TREE, X, instrument=file).text),
    "from_sklearn.instrument": ("form", lambda file: rulescore.from_sklearn(TREE, X, instrument=file).text),
    "from_printed.instrument": ("form", lambda file: rulescore.from_printed(RPART, X, instrument=file).text),
    "distill.instrument": ("form", lambda file: rulescore.distill(TREE, X, instrument=file).rules.text),
    "export.instrument": ("form", lambda file: rulescore.export("tree.txt", X, instrument=file).text),
    "calibrate.instrument": ("form", lambda file: rulescore.calibrate(DATA, instrument=file).rules.text),
    "calibrate.extend": ("form", lambda file: rulescore.calibrate(DATA, ITEMS, extend=file).rules.text),
    "simulate.rules": ("bank", lambda file: str(rulescore.simulate(file, 5))),
    "compare_with_trees.rules": ("bank", lambda file: len(rulescore.compare_with_trees(file, DATA).document().blocks)),
}
RPART = """n= 300

node), split, n, loss, yval, (yprob)
      * denotes terminal node

1) root 300 100 no (0.67 0.33)
  2) Q1< 1.5 150 10 no (0.93 0.07) *
  3) Q1>=1.5 150 60 yes (0.40 0.60) *
"""


def lay_out_files():
    Path("shipped").mkdir()
    Path("shipped/form.rules").write_text(FORM)
    Path("shipped/bank.rules").write_text(BANK)
    Path("tree.txt").write_text(RPART)
    Path("form.py").write_text(rulescore.parse(FORM).compile("python"))


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A folder in which form and bank are the names of instruments."""
    monkeypatch.chdir(tmp_path)
    lay_out_files()
    monkeypatch.setattr("rulescore.rules._INSTRUMENTS", tmp_path / "shipped")


@pytest.mark.parametrize("place", CALLS)
def test_a_rule_file_is_a_rules_a_path_or_an_instrument(place, files):
    name, call = CALLS[place]
    path = Path(shutil.copy(f"shipped/{name}.rules", "."))
    first, *others = (str(call(file)).replace(f"{name}.rules", name) for file in (name, path, str(path)))
    assert others == [first, first]
    assert str(call(rulescore.load(name))) == first
    with pytest.raises(InputError, match="there is no rule file absent"):
        call("absent")


def test_every_parameter_that_takes_a_rule_file_is_tried():
    for name, function in FUNCTIONS.items():
        for parameter in inspect.signature(function).parameters.values():
            assert "Rules" not in str(parameter.annotation) or f"{name}.{parameter.name}" in CALLS


@pytest.mark.parametrize("name", [*FUNCTIONS, "score_table"])
def test_a_misspelt_keyword_fails_before_any_work(name):
    function = FUNCTIONS.get(name) or rulescore.load("phq2").score_table
    parameters = inspect.signature(function).parameters.values()
    needed = ["absent" for one in parameters if one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD]
    with pytest.raises(TypeError, match=f"{name}.. got an unexpected keyword argument 'lable'"):
        function(*needed, lable="x")
    assert not any("Any" in str(one.annotation) for one in parameters if one.kind is one.VAR_KEYWORD)


@pytest.mark.parametrize("target", TARGETS)
def test_a_misspelt_option_of_compile_fails(target):
    with pytest.raises(InputError, match="did you mean missing"):
        rulescore.load("phq2").compile(target, misisng=9)


def test_the_typed_options_of_compile_are_those_of_the_command():
    from rulescore.cli.commands.compile import command

    typed = CompileOptions.__annotations__.keys()
    assert typed == {parameter.name for parameter in command.params} - {"file", "target", "output"}
    assert typed >= vars(Settings()).keys()


def test_score_file_never_overwrites_its_rule_file(files):
    path = shutil.copy("shipped/form.rules", "mine.rules")
    for rules in (path, rulescore.load(path)):
        with pytest.raises(InputError, match="would be overwritten"):
            rulescore.score_file(rules, DATA, path)
    assert Path(path).read_text() == FORM


def test_a_note_on_the_data_carries_its_severity(files):
    [note] = pickle.loads(pickle.dumps(rulescore.score_file("form", X.clip(1, 2), "scored.csv"))).notes
    assert (note.severity, note) == ("warning", f"warning: {note.message}")


def test_threads_that_overlap_put_the_limits_back():
    before = sys.getrecursionlimit()
    entered, first_left = threading.Event(), threading.Event()
    seen = []

    def second():
        with room_to_recurse(), collector_paused():
            entered.set()
            first_left.wait()
            seen.append(sys.getrecursionlimit())

    thread = threading.Thread(target=second)
    with room_to_recurse(), collector_paused():
        needed = sys.getrecursionlimit()
        thread.start()
        entered.wait()
    first_left.set()
    thread.join()
    assert (seen, sys.getrecursionlimit(), gc.isenabled()) == ([needed], before, True)


SNAPSHOTS = """
import csv, decimal, gc, json, locale, os, random, sys, warnings
# These change settings as they are imported, whoever imports them.
import matplotlib.figure, numpy, pandas, pyarrow, scipy.optimize, scipy.stats, sklearn.tree, threadpoolctl

def settings():
    found = {
        "recursion": sys.getrecursionlimit(), "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "csv": csv.field_size_limit(), "arrow": (pyarrow.cpu_count(), pyarrow.io_thread_count()),
        "warnings": warnings.filters, "environment": dict(os.environ), "folder": os.getcwd(), "path": sys.path,
        "matplotlib": (dict.copy(matplotlib.rcParams), "matplotlib.pyplot" in sys.modules),
        "numpy": (numpy.geterr(), numpy.get_printoptions()), "seeds": (random.getstate(), numpy.random.get_state()),
        "decimal": (decimal.getcontext().prec, decimal.getcontext().rounding),
        "locale": locale.setlocale(locale.LC_ALL),
        "threads": {pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
    }
    return {name: repr(value) for name, value in found.items()}

before = settings()
import rulescore, test_api
from concurrent.futures import ThreadPoolExecutor
from rulescore.documents.document import to_html

test_api.lay_out_files()
rulescore.rules._INSTRUMENTS = test_api.Path("shipped")
for name, call in test_api.CALLS.values():
    call(name)
to_html(rulescore.evaluate("form", "scored.csv", label="ill").document())
with ThreadPoolExecutor(4) as threads:
    list(threads.map(lambda target: rulescore.load("form").compile(target), test_api.TARGETS))
print(json.dumps({name: [before[name], value] for name, value in settings().items() if value != before[name]}))
"""


def test_no_setting_of_the_process_is_left_changed(tmp_path):
    program = f"import sys; sys.path.append({str(ROOT / 'tests')!r})\n{SNAPSHOTS}"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {}


def test_diff_can_be_imported_from_its_folder():
    from rulescore.audit.diff import diff

    assert diff is rulescore.diff
