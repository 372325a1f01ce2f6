"""The commands and examples of docs/reference/paths.md and replies.md."""

import json
import re
import shlex
from dataclasses import asdict
from pathlib import Path

import pytest

from scoring.core.limits import Limits
from scoring.paths.generator import GeneratorOptions, generate
from tests.in_process import minrank
from tests.support import ROOT, blocks, json_lines

PAGE = (ROOT / "docs/reference/paths.md").read_text()
SCORING, SAMPLING = blocks((ROOT / "docs/reference/replies.md").read_text(), "sh")


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(command):
        return minrank(*shlex.split(command)[1:]).stdout

    monkeypatch.chdir(tmp_path)
    return run


def test_the_question_is_answered_in_fields_of_other_names(run):
    Path("questions.jsonl").write_text(*blocks(PAGE, "json"))
    answer = "right down down left inspect right right up up inspect"
    reply = {"doc": {"id": "q1"}, "output": {"choices": [{"text": answer}]}}
    Path("replies.jsonl").write_text(json_lines([reply]))
    assert [case["verdict"] for case in json.loads(run(f"{SCORING} --json"))["cases"]] == ["optimal"]


def test_three_seeds_are_averaged(run):
    Path("questions.jsonl").write_text(*blocks(PAGE, "json"))
    for seed, answer in enumerate(
        ["right down down left inspect right right up up inspect", "up", "up"], start=1
    ):
        Path(f"seed{seed}.jsonl").write_text(json_lines([{"id": "q1", "answer": answer}]))
    assert json.loads(run(f"{SAMPLING} --json"))["score"] == 1 / 3


def test_the_generators_defaults_are_those_stated(run):
    commands = (ROOT / "docs/reference/commands.md").read_text()
    rows = re.findall(r"^\| `--([a-z-]+)` \| ([0-9.]+) \|", commands, re.MULTILINE)
    stated = {"seed": 1} | {name.replace("-", "_"): json.loads(value) for name, value in rows}
    assert stated == asdict(GeneratorOptions(1))
    assert run("minrank generate paths --seed 1").encode() == b"".join(
        generate(GeneratorOptions(1), Limits())
    )


def test_the_python_example_prints_what_it_says(capsys):
    [example] = blocks(PAGE, "python")
    exec(example, {})
    assert capsys.readouterr().out == example.rpartition("# ")[2]
