"""The flags and the reports of `minrank score`."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from typer.main import get_command

from leaderboard.cli.main import make_app
from scoring.core.cases import Pool
from scoring.core.report import Report
from scoring.reports.local_run import LocalRun
from scoring.reports.text import report_text
from tests.in_process import minrank
from tests.journeys.conftest import MINRANK
from tests.scoring.traces.documents import as_files, base
from tests.scoring.traces.test_metrics import CASES
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    MISSES_QUIET,
    SUITE,
    folder,
    indexed,
    json_lines,
    write,
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder(tmp_path / "suite", SUITE)
    write(tmp_path / "check.py", MISSES_QUIET)
    return folder(tmp_path, {"q.jsonl": json_lines(GRID_QUESTIONS), "a.json": json.dumps(GRID_ANSWERS)})


def scored(*arguments, status=0):
    return json.loads(minrank("score", *arguments, "--json", status=status).stdout)


def ids(pool):
    return [case["id"] for case in pool["cases"]]


def test_every_command_and_flag_has_help():
    def unexplained(command):
        yield from [] if command.help else [command.name]
        yield from (f"{command.name} {p.name}" for p in command.params if not (p.help or p.hidden))
        for inner in getattr(command, "commands", {}).values():
            yield from unexplained(inner)

    assert list(unexplained(get_command(make_app()))) == []


@pytest.mark.parametrize(
    ("words", "result", "progress"),
    [
        ("score suite slow.py --jobs 1", {"score": 0.75}, rb"Scoring slow.py.*[1-8] of 8 cases"),
        (
            "hunt suite check.py check.py --mutants 5 --out {out}",
            {"mutants": 5},
            rb"5.* of .*5.* mutants run",
        ),
    ],
    ids=["score", "hunt"],
)
def test_progress_shows_on_a_terminal_and_not_in_a_pipe(sandbox, monkeypatch, words, result, progress):
    write(Path("slow.py"), f"{MISSES_QUIET}\nimport time\ntime.sleep(0.25)")  # A quick run shows no bar.
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    ours, theirs = pty.openpty()
    argv = [MINRANK, *words.format(out="first").split(), "--json"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=theirs) as run:
        os.close(theirs)
        seen = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                seen += piece
        os.close(ours)
        assert json.load(run.stdout).items() >= result.items()
    assert re.search(progress, seen)
    piped = minrank(*words.format(out="second").split())
    assert not re.search("Scoring|mutants run|\x1b", piped.stdout + piped.stderr)


def test_private_cases_are_in_no_report_unless_they_are_asked_for(home):
    write(home / "ids.txt", "\ufeffinvalid/quiet/1\r\n\r\n valid/plain/1\r\n")
    reports = ("--junit", "j", "--html", "h")
    run = ("suite", "check.py", "--private-cases", "ids.txt", "--min-score", "1", *reports)
    printed = minrank("score", *run).stdout
    public = scored(*run)
    written = (home / "j").read_text() + (home / "h").read_text()
    assert "Private cases, left out unless --private is given: 2." in printed
    assert "invalid/quiet" not in printed + written + json.dumps(public)

    both = scored(*run, "--private", status=1)
    text = report_text(Report.model_validate(both), Pool.PRIVATE)
    assert text.startswith("score      0.0000")
    assert "On the public cases it scores 1.0000" in text
    assert "missed: invalid/quiet/1" in text
    assert sorted(ids(both.pop("private"))) == ["invalid/quiet/1", "valid/plain/1"]
    assert both == public
    assert all("invalid/quiet/1" in (home / name).read_text() for name in "jh")


def test_the_seed_decides_which_cases_a_share_falls_on(home):
    minrank("generate", "paths", "--count", "40", "--seed", "1", "--out", "g.jsonl")
    write(home / "none.json", json.dumps(["[]"] * 40))
    first, again, other = (
        ids(scored("g.jsonl", "none.json", "--private-share", "0.25", "--seed", seed))
        for seed in ("9f", "9f", "1")
    )
    assert (len(first), len(other)) == (30, 30)
    assert first == again != other


def test_answers_made_for_an_older_version_follow_their_questions(home):
    write(home / "by-place.json", json.dumps(list(GRID_ANSWERS.values())))
    write(home / "new.jsonl", json_lines([GRID_QUESTIONS[2], GRID_QUESTIONS[0] | {"id": "e"}]))
    report = scored("new.jsonl", "by-place.json", "--made-for", "q.jsonl")
    assert [(case["id"], case["verdict"]) for case in report["cases"]] == [
        ("c", "correct_unreachable"),
        ("e", "malformed"),
    ]
    text = report_text(Report.model_validate(report))
    assert "compliance_ratio 0.5000" in text
    assert "distance" not in text


def test_an_option_reaches_the_kind(home):
    write(home / "a.csv", 'key,reply\na,"[(0, 0), (0, 1), (0, 2)]"')
    report = scored("q.jsonl", "a.csv", "--option", "id_field=key", "--option", "answer_field = reply")
    assert report["cases"][0]["verdict"] == "optimal"


def test_a_fault_of_our_own_is_not_taken_for_a_low_score(monkeypatch):
    monkeypatch.setattr(LocalRun, "text", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in minrank("score", "q.jsonl", "a.json", status=3).stderr


def test_memory_limits_the_program(home):
    write(
        home / "big.py", "def verify(path):\n    return 'good' in open(path).read() or not bytes(300 << 20)"
    )
    crashed = [scored("suite", "big.py", "--memory", size)["metrics"]["crashed"] for size in ("200", "900")]
    assert crashed == [4, 0]


def test_junit_has_a_test_for_each_case_and_one_for_the_gate(home):
    minrank("score", "suite", "check.py", "--junit", "new/junit.xml", "--min-score", "0.8", status=1)
    suite = ElementTree.parse(home / "new/junit.xml").find("testsuite")
    assert suite.attrib == {"name": "suite", "tests": "9", "failures": "2", "errors": "0"}
    failures = {test.get("name"): test[0].get("message") for test in suite.findall("testcase[failure]")}
    assert failures == {"minimum score": "0.7500 is below 0.8.", "invalid/quiet/1": "missed"}
    assert suite.find("*/property[@name='score']").get("value") == "0.75"


def test_other_peoples_text_stays_text_in_every_report(home):
    text = "<script>&]]></style>"
    cases = {"id": "a", "valid": True}, {"id": text, "valid": False, "defect": text, "title": text}
    folder(home / text.replace("/", ""), indexed(*cases))
    write(home / "loud.py", f"def verify(path):\n    raise ValueError({text!r} + '\\x1b\\0\\uffff')")
    run = (text.replace("/", ""), "loud.py", "--junit", "j", "--html", "h", "--rule", "crash_is_wrong=true")
    assert "\x1b" not in minrank("score", *run).stdout
    assert [test.get("name") for test in ElementTree.parse(home / "j").iter("testcase")] == [
        "a",
        text,
    ]
    page = BeautifulSoup((home / "h").read_text(), "html.parser")
    assert not page.select("script")
    assert text in page.select_one("#by-defect").text
    assert f"{text}⟨\\x1b⟩\\x00⟨\\uffff⟩" in page.select_one("#cases").text


def test_the_page_of_each_kind_stands_alone_and_fits_a_phone(home, person):
    folder(home / "maps", as_files({"crypt.json": base()}))
    folder(home / "traces", as_files({"crypt.json": CASES["S22"][0]}))
    page, requests = person().page, []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    for atlas, submission, breakdown, block in (
        ("suite", "check.py", "#by-defect", "pre"),
        ("q.jsonl", "a.json", "#by-grid_size", "[role=img]"),
        ("maps", "traces", "#aspects", "[role=img]"),
    ):
        report = scored(atlas, submission, "--html", "report.html")
        page.goto((home / "report.html").as_uri())
        expect(page.locator("#score")).to_have_text(f"{report['score']:.4f}")
        expect(page.locator(f"{breakdown} table")).to_be_visible()
        expect(page.locator(f"details[open] {block}").first).to_be_visible()
        expect(page.locator("details")).to_have_count(sum(not case["correct"] for case in report["cases"]))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        soup = BeautifulSoup(page.content(), "html.parser")
        used = {name for tag in soup.select("[class]") for name in tag["class"]}
        assert used - set(re.findall(r"\.([\w-]+)", soup.style.text)) <= {"hatched", "dotted"}
    assert set(requests) == {page.url}


def test_a_long_page_still_shows_a_rare_verdict(home):
    write(home / "q.jsonl", json_lines(GRID_QUESTIONS[0] | {"id": n} for n in range(300)))
    write(home / "a.json", json.dumps(["[]"] * 299 + ["[(0, 0), (0, 2)]"]))
    minrank("score", "q.jsonl", "a.json", "--html", "h")
    cases = BeautifulSoup((home / "h").read_text(), "html.parser").select_one("#cases")
    assert "These are 200 of 300" in cases.text
    assert [chip.text for chip in cases.select("summary .chip")][:2] == ["false unreachable", "jump"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score suite check.py --memory 0", "--memory must be a number of MB from 1"),
        ("score suite check.py --private-share nan", "--private-share must be from 0 to 0.95."),
        ("score suite check.py --option command", "--option takes NAME=VALUE, and 'command' is not that."),
        ("score suite check.py --option a=1 --option a=2", "--option gives a two values."),
        ("score suite check.py --option command=a --command b", "--option and --command give command two"),
        ("score suite check.py --option mood=calm", "A submission to a verifiers atlas takes no mood."),
        ("submit nowhere suite check.py --option name=x", "--option is for a kind's own options, and name"),
        ("score suite check.py --private", "suite has no private case."),
        ("score suite check.py --private-cases none.txt", "none.txt cannot be read: No such file"),
        ("score suite check.py --html ./check.py", "check.py is named twice"),
        ("score suite check.py --html r --junit r", "r is named twice"),
        ("score suite check.py --html .", ". cannot be written: . is a folder."),
        ("score suite check.py --junit check.py/a/r", "check.py/a/r cannot be written: "),
        ("check suite --private-share 0.95 --seed 1", "With 8 of 8 cases private, no public case counts"),
    ],
)
def test_refused_input_exits_with_2_and_one_line(home, arguments, message):
    done = minrank(*arguments.split(), status=2)
    assert (done.stdout, done.stderr.count("\n"), done.stderr[: len(message)]) == ("", 1, message)
    assert (home / "check.py").read_text() == MISSES_QUIET
