"""How one site stores a file's inputs: its columns, codes and missing codes. Every command and target reads by this."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, TypedDict

from ..errors import InputError, did_you_mean
from ..grammar.source import fold
from ..runtime.decoding import INVALID, decode, stored_form
from ..runtime.ticks import NOTHING_APPLIES, decode_tick
from ..words import some
from .frontend.domains import describe
from .ir.program import Domain, Input, Program
from .ir.terms import LARGEST
from .runs import InRun, names_in, places_in
from .wording.answers import other_labels
from .wording.keys import NONE_TICKED
from .wording.table import WordingOption
from .wording.words import checked_table

Stored = str | int | float
MapOption = Mapping[str, Any] | Iterable[str] | str | None
MissingOption = Iterable[Stored] | Stored | None


class StorageOptions(TypedDict, total=False):
    """As typed (`["Q1=q_1"]`, `["frequency:1=0,2=1"]`, `"7,9"`) or as dicts and lists."""

    map: MapOption
    codes: MapOption
    missing: MissingOption


class SiteOptions(StorageOptions, total=False):
    """What every target takes."""

    prefix: str | None
    wording: WordingOption
    language: str | None


class Reader(NamedTuple):
    """`listed` maps numbers and folded texts to codes or to None; its "" stands for null and blank alike.

    Other numbers are answers if they lie within `bounds`: low, high, and whether they must be whole.
    """

    listed: dict[Stored, int | float | None]
    bounds: tuple[int | float, int | float, bool] | None
    booleans: tuple[int | float | None, int | float | None] | None


POSITION = re.compile(r"\s*#([0-9]{1,9})\s*")
# Between a TICK ANY item's name and a choice, where each choice has a column: needs___food.
BOX_MARK = "___"
_BOX_VALUES = {None: ("",), 0: (0, "unchecked", "false", "no"), 1: (1, "checked", "true", "yes", "x")}
BOX_READER = Reader({stored: code for code, forms in _BOX_VALUES.items() for stored in forms}, None, (0, 1))


@dataclass
class Site:
    """`columns` and `readers` are by declared name. `recoded` has the inputs that `--codes` applies to.

    A choice of a TICK ANY item is stored in its item's place, and read by that item's reader.
    """

    columns: dict[str, tuple[str, ...]]
    readers: dict[str, Reader]
    prefix: str = ""
    mapped: set[str] = field(default_factory=set)
    recoded: set[str] = field(default_factory=set)

    def decode(self, given: Input | str, stored: object) -> Any:
        """The answer's code, None if it is missing, or `runtime.decoding.INVALID`."""
        if isinstance(given, Input) and given.declared.choices:
            return decode_tick(self.readers[given.declared.name], given.tick and given.tick.code, stored)
        return decode(self.readers[given if isinstance(given, str) else given.name], stored)

    def column(self, given: Input) -> str:
        """For a host that holds each input in one place."""
        given = given.declared
        if len(self.columns[given.name]) > 1:
            raise InputError(f"--map gives {given.name} several places, which only SQL with --long can read")
        if self.choice_columns(given):
            raise InputError(f"--map gives {given.name} a column for each choice, which only SQL and data files have")
        return self.columns[given.name][0]

    def choice_columns(self, item: Input) -> dict[Input, tuple[str, ...]] | None:
        """Where `--map` puts each choice of a TICK ANY item, for `BOX_READER`. None if the item has one place."""
        names = [box_name(item.name, item.domain, code) for code in item.domain.values()] if item.choices else []
        stems = [place.removesuffix(BOX_MARK) for place in self.columns[item.name]]
        if not names or (stems == list(self.columns[item.name]) and self.mapped.isdisjoint(names)):
            return None
        return {
            choice: self.columns.get(name) or tuple(stem + name.removeprefix(item.name) for stem in stems)
            for choice, name in zip(item.choices, names, strict=True)
        }

    def none_columns(self, item: Input) -> tuple[str, ...]:
        """Where `--map` puts the box of the item's OR label, if it does."""
        name = box_name(item.name, item.domain, None)
        taken = any(name == box_name(item.name, item.domain, code) for code in item.domain.values())
        return () if taken else self.columns.get(name, ())


def box_name(item: str, domain: Domain, code: int | None) -> str:
    """A choice's column, as REDCap would name it. With no code, that of the OR label."""
    choice = "none" if code is None else str(domain.answer(code))
    return item + BOX_MARK + re.sub(r"\W", "_", fold(choice))


def item_of(name: str) -> str:
    """The name before a choice's, as `needs` in `needs___food`."""
    return name.partition(BOX_MARK)[0] or name


def place_names(declared: Iterable[Input]) -> list[str]:
    """What `--map` may name: the inputs, and after them their boxes."""
    declared = list(declared)
    ticks = [given for given in declared if given.choices]
    boxes = [box_name(one.name, one.domain, code) for one in ticks for code in (*one.domain.values(), None)]
    return list(dict.fromkeys([*(given.name for given in declared), *boxes]))


def resolve_site(
    program: Program,
    map: MapOption = None,
    codes: MapOption = None,
    missing: MissingOption = None,
    prefix: str | None = None,
    wording: WordingOption = None,
    language: str | None = None,
) -> Site:
    table = checked_table(program, wording, language)
    names = [given.name for given in program.declared]
    mapped = parse_map(map, place_names(program.declared))
    for place in (place for places in mapped.values() for place in places):
        if isinstance(place, InRun) and not place.numbered:
            raise InputError(
                f"--map gives the run {place.run}, and only a data file has columns in an order: "
                "give numbered columns, as in PHQ1..PHQ9=DPQ010..DPQ090, or name each"
            )
    site = Site({name: (name,) for name in names} | mapped, {}, prefix or "", set(mapped))
    recodes = parse_codes(codes, names + scale_names(program))
    extra = parse_missing(missing)
    made: dict[tuple[object, ...], Reader] = {}
    for given in program.declared:
        recode = given.name if given.name in recodes else given.domain.scale or ""
        if recode in recodes:
            site.recoded.add(given.name)
        labels = other_labels(table, given)
        key = (given.domain, recode, given.is_item, *labels.items())
        if key not in made:
            no_answer = extra if given.is_item else ()
            made[key] = make_reader(given.domain, given.name, recodes.get(recode), no_answer, labels)
        site.readers |= dict.fromkeys([given.name, *(choice.name for choice in given.choices)], made[key])
    return site


def refuse_positions(option: MapOption, program: Program) -> None:
    for name, places in parse_map(option, place_names(program.declared)).items():
        if POSITION.fullmatch(places[0]):
            raise InputError(f"--map {name}={places[0]} is a position, which only a data file has: give a name")


def is_set(option: object) -> bool:
    """Whether an option has a value. Zero is one."""
    return option is not None and option is not False and not (isinstance(option, Sized) and len(option) == 0)


def scale_names(program: Program) -> list[str]:
    return [given.domain.scale for given in program.declared if given.domain.scale]


def stored_text(value: object) -> str:
    """A value in an option, as it would be typed."""
    if isinstance(value, float | Decimal) and "e" in str(value).lower():
        return format(Decimal(str(value)), "f")
    return "" if value is None else str(value)


def _form(value: object) -> Stored:
    form = stored_form(stored_text(value))
    return int(form) if isinstance(form, float) and form.is_integer() else form


def _entries(option: MapOption, separator: str, names: list[str] | None, flag: str) -> list[tuple[str, Any]]:
    """Each entry's name and the rest of it. A name may hold the separator if it is one of `names`."""
    if isinstance(option, Mapping):
        return [(str(name), rest) for name, rest in option.items()]
    known, pairs = set(map(fold, names or ())), []
    for text in [option] if isinstance(option, str) else option or ():
        splits = [(text[: at.start()].strip(), text[at.end() :]) for at in re.finditer(separator, text)]
        if not splits:
            shape = "NAME=COLUMN" if separator == "=" else "NAME:STORED=ANSWER,..., as in frequency:1=0,2=1"
            raise InputError(f"{flag} {text}: write it as {shape}")
        pairs.append(next((split for split in splits if fold(split[0]) in known), splits[0]))
    return pairs


def _as_declared(pairs: list[tuple[str, Any]], names: list[str] | None, flag: str) -> list[tuple[str, Any]]:
    if names is None:
        return pairs
    declared = {fold(name): name for name in names}
    for name, _ in pairs:
        if fold(name) not in declared:
            hint = did_you_mean(name, declared.values()) or f"the names are {some(declared.values())}"
            raise InputError(f"{flag}: the rule file has no {name}; {hint}")
    return [(declared[fold(name)], rest) for name, rest in pairs]


def covers_all(mapped: Iterable[str], names: Iterable[str]) -> bool:
    """Whether a map places every input. Its other names are then those of a longer form, and not misspellings."""
    mapped, names = set(map(fold, mapped)), set(map(fold, names))
    placed = mapped | set(map(item_of, mapped))
    return all(name in placed or (item_of(name) != name and item_of(name) in names) for name in names)


def parse_map(
    option: MapOption, names: list[str] | None = None, flag: str = "--map", strict: bool = True
) -> dict[str, tuple[str, ...]]:
    """A name given more than once has several places. Unless it is `strict`, it may have names beyond `names`."""
    pairs = [pair for name, rest in _entries(option, "=", names, flag) for pair in places_in(name, rest, names, flag)]
    if strict and names and covers_all((name for name, _ in pairs), names):
        known = set(map(fold, names))
        pairs = [pair for pair in pairs if fold(pair[0]) in known]
    places: dict[str, tuple[str, ...]] = {}
    for name, rest in _as_declared(pairs, names if strict else None, flag):
        listed = rest if isinstance(rest, list | tuple) else [rest]
        given = tuple(place if isinstance(place, InRun) else str(place) for place in listed)
        if not given or not all(place.strip() for place in given):
            raise InputError(f"{flag} {name}: name the column after the equals sign")
        places[name] = tuple(dict.fromkeys((*places.get(name, ()), *given)))
    return places


def parse_codes(
    option: MapOption, names: list[str] | None = None, strict: bool = True
) -> dict[str, dict[Stored, Stored]]:
    """Stored values are numbers or folded text. A run of `names` has codes for each that has none of its own."""
    entries = _entries(option, ":", names, "--codes")
    known, own, spread = set(map(fold, names or ())), {fold(name) for name, _ in entries}, []
    for name, rest in entries:
        members = [one for one in names_in(name, names) or () if fold(one) in known]
        spread += [(one, rest) for one in members if fold(one) not in own] if members else [(name, rest)]
    recodes: dict[str, dict[Stored, Stored]] = {}
    for name, rest in _as_declared(spread, names if strict else None, "--codes"):
        for stored, answer in rest.items() if isinstance(rest, Mapping) else _typed_pairs(name, str(rest)):
            if recodes.setdefault(name, {}).setdefault(_form(stored), _form(answer)) != _form(answer):
                raise InputError(f"--codes {name}: {stored or 'blank'} is given two meanings")
    return recodes


def _typed_pairs(name: str, text: str) -> list[tuple[str, str]]:
    """Words before a comma are the start of a stored text, as in `yes, a lot=2`. Double quotes also keep it whole."""
    pairs, start = [], ""
    for entry in re.findall(r'(?:"[^"]*"|[^,])+', text) or [""]:
        stored, equals, answer = (start + entry).rpartition("=")
        if equals:
            pairs.append((stored.strip().strip('"'), answer.strip().strip('"')))
        start = "" if equals else f"{start}{entry},"
        if start and not any(letter.isalpha() for letter in start):
            break
    if start:
        raise InputError(f"--codes {name}: write each as STORED=ANSWER, not {start[:-1].strip() or 'nothing'}")
    return pairs


def parse_missing(option: MissingOption) -> list[Stored]:
    if option is None:
        return []
    if isinstance(option, str):
        return [_form(part) for part in option.split(",")]
    if not isinstance(option, Iterable):
        return [_form(option)]
    return [code for entry in option for code in parse_missing(entry)]


def make_reader(
    domain: Domain,
    name: str,
    recode: Mapping[Stored, Stored] | None = None,
    missing: Iterable[Stored] = (),
    labels: Mapping[str, str] | None = None,
) -> Reader:
    """`labels` are those of a wording table, each with the answer as the rule file spells it."""
    absent = dict.fromkeys(["", *(_form(text) for entry in domain.missing for text in entry if text is not None)])
    codes = domain.codes or ()
    labelled = {_form(label): code for code, label in zip(codes, domain.labels, strict=True) if label is not None}
    plain = domain.kind != "options" and (domain.codes is None or domain.unbroken) and not domain.tick_any
    numbered = {code: code for code in codes if domain.kind != "options" and not plain}
    bounds = (max(domain.low, -LARGEST), min(domain.high, LARGEST), domain.kind == "whole") if plain else None
    booleans = (
        (0, 1) if domain.kind == "whole" and (domain.low, domain.high) == (0, 1) and not domain.tick_any else None
    )
    nothing: dict[Stored, Any] = {} if domain.none_label is None else {_form(domain.none_label): NOTHING_APPLIES}
    reader = Reader({**numbered, **labelled, **nothing, **absent}, bounds, booleans)
    reader.listed.update({_form(label): decode(reader, answer) for label, answer in (labels or {}).items()})
    if recode is not None:
        no_tick: dict[Stored, Any] = {NONE_TICKED: NOTHING_APPLIES} if domain.tick_any else {}
        listed = {stored: no_tick.get(answer) or decode(reader, answer) for stored, answer in recode.items()}
        for stored, code in listed.items():
            if code is INVALID:
                raise InputError(f"--codes: {recode[stored]} is not a value of {name}, which takes {describe(domain)}")
        pair = listed.get("false", listed.get(0)), listed.get("true", listed.get(1))
        boolean = {"false", "true"} <= listed.keys() or listed.keys() - {""} == {0, 1}
        # A stored number means what the site says and nothing else, while a label says itself what it means.
        # The site's own values come first, since a form stores the first that it finds for an answer.
        listed = absent | listed
        listed |= {text: code for text, code in reader.listed.items() if isinstance(text, str) and text not in listed}
        reader = Reader(listed, None, (pair[0], pair[1]) if boolean else None)
    for code in missing:
        if code != "" and decode(reader, code) not in (None, INVALID):
            raise InputError(f"--missing {code} is an answer to {name}, so it cannot also mean no answer")
        reader.listed.setdefault(code, None)
    return reader
