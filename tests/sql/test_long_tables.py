"""One answer a row: ids, duplicates, --latest, --where and the presets."""

import pytest

from rulescore import parse
from rulescore.errors import InputError
from support.engines import LOCAL, engine

everywhere = pytest.mark.parametrize("name", LOCAL)
RULES = parse(
    'SCALE often: 0 "Never", 1 "Some days", 2 "Most days" MISSING 9\n'
    "ITEM A, B, unused: often\nSCORE total = A + B\nALERT risk IF B >= 1"
)
FLOWSHEET = {"form": "integer", "item": "text", "value": "text", "at": "integer"}


def totals(name, columns, rows, table="tall", rules=RULES, **options):
    """By the first kept column: the total, or the status if there is none."""
    engine(name).load(table, columns, rows)
    defaults = {} if "preset" in options else {"table": table, "keep": "form", "long": "item,value"}
    got = engine(name).query(rules.compile("sql", dialect=name, **defaults | options))
    assert len(got) == len({next(iter(row.values())) for row in got})
    return {next(iter(row.values())): row["status"] if row["total"] is None else row["total"] for row in got}


def duplicates(*forms):
    """Each form has B = 0, and A once for each of its (value, time) pairs."""
    rows = [(form, "A", value, at) for form, pairs in enumerate(forms) for value, at in pairs]
    return rows + [(form, "B", "0", 1) for form in range(len(forms))]


@everywhere
def test_duplicates_that_differ_are_invalid(name):
    values = [("1", "2"), ("2", " 2.0", "most days"), ("1", "", None), ("1", "9"), ("1", "junk"), ("5", "5"), ("", "9")]
    rows = duplicates(*([(value, 1) for value in each] for each in values))
    assert totals(name, FLOWSHEET, rows) == dict(enumerate(["invalid", 2, 1, 1, "invalid", "invalid", "incomplete"]))


@everywhere
def test_latest_settles_duplicates_unless_their_order_is_unknown(name):
    rows = duplicates(
        [("2", 1), ("1", 10), ("junk", 2)],
        [("1", 1), ("", 2)],
        [("1", 5), ("2", 5), ("0", 1)],
        [("1", 5), ("1.0", 5), ("0", 1)],
        [("1", 5), ("2", None)],
        [("2", None)],
    )
    assert totals(name, FLOWSHEET, rows, latest="at") == dict(enumerate([1, "incomplete", "invalid", 1, "invalid", 2]))


@everywhere
def test_other_items_are_ignored_but_an_unused_item_still_makes_a_row(name):
    rows = [(1, "A", "1", 0), (1, "B", "1", 0), (1, "pulse", "72", 0), (2, "pulse", "72", 0), (3, "unused", "2", 0)]
    rows += [(None, "A", "2", 0), (None, "B", "2", 0), (1, "a", "2", 0), (1, None, "2", 0)]
    assert totals(name, FLOWSHEET, rows) == {1: 2, 3: "incomplete", None: "invalid"}
    assert totals(name, FLOWSHEET, rows, latest="at") == {1: 2, 3: "incomplete", None: "invalid"}


@everywhere
@pytest.mark.parametrize("kind", ["integer", "real", "text"])
def test_an_item_may_have_several_ids_in_a_column_of_any_type(name, kind):
    cast = str if kind == "text" else int
    rows = [
        (form, cast(item), value, 0) for form, item, value in [(1, 10, "1"), (1, 20, "1"), (2, 11, "2"), (2, 20, "2")]
    ]
    assert totals(name, FLOWSHEET | {"item": kind}, rows, map=["A=10", "A=11", "B=20"]) == {1: 2, 2: 4}


@everywhere
def test_a_blank_that_is_an_answer_needs_no_row(name):
    rows = [(1, "B", "1", 0), (2, "B", "1", 0), (2, "A", "x", 0), (3, "B", "1", 0), (3, "A", "9", 0)]
    assert totals(name, FLOWSHEET, rows, codes="A:x=2,=0") == {1: 1, 2: 3, 3: "incomplete"}


@everywhere
def test_where_takes_rows_before_duplicates_are_compared(name):
    columns = {"form": "integer", "item": "text", "value": "text", "voided": "text", "status": "text"}
    rows = [(1, "A", "1", "0", "Final"), (1, "A", "2", "1", "final"), (1, "A", "0", "0", "in error")]
    rows += [(1, "B", "1", "0.0", " amended"), (1, "B", "2", None, "final"), (1, "B", "2", "no", "final")]
    rows += [(2, "A", "1", "0", None)]
    assert totals(name, columns, rows, where='voided = 0 AND status IN (final, "amended")') == {1: 2}
    assert totals(name, columns, rows, where='voided < 1 AND status <> "in error"') == {1: 2}
    assert totals(name, columns, rows, where="status IS MISSING") == {2: "incomplete"}


@pytest.mark.parametrize("name", ["duckdb", "postgres"])
@pytest.mark.parametrize("where", ["voided = 0", "voided = false", "voided <> true"])
def test_where_reads_a_boolean_column(name, where):
    columns = {"form": "integer", "A": "integer", "B": "integer", "voided": "BOOLEAN"}
    assert totals(name, columns, [(1, 2, 2, False), (2, 0, 1, True), (3, 1, 1, None)], long=None, where=where) == {1: 4}


@everywhere
@pytest.mark.parametrize(
    ("where", "forms"), [("site = `home`", [1]), ("site <> `home`", [2]), ('site = "home"', [3]), ("site = away", [4])]
)
def test_where_takes_the_same_rows_as_in_a_file(name, where, forms):
    columns = {"form": "integer", "A": "integer", "B": "integer", "site": "text", "home": "integer"}
    rows = [(1, 0, 0, "5", 5), (2, 0, 0, "6", 5), (3, 0, 0, "Home", 5), (4, 0, 0, "away", 5), (5, 0, 0, None, 5)]
    in_file = RULES.score_table([dict(zip(columns, row, strict=True)) for row in rows], where=where)
    assert sorted(totals(name, columns, rows, long=None, where=where)) == [row["form"] for row in in_file] == forms


@pytest.mark.parametrize("where", ["site = form", "site <> a", "site IN (x, home) AND home > 1"])
def test_where_refuses_a_bare_word_that_is_a_known_column(where):
    with pytest.raises(InputError, match="is also a column"):
        RULES.compile("sql", keep="form", where=where)


@everywhere
def test_where_on_a_wide_table_may_name_an_input(name):
    columns, rows = {"form": "integer", "A": "integer", "B": "text"}, [(1, 2, "2"), (2, 0, "1"), (3, None, "1")]
    assert totals(name, columns, rows, long=None, where="A + form >= 3") == {1: 4}


@everywhere
@pytest.mark.parametrize("numeric", [False, True])
def test_omop_reads_the_number_or_else_the_string(name, numeric):
    columns = {"person_id": "integer", "visit_occurrence_id": "integer", "observation_date": "text"}
    columns |= {"observation_concept_id": "integer", "value_as_number": "real", "value_as_string": "text"}
    columns |= {"observation_datetime": "text"}
    answers = [(1, 101, 2.0, "LA1"), (1, 102, None, "Some days"), (2, 101, 0.0, None), (2, 102, None, None)]
    rows = [(person, None, "2025-01-01", *rest, None) for person, *rest in answers]
    options = {"preset": "omop", "map": {"A": 101, "B": 102}, "numeric": numeric}
    assert totals(name, columns, rows, "observation", **options) == {1: 3, 2: "incomplete"}


@everywhere
def test_pcornet(name):
    columns = dict.fromkeys(["patid", "encounterid", "pro_date", "pro_item_loinc"], "text")
    columns |= {"pro_response_num": "real", "pro_response_text": "text", "pro_time": "text"}
    rows = [
        ("p", "e", "2025-01-01", "1-1", 1.0, None, "23:59"),
        ("p", "e", "2025-01-02", "2-2", None, "Most days", "00:01"),
    ]
    assert totals(name, columns, rows, "pro_cm", preset="pcornet", map=["A=1-1", "B=2-2"]) == {"p": 3}


@everywhere
def test_redcap_has_lower_case_fields_and_a_null_first_instance(name):
    columns = {"project_id": "integer", "event_id": "integer", "record": "text", "instance": "integer"}
    columns |= {"field_name": "text", "value": "text"}
    rows = [(project, 1, "r", None, field, "1") for project in (7, 8) for field in ("a", "b")]
    assert totals(name, columns, rows, "redcap_data", preset="redcap", where="project_id = 7") == {7: 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"long": "item,value"}, "needs --keep"),
        ({"long": "item", "keep": "id"}, "item column and then the value column"),
        ({"latest": "at"}, "needs --long"),
        ({"preset": "omop", "map": "A=1"}, "--map B=ID"),
        ({"preset": "redcap", "map": ["A=x", "B=x"]}, "both A and B"),
        ({"map": ["A=x", "A=y"]}, "several places"),
        ({"preset": "epic"}, "no preset epic"),
        ({"long": "item,value", "keep": "id", "map": "A=1"}, "B would never be answered"),
        ({"preset": "omop", "map": ["A=1", "B=44260-8"]}, "observation_concept_id is a whole number"),
        ({"long": "item,value", "keep": "id", "map": ["A=1", "B=2"], "column": "B=b"}, "--column cannot give B"),
        ({"long": "item,value", "keep": "assessed_at", "when": "at"}, "--keep cannot have one"),
        ({"when": "at"}, "needs --long"),
        ({"where": 'seen > "last week"'}, "is not a date"),
        ({"where": "seen > 2025-01-01"}, "put a date in double quotes"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        RULES.compile("sql", **options)
