from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
import pytest

from scoring.atlas import disclosure
from scoring.core.cases import CaseMetadata


def hidden(cases, facets="xy"):
    """A case is a word: its group in each facet, then optionally its side."""
    withheld = [
        (CaseMetadata({word[len(facets) :]: 1}, dict(zip(facets, word, strict=False))), count)
        for word, count in Counter(cases.split()).items()
    ]
    return "".join(sorted(name for _, name in disclosure.telling_groups(withheld, facets)))


@pytest.mark.parametrize(
    ("cases", "facets", "expected"),
    [
        ("", "x", ""),
        ("a a", "x", "a"),
        ("a a a b b b", "x", ""),
        ("a a a a b b b c", "x", "bc"),  # The whole less a and b would be c.
        ("a a a b c d", "x", "bcd"),
        ("ap ap ap ap aq bq bq bq", "xy", "pq"),  # a less p is one case.
        ("aS aS aS aS bS bT bT bT", "x", "ab"),  # So is the side S less a.
        ("aS aS aS bT", "x", "ab"),  # A side of one case must not be traced to it.
    ],
)
def test_a_group_is_left_out_if_it_or_a_difference_has_too_few_cases(cases, facets, expected):
    assert hidden(cases, facets) == expected


def test_no_combination_of_the_totals_that_stay_is_about_one_or_two_cases():
    rng, kept = Random(1), 0
    for _ in range(40):
        cases = ["".join(map(rng.choice, ("aabc", "ddef", "gh"))) for _ in range(rng.randint(6, 20))]
        shown = set("".join(cases)) - set(hidden(" ".join(cases), "xyz"))
        sums = np.array([[name in case for case in cases] for name in ("", *shown)], float)
        kept += len(shown)
        for pair in combinations(range(len(cases)), 2):
            assert np.linalg.matrix_rank(np.delete(sums, pair, axis=1)) == np.linalg.matrix_rank(sums)
    assert kept > 100


def test_a_case_counts_in_each_of_its_tags():
    withheld = [
        (CaseMetadata({"s": 1}, {}, None, tags), n) for tags, n in ((("a", "b"), 5), (("a",), 1), ((), 5))
    ]
    assert disclosure.telling_groups(withheld, ["tag"]) == {("tag", "b")}


def test_groups_that_are_not_examined_are_left_out(monkeypatch):
    monkeypatch.setattr(disclosure, "MOST_GROUPS", 1)
    assert hidden("a a a a b b b c c c", "x") == "bc"
