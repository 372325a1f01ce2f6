"""A visitor's board page is drawn once, and again after any change that it shows."""

import re
from datetime import timedelta

import pytest
from django.contrib.messages import INFO
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.cache import caches
from django.db import connection
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from leaderboard.atlases.models import Atlas, Team
from leaderboard.services import moderation, teams
from leaderboard.submissions.models import Run
from tests.support import SUITE, words

BOARD = "/atlases/suite/"


def tables_read(address):
    with CaptureQueriesContext(connection) as queries:
        assert Client().get(address).status_code == 200
    return {name for query in queries for name in re.findall(r'(?:FROM|JOIN) "(\w+)"', query["sql"])}


def test_every_change_shows_at_once(
    atlas, upload, settle, client, owner, rival, superuser, add_version, time_machine
):
    closes_at, row = timezone.now() + timedelta(days=1), Atlas.objects.filter(pk=atlas.pk)
    first, second = upload(atlas), upload(atlas, owner=rival, name="theirs")

    def rename(thing, field):
        setattr(thing, field, "renamed")
        thing.save()

    changes = {
        "a score": lambda: settle(first, missed=1),
        "another score": lambda: settle(second),
        "a username": lambda: rename(rival, "username"),
        "a withdrawal": lambda: moderation.withdraw(second.submission, rival),
        "a new version": lambda: add_version(atlas, SUITE | {"valid/plain/new.txt": "good, and new"}),
        "the rescoring": lambda: [settle(run) for run in Run.objects.unfinished()],
        "a setting": lambda: row.update(team_size=2, closes_at=closes_at),
        "a team": lambda: teams.create(row.get(), owner, "Owls"),
        "a team's name": lambda: rename(Team.objects.get(), "name"),
        "a disqualification": lambda: moderation.disqualify(first.submission, superuser, "Copied."),
        "the deadline": lambda: time_machine.move_to(closes_at + timedelta(seconds=1)),
    }
    for name, change in changes.items():
        before = client.get(BOARD).content
        change()
        after = client.get(BOARD).content
        caches["boards"].clear()
        assert after == client.get(BOARD).content, name
        assert after != before or name == "a new version", name
    row.update(invitation_only=True)
    assert client.get(BOARD).status_code == 404


def test_a_page_reads_only_tables_whose_changes_the_cache_notices(atlas, upload, settle):
    """A page that reads another table needs `ChangeMarker.replace` wherever that table is written."""
    settle(upload(atlas))
    narrowed = f"{BOARD}?by=family&group=plain"
    in_the_key = {"atlases_atlas", "atlases_atlasversion", "boards_changemarker"}
    marked = {"boards_standing", "accounts_user", "atlases_team"}
    written_with_a_run = {"submissions_breakdown", "submissions_grouplist"}
    assert tables_read(BOARD) | tables_read(narrowed) == in_the_key | marked | written_with_a_run
    assert tables_read(BOARD) | tables_read(narrowed) == in_the_key


@pytest.mark.parametrize("visitor_first", [True, False])
def test_a_users_page_and_a_visitors_are_never_swapped(atlas, client, as_user, superuser, visitor_first):
    readers = [(client, False), (as_user(superuser), True)]
    for reader, manages in readers if visitor_first else reversed(readers):
        assert ("Manage" in words(reader.get(BOARD), ".tabs a")) == manages


def test_a_message_is_shown_to_its_visitor_alone(atlas, client):
    client.get(BOARD)
    told, storage = Client(), CookieStorage(RequestFactory().get("/"))
    storage.add(INFO, "For you.")
    storage.update(response := HttpResponse())
    told.cookies = response.cookies
    assert words(told.get(BOARD), "[role=status]") == ["For you."]
    assert words(client.get(BOARD), "[role=status]") == []
