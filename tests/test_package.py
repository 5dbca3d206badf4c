"""The package as it is laid out, and as it is installed."""

import ast
import graphlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

import rulescore
from support.needs import ROOT, lacking

# A part imports only those before it.
PARTS = """version errors words files workbooks runtime grammar compiler documents targets responses
rules bulk study evaluation learning authoring audit cli""".split()
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = [ROOT.joinpath(*package.split(".")[1:]) for package in SETTINGS["tool"]["setuptools"]["packages"]]
SOURCES = [path for folder in FOLDERS for path in folder.glob("*.py") if folder != ROOT or path.stem in PARTS]


def imported_parts(path):
    place = path.relative_to(ROOT).parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == len(place):
            yield from [node.module.split(".")[0]] if node.module else [name.name for name in node.names]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "rulescore" not in ast.unparse(node), f"{path} needs a relative import"


def test_imports_run_one_way():
    for path in SOURCES:
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        allowed = PARTS[: PARTS.index(part) + 1] if part in PARTS else []
        assert set(imported_parts(path)) <= set(allowed), path


def imported_files(path):
    """Those imported inside a function or for types alone count too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for name in node.names:
                member = base / name.name
                places = [member.with_suffix(".py"), member / "__init__.py", base / "__init__.py"]
                yield next(filter(Path.exists, places), base.with_suffix(".py"))


def test_no_modules_import_each_other():
    graphlib.TopologicalSorter({path: set(imported_files(path)) for path in SOURCES}).prepare()


def looks_inside_expressions(path):
    """Whether it imports a kind of expression, the way to take one apart, or the module that has them all."""
    inside = {"Comparison", "Operation", "Logic", "IsMissing", "Constant", "operands", "program"}
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        from_compiler = isinstance(node, ast.ImportFrom) and (node.module or "").startswith("compiler")
        if from_compiler and inside.intersection(name.name for name in node.names):
            return True
    return False


def test_only_the_compiler_and_the_wording_printer_look_inside_expressions():
    outside = [path for path in SOURCES if ROOT / "compiler" not in path.parents]
    assert list(filter(looks_inside_expressions, outside)) == [ROOT / "documents" / "plain_words.py"]


def test_every_public_name_is_there_and_described():
    for name in rulescore.__all__:
        assert getattr(rulescore, name).__doc__, name


def test_generated_python_has_only_the_syntax_of_3_8():
    for path in [ROOT / "instruments" / "phq9.rules", *(ROOT / "tests" / "cases").glob("*trait*.rules")]:
        assert ast.parse(rulescore.load(path).compile("python"), feature_version=(3, 8)).body


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the checkout's files, committed, so that nothing is built in the checkout itself."""
    listed = subprocess.run(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        lacking("this is not a git checkout")
    copy = tmp_path_factory.mktemp("any-name")
    for name in listed.stdout.splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=copy, check=True)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_once_installed_outside_the_checkout(source, repository, tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    wanted = f"git+file://{repository}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository], check=True)
        (wanted,) = tmp_path.glob("*.whl")
        packed = {name for name in zipfile.ZipFile(wanted).namelist() if ".dist-info/" not in name}
        found = (path for folder in FOLDERS[1:] for path in [*folder.glob("*.*"), *folder.glob("templates/*")])
        assert {f"rulescore/{path.relative_to(ROOT)}" for path in found} <= packed
        assert all(name.startswith("rulescore/") and "/tests/" not in name for name in packed)
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wanted], check=True)
    # The libraries are borrowed from this environment. Its own link to the checkout is not followed from here.
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.run(
        [python, "-c", "import rulescore; print(rulescore.__file__)"], cwd=tmp_path, capture_output=True, text=True
    )
    assert where.stdout.startswith(str(tmp_path))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = subprocess.run([python, "examples/demo.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "agree on every result" in done.stdout, done.stderr
    assert subprocess.run([python.with_name("rulescore"), "check", "gad7"], cwd=os.sep).returncode == 0
