"""JSON Lines, one list of objects, and records in memory."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import IO, Any

import pyarrow as pa

from ...errors import InputError
from ..cells import from_values, pc
from ..table import Stored, Table
from . import delimited
from .json_text import json_fault, whole_characters
from .limits import refuse_too_wide

_LINES_TO_LOOK_AT = 2000
_ARROW_TYPES = {
    frozenset(): pa.float64(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
}


def read_json(stream: IO[bytes], name: str, encoding: str | None) -> Table:
    """JSON Lines, or one list of objects, or FHIR QuestionnaireResponses."""
    text = whole_characters(_text(stream, name, encoding))
    if '"resourceType"' in text and re.search(r'"resourceType"\s*:\s*"(Questionnaire|Bundle)', text):
        from .fhir.responses import read_responses

        return read_responses(text.encode(), name)
    is_list = re.match(r"\s*\[", text)
    if not is_list and (table := _flat_lines(text, name)):
        return table
    if not (records := _parsed(text, name, None) if is_list else _lines(text, name)):
        raise InputError(f"{name} is empty: it needs one object for each respondent")
    return from_records(records, name, "")


def _text(stream: IO[bytes], name: str, encoding: str | None) -> str:
    with delimited.as_text(stream, name, encoding) as (lines, _):
        blocks = [lines.read(delimited.BLOCK).lstrip("\ufeff")]
        if re.match(r"\s*\[", blocks[0]) or re.search(r'"resourceType"\s*:\s*"Bundle"', blocks[0]):
            return blocks[0] + lines.read()  # All of such a file is often one line.
        blocks.append(delimited.read_block(lines, name, 0))
        while block := delimited.read_block(lines, name, delimited.BLOCK):
            blocks.append(block)
        return "".join(blocks)


def _parsed(text: str, name: str, line: int | None) -> list[Any]:
    try:
        found = _DECODER.decode(text) if text.strip() else []
    except json.JSONDecodeError as error:
        cause = json_fault(error)
        raise InputError(f"{name}, line {line or error.lineno}: not JSON with one object a line ({cause})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {line or 1}: {error}") from None
    return found if isinstance(found, list) else [found]


def _lines(text: str, name: str) -> list[Any]:
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    return [record for line, content in numbered for record in _parsed(content, name, line)]


def _flat_lines(text: str, name: str) -> Table | None:
    """Arrow's reader, many times as fast, if the first lines show every key and its one kind of value."""
    from pyarrow import json as arrow_json

    *first, rest = text.split("\n", _LINES_TO_LOOK_AT)
    records = _lines("\n".join(first), name) if len(first) == _LINES_TO_LOOK_AT and rest else []
    if not records or any(type(record) is not dict for record in records):
        return None
    kinds: dict[str, set[type]] = {}
    for record in records:
        for key, value in record.items():
            kinds.setdefault(key, set()).add(type(value))
    types = {key: _ARROW_TYPES.get(frozenset(seen - {type(None)})) for key, seen in kinds.items()}
    if None in types.values() or len(types) * len(records) > 50 * sum(map(len, records)):
        return None
    try:
        arrow = arrow_json.read_json(
            pa.BufferReader(text.encode()),
            arrow_json.ReadOptions(use_threads=False, block_size=delimited.LONGEST_ROW),
            arrow_json.ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None  # Reading line by line takes the other kinds, and says where a fault is.
    if all(column.null_count for column in arrow.columns) and re.search(r"\n[^\S\n]*null", text):
        return None  # Some versions of Arrow take a bare null for a respondent.
    rounded = (pc.max(pc.abs(column)).as_py() or 0 for column in arrow.columns if column.type == pa.float64())
    return None if any(largest >= 2**53 for largest in rounded) else Table.of_arrow(name, arrow, "")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        last = {key: position for position, (key, _) in enumerate(pairs)}
        twice = next(key for position, (key, _) in enumerate(pairs) if last[key] != position)
        raise ValueError(f"the key {twice} is there twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def from_records(records: Sequence[Any], name: str, separator: str | None = None) -> Table:
    keys: dict[Any, Any] = {}
    for position, record in enumerate(records, 1):
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError(f"{name}, record {position}: each respondent must be an object of names and answers")
        keys.update(record)
    refuse_too_wide(name, len(keys), len(records), sum(map(len, records)))
    columns = [Stored(str(key), lambda key=key: from_values([row.get(key) for row in records])) for key in keys]
    return Table(name, columns, len(records), separator=separator)
