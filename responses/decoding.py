"""Stored cells to an input's codes, by the same reader as generated code uses.

Numbers that are plainly within the domain pass in bulk. Every other cell is put to the reader, once for each
distinct value.
"""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..compiler.ir.program import Domain
from ..compiler.site import Reader
from ..runtime.decoding import INVALID, decode
from ..targets.numpy.column_runtime import Bits, Given, narrowest, pack, unpack
from .cells import SPACES, distinct, is_numeric, nulls, spell, take, to_numpy, widened
from .formats.spellings import read_respelt
from .long.merging import merge
from .numbers import measurements, unanswered, with_point
from .table import Records, Stored, Table

_CACHED_ROWS = 1 << 16
_MOST_READ_SINGLY = 2000
_VALUES_KEPT = 1000


def decode_column(column: Stored, table: Table, domain: Domain, reader: Reader) -> tuple[Given, Counter[str]]:
    """The column as the scorer takes it, and how often each invalid value comes."""
    if column.records is not None:
        each, bad = decode_records(records := column.records(), table, domain, reader)
        merged, causes = merge(records, each, reader.listed[""])
        return merged, bad + causes
    cells, count = widened(column.cells) if domain.kind == "real" else column.cells, len(table)
    dtype = np.dtype(float) if domain.kind == "real" else narrowest(domain.low, domain.high)
    declared = unanswered(column, table)
    read = partial(read_value, column, table, domain, reader)
    numeric = is_numeric(cells)
    if reader.bounds and (numeric or domain.size > _MOST_READ_SINGLY):
        if numeric:
            numbers, null = to_numpy(cells), nulls(cells)
        else:
            numbers, null = measurements(column, table, plain=domain.kind != "real"), None
        codes, answered, doubtful = _in_bulk(numbers, reader, dtype, nan_is_blank=numeric)
        if null is not None:
            present = pack(~null)
            answered, doubtful = answered & present, doubtful & present
        if not doubtful.any() and declared is None:
            return Given(codes, answered, doubtful), Counter()
        rows = np.flatnonzero(unpack(doubtful, count))
        codes, is_answered, is_invalid = codes.astype(dtype), unpack(answered, count), np.zeros(count, bool)
        codes[rows], is_answered[rows], is_invalid[rows] = _by_value(take(cells, rows), read, dtype)
    else:
        codes, is_answered, is_invalid = _by_value(cells, read, dtype)
    if declared is not None:
        is_answered, is_invalid = is_answered & ~declared, is_invalid & ~declared
    bad = tally(take(cells, np.flatnonzero(is_invalid))) if is_invalid.any() else Counter[str]()
    return Given(codes, pack(is_answered), pack(is_invalid)), bad


def decode_alike(columns: Sequence[Stored], table: Table, domain: Domain, reader: Reader) -> list[Given] | None:
    """Short columns of numbers that share a reader, read end to end as one. None unless every cell is valid."""
    if any(column.records or unanswered(column, table) is not None for column in columns):
        return None
    cells = [column.cells for column in columns]
    if not all(map(is_numeric, cells)) or len({own.type for own in cells}) > 1:
        return None
    shape = len(columns), len(table)
    joined = Table(table.name, [Stored.of("", pa.concat_arrays(cells))], shape[0] * shape[1])
    (codes, answered, invalid), _ = decode_column(joined.columns[0], joined, domain, reader)
    if invalid.any():
        return None
    answered = pack(unpack(answered, len(joined)).reshape(shape))
    return list(map(Given, codes.reshape(shape), answered, np.zeros(answered.shape, np.uint8)))


def read_value(column: Stored, table: Table, domain: Domain, reader: Reader, value: Any) -> Any:
    """The code of one of a column's values, None if it is no answer, or INVALID."""
    code = decode(reader, with_point(value, table))
    if code is INVALID and isinstance(value, str) and table.separator is not None:
        code = read_respelt(reader, value, table)
        if code is INVALID:  # As pasted from a page, with a line break or a hard space between its words.
            code = decode(reader, " ".join(value.split()) or value)
    if code is not INVALID or not isinstance(value, Hashable):
        return code
    if domain.kind == "options" and value in column.value_labels:
        return decode(reader, column.value_labels[value])
    if isinstance(value, str) and value in column.weights and not any(domain.labels):
        return decode(reader, column.weights[value])
    return code


def decode_records(records: Records, table: Table, domain: Domain, reader: Reader) -> tuple[Given, Counter[str]]:
    """Each of the rows that a long table has for an input."""
    return decode_column(records.column, replace(table, length=len(records.owners)), domain, reader)


def _in_bulk(numbers: np.ndarray, reader: Reader, dtype: np.dtype, nan_is_blank: bool) -> tuple[np.ndarray, Bits, Bits]:
    """The codes, the rows whose number is within the reader's bounds, and the rows that need a closer look."""
    assert reader.bounds is not None
    low, high, whole = reader.bounds
    holes = [code for code, answer in reader.listed.items() if not isinstance(code, str) and answer != code]
    holes = [code for code in holes if low <= code <= high]
    if not whole and numbers.dtype.kind != "f" and len(numbers):  # Ages, say, compare faster as bytes than as doubles.
        narrow = narrowest(int(numbers.min()), int(numbers.max()))
        dtype = narrow if narrow.itemsize < 8 else dtype
    codes = np.empty(len(numbers), dtype) if whole else numbers.astype(dtype, copy=False)
    is_any_number = -low == high == sys.float_info.max
    answered, doubtful = np.zeros((2, (len(numbers) + 7) // 8), np.uint8)
    for start in range(0, len(numbers), _CACHED_ROWS):
        part, own = numbers[start : start + _CACHED_ROWS], codes[start : start + _CACHED_ROWS]
        span = slice(start // 8, (start + _CACHED_ROWS) // 8)
        if whole:
            with np.errstate(invalid="ignore"):
                np.copyto(own, part, casting="unsafe")
        if part.dtype.kind != "f" and not holes and _all_within(part, low, high):
            answered[span] = 0xFF
            continue
        valid = np.isfinite(own) if is_any_number else (own >= low) & (own <= high)
        if whole:
            valid &= own == part
        for hole in holes:
            valid &= own != hole
        answered[span] = pack(valid)
        if not valid.all():
            doubtful[span] = pack((part == part) > valid if nan_is_blank else ~valid)
    return codes, answered, doubtful


def _all_within(wholes: np.ndarray, low: float, high: float) -> bool:
    if low == 0 and high <= np.iinfo(wholes.dtype).max:  # Seen as unsigned, a negative number is a huge one.
        return int(wholes.view(f"u{wholes.itemsize}").max()) <= high
    return low <= int(wholes.min()) and int(wholes.max()) <= high


def _by_value(cells: Any, read: Callable[[Any], Any], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values, positions = distinct(cells)
    found = [read(value) for value in values]
    states = [1 if code is None else 2 if code is INVALID else 0 for code in found]
    codes = np.array([0 if state else code for code, state in zip(found, states, strict=True)], dtype)
    if not any(states):
        return codes.take(positions), np.ones(len(positions), bool), np.zeros(len(positions), bool)
    positions = positions.astype(np.intp)
    state = np.array(states, np.int8).take(positions)
    return codes.take(positions), state == 0, state == 2


def tally(cells: Any) -> Counter[str]:
    values, positions = distinct(cells)
    counts = Counter[str]()
    for value, count in zip(values, np.bincount(positions).tolist(), strict=False):
        counts[spell(value).strip(SPACES)] += count
    return +counts


def commonest(counts: Counter[str]) -> Counter[str]:
    """Counts that do not grow with a file, though each of its rows has another value."""
    return Counter(dict(counts.most_common(_VALUES_KEPT))) if len(counts) > 2 * _VALUES_KEPT else counts
