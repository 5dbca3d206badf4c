"""The files of SPSS, Stata and SAS. Their lettered missing values arrive as null."""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import pyreadstat

from ...errors import InputError
from ...files import WESTERN, is_utf8, text_encoding
from ..cells import from_values
from ..notes import Note
from ..table import Stored, Table
from .limits import refuse_too_wide

_FAULTS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError, ValueError)
_CARD = 80  # A transport file is made of lines of this length.
_AS_BYTES = "latin1"
_REPLACED = "shown as \ufffd"


def read_statistics_file(stream: IO[bytes], name: str, kind: str, encoding: str | None) -> Table:
    """`kind` is sav, por, dta, sas7bdat or xport."""
    content = stream.read()
    if cause := _cut_short(content, kind):
        raise InputError(f"{name} is cut short ({cause}): copy or export it again")
    try:
        values, about, mend, notes = _read(content, name, kind, encoding)
    except _FAULTS as error:
        raise InputError(f"{name} is damaged or cut short, and cannot be read as a .{kind} file: {error}") from None
    refuse_too_wide(name, len(values))
    length = len(next(iter(values.values()), ()))
    if kind == "xport":
        _refuse_more_than_rows(content, name, length, sum(about.variable_storage_width.values()))
    columns = [
        Stored(
            mend(heading),
            lambda cells=cells: from_values(list(cells) if mend is _as_it_is else list(map(mend, cells))),
            mend(about.column_names_to_labels.get(heading)),
            {mend(code): mend(label) for code, label in about.variable_value_labels.get(heading, {}).items()},
            [(mend(span["lo"]), mend(span["hi"])) for span in about.missing_ranges.get(heading, ())],
        )
        for heading, cells in values.items()
    ]
    return Table(name, columns, length, separator="", notes=notes)


def _as_it_is(value: Any) -> Any:
    return value


def _read(
    content: bytes, name: str, kind: str, encoding: str | None
) -> tuple[dict[str, Any], Any, Callable[[Any], Any], tuple[Note, ...]]:
    """The columns, what the file says of them, what makes each text right, and notes."""

    def read(**options: Any) -> tuple[dict[str, Any], Any]:
        options |= {"user_missing": True} if kind == "sav" else {}
        try:
            return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(content), output_format="dict", **options)
        except OverflowError:  # A date beyond the year 9999.
            options["disable_datetime_conversion"] = True
            return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(content), output_format="dict", **options)

    if encoding is None or kind == "por":
        try:
            return *read(), _as_it_is, ()
        except _FAULTS:
            if kind == "por":
                raise
    # The library stops at the first byte that is not text, so the bytes are taken as they are and decoded here.
    values, about = read(encoding=_AS_BYTES)
    if encoding is not None:
        return values, about, lambda value: _decoded(value, encoding, encoding), ()
    with suppress(*_FAULTS, LookupError):
        declared = codecs.lookup(read(metadataonly=True)[1].file_encoding or "utf-8").name
        if declared not in ("utf-8", "ascii"):
            return values, about, lambda value: _decoded(value, declared, declared), (_warning(name, _REPLACED),)
    labels = [label for labels in about.variable_value_labels.values() for label in labels.values()]
    texts = {*values, *about.column_labels, *labels}.union(*values.values())
    stored = (text.encode(_AS_BYTES) for text in texts if isinstance(text, str))
    odd = b" ".join(text for text in stored if not is_utf8(text))
    # Texts that were cut inside a character are UTF-8 still.
    other = "utf-8" if re.search(rb"[\xc2-\xef][\x80-\xbf]", odd) or text_encoding(odd) != WESTERN else WESTERN
    note = _warning(name, _REPLACED if other == "utf-8" else "read as Windows-1252")
    return values, about, lambda value: _decoded(value, "utf-8", other), (note,)


def _warning(name: str, outcome: str) -> Note:
    advice = "If it is in another code page, name that with --encoding"
    return Note(f"{name} has bytes that are not text in its own encoding, which are {outcome}. {advice}.", "warning")


def _decoded(value: Any, usual: str, other: str) -> Any:
    if not isinstance(value, str) or value.isascii():
        return value
    stored = value.encode(_AS_BYTES)
    return stored.decode(usual if is_utf8(stored) else other, "replace")


def _cut_short(content: bytes, kind: str) -> str | None:
    """Where the library would read as far as the file goes, and say nothing."""
    if kind == "xport" and len(content) % _CARD:
        return f"its length is not a whole number of {_CARD}-byte lines"
    if kind == "dta" and content.startswith(b"<stata_dta>") and b"</stata_dta>" not in content[-4096:]:
        return "its closing mark is not there"
    if kind == "por" and not content.rstrip(b"\r\n \0\x1a").endswith(b"Z"):
        return "its closing mark is not there"
    return None


def _refuse_more_than_rows(content: bytes, name: str, rows: int, width: int) -> None:
    """A transport file's rows are followed by nothing but spaces. From version 8 it also counts them."""
    header = content.find(b"HEADER RECORD*******OBS")
    start = header + _CARD
    if content.find(b"HEADER RECORD*******MEMB", start) >= 0:
        raise InputError(f"{name} holds several data sets: export the one with the answers to a file of its own")
    stated = re.match(rb"HEADER RECORD\*{7}OBSV8 +HEADER RECORD!{7} *([0-9]{1,15})", content[header:start])
    rest = content[start + rows * width :]
    if header < 0 or rest.strip(b" \0") or (stated and int(stated[1]) > rows + len(rest) // max(width, 1)):
        raise InputError(f"{name} is cut short (it ends inside its rows, after {rows:,}): copy or export it again")
