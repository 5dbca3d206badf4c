"""The words and symbols of the language."""

import re
from dataclasses import dataclass

from ..errors import InputError
from ..words import shortened

STATEMENTS = frozenset(
    {"TITLE", "SOURCE", "VERSION", "INSTRUCTIONS", "SCALE", "ITEM", "FIELD", "ASK", "LET", "SCORE", "ALERT", "DECIDE"}
    | {"IF", "ELSE", "TEST", "TRAIT"}
)

# Lark leaves a terminal whose name starts with an underscore out of the tree.
_KEPT = "NUMBER NOT GRADED PARTIAL NEEDS CHOOSE INFORMATION VARIANCE SE ASKED OPTIONAL"
_DROPPED = (
    "WHEN OTHERWISE THEN EXPECT MISSING AND OR IN BETWEEN IS PRORATE UP TO "
    "CREDIT PRIOR MEAN SD SLOPE THRESHOLDS GROUP ANSWERS BY UNTIL SAY ONLY ABOUT TICK ANY POINTS HAS COUNTING AS"
)
KEYWORDS = {word: word for word in [*STATEMENTS, *_KEPT.split()]} | {word: f"_{word}" for word in _DROPPED.split()}

SPELLINGS = {"≥": ">=", "≤": "<=", "≠": "<>", "!=": "<>", "==": "=", "\N{MINUS SIGN}": "-"}
SYMBOLS = {
    **dict.fromkeys(["<=", ">=", "<>", ">"], "COMPARISON"),
    "<": "LESS",
    "=": "_EQUALS",
    "+": "PLUS",
    "-": "MINUS",
    "*": "TIMES",
    "/": "TIMES",
    "(": "_OPEN",
    ")": "_CLOSE",
    ",": "_COMMA",
    ":": "_COLON",
    "..": "_DOTS",
}

NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")
WORD = re.compile(r"[^\W\d][\w\u0300-\u036f]*")
TOKEN = re.compile(
    rf"""(?P<space>(?:\s+|\#[^\n]*)*+)(?:
        (?P<word>{WORD.pattern})(?P<call>(?=(?:\s+|\#[^\n]*)*+\())?
      | (?P<digits>[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+)(?!\w|\.(?!\.))
      | (?P<symbol><=|>=|<>|!=|==|\.\.|[-+*/<>=(),:≥≤≠\u2212])
      | (?P<text>"(?:[^"]++|"")*+")
      | (?P<quoted>`(?:[^`]++|``)*+`)
      | (?P<stray>[\w.]+|.)
      | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
# Most of a large tree's text. The name is yet to be told from a keyword.
_WORD, _NUMBER = r"[A-Za-z_]\w*+", r"-?[0-9]{1,20}+(?:\.[0-9]{1,40}+)?+"
PLAIN_CUT = re.compile(rf" ({_WORD}) (<=|>=|<|>|=) ({_NUMBER})(?=\s+(?:AND|THEN) )", re.ASCII)
# From just after one IF to just after the next, where the rule between has only such cuts.
_CUT = rf" {_WORD} (?:<=|>=|<|>|=) {_NUMBER}"
PLAIN_RULE = re.compile(
    rf"(?P<cuts>{_CUT}(?:\s*? AND{_CUT})*+)\s+THEN (?:(?P<word>{_WORD})|(?P<number>{_NUMBER})) *+"
    r"(?P<comment>#[^\n]*+)?\nIF(?= )",
    re.ASCII,
)
ROW = re.compile(r'(?:"(?:[^"\n]|"")*+"|`[^`\n]*+`|[^"`#:\n])*+:')  # A line of a table has a colon.
NEXT_STATEMENT = re.compile(rf"^[^\S\n]*+(?a:(?i:{'|'.join(sorted(STATEMENTS))}))(?!\w)", re.MULTILINE)


@dataclass(slots=True)
class Token:
    """`type` is its terminal in rules.lark, and `value` its text with any quotes taken off."""

    type: str
    value: str
    start: int = 0
    end: int = 0


def keyword_form(word: str) -> str:
    """A word as it would be spelt if it were a keyword. Only A to Z change case."""
    return word.upper() if word.isascii() else word


def unquote(token: str) -> str:
    return token[1:-1].replace(token[0] * 2, token[0])


def quote(text: str, mark: str = '"') -> str:
    if stray := NOT_TEXT.search(text):
        held = f"{shortened(text)} holds the invisible character U+{ord(stray[0]):04X}"
        raise InputError(f"{held}, which a rule file cannot: remove it from the data or the option that gave it")
    return mark + text.replace(mark, mark * 2) + mark
