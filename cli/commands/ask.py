"""`rulescore ask`."""

import sys

import click

from ...errors import InputError
from ..options.audit import answers_argument, typed_answers
from ..options.data import wording_options
from ..output import emit, emit_json, json_option, say


def _reply() -> str | None:
    click.echo("> ", nl=False, err=True)
    try:
        line = sys.stdin.readline(10_000)
    except UnicodeDecodeError:
        raise InputError("the answers are not text in this terminal's encoding") from None
    if not sys.stdin.isatty() or not line:
        say("")
    return line or None


@click.command()
@click.argument("file")
@answers_argument
@click.option("--explain", "explains", is_flag=True, help="Give the reasons for the results.")
@wording_options
@json_option
def command(
    file: str, answers: tuple[str, ...], explains: bool, wording: str | None, language: str | None, as_json: bool
) -> None:
    """Run the interview in the terminal.

    Only the questions that are needed are asked. Answers given here, such as fields, are not asked for. Questions go
    to standard error and results to standard output; nothing is saved.

    \b
      rulescore ask phq9_faro
      rulescore ask short.rules age=54 --json
      rulescore ask phq9 --wording words.csv --language es
    """
    from ...audit.conversation import interview
    from ...audit.explanation import by_declared_name, explanation, results_text
    from ...compiler.wording.rewording import reword
    from ...compiler.wording.words import words_in
    from ...rules import load
    from ..display import printable, show

    rules = load(file)
    given = by_declared_name(rules.program, typed_answers(answers))
    ended = interview(rules, given, _reply, lambda text: say(printable(text)), wording, language)
    say("")
    results, words = rules.explain(given) if explains else rules.score(given), None
    if wording:
        reword(words := words_in(rules.program, wording, language))
    if as_json:
        emit_json({"answers": given, "results": results})
    elif explains:
        show(explanation(rules, given))
    else:
        emit(printable(results_text(rules, given, words)))
    if not ended:
        raise InputError("the input ended before the interview did; these results are from the answers so far")
