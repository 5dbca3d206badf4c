"""Holding a total's outcome to what its subscales' outcomes allow.

Each stops on its own sum, so two low subscales could otherwise stand beside a total that they cannot reach. Their
outcomes rest on more answers than the total's stop does, so where they differ from it they are more often right.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....grammar import syntax
from ...drafting.declarations import literal, plus
from ..form.summands import KeyedItem
from ..form.target import Target
from ..search.problem import Array


def held_total(total: Target, scales: Sequence[Target]) -> HeldTotal | None:
    """None unless the total is in bands, and has subscales that can rule one of those out."""
    if total.bands is None:
        return None
    if any(sorted(runs(part[total.bands])[1]) != sorted(set(part)) for part in total.parts):
        return None
    subscales, left = [], {each.input: (each.codes, each.points) for each in total.summands}
    for scale in sorted(scales, key=lambda each: -len(each.summed)):
        own = {each.input: (each.codes, each.points) for each in scale.summands if each.input.is_item}
        inside = len(own) == len(scale.summed) < len(total.summed) and own.items() <= left.items()
        if inside and scale.bands is not None and not scale.conditions:
            subscales.append(scale)
            left = {item: key for item, key in left.items() if item not in scale.summed}
    highest_least = sum(ranges(each)[:, 0].max() for each in subscales)
    lowest_most = sum(ranges(each)[:, 1].min() for each in subscales) + sum(points[-1] for _, points in left.values())
    rules_out = total.bands[highest_least] != total.bands[0] or total.bands[lowest_most] != total.bands[-1]
    return HeldTotal(total, subscales) if rules_out else None


def runs(bands: Array) -> tuple[list[int], list[int]]:
    """Where each run of one outcome starts, and that outcome."""
    starts = np.flatnonzero(np.diff(bands, prepend=-1))
    return starts.tolist(), bands[starts].tolist()


def ranges(scale: Target) -> Array:
    """Each outcome's least and most points. One that no sum gives has them all."""
    assert scale.bands is not None
    sums = (np.flatnonzero(scale.bands == outcome) for outcome in range(len(scale.outcomes)))
    return np.array([each[[0, -1]] if len(each) else [0, len(scale.bands) - 1] for each in sums])


def written_sum(summands: Sequence[KeyedItem], points: int) -> syntax.Number:
    return literal(float(sum(each.written()[1] for each in summands) + int(points) * summands[0].unit))


def outcome_table(
    names: Sequence[syntax.Name], scale: Target, rows: Sequence[Sequence[syntax.Number]]
) -> list[syntax.Statement]:
    """A table by a scale's results, with a row for each of its outcomes."""
    keys = tuple(syntax.Name(member.name) for member in scale.members)
    lines: list[syntax.Statement] = [syntax.Table("LET", tuple(map(syntax.Worded, names)), keys, above=("",))]
    for places, row in zip(scale.parts.T, rows, strict=True):
        outcomes = (member.outcomes[at] for member, at in zip(scale.members, places, strict=True))
        values = (syntax.Label(each) if isinstance(each, str) else literal(each) for each in outcomes)
        lines.append(syntax.Row(tuple(syntax.Key("=", (value,)) for value in values), tuple(row)))
    return lines


@dataclass(frozen=True, eq=False)
class HeldTotal:
    total: Target
    subscales: list[Target]

    def bounds(self, namer: Callable[[str], str], given: Mapping[Target, syntax.Name]) -> list[syntax.Statement]:
        """Defines the total's `lower` and `upper`. A subscale that blanks leave open may be anything."""
        lines, ends, rest = [], ([], []), self.total.summands
        for scale in self.subscales:
            own = [each for each in rest if each.input in scale.summed]
            rest = [each for each in rest if each not in own]
            names = [syntax.Name(namer(f"{end}_{scale.name}")) for end in ("lower", "upper")]
            lines += outcome_table(names, scale, [[written_sum(own, end) for end in row] for row in ranges(scale)])
            for terms, name, widest in zip(ends, names, extremes(own), strict=True):
                terms.append(syntax.Conditional((given[scale],), (name, widest)))
        for terms, widest in zip(ends, extremes(rest), strict=True) if rest else ():
            terms.append(widest)
        comment = ("", "The least and the most that the sum can be, by the outcomes of its subscales.")
        lines.append(syntax.Define("LET", syntax.Name(namer("lower")), plus(ends[0]), above=comment))
        return [*lines, syntax.Define("LET", syntax.Name(namer("upper")), plus(ends[1]))]

    def decision(
        self,
        heading: syntax.Decide,
        rules: Sequence[syntax.Rule],
        outcome_at: Array,
        band: syntax.Name,
        namer: Callable[[str], str],
    ) -> list[syntax.Statement]:
        """`rules` now give the number of a `band`, and the DECIDE the nearest one between the bounds."""
        assert self.total.bands is not None
        starts, outcomes = runs(outcome_at[self.total.bands])
        values = [heading.outcomes[outcome] for outcome in outcomes]
        numbers = tuple(syntax.number(values.index(rule.outcome)) for rule in rules)
        conditions = tuple(rule.condition for rule in rules[:-1] if rule.condition)
        own = syntax.Conditional(conditions, numbers) if conditions else numbers[0]
        comment = ("", f"The band that {heading.name.text} has by its own items, counted from 0 at the lowest sums.")
        lines: list[syntax.Statement] = [syntax.Define("LET", band, own, above=comment), heading]
        for at in reversed(range(1, len(starts))):
            cut = written_sum(self.total.summands, starts[at])
            must, can = (syntax.Compare(syntax.Name(namer(end)), ">=", cut) for end in ("lower", "upper"))
            reaches = syntax.any_of(must, syntax.all_of(can, syntax.Compare(band, ">=", syntax.number(at))))
            lines.append(syntax.Rule(reaches, values[at], at < len(starts) - 1))
        return [*lines, syntax.Rule(None, values[0], True)]


def extremes(summands: Sequence[KeyedItem]) -> list[syntax.Number]:
    return [written_sum(summands, 0), written_sum(summands, sum(each.points[-1] for each in summands))]
