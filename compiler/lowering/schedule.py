"""Cuts a graph of terms into named steps, so that a target prints each shared term once and nests none too deeply."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..ir.ops import OPS
from ..ir.terms import Term, count_uses, reachable


class Section(NamedTuple):
    """A statement of the rule file, and its terms in the order in which to compute them.

    `remarks` quote it, and are users' text that a target must escape. `names` are for steps that only help a reader.
    """

    name: str
    remarks: list[str]
    terms: list[Term]
    names: Mapping[Term, str] = {}


class Step(NamedTuple):
    """A step uses only steps of lower layers, which start at 1. The first step of a section has its `remarks`."""

    name: str
    term: Term
    layer: int
    remarks: Sequence[str] = ()


class Namer:
    """Gives out identifiers that every host accepts: ASCII, short, and distinct whatever their case."""

    def __init__(self, reserved: Iterable[str] = (), longest: int = 26, joint: str = "_") -> None:
        self._taken = {name.lower() for name in reserved}
        self._tried: Counter[str] = Counter()
        self._longest, self._joint = longest, joint

    def __call__(self, wish: str) -> str:
        stem = re.sub("[^A-Za-z0-9]+", "_", wish).strip("_")
        name = stem = (stem if stem[:1].isalpha() else f"v{stem}")[: self._longest]
        while name.lower() in self._taken:
            self._tried[stem] += 1
            suffix = f"{self._joint}{self._tried[stem] + 1}"
            name = stem[: self._longest - len(suffix)] + suffix
        self._taken.add(name.lower())
        return name


def schedule(
    roots: Iterable[Term],
    names: Mapping[Term, str],
    namer: Callable[[str], str],
    deepest: int = 20,
    weight: Callable[[Term], int] = lambda term: 1,
    sections: Sequence[Section] = (),
) -> list[Step]:
    """The steps to compute before `roots`, in order. A root that is a step is printed by its name.

    Along any path within one step or root, the weights of the terms total at most `deepest`.
    A step belongs to the first of the `sections` that needs it, stands with its other steps and is named after it.
    """
    roots = list(roots)
    uses = count_uses(roots)
    owner: dict[Term, int] = {}
    for position, section in enumerate(sections):
        for term in section.terms:
            owner |= dict.fromkeys(reachable([term], skip=owner), position)
    owner |= dict.fromkeys(reachable(roots, skip=owner), len(sections))
    names = {term: name for section in sections for term, name in section.names.items()} | dict(names)
    sections = [*sections, Section("", [], [])]
    steps: dict[Term, Step] = {}
    depth: dict[Term, int] = {}
    layer: dict[Term, int] = {}

    def cut(term: Term) -> None:
        layer[term], depth[term] = layer[term] + 1, 0
        name = names.get(term) or _name_within(sections[owner[term]].name, term)
        steps[term] = Step(namer(name), term, layer[term])

    for term in filter(uses.__contains__, owner):
        own = weight(term) if term.args else 0
        for argument in term.args:
            if depth[argument] and depth[argument] + own > deepest:
                cut(argument)
        depth[term] = own + max((depth[argument] for argument in term.args), default=0)
        layer[term] = max((layer[argument] for argument in term.args), default=0)
        wanted = term in names or (uses[term] > 1 and not _is_multiple(term, steps))
        if OPS[term.op].step or (wanted and not _is_cheap(term, steps)):
            cut(term)
    remarks = dict(enumerate(section.remarks for section in sections))
    return [steps[term]._replace(remarks=remarks.pop(owner[term], ())) for term in owner if term in steps]


def _name_within(section: str, term: Term) -> str:
    hint = term.hint or ("holds" if term.kind == "truth" else "step")
    return hint if not section or hint.startswith(f"{section}_") else f"{section}_{hint}"


def _is_multiple(term: Term, steps: Mapping[Term, Step]) -> bool:
    """`5 * divisor` says more where it is used than any name would."""
    return term.op == "multiply" and term.kind == "whole" and term.args[0].constant and term.args[1] in steps


def _is_cheap(term: Term, steps: Mapping[Term, Step]) -> bool:
    """Whether a term is as quick to compute again as to look up."""
    if not term.args:
        return True
    return OPS[term.op].cheap and all(argument in steps or _is_cheap(argument, steps) for argument in term.args)
