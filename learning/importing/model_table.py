"""A model's columns, by each of their names, and its training table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...compiler.site import parse_map
from ...errors import InputError
from ...grammar.source import fold
from ...responses.columns import Column, read_column
from ...responses.formats.reading import read_table
from ...responses.table import Table
from ...words import some


@dataclass
class ModelTable:
    """The columns, in the model's order, are `stored` in the table and `called` in the rule file.

    `own` are the model's names for them, if it has any. `given` is the user's frame or array, if the model takes that.
    """

    stored: list[str]
    called: list[str]
    table: Table | None
    own: Sequence[str] = ()
    given: Any = None

    def read(self, sources: Iterable[int], fields: str | Iterable[str]) -> dict[str, Column]:
        """Some of the columns, by what they are called."""
        if self.table is None:
            return {}
        texts = [fields] if isinstance(fields, str) else fields
        free = {fold(name.strip()) for text in texts for name in (text, *text.split(","))}
        pairs = ((self.stored[source], self.called[source]) for source in sources)
        return {new: replace(read_column(self.table, old, fold(new) not in free), name=new) for old, new in pairs}

    @property
    def narrow(self) -> set[int]:
        """A model that is given 32-bit numbers sees, and scales, those."""
        rows = self.given
        kinds = () if rows is None else rows.dtypes if hasattr(rows, "iloc") else [rows.dtype] * rows.shape[1]
        return {at for at, kind in enumerate(kinds) if kind == np.float32}

    def as_frame(self, columns: Sequence[Any]) -> Any:
        try:
            import pandas  # pyright: ignore[reportMissingImports]
        except ImportError:
            raise InputError("this model was fitted on a data frame: install pandas, so that it can predict") from None
        return pandas.DataFrame(dict(zip(self.own or self.stored, columns, strict=True)))


def columns_of(steps: Sequence[Any]) -> tuple[list[str], int | None]:
    """The names and the number of the columns that a pipeline's steps take, as far as they say."""
    first = next((step for step in steps if hasattr(step, "n_features_in_")), None)
    return [str(name) for name in getattr(first, "feature_names_in_", ())], getattr(first, "n_features_in_", None)


def model_table(own: list[str], count: int | None, X: Any, names: Sequence[str] | None, map: Any) -> ModelTable:
    if names is not None and own and list(names) != own:
        raise InputError(f"the model has its own names ({some(own)}): to change them, use map")
    rows = X.toarray() if hasattr(X, "toarray") else X
    unnamed = isinstance(rows, np.ndarray) or (isinstance(rows, list | tuple) and X and not isinstance(X[0], dict))
    if X is None or unnamed or (hasattr(X, "iloc") and not any(isinstance(name, str) for name in X)):
        rows = None if X is None else np.asarray(rows, dtype=None if isinstance(rows, np.ndarray) else object)
        width = count if rows is None else rows.shape[-1]
        stored = list(names or own or [f"x{position}" for position in range(width or 0)])
        if rows is not None and (rows.ndim != 2 or len(stored) != width):
            raise InputError(f"X must have a row for each respondent and {len(stored)} columns")
        table = None if rows is None else read_table({name: rows[:, at] for at, name in enumerate(stored)})
    else:
        table = read_table(X)
        # LightGBM writes a space in a name as an underscore.
        spelt = {name.replace(" ", "_"): name for name in table.names} | {name: name for name in table.names}
        stored = [spelt.get(name, name) for name in own] or list(names or table.names)
    if count is not None and len(stored) != count:
        raise InputError(
            f"the model takes {count} unnamed columns, but {len(stored)} are given: list its own, in order, in --names"
        )
    given = X if isinstance(X, np.ndarray) else frame_of(X, stored)
    return ModelTable(stored, renamed(stored, map, X), table, own, given)


def frame_of(X: Any, names: list[str]) -> Any:
    """Those columns in that order, if `X` is a data frame that has them."""
    if not hasattr(X, "iloc") or not set(names) <= set(X):
        return None
    return X if not names or names == list(X) else X[names]


def renamed(names: Sequence[str], map: Any, data: Any = None) -> list[str]:
    """With `--map NAME=COLUMN`, the model's COLUMN is called NAME in the file. So it is by the data's site file."""
    new = {fold(column): name for name, columns in parse_map(map).items() for column in columns}
    for column in new.keys() - {fold(name) for name in names}:
        raise InputError(f"--map names the column {column}, which the model does not have: it has {some(names)}")
    at_site = data.options.columns if isinstance(data, Table) else {}
    new = {fold(column): name for name, columns in at_site.items() for column in columns} | new
    return [new.get(fold(name), name) for name in names]
