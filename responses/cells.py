"""One column of stored cells, and the cheap ways into and out of it.

Arrays cross between Arrow and numpy as buffers, because `pyarrow.array` and `to_numpy` import pandas where it is
installed, which takes longer than scoring a usual file.
"""

import datetime
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute

# Its functions are made at import, so a type checker cannot see them.
pc: Any = pyarrow.compute

# An Arrow array, or a numpy array of objects for a column that mixes kinds of value, as a spreadsheet's may.
Cells = Any
_FEW_ROWS = 1000
SPACES = " \t\r\n\xa0"


def is_text(cells: Cells) -> bool:
    return isinstance(cells, pa.Array) and cells.type in (pa.string(), pa.large_string())


def is_numeric(cells: Cells) -> bool:
    return isinstance(cells, pa.Array) and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def from_arrow(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def from_numpy(values: np.ndarray, null: np.ndarray | None = None) -> Any:
    content = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    valid = None if null is None else pa.py_buffer(np.packbits(~null, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, pa.py_buffer(content)])


def from_texts(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def from_values(values: Sequence[Any]) -> Cells:
    """Python values as an Arrow array if they are of one kind, so that nothing is converted into another's kind."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float}:  # As nearly all of an SPSS file or a sheet is.
        numbers = np.array(values, np.float64)
        null = np.isnan(numbers)
        null[null] = [values[row] is None for row in np.flatnonzero(null).tolist()]
        numbers[null] = 0
        return from_numpy(numbers, null)
    if kinds <= {int, float, str} and (kinds == {str} or str not in kinds):
        objects = np.array(values, dtype=object)
        null = objects == None  # noqa: E711
        objects[null] = "" if kinds == {str} else 0
        if kinds == {str}:
            buffers = from_texts(objects.tolist()).buffers()[1:]
            return pa.Array.from_buffers(pa.string(), len(null), [from_numpy(~null).buffers()[1], *buffers])
        with suppress(OverflowError):  # A whole number too large for the column's type stays as it is.
            numbers = objects.astype(np.int64 if kinds == {int} else np.float64)
            if len(kinds) < 2 or not (np.abs(numbers) >= 2**53).any():
                return from_numpy(numbers, null)
    elif len(kinds) == 1 and kinds <= {bool, datetime.date, datetime.datetime, datetime.time}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def _bits(buffer: Any, array: Any) -> np.ndarray:
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(bool)


def nulls(array: Any) -> np.ndarray | None:
    return ~_bits(array.buffers()[0], array) if array.null_count else None


def to_numpy(array: Any) -> np.ndarray:
    """A numeric or boolean array's values. Those under its nulls are arbitrary."""
    if array.type == pa.bool_():
        return _bits(array.buffers()[1], array) if len(array) else np.zeros(0, bool)
    kind = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


def widened(cells: Cells) -> Cells:
    """A narrow float is its shortest decimal: 5.7 in 32 bits is 5.7, and not 5.6999998."""
    if not isinstance(cells, pa.Array) or cells.type not in (pa.float16(), pa.float32()):
        return cells
    if cells.type == pa.float16():
        return from_numpy(to_numpy(cells).astype(str).astype(np.float64), nulls(cells))
    narrow = to_numpy(cells)
    with np.errstate(invalid="ignore"):
        whole = not ((narrow != np.rint(narrow)) & (narrow == narrow) | (np.abs(narrow) > 2**24)).any()
    return (cells if whole else cells.cast(pa.string())).cast(pa.float64())


def text_buffers(array: Any) -> tuple[np.ndarray, np.ndarray]:
    """A text array's offsets, and the bytes that they point into."""
    _, offsets, content = array.buffers()
    dtype = np.dtype(np.int32 if array.type == pa.string() else np.int64)
    starts = np.frombuffer(offsets, dtype, len(array) + 1, array.offset * dtype.itemsize)
    return starts, np.frombuffer(content or b"", np.uint8)


def text_bytes(array: Any) -> np.ndarray:
    """A text array's cells end to end."""
    offsets, content = text_buffers(array)
    return content[offsets[0] : offsets[-1]]


def take(cells: Cells, rows: np.ndarray, null: np.ndarray | None = None) -> Cells:
    """The cells at these positions, but for those that are to be `null`."""
    if not isinstance(cells, np.ndarray):
        return cells.take(from_numpy(rows, null))
    if null is None:
        return cells[rows]
    taken = np.full(len(rows), None)
    taken[~null] = cells[rows[~null]]
    return taken


def matches(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a position in `wanted` and one in `ordered` that hold the same number."""
    starts, ends = np.searchsorted(ordered, wanted), np.searchsorted(ordered, wanted, "right")
    which = np.repeat(np.arange(len(wanted)), ends - starts)
    return which, np.arange(len(which)) + (ends - np.cumsum(ends - starts))[which]


def to_list(cells: Cells) -> list[Any]:
    if isinstance(cells, np.ndarray):
        return cells.tolist()
    if pa.types.is_timestamp(cells.type) and cells.type.unit == "ns":
        try:
            cells = cells.cast(pa.timestamp("us", cells.type.tz))
        except pa.ArrowInvalid:  # Python's own times cannot hold these.
            return [text or None for text in as_text(cells).to_pylist()]
    try:
        return cells.to_pylist()
    except (OverflowError, ValueError):  # Databases end an open period at the year 9999 or at infinity.
        return [_value_or_text(cells.slice(row, 1)) for row in range(len(cells))]


def _value_or_text(cell: Any) -> Any:
    try:
        return cell[0].as_py()
    except (OverflowError, ValueError):
        return _times_as_text(cell)[0].as_py() if pa.types.is_temporal(cell.type) else " ".join(str(cell).split())


def _times_as_text(cells: Any) -> Any:
    texts = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    if getattr(cells.type, "unit", None) == "ns":  # Its last moment is a date, in 2262.
        return texts
    counts = to_numpy(cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    last, null = np.iinfo(counts.dtype).max, nulls(cells)
    for endless, word in zip((counts == last, counts <= -last), from_texts(["infinity", "-infinity"]), strict=True):
        if endless.any():
            texts = pc.if_else(from_numpy(endless, null), word, texts)
    return texts


def distinct(cells: Cells) -> tuple[list[Any], np.ndarray]:
    """A column's distinct values, and each row's position among them. A listed value may be in no row."""
    if isinstance(cells, np.ndarray) or pa.types.is_nested(cells.type) or cells.type == pa.null():
        return _distinct_objects(to_list(cells))
    if len(cells) > _FEW_ROWS and not cells.null_count and (short := _distinct_bytes(cells)):
        return short
    if not pa.types.is_dictionary(cells.type):
        try:
            cells = pc.dictionary_encode(cells)
        except pa.ArrowNotImplementedError:
            return _distinct_objects(to_list(widened(cells)))
    values, positions = to_list(widened(cells.dictionary)), to_numpy(cells.indices)
    if (null := nulls(cells.indices)) is not None:
        return [*values, None], np.where(null, np.int32(len(values)), positions)
    return values, positions


def each(cells: Cells, judge: Callable[[Any], Any], dtype: type = bool) -> np.ndarray:
    """What `judge` says of every cell. It is asked once for each distinct value."""
    values, positions = distinct(cells)
    return np.array(list(map(judge, values)), dtype)[positions]


def _distinct_bytes(cells: Any) -> tuple[list[Any], np.ndarray] | None:
    """Cells of one character, or whole numbers in a narrow range, are their own positions and need no hashing."""
    if is_text(cells):
        offsets, content = text_buffers(cells)
        if not 0 < offsets[-1] - offsets[0] <= len(cells) or (lengths := np.diff(offsets)).max() > 1:
            return None
        used = content[offsets[0] : offsets[-1]]
        low, high = int(used.min()), int(used.max())
        values = [*map(chr, range(low, high + 1))]
        if len(used) == len(cells):
            return values, used - np.uint8(low)
        return ["", *values], (content.take(offsets[:-1], mode="clip") - np.uint8(low) + 1) * lengths.astype(np.uint8)
    if pa.types.is_integer(cells.type):
        wholes = to_numpy(cells)
        low, high = int(wholes.min()), int(wholes.max())
        if high - low < 128:
            return list(range(low, high + 1)), (wholes - low).astype(np.uint8)
    return None


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row of each distinct kind, each row's position among those, and how often each comes."""
    if not matrix.size:
        return np.arange(min(len(matrix), 1)), np.zeros(len(matrix), np.intp), np.full(min(len(matrix), 1), len(matrix))
    content = pa.py_buffer(np.ascontiguousarray(matrix))
    rows = pa.Array.from_buffers(pa.binary(matrix.shape[1] * matrix.itemsize), len(matrix), [None, content])
    inverse = to_numpy(pc.dictionary_encode(rows).indices).astype(np.intp)
    counts = np.bincount(inverse)
    first = np.empty(len(counts), np.intp)
    first[inverse[::-1]] = np.arange(len(matrix))[::-1]
    return first, inverse, counts


def _distinct_objects(objects: list[Any]) -> tuple[list[Any], np.ndarray]:
    seen: dict[object, int] = {}
    values: list[Any] = []
    positions = np.empty(len(objects), np.int32)
    for row, value in enumerate(objects):
        key = value if type(value) is str else (type(value), repr(value))  # True equals 1, and a list has no hash.
        if key not in seen:
            seen[key] = len(values)
            plain = float(str(value)) if type(value) in (np.float32, np.float16) else value
            values.append(plain.item() if isinstance(plain, np.generic) else plain)
        positions[row] = seen[key]
    return values, positions


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip(SPACES)
    return value is None or (isinstance(value, float) and math.isnan(value))


def spell(value: object) -> str:
    """A value as a cell of a text file. A number has no exponent and no needless `.0`, so it reads back as itself."""
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    if isinstance(value, float):
        return np.format_float_positional(value + 0.0, trim="-")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(cells: Cells) -> Any:
    """Every cell spelt out, with no nulls."""
    if is_text(cells):
        texts = cells if cells.type == pa.string() else cells.cast(pa.string())
    elif isinstance(cells, pa.TimestampArray):
        texts = _times_as_text(cells)
    elif is_numeric(cells) and cells.type != pa.float16() and len(pc.unique(cells[: 4 * _FEW_ROWS])) > _FEW_ROWS:
        texts = cells.cast(pa.string())
        odd = pc.match_substring_regex(texts, "[en]|^-0$")
        texts = pc.replace_with_mask(texts, odd, from_texts([*map(spell, cells.filter(odd).to_pylist())]))
    else:
        values, positions = distinct(cells)
        return take(from_texts([spell(value) for value in values]), positions)
    return pc.coalesce(texts, from_texts([""])[0]) if texts.null_count else texts


def as_arrow(cells: Cells) -> Any:
    """The column with one type: one that mixes kinds becomes text."""
    if isinstance(cells, np.ndarray):
        return pa.array([None if value is None else spell(value) for value in cells], pa.string())
    return cells
