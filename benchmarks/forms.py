"""The form targets beside the JavaScript target, the page beside a form library, and FHIR files beside bare JSON."""

import gc
import json
import random
import tempfile
from pathlib import Path

from harness import HERE, Row, best_of, main

import rulescore
from rulescore.responses.formats.fhir.responses import read_responses
from rulescore.targets.forms import TARGETS

SURVEY_CORE = HERE.parent / "tests" / "node_modules" / "survey-core" / "survey.core.min.js"


def tree(leaves):
    """A random tree over 20 items, with one IF a leaf."""
    dice, paths = random.Random(0), [{}]
    while len(paths) < leaves:
        path = paths.pop(0)
        item, cut = dice.choice([f"Q{n}" for n in range(20) if f"Q{n}" not in path]), dice.randint(1, 3)
        paths += [path | {item: f"{item} {sign} {cut}"} for sign in ("<", ">=")]
    rules = [f"IF {' AND '.join(path.values())} THEN {dice.choice(['low', 'middle', 'high'])}" for path in paths]
    return rulescore.parse("\n".join([f"ITEM {', '.join(f'Q{n}' for n in range(20))}: 0..3", *rules]))


def responses(count):
    dice = random.Random(0)

    def item(number):
        code = dice.randint(0, 3)
        return {"linkId": f"PHQ{number}", "answer": [{"valueCoding": {"code": str(code), "display": f"Label {code}"}}]}

    resources = [{"resourceType": "QuestionnaireResponse", "item": list(map(item, range(1, 10)))} for _ in range(count)]
    return json.dumps({"resourceType": "Bundle", "entry": [{"resource": entry} for entry in resources]}).encode()


def compiling(size, rules):
    calls = [lambda target=target: rules.compile(target) for target in ["javascript", *TARGETS]]
    baseline, *times = best_of(*calls)
    for target, seconds in zip(TARGETS, times, strict=True):
        yield Row(f"Compile to {target}, {size}", "ms", seconds * 1000, "our JavaScript target", baseline * 1000)
    if SURVEY_CORE.exists():
        page, library = len(rules.compile("html").encode()) / 1000, SURVEY_CORE.stat().st_size / 1000
        yield Row(f"Whole HTML form, {size}", "KB", page, "survey-core alone, minified", library, 2)


def reading(count):
    content = responses(count)
    gc.disable()  # A full collection would land on one side or the other by chance.
    ours, theirs = best_of(lambda: read_responses(content, "bundle.json"), lambda: json.loads(content))
    gc.enable()
    return Row(f"Read {count:,} QuestionnaireResponses", "ms", ours * 1000, "json.loads alone", theirs * 1000)


def importing(count):
    items = ", ".join(f'Q{n} "Question {n}"' for n in range(count))
    rules = rulescore.parse(f'ITEM {items}: 0 "No", 1 "Some", 2 "Much" SCORE total = SUM(Q0..Q{count - 1})')
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "questionnaire.json")
        path.write_text(rules.compile("fhir"))
        ours, theirs = best_of(lambda: rulescore.new_rules(path), lambda: rulescore.parse(rules.text))
    return Row(f"Import a Questionnaire of {count} items", "ms", ours * 1000, "checking its rule file", theirs * 1000)


def run(quick):
    files = {"PHQ-9": rulescore.load("phq9"), "200 rules": tree(200)} | ({} if quick else {"2,000 rules": tree(2000)})
    rows = [row for size, rules in files.items() for row in compiling(size, rules)]
    rows += [reading(count) for count in (10, 2_000, 20_000)[: 3 - quick]]
    return rows + [importing(count) for count in (9, 40, 400)[: 3 - quick]]


if __name__ == "__main__":
    main(run)
