"""The scripts of the example workflow, run as GitHub runs them, against a real repository."""

import os
import subprocess

import pytest
import yaml

from tests.support import ROOT, folder

WORKFLOW = yaml.safe_load((ROOT / "examples/toml-board/.github/workflows/pages.yml").read_text())
SCRIPTS = {
    step["id"]: step["run"] for job in WORKFLOW["jobs"].values() for step in job["steps"] if "id" in step
}


def bash(script, where):
    files = {"GITHUB_STEP_SUMMARY": os.devnull, "GITHUB_OUTPUT": str(where / "output"), "GITHUB_SHA": "abc"}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=where, env=os.environ | files, capture_output=True, text=True)


@pytest.fixture
def checkout(tmp_path):
    """Gives a fresh runner's folder each time."""
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "origin"], check=True)

    def checkout(name):
        subprocess.run(["git", "clone", "-q", tmp_path / "origin", tmp_path / name], check=True)
        return folder(tmp_path / name, {".gitignore": "site\n*.json\n", "board.toml": ""})

    return checkout


def test_each_run_starts_from_what_the_last_one_kept(checkout):
    kept = {}
    for run, files in enumerate(
        [{".nojekyll": "", "history.json": "1", "old/a": "a"}, {"history.json": "2"}]
    ):
        runner = checkout(f"publish-{run}")
        assert bash(SCRIPTS["fetch"], runner).returncode == 0
        assert site_in(runner) == kept
        deployer = checkout(f"deploy-{run}")
        folder(deployer / "site", kept := files)
        done = bash(SCRIPTS["keep"], deployer)
        assert done.returncode == 0, done.stderr
    runner = checkout("pull-request")
    assert bash(SCRIPTS["fetch"], runner).returncode == 0
    assert site_in(runner) == kept
    assert bash("git -C ../origin rev-list --count gh-pages", runner).stdout == "2\n"


def site_in(runner):
    site = runner / "site"
    return {str(path.relative_to(site)): path.read_text() for path in site.rglob("*") if path.is_file()}


def test_a_repository_that_cannot_be_reached_is_not_taken_for_an_empty_history(checkout, tmp_path):
    runner = checkout("runner")
    (tmp_path / "origin").rename(tmp_path / "gone")
    assert bash(SCRIPTS["fetch"], runner).returncode != 0


@pytest.mark.parametrize(("status", "goes_on"), [(0, True), (1, True), (2, False), (3, False)])
def test_a_board_that_lacks_an_entry_is_deployed(tmp_path, status, goes_on):
    done = bash(f"minrank() {{ return {status}; }}\n{SCRIPTS['publish']}", tmp_path)
    assert (done.returncode == 0, (tmp_path / "output").read_text()) == (goes_on, f"status={status}\n")
