"""The inputs of a model that was fitted elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from ...compiler.ir.program import Domain, Input, Program
from ...errors import InputError
from ...grammar import syntax
from ...grammar.source import fold
from ...responses.columns import Column
from ...rules import RulesLike
from ...study.strays import find_strays
from ...words import some
from ..sample.domains import NUMBER, Scales, codes_of, field_names, given_domains, infer_inputs

Strays = dict[str, list[float]]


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
) -> tuple[list[Input], Strays]:
    """An input for each name, and the codes that lie beyond a gap in their scales.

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

    return [one_input(name) for name in names], find_strays(sampled_items)


def stray_cautions(strays: Strays, as_blank: tuple[float, float] | None = None) -> list[str]:
    """`as_blank` has the ends of the values that the model takes for blanks."""
    low, high = as_blank or (1, 0)
    answers = {name: [f"{code:g}" for code in codes if not low <= code <= high] for name, codes in strays.items()}
    return [
        f"{name} has {', '.join(codes)} beyond a gap in its scale, and the model took that for an answer. "
        "If it means no answer, blank it and fit again."
        for name, codes in answers.items()
        if codes
    ]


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
