"""`minrank hunt`, on real sandboxes. The programs judge lists of numbers, such as 1,22,3."""

import json
import os
import shlex
import signal
import threading
from pathlib import Path

import pytest

from scoring.atlas.challenges.findings import read_findings
from scoring.core.limits import Limits
from scoring.evaluation.prepare import atlas_budget
from scoring.hunt.search import Hunt
from scoring.inputs import Source
from tests.in_process import minrank
from tests.support import GRID_QUESTIONS, ROOT, blocks, eventually, folder, json_lines

PAGE = (ROOT / "docs/tasks/hunt-for-missing-cases.md").read_text()
CASES = {
    "valid/short.txt": "1,22,3",
    "valid/long.txt": "400,5,60,7,8000,9,10,11",
    "invalid/word.txt": "1,two,3",
    "invalid/end.txt": "15,16,",
}
SOUND = "re.fullmatch(rb'[0-9]+(,[0-9]+)*', data)"
ALLOWS_GAPS = "re.fullmatch(rb'[0-9]+(,+[0-9]+)*', data)"


@pytest.fixture(autouse=True)
def _at_home(tmp_path, monkeypatch, sandbox):
    monkeypatch.chdir(tmp_path)


def program(name, result, *, persistent=True):
    source = f"""
        import json, os, re, time
        def verify(path):
            data = open(path + "/b.txt" * os.path.isdir(path), "rb").read()
            return {result}
    """
    return folder(
        Path(name), {"verifier.py": source, "minrank.toml": f"persistent = {str(persistent).lower()}"}
    )


def hunt(one, other, *flags, cases=CASES, out="found", status=0):
    folder(Path("suite"), cases)
    words = ["hunt", "suite", program("one", one), program("other", other), "--out", out, "--json"]
    done = minrank(*words, "--mutants", 150, "--jobs", 1, *flags, status=status)
    assert json.loads(done.stdout) == json.loads(Path(out, "report.json").read_text())
    return json.loads(done.stdout)


def inputs(entries, out="found"):
    return [Path(out, entry["file"]).read_bytes() for entry in entries]


def test_a_planted_bug_is_found_and_shrunk_as_the_page_shows():
    folder(Path("suite"), CASES)
    command, _, shown = blocks(PAGE, "console")[0].partition("\n")
    program("strict", SOUND), program("lax", ALLOWS_GAPS)
    assert minrank(*shlex.split(command)[2:]).stdout == shown
    [finding] = json.loads(Path("found/report.json").read_text())["findings"]
    assert (inputs([finding]), finding["accepted_by"], finding["rejected_by"]) == (
        [b"0,,0"],
        ["lax"],
        ["strict"],
    )
    assert "The program returned a false value." in Path("found/report.txt").read_text()
    tree = Source(Path("found"), "found", atlas_budget(Limits()), Path()).tree()
    assert [each.content for each in read_findings(tree, Limits(), 1)] == [b"0,,0"]


def test_identical_programs_give_no_finding_and_a_crash_of_both_is_listed_apart():
    crashes = f"1 / 0 if b',,' in data else {SOUND}"
    report = hunt(crashes, crashes, "--mutants", 20)
    assert (report["mutants"], report["findings"], report["known"]) == (20, [], [])
    assert inputs(report["shared_failures"]) == [b",,"]


def test_what_the_atlas_shows_is_listed_apart():
    report = hunt(SOUND, ALLOWS_GAPS.replace("[0-9]+", "([0-9]+|two)"))
    assert (inputs(report["known"]), inputs(report["findings"])) == ([b"two"], [b"0,,0"])
    assert report["known"][0]["cases"] == ["invalid/word"]


def test_the_number_of_jobs_changes_nothing_and_the_seed_does():
    runs = [("--jobs", 1), ("--jobs", 3), ("--seed", 1)]
    some_long_ones = f"{SOUND} or (len(data) > 9 and sum(data) % 3 == 0)"
    reports = [
        hunt(SOUND, some_long_ones, *flags, "--mutants", 20, out=f"{n}") for n, flags in enumerate(runs)
    ]
    found = [inputs(report["findings"], f"{n}") for n, report in enumerate(reports)]
    assert (reports[0], found[0]) == (reports[1], found[1])
    assert [] != found[0] != found[2]


@pytest.mark.parametrize(
    ("failure", "verdict"),
    [("os.abort()", "crashed"), pytest.param("time.sleep(9)", "timed_out", marks=pytest.mark.slow)],
)
def test_a_crash_or_a_hang_is_a_finding(failure, verdict):
    report = hunt(SOUND, f"{failure} if b',,' in data else {SOUND}", "--timeout", 0.5, "--mutants", 20)
    assert inputs(report["findings"]) == [b",,"]
    assert report["findings"][0]["answers"]["other"]["verdict"] == verdict


def test_a_program_that_rejects_by_raising_agrees_with_one_that_returns_false():
    folder(Path("suite"), CASES)
    programs = program("one", SOUND), program("raises", f"{SOUND}.group()", persistent=False)
    words = ["hunt", "suite", *programs, "--mutants", 5, "--json", "--out"]
    lenient = json.loads(minrank(*words, "a").stdout)
    assert lenient["findings"] == lenient["known"] == []
    assert json.loads(minrank(*words, "b", "--rule", "crash_is_wrong=true").stdout)["known"]


def test_a_stray_exception_is_a_finding_even_where_a_score_takes_it_as_a_rejection():
    rule = ["--rule", "crash_is_wrong=unless-exception", "--mutants", 20]
    [finding] = hunt(SOUND, f"1 / 0 if b',,' in data else {SOUND}", *rule)["findings"]
    assert (inputs([finding]), finding["answers"]["other"]["verdict"]) == ([b",,"], "crashed")
    agreeing = hunt(SOUND, f"{SOUND}.group()", *rule, "--mutants", 2, out="b")
    assert agreeing["findings"] == agreeing["known"] == []


def test_outputs_are_compared_under_the_rule():
    cases = CASES | {
        "valid/short.json": "0",
        "atlas.toml": 'files = "{label}/*.txt"\noutput_file = "valid/short.json"',
    }
    prints = f"{SOUND} and not print(json.dumps([%s for n in data.split(b',')]))"
    programs = prints % "int(n)", prints % "float(n) if int(n) else None"
    assert hunt(*programs, "--rule", "output=none", cases=cases, out="off")["findings"] == []
    [finding, *_] = hunt(*programs, cases=cases)["findings"]
    assert (inputs([finding]), finding["rejected_by"]) == ([b"0"], [])
    assert [answer["output_group"] for answer in finding["answers"].values()] == [1, 2]


def test_records_stay_json_with_their_fields():
    rows = [{"n": [1, 2], "unit": "m", "label": True}, {"n": "x", "unit": "m", "label": False}]
    cases = {"a.jsonl": json_lines(rows), "atlas.toml": 'files = "a.jsonl"\nfields = ["n", "unit"]'}
    numbers = "isinstance(n := json.loads(data)['n'], list) and all(%s for x in n)"
    report = hunt(numbers % "type(x) is int", numbers % "isinstance(x, int)", "--mutants", 400, cases=cases)
    assert json.loads(inputs(report["findings"])[0]) == {"n": [True], "unit": 0}
    assert report["shared_failures"] == []


def test_a_folder_is_found_as_a_folder_and_private_cases_are_left_out():
    entries = [
        {"id": name, "family": "f", "valid": "good" in name, "path": name, "visibility": visibility}
        for visibility in ("open", "private")
        for name in (f"{visibility}-good", f"{visibility}-bad")
    ]
    cases = {"index.json": json.dumps({"atlas_version": "1", "cases": entries})}
    for entry, text in zip(entries, ("1,22,3", "x", "7,7", "7,,7"), strict=True):
        cases |= {f"{entry['id']}/a.txt": "", f"{entry['id']}/b.txt": text}
    report = hunt(SOUND, ALLOWS_GAPS, cases=cases)
    [finding] = report["findings"]
    assert (Path("found", finding["file"], "b.txt").read_text(), report["known"]) == ("0,,0", [])


def test_a_result_that_a_fresh_run_does_not_repeat_is_dropped():
    tired = f"{SOUND} and (n := globals().get('calls', 0) + 1) and not globals().update(calls=n) and n < 3"
    assert hunt(SOUND, tired, "--mutants", 40)["findings"] == []


def test_seconds_end_a_hunt():
    report = hunt(SOUND, SOUND, "--mutants", 10**9, "--seconds", 0.3)
    assert 0 < report["mutants"] < 10**9
    assert not report["interrupted"]


def test_ctrl_c_keeps_what_was_found(monkeypatch):
    run = Hunt.run

    def run_until_found(self, *limits):
        press = threading.Thread(
            target=lambda: eventually(lambda: self.findings) and os.kill(os.getpid(), signal.SIGINT)
        )
        press.start()
        run(self, *limits)
        press.join()

    monkeypatch.setattr(Hunt, "run", run_until_found)
    report = hunt(SOUND, ALLOWS_GAPS, "--mutants", 10**9, status=130)
    assert (report["interrupted"], inputs(report["findings"])[0]) == (True, b"0,,0")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("suite one --out new", "at least two"),
        ("suite one one --out suite", "not an empty folder"),
        ("suite one one --out grids.jsonl/new", "cannot be made"),
        ("suite one one --out new --seconds nan", "above 0"),
        ("suite one absent --out new", "absent does not exist"),
        ("grids.jsonl one one --out new", "needs a verifier atlas"),
        ("suite one one --out new --rule output=text", "needs expected outputs"),
    ],
)
def test_refusals(words, message):
    (
        folder(Path(), {"grids.jsonl": json_lines(GRID_QUESTIONS)}),
        folder(Path("suite"), CASES),
        program("one", SOUND),
    )
    assert message in minrank("hunt", *words.split(), status=2).stderr
    assert not Path("new").exists()
