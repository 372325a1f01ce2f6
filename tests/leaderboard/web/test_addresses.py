"""People who are known by their email address, which nobody else may learn."""

import pytest
from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.accounts.services import issue_token
from leaderboard.atlases.models import Atlas
from leaderboard.challenges import reviewing, sending
from leaderboard.services import teams, versions
from scoring.atlas.challenges.cases import NewCase
from scoring.core.errors import InputError
from tests.leaderboard.services.test_admission import team_up
from tests.leaderboard.walking import everything_seen
from tests.leaderboard.web.test_people import load
from tests.support import press, words

ADDRESS, PASSWORD = "ada.lane@school.example", "a long way round"


def sign_up(name):
    form = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return Client().post("/accounts/signup/", form)


def signs_in(name, password=PASSWORD):
    return Client().post("/accounts/login/", {"login": name, "password": password}).status_code == 302


def test_no_route_shows_an_address_to_anyone_but_its_holder_and_organisers(
    atlas, upload, settle, as_user, organiser, mate
):
    atlas.organisers.add(organiser)
    load(as_user(organiser), f"email\n{ADDRESS}\n")
    sign_up("bo.moor@home.example")
    ada, bo = User.objects.exclude(address="").order_by("pk")
    Atlas.objects.update(team_size=2)
    team_up(atlas, mate, ada)
    settle(upload(atlas, owner=ada)), settle(upload(atlas, owner=bo))
    seen = everything_seen(as_user(mate))
    assert [text in seen for text in (ada.username, bo.username)] == [True, True]
    assert [text for text in ("ada.lane", "school.example", "bo.moor", "home.example") if text in seen] == []
    marks = as_user(organiser).get("/api/v1/atlases/suite/people.csv").getvalue().decode()
    assert any(line.startswith(ADDRESS) and line.endswith(ada.username) for line in marks.splitlines())
    with pytest.raises(InputError, match="Give the username that boards show"):
        teams.invite(atlas, mate, "bo.moor@home.example")


def test_a_stored_version_that_names_a_finder_by_address_does_not_show_it(
    make_atlas, upload, settle, worker, owner, superuser, client
):
    reviewing.set_challenges(atlas := make_atlas(visibility="open"), superuser, on=True)
    case = NewCase(type=sending.case_types(atlas.version)[0], content=b"bad and new")
    challenge = sending.send_challenge(atlas, owner, case, valid=False, why="It is bad.")
    atlas.challenges.update(finder_name=ADDRESS)
    draft = reviewing.decide(challenge, superuser, valid=False, reason="", seen=challenge.decision)
    worker.work()
    versions.publish(draft)
    atlas.challenges.update(finder_name="owner")
    atlas.refresh_from_db()
    settle(upload(atlas), missed=5)
    with atlas.version.open_pack() as pack:
        assert ADDRESS in pack.case("invalid/challenges/1").notes.values()
    seen = everything_seen(client, [{"id": "invalid/challenges/1"}, {"group": "challenges"}])
    assert ("<dd>an entrant</dd>" in seen, ADDRESS in seen) == (True, False)


def test_an_address_signs_in_and_shares_its_usernames_limit_on_guesses():
    assert (sign_up(ADDRESS).status_code, sign_up(ADDRESS.upper()).status_code) == (302, 200)
    username = User.objects.get().username
    assert (signs_in(ADDRESS.upper()), signs_in(username)) == (True, True)
    assert not any(signs_in(username, "a guess") for _ in range(5))
    assert not signs_in(ADDRESS)


def test_they_can_choose_the_name_that_boards_show(atlas, upload, settle, as_user, rival, client):
    settle(upload(atlas, owner=(ada := User.objects.create_user(ADDRESS))))
    assert ada.username in client.get(atlas.get_absolute_url()).text
    for name, problem in (("RIVAL", "already exists"), ("ada@home.example", "cannot be an email address")):
        assert problem in words(press(as_user(ada), "/accounts/", "Change it", username=name), ".error")[0]
    for _ in range(2):
        assert press(as_user(ada), "/accounts/", "Change it", username="countess").status_code == 200
    assert "countess" in client.get(atlas.get_absolute_url()).text


def test_a_token_for_an_admin_promotes_nobody_who_signed_up_under_that_name():
    sign_up("admin")
    with pytest.raises(InputError, match="anyone may have signed up"):
        issue_token("admin", admin=True)
    assert not User.objects.get().is_superuser


@pytest.mark.parametrize(
    ("file_name", "name"),
    [
        ("ann.lee@school.example.py", "unnamed"),
        ("try 2 ann@school.example.py", "try 2"),
        ("pass@3.py", "pass@3"),
    ],
)
def test_an_entry_is_not_named_after_an_address_in_its_files_name(atlas, upload, file_name, name):
    assert upload(atlas, file_name=file_name, name="").submission.name == name
