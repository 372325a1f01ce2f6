from itertools import chain, product
from types import SimpleNamespace

import pytest

from scoring.evaluation import slices
from scoring.evaluation.slices import Pace, cut


@pytest.mark.parametrize(
    ("cases", "per_case", "start", "early", "stops_at", "size"),
    [
        (36, 0.25, 0, True, None, 20),
        (400, 0.25, 0, True, 4, 20),
        (400, 0.25, 0, False, 20, 20),
        (400, 0.25, 4, False, 64, 80),
        (400, 30, 0, False, 2, 1),
    ],
    ids=["a short run", "the first slice", "a later slice", "a slow start", "slow cases"],
)
def test_when_a_slice_of_five_seconds_stops(monkeypatch, cases, per_case, start, early, stops_at, size):
    clock = SimpleNamespace()
    monkeypatch.setattr(slices, "time", clock)
    pace = Pace(SimpleNamespace(slice_seconds=5, jobs=1), cases, 0, early=early)

    def stops(done):
        clock.monotonic = lambda: start + done * per_case
        return pace.should_stop(done)

    assert (next(filter(stops, range(1, cases + 1)), None), pace.cases_in_a_slice) == (stops_at, size)


def test_cutting_keeps_every_case_once_and_in_order():
    for cases, size, jobs, most in product((0, 1, 7, 1000), (1, 5, 2000), (1, 3), (1, 2, 64)):
        found = cut(range(cases), size, jobs, most)
        assert list(chain(*found)) == list(range(cases))
        assert (len(found) <= most, all(found)) == (True, True)
