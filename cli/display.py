"""Reports in the terminal, as JSON or as a page."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from ..documents.document import Block, Document, plain, to_html
from ..documents.terminal import UNLIMITED, render
from ..documents.terminal import printable as printable
from ..files import PathLike
from .output import emit, emit_json, say


def _check_suffix(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None and Path(path).suffix.lower() not in ("", ".html", ".htm", ".json", ".txt"):
        raise click.BadParameter("a report's name ends in .html, .json or .txt")
    return path


report_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False),
    callback=_check_suffix,
    help="Write a page with plots (report.html). A name ending in .json or .txt gets that instead.",
)


def page_option(help: str) -> Callable[[Any], Any]:
    """For a command whose -o is a rule file."""
    path = click.Path(dir_okay=False)
    return click.option("--report", type=path, callback=_check_suffix, metavar="FILE.html", help=help)


def deliver(
    document: Document, value: object, as_json: bool, output: PathLike | None, inputs: Iterable[PathLike] = ()
) -> None:
    """Give a command's result in the form that --json and -o ask for."""
    if output is not None and output != "-":
        suffix = Path(output).suffix.lower()
        if suffix == ".json" or (as_json and suffix not in (".html", ".htm", ".txt")):
            emit_json(plain(value), output, inputs)
            as_json = False
        else:
            emit(render(document) if suffix == ".txt" else to_html(document), output, inputs)
        say(f"wrote {output}")
    elif not as_json:
        show(document)
    if as_json:
        emit_json(plain(value))


def show(report: Document | Iterable[Block], err: bool = False) -> None:
    if (sys.stderr if err else sys.stdout).isatty():
        from rich.console import Console

        screen = Console(stderr=err)
        text = render(report, screen.width if screen.is_terminal else UNLIMITED, screen.color_system is not None)
    else:
        text = render(report)
    if err:
        sys.stderr.write(text)
    else:
        emit(text)
