"""What each host needs of its files, beyond the right scores."""

import csv
import html
import io
import json
import re
import shlex

import pytest
from click.testing import CliRunner

import rulescore
from rulescore.cli.main import main
from rulescore.errors import InputError
from rulescore.targets.forms import TARGETS
from support import redcap
from support.browser import npm_package, run_node
from support.forms import ENGINES, FILL, qualtrics_page, read_survey_text, without_tags
from support.needs import ROOT

CASES = ROOT / "tests" / "cases"
AWKWARD = CASES / "awkward_labels_stay_text.rules"
GATED = CASES / "otherwise_fills_in_items_passed_over.rules"
OPTIONS = CASES / "options_and_fields_are_matched_by_name.rules"
JOINER = "\N{WORD JOINER}"


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def wording_and_labels(rules):
    return [text for given in rules.program.inputs for text in (given.wording, *given.domain.labels)]


def listed_respondents(guide):
    for block in guide.split("\nRespondent ")[1:]:
        pairs = [line.strip().split(": ", 1) for line in block.splitlines()[1:]]
        answers = {name: text for name, text in pairs if not name.startswith("=> ")}
        yield answers, {name[3:]: text.replace("(blank)", "") for name, text in pairs if name.startswith("=> ")}


@pytest.mark.parametrize("target", TARGETS)
def test_output_is_the_same_each_time_and_verify_knows_it(tmp_path, target):
    options = ["--map", "q1=first", "--missing", "7,9", "--prefix", "s_", "--name", "short"]
    run("compile", GATED, "--target", target, *options, "-o", tmp_path / "out")
    run("verify", GATED, tmp_path / "out")
    assert rulescore.load(GATED).compile(target) == rulescore.load(GATED).compile(target)


@pytest.mark.parametrize("host", FILL)
def test_a_trait_is_refused_by_name(host):
    rules = rulescore.parse("ITEM a: 0..1\nTRAIT worry: GRADED\n a SLOPE 1 THRESHOLDS 0")
    with pytest.raises(InputError, match="cannot compute TRAIT worry"):
        rules.compile(host)


@pytest.mark.parametrize(
    ("host", "text", "options", "message"),
    [
        ("redcap", "ITEM a: 0..3 SCORE s = a + 0.000000000000001", {}, "REDCap cannot compute this file exactly"),
        ("surveyjs", 'ITEM a: "é", "É" ALERT s IF a = "é"', {}, "cannot tell the answers of a apart"),
        ("redcap", "ITEM a: 0..3 SCORE s = a", {"map": "a=My Field"}, "a REDCap name"),
        ("fhir", "ITEM a, b: 0..3 SCORE s = a + b", {"map": "a=b"}, "two things named b"),
        ("html", "ITEM a: 0..3 SCORE s = a", {"codes": "a:1=0,2=1,3=2"}, "no stored value for a = 3"),
    ],
)
def test_what_a_host_cannot_do_is_refused(host, text, options, message):
    with pytest.raises(InputError, match=message):
        rulescore.parse(text).compile(host, **options)


def test_surveyjs_shows_text_as_written_and_can_sit_in_a_script_element():
    npm_package("survey-core")
    rules = rulescore.load(AWKWARD)
    text = rules.compile("surveyjs")
    assert "</script" not in text and "<!--" not in text
    job = {"form": json.loads(text), "rounds": [[["a", 2], ["b", "O'Brien"]]]}
    [[outcome]] = run_node(ENGINES, {"engine": "surveyjs", "jobs": [job]})
    assert [shown.replace(JOINER, "") for shown in outcome["texts"]] == wording_and_labels(rules)


def test_fhir_has_the_text_as_written_and_weights_on_its_answers():
    rules = rulescore.load(AWKWARD)
    form = json.loads(rules.compile("fhir"))
    items = [item for item in form["item"] if item["type"] == "choice"]
    texts = [[item["text"], *(option["valueCoding"]["display"] for option in item["answerOption"])] for item in items]
    assert sum(texts, []) == wording_and_labels(rules)
    assert [option["extension"][0]["valueDecimal"] for option in items[0]["answerOption"]] == [0, 1, 2, 3]
    assert [(item["linkId"], item["type"]) for item in form["item"][-2:]] == [("note", "string"), ("status", "string")]


def test_fhir_variables_are_distinct_ids():
    form = json.loads(rulescore.load(CASES / "awkward_names_work.rules").compile("fhir"))
    names = [entry["valueExpression"]["name"] for entry in form["extension"][1:]]
    assert len(set(names)) == len(names) and all(re.fullmatch("[A-Za-z][A-Za-z0-9]{0,63}", name) for name in names)


def test_the_redcap_zip_adds_a_form_and_its_rows_cannot_pass_for_a_dictionary():
    archive = rulescore.load("phq9").compile("redcap")
    files, rows = redcap.unzipped(archive), redcap.dictionary(archive)
    heading = next(csv.reader(io.StringIO(files["instrument.csv"])))
    assert (heading[0], heading[17], len(heading)) == ("Variable / Field Name", "Field Annotation", 18)
    assert {row[redcap.FORM] for row in rows} == {"phq9"}
    assert [row[redcap.NAME] for row in rows if row[redcap.TYPE] != "descriptive"][-4:] == [
        "total",
        "severity",
        "self_harm",
        "status",
    ]
    assert len(rows) <= 40, "calculated fields slow a REDCap page"
    appended = list(csv.reader(io.StringIO(files["dictionary_rows_to_append.txt"]), delimiter="\t"))
    assert [row[:17] for row in appended] == [row[:17] for row in rows]
    assert [name for name in files if name.endswith(".csv")] == ["instrument.csv"]
    assert "REPLACES every form" in files["README.txt"] and "never been run on REDCap" in files["README.txt"]


@pytest.mark.parametrize("case", ["awkward_names_work", "awkward_labels_stay_text", "codes_may_have_gaps"])
def test_redcap_names_are_legal_and_no_cell_is_a_formula(case):
    rows = redcap.dictionary(rulescore.load(CASES / f"{case}.rules").compile("redcap"))
    names = [row[redcap.NAME] for row in rows]
    assert len(set(names)) == len(names) and all(re.fullmatch("[a-z](_?[a-z0-9])*", n) and len(n) <= 26 for n in names)
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]


def test_redcap_labels_neither_pipe_nor_mark_up_even_if_decoded():
    rules = rulescore.load(AWKWARD)
    questions = redcap.Instrument(rules.compile("redcap")).questions
    cells = [
        [row[redcap.LABEL], *(choice.split(",", 1)[1].strip() for choice in row[redcap.CHOICES].split("|"))]
        for row in questions
    ]
    shown = list(map(html.unescape, sum(cells, [])))
    assert [text.replace(JOINER, "") for text in shown] == wording_and_labels(rules)
    assert not re.search(r"<[/!a-z]|[\[{]\w", " ".join([*shown, html.unescape(questions[0][redcap.SECTION])]))


def test_a_redcap_missing_data_code_is_invalid_unless_declared():
    forms = [redcap.Instrument(rulescore.load("phq2").compile("redcap", missing=codes)) for codes in (None, "UNK")]
    assert [form.fill({"phq1": "3", "phq2": "UNK"})["results"] for form in forms] == [
        [None, None, "invalid"],
        [None, "positive", "incomplete"],
    ]


def test_a_mapped_field_is_read_from_the_redcap_project():
    form = redcap.Instrument(rulescore.load(OPTIONS).compile("redcap", map="age=enrol_age"))
    assert [row[redcap.NAME] for row in form.questions] == ["sex", "drinks"]
    assert [form.fill({"enrol_age": age, "sex": "male", "drinks": "3"})["results"][0] for age in ("64", "65")] == [
        "negative",
        "positive",
    ]


@pytest.mark.parametrize("file", ["phq9", GATED, OPTIONS])
def test_redcaps_respondents_get_their_listed_results_and_their_export_scores_again(tmp_path, file):
    archive = rulescore.load(file).compile("redcap")
    form, guide = redcap.Instrument(archive), redcap.unzipped(archive)["README.txt"]
    choices = {row[redcap.NAME]: re.findall(r"(\w+), ([^|]*[^| ])", row[redcap.CHOICES]) for row in form.questions}
    codes = {(name, label): code for name, pairs in choices.items() for code, label in pairs}
    people, export = list(listed_respondents(guide)), []
    assert len(people) >= 4
    for answers, expected in people:
        stored = {name: codes.get((name, text), text.replace("(leave blank)", "")) for name, text in answers.items()}
        results = form.fill(stored)["results"]
        assert [f"{v:.10g}" if isinstance(v, float) else v or "" for v in results] == list(expected.values())
        export.append(stored | expected)
    with (tmp_path / "export.csv").open("w", newline="") as lines:
        writer = csv.DictWriter(lines, [*choices, *people[0][1]])
        writer.writeheader()
        writer.writerows(export)
    options = shlex.split(re.search("EXPORT.csv (.*)", guide)[1])
    rescored = list(csv.DictReader(io.StringIO(run("score", file, tmp_path / "export.csv", *options))))
    for row, (_, expected) in zip(rescored, people, strict=True):
        assert [row[f"rescored_{name}"][:6] for name in expected] == [text[:6] for text in expected.values()]


def test_qualtrics_sets_recodes_and_lists_its_display_logic():
    files = rulescore.load(GATED).compile("qualtrics")
    imported = read_survey_text(files["survey.txt"])
    assert [tag for _, _, tag, _, _ in imported] == ["q1", "q2", "harm", "Check1", "q3", "q4", "Scoring"]
    assert {tuple(recodes) for _, kind, _, _, recodes in imported if kind != "DB"} == {("0", "1", "2", "3")}
    pages = [re.findall(r"\[\[ID:(\w+)", page) for page in files["survey.txt"].split("[[PageBreak]]")]
    assert pages == [["q1", "q2", "harm"], ["Check1"], ["q3", "q4"], ["Scoring"]], "piping sees only earlier pages"
    guide = files["README.txt"]
    assert "Add display logic to q3, q4, which the rules ask WHEN q1 + q2 >= 3" in guide
    assert "never been run on Qualtrics" in guide

    people = list(listed_respondents(guide))
    rounds = []
    for answers, _ in people:
        piped = {qid: answers.get(tag, "").replace("(leave blank)", "") for qid, _, tag, _, _ in imported}
        rounds.append(qualtrics_page(files, {f"q://{q}/SelectedChoicesRecode": v for q, v in piped.items()}, "old"))
    [stored] = run_node(ENGINES, {"engine": "qualtrics", "jobs": [{"rounds": rounds}]})
    for (data, _), (answers, expected) in zip(stored, people, strict=True):
        assert data == expected | {"show_q3": str(int("q3" in answers))}


def test_qualtrics_default_recodes_and_typed_quotes_are_invalid_and_the_alert_still_fires():
    rules = rulescore.parse("ITEM a, harm: 0..3 ITEM days: 0..30 SCORE total = a + days ALERT danger IF harm >= 1")
    files = rules.compile("qualtrics")
    rounds = [
        qualtrics_page(
            files,
            {"q://QID1/SelectedChoicesRecode": a, "q://QID2/ChoiceTextEntryValue": days}
            | {"q://QID3/SelectedChoicesRecode": "2"},
            "old",
        )
        for a, days in [("4", "1"), ("1", '2"\\')]
    ]
    [stored] = run_node(ENGINES, {"engine": "qualtrics", "jobs": [{"rounds": rounds}]})
    assert [data for data, _ in stored] == [{"total": "", "danger": "1", "scoring_status": "invalid"}] * 2


def test_the_box_for_none_of_these_is_scored_again_from_a_qualtrics_export(tmp_path):
    (tmp_path / "a.rules").write_text("ITEM needs: food, heat TICK ANY SCORE unmet = COUNT(needs)")
    (tmp_path / "export.csv").write_text('id,needs\n1,"1,2"\n2,3\n3,"1,3"\n4,\n')
    guide = rulescore.load(tmp_path / "a.rules").compile("qualtrics")["README.txt"]
    options = shlex.split(re.search("EXPORT.csv (.*)", guide)[1])
    scored = csv.DictReader(io.StringIO(run("score", tmp_path / "a.rules", tmp_path / "export.csv", *options)))
    assert [(row["rescored_unmet"], row["rescored_status"]) for row in scored] == [
        ("2", "complete"),
        ("0", "complete"),
        ("", "invalid"),
        ("", "incomplete"),
    ]


def test_qualtrics_text_neither_pipes_nor_breaks_the_import():
    rules = rulescore.load(AWKWARD)
    files = rules.compile("qualtrics")
    survey = files["survey.txt"]
    assert survey.isascii() and "${" not in survey.partition("[[ID:Scoring]]")[0] and survey.count("[[PageBreak]]") == 1
    assert set(re.findall("</?(\\w+)", survey)) == {"p", "strong", "div", "span"}
    assert all(text in html.unescape(survey) for text in wording_and_labels(rules))
    assert re.findall(r"\$\{.*?\}|`", files["script.js"]) == [f"${{q://QID{n}/SelectedChoicesRecode}}" for n in (1, 2)]


THREE = """ITEM a "Sleep & rést", b "Food", harm "Harm": 0..3
SCORE total = SUM(a, b, harm) PRORATE UP TO 1 MISSING
ALERT danger IF harm >= 1"""
# What a page may hold of a piped question: all its text, its visible text, or its markup as text.
QUESTION_TEXTS = [without_tags, lambda markup: without_tags(markup.partition("<span")[0]), str]


def on_qualtrics(files, numbers, question_text, keep=lambda name: True):
    ids = [f"QID{number}" for number in numbers]
    piped = {f"q://{qid}/SelectedChoicesRecode": answer for qid, answer in zip(ids, "102", strict=False)}
    page = qualtrics_page(files, piped, "old", ids, question_text)
    page["elements"] = {name: text for name, text in page["elements"].items() if keep(name)}
    [[(data, told)]] = run_node(ENGINES, {"engine": "qualtrics", "jobs": [{"rounds": [page]}]})
    return list(data.values()), re.findall(r"cannot find the answer to (\w+)", " ".join(told))


@pytest.mark.parametrize("question_text", QUESTION_TEXTS)
@pytest.mark.parametrize(
    ("numbers", "results", "unfound"),
    [
        ([1, 2, 3, 4], ["3", "1", "complete"], []),
        ([1, 3, 2, 4], ["", "", "invalid"], ["b", "harm"]),
        ([2, 3, 4, 5], ["", "", "invalid"], ["a", "b", "harm"]),
        ([9, 2, 3, 4], ["", "1", "invalid"], ["a"]),
    ],
)
def test_qualtrics_takes_no_answer_from_a_question_with_another_id(question_text, numbers, results, unfound):
    assert on_qualtrics(rulescore.parse(THREE).compile("qualtrics"), numbers, question_text) == (results, unfound)


def test_qualtrics_ids_are_trusted_where_no_question_text_arrives_and_can_be_corrected_in_the_script():
    files, sound = rulescore.parse(THREE).compile("qualtrics"), (["3", "1", "complete"], [])
    assert on_qualtrics(files, [1, 2, 3, 4], lambda markup: "") == sound
    assert on_qualtrics(files, [1, 2, 3, 4], lambda markup: "${q://QID1/QuestionText}") == sound
    assert on_qualtrics(files, [1, 2, 3, 4], without_tags, keep=lambda name: False) == sound
    files["script.js"] = re.sub(r"QID(\d)", lambda found: f"QID{int(found[1]) + 1}", files["script.js"])
    assert on_qualtrics(files, [2, 3, 4, 5], without_tags) == sound
