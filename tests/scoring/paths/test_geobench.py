import numpy as np
import pytest

import scoring.paths
from scoring.paths import compute

EXAMPLE = {
    "generations": ["[(0,0), (0,1), (1,1)]", "[(0,0), (1,0), (1,1)]", "[(0,0), (1,0), (1,1), (0,1)]", "(0,0"],
    "golds": [[(0, 0), (0, 1), (1, 1)], [(0, 0), (0, 1), (1, 1)], [(0, 0), (0, 1)], []],
    "obstacles": [[(1, 0)], [(1, 0)], [], []],
    "ends": [[(1, 1)], [(1, 1)], [(0, 1)], [(0, 1)]],
    "n": [2, 2, 2, 2],
}
PUBLISHED = (
    "{'compliance_ratio': 0.75, 'success_ratio': 0.6666666666666666, 'optimal_ratio': 0.3333333333333333, "
    "'feasible_ratio': 0.6666666666666666, 'distance': 0, 'unreachable_acc': 1.0}"
)


def test_the_published_example_comes_out_to_the_letter():
    assert repr(compute(**EXAMPLE)) == repr(compute(*EXAMPLE.values())) == PUBLISHED
    assert scoring.paths.__all__ == ["compute"]


def test_cells_may_be_lists_or_arrays():
    arrays = {name: [np.array(entry) for entry in EXAMPLE[name]] for name in ("golds", "obstacles")}
    ends = [[list(cell) for cell in entry] for entry in EXAMPLE["ends"]]
    assert repr(compute(np.array(EXAMPLE["generations"]), ends=ends, n=np.full(4, 2), **arrays)) == PUBLISHED


def test_the_example_scores_0_under_the_strict_rules(questions, marked):
    names = ("generated_answer", "gold_path", "obs", "end", "n")
    run = {"generations": [dict(zip(names, row, strict=True)) for row in zip(*EXAMPLE.values(), strict=True)]}
    report = marked(run, pack=questions(run))
    assert report["verdicts"] == ["optimal", "hit_obstacle", "suboptimal", "malformed"]
    assert [side["value"] for side in report["sides"].values()] == [1 / 3, 0]
    assert repr(report["metrics"]) == PUBLISHED


def test_distance_goes_round_obstacles():
    gold = [(0, 0), (1, 0), (1, 1), (1, 2), (0, 2)]
    assert compute(["[(0,0)]"], [gold], [[(0, 1)]], [[(0, 2)]], [3])["distance"] == 4


def test_no_questions_give_zeros():
    assert list(compute([], [], [], [], []).values()) == [0] * 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": [2, 2, 2]}, "n has no row 3"),
        ({"n": 2}, "n must be a list"),
        ({"n": [2, 0, 2, 2]}, "row 1 is invalid: its grid size is 0"),
        ({"n": [2, 2, 2.5, 2]}, "row 2 is invalid: its grid size holds 2.5"),
        ({"n": [2, 2, 2, 1001]}, "row 3 .* the limit of 1,000"),
        ({"ends": [[(1, 1)], [], [(0, 1)], [(0, 1)]]}, "row 1 is invalid: it has no goal"),
        ({"ends": [[(2, 1)]] * 4}, r"row 0 is invalid: its goal \(2, 1\) is off the 2 by 2 grid"),
        ({"obstacles": [[(0, 0)]] * 4}, r"row 0 is invalid: its start \(0, 0\) is an obstacle"),
        ({"obstacles": [[(0, 1, 1)]] * 4}, r"row 0 is invalid: its obstacles holds \(0, 1, 1\)"),
        ({"golds": [None] * 4}, "row 0 is invalid: its gold is None"),
    ],
)
def test_a_bad_question_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        compute(**EXAMPLE | change)
