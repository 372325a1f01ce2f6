from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.limits import MB, Limits
from scoring.inputs.logs import Unfinished
from scoring.paths.answers import AnswerForm
from scoring.paths.judging import answer_judge, build_key, judge_answers, route_in, without_text
from scoring.paths.questions import Grids, Question
from scoring.paths.routes import PathVerdict, read_answers
from scoring.paths.solver import shortest_lengths, shortest_route
from tests.scoring.paths import plain

OPEN = Question(3, (0, 0), ((0, 1),), ())
WORDS = {step: word for word, step in plain.MOVES.items()}
SCRAPS = (
    *"[](),,  -019:.\n\u202f\u0663\ud800",
    *("[]", "[(0,0)]", "[[0,0],[0,1]]", "(1,1)", "[(0,", "1234567890", "<think>", "</think>"),
    *("up", "Down ", "inspect", "Not Reachable", "unreachable", " ```text\n", " ``` "),
)


def judged(questions, answers, golds=None):
    key = build_key(Grids.of(questions), golds or [None] * len(questions))
    return judge_answers(answers, key, Limits())


def as_read(text, form):
    _, [parsed], [check] = read_answers([text], Grids.of([OPEN]).at, Limits(), form)
    cells, _ = route_in({"route": parsed if isinstance(parsed, str) else "", "form": form}, OPEN)
    return cells or ("declared" if check.says_no_route else "malformed")


@pytest.mark.parametrize(
    ("reading", "texts"),
    [
        ([(0, 0), (0, 1)], ["[(0,0),(0,1)]", "[[0, 0], [0, 1]]", "[(0,0),(0,0),(0,1),]"]),
        ([(0, 0), (0, 1)], ["<think>[(9,9)]</think>[(0,0),(0,1)]", "[\u202f(0,\u202f0),\n(0 , 1) ] (so)"]),
        ([(0, 0), (-1, 0)], ["[(0,0),(-1,0)]"]),
        ("declared", ["not\u00a0reachable", "Goal not\u202freachable", "Goal not \r\nreachable"]),
        ("declared", ["```\n[]\n```", r"Try [(0,0),(1,0)]. No: $\boxed{[]}$", "Goal not reachable"]),
        ("malformed", ["", "(0,0)", "[(0,0),(0,1),(1", "[(0,0),(0,1)] or [(0,0),(1", "[5,1], [4,1]"]),
        ("malformed", ["[(0,0),(0 1)]", "[(0,0),(5,3,4)]", "[(0.5,1.0)]", "<think>so [(0,0),(0,1)]"]),
        ("malformed", [None, 7, [[0, 0], [0]], "[,]", "[(0,0]]", "[(0,1234567890)]", "[(\u0663,0)]"]),
    ],
)
def test_reading_cells(reading, texts):
    assert [as_read(text, AnswerForm.CELLS) for text in texts] == [reading] * len(texts)


@pytest.mark.parametrize(
    ("reading", "texts"),
    [
        (
            [(0, 0), (0, 1), (1, 1)],
            ["right down ", "Right, DOWN.", "rightdown", "right inspect down inspect"],
        ),
        ([(0, 0), (0, 1), (1, 1)], ["Not reachable by: up. So: right down", "```text\nright down\n```"]),
        ([(0, 0)], ["inspect"]),
        ("declared", ["not\u00a0reachable", "Goal not\u202freachable", "Goal not \r\nreachable"]),
        ("declared", ["Goal not reachable", "up up. Hence the goal is UNREACHABLE."]),
        ("malformed", ["", " . ", "[]", "right then down", "uupp", "right down:", "<think>right"]),
    ],
)
def test_reading_actions(reading, texts):
    assert [as_read(text, AnswerForm.ACTIONS) for text in texts] == [reading] * len(texts)


@pytest.mark.parametrize(
    ("answers", "form"),
    [
        (["right", "right", "[(0,0),(0,1)]"], "actions"),
        (["right", "[]", "[(0,0),(0,1)]"], "cells"),
        (["right", "sorry", "Goal not reachable"], "actions"),
        (["The obstacles are [(2,2)]. Moves: right"] * 3, "actions"),
        (["The route is [(0,0),(0,1)]. In moves: right"] * 3, "cells"),
        (["[(1,1),(1,2)]", "Route: [(1,1),(1,2)]", "right"], "cells"),
        (["sorry"] * 3, "cells"),
    ],
)
def test_the_form_is_that_of_most_answers(answers, form):
    assert read_answers(answers, Grids.of([OPEN] * 3).at, Limits()).form == form


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "[",
            "[(0,0),",
            "[[0,0],",
            "[ ",
            " ",
            "```a",
            "`",
            "up ",
            "</think",
            "9",
            ",#",
            ",#,\n",
            "\n",
            "1. ",
        ),
        *("[0 0]", "((0,0),", "<|", "array([", "\\boxed{" + "{" * 99, "*", "\\", "answer", "up\t"),
    ],
)
@pytest.mark.parametrize("form", AnswerForm)
@pytest.mark.slow
def test_an_answer_made_to_be_slow_is_read(unit, form):
    """In quadratic time, any of these would outlast the test run."""
    assert as_read("[(" * (unit in " 9") + unit * (MB // len(unit) - 3) + "x", form) == "malformed"


def test_an_answer_past_the_limit_is_malformed_and_a_long_one_is_abridged():
    fits = "é" * (MB // 2 - 7) + " [(0,0),(0,1)]"
    within, beyond = judged([OPEN] * 2, [fits, " " + fits])
    assert (within.verdict, beyond.verdict) == ("optimal", "malformed")
    assert beyond.detail == "The answer is longer than the limit."
    assert within.evidence["route"] == "[(0,0),(0,1)]"
    assert len(within.evidence["answer"]) < 4100


def test_the_first_defect_is_the_one_named():
    question = Question(3, (0, 0), ((2, 2),), ((0, 2),))
    answers = ["[(0,1),(9,9)]", "[(0,0),(0,0),(0,1),(0,2),(7,7)]", "[(0,0),(0,2)]", "[(0,0),(0,-1)]"]
    assert [j.detail for j in judged([question] * 4, answers)] == [
        "The route begins at (0, 1), which is not the start.",
        "Move 2 goes to (0, 2), which is an obstacle.",
        "Move 1 goes to (0, 2), which is not beside the cell before it.",
        "Move 1 goes to (0, -1), which is off the grid.",
    ]


def test_the_picture_breaks_a_route_where_the_judge_did():
    question = Question(3, (0, 0), ((0, 2),), ((1, 1),))
    too_long_to_draw = "[" + "(0,1)," * 10_001 + "]"
    answers = [
        "[(0,0),(0,0),(0,1),(1,1),(1,2)]",
        "So: [(0,1),(0,2)]",
        "[(0,0),(1,0)]",
        "[]",
        too_long_to_draw,
    ]
    expected = [
        ([(0, 0), (0, 1), (1, 1), (1, 2)], 2),
        ([(0, 1), (0, 2)], 0),
        ([(0, 0), (1, 0)], None),
        ([], None),
        ([], None),
    ]
    kept = [judgement.evidence for judgement in judged([question] * 5, answers)]
    assert [route_in(evidence, question) for evidence in kept] == expected
    assert [route_in(without_text(evidence), question) for evidence in kept] == expected


def test_goals_are_served_by_inspecting_and_in_order():
    question = Question(3, (0, 1), ((0, 0), (0, 2)), (), visit_first=((0, 2),))
    answers = {
        "right inspect left left inspect": "optimal",
        "right inspect left left inspect down": "suboptimal",
        "left inspect right right inspect": "order_violation",
        "left inspect right right inspect left left inspect": "suboptimal",
        "right left left inspect": "missed_goal",
    }
    assert [j.verdict for j in judged([question] * 5, list(answers))] == list(answers.values())


def random_question(rng):
    n = rng.randint(1, 6)
    cells = [(row, column) for row in range(n) for column in range(n)]
    start = rng.choice(cells)
    goals = rng.sample(cells, min(len(cells), rng.choice([1, 1, 2, 3, 5])))
    density = rng.choice([0, 0.15, 0.35])
    obstacles = [c for c in cells if c != start and rng.random() < (0.02 if c in goals else density)]
    first = sorted(rng.sample(goals, rng.randint(0, len(goals))))
    return Question(n, start, tuple(goals), tuple(obstacles), tuple(first))


def random_route(rng, question):
    """A shortest route, one that heeds no order, or none of these; then perhaps a few steps more."""
    route = [question.start]
    if plain.shortest(question) is not None and rng.random() < 0.8:
        route = shortest_route(question._replace(visit_first=()) if rng.random() < 0.4 else question)
    for _ in range(rng.choice([0, 0, 1, 2, 6])):
        down, right = rng.choice(list(WORDS))
        route.append((route[-1][0] + down, route[-1][1] + right))
    return route


def random_answer(rng, question, form):
    route = random_route(rng, question)
    if form == "cells":
        if rng.random() < 0.2:
            route.insert(rng.randint(0, len(route)), (rng.randint(-1, 3), rng.randint(0, 3)))
        text = rng.choice([str(route)] * 8 + [str([list(cell) for cell in route]), "[]"])
    else:
        moves = ["", *(WORDS[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(route))]
        words = [move + " inspect" * (rng.random() < 0.9) for move in moves]
        text = rng.choice([" ".join(words)] * 9 + ["Goal not reachable"])
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(SCRAPS) + text[at + rng.choice([0, 0, 1, 99]) :]
    return text


@pytest.mark.parametrize("form", ["cells", "actions"])
def test_judgements_agree_with_the_plain_rules_on_random_grids_and_mangled_answers(form, monkeypatch):
    monkeypatch.setattr("scoring.paths.solver._FEW_CELLS", 3)
    rng = Random(form)
    questions = [random_question(rng) for _ in range(1500)]
    answers = [random_answer(rng, question, form) for question in questions]
    golds = [rng.choice([None, None, [], random_route(rng, question)]) for question in questions]
    judgements = judged(questions, answers, golds)
    for question, gold, answer, judgement in zip(questions, golds, answers, judgements, strict=True):
        moves = plain.shortest(question) if gold is None else len(gold) - 1 if gold else None
        verdict, counts = plain.judge(question, moves, answer, form)
        assert (judgement.verdict, judgement.counters) == (verdict, +counts + Counter([form])), (
            question,
            answer,
        )
    unseen = {verdict.name.lower() for verdict in PathVerdict} - {j.verdict for j in judgements}
    assert unseen == (set() if form == "cells" else {"wrong_start", "jump"})


@pytest.mark.parametrize("form", ["cells", "actions"])
def test_one_answer_is_judged_as_a_batch_of_it_is(form):
    rng = Random(form)
    questions = [random_question(rng) for _ in range(600)]
    golds = [random_route(rng, question) for question in questions]
    judge = answer_judge(build_key(Grids.of(questions), golds), Limits())
    odd = [None, 7, "", "<think>", Unfinished("[(0, 0)]"), Unfinished("so"), [[0, 0]], "[(1, 1)] Moves: up"]
    verdicts = set()
    for at, (question, gold) in enumerate(zip(questions, golds, strict=True)):
        answer = rng.choice(odd) if rng.random() < 0.1 else random_answer(rng, question, form)
        assert [judge(at, answer)] == list(judged([question], [answer], [gold])), (question, answer)
        verdicts.add(judge(at, answer).verdict)
    assert len(verdicts) >= len(PathVerdict) - 2


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=2), max_size=14).map("".join))
@pytest.mark.parametrize("form", AnswerForm)
def test_any_text_is_read_as_the_plain_rules_read_it(form, text):
    route = plain.read(text, form, OPEN)
    if route in (plain.PHRASE, []):
        assert as_read(text, form) == "declared"
    elif route == plain.MALFORMED:
        assert as_read(text, form) == "malformed"
    else:
        assert as_read(text, form) == [c for i, (c, _) in enumerate(route) if not i or c != route[i - 1][0]]


def test_shortest_lengths_and_routes_agree_with_a_plain_search(monkeypatch):
    monkeypatch.setattr("scoring.paths.solver._FEW_CELLS", 3)
    monkeypatch.setattr("scoring.paths.solver._CELLS_AT_ONCE", 500)
    monkeypatch.setattr("scoring.paths.solver._ENTRIES_AT_ONCE", 500)
    rng = Random(0)
    questions = [random_question(rng) for _ in range(500)]
    questions.append(
        Question(5, (2, 2), tuple(divmod(cell, 5) for cell in range(1, 25, 2)), (), ((0, 1), (4, 3)))
    )
    for question, length in zip(questions, shortest_lengths(Grids.of(questions)).tolist(), strict=True):
        assert plain.shortest(question) == (None if length < 0 else length), question
        if length >= 0:
            assert plain.judge(question, length, str(shortest_route(question)), "cells")[0] == "optimal"
