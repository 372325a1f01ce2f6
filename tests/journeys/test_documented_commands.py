"""Runs the commands that the pages show."""

import json
import re
import shutil
from importlib.metadata import version

import httpx
import pytest
from typer.main import get_command

from leaderboard.cli.main import make_app
from tests.in_process import shell
from tests.journeys.manual import follow, page, shell_on
from tests.support import MISSES_QUIET, PERFECT, ROOT, SUITE, accepting, blocks, folder, need, write

COMMANDS, CI = page("reference/commands.md"), page("tasks/gate-a-repository.md")
FILES = {f"suite/{name}": text for name, text in SUITE.items()} | {
    "verifier.py": MISSES_QUIET,
    "old.py": PERFECT,
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder(tmp_path, FILES)


def test_the_examples_print_what_is_shown(home, sandbox):
    follow(COMMANDS, shell)
    report = json.loads((home / "after.json").read_text())
    assert [key for key in (*report, *report["cases"][0]) if f"`{key}`" not in COMMANDS] == []


def test_every_flag_is_described():
    def flags(command):
        options = [each for each in command.params if not getattr(each, "hidden", False)]
        names = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        return {name for name in names if name.startswith("--")}.union(
            *map(flags, getattr(command, "commands", {}).values())
        )

    top = get_command(make_app())
    shown = set(re.findall(r"--[a-z][a-z-]+", COMMANDS))
    adding = flags(top.commands.pop("atlas"))
    assert flags(top) == shown - {"--help", "--slug", "--draft"} | {
        "--min-side",
        "--max-side",
    }  # Other spellings.
    settings = page("tasks/organise-an-atlas.md") + page("tasks/run-a-competition.md")
    names = {flag.removeprefix("--").removeprefix("no-").replace("-", "_") for flag in adding - shown}
    assert [name for name in names if f"`{name}`" not in settings] == []


def test_the_version_is_the_packages():
    assert shell("minrank --version") == f"minrank {version('minrank')}\n"


def test_the_gates_pass_a_good_change_and_stop_a_bad_one(home):
    need(shutil.which("git"), "git is not installed")
    shell(
        "git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm Start; "
        "git update-ref refs/remotes/origin/main HEAD"
    )
    floor, listing, known, no_step_back, audit = blocks(CI, "sh")
    [in_workflow] = re.findall(r"run: (minrank .*)", CI)
    assert "0 broken, 0 fixed" in shell(listing + known + no_step_back + audit + in_workflow)
    assert (home / "known.txt").read_text().split() == blocks(CI, "text")[0].split()[:1]

    write(home / "verifier.py", accepting("text.startswith('good') or text == 'bad loud 1'"))
    shell(floor)
    shell(known, status=1)
    assert "1 broken, 1 fixed" in shell(no_step_back, status=1)

    write(home / "suite/invalid/loud/4.txt", "good 1")
    shell(floor, status=1)
    shell(audit, status=1)


@pytest.mark.slow
def test_the_examples_that_need_a_site_work_on_one(machine, sandbox):
    folder(machine.home, FILES)
    follow(page("tasks/organise-an-atlas.md"), shell_on(machine))
    site, token = machine.serve("serve"), machine.run("token", "ada").stdout.strip()
    printed = follow(page("reference/api.md").replace("minrank_...", token), shell_on(machine, site))
    for part in ("The entry mine has rank 1.", '"owner": "ada", "team": null'):
        assert part in printed
    assert re.search('"status": "(queued|running)"', printed)  # A worker can claim it before the reply.

    # The saved logs stand in for running Inspect and the harness.
    logs = ROOT / "leaderboard/demo/quiz/logs"
    shutil.copy(logs.with_name("key.csv"), machine.home)
    write(machine.home / "logs/inspect.eval", (logs / "inspect.eval").read_bytes())
    shutil.unpack_archive(logs / "harness.tar.gz", machine.home)
    machine.env["MINRANK_TOKEN"] = token
    evaluating = re.sub(r"(?m)^(inspect|lm_eval) .*", "", page("tasks/evaluate-a-model.md"))
    printed = follow(evaluating, shell_on(machine, site))
    for part in ("pass@1 0.7083", "harness log", "The entry mockllm/small has rank 1."):
        assert part in printed
    [row] = httpx.get(f"{site.url}/api/v1/atlases/quiz/board").json()["items"]
    assert (row["figures"]["samples"], row["figures"]["self_reported_tokens_per_answer"]) == (2, 50)
