"""Scoring a frame in memory, and giving the same kind of frame back."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from ...compiler.ir.program import Program
from ...errors import DataWarning
from ...targets.numpy.column_runtime import Result, unpack
from ..cells import from_numpy, to_list
from ..formats.memory import library_of
from ..formats.reading import read_table
from ..options import checked_for
from .results import as_array, kept_columns, only, result_names, score_results, with_results

_FEW_ROWS = 50_000


def score_frame(program: Program, frame: Any, **given: Any) -> Any:
    """The frame's rows and columns, then the results and `status`. A path gives an Arrow table.

    The options `given` are the `DataOptions`, `prefix` and `why`.
    """
    library = library_of(frame)
    if library == "polars" and hasattr(frame, "collect"):
        return score_frame(program, frame.collect(), **given).lazy()
    options = checked_for(program, given, also=("prefix", "why"))
    prefix, why = options.pop("prefix", None), options.pop("why", False)
    table = read_table(frame, **options)
    results, decoder = score_results(program, table, why)
    for doubt in decoder.doubts():
        warnings.warn(doubt.message, DataWarning, stacklevel=3)
    kept = kept_columns(table, options.get("keep"))
    table, rows = only(table, kept), table.kept if table.left_out else None
    if table.long and library:
        frame = _as_frame(table.to_arrow(), library)
    elif kept and library == "pandas":
        frame = frame.iloc[:, kept]
    elif kept and library:
        frame = frame[:, kept] if library == "polars" else frame.select(kept)
    names = result_names(results, table.names, prefix)
    alerts = {alert.name for alert in program.alerts}
    if library == "pandas":
        added = {names[name]: _for_pandas(result, name in alerts) for name, result in results.items()}
        return _with_columns(frame.copy(deep=False) if rows is None else frame.take(rows), added)
    if library == "polars":
        added = [_for_polars(names[name], result, name in alerts) for name, result in results.items()]
        return (frame if rows is None else frame[rows]).with_columns(added)
    if isinstance(frame, pa.Table | pa.RecordBatch):
        scored = frame if rows is None else frame.take(from_numpy(rows))
        for name, result in results.items():
            scored = scored.append_column(names[name], as_array(result, name in alerts))
        return scored
    scored = with_results(table, results, names, alerts)
    if not isinstance(frame, Mapping | list | tuple):
        return scored.to_arrow()
    columns = {column.name: to_list(column.cells) for column in scored.columns}
    if isinstance(frame, Mapping):
        return columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _as_frame(arrow: Any, library: str) -> Any:
    if library == "polars":
        import polars as pl

        return pl.from_arrow(arrow)
    return arrow.to_pandas() if library == "pandas" else arrow


def _with_columns(frame: Any, added: Mapping[str, Any]) -> Any:
    """Changes a pandas frame in place."""
    import pandas as pd

    for name, values in added.items():
        # pandas copies a bare array, which for a long one costs more than wrapping it.
        column = pd.Series(values, frame.index, copy=False) if len(values) > _FEW_ROWS else values
        frame.insert(frame.shape[1], name, column, allow_duplicates=frame.flags.allows_duplicate_labels)
    return frame


def _for_pandas(result: Result, is_flag: bool) -> Any:
    import pandas as pd

    values, known, labels = result
    null = unpack(~known, len(values))
    if labels is not None:
        return pd.Categorical.from_codes(values | -null.view(np.int8), dtype=_categories(labels), validate=False)
    if is_flag:
        return pd.arrays.BooleanArray(values.view(bool), null)
    if values.dtype.kind == "i":
        return pd.arrays.IntegerArray(values.astype(np.int64), null)
    values[null] = np.nan
    return values


@lru_cache(maxsize=64)
def _categories(labels: tuple[str, ...]) -> Any:
    import pandas as pd

    return pd.CategoricalDtype(list(labels))


def _for_polars(name: str, result: Result, is_flag: bool) -> Any:
    import polars as pl

    array = as_array(result, is_flag)
    if result.labels is None:
        return pl.Series(name, array)
    return pl.Series(name, result.labels, pl.Enum(result.labels)).gather(pl.Series(array.indices).cast(pl.UInt32))
