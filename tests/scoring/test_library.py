"""Scoring from Python."""

import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import scoring
from tests.in_process import minrank
from tests.labels import label_atlas, label_rows
from tests.scoring.traces.documents import base
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    GRID_VERDICTS,
    MISSES_QUIET,
    ROOT,
    SUITE,
    blocks,
    folder,
    json_lines,
    write,
    zipped,
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder(tmp_path, {"q.jsonl": json_lines(GRID_QUESTIONS), "a.json": json.dumps(GRID_ANSWERS)})


@pytest.fixture(scope="module")
def grids(tmp_path_factory):
    return scoring.load(write(tmp_path_factory.mktemp("grids") / "q.jsonl", json_lines(GRID_QUESTIONS)))


def test_a_path_a_mapping_and_the_command_give_one_report(grids):
    printed = json.loads(minrank("score", "q.jsonl", "a.json", "--json").stdout)
    for submission in ("a.json", Path("a.json"), GRID_ANSWERS, pd.Series(GRID_ANSWERS)):
        assert grids.score(submission).as_json() == printed
    report = grids.score("a.json")
    assert f"{report}\n" == minrank("score", "q.jsonl", "a.json").stdout
    assert (report.score, report.sides) == (1 / 3, {"optimal_rate": 1 / 3, "unreachable_f1": 1})
    assert (list(report.interval), report.metrics) == (printed["intervals"]["score"], printed["metrics"])
    assert repr(report) == "<Report of a.json on q.jsonl: 0.3333, 4 cases>"
    assert repr(grids) == "<Atlas q.jsonl: paths, 4 cases>"


def test_a_list_or_an_array_goes_by_position():
    atlas = scoring.load(write(Path("key.csv"), "id,label\nz,0\ny,1\nx,1\nw,0\n"))
    for said in ([0, 1, 0, 0], np.array([0.0, 1, 0, 0]), ("0", "1", None, "It is 0.")):
        assert [row["correct"] for row in atlas.score(said).rows()] == [True, True, False, True]
    with pytest.raises(scoring.InputError, match="a mapping from id to a list of answers"):
        atlas.score([[0, 1]] * 4, samples=True)


def test_a_frame_is_read_as_a_table_and_its_index_is_never_mistaken_for_ids():
    key = pd.DataFrame({"id": range(1, 7), "label": ["cat", "dog"] * 3})
    atlas = scoring.load(write(Path("key.csv"), key.to_csv(index=False)))
    frame = key.rename(columns={"label": "pred"})
    bare, shuffled = frame[["pred"]], frame.iloc[::-1].assign(made_at=pd.Timestamp(0))
    for given in (frame, bare, shuffled, shuffled.set_index("id"), shuffled.set_index("id")["pred"]):
        assert atlas.score(given).score == 1
    for given in (bare.iloc[2:5], bare["pred"].iloc[2:5], bare["pred"]):
        with pytest.raises(scoring.InputError, match="either ids or row numbers"):
            atlas.score(given)
    report = atlas.score(bare.convert_dtypes().mask(bare == "cat"))
    assert report.sides == {"cat": 0, "dog": 1}
    page = BeautifulSoup(report._repr_html_(), "html.parser")
    assert page.figcaption.text.startswith("Confusion matrix of 6 cases")
    assert ".minrank :is(.drawing .tint" in page.style.text


def test_rows_make_a_frame_and_agree_with_the_json(grids):
    report = grids.score(GRID_ANSWERS)
    frame = pd.DataFrame(report.rows())
    assert grids.score(pd.DataFrame(GRID_ANSWERS.items(), columns=["id", "answer"])).rows() == report.rows()
    assert list(frame["id"]) == grids.ids == list("abcd")
    assert (list(frame["verdict"]), frame["correct"].sum()) == (GRID_VERDICTS, 2)
    assert list(frame["answer"][1:3]) == ["[(0, 0), (1, 0), (2, 0)]", "no route"]
    assert list(pd.json_normalize(report.rows())["groups.goal_count"]) == ["1", "1", "1", "2"]
    for row, case in zip(report.rows(), report.as_json()["cases"], strict=True):
        assert row.items() <= case.items()


def test_the_manuals_example_works_and_names_every_keyword(capsys):
    page = (ROOT / "docs/reference/python.md").read_text()
    folder(Path(), {"questions.jsonl": json_lines(GRID_QUESTIONS), "answers.json": json.dumps(GRID_ANSWERS)})
    exec(*blocks(page, "python"), made := {})
    assert (capsys.readouterr().out, len(made["frame"]), made["reward"]("c", "[]")) == (f"{1 / 3}\n", 4, 1)
    assert [name for name in scoring.load.__kwdefaults__ if f"`{name}`" not in page] == []


def test_keywords_are_the_flags():
    write(Path("hidden.txt"), "b\nc\n")
    write(Path("q.jsonl"), json_lines([*GRID_QUESTIONS, GRID_QUESTIONS[2] | {"id": "e"}]))
    atlas = scoring.load("q.jsonl", private_cases=Path("hidden.txt"), rules={"samples": 2})
    twice = {case_id: [answer, "[]"] for case_id, answer in GRID_ANSWERS.items()}
    assert [row["id"] for row in atlas.score(twice, samples=True).rows()] == ["a", "d", "e"]
    write(Path("b.json"), json.dumps(GRID_ANSWERS))
    report = atlas.score(["a.json", "b.json"], samples=True, private=True)
    assert ([row["id"] for row in report.rows()], report.metrics["samples"]) == (["b", "c"], 2)
    with pytest.raises(scoring.InputError, match="requires 2 samples"):
        atlas.score(GRID_ANSWERS)


@pytest.mark.parametrize(
    ("submission", "message"),
    [
        ({"a": "[]", "aa": "[]"}, "has no case 'aa'. Did you mean 'a'"),
        ({None: "[]"}, "None is not an id"),
        ({}, "no answers"),
        ([{"id": each, "answer": "[]"} for each in "dcba"], "The answer to 'a' has the id 'd'"),
        ({"[]", "up", "down", "left"}, "and not a set"),
        ({"a": object()}, "The answer to 'a' cannot be read: it holds a object"),
        (["a.json", "b.json"], "The list has 2 items, and q.jsonl has 4 cases.* samples=True"),
        ("b.json", "does not exist"),
    ],
)
def test_a_refusal_names_the_cause(grids, submission, message):
    with pytest.raises(scoring.InputError, match=message):
        grids.score(submission)


def test_a_report_shows_itself_with_its_warnings_and_peoples_text_as_text(grids):
    with pytest.warns(UserWarning, match="could not be read"):
        report = grids.score({"a": "<script>x</script>", "b": np.array([[0, 0], [1, 0]]), "c": None})
    assert [row["flags"] for row in report.rows()] == [[], [], ["blank"], ["unanswered"]]
    page = BeautifulSoup(report._repr_html_(), "html.parser")
    assert [cell.text for cell in page.select("tbody th")] == ["score", "optimal_rate", "unreachable_f1"]
    assert "<script>x</script>" in page.text
    assert "Of the 4 replies: 1 blank." in page.text
    assert not page.select("script")
    assert pickle.loads(pickle.dumps(report)).rows() == report.rows()


def test_judge_is_strict(grids):
    assert [grids.judge(*pair).verdict for pair in GRID_ANSWERS.items()] == GRID_VERDICTS
    assert grids.judge("a", "right right").correct
    assert grids.judge("b", Path("a.json")).verdict == "hit_obstacle"
    for answer in ("banana", "", None, "[] or [(0, 0), (1, 1)]", "I cannot tell whether it is unreachable"):
        assert grids.judge("c", answer).verdict == "malformed"
    with pytest.raises(scoring.InputError, match="has no case 'e'"):
        grids.judge("e", "[]")


def test_a_plug_in_takes_answers_with_no_code_for_them(labels_kind):
    atlas = scoring.load(folder(Path("labels"), label_atlas()))
    answers = {row["id"]: row["label"] for row in label_rows()}
    assert atlas.score(answers | {"q0": "odd"}).sides == {"north": 11 / 12, "south": 1, "west": 1}
    assert [atlas.judge("q0", each).correct for each in ("even", "odd", {"prediction": "even"})] == [1, 0, 1]


def test_a_trace_is_a_document_or_its_json():
    with pytest.warns(UserWarning, match="same key"):
        atlas = scoring.load(folder(Path("maps"), {f"{name}.json": json.dumps(base()) for name in "ab"}))
    assert atlas.score({"a": base(), "b": json.dumps(base())}).score == 1
    assert [atlas.judge("a", each).verdict for each in (base(), "banana")] == ["exact", "invalid"]


def test_a_program_runs_in_a_sandbox_from_an_atlas_that_was_pickled(sandbox):
    write(
        Path("check.py"),
        f"{MISSES_QUIET}\ntry: open({str(Path('escaped').absolute())!r}, 'w')\nexcept OSError: pass",
    )
    packed = write(Path("suite.zip"), zipped(SUITE | {"valid/plain/1.txt": "good" * 10_000}))
    atlas = pickle.loads(pickle.dumps(scoring.load(packed)))
    packed.unlink()
    report = atlas.score("check.py")
    assert (report.score, report.as_json()["isolated"]) == (0.75, True)
    [missed] = [row["id"] for row in report.rows() if not row["correct"]]
    with ThreadPoolExecutor() as pool:
        assert pool.submit(atlas.judge, missed, Path("check.py")).result().verdict == "missed"
    assert not Path("escaped").exists()


def test_verdicts_and_outputs_stand_in_for_a_program(sandbox):
    atlas = scoring.load(folder(Path("suite"), SUITE))
    answers = {case_id: case_id.startswith("valid") for case_id in atlas.ids}
    assert {row["id"]: row["answer"] for row in atlas.score(answers).rows()} == answers
    assert atlas.score(answers | {"invalid/quiet/1": None}).sides == {"detection": 0.75, "precision": 1}
    assert [atlas.judge("invalid/quiet/1", each).verdict for each in (True, np.False_)] == [
        "missed",
        "caught",
    ]
    with pytest.raises(scoring.InputError, match="must be True or False"):
        atlas.judge("valid/plain/1", "False")
    files = {"1.in": "6", "1.out": "2\n"}
    checker = {"checker.py": "def check(given, output, expected): return int(given) % int(output) == 0"}
    for name, more, right in (("exact", {}, [True, False]), ("checked", checker, [True, True])):
        atlas = scoring.load(folder(Path(name), files | more))
        assert [atlas.judge(1, each).correct for each in (" 2", "3")] == right
    assert atlas.score({1: "4"}).rows()[0].items() >= {"verdict": "wrong_output", "answer": "4"}.items()


def test_with_no_sandbox_a_program_is_not_run(monkeypatch):
    monkeypatch.setattr("scoring.evaluation.local.isolation_problem", lambda: "bwrap is missing")
    suite, program = folder(Path("suite"), SUITE), write(Path("check.py"), MISSES_QUIET)
    atlas = scoring.load(suite)
    for attempt in (lambda: atlas.score(program), lambda: atlas.judge(atlas.ids[0], program)):
        with pytest.raises(scoring.NoSandboxError):
            attempt()
    with pytest.warns(UserWarning, match="not isolated"):
        assert scoring.load(suite, require_sandbox=False).score(program).score == 0.75


def in_a_worker(atlas):
    return atlas.judge("a", GRID_ANSWERS["a"]).correct, atlas.score(GRID_ANSWERS).score


def test_threads_and_forked_workers_share_an_atlas(grids):
    with ThreadPoolExecutor(4) as threads, multiprocessing.get_context("fork").Pool(1) as workers:
        assert list(threads.map(in_a_worker, [grids] * 4)) == [(True, 1 / 3)] * 4
        assert workers.apply_async(in_a_worker, [grids]).get(60) == (True, 1 / 3)
    assert in_a_worker(grids) == (True, 1 / 3)


SCRIPT = """\
import os, sys
import scoring
print({"numpy", "pydantic"} & set(sys.modules) or "light", flush=True)
atlas = scoring.load("q.jsonl")
if not os.fork():
    sys.exit()
os.wait()
os.chdir("/")
print(atlas.score({"c": "[]"}).sides["unreachable_f1"], "django" in sys.modules)
"""


def test_a_script_needs_no_main_guard_and_importing_costs_nothing():
    argv = [sys.executable, "-W", "error", write(Path("script.py"), SCRIPT)]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("light\n1.0 False\n", "")
