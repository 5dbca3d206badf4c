"""The SQL target's options, from a preset, a site's TOML file and the call, each overriding the one before."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...compiler.long_table import long_table, with_preset
from ...compiler.site import is_set
from ...compiler.site_file import checked
from ...errors import InputError
from .dialect import Dialect
from .dialects import DIALECTS, dialect_key

NAME_CASES = ("exact", "lower", "upper")


@dataclass
class Settings:
    """`long` is the item column and then the value columns, of which the first that is not null is read."""

    dialect: str = "sqlite"
    table: str = "answers"
    keep: list[str] = field(default_factory=list)
    long: list[str] = field(default_factory=list)
    latest: str = ""
    when: str = ""
    within: str = ""
    column: Any = None
    where: str = ""
    map: Any = None
    codes: Any = None
    missing: Any = None
    prefix: str = ""
    wording: Any = None
    language: str = ""
    preset: str = ""
    numeric: bool = False
    name_case: str = ""
    view: str = ""
    dbt: bool = False
    dbt_config: Any = None
    name: str = ""
    why: bool = False
    profile: bool = False
    self_test: bool = False

    @property
    def engine(self) -> Dialect:
        return DIALECTS[self.dialect]

    @property
    def case(self) -> str:
        return self.name_case or self.engine.name_case

    def recorded(self) -> dict[str, Any]:
        """What gives the same query again, with no site file at hand."""
        return {name: value for name, value in vars(self).items() if is_set(value)}


def resolve_settings(options: Mapping[str, Any]) -> Settings:
    """Any site file is already read into the options."""
    given = {name: value for name, value in options.items() if is_set(value)}
    if given.get("profile"):  # It is run once, and must not take the place of the scorer that a site file describes.
        given = {name: value for name, value in given.items() if name not in ("view", "why")}
    settings = Settings(**with_preset(checked(given, "", "the SQL target", vars(Settings()))))
    settings.dialect = dialect_key(settings.dialect)
    _refuse_mismatches(settings)
    return settings


def _refuse_mismatches(settings: Settings) -> None:
    long_table(vars(settings))
    if settings.view and settings.dbt:
        raise InputError("--view and --dbt each wrap the query: choose one")
    if settings.profile and settings.self_test:
        raise InputError("--profile and --self-test each write a query of their own: choose one")
    if (settings.dbt_config or settings.name) and not settings.dbt:
        raise InputError(f"--{'name' if settings.name else 'dbt-config'} is for a dbt model, so it needs --dbt")
    if settings.case not in NAME_CASES:
        raise InputError(f"--name-case is one of {', '.join(NAME_CASES)}")
