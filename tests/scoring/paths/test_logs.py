"""Logs that the real Inspect and lm-evaluation-harness wrote. logs/make.py says what the models answered."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from scoring.errors import InputError
from scoring.inputs.archives import zipfile
from scoring.limits import Limits
from scoring.paths.generator import GeneratorOptions, generate
from tests.support import GRID_QUESTIONS, zipped

LOGS = Path(__file__).with_name("logs")
EVAL = (LOGS / "inspect.eval").read_bytes()


@pytest.fixture
def pack(questions):
    return questions(b"".join(generate(GeneratorOptions(1, count=12, unreachable=0.25), Limits())))


def json_log():
    return json.loads(gzip.decompress((LOGS / "inspect.json.gz").read_bytes()))


def members():
    with zipfile.ZipFile(LOGS / "inspect.eval") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


INSPECT = {
    "run.eval": EVAL,
    "run.json.gz": (LOGS / "inspect.json.gz").read_bytes(),
    "logs.zip": zipped({"logs/run.eval": EVAL, "logs/logs.json": "{}", "logs/.eval-set-id": "x"}),
}


@pytest.mark.parametrize("name", INSPECT)
def test_an_inspect_log_gives_its_epochs_model_tokens_and_cost(marked, pack, name):
    report = marked(INSPECT[name], name, pack=pack)
    assert [case["correct"] for case in report["cases"]] == [False] * 2 + [True] * 10
    assert report["cases"][0]["detail"].startswith("Right in 2 of 3 samples. Sample 2: ")
    assert (report["metrics"]["pass@1"], report["metrics"]["pass@2"]) == (34 / 36, 1)
    assert (report["summary"].entry_name, report["summary"].warning) == ("mockllm/planner", "")
    tokens = {"input_tokens": 36 * 120, "output_tokens": 36 * 30, "tokens_per_answer": 150}
    assert report["usage"] == tokens | {"cost_usd": 0.072, "cost_usd_per_1000": 2}


def test_a_sample_that_inspect_ran_again_replaces_the_first_try(marked, pack, tmp_path):
    name = next(name for name in members() if name.endswith("_epoch_2.json"))
    again = json.loads(members()[name.replace("_epoch_2", "_epoch_1")]) | {"epoch": 2}
    path = Path(shutil.copy(LOGS / "inspect.eval", tmp_path))
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate name"):
        archive.writestr(name, json.dumps(again))
    assert marked(path, pack=pack)["metrics"]["pass@1"] == 35 / 36


def test_a_run_that_was_cut_short_says_so_and_its_missing_samples_are_wrong(marked, pack):
    files = members()
    del files["header.json"], files[[name for name in files if name.endswith("_epoch_3.json")][-1]]
    report = marked(zipped(files), "run.eval", pack=pack)
    assert report["metrics"]["pass@1"] == 33 / 36
    assert "samples are missing for 1 question" in report["summary"].warning
    assert "a run that did not finish" in report["summary"].warning


def test_an_older_log_without_completions_is_read_past_its_reasoning(marked, pack):
    log = json_log()
    for sample in log["samples"]:
        del sample["output"]["completion"]
    assert marked(log, pack=pack)["metrics"]["pass@1"] == 34 / 36


def test_inspects_own_numbers_are_not_taken_for_row_numbers(marked, questions):
    numbered = questions([{k: v for k, v in question.items() if k != "id"} for question in GRID_QUESTIONS])
    log = json_log()
    log["samples"] = [sample | {"id": number} for number, sample in enumerate(log["samples"][:3], start=1)]
    with pytest.raises(InputError, match="numbers its samples from 1"):
        marked(log, pack=numbered)


def test_the_harnesss_folder_gives_its_repeats_and_model(marked, pack, tmp_path):
    shutil.unpack_archive(LOGS / "harness.tar.gz", tmp_path)
    report = marked(tmp_path / "out", pack=pack)
    assert (report["metrics"]["pass@1"], report["summary"].entry_name) == (35 / 36, "mock/planner")
    second = marked(tmp_path / "out", pack=pack, answer_field="resps.0.1")
    assert second["score"] == 1
    assert "pass@1" not in second["metrics"]
    next(tmp_path.rglob("samples_*")).unlink()
    with pytest.raises(InputError, match="--log_samples"):
        marked(tmp_path / "out", pack=pack)


def test_a_log_without_samples_is_refused(marked, pack):
    for content in (json_log() | {"samples": None}, zipped({"header.json": members()["header.json"]})):
        with pytest.raises(InputError, match="an Inspect log with no samples"):
            marked(content, "log", pack=pack)


def test_archives_in_an_archive_share_one_limit(marked, pack):
    logs = zipped({f"{number}.eval": EVAL for number in range(3)})
    assert marked(logs, "logs.zip", pack=pack, samples="true")["metrics"]["samples"] == 9
    with pytest.raises(InputError, match=r"logs\.zip holds more than the limit of 100 files"):
        marked(logs, "logs.zip", pack=pack, samples="true", limits=Limits(files=100))
