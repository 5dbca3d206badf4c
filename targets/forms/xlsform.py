"""An XLSForm, for ODK, KoboToolbox and SurveyCTO: relevance, constraints, calculations and notes, in each language."""

import io
import re
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from typing import Unpack
from zipfile import ZipFile

from ...compiler.ir.program import Program
from ...compiler.ir.terms import Term
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions, Stored
from ...compiler.wording.words import Words
from ...errors import InputError
from ...files import zipped
from ..header import seal
from ..printing import ATOM, COMPARISON, NEGATION, PRODUCT, SUM, Form
from .expressions import WITHOUT_TRUTHS, Expressions, any_of, places_shown
from .notices import closing_lines, runs
from .questions import JOINER, Question, Text, decimal, own, stored_text
from .respondents import rescoring
from .setup import Setup

_RESERVED = "meta data name instanceID instanceName entity start end today KEY SubmissionDate SubmitterID ReviewState"
_LONGEST_CELL = 32_767
# JavaRosa drops a stored number's fraction if it is under a billionth. Times a power of two, a real has none to drop.
_MAGNIFIER = "pow(2, 200)"
_LEAST_RANGE = 0.001  # Of a real result, which has to be stored as it is.

Row = dict[str, str]


class _XPath(Expressions):
    host = "XLSForm"
    truths = ("0", "1")
    forms = WITHOUT_TRUTHS | {
        "step": Form("${{{0}}}"),
        "truth step": Form("${{{0}}} = 1", COMPARISON),
        "magnified step": Form("${{{0}}} div " + _MAGNIFIER, PRODUCT),
        "store magnified": Form("({0}) * " + _MAGNIFIER),
        "not": Form("not({0})"),
        "blank": Form("string-length({0}) = 0", COMPARISON),
        "stored": Form("number({0})"),
        "numeric": Form("true()"),  # The question's type sees to that.
        "integral": Form("{0} mod 1 = 0", COMPARISON),
        "divide": Form(" div ", PRODUCT, NEGATION),
        "floor": Form("int({0})"),
        "signed floor": Form("if(int({0}) > {0}, int({0}) - 1, int({0}))", ATOM, PRODUCT),
        "quotient": Form("int({0} div {1})", ATOM, NEGATION),
        "ln": Form("log({0})"),
        "power": Form("pow({0}, {1})"),
        **{op: Form(op + "({0})") for op in ("abs", "log10", "sqrt", "exp")},
    }

    def stored_as(self, step: Term) -> str:
        return "magnified" if step.kind == "real" and step.op != "floor" and not _may_be_empty(step) else step.kind

    def text(self, text: str) -> str:
        """XPath has no escapes, and pyxform rewrites `${`, curly quotes and runs of spaces."""
        if re.search(r"['\u2018-\u201d]|\$\{|[^\S ]|  ", text):
            return f"base64-decode('{b64encode(text.encode()).decode()}')"
        return f"'{text}'"

    def among(self, question: Question, values: list[Stored]) -> tuple[str, int]:
        reference = self.references[question]
        if question.typed:
            tests = [f"{reference} = {decimal(value)}" for value in values if not isinstance(value, str)]
        else:
            tests = [f"selected({reference}, {self.text(stored_text(value))})" for value in values]
        return any_of(tests or ["false()"])

    def spell(self, term: Term) -> tuple[str, int]:
        if term.op == "max" and term.low <= 0:  # JavaRosa's max() is never below the least positive double.
            return f"0 - min({', '.join(f'0 - {self.expression(part, PRODUCT)}' for part in term.args)})", SUM
        return super().spell(term)

    def relate(self, left: Term, relation: str, right: Term) -> str:
        if left.kind == "real" and relation in ("=", "<>"):  # JavaRosa's own equality has a tolerance.
            difference = f"abs({self.expression(left, PRODUCT)} - {self.expression(right, PRODUCT)})"
            return f"{difference} {'<=' if relation == '=' else '>'} 0"
        return super().relate(left, relation, right)


def _may_be_empty(term: Term) -> bool:
    return term.op == "null" or (term.op == "case" and any(map(_may_be_empty, term.args)))


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> bytes:
    """`name` is the form's id."""
    setup = Setup(program, "xlsform", name, options, "XLSForm", hide_results)
    namer = Namer(_RESERVED.split(), longest=64)
    setup.rename(namer)
    for question in setup.questions:
        stored, words = [choice.stored for choice in question.offered], Namer(longest=64)
        if not question.typed and not all(re.fullmatch(r"[\w.-]+", stored_text(value)) for value in stored):
            question.store_as([words(value) if isinstance(value, str) else value for value in stored])
    form = _Form(setup, namer)
    survey = [*form.questions(), *form.calculations(), *form.closing()]
    title = setup.words.title()
    settings = {
        "form_title": _inert(title or name or setup.words.own("title")),
        "form_id": Namer(longest=60)(name or title or "scorer"),
    }
    settings |= {"version": setup.identity.hex[:12], "default_language": _language(setup.words)}
    lines = [*setup.header, f"To score an export again: rulescore score RULES EXPORT.csv {rescoring(setup)}"]
    about = [{"about": part} for line in lines for part in re.findall(f"(?s).{{1,{_LONGEST_CELL}}}", line + "\n")]
    return _workbook({"survey": survey, "choices": form.choices, "settings": [settings], "about": about})


class _Form:
    def __init__(self, setup: Setup, namer: Namer) -> None:
        self.printer = _XPath(setup, lambda wish: namer(f"step_{wish}"))
        self.setup, self.logic, self.namer = setup, self.printer.logic, namer
        self.choices: list[Row] = []

    def _say(self, column: str, text: Text, after: str = "") -> Row:
        return {f"{column}::{_language(words)}": _inert(text(words)) + after for words in self.setup.languages}

    def _note(self, text: Text, relevant: str, number: str = "") -> Row:
        return {"type": "note", "name": self.namer("note"), **self._say("label", text, number), "relevant": relevant}

    def questions(self) -> Iterator[Row]:
        member = None
        for run in runs(self.setup):
            if run.member and run.member is not member:
                yield self._note(run.title, "")
            member = run.member
            for question in run.questions:
                if self.logic.asks(question):
                    yield self._question(question, run.instructions)
                for advice, raised in self.logic.advice[question]:
                    yield self._note(advice, self.printer.when(raised))

    def _question(self, question: Question, instructions: Text) -> Row:
        """Each question has its own screen, so its instructions are its hint."""
        if question.typed:
            (low, high), fits = question.ends, max(map(abs, question.widest_ends or [10**9])) < 10**9
            kind = "integer" if question.whole and fits else "decimal"
            tests = [] if low is None or high is None else [f". >= {decimal(low)} and . <= {decimal(high)}"]
            tests += [". mod 1 = 0"] * (question.whole and not fits)
            codes = [f". = {decimal(code)}" for code in question.known if not isinstance(code, str)]
            constraint = " or ".join([" and ".join(tests), *codes]) if tests else ""
        else:
            kind = f"select_{'multiple' if question.ticks else 'one'} {question.name}"
            alone = " or ".join(f"selected(., '{stored_text(c.stored)}')" for c in question.offered if c.code is None)
            constraint = f"count-selected(.) = 1 or not({alone})" if question.ticks else ""
            for stored, _, label in question.offered:
                self.choices.append(
                    {"list_name": question.name, "name": stored_text(stored), **self._say("label", label)}
                )
        row = {"type": kind, "name": question.name, **self._say("label", question.wording)}
        row |= self._say("hint", lambda words: f"{instructions(words)} {question.hint(words)}".strip())
        row |= {"relevant": self.printer.when(self.logic.shown[question]), "constraint": constraint}
        return row | (self._say("constraint_message", own("impossible")) if constraint else {})

    def calculations(self) -> Iterator[Row]:
        yield from (_calculated(step.name, self.printer.definition(step.term)) for step in self.printer.plan)
        for name, output in zip(self.setup.results, self.logic.outputs, strict=True):
            if output.kind == "real" and 0 < max(-output.low, output.high) < _LEAST_RANGE:
                raise InputError(
                    f"XLSForm cannot store {name}, which is always under {_LEAST_RANGE}, since ODK keeps only nine "
                    "decimals of so small a number: multiply it by 1000000 for a smaller unit, or use --target html"
                )
            yield _calculated(name, self.printer.expression(output))

    def closing(self) -> Iterator[Row]:
        notes = []
        for line in closing_lines(self.setup):
            name = shown = self.setup.results[line.position]
            if line.kind == "number" and (output := self.logic.outputs[line.position]).kind == "real":
                yield _calculated(shown := self.namer(f"step_{name}"), f"round(${{{name}}}, {places_shown(output)})")
            number = f"${{{shown}}}" if line.kind == "number" else ""
            notes.append(self._note(line.text, self.printer.says(line, name), number))
        if notes:
            group = {"type": "begin group", "name": self.namer("results"), "appearance": "field-list"}
            yield from [group | self._say("label", own("results")), *notes, {"type": "end group"}]


def _calculated(name: str, text: str) -> Row:
    return {"type": "calculate", "name": name, "calculation": text}


def _language(words: Words) -> str:
    return f"{words.language} ({words.language})"


def _inert(text: str) -> str:
    """Labels are Markdown with some HTML, in which `${name}` and `instance(...)` are filled in."""
    return re.sub(r"[\\*_#]", r"\\\g<0>", re.sub(r"\$(?=\{)|<(?=\S)|\](?=\()|instance(?=\()", rf"\g<0>{JOINER}", text))


def _workbook(sheets: dict[str, list[Row]]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime(2000, 1, 1)})  # So that the same rules give the same bytes.
        for title, rows in (entry for entry in sheets.items() if entry[1]):
            sheet, columns = workbook.add_worksheet(title), list({key: 0 for row in rows for key in row if row[key]})
            sheet.set_column(0, len(columns), 30)
            for number, cells in enumerate([columns, *([row.get(key, "") for key in columns] for row in rows)]):
                for at, text in (cell for cell in enumerate(cells) if cell[1]):
                    if len(text) > _LONGEST_CELL:
                        raise InputError(
                            f"XLSForm holds {_LONGEST_CELL:,} characters a cell, too few for {text[:40]}..."
                        )
                    sheet.write_string(number, at, text)
    with ZipFile(content) as parts:
        return zipped({part: seal(parts.read(part).decode()) for part in parts.namelist()})
