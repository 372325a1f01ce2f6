"""Summaries, comparisons and tables of many sides, and of a regression."""

import json
from pathlib import Path

import pandas as pd
import pytest

import scoring
from tests.support import folder, json_lines

SUBJECTS = [f"subject {letter}" for letter in "abcdefghij"]


@pytest.fixture
def subjects(minrank):
    """Each has four questions. `old` gets one of a wrong and three of j, and `new` two of b."""
    rows = [
        {"id": f"{subject[-1]}{n}", "subject": subject, "answer": "ABCD"[n]}
        for subject in SUBJECTS
        for n in range(4)
    ]
    right = {row["id"]: row["answer"] for row in rows}
    cut_off = {"id": "j2", "answer": "Let me see", "finish_reason": "length"}
    old = [{"id": k, "answer": v} for k, v in (right | {"a0": "B", "j0": "B", "j1": ""}).items() if k != "j2"]
    new = json.dumps(right | {"b0": "D", "b1": "D"})
    folder(Path(), {"key.jsonl": json_lines(rows), "old.jsonl": json_lines([*old, cut_off]), "new.json": new})
    return lambda *words: minrank(*words, "--rule", "sides=subject").stdout.splitlines()


def test_a_summary_starts_with_the_weakest_side_and_counts_lost_replies(subjects):
    lines = subjects("score", "key.jsonl", "old.jsonl")
    assert [line[:17] for line in lines[1:3]] == ["subject j  0.2500", "subject a  0.7500"]
    assert lines[6] == "and 5 more sides, from 1.0000 to 1.0000; --json lists every side"
    assert {"1 unanswered", "1 cut off"} <= set(lines)
    first = lines.index("") + 1
    assert [line.partition(": ")[2][:2] for line in lines[first : first + 4]] == ["j0", "j1", "j2", "a0"]


def test_a_comparison_and_a_table_name_the_weakest(subjects):
    lines = subjects("compare", "old.jsonl", "new.json", "--atlas", "key.jsonl")
    assert [line[:9] for line in lines[1:5]] == ["subject b", "subject j", "subject a", "Of 10 sid"]
    assert lines[-2:] == ["The score rose, but 2 cases broke.", "A regression, by --fail-on any."]
    table = subjects("table", "old.jsonl", "new.json", "--atlas", "key.jsonl")
    assert [("subject b" in row, "subject j" in row) for row in table[2:4]] == [(True, False), (False, True)]


def test_a_regression_is_compared_and_ranked_by_its_errors(minrank):
    key = pd.DataFrame({"id": range(40), "target": [n * 1.25 for n in range(40)], "Usage": "Public"})
    key.loc[0, "Usage"] = "Ignored"
    key.to_csv("key.csv", index=False)
    near, far = (key.set_index("id")["target"] + error for error in (1, 5))
    far.to_csv("far.csv")
    report = scoring.load("key.csv").score(near)
    assert "on 39 cases" in str(report)
    Path("near.json").write_text(json.dumps(report.as_json()))
    done = minrank("compare", "near.json", "far.csv", "--atlas", "key.csv", "--fail-on", "significant")
    assert (done.returncode, done.stdout.count("off by 1 -> off by 5")) == (1, 39)
    table = minrank("table", "far.csv", "near.json", "--atlas", "key.csv", "--metric", "rmse", "--percent")
    assert [row.replace("|", "").split() for row in table.stdout.splitlines()[2:4]] == [
        ["near", "**1.0000**"],
        ["far", "5.0000"],
    ]
