"""One self-contained page that runs the JavaScript scorer's interview, in each language that it is given."""

from typing import Any, Unpack

from ...compiler.analysis.asking import always_asked, fields_awaited, spared_by_traits
from ...compiler.analysis.intervals import computed_cuts
from ...compiler.analysis.uses import inputs_behind, is_alert
from ...compiler.ir.program import Decision, Definition, Input, Program
from ...compiler.site import SiteOptions
from ...compiler.wording.own_words import PAGE_WORDS
from ...compiler.wording.words import Words
from ..header import inert_json
from ..javascript import script as javascript
from ..rendering import render
from .questions import Question
from .setup import Setup

_SHARED_WORDS = ("results", "yes", "no", "no_result", "unchecked", "unchecked_advice", "impossible")


def generate(
    program: Program, name: str | None = None, hide_results: bool = False, **options: Unpack[SiteOptions]
) -> str:
    """`name` is the title of several files, or of one that has none. `hide_results` leaves only advice."""
    setup = Setup(program, "html", name, options, hide_results=hide_results)
    questions = setup.questions
    places = {question.input: at for at, question in enumerate(questions)}
    parts = {
        thing: at for at, one in reversed(list(enumerate(program.members))) for thing in (*one.inputs, *one.results)
    }
    items = {given for given in program.inputs if given.is_item}
    languages = [_language(words, questions, name) for words in setup.languages]
    form = {
        "questions": [_question(question) | {"part": parts[question.input]} for question in questions],
        "results": [
            _result(program, result, places) | {"name": setup.site.prefix + result.name, "part": parts[result]}
            for result in program.results
        ],
        "statuses": [setup.site.prefix + member.status for member in program.members],
        "most": len(items) - spared_by_traits(program),
        "adaptive": not items <= always_asked(program),
        "cuts": computed_cuts(program),
        "hideResults": hide_results,
        "languages": languages,
    }
    scorer, plan = javascript.expression(program, setup.storage, outlook=True), inert_json(form, compact=True)
    return render(__file__, "page.html.j2", header=setup.header, first=languages[0], scorer=scorer, form=plan)


def _question(question: Question) -> dict[str, object]:
    """Among ticks, one that stands `alone` is the whole answer. A `blank` one means "no answer"."""
    given = question.input
    choices = [
        {"stored": [], "alone": True, "blank": False}
        if question.ticks and stored == question.nothing
        else {"stored": stored, "alone": code is None, "blank": code is None}
        for stored, code, _ in question.offered
    ]
    typed = {
        "keys": "numeric" if question.whole else "decimal",
        "signed": given.domain.low < 0,
        "blanks": [stored for stored, code in question.known.items() if code is None],
    }
    return {
        "name": question.name,
        "field": not given.is_item,
        "ticks": question.ticks,
        "typed": typed if question.typed else None,
        "choices": choices,
    }


def _result(program: Program, result: Definition, places: dict[Input, int]) -> dict[str, object]:
    """`reads` and `awaits` are positions among the questions."""
    return {
        "alert": is_alert(result),
        "outcomes": result.scored if isinstance(result, Decision) else [],
        "reads": [places[given] for given in inputs_behind(program, [result]) if not given.tick],
        "awaits": [places[given] for given in fields_awaited(program, result)] if is_alert(result) else [],
    }


def _language(words: Words, questions: list[Question], name: str | None) -> dict[str, Any]:
    """Each question gives its instructions as a position among the distinct ones."""
    program, instructions = words.program, dict[str, int]()
    return {
        "code": words.language,
        "direction": "rtl" if words.right_to_left else "ltr",
        "title": (program.joined and name) or words.title() or name or words.own("title"),
        "parts": [words.title(member) for member in program.joined],
        "sources": list(dict.fromkeys(filter(None, map(words.source, program.members)))),
        "own": {key: words.own(key) for key in (*_SHARED_WORDS, *PAGE_WORDS)},
        "questions": [
            {
                "wording": question.wording(words),
                "hint": question.hint(words, with_codes=False),
                "labels": [choice.label(words) for choice in question.offered],
                "instructions": instructions.setdefault(words.instructions_for(question.input), len(instructions)),
            }
            for question in questions
        ],
        "instructions": list(instructions),
        "results": [_result_words(words, result) for result in program.results],
    }


def _result_words(words: Words, result: Definition) -> dict[str, object]:
    if is_alert(result):
        return {"caption": words.caption(result), "advice": words.advice(result)}
    said: dict[str, object] = {"caption": words.caption(result), "says": []}
    if isinstance(result, Decision):
        positions = range(len(result.outcomes))
        said["says"] = [words.say(result, at) for at in positions]
        said["outcomes"] = [] if result.numeric else [words.outcome(result, at) for at in positions]
    return said
