"""The cases of a self-test: what is stored, in the site's own codes, and what the rule file gives for it."""

import math
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import product
from typing import Any, NamedTuple

from ...compiler.ir.program import Input
from ...compiler.proofs.respondents import respondents, usual_code
from ...compiler.site import make_reader, stored_text
from ...runtime.decoding import INVALID, decode
from ...runtime.ticks import decode_tick
from .reading.decoding import Decoder
from .reading.long import LongSource
from .reading.sources import Slot, Source, nothing_code

Stored = str | int | float | None
NOW = datetime(2024, 3, 1, 0, 0, 10)  # So that an earlier answer is on a leap day.
EITHER = -1  # An alert that SQL may raise or leave unknown.
_MOST_SPELLINGS = 8  # Of one domain's codes.
_MOST_SINGLE_INPUTS = 30
_MOST_DIGITS = 120
_JUNK = "\0"


class Case(NamedTuple):
    """The rest is for a long table: `earlier` are duplicates, and `times` has the slots not answered at `NOW`.

    `before` is a whole questionnaire that ended just too long ago to be part of this one.
    """

    about: str
    stored: dict[Slot, Stored]
    as_text: bool
    earlier: dict[Slot, Stored] = {}
    times: dict[Slot, datetime | str | None] = {}
    before: dict[Slot, Stored] = {}
    nobody: bool = False


def cases(source: Source) -> list[Case]:
    """But for those with a number too long to write out, which some engines call invalid."""

    def fits(each: Case) -> bool:
        return all(len(stored_text(value)) <= _MOST_DIGITS for value in each.stored.values() if type(value) is float)

    return [_fitted(source, each) for each in _cases(source) if fits(each)]


def _cases(source: Source) -> Iterator[Case]:
    program, as_text, slots = source.program, not source.settings.numeric, source.slots
    for test in program.tests:
        line = program.source.line(test.written.span.start)
        yield Case(f"TEST on line {line}", _written(source, test.answers), as_text)
    for about, codes in respondents(program):
        yield Case(about, _stored_codes(source, codes), as_text)
    codes = {given: 1 if given.declared.choices else usual_code(given.domain) for given in program.inputs}
    usual, turns = _stored_codes(source, codes), min(len(slots), _MOST_SINGLE_INPUTS)
    for several in (slots[turn::turns] for turn in range(turns)):
        yield Case(f"{several[0].name} blank", usual | dict.fromkeys(several), as_text)
        yield Case(f"{several[0].name} invalid", usual | {slot: _outside(slot.decoder) for slot in several}, as_text)
    for slot in {repr(slot.decoder.reader): slot for slot in reversed(slots)}.values():
        numbers = _numbers(slot.decoder)
        yield from (Case(f"{slot.name} stored as {each}", usual | {slot: each}, False) for each in numbers)
        for each in _texts(slot, numbers) if as_text or slot not in source.numerable else ():
            yield Case(f"{slot.name} stored as [{each}]", usual | {slot: each}, as_text)
        if isinstance(source, LongSource) and slot in source.rows:
            for each in [usual[slot], *numbers[:2], *_texts(slot, [])[-2:] * slot.is_list, None]:
                yield Case(f"{slot.name} given twice", usual, as_text, {slot: each})
    if isinstance(source, LongSource):
        yield from _long_cases(source, usual, as_text)


def _long_cases(source: LongSource, usual: dict[Slot, Stored], as_text: bool) -> Iterator[Case]:
    yield Case("rows that name nobody", usual, as_text, nobody=True)
    watched = {given for alert in source.program.alerts for given in alert.mentions}
    for slot in [slot for slot in source.rows if slot.given in watched and not slot.is_list][:_MOST_SPELLINGS]:
        domain = slot.given.domain
        ends = sorted(domain.values())[-2:] if domain.size <= 1000 else []
        if len(ends) == 2:
            first, second = (_stored(slot.decoder, code) for code in ends)
            yield Case(f"{slot.name} given two high answers", usual | {slot: first}, as_text, {slot: second})
    if not source.layout.when:
        return
    slot, gap = source.rows[-1], timedelta(seconds=source.layout.within)
    spelt = [] if source.layout.day_and_time else ["2024-03-01T01:00:10+01:00", "2024-02-29 18:30:10.000 -0530"]
    for text in dict.fromkeys([as_text, False]):
        yield Case("an answer just within the gap", usual, text, times={slot: NOW - gap})
        yield Case("a questionnaire just past the gap", usual | {slot: None}, text, before=usual)
        yield Case("an answer with no time", usual, text, times={slot: None})
    for time in [*spelt, "3/1/2024", "2023-02-29 10:00:00", ""] if as_text else ():
        yield Case(f"an answer at [{time}]", usual, True, times={slot: time})


def _written(source: Source, answers: Mapping[str, Any]) -> dict[Slot, Stored]:
    """A TEST's answers: as they are written or, if the site has codes of its own, in those."""
    codes, kept = dict[Input, Any](), dict[Slot, Stored]()
    for given in source.inputs:
        answer, reader = answers.get(given.name), make_reader(given.domain, given.name)
        for each in (given, *given.choices) if given.choices else ():
            code = decode_tick(reader, each.tick and each.tick.code, answer)
            codes[each] = None if code is INVALID else code
    for slot in (slot for slot in source.slots if slot.given in source.inputs and not slot.is_list):
        answer = answers.get(slot.name)
        if slot.name in source.site.recoded or isinstance(answer, bool):
            code = decode(make_reader(slot.given.domain, slot.name), answer)
            answer = _outside(slot.decoder) if code is INVALID else _stored(slot.decoder, code)
        kept[slot] = answer
    return _stored_codes(source, codes) | kept


def _stored_codes(source: Source, codes: Mapping[Input, Any]) -> dict[Slot, Stored]:
    stored = {slot: _stored(slot.decoder, codes.get(slot.given)) for slot in source.slots if not slot.is_list}
    for item in (given for given in source.inputs if given.choices):
        ticked = [choice.tick.code for choice in item.choices if choice.tick and codes.get(choice)]
        answered = any(codes.get(choice) is not None for choice in item.choices)
        if item in source.none_boxes:
            stored[source.none_boxes[item]] = int(not ticked) if answered else None
        for slot in (slot for slot in source.slots if slot.given is item):
            pieces = [_stored(slot.decoder, code) for code in ticked or [nothing_code(item.domain)] * answered]
            stored[slot] = ";".join(stored_text(piece) for piece in pieces if piece is not None) or None
    return {slot: stored[slot] for slot in source.slots}


def _stored(decoder: Decoder, code: int | float | None) -> Stored:
    """How the site stores an answer."""
    if code is None or decoder.keeps_numbers:
        return code
    forms = [*decoder.numbers.items(), *decoder.words.items()]
    return next((stored for stored, meant in forms if meant == code), None)


def _outside(decoder: Decoder) -> Stored:
    top = max([decoder.domain.high, *decoder.numbers])
    return math.floor(top) + 1 if top < 1e15 else "junk"


def _numbers(decoder: Decoder) -> list[int | float]:
    domain, usual = decoder.domain, usual_code(decoder.domain)
    ends = [end + step for end in (domain.low, domain.high) if abs(end) < 1e15 for step in (0, -1, 1)]
    listed = list(decoder.numbers)
    return list(dict.fromkeys([*ends, usual + 0.5, usual + 1e-7, 99, *listed[:_MOST_SPELLINGS], *listed[-4:]]))


def _texts(slot: Slot, numbers: list[int | float]) -> list[str]:
    decoder, words = slot.decoder, list(slot.decoder.words)
    words = list(dict.fromkeys(words[:_MOST_SPELLINGS] + words[-4:]))
    number = _as_text(_stored(decoder, usual_code(decoder.domain))) or "0"
    spelt = [f" {number} ", f"\t{number}\r\n", f"\xa0{number}", f"+{number}", f"0{number}", f"{number}.00"]
    junk = ["", "  ", "junk", "1e0", "1.", ".5", "1,0", "1.0.0", "-", "1 1", "0x1", "NaN", "Infinity", "$1", "1-"]
    labels = [label for label in decoder.domain.labels[:_MOST_SPELLINGS] if label]
    folded = [f" {word.upper()} " for word in words] + [f"{word}x" for word in words[:1]]
    texts = [*spelt, *junk, *labels, *folded, *(str(_as_text(each)) for each in numbers)]
    if slot.is_list:
        first, last = (stored_text(_stored(decoder, decoder.domain.values()[at])) for at in (0, -1))
        texts += [",", f"{first};junk", f"{first}|{decoder.domain.none_label}", f"{first}{last}", f"{first};;{first};"]
        texts += [f" {last.upper()} , {first}", f"{first}|{last}"]
    return list(dict.fromkeys(texts))


def _as_text(value: Stored) -> str | None:
    return None if value is None else stored_text(value)


def _fitted(source: Source, each: Case) -> Case:
    """The case as its table can hold it: text or a number in each column, and one value if two inputs share one."""

    def fit(slot: Slot, value: Stored) -> Stored:
        if each.as_text or slot not in source.numerable:
            return _as_text(value)
        return None if value is None or isinstance(value, str) or abs(value) > 1e100 else float(value)

    def fitted(stored: Mapping[Slot, Stored]) -> dict[Slot, Stored]:
        columns: dict[object, Stored] = {}
        return {slot: columns.setdefault(source.own_column(slot) or slot, fit(slot, v)) for slot, v in stored.items()}

    return each._replace(stored=fitted(each.stored), earlier=fitted(each.earlier), before=fitted(each.before))


def time_of(stored: datetime | str | None) -> datetime | None:
    """The texts that have a zone all spell `NOW`."""
    return stored if isinstance(stored, datetime) else NOW if stored and stored.startswith("2024-") else None


def expected(source: Source, each: Case, score: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    """Each output of the case's own questionnaire, and both of --why's."""
    program, layout = source.program, source.layout if isinstance(source, LongSource) else None
    # The earlier answer is a second before the later, which a day alone does not show.
    settled = layout is not None and layout.latest and not (layout.day_and_time and layout.latest == layout.times[0])
    untimed = {slot for slot, time in each.times.items() if time_of(time) is None and each.stored[slot] is not None}
    recorded = {slot: [value] for slot, value in each.stored.items()}
    for slot, earlier in each.earlier.items():
        recorded[slot] += _standing(source, slot, earlier, each.stored[slot]) if settled else [earlier]
    answers, candidates = dict[str, Any](), dict[str, list[Any]]()
    for given in source.inputs:
        slots = [slot for slot in source.slots if slot.given.declared is given or slot is source.none_boxes.get(given)]
        if given.choices:
            answers[given.name] = _ticks(source, given, {slot: recorded[slot] for slot in slots}, untimed)
            continue
        codes = {source.site.decode(given, value) for value in recorded[slots[0]]} - {None}
        spelt = [_JUNK if code is INVALID else given.domain.answer(code) for code in codes]
        answers[given.name] = _JUNK if len(spelt) > 1 or slots[0] in untimed else next(iter(spelt), None)
        candidates |= {given.name: spelt} if answers[given.name] == _JUNK else {}
    if each.nobody:
        answers, candidates = dict.fromkeys(answers, _JUNK), {}
    results = score(answers)
    others = [score(answers | dict(zip(candidates, one, strict=True))) for one in product(*candidates.values())]
    for alert in program.alerts:
        if results[alert.name] is None and all(other[alert.name] for other in others):
            simple = all(given.domain.kind != "real" for given in alert.mentions) and len(alert.mentions) == 1
            results[alert.name] = True if simple and not any(ask.otherwise for ask in program.asks) else EITHER
    invalid = [
        name for name, answer in answers.items() if answer == _JUNK or (type(answer) is list and _JUNK in answer)
    ]
    missing = [name for name, answer in answers.items() if answer is None]
    return results | {"missing_inputs": ",".join(missing) or None, "invalid_inputs": ",".join(invalid) or None}


def _standing(source: Source, slot: Slot, earlier: Stored, later: Stored) -> list[Stored]:
    """What --latest leaves of an earlier row. Where each tick may have a row, it may stand or not."""
    if not slot.is_list:
        return []
    item, (first, last) = slot.given, (decode(slot.decoder.reader, value) for value in (earlier, later))
    is_whole = any(
        code not in item.domain.values() and source.site.decode(item, value) == 0
        for code, value in ((first, earlier), (last, later))
    )
    return [] if is_whole or first in (None, last) else [earlier, _JUNK]


def _ticks(source: Source, item: Input, recorded: Mapping[Slot, list[Stored]], untimed: set[Slot]) -> list[Any] | None:
    """A TICK ANY item's answer, as a list."""
    first, site = next(iter(recorded)), source.site
    if first.is_list:
        values = [value for value in recorded[first] if site.decode(item, value) is not None]
        ticks = [{choice for choice in item.choices if site.decode(choice, value) == 1} for value in values]
        ticked, answered = set[Input]().union(*ticks), bool(values)
        spoilt = any(site.decode(item, value) is INVALID for value in values) or (bool(ticked) and not all(ticks))
    else:
        codes = {slot: {decode(slot.decoder.reader, v) for v in values} - {None} for slot, values in recorded.items()}
        boxes = {
            slot: INVALID if len(own) > 1 or slot in untimed else next(iter(own), None) for slot, own in codes.items()
        }
        none = boxes.pop(source.none_boxes[item]) if item in source.none_boxes else set(boxes.values()) == {0}
        ticked = {slot.given for slot, code in boxes.items() if code == 1}
        spoilt = INVALID in (*boxes.values(), none) or bool(ticked and none)
        answered = bool(ticked or none or spoilt)
    spoilt |= first in untimed
    answer = [item.domain.answer(choice.tick.code) for choice in item.choices if choice.tick and choice in ticked]
    return [*answer, *[_JUNK] * spoilt] if answered else None
