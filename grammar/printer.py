"""A syntax tree back to text, which parses to an equal tree."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

from . import syntax, tokens
from .limits import room_to_recurse

WIDTH = 120
_BREAK = "\0"  # A space at which a long statement may be broken. No rule file can hold this character.
_NEW_LINE = "\1"  # A space at which a file always breaks the line.
_AMBIGUOUS = ("NOT", "NUMBER", "EXPECT", "IF", "ELSE")
_CONDITIONAL, _LOGIC, _NOT, _TEST, _SUM, _PRODUCT, _FACTOR = range(7)


@lru_cache(maxsize=4096)
def print_name(text: str) -> str:
    bare = tokens.WORD.fullmatch(text) and tokens.keyword_form(text) not in _AMBIGUOUS
    return text if bare else tokens.quote(text, "`")


def label_node(text: str) -> syntax.Name | syntax.Label:
    """A label as a person would write it: bare if it is one plain word."""
    word = tokens.keyword_form(text)
    plain = tokens.WORD.fullmatch(text) and word not in tokens.KEYWORDS and word != "UNKNOWN"
    return syntax.Name(text) if plain else syntax.Label(text)


def print_expression(expression: syntax.Expression | syntax.Ticked) -> str:
    with room_to_recurse():
        return _expression(expression, _CONDITIONAL).replace(_BREAK, " ")


def print_statement(statement: syntax.Statement) -> str:
    """One statement on one line, without its comments."""
    with room_to_recurse():
        return re.sub(f"{_NEW_LINE} *", " ", _statement(statement).replace(_BREAK, " ")).strip()


def print_rule(statement: syntax.Statement) -> str:
    """A statement on one line, without the caption and the SAY, which change no result."""
    if isinstance(statement, syntax.Define):
        statement = replace(statement, caption=None, say=None)
    elif isinstance(statement, syntax.Ask):
        statement = replace(statement, say=None)
    elif isinstance(statement, syntax.Table):
        statement = replace(statement, names=tuple(syntax.Worded(entry.name) for entry in statement.names))
    return print_statement(statement)


def print_file(file: syntax.File) -> str:
    lines: list[str] = []
    tests: dict[int, str] = {}
    with room_to_recurse():
        for statement in file.statements:
            lines += map(_comment, statement.above)
            text = _rule(statement, tests) if isinstance(statement, syntax.Rule) else _statement(statement)
            text = "\n".join(map(_wrap, text.replace(_NEW_LINE, f"{_NEW_LINE}    ").split(_NEW_LINE)))
            lines.append(f"{text}  {_comment(statement.beside)}" if statement.beside else text)
    return "\n".join([*lines, *map(_comment, file.below)]).strip("\n") + "\n"


def _comment(text: str) -> str:
    """A learner's comment may quote a column's name or a label, and a line break there must not end it."""
    text = re.sub("[\x00-\x08\x0a-\x1f]", " ", text).rstrip()
    return text if not text or text.startswith("#") else f"# {text}"


def _wrap(text: str) -> str:
    if len(text) <= WIDTH:
        return text.replace(_BREAK, " ")
    first, *pieces = text.split(_BREAK)
    lines = [first]
    for at, piece in enumerate(pieces):
        # A closing clause stays together. A name such as `score` would be read as a keyword at the start of a line.
        width = len(" ".join(pieces[at:]) if piece.startswith(("EXPECT ", "ONLY IF ")) else piece)
        fits = len(lines[-1]) + 1 + width <= WIDTH
        if fits or (tokens.NEXT_STATEMENT.match(piece) and not piece.startswith(("IF ", "ELSE "))):
            lines[-1] += " " + piece
        else:
            lines.append("    " + piece)
    return "\n".join(lines)


def _list(entries: Iterable[str]) -> str:
    return f",{_BREAK}".join(entries)


def _expressions(entries: Iterable[syntax.Expression]) -> str:
    return _list([_expression(entry, _CONDITIONAL) for entry in entries])


def _expression(node: syntax.Expression | syntax.Ticked, context: int = _LOGIC) -> str:
    text, binding = _bound(node)
    if binding == _CONDITIONAL < context and len(text) < WIDTH - 40:
        text = text.replace(_BREAK, " ")
    return f"({text})" if binding < context else text


def _bound(node: syntax.Expression | syntax.Ticked) -> tuple[str, int]:
    """A node's text, and how tightly it binds."""
    match node:
        case syntax.Name():
            return print_name(node.text), _FACTOR
        case syntax.Number():
            plain = -20 < node.value.adjusted() < 20
            return format(node.value, "f") if plain else str(node.value).lower().replace("+", ""), _FACTOR
        case syntax.Label():
            return tokens.quote(node.text), _FACTOR
        case syntax.Through():
            return f"{print_name(node.first.text)}..{print_name(node.last.text)}", _FACTOR
        case syntax.Compare():
            return f"{_expression(node.left, _SUM)} {node.operator} {_expression(node.right, _SUM)}", _TEST
        case syntax.Logic():
            return f"{_BREAK}{node.operator} ".join([_expression(part, _NOT) for part in node.operands]), _LOGIC
        case syntax.Arithmetic():
            binding = _SUM if node.operators[0] in "+-" else _PRODUCT
            first, *rest = [_expression(part, binding + 1) for part in node.operands]
            space = _BREAK if binding == _SUM else " "
            return first + "".join(f"{space}{o} {part}" for o, part in zip(node.operators, rest, strict=True)), binding
        case syntax.Negate():
            return f"-{_expression(node.operand, _FACTOR)}", _FACTOR
        case syntax.Call():
            prorate = f"{_BREAK}PRORATE UP TO {_expression(node.prorate)} MISSING" if node.prorate else ""
            if node.counting:
                prorate += _BREAK + "COUNTING UP TO {} MISSING AS {}".format(*map(_expression, node.counting))
            arguments = _expressions(node.arguments)
            if node.function == "POWER" and len(arguments) < WIDTH - 40:
                arguments = arguments.replace(_BREAK, " ")
            return f"{node.function}({arguments}){prorate}", _FACTOR
        case syntax.Conditional():
            return _conditional(node, _BREAK), _CONDITIONAL
        case syntax.Has():
            return f"{_expression(node.subject, _SUM)} HAS {_expression(node.choice)}", _TEST
        case syntax.Ticked():
            return f"({_expressions(node.choices)})", _FACTOR
        case syntax.In():
            values = _list([_expression(value, _SUM) for value in node.values])
            return f"{_expression(node.subject, _SUM)} IN ({values})", _TEST
        case syntax.Between():
            subject, low, high = [_expression(part, _SUM) for part in (node.subject, node.low, node.high)]
            return f"{subject} BETWEEN {low} AND {high}", _TEST
        case syntax.IsMissing():
            return f"{_expression(node.subject, _SUM)} IS {'NOT ' * node.negated}MISSING", _TEST
        case syntax.Not():
            return f"NOT {_expression(node.operand, _FACTOR)}", _NOT


def _conditional(node: syntax.Conditional, gap: str) -> str:
    """Where each arm has a line, an IF after THEN is indented below it. Its own ELSE ends it."""

    def then(value: syntax.Expression) -> str:
        if gap != _BREAK and isinstance(value, syntax.Conditional):
            return f" THEN{gap}    {_conditional(value, f'{gap}    ')}"
        return f"{_BREAK}THEN {_expression(value)}"

    pairs = zip(node.conditions, node.values, strict=False)
    arms = [f"IF {_expression(condition)}{then(value)}" for condition, value in pairs]
    return f"{gap}ELSE ".join([*arms, _expression(node.values[-1])])


def _worded(node: syntax.Value, text: str | None) -> str:
    return _expression(node) if text is None else f"{_expression(node)} {tokens.quote(text)}"


def _choice(choice: syntax.Choice) -> str:
    text = _worded(choice.value, choice.label)
    return f"{text} POINTS {_expression(choice.points)}" if choice.points else text


def _domain(domain: syntax.Domain) -> str:
    text = "..".join(map(_expression, domain.bounds)) if domain.bounds else _list(map(_choice, domain.choices))
    text = text or "NUMBER"
    if domain.tick_any:
        text += f"{_BREAK}TICK ANY"
    if domain.none_label is not None:
        text += f" OR {tokens.quote(domain.none_label)}"
    return f"{text}{_BREAK}MISSING {_list(map(_choice, domain.missing))}" if domain.missing else text


def _settings(settings: Iterable[syntax.Setting]) -> str:
    return _list(
        f"{_expression(name)} {'ABOUT' if about else '='} {_expression(value)}" for name, value, about in settings
    )


def _say(text: str | None) -> str:
    return "" if text is None else f"{_BREAK}SAY {tokens.quote(text)}"


def _ending(node: syntax.Withholding) -> str:
    return _clause("ONLY IF", node.only_if) + (" OPTIONAL" if node.optional else "")


def _define(node: syntax.Define) -> str:
    opening, value = f"{node.keyword} {_worded(node.name, node.caption)}", node.expression
    if node.keyword == "ALERT":
        clauses = [opening, f"IF {_expression(value)}", _say(node.say).lstrip(_BREAK)]
        fits = len(" ".join(clauses)) <= WIDTH
        before_if = _NEW_LINE if node.caption is not None and len(" ".join(clauses[:2])) > WIDTH else " "
        return f"{opening}{before_if}{clauses[1]}{' ' if fits else _NEW_LINE}{clauses[2]}".rstrip(f" {_NEW_LINE}")
    if isinstance(value, syntax.Conditional) and (
        len(value.conditions) > 1 or isinstance(value.values[0], syntax.Conditional)
    ):
        return f"{opening} ={_NEW_LINE}{_conditional(value, _NEW_LINE)}{_ending(node)}"
    text = _expression(value, _CONDITIONAL) + _ending(node)
    below = node.caption is not None and len(f"{opening} = {text}") > WIDTH
    return f"{opening} ={_NEW_LINE if below else ' '}{text}"


def _decide(node: syntax.Decide) -> str:
    outcomes = [_expression(outcome) + _say(say) for outcome, say in zip_longest(node.outcomes, node.says)]
    listed = f": {_list(outcomes)}" if outcomes else ""
    if sum(say is not None for say in node.says) > 1:
        listed = f":{_NEW_LINE}" + f",{_NEW_LINE}".join(outcomes)
    return f"DECIDE {_worded(node.name, node.caption)}{listed}{_ending(node)}"


def _unmistakable(name: str) -> str:
    """A name that starts a line, where it could be taken for a keyword."""
    return tokens.quote(name, "`") if tokens.keyword_form(name) in tokens.KEYWORDS else print_name(name)


def _key(key: syntax.Key) -> str:
    values = [_unmistakable(part.text) if isinstance(part, syntax.Name) else _expression(part) for part in key.values]
    return "..".join(values) if key.operator in ("=", "..") else f"{key.operator} {values[0]}"


def _clause(keyword: str, node: syntax.Expression | None) -> str:
    return f"{_BREAK}{keyword} {_expression(node)}" if node else ""


def _rule(node: syntax.Rule, tests: dict[int, str]) -> str:
    """A tree's rules share the nodes of their tests, whose text `tests` keeps by identity."""
    if node.condition is None:
        return f"ELSE {_expression(node.outcome)}"
    if isinstance(node.condition, syntax.Logic):
        parts = node.condition.operands
        texts = [tests.get(id(part)) or tests.setdefault(id(part), _expression(part, _NOT)) for part in parts]
        condition = f"{_BREAK}{node.condition.operator} ".join(texts)
    else:
        condition = _expression(node.condition)
    return f"{'ELSE ' * node.otherwise}IF {condition}{_clause('THEN', node.outcome)}"


def _statement(node: syntax.Statement) -> str:
    match node:
        case syntax.Rule():
            return _rule(node, {})
        case syntax.Metadata():
            return f"{node.keyword} {tokens.quote(node.text)}"
        case syntax.Scale():
            return f"SCALE {_expression(node.name)}: {_domain(node.domain)}"
        case syntax.Inputs():
            return f"{node.keyword} {_list(_worded(*entry) for entry in node.names)}: {_domain(node.domain)}"
        case syntax.Ask():
            skip_logic = _clause("WHEN", node.when) + _clause("OTHERWISE", node.otherwise)
            return f"ASK {_expressions(node.items)}{skip_logic}{_say(node.say)}"
        case syntax.Define():
            return _define(node)
        case syntax.Table():
            names = _list(_worded(*entry) for entry in node.names)
            return f"{node.keyword} {names}{_BREAK}BY {_expressions(node.keys)}{_ending(node)}"
        case syntax.Row():
            return f"  {', '.join(map(_key, node.keys))}: {_expressions(node.values)}"
        case syntax.Decide():
            return _decide(node)
        case syntax.Test():
            return f"TEST {_settings(node.answers)}".rstrip() + f"{_BREAK}EXPECT {_settings(node.expected)}"
        case syntax.Trait():
            prior = " PRIOR MEAN {} SD {}".format(*map(_expression, node.prior)) if node.prior else ""
            return f"TRAIT {_expression(node.name)}: {node.model}{prior}"
        case syntax.TraitItem():
            name = _unmistakable(node.name.text)
            group = _clause("GROUP", node.group[0]) + _clause("SLOPE", node.group[1]) if node.group else ""
            return f"  {name} SLOPE {_expression(node.slope)} THRESHOLDS {_expressions(node.thresholds)}{group}"
        case syntax.TraitNeeds():
            return f"  NEEDS {_expression(node.answers)} ANSWERS"
        case syntax.TraitChoice():
            stops = [f"{_expression(n)} ASKED" if k == "ASKED" else f"{k} < {_expression(n)}" for k, n in node.until]
            return f"  CHOOSE BY {node.criterion}" + (f" UNTIL {' OR '.join(stops)}" if stops else "")
    raise ValueError(f"{node} cannot be printed")
