"""Asking first, and forms that were made for an earlier state."""

import pytest

from leaderboard.atlases.models import Atlas
from tests.support import confirm, press, soup, words

MANAGE = "/atlases/suite/manage/"


@pytest.fixture
def atlas(make_atlas, clock):
    closing = clock("03-02 12:00")
    clock("03-01 12:00")
    return make_atlas(results_hidden=True, closes_at=closing)


@pytest.fixture
def admin(atlas, as_user, organiser):
    atlas.organisers.add(organiser)
    return as_user(organiser)


def test_nothing_happens_until_it_is_confirmed(admin, atlas, clock):
    clock("03-03 12:00")
    events, asked = atlas.events.count(), press(admin, MANAGE, "Reveal the results")
    assert (Atlas.objects.get().state(), atlas.events.count()) == ("closed", events)
    confirm(asked)
    assert Atlas.objects.get().state() == "revealed"


def test_a_confirmation_holds_only_for_what_was_read(admin, atlas, clock):
    asked = press(admin, MANAGE, "Reveal when ready")
    Atlas.objects.update(closes_at=None)
    again = confirm(asked)
    assert "revealed at once" in words(again, "#confirm")[0]
    assert soup(again).select("#confirm .notice")
    assert Atlas.objects.get().reveal_asked_at is None


def test_a_form_made_for_an_earlier_state_is_refused(admin, atlas, clock):
    asked = press(admin, MANAGE, "Reveal when ready")
    clock("03-03 12:00")
    assert "while the atlas was open, and it is closed now" in words(confirm(asked), ".notice")[0]
    assert Atlas.objects.get().reveal_asked_at is None
