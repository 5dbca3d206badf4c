"""Times, from a column of any type. Only ISO text is read, since 1/2/2025 is one day here and another there."""

from collections.abc import Sequence

from .. import quoting
from ..dialect import Dialect
from ..fragments import case, indented

_DAY = (
    "[1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([1-9][0-9](0[48]|[2468][048]|[13579][26])|2000)-02-29"
)
_CLOCK = "[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"
_ZONE = " ?(Z|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)"
# Some engines fail a whole query on 30 February, so the pattern knows the calendar.
_PATTERN = f"'^({_DAY})({_CLOCK}({_ZONE})?)?$'"


def text_of(dialect: Dialect, columns: Sequence[str], day_and_time: bool = False) -> str:
    """Of the first column that is not blank or, with `day_and_time`, of one column's day at the other's time."""
    nothing, texts = quoting.string(dialect, ""), [dialect.time_text.format(x=column) for column in columns]
    if day_and_time:
        day, time = f"{dialect.substring}({texts[0]}, 1, 10)", f"COALESCE({texts[1]}, {nothing})"
        text = f"RTRIM({quoting.concatenated(dialect, [day, quoting.string(dialect, ' '), time])})"
    else:
        earlier = [f"NULLIF({text}, {nothing})" for text in texts[:-1]]
        text = f"COALESCE({', '.join([*earlier, texts[-1]])})" if earlier else texts[0]
    return f"REPLACE({text}, '/', '-')"


def instant(dialect: Dialect, text: str) -> str:
    """Microseconds since 1970, or null. A time with no zone is taken as it is written."""
    fields = {"t": text, "days": dialect.days.format(t=text), "integer": dialect.integer, "bigint": dialect.bigint}
    value = dialect.instant.format(**fields)
    if dialect.matches is None:
        return value
    return f"CASE WHEN {dialect.matches.format(t=text, pattern=_PATTERN)}\n  THEN {indented(indented(value))} END"


def with_a_day(dialect: Dialect, text: str) -> str:
    """A time of day alone is put on one day, so that it can be ordered."""
    dated = quoting.concatenated(dialect, [quoting.string(dialect, "1970-01-01 "), text])
    return case([(f"{text} LIKE '__:__%'", dated)], text)


def without_clock(dialect: Dialect, text: str) -> str:
    """The day alone of a text such as 9/30/2025 9:05, or null."""
    colon = dialect.position.format(t=text, part=quoting.string(dialect, ":"))
    day = case([(f"{colon} = 0", text), (f"{colon} > 3", f"RTRIM({dialect.substring}({text}, 1, {colon} - 3))")], None)
    return f"NULLIF({day}, {quoting.string(dialect, '')})"


def number_in(dialect: Dialect, column: str) -> str:
    """Such as a line number, which can order duplicates too."""
    text = dialect.time_text.format(x=column)
    typed = (dialect.is_number.format(x=column), dialect.number.format(x=column))
    return case([typed, (dialect.is_decimal.format(t=text), dialect.parse.format(t=text))], None)
