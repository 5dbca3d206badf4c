"""Numbers and lists as people read them, in every message and report. Code for a host spells its own."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Rational
from typing import SupportsFloat

from .errors import InputError

NOTHING = "-"
_LONGEST_NAME = 40
_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling in Persian and in Indic scripts.


def number_text(number: SupportsFloat, digits: int | None = None) -> str:
    """As a rule file would write it (3, 0.25), or to so many significant digits."""
    if digits is not None:
        return f"{float(number):z.{digits}g}"
    if isinstance(number, Rational):
        if number.denominator == 1:
            return str(number.numerator)
        written = Decimal(int(number.numerator)) / int(number.denominator)
        return f"{written:f}" if written == number else number_text(number, 10)
    return repr(float(number) + 0.0).removesuffix(".0")  # Adding zero drops the sign of -0.0.


def read_number(text: float | str) -> float:
    """NaN for an option's value that is no number, which then fails any test of its range."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_share(given: float | str, option: str) -> float:
    """0.8 or 80%."""
    text = str(given).strip()
    value = read_number(text[:-1].strip() + "e-2" if text.endswith("%") else text)
    if not 0 <= value <= 1:
        hint = f"; for a percentage write {text}%" if 1 < value <= 100 and "%" not in text else ", or from 0% to 100%"
        raise InputError(f"{option} is {text or 'empty'}, but takes a share from 0 to 1{hint}")
    return value


def fixed(number: float | None, places: int = 3) -> str:
    """A measured figure: 1,234.500."""
    if number is None or not math.isfinite(number):
        return NOTHING
    return f"{number:z,.{places}f}"


def percent(share: float | None, places: int = 1) -> str:
    """A share, never rounded to none or to all."""
    if share is None or math.isnan(share):
        return NOTHING
    step = 10.0 ** -(places + 2)
    if 0 < share < step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1:
        return f"{1 - step:.{places}%}"
    return f"{share:.{places}%}"


def with_share(count: int, total: int) -> str:
    """1,200 (12.0%)."""
    return f"{count:,} ({percent(count / total)})" if total else "0"


def with_interval(value: float | None, interval: Sequence[float] | None) -> str:
    """0.850 (0.812, 0.881)."""
    if not interval:
        return fixed(value)
    return f"{fixed(value)} ({fixed(interval[0])}, {fixed(interval[1])})"


def percent_with_interval(share: float | None, interval: Sequence[float] | None, places: int = 1) -> str:
    """85.0% (81.2%, 88.1%)."""
    if not interval:
        return percent(share, places)
    return f"{percent(share, places)} ({percent(interval[0], places)}, {percent(interval[1], places)})"


def mean_sd(mean: float | None, sd: float | None, places: int = 3) -> str:
    """4.200 (1.100)."""
    mean_text, sd_text = fixed(mean, places), fixed(sd, places)
    return mean_text if NOTHING in (mean_text, sd_text) else f"{mean_text} ({sd_text})"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else fixed(p)


def plural(count: int, noun: str) -> str:
    """The noun alone: row, rows."""
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """1 row, 1,200 rows."""
    return f"{count:,} {plural(count, noun)}"


def listed(words: Iterable[str], joint: str = "and", most: int | None = None) -> str:
    """For a sentence: "a, b and c". Past `most` it is "a, b and 5 more"."""
    words = list(words)
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joint} {words[-1]}"


def some(names: Iterable[str], most: int = 12) -> str:
    """Users' names for a message, on one line of bounded length: "a, b, c", or "a, b and 5 more"."""
    names = list(names)
    shown = ", ".join(shortened(name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def shortened(text: str, longest: int = _LONGEST_NAME) -> str:
    """Any text as one short line of printable characters."""
    printable = "".join(letter if letter.isprintable() or letter in _JOINERS else " " for letter in text)
    line = " ".join(printable.split())
    return line if len(line) <= longest else line[: longest - 3] + "..."


def can_be_quoted(text: str) -> bool:
    """Whether some way of typing it means the same to sh and to cmd.exe."""
    return text.isprintable() and not re.search(r'["$`\\!%]', text)


def quoted(text: str) -> str:
    """One argument of a command, for sh and cmd.exe alike. Where no spelling serves both, it is sh's."""
    if re.fullmatch(r"[\w@+:,./-][\w@+:,./=#-]*", text, re.ASCII):
        return text
    return f'"{text}"' if can_be_quoted(text) else "'" + text.replace("'", "'\"'\"'") + "'"


def option_text(flag: str, value: str) -> str:
    """An option for a hint, ready to paste."""
    return f"{flag}{'=' if value.startswith('-') else ' '}{quoted(value)}"


def first_lines(lines: Iterable[str], most: int, where_else: str = "") -> list[str]:
    """At most so many lines, then "and 5 more", with where to find them."""
    lines = list(lines)
    if len(lines) <= most:
        return lines
    rest = f"and {len(lines) - most:,} more"
    return [*lines[:most], f"{rest}; {where_else}" if where_else else rest]
