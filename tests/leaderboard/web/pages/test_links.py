"""A link keeps the track and the pool, and drops what was chosen within a choice that it changes."""

from urllib.parse import urljoin

import pytest

from leaderboard.services import reveal
from tests.support import indexed, soup, words

BOARD = "/atlases/suite/"


@pytest.fixture
def atlas(make_atlas):
    cases = [
        {"id": f"c{n}", "valid": n % 2 == 0, "anchor": "x", "text": f"case {n}", "family": "ab"[n % 2]}
        | {"visibility": "private" if n > 7 else "open"}
        for n in range(10)
    ]
    return make_atlas(indexed(*cases))


def click(page, selector, text):
    [link] = [each for each in soup(page).select(selector) if text in each.text]
    return page.client.get(urljoin(page.wsgi_request.path, link["href"]))


def test_another_track_has_its_own_list_when_only_one_entry_was_chosen(atlas, upload, settle, client):
    one = settle(upload(atlas, name="one"), missed=1)
    settle(upload(atlas, name="other", track="anchored"), missed=2)
    page = client.get(f"{BOARD}cases/", {"filter": "only", "submission": one.submission_id, "q": "c"})
    assert len(words(page, "#cases tbody th")) == 1
    page = click(page, "[aria-label=Tracks] a", "Anchored")
    assert page.wsgi_request.GET.dict() == {"track": "anchored", "q": "c"}
    assert (words(page, "#cases thead bdi"), len(words(page, "#cases tbody th"))) == (["owner"], 8)


def test_the_way_round_an_entrys_pages_stays_on_its_track_and_pool(atlas, upload, settle, client, superuser):
    settle(upload(atlas, track="anchored"), missed=1)
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    page = client.get(BOARD, chosen := {"track": "anchored", "pool": "public"})
    for selector, text in (
        (".tabs a", "Plots"),
        ("#sides li a", "owner"),
        (".actions a", "History"),
        (".facts a", "alone"),
        ("#cases tbody a", "c1"),
        ("#verdicts a", "Details"),
        (".crumb a", "The suite"),
    ):
        page = click(page, selector, text)
    assert page.wsgi_request.GET.dict() == chosen


def test_the_cases_in_a_history_lead_to_that_submissions_own_results(atlas, upload, settle, client):
    for missed in (0, 1, 0):
        last = settle(upload(atlas), missed=missed)
    links = soup(client.get(f"/submissions/{last.submission_id}/history/")).select("#history small a")
    assert [words(client.get(link["href"]), ".facts .chip") for link in links] == [["caught"], ["missed"]]


@pytest.mark.parametrize(
    ("missed", "lead", "weakest"),
    [
        (0, "with 0.5000 .", []),
        (1, "with 0.5000 , and here is weakest on detection.", ["weakest 0.7500"]),
        (3, "with 0.2500 , held back by detection.", ["weakest 0.2500"]),
    ],
)
def test_a_narrowed_board_blames_a_side_of_its_group(atlas, upload, settle, client, missed, lead, weakest):
    settle(upload(atlas), missed=missed, false_alarms=2)
    page = client.get(BOARD, {"by": "family", "group": "b"})
    assert words(page, ".lead") == [f"owner leads on this group {lead}"]
    assert words(page, "#board .weakest") == weakest
