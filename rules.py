"""`Rules`, a rule file that has been proved sound. It scores by running the Python that it compiles to."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from . import targets
from .compiler.analysis.allowances import not_allowed
from .compiler.checker import check_source
from .compiler.frontend.examples import run_tests
from .compiler.ir.program import Program
from .compiler.proofs.coverage import warn_unreachable
from .errors import InputError, did_you_mean
from .files import PathLike, decode_text, write_file
from .grammar import limits
from .grammar.diagnostics import Diagnostic, Faults, RuleError
from .grammar.source import Source

if TYPE_CHECKING:
    from .responses.options import DataOptions
    from .targets.compile_options import CompileOptions

Answers = Mapping[str, Any]
_TextTarget = Literal["python", "javascript", "typescript", "sql", "html"]
_INSTRUMENTS = Path(__file__).with_name("instruments")


class Rules:
    """Made by `load` or `parse`."""

    def __init__(self, program: Program, faults: Faults) -> None:
        self.program, self._faults = program, faults

    @cached_property
    def warnings(self) -> list[Diagnostic]:
        """Sought only when asked for, since finding unreachable rules can take longer than the proofs."""
        warn_unreachable(self.program, self._faults)
        return sorted(not_allowed(self.program, self._faults), key=lambda fault: fault.offset)

    @property
    def accepted_warnings(self) -> list[Diagnostic]:
        """Those that an `# allow:` comment keeps out of `warnings`."""
        shown = set(map(id, self.warnings))
        return sorted((fault for fault in self._faults if id(fault) not in shown), key=lambda fault: fault.offset)

    @property
    def text(self) -> str:
        return self.program.source.text

    @cached_property
    def _generated(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {"__name__": "scorer"}
        exec(compile(self.compile("python"), f"<{self.program.source.name}, compiled>", "exec"), namespace)
        # From now on the methods below cost no extra call.
        vars(self).update({name: namespace[name] for name in ("score", "next_item", "explain")})
        return namespace

    def score(self, answers: Answers) -> dict[str, Any]:
        """Every result by name, None where it has none, and `status`: complete, incomplete or invalid."""
        return self._generated["score"](answers)

    def next_item(self, answers: Answers) -> str | None:
        """The item to ask now, or None when asking is over. A key that is there with no answer was skipped."""
        return self._generated["next_item"](answers)

    def explain(self, answers: Answers) -> dict[str, Any]:
        """For each result: `value`, `rule`, `line`, the `answers` read, and what is `missing` or `invalid`."""
        return self._generated["explain"](answers)

    def score_table(
        self, frame: Any, *, prefix: str | None = None, why: bool = False, **options: Unpack[DataOptions]
    ) -> Any:
        """Score a pandas, polars or Arrow table, giving its columns, then the results and `status`."""
        from .responses.options import check_options
        from .responses.scoring.frames import score_frame

        check_options(self.score_table, options)
        return score_frame(self.program, frame, prefix=prefix, why=why, **options)

    @overload
    def compile(self, target: _TextTarget, **options: Unpack[CompileOptions]) -> str: ...
    @overload
    def compile(self, target: str, **options: Unpack[CompileOptions]) -> targets.Generated: ...
    def compile(self, target: str, **options: Unpack[CompileOptions]) -> targets.Generated:
        """Options are those of `rulescore compile`, such as `dialect="postgres", table="answers", keep=["id"]`."""
        return targets.generate(self.program, target, **options)

    def save(self, path: PathLike) -> None:
        write_file(path, self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return parse, (self.text, self.program.source.name)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Rules {self.program.source.name}: {', '.join(result.name for result in self.program.results)}>"

    def _repr_html_(self) -> str:
        from .documents.highlighting import to_html

        return to_html(self.program)


RulesLike = Rules | PathLike


def parse(text: str, name: str = "<text>") -> Rules:
    """Check rule text and run its TEST lines. Raises `RuleError`, with every diagnostic, if there is an error."""
    faults = Faults(Source(text, name))
    rules = Rules(check_source(faults), faults)
    if not faults.failed and rules.program.tests:
        run_tests(rules.program, rules.explain, faults)
        if faults.failed:
            raise RuleError(rules.warnings)
    if faults.failed:
        raise RuleError(faults)
    return rules


def instruments() -> list[str]:
    """The names of the rule files that ship in the package."""
    return sorted(path.stem for path in _INSTRUMENTS.glob("*.rules"))


def _instrument_for(name: str) -> str | None:
    """The shipped instrument that a name such as PHQ-9 stands for."""
    shipped = {known.replace("_", ""): known for known in instruments()}
    return shipped.get(name.lower().replace("-", "").replace("_", ""))


def read_rules(file: PathLike, shipped: bool = False) -> str:
    """The text of a rule file or, if `shipped` or there is no such file, of the instrument with that name."""
    name, path = os.fspath(file), Path(file)
    if shipped or not path.exists() or path.is_dir():
        instrument = _instrument_for(name)
        if instrument is None:
            near = did_you_mean(name, [*instruments(), *map(str, path.parent.glob("*.rules"))])
            raise InputError(f"there is no rule file {name}; {near or 'rulescore instruments lists those that ship'}")
        path = _INSTRUMENTS / f"{instrument}.rules"
    with path.open("rb") as stream:
        content = stream.read(limits.FILE_BYTES + 1)
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"{name} is over the limit of {limits.FILE_BYTES // 10**6} MB for a rule file")
    return decode_text(content, name)


def load(file: PathLike) -> Rules:
    """As `parse`, for a file or a shipped instrument such as "phq9"."""
    return parse(read_rules(file), os.fspath(file))


def as_rules(file: RulesLike) -> Rules:
    """A `Rules` as it is, or the one that a path or an instrument's name stands for."""
    if isinstance(file, Rules):
        return file
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"expected a Rules, a rule file's path or an instrument's name, not {type(file).__name__}")
    return load(file)


class _Joined(Rules):
    """Made by `combine`."""

    def __init__(self, members: dict[str, Rules]) -> None:
        from .compiler.joining import join

        self.program, self._members = join({stem: rules.program for stem, rules in members.items()}), members

    @cached_property
    def warnings(self) -> list[Diagnostic]:
        return [warning for rules in self._members.values() for warning in rules.warnings]

    @property
    def accepted_warnings(self) -> list[Diagnostic]:
        return [warning for rules in self._members.values() for warning in rules.accepted_warnings]

    def save(self, path: PathLike) -> None:
        raise InputError("combined rule files cannot be saved as one: save each of them")

    def __reduce__(self) -> tuple[Any, ...]:
        return _Joined, (self._members,)


def each_file(files: RulesLike | Iterable[RulesLike]) -> list[Rules]:
    found = list(map(as_rules, [files] if isinstance(files, Rules | str | os.PathLike) else files))
    if not found:
        raise InputError("name at least one rule file")
    return found


def combine(files: Iterable[RulesLike]) -> Rules:
    """Several rule files as one scorer. Each one's results and `status` take its stem as a prefix: `phq9_total`."""
    members: dict[str, Rules] = {}
    for rules in each_file(files):
        name = rules.program.source.name
        stem = _instrument_for(name) or Path(name).stem
        if stem in members:
            hint = "give each a name, as in parse(text, name)" if name == "<text>" else "give each once, or rename one"
            raise InputError(f"two rule files are both called {stem}: {hint}")
        members[stem] = rules
    return _Joined(members) if len(members) > 1 else next(iter(members.values()))


def check(file: RulesLike) -> list[Diagnostic]:
    """Every error and warning in a file or an instrument."""
    try:
        return as_rules(file).warnings
    except RuleError as error:
        return error.diagnostics
