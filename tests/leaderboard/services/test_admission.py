"""Quotas and deadlines."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from leaderboard.atlases.models import Participant
from leaderboard.atlases.states import NotAdmittedError
from leaderboard.services import moderation, roster, submissions, teams
from leaderboard.submissions.admission import Quota
from scoring.core.errors import InputError
from tests.support import words


def refusal(upload, *args, **kwargs):
    with pytest.raises(NotAdmittedError) as caught:
        upload(*args, **kwargs)
    return caught.value


def team_up(atlas, founder, guest):
    teams.create(atlas, founder, "Us")
    teams.invite(atlas, founder, guest.username)
    teams.answer(atlas, guest, "Us", accept=True)


def test_only_a_judged_upload_costs_an_attempt(make_atlas, score, upload, settle, owner, settings, clock):
    now, atlas = clock("03-01 12:00"), make_atlas(daily_quota=2)
    assert score(atlas, "this is not Python").status == "refused"
    settings.MAX_TRIES = 1
    (lost := upload(atlas)).claim()
    lost.retry_or_fail("The disk failed.")
    scored = settle(upload(atlas))
    assert Quota.of(Participant.of(atlas, owner.pk), now).left_today == 1
    moderation.withdraw(scored.submission, owner)
    assert Quota.of(Participant.of(atlas, owner.pk), now).left_today == 1


def test_a_refused_upload_stays_free_while_it_waits_to_be_rescored(make_atlas, add_version, upload):
    atlas = make_atlas(total_quota=1)
    (malformed := upload(atlas)).claim()
    submissions.refuse(malformed, InputError("It is not Python."), cases_done=0)
    add_version(atlas)
    assert upload(atlas).version.number == 2
    add_version(atlas)
    assert refusal(upload, atlas).code == "no_attempts_left"


def test_days_are_counted_in_the_atlass_zone(make_atlas, upload, as_user, owner, clock):
    """The clocks go forward on 30 March, so that day has 23 hours."""
    atlas = make_atlas(daily_quota=1, time_zone="Europe/Paris")
    for time in ("03-29 22:59", "03-29 23:01"):
        clock(time)
        upload(atlas)
    clock("03-30 21:59")
    again = "31 March 2031, 00:00 Europe/Paris (30 March, 22:00 UTC)."
    assert f"Submit again from {again}" in str(refusal(upload, atlas))
    assert again in words(as_user(owner).get("/atlases/suite/submit/"))[0]


def test_a_team_has_one_quota(make_atlas, upload, owner, mate, rival, stored):
    atlas = make_atlas(total_quota=3, team_size=2)
    team_up(atlas, owner, mate)
    for user in (owner, owner, mate):
        upload(atlas, owner=user)
    files = stored()
    assert [refusal(upload, atlas, owner=user).code for user in (owner, mate)] == ["no_attempts_left"] * 2
    assert stored() == files
    assert upload(atlas, owner=rival)


@pytest.mark.usefixtures("transactional_db")
def test_of_uploads_at_one_instant_one_takes_the_last_attempt(make_atlas, upload, owner, mate):
    atlas, start = make_atlas(total_quota=1, team_size=2), threading.Barrier(6)
    team_up(atlas, owner, mate)

    def race(user):
        start.wait()
        try:
            return upload(atlas, owner=user).status
        except NotAdmittedError as error:
            return error.code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(race, [owner, mate] * 3)) == ["no_attempts_left"] * 5 + ["queued"]


def test_an_upload_in_time_counts_however_late_it_is_scored(make_atlas, upload, settle, clock, client):
    atlas = make_atlas(closes_at=clock("03-01 21:30"), opens_at=clock("03-01 09:00"), time_zone="UTC-3")
    clock("03-01 08:59:50")
    assert str(refusal(upload, atlas)) == "Submissions open on 1 March 2031, 06:00 UTC-3 (09:00 UTC)."
    clock("03-01 21:29:50")
    run = upload(atlas)
    clock("03-01 21:30:01")
    assert str(refusal(upload, atlas)) == "Submissions closed on 1 March 2031, 18:30 UTC-3 (21:30 UTC)."
    clock("03-01 22:30")
    settle(run)
    board = client.get("/atlases/suite/")
    assert words(board, "#board .who") == ["owner mine"]
    assert words(board, "#deadline") == ["closed 1 March 2031, 18:30 UTC-3 (21:30 UTC)"]


def test_an_extension_holds_for_one_team(make_atlas, upload, clock, owner, mate, rival, superuser):
    atlas, until = make_atlas(closes_at=clock("03-01 12:00"), team_size=2), clock("03-02 12:00")
    clock("03-01 11:00")
    team_up(atlas, owner, mate)
    roster.extend(atlas, "Owner", until, superuser)
    clock("03-02 11:00")
    assert upload(atlas, owner=mate)
    assert refusal(upload, atlas, owner=rival).code == "closed"
    clock("03-02 12:01")
    assert refusal(upload, atlas).code == "closed"


def test_only_an_organiser_uploads_a_baseline_and_it_has_no_rank(
    make_atlas, upload, settle, superuser, client
):
    atlas = make_atlas(total_quota=1)
    assert refusal(upload, atlas, baseline=True).code == "not_an_organiser"
    for name in ("first", "second"):
        settle(upload(atlas, owner=superuser, name=name, baseline=True))
    settle(upload(atlas), missed=1)
    board = client.get("/atlases/suite/")
    assert words(board, "#board tbody .name") == ["1 mine owner"]
    assert words(board, "#baseline tbody .name") == ["first superuser", "second superuser"]
