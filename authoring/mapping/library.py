"""What the names of columns say, given the instruments that are known."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from ...compiler.ir.program import Input
from ...rules import instruments, load
from .numbering import stem_of

# Common instruments that are not shipped. A run that bears such a name is no other instrument's.
_OTHERS = """aaq bai bdi bfi bhs bis bpi brs bsi cdi cesd ctq dass ders edeq erq ess ffmq fss ghq hads hama hamd ies
isi lsas maas madrs mbi mfq mspss ocir panas pcl pcs pdss psqi pss pswq qids rcads rrs rses scared scl sdq sds sias spin
stai swl swls tas tipi ucla wemwbs wsas ybocs"""


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[0-9]+", name.casefold())


def bears(stem: str, names: Iterable[str]) -> bool:
    """Whether the start of a run's names holds an instrument's, as `bl_PHQ9_q` holds phq and `K10Q` k10."""
    letters = [part for part in _parts(stem) if not part.isdigit()]
    for name in names:
        own, whole = "".join(part for part in _parts(name) if not part.isdigit()), "".join(_parts(name))
        if len(own) >= 3 and any(part.startswith(own) or part.endswith(own) for part in (*letters, "".join(letters))):
            return True
        if (
            own
            and own != whole
            and re.search(rf"(?<![a-z]){re.escape(whole)}(?![0-9])", "_".join(stem.casefold().split()).replace("-", ""))
        ):
            return True
    return False


def other_instrument(stem: str) -> str | None:
    known = {re.sub(r"[0-9_].*", "", name) for name in instruments()} | set(_OTHERS.split())
    return next((part for part in _parts(stem) if len(part) >= 3 and part in known), None)


def longer_forms(series: Sequence[Input]) -> list[list[Input]]:
    """The shipped forms that have all these items and more, as the PHQ-9 has the PHQ-2's. Each has ours in it."""
    stems = {stem_of(item) for item in series}
    if len(stems) > 1 or len(stem := stems.pop()) < 3:
        return []
    own, forms = {item.name.casefold(): item for item in series}, {}
    for items in (_items(name, stem) for name in instruments() if name.startswith(stem)):
        names = [item.name.casefold() for item in items]
        if own.keys() < set(names):
            forms[tuple(names)] = [own.get(name, item) for name, item in zip(names, items, strict=True)]
    return list(forms.values())


@cache
def _items(instrument: str, stem: str) -> list[Input]:
    declared = load(instrument).program.declared
    return [item for item in declared if item.is_item and stem_of(item) == stem]
