import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

import rulescore
from rulescore.cli.main import main
from support.interviews import graded_answers

ANSWERS, TRAIT = graded_answers(9, 400)
HEADER = [f"PHQ{item}" for item in range(1, 10)]


def write(path, header, rows):
    with open(path, "w", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = zip(np.where(TRAIT > 0.7, "ill", "well"), (np.arange(400) < 5).astype(int), TRAIT, strict=True)
    rows = [[*row, *more] for row, more in zip(ANSWERS, labels, strict=True)]
    write("answers.csv", [*HEADER, "diagnosis", "rare", "trait"], rows)
    write("few.csv", HEADER, ANSWERS[:99])
    write("calm.csv", HEADER, np.zeros((200, 9), int))


def run(line):
    return CliRunner().invoke(main, ["shorten", *line.split()], catch_exceptions=False)


def test_a_trade_prints_the_file_and_the_same_one_each_time():
    printed = run("phq9 answers.csv --questions 4").stdout
    assert [result.name for result in rulescore.parse(printed).program.results] == ["severity", "self_harm"]
    saved = run("phq9 answers.csv --questions 4 -o short.rules")
    assert rulescore.load("short.rules").text == printed
    assert (saved.stdout, "severe called minimal" in saved.stderr) == ("", True)


def test_no_trade_compares_plots_and_recommends(tmp_path):
    done = run("phq9 answers.csv --plot trade.png -o short.rules")
    for words in ("Tree", "Curtailment", "mean questions", "The recommended form"):
        assert words in done.stdout
    assert (tmp_path / "trade.png").read_bytes()[:4] == b"\x89PNG"
    assert "as recommended" in rulescore.load("short.rules").text


def test_json_has_the_figures_the_curves_and_the_file():
    found = json.loads(run("phq9 answers.csv --label diagnosis --json").stdout)
    assert (found["n"], found["training_rows"], found["recommended"]) == (100, 300, True)
    assert found["error"]["low"] < found["error"]["value"] < found["error"]["high"]
    assert (found["worst"][0]["true"], found["worst"][0]["called"]) == ("ill", "well")
    assert set(found["comparison"]) == {"shorten", "tree", "curtailment"}
    assert rulescore.parse(found["rules"]).program.results[0].outcomes == ["ill", "well"]


def test_bands_cut_a_score():
    short = rulescore.parse(run("phq9 --result total --bands low,10,high --exact").stdout)
    assert short.score(dict.fromkeys(HEADER, 1))["outcome"] == "low"
    assert short.score(dict.fromkeys(HEADER, 1) | {"PHQ3": 2})["outcome"] == "high"


def test_site_options_apply_and_rows_with_gaps_are_used():
    stored = (ANSWERS + 1).astype(object)
    stored[:7, 2], stored[7:10, 4] = 9, ""
    write("site.csv", ["first", *HEADER[1:]], stored)
    found = json.loads(
        run("phq9 site.csv --map PHQ1=first --codes frequency:1=0,2=1,3=2,4=3 --missing 9 --fixed 4 --json").stdout
    )
    assert (found["left_out"], found["n"] + found["training_rows"], found["mean_questions"]) == (0, 400, 4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("phq9 few.csv --questions 3", "99 complete; shorten needs 100"),
        ("phq9 calm.csv --questions 3", "every complete row is minimal"),
        ("phq9 answers.csv --label rare", "each class of rare needs 20"),
        ("phq9 answers.csv --label trait", "at most 20 classes"),
        ("phq9 answers.csv --label diagnoses", "diagnosis"),
        ("phq9 --questions 3", "needs a table"),
        ("phq9 answers.csv --questions 0", "at least 1"),
        ("phq9 answers.csv --questions nan", "at least 1"),
        ("phq9 answers.csv --max-questions 0", "at least 1"),
        ("phq9 answers.csv --fixed 10", "at most 9"),
        ("phq9 answers.csv --fixed 3 --questions 2", "cannot be used with"),
        ("phq9 answers.csv --exact --label diagnosis", "cannot be used with"),
        ("phq9 answers.csv --exact --max-error 0", "cannot be used with"),
        ("phq9 answers.csv --max-error 5", "for a percentage write 5%"),
        ("phq9 answers.csv --max-error 0.001 --max-questions 2", "loosen one"),
        ("phq9 answers.csv --sensitivity sever=0.9", "did you mean severe?"),
        ("phq9 answers.csv --sensitivity 0.9", "as in severe=0.9"),
        ("phq9 answers.csv --cost severe:severe=2", "not a mistake"),
        ("phq9 answers.csv --cost severe=-1", "must be a number"),
        ("phq9 answers.csv --result self_harm", "alerts are kept whole"),
        ("phq9 answers.csv --result self_harm --bands a,1,b", "alerts are kept whole"),
        ("phq9 answers.csv --result total --questions 3", "--bands low,10,high"),
        ("phq9 answers.csv --holdout 0", "from 0.05 to 0.5"),
        ("phq9 answers.csv --questions 3 -o answers.csv", "would be overwritten"),
    ],
)
def test_a_fault_gets_one_line(line, message):
    done = run(line)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_a_scale_that_seems_to_count_from_one_is_pointed_out():
    write("shifted.csv", HEADER, ANSWERS.clip(0, 2) + 1)
    assert "shifted scale" in run("phq9 shifted.csv --questions 4").stderr
