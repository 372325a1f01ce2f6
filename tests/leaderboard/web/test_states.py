"""What pages and routes allow and say in each state of a competition."""

import pytest
from django.test import Client

from leaderboard.accounts.services import make_token
from leaderboard.atlases.models import Atlas
from leaderboard.services import moderation, reveal, roster, submissions, teams
from tests.leaderboard.services.test_admission import refusal
from tests.support import confirm, press, press_on, soup, words

HOME = "/atlases/suite/"


def bearer(user):
    return Client(headers={"Authorization": f"Bearer {make_token(user, 'a test')}"})


def test_nothing_is_withdrawn_from_an_archived_atlas(atlas, upload, settle, as_user, owner):
    submission = settle(upload(atlas)).submission
    old_tab = as_user(owner).get(address := f"{submission.get_absolute_url()}withdraw/")
    Atlas.objects.update(archived=True)
    assert "it is archived now" in words(press_on(old_tab, "Withdraw it"), ".notice")[0]
    assert not soup(as_user(owner).get(address)).select("main button")
    assert bearer(owner).delete(f"/api/v1/submissions/{submission.pk}").json()["code"] == "archived"
    assert words(as_user(None).get(HOME), "#board")


def test_joining_a_team_says_that_picks_are_lost(make_atlas, upload, settle, as_user, owner, mate):
    atlas = make_atlas(team_size=2, private_share=0.5)
    moderation.pick(settle(upload(atlas)).submission, owner, picked=True)
    teams.create(atlas, mate, "Us")
    teams.invite(atlas, mate, "owner")
    asked = press(as_user(owner), f"{HOME}mine/", "Join")
    assert "You lose your 1 pick" in words(asked, "#confirm")[0]
    assert atlas.submissions.get().picked
    confirm(asked)
    assert (atlas.submissions.get().picked, atlas.teams.get().members.count()) == (False, 2)


def test_a_team_is_offered_only_what_it_can_do(make_atlas, upload, as_user, owner, mate):
    def offered():
        return words(as_user(owner).get(f"{HOME}mine/"), "#team button, #team .hint")

    teams.create(atlas := make_atlas(team_size=2), owner, "Us")
    assert offered() == ["Leave", "Invite"]
    teams.invite(atlas, owner, "mate")
    teams.answer(atlas, mate, "Us", accept=True)
    assert offered() == ["Leave", "The team is full."]
    upload(atlas, owner=mate)
    assert offered() == ["The team is full."]


def test_an_extension_shows_on_the_home_page_and_in_the_api(
    make_atlas, clock, as_user, owner, rival, superuser
):
    until, atlas = clock("03-05 12:00"), make_atlas(closes_at=clock("03-01 12:00"))
    roster.extend(atlas, "owner", until, superuser)
    clock("03-02 12:00")
    [ours], [theirs] = (words(as_user(user).get("/"), ".card") for user in (owner, rival))
    assert ("closes 5 March 2031, 12:00 UTC, for you" in ours, ours.endswith("Submit")) == (True, True)
    assert ("closed 1 March" in theirs, theirs.endswith("Submit")) == (True, False)
    states = [bearer(user).get("/api/v1/atlases/suite").json()["state"] for user in (owner, rival)]
    assert states == ["open", "closed"]


def test_the_quota_starts_again_at_midnight_but_not_after_closing(make_atlas, upload, clock, as_user, owner):
    atlas = make_atlas(closes_at=clock("03-02 18:00"), daily_quota=1, time_zone="UTC-3")
    clock("03-02 02:58")
    upload(atlas)
    clock("03-02 02:59:50")
    assert "from 2 March 2031, 00:00 UTC-3 (03:00 UTC)" in str(refusal(upload, atlas))
    clock("03-02 03:00")
    upload(atlas)
    assert str(refusal(upload, atlas)).endswith("None are left before the deadline.")
    assert words(as_user(owner).get(f"{HOME}mine/"), "#quota") == ["No attempts are left."]


def test_a_cancelled_run_says_who_is_the_cause(atlas, upload, owner, superuser):
    submissions.cancel([run := upload(atlas)], superuser)
    message = bearer(owner).get(f"/api/v1/submissions/{run.submission_id}").json()["message"]
    assert message.startswith("An organiser cancelled this run. It costs no attempt.")


def test_an_organiser_sees_picks_and_what_counted(make_atlas, upload, settle, as_user, owner, superuser):
    atlas = make_atlas(private_share=0.5)
    settle(upload(atlas, name="best"))
    moderation.pick(settle(upload(atlas, name="chosen"), 4, 4).submission, owner, picked=True)
    assert words(as_user(superuser).get(f"{HOME}manage/uploads/"), "tbody .name") == [
        "chosen owner picked on the final board",
        "best owner on the public board",
    ]
    assert not [each for each in words(as_user(owner).get(f"{HOME}mine/"), ".counted") if "final" in each]


@pytest.mark.parametrize("state", ["revealed", "archived"])
def test_a_final_board_changes_only_when_an_organiser_confirms(
    atlas, upload, settle, as_user, superuser, state
):
    address = f"{settle(upload(atlas)).submission.get_absolute_url()}moderate/"
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    Atlas.objects.update(archived=state == "archived")
    asked = press(as_user(superuser), address, "Disqualify", reason="Copied.")
    assert f"This atlas is {state}, and its published board will change." in words(asked, "#confirm")[0]
    assert words(as_user(None).get(HOME), "#board")
    confirm(asked)
    assert not words(as_user(None).get(HOME), "#board")


def test_ranking_an_unscored_baseline_after_the_reveal_asks_first(atlas, upload, as_user, superuser):
    address = f"{upload(atlas, owner=superuser, baseline=True).submission.get_absolute_url()}moderate/"
    reveal.ask_for_reveal(atlas, superuser)
    asked = press(as_user(superuser), address, "Rank it again")
    assert "can change the published board later" in words(asked, "#confirm")[0]


def test_a_token_shows_its_prefix_and_last_use_and_revoking_asks_first(as_user, owner, clock):
    clock("03-01 12:00")
    secret, client = make_token(owner, "laptop"), as_user(owner)
    assert f"{secret[:12]}… made 2031-03-01, no use recorded" in words(client.get("/accounts/"))[0]
    Client().get("/api/v1/atlases", headers={"Authorization": f"Bearer {secret}"})
    assert "last used 2031-03-01 12:00 UTC" in words(client.get("/accounts/"))[0]
    asked = press(client, "/accounts/", "Revoke laptop")
    assert owner.tokens.exists()
    confirm(asked)
    assert not owner.tokens.exists()
