"""A trait as statements of a rule file."""

from collections.abc import Mapping
from itertools import count

from ...compiler.ir.program import Trait, TraitItem
from ...grammar import syntax
from ..drafting.declarations import literal


def trait_statements(
    trait: Trait, above: tuple[str, ...] = ("",), remarks: Mapping[str, str] | None = None, exact: bool = True
) -> list[syntax.Statement]:
    """`remarks` go beside the items that they name. Without `exact`, parameters are rounded to four places."""
    plain = trait.prior_mean == 0 and trait.prior_sd == 1
    sd = trait.prior_sd if exact else float(f"{trait.prior_sd:.5g}")
    prior = None if plain else (literal(trait.prior_mean), literal(sd))
    statements: list[syntax.Statement] = [syntax.Trait(syntax.Name(trait.name), trait.model, prior, above=above)]
    for item in trait.items:
        places = None if exact else next(places for places in count(4) if _survives(item, places) or places > 15)
        group = None if item.group is None else (syntax.Name(item.group), literal(item.group_slope, places))
        thresholds = tuple(literal(threshold, places) for threshold in item.thresholds)
        name, remark = item.input.name, (remarks or {}).get(item.input.name, "")
        slope = literal(item.slope, places)
        statements.append(syntax.TraitItem(syntax.Name(name), slope, thresholds, group, beside=remark))
    if trait.needs != 1:
        statements.append(syntax.TraitNeeds(syntax.number(trait.needs)))
    if trait.criterion:
        limits = {"SE": trait.until_se, "ASKED": trait.until_asked, "INFORMATION": trait.until_information}
        until = tuple((kind, literal(limit)) for kind, limit in limits.items() if limit is not None)
        statements.append(syntax.TraitChoice(trait.criterion, until))
    return statements


def _survives(item: TraitItem, places: int) -> bool:
    """Whether rounding keeps near thresholds apart, and a small slope to four digits, as it multiplies large ones."""
    rounded = {round(threshold, places) for threshold in item.thresholds}
    return len(rounded) == len(set(item.thresholds)) and abs(item.slope) >= 10 ** (3 - places)
