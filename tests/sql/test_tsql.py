"""What Microsoft's parser lets through and SQL Server 2016 would not."""

import re
from itertools import accumulate

from support.sql_queries import sample_queries

FUNCTIONS_OF_2016 = {
    *["ABS", "CAST", "COALESCE", "CONVERT", "COUNT", "DATALENGTH", "EXP", "FLOOR", "LEFT", "LEN", "LOG", "LOWER"],
    *["MAX", "MIN", "NCHAR", "NVARCHAR", "PATINDEX", "REPLACE", "REVERSE", "SIGN", "SQRT", "SUBSTRING", "SUM"],
    *["CHARINDEX", "DATEDIFF_BIG", "LAG", "LOG10", "LTRIM", "NULLIF", "POWER", "RTRIM", "SQL_VARIANT_PROPERTY"],
    *["CONCAT", "ROUND", "TRY_CONVERT", "VARBINARY"],
}
NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|N?'(?:[^']|'')*'|\[(?:[^]]|]])*]")


def nesting(sql):
    """COALESCE is a CASE to SQL Server. Ours are never around another CASE."""
    words = re.findall(r"\b(?:CASE|END|COALESCE)\b", NOT_CODE.sub(" ", sql).replace("COALESCE", "CASE END"))
    return max(accumulate(1 if word == "CASE" else -1 for word in words), default=0)


def test_case_nests_at_most_ten_deep():
    assert nesting("CASE WHEN [END] = 'END' THEN CASE WHEN a THEN COALESCE(b, 0) END END + CASE WHEN c THEN 1 END") == 3
    assert [about for about, sql in sample_queries("tsql") if nesting(sql) > 10] == []
    assert nesting(dict(sample_queries("tsql"))["deep"]) > 6


def test_only_functions_and_values_of_sql_server_2016_are_used():
    for about, sql in sample_queries("tsql"):
        code = NOT_CODE.sub(" ", sql)
        assert set(re.findall(r"\b([A-Z_]+)\(", code)) <= FUNCTIONS_OF_2016, about
        assert not re.search(r"\b(TRUE|FALSE|LIMIT|OFFSET)\b|\|\||::", code), about


def test_no_case_gives_only_null():
    """SQL Server refuses one."""
    for about, sql in sample_queries("tsql"):
        open_cases = []
        for word, null in re.findall(r"\b(CASE|THEN|ELSE|END)\b( NULL\b)?", NOT_CODE.sub("x", sql)):
            if word == "CASE":
                open_cases.append(False)
            elif word == "END":
                assert open_cases.pop(), about
            else:
                open_cases[-1] |= not null
