"""SurveyJS survey JSON, with display conditions and calculated values.

SurveyJS reads a blank as 0 and goes on counting a hidden answer, so every answer is read through its question's state.
"""

import html
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, Unpack

from ...compiler.ir.program import Program
from ...compiler.ir.terms import Term
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions, Stored
from ...compiler.wording.words import Words
from ...errors import InputError
from ..printing import ATOM, COMPARISON, NEGATION, PRODUCT, SUM, Form
from .expressions import COMMON, Expressions, places_shown
from .notices import closing_lines, runs
from .questions import JOINER, Question, Text, decimal, own, script_safe_json
from .setup import Setup

# Names that mean something else between braces.
_RESERVED = "pageno pagecount locale correctedanswers correctanswers incorrectedanswers incorrectanswers questioncount"
_RESERVED += " self parent survey row panel composite constructor prototype __proto__"
_USABLE = re.compile(r"(?!.*equals)(?![\d\s]+$)\w(?:[\w '\"`()/%&+,-]*[\w'\"`)%])?")
_ROUNDED = ("add", "multiply", "negate")
_POWER = 200

Json = dict[str, Any]


class _SurveyJs(Expressions):
    host = "SurveyJS"
    forms = COMMON | {
        "step": Form("{{{0}}}"),
        "null": Form("iif(false, 0)"),  # Its parser fails on null as an argument.
        "case": Form("iif({0}, {1}, {2})"),
        "not": Form("(!{0})", ATOM, ATOM),
        "blank": Form("({0} empty)"),
        "numeric": Form("({0} >= 0 or {0} < 0)"),
        "integral": Form("{0} % 1 = 0", COMPARISON),
        "abs": Form("max({0}, {0} / -1)", ATOM, PRODUCT),
        "floor": Form("{0} - {0} % 1", SUM, NEGATION),
        "signed floor": Form("{0} - {0} % 1 - iif({0} % 1 < 0, 1, 0)", SUM, NEGATION),
        "quotient": Form("({0} - {0} % {1}) / {1}", PRODUCT, NEGATION),
        "sqrt": Form("({0} ^ 0.5)", ATOM, ATOM),
        "power": Form("({0} ^ {1})", ATOM, ATOM),
        "exp": Form("(2.718281828459045 ^ {0})", ATOM, ATOM),
    }

    def refuse_if_beyond(self, term: Term) -> None:
        super().refuse_if_beyond(term)
        if term.op in ("ln", "log10"):
            raise InputError(
                f"SurveyJS cannot compute {term.op.upper()}: it has no logarithms, which a POWER may need too. "
                "Use --target html or javascript"
            )

    def spell(self, term: Term) -> tuple[str, int]:
        if term.kind == "real" and term.op in _ROUNDED:
            return f"({self._magnified(term)}) / (2 ^ {_POWER})", PRODUCT
        return super().spell(term)

    def _magnified(self, term: Term) -> str:
        """SurveyJS rounds a sum or a product to its operands' decimals, and counts none in 1e-7.

        It rounds neither a quotient nor a whole number, and a power of two makes a real whole with no loss.
        """

        def operand(part: Term) -> str:
            if part in self.steps or part.op not in _ROUNDED:
                return f"{self.expression(part, PRODUCT)} / (0.5 ^ {_POWER})"
            return self._magnified(part) if part.op == "multiply" else f"({self._magnified(part)})"

        first, *others = term.args
        if term.op == "multiply":
            return f"{operand(first)} * {self.expression(others[0], NEGATION)}"
        return " + ".join(map(operand, term.args)) if others else f"0 - {operand(first)}"

    def text(self, text: str) -> str:
        """SurveyJS rewrites `=>`, `<>` and `equals` even in quotes, and has no escape for a last backslash."""
        pieces = [re.sub("['\"]", r"\\\g<0>", piece) for piece in re.split("(?<=[=<])(?=[<>])|(?<=equal)(?=s)", text)]
        quoted = [f"'{piece}'" for piece in pieces]
        if text.endswith("\\"):
            quoted[-1] = f"substring('{pieces[-1]}x', 0, {len(_unescaped(pieces[-1]).encode('utf-16-le')) // 2})"
        return quoted[0] if len(quoted) == 1 else f"({' + '.join(quoted)})"

    def among(self, question: Question, values: list[Stored]) -> tuple[str, int]:
        listed = [self.text(value) if isinstance(value, str) else decimal(value) for value in values]
        test = f"= {listed[0]}" if len(listed) == 1 and not question.ticks else f"anyof [{', '.join(listed)}]"
        reference = self.references[question]
        if any(isinstance(choice.stored, str) for choice in question.offered):
            reference = "{#" + reference[1:]  # Without the mark, the options "1,5" and "1.5" are one number.
        return f"({reference} {test})", ATOM


def _unescaped(piece: str) -> str:
    return re.sub(r"\\(['\"])", r"\1", piece)


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> str:
    """`name` starts the names of the intermediate values, so that two scorers can share a survey."""
    setup = Setup(program, "surveyjs", name, options, "SurveyJS", hide_results)
    wanted = [*(question.name for question in setup.questions), *setup.results]
    reserved = set[str](_RESERVED.split())
    free = Namer([*reserved, *filter(_USABLE.fullmatch, wanted)], longest=60)

    def namer(wish: str) -> str:
        return free(wish.replace("equals", "equal"))

    def usable(wish: str) -> str:
        is_usable = _USABLE.fullmatch(wish) and wish.lower() not in reserved
        reserved.add(wish.lower())
        return wish if is_usable else namer(wish)

    setup.rename(usable)
    for question in setup.questions:
        _keep_choices_apart(question)
    printer = _SurveyJs(setup, lambda wish: namer(f"{name or ''}_{wish}"))
    pages = _Pages(setup, printer, free(f"{name or ''}_note"))
    listed = [*pages.questions(), pages.closing()]
    # Survey JSON has no comments, so the stamp is on a page that is never shown.
    stamp = "\n".join(setup.header)
    calculated: list[Json] = [{"name": step.name, "expression": printer.definition(step.term)} for step in printer.plan]
    calculated += [
        {"name": result, "expression": printer.expression(output), "includeIntoResult": True}
        for result, output in zip(setup.results, printer.logic.outputs, strict=True)
    ]
    calculated += pages.rounded
    survey = {
        "title": pages.say(Words.title),
        **({"locale": setup.words.language} if setup.words.language != "en" else {}),
        "clearInvisibleValues": "onHidden",
        "showProgressBar": True,
        "pages": [
            *({"name": f"{name or 'page'}_{number}"} | page for number, page in enumerate(listed, 1)),
            {"name": f"{name or 'page'}_source", "visible": False, "description": stamp},
        ],
        "calculatedValues": calculated,
    }
    return script_safe_json(survey)


def _inert(text: str) -> str:
    """SurveyJS fills in `{name}` in any text, and has no escape for it."""
    return text.replace("{", "{" + JOINER)


def _keep_choices_apart(question: Question) -> None:
    """SurveyJS cuts a choice's value at a bar, and ignores case in every alphabet."""
    stored = [choice.stored for choice in question.offered]
    if any("|" in value for value in stored if isinstance(value, str)):
        question.store_as(value.replace("|", "\N{BROKEN BAR}") if isinstance(value, str) else value for value in stored)
    texts = [choice.stored for choice in question.offered if isinstance(choice.stored, str)]
    folded = {text.strip().lower() for text in texts}
    if len(folded) < len(texts) or "" in folded:
        raise InputError(f"SurveyJS cannot tell the answers of {question.input.name} apart: store them with --codes")


class _Pages:
    """A page for each question, one for an alert's advice as soon as it is raised, and one for the results."""

    def __init__(self, setup: Setup, printer: _SurveyJs, stem: str) -> None:
        self.setup, self.languages, self.logic, self.printer = setup, setup.languages, printer.logic, printer
        self.rounded: list[Json] = []
        self._names = (f"{stem}_{number}" for number in count(1))

    def say(self, text: Text, inert: Callable[[str], str] = _inert) -> str | dict[str, str]:
        first, *others = texts = [inert(text(words)) for words in self.languages]
        codes = ["default", *(words.language.lower() for words in self.languages[1:])]
        return dict(zip(codes, texts, strict=True)) if any(others) else first

    def questions(self) -> Iterator[Json]:
        for run in runs(self.setup):
            heading = {"title": self.say(run.title), "description": self.say(run.instructions)}
            for question in run.questions:
                if self.logic.asks(question):
                    yield {key: text for key, text in heading.items() if text} | {"elements": [self._element(question)]}
                if notes := [self._note(text, self.printer.expression(on)) for text, on in self.logic.advice[question]]:
                    yield {"title": self.say(own("important")), "elements": notes}

    def closing(self) -> Json:
        notes = []
        for line in closing_lines(self.setup):
            name, output, number = self.setup.results[line.position], self.logic.outputs[line.position], ""
            if line.kind == "number":
                number = f"{{{(shown := next(self._names))}}}"
                self.rounded.append({"name": shown, "expression": f"round({{{name}}}, {places_shown(output)})"})
            notes.append(self._note(line.text, self.printer.says(line, name), number))
        # Nothing is saved until this page is left, and results can look like the end.
        return {"title": self.say(own("results")), "description": self.say(own("go_on_to_record")), "elements": notes}

    def _note(self, text: Text, condition: str, number: str = "") -> Json:
        markup = self.say(text, lambda plain: f"<p>{html.escape(_inert(plain), quote=False)}{number}</p>")
        return {"type": "html", "name": next(self._names), "visibleIf": condition, "html": markup}

    def _element(self, question: Question) -> Json:
        kind = "text" if question.typed else "checkbox" if question.ticks else "radiogroup"
        element: Json = {"type": kind, "name": question.name, "title": self.say(question.wording)}
        if condition := self.printer.when(self.logic.shown[question]):
            element["visibleIf"] = condition
        if question.typed or question.ticks:
            element["description"] = self.say(question.hint)
        if not question.typed:
            element["choices"] = [
                {"value": stored, "text": self.say(label)}
                | ({"isExclusive": True} if question.ticks and code is None else {})
                for stored, code, label in question.offered
            ]
            return element | ({} if question.ticks else {"allowClear": True})
        element["inputType"] = "number"
        if ends := question.widest_ends:
            element |= {"min": ends[0], "max": ends[1]}
        if question in self.logic.wrong:
            right = self.printer.expression(self.logic.terms.negation(self.logic.wrong[question]))
            element["validators"] = [{"type": "expression", "expression": right, "text": self.say(own("impossible"))}]
        return element | ({"step": 1} if question.whole else {})
