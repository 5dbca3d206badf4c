"""The sets of columns that could be a series of items, each with what speaks for it and against it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby
from os.path import commonprefix

import numpy as np

from ...compiler.ir.program import Input
from ...words import counted
from .library import bears, longer_forms, other_instrument
from .likeness import Likeness
from .numbering import Run, number_of, stem_of
from .profiles import Fit, Profile, fit_together

_SAYS_REVERSED = re.compile(r"(?:[0-9]|[\W_])(?:r|rev|reversed?|inv|recoded?|rc)$", re.IGNORECASE)
_VALUES = {Fit.LABELS: "their values are the scale's labels", Fit.CODES: "their values fit"}


class Strength(IntEnum):
    ORDER, NUMBERING, NAMED_NUMBERING, WORDING, NAME, GIVEN = range(6)


@dataclass(frozen=True)
class Candidate:
    """Columns for some inputs. With a `doubt` it is never taken, and unless `paired` it is not even offered."""

    columns: dict[Input, int]
    strength: Strength
    evidence: str
    doubt: str = ""
    paired: bool = True


class Search:
    """`titles` are the names by which the instrument may go in a column's. `in_any_order` judges items' results."""

    def __init__(
        self,
        series: list[Input],
        titles: list[str],
        profiles: Sequence[Profile],
        runs: Sequence[Run],
        in_any_order: Callable[[list[Input]], bool],
    ) -> None:
        self.series, self.profiles, self.runs, self.in_any_order = series, profiles, runs, in_any_order
        stems = set(map(stem_of, series)) - {""}
        self.titles = [*titles, *stems] if len(stems) <= 1 else titles
        self.forms = [series, *longer_forms(series)]
        self.likeness = Likeness(list(dict.fromkeys(item for form in self.forms for item in form)), profiles)

    def candidates(self) -> list[Candidate]:
        """The strongest first, and each set of columns once."""
        found = [*self._by_wording(), *self._by_numbering()]
        found += [] if self.profiles[0].table.long else self._by_order()
        best: dict[tuple[int, ...], Candidate] = {}
        for candidate in sorted(found, key=lambda one: (bool(one.doubt), -one.strength)):
            best.setdefault(tuple(candidate.columns.values()), candidate)
        return [self._unless_anothers(one) for one in best.values()]

    def _unless_anothers(self, own: Candidate) -> Candidate:
        """A run with no name may have another instrument's in its question, or in its total or REDCap's status."""
        if own.doubt or own.strength != Strength.NUMBERING:
            return own
        run = next(run for run in self.runs if set(own.columns.values()) <= set(run.positions))
        members = [self.profiles[at] for at in run.positions]
        names = re.findall(r"\b[A-Z]{3,}", commonprefix([one.wording for one in members]))
        for after in self.profiles[max(run.positions) + 1 :][:1]:
            if other_instrument(after.name) and (after.name.endswith("_complete") or after.is_total_of(members)):
                names.append(after.name)
        other = next(filter(None, map(other_instrument, names)), None)
        if not other or any(bears(name, self.titles) for name in names):
            return own
        return replace(own, doubt=f"the name {other} goes with them, which is another instrument's")

    def _fit(self, form: Sequence[Input], positions: Sequence[int]) -> tuple[Fit, bool]:
        """An item of a longer form that is not ours is judged as our first is."""
        ours = [item if item in self.series else self.series[0] for item in form]
        return fit_together(ours, [self.profiles[at] for at in positions])

    def _candidate(
        self, form: Sequence[Input], positions: Sequence[int], strength: Strength, evidence: str, doubt: str = ""
    ) -> Candidate:
        fit, agreeing = self._fit(form, positions)[0], self.likeness.agreeing(form, positions)
        if fit > Fit.EMPTY:
            evidence += f"; {_VALUES.get(fit, 'their values could be its answers')}"
        if self.likeness.supports(form, positions) and strength < Strength.WORDING:
            evidence += f"; the words of {agreeing} of {len(form)} are most like their own item's"
            strength = Strength.WORDING
        columns = {item: at for item, at in zip(form, positions, strict=True) if item in self.series}
        marked = [self.profiles[at].name for at in columns.values() if _SAYS_REVERSED.search(self.profiles[at].name)]
        if objection := self.likeness.objection(form, positions):
            return Candidate(columns, strength, evidence, objection, paired=False)
        if marked and not all(re.search(r"[a-z]$", self.profiles[at].name, re.IGNORECASE) for at in positions):
            doubt = doubt or f"{marked[0]} may hold reversed codes, and the rule file takes answers as they were given"
        return Candidate(columns, strength, evidence, doubt)

    def _by_wording(self) -> Iterator[Candidate]:
        if all(item.wording for item in self.series):
            alike = self.likeness.share.sum(axis=0) > 0
            allowed = [
                [alike[at] and one.fit(item) > Fit.NONE for at, one in enumerate(self.profiles)] for item in self.series
            ]
            if positions := self.likeness.close_match(self.series, np.array(allowed)):
                yield self._candidate(self.series, positions, Strength.WORDING, "Their wording is close to the items'")

    def _by_numbering(self) -> Iterator[Candidate]:
        for run in self.runs:
            named = bears(run.stem, self.titles)
            found = [one for form in self.forms if (one := self._as_form(run, form, named))]
            if named and not found and (partial := self._by_own_numbers(run)):
                found.append(partial)
            # A run that bears another instrument's name is no candidate, unless its words say otherwise.
            foreign = not named and other_instrument(run.stem)
            yield from (one for one in found if not foreign or one.strength == Strength.WORDING)

    def _as_form(self, run: Run, form: list[Input], named: bool) -> Candidate | None:
        numbers = [number_of(item) for item in form]
        one_stem = len(set(map(stem_of, form))) == 1 and min(numbers) >= 0
        if one_stem and sorted(numbers) != list(range(min(numbers), min(numbers) + len(form))):
            return None  # Some items of a longer form, whose numbers the run does not have.
        if one_stem and run.numbers[0] != min(numbers) and (min(numbers) > 1 or (named and len(form) < 4)):
            return None  # Other items of a longer form.
        extra = len(run.positions) - len(form)
        if extra not in (0, 1):
            return None
        offsets = [number - min(numbers) for number in numbers] if one_stem else range(len(form))
        positions = [run.positions[offset] for offset in offsets]
        fit, telling = self._fit(form, positions)
        if fit == Fit.NONE or (not named and fit == Fit.EMPTY):
            return None
        evidence, doubt = f"A numbered run of {len(form)} columns", ""
        if named:
            evidence += ", named for the instrument"
        if form is not self.series:
            evidence += ", as its longer form has"
        if extra:
            last = self.profiles[run.positions[-1]]
            if self._stands_apart(last, form[-1], positions) or (named and run.numbers[0] == 1 and len(form) > 3):
                evidence += f", before {last.name[:40]}, which is another question"
            else:
                doubt = f"{last.name[:40]} goes on with the run, so this may be a longer instrument"
        if not named and not telling and not self.likeness.supports(form, positions):
            doubt = doubt or "their values do not show that they are on this scale"
        strength = Strength.NAMED_NUMBERING if named else Strength.NUMBERING
        return self._candidate(form, positions, strength, evidence, doubt)

    def _stands_apart(self, last: Profile, like: Input, positions: Sequence[int]) -> bool:
        """A question that follows an instrument has other answers, or is put only to some of the respondents."""
        like = like if like in self.series else self.series[0]
        fewest = min(self.profiles[at].counts.total() for at in positions)
        return last.fit(like) < self._fit([like] * len(positions), positions)[0] or last.counts.total() < 0.85 * fewest

    def _by_own_numbers(self, run: Run) -> Candidate | None:
        """A run of the instrument's name and another length. A short form seldom keeps the long one's numbers."""
        places = dict(zip(run.numbers, run.positions, strict=True))
        form = [item for item in self.series if number_of(item) in places]
        positions = [places[number_of(item)] for item in form]
        if not form or len(set(positions)) < len(form) or self._fit(form, positions)[0] == Fit.NONE:
            return None
        doubt = f"the run has {counted(len(places), 'column')} for {counted(len(self.series), 'item')}"
        found = self._candidate(form, positions, Strength.NAMED_NUMBERING, "Their names have the items' numbers", doubt)
        return replace(found, paired=found.paired and len(places) < len(self.series))

    def _by_order(self) -> Iterator[Candidate]:
        """Neighbours whose values could be answers. Order alone shows nothing: their words or their labels must."""
        size, kinds = len(self.series), list({item.domain: item for item in self.series}.values())
        fits = [max(profile.fit(item) for item in kinds) for profile in self.profiles]
        for block in _stretches([fit > Fit.NONE for fit in fits]) if size > 2 else ():
            for positions in (block[start : start + size] for start in range(len(block) - size + 1)):
                if self.likeness.supports(self.series, positions) and self._fit(self.series, positions)[0] > Fit.NONE:
                    yield self._candidate(self.series, positions, Strength.ORDER, f"{size} columns side by side")
        named = [bears(one.name[:30], self.titles) and fits[one.position] > Fit.NONE for one in self.profiles]
        alike = [[fit == own for fit in fits] for own in (Fit.LABELS, Fit.CODES, Fit.RECODED, Fit.WORDS)]
        for marks in (named, *alike):
            for positions in _stretches(marks):
                if len(positions) == size and self._fit(self.series, positions)[0] > Fit.EMPTY:
                    yield from self._block(positions, marks is named)

    def _block(self, positions: list[int], named: bool) -> Iterator[Candidate]:
        fit, telling = self._fit(self.series, positions)
        runs = [run for run in self.runs if not set(run.positions).isdisjoint(positions)]
        in_a_run = any([at for at in run.positions if at in positions] == positions for run in runs)
        foreign = not named and other_instrument(commonprefix([self.profiles[at].name for at in positions]))
        if foreign or (runs and not in_a_run and not named and fit != Fit.LABELS):
            return
        evidence = f"Just {len(positions)} such columns stand side by side" + ", named for the instrument" * named
        if not telling or not (named or fit == Fit.LABELS):
            doubt = "nothing shows that they are this instrument"
        elif self.in_any_order(self.series):
            evidence, doubt = f"{evidence}, and no result depends on their order", ""
        else:
            doubt = "" if in_a_run and fit == Fit.LABELS else "nothing shows that they are in the items' order"
        yield self._candidate(self.series, positions, Strength.ORDER, evidence, doubt)


def _stretches(marks: Sequence[bool]) -> list[list[int]]:
    return [list(stretch) for marked, stretch in groupby(range(len(marks)), marks.__getitem__) if marked]
