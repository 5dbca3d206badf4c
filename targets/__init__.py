"""Printers of the lowered form. A target is a module with `generate(program, **options)`, and a line here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError, did_you_mean
from . import forms

if TYPE_CHECKING:
    from ..compiler.ir.program import Program

TARGETS = {
    "python": "python.module",
    "javascript": "javascript.script",
    "typescript": "javascript.declarations",
    "sql": "sql",
    **{name: f"forms.{module}" for name, module in forms.TARGETS.items()},
}

# Text, an archive, or several files by name.
Generated = str | bytes | dict[str, str | bytes]


def generate(program: "Program", target: str, /, **options: Any) -> Generated:
    from inspect import signature

    from ..compiler.site import SiteOptions, refuse_positions
    from ..compiler.site_file import with_site_file
    from ..compiler.wording.words import recorded
    from ..grammar.limits import collector_paused, room_to_recurse
    from .compile_options import CompileOptions, recordable
    from .header import seal

    if target not in TARGETS:
        raise InputError(f"there is no target {target}; {did_you_mean(target, TARGETS) or ', '.join(TARGETS)}")
    printer = import_module(f".{TARGETS[target]}", __name__).generate
    parameters = list(signature(printer).parameters.values())[1:]
    named = [parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
    taken = dict.fromkeys([*named, *SiteOptions.__annotations__])
    unknown = [name for name in options if name not in taken and name != "site"]
    if unknown and target != "sql":  # SQL checks its own.
        hint = did_you_mean(unknown[0], taken) or f"it takes {', '.join(taken)}"
        raise InputError(f"the {target} target has no option --{unknown[0].replace('_', '-')}; {hint}")
    shared = CompileOptions.__annotations__.keys() - {"hide_results"} if target == "sql" else taken
    options = with_site_file(recordable(options), shared, program.declared)
    if "wording" in options or "language" in options:
        wording, language = options.get("wording"), options.get("language")
        options["wording"] = recorded(program, wording, language, shown=target in forms.TARGETS)
    if target != "sql":  # There it may be an id, and an engine names a column that it lacks.
        refuse_positions(options.get("map"), program)
    with room_to_recurse(), collector_paused():
        made = printer(program, **recordable(options))
    if isinstance(made, dict):
        return {name: seal(content) if isinstance(content, str) else content for name, content in made.items()}
    return seal(made) if isinstance(made, str) else made
