"""Coverage-guided fuzzing of our own parsers, outside CI: `make fuzz`. What it finds belongs in a test.

    python tests/fuzz/fuzz.py PARSER [libFuzzer's options]

The parsers are the keys of SEEDS. With no parser, they are listed.
Any input must give a result or an InputError, and soon.
"""

import io
import json
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rulescore"]):
    from rulescore import InputError, from_model, from_printed, load, new_rules, parse
    from rulescore.authoring.forms import drafting, reading, xlsform  # noqa: F401
    from rulescore.compiler.ir.functions import FUNCTIONS
    from rulescore.compiler.wording.table import as_csv, read_wording
    from rulescore.files import zipped
    from rulescore.grammar import limits, tokens
    from rulescore.grammar.parser import parse_condition, parse_file
    from rulescore.grammar.printer import print_file
    from rulescore.learning.sample.domains import parse_domain
    from rulescore.responses.formats.fhir import responses as fhir  # noqa: F401
    from rulescore.responses.formats.reading import read_table
    from rulescore.responses.long import widening  # noqa: F401
    from rulescore.responses.scoring import frames  # noqa: F401
    from rulescore.study.bands import parse_bands
    from rulescore.targets import javascript, sql  # noqa: F401  Imported here so that its coverage guides the search.
    from rulescore.workbooks.book import Workbook

ROOT = Path(__file__).resolve().parents[2]
PHQ2 = load("phq2")
warnings.simplefilter("ignore")
limits.PROOF_WORK //= 100
limits.PROOF_SECONDS = 3
TRAIT = "ITEM a, b: 0..2\nTRAIT t: GRADED\n a SLOPE 1 THRESHOLDS 0, 1\n b SLOPE 2 THRESHOLDS -1, 1\n CHOOSE BY VARIANCE"
TABLES = [
    "FIELD s: f, m\nFIELD a: 6..17\nSCORE t, e BY s, a ONLY IF a > 6 OPTIONAL\n"
    " f, 7..11: 50, 1.5\n f, >= 12: -2, 0\n m, <> 6: 9, 1",
    "FIELD x: NUMBER\nLET t BY ROUND(x, 1)\n < -1: 3\n -1..2.5: 1\n > 2.5: 0 ONLY IF x < 9\nALERT y IF t > 0",
    'ITEM n: a POINTS 1, b POINTS 2 TICK ANY OR "No"\nSCORE t BY COUNT(n HAS a), POINTS(n)\n 0, 0..3: 0\n 1, >= 0: 1',
]
RECORDED = json.loads((ROOT / "tests" / "learning" / "reference_trees.json").read_text())
PRINTED = [
    "## |--- q <= 1.50\n## |   |--- weights: [4.0, 1.0] class: no\n## |--- q >  1.50\n## |   |--- class: yes",
    "[1] root\n|   [2] site in a, b: no (n = 5, err = 20.0%)\n|   [3] site in c: yes (n = 4, err = 0.0%)",
    "node), split, n, deviance, yval\n1) root 9 40 2.5\n  2) q < 2 5 1.5 1 *\n  3) q > 2 4 1 3.25 *",
    *("\n".join(printed["tree"]) for printed in RECORDED["rpart"].values()),
    *("\n".join(printed) for printed in RECORDED["j48"].values()),
    "node), split, n, loss, yval, (yprob)\n1) root 9 4 no (0.6 0.4)\n  2) site=a,b 5 1 no (0.8 0.2) *\n"
    "  3) site=c 4 1 yes (0.2 0.8)\n    6) q< 1.5 2 1 no (0.5 0.5) *\n    7) q>=1.5 2 0 yes (0 1) *",
    "node), split, n, deviance, yval\n1) root 9 40.5 2.5\n  2) q< 0.5 5 1.5 -1e+02 *\n  3) q>=0.5 4 1 3.25 *",
    "J48 pruned tree\n---\n\nq <= 1: no (5.0/1.0)\nq > 1\n|   site = a: no (2.0)\n|   site != a: yes (0.0)\n"
    "|   site = b: yes (3.0)\n\nNumber of Leaves  : 4",
    "REPTree\n===\n\nq < 1.5 : 0.25 (5/0.1) [2/0.3]\nq >= 1.5\n|   r = 1 : 2 (2/0) [1/0]\n|   r = 2 : 3.5 (2/0) [0/0]",
]


def rules(text):
    tree = parse_file(text)
    assert parse_file(print_file(tree)) == tree
    scorer = parse(text)
    assert scorer.warnings is not None
    lowest = {given.name: given.domain.answer(given.domain.low) for given in scorer.program.inputs}
    for answers in ({}, lowest, dict.fromkeys(lowest, 1)):
        scorer.next_item(answers)
        scorer.explain(answers)
    for target in ("javascript", "sql"):
        scorer.compile(target)


def faults_too(text):
    try:
        parse(text)
    except InputError as error:
        str(error)
    else:
        rules(text)


def options(text):
    for parser in (parse_condition, parse_domain, parse_bands):
        with suppress(InputError):
            parser(text)
    for option in ("map", "codes", "missing", "where", "long"):
        with suppress(InputError):
            PHQ2.compile("sql", **{option: text})


def printed(text):
    for unseen_to_larger in (False, True):
        with suppress(InputError):
            from_printed(text, unseen_to_larger=unseen_to_larger).score({})
            return


def saved(text):
    (path := Path(SCRATCH.name, "input")).write_text(text)
    return path


def model(text):
    """A saved model is refused for what it holds, and never for a fault in the rules that were written from it."""
    try:
        from_model(saved(text), probabilities="binary" in text).score({})
    except InputError as error:
        assert "<learned>" not in str(error) and "differ from the model" not in str(error), error


def table(text):
    read_table(saved(text)).to_arrow()


def responses(text):
    PHQ2.score_table(saved(text), why=True)


def long(text):
    for order in ("when", "latest"):
        with suppress(InputError):
            PHQ2.score_table(saved(text), long="item,value", keep="id", **{order: "at"})


def site(text):
    with suppress(InputError):
        PHQ2.compile("sql", site=saved(text))
    PHQ2.score_table({"id": [1], "PHQ1": [1], "PHQ2": ["x"]}, site=saved(text))


def wording(text):
    """What is read can be written, and reads back the same."""
    columns = read_wording(saved(text)).columns
    keys = next(iter(columns.values()), {})
    again = as_csv([["key", *columns], *([key, *(cells[key] for cells in columns.values())] for key in keys)])
    if all(key[0].isalnum() for key in keys):
        assert read_wording(saved(again)).columns == columns
    for language in (None, *columns):
        PHQ2.compile("javascript", wording=columns, language=language, only="score")


def form(text):
    """A fault in the rule file that `new` itself has written is ours, and so must not pass for bad input."""
    try:
        new_rules(saved(text)) if name != "xlsform" else drafting.draft_rules(xlsform_in(text))
    except InputError as error:
        assert "the new file" not in str(error), error


def xlsform_in(text):
    """A line for each row, which both sheets take."""
    keys = ("type", "name", "label", "relevant", "calculation", "constraint", "list_name", "score")
    rows = [{key: cell for key, cell in zip(keys, line.split(";"), strict=False) if cell} for line in text.split("\n")]
    return xlsform.read_xlsform(rows, rows, {}, "form.xlsx")


def sheet(text):
    parts = {
        "xl/workbook.xml": '<w xmlns:r="r"><sheet name="s" r:id="1"/><calcPr fullCalcOnLoad="1"/></w>',
        "xl/_rels/workbook.xml.rels": '<r><link Id="1" Target="s.xml"/></r>',
        "xl/s.xml": text,
    }
    for files in (parts, {"content.xml": text}):
        Workbook(io.BytesIO(zipped(files)), "book").unvalued("s")


SCRATCH = tempfile.TemporaryDirectory()
XGBOOST_TREE = {
    "left_children": [1, 3, -1, -1, -1],
    "right_children": [2, 4, -1, -1, -1],
    "split_indices": [0, 1, 0, 0, 0],
    "split_conditions": [1.5, 0, 0.4, -0.2, 0.1],
    "default_left": [1, 0, 0, 0, 0],
    "categories": [1],
    "categories_nodes": [1],
    "categories_segments": [0],
    "categories_sizes": [1],
    "tree_param": {"size_leaf_vector": "1"},
}
XGBOOST = {
    "attributes": {"best_iteration": "0"},
    "feature_names": ["a", "b"],
    "feature_types": ["int", "c"],
    "gradient_booster": {
        "name": "gbtree",
        "model": {
            "cats": {"enc": [{"values": []}, {"offsets": [0, 1, 2], "values": [120, 121]}]},
            "gbtree_model_param": {},
            "tree_info": [0],
            "trees": [XGBOOST_TREE],
        },
    },
    "learner_model_param": {"base_score": "[4.7E-1]", "num_class": "0", "num_feature": "2"},
    "objective": {"name": "binary:logistic"},
}
LIGHTGBM_FORK = {
    "split_feature": 0,
    "threshold": 1.5,
    "decision_type": "<=",
    "default_left": True,
    "missing_type": "Zero",
}
LIGHTGBM_FORK |= {"left_child": {"leaf_value": 1}, "right_child": {"leaf_value": 2.5}}
LIGHTGBM = {"objective": "regression", "num_tree_per_iteration": 1, "average_output": False, "feature_names": ["a"]}
LIGHTGBM |= {"feature_infos": {}, "tree_info": [{"num_leaves": 2, "tree_structure": LIGHTGBM_FORK}]}
SEEDS = {
    "model": [
        json.dumps({"learner": XGBOOST}),
        json.dumps(LIGHTGBM),
        "tree\nversion=v4\nnum_tree_per_iteration=1\nobjective=binary sigmoid:1\nfeature_names=a b\n"
        "feature_infos=[0:3] -1:0:1\n\nTree=0\nnum_leaves=3\nsplit_feature=0 1\nthreshold=1.5 0\ndecision_type=10 1\n"
        "left_child=1 -1\nright_child=-2 -3\nleaf_value=1 -0.5 0.25\ninternal_count=9 5\ncat_boundaries=0 1\n"
        'cat_threshold=2\n\nend of trees\npandas_categorical:[["x", "y"]]\n',
    ],
    "table": [
        "Title\nid;a;b\nId of the person;First one;Second one\n1;0;2\n2;1;\n",
        "Respondent ID,Collector ID,Pets,\n,,Cats,Dogs\n1,5,Yes,No\n",
        '{"a": 1, "b": "\\ud83d"}\n{"a": [2]}\n',
    ],
    "dictionary": [
        "field_name,form_name,field_type,field_label,choices,branching_logic\n"
        'a,f,radio,A,"0, No | 1, Yes | 9, Refused",\nb,f,checkbox,B,"1, x | 2, y",[a] = \'1\' or [a] > 0\n'
        'c,f,calc,C,"if([b(1)] = 1, sum([a], 2), 0) / 2",\nd,g,slider,D,,[c] <> 1\n'
    ],
    "xlsform": [
        ";no;No;;;;l;0\n;yes;Yes;;;;l;1.5\nbegin group;g;G\nselect_multiple l;a;A\n"
        "integer;b;B;selected(${a}, 'no');;. >= 0 and . < 9\nend group\ncalculate;c;;;count-selected(${a}) + ${b}"
    ],
    "questionnaire": [
        json.dumps(
            {
                "resourceType": "Questionnaire",
                "item": [
                    {
                        "linkId": "a",
                        "type": "choice",
                        "answerOption": [{"valueCoding": {"code": "1", "display": "One"}}],
                    },
                    {
                        "linkId": "b",
                        "type": "choice",
                        "answerValueSet": "v",
                        "repeats": True,
                        "enableWhen": [{"question": "a", "operator": "=", "answerCoding": {"code": "1"}}],
                    },
                ],
            }
        )
    ],
    "sheet": ['<s><row r="1"><c r="A1"><f>1+2</f><v/></c><c r="B1" t="str"><f>A1</f><v>0</v></c></row></s>'],
    "responses": [
        "id,PHQ1,PHQ2\n1,0,Several days\n2,,3.0\n",
        json.dumps(
            {
                "resourceType": "QuestionnaireResponse",
                "status": "completed",
                "subject": {"reference": "Patient/1"},
                "item": [
                    {"linkId": "PHQ1", "answer": [{"valueCoding": {"code": "1", "display": "Several days"}}]},
                    {"linkId": "g", "item": [{"linkId": "PHQ2", "answer": [{"valueInteger": 2}]}]},
                ],
            }
        ),
    ],
    "long": [
        "id,item,value,at\n1,PHQ1,0,2024-03-01 09:00:00\n1,PHQ2,3,2024-03-01T09:01:00.5+01:00\n1,PHQ2,2,2024-04-01\n",
        "id;item;value;at\n1;PHQ1;1;31.01.2024 9:00\n1;PHQ2;;01/31/2024 9:05 PM\n2;PHQ1;1;45322,5\n",
    ],
    "site": [
        'dialect = "postgres"\nkeep = ["id"]\nmissing = [7, "x"]\nwhere = "id > 0"\n[map]\nPHQ1 = "#2"\n'
        "[codes.frequency]\n1 = 0\n2 = 1\n",
        'long = ["id", "PHQ1"]\nkeep = "PHQ2"\nwhen = "id"\nwithin = "2h"\nmap = ["PHQ1..PHQ2=a1..a2"]\n'
        '[wording.es]\ntitle = "T"\n',
    ],
    "wording": [
        'key,text,es,note\ntitle,T,"Uno, dos",\nitem.PHQ1 # first,A,\'=B,x\nscale.frequency.0,No,Nunca,\n'
        "outcome.screen.positive,p,q,\nform.yes,yes,si,\n",
        "sep=;\nkey;pt-BR\nsay.screen.positive;C\ncaption.total;D\n",
    ],
    "tables": TABLES,
    "rules": [
        TRAIT,
        *(path.read_text() for path in ROOT.glob("tests/cases/*.rules") if path.stat().st_size < 1500),
    ],
    "options": [
        *("PHQ1=q 1", "PHQ1..PHQ2=q010..q020", 'frequency:1=0,"a,b"=1,=2', "7,9", "item,value", "low,10,high"),
        *(
            "age >= 18 AND site IN (a, b)",
            "NOT a IS MISSING OR b BETWEEN 1 AND 2.5",
            "0..3",
            '0 "No", 1 "Yes" MISSING 9',
        ),
    ],
    "printed": [text for text in PRINTED if len(text) <= 1500],
}
PARSERS = {"rules": faults_too, "options": options, "printed": printed, "table": table, "sheet": sheet}
PARSERS |= {"tables": faults_too, "responses": responses, "long": long, "site": site, "wording": wording}
PARSERS |= {"model": model} | dict.fromkeys(("dictionary", "xlsform", "questionnaire"), form)


def attempt(data):
    with suppress(InputError):
        PARSERS[name](data.decode(errors="replace"))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(*SEEDS)
        sys.exit()
    name = sys.argv.pop(1)
    folder = ROOT / "build" / "fuzz" / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (folder / "corpus" / f"seed{number}").write_text(seed)
    words = [*tokens.KEYWORDS, *FUNCTIONS, *tokens.SYMBOLS, "1e308", "1e-308", "9007199254740991", "0.0"]
    (folder / "words").write_text("".join(f'" {word} "\n' for word in words))
    settings = [f"-dict={folder}/words", f"-artifact_prefix={folder}/", "-timeout=30", "-max_len=1500"]
    atheris.Setup([sys.argv[0], *settings, *sys.argv[1:], str(folder / "corpus")], attempt)
    atheris.Fuzz()
