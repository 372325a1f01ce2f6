from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db.models import Q

from leaderboard.boards.exports import board_export
from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError
from tests.support import indexed


def board(**which):
    return Board.seen_by(AtlasPermissions.of_atlas(AnonymousUser(), "suite"), **which)


def listed(rows):
    return [(rank, standing.name) for rank, standing in rows]


def test_equal_entries_share_a_rank_and_the_earlier_upload_comes_first(atlas, upload, settle):
    a, b, c, d = (upload(atlas, name=name) for name in "ABCD")
    settle(c, missed=2), settle(b, missed=1), settle(a, missed=1)
    assert listed(board().rows()) == [(1, "A"), (1, "B"), (3, "C")]
    settle(d, false_alarms=2)
    assert listed(board().rows())[2:] == [(3, "D"), (4, "C")], "on equal scores, higher detection wins"


def test_a_row_has_one_rank_however_it_is_read(atlas, upload, settle):
    for number, missed in enumerate([1, 0, 1, 2, 1, 0, 1]):
        settle(upload(atlas, name=f"e{number}"), missed=missed)
    Standing.objects.filter(name__in=["e2", "e4"]).update(uploaded_at=datetime(2020, 1, 1, tzinfo=UTC))
    whole, shown = [(1, "e1"), (1, "e5"), (3, "e2"), (3, "e4"), (3, "e0"), (3, "e6"), (7, "e3")], board()
    by_name = sorted(whole, key=lambda row: row[1])
    assert (listed(shown.rows()), len(shown.rows())) == (whole, 7)
    for offset in range(8):
        window = slice(offset, offset + 3)
        assert listed(shown.rows()[window]) == whole[window]
        assert listed(shown.rows(sort="name", descending=False)[window]) == by_name[window]
    assert listed(shown.rows(among=Q(name__in=["e3", "e6"]))) == whole[-2:]
    assert [(shown.rank_of(each), each.name) for each in shown.standings] == whole
    assert [tuple(row[:2]) for row in board_export(shown, "ranked").rows] == whole


@pytest.mark.parametrize("group", [None, "all"], ids=["whole", "narrowed to every case"])
def test_sorting_and_searching_keep_each_rank(make_atlas, upload, settle, rival, group):
    cases = [{"id": f"c{n}", "valid": n < 12, "family": "all"} for n in range(24)]
    atlas = make_atlas(indexed(*cases))
    settle(upload(atlas, name="nine 9%", tags=["Rust", "fast"]), missed=9)
    settle(upload(atlas, name="Ten parsers", owner=rival, tags=["rusty"]), missed=5, false_alarms=5)
    settle(upload(atlas, name="two"), false_alarms=2)
    two, ten, nine = (1, "two"), (2, "Ten parsers"), (3, "nine 9%")
    shown = board().narrowed("family", group)
    for asked, expected in (
        ({}, [two, ten, nine]),
        ({"descending": False}, [nine, ten, two]),
        ({"sort": "wrong", "descending": False}, [two, nine, ten]),
        ({"sort": "side.precision"}, [nine, two, ten]),
        ({"sort": "name", "descending": False}, [nine, ten, two]),
        ({"sort": "uploaded"}, [two, ten, nine]),
        ({"search": "PARSER ten"}, [ten]),
        ({"search": "riv"}, [ten]),
        ({"search": "%"}, [nine]),
        ({"search": "two ten"}, []),
        ({"tag": "RUST"}, [nine]),
    ):
        rows = shown.rows(**asked)
        assert (listed(rows[:9]), len(rows)) == (expected, len(expected)), asked


def test_a_narrowed_board_ranks_again_and_borrows_the_sides_that_its_group_lacks(atlas, upload, settle):
    settle(upload(atlas, name="misses a loud one"), missed=1)
    settle(upload(atlas, name="misses all loud ones"), missed=3)
    settle(upload(atlas, name="rejects all"), false_alarms=4)
    quiet = board().narrowed("", "quiet")
    assert [(rank, row.score, row.borrowed_sides, row.intervals) for rank, row in quiet.rows()] == [
        (1, 1, ("precision",), None),
        (1, 1, ("precision",), None),
        (3, 0, ("precision",), None),
    ]
    assert [(rank, row.score) for rank, row in board().rows()] == [(1, 0.75), (2, 0.25), (3, 0)]
    with pytest.raises(NotFoundError, match="no results for such a group"):
        board().narrowed(quiet.facet, "silent")


@pytest.mark.parametrize("group", [None, "loud"])
def test_a_baseline_has_no_rank_and_takes_none(atlas, upload, settle, superuser, group):
    settle(upload(atlas, name="reference", owner=superuser, baseline=True))
    settle(upload(atlas), missed=1)
    shown = board().narrowed("", group)
    assert (listed(shown.rows()), shown.unranked_sections()) == ([(1, "mine")], ["baseline"])
    assert listed(shown.rows(Section.BASELINE)[:5]) == [(None, "reference")]


def test_an_entry_is_ranked_by_its_best_run(atlas, upload, settle, rival):
    runs = [settle(upload(atlas), missed=missed) for missed in (3, 1, 2)]
    leading = settle(upload(atlas, owner=rival))
    assert {board().standing_for(run).run for run in runs} == {runs[1]}
    assert set(board().entry_runs(runs[0])) == set(runs)
    assert board().ranks_of_runs([runs[0], leading]) == {runs[0].pk: 2, leading.pk: 1}


def test_each_track_has_its_own_board(make_atlas, upload, settle):
    atlas = make_atlas(indexed({"id": "a", "valid": True, "anchor": "x"}, {"id": "b", "valid": False}))
    settle(upload(atlas, name="plain"))
    settle(upload(atlas, name="with anchor", track="anchored"))
    assert listed(board().rows()) == [(1, "plain")]
    assert listed(board(track="anchored").rows()) == [(1, "with anchor")]
    with pytest.raises(NotFoundError, match="no such track"):
        board(track="other")
