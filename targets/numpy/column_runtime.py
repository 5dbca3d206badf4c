"""What the code printed by columns.py calls. A truth is one packed bit a row, so one word serves 64 respondents."""

import math
import operator
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from ...compiler.ir.ops import COMPARE

Bits = np.ndarray
_CACHED_BYTES = 1 << 18


class Given(NamedTuple):
    """One input's column. `codes` are arbitrary where it is not answered."""

    codes: np.ndarray
    answered: Bits
    invalid: Bits


class Result(NamedTuple):
    """One result's column. With `labels` the values are positions among them; they are arbitrary where not `known`."""

    values: np.ndarray
    known: Bits
    labels: tuple[str, ...] | None


def pack(marks: np.ndarray) -> Bits:
    """In Arrow's order, so that a result's `known` serves as its validity bitmap."""
    return np.packbits(marks, axis=-1, bitorder="little")


def unpack(bits: Bits | int, count: int) -> np.ndarray:
    return np.unpackbits(as_bytes(bits, count), count=count, bitorder="little").view(bool)


def as_number(bits: Bits) -> int | list[int]:
    """Each row of bits as one whole number. On a few respondents, its & and | take a fifth of the time of numpy's."""
    if bits.ndim > 1:
        return [int.from_bytes(row, "little") for row in bits]
    return int.from_bytes(bits, "little")


def as_bytes(bits: Bits | int, count: int) -> Bits:
    if isinstance(bits, int):
        return np.frombuffer((bits & (1 << count) - 1).to_bytes((count + 7) // 8, "little"), np.uint8)
    return bits


def whole_column(values: Any, dtype: np.dtype, count: int) -> np.ndarray:
    values = np.asarray(values, dtype)
    return values if values.ndim else np.broadcast_to(values, count)


@lru_cache(maxsize=1024)
def narrowest(low: float, high: float) -> np.dtype:
    size = next((size for size in (1, 2, 4) if max(-low, high) < 1 << (8 * size - 1)), 8)
    return np.dtype(f"i{size}")


@lru_cache(maxsize=1024)
def _bounds(dtype: np.dtype, relation: str, limits: tuple[float, ...]) -> np.ndarray:
    """The limits, in the codes' own type if that changes no comparison."""
    bounds = np.array(limits)
    if dtype.kind == "i" and relation != "=":
        bounds = np.floor(bounds) if relation == ">" else np.ceil(bounds)
    with np.errstate(invalid="ignore"):
        narrow = bounds.astype(dtype)
    return narrow if (narrow == bounds).all() else bounds


def thresholds(codes: np.ndarray, relation: str, limits: tuple[float, ...]) -> Bits:
    """A row of bits for each limit. `relation` is >, >= or =. All are tested while a run of codes is in the cache."""
    bounds = _bounds(codes.dtype, relation, limits)
    if len(codes) * len(limits) <= _CACHED_BYTES:
        return pack(np.asarray(COMPARE[relation](codes, bounds[:, None])))
    found = np.empty((len(limits), (len(codes) + 7) // 8), np.uint8)
    run = _CACHED_BYTES // codes.itemsize
    some = max(1, 2 * _CACHED_BYTES // max(1, min(run, len(codes))))
    for start in range(0, len(codes), run):
        for first in range(0, len(bounds), some):
            marks: Any = COMPARE[relation](codes[start : start + run], bounds[first : first + some, None])
            found[first : first + some, start // 8 : (start + run) // 8] = pack(marks)
    return found


def select(marks: np.ndarray, then: Any, otherwise: Any, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        return np.where(marks, then, otherwise).astype(dtype, copy=False)
    # Without a branch a row this is ten times as fast, and wrapping round on the way does no harm.
    if np.ndim(otherwise) == 0 and otherwise == 0:
        return np.multiply(then, marks.view(np.int8), dtype=dtype, casting="unsafe")
    chosen = np.subtract(then, otherwise, dtype=dtype, casting="unsafe") * marks.view(np.int8)
    return np.add(chosen, otherwise, out=chosen, dtype=dtype, casting="unsafe")


def spread(values: Sequence[float], rows: Sequence[Bits], count: int, dtype: np.dtype, first: bool) -> np.ndarray:
    """Each value at its rows, built a bit plane at a time. Where rows overlap, the `first` wins or bits are united."""
    if first:
        rows, left = list(rows), ~rows[0]
        for position in range(1, len(rows)):
            rows[position] = rows[position] & left
            left ^= rows[position]
    direct = dtype.kind == "i" and min(values) >= 0
    codes = [int(value) for value in values] if direct else range(len(values))
    merged = np.zeros(count, dtype if direct else narrowest(0, len(values)))
    for bit in range(max(codes).bit_length()):
        if plane := [own for own, code in zip(rows, codes, strict=True) if code >> bit & 1]:
            merged |= unpack(reduce(operator.or_, plane), count).view(np.int8) * merged.dtype.type(1 << bit)
    return merged if direct else np.array(values, dtype).take(merged)


def look_up(table: np.ndarray, subject: np.ndarray, low: int) -> np.ndarray:
    return table.take(np.subtract(subject, low, dtype=np.intp))


def blanked(codes: np.ndarray, known: Bits, count: int) -> np.ndarray:
    return np.where(unpack(known, count), codes, math.nan)
