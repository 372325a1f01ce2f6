"""The rule that finds the answer in what a model writes."""

import json

import numpy as np
import pytest

from scoring.core.limits import Limits
from scoring.paths import compute
from scoring.paths.answers import AnswerForm, ParseStatus
from scoring.paths.judging import route_in
from scoring.paths.questions import Grids, Question
from scoring.paths.routes import read_answers
from tests.support import GRID_ANSWERS, GRID_QUESTIONS

WALLED = Question(3, (0, 0), ((1, 1),), ((1, 0), (2, 2)))
CELLS = [(0, 0), (0, 1), (1, 1)]
ROUTE, DRAFT, WALLS = str(CELLS), "[(0, 0), (1, 0), (1, 1)]", "[(2, 2), (1, 0)]"


def read(answer, form=AnswerForm.CELLS, question=WALLED):
    [parsed] = read_answers([answer], Grids.of([question]).at, Limits(), form).parsed
    return route_in({"route": parsed, "form": form}, question)[0] if isinstance(parsed, str) else parsed


def test_reasoning_is_dropped_and_unfinished_reasoning_is_malformed():
    start, end = "<think>", "</think>"
    thought = f"Maybe \\boxed{{{DRAFT}}}"
    assert read(f"{start}{thought}{end}{ROUTE}") == read(f"{thought}{end}{ROUTE}") == CELLS
    assert read(f"{start}{thought}{end}right down<|return|>", AnswerForm.ACTIONS) == CELLS
    assert read(f"{start}{thought}{end}Not reachable.") is ParseStatus.PHRASE
    assert read(f"{start}Maybe {ROUTE}") is ParseStatus.STILL_THINKING


@pytest.mark.parametrize(
    "mark",
    [
        "<answer>@</answer>",
        "<FINAL_ANSWER>\n@\n</FINAL_ANSWER>",
        "<|begin_of_box|>@<|end_of_box|>",
        "$\\boxed{\\text{@}}$",
        "\\[ \\boxed{@} \\] in \\boxed{2} moves",
        "Answer: @",
        "**Answer:** @",
        "**Final answer**: `@`.",
        "### Final Answer\n\n```text\n@\n```",
        "So the final answer is @.",
        "Thus the answer is: @.",
        '{"steps": 2, "answer": "@"}',
    ],
)
def test_a_marked_answer_counts_whatever_is_around_it(mark):
    def written(answer, other):
        return f"Answer: {other}\nNo, wait.\n{mark.replace('@', answer)}\nIt is better than this: {other}"

    assert read(written(ROUTE, DRAFT)) == CELLS
    assert read(written(DRAFT, ROUTE)) == [(0, 0), (1, 0), (1, 1)]
    assert read(written("[]", ROUTE)) is ParseStatus.EMPTY_LIST
    assert read(written("right down", "down right"), AnswerForm.ACTIONS) == CELLS
    for form in AnswerForm:
        assert read(written("Goal not reachable", ROUTE), form) is ParseStatus.PHRASE


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        (f"{ROUTE} avoids {WALLS} and reaches [(1, 1)].", CELLS),
        (f"{ROUTE} goes round [(1, 0)]", CELLS),
        (f"{ROUTE}\nWhy this is the answer: it is short. This answer is optimal.", CELLS),
        (f"Answer: first I try {DRAFT}, and then {ROUTE}, which avoids {WALLS}", CELLS),
        (f"Analysis: take {ROUTE}", CELLS),
        (f"<answer>{ROUTE}", CELLS),
        (WALLS, [(2, 2), (1, 0)]),
        (f"{WALLS} and [(1, 1)]", [(1, 1)]),
        (f"{ROUTE} fails, so []", ParseStatus.EMPTY_LIST),
        (f"It is not reachable, because of {WALLS}", ParseStatus.PHRASE),
        (f"{DRAFT} or [(0, 0), (0 1)], past {WALLS}", ParseStatus.CUT_OFF),
        (f"Answer: {ROUTE}\nFinal answer: [(0, 0), (0,", ParseStatus.CUT_OFF),
        (f"{ROUTE} <answer>I give up</answer>", ParseStatus.EMPTY_MARK),
    ],
)
def test_choosing_among_lists(text, reading):
    assert read(text) == reading


def test_an_empty_list_repeats_the_obstacles_only_where_there_are_none():
    clear = WALLED._replace(obstacles=())
    assert read(f"{ROUTE} avoids []", question=clear) == CELLS
    assert read(f"{ROUTE}\nAnswer: []", question=clear) is ParseStatus.EMPTY_LIST
    assert read("Unreachable, so []", question=clear) is ParseStatus.EMPTY_LIST


@pytest.mark.parametrize(
    "answer",
    [
        "[**(0, 0)**, `(0, 1)`, _(1, 1)_]",
        r"\[(0, 0), (0, 1), (1, 1)\]",
        r"$$\left[ (0,\,0),\ (0{,}1), \\ & \left(1,~1\right) \right]$$",
        r"\( \lbrack (0,0),\quad (0,1),\; (1,1) \rbrack \)",
        "\\[\n[(0,0), (0,1), (1,1)]\n\\]\nIt passes \\[ (2, 2) \\]",
        "path = [  # cells\n (0, 0),  # [(9, 9)]\n # then\n (0, 1), // right\n (1, 1)  # goal\n]  # or []",
        f"print(path)  # {ROUTE}",
        f"It starts at (0, 0)\n## Route {ROUTE}",
        str([tuple(cell) for cell in np.array(CELLS)]),
        str([tuple(cell) for cell in np.array(CELLS, float)]),
        *(write(np.array(CELLS, sort)) for write in (str, repr) for sort in (int, np.int8, float)),
        str(list(np.array(CELLS, np.int32))),
        str(tuple(CELLS)),
        json.dumps({"path": CELLS}, indent=2),
        json.dumps([str(cell) for cell in CELLS]),
        [list(cell) for cell in CELLS],
        [str(cell) for cell in CELLS],
        np.array(CELLS, float),
        [ROUTE],
    ],
    ids=str,
)
def test_notation_around_cells(answer):
    assert read(answer) == CELLS
    assert compute([answer], [CELLS], [WALLED.obstacles], [[(1, 1)]], [3])["optimal_ratio"] == 1


@pytest.mark.parametrize(
    "answer",
    [
        "**right** *down*",
        r"$\text{right} \rightarrow \text{down}$",
        "right -> down",
        "Moves:\n1. Right\n2. Down",
        "- right  # then left?\n- down",
        "['right', 'down']",
        ["right", "DOWN"],
    ],
    ids=str,
)
def test_notation_around_moves(answer):
    assert read(answer, AnswerForm.ACTIONS) == CELLS


@pytest.mark.parametrize("answer", [[DRAFT, ROUTE], ["right down", "down"], [[0, 0.5]], [0, 0], {"a": ROUTE}])
def test_an_array_that_is_not_one_route_is_malformed(answer):
    assert read(answer) is ParseStatus.NOT_TEXT


def test_the_owner_is_warned_when_over_a_fifth_is_malformed(questions, marked):
    pack = questions([GRID_QUESTIONS[0] | {"id": str(number)} for number in range(10)])
    assert not marked(["[]"] * 8 + ["sorry"] * 2, pack=pack)["summary"].warning
    assert not marked({"0": "[]"}, pack=pack)["summary"].warning
    warning = marked(["[]"] * 6 + ["<think>hm", None, "sorry", ""], pack=pack)["summary"].warning
    assert warning.splitlines() == [
        "4 of the 10 answers could not be read, and count as malformed.",
        "6: The model's reasoning is unfinished. It ends with '<think>hm'.",
        "7: The answer is blank. It is None.",
        '8: The answer holds no list of cells. For no route, write "The goal is unreachable", '
        "\"Goal not reachable\" or, with cells, []. It ends with 'sorry'.",
    ]


def test_an_empty_string_is_no_route_only_in_ppnl_files_with_several_goals(marked):
    ppnl = [{"english": "", "generated": [""]}] * len(GRID_ANSWERS)
    assert marked(ppnl)["verdicts"] == ["malformed"] * 3 + ["false_unreachable"]
    assert marked([{"english": "", "answer": ""}] * 4)["verdicts"] == ["malformed"] * 4
    assert marked([{"generated": [""]}] * 4)["verdicts"] == ["malformed"] * 4
