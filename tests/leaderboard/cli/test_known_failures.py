import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scoring.core.errors import InputError
from scoring.reports.known_failures import read_known_failures
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, folder, json_lines, write

FILE = Path("known.txt")
UPDATE = "--update-known-failures"


@pytest.fixture
def gate(minrank):
    """The cases b and d fail."""

    def gate(listed, *flags):
        if listed is not None:
            FILE.write_bytes(listed.encode())
        return minrank("score", "q.jsonl", "a.json", "--known-failures", FILE, *flags)

    folder(Path(), {"q.jsonl": json_lines(GRID_QUESTIONS), "a.json": json.dumps(GRID_ANSWERS)})
    return gate


def outcomes():
    cases = ElementTree.parse("junit.xml").iter("testcase")
    return {case.get("name"): [(each.tag, each.get("message")) for each in case] for case in cases}


def test_listed_failures_pass_the_gate_and_change_no_score(gate, minrank):
    done = gate("\ufeff# Later\r\n\r\n b  # walls\r\nd\r\nb\r\n", "--json", "--junit", "junit.xml")
    assert (done.returncode, done.stderr) == (0, "known.txt: 2 known failures, and no other.\n")
    assert done.stdout == minrank("score", "q.jsonl", "a.json", "--json").stdout
    assert outcomes() == {"a": [], "b": [("skipped", "walls")], "c": [], "d": [("skipped", "known failure")]}
    assert gate(None, "--min-score", "0.5").returncode == 1


@pytest.mark.parametrize(
    ("listed", "said", "failing"),
    [
        ("b", "fails, and is not listed: d", "d"),
        ("a\nb\nd", "passes, and is listed: a", "a"),
        ("b\nd\nz", "is listed, and is not in the atlas: z", "z"),
    ],
)
def test_any_difference_fails_it(gate, listed, said, failing):
    done = gate(listed, "--junit", "junit.xml")
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, said)
    assert [name for name, found in outcomes().items() if found and found[0][0] == "failure"] == [failing]
    assert "hit obstacle: b" not in done.stdout


def test_rewriting_keeps_comments_reasons_and_line_ends(gate):
    done = gate("# Ours\r\n\r\nd   # order\r\na # mended\r\nd\r\nz", UPDATE)
    assert (done.returncode, done.stderr.splitlines()[0]) == (0, "Wrote known.txt: 1 added and 2 removed.")
    assert FILE.read_bytes() == b"# Ours\r\n\r\nd   # order\r\nb\r\n"


def test_the_other_pools_cases_stay_listed(gate):
    write(Path("q.jsonl"), json_lines([*GRID_QUESTIONS, GRID_QUESTIONS[2] | {"id": "e"}]))
    write(Path("hidden.txt"), "c\nd\n")
    assert gate("d # order\n", UPDATE, "--private-cases", "hidden.txt").returncode == 0
    assert FILE.read_text() == "d # order\nb\ne\n"
    assert gate(None, "--private", "--private-cases", "hidden.txt").returncode == 0


def test_any_id_is_written_so_that_it_reads_back(gate):
    ids = ["a", "a#1", "a #1", "#2", "C# 3", "two words", '"quoted"', "é\\", "#"]
    write(Path("q.jsonl"), json_lines(GRID_QUESTIONS[0] | {"id": each} for each in ids))
    write(Path("a.json"), json.dumps({"a": "[]"}))
    assert gate(None, UPDATE).returncode == 0
    assert list(read_known_failures(FILE)) == ids
    with_reasons = "".join(f"{line} # see #7\n" for line in FILE.read_text().splitlines())
    assert read_known_failures(write(FILE, with_reasons)) == dict.fromkeys(ids, "see #7")
    write(FILE, "a #1 # typed\na#1# close\na # one\na #2 of them\n")
    assert read_known_failures(FILE, ids) == {"a #1": "typed", "a#1": "close", "a": "one; 2 of them"}


def test_flags_that_cannot_work_are_refused_before_the_run(gate, minrank):
    with pytest.raises(InputError, match=r"does not exist\. To write it, add --update"):
        gate(None)
    with pytest.raises(InputError, match="cannot go with --case"):
        gate("b", "--case", "b")
    with pytest.raises(InputError, match="named twice"):
        gate("b", "--junit", FILE)
    with pytest.raises(InputError, match="named twice"):
        minrank("score", "q.jsonl", "a.json", "--known-failures", "a.json", UPDATE)
    with pytest.raises(InputError, match="needs --known-failures"):
        minrank("score", "q.jsonl", "a.json", UPDATE)
