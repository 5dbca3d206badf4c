"""What each stored value of the placed columns means, where `score` would not read it rightly as it is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...compiler.ir.program import Input
from ...responses import miscoding
from ...responses.absence import is_missing_word
from ...responses.miscoding import ANSWER, run_text
from ...runtime.decoding import INVALID
from ...words import counted, shortened, some
from .labels import close_to, meaning_of, says_never
from .profiles import Profile

_MOST_LISTED = 12
_ANSWERS_TO_NOTE_NO_ZERO = 20


@dataclass
class Coding:
    """`sure` and `guessed` map stored values to codes, and a guess may be `ANSWER`. `absent` counts missing codes.

    It is `by_order` if only the order of the stored numbers says which code each is.
    """

    inputs: list[Input]
    sure: dict[Any, Any] = field(default_factory=dict)
    guessed: dict[Any, Any] = field(default_factory=dict)
    absent: Counter[Any] = field(default_factory=Counter)
    evidence: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    by_order: bool = False
    labelled: bool = False

    def hold(self, doubt: str) -> None:
        self.sure, self.guessed = {}, self.sure | self.guessed
        self.doubts.append(doubt)


def find_codings(placed: Mapping[Input, Profile]) -> Iterator[Coding]:
    for group in miscoding.groups(given for given in placed if given.domain.size <= 100 and not given.choices):
        alike = defaultdict(list)
        words = {value for given in group for value in placed[given].answers(given) if isinstance(value, str)}
        # With no labels in the rule file, each item may have words of its own.
        apart = not any(group[0].domain.labels) and len(words) > group[0].domain.size
        for given in group:
            alike[given if apart else repr(placed[given].column.value_labels), given.domain].append(given)
        for members in alike.values():
            yield from _Reading({given: placed[given] for given in members}).codings()
    for given, profile in placed.items():
        if given.domain.size > 100 and given.is_item:
            yield Coding([given], absent=profile.missing_codes(given))


class _Reading:
    """Inputs of one scale, whose columns are labelled alike."""

    def __init__(self, placed: Mapping[Input, Profile]) -> None:
        self.placed, (self.first, self.profile) = placed, next(iter(placed.items()))
        self.domain, self.codes = self.first.domain, sorted(self.first.domain.values())
        self.answers = sum((profile.answers(given) for given, profile in placed.items()), Counter())
        self.absent = sum((profile.missing_codes(given) for given, profile in placed.items()), Counter())
        labelled = {value: pair for profile in placed.values() for value, pair in profile.labelled.items()}
        self.labelled = {
            value: (number, label)
            for value, (number, label) in labelled.items()
            if value not in self.absent and (meaning_of(label, self.domain) is not None or not is_missing_word(label))
        }
        self.labelled = dict(sorted(self.labelled.items(), key=lambda entry: entry[1]))

    def read(self, value: Any) -> Any:
        return self.profile.read(self.first, value)

    def codings(self) -> Iterator[Coding]:
        texts = {value: value for value in self.answers if isinstance(value, str) and value not in self.labelled}
        by_label = {value: label for value, (_, label) in self.labelled.items()}
        if any(meaning_of(label, self.domain) is not None for label in by_label.values()):
            texts |= by_label
            found = [Coding(list(self.placed), labelled=True)]
        else:
            found = list(self._by_numbers())
        for coding in found:
            self._by_words(coding, texts)
            coding.absent += self.absent if coding is found[0] else Counter()
            self._complete(coding)
            yield coding

    def _by_words(self, coding: Coding, texts: Mapping[Any, str]) -> None:
        def meaning(value: Any, text: str) -> int | None:
            code = self.read(text) if value is text else INVALID
            return meaning_of(text, self.domain) if code is INVALID else code

        known = {value: code for value, text in texts.items() if (code := meaning(value, text)) is not None}
        unused = [code for code in self.codes if code not in known.values()]
        close = {value: close_to(text, self.domain, unused) for value, text in texts.items() if value not in known}
        known |= {value: code for value, code in close.items() if code is not None}
        unused = [code for code in unused if code not in known.values()]
        unknown = [value for value in texts if value not in known]
        if len(unknown) == len(unused) == 1 and coding.labelled:
            placed = known | {unknown[0]: unused[0]}
            if sorted(placed, key=placed.__getitem__) == list(self.labelled):  # It has no other place in their order.
                known, unknown = placed, []
        changed = {value: code for value, code in known.items() if self.read(value) != code}
        if changed:
            coding.sure |= known if coding.labelled else changed
            coding.labelled = coding.labelled or not coding.by_order
            shown = [f'{value} is "{shortened(texts[value])}"' for value in changed if texts[value] != value]
            coding.evidence.append(
                f"By the file's labels, {', '.join(shown)}" if shown else "Other spellings of the labels"
            )
        unknown = [value for value in unknown if changed or self.read(value) is INVALID]
        if unknown:
            guess = unused[0] if len(unknown) == len(unused) == 1 else ANSWER
            coding.guessed |= dict.fromkeys(unknown[:_MOST_LISTED], guess)
            rows = sum(self.answers[value] for value in unknown)
            names = some([texts[value] for value in unknown], 6)
            coding.doubts.append(f"the rule file has no label for {names}, in {counted(rows, 'cell')}")

    def _by_numbers(self) -> Iterator[Coding]:
        seen = {given: self._numbers(given, profile) for given, profile in self.placed.items()}
        listed = sorted({number for number, _ in self.labelled.values()})
        if self.domain.kind == "options":
            misfits = {miscoding.Misfit(tuple(sorted(own)), False): [given] for given, own in seen.items() if own}
        elif len(listed) == len(self.codes):
            misfits = {} if listed == self.codes else {miscoding.Misfit(tuple(listed)): list(seen)}
        else:
            misfits = miscoding.misfits(seen) if miscoding.could_be_shifted(self.domain) else {}
        for misfit, members in misfits.items():
            yield self._misfitting(misfit, members, proved=list(misfit.stored) == listed)
        if rest := [given for given in seen if not any(given in members for members in misfits.values())]:
            yield self._fitting(rest, sum((seen[given] for given in rest), Counter()))

    def _numbers(self, given: Input, profile: Profile) -> Counter[int]:
        numbers = Counter[int]()
        for value, count in profile.counts.items():
            number = self.labelled[value][0] if value in self.labelled else value
            declared = profile.read(given, value) is None or (value in profile.labelled and value not in self.labelled)
            is_an_option = self.domain.kind == "options" and profile.read(given, value) is not INVALID
            if isinstance(number, int) and not declared and not is_an_option:
                numbers[number] += count
        return numbers

    def _misfitting(self, misfit: miscoding.Misfit, members: list[Input], proved: bool) -> Coding:
        coding, stored = Coding(members, by_order=True), run_text(misfit.stored)
        evident = misfit.paired and miscoding.has_evident_order(self.domain)
        answers = dict(zip(misfit.stored, self.codes if evident else [ANSWER] * len(misfit.stored), strict=True))
        coding.sure = answers | {
            text: answers[number] for text, (number, _) in self.labelled.items() if number in answers
        }
        if self.domain.kind == "options":
            seen, declared = "numbers", f" has {some(filter(None, self.domain.labels))}"
        else:
            seen, declared = stored + self._ends(), f"'s codes are {run_text(self.codes)}"
        coding.evidence.append(f"The values are {seen}, and the rule file{declared}")
        if not evident or self._runs_backwards():
            coding.sure = dict.fromkeys(coding.sure, ANSWER)
            coding.hold("nothing shows which is which")
        elif misfit.topless and not proved:
            coding.hold(f"no answer is 0, but none is {misfit.stored[-1]} either")
        elif not misfit.unbroken and not proved:
            coding.hold("a survey tool numbers choices as they were added, which may not be their order")
        return coding

    def _fitting(self, members: list[Input], numbers: Counter[int]) -> Coding:
        coding, low, high, total = Coding(members), self.codes[0], self.codes[-1], numbers.total()
        texts = {text: number for text, (number, _) in self.labelled.items() if isinstance(text, str)}
        if any(self.read(text) != number for text, number in texts.items()):
            coding.sure = {text: number for text, number in texts.items() if number in self.codes}
            coding.evidence.append("Each text holds its own code")
        strays = {
            number: count for number, count in numbers.items() if number not in self.codes and number not in self.absent
        }
        if self._runs_backwards():
            coding.sure = dict.fromkeys(self.labelled, ANSWER)
            coding.hold(f"the labels run from the most to the least{self._ends()}")
        elif low == 1 and set(strays) == {0} and numbers[high] and strays[0] * 20 <= total and self.first.is_item:
            coding.absent[0] = strays[0]
        elif strays and sum(strays.values()) * 50 > total:
            coding.guessed |= dict.fromkeys(sorted(numbers)[:_MOST_LISTED], ANSWER)
            coding.doubts.append(
                f"{counted(sum(strays.values()), 'cell')} hold {run_text(sorted(strays))}, off the scale"
            )
        elif low == 0 and not numbers[0] and total >= _ANSWERS_TO_NOTE_NO_ZERO and self.first.is_item:
            coding.guessed |= {code + 1: code if len(self.codes) > 2 else ANSWER for code in self.codes}
            coding.doubts.append(f"none of {total:,} answers is 0, so they may count from 1")
        return coding

    def _ends(self) -> str:
        labels = [shortened(label) for _, label in self.labelled.values()]
        return f' ("{labels[0]}" to "{labels[-1]}")' if len(labels) > 1 else ""

    def _runs_backwards(self) -> bool:
        labels = [label for _, label in self.labelled.values()]
        return len(labels) > 2 and says_never(labels[-1]) and not says_never(labels[0])

    def _complete(self, coding: Coding) -> None:
        """Codes take no number that they do not list, so the numbers that are right as they are must be listed too."""
        numbers = [value for value in self.answers if isinstance(value, int) and self.read(value) == value]
        listed = [value for value in (*coding.sure, *coding.guessed) if isinstance(value, int)]
        if numbers and not listed and (coding.sure or coding.guessed):
            target = coding.sure or coding.guessed
            target |= {code: code for code in self.codes}
