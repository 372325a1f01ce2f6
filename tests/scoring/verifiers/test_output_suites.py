"""Atlases that have no invalid case, and families as sides."""

import json
import re

import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.registry import get_kind
from tests.in_process import minrank
from tests.in_process import run as command
from tests.support import PERFECT, SUITE, folder, write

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


def test_nothing_speaks_of_accepting_or_of_soundness(load, sandbox, tmp_path):
    suite = folder(tmp_path / "suite", DOUBLES | {"atlas.toml": RECIPE})
    html, junit = tmp_path / "report.html", tmp_path / "junit.xml"
    said = minrank("score", suite, write(tmp_path / "a.py", DOUBLER), "--html", html, "--junit", junit).stdout
    outline = load(suite).outline
    guide = get_kind("verifiers").with_rules(outline.rules).guide(outline, Limits())
    for text in (said, html.read_text().partition("<body")[2], junit.read_text(), str(guide)):
        assert "output" in text
        assert not re.findall(r"(?i)detection|sound|reject|accept(?!\")|artifact|\bvalid", text)


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("def verify(path): print(2 * int(open(path).read()))", None),
        ("def verify(path): return str(2 * len(open(path).read()))", "What it prints is compared"),
        ("print(2 * int(input()))", "It reads standard input, which is empty"),
    ],
)
def test_a_function_only_has_to_print(run, load, source, hint):
    summary = run(source, "a.py", atlas=load(DOUBLES, recipe=RECIPE)).summary
    assert (summary.totals.score, [hint in each for each in summary.hints]) == (
        (0, [True]) if hint else (1, [])
    )


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, []),
        ({"small/1.out": ""}, [("control", "warning", ["small/1"])]),
        (
            {f"precision/{n}.out": f"{n}" for n in (40, 50, 60, 70)},
            [("control", "error", [f"precision/{n}" for n in (40, 50, 60, 70)])],
        ),
        ({"small/2.in": "1\n"}, [("contradiction", "error", ["small/1", "small/2"])]),
        ({"small/2.in": "1\n", "small/2.out": "2.0"}, []),
    ],
    ids=["sound", "prints nothing", "echoes", "two outputs", "one output in two spellings"],
)
def test_the_audit(tmp_path, changes, found):
    suite = folder(tmp_path / "suite", DOUBLES | changes | {"atlas.toml": RECIPE})
    findings = json.loads(command("check", suite, "--json").stdout)["findings"]
    kept = [each for each in findings if each["code"] not in ("small_side", "duplicate")]
    assert [(each["code"], each["severity"], each["cases"]) for each in kept] == found


def test_a_case_that_moves_to_another_side_is_judged_again(load):
    recipe = RECIPE + 'id = "{stem}"\nrules.sides = "family"'
    moved = {name.replace("small/3", "precision/3"): text for name, text in DOUBLES.items()}
    with Pack(load(DOUBLES, recipe=recipe).pack) as old, Pack(load(moved, recipe=recipe).pack) as new:
        assert old.outline.digest == new.outline.digest
        assert list(get_kind("verifiers").stale_cases(None, old, new)) == ["3"]
