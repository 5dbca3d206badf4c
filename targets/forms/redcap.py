"""A REDCap instrument ZIP, which adds one form to a project, with branching logic and calculated fields.

In REDCap a blank equals 0 and `sum` skips it, so every answer is read through its question's state.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Unpack

from ...compiler.ir.program import Decision, Program
from ...compiler.ir.terms import Term
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions, Stored
from ...compiler.wording.keys import readable
from ...compiler.wording.words import Words
from ...errors import InputError
from ...files import zipped
from ..header import seal
from ..printing import ATOM, COMPARISON, NEGATION, PRODUCT, Form
from ..rendering import render
from .expressions import WITHOUT_TRUTHS, Expressions, any_of
from .notices import caption, closing_lines, runs
from .questions import JOINER, Question, Text, decimal, own, stored_text
from .respondents import rescoring, respondents
from .setup import Setup

COLUMNS = {
    "name": "Variable / Field Name",
    "form": "Form Name",
    "section": "Section Header",
    "type": "Field Type",
    "label": "Field Label",
    "choices": "Choices, Calculations, OR Slider Labels",
    "note": "Field Note",
    "validation": "Text Validation Type OR Show Slider Number",
    "low": "Text Validation Min",
    "high": "Text Validation Max",
    "identifier": "Identifier?",
    "branching": "Branching Logic (Show field only if...)",
    "required": "Required Field?",
    "alignment": "Custom Alignment",
    "number": "Question Number (surveys only)",
    "matrix": "Matrix Group Name",
    "ranking": "Matrix Ranking?",
    "annotation": "Field Annotation",
}
_RESERVED = """record_id redcap_event_name redcap_csrf_token redcap_survey_timestamp redcap_survey_identifier
    redcap_data_access_group redcap_repeat_instance redcap_repeat_instrument redcap_survey_return_code hidden_edit_flag
    instance submit_action length name action target method elements submit reset"""
_NAME = re.compile("[a-z](?:_?[a-z0-9]){0,49}")
_CODE = re.compile(r"-?\d+|[A-Za-z][A-Za-z0-9_]*", re.ASCII)
# REDCap turns logic into JavaScript and PHP by rewriting its text, so only plain words are safe in quotes.
_PLAIN = re.compile(r"(?!.*\b(?:and|or|if)\b)\w+(?:[ .-]\w+)*", re.IGNORECASE)

Row = dict[str, str]


class _Redcap(Expressions):
    host = "REDCap"
    relations = {}
    largest_whole = 10**14 - 1  # PHP writes a longer number with an exponent.
    labels: Mapping[str, str] = {}
    truths = ("0", "1")
    forms = WITHOUT_TRUTHS | {
        "step": Form("[{0}]"),
        "truth step": Form("[{0}] = 1", COMPARISON),
        "not": Form("if({0}, 1, 0) = 0", COMPARISON),
        "blank": Form("{0} = ''", COMPARISON),
        "numeric": Form("isnumber({0})"),
        "integral": Form("isinteger({0})"),
        "abs": Form("abs({0})"),
        "floor": Form("rounddown({0}, 0)"),
        "signed floor": Form("if({0} >= 0, rounddown({0}, 0), 0 - roundup(0 - {0}, 0))", ATOM, PRODUCT),
        "quotient": Form("rounddown({0} / {1}, 0)", ATOM, NEGATION),
        "ln": Form("log({0})"),
        "log10": Form("log({0}, 10)"),
        "sqrt": Form("sqrt({0})"),
        "power": Form("(({0})^({1}))"),
        "exp": Form("((2.718281828459045)^({0}))"),
    }

    def text(self, text: str) -> str:
        return f"'{self.labels.get(text, text)}'"

    def among(self, question: Question, values: list[Stored]) -> tuple[str, int]:
        # The project, not this form, chose the case of a missing data code or of a field's codes.
        reference = self.references[question]
        if question.ticks:
            return any_of([f"{reference[:-1]}({stored_text(value)})] = '1'" for value in values])
        ours = {choice.stored for choice in question.choices if question.input.is_item}
        tests = [
            f"lower({reference}) = '{value.lower()}'"
            if isinstance(value, str) and value not in ours
            else f"{reference} = '{stored_text(value)}'"
            for value in values
        ]
        return any_of(tests)

    def spell(self, term: Term) -> tuple[str, int]:
        if term.op == "blank" and term.value.ticks:
            ticked, _ = self.among(term.value, [choice.stored for choice in term.value.offered])
            return self.forms["not"].text.format(ticked), COMPARISON
        if term.op == "not" and term.args[0] in self.steps:
            return f"[{self.steps[term.args[0]]}] = 0", COMPARISON
        return super().spell(term)


def generate(program: Program, name: str | None = None, **options: Unpack[SiteOptions]) -> bytes:
    """`name` is the form's. A FIELD that `map` names is taken to be in the project already."""
    setup = Setup(program, "redcap", name, options, cannot_estimate="REDCap")
    setup.warn_of_one_language("REDCap")
    site = setup.site
    mapped = [question for question in setup.questions if question.input.name in site.mapped]
    for question in setup.questions:
        if question in mapped and not _NAME.fullmatch(question.name):
            raise InputError(f"--map {question.input.name}={question.name}: a REDCap name has only a-z, 0-9 and _")
        _store_plainly(question, question.input.name in site.recoded)
    form = Namer(longest=40)(name or _short_title(program)).lower()
    namer = Namer([*_RESERVED.split(), f"{form}_complete", f"{form}_timestamp", *(one.name for one in mapped)])

    def variable(wish: str) -> str:
        given = namer(wish).lower()  # Cutting a name short can leave an underscore at its end, or two together.
        return given if _NAME.fullmatch(given) else variable(re.sub("_(?=_|$)", "", given))

    setup.rename(variable, keeping=mapped)
    stem = (site.prefix or form)[:10]
    printer = _Redcap(setup, lambda wish: variable(f"{stem}_{wish}"))
    printer.labels = _stand_ins(program)

    existing = [question for question in mapped if not question.input.is_item]
    rows = _rows(setup, printer, existing, lambda: variable(f"{stem}_note"))
    status = next(row for row in rows if row["name"] == setup.results[-1])
    status["annotation"] += "\n" + "\n".join(line.replace("@", "\\u0040") for line in setup.header[:4])
    rows = [row | {"form": form} for row in rows]
    guide = render(
        __file__,
        "redcap.txt.j2",
        header=setup.header,
        form=form,
        existing=existing,
        stand_ins={stand_in: " ".join(label.split()) for label, stand_in in printer.labels.items()},
        rescoring=rescoring(setup),
        respondents=respondents(setup, printer.labels),
    )
    files = {
        "instrument.csv": "\ufeff" + seal(_table([COLUMNS, *rows], ",")),
        "OriginID.txt": "rulescore",
        "README.txt": seal(guide),
        # With no heading and no commas, REDCap cannot take this for a whole dictionary.
        "dictionary_rows_to_append.txt": "\ufeff" + seal(_table(rows, "\t")),
    }
    return zipped(files)


def _short_title(program: Program) -> str:
    """The abbreviation in brackets that ends many titles, or else the title."""
    title = program.metadata.get("TITLE", "")
    found = re.search(r"\(([^()]+)\)\s*$", title)
    title = re.sub(r"(?<=[A-Z])-(?=\d)", "", found[1] if found else title)
    return title if re.search("[A-Za-z]", title) else "scorer"


def _store_plainly(question: Question, recoded: bool) -> None:
    if question.ticks and not _CODE.fullmatch(stored_text(question.nothing)):
        question.nothing = Namer(stored_text(choice.stored) for choice in question.choices)("none")
    if not question.typed and not all(_CODE.fullmatch(stored_text(choice.stored)) for choice in question.choices):
        if recoded:
            raise InputError(f"--codes for {question.input.name}: a REDCap code is a whole number or one plain word")
        namer = Namer()
        question.store_as([namer(stored) if isinstance(stored, str) else stored for stored, _, _ in question.offered])
    question.known = {
        stored: code
        for stored, code in question.known.items()
        if not isinstance(stored, str) or _CODE.fullmatch(stored)
    }


def _stand_ins(program: Program) -> dict[str, str]:
    decisions = [result for result in program.results if isinstance(result, Decision)]
    labels = dict.fromkeys(label for decision in decisions for label in decision.outcomes if isinstance(label, str))
    namer = Namer(labels, longest=60)
    awkward = [label for label in labels if not _PLAIN.fullmatch(label)]
    wordy = re.compile("[A-Za-z][A-Za-z ,']*")  # Dropping the marks from "<5" or ">5" would lose the meaning.
    return {label: namer(label if wordy.fullmatch(label) else f"outcome_{at}") for at, label in enumerate(awkward, 1)}


def _rows(setup: Setup, printer: _Redcap, existing: list[Question], fresh: Callable[[], str]) -> list[Row]:
    """Each step goes before its first use, since REDCap calculates from the top and a survey may have pages."""
    rows: list[Row] = []
    program, words, logic, waiting = setup.program, setup.words, printer.logic, printer.plan[::-1]

    def add_steps(last: float) -> None:
        while waiting and waiting[-1].term.index <= last:
            step = waiting.pop()
            label = "Used in scoring; do not edit"
            rows.append(_calculated(step.name, label, step.term, printer.definition(step.term), "@HIDDEN @HIDDEN-PDF"))

    def note(text: Text, condition: str) -> Row:
        return {"name": fresh(), "type": "descriptive", "label": _inert(text(words)), "branching": condition}

    section = ""
    for run in runs(setup):
        if run.needs_heading:
            section = _inert(run.heading(words) or words.own("title"))
        for question in run.questions:
            notes, shown = logic.advice[question], logic.shown[question]
            if question not in existing and logic.asks(question):
                add_steps(0 if shown.constant else shown.index)
                rows.append(_field(question, words) | {"branching": printer.when(shown), "section": section})
                section = ""
                if question.typed and question in logic.wrong:
                    notes = [(own("impossible"), logic.wrong[question]), *notes]
            for text, condition in notes:
                if condition is not logic.terms.false:
                    add_steps(condition.index)
                    rows.append(note(text, printer.when(condition)))
    add_steps(float("inf"))
    defined = {result.name: result for result in program.results}
    for name, own_name, output in zip(setup.results, program.outputs, logic.outputs, strict=True):
        result = defined.get(own_name)
        label = _inert(caption(result, words) if result else readable(own_name))
        rows.append(_calculated(name, label, output, printer.expression(output), "@HIDDEN-SURVEY"))
        outcomes = result.outcomes if isinstance(result, Decision) else []
        key = [f"{printer.labels[o]}: {o}" for o in outcomes if isinstance(o, str) and o in printer.labels]
        rows[-1]["note"] = "1 yes, 0 no, blank not known" if output.kind == "flag" else _inert("; ".join(key))
    advice = [line for line in closing_lines(setup) if line.kind == "advice"]
    return rows + [note(line.text, printer.says(line, setup.results[line.position])) for line in advice]


def _calculated(name: str, label: str, term: Term, text: str, tags: str) -> Row:
    """A space goes before a leading @ or minus, which a spreadsheet would take for a formula."""
    if term.kind == "text":
        return {"name": name, "type": "text", "label": label, "annotation": f" @CALCTEXT({text}) {tags}"}
    text = f"({text})" if text[0] == "-" else text
    return {"name": name, "type": "calc", "label": label, "choices": text, "annotation": f" {tags}"}


def _field(question: Question, words: Words) -> Row:
    row = {"name": question.name, "label": _inert(question.wording(words)), "note": _inert(question.hint(words))}
    if not question.typed:
        choices = " | ".join(f"{stored_text(stored)}, {_inert(label(words))}" for stored, _, label in question.offered)
        row |= {"type": "radio", "choices": " " * choices.startswith("-") + choices}
        alone = ",".join(stored_text(choice.stored) for choice in question.offered if choice.code is None)
        return row | {"type": "checkbox", "annotation": f" @NONEOFTHEABOVE='{alone}'"} if question.ticks else row
    row |= {"type": "text", "validation": "integer" if question.whole else "number"}
    ends = question.widest_ends
    return row | {"low": decimal(ends[0]), "high": decimal(ends[1])} if ends else row


def _inert(text: str) -> str:
    """Labels are HTML in which `[name]` pipes and `{name}` embeds. The joiner holds even if entities are decoded."""
    text = re.sub(r"<(?=\S)|&(?=[#\w]+;)|[\[{]", rf"\g<0>{JOINER}", " ".join(text.split()))
    return re.sub(r"[<>&|\\]|^[-=+@]", lambda found: f"&#{ord(found[0])};", text)


def _table(rows: Iterable[Row], separator: str) -> str:
    text = io.StringIO()
    csv.DictWriter(text, COLUMNS, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()
