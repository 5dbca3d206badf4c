"""The flowsheet oracle's checks, for every SQL engine."""

from rulescore import parse
from support import flowsheets

# Whether each is within 90 seconds of 2024-03-01 00:00:00, or None if it is not a time.
TIMES = {
    **dict.fromkeys(["2024-03-01", "2024-02-29 23:58:30", "2024-03-01T00:01:30", " 2024-03-01 00:01 "], True),
    **dict.fromkeys(["2024/03/01 00:00:01.5", "2024-03-01T00:01:29.999Z", "2024-03-01 01:00+01"], True),
    **dict.fromkeys(["2024-02-29T18:30:00-05:30", "2024-02-29 16:00:00.000 -0800", "2024-02-29 23:30:00-00:30"], True),
    **dict.fromkeys(["2024-02-29 23:58:29", "2024-03-01 00:01:30.002", "2024-03-01 00:00:00+01:00"], False),
    **dict.fromkeys(["1969-12-31 23:59:59", "2000-02-29", "9999-12-31 23:59:59"], False),
    **dict.fromkeys(["3/1/2024", "01-03-2024", "20240301", "1709251200", "now", "", "2024-03-01 x", None]),
    **dict.fromkeys(["2023-02-29", "2024-04-31", "2024-13-01", "0000-00-00", "2024-03-01 25:00", "2024-03-01 9:00 AM"]),
}


def gaps_read(database):
    rows = [
        (at, item, "1", time)
        for at, each in enumerate(TIMES)
        for item, time in (("a", "2024-03-01 00:00:00"), ("b", each))
    ]
    database.load("timed", {"id": "integer", "item": "text", "value": "text", "recorded": "text"}, rows)
    options = {"table": "timed", "keep": "id", "long": "item,value", "when": "recorded", "within": "90s"}
    got = database.query(parse("ITEM a, b: 0..3 SCORE s = a + b").compile("sql", dialect=database.name, **options))
    meanings = {"complete": True, "incomplete": False, "invalid": None}
    statuses = {row["id"]: meanings[row["status"]] for row in got}
    return {time: statuses[at] for at, time in enumerate(TIMES)}


def assert_flowsheet_agrees(database, rows, when, latest, minutes=60, time_type="text"):
    types = dict.fromkeys(flowsheets.COLUMNS, "text") | {
        "visit": "integer",
        "entered": "integer",
        "recorded": time_type,
    }
    database.load("flowsheet", types, [tuple(row.values()) for row in rows])
    options = flowsheets.OPTIONS | {"dialect": database.name, "table": "flowsheet", "why": True}
    options |= {"when": "recorded", "within": f"{minutes}min"} if when else {}
    options |= {"latest": "entered"} if latest else {}
    got = flowsheets.in_order(database.query(parse(flowsheets.RULES).compile("sql", **options)))
    expected = flowsheets.expected(rows, when, minutes, latest)
    assert {row["status"] for row in expected} == {"complete", "incomplete", "invalid"}
    assert len(got) == len(expected)
    assert [pair for pair in zip(got, expected, strict=True) if pair[0] != pair[1]][:2] == []
