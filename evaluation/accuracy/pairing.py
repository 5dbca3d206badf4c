"""How a result is held against a truth: class with class, number with number, or number with condition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np

from ...compiler.analysis.sums import Sums
from ...compiler.ir.ops import COMPARE
from ...compiler.ir.program import Decision, Definition, Program
from ...errors import InputError
from ...grammar.source import fold
from ...responses.answers import Answers
from ...responses.notes import Note
from ...responses.scoring.results import score_answers
from ...study.answers import as_scored, values_of
from ...study.truth import (
    MOST_NUMBERED_CLASSES,
    NO_YES,
    WITHOUT_CONDITION,
    Truth,
    classes_of,
    find_class,
    labels_of,
    merge_classes,
)
from ...words import number_text, quoted, some

PLAIN_ANSWERS = {"no": 0, "false": 0, "0": 0, "negative": 0, "yes": 1, "true": 1, "1": 1, "positive": 1}


@dataclass
class Pairing:
    """`truth` holds the classes of both sides, and `places` has the class of each of the result's outcomes.

    `numbers` is the truth for a numeric comparison. `conditions` are the classes that each ROC curve takes as positive.
    """

    result: Definition
    truth: Truth | None = None
    places: list[int] | None = None
    positive: int | None = None
    numbers: np.ndarray | None = None
    conditions: dict[str, list[int]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)


def outcome_names(result: Definition) -> list[str]:
    if isinstance(result, Decision) and result.numeric:
        return [number_text(float(outcome)) for outcome in result.outcomes]
    return labels_of(result) or []


def choose_pairing(
    results: Sequence[Definition], truth: Truth, positive: Sequence[str], program: Program, answers: Answers
) -> Pairing:
    """The first of the results that can be held against the truth."""
    faults = []
    for result in results:
        merges = [] if positive else nested_merges(result, truth, program, answers)
        try:
            pairing = pair(result, merge_classes(truth, merges, outcome_names(result)) if merges else truth, positive)
        except InputError as fault:
            faults.append(fault)
            # A misspelt class must not turn into a figure for another result.
            if resembles(result, truth) or (len(truth.classes or []) > 2 and not truth.ordered and not positive):
                break
        else:
            if merges:
                pairing.notes.append(Note(f"The cuts of {result.name} nest with the truth's, so {', '.join(merges)}."))
            if faults:
                pairing.notes.append(Note(f"{results[0].name} does not suit this truth, so {result.name} is judged."))
            return pairing
    raise InputError(f"{program.source.name}: {faults[0]}")


def nested_merges(result: Definition, truth: Truth, program: Program, answers: Answers) -> list[str]:
    """Where a decision's cuts on a sum nest with the truth's classes, the finer of the two join the coarser."""
    classes, outcomes = truth.classes or [], labels_of(result) or []
    namesakes = {class_of(outcome, truth) for outcome in outcomes}
    is_finer = truth.declared and namesakes == {None, *range(len(classes))}
    is_coarser = None not in namesakes and 0 < len(namesakes) < len(classes)
    if not isinstance(result, Decision) or not (is_finer or is_coarser):
        return []
    sums = Sums(program)
    total = sums.behind(result)
    cuts = sums.cuts_on(total, result) if total else []
    if not total or not cuts:
        return []
    # A prorated total can fall between `<= 9` and `>= 10`.
    summed = as_scored(program, answers).values[:, [one in total.inputs for one in answers.inputs]]
    usable = ~np.isnan(summed).any(axis=1)
    if is_finer:
        given = score_answers(program, answers)[result.name].values
        return joined_outcomes(outcomes, np.where(usable, given, np.nan), truth)
    totals = values_of(program, answers, [total.expression])[0].round(9)
    sides = np.column_stack([COMPARE[cut.operator](totals, float(cut.value)) for cut in cuts])
    stretches = [np.unique(sides[usable & (truth.values == place)], axis=0).tolist() for place in range(len(classes))]
    merges = []
    for place, name in enumerate(classes):
        beside = [other for other in range(len(classes)) if other in namesakes and stretches[other] == stretches[place]]
        if len(stretches[place]) > 1 or (place not in namesakes and len(beside) != 1):
            return []
        if place not in namesakes and fold(name) not in truth.merged.values():
            merges.append(f"{name}={classes[beside[0]]}")
    return merges


def joined_outcomes(outcomes: list[str], given: np.ndarray, truth: Truth) -> list[str]:
    """A merge for each outcome that the truth lacks, if all those who are `given` an outcome are of one class."""
    merges, place = [], 0
    for at, outcome in enumerate(outcomes):
        own = class_of(outcome, truth)
        places: set[int] = {*truth.values[(given == at) & truth.known].tolist(), *([] if own is None else [own])}
        if len(places) > 1:
            return []
        place = min(places, default=place)  # An outcome that nobody has goes with the one before.
        if own is None and fold(outcome) not in truth.merged:
            merges.append(f"{outcome}={(truth.classes or [])[place]}")
    return merges


def resembles(result: Definition, truth: Truth) -> bool:
    return bool({fold(name) for name in labels_of(result) or []} & {fold(name) for name in truth.classes or []})


def pair(result: Definition, truth: Truth, positive: Sequence[str]) -> Pairing:
    outcomes = outcome_names(result)
    if labels_of(result) is not None:
        return pair_classes(result, outcomes, classes_of(truth, result.name), positive)
    few = truth.as_classes(MOST_NUMBERED_CLASSES)
    numbers = truth.values if truth.classes is None else None
    if few and 0 < len(outcomes) <= MOST_NUMBERED_CLASSES:
        names = set(few.classes or [])
        yes_or_no = set(outcomes) == {"0", "1"} and len(names) == 2 and numbers is None
        if names <= set(outcomes) or set(outcomes) <= names or yes_or_no:
            pairing = pair_classes(result, outcomes, few, positive)
            return replace(pairing, numbers=numbers) if len(names | set(outcomes)) > 2 and not positive else pairing
    if numbers is not None and not positive and not (few and len(few.classes or []) <= 2 and not truth.measured):
        return Pairing(result, numbers=numbers)
    return pair_conditions(result, classes_of(truth, result.name), positive)


def plain_answers(names: Sequence[str]) -> list[int] | None:
    """Each name as 0 or 1, if they all just say no or yes."""
    answers = [PLAIN_ANSWERS.get(fold(name), -1) for name in names]
    return answers if -1 not in answers and len(set(answers)) == len(answers) else None


def usual_positive(truth: Truth) -> int | None:
    """Which of two classes is the condition, where their names or their order say so."""
    classes = [(truth.spellings or {}).get(name, name) for name in truth.classes or []]
    if len(classes) != 2:
        return None
    without = [bool(WITHOUT_CONDITION.fullmatch(fold(name))) for name in classes]
    if sum(without) == 1:
        return without.index(False)
    return 1 if truth.ordered and not classes[0].lstrip("-").isdigit() else None  # 1 and 2 may mean yes and no.


def two_classes(truth: Truth, positive: Sequence[str]) -> Truth:
    """The rest, then the classes that --positive names."""
    classes = truth.classes or []
    chosen = sorted({place for name in positive if (place := find_class(name, truth)) is not None})
    if not chosen:
        raise InputError(f"--positive must name a class of {truth.description}: {some(classes)}")
    rest = [name for place, name in enumerate(classes) if place not in chosen]
    names = [" or ".join(rest) if 0 < len(rest) <= 3 else "the rest", " or ".join(classes[place] for place in chosen)]
    return Truth(np.where(truth.known, np.isin(truth.values, chosen), -1), names, truth.description, ordered=True)


def refuse_unknown(positive: Sequence[str], truth: Truth, outcomes: Sequence[str]) -> None:
    for name in positive:
        if find_class(name, truth) is None and fold(name) not in map(fold, outcomes):
            choices = list[str](dict.fromkeys([*(truth.classes or []), *outcomes]))
            raise InputError(f"--positive names {name}, which is none of {some(choices)}")


def class_of(outcome: str, truth: Truth) -> int | None:
    """An outcome's namesake, or else the class that --merge counts it as."""
    place = find_class(outcome, truth)
    return find_class(truth.merged.get(fold(outcome), outcome), truth) if place is None else place


def refuse_unmatched(fault: str, unmatched: list[str], names: Sequence[str], matched: Sequence[str]) -> NoReturn:
    """The hint takes each of the `matched` among the `names` to run up to the next."""
    below = {name: [one for one in names[: names.index(name)] if one in matched] for name in unmatched}
    merges = ",".join(f"{name}={(below[name] or matched[:1])[-1]}" for name in unmatched)
    errors = ",".join(f"{name}={name}" for name in unmatched)
    raise InputError(f"{fault}, as in --merge {quoted(merges)}, or count them as errors with --merge {quoted(errors)}")


def pair_classes(result: Definition, outcomes: list[str], truth: Truth, positive: Sequence[str]) -> Pairing:
    classes = truth.classes or []
    found = [class_of(outcome, truth) for outcome in outcomes]
    says = plain_answers(outcomes)
    if positive:
        refuse_unknown(positive, truth, outcomes)
        chosen = {find_class(name, truth) for name in positive} - {None}
        places = [
            int(fold(name) in map(fold, positive) or at in chosen) for name, at in zip(outcomes, found, strict=True)
        ]
        if not any(places) and None in found and says is None:
            raise InputError(f"--positive must also name the outcomes of {result.name} that count: {some(outcomes)}")
        return Pairing(result, two_classes(truth, positive), places if any(places) else says or places, 1)
    respelt = {find_class(name, truth): name for name in outcomes if name not in NO_YES}
    if says is not None and None in found:
        if (answers := plain_answers(classes)) is not None:
            found = [answers.index(answer) if answer in answers else None for answer in says]
        elif (condition := usual_positive(truth)) is not None and found == [None] * len(found):
            found = [condition if answer else 1 - condition for answer in says]
    never_true = [name for name, place in zip(outcomes, found, strict=True) if place is None]
    never_given = [name for place, name in enumerate(classes) if place not in found]
    if never_true and never_given:
        raise InputError(
            f"{result.name} gives {some(never_true)} where {truth.description} has {some(never_given)}. "
            "Rename the truth's classes with --merge OLD=NEW, or name the positive ones of both with --positive"
        )
    if unplaced := [name for name in never_given if fold(name) not in truth.merged.values()]:
        fault = f"{result.name} never gives {some(unplaced)}, but the truth does ({truth.description})"
        given = [name for name in classes if name not in never_given]
        refuse_unmatched(f"{fault}. Say which outcome is right for each", unplaced, classes, given)
    if truth.declared and (unplaced := [name for name in never_true if truth.merged.get(fold(name)) != fold(name)]):
        fault = f"{result.name} gives {some(unplaced)}, which the truth cannot be ({truth.description})"
        true = [name for name in outcomes if find_class(name, truth) is not None] or classes
        refuse_unmatched(f"{fault}. Say which class each stands for", unplaced, outcomes, true)
    # The file's own order and spelling come first, since a column's classes are merely alphabetical.
    order = [place for place in dict.fromkeys([*found, *range(len(classes))]) if place is not None]
    order = sorted(order) if truth.ordered else order
    names = [respelt.get(at, classes[at]) for at in order]
    moved = np.array([*(order.index(at) for at in range(len(classes))), -1])
    both = Truth(moved[truth.values], names + never_true, truth.description, truth.ordered and not never_true)
    extra = iter(range(len(names), len(names) + len(never_true)))
    places = [next(extra) if place is None else order.index(place) for place in found]
    notes = []
    if never_given:
        notes.append(Note(f"{result.name} never gives {some(never_given)}, so everyone there counts as an error."))
    if never_true:
        notes.append(Note(f"The truth is never {some(never_true)}."))
    return Pairing(result, both, places, usual_positive(both), notes=notes)


def pair_conditions(result: Definition, truth: Truth, positive: Sequence[str]) -> Pairing:
    if positive:
        refuse_unknown(positive, truth, [])
        truth = two_classes(truth, positive)
    classes = truth.classes or []
    if len(classes) < 2:
        raise InputError(f"everyone has the same {truth.description}, so {result.name} has nothing to tell apart")
    if (condition := 1 if positive else usual_positive(truth)) is not None:
        return Pairing(result, truth, positive=condition, conditions={classes[condition]: [condition]})
    if not truth.ordered:
        return Pairing(result, truth, conditions={name: [place] for place, name in enumerate(classes)})
    names = [*(f"{name} or above" for name in classes[1:-1]), classes[-1]]
    above = {name: list(range(place, len(classes))) for place, name in enumerate(names, 1)}
    return Pairing(result, truth, conditions=above)
