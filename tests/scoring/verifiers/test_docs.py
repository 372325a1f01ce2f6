"""Runs what the pages on verifiers show. Real parsers get the verdicts that they give directly."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scoring.evaluation.comparison import RankKey, ranks
from tests.in_process import minrank
from tests.scoring.verifiers.helpers import system_tool
from tests.support import ROOT, SUITE, blocks, folder, need, write, zipped

ATLASES, PROGRAMS, RESULTS = (
    (ROOT / "docs" / name).read_text()
    for name in ("reference/verifiers.md", "tasks/write-a-verifier.md", "reference/performance.md")
)
MAKING_THE_ENTRY = blocks(RESULTS, "sh")[-1]
[WITH_RULES], [FROM_PYTHON] = blocks(ATLASES, "sh"), blocks(ATLASES, "python")
[TOMLLIB] = blocks(PROGRAMS, "python")
DIRECTLY = """
import json, pathlib, sys
sys.path[:0] = sys.argv[1:]
import verifier

wrong = [p for p in pathlib.Path().glob("*valid/**/*.toml") if verifier.verify(p) != (p.parts[0] == "valid")]
print(json.dumps([str(path.with_suffix("")) for path in wrong]))
"""


@pytest.fixture(autouse=True)
def _at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")


@pytest.fixture(scope="module")
def wrong_directly(toml_test, tmp_path_factory):
    """The ids that the verifier in a folder gets wrong, with no minrank at all."""
    suite = folder(tmp_path_factory.mktemp("suite"), toml_test)

    def wrong_directly(entry):
        packages = tmp_path_factory.mktemp("packages")
        for path in entry.glob("wheels/*.whl"):
            with zipfile.ZipFile(path) as archive:
                archive.extractall(packages)
        argv = [sys.executable, "-S", "-B", "-c", DIRECTLY, entry, packages]
        return sorted(json.loads(subprocess.check_output(argv, cwd=suite)))

    return wrong_directly


def make_entry(script):
    made = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=False)
    need(made.returncode == 0, f"the wheel could not be downloaded: {made.stderr}")


def test_from_a_suites_zip_to_a_score(repository, wrong_directly, sandbox, tmp_path):
    write(tmp_path / "toml-test-main.zip", zipped(repository))
    make_entry(MAKING_THE_ENTRY)
    [example] = blocks(RESULTS, "console")
    command, _, shown = example.partition("\n")
    done = minrank(*shlex.split(command.removeprefix("$ minrank")), "--junit", "cases.xml")
    assert (done.returncode, done.stderr, done.stdout[: len(shown)]) == (0, "", shown)
    assert "not isolated" not in done.stdout.lower()
    cases = ElementTree.parse("cases.xml").findall(".//testcase[failure]")
    assert sorted(case.get("name") for case in cases) == wrong_directly(tmp_path / "entry")


def test_the_two_best_parsers_share_a_rank(run, load, reference, wrong_directly, tmp_path):
    make_entry(MAKING_THE_ENTRY.replace("tomlkit==0.13.2", "tomli==2.2.1").replace("tomlkit", "tomli"))
    atlas, keys = load(reference / "toml-test.tar.gz"), []
    for entry in (folder(tmp_path / "tomllib", {"verifier.py": TOMLLIB}), tmp_path / "entry"):
        scored = run(entry, atlas=atlas, jobs=2)
        wrong = [case["id"] for case in scored.report["cases"] if not case["correct"]]
        assert wrong == wrong_directly(entry) == ["valid/utf8-bom-01", "valid/utf8-bom-02"]
        tallies = [(side["right"], side["total"]) for side in scored.report["sides"].values()]
        assert (tallies, scored.report["isolated"]) == ([(499, 499), (208, 210)], True)
        keys.append(RankKey(scored.summary.totals.score, scored.summary.tiebreak))
    assert (keys[0].score, ranks(keys)) == (208 / 210, [1, 1])


def test_the_manifest_and_the_rules(sandbox, tmp_path):
    system_tool("cc")
    write(tmp_path / "suite.zip", zipped(SUITE))
    manifest, _ = blocks(PROGRAMS, "toml")
    folder(tmp_path / "parser", {"minrank.toml": manifest, "check.c": "int main(void) { return 2; }"})
    report = json.loads(minrank(*shlex.split(WITH_RULES)[1:], "--json").stdout)
    assert (report["metrics"]["crashed"], report["sides"]["detection"]["right"]) == (8, 0)


def test_the_index_and_the_calls_from_python(load, tmp_path, capsys):
    [index] = blocks(ATLASES, "json")
    atlas = folder(tmp_path / "atlas", {"index.json": index, "cases/1.json": "total", "cases/2.json": ""})
    loaded = load(atlas)
    assert (loaded.outline.warnings, loaded.cases["padded"].groups["defect"]) == ([], "wrong_total")
    exec(FROM_PYTHON, {})
    assert "atlas score   1.000" in capsys.readouterr().out
