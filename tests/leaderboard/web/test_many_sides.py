"""An atlas with more sides than a table has room for, and one with a single side."""

import pytest

from tests.labels import label_atlas, label_of
from tests.support import json_lines, soup, words

ROWS = [
    {"id": f"q{group}-{n}", "text": f"{group} {n}", "label": label_of(str(n)), "group": f"g{group}"}
    for group in range(20)
    for n in range(4)
]


@pytest.fixture
def run(transactional_db, labels_kind, make_atlas, score):
    """It gets half of g7 and g12, and three quarters of g3."""
    wrong = {"q7-0", "q7-1", "q12-2", "q12-3", "q3-0"}
    answers = [{"id": row["id"], "prediction": "?" if row["id"] in wrong else row["label"]} for row in ROWS]
    return score(make_atlas(label_atlas(ROWS), visibility="open"), json_lines(answers), file_name="a.jsonl")


def test_the_board_and_the_result_name_the_weakest_sides(run, client):
    board = client.get(run.version.atlas.get_absolute_url())
    headings = words(board, "#board thead th")
    assert (len(headings), headings[2]) == (5, "Weakest side")
    assert words(board, "#board td.named-side") == ["g7 and 1 more"]
    assert words(board, ".lead")[0].endswith("held back by g7 and g12.")
    assert "the lowest of 20 sides: g0, g1, g2, g3, g4 and 15 more." in words(board, "#about")[0]

    result = client.get(run.submission.get_absolute_url())
    assert words(result, ".verdict > div > .side strong") == ["G7", "G12", "G3"]
    assert len(soup(result).select("#other-sides .side")) == 17
    assert words(result, "[aria-label='Results by group'] tbody tr")[0] == "g7 2 2/4 0.5000"


def test_a_board_that_is_narrowed_to_a_side_is_ranked_by_that_side(run, client):
    board = client.get(run.version.atlas.get_absolute_url(), {"by": "group", "group": "g3"})
    assert words(board, "#board td.score") == ["0.7500"]
    assert words(board, "#board td.named-side") == ["g3"]
    assert "whole atlas" not in words(board, "#board-hint")[0]


def test_an_only_side_is_not_called_the_weakest_or_given_a_column(
    transactional_db, labels_kind, make_atlas, score, client
):
    answers = [{"id": row["id"], "prediction": "?" if row is ROWS[0] else row["label"]} for row in ROWS[:4]]
    run = score(make_atlas(label_atlas(ROWS[:4])), json_lines(answers), file_name="a.jsonl")
    board = client.get(run.version.atlas.get_absolute_url())
    assert len(words(board, "#board thead th")) == len(words(board, "#board tbody tr > *")) == 4
    assert "held back" not in words(board, ".lead")[0]
    for page in (board, client.get(run.submission.get_absolute_url())):
        assert "weakest" not in str(soup(page).main).lower()


def test_a_group_that_is_a_side_shows_that_side_in_one_column(transactional_db, make_atlas, score, client):
    def result(slug, key, said, **rules):
        atlas = make_atlas({"key.csv": key}, slug=slug, rules=rules, visibility="open")
        return client.get(score(atlas, said, file_name="a.csv").submission.get_absolute_url())

    turns = "id,label\n" + "".join(f"{n},{('left', 'right', 'ahead')[n * n % 7 % 3]}\n" for n in range(21))
    page = result("turns", turns, turns.replace("label", "prediction").replace("1,right", "1,left"))
    assert words(page, ".side strong") == ["Ahead", "Left", "Right"]
    assert words(page, "[aria-label='Results by class'] tbody tr")[0] == "right 1 11/12 0.9167 0 0 0 0"

    # Each town has 1.5, 3.5 and 5.5, and each estimate is off by 1.
    rows = [(f"{town}-{n}", town, 2 * n + 1.5) for town in "abcdefghij" for n in range(3)]
    key = "id,town,target\n" + "".join(f"{id_},{town},{value}\n" for id_, town, value in rows)
    said = "id,prediction\n" + "".join(f"{id_},{value + 1}\n" for id_, _, value in rows)
    page = result("towns", key, said, match="value", sides="town")
    assert words(page, "[aria-label='Results by town'] tbody tr")[0].startswith("a 0.6250")
