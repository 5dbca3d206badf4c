"""A Qualtrics survey in Advanced TXT format, one script, and the steps that the format cannot carry.

The script sits on text-only pages after the questions, since piped text sees only earlier pages. The one before each
conditional group stores whether to show that group, and the last stores the results.

Piped text names a question by an id that only Qualtrics can give. So each question's text ends in a hidden mark, which
is piped beside its answer, and the script takes no answer that comes without its mark.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Unpack

from ...compiler.analysis import asking
from ...compiler.ir.program import Program
from ...compiler.lowering.schedule import Namer
from ...compiler.site import SiteOptions
from ...compiler.wording.words import Words
from ...errors import InputError
from ...grammar.printer import print_expression
from ..header import inert_json
from ..javascript import script as javascript
from ..rendering import render
from .notices import Run, closing_lines, runs, warn_of_one_language
from .questions import Question, stored_text
from .respondents import describe, rescoring, respondents
from .setup import Setup

# Embedded data and export columns that Qualtrics fills in itself.
_RESERVED = """Status StartDate EndDate Progress Finished Duration ResponseID RecordedDate IPAddress SurveyID
    UserLanguage UserAgent Referer Score"""


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> dict[str, str | bytes]:
    """`name` is the block's. A FIELD is embedded data, from a contact list or the survey's link."""
    setup = Setup(program, "qualtrics", name, options, "The Qualtrics survey", hide_results)
    warn_of_one_language("Qualtrics", setup.languages)
    site, asked = setup.site, setup.questions
    namer = Namer(_RESERVED.split(), longest=40)
    sources = [_adapt(question, namer, question.input.name in site.mapped) for question in asked]
    results = {result: namer("scoring_status" if result == "status" else result) for result in setup.results}

    gate_of = asking.gates(program)
    items = [question for question in asked if question.input.is_item]
    pages, ids, gates = [], {}, []
    count = 0
    for ask, group in groupby(items, lambda question: gate_of.get(question.input)):
        page = {"gate": None, "questions": list(group)}
        if ask and ask.when and ask.written.when:
            count += 1
            page["gate"] = {
                "tag": namer(f"Check{len(gates) + 1}"),
                "field": namer(f"{site.prefix}show_{page['questions'][0].name}"),
                "when": " ".join(print_expression(ask.written.when).split()),
                "names": [question.name for question in page["questions"]],
                "keys": [site.column(item) for item in ask.items],
            }
            gates.append(page["gate"])
        for question in page["questions"]:
            count += 1
            ids[question] = f"QID{count}"
        pages.append(page)
    last = namer("Scoring")

    inputs, piped = [], ""
    for question, source in zip(asked, sources, strict=True):
        entry: dict[str, object] = {"name": question.name, "key": site.column(question.input)}
        if question in ids:
            entry |= {} if question.typed else {"recodes": source, "ticks": question.ticks}
            answer = "ChoiceTextEntryValue" if question.typed else "SelectedChoicesRecode"
            pipes = f"${{q://{ids[question]}/QuestionText}}=${{q://{ids[question]}/{answer}}}"
        else:
            entry |= {"field": True} | ({"nothing": question.nothing} if question.ticks else {})
            pipes = f"${{e://Field/{question.name}}}"
        inputs.append(inert_json(entry))
        piped += f'<div id="rulescore-{question.name}">{pipes}</div>'
    # Answers are piped into the page, not the script, where a quote mark would break the code.
    hidden = f'<div style="display:none">{piped}</div>'
    stored = [*results.values(), *(gate["field"] for gate in gates)]
    fields = [question.name for question in asked if not question.input.is_item]
    declared = [*fields, *(start + field for field in stored for start in ("__js_", ""))]
    survey = _survey(setup.words, name, declared, pages, runs(program, items), hidden, last)
    lines = [
        [setup.results[line.position], "number" if line.kind == "number" else [line.value], line.text(setup.words)]
        for line in closing_lines(program, setup.words, hide_results)
    ]
    script = render(
        __file__,
        "qualtrics.js.j2",
        header=setup.header,
        inputs=inputs,
        gates=inert_json({gate["field"]: gate["keys"] for gate in gates}),
        results=inert_json(list(results.items())),
        lines=[inert_json(line) for line in lines],
        # The survey stores the same values in every language.
        scorer=javascript.expression(program, {**options, "wording": None, "language": None}),
    )
    guide = render(
        __file__,
        "qualtrics.txt.j2",
        header=setup.header,
        gates=gates,
        last=last,
        fields=fields,
        stored=stored,
        ids={question.name: qid for question, qid in ids.items()},
        typed=[question for question in items if question.typed],
        rescoring=rescoring(asked, site),
        respondents=describe(respondents(program, asked), list(results.values())),
    )
    return {"survey.txt": "\n".join(survey) + "\n", "script.js": script, "README.txt": guide}


def _adapt(question: Question, namer: Namer, mapped: bool) -> dict[str, object]:
    """Give a question a usable export tag and whole-number recodes. Returns what each recode tells the scorer."""
    wanted, question.name = question.name, namer(question.name)
    if mapped and question.name != wanted:
        raise InputError(f"--map {question.input.name}={wanted}: for Qualtrics, use a name such as {question.name}")
    meanings = [choice.stored for choice in question.offered]
    told = [[] if question.ticks and stored == question.nothing else stored for stored in meanings]
    if question.input.is_item and not question.typed and not all(isinstance(stored, int) for stored in meanings):
        others = iter(range(max((s for s in meanings if isinstance(s, int)), default=0) + 1, 2**53 + len(meanings) + 1))
        question.store_as([stored if isinstance(stored, int) else next(others) for stored in meanings])
    return {stored_text(choice.stored): meaning for choice, meaning in zip(question.offered, told, strict=True)}


def _survey(
    words: Words,
    name: str | None,
    declared: Sequence[str],
    pages: Sequence[dict],
    headed: Sequence[Run],
    hidden: str,
    last: str,
) -> Iterator[str]:
    block = re.sub(r"[^A-Za-z0-9 ()_.,-]+", " ", name or words.program.metadata.get("TITLE", "")).strip()
    yield from ["[[AdvancedFormat]]", "", *(f"[[ED:{field}]]" for field in declared), ""]
    yield f"[[Block:{block or 'Questionnaire'}]]"
    run_of = {question: run for run in headed for question in run.questions}
    for page in pages:
        if page["gate"]:
            yield from ["", "[[Question:DB]]", f"[[ID:{page['gate']['tag']}]]", _inert(words.own("go_on")) + hidden]
            yield from ["", "[[PageBreak]]"]
        for position, question in enumerate(page["questions"]):
            run = run_of[question]
            opens = question is run.questions[0]
            if opens and position:  # So that no question stands under another's instructions.
                yield from ["", "[[PageBreak]]"]
            heading = filter(None, [run.title(words), run.instructions(words)] if opens or not position else [])
            lead = "".join(f"<p><strong>{_inert(text)}</strong></p>" for text in heading)
            answers = "Multiple" if question.ticks else "Single"
            kind = "TE:SingleLine" if question.typed else f"MC:{answers}Answer:Vertical"
            hint = f"<br>{_inert(question.hint)}" if question.hint else ""
            mark = f'<span style="display:none"> (rulescore:{question.name})</span>'
            yield from ["", f"[[Question:{kind}]]", f"[[ID:{question.name}]]"]
            yield lead + _inert(question.wording) + hint + mark
            if not question.typed:
                yield "[[AdvancedChoices]]"
                for choice in question.offered:
                    yield from [f"[[Choice:{choice.stored}]]", _inert(choice.label)]
        yield from ["", "[[PageBreak]]"]
    closing = f'<div id="rulescore--results" dir="auto"></div>{_inert(words.own("go_on_to_record"))}{hidden}'
    yield from ["", "[[Question:DB]]", f"[[ID:{last}]]", closing]


def _inert(text: str) -> str:
    """HTML in ASCII on one line, with no tag of the import format and no piped text."""
    return re.sub(r"[^ -~]|[<>&\[\]{}$]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
