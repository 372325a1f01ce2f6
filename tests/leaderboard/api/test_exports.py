import io
import json

import pandas as pd
import pytest

from leaderboard.accounts.models import User
from tests.leaderboard.services.test_admission import team_up
from tests.support import MISSES_QUIET, words


@pytest.fixture
def table(api):
    """Reads an export in pandas, once its two forms are seen to agree."""

    def table(route, user=None):
        sheet = pd.read_csv(io.BytesIO(api(user).get(f"{route}.csv").getvalue()))
        rows = pd.DataFrame(json.loads(api(user).get(f"{route}.json").getvalue()))
        assert list(sheet.columns) == list(rows.columns)
        for column in rows.select_dtypes("number"):
            pd.testing.assert_series_equal(sheet[column], rows[column], rtol=1e-14, check_dtype=False)
        return sheet

    return table


def test_an_export_has_every_row_and_agrees_with_the_pages(
    atlas, upload, settle, table, superuser, as_user, owner
):
    users = [owner, *(User.objects.create_user(f"u{n}") for n in range(2))]
    for n in range(119):
        settle(upload(atlas, owner=users[n % 3], name=f"entry {n % 60}"), missed=n % 5)
    upload(atlas, name="waiting")
    uploads = table("atlases/suite/submissions", superuser)
    assert (len(uploads), set(uploads.atlas_version)) == (120, {1})
    assert list(uploads.score[:5]) == [1, 0.75, 0.5, 0.25, 0]
    assert list(uploads.iloc[1][["defect:loud", "defect:quiet"]]) == [2 / 3, 1]
    assert (uploads.status.iloc[-1], pd.isna(uploads.score.iloc[-1])) == ("queued", True)
    shown = words(as_user(superuser).get("/atlases/suite/manage/uploads/?page=3"), ".score data")
    assert shown == [f"{score:.4f}" for score in uploads.score[19::-1]]
    assert set(table("atlases/suite/submissions", owner).owner) == {"owner"}

    board, page = table("atlases/suite/board"), as_user(None).get("/atlases/suite/?page=2")
    assert len(board) == 60
    assert words(page, "#board tbody .name") == [
        f"{r.rank} {r.name} {r.owner}" for r in board[50:].itertuples()
    ]


def test_no_text_becomes_a_formula(atlas, upload, settle, table, api):
    settle(upload(atlas, name='=HYPERLINK("x"), é'))
    assert list(table("atlases/suite/board").name) == ['\'=HYPERLINK("x"), é']
    assert json.loads(api().get("atlases/suite/board.json").getvalue())[0]["name"] == '=HYPERLINK("x"), é'


def test_cases_add_up_to_the_sides(atlas, score, table):
    cases = table(f"submissions/{score(atlas, MISSES_QUIET).submission_id}/cases")
    assert (len(cases), cases.detection_right.sum(), cases.detection_total.sum()) == (8, 3, 4)
    assert list(cases[~cases.correct].by_defect) == ["quiet"]


def test_the_roster_has_those_who_never_uploaded(
    make_atlas, upload, settle, table, api, owner, mate, rival, superuser
):
    atlas = make_atlas(team_size=2)
    atlas.members.create(user=rival, on_roster=True, full_name="R. Ival")
    team_up(atlas, owner, mate)
    settle(upload(atlas), missed=1)
    people = table("atlases/suite/people", superuser).astype(object).fillna("")
    assert people[["username", "name", "team", "uploads", "score"]].to_numpy().tolist() == [
        ["mate", "", "Us", 0, 0.75],
        ["owner", "", "Us", 1, 0.75],
        ["rival", "R. Ival", "", 0, ""],
    ]
    assert api(owner).get("atlases/suite/people.csv").status_code == 403
