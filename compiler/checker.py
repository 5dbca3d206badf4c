"""Text to a program that is proved sound, with every fault found on the way. Its TEST lines are run by `Rules`."""

from ..grammar import limits, syntax
from ..grammar.diagnostics import Faults, Mark
from ..grammar.parser import parse
from ..grammar.printer import print_expression
from ..grammar.source import fold
from .analysis.uses import decisions, written_in
from .frontend.resolver import TOO_LARGE, TOO_LARGE_HINT, resolve
from .ir.program import Ask, Comparison, Decision, Formula, Program, parts
from .ir.terms import Term, Terms, TooLarge, reachable
from .lowering.lowerer import Lowering
from .proofs.coverage import prove, warn_unreachable

_STARTER_STATEMENTS = 20


def check_source(faults: Faults) -> Program:
    """The program may be compiled only if `faults` then holds no error. Then `warn_unreachable` is still to run."""
    with limits.room_to_recurse(), limits.collector_paused():
        tree = parse(faults, sharing=True)
        if not _within_limits(tree, faults):
            return Program(faults.source, tree)
        parsed, program = not faults, resolve(tree, faults)
        if parsed and faults:  # A fault in a shared cut must be shown at each place where the cut is written.
            faults.clear()
            program = resolve(tree := parse(faults), faults)
        if not faults:
            _check_use(program, faults)
        elif not any(isinstance(statement, syntax.Inputs | syntax.Broken) for statement in tree.statements):
            _offer_declarations(tree, faults)
        if not any(fault.code == "limit" for fault in faults) and is_exact(program, faults):
            prove(program, faults)
            if faults.failed:
                warn_unreachable(program, faults)
    return program


def _within_limits(tree: syntax.File, faults: Faults) -> bool:
    rules = [statement for statement in tree.statements if isinstance(statement, syntax.Rule | syntax.Row)]
    inputs = [entry.name for each in tree.statements if isinstance(each, syntax.Inputs) for entry in each.names]
    for found, limit, what in ((rules, limits.RULES, "rules"), (inputs, limits.INPUTS, "inputs")):
        if len(found) > limit:
            faults.error("limit", found[limit].span, f"the file is over the limit of {limit:,} {what}")
    return not any(fault.code == "limit" for fault in faults)


def _offer_declarations(tree: syntax.File, faults: Faults) -> None:
    from .frontend.starter import whole_file

    undeclared = [fault for fault in faults if fault.code == "undeclared" and fault.subject]
    if undeclared and len(tree.statements) <= _STARTER_STATEMENTS:
        names = [fault.subject for fault in undeclared]
        lines = "".join(f"\n    {line}".rstrip(" ") for line in whole_file(tree, names).splitlines())
        for fault in undeclared:
            fault.help = ""
        undeclared[-1].help = (
            "a file declares its items and gives everyone an outcome. "
            f"Paste this, and change the answers' range if it is not yours:\n{lines}"
        )


def _check_use(program: Program, faults: Faults) -> None:
    if not program.results:
        hint = "add a result, such as SCORE total = SUM(first..last), or rules: IF condition THEN outcome"
        faults.error("empty", syntax.Span(), "the file has no SCORE, DECIDE, ALERT or TRAIT", hint)
        return
    used = set(program.inputs)
    for given in program.declared:
        if given not in used:
            faults.warn(
                "unused", given.span, f"nothing uses {given.name}", "it is never asked or read; use or remove it"
            )
    listed = {
        statement.name.text: statement for statement in program.tree.statements if isinstance(statement, syntax.Decide)
    }
    for decision in program.results:
        if isinstance(decision, Decision) and decision.name in listed:
            given = {rule.outcome for rule in decision.rules}
            for position, value in enumerate(listed[decision.name].outcomes):
                if position not in given:
                    faults.warn(
                        "unused", value.span, f"no rule gives {print_expression(value)}", "add one, or remove it"
                    )
    for decision in decisions(program):
        if decision.name not in listed or not listed[decision.name].outcomes:
            _warn_of_unknown(decision, faults)
    for alert in program.alerts:
        for ask in program.asks:
            names = ", ".join(item.name for item in ask.items if item in alert.mentions)
            if ask.when and names:
                message = f"{names} can be passed over, so {alert.name} can be missed"
                faults.warn("passed-over", alert.span, message, "move it to an ASK line with no WHEN")
                faults[-1].marks = [*faults[-1].marks, Mark(ask.written.span, "passed over here")]


def _warn_of_unknown(decision: Decision, faults: Faults) -> None:
    for outcome in (rule.written.outcome for rule in decision.rules):
        if isinstance(outcome, syntax.Name) and fold(outcome.text) == "unknown":
            hint = "to withhold the result, end its DECIDE line with ONLY IF; to keep the label, list it there"
            faults.warn("unknown-label", outcome.span, f"{outcome.text} is a label here, and not a null result", hint)
            return


def is_exact(program: Program, faults: Faults) -> bool:
    """Whether every whole number that a target will compute fits a double."""
    lowering, seen = Lowering(program, "general", Terms(), lookups=True), set[Term]()
    for step in lowering.steps():
        span = step.written.span if isinstance(step, Ask) else step.span
        try:
            lowering.take(step)
            compared = [part for part in parts(*written_in(step)) if isinstance(part, Comparison)]
            roots = [term for part in compared for term in lowering.truth(part)]
            if isinstance(step, Formula) and not step.is_condition:
                number = lowering.number(step)
                roots += lowering.arithmetic.as_real(number)[:2] if step.keyword == "SCORE" else []
                roots += [end for end in number[:2] if not end.constant or (step.keyword == "SCORE" and number.whole)]
        except TooLarge:
            faults.error("overflow", span, TOO_LARGE, TOO_LARGE_HINT)
            return False
        fresh = reachable(roots, skip=seen)
        seen.update(fresh)
        if any(term.kind == "whole" and max(-term.low, term.high) > limits.EXACT for term in fresh):
            faults.error("overflow", span, TOO_LARGE, TOO_LARGE_HINT)
            return False
    return True
