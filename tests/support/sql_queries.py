"""The SQL target's forms, and a wide sample of its queries for the dialects that are only parsed."""

import functools
import re

from rulescore import load, parse
from support import generate
from support.cases import CASES, INSTRUMENTS
from support.large_files import deep_tree
from support.sql_traits import TRAITS
from support.stored_values import AWKWARD, awkward_rules

_LONG = {"keep": "form", "long": "item,value"}
FORMS = {
    "wide": {},
    "wide numeric": {"numeric": True},
    "long": _LONG,
    "long numeric": _LONG | {"numeric": True},
    "long latest": _LONG | {"long": "item,number,words", "latest": "recorded"},
    "long timed": _LONG | {"when": "recorded", "why": True},
}
TICKS = """ITEM needs: food, housing, "gas, water" TICK ANY OR "None of these"
SCORE unmet = COUNT(needs)
ALERT homeless IF needs HAS housing"""
TICK_BOXES = {"map": ["needs=q___", "needs___none=q_none"]}
CURVES = """FIELD x: -5.0..1000.0
ITEM n: 0..3
SCORE logs = IF x >= 1e-100 THEN LN(x) + LOG10(x) ELSE 0
SCORE root = SQRT(x) ONLY IF x > 0
SCORE share = x / n ONLY IF n > 0 OPTIONAL
SCORE power = POWER(n + 1, 1.5)
SCORE steps = FLOOR(x) + CEILING(x)"""


@functools.cache
def sample_queries(dialect):
    files = {path.stem: load(path) for path in CASES + INSTRUMENTS}
    files |= {name: parse(text) for name, text in TRAITS.items()}
    files |= {model.text: parse(model.text) for model, _ in generate.seeded_cases(30, seed=12, rows=0)}
    files |= {"deep": parse(deep_tree()[0]), "awkward": awkward_rules(names=dialect != "oracle")[0]}
    files |= {"ticks": parse(TICKS), "curves": parse(CURVES)}
    if dialect == "oracle":  # It cannot hold a double quote in a name.
        files = {about: rules for about, rules in files.items() if not re.search('`[^`\n]*"[^`\n]*`', rules.text)}
    forms = list(FORMS.values())
    queries = [
        (about, rules.compile("sql", dialect=dialect, **forms[turn % len(forms)] if rules.program.inputs else {}))
        for turn, (about, rules) in enumerate(files.items())
    ]
    awkward_ids = {"PHQ1": AWKWARD, "PHQ2..PHQ9": "2..9"}
    others = [{"self_test": True, **form} for form in forms]
    others += [{"view": "dbo.scores", "where": "voided = 0 AND kind = final", **_LONG, "map": awkward_ids}]
    others += [{"profile": True}, {"profile": True, "when": "at", **_LONG}, {"where": 'seen >= "2025-01-01"'}]
    others += [{"where": 'filed >= "2025-01-01" AND voided = 0', "latest": "line", **_LONG}]
    others += [{"preset": "omop", "map": "PHQ1..PHQ8=1..8", "column": "PHQ9=person.x", "latest": "id"}]
    others += [{"codes": "frequency:1=0,é=1,=2", "missing": "99", **_LONG, "long": "item,number,words"}]
    return queries + [(str(options), files["phq9"].compile("sql", dialect=dialect, **options)) for options in others]
