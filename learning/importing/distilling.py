"""A small tree that imitates any fitted model, with how often it agrees on rows that it did not see."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...responses.matching import find_column
from ...responses.table import Table
from ...rules import RulesLike
from ...study.design import read_design
from ..drafting.rule_file import load_instrument, outcomes_of
from ..sample.dataset import read_dataset
from ..sample.domains import Scales, field_names
from ..training import Training, train
from .libraries.pipelines import layers
from .model_table import columns_of, model_table


def distill(
    model: Any,
    X: Any,
    *,
    max_depth: int | None = None,
    max_questions: int | None = None,
    min_leaf: int | None = None,
    holdout: float = 0.3,
    seed: int = 0,
    weight: str | None = None,
    cluster: str | None = None,
    domains: Scales = None,
    fields: str | Iterable[str] = (),
    names: Sequence[str] | None = None,
    map: Any = None,
    instrument: RulesLike | None = None,
    result: str = "outcome",
    title: str | None = None,
) -> Training:
    """Fit CART, four deep by default, to the model's predictions for the complete rows of `X`."""
    steps, _, last = layers(model)
    kind = type(last).__name__
    if not hasattr(model, "predict") or X is None:
        raise InputError("distilling needs a fitted model and rows to ask it about: give them with --data")
    table = model_table(*columns_of([*steps, last, model]), X, names, map)
    called, columns = table.called, table.read(range(len(table.called)), fields)
    cells = {name: column.values if column.labels is None else column.texts() for name, column in columns.items()}
    complete = ~np.any([column.missing for column in columns.values()], axis=0)
    design_cells = {} if table.table is None else _design_cells(table.table, weight, cluster, called)
    label, classes = f"the predictions of a {kind}", outcomes_of(model)
    labels = np.full(len(complete), None, dtype=object)
    rows = [cells[name][complete] for name in called]
    labels[complete] = _predictions(model, table.as_frame(rows) if table.own else np.column_stack(rows))
    free = field_names(fields, called)
    program = load_instrument(instrument)
    free |= {one.name for one in program.declared if not one.is_item and one.name in called} if program else set()
    dataset = read_dataset(
        {**cells, **design_cells, label: labels.tolist()},
        weight=weight,
        cluster=cluster,
        items=[name for name in called if name not in free],
        fields=[name for name in called if name in free],
        label=label,
        task="number" if classes is None else "classes",
        scale=domains,
        instrument=instrument,
        result=result,
    )
    depth = max_depth or (4 if max_questions is None else None)
    return train(
        replace(dataset, measure="agreement"),
        max_depth=depth,
        max_questions=max_questions,
        min_leaf=min_leaf,
        cp=0.0,
        holdout=holdout,
        seed=seed,
        title=title or f"Tree distilled from a {kind}",
    )


def _design_cells(table: Table, weight: str | None, cluster: str | None, inputs: Sequence[str]) -> dict[str, Any]:
    """The columns of --weight and --cluster, as they are stored."""
    names = read_design(table, weight, cluster).columns
    return {name: find_column(table, name).cells for name in names if name not in inputs}


def _predictions(model: Any, rows: Any) -> list[Any]:
    try:
        predicted = np.asarray(model.predict(rows))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"the model cannot predict from these rows: {str(error).splitlines()[0]}") from None
    if predicted.size != len(rows):
        raise InputError("the model has several outputs: distill one at a time")
    return predicted.ravel().tolist()
