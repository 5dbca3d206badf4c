"""Frames in memory as tables. Neither pandas nor polars is imported unless the frame is theirs."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ..cells import Cells, from_arrow, from_numpy, from_values
from ..table import Stored, Table
from .json_records import from_records

NAME = "the table"
_FEW_CELLS = 200_000


def library_of(frame: object) -> str:
    """The library that a frame or column belongs to, also through a subclass, or ""."""
    return _library_of_type(type(frame))


@lru_cache(maxsize=64)
def _library_of_type(own: type) -> str:
    roots = {kind.__module__.partition(".")[0] for kind in own.__mro__}
    return next((library for library in ("pandas", "polars", "pyarrow") if library in roots), "")


def from_frame(frame: Any) -> Table:
    library, kind = library_of(frame), type(frame).__name__
    if library == "pandas" and frame.ndim == 2:
        return Table(NAME, _pandas_columns(frame), len(frame))
    if library == "polars" and hasattr(frame, "get_columns"):
        columns = [Stored(series.name, lambda series=series: _cells(series)) for series in frame.get_columns()]
        return Table(NAME, columns, len(frame))
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return Table.of_arrow(NAME, frame)
    if isinstance(frame, Mapping):
        if any(isinstance(values, str) or not hasattr(values, "__len__") for values in frame.values()):
            raise InputError("each name in a dict needs a list of answers, one for each respondent")
        lengths = {len(values) for values in frame.values()}
        if len(lengths) > 1:
            raise InputError(f"the columns differ in length, from {min(lengths)} to {max(lengths)}")
        columns = [Stored(str(name), lambda values=values: _cells(values)) for name, values in frame.items()]
        return Table(NAME, columns, max(lengths, default=0))
    if isinstance(frame, list | tuple):
        return from_records(frame, NAME)
    hint = "call .collect() on it" if kind == "LazyFrame" else "give a path, a pandas, polars or Arrow frame, or a dict"
    raise InputError(f"a {kind} is not a table with named columns: {hint}")


def _pandas_columns(frame: Any) -> list[Stored]:
    """pandas takes longer to hand over a small column than we take to score it, so the quickest way is chosen."""
    names = frame.columns.tolist()
    kinds = set(frame.dtypes.to_numpy()) if len(frame) * len(names) <= _FEW_CELLS else set()
    if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "if":
        matrix = frame.to_numpy().T
        return [Stored(str(name), partial(_cells, values)) for name, values in zip(names, matrix, strict=True)]
    if frame.columns.is_unique:
        return [Stored(str(name), lambda name=name: _cells(frame[name])) for name in names]
    return [Stored(str(name), lambda at=at: _cells(frame.iloc[:, at])) for at, name in enumerate(names)]


def _cells(values: Any) -> Cells:
    library, dtype = library_of(values), getattr(values, "dtype", None)
    if library == "pandas" and isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _cells(values.to_numpy())  # numpy would first look for attributes, which a Series is slow to deny.
    if library == "polars":
        return from_values(values.to_list()) if values.dtype.is_object() else from_arrow(values.to_arrow())
    if library == "pyarrow":
        return from_arrow(values)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8 and dtype.isnative:
        return from_numpy(np.asarray(values))
    if library == "pandas":
        if dtype != np.dtype(object):
            try:
                return from_arrow(pa.array(values))
            except (pa.ArrowException, TypeError):
                pass  # Such as categories that mix numbers and words.
        return from_values(np.where(values.isna(), np.array(None), values.astype(object)).tolist())
    return from_values(values.tolist() if isinstance(values, np.ndarray) else list(values))
