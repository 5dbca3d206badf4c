"""How a table with one answer a row is laid out. SQL and the commands that read data give it one meaning."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from ..errors import InputError
from ..words import some
from .ir.program import Input
from .site import MapOption, item_of, parse_map

# OMOP's value_as_concept_id is left out: its 0, "no matching concept", would be read as an answer.
PRESETS: dict[str, dict[str, Any]] = {
    "omop": {
        "table": "observation",
        "keep": ["person_id", "visit_occurrence_id"],
        "when": "observation_datetime,observation_date",
        "long": ["observation_concept_id", "value_as_number", "value_as_string"],
    },
    "pcornet": {
        "table": "pro_cm",
        "keep": ["patid", "encounterid"],
        "when": "pro_date+pro_time",
        "long": ["pro_item_loinc", "pro_response_num", "pro_response_text"],
    },
    "redcap": {
        "table": "redcap_data",
        "keep": ["project_id", "event_id", "record", "instance"],
        "long": ["field_name", "value"],
    },
}
USUAL_GAP = 60 * 60
NO_ID = "none"  # In --map, for an input that nobody was asked.
# Under --latest alone, answers to items that lie further apart are not one form, but for the correction of one item.
LONGEST_FORM_DAYS = 3
# A preset's day tells no questionnaire from the next, since one may cross midnight. It is shown all the same.
_DAYS = {"omop": "observation_date", "pcornet": "pro_date"}
# The presets' columns that hold only whole numbers.
_NUMBERED = ("observation_concept_id", "measurement_concept_id", "observation_source_concept_id")
_SECONDS = {"s sec second": 1, "m min minute": 60, "h hr hour": 60 * 60, "d day": 24 * 60 * 60}
_LISTED_NAME = re.compile(r'\s*((?:"[^"]*")+|(?:`[^`]*`)+|\[[^]]*]|[^,]*?)\s*(?:,|$)')


class LongOptions(TypedDict, total=False):
    """As typed (`"item,value"`, `"60min"`, `["sex=gender"]`) or as lists and dicts."""

    long: str | Sequence[str] | None
    keep: str | Sequence[str] | None
    latest: str | None
    when: str | None
    within: str | None
    column: MapOption
    preset: str | None


@dataclass(frozen=True)
class LongTable:
    """Of the `values` columns, the first that is not null is read. `columns` has the inputs that are columns.

    Rows with the same `keep` are one questionnaire, until `when` shows a gap of more than `within` seconds.
    """

    item: str
    values: tuple[str, ...]
    keep: tuple[str, ...]
    latest: str = ""
    when: str = ""
    within: int = USUAL_GAP
    columns: Mapping[str, str] = field(default_factory=dict)
    preset: str = ""

    @property
    def day_and_time(self) -> bool:
        """Whether `when` is DAY+TIME. Otherwise the first of its columns that is not null is read."""
        return bool(re.fullmatch(r"\w+\+\w+", self.when))

    @property
    def day(self) -> str:
        """The preset's date column, if it goes before `assessed_at`."""
        as_preset = self.when and list(self.keep) == PRESETS.get(self.preset, {}).get("keep")
        return _DAYS.get(self.preset, "") if as_preset else ""

    def sitting_items(self, used: Iterable[Input]) -> list[Input]:
        """The items that must not be joined across weeks. Fields, such as a height, may well be older."""
        if self.when:
            return []
        items = [given for given in used if given.is_item and not given.declared.choices]
        return [given for given in items if given.name not in self.columns]

    def is_dated_by(self, columns: Iterable[str]) -> bool:
        """Whether these columns hold only the answers' times, so that a questionnaire has those of its last answer."""
        own = {name.strip('"`[]').casefold() for name in [*self.times, _DAYS.get(self.preset, "")]}
        return bool(self.when) and own.issuperset(map(str.casefold, columns))

    @property
    def times(self) -> list[str]:
        return self.when.split("+") if self.day_and_time else split_names(self.when)


def split_names(names: str | Iterable[str] | None) -> list[str]:
    """`a, b` as a list. A name that holds a comma is written in quotes, which it keeps."""
    return [name for name in _LISTED_NAME.findall(names) if name] if isinstance(names, str) else list(names or ())


def with_preset(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, over those of their preset."""
    preset = options.get("preset")
    if preset and preset not in PRESETS:
        raise InputError(f"there is no preset {preset}: choose from {', '.join(PRESETS)}")
    return PRESETS.get(preset or "", {}) | dict(options)


def long_table(options: Mapping[str, Any], names: list[str] | None = None) -> LongTable | None:
    """None for a wide table. Any preset is already applied, and `names` are the inputs that `--column` may name."""
    long, keep = split_names(options.get("long")), split_names(options.get("keep"))
    if not long:
        for name in ("latest", "when", "within", "column"):
            if options.get(name):
                about = "settles duplicates in" if name == "latest" else "is for"
                raise InputError(f"--{name} {about} a long table, so it needs --long")
        return None
    if len(long) == 1:
        raise InputError("--long takes the item column and then the value column, as in --long item,value")
    if not keep:
        raise InputError("--long needs --keep, the columns that tell one questionnaire from the next")
    if options.get("within") and not options.get("when"):
        raise InputError("--within is the longest gap between two answers, so it needs --when, the column of times")
    columns = parse_map(options.get("column"), names, "--column")
    for name, places in columns.items():
        if len(places) > 1:
            raise InputError(f"--column gives {name} more than one column")
    return LongTable(
        item=long[0],
        values=tuple(long[1:]),
        keep=tuple(dict.fromkeys(keep)),
        latest=options.get("latest") or "",
        when=options.get("when") or "",
        within=seconds(options["within"]) if options.get("within") else USUAL_GAP,
        columns={name: places[0] for name, places in columns.items()},
        preset=options.get("preset") or "",
    )


def refuse_partial_map(table: LongTable, used: Iterable[str], mapped: Collection[str]) -> None:
    """An input that is left out would have no rows, and so pass for a question that nobody answered."""
    placed = {*mapped, *map(item_of, mapped), *table.columns}
    lacking = [name for name in used if name not in placed]
    if lacking and table.preset != "redcap" and (mapped or table.preset):
        why = f"--preset {table.preset} needs each input's id" if table.preset else "--map gives only some inputs an id"
        raise InputError(
            f"{why}, and {some(lacking)} would never be answered: add --map {lacking[0]}=ID, "
            f"or --column {lacking[0]}=COLUMN if it is a column of the table"
        )


def refuse_unnumbered_ids(table: LongTable, ids: Mapping[str, str]) -> None:
    """`ids` has each id with its input's name."""
    for each, name in ids.items() if table.preset and table.item.lower() in _NUMBERED else ():
        if each != NO_ID and not re.fullmatch("0|[1-9][0-9]*", each):
            raise InputError(f"--map {name}={each}: {table.item} is a whole number, so look up the concept's id")


def seconds(gap: str) -> int:
    written = re.fullmatch(r"\s*([0-9]{1,6})\s*([a-z]+?)s?\s*", str(gap).lower())
    for units, size in _SECONDS.items():
        if written and written[2] in units.split() and not written[0].strip().endswith("ms"):
            return int(written[1]) * size
    raise InputError(f"--within takes a whole number and a unit, as in 90s, 60min, 12h or 7d, not {gap}")
