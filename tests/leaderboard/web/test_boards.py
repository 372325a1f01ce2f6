import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext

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


def test_the_address_sorts_and_searches(atlas, upload, settle, listed):
    settle(upload(atlas, name="b")), settle(upload(atlas, name="a"), missed=1)
    assert listed("?sort=name") == listed("?sort=-wrong") == [(2, "a"), (1, "b")]
    assert listed("?sort=owner__password") == [(1, "b"), (2, "a")]
    assert (listed("?q=%00A"), listed("?q=nobody")) == ([(2, "a")], [])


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


def test_the_address_chooses_a_track(make_atlas, upload, settle, listed, client):
    atlas = make_atlas(indexed({"id": "a", "valid": True, "anchor": "x"}, {"id": "b", "valid": False}))
    settle(upload(atlas, name="with anchor", track="anchored"))
    assert (listed(), listed("?track=anchored")) == ([], [(1, "with anchor")])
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
    atlas = make_atlas(SUITE, visibility="open")
    settle(upload(atlas), missed=1, false_alarms=2)
    assert words(client.get("/"), ".card .facts, .podium, .weakness") == [
        "Verifiers 8 cases 1 entry open book",
        "1 mine 0.5000",
        "The leader is held back by precision.",
    ]
    settle(upload(atlas))
    assert words(client.get("/"), ".weakness") == []


def test_a_kind_that_is_gone_does_not_take_the_home_page_with_it(atlas, client):
    type(atlas).objects.update(kind_name="gone")
    assert "gone, which this site cannot load" in words(client.get("/"), ".card")[0]
