"""The inputs of a model that was fitted elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from ...compiler.ir.program import Domain, Input, Program
from ...compiler.site import parse_map
from ...errors import InputError
from ...grammar import syntax
from ...grammar.source import fold
from ...responses.columns import Column, read_column
from ...responses.formats.reading import read_table
from ...responses.table import Table
from ...rules import RulesLike
from ...study.strays import find_strays
from ...words import some
from ..sample.domains import NUMBER, Scales, codes_of, field_names, given_domains, infer_inputs
from ..trees.nodes import TreeNode
from .libraries.pipelines import layers


class ModelOptions(TypedDict, total=False):
    """The keywords of `from_model`."""

    domains: Scales
    fields: str | Iterable[str]
    names: Sequence[str] | None
    classes: Sequence[Any] | None
    probabilities: bool
    blank: float | None
    map: Any
    instrument: RulesLike | None
    result: str
    title: str | None


def imported_inputs(
    names: Sequence[str],
    columns: Mapping[str, Column],
    listed: Mapping[str, Domain],
    domains: Scales,
    fields: str | Iterable[str],
    instrument: Program | None,
) -> tuple[list[Input], list[str]]:
    """An input for each name, and warnings.

    A domain is the first that there is of: the instrument's, the one given, the categories that the model has `listed`,
    the one that its training column suggests, and NUMBER.
    """
    free = field_names(fields, names)
    declared = {fold(one.name): one for one in instrument.declared} if instrument else {}
    if instrument and names and not any(fold(name) in declared for name in names):
        raise InputError(
            f"none of the model's inputs ({some(names, 5)}) is in the instrument "
            f"({some([one.name for one in instrument.declared], 5)}): match them with --map NAME=COLUMN"
        )
    open_names = [name for name in names if fold(name) not in declared]
    worded = {name for name, domain in listed.items() if domain.kind == "options"}
    items = [name for name in open_names if name not in free and name not in worded]
    known = {**listed, **given_domains(domains, items, [name for name in open_names if name in free or name in worded])}
    sampled = [columns[name] for name in open_names if name in columns and name not in known]
    sampled_items = [column for column in sampled if column.name not in free]
    inferred = infer_inputs(sampled_items, [column for column in sampled if column.name in free], check=False)
    found = {one.name: one for one in inferred}

    def one_input(name: str) -> Input:
        if fold(name) in declared:
            return declared[fold(name)]
        wording = columns[name].wording if name in columns else None
        domain = known.get(name) or (found[name].domain if name in found else NUMBER)
        return Input(name, domain, wording, name not in free, syntax.NOWHERE)

    warnings = [
        f"{name} has {', '.join(f'{code:g}' for code in codes)} beyond a gap in its scale, and the model took that "
        "for an answer. If it means no answer, blank it and fit again."
        for name, codes in find_strays(sampled_items).items()
    ]
    return [one_input(name) for name in names], warnings


def cut_outside_domain(root: TreeNode, inputs: Sequence[Input]) -> set[Input]:
    return {
        inputs[node.feature]
        for node in root.walk()
        for region, _ in node.branches
        if region.codes is None and not region.no_values and region.fitted(inputs[node.feature].domain).no_values
    }


def check_coding(
    cut_outside: set[Input], inputs: Sequence[Input], columns: Mapping[str, Column], instrument: Program | None
) -> list[str]:
    """Look for signs that the model was fitted on other codes than its inputs declare, such as 1 to 4 for 0 to 3.

    Against an instrument that is an error. A domain that the caller chose may be narrow on purpose, so it is a warning.
    """
    beyond = cut_outside | {
        one for one in inputs if one.name in columns and np.isinf(codes_of(columns[one.name], one)).any()
    }
    names = [one.name for one in inputs if one in beyond]
    if instrument and (declared := [one.name for one in instrument.declared if one in beyond]):
        raise InputError(
            f"the model or its table has values of {some(declared, 5)} outside the instrument's scale: fit it on "
            "answers coded as the instrument codes them, with codes for no answer left out"
        )
    return [f"The model was fitted on values of {some(names, 5)} that these rules take as invalid."] if names else []


def renamed(names: Sequence[str], map: Any, data: Any = None) -> list[str]:
    """With `--map NAME=COLUMN`, the model's COLUMN is called NAME in the file. So it is by the data's site file."""
    new = {fold(column): name for name, columns in parse_map(map).items() for column in columns}
    for column in new.keys() - {fold(name) for name in names}:
        raise InputError(f"--map names the column {column}, which the model does not have: it has {some(names)}")
    at_site = data.options.columns if isinstance(data, Table) else {}
    new = {fold(column): name for name, columns in at_site.items() for column in columns} | new
    return [new.get(fold(name), name) for name in names]


def training_columns(
    table: Table | None, stored: Sequence[str], names: Sequence[str], fields: str | Iterable[str] = ()
) -> dict[str, Column]:
    """The columns called `stored` in the table, under their `names` in the file."""
    if table is None:
        return {}
    free = {
        fold(name.strip())
        for text in ([fields] if isinstance(fields, str) else fields)
        for name in (text, *text.split(","))
    }
    return {
        name: replace(read_column(table, old, item=fold(name) not in free), name=name)
        for old, name in zip(stored, names, strict=True)
    }


def model_columns(model: Any, X: Any, names: Sequence[str] | None = None) -> tuple[list[str], Table | None]:
    """The names of a model's inputs in its own order, and the training table if there is one."""
    steps, _, last = layers(model)
    first = next((step for step in [*steps, last] if hasattr(step, "n_features_in_")), model)
    fitted = [str(name) for name in getattr(first, "feature_names_in_", ())]
    count = getattr(first, "n_features_in_", None)
    if hasattr(X, "toarray"):
        X = X.toarray()
    unnamed = isinstance(X, np.ndarray) or (isinstance(X, list | tuple) and X and not isinstance(X[0], dict))
    if hasattr(X, "iloc") and not any(isinstance(name, str) for name in X):
        unnamed = True
    if names is not None and fitted and list(names) != fitted:
        raise InputError(f"the model has its own names ({some(fitted)}): to change them, use map")
    if X is None or unnamed:
        rows = None if X is None else np.asarray(X, dtype=None if isinstance(X, np.ndarray) else object)
        width = count if rows is None else rows.shape[-1]
        stored = list(names or fitted or [f"x{position}" for position in range(width or 0)])
        if rows is not None and (rows.ndim != 2 or len(stored) != width):
            raise InputError(f"X must have a row for each respondent and {len(stored)} columns")
        table = None if rows is None else read_table({name: rows[:, at] for at, name in enumerate(stored)})
    else:
        table = read_table(X)
        # LightGBM writes a space in a name as an underscore.
        spelt = {name.replace(" ", "_"): name for name in table.names} | {name: name for name in table.names}
        stored = [spelt.get(name, name) for name in fitted] or list(names or table.names)
    if count is not None and len(stored) != count:
        raise InputError(
            f"the model takes {count} unnamed columns, but {len(stored)} are given: list its own, in order, in --names"
        )
    return stored, table
