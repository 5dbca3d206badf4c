import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from rulescore import load, parse
from rulescore.audit.verify import verify
from rulescore.targets import TARGETS, header
from rulescore.version import VERSION

RULES = load("phq9_faro")
CHANGED = parse(RULES.text.replace("# The four", "# These four"))


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_matches_its_own_file_only(run, target):
    assert run("compile", "phq9_faro", "--target", target, "--missing", "7,9", "-o", "made").exit_code == 0
    assert verify(RULES, "made").verdict == "matches"
    changed = verify(CHANGED, "made")
    assert changed.verdict == "rules-changed" and "edited" not in changed.message


@pytest.mark.parametrize("target", ["python", "javascript", "sql", "html", "surveyjs", "fhir"])
def test_an_edit_is_found_even_if_the_copy_is_sealed_again(tmp_path, target):
    edited, path = RULES.compile(target).replace("moderate", "minimal", 1), tmp_path / "made"
    path.write_text(edited, encoding="utf-8")
    assert verify(RULES, path).verdict == "edited"
    assert "also edited" in verify(CHANGED, path).message
    hash_at = edited.index("Content hash: ") + len("Content hash: ")
    path.write_text(header.seal(edited[:hash_at] + "0" * 16 + edited[hash_at + 16 :]), encoding="utf-8")
    assert verify(RULES, path).verdict == "edited"


def test_another_version(tmp_path, monkeypatch):
    monkeypatch.setattr(header, "VERSION", "0.0.1")
    code, path = RULES.compile("javascript"), tmp_path / "scorer.js"
    monkeypatch.undo()
    hash_at = code.index("Content hash: ") + len("Content hash: ")
    older = header.seal((code[:hash_at] + "0" * 16 + code[hash_at + 16 :]).replace("\t", "  "))
    for text, verdict in [(code, "matches"), (older, "other-version"), (older.replace("< 2", "< 3"), "edited")]:
        path.write_text(text)
        assert (verify(RULES, path).verdict, verify(RULES, path).version) == (verdict, "0.0.1")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_matches(tmp_path, encoding):
    (tmp_path / "q.sql").write_bytes(RULES.compile("sql").replace("\n", "\r\n").encode(encoding))
    assert verify(RULES, tmp_path / "q.sql").matches


def test_nothing_in_the_checked_file_is_run(run):
    Path("scorer.py").write_text(RULES.compile("python") + "open('ran', 'w')\n")
    done = run("verify", "phq9_faro", "scorer.py")
    assert (done.exit_code, done.stdout.split(":")[0], Path("ran").exists()) == (1, "edited", False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Options: {}", 'Options: {"map": 5}'),
        ("Options: {}", 'Options: {"program": 1, "target": []}'),
        ("Options: {}", 'Options: {"site": "site.toml"}'),
        ("for javascript", "for cobol"),
        (f"rulescore {VERSION}", f"rulescore {VERSION}*/x()/*"),
    ],
)
def test_a_damaged_header_is_an_edit(tmp_path, old, new):
    (tmp_path / "s.js").write_text(RULES.compile("javascript").replace(old, new))
    assert verify(RULES, tmp_path / "s.js").verdict == "edited"


def test_a_folder_must_be_whole(run):
    run("compile", "phq9_faro", "--target", "qualtrics", "-o", "made")
    assert verify(RULES, "made/script.js").matches
    Path("made/survey.txt").unlink()
    assert "survey.txt is missing" in verify(RULES, "made").message


def test_a_file_taken_out_of_an_archive(run):
    run("compile", "phq9_faro", "--target", "redcap", "-o", "made.zip")
    with zipfile.ZipFile("made.zip") as archive:
        archive.extractall("out")
    assert all(
        verify(RULES, path).matches for path in ("out", "out/instrument.csv", "out/dictionary_rows_to_append.txt")
    )


def test_the_command_shows_the_options_and_judges_each_file(run):
    run("compile", "phq9_faro", "--target", "sql", "--codes", "frequency:1=0,2=1,3=2,4=3", "-o", "q.sql")
    Path("other.bin").write_bytes(bytes(range(256)))
    done = run("verify", "phq9_faro", "q.sql")
    assert done.exit_code == 0 and "frequency" in done.stdout
    done = run("verify", "phq9_faro", "q.sql", "other.bin", "--json")
    assert (done.exit_code, [x["verdict"] for x in json.loads(done.stdout)]) == (1, ["matches", "not-generated"])


@pytest.mark.parametrize("target", ["python", "javascript", "sql", "html"])
@pytest.mark.parametrize(
    "options",
    [
        lambda: {"missing": 0},
        lambda: {"missing": 0.0},
        lambda: {"missing": np.int64(0)},
        lambda: {"missing": np.array([0, 9])},
        lambda: {"missing": {0, 9}},
        lambda: {"missing": range(7, 10)},
        lambda: {"missing": iter([0, 9])},
        lambda: {"codes": {"a": {None: 1, np.int64(5): 2, 1e-7: 3, "x": 4, "y": 1}}},
    ],
)
def test_options_of_any_type_are_recorded_so_that_the_code_matches(tmp_path, target, options):
    rules = parse("ITEM a: 1..4\nSCORE total = a")
    code = rules.compile(target, **options())
    (tmp_path / "made").write_text(code, encoding="utf-8")
    verdict = verify(rules, tmp_path / "made")
    assert verdict.matches and options().keys() <= verdict.options.keys()


@pytest.mark.parametrize("target", ["python", "fhir", "redcap"])
def test_a_header_may_be_as_long_as_its_options(run, target):
    Path("site.toml").write_text(f"missing = {json.dumps([f'{code}' + 'x' * 990 for code in range(1_100)])}")
    assert run("compile", "phq2", "--target", target, "--site", "site.toml", "-o", "made").exit_code == 0
    found = verify("phq2", "made")
    assert found.verdict == "matches" and len(json.dumps(found.options)) > 1_000_000
