"""What a result is held against: a column, bands of a sum, or another rule file's result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ..compiler.ir.program import Decision, Definition, Estimate, Formula, Program
from ..errors import InputError, did_you_mean
from ..grammar.source import fold
from ..words import number_text, some
from .bands import Bands

if TYPE_CHECKING:
    from ..responses.answers import Answers

NO_YES = ["no", "yes"]
WITHOUT_CONDITION = re.compile(r"(no|not|non)[ _-].*|no|false|0|negative|well|healthy|control|none|normal|absent|low")
MOST_CLASSES = 50
MOST_NUMBERED_CLASSES = 10
SEVERITIES = "none,normal,minimal,low,mild,medium,moderate,moderately severe,high,severe,very severe,extremely severe"


@dataclass
class Truth:
    """With `classes`, `values` are places in it and -1 is unknown. Without, they are numbers and NaN is unknown.

    `ordered` classes run from least to most. `spellings` has other names for classes, such as SPSS value labels.
    `measured` numbers are amounts even if they take only two values.
    `declared` classes are all that it could have, as with bands. `merged` has each OLD and NEW of --merge, folded.
    """

    values: np.ndarray
    classes: list[str] | None
    description: str
    ordered: bool = False
    spellings: dict[str, str] | None = None
    measured: bool = False
    declared: bool = False
    merged: dict[str, str] = field(default_factory=dict)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values) if self.classes is None else self.values >= 0

    def take(self, rows: np.ndarray) -> Truth:
        return replace(self, values=self.values[rows])

    def as_classes(self, most: int = MOST_CLASSES) -> Truth | None:
        """The same truth with each whole number a class, or None if it has fractions or more than `most` values."""
        if self.classes is not None:
            return self
        numbers = np.unique(self.values[self.known])
        if len(numbers) > most or (numbers != numbers.round()).any():
            return None
        codes = np.where(self.known, np.searchsorted(numbers, self.values), -1)
        return replace(self, values=codes, classes=[number_text(number) for number in numbers], ordered=True)


def classes_of(truth: Truth, result: str) -> Truth:
    classes = truth.as_classes()
    if classes is None or len(classes.classes or []) > MOST_CLASSES:
        raise InputError(
            f"{result} needs classes to be held against, but {truth.description} has fractions or over "
            f"{MOST_CLASSES} values: choose another truth, or another --result"
        )
    return classes


def find_class(name: str, truth: Truth) -> int | None:
    classes = truth.classes or []
    for spelt in (classes, [(truth.spellings or {}).get(label, label) for label in classes]):
        if fold(name.strip()) in (folded := [fold(label.strip()) for label in spelt]):
            return folded.index(fold(name.strip()))
    return None


def merge_classes(truth: Truth, merges: Sequence[str], outcomes: Sequence[str] = ()) -> Truth:
    """Each of `merges`, such as "mild=minimal", gives a class, or one of a file's `outcomes`, another name."""
    truth = classes_of(truth, "--merge")
    names, renamed = list(truth.classes or []), dict(truth.merged)
    for merge in merges:
        old, _, new = (part.strip() for part in merge.partition("="))
        place, renamed[fold(old)] = find_class(old, truth), fold(new)
        if not new or (place is None and fold(old) not in map(fold, outcomes)):
            raise InputError(f"--merge takes OLD=NEW, where OLD is one of {some(truth.classes or [])}, not {merge}")
        if place is not None:
            names[place] = next((name for name in names if fold(name) == fold(new)), new)
    merged = list(dict.fromkeys(names))
    moved = np.array([*(merged.index(name) for name in names), -1])
    description = f"{truth.description}, with {', '.join(merges)}"
    return replace(truth, values=moved[truth.values], classes=merged, description=description, merged=renamed)


def in_order(truth: Truth, order: Sequence[str]) -> Truth:
    """The truth with its classes from least to most. `order` may have classes that nobody is in."""
    truth = classes_of(truth, "--order")
    places = [find_class(name, truth) for name in order]
    classes = truth.classes or []
    if len(set(map(fold, order))) < len(order) or not set(places).issuperset(range(len(classes))):
        raise InputError(f"--order names each class of {truth.description} once, least first: it has {some(classes)}")
    moved = np.array([*(places.index(place) for place in range(len(classes))), -1])
    names = [name if place is None else classes[place] for name, place in zip(order, places, strict=True)]
    return replace(truth, values=moved[truth.values], classes=names, ordered=True)


def is_ordered(truth: Truth) -> bool:
    """Whether the classes are known to run from least to most, or are the usual words for severity in their order."""
    words = [fold(name).replace("_", " ") for name in truth.classes or []]
    return truth.ordered or words == [word for word in SEVERITIES.split(",") if word in words]


def banded(bands: Bands, scores: np.ndarray, score: str) -> Truth:
    return Truth(bands.classify(scores), list(bands.labels), f"bands of {score} ({bands})", ordered=True, declared=True)


def truth_from_rules(
    program: Program, answers: Answers, result: Definition, file: str = "the full file", bands: Bands | None = None
) -> Truth:
    """A result with every recorded answer given, or the `bands` of one that is a number."""
    from ..responses.scoring.results import score_answers

    values = score_answers(program, answers)[result.name].values
    classes = labels_of(result)
    if bands is not None:
        if classes is not None:
            raise InputError(f"--bands cuts a number, and {result.name} of {file} is not one: name a SCORE")
        return banded(bands, values, f"{result.name} of {file}")
    description = f"{result.name} of {file}, from all answers"
    if classes is None:
        return Truth(values, None, description, measured=True)
    codes = np.where(np.isnan(values), -1, values).astype(int)
    return Truth(codes, classes, description, ordered=len(classes) > 2, declared=True)


def labels_of(result: Definition) -> list[str] | None:
    """The classes of a label DECIDE or an ALERT; None for a number."""
    if isinstance(result, Decision) and not result.numeric:
        return [str(outcome) for outcome in result.outcomes]
    return list(NO_YES) if isinstance(result, Formula) and result.keyword == "ALERT" else None


def candidate_results(program: Program, name: str | None = None, file: str = "the rule file") -> list[Definition]:
    """The result with that name, or else all of them: decisions first, then traits, scores and alerts."""
    names = [result.name for result in program.results]
    if not names:
        raise InputError(f"{file} has no result: add a DECIDE, SCORE or ALERT")
    if name is not None:
        if named := [result for result in program.results if fold(result.name) == fold(name)]:
            return named
        raise InputError(f"{file} has no result {name}; {did_you_mean(name, names) or 'it has ' + some(names)}")

    def rank(result: Definition) -> int:
        if isinstance(result, Estimate):
            return 4 if result.is_error else 1
        return 0 if isinstance(result, Decision) else 3 if labels_of(result) else 2

    return sorted(program.results, key=rank)


def pick_result(program: Program, name: str | None = None, file: str = "the rule file") -> Definition:
    return candidate_results(program, name, file)[0]
