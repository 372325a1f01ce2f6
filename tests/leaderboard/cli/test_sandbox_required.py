"""With no sandbox, a command runs no program unless it is told to."""

import json
import platform
import sys

import pytest

from scoring.sandbox import isolation_advice, probes
from tests.in_process import minrank
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    PERFECT,
    SUITE,
    folder,
    json_lines,
    perfect_record,
    write,
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, path_without_bubblewrap):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", path_without_bubblewrap)
    folder(tmp_path / "suite", SUITE)
    for name in ("a.py", "b.py", "built/verifier.py", "fetched/verifier.py"):
        write(tmp_path / name, f"open('{tmp_path}/ran', 'w')\n{PERFECT}")
    write(tmp_path / "built/minrank.toml", f'build = "echo >{tmp_path}/ran"')
    write(tmp_path / "fetched/minrank.toml", 'npm = ["needs-npm-which-is-not-on-this-path"]')
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "score suite a.py",
        "score suite built --case valid/plain/1",
        "table a.py --atlas suite",
        "hunt suite a.py b.py --out found --mutants 0 --jobs 1",
    ],
)
def test_a_program_is_refused_with_the_remedy(home, command):
    done = minrank(*command.split(), status=3)
    remedy, flag = done.stderr.splitlines()
    assert "no sandbox: bubblewrap is not installed. Install bubblewrap and libseccomp: " in remedy
    assert ("--no-sandbox" in flag, done.stdout, (home / "ran").exists()) == (True, "", False)
    assert "not isolated" in minrank(*command.split(), "--no-sandbox").stderr
    assert (home / "ran").exists()


def test_nothing_is_fetched_first():
    assert "no sandbox" in minrank("score", "suite", "fetched", status=3).stderr


def test_answers_and_records_need_none(home):
    write(home / "q.jsonl", json_lines(GRID_QUESTIONS))
    write(home / "model.csv", "id,answer\n" + f'a,"{GRID_ANSWERS["a"]}"\n')
    assert "| model " in minrank("table", "model.csv", "--atlas", "suite", "--atlas", "q.jsonl").stdout
    digest = json.loads(minrank("score", "suite", "a.py", "--json", "--no-sandbox").stdout)["digest"]
    write(home / "r.json", perfect_record(digest))
    assert "isolated" not in minrank("score", "suite", "r.json", "--min-score", 1).stderr
    minrank("score", "suite", "r.json", "--command", "cat {path}", status=3)


@pytest.mark.parametrize(
    ("system", "release", "marks", "remedy"),
    [
        ("darwin", "24.0", {}, "On macOS, run minrank in a Linux virtual machine"),
        ("win32", "11", {}, "On Windows, run minrank in WSL 2"),
        ("linux", "4.4.0-19041-Microsoft", {}, "On Windows, run minrank in WSL 2"),
        ("linux", "6.8", {"apparmor": "1\n"}, "Give bubblewrap an AppArmor profile"),
        ("linux", "6.8", {"container": ""}, "Start this container with --security-opt seccomp=unconfined"),
        ("linux", "6.8", {}, "Isolation needs user namespaces"),
    ],
)
def test_the_remedy_is_for_this_machine(home, monkeypatch, system, release, marks, remedy):
    write(home / "bwrap", "").chmod(0o755)
    folder(home, marks)
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr(probes, "_APPARMOR_SETTING", home / "apparmor")
    monkeypatch.setattr(probes, "_CONTAINER_MARKS", [home / "container"])
    monkeypatch.setattr(platform, "release", lambda: release)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        advice = isolation_advice()
    assert advice.startswith(remedy)
