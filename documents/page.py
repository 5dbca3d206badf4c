"""Documents as HTML. Every page has the frame, the macros and the style sheet in templates/."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from .. import words
from ..grammar.limits import room_to_recurse
from . import answer_words, plain_words

_TEMPLATES = Path(__file__).parent / "templates"


@cache
def _environment(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, _TEMPLATES])
    environment = Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    environment.globals.update(vars(words) | vars(answer_words) | vars(plain_words))
    return environment


def render_page(template: Path = _TEMPLATES / "page.html", whole: bool = True, **values: object) -> str:
    """Another `template` extends page.html. Templates may call whatever the three modules of words have."""
    with room_to_recurse():
        return _environment(template.parent).get_template(template.name).render(values, whole=whole)
