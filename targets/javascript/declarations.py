"""TypeScript declarations for the JavaScript target, compiled with the same options."""

from typing import Unpack

from ...compiler.ir.program import Decision, Definition, Program
from ...compiler.site import SiteOptions
from ..header import comment_text, inert_json
from ..rendering import render
from ..scorer import Scorer
from .script import DEFAULT_NAME, check_name


def _type(result: Definition, program: Program) -> str:
    if isinstance(result, Decision):
        return " | ".join(map(inert_json, result.scored))
    return "boolean" if result in program.alerts else "number"


def generate(
    program: Program,
    name: str | None = None,
    module: str | None = None,
    only: str | None = None,
    **site: Unpack[SiteOptions],
) -> str:
    scorer = Scorer(program, "typescript", (), site, name=name, module=module, only=only)
    inputs = [(given, key) for given, key in zip(program.inputs, scorer.keys, strict=True) if not given.tick]
    return render(
        __file__,
        "scorer.d.ts.j2",
        header=scorer.header,
        interviews=scorer.interviews,
        name=None if module == "esm" else check_name(name or DEFAULT_NAME),
        inputs=[(inert_json(key), comment_text(scorer.about(given)), bool(given.choices)) for given, key in inputs],
        items=" | ".join(inert_json(key) for given, key in inputs if given.is_item) or "never",
        results=[
            (inert_json(key), _type(result, program), comment_text(result.caption or ""))
            for key, result in zip(scorer.results, program.results, strict=True)
        ],
        statuses=list(map(inert_json, scorer.statuses)),
    )
