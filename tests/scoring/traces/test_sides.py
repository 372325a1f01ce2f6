import pytest

from scoring.traces import load_geometry_truth, score_trace
from scoring.traces.metrics.sides import SIDES, least_totals, tallies
from tests.scoring.traces.documents import GONE, base, base_with, changed, fallback, score
from tests.scoring.traces.test_metrics import CASES, SAMPLES

TOTALS = {"floor": 15, "edges": 42, "doors": 4, "areas": 4, "links": 5, "verdicts": 5}


def test_the_least_totals_are_the_keys_own():
    assert least_totals(score(base(), base()).after) == TOTALS
    assert tuple(TOTALS) == SIDES


@pytest.mark.parametrize(
    ("case", "imperfect"),
    [
        ("base", {}),
        ("S2", {"doors": (3, 5)}),
        ("S9", {"links": (4, 6)}),
        ("S12", {"floor": (14, 15), "edges": (38, 42), "areas": (3, 4), "links": (4, 5), "verdicts": (4, 5)}),
        ("S16", {"floor": (14, 15), "edges": (40, 42)}),
        ("S21", {"areas": (3.75, 5)}),
        ("S22", {"floor": (14, 15), "edges": (38, 42), "areas": (3, 4), "links": (3, 7)}),
        ("S23", {side: (0, total) for side, total in TOTALS.items()} | {"verdicts": (3, 5)}),
        ("S24", {side: (0, total) for side, total in TOTALS.items()}),
    ],
)
def test_a_trace_cannot_shrink_its_totals(case, imperfect):
    found = tallies(score(CASES[case][0], base()).after, TOTALS)
    assert found == {side: (total, total) for side, total in TOTALS.items()} | imperfect


def test_floor_that_the_key_lacks_adds_to_the_total():
    key = CASES["S16"][0]
    assert tallies(score(base(), key).after, least_totals(score(key, key).after))["floor"] == (14, 15)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_key_scores_one(reference_maps, name):
    key = load_geometry_truth(reference_maps / f"{name}.json")
    own = score_trace(key, key).after
    assert {tally.value for tally in tallies(own, least_totals(own)).values() if tally.total} == {1}


def test_a_level_that_was_given_up_is_compared_again_once_it_is_dropped():
    """Its panel then counts, as it would have all along. The totals stay the key's."""
    least = least_totals(score(base(), base()).after)
    given_up = base_with({"dungeons[0].levels[1]": fallback(2), "dungeons[0].levels[0].transitions": []})
    dropped = changed(given_up, {"dungeons[0].levels[1]": GONE})
    floors = [tallies(score(trace, base()).after, least)["floor"] for trace in (given_up, dropped)]
    assert floors == [(14, 15), (15, 15)]


def test_a_key_with_an_area_that_no_panel_covers_falls_short_of_itself():
    key = base_with({"dungeons[0].levels[0].panels[1].origin": [0, 0]})
    own = score(key, key).after
    sides = tallies(own, least_totals(own))
    assert (sides["areas"], sides["links"], sides["floor"]) == ((3, 4), (3, 7), (15, 15))
