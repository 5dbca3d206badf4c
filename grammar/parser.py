"""Text to a syntax tree. After a syntax error, parsing resumes at the next line that starts a statement."""

import re
from decimal import Decimal
from typing import Any

from . import limits, syntax, tokens
from .builder import Builder
from .comments import attach_comments
from .diagnostics import Faults, RuleError
from .machine import Machine
from .mistakes import Stumble, describe
from .parse_table import parse_table
from .source import Source
from .syntax import Span
from .tokens import Token

_OPENERS = {"_OPEN": ("_OPEN",), "NOT": ("NOT", "MINUS"), "MINUS": ("NOT", "MINUS"), "IF": ("IF",)}
_FOLLOW_A_VALUE = tokens.STATEMENTS | set("IN IS BETWEEN AND OR THEN ONLY OPTIONAL OTHERWISE SAY HAS".split())
_CONTINUATION = re.compile(r"[^\S\n]+(?i:if|else)(?!\w)")


class _Stumbled(Exception):
    """A hasty reader met an error. It has not kept the tokens that a message needs."""


class _Reader:
    """A `hasty` one takes each plain cut, such as `a <= 2.5`, in one step, and if `sharing` each rule of them."""

    def __init__(self, faults: Faults, start: str, hasty: bool, sharing: bool = False) -> None:
        self.faults, self.text, self.start, self.hasty = faults, faults.source.text, start, hasty
        self.sharing, self.cuts = sharing, dict[str, syntax.Compare | None]()
        self.builder = Builder()
        self.statements = self.builder.statements
        self.comments: list[Span] = []
        self.parsed: Any = None
        self.if_is_a_name = start != "file"

    def read(self) -> None:
        position = 0
        while position is not None and len(self.faults) <= limits.FAULTS_SHOWN:
            position = self._read_from(position)

    def _read_from(self, position: int) -> int | None:
        """Read to the end, or to an error and give the place to go on from."""
        machine, builder = Machine(parse_table(self.start), self.builder), self.builder
        builder.end = position
        taken: list[Token] = []
        while match := tokens.TOKEN.match(self.text, builder.end):
            if "#" in match["space"]:
                found = re.compile("#.*").finditer(self.text, *match.span("space"))
                self.comments += [Span(*comment.span()) for comment in found]
            is_formula = taken and taken[0].type in ("LET", "SCORE")
            if is_formula and "\n" in match["space"] and self._starts_rows(match, machine):
                machine.take(Token("_ROWS", ""))
            token = self._token(match, machine)
            if token.type in _OPENERS and len(machine.stack) > limits.NESTING and _too_deep(token, machine.values):
                token.type = "TOO_DEEP"
            if not machine.take(token):
                if self.hasty:
                    raise _Stumbled
                return self._recover(taken, token, machine)
            if token.type == "$END":
                self.parsed = machine.values[-1]
                break
            if token.type in tokens.STATEMENTS and self.statements and self.statements[-1].span.end == builder.end:
                taken = []
            taken.append(token)
            builder.end = match.end()
            if self.sharing and token.type == "IF" and self.statements and len(machine.values) == 2:
                while self._take_plain_rule(token):
                    pass
            before_test = self.hasty and token.type in ("IF", "_AND") and "test_of" in machine.listed
            if before_test and (cut := self._plain_cut(builder.end)):
                machine.push("test_of", cut)
                builder.end = cut.span.end
        return None

    def _plain_cut(self, position: int) -> syntax.Compare | None:
        cut = tokens.PLAIN_CUT.match(self.text, position)
        if not cut or cut[1].upper() in tokens.KEYWORDS:
            return None
        name = syntax.Name(cut[1], span=Span(*cut.span(1)))
        limit = syntax.Number(Decimal(cut[3]), span=Span(*cut.span(3)))
        return syntax.Compare(name, cut[2], limit, span=Span(cut.start(1), cut.end(3)))

    def _take_plain_rule(self, opening: Token) -> bool:
        """Takes the rule that an IF opens, if another follows. Then `opening` stands for that one's IF."""
        rule = tokens.PLAIN_RULE.match(self.text, opening.end)
        if not rule or (rule["word"] or "").upper() in tokens.KEYWORDS:
            return False
        cuts, position = [], opening.end
        for text in rule["cuts"][1:].split(" AND "):
            if text not in self.cuts:
                self.cuts[text] = self._plain_cut(position)
            if not (cut := self.cuts[text]):
                return False
            cuts.append(cut)
            position += len(text) + len(" AND ")
        span = Span(opening.end + 1, rule.end("cuts"))
        condition = syntax.Logic("AND", tuple(cuts), span=span) if len(cuts) > 1 else cuts[0]
        if rule["word"]:
            outcome = syntax.Name(rule["word"], span=Span(*rule.span("word")))
        else:
            outcome = syntax.Number(Decimal(rule["number"]), span=Span(*rule.span("number")))
        self.statements.append(syntax.Rule(condition, outcome, span=Span(opening.start, outcome.span.end)))
        if rule["comment"]:
            self.comments.append(Span(*rule.span("comment")))
        opening.start = rule.end() - len("IF")
        opening.end = self.builder.end = rule.end()
        return True

    def _token(self, match: re.Match[str], machine: Machine) -> Token:
        kind = match.lastgroup
        start = match.end("space")
        text = self.text[start : match.end()]
        if kind in ("word", "call"):
            terminal = self._word(tokens.keyword_form(text), match, machine)
        elif kind == "digits":
            exponent = text.lower().partition("e")[2]
            fits = len(text) <= limits.DIGITS and abs(int(exponent or 0)) <= limits.EXPONENT
            terminal = "DIGITS" if fits and float(text) < float("inf") else "TOO_LARGE"
        elif kind == "symbol":
            text = tokens.SPELLINGS.get(text, text)
            terminal = tokens.SYMBOLS[text]
        elif kind in ("text", "quoted") and text != "``":
            terminal, text = "TEXT" if kind == "text" else "NAME", tokens.unquote(text)
        else:
            terminal = "$END" if kind == "end" else "STRAY"
        if len(text) == 2 and terminal in ("NAME", "TEXT") and text.upper() == "IF":
            self.if_is_a_name |= "FUNCTION" not in machine.listed  # Declared, not used.
        return Token(terminal, text, start, match.end())

    def _word(self, word: str, match: re.Match[str], machine: Machine) -> str:
        keyword, accepted = tokens.KEYWORDS.get(word), machine.listed
        if word in tokens.STATEMENTS and "\n" in match["space"] and self.start == "file":
            return word
        if keyword and keyword in accepted and not ("NAME" in accepted and self._is_name(keyword, match, machine)):
            return keyword
        if match.lastgroup == "call" and "FUNCTION" in accepted:
            return "FUNCTION"
        return "NAME"

    def _is_name(self, keyword: str, match: re.Match[str], machine: Machine) -> bool:
        """For a word that the table would take both as a keyword and as a name."""
        if not machine.fits("NAME"):
            return False
        if not machine.fits(keyword):
            return True
        following = next(tokens.TOKEN.finditer(self.text, match.end()))
        if keyword == "IF" and machine.fits("FUNCTION"):
            ends_a_value = following["symbol"] not in (None, "(") or following["end"] is not None
            word = tokens.keyword_form(following["word"] or "")
            return self.if_is_a_name and (ends_a_value or word in _FOLLOW_A_VALUE)
        return keyword not in ("NOT", "NUMBER", "_EXPECT") and following["symbol"] in (":", ",")  # A table's key.

    def _starts_rows(self, match: re.Match[str], machine: Machine) -> bool:
        """Whether a table's ONLY IF ends before this line."""
        word = tokens.keyword_form(match["word"] or "")
        is_row = word not in tokens.STATEMENTS and tokens.ROW.match(self.text, match.end("space"))
        return bool(is_row) and machine.fits("_ROWS")

    def _recover(self, taken: list[Token], token: Token, machine: Machine) -> int | None:
        finished = self.statements[-1].span.end if self.statements else 0
        taken = [earlier for earlier in taken if earlier.start >= finished]
        in_rows = self.statements and isinstance(self.statements[-1], syntax.Table | syntax.Row)
        stumble = Stumble(self.text, taken, token, {terminal for terminal in machine.listed if machine.fits(terminal)})
        fault = describe(stumble)
        if in_rows and not fault[2]:
            fault = (*fault[:2], "a table's row has its keys, a colon and its numbers: female, 6..11: 50")
        self.faults.error("limit" if token.type.startswith("TOO_") else "syntax", *fault)
        if self.start != "file":
            return None
        begin = (taken or [token])[0].start
        following = tokens.NEXT_STATEMENT.search(self.text, max(fault[0].start, begin + 1))
        while following and taken and taken[0].type in ("LET", "SCORE") and _CONTINUATION.match(following[0]):
            following = tokens.NEXT_STATEMENT.search(self.text, following.end())  # It goes on a conditional value.
        end = following.start() if following else len(self.text)
        words = tuple(tokens.WORD.findall(self.text, begin, end))
        words += tuple(earlier.value for earlier in taken if earlier.type == "NAME")
        self.statements.append(syntax.Broken(words, span=Span(begin, end)))
        return end if following else None


def _too_deep(token: Token, waiting: list[Any]) -> bool:
    """Whether too many parentheses, too many NOTs and minus signs, or too many IFs are still open."""
    kinds = _OPENERS[token.type]
    return sum(isinstance(part, Token) and part.type in kinds for part in waiting) >= limits.NESTING + (
        token.type == "IF"
    )


def _read(faults: Faults, start: str, sharing: bool = False) -> _Reader:
    text, reader = faults.source.text, _Reader(faults, start, hasty=True, sharing=sharing)
    if len(text) > limits.FILE_BYTES:
        faults.error("limit", Span(), f"the file is over the limit of {limits.FILE_BYTES // 10**6} MB")
    elif stray := tokens.NOT_TEXT.search(text):
        message = f"character U+{ord(stray[0]):04X} is not text"
        faults.error("syntax", Span(*stray.span()), message, "save the file as plain text, in UTF-8")
    else:
        try:
            reader.read()
        except _Stumbled:
            reader = _Reader(faults, start, hasty=False)
            reader.read()
    return reader


def parse(faults: Faults, sharing: bool = False) -> syntax.File:
    """The tree of `faults.source`, with a `Broken` statement wherever a syntax error is added to `faults`.

    A tree's rules repeat a few cuts. With `sharing`, those spelt alike may be one node, with the span of the first.
    """
    reader = _read(faults, "file", sharing)
    return attach_comments(reader.statements, reader.comments, faults.source.text)


def parse_file(text: str, name: str = "<text>") -> syntax.File:
    faults = Faults(Source(text, name))
    tree = parse(faults)
    if faults:
        raise RuleError(faults)
    return tree


def parse_condition(text: str, name: str = "<condition>") -> syntax.Expression:
    faults = Faults(Source(text, name))
    reader = _read(faults, "bare_condition")
    if faults:
        raise RuleError(faults)
    return reader.parsed
