"""Runs the commands that the pages show."""

import json
import os
import re
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.main import get_command

from leaderboard.cli.main import app
from tests.in_process import shell
from tests.journeys.conftest import MINRANK
from tests.support import MISSES_QUIET, PERFECT, ROOT, SUITE, accepting, blocks, folder, need, run_file, write

COMMANDS, CI = (
    (ROOT / "docs" / name).read_text() for name in ("reference/commands.md", "tasks/gate-a-repository.md")
)
FILES = {f"suite/{name}": text for name, text in SUITE.items()} | {
    "verifier.py": MISSES_QUIET,
    "old.py": PERFECT,
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder(tmp_path, FILES)


def test_the_examples_print_what_is_shown(home, sandbox):
    runs = {
        "1.json": run_file("mazes", "large", "aaac"),
        "2.json": run_file("mazes", "small", "aaac", wrong="c"),
        "3.json": run_file("open", "large", "aab"),
    }
    folder(home / "gens", runs)
    for example in re.split(r"^\$ ", "".join(blocks(COMMANDS, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        printed = shell(command)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed, re.DOTALL), printed
    assert r"old & \textbf{1.0000}" in (home / "table.tex").read_text()
    report = json.loads((home / "after.json").read_text())
    assert [key for key in (*report, *report["cases"][0]) if f"`{key}`" not in COMMANDS] == []


def test_every_flag_is_described():
    top = get_command(app)
    commands = [top, *(top.commands[name] for name in ("score", "compare", "table"))]
    flags = {
        flag for each in commands for option in each.params for flag in (*option.opts, *option.secondary_opts)
    }
    assert {flag for flag in flags if flag.startswith("--")} == set(re.findall(r"--[a-z][a-z-]+", COMMANDS))


def test_the_audits_page_has_every_flag_of_check():
    flags = {flag for parameter in get_command(app).commands["check"].params for flag in parameter.opts}
    shown = set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs/reference/audit.md").read_text()))
    of_other_commands = {"--despite-audit"}
    assert {flag for flag in flags if flag.startswith("--")} == shown - of_other_commands


def test_the_version_is_the_packages():
    assert shell("minrank --version") == f"minrank {version('minrank')}\n"


def test_the_gates_pass_a_good_change_and_stop_a_bad_one(home):
    need(shutil.which("git"), "git is not installed")
    shell(
        "git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm Start; "
        "git update-ref refs/remotes/origin/main HEAD"
    )
    floor, no_step_back, audit = blocks(CI, "sh")
    [in_workflow] = re.findall(r"run: (minrank .*)", CI)
    assert "0 broken, 0 fixed" in shell(no_step_back + audit + in_workflow)

    write(home / "verifier.py", accepting("text.startswith('good') or text == 'bad loud 1'"))
    shell(floor)
    assert "1 broken, 1 fixed" in shell(no_step_back, status=1)

    write(home / "suite/invalid/loud/4.txt", "good 1")
    shell(floor, status=1)
    shell(audit, status=1)


@pytest.mark.slow
def test_the_organisers_and_the_apis_examples_work_on_a_site(machine, sandbox):
    def typed(script):
        return machine.run("-ec", script, program="sh").stdout

    machine.env["PATH"] = f"{Path(MINRANK).parent}{os.pathsep}{machine.env['PATH']}"
    folder(machine.home, FILES)
    [adding] = blocks((ROOT / "docs/tasks/organise-an-atlas.md").read_text(), "console")
    command, shown, _ = adding.removeprefix("$ ").split("\n", 2)
    assert typed(command).startswith(shown)
    site, token = machine.serve("serve"), machine.run("token", "ada").stdout.strip()
    script = "".join(blocks((ROOT / "docs/reference/api.md").read_text(), "sh"))
    printed = typed(script.replace("http://127.0.0.1:8000", site.url).replace("minrank_...", token))
    for part in ("The entry mine has rank 1.", '"status": "queued"', '"owner": "ada", "team": null'):
        assert part in printed
