import json

import pytest

from scoring.core.cases import CaseMetadata, Judgement, Pool, Tally
from scoring.core.columns import Categorical
from scoring.core.totals import Judged
from scoring.evaluation.comparison import Change, compare
from scoring.evaluation.results import outcomes_of


def compared(rows, pool=Pool.PUBLIC, facet="defect"):
    """A row is a case's profile, with its tallies before and after."""
    metadata, *runs = zip(*rows, strict=True)
    before, after = (
        outcomes_of(
            Judgement("", all(r == t for r, t in sides.values()), {k: Tally(*v) for k, v in sides.items()})
            for sides in run
        )
        for run in runs
    )
    return compare(Categorical.of(metadata, json.dumps), before, after, pool, facet)


def plain(before, after, defect="loud", visibility=None):
    return CaseMetadata({"a": 1}, {"defect": defect}, visibility), {"a": (before, 1)}, {"a": (after, 1)}


def test_fixed_and_broken_cases_are_listed_and_counted_by_group():
    rows = [plain(0, 1), plain(1, 1), plain(1, 0, "quiet"), plain(0, 0), plain(0, 1), plain(1, 0)]
    found = compared(rows)
    assert found.changes == {0: "fixed", 2: "broken", 4: "fixed", 5: "broken"}
    assert found.by_group == {"loud": {"fixed": 2, "broken": 1}, "quiet": {"broken": 1}}
    assert found.chance == 1
    assert compared(rows, facet="other").by_group == {"": {"fixed": 2, "broken": 2}}


def test_nothing_of_one_pool_shows_in_the_other():
    public, private = [plain(0, 1), plain(1, 1)], [plain(1, 0, "secret", "private")] * 12
    assert compared(public + private) == compared(public)
    final = compared(public + private, Pool.PRIVATE)
    assert (list(final.changes), list(final.by_group)) == (list(range(2, 14)), ["secret"])
    assert final.chance < 0.01


def test_a_pool_with_no_cases_shows_no_difference():
    found = compared([plain(0, 1)], Pool.PRIVATE)
    assert (found.changes, found.by_group, found.chance) == ({}, {}, 1)


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ({"a": (2, 10)}, {"a": (9, 10)}, Change.BETTER),
        ({"a": (9, 10)}, {"a": (9, 12)}, Change.WORSE),
        ({"a": (9, 10)}, {"a": (9, 10), "b": (0, 3)}, Change.WORSE),
        ({"a": (9, 10), "b": (0, 3)}, {"a": (9, 10)}, Change.BETTER),
        ({"a": (1, 10), "b": (7, 10)}, {"a": (2, 10), "b": (6, 10)}, None),
    ],
)
def test_a_case_that_is_wrong_both_times_can_still_move(before, after, change):
    rest = CaseMetadata({"b": 1}, {}), {"b": (1, 1)}, {"b": (1, 1)}
    assert compared([(CaseMetadata({"a": 10}, {}), before, after), rest]).changes.get(0) == change


def test_a_case_is_tallied_only_on_its_own_sides(monkeypatch):
    rows = [
        (CaseMetadata({side: 1}, {}), {side: (before, 1)}, {side: (1, 1)})
        for side in map(str, range(100))
        for before in (0, 0, 1)
    ]
    tallied, tally = [], Judged.tally
    monkeypatch.setattr(Judged, "tally", lambda each, side: tallied.append(side) or tally(each, side))
    assert len(compared(rows).changes) == 200
    assert len(tallied) <= 2 * len(rows)
