"""Inputs and their domains, taken from a sample so that they will not refuse the next patient."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiler.ir.program import Domain, Input
from ...errors import InputError, did_you_mean
from ...grammar import syntax
from ...grammar.diagnostics import RuleError
from ...grammar.source import fold
from ...responses.columns import Column, refuse_miscoded_items
from ...rules import parse
from ...study.strays import families, refuse_strays, stray_text
from ...words import number_text, some
from ..drafting.declarations import outcome_text, refuse_merged_labels

NUMBER = Domain("real", -math.inf, math.inf)
# Whole numbers past this are ages or counts, which the next patient may exceed, and not the points of a scale.
LARGEST_SCALE_POINT = 10
MOST_OPTIONS = 100

Scales = str | Sequence[str] | Mapping[str, Any] | None


def infer_inputs(
    items: Sequence[Column],
    fields: Sequence[Column] = (),
    scale: Scales = None,
    check: bool = True,
    missing: Sequence[str] = (),
) -> list[Input]:
    """Items, then fields. `scale` gives domains outright: "0..3" for every item, "pain=0..10" for one input.

    With `check`, a stray code or a value outside a given domain is refused. The hint repeats the `missing` codes.
    """
    given = given_domains(scale, [item.name for item in items], [field.name for field in fields])
    open_items = [item for item in items if item.name not in given]
    if check:
        refuse_miscoded_items(items, given)
        _refuse_outside(items, fields, given, missing)
        refuse_strays(open_items, missing)
    domains = {column.name: given.get(column.name) or _own_domain(column) for column in (*items, *fields)}
    domains |= _shared_scales([item for item in open_items if domains[item.name].kind == "whole"], domains)
    return [
        Input(column.name, _labelled(domains[column.name], column), column.wording, is_item, syntax.NOWHERE)
        for columns, is_item in ((items, True), (fields, False))
        for column in columns
    ]


def field_names(fields: str | Iterable[str], names: Sequence[str]) -> set[str]:
    spelling = {fold(name): name for name in names}
    texts = [fields] if isinstance(fields, str) else list(fields)
    wanted = [part.strip() for text in texts for part in ([text] if fold(text) in spelling else text.split(","))]
    for name in wanted:
        if fold(name) not in spelling:
            hint = did_you_mean(name, names) or f"they are {some(names)}"
            raise InputError(f"the field {name} is not one of the model's inputs; {hint}")
    return {spelling[fold(name)] for name in wanted}


def given_domains(scale: Scales, items: Sequence[str], fields: Sequence[str] = ()) -> dict[str, Domain]:
    """The domain of each input that `scale` speaks of."""
    if scale is None:
        return {}
    if isinstance(scale, Mapping):
        entries: list[tuple[str | None, Any]] = list(scale.items())
    else:
        entries = []
        for text in [scale] if isinstance(scale, str) else scale:
            name, equals, domain = text.partition("=")
            entries.append((name.strip(), domain) if equals and '"' not in name else (None, text))
    domains = {item: parse_domain(text) for name, text in entries if name is None for item in items}
    spelling = {fold(name): name for name in (*items, *fields)}
    for name, text in entries:
        if name is not None:
            if fold(name) not in spelling:
                hint = did_you_mean(name, spelling.values()) or f"they are {some(list(spelling.values()))}"
                raise InputError(f"a domain is given for {name}, which is not one of the inputs; {hint}")
            domains[spelling[fold(name)]] = parse_domain(text)
    return domains


def parse_domain(written: Any) -> Domain:
    """A domain as a rule file writes it, a `range`, a pair of ends, or a list of codes or options."""
    if isinstance(written, Domain):
        return written
    if isinstance(written, range) and written.step == 1 and written:
        written = (written[0], written[-1])
    if isinstance(written, tuple) and len(written) == 2 and not isinstance(written[0], str):
        written = f"{written[0]}..{written[1]}"
    elif isinstance(written, Iterable) and not isinstance(written, str):
        written = ", ".join('"' + v.replace('"', '""') + '"' if isinstance(v, str) else number_text(v) for v in written)
    try:
        program = parse(f"ITEM _: {written}\nALERT __ IF _ IS MISSING").program
    except RuleError:
        program = None
    if program is None or len(program.tree.statements) != 2:
        raise InputError(f"{written} is not a domain: write one such as 0..3, 0.0..100.0, NUMBER or female, male")
    return program.declared[0].domain


def options_domain(labels: Sequence[str]) -> Domain:
    return Domain("options", 0, len(labels) - 1, tuple(range(len(labels))), tuple(labels))


def listed_domain(name: str, categories: Sequence[Any]) -> Domain:
    answers = [value for value in categories if not means_blank(value)]
    if len(categories) - len(answers) > 1:
        raise InputError(f"{name} was encoded with several kinds of blank, which rules cannot tell apart: use one")
    if not answers or len(answers) > 10 * MOST_OPTIONS:
        raise InputError(
            f"{name} was encoded with {len(answers):,} categories; an input has 1 to {10 * MOST_OPTIONS:,}"
        )
    if all(isinstance(value, int | float) and value == int(value) for value in answers):
        codes = sorted(int(value) for value in answers)
        unbroken = codes == list(range(codes[0], codes[0] + len(codes)))
        whole = Domain("whole", codes[0], codes[-1])
        return whole if unbroken else replace(whole, codes=tuple(codes), labels=(None,) * len(codes))
    refuse_merged_labels([outcome_text(value) for value in answers], f"the categories of {name}")
    return options_domain([outcome_text(value).strip() for value in answers])


def means_blank(category: Any) -> bool:
    if isinstance(category, str):
        return not category.strip()
    return category is None or str(category) in ("<NA>", "NaT") or category != category


def codes_of(column: Column, declared: Input) -> np.ndarray:
    """A column in the codes of its input's domain: NaN where it is missing, and infinity where it is outside."""
    domain = declared.domain
    labelled = {fold(text): code for code, text in zip(domain.codes or (), domain.labels, strict=False) if text}
    no_answer = {fold(code) if isinstance(code, str) else code for code, _ in domain.missing}

    def code(value: float) -> float:
        answer = value if column.labels is None or value != value else fold(column.labels[int(value)])
        if answer != answer or answer in no_answer:
            return math.nan
        if isinstance(answer, str) or domain.kind == "options":
            return labelled.get(answer if isinstance(answer, str) else number_text(answer), math.inf)
        return answer if domain.holds(answer) else math.inf

    if domain == NUMBER and column.labels is None:
        return column.values
    values = np.unique(column.values)
    codes = np.array([code(value) for value in values.tolist()], dtype=float)
    if np.array_equal(codes, values, equal_nan=True):
        return column.values.astype(float)
    return codes[np.searchsorted(values, column.values)]


def _refuse_outside(
    items: Sequence[Column], fields: Sequence[Column], given: Mapping[str, Domain], missing: Sequence[str]
) -> None:
    def outside(columns: Sequence[Column]) -> dict[str, list[Any]]:
        found = {}
        for column in columns:
            if column.name in given:
                declared = Input(column.name, given[column.name], None, True, syntax.NOWHERE)
                if values := np.unique(column.values[np.isinf(codes_of(column, declared))]).tolist():
                    found[column.name] = [column.labels[int(value)] for value in values] if column.labels else values
        return found

    if strays := outside(items):
        text = stray_text(strays, "outside the given scale", items, missing)
        raise InputError(f"{text}; if it is stored otherwise, add --codes")
    if strays := outside(fields):
        raise InputError(f"{some(list(strays))}: some values lie outside the given domain; widen it, or add --where")


def _own_domain(column: Column) -> Domain:
    if column.labels is not None:
        if len(column.labels) > MOST_OPTIONS:
            raise InputError(
                f"{column.name} holds {len(column.labels):,} different texts, over the limit of {MOST_OPTIONS} options "
                "for an input: leave it out, or group them with --codes"
            )
        return options_domain(column.labels)
    values = column.values[~column.missing]
    if len(values) and np.abs(values).max() <= LARGEST_SCALE_POINT and (values == values.round()).all():
        return Domain("whole", int(values.min()), int(values.max()))
    return NUMBER


def _shared_scales(items: Sequence[Column], domains: Mapping[str, Domain]) -> dict[str, Domain]:
    """The scale of most of an item's family, where the item's sample merely lacks an end of it."""
    widened, counted = {}, dict[int, Counter[tuple[float, float]]]()
    for name, family in families(items).items():
        if id(family) not in counted:
            counted[id(family)] = Counter((domains[item.name].low, domains[item.name].high) for item in family)
        ranges = counted[id(family)]
        low, high = max(ranges, key=lambda ends: (ranges[ends], ends[1] - ends[0]))
        # In a small sample most items may lack the same end.
        if 4 * ranges[low, high + 1] >= len(family):
            high += 1
        elif 4 * ranges[low - 1, high] >= len(family):
            low -= 1
        own = domains[name]
        akin = len(family) < len(items) or own.low == low or own.high == high or own.high - own.low >= 2
        if low <= own.low and own.high <= high and akin:
            widened[name] = Domain("whole", low, high)
    return widened


def _labelled(domain: Domain, column: Column) -> Domain:
    """With the value labels of an SPSS or Stata file, if they name every code and no label could be misread."""
    if domain.kind != "whole" or domain.codes is not None or domain.size > len(column.value_labels):
        return domain
    codes = domain.values()
    while codes[-1] + 1 in column.value_labels and codes[-1] < 6:  # From 7 on it may well be "Refused".
        codes.append(codes[-1] + 1)
    while codes[0] - 1 in column.value_labels and codes[0] > 0:
        codes.insert(0, codes[0] - 1)
    labels = [str(column.value_labels.get(code, "")).strip() for code in codes]
    if len({fold(text) for text in labels if any(map(str.isalpha, text))}) < len(codes):
        return replace(domain, low=codes[0], high=codes[-1])
    return replace(domain, low=codes[0], high=codes[-1], codes=tuple(codes), labels=tuple(labels))
