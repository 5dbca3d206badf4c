"""The audit report: one page that a clinician reads, tries, prints and signs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from hashlib import sha256
from itertools import groupby
from operator import attrgetter
from pathlib import Path, PurePath
from typing import Any, Literal, Unpack

from ...compiler.analysis.lengths import question_range
from ...compiler.ir.program import Domain, Input, Program
from ...compiler.wording.rewording import reword, shown_otherwise
from ...compiler.wording.table import WordingOption
from ...compiler.wording.words import recorded, words_in
from ...documents.document import Plot, Tree
from ...documents.highlighting import highlighted_lines
from ...documents.page import render_page
from ...documents.plots import lines
from ...errors import InputError
from ...grammar import syntax
from ...grammar.limits import room_to_recurse
from ...responses.options import DataOptions, check_options, settled
from ...rules import Rules, RulesLike, as_rules
from ...targets.javascript.script import expression
from ...version import VERSION
from ...words import counted
from . import curves
from .large_models import RESPONDENTS, large_models, listing
from .sections import Sections, comment_of, shared_working, worded_tests

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"
WITHOUT_DATA = ("wording", "language", "site")


def _length_words(rules: Rules) -> str:
    lengths, items = (
        question_range(rules.program, rules.next_item),
        sum(given.is_item for given in rules.program.inputs),
    )
    if lengths.fewest == items:
        return f"all {items:,} questions" if items > 2 else counted(items, "question")
    span = f"{lengths.fewest}" if lengths.fewest == lengths.most else f"{lengths.fewest} to {lengths.most}"
    basis = f"in {lengths.tried:,} simulated interviews" if lengths.tried else "if each is answered"
    return f"{span} of its {items:,} questions, {basis}; skipping one can bring up others"


def _preface(program: Program) -> str:
    """The comment that opens the file, where a learner puts its held-out figures."""
    return "\n".join(line.lstrip("#").removeprefix(" ") for line in program.tree.statements[0].above).strip()


def _remarks(program: Program) -> Iterator[str]:
    """The later comments that stand by themselves, or above a SCALE or an ASK, and so are in no section."""
    for statement in program.tree.statements[1:]:
        blocks = [list(block) for has_text, block in groupby(statement.above, bool) if has_text]
        is_shown = statement.above[-1:] != ("",) and not isinstance(
            statement, syntax.Scale | syntax.Ask | syntax.Metadata
        )
        for block in blocks[:-1] if is_shown else blocks:
            yield " ".join(line.lstrip("#").strip() for line in block)


def _by_domain(inputs: Sequence[Input]) -> list[tuple[Domain, list[Input]]]:
    groups: dict[Domain, list[Input]] = {}
    for given in inputs:
        groups.setdefault(given.domain, []).append(given)
    return list(groups.items())


def _input_notes(program: Program) -> dict[str, str]:
    """The comments on each line of inputs, under the first name on that line."""
    lines = (statement for statement in program.tree.statements[1:] if isinstance(statement, syntax.Inputs))
    return {statement.names[0].name.text: comment_of(replace(statement, beside="")) for statement in lines}


def _trait_plots(name: str, curves: dict[str, Any]) -> list[Plot]:
    captions = {
        "information": ("Information", "How much all its questions together tell at each level."),
        "se": ("Standard error", "The standard error at each level if every question is answered."),
    }
    plots = [
        lines(caption, {"": (curves["levels"], curves[key])}, name, axis) for key, (axis, caption) in captions.items()
    ]
    return [replace(plot, size=(3.6, 2.3)) for plot in plots]


def _wording_hash(program: Program, wording: WordingOption, language: str | None) -> str:
    """Of the cells that this report shows, so that a sign-off covers them too."""
    cells = recorded(program, wording, language, shown=True)
    return sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()[:16]


def report(
    rules: RulesLike,
    data: object = None,
    *,
    label: str | None = None,
    bands: str | None = None,
    items: str | Sequence[str] = (),
    against: RulesLike | None = None,
    against_result: str | None = None,
    result: str | None = None,
    merge: str | Sequence[str] | Mapping[str, str] = (),
    positive: Sequence[str] = (),
    weight: str | None = None,
    cluster: str | None = None,
    form: Literal["html", "text", "json"] = "html",
    **options: Unpack[DataOptions],
) -> str:
    """The audit report as a page, or in another `form`. It counts `data`, and with a truth how often rules are right.

    The truth is a `label` column, `bands` of the scale's score, or the file `against`, as in `evaluate`.
    With `wording`, questions, labels, captions and advice are in that table's `language`.
    """
    check_options(report, options)
    if form not in ("html", "text", "json"):
        raise InputError(f"form is html, text or json, not {form}")
    rules, sample = as_rules(rules), None
    chosen = settled(options, rules.program)
    wording, language = chosen.get("wording"), chosen.get("language")
    rules = rules if wording is None else copy(rules)  # The copy is read afresh, and its words are changed below.
    program, words = rules.program, words_in(rules.program, wording, language)
    truth: dict[str, Any] = {"label": label, "bands": bands, "items": items, "merge": merge}
    truth |= {"against": against, "against_result": against_result}
    counting: dict[str, Any] = {"result": result, "positive": positive, "weight": weight, "cluster": cluster, **options}
    if data is not None:
        from .counts import count_sample

        sample = count_sample(rules, data, truth, **counting)
    elif given := [name for name, value in (truth | counting).items() if value and name not in WITHOUT_DATA]:
        raise InputError(f"{given[0]} needs data")
    file_name = PurePath(program.source.name).name  # A folder's name may hold a person's.
    with room_to_recurse():
        scorer, lengths, warnings = expression(program, {}, outlook=True), _length_words(rules), rules.warnings
        worded: dict[str, object] | None = None
        if wording is not None:
            worded = {"language": words.language, "hash": _wording_hash(program, wording, language)}
            worded["others"] = shown_otherwise(words)
            reword(words, isolated=True)
        models, source_lines = large_models(program), highlighted_lines(program)
        sections, title = Sections(program).all(models), program.metadata.get("TITLE") or file_name
        if form != "html":
            from .outline import outline

            found = outline(rules, title, file_name, lengths, sections, sample)
            return (
                found.to_text() if form == "text" else json.dumps(found.to_json(), indent=2, ensure_ascii=False) + "\n"
            )
        return render_page(
            _TEMPLATE,
            program=program,
            title=title,
            file_name=file_name,
            version=VERSION,
            preface=_preface(program),
            remarks=list(_remarks(program)),
            warnings=warnings,
            worded=worded,
            accepted_warnings=rules.accepted_warnings,
            sections=sections,
            working=shared_working(sections),
            lengths=lengths,
            sample=sample,
            domains=_by_domain(program.declared),
            input_notes=_input_notes(program),
            used=set(program.inputs),
            tests=list(worded_tests(program)),
            source_lines=source_lines,
            listing=list(listing(program, models, source_lines)),
            models=models,
            respondents=RESPONDENTS,
            scorer=re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", scorer),
            Tree=Tree,
            comment_of=comment_of,
            trait_plots=_trait_plots,
            item_curves=curves,
            runs=lambda members, name: [(key, list(run)) for key, run in groupby(members, attrgetter(name))],
        )
