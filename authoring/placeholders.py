"""A rule file needs a result, so a new one gets a sum to correct, and rules to fill in."""

from collections.abc import Sequence
from itertools import groupby

from ..grammar import syntax
from ..grammar.printer import print_name
from ..learning.drafting.declarations import comment

# An input's name, and the function that makes its answer a number, if it needs one.
Term = tuple[str, str | None]


def placeholder(
    name: str, terms: Sequence[Term], order: Sequence[str], others: Sequence[str] = (), summed: bool = True
) -> syntax.Define:
    """Their sum, or else how many are answered. `order` has all the file's items, and `others` those not summed."""
    arguments = tuple(
        syntax.Call(function, (member,)) if function else member
        for function, alike in groupby(terms, lambda term: term[1])
        for member in _in_runs([own for own, _ in alike], () if function == "COUNT" else order)
    )
    advice = (
        "A placeholder. Check its members against the manual, and reverse any that need it, as in REVERSED(item)."
        if summed
        else 'A placeholder. To add answers up, give them codes or points, as in 0 "Never" or never POINTS 0.'
    )
    omitted = comment(f"Not in this sum, as their answers differ: {', '.join(others)}.") if others else ()
    total = syntax.Call("SUM" if summed else "ANSWERED", arguments)
    alone = arguments[0] if len(terms) == 1 and terms[0][1] else None
    return syntax.Define("SCORE", syntax.Name(name), alone or total, above=("", *comment(advice), *omitted))


def _in_runs(names: Sequence[str], order: Sequence[str]) -> list[syntax.Expression]:
    """Four neighbours or more as `first..last`."""
    places = {name: place for place, name in enumerate(order)}
    members: list[syntax.Expression] = []
    for start, run in groupby(enumerate(names), lambda one: places[one[1]] - one[0] if one[1] in places else None):
        own = [syntax.Name(name) for _, name in run]
        members += [syntax.Through(own[0], own[-1])] if len(own) > 3 and start is not None else own
    return members


def outcome_hints(score: str) -> tuple[str, ...]:
    return (
        "",
        "# Add the outcomes, and an ALERT for each safety item:",
        "#   DECIDE band: low, high",
        f"#   IF {print_name(score)} >= 10 THEN high",
        "#   ELSE low",
        "#   ALERT at_risk IF item >= 1",
    )
