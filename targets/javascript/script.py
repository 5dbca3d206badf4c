"""JavaScript: by default ES5 in ASCII, for `require`, a script element or a survey platform's code box.

An input with no answer is held as NaN, so that every comparison with it is false.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Unpack

from ...compiler.ir.ops import OPPOSITE, OPS
from ...compiler.ir.program import Input, Program
from ...compiler.ir.terms import Term
from ...compiler.site import SiteOptions
from ...errors import InputError
from ..header import comment_text, inert_json
from ..printing import AND, ATOM, CASE, COMPARISON, NEGATION, NOT, OR, PRODUCT, SUM, Form
from ..rendering import render
from ..scorer import Branch, Scorer, Statements, wrapped

DEFAULT_NAME = "rulescore"
_KEYWORDS = """arguments await break case catch class const continue debugger default delete do else enum eval export
    extends false finally for function if implements import in instanceof interface let new null package private
    protected public return static super switch this throw true try typeof undefined var void while with yield NaN
    Infinity""".split()
_RESERVED = [
    *_KEYWORDS,
    *"Math isNaN answers invalid absent values own read plain choose scoreWithBlanks traitEstimate TRAITS".split(),
    *"lookUp outermost treesTotal treesRange chartRange countAnswered toNumber".split(),
]
_SHORT_BODY = 2500  # A longer form for blanks has its own function, so that engines still optimise `score`.
_INHERITED = "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf".split()


class _JavaScript(Statements):
    indent, comment, end, declaration = "\t", "//", ";", "var "
    plain = {"whole": "plain({})", "real": "plain({})"}
    relations = {"=": "===", "<>": "!=="}
    forms = {
        "input": Form("{input}"),
        "given": Form("isNaN({input}) ? {0} : {input}", CASE, OR),
        "answered": Form("!isNaN({input})", NEGATION),
        "not answered": Form("isNaN({input})"),
        "invalid": Form("invalid[{at}]"),
        "any invalid": Form("invalid.indexOf(true) >= 0", COMPARISON),
        "absent": Form("absent[{at}]"),
        "multiply": Form(" * ", PRODUCT, NEGATION),
        "divide": Form(" / ", PRODUCT, NEGATION),
        "quotient": Form("Math.floor({0} / {1})", ATOM, NEGATION),
        "negate": Form("-{0}", NEGATION, ATOM),
        "union": Form(" | ", NOT, SUM),
        "abs": Form("Math.abs({0})"),
        "min": Form("Math.min({all})"),
        "max": Form("Math.max({all})"),
        "real": Form("{0}", NEGATION, NEGATION),
        "floor": Form("Math.floor({0})"),
        "exp": Form("Math.exp({0})"),
        "ln": Form("Math.log({0})"),
        "log10": Form("Math.log({0}) / Math.LN10", PRODUCT),
        "sqrt": Form("Math.sqrt({0})"),
        "power": Form("Math.pow({0}, {1})"),
        "look up": Form("lookUp({table}, [{all}])"),
        "lowest": Form("outermost(Math.min, {table}, [{all}], 0)"),
        "highest": Form("outermost(Math.max, {table}, [{all}], 0)"),
        "trees": Form("treesTotal({table}, values)"),
        "trees range": Form("treesRange({table}, values, {unsure})"),
        "trees low": Form("{0}.low"),
        "trees high": Form("{0}.high"),
        "trees awaited": Form("{0}.awaited"),
        "and": Form(" && ", AND, NOT),
        "or": Form(" || ", OR, NOT),
        "not": Form("!{0}", NEGATION, ATOM),
        "case": Form("{0} ? {1} : {2}"),
        "trait": Form("traitEstimate(TRAITS[{at}], [{all}])"),
        "choose": Form("choose(TRAITS[{at}], [{all}])"),
        "estimated": Form("{0} !== null", COMPARISON),
        "mean": Form("{0} ? {0}[0] : 0", CASE),
        "error": Form("{0} ? {0}[1] : 0", CASE),
    }

    def literal(self, value: object) -> str:
        return inert_json(value)

    def spell(self, term: Term) -> tuple[str, int]:
        if term.op == "or" and term in self.steps:
            for earlier in takewhile(lambda step: step is not term, self.steps):
                if _has_a_value_when(earlier, term.args):
                    return f"{self.steps[earlier]} !== null", COMPARISON
        return super().spell(term)

    def compare_given(self, variable: str, relation: str, limit: str, unanswered: bool) -> tuple[str, int]:
        if unanswered:
            return f"!({variable} {OPPOSITE[relation]} {limit})", NEGATION
        return f"{variable} {relation} {limit}", COMPARISON

    def branching(self, branches: list[Branch], indent: str) -> Iterator[str]:
        # Braces are left out only around single assignments, where no `else` can go astray.
        bare = all(_is_one_assignment(lines) for _, lines in branches)
        for position, (condition, lines) in enumerate(branches):
            opening = "else" if condition is None else f"{'else if' if position else 'if'} ({condition})"
            if bare:
                yield f"{indent}{opening} {lines[0].lstrip()}"
            else:
                yield f"{indent}}} {opening} {{" if position else f"{indent}{opening} {{"
                yield from lines
        if not bare:
            yield f"{indent}}}"


class _WithTrees(_JavaScript):
    """A scorer with a sum of trees holds its answers in the list `values`."""

    def run(self, term: Term) -> list[str]:
        if term.op != "add" or not all(map(_counts_an_answer, term.args)):
            return super().run(term)
        return [f"countAnswered(values, {[self.positions[part.args[0].value] for part in term.args]})"]


class _WithCharts(_WithTrees):
    forms = {
        **_JavaScript.forms,
        "trees": Form("chartRange({table}, values).low"),
        "trees range": Form("chartRange({table}, values)"),
    }


def _has_a_value_when(step: Term, conditions: tuple[Term, ...]) -> bool:
    """Whether a step gives a constant under each of these conditions, and otherwise null."""
    if step.op != "case" or step.args[:-1:2] != conditions:
        return False
    values = [*step.args[1::2], step.args[-1]]
    is_written = all(OPS[value.op].family == "value" for value in values)
    return is_written and [value.value is None for value in values] == [False] * len(conditions) + [True]


def _counts_an_answer(term: Term) -> bool:
    is_test = term.op == "case" and term.args[0].op == "answered"
    return is_test and [part.value if part.constant else None for part in term.args[1:]] == [1, 0]


def _names_an_input(scorer: Scorer, code: str) -> bool:
    statements = re.sub(r"(?m)^\s*//.*", "", code)
    return not set(re.findall(r"[\w$]+", statements)).isdisjoint(scorer.variables.values())


def _remark(scorer: Scorer, given: Input) -> str:
    """What is known of an input, unless that is only the range that its line already shows."""
    about, ends = comment_text(scorer.about(given)), scorer.plain_range(given)
    is_shown = not scorer.interviews and ends and about == f"{ends[0]}..{ends[1]}" and max(map(abs, ends)) <= 10**9
    return "" if is_shown else f" // {about}"


def _is_one_assignment(lines: list[str]) -> bool:
    return len(lines) == 1 and "\n" not in lines[0] and not lines[0].lstrip().startswith("if (")


def _is_inherited(key: str) -> bool:
    return key in _INHERITED or key.startswith("__")


def _reads_only_ranges(scorer: Scorer) -> bool:
    """Whether each input is a range of numbers, with no label, code or boolean to look up."""
    readers = scorer.readers[0]
    return not scorer.ticks and all(each.bounds and not each.booleans and each.listed == {"": None} for each in readers)


def _fetch(scorer: Scorer, given: Input, only_ranges: bool) -> str:
    at, key, ends = scorer.positions[given], scorer.site.column(given), scorer.plain_range(given)
    stored = f"answers.{key}" if re.fullmatch("[A-Za-z][A-Za-z0-9_]*", key) else f"answers[{inert_json(key)}]"
    if _is_inherited(key):
        stored = f"own(answers, {inert_json(key)})"
    if ends is None:
        return f"read({at}, {stored}, invalid)"
    if only_ranges:
        return f"read({stored}, {ends[0]!r}, {ends[1]!r}{', true' * (given.domain.kind == 'real')})"
    # Larger numbers are decoded, which only takes longer.
    return f"read({at}, {stored}, invalid, {max(ends[0], -(10**9))}, {min(ends[1], 10**9)})"


def check_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) or name in _KEYWORDS:
        raise InputError(f"--name {name}: use letters, digits and underscores, and no JavaScript keyword")
    return name


def generate(
    program: Program,
    name: str | None = None,
    module: str | None = None,
    only: str | None = None,
    **site: Unpack[SiteOptions],
) -> str:
    """`name` is the global that a plain script defines. `module="esm"` gives an ES module instead.

    `only="score"` leaves out `nextItem` and `explain`.
    """
    if module not in (None, "umd", "esm"):
        raise InputError(f"--module {module}: it is umd or esm")
    scorer = Scorer(program, "javascript", _RESERVED, site, name=name, module=module, only=only)
    return _script(scorer, check_name(name or DEFAULT_NAME), esm=module == "esm")


def expression(program: Program, site: SiteOptions, outlook: bool = False) -> str:
    """For a page: it defines no global, and leaves the stamp to its host. It may have one more function, `outlook`.

    A page scores one person, so it needs no quicker copies of the rules, and `score` runs the interview's own.
    """
    code = _script(
        Scorer(program, "javascript", _RESERVED, site, only=None), DEFAULT_NAME, in_page=True, outlook=outlook
    )
    body = code[code.index("\n(function") :].rstrip()
    return f"(function (module) {{{body}\nreturn module.exports;\n}})({{ exports: {{}} }})"


def _script(scorer: Scorer, name: str, esm: bool = False, in_page: bool = False, outlook: bool = False) -> str:
    if "__proto__" in (*scorer.results, *scorer.keys):
        raise InputError("a JavaScript object cannot have the key __proto__: rename it, or use --map or --prefix")
    only_ranges = not scorer.interviews and _reads_only_ranges(scorer)
    language = _WithCharts if scorer.charts else _WithTrees if scorer.ensembles else _JavaScript
    complete, general = ("" if in_page else scorer.scoring(language, mode, 1) for mode in ("complete", "general"))
    facts = scorer.facts(language, with_results=in_page) if scorer.interviews else ""
    # Where only trees read the answers, the list of them is enough.
    named = not scorer.ensembles or _names_an_input(scorer, f"{complete}\n{general}")
    one_function = not scorer.interviews and len(general) < _SHORT_BODY
    if one_function:
        general = scorer.scoring(language, "general", 1, leave_early=True)
    if one_function and scorer.charts and not named:
        complete = ""  # A chart's range is its total where nothing is blank, and takes no longer.
    variables = scorer.variables
    arguments = [*(variables.values() if named else ()), *["invalid"] * (not only_ranges)]
    return render(
        __file__,
        "scorer.js.j2",
        scorer=scorer,
        language=language,
        complete=complete,
        general=general,
        facts=facts,
        named=named,
        one_function=one_function,
        name=name,
        esm=esm,
        in_page=in_page,
        outlook=outlook,
        inputs=[(variables[given], _fetch(scorer, given, only_ranges), _remark(scorer, given)) for given in variables],
        unanswered=wrapped(variables.values(), "\t\t", " +").lstrip() or "0",
        arguments=wrapped([*arguments, "values"] if scorer.ensembles else arguments, "\t\t").lstrip(),
        values=wrapped(variables.values(), "\t\t").lstrip(),
        only_ranges=only_ranges,
        has_reals=any(given.domain.kind == "real" for given in variables),
        runtime=scorer.runtime(".js", decoding=not only_ranges),
        inherits=any(_is_inherited(key) for key in scorer.keys),
        readers=[reader._asdict() | {"listed": list(reader.listed.items())} for reader in scorer.readers[0]],
        ticks={str(at): code for at, code in scorer.ticks.items()},
        json=inert_json,
    )
