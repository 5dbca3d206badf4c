"""`new` and `wording --from` on a site's own forms, all of them invented."""

import csv
import io
import json
from itertools import product
from pathlib import Path

import openpyxl
import pytest

import rulescore
from rulescore.authoring.forms import reading
from rulescore.errors import DataWarning, InputError
from rulescore.files import zipped
from support.tables import score

HEADERS = [
    "Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label",
    "Choices, Calculations, OR Slider Labels", "Text Validation Type OR Show Slider Number", "Text Validation Min",
    "Text Validation Max", "Branching Logic (Show field only if...)", "Field Annotation",
]  # fmt: skip
KEYS = ("name", "form", "section", "type", "label", "choices", "validation", "min", "max", "when", "annotation")
OFTEN = "0, Never | 1, Now, or then | 2, Often | 99, Prefer not to say"
FIELDS = [
    {"name": "record_id", "form": "intake", "type": "text"},
    {"name": "born", "form": "intake", "type": "text", "validation": "date_ymd"},
    {"name": "age", "form": "intake", "type": "calc", "choices": "datediff([born], 'today', 'y')"},
    {"name": "keys", "section": "In the <b>last</b> week", "label": "<p>I lose my keys</p>", "choices": OFTEN},
    {"name": "toast", "type": "dropdown", "label": "I burn toast &amp; eggs", "choices": OFTEN},
    {"name": "where", "type": "checkbox", "choices": "1, Home | 2, Work | 9, Nowhere", "when": "[keys] > 0",
     "annotation": "@NONEOFTHEABOVE=9"},
    {"name": "boss", "type": "yesno", "when": "[where(2)] = '1' and [age] >= 18"},
    {"name": "days", "type": "text", "validation": "integer", "min": "0", "max": "7", "when": "[arm_1][keys] = 1"},
    {"name": "twice", "type": "calc", "choices": "2 * [slips]"},
    {"name": "slips", "type": "calc", "label": "Slips", "choices": "sum([keys], 2 - [toast])"},
    {"name": "rate", "type": "calc", "choices": "[keys] / [days]"},
    {"name": "remarks", "type": "notes"},
]  # fmt: skip


def dictionary(fields=FIELDS, headers=HEADERS, separator=","):
    text = io.StringIO()
    rows = [[({"form": "home", "type": "radio"} | field).get(key, "") for key in KEYS] for field in fields]
    csv.writer(text, delimiter=separator).writerows([headers, *rows])
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title, 0)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def new(tmp_path):
    def start(content, **options):
        (tmp_path / "form").write_bytes(content.encode() if isinstance(content, str) else content)
        return rulescore.new_rules(tmp_path / "form", **options)

    return start


def asked(rules, answers):
    """The items that the interview asks of a respondent with these answers."""
    given = {one.name: answers.get(one.name) for one in rules.program.declared if not one.is_item}
    order = []
    while name := rules.next_item(given):
        given[name] = answers.get(name)
        order.append(name)
    return order


def test_a_dictionary_gives_items_logic_and_calculations(new):
    text = new(dictionary())
    assert 'SCALE answers: 0 "Never", 1 "Now, or then", 2 "Often" MISSING 99 "Prefer not to say"' in text
    assert 'ITEM toast "I burn toast & eggs": answers' in text and 'INSTRUCTIONS "In the last week"' in text
    assert '1 "Home", 2 "Work" TICK ANY OR "Nowhere"' in text and 'SCORE slips "Slips" = SUM(keys, 2 - toast)' in text
    assert "ITEM days: 0..7" in text and "FIELD age: NUMBER" in text
    comments = " ".join(line for line in text.splitlines() if line.startswith("#"))
    assert all(word in comments for word in ("record_id", "born", "remarks", "rate, as this divisor", "[arm_1][keys]"))
    rules = rulescore.parse(text)
    assert asked(rules, {"keys": 0}) == asked(rules, {}) == ["keys", "toast", "days"]
    assert ["boss" in asked(rules, {"keys": 1, "where": [2], "age": age}) for age in (17, 18)] == [False, True]


def test_the_projects_own_export_is_scored_as_it_comes(new, tmp_path):
    export = (
        "record_id,age,keys,toast,where___1,where___2,where___9,boss,days\n1,40,2,1,0,1,0,1,3\n2,40,99,1,0,0,0,,3\n"
    )
    scored = score(tmp_path, export, rules=new(dictionary()))
    assert (scored.column("twice"), scored.column("status")) == (["6", ""], ["complete", "incomplete"])


def test_a_lost_condition_is_named_and_quoted(new):
    with pytest.warns(DataWarning, match="the skip logic of days could not be written"):
        text = new(dictionary())
    assert "# Needs a WHEN" in text and "days" in rulescore.parse(text).compile("html")


def test_a_question_that_only_skip_logic_needs_is_a_field(new):
    rules = rulescore.parse(new(dictionary(), items="toast,where"))
    assert [given.name for given in rules.program.declared if not given.is_item] == ["keys"]
    assert ["where" in asked(rules, {"keys": keys}) for keys in (0, 1)] == [False, True]


def test_however_a_dictionary_is_saved_it_gives_the_same(new, tmp_path):
    api = ["field_name", "form_name", "section_header", "field_type", "field_label", "select_choices_or_calculations"]
    api += ["text_validation_type_or_show_slider_number", "text_validation_min", "text_validation_max"]
    rows = list(csv.reader(io.StringIO(dictionary(headers=[*api, "branching_logic", "field_annotation"]))))
    saved = [
        dictionary(separator=";").encode("utf-8-sig"),
        dictionary(separator="\t").encode("utf-16"),
        json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]),
        zipped({"instrument.csv": dictionary(), "OriginID.txt": "x"}),
        workbook(tmp_path / "a.xlsx", dictionary=rows).read_bytes(),
    ]
    assert set(map(new, saved)) == {new(dictionary())}


LOGIC = {
    "[a] = '1'": lambda a, b: a == 1,
    '[a] <> "1"': lambda a, b: a != 1,
    "[a] = ''": lambda a, b: a is None,
    "[a] = 1 OR [a] = 2": lambda a, b: a in (1, 2),
    "1 <= [a] and [b(x)] = '0'": lambda a, b: a in (1, 2) and "x" not in (b or ()),
    "[a] = 0 or [a] = 1 and [b(y)] = 1": lambda a, b: a == 0 or (a == 1 and "y" in (b or ())),
    "not([a] = 2 or [b(x)] = \u20181\u2019)": lambda a, b: not (a == 2 or "x" in (b or ())),
}


@pytest.mark.parametrize("logic", LOGIC)
def test_an_item_is_asked_when_its_host_would_show_it(new, logic):
    fields = [{"name": "a", "choices": OFTEN}, {"name": "b", "type": "checkbox", "choices": "x, Ex | y, Why"}]
    rules = rulescore.parse(new(dictionary([*fields, {"name": "c", "type": "yesno", "when": logic}])))
    for a, b in product([None, 0, 1, 2], [None, [], ["x"], ["x", "y"]]):
        assert ("c" in asked(rules, {"a": a, "b": b})) == LOGIC[logic](a, b), (a, b)


def test_each_instrument_gets_a_sum_and_may_be_chosen(new):
    fields = [{"name": f"{form}{n}", "form": form, "choices": OFTEN} for form in "ab" for n in (1, 2)]
    answers = {"a1": 1, "a2": 2, "b1": 0, "b2": 1}
    assert rulescore.parse(new(dictionary(fields))).score(answers) == {"a_total": 3, "b_total": 1, "status": "complete"}
    text = new(dictionary(fields), items="b", fields="a1")
    assert rulescore.parse(text).score(answers)["total"] == 1 and "FIELD a1" in text and "Left out: a," in text
    with pytest.raises(InputError, match="--missing applies only"):
        new(dictionary(fields), missing="9")


def test_a_forms_text_stays_text_and_a_form_has_limits(new, monkeypatch):
    hostile = 'x"\nSCORE s = 1 #'
    fields = [{"name": "status", "label": hostile, "choices": "1, a | 2, A", "when": "(" * 3000 + "[q]" + ")" * 3000}]
    fields += [{"name": "sum", "type": "calc", "choices": "-" * 5000 + "[status]"}, {"name": "z", "type": hostile}]
    assert [result.name for result in rulescore.parse(new(dictionary(fields))).program.results] == ["total"]
    with pytest.raises(InputError, match="2,001 questions.*--items"):
        new(dictionary([{"name": f"q{n}", "type": "yesno"} for n in range(2001)]))
    monkeypatch.setattr(reading, "LARGEST_FILE", 500)
    with pytest.raises(InputError, match="limit"):
        new(dictionary())


SURVEY = [
    ["type", "name", "label::English (en)", "label::Español (es)", "relevant", "calculation", "constraint"],
    ["start", "start"],
    ["note", "intro", "Think of **today**"],
    ["select_one often", "keys", "I lose my keys", "Pierdo las llaves"],
    ["select_one often", "toast", "I burn toast", "Quemo el pan"],
    ["begin group", "more", None, None, "${keys} != 'never'"],
    ["select_multiple places", "places", "Where?"],
    ["integer", "days", "Days", None, "selected(${places}, '2')", None, ". > 0 and . <= 7"],
    ["end group"],
    ["select_one_from_file towns.csv", "town", "Town"],
    ["calculate", "spread", "Spread", None, None, "count-selected(${places}) * 2"],
    ["calculate", "now", None, None, None, "today()"],
]
CHOICES = [
    ["list_name", "name", "label::English (en)", "label::Español (es)", "score"],
    ["often", "never", "Not ever", "Nunca", 0],
    ["often", "some", "At times", "A veces", 0.5],
    ["often", "lots", "Often", "A menudo", 2],
    ["places", 1, "Home"],
    ["places", 2, "Work"],
]


@pytest.fixture
def xlsform(tmp_path):
    settings = [["form_title", "version"], ["Slips", 3]]
    return workbook(tmp_path / "form.xlsx", survey=SURVEY, choices=CHOICES, settings=settings)


def test_an_xlsform_gives_points_ticks_and_nested_logic(xlsform):
    text = rulescore.new_rules(xlsform)
    assert "never POINTS 0, some POINTS 0.5, lots POINTS 2" in text and "never = Not ever" in text
    assert 'ITEM days "Days": 1..7' in text and 'TITLE "Slips"' in text and 'INSTRUCTIONS "Think of today"' in text
    assert "towns.csv" in text and "Left out: now, as it uses today()" in text and "Left out: start" in text
    rules = rulescore.parse(text)
    results = rules.score({"keys": "some", "toast": "lots", "places": [1, 2]})
    assert (results["total"], results["spread"]) == (2.5, 4)
    assert asked(rules, {"keys": "never"}) == ["keys", "toast", "town"]
    assert ["days" in asked(rules, {"keys": "lots", "places": [place]}) for place in (1, 2)] == [False, True]


def test_an_xlsforms_own_export_is_scored_as_it_comes(xlsform, tmp_path):
    export = "keys,toast,places,places/1,places/2,days,town\nsome,lots,1 2,1,1,3,\nlots,lots,2 7,0,1,3,\n"
    scored = score(tmp_path, export, rules=rulescore.new_rules(xlsform))
    assert (scored.column("total"), scored.column("spread")) == (["2.5", "4"], ["4", ""])


def option(code, label, weight=None, **more):
    weights = (
        []
        if weight is None
        else [{"url": "http://hl7.org/fhir/StructureDefinition/itemWeight", "valueDecimal": weight}]
    )
    return {"valueCoding": {"code": code, "display": label}, "extension": weights + more.get("extension", [])}


def questionnaire(*items):
    return {"resourceType": "Questionnaire", "item": [{"type": "choice"} | item for item in items]}


def test_every_weighted_item_is_summed_and_responses_are_scored(new, tmp_path):
    nothing = option("n", "None", 0, extension=[{"url": "x/questionnaire-optionExclusive", "valueBoolean": True}])
    form = questionnaire(
        {"linkId": "a", "answerOption": [option("x", "No", 0), option("y", "Yes", 1)]},
        {"linkId": "turned", "answerOption": [option("0", "No", 1), option("1", "Yes", 0)]},
        {"linkId": "tied", "answerOption": [option("x", "No", 0), option("y", "Hardly", 0), option("z", "Yes", 4)]},
        {"linkId": "ticks", "repeats": True, "answerOption": [option("x", "A, b", 10), option("y", "C", 20), nothing]},
        {"linkId": "plain", "type": "boolean"},
    )
    text = new(json.dumps(form))
    assert "Not in this sum, as their answers differ: plain." in text and 'TICK ANY OR "None"' in text
    given = {"a": ["Yes"], "turned": ["No"], "tied": ["Yes"], "ticks": ["A, b", "C"]}
    items = [{"linkId": link, "answer": [option("", label) for label in labels]} for link, labels in given.items()]
    content = {"resourceType": "QuestionnaireResponse", "item": items}
    assert score(tmp_path, json.dumps(content), rules=text).column("total") == ["36"]
    items[1]["answer"] = [{"valueCoding": {"code": "0"}}]
    assert score(tmp_path, json.dumps(content), rules=text).column("status") == ["invalid"]
    assert "--codes turned:0=No,1=Yes" in text
    assert score(tmp_path, json.dumps(content), "--codes", "turned:0=No,1=Yes", rules=text).column("total") == ["36"]


def test_a_value_set_beside_the_questionnaire_is_used(new):
    concepts = [
        {"code": c, "display": c.title(), "extension": option(c, c, w)["extension"]} for w, c in enumerate("ny")
    ]
    resources = [
        questionnaire({"linkId": "a", "answerValueSet": "urn:set|2"}, {"linkId": "b", "answerValueSet": "urn:far"}),
        {"resourceType": "ValueSet", "url": "urn:set", "compose": {"include": [{"system": "urn:codes"}]}},
        {"resourceType": "CodeSystem", "url": "urn:codes", "concept": concepts},
    ]
    text = new(json.dumps({"resourceType": "Bundle", "entry": [{"resource": one} for one in resources]}))
    assert 'ITEM a: 0 "N", 1 "Y"' in text and "ITEM b: answers" in text and "Fill in the answers of urn:far" in text


def test_only_stu3_may_leave_out_an_operator(new):
    later = {"linkId": "b", "type": "boolean", "enableWhen": [{"question": "a", "answerCoding": {"code": "y"}}]}
    listed = [option("n", "No"), option("y", "Yes")]
    text = new(json.dumps(questionnaire({"linkId": "a", "answerOption": listed}, later)))
    assert "Needs a WHEN: its enableWhen has no operator" in text
    rules = rulescore.parse(new(json.dumps(questionnaire({"linkId": "a", "option": listed}, later))))
    assert [asked(rules, {"a": answer}) for answer in ("No", "Yes")] == [["a"], ["a", "b"]]


BARE = "SCALE often: 0..2\nITEM Q1, Q2: often\nFIELD age: 0..120\nSCORE total = Q1 + Q2\n"


def worded(run, source, *options):
    Path("bare.rules").write_text(BARE)
    done = run("wording", "bare.rules", "--from", str(source), *options)
    rows = csv.DictReader(io.StringIO(done.stdout))
    return done.stderr if done.exit_code else {row["key"].split(" #")[0]: row for row in rows}


def test_wording_comes_from_the_questions_that_are_named(run):
    Path("d.csv").write_text(dictionary())
    assert "no question with the name or the wording of Q1, Q2" in worded(run, "d.csv")
    rows = worded(run, "d.csv", "--map", "Q1=toast", "--map", "Q2=keys")
    texts = [rows[key]["text"] for key in ("item.Q1", "item.Q2", "scale.often.1", "instructions")]
    assert texts == ["I burn toast & eggs", "I lose my keys", "Now, or then", "In the last week"]
    assert "would word both" in worded(run, "d.csv", "--map", "Q1=keys", "--map", "Q2=keys")
    assert "is no REDCap" in worded(run, "bare.rules")


@pytest.mark.parametrize("choices", ["1, No | 2, Some | 3, Much", "0, No | 1, Some", "0, a | 1, b | 2, c | 3, d"])
def test_labels_are_never_laid_on_other_codes(run, choices):
    Path("d.csv").write_text(dictionary([{"name": name, "label": name, "choices": choices} for name in ("q1", "q2")]))
    assert "--codes often:" in worded(run, "d.csv")


def test_wording_brings_its_languages_and_words_a_form(run, xlsform):
    options = ["--map", "Q1..Q2=keys..toast", "--codes", "often:never=0,some=1,lots=2"]
    rows = worded(run, xlsform, *options)
    assert [rows["scale.often.1"][column] for column in ("text", "es")] == ["At times", "A veces"]
    assert rows["item.Q2"] == {"key": "item.Q2", "text": "I burn toast", "es": "Quemo el pan"}
    assert run("wording", "bare.rules", "--from", str(xlsform), *options, "-o", "words.csv").exit_code == 0
    form = run("compile", "bare.rules", "--target", "surveyjs", "--wording", "words.csv", "--language", "en")
    assert "I burn toast" in form.stdout


def test_wording_from_a_questionnaire_goes_by_weights(run):
    listed = [option("c", "Much", 2), option("b", "Some", 1), option("a", "No", 0)]
    items = [{"linkId": link, "text": f"About {link}", "answerOption": listed} for link in ("Q2", "Q1")]
    Path("q.json").write_text(json.dumps(questionnaire(*items)))
    rows = worded(run, "q.json")
    assert (rows["item.Q1"]["text"], rows["scale.often.2"]["text"]) == ("About Q1", "Much")


def test_an_xlsforms_ticks_equal_a_code_only_if_it_is_alone_and_a_sum_over_repeats_is_left_out(tmp_path):
    survey = [
        ["type", "name", "label", "relevant", "calculation"],
        ["select_multiple xy", "m", "M"],
        ["integer", "only", "Only", "${m} = 'x'"],
        ["integer", "other", "Other", "${m} != 'x'"],
        ["calculate", "flag", "", "", "if(${m} = 'x', 1, 0)"],
        ["begin repeat", "child", "Child"],
        ["integer", "nights", "Nights"],
        ["calculate", "twice", "", "", "2 * ${nights}"],
        ["end repeat"],
        ["calculate", "every", "", "", "sum(${nights})"],
    ]
    choices = [["list_name", "name", "label"], ["xy", "x", "X"], ["xy", "y", "Y"]]
    rules = rulescore.parse(rulescore.new_rules(workbook(tmp_path / "a.xlsx", choices=choices, survey=survey)))
    ticks = [["x"], ["x", "y"], ["y"], None]
    assert [asked(rules, {"m": one})[1] for one in ticks] == ["only", "other", "other", "other"]
    assert [rules.score({"m": one})["flag"] for one in ticks] == [1, 0, 0, None]
    assert "SCORE twice" in rules.text and "Left out: every, as it reads every round" in rules.text


def test_any_of_a_fhir_items_answers_enables_and_a_hidden_item_is_not_asked_in_silence(new):
    options = [{"valueCoding": {"code": code, "display": code}} for code in "xy"]
    items = [{"linkId": "m", "type": "choice", "repeats": True, "answerOption": options}]
    for link, operator in [("with", "="), ("without", "!=")]:
        test = {"question": "m", "operator": operator, "answerCoding": {"code": "x"}}
        items.append({"linkId": link, "type": "boolean", "enableWhen": [test]})
    hidden = {"url": "http://hl7.org/fhir/StructureDefinition/questionnaire-hidden", "valueBoolean": True}
    items.append({"linkId": "staff", "type": "boolean", "extension": [hidden]})
    with pytest.warns(DataWarning, match="the skip logic of staff could not"):
        rules = rulescore.parse(new(json.dumps({"resourceType": "Questionnaire", "item": items})))
    assert [asked(rules, {"m": one})[1] for one in (["x"], ["x", "y"], ["y"])] == ["with", "with", "without"]


def test_a_question_that_redcap_hides_is_not_asked_in_silence(new):
    tags = {"a": "@HIDDEN", "b": "@HIDDEN-PDF", "c": "@READONLY @HIDDEN-SURVEY"}
    with pytest.warns(DataWarning, match="the skip logic of a, c could not"):
        new(dictionary([{"name": name, "type": "yesno", "annotation": tag} for name, tag in tags.items()]))
