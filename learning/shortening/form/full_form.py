"""The results to be shortened, and what surrounds their stops: alerts, skip logic, and the items that those need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....compiler.analysis.uses import definitions_used, gate_inputs, inputs_behind
from ....compiler.ir.program import Ask, Input, Program
from ....errors import InputError
from ....rules import Rules
from ....study.bands import parse_bands
from ....study.truth import pick_result
from ....words import listed, some
from ...drafting.skip_logic import bound_items
from ...sample.study_inputs import number_behind
from ..search.trade import Trade
from .linked import Follower, followers_among, scales_of
from .target import Target, find_target


@dataclass(frozen=True, eq=False)
class FullForm:
    """The results to be shortened, all of one program. A `paper` form asks everybody the same items.

    The results of an `exact` form are the full form's, so they agree with each other however they stop.
    """

    targets: list[Target]
    paper: bool = False
    exact: bool = False

    @property
    def program(self) -> Program:
        return self.targets[0].program

    @cached_property
    def followers(self) -> list[Follower]:
        return [] if self.exact else followers_among(self.targets)

    @cached_property
    def followers_items(self) -> set[Input]:
        return {used.declared for each in self.followers for used in each.inputs if used.declared.is_item}

    @cached_property
    def scales(self) -> list[Target]:
        """What gets stops or an estimate of its own."""
        following = [each.target for each in self.followers]
        return self.targets if self.exact else scales_of([each for each in self.targets if each not in following])

    @cached_property
    def inputs(self) -> list[Input]:
        """All that the short form might read."""
        return inputs_behind(self.program, [*(target.result for target in self.targets), *self.program.alerts])

    @cached_property
    def alert_items(self) -> list[Input]:
        return [used for used in inputs_behind(self.program, self.program.alerts) if used.is_item]

    @cached_property
    def bound(self) -> dict[Input, Ask]:
        return bound_items(self.program, self.inputs)

    @cached_property
    def gates(self) -> set[Input]:
        return gate_inputs(self.program, self.inputs)

    @cached_property
    def deciding(self) -> set[Input]:
        """The items that say who is asked what, or whom a result is for; summed ticks; and what followers read."""
        conditions = (condition.inputs for scale in self.scales for condition in scale.whom_for)
        ticked = {used.declared for target in self.targets for used in target.summed if used.tick}
        return {used for used in self.gates.union(ticked, self.followers_items, *conditions) if used.is_item}

    @cached_property
    def shared(self) -> set[Input]:
        """The items that a result's stop cannot spare, since an alert or another result may need them."""
        uses = Counter(used for scale in self.scales for used in scale.mentions)
        return {used for used in self.inputs if used.is_item and uses[used] > 1}.union(self.alert_items)

    @cached_property
    def staged(self) -> bool:
        """Whether ASK lines must know of the stops. They come before all rules, and would otherwise ask everything."""
        return not self.paper and bool(self.bound.keys() - self.deciding - self.shared)

    @cached_property
    def first(self) -> set[Input]:
        """The items that are asked before any stop, of everybody whom skip logic lets through."""
        return self.deciding | (self.shared if self.staged else self.shared.intersection(self.bound))

    @cached_property
    def required(self) -> list[Input]:
        """The items that somebody may be asked, however early the results stop."""
        return [used for used in self.inputs if used in self.first or used in self.alert_items]

    def why_not_shorter(self) -> str:
        alerts = [each.name for each in self.program.alerts if sum(used.is_item for used in each.mentions) > 1]
        if alerts:
            return f", since every alert is kept whole, and several items decide {some(alerts)}"
        return f", since {self.what_is_required}" if self.required else ""

    @property
    def what_is_required(self) -> str:
        needing = ["alerts", "skip logic", *(each.target.name for each in self.followers if each.inputs)]
        return f"{listed(needing)} need {some([item.name for item in self.required])}"

    def shares_of(self, trade: Trade) -> list[int]:
        """The longest interview, dealt out by the results' sizes. Each one's share includes the required items."""
        required = set(self.required)
        sizes = np.array([sum(used.is_item and used not in required for used in each.summed) for each in self.scales])
        shares = np.array([required.isdisjoint(each.summed) for each in self.scales], dtype=int)
        least = len(required) + shares.sum()
        most = len(required.union(used for target in self.scales for used in target.summed if used.is_item))
        if trade.limit < least:
            cause = self.what_is_required if required else "each result needs a question"
            raise InputError(f"{'--fixed' if trade.fixed else '--max-questions'} must be at least {least}: {cause}")
        if trade.fixed and trade.limit > most:
            raise InputError(f"--fixed can be at most {most}, the number of items")
        for _ in range(min(trade.limit - len(required), sizes.sum()) - shares.sum()):
            shares[((shares + 0.5) / np.maximum(sizes, 1e-9)).argmin()] += 1
        return (shares + len(required)).tolist()

    @property
    def hintable(self) -> bool:
        """Each result must be bands of its own items, in points of 1, which nothing keeps from anybody."""
        summed = [used for scale in self.scales for target in scale.members for used in target.summed]
        plain = all(
            each.bands is not None and not each.conditions and each.summands[0].unit == 1 and each.can_hand_over
            for each in self.scales
        )
        return plain and not self.bound and len(set(summed)) == len(summed) and all(used.is_item for used in summed)


def read_form(
    rules: Rules, results: list[str], label: str | None, bands: str | Sequence[str | float] | None, trade: Trade
) -> tuple[FullForm, list[str]]:
    """The results to be shortened, and what the file should say of them."""
    names = list(dict.fromkeys(pick_result(rules.program, name).name for name in results or [None]))
    if len(names) > 1 and (label is not None or bands is not None):
        raise InputError(f"--{'bands' if label is None else 'label'} is for one --result, and {some(names)} are named")
    notes, cut = [], None if bands is None else parse_bands(bands)
    if cut is not None:
        names = [number_behind(rules.program, pick_result(rules.program, names[0])).name]
    targets = [find_target(rules, name, cut, label is not None) for name in names]
    form = FullForm(targets, bool(trade.fixed), trade.exact)
    program = form.program
    if cut is not None:
        notes.append(f"The full form's {form.targets[0].name} is its {names[0]}, cut as {cut}.")
    for target in form.targets:
        if not target.outcomes and label is None and set(trade.given) != {"fixed"}:
            raise InputError(
                f"{target.name} is a number, and stopping early needs outcomes to settle: cut it with --bands "
                "low,10,high, aim at a diagnosis with --label, or estimate it from N items with --fixed N alone"
            )
        if target.result in definitions_used(ask.when for ask in form.bound.values() if ask.when):
            raise InputError(f"skip logic depends on {target.result.name}, so that cannot be shortened")
        traits = {item.input for trait in program.traits for item in trait.items}
        if trade.exact and target.bands is None and traits & target.result.mentions:
            raise InputError(
                f"no answers make a trait certain, so --exact cannot shorten {target.name}: use --max-error"
            )
    kept = [target.name for target in form.targets]
    if dropped := [each.name for each in program.results if each.name not in kept and each not in program.alerts]:
        notes.append(f"The short form does not give {some(dropped)}.")
    if trade.exact:
        notes.append("It stops only when no further answer could change the result.")
    return form, notes
