"""The marks that an organiser downloads."""

import csv
import io

import pytest
from openpyxl import load_workbook

from leaderboard.accounts.models import User
from leaderboard.services import moderation, reveal, submissions
from scoring.core.errors import InputError
from tests.leaderboard.services.test_admission import team_up
from tests.leaderboard.services.test_finals import PRIVATE
from tests.support import words

MARKS, MANAGE = "/api/v1/atlases/suite/marks", "/atlases/suite/manage/"


@pytest.fixture
def marks(as_user, superuser):
    def marks(*columns):
        text = as_user(superuser).get(f"{MARKS}.csv").getvalue().decode("utf-8-sig")
        return {row["username"]: tuple(map(row.get, columns)) for row in csv.DictReader(io.StringIO(text))}

    return marks


def test_everyone_has_their_final_score_and_state(make_atlas, upload, settle, marks, owner, mate, superuser):
    atlas = make_atlas(private_cases=PRIVATE, team_size=2)
    names = ("absent", "banned", "cheat", "gone", "late", "refused", "slipped")
    absent, banned, cheat, gone, late, refused, slipped = map(User.objects.create_user, names)
    atlas.members.create(user=absent, on_roster=True, student_id="007")
    team_up(atlas, owner, mate)
    # Its public score is 0, and its private one 0.5.
    settle(upload(atlas), missed=3)
    settle(upload(atlas, owner=banned))
    moderation.set_ban(atlas, banned, superuser, "Two accounts.")
    for each in (cheat, slipped):
        moderation.disqualify(settle(upload(atlas, owner=each)).submission, superuser, "Copied.")
    settle(upload(atlas, owner=slipped), missed=4)
    moderation.withdraw(settle(upload(atlas, owner=gone)).submission, gone)
    (run := upload(atlas, owner=refused)).claim()
    submissions.refuse(run, InputError("No."), 0)
    settle(upload(atlas, owner=superuser, baseline=True))
    waiting = upload(atlas, owner=late)
    assert marks("student_id", "state", "score", "rank", "note") == {
        "absent": ("007", "no submission", "", "", ""),
        "banned": ("", "banned", "1.0", "1", "Banned: Two accounts."),
        "cheat": ("", "disqualified", "", "", "1 submission disqualified: Copied."),
        "gone": ("", "withdrawn", "", "", ""),
        "late": ("", "waiting", "", "", ""),
        "mate": ("", "ranked", "0.5", "2", ""),
        "owner": ("", "ranked", "0.5", "2", ""),
        "refused": ("", "refused", "", "", ""),
        "slipped": ("", "ranked", "0.0", "3", "1 submission disqualified: Copied."),
    }
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    assert marks("basis")["mate"] == ("provisional, on private cases",)
    settle(waiting)
    assert marks("basis", "score", "rank")["mate"] == ("final, on private cases", "0.5", "3")


def test_each_track_has_its_columns(atlas, upload, settle, marks, rival, monkeypatch):
    monkeypatch.setitem(vars(atlas.version.outline), "tracks", ["default", "aided"])
    settle(upload(atlas), missed=1), settle(upload(atlas, track="aided"), missed=2)
    settle(upload(atlas, track="aided", owner=rival))
    assert marks("score_default", "score_aided", "rank_aided") == {
        "owner": ("0.75", "0.5", "2"),
        "rival": ("", "1.0", "1"),
    }


def test_the_page_and_the_file_say_whether_the_marks_are_final(make_atlas, as_user, superuser, clock):
    make_atlas(closes_at=clock("03-02 12:00"))
    for time, stage in (("03-01 12:00", "provisional"), ("03-02 12:02", "final")):
        clock(time)
        admin = as_user(superuser)
        assert words(admin.get(MANAGE), "#marks h2") == [f"{stage.capitalize()} marks"]
        assert f"suite-{stage}-marks.csv" in admin.get(f"{MARKS}.csv")["Content-Disposition"]


def test_text_stays_text_in_a_spreadsheet(atlas, upload, settle, marks, as_user, superuser, owner):
    settle(upload(atlas), missed=1)
    atlas.members.create(user=owner, full_name="=1+1", student_id="007", banned_for="a\x07")
    assert marks("name") == {"owner": ("'=1+1",)}
    book = load_workbook(io.BytesIO(as_user(superuser).get(f"{MARKS}.xlsx").getvalue()))
    cells = {head.value: (cell.value, cell.data_type) for head, cell in book.active.columns}
    assert [cells[name] for name in ("student_id", "name", "score")] == [
        ("007", "s"),
        ("=1+1", "s"),
        (0.75, "n"),
    ]
    assert as_user(owner).get(f"{MARKS}.csv").status_code == 403
