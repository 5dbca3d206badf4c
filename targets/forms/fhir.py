"""A FHIR R4 Questionnaire, with the calculated and enable-when expressions of Structured Data Capture.

The expressions keep to what HAPI's engine and fhirpath.js both get right. docs/forms/fhir.md lists the rules.
"""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, Unpack

from ...compiler.ir.program import Program
from ...compiler.ir.terms import Term
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions, Stored
from ...compiler.wording.keys import readable
from ...compiler.wording.words import Words
from ...errors import InputError
from ..printing import AND, ATOM, NEGATION, OR, PRODUCT, SUM, Form
from . import DISABLED_ITEMS, NOTHING_TICKED
from .expressions import COMMON, Expressions
from .notices import Value, caption, closing_lines, runs
from .questions import Question, Text, own, script_safe_json, stored_text
from .setup import Setup

_CORE = "http://hl7.org/fhir/StructureDefinition/"
_SDC = "http://hl7.org/fhir/uv/sdc/StructureDefinition/sdc-questionnaire"
_RESERVED = """resource rootResource context questionnaire qitem ucum sct loinc terminologies factory server patient
    encounter user study and or xor implies div mod in is as contains true false year month week day hour minute second
    millisecond years months weeks days hours minutes seconds milliseconds asc desc sort"""
_TYPES = {"text": "string", "flag": "boolean"}
_MAGNIFIED = "100000000000000000000.0"
_PADDED = "1.00000000000000000000"  # HAPI gives a quotient only as many digits as its operands have.
_INTEGER_LIMIT = 2**31 - 1

Json = dict[str, Any]


class _FhirPath(Expressions):
    host = "FHIRPath"
    largest_whole = 10**14
    forms = COMMON | {
        "step": Form("%{0}"),
        "null": Form("{}"),
        "case": Form("iif({0}, {1}, {2})"),
        "not": Form("{0}.not()", ATOM, ATOM),
        "blank": Form("{0}.empty()"),
        "stored": Form("{0}.toDecimal()"),
        "numeric": Form("{0}.convertsToDecimal()"),
        "integral": Form("{0}.toDecimal() mod 1 <= 0 and {0}.toDecimal() mod 1 >= 0", AND),
        "real": Form("{0}.toDecimal()", ATOM, ATOM),
        "abs": Form("iif({0} < 0, 0 - {0}, {0})", ATOM, PRODUCT),
        "divide": Form(f"{{0}} * {_PADDED} / ({{1}} * {_PADDED})", PRODUCT, NEGATION),
        "floor": Form("{0} - {0} mod 1", SUM, NEGATION),
        "signed floor": Form("{0} - {0} mod 1 - iif({0} mod 1 < 0, 1, 0)", SUM, NEGATION),
        "quotient": Form(
            f"({{0}} - {{0}} * {_PADDED} mod ({{1}} * {_PADDED})) * {_PADDED} / ({{1}} * {_PADDED})", PRODUCT, NEGATION
        ),
        "ln": Form("{0}.ln()", ATOM, ATOM),
        "log10": Form("{0}.log(10)", ATOM, ATOM),
        "sqrt": Form("{0}.sqrt()", ATOM, ATOM),
        "power": Form("{0}.power({1})", ATOM, ATOM),
        "exp": Form("{0}.exp()", ATOM, ATOM),
    }
    # For whole numbers that fit an Integer, as the result of floor() must.
    integer_forms = {
        "stored": Form("{0}.toInteger()"),
        "integral": Form("{0}.toInteger().exists()"),
        "quotient": Form("{0} div {1}", PRODUCT, NEGATION),
    }

    def form_for(self, term: Term) -> Form | None:
        if term.op == "floor" and max(-term.low, term.high) < _INTEGER_LIMIT:
            return Form("{0}.floor().toDecimal()", ATOM, ATOM)
        if term.op == "abs" and term.kind == "real":
            return Form("{0}.abs()", ATOM, ATOM)
        if term.op in self.integer_forms and term.kind != "real" and not self.wide:
            return self.integer_forms[term.op]
        return super().form_for(term)

    def literal(self, value: object) -> str:
        """HAPI loses a minus that an operator follows."""
        if isinstance(value, int | float) and value < 0:
            return f"(0 - {self.literal(-value)})"
        text = super().literal(value)
        needs_point = type(value) in (int, float) and "." not in text and (self.wide or isinstance(value, float))
        return f"{text}.0" if needs_point else text

    def run(self, term: Term) -> list[str]:
        texts = super().run(term)
        for at, part in enumerate(term.args):
            if at and term.op == "add" and part.constant and part.value < 0:
                texts[at] = f"- {self.literal(-part.value)}"
        return texts

    @cached_property
    def wide(self) -> bool:
        """Whether whole numbers outgrow an Integer, so that they must be written as Decimals."""
        wholes = (term for term in self.terms if term.kind == "whole" and term.op != "stored")
        return any(max(-term.low, term.high) >= 2**31 for term in wholes)

    def text(self, text: str) -> str:
        return "'{}'".format(re.sub(r"[^ -~]|['\\]", _escaped, text))

    def among(self, question: Question, values: list[Stored]) -> tuple[str, int]:
        reference = self.references[question]
        if question.typed:
            tests = [self.has_value(reference, value) for value in values if not isinstance(value, str)]
            return " or ".join(f"({test})" for test in tests) or "false", OR
        listed = " | ".join(self.text(_code(question, value)) for value in values)
        return (
            f"{reference}.where($this in ({listed})).exists()" if question.ticks else f"({reference} in ({listed}))"
        ), ATOM

    def has_value(self, reference: str, value: Value) -> str:
        """HAPI compares decimals as text without the zeros at its end, so that 10 equals 1."""
        if type(value) not in (int, float):
            return super().has_value(reference, value)
        return f"{reference} <= {self.literal(value)} and {reference} >= {self.literal(value)}"

    def relate(self, left: Term, relation: str, right: Term) -> str:
        equality = relation in ("=", "<>")
        if left.kind != "real" and not (equality and self.wide):
            return super().relate(left, relation, right)
        one, other = self.expression(left, SUM), self.expression(right, ATOM)
        if equality:
            return f"({one} - {other}).abs() * {_MAGNIFIED} {'<=' if relation == '=' else '>'} 0"
        return _sign_test(one, relation, other)

    def spell(self, term: Term) -> tuple[str, int]:
        if term.op in ("min", "max"):  # A union would drop duplicates, and min() is not in every engine.
            # A tie keeps the first, which must be the limit that holds a number away from zero.
            first, *others = [self.expression(part) for part in sorted(term.args, key=lambda part: not part.constant)]
            sign = "<" if term.op == "min" else ">"
            better = _sign_test("$this", sign, "$total") if term.kind == "real" else f"$this {sign} $total"
            listed = f"({first})" + "".join(f".combine({other})" for other in others)
            return f"{listed}.aggregate(iif($total.empty(), $this, iif({better}, $this, $total)))", ATOM
        return super().spell(term)


def _code(question: Question, stored: Stored) -> str:
    return NOTHING_TICKED if question.ticks and stored == question.nothing else stored_text(stored)


def _sign_test(left: str, relation: str, right: str) -> str:
    """Engines may compare decimals at eight places, which would move a tree's threshold."""
    return f"({left} - {right}) * {_MAGNIFIED} {relation} 0"


def _escaped(found: re.Match[str]) -> str:
    if found[0] in "'\\":
        return "\\" + found[0]
    units = found[0].encode("utf-16-be", "surrogatepass")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> str:
    """`name` is the Questionnaire's name for computers."""
    setup = Setup(program, "fhir", name, options, "FHIRPath", hide_results)
    asked = setup.questions
    if name and not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,254}", name):
        raise InputError(f"--name {name}: use letters, digits and underscores")
    for question in asked:
        stored = [stored_text(choice.stored) for choice in question.offered]
        if (tidy := [" ".join(text.split()) for text in stored]) != stored:  # A code has only single spaces.
            question.store_as(tidy if len(set(tidy)) == len(tidy) and all(tidy) else range(1, len(tidy) + 1))
    free = Namer(_RESERVED.split(), longest=60, joint="")

    def namer(wish: str) -> str:
        """R4 allows no underscore in a variable's name, and FHIRPath no hyphen."""
        first, *rest = Namer(longest=50)(wish).split("_")
        return free(first + "".join(word[:1].upper() + word[1:] for word in rest))

    variables = {question: namer(question.name) for question in asked}
    printer = _FhirPath(setup, namer, list(variables.values()))
    answers = [
        (variable, f"%resource.item.where(linkId = {printer.text(q.name)}).answer.value{'' if q.typed else '.code'}")
        for q, variable in variables.items()
    ]
    results = [namer(result) for result in setup.results]
    steps = [*answers, *((step.name, printer.definition(step.term)) for step in printer.plan)]
    steps += zip(results, map(printer.expression, printer.logic.outputs), strict=True)
    items, version = _Items(setup, printer), program.metadata.get("VERSION")
    ordering = {"system": "http://hl7.org/fhir/version-algorithm", "code": "natural"}
    questionnaire = {
        "resourceType": "Questionnaire",
        "meta": {"profile": [_SDC]},
        "language": setup.words.language,
        "extension": [
            {"url": f"{_CORE}designNote", "valueMarkdown": "\n".join(f"    {line}" for line in setup.header)},
            *(_expression(f"{_CORE}variable", text, name=step) for step, text in steps),
            *([{"url": f"{_CORE}artifact-versionAlgorithm", "valueCoding": ordering}] if version else []),
        ],
        "url": setup.identity.urn,
        "version": version,
        "name": name and name[0].upper() + name[1:],
        **items.say("title", Words.title),
        "status": "draft",
        "description": re.sub(r"[\\`*_\[\]<>&#|!~]", r"\\\g<0>", program.metadata.get("SOURCE", "")),
        "item": [*items.questions(), *items.disabled(), *items.closing(results)],
    }
    return script_safe_json({key: value for key, value in questionnaire.items() if value})


def _expression(url: str, text: str, **more: str) -> dict[str, Any]:
    return {"url": url, "valueExpression": {**more, "language": "text/fhirpath", "expression": text}}


def _enabled(condition: str) -> list[Json]:
    return [_expression(f"{_SDC}-enableWhenExpression", condition)] if condition else []


def _extended(extensions: list[Json], element: Json) -> Json:
    return {"extension": extensions, **element} if extensions else element


def _calculated(link: str, label: Json, kind: str, text: str, hidden: bool) -> Json:
    extensions = [_expression(f"{_SDC}-calculatedExpression", text)]
    extensions += [{"url": f"{_CORE}questionnaire-hidden", "valueBoolean": True}] * hidden
    return {"extension": extensions, "linkId": link, **label, "type": kind, "readOnly": True}


class _Items:
    def __init__(self, setup: Setup, printer: _FhirPath) -> None:
        self.setup, self.logic, self.printer = setup, printer.logic, printer
        self._link = Namer([*setup.results, *(question.name for question in setup.questions)])

    def say(self, key: str, text: Text) -> Json:
        """An element in the first language, with its translations beside it."""
        first, *others = self.setup.languages
        translations = [
            {
                "url": f"{_CORE}translation",
                "extension": [{"url": "lang", "valueCode": words.language}, {"url": "content", "valueString": said}],
            }
            for words in others
            if (said := text(words))
        ]
        return {key: text(first)} | ({f"_{key}": {"extension": translations}} if translations else {})

    def _display(self, link: str, text: Text, condition: str = "") -> Json:
        return _extended(_enabled(condition), {"linkId": self._link(link), **self.say("text", text), "type": "display"})

    def questions(self) -> Iterator[Json]:
        logic, when = self.logic, self.printer.when
        for run in runs(self.setup):
            if run.needs_heading and run.heading(self.setup.words):
                any_shown = logic.terms.any(logic.shown[question] for question in run.questions)
                yield self._display("instructions", run.heading, when(any_shown))
            for question in run.questions:
                if logic.asks(question):
                    yield self._question(question)
                if question in logic.wrong:
                    yield self._display("impossible", own("impossible"), when(logic.wrong[question]))
                for advice, raised in logic.advice[question]:
                    yield self._display("advice", advice, when(raised))

    def closing(self, variables: list[str]) -> Iterator[Json]:
        setup = self.setup
        if not setup.hide_results:
            yield self._display("results", own("results"))
        for line in closing_lines(setup):
            if line.kind == "advice":
                yield self._display("advice", line.text, self.printer.says(line, variables[line.position]))
        defined = {result.name: result for result in setup.program.results}
        outputs = zip(setup.program.outputs, setup.results, variables, self.logic.outputs, strict=True)
        for name, link, variable, output in outputs:
            kind, result = _TYPES.get(output.kind, "decimal"), defined.get(name)
            value = f"%{variable}.toDecimal()" if kind == "decimal" else f"%{variable}"
            label = self.say("text", partial(caption, result)) if result else {"text": readable(name)}
            yield _calculated(link, label, kind, value, setup.hide_results or not result)

    def disabled(self) -> Iterator[Json]:
        links = defaultdict[Term, str](str)
        for question, shown in self.logic.shown.items():
            if not shown.constant:
                links[shown] += f" {json.dumps(question.name)}"
        parts = [f"iif({self.printer.when(shown)}, '', {self.printer.text(text)})" for shown, text in links.items()]
        if parts:
            listed = " + ".join(["'disabled:'", *parts])
            yield _calculated(DISABLED_ITEMS, {"text": "Disabled items"}, "string", listed, hidden=True)

    def _question(self, question: Question) -> Json:
        extensions = _enabled(self.printer.when(self.logic.shown[question]))
        wording = self.say("text", lambda words: question.wording(words) + question.codes_to_type(words))
        item: Json = {"linkId": question.name, **wording, "type": "choice"}
        if question.typed:
            ends = question.widest_ends or ()
            whole = question.whole and all(abs(end) <= _INTEGER_LIMIT and end == int(end) for end in ends)
            item["type"] = "integer" if whole else "decimal"
            key = f"value{item['type'].title()}"
            extensions += [
                {"url": f"{_CORE}{side}Value", key: end} for side, end in zip(("min", "max"), ends, strict=False)
            ]
        else:
            item |= {"repeats": True} if question.ticks else {}
            item["answerOption"] = list(self._options(question))
        return _extended(extensions, item)

    def _options(self, question: Question) -> Iterator[Json]:
        """Questions with the same answers share a code system, in every language."""
        domain = question.input.domain
        meanings = [domain.labels, [(stored, code) for stored, code, _ in question.offered]]
        system = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(meanings)).urn
        for stored, code, label in question.offered:
            extensions: list[Json] = []
            if code is None and question.ticks:
                extensions.append({"url": f"{_CORE}questionnaire-optionExclusive", "valueBoolean": True})
            elif code is not None and domain.kind != "options":
                extensions.append({"url": f"{_CORE}ordinalValue", "valueDecimal": code})
            coding = {"system": system, "code": _code(question, stored), **self.say("display", label)}
            yield _extended(extensions, {"valueCoding": coding})
