import numpy as np
import pytest

from rulescore import parse
from rulescore.compiler.analysis.holding import rule_conditions
from rulescore.evaluation.accuracy.by_rule import RuleCounter
from rulescore.responses.answers import decode_inputs
from rulescore.responses.formats.reading import read_table
from rulescore.study.replay import replay
from support import generate, oracle


def results(played, name):
    return [played.interviews[place].results[name] for place in played.index]


def decoded(rules, data):
    return decode_inputs(rules.program, read_table(data))


@pytest.mark.parametrize("kind", ["complete", "missing"])
def test_each_row_has_the_interview_that_the_oracle_gives_it_alone(kind):
    for model, respondents in generate.seeded_cases(25, seed=3, rows=15, kind=kind, reals=False, awkward=False):
        rules = parse(model.text)
        if not rules.program.inputs:
            continue
        data = {one.name: [answers.get(one.name) for answers in respondents] for one in model.inputs}
        played = replay(rules, decoded(rules, data))
        for row, answers in enumerate(respondents):
            given = {one.name: answers.get(one.name) for one in model.inputs if one.keyword == "FIELD"}
            asked = []
            while (item := oracle.next_item(model, given)) is not None:
                asked.append(item)
                given[item] = answers.get(item)
            assert played.interviews[played.index[row]].asked == tuple(asked)
            assert oracle.agree(oracle.score(model, given), played.interviews[played.index[row]].results)


def test_answers_that_are_never_asked_for_share_one_interview():
    rules = parse("ITEM a, b: 0..3  ASK a  ASK b WHEN a > 0 OTHERWISE 0  SCORE total = a + b")
    played = replay(rules, decoded(rules, {"a": [0, 0, 0, 2, 8], "b": [1, 2, 3, 3, 0]}))
    assert (results(played, "total"), played.questions.tolist()) == ([0, 0, 0, 5, None], [1, 1, 1, 2, 1])
    assert (len(played.interviews), played.item_use()) == (3, {"a": 5, "b": 1})


def test_a_field_shares_interviews_between_its_cuts_unless_it_is_computed_with():
    head = "FIELD age: NUMBER  ITEM a: 0..1  IF (age > 30 AND a = 1) OR 60 <= age THEN yes ELSE no "
    data = {"age": [18.5, 29.9, 30, 30.1, 59.9, 60, 61, 90, None], "a": [1] * 9}
    played = replay(parse(head), decoded(parse(head), data))
    assert results(played, "outcome") == ["no"] * 3 + ["yes"] * 5 + [None]
    assert (played.questions.tolist(), len(played.interviews)) == ([0, 0, 0, 1, 1, 0, 0, 0, 1], 6)
    rules = parse(head + "SCORE s = age + a - 1")
    assert results(replay(rules, decoded(rules, data)), "s") == pytest.approx(data["age"])


def test_rules_that_overlap_each_count_everyone_they_cover():
    rules = parse("ITEM a, b: 0..1  IF a = 1 THEN high  IF b = 1 THEN high  ELSE low")
    answers = decoded(rules, {"a": [1, 1, 0, 0, None], "b": [1, 0, 1, 0, 0]})
    conditions = rule_conditions(rules.program.results[0])
    holds, first = RuleCounter(rules.program, answers).count(conditions, np.zeros(5, dtype=int), 1)
    assert (holds.ravel().tolist(), first.tolist()) == ([2, 2, 1], [0, 0, 1, 2, -1])
