"""Confirming all of a file's questions at once may never pass a row that reading it alone would refuse."""

import pytest

from scoring.core.errors import InputError
from scoring.paths.embedded_questions import questions_match
from scoring.paths.question_formats import question_of
from scoring.paths.questions import Grids

ROWS = [
    {"n": 3, "start": [0, 0], "end": [[2, 2], [0, 2]], "obs": [[1, 1], [1, 0]]},
    {"n": 4, "start": [3, 1], "end": [[0, 0]], "obs": []},
]
GRIDS = Grids.of([question_of(row) for row in ROWS])


def test_rows_may_come_in_any_order_and_so_may_their_cells():
    turned = ROWS[0] | {"end": ROWS[0]["end"][::-1], "obs": ROWS[0]["obs"][::-1]}
    assert questions_match([ROWS[1], turned, ROWS[1]], [1, 0, 1], GRIDS)
    assert not questions_match(ROWS, [1, 0], GRIDS)


@pytest.mark.parametrize(
    "change",
    [
        {"n": 4},
        {"start": [0, 1]},
        {"start": [False, 0]},
        {"start": [0, 0, 0]},
        {"start": [1, -3]},
        {"start": [0, 2**64]},
        {"end": [[2, 2]]},
        {"end": [[2, 2], [2, 2], [0, 2]]},
        {"obs": [[1, 1], [0, 3]]},
        {"obs": [[1, 1, 1], [0]]},
        {"obs": [[1, 1], [1, 0.5]]},
        {"obs": {"a": 1}},
        {"obstacles": []},
        {"visit_first": [[2, 2]]},
        {"world": [[2, 3], [0, 0]]},
        {"english": "You are in a 5 by 5 world."},
    ],
    ids=str,
)
def test_a_row_that_differs_is_refused(questions, marked, change):
    rows = [row | {"answer": "[]"} for row in (ROWS[0] | change, ROWS[1])]
    assert not questions_match(rows[:1], [0], GRIDS)
    with pytest.raises(InputError, match="row 1: "):
        marked(rows, pack=questions(ROWS))


def test_a_cell_cannot_pass_for_one_of_the_next_row():
    assert not questions_match([ROWS[1] | {"obs": [[5, 0]]}, ROWS[0] | {"obs": [[1, 0]]}], [1, 0], GRIDS)
