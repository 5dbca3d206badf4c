"""Every reader of the tables of ops and of functions has a rule for each row that can reach it, and guesses at none."""

import itertools
from functools import partial

import pyarrow as pa
import pytest

from rulescore import InputError, parse
from rulescore.audit.diff.diagrams import Diagrams, TooIntricate
from rulescore.audit.diff.patterns import Tier, make_axes
from rulescore.compiler.ir.functions import FUNCTIONS
from rulescore.compiler.ir.ops import OPS, Grid, Op, UnknownOp
from rulescore.compiler.ir.program import Definition, operands
from rulescore.compiler.ir.terms import Terms, reachable
from rulescore.compiler.lowering.ensembles import Ensemble
from rulescore.compiler.lowering.lowerer import Lowering, lower
from rulescore.compiler.lowering.plan import Plan
from rulescore.compiler.proofs.solver import Solver
from rulescore.targets import forms
from rulescore.targets.forms.fhir import _FhirPath
from rulescore.targets.forms.redcap import _Redcap
from rulescore.targets.forms.setup import Setup
from rulescore.targets.forms.surveyjs import _SurveyJs
from rulescore.targets.forms.xlsform import _XPath
from rulescore.targets.javascript.script import _JavaScript
from rulescore.targets.numpy import columns
from rulescore.targets.python.module import _Python
from rulescore.targets.sql.answers import Answer, Column
from rulescore.targets.sql.computing import expressions as sql
from rulescore.targets.sql.dialects import DIALECTS
from support import oracle
from support.engines import EMBEDDED, engine
from support.model import Domain
from support.node import run_javascript
from support.shorthand import between, formula, model_of

WITH_TRAIT = parse("ITEM a: 0..3\nTRAIT t: GRADED a SLOPE 1 THRESHOLDS -1, 0, 1")
PROGRAM = WITH_TRAIT.program
(INPUT,), (TRAIT,) = PROGRAM.inputs, PROGRAM.traits
PLAIN = parse('ITEM a "A": 0..3\nSCORE s = a').program
SETUP = Setup(PLAIN, "fhir", None, {})
(QUESTION,) = SETUP.questions

GRID = Grid("t", ((0, 5), (2, 7)))
TREES = Ensemble("t", [INPUT], trees=[[0, 2, 5, 7]])

# A use of each op: its kind, its operands' kinds and its value.
USES = {
    "constant": ("whole", "", 1),
    "null": ("null", "", None),
    "label": ("text", "", "mild"),
    "flag": ("flag", "", True),
    "input": ("whole", "", INPUT),
    "given": ("whole", "constant", INPUT),
    **dict.fromkeys(["answered", "invalid", "absent", "marked"], ("truth", "", INPUT)),
    **dict.fromkeys(
        ["add", "multiply", "min", "max", "quotient", "union", "intersect"], ("whole", "whole whole", None)
    ),
    **dict.fromkeys(["negate", "abs"], ("whole", "whole", None)),
    **dict.fromkeys(["floor", "exp", "ln", "log10", "sqrt"], ("real", "real", None)),
    **dict.fromkeys(["and", "or"], ("truth", "truth truth", None)),
    **dict.fromkeys(["mean", "error"], ("real", "trait", None)),
    **dict.fromkeys(["blank", "numeric", "integral"], ("truth", "", QUESTION)),
    "real": ("real", "whole", None),
    "whole": ("whole", "real", None),
    "power": ("real", "real real", None),
    "look up": ("whole", "whole", GRID),
    **dict.fromkeys(["lowest", "highest"], ("whole", "whole whole", GRID)),
    "trees": ("whole", "", TREES),
    "trees at least": ("truth", "constant", TREES),
    "trees range": ("trait", "", TREES),
    **dict.fromkeys(["trees low", "trees high", "trees awaited"], ("whole", "range", TREES)),
    "divide": ("real", "real real", None),
    "compare": ("truth", "whole constant", "<"),
    "not": ("truth", "truth", None),
    "case": ("whole", "truth whole constant", None),
    "trait": ("trait", "whole", TRAIT),
    "estimated": ("truth", "trait", None),
    "choose": ("whole", "whole truth constant", TRAIT),
    "among": ("truth", "", (QUESTION, 1, 2)),
    "stored": ("whole", "", QUESTION),
}


def use_of(op, on_form=False):
    terms = Terms()
    made = {"constant": terms.number(2)}
    if on_form:
        made["whole"] = terms.make("stored", "whole", value=QUESTION, bounds=(0, 3))
    else:
        made["whole"] = terms.make("given", "whole", [terms.number(0)], INPUT, (0, 3))
    made["real"] = terms.real(terms.add([made["whole"], terms.number(1)]))
    made["truth"] = terms.compare(made["whole"], ">", terms.number(1))
    made["trait"] = terms.make("trait", "trait", [made["whole"]], TRAIT)
    made["range"] = terms.make("trees range", "trait", value=TREES)
    kind, kinds, value = ("whole", "constant truth whole", None) if on_form and op == "given" else USES[op]
    return terms.make(op, kind, [made[each] for each in kinds.split()], value, (0, 9))


def in_scorer(language, op):
    printer = language({INPUT: "a"}, [TRAIT])
    printer.tables = {GRID: "TABLE_T", TREES: "TREES_T"}
    return printer.expression(use_of(op))


def in_numpy(op):
    term = use_of(op)
    if OPS[op].family == "value":
        printer = columns._Printer(PROGRAM, [term], lambda trait: None)
        return printer.walk(term, "case", ("mild",) if op == "label" else None, op == "flag")
    root = Terms().make("case", "whole", [term, Terms().number(1), Terms().number(0)], bounds=(0, 1))
    printer = columns._Printer(PROGRAM, [root], lambda trait: None)
    return printer._name(term)


def in_sql(dialect, op):
    term = use_of(op)
    printer = sql.Printer(dialect, {INPUT: Answer(dialect, Column("a"), INPUT.domain)}, [term])
    for trait in (each for each in reachable([term]) if each.op == "trait"):  # It is a layer of the query.
        printer.columns[trait], printer.errors[trait] = "t", "t_se"
    return printer.value(term).text


def in_form(host, op):
    return host(SETUP, str).expression(use_of(op, on_form=True))


def in_solver(op):
    solver = Solver("exponentials")
    solver.translate(use_of(op))
    return solver


def in_diagrams(op):
    term = use_of(op)
    diagrams = Diagrams(make_axes({"a": (INPUT, INPUT)}, [term]), Tier.BLANK, 10_000)
    return diagrams.tally(diagrams.of(term))


def ops_of(*families, but=()):
    return [op for op, row in OPS.items() if row.family in families and op not in but]


# Each reader, and the ops that can reach it. Only the form for complete rows has `input`, and only a host with bitwise
# operators is given `union`. The solver is asked about conditions, never about outputs.
SHARED = ("value", "reading", "arithmetic")
FORM_OPS = [*ops_of("value", "arithmetic", "form", but=["union"]), "given"]
READERS = {
    "python": (partial(in_scorer, _Python), ops_of(*SHARED, "table", "ensemble", "trait", "interview")),
    "javascript": (
        partial(in_scorer, _JavaScript),
        ops_of(*SHARED, "table", "ensemble", "trait", "interview", but=["trees at least"]),
    ),
    "numpy": (in_numpy, ops_of(*SHARED, "table", "ensemble", "trait", but=["input", "trees", "trees at least"])),
    **{name: (partial(in_sql, dialect), ops_of(*SHARED, "trait", "sql")) for name, dialect in DIALECTS.items()},
    "surveyjs": (partial(in_form, _SurveyJs), [op for op in FORM_OPS if op not in ("ln", "log10")]),
    "redcap": (partial(in_form, _Redcap), FORM_OPS),
    "fhir": (partial(in_form, _FhirPath), FORM_OPS),
    "xlsform": (partial(in_form, _XPath), FORM_OPS),
    "solver": (in_solver, ops_of(*SHARED, "trait", "proof", but=["union", "label", "flag"])),
    "diagrams": (in_diagrams, ops_of(*SHARED, "table", but=["input", "union"])),
}
RUN_JAVASCRIPT = {"html", "qualtrics"}


def test_every_op_and_every_form_host_is_tried():
    assert USES.keys() == OPS.keys() == {op for _, ops in READERS.values() for op in ops}
    assert forms.TARGETS.keys() - READERS.keys() == RUN_JAVASCRIPT


@pytest.mark.parametrize("reader", READERS)
def test_each_op_that_can_reach_a_reader_is_spelt(reader):
    read, ops = READERS[reader]
    for op in ops:
        assert read(op), op


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("use", [("whole", "whole", None), ("truth", "whole whole", None), ("whole", "", 1)])
def test_an_op_with_no_spelling_is_an_error_that_names_it(reader, use, monkeypatch):
    monkeypatch.setitem(OPS, "novel", Op("a row that nothing spells", "arithmetic"))
    monkeypatch.setitem(USES, "novel", use)
    with pytest.raises(UnknownOp, match="novel"):
        READERS[reader][0]("novel")


def test_an_op_outside_the_table_cannot_be_made():
    with pytest.raises(UnknownOp, match="novel"):
        Terms().make("novel", "whole")


@pytest.mark.parametrize("name", ["LN", "LOG10"])
def test_surveyjs_refuses_a_logarithm_by_name(name):
    with pytest.raises(InputError, match=f"SurveyJS cannot compute {name}:"):
        parse(f"ITEM a: 1..3 SCORE s = {name}(a)").compile("surveyjs")


def test_a_trait_is_refused_where_it_cannot_be_computed():
    for host in forms.TARGETS.keys() - RUN_JAVASCRIPT:
        with pytest.raises(InputError, match="cannot compute TRAIT t"):
            WITH_TRAIT.compile(host)
    for op in ops_of("trait"):
        with pytest.raises(TooIntricate):
            in_diagrams(op)


def test_a_node_of_an_unknown_kind_is_an_error():
    lowering, plan = Lowering(PLAIN, "general", Terms()), Plan(PLAIN, Terms())
    definition = Definition("novel", INPUT.span, frozenset())
    for read in (lowering.number, lowering.truth, plan._part, plan._definition):
        with pytest.raises(TypeError):
            read(definition)
    with pytest.raises(AssertionError):
        operands(object())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_works_in_every_target(name):
    row = FUNCTIONS[name]
    arguments = {"number": ["a / 2", "b"], "condition": ["a > 1", "b > 1"]}.get(row.takes, ["a", "b"])
    call = f"{name}({', '.join(arguments[: row.arguments])}{', None' if name == 'ROUND' else ''})"
    rated = Domain("codes", labels=((1, "Poor"), (2, "Fair"), (3, "Good")), points=("0", "62.5", "10"))
    model = model_of({"a": rated, "b": between(1, 3)}, formula("SCORE", "s", f"{call} + b"))
    rules = parse(model.text)
    rows = [{"a": a, "b": b} for a, b in itertools.product([1, 2, 3, None], repeat=2)]
    table = rules.score_table(pa.Table.from_pylist(rows))
    found = {
        "python": [rules.score(answers) for answers in rows],
        "javascript": [reply["score"] for reply in run_javascript([(rules.compile("javascript"), rows)])[0]],
        "numpy": table.select(["s", "status"]).to_pylist(),
        **{host: engine(host).score(rules.program, rows) for host in EMBEDDED},
    }
    expected = [oracle.score(model, answers) for answers in rows]
    for host, results in found.items():
        assert len(results) == len(rows)
        assert all(map(oracle.agree, expected, results)), host
    for dialect in DIALECTS:
        assert rules.compile("sql", dialect=dialect)
    for host in forms.TARGETS:
        assert (host, name) in (("surveyjs", "LN"), ("surveyjs", "LOG10")) or rules.compile(host)

    score = lower(rules.program, "general", bitwise=False).outputs["s"]
    assert Solver("exponentials").find(score.args[:1], seconds=10) is not None  # Somebody has a score.
    inputs = {given.name: (given, given) for given in rules.program.inputs}
    diagrams = Diagrams(make_axes(inputs, [score]), Tier.BLANK, 100_000)
    values = {value and round(value, 9) for value in diagrams.tally(diagrams.of(score))}
    assert values == {each["s"] and round(each["s"], 9) for each in expected}
