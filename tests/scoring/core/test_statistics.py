from math import comb
from random import Random

import pytest

from scoring.core.cases import Tally
from scoring.core.statistics import intervals, paired_p_value
from tests.scoring.simulation import F1, Maps, Plain, alarms, coverage, judged

RIGHT, WRONG = Tally(1, 1), Tally(0, 1)


def counted(right, total, side="a", size=1):
    return [{side: (size, size)}] * right + [{side: (0, size)}] * (total - right)


def interval(cases):
    return intervals(judged(cases), ["a"]).sides["a"]


@pytest.mark.parametrize(
    ("right", "total", "expected"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson_gives_the_textbook_values(right, total, expected):
    low, high = interval(counted(right, total))
    assert (low, high) == pytest.approx(expected, abs=5e-5)
    assert interval(counted(total - right, total)) == pytest.approx((1 - high, 1 - low))


@pytest.mark.parametrize("size", [1, 2.5])
@pytest.mark.parametrize("total", [1, 8, 5000])
def test_cases_that_all_agree_reach_the_end_and_still_leave_doubt(total, size):
    perfect, hopeless = interval(counted(total, total, size=size)), interval(counted(0, total, size=size))
    assert 0 < perfect.low < 1 - 1 / (total + 1) < perfect.high == 1
    assert 0 == hopeless.low < 1 / (total + 1) < hopeless.high < 1


def test_the_bootstrap_of_equal_cases_is_the_jeffreys_interval():
    assert interval(counted(81, 263, size=2)) == pytest.approx((0.2545, 0.3656), abs=0.003)


def test_one_large_case_is_no_more_evidence_than_one_small_case():
    assert interval(counted(8, 10, size=1000)) == pytest.approx(interval(counted(8, 10, size=2)))


def test_neither_the_order_of_cases_nor_those_of_other_sides_matter():
    cases = Maps(20, (0.7,)).play(Random(0), Random(1))
    assert intervals(judged(cases), ["0"]) == intervals(judged(counted(3, 9) + cases[::-1]), ["0"])


def test_the_score_follows_the_weakest_side_and_not_the_least_certain_alone():
    found = intervals(judged(counted(450, 500, "a") + counted(8, 8, "b")), ["a", "b"])
    assert found.score == (found.sides["b"].low, found.sides["a"].high)


def test_more_sides_raise_the_top_of_the_score():
    found = intervals(judged([case for side in "abcd" for case in counted(40, 50, side)]), "abcd")
    assert found.score.low == found.sides["a"].low
    assert found.score.high > found.sides["a"].high


@pytest.mark.parametrize(
    "entry",
    [
        Plain(30, (0.8, 0.8)),
        Plain(200, (0.7, 0.9)),
        Plain(100, (0.8,) * 6),
        F1(8, 0.7, 0.01),
        F1(30, 0.7, 0.01),
        Maps(20, (0.7, 0.9)),
    ],
    ids=repr,
)
def test_intervals_hold_the_truth_about_19_times_in_20(entry):
    side, score = coverage(entry, 400)
    assert 0.92 <= side <= 0.985
    assert 0.92 <= score <= 0.985


def discordant(fixed, broken):
    pairs = {(WRONG, RIGHT): fixed, (RIGHT, WRONG): broken, (RIGHT, RIGHT): 60, (WRONG, WRONG): 30}
    return {((0, old, new),): times for (old, new), times in pairs.items() if times}


@pytest.mark.parametrize(("fixed", "broken"), [(1, 0), (6, 0), (8, 2), (3, 12), (40, 25), (7, 7)])
def test_one_plain_side_gives_mcnemars_exact_test(fixed, broken):
    changed = fixed + broken
    exact = min(1, 2 * sum(comb(changed, k) for k in range(min(fixed, broken) + 1)) / 2**changed)
    assert paired_p_value(discordant(fixed, broken)) == pytest.approx(exact, abs=0.006)
    assert paired_p_value(discordant(fixed, broken)) == paired_p_value(discordant(broken, fixed))


def test_a_gap_is_in_doubt_if_another_side_could_be_the_weakest():
    def with_perfect_side(cases):
        return paired_p_value(discordant(20, 0) | {((1, RIGHT, RIGHT),): cases})

    assert 0 < with_perfect_side(500) < 0.001
    assert with_perfect_side(2) > 0.05


def test_a_wide_gap_on_level_sides_of_a_few_maps_is_mostly_found():
    assert alarms(Maps(11, (0.6,) * 6), Maps(11, (0.9,) * 6), 60) > 0.6


def test_a_gain_on_the_stronger_side_is_no_gap():
    weakest = {((1, tally, tally),): 50 for tally in (RIGHT, WRONG)}
    assert paired_p_value(discordant(20, 0) | weakest) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Plain(100, (0.8,)),) * 2,
        (F1(30, 0.7, 0.01),) * 2,
        (Maps(11, (0.8,)),) * 2,
        (Plain(100, (0.7, 0.95)), Plain(100, (0.95, 0.7))),
        (Plain(100, (0.7,) * 4), Plain(100, (0.7, 1, 1, 1))),
        (Maps(11, (0.8,) * 6), Maps(11, (0.8, *[0.99] * 5))),
    ],
    ids=[
        "plain",
        "F1",
        "maps",
        "weak on different sides",
        "level sides against one weak side",
        "the same on maps",
    ],
)
@pytest.mark.slow
def test_equal_scores_are_seldom_told_apart(one, other):
    assert alarms(one, other, 200) <= 0.07


@pytest.mark.parametrize(
    ("one", "other"),
    [(Plain(200, (0.8, 0.95)), Plain(200, (0.9, 0.95))), (Maps(11, (0.6,)), Maps(11, (0.9,)))],
    ids=["plain", "maps"],
)
def test_a_real_gap_is_mostly_found(one, other):
    assert alarms(one, other, 60) > 0.7
