"""Questionnaires to rule files, and QuestionnaireResponses to scores."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

import rulescore
from rulescore.authoring.forms.questionnaire import read_questionnaire
from rulescore.cli.main import main
from rulescore.errors import InputError
from rulescore.responses.formats.fhir.responses import read_responses
from support.needs import shared_data

CORE = "http://hl7.org/fhir/StructureDefinition/"
LABELS = ["Not at all", "Several days", "More than half the days", "Nearly every day"]


def option(code, display, weight=None):
    weighted = {} if weight is None else {"extension": [{"url": CORE + "itemWeight", "valueDecimal": weight}]}
    return {"valueCoding": {"code": code, "display": display} | weighted}


def choice(link, *options, **more):
    return {"linkId": link, "type": "choice", "answerOption": list(options)} | more


def response(answers, **more):
    items = [
        {"linkId": link, "answer": given if isinstance(given, list) else [given]} for link, given in answers.items()
    ]
    return {"item": [{"linkId": "group", "item": items}], "resourceType": "QuestionnaireResponse"} | more


@pytest.fixture
def imported(tmp_path):
    def read(*items, **more):
        path = tmp_path / "questionnaire.json"
        path.write_text(json.dumps({"resourceType": "Questionnaire", "item": list(items)} | more))
        return rulescore.new_rules(path)

    return read


def scored(tmp_path, file, content, *options):
    (tmp_path / "responses.json").write_text(json.dumps(content))
    result = CliRunner().invoke(main, ["score", str(file), str(tmp_path / "responses.json"), *options])
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def columns(*responses):
    return read_responses(json.dumps(responses).encode(), "responses.json").to_arrow().to_pydict()


@pytest.mark.parametrize("name", ["fhir_uscore_phq9.json", "fhir_lhcforms_phq9.json"])
def test_a_published_phq9_sums_its_weighted_items_and_scores_its_responses(tmp_path, name):
    path = shared_data(f"formats/{name}")
    rules = rulescore.parse(rulescore.new_rules(path))
    assert [list(item.domain.labels) for item in rules.program.inputs] == [LABELS] * 9
    assert rules.program.inputs[1].wording == "Feeling down, depressed, or hopeless?"
    rules.save(tmp_path / "phq9.rules")
    items = json.loads(path.read_text())["item"][:9]
    answers = {
        item["linkId"]: {"valueCoding": item["answerOption"][at % 4]["valueCoding"]} for at, item in enumerate(items)
    }
    [row] = scored(tmp_path, tmp_path / "phq9.rules", response(answers))
    assert (row["total"], row["status"]) == ("12", "complete")


def test_our_own_questionnaire_comes_back_and_its_responses_are_scored(tmp_path):
    rules = rulescore.load("phq9_faro")
    (tmp_path / "form.json").write_text(rules.compile("fhir"))
    back = rulescore.parse(rulescore.new_rules(tmp_path / "form.json"))
    described = [
        [(i.name, i.wording, i.domain.codes, i.domain.labels) for i in r.program.inputs] for r in (rules, back)
    ]
    assert described[0] == described[1] and back.program.metadata["INSTRUCTIONS"].startswith("Over the last")

    answers = {name: option(str(code), LABELS[code]) for name, code in {"PHQ2": 2, "PHQ8": 3, "PHQ9": 1}.items()}
    bundle = {"resourceType": "Bundle", "entry": [{"resource": {"resourceType": "Patient"}}]}
    bundle["entry"] += [{"resource": response(answers, id=s, status=s)} for s in ("completed", "entered-in-error")]
    rows = scored(tmp_path, "phq9_faro", bundle)
    assert [(row["id"], row["severity"], row["self_harm"]) for row in rows] == [
        ("completed", "severe", "1"),
        ("entered-in-error", "", ""),
    ]


def test_weights_codes_options_and_numbers(imported):
    ends = [{"url": CORE + "minValue", "valueInteger": 0}, {"url": CORE + "maxValue", "valueInteger": 30}]
    text = imported(
        {"linkId": "intro", "type": "display", "text": "Think of\nlast week"},
        choice("weighted", option("1", "Never", 0), option("2", "Often", 3), option("9", "Refused"), text='Say "when"'),
        choice("coded", option("1", "Yes"), option("2", "No")),
        choice("concepts", option("373066001", "Yes"), option("373067005", "No")),
        choice("tied", option("a", "None", 0), option("b", "One", 0), option("c", "Many", 1.5)),
        {"linkId": "listed", "type": "choice", "answerValueSet": "#sizes"},
        {"linkId": "status", "type": "boolean"},
        {"linkId": "days", "type": "integer", "extension": ends},
        {"linkId": "kilos", "type": "decimal", "extension": ends},
        {"linkId": "remote", "type": "choice", "answerValueSet": "urn:oid:1.2.3"},
        choice("several", option("1", "A"), option("2", "B"), repeats=True),
        {"linkId": "notes", "type": "text"},
        contained=[{"id": "sizes", "compose": {"include": [{"concept": [{"code": "S"}, {"code": "L"}]}]}}],
    )
    assert [line for line in text.splitlines() if line and not line.startswith("#")] == [
        'INSTRUCTIONS "Think of last week"',
        "SCALE answers: NUMBER",
        'ITEM weighted "Say ""when""": 0 "Never", 3 "Often" MISSING "Refused"',
        'ITEM coded: 1 "Yes", 2 "No"',
        "ITEM concepts: Yes, No",
        "ITEM tied: None POINTS 0, One POINTS 0, Many POINTS 1.5",
        "ITEM listed: S, L",
        'ITEM status_: 0 "No", 1 "Yes"',
        "ITEM days: 0..30",
        "ITEM kilos: 0.0..30.0",
        "ITEM remote: answers",
        'ITEM several: 1 "A", 2 "B" TICK ANY',
        "SCORE total = SUM(weighted, POINTS(tied))",
    ]
    assert "# Fill in the answers of urn:oid:1.2.3" in text and "# Left out: notes, as its type is text" in text
    assert rulescore.parse(text + "SCORE s = weighted").score({"weighted": "Often"})["s"] == 3


def test_enable_when_becomes_skip_logic(imported):
    when = [{"question": "drinks", "operator": "=", "answerCoding": {"code": "y"}}]
    group = [{"linkId": name, "type": "integer"} for name in ("often", "amount")]
    text = imported(
        choice("drinks", option("n", "No", 0), option("y", "Yes", 1)),
        {"linkId": "more", "type": "group", "enableWhen": when, "item": group},
        {"linkId": "last", "type": "boolean", "enableWhen": [{"question": "x", "operator": "exists"}]},
    )
    assert "# Needs a WHEN: it depends on x" in text
    rules = rulescore.parse(text + "SCORE s = often + amount")
    assert [rules.next_item({"drinks": code}) for code in (1, 0, None)] == ["often", "last", "last"]


def test_an_answer_is_its_label_or_weight_and_several_are_never_one():
    absent = {"valueCoding": {"system": "http://terminology.hl7.org/CodeSystem/data-absent-reason", "code": "unknown"}}
    nested = {"valueInteger": 0, "item": [{"linkId": "inner", "answer": [{"valueDecimal": 4.1}]}]}
    answers = {"a": option("1", "Never", 0), "b": option("1", None, 3), "c": {"valueCoding": {"code": "2"}}}
    answers |= {
        "d": [{"valueInteger": 1}, {"valueInteger": 2}],
        "e": absent,
        "f": {"valueBoolean": False},
        "id": nested,
    }
    answers |= {"g": {"valueQuantity": {"comparator": "<", "value": 5}}}
    assert {name: cell for name, [cell] in columns(response(answers, id="r1")).items()} == {
        "response.id": "r1",
        "a": "Never",
        "b": "3",
        "c": "2",
        "d": "1 | 2",
        "e": None,
        "f": False,
        "id": "0",
        "inner": "4.1",
        "g": "<5",
    }


def test_a_weight_that_is_reversed_already_is_not_reversed_again(tmp_path):
    (tmp_path / "calm.rules").write_text('ITEM calm: 0 "Never", 1 "Sometimes", 2 "Often" SCORE stress = 2 - calm')
    [row] = scored(tmp_path, tmp_path / "calm.rules", response({"calm": option("LA1", "Never", 2)}))
    assert row["stress"] == "2"


def test_a_file_with_no_labels_reads_the_weight(tmp_path):
    (tmp_path / "plain.rules").write_text("ITEM a: 0..3 SCORE total = a")
    [row] = scored(tmp_path, tmp_path / "plain.rules", response({"a": option("LA1", "Several days", 1)}))
    assert row["total"] == "1"


def test_two_questionnaires_never_share_a_column():
    forms = ["urn:mood|1", "urn:mood|2", "urn:worry"]
    read = columns(*(response({"1": {"valueInteger": at}}, questionnaire=form) for at, form in enumerate(forms)))
    assert (read["urn:mood#1"], read["urn:worry#1"], "1" in read) == (["0", "1", None], [None, None, "2"], False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_response_a_line_in_any_usual_encoding(encoding):
    lines = [json.dumps(response({"a": option("x", text)}), ensure_ascii=False) for text in ("Très souvent", "Jamais")]
    table = read_responses("\r\n".join(lines).encode(encoding), "x")
    assert table.to_arrow().to_pydict() == {"a": ["Très souvent", "Jamais"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"resourceType": "Patient"}', "holds no FHIR Questionnaire.*, only Patient"),
        ('<Questionnaire xmlns="http://hl7.org/fhir"/>', "line 1: not FHIR in JSON form"),
        ('{"resourceType": "KIND",\n"item": [', "line 2: not FHIR in JSON form"),
        ('{"resourceType": "KIND", "item": [{"text": "no linkId"}]}', "not valid FHIR R4"),
        ('{"resourceType": "KIND", "item": 3}', "not valid FHIR R4"),
        ("[" * 100_000, "not valid FHIR R4"),
        ("", "holds no FHIR Questionnaire"),
    ],
    ids=range(7),
)
def test_bad_files_get_a_message(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content.replace("KIND", "Questionnaire"))
    with pytest.raises(InputError, match=message):
        read_questionnaire((tmp_path / "bad.json").read_bytes(), "bad.json")
    with pytest.raises(InputError, match=message):
        read_responses(content.replace("KIND", "QuestionnaireResponse").encode(), "bad.json")
