"""A rule file's inputs as a form shows and stores them."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from ...compiler.ir.program import Input
from ...compiler.ir.terms import LARGEST
from ...compiler.lowering.schedule import Namer
from ...compiler.site import Site, Stored
from ...compiler.wording.keys import MOST_BUTTONS
from ...compiler.wording.words import Words
from ...errors import InputError
from ...grammar.source import fold
from ...runtime.ticks import NOTHING_APPLIES

JOINER = "\N{WORD JOINER}"  # Invisible. It breaks up a host's markup where the host has no escape.

Text = Callable[[Words], str]  # In whichever language it is given.


def own(name: str) -> Text:
    """One of the forms' own texts."""
    return lambda words: words.own(name)


class Choice(NamedTuple):
    """`code` is None for a choice that means "no answer"."""

    stored: Stored
    code: int | float | None
    label: Text


@dataclass(eq=False)
class Question:
    """An input with its name in the host. `known` has every stored value that means something, offered or not.

    A `typed` question also takes any other number of its domain. `blank` is the code that `--codes` gives a blank.
    """

    input: Input
    name: str
    choices: list[Choice]
    known: dict[Stored, int | float | None]
    typed: bool
    blank: int | float | None
    nothing: Stored = ""  # What the box for "none of these" stores, among ticks.

    @property
    def ticks(self) -> bool:
        return bool(self.input.choices)

    @property
    def offered(self) -> list[Choice]:
        """The `choices` and, among ticks, the box without which "nothing applies" could not be told from a skip."""
        none = Choice(self.nothing, None, partial(Words.none_label, given=self.input))
        answers = sum(choice.code is not None for choice in self.choices)
        return [*self.choices[:answers], none, *self.choices[answers:]] if self.ticks else self.choices

    @property
    def whole(self) -> bool:
        return self.input.domain.kind != "real"

    @property
    def ends(self) -> tuple[int | float | None, int | float | None]:
        domain = self.input.domain
        return (None, None) if domain.high > LARGEST else (domain.low, domain.high)

    @property
    def widest_ends(self) -> tuple[int | float, int | float] | None:
        """The range that a host can check, which has to let the codes for "no answer" in."""
        low, high = self.ends
        codes = [stored for stored in self.known if not isinstance(stored, str)]
        return None if low is None or high is None else (min([low, *codes]), max([high, *codes]))

    def wording(self, words: Words) -> str:
        return words.item(self.input)

    def hint(self, words: Words, with_codes: bool = True) -> str:
        """How to answer. It lists the codes for "no answer", for a host that has no buttons beside a box to type in."""
        if not self.typed:
            return words.own("tick_any") if self.ticks else ""
        sentence = words.what_to_type(self.input.domain)
        opening = sentence.removesuffix(".")
        return opening + (self.codes_to_type(words) if with_codes else "") + sentence[len(opening) :]

    def codes_to_type(self, words: Words) -> str:
        """The numbers for the labelled kinds of "no answer", in brackets to follow a text."""
        numbers = [choice for choice in self.choices if self.typed and not isinstance(choice.stored, str)]
        listed = (words.own("type_for", code=stored_text(code), label=label(words)) for code, _, label in numbers)
        return f" ({'; '.join(listed)})" if numbers else ""

    def store_as(self, values: Iterable[Stored]) -> None:
        """Give each choice that is `offered` another stored value, for a host that cannot hold its own."""
        stored = dict(zip((choice.stored for choice in self.offered), values, strict=True))
        self.choices = [choice._replace(stored=stored[choice.stored]) for choice in self.choices]
        self.known = {choice.stored: choice.code for choice in self.choices}
        self.nothing = stored[self.nothing] if self.ticks else ""


def decimal(number: int | float) -> str:
    """With no exponent, which none of these hosts reads."""
    return str(number) if type(number) is int else format(Decimal(repr(number)), "f").removesuffix(".0")


def stored_text(stored: Stored) -> str:
    return stored if isinstance(stored, str) else decimal(stored)


def script_safe_json(value: object) -> str:
    """Indented JSON in ASCII that can be pasted into a script element."""
    return json.dumps(value, indent=2, check_circular=False).replace("</", "<\\/").replace("<!", "\\u003c!") + "\n"


def make_question(given: Input, site: Site) -> Question:
    domain, listed = given.domain, site.readers[given.name].listed
    labels = {fold(label) for _, label in domain.missing if label} | {""}
    known = {
        stored: code
        for stored, code in listed.items()
        if not isinstance(stored, str) or (stored not in labels and (code is None or given.name in site.recoded))
        if code != NOTHING_APPLIES
    }
    typed = given.name not in site.recoded and domain.codes is None and domain.size > MOST_BUTTONS
    if given.name in site.recoded:
        answers = _recoded(given, site)
    else:
        answers = {} if typed else {code: domain.answer(code) for code in domain.values()}
    choices = [Choice(stored, code, partial(Words.label, given=given, code=code)) for code, stored in answers.items()]
    choices += [
        Choice(value, None, partial(Words.missing_label, given=given, value=value))
        for value, label in domain.missing
        if label is not None and site.decode(given, value) is None
    ]
    known |= {choice.stored: choice.code for choice in choices}
    nothing = domain.none_label or Namer(map(str, known))("none") if given.choices else ""
    return Question(given, site.column(given), choices, known, typed, listed[""], nothing)


def _recoded(given: Input, site: Site) -> dict[int | float, Stored]:
    """Each answer is stored as the first value that `--codes` lists for it."""
    domain, first = given.domain, {}
    for stored, code in site.readers[given.name].listed.items():
        if code not in (None, NOTHING_APPLIES) and first.get(code, "") == "":
            first[code] = stored
    codes = domain.values() if domain.size <= max(len(first), MOST_BUTTONS) or domain.codes else sorted(first)
    if lacking := [domain.label(code) or decimal(code) for code in codes if code not in first]:
        raise InputError(f"--codes gives no stored value for {given.name} = {lacking[0]}, which the form must offer")
    return {code: first[code] for code in codes if first[code] != ""}
