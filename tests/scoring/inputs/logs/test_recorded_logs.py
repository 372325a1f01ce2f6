"""Logs that the real Inspect and lm-evaluation-harness wrote. recorded/make.py has the models' answers."""

import csv
import gzip
import io
import json
import re
import shutil
from pathlib import Path

import pytest

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.archives import zipfile
from scoring.paths.generator import GeneratorOptions, generate
from tests.in_process import minrank
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, GRID_VERDICTS, json_lines, write, zipped

LOGS = Path(__file__).with_name("recorded")
EVAL = (LOGS / "inspect.eval").read_bytes()
HARNESS_NAME = "mock/planner, temperature=0.7, max_gen_toks=4096, do_sample=True"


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
    assert report["metrics"]["pass@1"] == 35 / 36
    assert report["summary"].entry_name == HARNESS_NAME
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
    def run(task_id):
        header = json.loads(members()["header.json"])
        header["eval"]["task_id"] = task_id
        return zipped(members() | {"header.json": json.dumps(header)})

    logs = zipped({f"{task_id}.eval": run(task_id) for task_id in "abc"})
    assert marked(logs, "logs.zip", pack=pack, samples="true")["metrics"]["samples"] == 9
    with pytest.raises(InputError, match=r"logs\.zip holds more than the limit of 100 files"):
        marked(logs, "logs.zip", pack=pack, samples="true", limits=Limits(files=100))


@pytest.fixture
def first_four(tmp_path):
    lines = b"".join(generate(GeneratorOptions(1, count=12, unreachable=0.25), Limits())).splitlines(True)
    return write(tmp_path / "four.jsonl", b"".join(lines[:4]))


@pytest.fixture
def retried(tmp_path):
    """The folder of a cancelled run and its retry."""
    shutil.unpack_archive(LOGS / "inspect-limits.tar.gz", tmp_path)
    return tmp_path / "limits"


def table(*arguments):
    printed = minrank("table", *arguments, "--mean", "--format", "csv")
    _, *rows = csv.reader(io.StringIO(printed.stdout))
    return {row[0]: (float(row[1]), int(row[3])) for row in rows}, printed.stderr


def test_inspects_limits_and_choices_are_read_and_only_the_solvers_calls_are_paid_for(
    marked, questions, first_four, retried
):
    report = marked(retried, pack=questions(first_four))
    assert [case["flags"] for case in report["cases"]] == [
        ["cut_off", "unanswered"],
        ["cut_off", "inconsistent"],
        [],
        [],
    ]
    assert (report["metrics"]["samples"], report["metrics"]["pass@1"]) == (2, 5 / 8)
    assert report["usage"] == {
        "input_tokens": 5300,
        "output_tokens": 120,
        "tokens_per_answer": 5420 / 7,
        "cost_usd": 1.003,
        "cost_usd_per_1000": pytest.approx(1003 / 7),
    }
    assert report["summary"].entry_name == "mockllm/planner, reasoning_effort=high, token_limit=1000"


def test_a_log_without_events_is_paid_for_by_its_totals_even_where_a_sample_failed(marked, pack):
    log = json_log()
    log["samples"] = [sample | {"events": []} for sample in log["samples"]]
    log["samples"][-1] |= {"output": {"choices": []}, "error": {"message": "The tool broke."}}
    assert marked(log, pack=pack)["usage"]["cost_usd"] == 0.072


def test_a_whole_reply_before_a_limit_counts_only_if_it_states_its_answer(marked):
    replies = {"a": "right right", "b": "I will try this: right down down left", "c": "Goal not reachable"}
    log = json_log()
    log["samples"] = [
        {"id": key, "output": {"completion": text}, "limit": {"type": "message"}}
        for key, text in replies.items()
    ]
    for options in ({}, {"answer_field": "output.completion"}):
        report = marked(log, **options)
        assert report["verdicts"][:3] == ["optimal", "malformed", "correct_unreachable"]
        assert report["summary"].totals.counts["cut_off"] == 3


def test_a_retry_replaces_the_log_before_it(marked, questions, first_four, retried):
    pack, logs = questions(first_four), sorted(retried.iterdir())
    alone = marked(logs[1], pack=pack)
    for samples in ("", "true"):
        report = marked(retried, pack=pack, samples=samples)
        assert (report["cases"], report["usage"]) == (alone["cases"], alone["usage"])
        assert f"{logs[0].name} was passed over for its retry" in report["summary"].read_as
    rows, warnings = table(*logs, "--atlas", first_four)
    assert rows == {"mockllm/planner": (alone["score"], 1)}
    assert f"Skipped {logs[0]}: its retry is {logs[1]}" in warnings


def test_a_retry_replaces_a_json_log_that_has_no_samples(marked, pack, tmp_path):
    failed = json_log() | {"status": "error", "samples": None}
    for second, log in enumerate([failed, json_log()]):
        write(tmp_path / f"logs/2026-01-01T10-00-0{second}_paths_x.json", json.dumps(log))
    assert marked(tmp_path / "logs", pack=pack)["metrics"]["pass@1"] == 34 / 36


def test_one_model_at_two_settings_is_two_entries(first_four, tmp_path):
    ids = [json.loads(line)["id"] for line in first_four.read_text().splitlines()]
    settings = [("low", 1, ""), ("low", 2, ""), ("high", 1, ""), ("high", 1, "Think of a maze as a graph.")]
    for number, (effort, seed, system) in enumerate(settings):
        log = json_log()
        log["samples"] = [sample for sample in log["samples"] if sample["id"] in ids]
        log["eval"] |= {"task_id": f"t{number}", "model_args": {"api_key": f"secret{number}"}}
        log["eval"]["model_generate_config"] = {"temperature": 1, "reasoning_effort": "medium"}
        log["plan"]["config"] = {"reasoning_effort": effort, "seed": seed, "system_message": system}
        write(tmp_path / f"logs/2026-01-01T10-00-0{number}_paths_t{number}.json", json.dumps(log))
    rows, _ = table(*(tmp_path / "logs").iterdir(), "--atlas", first_four)
    assert {re.sub("more=[0-9a-f]{5}$", "more", name): runs for name, (_, runs) in rows.items()} == {
        "mockllm/planner, reasoning_effort=low": 2,
        "mockllm/planner, reasoning_effort=high": 1,
        "mockllm/planner, reasoning_effort=high, more": 1,
    }


def test_a_report_of_another_revision_is_not_averaged_with_todays(first_four, retried, tmp_path):
    report = json.loads(minrank("score", first_four, retried, "--json").stdout)
    for run, revision in enumerate([report["revision"], "3"]):
        write(tmp_path / f"m/{run}.json", json.dumps(report | {"revision": revision}))
    printed = minrank("table", *sorted((tmp_path / "m").iterdir()), "--atlas", first_four, "--mean").stdout
    assert re.findall(r"\| (four[^(]*) \(", printed) == ["four", "four, revision 3"]


def test_the_harnesss_results_may_have_the_name_that_output_path_gave(marked, pack, tmp_path):
    shutil.unpack_archive(LOGS / "harness.tar.gz", tmp_path)
    results = next(tmp_path.rglob("results_*"))
    shutil.copy(results, results.with_name("earlier_2020-01-01T10-00-00.1.json"))
    results.rename(results.with_name(results.name.replace("results", "run")))
    report = marked(tmp_path / "out", pack=pack)
    assert (report["metrics"]["pass@1"], report["summary"].entry_name) == (35 / 36, HARNESS_NAME)


@pytest.mark.parametrize(("repeats", "written"), [(1, int), (3, int), (1, str), (1, float)])
def test_the_harnesss_padding_is_not_taken_for_samples(marked, repeats, written):
    """Of three GPUs, the first has two questions, so each of the others asks its one again."""
    texts = list(GRID_ANSWERS.values())
    rows = [
        {"doc_id": written(at), "resps": [[texts[at]] * repeats + ["padding"] * repeats * (at in (1, 2))]}
        for at in (2, 1, 0, 3)
    ]
    report = marked(json_lines(rows), "samples.jsonl")
    assert (report["verdicts"], report["metrics"].get("samples", 1)) == (GRID_VERDICTS, repeats)
    assert "less the padding of 2 rows" in report["summary"].read_as
