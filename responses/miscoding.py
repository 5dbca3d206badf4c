"""Catches a table that is coded otherwise than its rule file says, such as a 0..3 scale stored as 1..4.

Most of such a table's values are valid, so without this most of its rows would get a wrong result and no mark.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..compiler.ir.program import Domain, Input, Program
from ..compiler.runs import as_run
from ..compiler.site import Reader
from ..errors import InputError
from ..runtime.decoding import INVALID, decode, stored_form
from ..words import option_text, some
from .absence import is_missing_number, is_missing_word, looks_missing
from .cells import spell
from .notes import Note
from .table import Stored

# Beyond this many values, as with ages, an unused end is no evidence.
LARGEST_SCALE = 11
# Values that only the shifted scale has must outnumber, by this factor, those that only the declared one has.
OUTNUMBER = 20
ANSWERS_TO_JUDGE_ONE_COLUMN = 30
ANSWERS_TO_MISS_ZERO = 100
# What a hint has in the place of an answer that only the user knows.
ANSWER = "ANSWER"

Counts = Counter[int]


class Misfit(NamedTuple):
    """The numbers that are `stored` for a scale. If they are `paired`, there is one for each of its codes, in order.

    With `topless`, the last is in no row, and the only evidence is that the scale's 0 is in none either.
    """

    stored: tuple[int, ...]
    paired: bool = True
    topless: bool = False

    @property
    def unbroken(self) -> bool:
        return self.stored[-1] - self.stored[0] + 1 == len(self.stored)


def could_be_shifted(domain: Domain) -> bool:
    return domain.kind == "whole" and 2 <= domain.size <= LARGEST_SCALE and not domain.tick_any


def whole_numbers(bad: Mapping[str, int]) -> Counts:
    counts = Counts()
    for text, count in bad.items():
        number = stored_form(text.replace(",", "."))
        if isinstance(number, float) and number.is_integer():
            counts[int(number)] += count
    return counts


def _shift(codes: list[int], counts: Counts) -> int:
    """By how much the values are shifted from these codes, or 0."""
    low, high = min(codes), max(codes)
    usual = [1, -low, 1 - low]
    # Any other shift is believed only if the values fill the scale, as 7 and 9 alone do not.
    filling = [start - low for start in counts if len(codes) > 2 and all(counts[start - low + code] for code in codes)]
    best, most = 0, 1
    if low == 0 and counts[-1] * OUTNUMBER < counts.total():  # A rare -1 is a code for no answer.
        filling = [shift for shift in filling if shift != -1]
    for shift in [*usual, *filling]:
        moved = {code + shift for code in codes}
        only_moved = sum(counts[code] for code in moved.difference(codes))
        only_declared = sum(counts[code] for code in set(codes) - moved)
        strays = only_moved // OUTNUMBER or int(only_moved >= 5)
        if only_moved > most and only_declared <= strays and abs(shift) <= 10 * (high - low + 1):
            best, most = shift, only_moved
    return best


def misfit(codes: list[int], counts: Counts, all_items: bool = False) -> Misfit | None:
    """How whole numbers fail to fit a scale's sorted `codes`, if they do. They may be those of `all_items` on it."""
    counts, total, size = +counts, counts.total(), len(codes)
    low, high = codes[0], codes[-1]
    plain = [value for value in sorted(counts) if value in codes or not looks_missing(value, high)]
    outside = sum(counts[value] for value in plain if value not in codes)
    # Survey tools number the choices as they were added, so an edited question is stored as 1, 2, 3, 5.
    moves_an_answer = any(value in codes and value != code for value, code in zip(plain, codes, strict=False))
    telling = moves_an_answer or len(set(plain).difference(codes)) > 1
    if len(plain) == size > 2 and outside >= 2 and telling and (not counts[low] or outside * 50 >= total):
        return Misfit(tuple(plain))
    common = [value for value in counts if 0 < value < 10 and total >= 30 and counts[value] * 10 >= total]
    used = sorted({*plain, *common})
    if shift := _shift(codes, counts):
        moved = [code + shift for code in codes]
        rest = sum(counts[value] for value in used if value not in moved and value not in codes)
        exact = all(counts[value] for value in moved) or (size == high - low + 1 and rest * OUTNUMBER <= total)
        return Misfit(tuple(moved)) if exact else Misfit(tuple(used), paired=False)
    if low != 0:
        return None
    if counts[0]:
        return Misfit(tuple(used), paired=False) if all_items and _has_zeros_for_blanks(high, counts) else None
    if all_items and size >= 4 and total >= ANSWERS_TO_MISS_ZERO and all(counts[code] for code in codes[1:]):
        if size == high + 1 and used[-1] <= size:
            return Misfit(tuple(range(1, size + 1)), topless=True)
        return Misfit(tuple(used), paired=False)
    beyond = sum(counts[value] for value in used if value not in codes and 0 < value <= high + size + 1)
    if beyond >= 2 and len(used) <= size <= 7 and any(value in codes for value in used):
        return Misfit(tuple(used), paired=False)
    return None


def _has_zeros_for_blanks(high: int, counts: Counts) -> bool:
    """A scale from 1 that stores 0 for no answer has few 0s, and goes a step past the top."""
    total = counts.total()
    few_zeros = counts[0] * 10 < total and counts[0] * 2 < counts[1]
    goes_on = counts[high + 1] * 50 > total and not is_missing_number(high + 1)
    return total >= ANSWERS_TO_MISS_ZERO and few_zeros and goes_on


def groups(inputs: Iterable[Input], program: Program | None = None) -> list[list[Input]]:
    """The items of one scale in one rule file are coded alike, so their evidence is pooled. Each field stands alone."""
    files = {given: member.stem for member in reversed(program.joined if program else []) for given in member.inputs}
    found: dict[object, list[Input]] = defaultdict(list)
    for given in inputs:
        scale = files.get(given), given.domain.scale, tuple(given.domain.values())
        found[scale if given.is_item else given].append(given)
    return list(found.values())


def misfits(seen: Mapping[Input, Counts]) -> dict[Misfit, list[Input]]:
    """`seen` counts the whole numbers, valid or not, of each input in a group."""
    group = list(seen)
    codes, found = sorted(group[0].domain.values()), defaultdict(list)
    pooled = misfit(codes, sum((seen[given] for given in group), Counts()), all_items=group[0].is_item)
    judged = (given for given in group if seen[given].total() >= ANSWERS_TO_JUDGE_ONE_COLUMN)
    alone = {given: misfit(codes, seen[given]) for given in judged}
    if pooled and 0 in pooled.stored and not pooled.paired and any(alone.values()):  # Those columns explain it.
        pooled = None
    unstored = set(codes).difference(pooled.stored if pooled else ())
    for given in group:
        own = alone.get(given)
        # One sound column can hide among many shifted ones, and must not be recoded with them.
        if pooled and not (own and own.paired) and sum(seen[given][code] for code in unstored) < 3:
            own = pooled
        if own:
            found[own].append(given)
    return found


def codes_options(members: Sequence[Input], inputs: Iterable[Input], pairs: Iterable[tuple[object, object]]) -> str:
    """As few `--codes` as take in the `members` and no other of the `inputs`."""
    scale, names = members[0].domain.scale, [given.name for given in members]
    whole_scale = scale and all(given in members for given in inputs if given.domain.scale == scale)
    subjects = [scale] if whole_scale else [run] if len(names) > 2 and (run := as_run(names)) else names
    listed = ",".join(f"{stored}={answer}" for stored, answer in pairs)
    return " ".join(option_text("--codes", f"{subject}:{listed}") for subject in subjects)


def run_text(numbers: Sequence[int]) -> str:
    unbroken = len(numbers) > 1 and numbers[-1] - numbers[0] + 1 == len(numbers)
    return f"{numbers[0]}..{numbers[-1]}" if unbroken else some(map(str, numbers))


def has_evident_order(domain: Domain) -> bool:
    """Whether the lowest number stored is surely the lowest code. Of 1 and 2, either may be "yes"."""
    return domain.size > 2 and domain.values() == sorted(domain.values())


def _piles_at_the_top(stored: Sequence[int], counts: Counts) -> bool:
    """Many surveys store "all of the time" as 1 and "none of the time" as 5."""
    total = sum(counts[value] for value in stored)
    mean = sum(rank * counts[value] for rank, value in enumerate(stored)) / max(total, 1)
    return total >= ANSWERS_TO_MISS_ZERO and mean > 0.7 * (len(stored) - 1)


def _has_reversed_items(program: Program, members: Sequence[Input]) -> bool:
    """A file may hold those as they were answered or already reversed, which `rulescore map` looks into."""
    from ..compiler.analysis.sums import Sums

    return any(one.reversed and one.input in members for _, total in Sums(program).scales() for one in total.summands)


def refuse_miscoded(
    name: str, evidence: Iterable[Mapping[Input, Counts]], inputs: Sequence[Input], program: Program | None = None
) -> None:
    faults, fixes, shifted, open_ended = [], [], True, False
    for seen in evidence:
        for found, members in misfits(seen).items():
            domain, codes = members[0].domain, sorted(members[0].domain.values())
            names, counts = some([given.name for given in members], 4), sum((seen[one] for one in members), Counts())
            fault = f"the values of {names} fit {run_text(found.stored)}, not the declared {run_text(codes)}"
            faults.append(f"{fault} (none of {counts.total():,} is 0)" if found.topless else fault)
            evident = found.paired and has_evident_order(domain) and not _piles_at_the_top(found.stored, counts)
            evident = evident and not (program and _has_reversed_items(program, members))
            answers = codes if evident else [ANSWER] * len(found.stored)
            fixes.append(codes_options(members, inputs, zip(found.stored, answers, strict=True)))
            shifted, open_ended = shifted and found.paired and found.unbroken, open_ended or not evident
    if faults:
        condition = (
            "Run `rulescore map` or, with the rule file's code for each ANSWER"
            if open_ended
            else "If they are in the same order"
        )
        raise InputError(
            f"{name} seems to be {'on a shifted scale' if shifted else 'wrongly coded'}: {'; '.join(faults)}. "
            f"{condition}, add {' '.join(fixes)} (if the data is coded rightly, list each code as equal to itself)"
        )


def doubts(evidence: Iterable[Mapping[Input, Counts]]) -> list[Note]:
    """A shift cannot be proved on a short scale or a partly used one, or where 0 was stored for no answer."""
    notes = []
    for seen in evidence:
        group = list(seen)
        counts, domain = sum((seen[given] for given in group), Counts()), group[0].domain
        beyond, names = int(domain.high) + 1, some([given.name for given in group], 4)
        if not group[0].is_item or domain.low != 0 or counts.total() < ANSWERS_TO_MISS_ZERO:
            continue
        if counts[1] and not counts[0]:
            odd = f"no answer to {names} is 0"
        elif counts[beyond] * 50 > counts.total():
            odd = f"{counts[beyond] / counts.total():.0%} of the answers to {names} are {beyond}"
        else:
            continue
        notes.append(Note(f"{odd}. If they count from 1, the results are wrong: see --codes", "warning"))
    return notes


def refuse_other_labels(
    name: str, columns: Mapping[Input, Stored], readers: Mapping[str, Reader], inputs: list[Input]
) -> None:
    """An SPSS or Stata file may say outright that its 1 is the answer that the rule file calls 0."""
    wrong: dict[tuple[tuple[str, object], ...], list[Input]] = defaultdict(list)
    for given, column in columns.items():
        if not column.value_labels:
            continue
        reader = readers[given.name]
        worded = {code: text for code, text in column.value_labels.items() if isinstance(stored_form(text), str)}
        meant = {code: None if is_missing_word(text) else INVALID for code, text in worded.items()}
        meant |= {code: answer for code, text in worded.items() if (answer := decode(reader, text)) is not INVALID}
        answers = {code: answer for code, answer in meant.items() if answer is not None and answer is not INVALID}
        if given.domain.kind == "whole" and any(decode(reader, code) != answer for code, answer in answers.items()):
            spelt = {None: "", INVALID: ANSWER}
            wrong[tuple((spell(code), spelt.get(answer, answer)) for code, answer in meant.items())].append(given)
    if wrong:
        names = some([given.name for group in wrong.values() for given in group], 4)
        fixes = [codes_options(group, inputs, pairs) for pairs, group in wrong.items()]
        raise InputError(
            f"the value labels in {name} give {names} other codes than the rule file: add {' '.join(fixes)}"
        )
