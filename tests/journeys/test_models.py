"""The steps of docs/tasks/evaluate-a-model.md. The saved logs stand in for Inspect and the harness."""

import shlex
import shutil

import httpx
import pytest

from tests.support import ROOT, blocks

LOGS = ROOT / "tests/scoring/paths/logs"


@pytest.mark.slow
def test_from_fresh_questions_to_a_board_and_a_papers_table(machine):
    site = machine.serve("serve")
    machine.env["MINRANK_TOKEN"] = machine.run("token", "ada").stdout.strip()
    (machine.home / "logs").mkdir()
    shutil.copy(LOGS / "inspect.eval", machine.home / "logs")
    shutil.unpack_archive(LOGS / "harness.tar.gz", machine.home)
    script = "".join(blocks((ROOT / "docs/tasks/evaluate-a-model.md").read_text(), "sh"))
    script = script.replace("*.eval", "inspect.eval").replace("http://127.0.0.1:8000", site.url)
    commands = [shlex.split(line)[1:] for line in script.splitlines() if line.startswith("minrank ")]
    _, scored, _, submitted, table, harness = (machine.run(*command).stdout for command in commands)

    assert "pass@1 0.9444, pass@2 1.0000, pass@3 1.0000" in scored
    assert "150 tokens an answer" in scored
    assert "The entry mockllm/planner has rank 1." in submitted
    [row] = httpx.get(f"{site.url}/api/v1/atlases/fresh/board").json()["items"]
    assert (row["figures"]["samples"], row["figures"]["self_reported_tokens_per_answer"]) == (3, 150)
    assert rf"mockllm/planner & \textbf{{{row['score']:.4f}}}" in table
    assert r"& \textbf{1.0000} & 150.0\textsuperscript{1} \\" in table
    assert "pass@1 0.9722" in harness
