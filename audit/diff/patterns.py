"""Every possible answer to an input, sorted into the few classes that two files can tell apart."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ...compiler.analysis.intervals import Interval, Number, split
from ...compiler.analysis.trials import some_codes
from ...compiler.ir.ops import OPS
from ...compiler.ir.program import Input
from ...compiler.ir.terms import Term, reachable
from ...compiler.site import make_reader
from ...runtime.decoding import INVALID, decode
from .ticks import AS_TICKED, NEVER_LISTED, spellings

MOST_VALUES = 2_000
_FEW_CELLS = 12


class Tier(IntEnum):
    """How ordinary an answer is. IRREGULAR is an invalid one, or a text or code that the files read differently."""

    COMPLETE = 0
    BLANK = 1
    IRREGULAR = 2


class Decoded(NamedTuple):
    code: int | float | None
    invalid: bool = False


@dataclass(frozen=True)
class AnswerCell:
    """A class of answers, one of which is `answer`. `readings` has what the old and the new file make of that one."""

    answer: object
    readings: tuple[Decoded, Decoded]
    tier: Tier
    size: int = 1
    span: Interval | None = None

    @property
    def cost(self) -> int:
        """A witness is the plainer the fewer irregular answers it has, then blanks, then answers new to one file."""
        return 10 ** (4 * self.tier) if self.tier or any(reading.code is None for reading in self.readings) else 0


@dataclass
class Axis:
    """One input. It is `dense` if arithmetic uses more of its values than can each have a class."""

    name: str
    inputs: tuple[Input | None, Input | None]
    cells: list[AnswerCell]
    dense: bool
    cuts: Container[Number] = ()

    @property
    def shared(self) -> Input | None:
        """The input, unless the two files read it differently."""
        old, new = self.inputs
        return None if old and new and old is not new else old or new

    @property
    def is_real(self) -> bool:
        return any(given and given.domain.kind == "real" for given in self.inputs)

    def size(self, furthest: Tier) -> int:
        return sum(cell.size for cell in self.cells if cell.tier <= furthest)

    def cells_near_cuts(self) -> list[AnswerCell]:
        """All the valid classes if they are few, and otherwise those at or beside a constant that is compared."""
        valid = [cell for cell in self.cells if cell.tier == Tier.COMPLETE]
        near = [cell for cell in valid if cell.span and any(cell.span.low + by in self.cuts for by in (-1, 0, 1))]
        return valid if len(valid) <= _FEW_CELLS else near

    def trial_answers(self) -> list[object]:
        """Valid answers from the lowest to the highest: one of each class, and more where a class is wide."""
        answers = [cell.answer for cell in self.cells if cell.tier == Tier.COMPLETE]
        domains = [given.domain for given in self.inputs if given]
        if any(domain.kind == "options" or domain.tick_any for domain in domains):
            return answers
        return sorted({*answers, *some_codes(domains[0])})  # pyright: ignore[reportArgumentType]


def _spans(inputs: list[Input], cuts: set[Number], each_value: bool) -> Iterator[Interval]:
    domains = [given.domain for given in inputs if given.domain.kind != "options"]
    if not domains:
        return
    for domain in domains:
        cuts |= {domain.low, domain.high, *domain.holes, *(domain.codes or ())}
        cuts |= {code for code, _ in domain.missing if not isinstance(code, str)}
        cuts |= set(domain.values() if each_value and domain.size <= MOST_VALUES else ())
    whole = all(domain.kind == "whole" for domain in domains)
    yield from split(min(domain.low for domain in domains), max(domain.high for domain in domains), whole, cuts)


def _tick_cells(inputs: list[Input]) -> list[AnswerCell]:
    """Those of a choice, or of its item. Where the files read the item differently, each spelling is there to try."""

    def cell(answer: object, reading: Decoded, tier: Tier = Tier.COMPLETE) -> AnswerCell:
        return AnswerCell(answer, (reading, reading), tier)

    if inputs[0].tick:
        return [cell(ticked, Decoded(ticked)) for ticked in (0, 1)]
    cells = [cell(AS_TICKED, Decoded(0)), cell(None, Decoded(None), Tier.BLANK)]
    if inputs[0] is not inputs[-1]:
        stored = dict.fromkeys(each for given in inputs for each in (*spellings(given), given.domain.low) if each != "")
        cells += [cell(each, Decoded(0)) for each in stored]
    return [*cells, cell(NEVER_LISTED, Decoded(None, True), Tier.IRREGULAR)]


def _axis(name: str, pair: tuple[Input | None, Input | None], cuts: set[Number], computed: bool) -> Axis:
    inputs = [given for given in pair if given]
    if any(given.tick or given.choices for given in inputs):
        return Axis(name, pair, _tick_cells(inputs), dense=False)
    readers = [make_reader((given or inputs[0]).domain, name) for given in pair]
    is_mixed = len({given.domain.kind for given in inputs}) > 1

    def read(answer: object) -> tuple[Decoded, Decoded]:
        old, new = (Decoded(None, True) if x is INVALID else Decoded(x) for x in [decode(r, answer) for r in readers])
        return old, new

    cells = []
    for span in _spans(inputs, set(cuts), computed or is_mixed):
        size = 1 if span.low_open else int(span.high - span.low) + 1
        cells.append(AnswerCell(span.sample, read(span.sample), Tier.COMPLETE, size, span))
        if is_mixed and span.low_open and span.sample == int(span.sample):  # A fraction suits only one of the files.
            fraction = (span.sample + min(span.high, span.sample + 1)) / 2
            cells.append(AnswerCell(fraction, read(fraction), Tier.COMPLETE, size, span))
    options = [label for given in inputs if given.domain.kind == "options" for label in given.domain.labels]
    cells += {read(option): AnswerCell(option, read(option), Tier.COMPLETE) for option in options}.values()
    cells = [cell for cell in cells if any(reading.code is not None for reading in cell.readings)]
    cells.append(AnswerCell(None, read(None), Tier.BLANK))

    beyond = max(given.domain.high for given in inputs) + 1
    texts = [label for given in inputs for label in given.domain.labels if label]
    listed = [stored for reader in readers for stored in reader.listed]
    seen = {cell.readings for cell in cells}
    for answer in [
        beyond if math.isfinite(beyond) and not options else NEVER_LISTED,
        NEVER_LISTED,
        *texts,
        *listed,
        False,
        True,
    ]:
        readings = read(answer)
        is_plain_value = readings[0] == readings[1] and readings[0].code is not None and readers[0] == readers[1]
        if readings not in seen and not is_plain_value:
            seen.add(readings)
            cells.append(AnswerCell(answer, readings, Tier.IRREGULAR))
    dense = computed and any(given.domain.size > MOST_VALUES for given in inputs)
    return Axis(name, pair, sorted(cells, key=lambda cell: cell.cost), dense, cuts)


def make_axes(inputs: dict[str, tuple[Input | None, Input | None]], roots: Iterable[Term]) -> list[Axis]:
    """In the order in which the terms first use them, which keeps a tree's diagram small."""
    cuts, computed, order = defaultdict[str, set[Number]](set), set[str](), dict[str, None]()
    roots = list(roots)
    computed.update(root.value.name for root in roots if root.op == "given")
    for term in reachable(roots):
        for position, argument in enumerate(term.args):
            if argument.op != "given":
                continue
            name = argument.value.name
            order |= dict.fromkeys([argument.value.declared.name, name])
            if term.op == "compare" and term.args[1].constant:
                cuts[name].add(term.args[1].value)
            elif OPS[term.op].family == "table":
                starts = term.value.starts
                cuts[name].update(starts[position % len(starts)])
            else:
                computed.add(name)
    return [_axis(name, inputs[name], cuts[name], name in computed) for name in order | dict.fromkeys(inputs)]
