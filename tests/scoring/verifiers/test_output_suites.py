"""Atlases that have no invalid case, and families as sides."""

import pytest

from scoring.core.errors import InputError
from tests.support import PERFECT, SUITE

RECIPE = 'files = "{family}/*.in"\ndefault_label = "valid"\noutput_file = "{folder}/{stem}.out"\n'
DOUBLES = {
    f"{family}/{n}.{end}": f"{n * times}\n"
    for family, numbers in {"small": (1, 2, 3), "precision": (40, 50, 60, 70)}.items()
    for n in numbers
    for end, times in (("in", 1), ("out", 2))
}
DOUBLER = """
import sys
n = int(open(sys.argv[1]).read())
print(0 if n == 50 else 2 * n)
sys.exit(n == 60)
"""


def test_the_score_is_the_share_of_right_outputs(run, load):
    scored = run(DOUBLER, "a.py", atlas=load(DOUBLES, recipe=RECIPE))
    assert (scored.report["score"], list(scored.report["sides"])) == (5 / 7, ["output"])
    verdicts = [scored.verdicts[f"precision/{n}"] for n in (40, 50, 60)]
    assert verdicts == ["right_output", "wrong_output", "failed"]
    assert scored.report["metrics"] == {"crashed": 1, "timed_out": 0, "wrong_output": 1}


@pytest.mark.parametrize(
    "how", [{"rules": {"sides": "family"}}, {"recipe": RECIPE + 'rules.sides = "family"'}]
)
def test_families_as_sides(run, load, how):
    atlas = load(DOUBLES, **{"recipe": RECIPE} | how)
    summary, report, *_ = run(DOUBLER, "a.py", atlas=atlas)
    sides = {name: (side["right"], side["total"]) for name, side in report["sides"].items()}
    assert sides == {"small": (3, 3), "precision (family)": (2, 4)}
    assert (report["score"], summary.tiebreak) == (0.5, 5 / 7)
    assert atlas.outline.digest == load(DOUBLES, recipe=RECIPE).outline.digest


def test_beside_invalid_cases_families_are_further_sides(run, load):
    atlas = load(SUITE, rules={"sides": "family"})
    assert atlas.outline.side_names[:2] == ["detection", "precision"] != atlas.outline.side_names
    assert run(PERFECT, "a.py", atlas=atlas).report["score"] == 1
    assert run("def verify(path): return True", "a.py", atlas=atlas).report["score"] == 0


@pytest.mark.parametrize(
    ("recipe", "rules", "message"),
    [
        (RECIPE, {"output": "none"}, "any program would score 1"),
        (RECIPE.partition("output_file")[0], {}, "no invalid case.*or else expected outputs"),
        (RECIPE.replace("{family}", "*"), {"sides": "family"}, "needs families"),
    ],
)
def test_what_is_refused(load, recipe, rules, message):
    with pytest.raises(InputError, match=message):
        load(DOUBLES, recipe=recipe, rules=rules)
