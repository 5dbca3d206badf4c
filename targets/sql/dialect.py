"""What may differ between SQL dialects, with the commonest form as each default.

In a template, {x} is a column of any type, {text} its value as text, and {t} a text.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

FUNCTIONS = {
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "exp": "EXP({0})",
    "ln": "LN({0})",
    "log10": "LOG10({0})",
    "sqrt": "SQRT({0})",
    "power": "POWER({0}, {1})",
}
_TO_LOWER = "'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz'"


# A time in microseconds since 1970, from its ISO text, for engines whose own parsers rest on a session's settings.
_ZONE = "CAST(RPAD(REPLACE(REGEXP_SUBSTR(SUBSTR({t}, 12), '[-+].*'), ':', ''), 5, '0') AS {integer})"
_INSTANT = f"""1000000 * (86400 * CAST({{days}} AS {{bigint}})
  + CASE WHEN LENGTH({{t}}) > 10
    THEN 3600 * CAST(SUBSTR({{t}}, 12, 2) AS {{integer}}) + 60 * CAST(SUBSTR({{t}}, 15, 2) AS {{integer}}) ELSE 0 END
  + CASE WHEN SUBSTR({{t}}, 17, 1) = ':' THEN CAST(SUBSTR({{t}}, 18, 2) AS {{integer}}) ELSE 0 END
  - CASE WHEN {{t}} LIKE '%:%+%' OR {{t}} LIKE '%:%-%'
    THEN 36 * {_ZONE}
      + 24 * MOD({_ZONE}, 100) ELSE 0 END)
+ CASE WHEN SUBSTR({{t}}, 20, 1) = '.'
  THEN CAST(RPAD(REGEXP_SUBSTR(SUBSTR({{t}}, 21), '[0-9]+'), 6, '0') AS {{integer}}) ELSE 0 END"""


class Each(NamedTuple):
    """Applies one `{body}` to several columns' `{arguments}`. In it, `inside` replaces the dialect's own templates."""

    argument: str
    whole: str
    element: str = ""
    inside: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Dialect:
    title: str

    # Names and strings.
    name_quotes: str = '""'
    name_case: str = "exact"  # What the engine makes of a name that was written without quotes, if we follow it.
    folds_to_lower: bool = False  # It would make such a name lower case, and we look for it as it is written.
    backslash_names: bool = False
    longest_name: int | None = None  # In bytes.
    bad_name: str | None = None  # A pattern for what no name can hold.
    string_prefix: str = ""
    unicode_escape: bool = False  # Strings take backslash escapes. Otherwise awkward characters are joined on.
    character: str = "CHR({})"
    concatenate: tuple[str, str] = ("({})", " ||")

    # Arithmetic.
    integer: str = "INTEGER"
    bigint: str = "BIGINT"
    double: str = "DOUBLE"
    real_literal: str = "{}"
    least: str = "LEAST({list})"
    greatest: str = "GREATEST({list})"
    quotient: str = "({0} / {1})"
    functions: tuple[tuple[str, str], ...] = ()  # The ops that it spells otherwise than FUNCTIONS does.
    logarithm: str = "LN"
    substring: str = "SUBSTR"
    bitwise: bool = True
    one_if: str | None = None  # A test that is never null as 1 or 0, if that is shorter than a CASE.
    overflow_fails: bool = False
    underflow_fails: bool = False

    # Telling a valid number: up to `listed` codes are tested with IN, and more by range and `is_whole`.
    listed: int = 8
    is_whole: str = "{x} = FLOOR({x})"
    is_within_bits: str | None = None  # Quicker, for the whole numbers from 0 to one less than a power of two.
    is_nan: str | None = None
    has_whole_type: str | None = None  # Settled when the query is planned, so that those two tests can fall away.
    whole_column: str = "{x}"  # How --numeric reads a column.
    real_column: str = "CAST({x} AS {double})"

    # Reading a column whose type is not known. Every template must compile, and none may fail, whatever the type.
    is_null: str = "{x} IS NULL"
    whole_number: tuple[str, str] | None = None  # A quick test for a whole number, and its value.
    text: str = "CAST({x} AS VARCHAR)"
    text_type: str = "VARCHAR"
    shown: str = "CAST({x} AS VARCHAR)"  # As text for people.
    is_number: str = ""  # It must hold of floating-point columns, whose text may have an exponent or lose digits.
    number: str = "TRY_CAST({x} AS DOUBLE)"
    real_number: str | None = None  # If `number` would not read a 32-bit float as its shortest decimal.
    is_boolean: str | None = None
    too_long: str | None = None
    trim: str = ""
    blank: str = "''"
    lower: str = "LOWER({t})"
    lower_a_to_z: str | None = f"TRANSLATE({{t}}, {_TO_LOWER})"
    exact: str = "{t}"  # Compares character by character, whatever the collation.
    is_decimal: str = ""
    parse: str = "TRY_CAST({t} AS DOUBLE)"
    parse_exactly: str | None = None
    bind: str | None = None  # Names the trimmed text as `trim`, where it is too long to repeat.
    id_text: str = "CAST({x} AS VARCHAR)"
    id_forms: tuple[str, ...] = ("'{}'",)  # A whole-number id in forms that a column of any type can be compared with.
    exact_key: str | None = None  # Where the usual collation takes R_aB and R_Ab for one respondent.
    is_blank: str = "COALESCE({t}, '') = ''"
    position: str = "INSTR({t}, {part})"

    # How a scale's spellings stand once for all its columns. scales.py shows each way.
    scales: Literal["table", "map", "function", "star", "list", "pivot"] = "table"
    each: Each | None = None
    bare_numeral: str = ""  # ' +02.0' as '2', and any other text as it is.
    from_list: str | None = None  # By the place among texts joined by commas, where that is quicker than `look_up`.
    look_up: str = "(SELECT answer FROM {table} WHERE spelling = {t})"

    # Times. `instant` is tried only on a text that `matches` the ISO pattern, or with no `matches` on any.
    time_text: str = "TRIM(CAST({x} AS VARCHAR))"
    matches: str | None = None
    instant: str = _INSTANT
    days: str = ""  # Since 1970, of the date in {t}.
    timestamp: str = "TIMESTAMP {t}"

    # The query's shape. A fence keeps the planner from copying a column's expression into each place that uses it.
    fence_before: str = ""
    fence_after: str = ""
    pivot_fence: str = ""  # A hint for the layers that many aggregates read, where the planner is otherwise trusted.
    vectorised: bool = False  # It has booleans and 128-bit whole numbers, and each CASE costs it much.
    filtered: str = "{function}(CASE WHEN {test} THEN {value} END)"
    blank_lines: bool = True
    rows: str = "values"
    no_table: str = ""

    # Limits. In one expression, each CASE counts `case_weight` towards `deepest`, and any other operation 3 to 5.
    deepest: int = 300
    case_weight: int = 6
    most_columns: int | None = None
    most_aggregates: int | None = None
    most_layers: int | None = None
    most_bytes: int | None = None
    longest_view: int | None = None  # In characters.
