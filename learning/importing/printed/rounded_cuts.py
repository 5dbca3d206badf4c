"""What a print's digits say of each cut. An answer so near a rounded cut that its side is unknown gets no result."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ....compiler.ir.program import Input
from ....grammar import syntax
from ....responses.columns import Column
from ...drafting.declarations import comment, free_name
from ...drafting.rule_file import Draft
from ...trees.nodes import ANYTHING, Region, TreeNode, after
from ...trees.tree_rules import condition
from ..libraries.fitted import furthest_narrowed_to
from .lines import Line, Print, read_number

# An input's cuts are exact if each has this many digits fewer than the print would have shown.
_SPARE_DIGITS = 3
_WHOLE_DIGITS = 16  # No cut has more.
_HALF = Decimal("0.5")


class Cut(NamedTuple):
    """Answers go right from `first` on, except that those in `doubts` may go either way."""

    first: float
    doubts: Sequence[Region] = ()

    def sure_of(self, answer: float) -> "Cut":
        sides = (Region(high=answer), Region(low=after(answer)))
        return Cut(self.first, [doubt.meet(side) for doubt in self.doubts for side in sides])


def read_cuts(printed: Print, inputs: Mapping[str, Input], columns: Mapping[str, Column]) -> dict[int, Cut]:
    """The cut of each fork on a number, by the number of its first branch's line. Inputs have the print's names."""
    forks = [line.children[0] for line in printed.lines if line.children and line.children[0].is_cut]
    written = {line.number: Decimal(repr(read_number(line.values[0], line))) for line in forks}
    places = {line.number: min(_last_place(printed, line), _WHOLE_DIGITS) for line in forks}
    # Each program cuts whole answers at one of them, or halfway between two.
    halves = {at: cut % _HALF == 0 and places[at] < 0 for at, cut in written.items()}
    cuts = {}
    for name, given in inputs.items():
        own = [line for line in forks if line.name == name]
        seen = np.unique(columns[name].values[~columns[name].missing]) if name in columns else None
        seems_whole = len(forks) > 2 and all(halves.values()) if seen is None else not (seen % 1).any()
        in_halves = all(halves[line.number] for line in own)
        whole = in_halves and (given.domain.kind != "real" or seems_whole)
        short = all(_exponent(written[line.number].normalize()) >= places[line.number] + _SPARE_DIGITS for line in own)
        short |= printed.digits >= 17  # Those give the very double.
        for line in own:
            cut, unit = written[line.number], 0 if whole or short else Decimal(10) ** places[line.number]
            if printed.program == "export_text" and not (whole and abs(cut) < 2**22):
                cuts[line.number] = _in_32_bits(cut, unit)
            else:
                cuts[line.number] = _in_64_bits(cut, unit, line.operator in ("<=", ">"), seen)
            if in_halves and cut and cut % 1 == 0:  # An answer that is this very number is a sign of whole answers too.
                cuts[line.number] = cuts[line.number].sure_of(float(cut))
    return cuts


def _exponent(number: Decimal) -> int:
    return int(number.as_tuple().exponent)


def _last_place(printed: Print, line: Line) -> int:
    """The power of ten that a cut was rounded to. Only `export_text` writes the zeros at its end."""
    cut = Decimal(line.values[0].strip())
    if printed.program == "export_text":
        return _exponent(cut)
    if printed.program == "partykit":
        return min(_exponent(cut), -5)
    if printed.program == "Weka":
        return min(_exponent(cut), -6 if line.operator in ("<=", ">") else -2)  # Only J48 writes those two.
    return cut.adjusted() + 1 - printed.digits


def _around(cut: Decimal, unit: Decimal | int) -> Region:
    """A little more than rounds to the cut, so that its ends are in no doubt themselves."""
    reach = unit * Decimal("0.6")
    return Region(float(cut - reach), after(float(cut + reach)))


def _in_64_bits(cut: Decimal, unit: Decimal | int, goes_left: bool, seen: np.ndarray | None) -> Cut:
    """The programs that send the cut itself left take it from the training data, which then has its digits."""
    doubt = _around(cut, unit) if unit else None
    if doubt and goes_left and seen is not None and len(near := seen[doubt.holds(seen)]) == 1:
        return Cut(after(float(near[0])))
    return Cut(after(float(cut)) if goes_left else float(cut), [doubt] if doubt else [])


def _in_32_bits(cut: Decimal, unit: Decimal | int) -> Cut:
    """scikit-learn rounds an answer to 32 bits, and cuts halfway between two such numbers."""

    def first_above(threshold: Decimal) -> float:
        single = np.float32(float(threshold))
        single = np.nextafter(single, np.float32(-np.inf)) if float(single) > float(threshold) else single
        return after(furthest_narrowed_to(single, np.inf))

    if unit < float(np.spacing(np.float32(abs(float(cut))))) / 100:  # Only one such cut has these digits.
        return Cut(first_above(cut + unit))
    around = _around(cut, unit)
    low, high = first_above(cut - unit * _HALF), first_above(cut + unit * _HALF)
    return Cut(after(float(cut)), [Region(min(low, around.low), max(high, around.high))])


def withhold_in_doubt(
    draft: Draft, root: TreeNode, cuts: Mapping[TreeNode, Cut], inputs: Sequence[Input], taken: Iterable[str]
) -> list[str]:
    """Has the draft's DECIDE give nothing to whoever reaches a fork with an answer in doubt. Gives those inputs."""
    cases, doubtful, pending = [], set[int](), [(root, dict[int, Region]())]
    while pending:
        node, path = pending.pop()
        if not node.branches:
            continue
        domain, so_far = inputs[node.feature].domain, path.get(node.feature, ANYTHING)
        doubts = cuts[node].doubts if node in cuts else ()
        for doubt in doubts if doubts and len({each.value for each in node.walk() if not each.branches}) > 1 else ():
            cases.append({**path, node.feature: so_far.meet(doubt).fitted(domain)})
            doubtful |= {node.feature} if not cases[-1][node.feature].no_values else set()
        pending += [
            (child, {**path, node.feature: so_far.meet(region).fitted(domain)}) for region, child in node.branches[::-1]
        ]
    cases = [case for case in cases if not any(region.no_values for region in case.values())]
    if not cases:
        return []
    decide, names = draft.statements[0], [*taken, *(each.name for each in inputs)]
    assert isinstance(decide, syntax.Decide)
    names.append(decide.name.text)
    labels = (label for each in inputs for label in each.domain.labels if label)
    outcomes = (each.text for each in decide.outcomes if not isinstance(each, syntax.Number))
    name = syntax.Name(free_name("near_cut", [*names, *labels, *outcomes]))
    always = syntax.Compare(syntax.number(0), "=", syntax.number(0))
    near = syntax.any_of(*(condition(case, inputs, names) or always for case in cases))
    about = comment("The print has rounded its cuts, so it does not say which way these answers go.")
    draft.statements.insert(0, syntax.Define("LET", name, near, above=("", *about)))
    decide.only_if = syntax.Not(name)
    draft.used += [inputs[position].name for case in cases for position in case]
    return [inputs[position].name for position in sorted(doubtful)]
