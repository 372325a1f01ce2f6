"""From nothing to a full board, by each way of getting minrank."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.scoring.sandbox.test_bubblewrap import POOLS
from tests.support import ROOT, folder, need, soup, words, write

UV = str(Path(sys.executable).with_name("uv"))


@pytest.fixture
def repository(machine, tmp_path):
    """What this checkout would be if it were all committed."""
    asked = subprocess.run([UV, "pip", "compile", "--no-cache", "-"], input=b"waitress", capture_output=True)
    need(asked.returncode == 0, "no package index can be reached")
    need(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    copy = tmp_path / "repository"
    for name in filter(None, subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")):
        if (ROOT / name).exists():
            shutil.copymode(ROOT / name, write(copy / name, (ROOT / name).read_bytes()))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        machine.run("-C", copy, *identity, *step, program="git")
    return copy


def assert_board_is_full(site):
    board = httpx.get(f"{site.url}/atlases/demo-receipts/")
    assert words(board, "#board tbody bdi") == [
        "Thorough",
        "Suspicious",
        "Chain only",
        "Bookkeeper",
        "Rejects everything",
    ]
    assert_it_serves(site)


def assert_it_serves(site):
    assert (
        "--accent"
        in httpx.get(site.url + soup(httpx.get(site.url)).select_one("[rel=stylesheet]")["href"]).text
    )
    assert httpx.get(site.setup).status_code == 200


@pytest.mark.slow
def test_a_fresh_clone_needs_one_command(machine, repository):
    machine.run("clone", repository, "clone", program="git")
    tools = machine.home / "tools"
    tools.mkdir()
    (tools / "uv").symlink_to(UV)
    machine.env["PATH"] = f"{tools}:{machine.env['PATH']}"
    assert_board_is_full(machine.serve(program="clone/scripts/serve"))
    assert machine.run("--site", program="clone/scripts/setup").stderr == ""
    assert machine.run("-C", "clone", "status", "--short", program="git").stdout == ""


@pytest.mark.parametrize("way", ["wheel", "git"])
@pytest.mark.slow
def test_an_install_outside_the_checkout_needs_nothing_from_it(machine, repository, way):
    package = f"git+{repository.as_uri()}"
    if way == "wheel":
        machine.run("build", "--python", sys.executable, "--out-dir", "dist", repository, program=UV)
        [package] = (machine.home / "dist").glob("*.whl")
    machine.run("venv", "--python", sys.executable, "venv", program=UV)
    machine.run("pip", "install", "--python", "venv", package, program=UV)
    shutil.rmtree(repository)
    site = machine.serve("serve", *["--demo"] * (way == "wheel"), program="venv/bin/minrank")
    (assert_board_is_full if way == "wheel" else assert_it_serves)(site)


@pytest.mark.slow
def test_a_site_on_conda_forges_python_scores_in_the_sandbox(machine, sandbox):
    minrank = str(Path(sys.prefix, "conda/bin/minrank"))
    need(Path(minrank).exists(), "minrank is not installed on conda-forge's Python (.ci/run does that)")
    folder(machine.home, {"suite/valid/a.txt": "forkserver", "suite/invalid/a.txt": "no", "pools.py": POOLS})
    site = machine.serve("serve", program=minrank)
    machine.run("atlas", "add", "suite", "--slug", "suite", program=minrank)
    machine.env["MINRANK_TOKEN"] = machine.run("token", "entrant", program=minrank).stdout.strip()
    done = machine.run("submit", site.url, "suite", "pools.py", "--wait", "--json", program=minrank)
    report = json.loads(done.stdout)
    assert (report["score"], report["isolated"]) == (1, True)
