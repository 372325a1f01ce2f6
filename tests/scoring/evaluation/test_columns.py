"""A kind that reads and judges whole columns, by a command's way and by a site's."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import scoring
from benchmarks.labels import write_tables
from scoring.atlas import contents
from scoring.atlas.options import ReadOptions
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from tests.in_process import minrank
from tests.scoring.evaluating import evaluate

ROWS = 600


@pytest.fixture(autouse=True)
def tables(labels_kind, tmp_path, monkeypatch):
    write_tables(tmp_path, ROWS)
    monkeypatch.chdir(tmp_path)


def prepare(name, pack):
    options = ReadOptions(kind="answers")
    return PrepareTask(path=name, name=name, pack=pack, limits=Limits(), options=options)()


def score(pack, results, **more):
    name = "predictions.csv"
    return evaluate(ScoreTask(path=name, name=name, pack=pack, results=results, limits=Limits(), **more))


def test_a_command_and_a_site_judge_as_a_kind_that_takes_one_case_at_a_time():
    def printed(kind):
        return json.loads(minrank("score", "texts.csv", "predictions.csv", "--kind", kind, "--json").stdout)

    prepare("texts.csv", "pack")
    reports = score("pack", "results").report, printed("answers"), printed("labels")
    stored, in_memory, one_by_one = ([(c["id"], c["verdict"]) for c in each["cases"]] for each in reports)
    assert stored == in_memory == one_by_one
    assert {verdict for _, verdict in stored} == {"right", "wrong"}
    for field in ("digest", "sides", "intervals"):
        assert reports[0][field] == reports[1][field]


def test_many_cases_have_the_digest_that_few_would(monkeypatch):
    """They are sorted in another way."""
    few = prepare("key.csv", "few").digest
    monkeypatch.setattr(contents, "_SORTED_AS_AN_ARRAY", 1)
    assert prepare("key.csv", "many").digest == few


def test_the_json_that_a_command_streams_is_the_whole_report():
    for key, said in (("texts.csv", "predictions.csv"), ("values.csv", "estimates.csv")):
        run = scoring.load(key, kind="answers", private_share=0.5).score(said, private=True)
        assert "".join(run.json_pieces()) == json.dumps(run.as_json(), indent=2)


def test_a_command_writes_neither_the_atlas_nor_the_judgements():
    def allow_no_large_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [sys.executable, "-B", Path(sys.executable).with_name("minrank"), "score", "--kind", "answers"]
    done = subprocess.run(
        [*command, "texts.csv", "predictions.csv"],
        preexec_fn=allow_no_large_file,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{ROWS} cases" in done.stdout
