"""The benchmark's kind, which reads and judges whole columns, by a command's way and by a site's."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.labels import install_kinds, write_tables
from scoring.atlas.options import ReadOptions
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import EarlierRun, ScoreTask
from tests.in_process import minrank
from tests.scoring.evaluating import evaluate

ROWS = 600


@pytest.fixture(autouse=True)
def tables(plug_in, tmp_path, monkeypatch):
    (packages := tmp_path / "packages").mkdir()
    install_kinds(packages)
    plug_in(packages)
    write_tables(tmp_path, ROWS)
    monkeypatch.chdir(tmp_path)


def prepare(name, pack):
    options = ReadOptions(kind="label_columns")
    PrepareTask(path=name, name=name, pack=pack, limits=Limits(), options=options)()


def score(pack, results, **more):
    name = "predictions.csv"
    return evaluate(ScoreTask(path=name, name=name, pack=pack, results=results, limits=Limits(), **more))


def test_a_command_and_a_site_judge_as_a_kind_that_takes_one_case_at_a_time():
    def printed(kind):
        return json.loads(minrank("score", "texts.csv", "predictions.csv", "--kind", kind, "--json").stdout)

    prepare("texts.csv", "pack")
    reports = score("pack", "results").report, printed("label_columns"), printed("labels")
    stored, in_memory, one_by_one = ([(c["id"], c["verdict"]) for c in each["cases"]] for each in reports)
    assert stored == in_memory == one_by_one
    assert {verdict for _, verdict in stored} == {"right", "wrong"}
    for field in ("digest", "sides", "intervals"):
        assert reports[0][field] == reports[1][field]


def test_a_later_version_has_only_its_changed_cases_judged():
    header, _, _, *rest = Path("key.csv").read_text().splitlines()
    Path("later.csv").write_text("\n".join([header, *rest, "q1,other", "new,other"]))
    prepare("key.csv", "old")
    prepare("later.csv", "new")
    score("old", "before")
    part = score("new", "part", made_for="old", earlier=EarlierRun(Path("old"), Path("before")))
    assert part.evaluation.report.cases_reused == ROWS - 2
    assert part.judgements == score("new", "whole", made_for="old").judgements


def test_a_command_writes_neither_the_atlas_nor_the_judgements():
    def allow_no_large_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [sys.executable, "-B", Path(sys.executable).with_name("minrank"), "score", "--kind", "labels"]
    done = subprocess.run(
        [*command, "texts.csv", "predictions.csv"],
        preexec_fn=allow_no_large_file,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{ROWS} cases" in done.stdout
