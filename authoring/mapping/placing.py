"""Choosing among the candidates: a set of columns is taken only if it is the one best, and is in no doubt."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import PurePath

import numpy as np

from ...compiler.ir.program import Input, Program
from ...compiler.site_file import numbers_in
from ...errors import InputError
from ...grammar.source import fold
from ...responses.answers import Answers
from ...responses.boxes import find_boxes
from ...responses.cells import distinct, distinct_rows
from ...responses.matching import Header, words_of
from ...responses.scoring.results import score_answers
from ...responses.table import key_of
from .candidates import Candidate, Search, Strength
from .likeness import CLOSE, Likeness
from .numbering import Run, stem_of
from .profiles import Fit, Profile

MOST_CANDIDATES = 5
_TRIALS = 200


def place(program: Program, header: Header, profiles: Sequence[Profile], runs: Sequence[Run]) -> list[Candidate]:
    """Those with no `doubt` are taken. An input may have none at all."""
    inputs = [given for given in program.inputs if not given.tick]
    items = [given for given in program.declared if given.is_item and not given.choices]
    plain = {given: found for given in program.declared if (found := _plainly(given, program, header, profiles))}
    chosen: list[Candidate] = []
    for series in _series(items, inputs):
        taken = {given for one in chosen if not one.doubt for given in one.columns}
        used = [given for given in series if given in inputs]
        if taken.intersection(series) or all(given in plain for given in used):
            continue
        titles = [PurePath(program.source.name).stem]
        found = Search(series, titles, profiles, runs, partial(_in_any_order, program)).candidates()
        found = [_beside(one, plain, used) for one in found]
        chosen += _one_best([one for one in found if one.columns], profiles)
    taken = {given for one in chosen if not one.doubt for given in one.columns}
    chosen = [one for one in chosen if not one.doubt or not taken.intersection(one.columns)]
    chosen += [plain[given] for given in inputs if given in plain and given not in taken]
    proposed = {given for one in chosen for given in one.columns}
    used_up = {at for one in chosen if not one.doubt for at in one.columns.values()}
    free = [one for one in profiles if one.position not in used_up]
    return chosen + [one for given in inputs if given not in proposed for one in _alone(given, free)]


def _plainly(given: Input, program: Program, header: Header, profiles: Sequence[Profile]) -> Candidate | None:
    """The column that `score` would take as it is."""
    if given.choices:
        with suppress(InputError):
            if boxes := find_boxes(header, given, profiles[0].site.readers[given.name]):
                return Candidate({given: min(boxes)}, Strength.GIVEN, "One column a choice")
    with suppress(InputError):  # A site file may give columns that only another table has.
        if (position := header.mapped(given.name)) is not None:
            return Candidate({given: position}, Strength.GIVEN, "As given")
    named = header.by_name.get(key_of(given.name), [])
    worded = header.worded_as(given, program.declared)
    if len(named) == 1 and (named == worded or not worded or profiles[named[0]].fit(given) > Fit.NONE):
        return Candidate({given: named[0]}, Strength.NAME, "The same name")
    return Candidate({given: worded[0]}, Strength.WORDING, "The same wording") if len(worded) == 1 else None


def _series(items: list[Input], used: list[Input]) -> Iterator[list[Input]]:
    """All the items, those that are used, and those of each stem, as the PHQ-4 has two of GAD and two of PHQ."""
    stems = defaultdict(list)
    for item in items:
        stems[stem_of(item)].append(item)
    several = [items, [item for item in items if item in used], *(own for stem, own in stems.items() if stem)]
    yield from (list(series) for series in dict.fromkeys(map(tuple, several)) if len(series) > 1)


def _beside(candidate: Candidate, plain: dict[Input, Candidate], used: list[Input]) -> Candidate:
    """A lone name gives way to a run that bears the instrument's: beside phq_1 to phq_9, PHQ9 is their total."""
    columns, doubt = {given: at for given, at in candidate.columns.items() if given in used}, candidate.doubt
    for given, own in plain.items():
        position = own.columns[given]
        if own.strength == Strength.GIVEN:
            columns.pop(given, None)
        elif own.strength == Strength.NAME and candidate.strength >= Strength.NAMED_NUMBERING:
            continue
        if candidate.columns.get(given, position) != position or (
            given not in candidate.columns and position in columns.values()
        ):
            doubt = doubt or f"{given.name} is found in another column"
    return replace(candidate, columns=columns, doubt=doubt)


def _one_best(found: list[Candidate], profiles: Sequence[Profile]) -> list[Candidate]:
    sound = [one for one in found if not one.doubt]
    # Beside a run with the instrument's name but a fault, one with no name is no better.
    best = max((one.strength for one in found if not one.doubt or one.strength == Strength.NAMED_NUMBERING), default=0)
    equals = [one for one in sound if one.strength == best]
    if equals and all(_say_the_same(equals[0], other, profiles) for other in equals[1:]):
        # Of the answers as codes and as labels, the labels cannot be shifted or reversed.
        return [max(equals, key=lambda one: min(profiles[at].fit(given) for given, at in one.columns.items()))]
    doubt = f"{len(equals)} sets of columns fit equally well" if equals else "other columns bear the instrument's name"
    return [replace(one, doubt=one.doubt or doubt) for one in equals or found][:MOST_CANDIDATES]


def _say_the_same(one: Candidate, other: Candidate, profiles: Sequence[Profile]) -> bool:
    """Whether two sets of columns are one set of answers, once in numbers and once in words."""
    for given, position in one.columns.items():
        pair = profiles[position], profiles[other.columns.get(given, position)]
        if pair[0].table.long or sorted(profile.fit(given) == Fit.LABELS for profile in pair) != [False, True]:
            return False
        kinds = np.column_stack([distinct(profile.column.cells)[1].astype(np.int64) for profile in pair])
        if any(len(np.unique(own)) != len(distinct_rows(kinds)[0]) for own in kinds.T):
            return False
    return True


def _alone(given: Input, profiles: Sequence[Profile]) -> list[Candidate]:
    """For one input by itself there are only likenesses, and a likeness is never taken."""
    share = Likeness([given], profiles).share[0]
    ranked = []
    for profile, worded in zip(profiles, share, strict=True):
        ours, theirs = (words_of(name.replace("_", " ")) for name in (given.name, profile.name[:100]))
        named = difflib.SequenceMatcher(None, ours, theirs).ratio() >= 0.8 or ours in theirs.split()
        named = named and numbers_in(ours) in ([], numbers_in(theirs)[-len(numbers_in(ours)) :])
        labelled = not given.is_item and profile.fit(given) == Fit.LABELS
        reasons = ["Its wording is close"] * int(worded >= CLOSE) + ["Its name is similar"] * named
        reasons += ["Its values are the labels"] * labelled
        if reasons and (given.choices or profile.fit(given) > Fit.NONE):
            evidence = "; ".join([reasons[0], *map(str.lower, reasons[1:])])
            found = Candidate({given: profile.position}, Strength.ORDER, evidence, "a likeness may be chance")
            ranked.append((-len(reasons) - worded, found))
    return [one for _, one in sorted(ranked, key=lambda entry: entry[0])[:MOST_CANDIDATES]]


def without_clashes(chosen: list[Candidate]) -> list[Candidate]:
    """Where one column would be two inputs, or one input two columns, only a stronger claim stands."""

    def pairs(one: Candidate) -> list[tuple[object, ...]]:
        """Each name with its column, and each column with its name."""
        own = {} if one.doubt else one.columns
        return [pair for given, at in own.items() for pair in permutations((fold(given.name), at))]

    claims = defaultdict(list)
    for one in chosen:
        for key, partner in pairs(one):
            claims[key].append((partner, one.strength))

    def is_beaten(one: Candidate) -> bool:
        rivals = (strength for key, own in pairs(one) for partner, strength in claims[key] if partner != own)
        return one.strength < Strength.GIVEN and any(strength >= one.strength for strength in rivals)

    doubt = "another instrument has as good a claim to these columns"
    return [replace(one, doubt=doubt) if is_beaten(one) else one for one in chosen]


def _in_any_order(program: Program, items: list[Input]) -> bool:
    """A swap and a rotation make every order, so results that survive both on many respondents survive any."""
    if len({item.domain for item in items}) > 1 or items[0].domain.size > 100 or set(program.inputs) != set(items):
        return False
    codes, dice = np.array(sorted(items[0].domain.values()), float), np.random.default_rng(0)
    values = codes[dice.binomial(len(codes) - 1, dice.random((_TRIALS, 1)), (_TRIALS, len(items)))]
    orders = (values, np.roll(values, 1, axis=1), values[:, [1, 0, *range(2, len(items))]])
    first, *others = (score_answers(program, Answers(items, order)) for order in orders)
    return all(
        np.allclose(first[name].values, other[name].values, equal_nan=True) for other in others for name in first
    )
