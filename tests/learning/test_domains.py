import numpy as np
import pytest

from rulescore import load, parse
from rulescore.errors import InputError
from rulescore.grammar import syntax
from rulescore.grammar.parser import parse_file
from rulescore.grammar.printer import print_file, print_statement
from rulescore.learning.drafting.declarations import declare
from rulescore.learning.drafting.kept_statements import carry
from rulescore.learning.sample.domains import infer_inputs
from rulescore.responses.columns import Column

SCALE = [0, 1, 2, 3] * 12


def columns(**values):
    rows = max(map(len, values.values()))
    return [Column(name, np.append(cells, [np.nan] * (rows - len(cells)))) for name, cells in values.items()]


def declared(*arguments, **options):
    return [print_statement(statement) for statement in declare(infer_inputs(*arguments, **options))]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"a": SCALE, "b": SCALE, "c": [0, 1, 2], "d": [1, 3, 2], "e": [0]}, ["ITEM a, b, c, d, e: 0..3"]),
        ({"a": SCALE, "b": [0, 1, 2], "c": [0, 1, 2]}, ["ITEM a, b, c: 0..3"]),
        ({"a": SCALE, "b": SCALE, "c": [0, 1, 3]}, ["ITEM a, b, c: 0..3"]),
        ({"a": SCALE, "b": SCALE, "sex": [1, 2]}, ["ITEM a, b: 0..3", "ITEM sex: 1..2"]),
        ({"a": SCALE, "b": SCALE, "pain": range(11)}, ["ITEM a, b: 0..3", "ITEM pain: 0..10"]),
        ({"a": [-2, -1, 0, 1, 2], "b": [-1, 0, 1, 2]}, ["ITEM a, b: -2..2"]),
        ({"a": [0, 5, 10]}, ["ITEM a: 0..10"]),
        ({"age": [18, 19, 20, 22], "vas": range(101), "z": [-1, -0.5, 0.3, 2]}, ["ITEM age, vas, z: NUMBER"]),
        (
            {**dict.fromkeys(["G1", "G2", "G3"], SCALE), **dict.fromkeys(["S1", "S2", "S3", "S4"], range(5))},
            ["ITEM G1, G2, G3: 0..3", "ITEM S1, S2, S3, S4: 0..4"],
        ),
    ],
)
def test_domains_leave_room_for_the_next_patient(values, expected):
    assert declared(columns(**values)) == expected


@pytest.mark.parametrize(
    ("others", "odd", "codes"),
    [
        (SCALE, [*SCALE, 7, 9], "7,9"),
        (SCALE, [*SCALE, 99], "99"),
        (SCALE, [*SCALE, -1], "-1"),
        (SCALE, [*SCALE, 33], "33"),
        (SCALE, [0, 1, *[9] * 50], "9"),
        ([0, 1], [0, 1, -1], "-1"),
        ([0, 1], [0, 1, 7, 8, 9], "7,8,9"),
        ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, -9, -8, -7], "-9,-8,-7"),
        (range(11), [*range(11), 77, 99], "77,99"),
        (range(101), [*range(101), 999, -1], "-1,999"),
        ([0.5, 1.5], [0.5, 2.25, 3.5, 99], "99"),
    ],
)
def test_a_stray_code_stops_with_the_option_to_add(others, odd, codes):
    with pytest.raises(InputError, match=f"^c holds .* add --missing[ =]{codes};"):
        infer_inputs(columns(a=others, b=others, c=odd))


def test_a_code_that_is_an_answer_to_another_item_is_blanked_in_its_own_alone():
    with pytest.raises(InputError, match="^c holds 7,9, .* add --codes c:0=0,1=1,2=2,3=3,7=,9=;"):
        infer_inputs(columns(a=range(11), b=range(11), c=[*SCALE, 7, 9]))


def test_a_given_scale_is_taken_at_its_word():
    items = columns(a=[0, 1, 9], b=[0, 1])
    assert declared(items, columns(age=[40]), ["0..1", "a=0..10", "age=0..120"]) == [
        "ITEM a: 0..10",
        "ITEM b: 0..1",
        "FIELD age: 0..120",
    ]
    with pytest.raises(InputError, match="a holds 9, outside the given scale.*--missing 9"):
        infer_inputs(items, scale="0..3")
    with pytest.raises(InputError, match="is not a domain"):
        infer_inputs(items, scale="0..3\nITEM z: 0..1")
    with pytest.raises(InputError, match="not one of the inputs"):
        infer_inputs(items, scale="z=0..3")


def test_value_labels_become_a_scale():
    labels = {0: "Never", 1: "Sometimes", 2: "Often", 9: "Refused"}
    items = [Column(name, np.array([0.0, 1.0]), wording=f"How often {name}?", value_labels=labels) for name in "ab"]
    assert declared(items) == [
        'SCALE answers: 0 "Never", 1 "Sometimes", 2 "Often"',
        'ITEM a "How often a?": answers',
        'ITEM b "How often b?": answers',
    ]


def shortened(instrument, used, text, results):
    kept = carry(instrument.program, used, results)
    return parse(print_file(syntax.File([*kept.head, *parse_file(text).statements, *kept.tail])))


def test_a_short_form_declares_only_what_it_and_the_alerts_read():
    short = shortened(load("phq9"), ["PHQ2"], "SCORE mood = PHQ2", ["mood"])
    assert [one.name for one in short.program.declared] == ["PHQ2", "PHQ9"]
    assert short.score({"PHQ2": "Several days", "PHQ9": 2}) == {"mood": 1, "self_harm": True, "status": "complete"}


def test_an_alert_keeps_its_meaning_when_a_name_is_taken_over():
    full = parse(
        "ITEM a, b, c, d: 0..3 SCORE total = SUM(a..c) IF total < 6 THEN low ELSE high ALERT call IF outcome = high"
    )
    short = shortened(full, ["d"], "IF d < 2 THEN low ELSE high", ["outcome"])
    assert short.score({"a": 3, "b": 3, "d": 0}) == {
        "outcome": "low",
        "outcome_full": "high",
        "call": True,
        "status": "complete",
    }
