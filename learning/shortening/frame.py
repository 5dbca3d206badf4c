"""What surrounds the stops of every result in a short form: the alerts, the skip logic, and the items they need."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ...compiler.analysis.uses import inputs_behind
from ...compiler.ir.program import Ask, Input, Program
from ..drafting.skip_logic import bound_items, gate_inputs
from .target import Target


@dataclass(frozen=True, eq=False)
class Frame:
    """The results to be shortened, all of one program. A `paper` form asks everybody the same items."""

    targets: list[Target]
    paper: bool = False

    @property
    def program(self) -> Program:
        return self.targets[0].program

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
        """The items that say who is asked what, or whom a result is for, and those whose ticks are summed."""
        conditions = (condition.inputs for target in self.targets for condition in target.whom_for)
        ticked = {used.declared for target in self.targets for used in target.summed if used.tick}
        return {used for used in self.gates.union(ticked, *conditions) if used.is_item}

    @cached_property
    def shared(self) -> set[Input]:
        """The items that a result's stop cannot spare, since an alert or another result may need them."""
        uses = Counter(used for target in self.targets for used in target.result.mentions)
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
