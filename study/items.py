"""A scale's items as numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.ir.program import Domain, Formula, Input, Program, Trait
from ..errors import InputError
from ..responses.columns import read_items, refuse_miscoded_items, side_by_side
from ..responses.formats.reading import read_table
from ..responses.matching import select_columns
from ..responses.notes import Note
from ..responses.options import DataOptions, refuse_unused_options
from ..responses.table import Table
from .design import Design, refuse_empty, sampled_rows
from .groups import split_choice
from .strays import refuse_strays, stray_text
from .truth import pick_result

if TYPE_CHECKING:
    from ..compiler.analysis.sums import Sum
    from ..rules import RulesLike
    from .study import Study


@dataclass
class KeyedSum:
    """The `points` that each row's answers add to a total, in a column for each of `items`."""

    items: list[str]
    points: np.ndarray
    constant: float = 0
    reversed: list[str] = field(default_factory=list)

    @cached_property
    def complete(self) -> np.ndarray:
        return ~np.isnan(self.points.sum(axis=1))


@dataclass
class ScaleAnswers:
    """`lowest` has each item's lowest answer. Invalid answers are NaN in `values`, and counted in `invalid`."""

    names: list[str]
    values: np.ndarray
    lowest: np.ndarray
    sums: dict[str, KeyedSum]
    notes: list[Note]
    invalid: int = 0
    program: Program | None = None

    @property
    def reversed(self) -> list[str]:
        return [name for name in self.names if any(name in total.reversed for total in self.sums.values())]


def read_scale(
    data: Any,
    items: str | Sequence[str],
    scale: str | None,
    instrument: RulesLike | None,
    result: str | None,
    group: str | None,
    weight: str | None,
    cluster: str | None,
    options: DataOptions,
) -> tuple[Table, Design, ScaleAnswers]:
    """The sampled rows, with their `items`, or an instrument's, or those of its `result`. `group` is read too."""
    program = None
    if instrument is not None:
        from ..rules import as_rules  # Loading the compiler is a fifth of the time that a small table takes.

        program = as_rules(instrument).program
    table, design, left_out = sampled_rows(read_table(data, inputs_of=program, **options), weight, cluster)
    grouped = [*design.columns, *([] if group is None else [split_choice(table, group)[0]])]
    refuse_empty(table)
    if program:
        if items or scale:
            raise InputError("--instrument gives the items and their scale: leave out --items and --scale")
        refuse_unused_options(table, [program], grouped)
        return table, design, _instrument_answers(table, program, result, left_out)
    if not items or result:
        raise InputError("name the items with --items, or a rule file that declares them with --instrument")
    names = select_columns(table, items)
    refuse_unused_options(table, columns=names + grouped)
    values = item_matrix(table, names, scale)
    lowest = np.full(len(names), parse_scale(scale)[0] if scale else np.fmin.reduce(values, axis=None))
    return table, design, ScaleAnswers(names, values, lowest, {"total": KeyedSum(names, values)}, left_out)


def _instrument_answers(table: Table, program: Program, result: str | None, notes: list[Note]) -> ScaleAnswers:
    from ..compiler.analysis.sums import Sums
    from .study import Study

    wanted = pick_result(program, result).mentions if result else program.declared
    inputs = [item for item in scale_items(program) if item in wanted]
    if not inputs:
        raise InputError("the rule file given as --instrument has no items with numbers for answers")
    totals = {
        score.name: total
        for score, total in Sums(program).scales()
        if is_scale(total) and all(one in wanted or one.declared in wanted for one in total.inputs)
    }
    # A total may also take points from fields, from ticks, and from items whose answers are words.
    study = Study.read(table, program, {*inputs, *(one for total in totals.values() for one in total.inputs)})
    names, values = [item.name for item in inputs], study.values(inputs)
    sums, notes = {name: keyed_sum(total, study) for name, total in totals.items()}, [*notes, *study.answers.notes]
    for trait in program.traits:
        own = [item for item in inputs if any(item is one.input for one in trait.items)]
        summed = any(total.items == [item.name for item in own] for total in sums.values())
        if len(own) == len(trait.items) > 1 and not summed:
            sums[trait.name if sums or len(program.traits) > 1 else "total"] = trait_sum(trait, own, study)
    lowest = np.array([item.domain.low for item in inputs])
    invalid = int(study.answers.invalid[:, [not one.tick for one in study.answers.inputs]].sum())
    if not sums and any(isinstance(one, Formula) and one not in program.alerts for one in program.results):
        notes = [*notes, Note("No score of the rule file is a sum of these items: a total here is their plain sum.")]
        sums["plain sum"] = KeyedSum(names, values)
    return ScaleAnswers(names, values, lowest, sums or {"total": KeyedSum(names, values)}, notes, invalid, program)


def is_scale(total: Sum) -> bool:
    """Whether a sum scores a scale, by whole points or with one weight for all, and is not a fitted model."""
    whole = all(points.denominator == 1 for summand in total.summands for points in summand.samples)
    spans = {max(summand.samples) - min(summand.samples) for summand in total.summands}
    return len(total.summands) > 1 and (whole or len(spans) == 1)


def keyed_sum(total: Sum, study: Study) -> KeyedSum:
    points = study.values(total.inputs)
    for summand, column in zip(total.summands, points.T, strict=True):
        codes = sorted(summand.table or np.unique(column[~np.isnan(column)]).tolist())
        keyed = [float(summand.points(code)) for code in codes]
        if keyed != codes:
            column[:] = np.interp(column, codes, keyed)
    turned = [summand.input.name for summand in total.summands if summand.reversed]
    return KeyedSum([one.name for one in total.inputs], points, float(total.constant), turned)


def trait_sum(trait: Trait, items: list[Input], study: Study) -> KeyedSum:
    """The plain sum of a trait's items, with those turned round whose slope is negative."""
    points, falling = study.values(items), {one.input for one in trait.items if one.slope < 0}
    for item, column in zip(items, points.T, strict=True):
        if item in falling:
            column[:] = item.domain.low + item.domain.high - column
    return KeyedSum([item.name for item in items], points, reversed=[item.name for item in items if item in falling])


def scale_items(program: Program) -> list[Input]:
    """The items that make up a file's scale: all with numbers for answers, but for any that is only asked."""
    scored = set[Input]().union(*(definition.mentions for definition in program.definitions))
    only_asked = {item for ask in program.asks for item in ask.items} - scored
    return [
        one
        for one in program.declared
        if one.is_item and one.domain.kind != "options" and not one.choices and one not in only_asked
    ]


def item_matrix(table: Table, names: Sequence[str], scale: str | None = None) -> np.ndarray:
    """A row a respondent, NaN for missing. A value outside `scale`, or else a stray code, is refused."""
    columns = read_items(table, names)
    values = side_by_side(columns, table)
    if scale is None:
        refuse_strays(columns, table.options.missing, one_scale=True)
        return values
    low, high = parse_scale(scale)
    if low.is_integer() and high.is_integer():
        refuse_miscoded_items(columns, dict.fromkeys(names, Domain("whole", int(low), int(high))))
    outside = (np.unique(column[(column < low) | (column > high)]).tolist() for column in values.T)
    if strays := {name: codes for name, codes in zip(names, outside, strict=True) if codes}:
        raise InputError(stray_text(strays, f"outside {scale}", columns, table.options.missing))
    return values


def parse_scale(scale: str) -> tuple[float, float]:
    ends = re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*\.\.\s*(-?\d+(?:\.\d+)?)\s*", scale)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise InputError(f"--scale takes a rising range such as 0..3, not {scale}")
    return float(ends[1]), float(ends[2])
