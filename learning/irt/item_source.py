"""Where a trait's items come from, and the rest of the file that they stand in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...compiler.ir.program import Domain, Input, Program, Trait
from ...compiler.traits import MAX_CATEGORIES
from ...errors import InputError
from ...grammar import syntax
from ...grammar.limits import INPUTS
from ...grammar.source import fold
from ...responses.table import Table
from ...rules import Rules
from ...study.study import Study
from ...words import some
from ..drafting.declarations import refuse_collisions
from ..drafting.question_limits import alert_items, asked_first, longest_interview
from ..drafting.rule_file import Draft, assemble, defined_names
from ..sample.domains import given_domains
from ..sample.study_inputs import choose, read_study, reading_notes, select_inputs
from .estimation import FEWEST_ITEMS, ItemNote
from .filled_answers import needed_fills, without_fills, without_recorded_fills
from .likelihood import Floats, Integers


@dataclass
class ItemSource:
    """An item that `program` declares keeps its declaration. When `extending`, so does all else in that file."""

    program: Program | None
    extending: bool
    scale: str | Sequence[str] | None
    notes: list[ItemNote] = field(default_factory=list)
    study: Study | None = None

    def __post_init__(self) -> None:
        self.declared = {fold(given.name): given for given in (self.program.declared if self.program else ())}

    def from_table(self, table: Table, wanted: Sequence[str]) -> tuple[list[Input], Integers]:
        """The items, and each row's categories with -1 for no answer. An OTHERWISE value is no answer to fit."""
        own = [given.name for given in self.declared.values() if given.is_item and not given.choices]
        if not wanted and not own:
            raise InputError("name the items' columns with --items, such as --items Q1..Q29")
        names = select_inputs(table, self.program, wanted) if wanted else own
        if not 0 < len(names) <= INPUTS:
            raise InputError(f"--items names {len(names):,} columns, and a rule file can have 1 to {INPUTS:,}")
        study, inputs = read_study(table, self.program, names, scale=self.scale)
        if ticked := [item.name for item in inputs if item.choices]:
            raise InputError(f"{some(ticked, 5)} takes several ticks, so it has no ordered answers: leave it out")
        self.take_study(study)
        new = [item for item in inputs if fold(item.name) not in self.declared]
        ordered = given_domains(self.scale or None, [item.name for item in new])
        if unordered := [item.name for item in new if item.domain.kind == "options" and item.name not in ordered]:
            raise InputError(
                f'the answers to {some(unordered, 5)} are text: give their order, as in --scale "LOW, HIGH"'
            )
        answers = without_recorded_fills(self.program, study.recorded) if self.program else study.recorded
        codes = dict(zip(answers.names, answers.values.T, strict=True))
        # A blank column has no domain to infer. Any will do, as the fit drops it and says so.
        blank = [item for item in new if np.isnan(codes[item.name]).all()]
        inputs = [replace(item, domain=Domain("whole", 0, 1)) if item in blank else item for item in inputs]
        if wide := [item.name for item in inputs if item.domain.size > MAX_CATEGORIES]:
            advice = "leave them out, or give their range with --scale"
            raise InputError(f"an item needs a few ordered whole-number answers, unlike {some(wide, 5)}: {advice}")
        return inputs, np.column_stack([categories_of(item, codes[item.name]) for item in inputs])

    def modelled(self, items: Sequence[Input]) -> list[int]:
        """The places of the items that a trait can have."""
        filled = needed_fills(self.program, [item.name for item in items], self.extending) if self.program else []
        cause = "other lines need the OTHERWISE value, which a trait would take for an answer"
        if filled and len(items) - len(filled) < FEWEST_ITEMS:
            remedy = "use --instrument in place of --extend" if self.extending else "add items"
            raise InputError(f"too few items are left without {some(filled, 5)}, where {cause}: {remedy}")
        self.notes += [ItemNote(name, "dropped", f"dropped: {cause}") for name in filled]
        return [at for at, item in enumerate(items) if item.name not in filled]

    def take_study(self, study: Study) -> None:
        self.study = study
        doubts = [ItemNote("", "data", text) for text in reading_notes(study)]
        self.notes += [doubt for doubt in doubts if doubt not in self.notes]

    def published(self, table: Table | None, plain: list[Input]) -> list[Input]:
        """A parameter table says how many answers an item has, but not their codes."""
        new = [item for item in plain if fold(item.name) not in self.declared]
        domains = given_domains(self.scale or None, [item.name for item in new])
        if unknown := [item.name for item in new if item.name not in domains]:
            if table is not None:
                domains |= {item.name: item.domain for item in self.from_table(table, unknown)[0]}
            else:
                message = "a table does not say how answers are coded: they start at 0 here, which --scale can change"
                self.notes.append(ItemNote("", "codes", message))
        new = [replace(item, domain=domains.get(item.name, item.domain)) for item in new]
        by_name = self.declared | {fold(item.name): item for item in new}
        return [by_name[fold(item.name)] for item in plain]

    def names(self, trait: Trait) -> list[str]:
        """What a new result may not be called."""
        inputs = {fold(item.input.name): item.input.name for item in trait.items}
        if not self.program:
            return list(inputs.values())
        inputs |= {key: given.name for key, given in self.declared.items()}
        return [*inputs.values(), *(defined.name for defined in self.program.definitions if self.extending)]

    def warn_if_no_shorter(self, trait: Trait) -> None:
        """ASK lines, alerts and an extended file's other results get their answers, whatever the stopping rule says."""
        if not self.program or not trait.criterion:
            return
        names, messages = [item.input.name for item in trait.items], []
        first = asked_first(self.program, names)
        others = dict.fromkeys([*(name for name in first if name not in names), *alert_items(self.program)])
        if others and trait.until_asked is not None:
            messages.append(f"alerts or skip logic may ask {some(list(others), 5)} beyond --max-questions")
        if self.extending and (shared := [one.name for one in self.program.inputs if one.name in names]):
            messages.append(
                f"the rest of the file still asks {some(shared, 5)}; --instrument would keep only its alerts"
            )
        elif first:
            messages.append(f"{some(first, 5)} keep their ASK lines, so the test starts, and can stop, only after them")
        self.notes += [ItemNote("", "asked", message) for message in messages]

    def refuse_longer(self, trait: Trait, rules: Rules) -> None:
        """No WHEN can read a trait, so ASK lines cannot wait on its stopping rule."""
        if not self.program or self.extending or trait.until_asked is None:
            return
        first = asked_first(self.program, [item.input.name for item in trait.items])
        # Gates that exclude one another may still fit.
        if len(first) > trait.until_asked and (longest := longest_interview(rules)) > trait.until_asked:
            raise InputError(
                f"--max-questions {trait.until_asked} cannot hold: {some(first, 5)} keep the instrument's ASK lines, "
                f"which come before the test, so up to {longest} questions are asked. Raise the limit, name fewer "
                "--items, or calibrate with a copy of the instrument that lacks those lines"
            )

    def rules(self, trait: Trait, title: str | None, added: list[syntax.Statement]) -> Rules:
        refuse_collisions(self.names(trait), defined_names(added), "--name")
        inputs = [item.input for item in trait.items]
        names = [item.name for item in inputs]
        rules = assemble(Draft(added, names), inputs, title, (), self.program, self.extending)
        return rules if self.extending else without_fills(rules, names)


def parse_groups(groups: str | Sequence[str] | Mapping[str, str | Sequence[str]], items: list[Input]) -> dict[str, str]:
    """Each grouped item's group, from texts such as `mood=Q1..Q9`."""
    texts = [groups] if isinstance(groups, str) else groups
    pairs = list(texts.items()) if isinstance(texts, Mapping) else [text.partition("=")[::2] for text in texts]
    chosen: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for name, members in pairs:
        if not name.strip() or not members:
            raise InputError(f"--group takes NAME=ITEMS, such as mood=Q1..Q9, not {name}")
        name = spelling.setdefault(fold(name.strip()), name.strip())
        for item in choose([item.name for item in items], members, "--items"):
            if chosen.setdefault(item, name) != name:
                raise InputError(f"{item} is in the groups {chosen[item]} and {name}: a bifactor model allows one")
    for name, size in Counter(chosen.values()).items():
        if size < 3:
            raise InputError(f"the group {name} has only {size} of the 3 items that a group factor needs")
    if len(spelling) == 1 and len(chosen) == len(items):
        raise InputError("one group of all the items cannot be told from the trait: add groups, or use --model graded")
    return chosen


def categories_of(item: Input, codes: Floats) -> Integers:
    return np.where(np.isnan(codes), -1, np.searchsorted(sorted(item.domain.values()), codes)).astype(np.int8)
