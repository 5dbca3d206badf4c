"""Each dialect, as its differences from the defaults of `Dialect`."""

from dataclasses import replace

from ...errors import InputError, did_you_mean
from .dialect import Dialect, Each

_DECIMAL = "[-+]?[0-9]+([.][0-9]+)?"
_ESCAPED_SPACES = r" \t\r\n\u00a0"
_MYSQL_SPACES = "CHAR(32, 9, 13, 10, 49824 USING utf8mb4)"  # 49824 is a no-break space's two bytes.
_NUMERAL = "'^([+]|(-))?0*([0-9]+)([.]0+)?$'"
_FILTER = "{function}({value}) FILTER (WHERE {test})"


def _shortest(as_it_is: str, number: str, roundings: list[str], fits: str, value: str = "{}") -> str:
    """A 32-bit float as its shortest decimal, where its own text has only six digits.

    That is the first of the `roundings`, to six digits and on to nine, that gives the same float again.
    """
    arms = [f"WHEN {fits.replace('{}', each)} THEN {value.format(each)}" for each in roundings[:-1]]
    return "\n  ".join([f"CASE WHEN {as_it_is} THEN {number}", *arms, f"ELSE {value.format(roundings[-1])} END"])


def _tsql_real(as_it_is: str, number: str) -> str:
    """Style 0 writes six digits, style 1 eight and style 2 sixteen."""
    seven, nine = (f"ROUND({number}, {places} - CAST(FLOOR(LOG10(ABS({number}))) AS INT))" for places in (6, 8))
    texts = [f"CONVERT(NVARCHAR(30), {each})" for each in (f"{number}, 0", f"{seven}, 1", f"{number}, 1", f"{nine}, 2")]
    return _shortest(as_it_is, number, texts, f"TRY_CONVERT(REAL, {{}}) = {number}", "TRY_CONVERT(FLOAT, {})")


_MYSQL_REAL = _shortest(
    "CONCAT({x}) + 0e0 = {x} + 0e0",
    "{x} + 0e0",
    ["CONCAT({x}) + 0e0", *(f"ROUND({{x}} + 0e0, {places} - FLOOR(LOG10(ABS({{x}}))))" for places in (6, 7, 8))],
    "CAST({} AS FLOAT) = {x} + 0e0",
)
_TSQL_TEXT = "CONVERT(NVARCHAR(MAX), {x}) COLLATE Latin1_General_BIN2"
# Style 2 gives a float an exponent, and is an error for no type. Only then is style 3, which has every digit, used.
_TSQL_IS_FLOAT = (
    "CONVERT(NVARCHAR(40), {x}, 2) LIKE N'%e[-+]___' AND CONVERT(NVARCHAR(40), {x}, 2) <> CONVERT(NVARCHAR(40), {x})"
)
_TSQL_FLOAT = "TRY_CONVERT(FLOAT, CONVERT(NVARCHAR(30), {x}, 3))"
_ORACLE_REAL = _shortest(
    "DUMP({x}) NOT LIKE 'Typ=100 %'",
    "TO_BINARY_DOUBLE({x})",
    [f"TO_CHAR(TO_BINARY_DOUBLE({{x}}), '9D{'9' * places}EEEE')" for places in (5, 6, 7, 8)],
    "TO_BINARY_FLOAT({}) = TO_BINARY_FLOAT({x})",
    "TO_BINARY_DOUBLE({})",
)
_DUCKDB_REAL = (
    "CASE WHEN TYPEOF({x}) = 'FLOAT' THEN TRY_CAST(CAST({x} AS VARCHAR) AS DOUBLE) ELSE TRY_CAST({x} AS DOUBLE) END"
)
_SPARK_REAL = "TRY_CAST(CAST({x} AS STRING) AS DOUBLE)"
_SPARK_NUMBERS = "'^([a-z]*int|decimal.*|float|double)$'"
_TSQL_FIRST = "PATINDEX(N'%[^ ' + NCHAR(9) + NCHAR(13) + NCHAR(10) + NCHAR(160) + N']%', {})"

SQLITE = Dialect(
    "SQLite",
    character="CHAR({})",
    bigint="INTEGER",
    double="REAL",
    least="MIN({list})",
    greatest="MAX({list})",
    listed=2,
    is_whole="{x} = {x} | 0",
    is_within_bits="{x} = {x} & {high}",
    whole_column="+{x}",  # Drops the column's affinity, so that text is never taken for a number.
    real_column="+{x}",
    whole_number=("{x} = {x} | 0", "{x} | 0"),
    text="{x}",
    shown="CAST({x} AS TEXT)",
    text_type="TEXT",
    is_number="TYPEOF({x}) IN ('integer', 'real')",
    number="{x}",
    trim="TRIM({text}, CHAR(32, 9, 13, 10, 160))",
    lower_a_to_z="LOWER({t})",
    is_decimal="{t} GLOB '[-+0-9]*' AND {t} GLOB '*[0-9]'\n  AND {t} NOT GLOB '?*[^0-9.]*'"
    " AND {t} NOT GLOB '*.*.*'\n  AND {t} NOT GLOB '[-+].*'",
    parse="CAST({t} AS REAL)",
    # SQLite rounds twice when it reads a decimal. Dividing two whole numbers rounds once.
    parse_exactly="CASE WHEN LENGTH({t}) <= 16 AND INSTR({t}, '.')\n  THEN REPLACE({t}, '.', '')"
    " / ('1e' || (LENGTH({t}) - INSTR({t}, '.')))\n  ELSE CAST({t} AS REAL) END",
    id_text="CAST({x} AS TEXT) COLLATE BINARY",
    id_forms=("'{}'", "{}"),
    scales="function",
    time_text="TRIM({x})",
    # JULIANDAY takes 30 February for 1 March, and wants a zone's minutes. It keeps milliseconds.
    instant="CASE WHEN {t} GLOB '[1-9]???-??-??*' AND DATE(SUBSTR({t}, 1, 10), '+0 days') = SUBSTR({t}, 1, 10)\n"
    "  THEN 1000 * CAST(ROUND(86400000 * (JULIANDAY(CASE\n"
    "    WHEN {t} GLOB '*:*[-+]??' THEN {t} || ':00'\n"
    "    WHEN {t} GLOB '*:*[-+]????' THEN SUBSTR({t}, 1, LENGTH({t}) - 2) || ':' || SUBSTR({t}, -2)\n"
    "    ELSE {t} END) - 2440587.5)) AS INTEGER) END",
    timestamp="{t}",
    filtered=_FILTER,
    fence_after="LIMIT -1 OFFSET 0",
    rows="numbered",
    deepest=54,  # Before 3.46 the parser's stack holds 100 symbols.
    most_columns=2000,
    most_aggregates=2000,
)

DUCKDB = Dialect(
    "DuckDB",
    quotient="({0} // {1})",
    listed=2,
    vectorised=True,
    pivot_fence="MATERIALIZED ",
    is_whole="{x} = TRUNC({x})",
    is_nan="ISNAN({x})",
    has_whole_type="TYPEOF({x}) LIKE '%INT%'",
    is_number="TYPEOF({x}) SIMILAR TO '.*INT|U?INTEGER|DECIMAL.*|FLOAT|DOUBLE'",
    is_boolean="TYPEOF({x}) = 'BOOLEAN'",
    trim=r"TRIM({text}, E' \t\r\n' || CHR(160))",
    is_decimal=f"{{t}} SIMILAR TO '{_DECIMAL}'",
    whole_number=("TYPEOF({x}) SIMILAR TO '(TINY|SMALL|BIG)INT|INTEGER'", "CAST({x} AS BIGINT)"),
    real_column=_DUCKDB_REAL.replace("ELSE TRY_CAST", "ELSE CAST"),
    real_number=_DUCKDB_REAL,
    scales="star",
    matches="{t} SIMILAR TO {pattern}",
    instant="CASE WHEN {t} SIMILAR TO '.*:.*[-+Z].*'\n"
    r"  THEN EPOCH_US(TRY_CAST(REGEXP_REPLACE({t}, '^(.{{16}})(:[0-9.]+)? ?', '\1' ||"
    "\n    CASE WHEN SUBSTR({t}, 17, 1) = ':' THEN '\\2' ELSE ':00' END) AS TIMESTAMPTZ))\n"
    "  ELSE EPOCH_US(TRY_CAST({t} AS TIMESTAMP)) END",
)

POSTGRES = Dialect(
    "PostgreSQL",
    longest_name=63,
    folds_to_lower=True,
    double="FLOAT8",
    real_literal="{}::FLOAT8",
    overflow_fails=True,
    underflow_fails=True,
    is_nan="{x} = 'NaN'::FLOAT8",
    functions=(("log10", "LOG({0})"),),
    real_column="CASE WHEN PG_TYPEOF({x}) = 'float4'::REGTYPE THEN {x}::TEXT::FLOAT8 ELSE {x}::FLOAT8 END",
    text='{x}::TEXT COLLATE "C"',
    shown='({x})::TEXT COLLATE "C"',
    text_type="TEXT",
    is_number="PG_TYPEOF({x}) IN ('float8'::REGTYPE, 'float4'::REGTYPE)"
    "\n  OR (PG_TYPEOF({x}) = 'numeric'::REGTYPE AND {x}::TEXT = 'NaN')",
    number="{x}::TEXT::FLOAT8",
    whole_number=("PG_TYPEOF({x}) IN ('int4'::REGTYPE, 'int8'::REGTYPE, 'int2'::REGTYPE)", "{x}::TEXT::FLOAT8"),
    is_boolean="PG_TYPEOF({x}) = 'boolean'::REGTYPE",
    trim=f"BTRIM({{text}}, E'{_ESCAPED_SPACES}')",
    lower_a_to_z="LOWER({t})",
    is_decimal=f"{{t}} ~ '^{_DECIMAL}$'\n  AND LENGTH({{t}}) <= 308",
    parse="({t})::FLOAT8",
    id_text="CAST({x} AS TEXT)",
    position="STRPOS({t}, {part})",
    one_if="({})::INT",
    scales="map",
    time_text="BTRIM(TO_JSON({x}) #>> '{{}}') COLLATE \"C\"",  # ISO, whatever the session's DateStyle.
    matches="{t} ~ {pattern}",
    instant="ROUND(1e6 * DATE_PART('epoch',\n"
    "  CASE WHEN {t} ~ ':.*[-+Z]' THEN {t}::TIMESTAMPTZ AT TIME ZONE 'UTC' ELSE {t}::TIMESTAMP END))",
    filtered=_FILTER,
    fence_after="OFFSET 0",
    most_columns=1600,
)

MYSQL = Dialect(
    "MySQL",
    name_quotes="``",
    longest_name=64,
    bad_name="[\U00010000-\U0010ffff]|^\\s|\\s$",
    character="CHAR({} USING ascii)",  # A backslash means what the session's mode says, so none is written.
    concatenate=("CONCAT({})", ","),
    integer="SIGNED",
    bigint="SIGNED",
    quotient="({0} DIV {1})",
    overflow_fails=True,
    whole_column="IF(CHARSET({x}) = 'binary' OR {x} IS NULL, {x} + 0, {invalid})",  # Any word would equal 0.
    real_column=f"IF(CHARSET({{x}}) = 'binary' OR {{x}} IS NULL, {_MYSQL_REAL}, {{invalid}})",
    real_number=_MYSQL_REAL,
    text="CONVERT({x} USING utf8mb4)",
    text_type="CHAR",
    shown="CONVERT({x} USING utf8mb4) COLLATE utf8mb4_bin",
    is_number="CHARSET({x}) = 'binary' AND COERCIBILITY({x}) > 4",
    number="{x} + 0e0",
    too_long="CHAR_LENGTH(TRIM({text})) > 308",
    trim=f"COALESCE(REGEXP_SUBSTR({{text}},\n  REPLACE('(?s)[^_](.*[^_])?', '_', {_MYSQL_SPACES})), '')",
    lower_a_to_z=None,
    exact="CAST({t} AS BINARY)",
    is_decimal=f"{{t}} REGEXP '(?s)^{_DECIMAL}(?!.)'",
    parse="{t} + 0e0",
    id_text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
    exact_key="CAST({x} AS BINARY)",
    from_list="CAST(ELT(FIND_IN_SET({t}, {list}), {answers}) AS SIGNED)",
    position="INSTR(CAST({t} AS BINARY), CAST({part} AS BINARY))",
    bare_numeral=f"REGEXP_REPLACE({{t}}, {_NUMERAL}, '$2$3')",
    time_text="TRIM(LEFT(CONVERT({x} USING utf8mb4), 64))",
    matches="{t} REGEXP {pattern}",
    instant="TIMESTAMPDIFF(MICROSECOND, '1970-01-01',\n"
    "  CAST(REGEXP_SUBSTR({t}, '^.{{10}}(.[0-9:.]{{1,15}})?') AS DATETIME(6)))\n"
    "- 1000000 * TIME_TO_SEC(100 * CAST(\n"
    "  RPAD(REPLACE(COALESCE(REGEXP_SUBSTR(SUBSTR({t}, 12), '[-+].*'), ''), ':', ''), 5, '0') AS SIGNED))",
    fence_after="LIMIT 18446744073709551615",
    rows="union",
    most_columns=1017,
    most_layers=60,
)

MARIADB = replace(
    MYSQL,
    title="MariaDB",
    bare_numeral=f"REGEXP_REPLACE({{t}}, {_NUMERAL}, REPLACE('_2_3', '_', CHAR(92 USING ascii)))",
)

TSQL = Dialect(
    "SQL Server",
    name_quotes="[]",
    longest_name=128,
    string_prefix="N",
    character="NCHAR({})",
    concatenate=("({})", " +"),
    integer="INT",
    double="FLOAT",
    least="(SELECT MIN(n) FROM (VALUES {rows}) AS numbers(n))",
    greatest="(SELECT MAX(n) FROM (VALUES {rows}) AS numbers(n))",
    functions=(("ln", "LOG({0})"),),
    logarithm="LOG",
    substring="SUBSTRING",
    overflow_fails=True,
    whole_column="-(-{x})",  # Text cannot be negated, and would otherwise be converted with '' as 0.
    real_column=_tsql_real("SQL_VARIANT_PROPERTY({x}, 'BaseType') <> 'real'", "CAST(-(-{x}) AS FLOAT)"),
    text=_TSQL_TEXT,
    shown=_TSQL_TEXT,
    text_type="NVARCHAR(4000)",
    is_number=_TSQL_IS_FLOAT,
    number=_TSQL_FLOAT,
    real_number=_tsql_real("DATALENGTH({x}) <> 4", _TSQL_FLOAT),
    trim="trimmed.t",
    lower_a_to_z=None,
    is_decimal="{t} LIKE N'[-+0-9]%' AND {t} LIKE N'%[0-9]' AND {t} NOT LIKE N'_%[^0-9.]%'\n"
    "  AND {t} NOT LIKE N'%.%.%' AND {t} NOT LIKE N'[-+].%' AND LEN({t}) <= 308",
    parse="TRY_CONVERT(FLOAT, LEFT({t}, 308))",
    bind="(SELECT {body}\nFROM (VALUES ({text})) AS stored(t)\n"
    f"CROSS APPLY (VALUES (\n  {_TSQL_FIRST.format('stored.t')},\n  {_TSQL_FIRST.format('REVERSE(stored.t)')}\n"
    ")) AS ends(a, z)\n"
    "CROSS APPLY (VALUES (\n"
    "  SUBSTRING(stored.t, ends.a, SIGN(ends.a) * (DATALENGTH(stored.t) / 2 + 2 - ends.a - ends.z))\n"
    ")) AS trimmed(t))",
    id_text="CAST({x} AS NVARCHAR(4000)) COLLATE Latin1_General_BIN2",
    exact_key="CAST({x} AS VARBINARY(8000))",
    position="CHARINDEX({part}, {t})",
    scales="pivot",
    each=Each(
        f"({{name}}, {_TSQL_TEXT}, CASE\n  WHEN {_TSQL_IS_FLOAT}\n  THEN {{number}} END)",
        "CROSS APPLY (SELECT * FROM (\n  SELECT cell.input, {body} AS answer\n  FROM (VALUES\n    {arguments}\n"
        "  ) AS cell(input, spelling, number)\n) AS cells\n"
        "PIVOT (MAX(answer) FOR input IN ({names})) AS turned) AS {table}",
        inside=(
            ("is_null", "cell.spelling IS NULL"),
            ("text", "cell.spelling"),
            ("is_number", "cell.number IS NOT NULL"),
            ("number", "cell.number"),
        ),
    ),
    time_text="LTRIM(RTRIM(CONVERT(NVARCHAR(64), {x}, 121)))",
    instant="CASE WHEN {t} LIKE N'[1-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]%'\n"
    "  THEN DATEDIFF_BIG(MICROSECOND, '1970-01-01', TRY_CONVERT(DATETIMEOFFSET, REPLACE({t}, N'T', N' '))) END",
    timestamp="CAST({t} AS DATETIME2)",
    fence_before="TOP (9223372036854775807)",
    deepest=799,  # Seven CASEs, which leaves three of SQL Server's ten for the guard and for conditions as values.
    case_weight=100,
    most_columns=4096,
)

ORACLE = Dialect(
    "Oracle",
    functions=(("log10", "LOG(10, {0})"),),
    name_case="upper",
    longest_name=128,
    bad_name='"',
    integer="NUMBER(19)",
    bigint="NUMBER(19)",
    double="BINARY_DOUBLE",
    real_literal="{}d",
    quotient="TRUNC({0} / {1})",
    bitwise=False,
    is_nan="{x} IS NAN",
    text="TO_CHAR({x})",
    shown="TO_CHAR({x})",
    text_type="VARCHAR2(4000)",
    is_number="REGEXP_LIKE(DUMP({x}), '^Typ=(2|100|101) ')",
    number="TO_BINARY_DOUBLE({x})",
    real_number=_ORACLE_REAL,
    real_column=_ORACLE_REAL,
    # Empty text is null, so a space stands for it.
    trim=r"NVL(LTRIM(RTRIM({text}, TO_CHAR(UNISTR(' \0009\000D\000A\00A0'))),"
    "\n"
    r"  TO_CHAR(UNISTR(' \0009\000D\000A\00A0'))), ' ')",
    blank="' '",
    is_decimal="REGEXP_LIKE({t}, '^[-+]?[0123456789]+([.][0123456789]+)?$') AND LENGTH({t}) <= 120",
    parse="TO_BINARY_DOUBLE(REPLACE({t}, '.', SUBSTR(TO_CHAR(1.5), 2, 1)))",  # The session's own decimal mark.
    id_text="TO_CHAR({x})",
    is_blank="{t} IS NULL",
    bare_numeral=f"REGEXP_REPLACE({{t}}, {_NUMERAL}, '\\2\\3')",
    time_text="TRIM(JSON_VALUE(JSON_ARRAY({x}), '$[0]'))",  # ISO, whatever the session's formats.
    matches="REGEXP_LIKE({t}, {pattern})",
    days="TO_DATE(SUBSTR({t}, 1, 10), 'YYYY-MM-DD') - DATE '1970-01-01'",
    blank_lines=False,  # SQL*Plus ends a statement at one.
    fence_before="/*+ NO_MERGE */",
    rows="union",
    no_table=" FROM DUAL",
    most_columns=1000,
)

SNOWFLAKE = Dialect(
    "Snowflake",
    name_case="upper",
    longest_name=255,
    unicode_escape=True,
    real_literal="'{}'::DOUBLE",
    quotient="CAST(({0} - MOD({0}, {1})) / {1} AS BIGINT)",  # Division rounds at the sixth decimal.
    bitwise=False,
    is_nan="CAST({x} AS DOUBLE) = 'NaN'",
    text="COLLATE(TO_VARCHAR({x}), '')",
    is_number="TYPEOF(TO_VARIANT({x})) = 'DOUBLE'",
    number="AS_DOUBLE(TO_VARIANT({x}))",
    is_boolean="TYPEOF(TO_VARIANT({x})) = 'BOOLEAN'",
    trim=f"TRIM({{text}}, '{_ESCAPED_SPACES}')",
    is_decimal=f"REGEXP_LIKE({{t}}, '{_DECIMAL}') AND LENGTH({{t}}) <= 308",
    parse="TRY_TO_DOUBLE({t})",
    functions=(("log10", "LOG(10, {0})"),),
    position="CHARINDEX({part}, {t})",
    bare_numeral=f"REGEXP_REPLACE({{t}}, {_NUMERAL}, '\\\\2\\\\3')",
    look_up="(SELECT MAX(answer) FROM {table} WHERE spelling = {t})",  # A correlated subquery must aggregate.
    matches="REGEXP_LIKE({t}, {pattern})",
    days="DATEDIFF(DAY, '1970-01-01'::DATE, TO_DATE(SUBSTR({t}, 1, 10), 'YYYY-MM-DD'))",
    most_bytes=1_000_000,
)

BIGQUERY = Dialect(
    "BigQuery",
    name_quotes="``",
    backslash_names=True,
    longest_name=300,
    unicode_escape=True,
    integer="INT64",
    bigint="INT64",
    double="FLOAT64",
    quotient="DIV({0}, {1})",
    overflow_fails=True,
    is_nan="IS_NAN({x})",
    text="CAST({x} AS STRING)",
    text_type="STRING",
    shown="CAST({x} AS STRING)",
    is_number="REGEXP_CONTAINS(FORMAT('%T', {x}), '^([-0-9]|CAST)')",
    number="SAFE_CAST(CAST({x} AS STRING) AS FLOAT64)",
    is_boolean="FORMAT('%T', {x}) IN ('true', 'false')",
    trim=f"TRIM({{text}}, '{_ESCAPED_SPACES}')",
    is_decimal=f"REGEXP_CONTAINS({{t}}, '^{_DECIMAL}$') AND LENGTH({{t}}) <= 308",
    parse="SAFE_CAST({t} AS FLOAT64)",
    id_text="CAST({x} AS STRING)",
    id_forms=(),
    position="STRPOS({t}, {part})",
    scales="list",
    each=Each(
        "STRUCT(CAST({x} AS STRING) AS spelling, FORMAT('%T', {x}) AS literal)",
        "ARRAY(\n  SELECT {body}\n  FROM UNNEST([\n    {arguments}\n"
        "  ]) AS cell WITH OFFSET AS place ORDER BY place\n)",
        "{list}[OFFSET({at})]",
        (
            ("is_null", "cell.spelling IS NULL"),
            ("text", "cell.spelling"),
            ("is_number", "REGEXP_CONTAINS(cell.literal, '^([-0-9]|CAST)')"),
            ("number", "SAFE_CAST(cell.spelling AS FLOAT64)"),
            ("is_boolean", "cell.literal IN ('true', 'false')"),
        ),
    ),
    time_text="TRIM(CAST({x} AS STRING))",
    matches="REGEXP_CONTAINS({t}, {pattern})",
    days="UNIX_DATE(SAFE_CAST(SUBSTR({t}, 1, 10) AS DATE))",
    timestamp="DATETIME {t}",
    rows="structs",
    longest_view=256_000,
    most_columns=10_000,
    most_bytes=1_000_000,
)

SPARK = Dialect(
    "Spark SQL",
    name_quotes="``",
    bad_name=r"\$\{",  # Spark substitutes variables even between quotes.
    unicode_escape=True,
    quotient="({0} DIV {1})",
    is_nan="ISNAN({x})",
    text="CAST({x} AS STRING)",
    text_type="STRING",
    shown="CAST({x} AS STRING)",
    is_number=f"TYPEOF({{x}}) RLIKE {_SPARK_NUMBERS}",
    number=_SPARK_REAL,
    real_column=f"CASE WHEN TYPEOF({{x}}) = 'float' THEN {_SPARK_REAL} ELSE CAST({{x}} AS DOUBLE) END",
    is_boolean="TYPEOF({x}) = 'boolean'",
    trim=f"TRIM(BOTH '{_ESCAPED_SPACES}' FROM {{text}})",
    is_decimal=f"{{t}} RLIKE '(?s)^{_DECIMAL}(?!.)'",
    id_text="CAST({x} AS STRING)",
    id_forms=(),
    scales="list",
    each=Each(
        "STRUCT(CAST({x} AS STRING) AS spelling, TYPEOF({x}) AS kind)",
        "TRANSFORM(\n  ARRAY(\n    {arguments}\n  ),\n  cell -> {body}\n)",
        "{list}[{at}]",
        (
            ("is_null", "cell.spelling IS NULL"),
            ("text", "cell.spelling"),
            ("is_number", f"cell.kind RLIKE {_SPARK_NUMBERS}"),
            ("number", "TRY_CAST(cell.spelling AS DOUBLE)"),
            ("is_boolean", "cell.kind = 'boolean'"),
        ),
    ),
    time_text="TRIM(CAST({x} AS STRING))",
    matches="{t} RLIKE {pattern}",
    days="UNIX_DATE(TRY_CAST(SUBSTR({t}, 1, 10) AS DATE))",
    deepest=150,
)

DIALECTS = {
    "sqlite": SQLITE,
    "duckdb": DUCKDB,
    "postgres": POSTGRES,
    "mysql": MYSQL,
    "mariadb": MARIADB,
    "tsql": TSQL,
    "oracle": ORACLE,
    "snowflake": SNOWFLAKE,
    "bigquery": BIGQUERY,
    "spark": SPARK,
}
_OTHER_NAMES = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "databricks": "spark"}


def dialect_key(name: str) -> str:
    key = _OTHER_NAMES.get(name.lower(), name.lower())
    if key not in DIALECTS:
        hint = did_you_mean(name, DIALECTS) or f"choose from {', '.join(DIALECTS)}"
        raise InputError(f"there is no SQL dialect {name}: {hint}")
    return key
