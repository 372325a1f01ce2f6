import pytest

from scoring.atlas.pack import Pack
from scoring.evaluation.registry import get_kind
from tests.in_process import minrank
from tests.support import accepting, folder, write

KIND = get_kind("verifiers")


@pytest.mark.slow
def test_the_example_for_toml_test_is_a_decoder(run, load, reference_suites):
    atlas = load(reference_suites / "toml-test-main.zip", recipe="toml-test:1.0.0")
    with Pack(atlas.pack) as pack:
        example = KIND.with_rules(atlas.outline.rules).example(pack)
    report = run(example, "verifier.py", atlas=atlas).report
    assert (report["score"] > 0.98, report["metrics"]["wrong_output"]) == (True, 0)


@pytest.mark.parametrize(
    "name",
    [
        "commonmark-spec.json",
        "mustache-spec-master.zip",
        "jsonpath-compliance-test-suite-main.zip",
        "json-patch-tests-master.zip",
    ],
)
def test_the_example_for_a_suite_gets_some_of_it_right(run, load, reference_suites, name):
    atlas = load(reference_suites / name)
    with Pack(atlas.pack) as pack:
        example = KIND.with_rules(atlas.outline.rules).example(pack)
    scored = run({"verifier.py": example, "minrank.toml": "persistent = true"}, atlas=atlas)
    assert (0.03 < scored.report["score"] < 0.7, scored.report["metrics"]["crashed"]) == (True, 0)
    assert not scored.summary.hints


def test_an_entrant_is_told_to_print(run):
    files = {"valid/a.txt": "good", "valid/a.out": "x", "invalid/a.txt": "bad"}
    files["atlas.toml"] = 'files = "{label}/*.txt"\noutput_file = "{folder}/{stem}.out"'
    totals = run(accepting("text == 'good'"), "a.py", atlas=files).summary.totals
    [hint] = KIND.hints(totals)
    assert "print its result" in hint
    assert "--rule output=none" in hint


@pytest.mark.parametrize("ending", ["sys.exit(0)", "sys.exit(not good)", "assert good; sys.exit(0)"])
def test_a_function_that_exits_is_told_so(run, ending):
    source = f"import sys\ndef verify(path):\n    good = open(path).read().startswith('good')\n    {ending}"
    hints = " ".join(run(source, "a.py", rules={"crash_is_wrong": "unless-exception"}).summary.hints)
    assert "exited instead of returning" in hints
    assert "no return statement" not in hints


@pytest.mark.parametrize("stray", [{}, {"invalid/NOTES.md": "notes"}])
def test_a_program_that_accepts_nothing_is_told_of_dropped_extensions(run, stray):
    files = {f"{label}/{n}.txt": f"{label} {n}" for label in ("valid", "invalid") for n in range(3)}
    hints = run(accepting("False"), "a.py", atlas=files | stray).summary.hints
    assert any("without its extension" in hint for hint in hints) == bool(stray)


def test_the_text_counts_crashes_once_and_lists_scored_cases_first(tmp_path):
    files = {"either/a.txt": "?", "invalid/a.txt": "bad", "valid/a.txt": "good"}
    suite = folder(tmp_path / "suite", files | {"atlas.toml": 'files = "{label}/*.txt"'})
    program = write(tmp_path / "a.py", accepting("text == 'good' or 1 / 0"))
    lines = minrank("score", suite, program, "--rule", "crash_is_wrong=true").stdout.splitlines()
    assert [line for line in lines if line.startswith("2 crash")] == ["2 crashed"]
    named = [line.split("/")[0] for line in lines if "/a" in line]
    assert named[:3] == ["missed: invalid", "either failed: either", "invalid"]
