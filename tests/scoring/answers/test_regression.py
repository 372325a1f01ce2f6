import random
from fractions import Fraction

import numpy as np
import pytest

from scoring.core import regression
from scoring.core.cases import Pool
from scoring.evaluation.comparison import compare
from scoring.evaluation.results import Results, write_results


def table(header, *columns):
    return "\n".join(
        [f"id,{header}", *(",".join(map(str, (n, *row))) for n, row in enumerate(zip(*columns, strict=True)))]
    )


def exact_r2(actual, predicted):
    actual, predicted = (list(map(Fraction, each)) for each in (actual, predicted))
    mean = sum(actual) / len(actual)
    return float(
        1
        - sum((a - p) ** 2 for a, p in zip(actual, predicted, strict=True))
        / sum((a - mean) ** 2 for a in actual)
    )


def noisy(values, spread, seed=0):
    draw = random.Random(seed)
    return [value + draw.gauss(0, spread) for value in values]


@pytest.mark.parametrize("offset", [0, 1e12])
def test_each_pool_side_and_group_is_measured_from_its_own_mean(load, offset):
    actual = noisy([offset + 50 * (n % 2) + 9 * (n % 3) for n in range(60)], 3)
    predicted, usage = noisy(actual, 1, seed=1), ["Public", "Private"] * 30
    key = table("site,target,Usage", "abc" * 20, actual, usage)
    run = load(key).score(table("target", predicted), pool=Pool.PRIVATE)
    assert run.score == pytest.approx(exact_r2(actual[1::2], predicted[1::2]), rel=1e-13)
    by_site = {site: exact_r2(actual[at::6], predicted[at::6]) for site, at in (("a", 0), ("b", 4), ("c", 2))}
    run = load(key, sides="site").score(table("target", predicted))
    assert run.sides == pytest.approx(by_site, rel=1e-13)
    assert {name: totals.score for name, totals in run.breakdowns["site"].items()} == run.sides


def test_below_the_floor_rmse_breaks_ties(load):
    key = load(table("target", [1.5, 2.5, 3.5]))
    near, far = (key.score(table("target", [guess] * 3)).result for guess in (4.5, 9))
    assert (near.score, far.score) == (0, 0)
    assert far.tiebreak < near.tiebreak == pytest.approx(-((14 / 3) ** 0.5))


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "1e999", "no idea"])
def test_a_case_with_no_number_counts_as_the_worst_within_the_range(load, cell):
    key = load(table("target", [0.5, 2.5, 4.5, 10.5]))
    run = key.score(table("target", [0.5, cell, "$4.50", "About 10.5 kg"]))
    assert (run.metrics, run.result.totals.wrong) == ({"rmse": 4, "mae": 2}, 1)
    assert "There is no number for 1 case." in run.text()


@pytest.mark.parametrize("content", ["id;target\n0;1,250\n1;2,500", 'id,target\n0,"1,250"\n1,"2,5"'])
def test_decimal_commas_are_told_from_thousands(load, content):
    assert load(table("target", [1.25, 2.5])).score(content).score == 1
    assert load(table("target", [1250.0, 2500.0])).score('id,target\n0,"1,250"\n1,"2,500"').score == 1


def test_stored_results_give_the_same_judgements_and_a_paired_test(load, tmp_path):
    actual = noisy([0] * 3000, 10)
    key = load(table("target", actual))
    good, alike, bad = (
        key.score(table("target", noisy(actual, *each))) for each in ((4, 1), (4, 2), (4.5, 3))
    )
    write_results(tmp_path / "results", good.judgements)
    with Results(tmp_path / "results") as stored:
        assert stored[7] == good.judgements[7]
        level, ahead = (
            compare(key.pack.metadata, each.judgements.outcomes, stored.verdicts_only, Pool.PUBLIC, "")
            for each in (alike, bad)
        )
    assert ahead.chance < 0.01 < 0.05 < level.chance
    errors = [
        [abs(each.estimate.predicted - each.estimate.actual) for each in run.judgements]
        for run in (bad, good)
    ]
    assert list(ahead.changes.values()) == [
        "better" if new < old else "worse" for old, new in zip(*errors, strict=True)
    ]


@pytest.mark.parametrize(("cases", "noise"), [(15, 0.5), (200, 0.1), (200, 0.8)])
def test_the_interval_covers_the_true_value(cases, noise):
    draw, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        signal = draw.normal(0, 1, cases)
        low, high = regression.bounds(
            np.array([signal + draw.normal(0, noise, cases), signal]), (0.025, 0.975)
        )
        covered += low <= 1 / (1 + noise**2) <= high
    assert 930 <= covered <= 975
