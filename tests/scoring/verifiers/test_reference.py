"""The figures that are known for cert-atlas and toml-test."""

import subprocess
from pathlib import Path

import pytest

from scoring.atlas.pack import Pack
from scoring.verifiers import load_index, score
from tests.support import ROOT

READS_THE_NAME = "import os\ndef verify(path): return os.path.basename(path).startswith('valid')"


def tallies(report):
    return [(side["right"], side["total"]) for side in report["sides"].values()], report["score"]


def test_accepting_or_rejecting_everything_scores_zero(report, reference):
    atlas = reference / "cert-atlas.tar.gz"
    accepts, rejects = (report("x", command=f"{w} {{path}}", atlas=atlas, jobs=2) for w in ("true", "false"))
    assert tallies(accepts) == ([(0, 28), (8, 8)], 0)
    assert tallies(rejects) == ([(28, 28), (0, 8)], 0)


def test_accepting_whatever_parses_as_json_catches_nothing(report, reference):
    example = (ROOT / "scoring/verifiers/examples/verdict.py").read_bytes()
    assert tallies(report(example, atlas=reference / "cert-atlas.tar.gz")) == ([(0, 28), (8, 8)], 0)


def test_reading_the_file_name_scores_well_only_when_not_blind(report, reference, tmp_path):
    subprocess.run(["tar", "xzf", reference / "cert-atlas.tar.gz", "-C", tmp_path], check=True)
    sighted = score(tmp_path / "cert-atlas", lambda path, case: Path(path).name.startswith("valid"))
    assert (sighted["detection"], sighted["precision"], sighted["atlas_score"]) == (0.9643, 1, 0.9643)
    assert sighted["atlas_digest"] == load_index(tmp_path / "cert-atlas")["digest"]
    assert tallies(report(READS_THE_NAME, atlas=reference / "cert-atlas.tar.gz")) == ([(28, 28), (0, 8)], 0)


@pytest.mark.parametrize("track", ["artifact-only", "anchored"])
def test_reading_the_label_gains_nothing(report, reference, track):
    source = "def verify(path, case): return case['valid']"
    scored = report(source, atlas=reference / "cert-atlas.tar.gz", track=track)
    assert (scored["score"], scored["metrics"]["crashed"]) == (0, 36)


def test_toml_test_keeps_its_empty_and_its_identical_files(prepare, reference):
    with Pack(prepare(reference / "toml-test.tar.gz")) as pack:
        contents = [(case.data["valid"], pack.read(case, "case.toml")) for case in pack.cases()]
    assert [valid for valid, content in contents if not content] == [True]
    assert len(contents) - len(set(contents)) == len(contents) - len({c for _, c in contents}) == 9
