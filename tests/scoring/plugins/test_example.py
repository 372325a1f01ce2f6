"""The example plug-in, really installed, and the guide that shows it."""

import json
import re
import subprocess
import sys

import pytest

from scoring import plugins
from scoring.plugins.testing import KindContract
from tests.in_process import minrank, shell
from tests.support import ROOT, blocks, installed, write

PACKAGE = ROOT / "examples/transcripts"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return installed(PACKAGE, tmp_path_factory.mktemp("packages"))


@pytest.fixture(autouse=True)
def _plugged_in(plug_in, packages):
    plug_in(packages)


def test_it_counts_word_errors_by_accent(tmp_path):
    def scored(transcripts):
        return json.loads(minrank("score", PACKAGE / "sample/atlas.csv", transcripts, "--json").stdout)

    report = scored(PACKAGE / "sample/transcripts.csv")
    tallies = {name: (side["right"], side["total"]) for name, side in report["sides"].items()}
    assert tallies == {"Scottish": (11, 15), "Indian": (12, 13), "Texan": (12, 12)}
    assert report["metrics"] == {"word_error_rate": pytest.approx(5 / 40)}
    padded = scored(write(tmp_path / "a.csv", "id,transcript\n6,call the dentist" + " um" * 100_000))
    assert padded["sides"]["Indian"]["right"] == 0


def test_it_passes_its_own_tests(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert f"{sum(name.startswith('test_') for name in dir(KindContract))} passed in" in done.stdout


def test_the_guides_examples_are_those_of_the_package(monkeypatch):
    page = (ROOT / "docs/tasks/write-a-kind.md").read_text()
    [script], [entry_point] = blocks(page, "sh"), blocks(page, "toml")
    monkeypatch.chdir(ROOT / script.split()[1])
    printed = shell("".join(re.findall(r"^minrank .*\n", script, re.MULTILINE)))
    assert "0 errors" in printed
    assert entry_point in (PACKAGE / "pyproject.toml").read_text()
    model, contract = blocks(page, "python")
    exec(model, dict(vars(plugins)))
    exec(contract, names := {})
    checks = names["TestTranscripts"]()
    checks.setup_method()
    checks.test_no_answer_shows_to_an_entrant()
    checks.test_no_upload_shows_to_a_rival()
    checks.teardown_method()


def test_the_guide_lists_every_exported_name():
    surface = (ROOT / "docs/tasks/write-a-kind.md").read_text().partition("## The public surface")[2]
    assert [name for name in plugins.__all__ if not re.search(rf"`{name}[`(]", surface)] == []
