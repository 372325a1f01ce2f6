"""What paths add to the reading of replies, which tests/scoring/inputs/logs tests."""

import pickle

import pytest

from scoring.core.errors import InputError
from tests.scoring.inputs.logs.test_replies import ROWS, RUN, SAME, TEXTS, harness
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, GRID_VERDICTS, json_lines


@pytest.mark.parametrize(
    "name", ["plain.csv", "run.json", "with questions.jsonl", "predicted.json", "samples.jsonl"]
)
def test_a_row_may_carry_its_question(marked, name):
    report = marked(SAME[name], name)
    assert (report["verdicts"], report["score"]) == (GRID_VERDICTS, 1 / 3)


OTHER_QUESTIONS = {
    "shuffled.json": (RUN[::-1], "row 1: it carries another question than the atlas's 'a': see the start"),
    "other.json": (
        [*RUN[:3], RUN[3] | {"obs": [[0, 0]]}],
        "row 4: .* than the atlas's 'd': see the obstacles",
    ),
    "english.json": (
        [{"english": "You are in a 3 by 3 world. Go from (0,0) to (0,2)", "predicted": "up"}] * 4,
        "row 2: .* see the goals",
    ),
    "other doc.jsonl": (json_lines([harness(0, "x") | {"doc_id": 1}]), "line 1: it carries another question"),
}


@pytest.mark.parametrize("name", OTHER_QUESTIONS)
def test_a_row_that_carries_another_question_is_refused(marked, name):
    content, message = OTHER_QUESTIONS[name]
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        marked(content, name)


def test_a_missing_or_blank_answer_is_malformed_and_a_missing_one_is_counted(marked):
    report = marked([ROWS[0], *[{"ID": "b", "Answer": float("nan")}] * 2, {"id": "c", "answer": ""}])
    assert report["verdicts"] == ["optimal", "malformed", "malformed", "malformed"]
    assert [case["flags"] for case in report["cases"]] == [[], [], ["blank"], ["unanswered"]]


def test_answers_take_no_command(marked):
    with pytest.raises(InputError, match="takes no command"):
        marked(ROWS, command="sh")


def test_on_a_later_version_answers_stay_with_their_ids(questions, marked):
    a, b, _, d = GRID_QUESTIONS
    later = questions([d, b | {"obstacles": []}, a | {"id": "new"}])
    report = marked(TEXTS, pack=later, made_for=questions(GRID_QUESTIONS))
    assert report["verdicts"] == ["order_violation", "optimal", "malformed"]
    assert report["cases"][2]["flags"] == ["unanswered"]


def test_where_ids_are_row_numbers_answers_stay_with_their_questions(questions, marked):
    a, b, c, d = ({name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS)
    asked = questions([a, b, c, d])
    assert marked(TEXTS, pack=questions([b, c, d]), made_for=asked)["verdicts"] == GRID_VERDICTS[1:]
    corrected = marked(TEXTS, pack=questions([d, b | {"obstacles": []}, c, a, a]), made_for=asked)
    assert corrected["verdicts"] == [
        "order_violation",
        "optimal",
        "correct_unreachable",
        "optimal",
        "malformed",
    ]


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("answers.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG picture"),
        ("answers.csv", b"\xff\xd8\xff\xe0\0\x10JFIF\0", "a JPEG picture"),
        ("answers.json", b"%PDF-1.4\n1 0 obj\n", "a PDF document"),
        ("answers.pkl", pickle.dumps(GRID_ANSWERS), "a Python pickle"),
    ],
    ids=["png", "jpeg", "pdf", "pickle"],
)
def test_a_well_known_binary_file_is_called_what_it_is(marked, name, content, what):
    with pytest.raises(InputError, match=f"^{name} is {what}, where a text file is wanted"):
        marked(content, name)
