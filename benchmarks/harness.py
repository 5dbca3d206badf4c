"""What the benchmarks share: timing side by side, and the rows that they save.

Peers are found through the environment: PEER_PYTHON (an interpreter with peers.txt installed), RSCRIPT and WEKA_JAR.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[1] / "shared" / "data"
RULESCORE = str(Path(sys.executable).with_name("rulescore"))
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")

FIRST_RELEASE = "84257cf"

AHEAD = 2
# Whatever a row stands beside is a peer unless it is listed here, so a new row cannot escape a target.
OURSELVES = {
    "check",
    "score",
    "checking its rule file",
    "our JavaScript target",
    "our own on complete rows",
    "the first release",
    "the first release's query",
    "the next smaller file, scaled by size",
    "the second run",
    "ten queries",
    "10-row table",
    "next_item row by row, with no figures",
}
BOUNDS = {
    "the goal",
    "the limit",
    "the target",
    "the time allowed",
    "the best possible policy",
    "bare Python",
    "bare Python's start",
    "importing scikit-learn's trees",
    "json.loads alone",
}


@dataclass
class Row:
    """Lower is better in every unit. `target` is the least that theirs / ours should be, by default 2 for a peer."""

    job: str
    unit: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    note: str = ""

    def __post_init__(self):
        if self.target is None and self.peer not in OURSELVES | BOUNDS:
            self.target = AHEAD

    @property
    def missed(self):
        return self.target is not None and self.theirs < self.target * self.ours

    def cells(self):
        ratio = self.theirs / self.ours if self.ours else float("inf")
        goal = "" if self.target is None else f"{figure(self.target)} {'**missed**' if self.missed else 'met'}"
        amounts = [f"{figure(amount)} {self.unit}" for amount in (self.ours, self.theirs)]
        return [self.job, amounts[0], self.peer, amounts[1], figure(ratio), goal, self.note]


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def table(rows):
    lines = [["Job", "Ours", "Beside", "Theirs", "Theirs / ours", "Target", "Note"], ["---"] * 7]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines + [row.cells() for row in rows])


def best_of(*functions, repeats=3, clock=time.process_time):
    """Each function's least seconds. They take turns, so that a busy spell hits them alike."""
    least = [float("inf")] * len(functions)
    for _ in range(repeats):
        for position, function in enumerate(functions):
            start = clock()
            function()
            least[position] = min(least[position], clock() - start)
    return least


def run_command(*command):
    """One process's wall seconds, CPU seconds and peak megabytes. The peak is never below this process's size."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def bare_python():
    """CPU seconds to start in an empty environment. An editable install slows every start, and would flatter us."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, symlinks=True)
        return min(run_command(Path(folder, "bin", "python"), "-c", "pass")[1] for _ in range(7))


def unpack_first_release(folder):
    """Returns the folder, which is then fit for PYTHONPATH."""
    archive = subprocess.check_output(["git", "archive", "--prefix=rulescore/", FIRST_RELEASE], cwd=HERE.parent)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return folder


def main(run):
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="small inputs, to try the benchmark itself")
    parser.add_argument("--save", action="store_true", help="keep the rows for the table in the docs")
    arguments = parser.parse_args()
    rows = run(arguments.quick)
    print(table(rows))
    if arguments.save:
        (HERE / "results").mkdir(exist_ok=True)
        saved = HERE / "results" / f"{Path(sys.argv[0]).stem}.json"
        saved.write_text(json.dumps([asdict(row) for row in rows], indent=1) + "\n")
