"""Fills in each kind of form, and gives back what was shown and scored under the rule file's own names."""

import html
import json
import re
from functools import cache
from typing import NamedTuple

from rulescore.compiler.analysis.uses import whole_inputs
from rulescore.runtime.decoding import INVALID
from rulescore.targets.forms import DISABLED_ITEMS
from rulescore.targets.forms.logic import FormLogic
from rulescore.targets.forms.questions import decimal
from rulescore.targets.forms.setup import Setup
from support import redcap, xlsform
from support.browser import npm_package, run_node
from support.needs import ROOT

ENGINES = ROOT / "tests" / "forms" / "engines.js"
WRONG = 987654  # Outside every listed domain.


class Filled(NamedTuple):
    """`told` has the headings, advice and results that stand beside the questions."""

    shown: set
    results: list
    told: list


@cache
def deep_tree():
    """A depth-8 tree on simulated answers, with a real-valued field."""
    import numpy
    import pandas
    from sklearn.tree import DecisionTreeClassifier

    from rulescore.learning.importing.from_sklearn import from_sklearn

    dice = numpy.random.default_rng(0)
    level = dice.normal(size=(3000, 1))
    answers = numpy.clip(numpy.round(1.3 + level * 0.8 + dice.normal(size=(3000, 9)) * 0.8), 0, 3).astype(int)
    table = pandas.DataFrame(answers, columns=[f"PHQ{number}" for number in range(1, 10)])
    bands = numpy.array(["minimal", "moderate", "severe"])[numpy.digitize(answers.sum(axis=1), [10, 20])]
    table["bmi"] = dice.uniform(15, 45, size=3000).round(1)
    model = DecisionTreeClassifier(max_depth=8, random_state=0).fit(table, bands)
    return from_sklearn(model, table, fields=["bmi"])


def on_the_form(rules, hide_results=False, **options):
    """The questions in the form's order, without any that no result needs."""
    asked = Setup(rules.program, "form", None, options).questions
    return list(filter(FormLogic(rules.program, asked).asks, asked))


def _entered(question, code, offered):
    """What the host holds for a code, given the stored values of its choices.

    Ticks are a tuple of codes, in which INVALID stands for "none of these" ticked beside the others.
    """
    if isinstance(code, tuple):
        codes, nothing = [choice.code for choice in question.offered], len(question.input.choices)
        return [offered[nothing if one is INVALID else codes.index(one)] for one in code or [INVALID]]
    if code is None or code is INVALID:
        return code and (WRONG + 0.5 if question.whole else question.input.domain.high + WRONG)
    return code if question.typed else offered[[choice.code for choice in question.choices].index(code)]


def _named(names, asked, outcome):
    inputs = {name: question.input.name for name, question in zip(names, asked, strict=True)}
    return Filled({inputs[name] for name in outcome["shown"]}, outcome["results"], outcome["told"])


def _on_node(engine, prepared):
    outcomes = run_node(ENGINES, {"engine": engine, "jobs": [job for job, _, _ in prepared]})
    for outcome in (outcome for rounds in outcomes for outcome in rounds):
        assert set(outcome.get("kept", ())) <= set(outcome["shown"]), "a hidden answer was not cleared"
    return [
        [_named(names, asked, outcome) for outcome in rounds]
        for (_, names, asked), rounds in zip(prepared, outcomes, strict=True)
    ]


def fill_surveyjs(jobs, **options):
    """Each job is a Rules with rows of codes by input name. Each row changes the answers of the one before."""
    npm_package("survey-core")
    prepared = []
    for rules, rows in jobs:
        form, asked = json.loads(rules.compile("surveyjs", **options)), on_the_form(rules, **options)
        elements = [
            element for page in form["pages"] for element in page.get("elements", ()) if element["type"] != "html"
        ]
        rounds = [
            [
                [element["name"], _entered(q, row[q.input.name], [c["value"] for c in element.get("choices", ())])]
                for q, element in zip(asked, elements, strict=True)
            ]
            for row in rows
        ]
        prepared.append(({"form": form, "rounds": rounds}, [element["name"] for element in elements], asked))
    return _on_node("surveyjs", prepared)


def fhir_answers(question, item, code):
    value = _entered(question, code, [option["valueCoding"] for option in item.get("answerOption", ())])
    if value is None or question.typed:
        return [] if value is None else [{"valueInteger" if isinstance(value, int) else "valueDecimal": value}]
    values = value if isinstance(value, list) else [value]
    return [{"valueCoding": one if isinstance(one, dict) else {"code": str(one)}} for one in values]


def fhir_jobs(jobs, **options):
    for rules, rows in jobs:
        form, asked = json.loads(rules.compile("fhir", **options)), on_the_form(rules, **options)
        items = [item for item in form["item"] if item["type"] != "display" and not item.get("readOnly")]
        rounds = [
            [[item["linkId"], fhir_answers(q, item, row[q.input.name])] for q, item in zip(asked, items, strict=True)]
            for row in rows
        ]
        yield {"form": form, "rounds": rounds, "unscored": DISABLED_ITEMS}, [item["linkId"] for item in items], asked


def fill_fhir(jobs, **options):
    npm_package("fhirpath")
    return _on_node("fhir", list(fhir_jobs(jobs, **options)))


def _as_results(program, texts):
    """From a host that holds each result as text."""
    numbers = {result.name for result in program.results if getattr(result, "numeric", True)}
    pairs = zip(program.outputs, texts, strict=True)
    return [(float(text) if name in numbers else text) if text else None for name, text in pairs]


def fill_xlsform(jobs, **options):
    """An answer that a constraint refuses is stored all the same, as it can be by an edit on the server."""
    sent, readers = [], []
    for rules, rows in jobs:
        workbook, asked = rules.compile("xlsform", **options), on_the_form(rules, **options)
        sheets = xlsform.sheets(workbook)
        names = [row["name"] for row in sheets["survey"] if row["type"].startswith(("select", "integer", "decimal"))]
        offered = [[row["name"] for row in sheets.get("choices", ()) if row["list_name"] == name] for name in names]
        questions = list(zip(names, asked, offered, strict=True))
        sent.append(
            (workbook, [{n: _text(_entered(q, row[q.input.name], o)) for n, q, o in questions} for row in rows])
        )
        results = [
            r["name"] for r in sheets["survey"] if r["type"] == "calculate" and not r["name"].startswith("step_")
        ]
        readers.append((rules.program, names, asked, results))
    filled = []
    for (program, names, asked, results), rounds in zip(readers, xlsform.fill(sent), strict=True):
        filled.append([])
        for found in rounds:
            values = _as_results(program, [found["value"][name] for name in results])
            outcome = {"shown": found["asked"], "results": values, "told": list(found["told"].values())}
            filled[-1].append(_named(names, asked, outcome))
    return filled


def _text(value, between=" "):
    if isinstance(value, list):
        return between.join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else decimal(value)


def fill_redcap(jobs, **options):
    filled = []
    for rules, rows in jobs:
        archive, asked = rules.compile("redcap", **options), on_the_form(rules, **options)
        form, guide = redcap.Instrument(archive), redcap.unzipped(archive)["README.txt"]
        key = guide.partition("stores a word for each:\n")[2].partition("\n\n")[0]
        outcomes = dict(line.strip().split(": ", 1) for line in key.splitlines())
        names = [row[redcap.NAME] for row in form.questions]
        offered = [[c.split(",")[0].strip() for c in row[redcap.CHOICES].split("|")] for row in form.questions]
        filled.append([])
        for row in rows:
            entered = [_text(_entered(q, row[q.input.name], o)) for q, o in zip(asked, offered, strict=True)]
            outcome = form.fill(dict(zip(names, entered, strict=True)))
            outcome["results"] = [outcomes.get(value, value) for value in outcome["results"]]
            filled[-1].append(_named(names, asked, outcome))
    return filled


def read_survey_text(text):
    """Advanced TXT as (internal id, type, export tag, text, recodes), with ids in order as Qualtrics gives them."""
    imported = []
    for number, block in enumerate(text.split("[[Question:")[1:], 1):
        kind, tag, wording = re.match(r"(.*)\]\]\n\[\[ID:(.*)\]\]\n(.*)\n", block).groups()
        imported.append((f"QID{number}", kind, tag, wording, re.findall(r"\[\[Choice:(-?\d+)\]\]\n", block)))
    return imported


def without_tags(markup):
    return html.unescape(re.sub("<.*?>", "", markup))


def qualtrics_page(files, piped, layout, ids=None, question_text=without_tags):
    """The script and the last page as the server would send them. What is not answered pipes as nothing.

    `ids` has the internal id of each question in turn, where they are not in order. `question_text` gives what the
    page holds of a piped question.
    """
    imported = read_survey_text(files["survey.txt"])
    for qid, (_, _, _, wording, _) in zip(ids or [entry[0] for entry in imported], imported, strict=True):
        piped = piped | {f"q://{qid}/QuestionText": question_text(wording)}

    def pipe(text):
        return re.sub(r"\$\{(.*?)\}", lambda found: piped.get(found[1], ""), text)

    held = re.findall(r'<div id="(rulescore-[\w-]+)">(\$.*?)</div>', imported[-1][3])
    return {"script": pipe(files["script.js"]), "elements": {id: pipe(text) for id, text in held}, "layout": layout}


def fill_qualtrics(jobs, hide_results=False, **options):
    """Hidden questions keep their answers, and display logic is set up as the read-me says."""
    sent, readers = [], []
    for rules, rows in jobs:
        files = rules.compile("qualtrics", hide_results=hide_results, **options)
        asked = Setup(rules.program, "form", None, options).questions
        declared = re.findall(r"\[\[ED:(.*)\]\]", files["survey.txt"])
        fields, items = [q for q in asked if not q.input.is_item], [q for q in asked if q.input.is_item]
        imported = [entry for entry in read_survey_text(files["survey.txt"]) if entry[1] != "DB"]
        rounds = []
        for number, row in enumerate(rows):
            piped = {
                f"e://Field/{field}": _text(
                    _entered(q, row[q.input.name], [choice.stored for choice in q.offered]), ","
                )
                for q, field in zip(fields, declared, strict=False)
            }
            for q, (qid, kind, _, _, recodes) in zip(items, imported, strict=True):
                source = "ChoiceTextEntryValue" if kind.startswith("TE") else "SelectedChoicesRecode"
                piped[f"q://{qid}/{source}"] = _text(_entered(q, row[q.input.name], recodes), ", ")
            rounds.append(qualtrics_page(files, piped, "new" if number % 2 else "old"))
        steps = re.findall(r"display logic to (.*?), which.*\n.*AND Embedded Data (\S+) is", files["README.txt"])
        gate_of = {tag: field for tags, field in steps for tag in tags.split(", ")}
        gates = {q.input.name: gate_of.get(entry[2]) for q, entry in zip(items, imported, strict=True)}
        sent.append({"rounds": rounds})
        readers.append((rules.program, gates, declared))
    filled = []
    for (program, gates, declared), rounds in zip(
        readers, run_node(ENGINES, {"engine": "qualtrics", "jobs": sent}), strict=True
    ):
        filled.append([])
        for data, told in rounds:
            assert data.keys() <= set(declared), "Qualtrics drops a field that is not declared"
            data = {name.removeprefix("__js_"): text for name, text in data.items()}
            shown = {given.name for given in whole_inputs(program) if data.get(gates.get(given.name)) != "0"}
            texts = [text for name, text in data.items() if name not in gates.values()]
            filled[-1].append(Filled(shown, _as_results(program, texts), told))
    return filled


FILL = {
    "surveyjs": fill_surveyjs,
    "fhir": fill_fhir,
    "redcap": fill_redcap,
    "qualtrics": fill_qualtrics,
    "xlsform": fill_xlsform,
}
