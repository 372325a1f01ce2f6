from datetime import UTC, datetime

import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.boards.models import Standing
from tests.support import SUITE, indexed, soup, words

BOARD, HEAT_MAP = "/atlases/suite/", "/atlases/suite/heatmap/"


@pytest.fixture
def listed(client):
    def listed(query=""):
        response = client.get(BOARD + query)
        return list(
            zip(map(int, words(response, "#board .rank")), words(response, "#board bdi"), strict=True)
        )

    return listed


def test_equal_entries_share_a_rank_and_the_earlier_upload_comes_first(atlas, upload, settle, listed):
    a, b, c, d = (upload(atlas, name=name) for name in "ABCD")
    settle(c, missed=2), settle(b, missed=1), settle(a, missed=1)
    assert listed() == [(1, "A"), (1, "B"), (3, "C")]
    settle(d, false_alarms=2)
    assert listed() == [(1, "A"), (1, "B"), (3, "D"), (4, "C")], "on equal scores, higher detection wins"


def test_the_board_says_who_leads_and_what_holds_them_back(atlas, upload, settle, client):
    assert "No entry is ranked yet" in words(client.get(BOARD))[0]
    settle(upload(atlas), false_alarms=1)
    assert words(client.get(BOARD), ".lead") == ["mine leads with 0.7500 , held back by precision."]


def test_ranks_use_unrounded_scores_and_the_full_value_is_there(make_atlas, upload, settle, client, listed):
    sizes = {"valid": 201, "invalid": 202}
    atlas = make_atlas({f"{label}/{n}": label for label, size in sizes.items() for n in range(size)})
    settle(upload(atlas, name="first in"), false_alarms=1)
    settle(upload(atlas, name="later"), missed=1)
    assert listed() == [(1, "later"), (2, "first in")]
    shown = soup(client.get(BOARD)).select("#board .score data")
    assert [(data.text, float(data["title"])) for data in shown] == [
        ("0.9950", 201 / 202),
        ("0.9950", 200 / 201),
    ]


def test_sorting_compares_numbers_and_keeps_each_rank(make_atlas, upload, settle, listed):
    atlas = make_atlas({f"{label}/{n}": label for label in ("valid", "invalid") for n in range(12)})
    settle(upload(atlas, name="nine"), missed=9)
    settle(upload(atlas, name="Ten"), missed=5, false_alarms=5)
    settle(upload(atlas, name="two"), false_alarms=2)
    two, ten, nine = (1, "two"), (2, "Ten"), (3, "nine")
    assert listed("?sort=wrong") == [two, nine, ten]
    assert listed("?sort=-side.precision") == [nine, two, ten]
    assert listed("?sort=name") == listed("?sort=score") == [nine, ten, two]
    assert listed("?sort=owner__password") == [two, ten, nine]


def test_a_search_finds_entries_and_owners_and_keeps_each_rank(atlas, upload, settle, listed, rival):
    settle(upload(atlas, name="Fast parser"))
    settle(upload(atlas, name="100% slow", owner=rival), missed=1)
    assert listed("?q=PARSER+fast") == [(1, "Fast parser")]
    assert listed("?q=riv") == listed("?q=%25") == [(2, "100% slow")]
    assert listed("?q=%00nobody") == []


def test_pages_carry_ranks_over_with_no_more_queries(atlas, upload, settle, listed, client, settings):
    def queries():
        caches["boards"].clear()
        with CaptureQueriesContext(connection) as captured:
            client.get(BOARD), client.get(BOARD + "?sort=name"), client.get(HEAT_MAP)
        return len(captured)

    settings.LIMITS = settings.LIMITS.but(entry_names=60)
    settle(upload(atlas, name="e1"))
    few = queries()
    for number in range(2, 54):
        settle(upload(atlas, name=f"e{number}"), missed=(number > 49) + (number > 51))
    assert listed()[-2:] == [(1, "e49"), (50, "e50")]
    assert listed("?page=2") == listed("?page=99") == [(50, "e51"), (52, "e52"), (52, "e53")]
    assert soup(client.get(BOARD + "?sort=name")).select_one("[rel=next]")["href"] == "?sort=name&page=2"
    assert queries() == few


def test_a_page_has_the_ranks_of_the_whole_board_wherever_it_starts(atlas, upload, settle, client):
    for number, missed in enumerate([1, 0, 1, 2, 1, 0, 1]):
        settle(upload(atlas, name=f"e{number}"), missed=missed)
    Standing.objects.filter(name__in=["e2", "e4"]).update(uploaded_at=datetime(2020, 1, 1, tzinfo=UTC))
    whole = [(1, "e1"), (1, "e5"), (3, "e2"), (3, "e4"), (3, "e0"), (3, "e6"), (7, "e3")]
    for offset in range(8):
        items = client.get("/api/v1/atlases/suite/board", {"offset": offset}).json()["items"]
        assert [(item["rank"], item["name"]) for item in items] == whole[offset:]


def test_each_track_has_its_own_board(make_atlas, upload, settle, listed, client):
    atlas = make_atlas(indexed({"id": "a", "valid": True, "anchor": "x"}, {"id": "b", "valid": False}))
    settle(upload(atlas, name="plain"))
    settle(upload(atlas, name="with anchor", track="anchored"))
    assert (listed(), listed("?track=anchored")) == ([(1, "plain")], [(1, "with anchor")])
    assert words(client.get(BOARD), "[aria-label=Tracks] a") == ["Artifact only", "Anchored"]
    assert client.get(BOARD + "?track=other").status_code == 404


def test_the_heat_map_shows_who_misses_what_and_what_nobody_catches(atlas, upload, settle, client):
    settle(upload(atlas, name="some"), missed=2)
    settle(upload(atlas, name="rejects all"), false_alarms=4)
    page = client.get(HEAT_MAP)
    assert words(page, "#heat thead span") == ["(no defect) precision", "loud detection", "quiet detection"]
    assert words(page, "#heat tbody .cell") == ["4/4", "1/3", "1/1", "0/4", "3/3", "1/1"]
    assert (words(page, "#heat tfoot .cell"), words(page, "#uncaught h3")) == (["n/a", "0", "1"], ["loud"])
    link = soup(page).select("#heat .cell a")[1]["href"]
    assert words(client.get(link), "#cases .case > summary") == [
        "missed invalid/loud/1",
        "missed invalid/loud/2",
    ]

    settle(upload(atlas, name="some"))
    page = client.get(HEAT_MAP)
    assert (words(page, "#heat tfoot .cell"), words(page, "#uncaught h3")) == (["n/a", "1", "1"], [])


def test_a_defect_with_no_cases_is_na_and_last_in_either_direction(make_atlas, upload, settle, client):
    cases = [
        {"id": name, "defect": name, "valid": name == "a-none"} for name in ("a-none", "b-hard", "c-easy")
    ]
    address = settle(upload(make_atlas(indexed(*cases))), missed=1).submission.get_absolute_url()
    for sort, order in (("side.detection", ["b-hard", "c-easy"]), ("-side.detection", ["c-easy", "b-hard"])):
        page = client.get(address, {"sort": sort})
        assert words(page, "#breakdown tbody bdi") == [*order, "a-none"]
        assert words(page, "#breakdown tbody tr:last-child td")[1] == "n/a"
    assert words(client.get(HEAT_MAP), "#heat thead a") == [
        "b-hard detection",
        "c-easy detection",
        "a-none precision",
    ]
    assert words(client.get(HEAT_MAP), "#heat tbody .cell") == ["0/1", "1/1", "1/1"]
    assert words(client.get(HEAT_MAP), "#uncaught h3") == ["b-hard"]


def test_the_home_page_lists_live_atlases_with_their_leaders(make_atlas, upload, settle, client):
    assert "There is no atlas yet" in words(client.get("/"))[0]
    settle(upload(make_atlas(SUITE, visibility="open")), missed=1)
    assert words(client.get("/"), ".card .facts, .podium") == [
        "Verifiers 8 cases 1 entry open book",
        "1 mine 0.7500",
    ]


def test_a_kind_that_is_gone_does_not_take_the_home_page_with_it(atlas, client):
    type(atlas).objects.update(kind_name="gone")
    assert "gone, which this site cannot load" in words(client.get("/"), ".card")[0]
