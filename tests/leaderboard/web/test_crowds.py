"""Many people behind one address, and pages that wait."""

import json
import re

from django.test import Client

from leaderboard.accounts.models import User
from tests.support import soup, words

PASSWORD = "a long phrase"


def sign_in(name, password, address="192.0.2.1"):
    reply = Client(REMOTE_ADDR=address).post("/accounts/login/", {"login": name, "password": password})
    return reply.status_code == 302


def test_a_class_behind_one_address_signs_up_mistypes_and_signs_in():
    names = [f"pupil{number}" for number in range(35)]
    for name in names:
        form = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
        assert Client().post("/accounts/signup/", form).status_code == 302
    assert not any(sign_in(name, "mistyped") for name in names[:12])
    assert all(sign_in(name, PASSWORD) for name in names)


def test_wrong_passwords_lock_one_account_at_every_address_for_five_minutes(clock):
    clock("03-01 12:00")
    for name in ("ann", "bob"):
        User.objects.create_user(name, password=PASSWORD)
    assert not any(sign_in("ann", "a guess", f"192.0.2.{number}") for number in range(1, 6))
    assert (sign_in("ann", PASSWORD, "192.0.2.9"), sign_in("bob", PASSWORD)) == (False, True)
    clock("03-01 12:06")
    assert sign_in("ann", PASSWORD)


def test_a_page_late_in_the_queue_asks_seldom_from_the_start(atlas, upload, client):
    runs = [upload(atlas, owner=User.objects.create_user(f"entrant{number}")) for number in range(12)]
    page = client.get(runs[-1].submission.get_absolute_url())
    assert soup(page).select_one("#result")["hx-trigger"] == "every 1200ms"


def test_a_waiting_page_asks_less_and_less_often_and_then_stops(atlas, upload, owner, as_user):
    client, address = as_user(owner), upload(atlas).submission.get_absolute_url()
    page, pauses = client.get(address), []
    while (result := soup(page).select_one("#result")).has_attr("hx-get"):
        pauses.append(int(re.fullmatch(r"every (\d+)ms", result["hx-trigger"])[1]) / 1000)
        headers = {name: str(value) for name, value in json.loads(result["hx-headers"]).items()}
        page = client.get(result["hx-get"], headers={"HX-Request": "true", **headers})
        assert len(pauses) < 200
    assert (pauses[0], pauses[-1], pauses) == (0.7, 15, sorted(pauses))
    assert 25 < sum(pauses) / 60 < 35
    assert words(page, ".muted") == ["This page has stopped updating. Reload it"]
