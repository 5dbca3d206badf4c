"""A Qualtrics survey in Advanced TXT format, one script, and the steps that the format cannot carry.

The script sits on text-only pages after the questions, since piped text sees only earlier pages. The one before each
conditional group stores whether to show that group, and the last stores the results.

Piped text names a question by an id that only Qualtrics can give. So each question's text ends in a hidden mark and is
piped too, and the script takes no answer whose id proves to be another question's.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from typing import NamedTuple, Unpack

from ...compiler.analysis import asking
from ...compiler.ir.program import Program
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions
from ...errors import InputError
from ...grammar.printer import print_expression
from ..header import inert_json
from ..javascript import script as javascript
from ..rendering import render
from .notices import closing_lines, runs
from .questions import Question, stored_text
from .respondents import rescoring, respondents
from .setup import Setup

# Embedded data and export columns that Qualtrics fills in itself.
_RESERVED = """Status StartDate EndDate Progress Finished Duration ResponseID RecordedDate IPAddress SurveyID
    UserLanguage UserAgent Referer Score"""


class _Gate(NamedTuple):
    """The question `tag` stores in `field` whether to show the page after it."""

    tag: str
    field: str
    when: str
    keys: list[str]


class _Page(NamedTuple):
    gate: _Gate | None
    questions: list[Question]


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> dict[str, str | bytes]:
    """`name` is the block's. A FIELD is embedded data, from a contact list or the survey's link."""
    setup = Setup(program, "qualtrics", name, options, "The Qualtrics survey", hide_results)
    setup.warn_of_one_language("Qualtrics")
    namer = Namer(_RESERVED.split(), longest=40)
    inputs = [_adapt(question, namer, setup) for question in setup.questions]
    results = {result: namer("scoring_status" if result == "status" else result) for result in setup.results}
    lines = [
        [setup.results[line.position], "number" if line.kind == "number" else [line.value], line.text(setup.words)]
        for line in closing_lines(setup)
    ]
    setup.results = list(results.values())
    pages, last = list(_pages(setup, namer)), namer("Scoring")
    gates = [page.gate for page in pages if page.gate]
    imported = (entry for page in pages for entry in (page.gate, *page.questions) if entry)
    ids = {entry: f"QID{number}" for number, entry in enumerate(imported, 1) if isinstance(entry, Question)}

    stored = [*results.values(), *(gate.field for gate in gates)]
    fields = [question.name for question in setup.questions if not question.input.is_item]
    declared = [*fields, *(start + field for field in stored for start in ("__js_", ""))]
    survey = _survey(setup, name, declared, pages, _hidden(setup.questions, ids), last)
    script = render(
        __file__,
        "qualtrics.js.j2",
        header=setup.header,
        inputs=[(one, ids.get(one), inert_json(about)) for one, about in zip(setup.questions, inputs, strict=True)],
        gates=inert_json({gate.field: gate.keys for gate in gates}),
        results=inert_json(list(results.items())),
        lines=map(inert_json, lines),
        scorer=javascript.expression(program, setup.storage),
    )
    guide = render(
        __file__,
        "qualtrics.txt.j2",
        header=setup.header,
        gated=[page for page in pages if page.gate],
        last=last,
        fields=fields,
        stored=stored,
        ids=ids,
        rescoring=rescoring(setup),
        respondents=respondents(setup, {}),
    )
    return {"survey.txt": "\n".join(survey) + "\n", "script.js": script, "README.txt": guide}


def _pages(setup: Setup, namer: Namer) -> Iterator[_Page]:
    gate_of, numbers = asking.gates(setup.program), count(1)
    items = [question for question in setup.questions if question.input.is_item]
    for ask, group in groupby(items, lambda question: gate_of.get(question.input)):
        gate, questions = None, list(group)
        if ask and ask.written.when:
            tag, field = namer(f"Check{next(numbers)}"), namer(f"{setup.site.prefix}show_{questions[0].name}")
            when = " ".join(print_expression(ask.written.when).split())
            gate = _Gate(tag, field, when, list(map(setup.site.column, ask.items)))
        yield _Page(gate, questions)


def _hidden(questions: Sequence[Question], ids: Mapping[Question, str]) -> str:
    """What people wrote is piped into the page, not the script, where a quote mark would break the code."""
    pipes = {f"-{qid}": f"q://{qid}/QuestionText" for qid in ids.values()}
    for question in questions:
        if question not in ids:
            pipes[question.name] = f"e://Field/{question.name}"
        elif question.typed:
            pipes[question.name] = f"q://{ids[question]}/ChoiceTextEntryValue"
    piped = "".join(f'<div id="rulescore-{key}">${{{pipe}}}</div>' for key, pipe in pipes.items())
    return f'<div style="display:none">{piped}</div>'


def _adapt(question: Question, namer: Namer, setup: Setup) -> dict[str, object]:
    """Give a question a usable export tag and whole-number recodes. Returns how the script is to read it."""
    wanted, question.name = question.name, namer(question.name)
    if question.input.name in setup.site.mapped and question.name != wanted:
        raise InputError(f"--map {question.input.name}={wanted}: for Qualtrics, use a name such as {question.name}")
    about: dict[str, object] = {"name": question.name, "key": setup.site.column(question.input)}
    if not question.input.is_item:
        return about | {"field": True} | ({"nothing": question.nothing} if question.ticks else {})
    about["wording"] = question.wording(setup.words)
    if question.typed:
        return about
    meanings = [choice.stored for choice in question.offered]
    told = [[] if question.ticks and stored == question.nothing else stored for stored in meanings]
    if not all(isinstance(stored, int) for stored in meanings):
        others = iter(range(max((s for s in meanings if isinstance(s, int)), default=0) + 1, 2**53 + len(meanings) + 1))
        question.store_as([stored if isinstance(stored, int) else next(others) for stored in meanings])
    recodes = {stored_text(choice.stored): meaning for choice, meaning in zip(question.offered, told, strict=True)}
    return about | {"recodes": recodes, "ticks": question.ticks}


def _survey(
    setup: Setup, name: str | None, declared: Sequence[str], pages: Sequence[_Page], hidden: str, last: str
) -> Iterator[str]:
    words = setup.words
    block = re.sub(r"[^A-Za-z0-9 ()_.,-]+", " ", name or words.program.metadata.get("TITLE", "")).strip()
    yield from ["[[AdvancedFormat]]", "", *(f"[[ED:{field}]]" for field in declared), ""]
    yield f"[[Block:{block or 'Questionnaire'}]]"
    run_of = {question: run for run in runs(setup) for question in run.questions}
    for gate, questions in pages:
        if gate:
            yield from ["", "[[Question:DB]]", f"[[ID:{gate.tag}]]", _inert(words.own("go_on")) + hidden]
            yield from ["", "[[PageBreak]]"]
        for position, question in enumerate(questions):
            run = run_of[question]
            opens = question is run.questions[0]
            if opens and position:  # So that no question stands under another's instructions.
                yield from ["", "[[PageBreak]]"]
            heading = filter(None, [run.title(words), run.instructions(words)] if opens or not position else [])
            lead = "".join(f"<p><strong>{_inert(text)}</strong></p>" for text in heading)
            answers = "Multiple" if question.ticks else "Single"
            kind = "TE:SingleLine" if question.typed else f"MC:{answers}Answer:Vertical"
            hint = f"<br>{_inert(question.hint(words))}" if question.typed or question.ticks else ""
            mark = f'<span style="display:none"> (rulescore:{question.name})</span>'
            yield from ["", f"[[Question:{kind}]]", f"[[ID:{question.name}]]"]
            yield lead + _inert(question.wording(words)) + hint + mark
            if not question.typed:
                yield "[[AdvancedChoices]]"
                for choice in question.offered:
                    yield from [f"[[Choice:{choice.stored}]]", _inert(choice.label(words))]
        yield from ["", "[[PageBreak]]"]
    closing = f'<div id="rulescore--results" dir="auto"></div>{_inert(words.own("go_on_to_record"))}{hidden}'
    yield from ["", "[[Question:DB]]", f"[[ID:{last}]]", closing]


def _inert(text: str) -> str:
    """HTML in ASCII on one line, with no tag of the import format and no piped text."""
    return re.sub(r"[^ -~]|[<>&\[\]{}$]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
