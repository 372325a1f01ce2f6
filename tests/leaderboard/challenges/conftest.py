import pytest

from leaderboard.challenges import reviewing
from tests.support import SUITE, soup

TAB = "/atlases/suite/challenges/"


@pytest.fixture
def challenged(make_atlas, organiser):
    """Makes an open atlas that takes challenges."""

    def challenged(files=SUITE, **fields):
        atlas = make_atlas(files, **{"visibility": "open", **fields})
        atlas.organisers.add(organiser)
        reviewing.set_challenges(atlas, organiser, on=True)
        atlas.refresh_from_db()
        return atlas

    return challenged


@pytest.fixture
def send(as_user, rival):
    """Sends the form, and gives the page that it leads to."""

    def send(text="", user=rival, **fields):
        form = {"text": text, "label": "invalid", "why": "It says so.", **fields}
        return soup(as_user(user).post(TAB, form, follow=True)).main

    return send


@pytest.fixture
def review(as_user, organiser):
    """Presses a button on a challenge's page, and gives the page that it leads to."""

    def review(number, button, reason="", **fields):
        client, address = as_user(organiser), f"{TAB}{number}/"
        seen = soup(client.get(address)).select_one("[name=seen]")["value"]
        form = {"do": button, "reason": reason, "seen": seen, **fields}
        return soup(client.post(address, form, follow=True)).main

    return review
