"""What the Python and JavaScript targets share: the same three bodies of code, and the same data for the runtime."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

from ..compiler.frontend.domains import describe
from ..compiler.ir.ops import OPS, Grid, Steps
from ..compiler.ir.program import Input, Program
from ..compiler.ir.terms import Term, Terms, count_uses, reachable
from ..compiler.lowering.ensembles import Ensemble, ensembles, is_table
from ..compiler.lowering.lookups import FEW_CELLS
from ..compiler.lowering.lowerer import SCALED_LEGEND, Lowered, Mode, lower
from ..compiler.lowering.plan import Plan
from ..compiler.lowering.schedule import Namer, Section, schedule
from ..compiler.site import Reader, SiteOptions, resolve_site
from ..errors import InputError
from .header import comment_text, header_lines, inert_json
from .printing import Printer

_LONGEST_CASE = 40
_DEEPEST = 40  # Python 3.8 parses about 90 nested parentheses.
_LONGEST_NAME = 60
_WIDTH = 110
_RUNTIME = Path(__file__).parents[1] / "runtime"

# A condition's text, or None for the last `else`, and the lines under it.
Branch = tuple[str | None, list[str]]


class Statements(Printer):
    """Prints steps as assignments. A language gives the formats below, and lays out `if` and `else`."""

    indent: str
    comment: str
    end: str
    declaration: str  # What stands before a variable's first assignment.
    plain: dict[str, str]  # For a kind of term, the format that tidies it as a result.
    stops_early = False  # Whether it can compare a sum of trees with a constant sooner than it can add them up.

    def branching(self, branches: list[Branch], indent: str) -> Iterator[str]:
        raise NotImplementedError

    def remark(self, text: str, indent: str) -> list[str]:
        opening = f"{indent}{self.comment} "
        return textwrap.wrap(
            comment_text(text), _WIDTH, initial_indent=opening, subsequent_indent=f"{opening}  ", break_on_hyphens=False
        )

    def assignment(self, name: str, term: Term, indent: str, how: str = "=", first: bool = False) -> list[str]:
        """`first` is for a step's own term. With `|=`, a tree adds the outcomes that it reaches to a mask."""
        declared = f"{indent}{self.declaration if first else ''}{name}"
        if term in self.steps and not first:
            return [f"{declared} {how} {self.steps[term]}{self.end}"]
        if term.op == "union":
            lines = [f"{declared} = 0{self.end}"] if how == "=" else []
            return lines + [line for part in term.args for line in self.assignment(name, part, indent, "|=")]
        if term.op == "case" and (how != "=" or not self._is_short_choice(term)):
            lines = [declared + self.end] if first and self.declaration else []
            return [*lines, *self.branching(self._branches(name, term, indent + self.indent, how), indent)]
        text = self.spell(term)[0]
        run = term.args[0] if term.op == "compare" and term.args[0] not in self.steps else term
        if run.op in ("add", "and", "or") and len(declared + text) > _WIDTH and len(self.run(run)) > 1:
            rest = text.removeprefix(" ".join(self.run(run))) if run is not term else ""
            text = f"(\n{wrapped(self.run(run), indent + self.indent, '')}\n{indent}){rest}"
        line = f"{declared} {how} {text}{self.end}"
        return [f"{line}{' ' if self.end else '  '}{self.comment} line {term.line}" if term.line else line]

    def _is_short_choice(self, case: Term) -> bool:
        nests = any(part.line or part.op in ("case", "union") for part in case.args if part not in self.steps)
        return len(case.args) <= 3 and not nests and len(self.spell(case)[0]) < _WIDTH - 30

    def _branches(self, name: str, case: Term, indent: str, how: str) -> list[Branch]:
        arms, default = case.arms, case.args[-1]
        while default.op == "case" and default not in self.steps:
            arms, default = arms + default.arms, default.args[-1]
        branches: list[Branch] = [
            (self.expression(condition), self.assignment(name, value, indent, how)) for condition, value in arms
        ]
        if how == "=" or default.high != 0:
            branches.append((None, self.assignment(name, default, indent, how)))
        return branches


class Scorer:
    """`stored` says how a site stores the answers. The header records that and the other `options` of `compile`."""

    def __init__(
        self, program: Program, target: str, reserved: Iterable[str], stored: SiteOptions, **options: Any
    ) -> None:
        if options["only"] not in (None, "score"):
            raise InputError(f"--only {options['only']}: the one choice is score")
        site = resolve_site(program, **stored)
        self.program, self.site, self.interviews = program, site, not options["only"]
        self.header = header_lines(program, target, {**stored, **options})
        self.keys = [site.column(given) for given in program.inputs]
        self.results = [site.prefix + result.name for result in program.results]
        self.statuses = [site.prefix + member.status for member in program.members]
        own_keys = [site.column(given) for given in program.inputs if not given.tick]
        if len(set(own_keys)) < len(own_keys):
            twice = next(key for key in own_keys if own_keys.count(key) > 1)
            raise InputError(f"--map puts two inputs under the key {twice}")
        namer = Namer(reserved, _LONGEST_NAME)
        self.variables = {given: namer(given.name) for given in program.inputs}
        self.positions = {given: at for at, given in enumerate(program.inputs)}
        self._taken = [*reserved, *self.variables.values()]
        self.terms = Terms(_LONGEST_CASE)
        self.tables: dict[Grid, str] = {}
        addends = (each for addends in ensembles(program).of_sum.values() for each in addends)
        self._table_namer = Namer(self._taken, _LONGEST_NAME)
        self.ensembles = {
            each: self._table_namer(f"trees_{each.name}").upper() for each in addends if isinstance(each, Ensemble)
        }
        self.charts = bool(self.ensembles) and all(each.chart for each in self.ensembles)
        # For a tick-all item None, and for each of its choices the code.
        ticked = (given for given in program.inputs if given.declared.choices)
        self.ticks = {self.positions[given]: given.tick and given.tick.code for given in ticked}

    @cached_property
    def readers(self) -> tuple[list[Reader], list[int]]:
        """The distinct readers, and which of them each input has."""
        each = [self.site.readers[given.name] for given in self.program.inputs]
        distinct = {repr(reader): reader for reader in each}
        order = {text: position for position, text in enumerate(distinct)}
        return list(distinct.values()), [order[repr(reader)] for reader in each]

    def plain_range(self, given: Input) -> tuple[int | float, int | float] | None:
        """The ends between which a stored number needs no decoding, if there are any."""
        reader = self.site.readers[given.name]
        if reader.bounds is None:
            return None
        low, high = reader.bounds[:2]
        recoded = (stored for stored, code in reader.listed.items() if not isinstance(stored, str) and stored != code)
        return None if any(low <= stored <= high for stored in recoded) else (low, high)

    def about(self, given: Input) -> str:
        domain = given.domain
        if given.tick:
            return f"{given.name} is 1 if ticked"
        if given.choices:
            return f"{given.wording or given.name}: tick all that apply"
        coded = ", ".join(f"{code} is {label}" for code, label in enumerate(domain.labels[:12]))
        return ": ".join(filter(None, [given.wording, coded if domain.kind == "options" else describe(domain)]))

    @property
    def traits(self) -> list[dict[str, Any]]:
        if not self.program.traits:
            return []
        from ..compiler.traits import trait_table

        return [trait_table(trait) for trait in self.program.traits]

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.program, self.terms)

    def _steps(
        self,
        language: type[Statements],
        roots: list[Term],
        names: dict[Term, str],
        sections: Sequence[Section],
        depth: int,
        unsure: str = "invalid",
    ) -> tuple[Statements, list[str]]:
        """The lines that compute what `roots` need, and a printer that knows those steps."""
        for term in reachable(roots) if self.has_tables else ():
            if isinstance(term.value, Grid) and term.value not in self.tables:
                self.tables[term.value] = self._table_namer(f"table_{term.value.name}").upper()
        tables: dict[Grid | Ensemble, str] = {**self.tables, **self.ensembles}
        namer, indent = Namer([*self._taken, *tables.values()], _LONGEST_NAME), language.indent * depth
        steps = schedule(roots, names, namer, _DEEPEST, lambda term: 1 + len(term.args) // 16, sections)
        printer = language(self.variables, self.program.traits, steps)
        printer.tables, printer.unsure = tables, unsure
        lines: list[str] = []
        unneeded = [] if any("_scaled" in step.name for step in steps) else [SCALED_LEGEND]
        for step in steps:
            if step.remarks and lines:
                lines.append("")
            for remark in step.remarks:
                if remark not in (*unneeded, f"The {step.name}."):
                    lines += printer.remark(remark, indent)
            lines += printer.assignment(step.name, step.term, indent, first=True)
        return printer, lines

    def scoring(self, language: type[Statements], mode: Mode, depth: int, leave_early: bool = False) -> str:
        """Statements that compute the results and return them.

        With `leave_early`, an invalid answer that voids every result returns at once, so no later step tests for it.
        """
        lowered, indent = lower(self.program, mode, lookups=True, terms=self.terms), language.indent * depth
        invalid = next((term for term, name in lowered.names.items() if name == "any_invalid"), None)
        if not leave_early or invalid is None:
            return self._returning(language, lowered, depth)
        void = self._supposing(lowered, invalid, self.terms.true)
        if any(OPS[term.op].family != "value" for term in void.outputs.values()):
            return self._returning(language, lowered, depth)
        printer = language(self.variables, self.program.traits)
        branch = printer.expression(invalid), [self._returning(language, void, depth + 1)]
        rest = self._returning(language, self._supposing(lowered, invalid, self.terms.false), depth)
        return "\n".join([*printer.branching([branch], indent), "", rest])

    def _supposing(self, lowered: Lowered, condition: Term, truth: Term) -> Lowered:
        def change(term: Term, args: list[Term]) -> Term:
            if term is condition:
                return truth
            return self.terms.recompute(term, args) if condition in term.args else self.terms.keep(term, args)

        return lowered.rewritten(change)

    def _returning(self, language: type[Statements], lowered: Lowered, depth: int) -> str:
        indent = language.indent * depth
        if language.stops_early and self.ensembles and not self.charts:
            lowered = self._stopping_early(lowered)
        outputs = list(lowered.outputs.values())
        names = _named_choices(lowered.outputs) | lowered.names
        printer, lines = self._steps(language, outputs, names, lowered.sections, depth)
        return "\n".join([*lines, f"{indent}return {self._results(printer, lowered.outputs, indent)}{language.end}"])

    def _results(self, printer: Statements, outputs: dict[str, Term], indent: str) -> str:
        entries = []
        for name, term in outputs.items():
            value = printer.expression(term)
            if term.kind != "whole" or not _is_written_value(term):
                value = printer.plain.get(term.kind, "{}").format(value)
            entries.append(f"{printer.literal(self.site.prefix + name)}: {value}")
        listed = ", ".join(entries)
        if len(listed) > _WIDTH - 20:
            listed = f"\n{wrapped(entries, indent + printer.indent)}\n{indent}"
        return f"{{{listed}}}"

    def _stopping_early(self, lowered: Lowered) -> Lowered:
        terms, uses = self.terms, count_uses(list(lowered.outputs.values()))

        def change(term: Term, args: list[Term]) -> Term:
            is_cut = term.op == "compare" and term.value not in ("=", "<>") and args[1].constant
            if not (is_cut and args[0].op == "trees" and uses[args[0]] == 1):
                return terms.keep(term, args)
            limit = terms.number(args[1].value + (term.value in (">", "<=")))
            reached = terms.make("trees at least", "truth", [limit], args[0].value).called("reached")
            return reached if term.value in (">", ">=") else terms.negation(reached)

        return lowered.rewritten(change)

    def facts(self, language: type[Statements], with_results: bool = False) -> str:
        """Statements that return what is known of each part of the plan, and after that perhaps the results."""
        plan, indent = self.plan, language.indent
        outputs = plan.lowering.outputs() if with_results else {}
        roots, names = [*plan.facts, *outputs.values()], _named_choices(outputs) | plan.lowering.names
        printer, lines = self._steps(language, roots, names, plan.lowering.sections(outputs), 1, "invalid, absent")
        lines.append(f"{indent}return [")
        for part, fact in zip(plan.parts, plan.facts, strict=True):
            about = part.get("name") or part.get("written", [part["kind"]])[0]
            remark = f"{language.comment} {part['part']}: {comment_text(about)}"
            lines.append(f"{indent * 2}{printer.expression(fact)},  {remark}")
        if with_results:
            lines.append(indent * 2 + self._results(printer, outputs, indent * 2))
        return "\n".join([*lines, f"{indent}]{language.end}"])

    def parts(self, indent: str) -> str:
        """The plan's parts as JSON, with a line for each part and for each rule."""
        text = cache(inert_json)  # A tree's rules share most of their conditions.

        def rule_line(rule: dict[str, Any]) -> str:
            opening = f'"line": {rule["line"]}' + (', "else": true' if rule["else"] else "")
            conditions = ", ".join(map(text, rule["if"]))
            return f'{indent * 2}{{{opening}, "if": [{conditions}], "then": {text(rule["then"])}}}'

        lines = []
        for part in self.plan.parts:
            if "rules" in part:
                opening = inert_json(part | {"rules": []}).removesuffix("]}")
                rules = ",\n".join(map(rule_line, part["rules"]))
                lines.append(f"{indent}{opening}\n{rules}\n{indent}]}}")
            else:
                lines.append(indent + inert_json(part))
        return "[\n" + ",\n".join(lines) + "\n]"

    @cached_property
    def has_tables(self) -> bool:
        held = ensembles(self.program).held
        own = any(is_table(each) and each not in held for each in self.program.definitions)
        own = own or (bool(self.program.tables) and self.interviews)
        return own or any(len(given.domain.points) > FEW_CELLS for given in self.program.inputs)

    def trees(self, trees: Sequence[Any], indent: str) -> str:
        """An ensemble's trees, or the rows of its chart, as JSON, a line each."""
        lines = (indent + json.dumps(tree, separators=(",", ":")) for tree in trees)
        return "[\n" + ",\n".join(lines) + "\n]"

    def table_steps(self, steps: Steps, indent: str, depth: int = 1) -> str:
        """A table as nested lists, which both languages write alike."""
        if isinstance(steps[0][1], int):
            lines = wrapped(map(inert_json, steps), indent * depth)
        else:
            inner = ((start, self.table_steps(cast(Steps, entry), indent, depth + 1)) for start, entry in steps)
            lines = ",\n".join(f"{indent * depth}[{start!r}, {text}]" for start, text in inner)
        return f"[\n{lines}\n{indent * (depth - 1)}]"

    def runtime(self, suffix: str, decoding: bool = True) -> list[str]:
        """The runtime's files that this scorer needs, without their opening descriptions."""
        needed = {
            "decoding": decoding,
            "ticks": self.ticks,
            "lookups": self.has_tables,
            "charts" if self.charts else "trees": self.ensembles,
            "interview": self.interviews,
            "traits": self.program.traits,
        }
        texts = [(_RUNTIME / f"{name}{suffix}").read_text(encoding="utf-8") for name in needed if needed[name]]
        return [re.sub(r'\A(""".*?"""|(//[^\n]*\n)+)', "", text, count=1, flags=re.DOTALL).strip() for text in texts]


def _named_choices(outputs: dict[str, Term]) -> dict[Term, str]:
    return {term: name for name, term in outputs.items() if term.op == "case"}


def _is_written_value(term: Term) -> bool:
    """Whether it only chooses among constants, with no arithmetic."""
    if term.op != "case":
        return OPS[term.op].family == "value"
    return all(map(_is_written_value, [*(value for _, value in term.arms), term.args[-1]]))


def wrapped(entries: Iterable[str], indent: str, separator: str = ",") -> str:
    """As many entries on a line as fit."""
    lines = [""]
    for entry in entries:
        if lines[-1] and len(lines[-1]) + len(entry) > _WIDTH:
            lines.append("")
        lines[-1] += f"{entry}{separator} "
    return "\n".join(indent + line.rstrip() for line in lines).removesuffix(separator)
