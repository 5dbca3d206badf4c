"""What every form starts from: its site, its questions and its results' names."""

import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Container

from ...compiler.analysis.asking import fixed_order
from ...compiler.ir.program import Program
from ...compiler.site import SiteOptions, resolve_site
from ...compiler.wording.words import languages_of, warn_of_unworded
from ...errors import DataWarning, InputError
from ...grammar.source import fold
from ..header import header_lines
from .questions import Question, make_question


class Setup:
    """`results` has each file's results and then its status, and `words` is the first of the `languages`.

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
        self.program, self.hide_results = program, hide_results
        if cannot_estimate and program.traits:
            trait = program.traits[0].name
            raise InputError(f"{cannot_estimate} cannot compute TRAIT {trait}: use --target html or javascript")
        self.languages = languages_of(program, options.get("wording"), options.get("language"))
        self.words = self.languages[0]
        # A form stores the same values in every language.
        self.storage: SiteOptions = {**options, "wording": None, "language": None}
        self.site = resolve_site(program, **self.storage)
        self.header = header_lines(program, target, {**options, "name": name, "hide_results": hide_results})
        self.questions = [make_question(given, self.site) for given in fixed_order(program) if not given.tick]
        self.results = [self.site.prefix + name for name in program.outputs]
        names = [*(question.name for question in self.questions), *self.results]
        for folded, count in Counter(map(fold, names)).items():
            if count > 1:
                raise InputError(f"the form would have two things named {folded}: change --map or --prefix")
        warn_of_unworded(self.words, "wording" in options)

    @property
    def identity(self) -> uuid.UUID:
        """The same for forms of the same rules and options."""
        return uuid.uuid5(uuid.NAMESPACE_OID, "\n".join(self.header[1:3]))

    def rename(self, namer: Callable[[str], str], keeping: Container[Question] = ()) -> None:
        """Give the questions and the results names that the host can take."""
        for question in self.questions:
            question.name = question.name if question in keeping else namer(question.name)
        self.results = list(map(namer, self.results))

    def warn_of_one_language(self, host: str) -> None:
        if len(self.languages) > 1:
            message = f"a {host} file holds one language, here {self.words.language}: choose another with --language"
            warnings.warn(message, DataWarning, stacklevel=5)
