import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.cases import CaseMetadata, Judgement, Tally
from scoring.core.display import figure, natural, printable
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.totals import Judged, add_up, break_down
from scoring.evaluation.comparison import RankKey, ranks


def judged(least, tallies, **groups):
    return Judged(
        CaseMetadata(least, groups), Judgement("verdict", True, {k: Tally(*v) for k, v in tallies.items()})
    )


def test_the_score_is_the_lowest_side():
    totals = add_up([judged({"a": 1}, {"a": (1, 1)}), judged({"b": 4}, {"b": (3, 4)})])
    assert (totals.score, totals.weakest) == (0.75, ["b"])


def test_a_judgement_can_neither_drop_a_side_nor_shrink_its_total():
    totals = add_up([judged({"a": 10, "b": 5}, {"a": (2, 2)})])
    assert totals.sides == {"a": (2, 10), "b": (0, 5)}


def test_a_judgement_may_grow_a_total_but_not_invent_a_side():
    false_claim = judged({"optimal": 1}, {"optimal": (0, 1), "f1": (0, 1)})
    assert add_up([false_claim]).sides == {"optimal": (0, 1)}
    assert add_up([false_claim, judged({"f1": 1}, {"f1": (2, 2)})]).sides["f1"] == (2, 3)


@pytest.mark.parametrize("tally", [(math.nan, 1), (1, math.nan), (math.inf, math.inf), (2, 1), (-1, 1)])
def test_a_tally_that_is_no_share_is_refused(tally):
    with pytest.raises(InputError, match="no usable number for a"):
        add_up([judged({"a": 1}, {"a": tally})])


@given(st.lists(st.floats(0, 1), min_size=1), st.randoms())
def test_the_order_of_fractional_tallies_cannot_matter(shares, rng):
    pairs = [judged({"a": 1}, {"a": (share, 1)}) for share in shares]
    assert add_up(pairs) == add_up(rng.sample(pairs, len(pairs)))


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 7)), min_size=1))
def test_cases_that_are_counted_together_add_up_as_they_do_one_by_one(shares):
    together = add_up([judged({"a": 1}, {"a": (share, 1)})._replace(times=times) for share, times in shares])
    each = [share for share, times in shares for _ in range(times)]
    assert together == add_up([judged({"a": 1}, {"a": (share, 1)}) for share in each])
    assert together.sides["a"] == (math.fsum(each), len(each))


def test_names_sort_by_the_numbers_in_them():
    assert sorted(["10 by 10", "b", "9 by 9", "A2", "a10"], key=natural) == [
        "9 by 9",
        "10 by 10",
        "A2",
        "a10",
        "b",
    ]


def test_a_group_has_only_the_sides_of_its_own_cases():
    pairs = [judged({"a": 1}, {"a": (1, 1)}, size="small"), judged({"b": 1}, {"b": (0, 1)}, size="big")]
    small = break_down(pairs)["size"]["small"]
    assert (small.share("a").value, small.share("b").value) == (1, None)


def test_cases_with_no_group_are_not_lost_from_a_breakdown():
    groups = break_down([judged({"a": 1}, {}, size="small"), judged({"a": 1}, {})])["size"]
    assert {name: totals.cases for name, totals in groups.items()} == {"small": 1, "": 1}


def test_equal_entries_share_a_rank_even_across_pages():
    keys = [RankKey(0.9, 1), RankKey(0.9, 1), RankKey(0.9, 0.9), RankKey(0.1, 1)]
    assert ranks(keys) == [1, 1, 3, 4]
    assert ranks(keys, first_rank=49, offset=50) == [49, 49, 53, 54]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (208 / 210, "0.9905"),
        (1, "1.0000"),
        (0.99999, "0.9999"),
        (1e-9, "0.0001"),
        (0, "0.0000"),
        (None, "n/a"),
    ],
)
def test_only_a_perfect_score_is_shown_as_perfect(value, shown):
    assert figure(value) == shown


def test_what_cannot_be_seen_is_written_as_an_escape():
    assert printable("\ufeffé\x1b[2J\u202e\t\n") == "\\ufeffé\\x1b[2J\\u202e\t\n"


def test_limits_come_from_the_environment_and_a_slip_is_named(monkeypatch):
    monkeypatch.setenv("MINRANK_LIMIT_PROGRAM_SECONDS", "2.5")
    assert Limits.from_environment().program_seconds == 2.5
    monkeypatch.setenv("MINRANK_LIMIT_SECONDS", "1")
    with pytest.raises(InputError, match="MINRANK_LIMIT_SECONDS: There is no such limit"):
        Limits.from_environment()
