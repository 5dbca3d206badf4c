"""What every form starts from: its site, its questions and its results' names."""

from collections import Counter

from ...compiler.analysis.asking import fixed_order
from ...compiler.ir.program import Program
from ...compiler.site import SiteOptions, resolve_site
from ...compiler.wording.words import languages_of, warn_of_unworded
from ...errors import InputError
from ...grammar import syntax
from ...grammar.source import fold
from ...words import some
from ..header import header_lines
from . import NEEDS_WHEN
from .questions import make_question


def lacking_conditions(program: Program) -> list[str]:
    """The items above which `new` left word of a condition that it could not write."""
    declarations = (each for each in program.tree.statements if isinstance(each, syntax.Inputs))
    noted = (each for each in declarations if any(line.startswith(f"# {NEEDS_WHEN}") for line in each.above))
    return [worded.name.text for each in noted for worded in each.names]


class Setup:
    """`results` has each file's results and then its status. The `questions` are in the first of the `languages`.

    A host that `cannot_estimate` traits is named there for the refusal.
    """

    def __init__(
        self,
        program: Program,
        target: str,
        name: str | None,
        options: SiteOptions,
        cannot_estimate: str = "",
        hide_results: bool = False,
    ) -> None:
        if cannot_estimate and program.traits:
            trait = program.traits[0].name
            raise InputError(f"{cannot_estimate} cannot compute TRAIT {trait}: use --target html or javascript")
        if lacking := lacking_conditions(program):
            raise InputError(
                f"{program.source.name} would ask {some(lacking)} of people whom the original form did not. "
                f'Write the WHEN that each comment "{NEEDS_WHEN}" describes, if you want it, and delete the comment'
            )
        asked = [given for given in fixed_order(program) if not given.tick]
        self.languages = languages_of(program, options.get("wording"), options.get("language"))
        self.words = self.languages[0]
        # A form stores the same values in every language.
        self.site = resolve_site(program, **{**options, "wording": None, "language": None})
        self.header = header_lines(program, target, {**options, "name": name, "hide_results": hide_results})
        self.questions = [make_question(given, self.site, self.words) for given in asked]
        self.results = [self.site.prefix + name for name in program.outputs]
        names = [*(question.name for question in self.questions), *self.results]
        for folded, count in Counter(map(fold, names)).items():
            if count > 1:
                raise InputError(f"the form would have two things named {folded}: change --map or --prefix")
        warn_of_unworded(self.words, "wording" in options)
