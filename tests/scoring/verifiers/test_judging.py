import json

import pytest

from scoring.core.errors import InputError
from tests.support import MISSES_QUIET, accepting, indexed, write, zipped

TELLS_ALL = """
import json, os

def verify(path, case):
    found = os.stat(path)
    inside = sorted(os.listdir(path)) if os.path.isdir(path) else None
    print(json.dumps({
        "name": os.path.basename(path), "beside": os.listdir(os.path.dirname(path)), "inside": inside,
        "case": {**case, "path": case["path"] == path}, "mode": oct(found.st_mode), "time": found.st_mtime,
    }))
"""
COUNTS_ITS_CASES = """
import mmap
seen = mmap.mmap(-1, 4096)

def verify(path):
    seen[0] += 1
    seen[seen[0]] = open(path, "rb").read()[0]
    print(seen[1 : seen[0] + 1].decode())
"""
ANCHORED = indexed(
    {"id": "a", "valid": True, "path": "valid_one.json", "expected_fingerprint": "{path}"},
    {"id": "b", "valid": False, "path": "forged", "text": None, "defect": "torn"},
) | {"forged/inner.json": "bad"}


def test_each_case_gets_its_verdict_in_atlas_order(report):
    scored = report(accepting("'loud' not in text and '4' not in text"))
    assert [(case["id"], case["verdict"], case["correct"]) for case in scored["cases"]] == [
        *((f"invalid/loud/{n}", "caught", True) for n in (1, 2, 3)),
        ("invalid/quiet/1", "missed", False),
        *((f"valid/plain/{n}", "passed", True) for n in (1, 2, 3)),
        ("valid/plain/4", "false_alarm", False),
    ]
    assert scored["sides"]["detection"] == {"right": 3, "total": 4, "value": 0.75}


def test_crashes_and_timeouts_are_rejections_that_are_counted_apart(report):
    source = accepting("'good' in text or ('quiet' in text and __import__('time').sleep(60)) or 1 / 0")
    scored = report(source, program_seconds=1)
    assert (scored["score"], scored["metrics"]) == (1, {"sound": True, "crashed": 3, "timed_out": 1})


def test_timeouts_in_a_row_stop_the_run(report):
    with pytest.raises(InputError, match=r"time limit of 0\.1 s on 3 cases in a row"):
        report("unused", command="sleep 60", program_seconds=0.1, timeouts_in_a_row=3)
    assert (
        report("unused", command="sleep 60", program_seconds=0.1, timeouts_in_a_row=9, jobs=2)["score"] == 0
    )


def test_timeouts_that_are_not_in_a_row_do_not(report):
    # The third case to come in each sandbox hangs, whatever the order.
    source = COUNTS_ITS_CASES + "    if seen[0] == 3: __import__('time').sleep(60)"
    assert report(source, program_seconds=1, timeouts_in_a_row=2)["metrics"]["timed_out"] == 2


def test_an_empty_folder_in_a_case_is_shown_to_the_program(report, tmp_path):
    cases = ({"id": name, "valid": name == "a", "path": name, "text": None} for name in "abc")
    atlas = write(tmp_path / "a.zip", zipped(indexed(*cases) | {"a/logs/": "", "b/other": "", "c/": ""}))
    assert (
        report("import os\ndef verify(path): return os.path.isdir(path + '/logs')", atlas=atlas)["score"] == 1
    )


def test_the_number_of_jobs_does_not_change_the_report(report):
    assert report(MISSES_QUIET, jobs=3) == report(MISSES_QUIET, jobs=1)


def test_in_two_folders_every_case_looks_the_same_but_for_its_content(report):
    [seen] = {case["output"] for case in report(TELLS_ALL)["cases"]}
    assert json.loads(seen) == {
        "name": "case.txt",
        "beside": ["case.txt"],
        "inside": None,
        "case": {"family": None, "path": True},
        "mode": "0o100444",
        "time": 946684800,
    }


def test_an_indexed_case_tells_its_family_and_only_on_its_track_the_anchor(report):
    file, folder = (json.loads(case["output"]) for case in report(TELLS_ALL, atlas=ANCHORED)["cases"])
    assert (file["name"], folder["name"], folder["inside"]) == ("case.json", "case", ["inner.json"])
    assert file["case"] == folder["case"] == {"family": "notes", "path": True}
    told = json.loads(report(TELLS_ALL, atlas=ANCHORED, track="anchored")["cases"][0]["output"])["case"]
    assert told == {"family": "notes", "path": True, "anchor": "{path}", "expected_fingerprint": "{path}"}


@pytest.mark.parametrize(("track", "anchor"), [("artifact-only", ""), ("anchored", "{path}")])
def test_a_command_is_told_the_same_through_its_placeholders(report, track, anchor):
    command = """sh -c 'echo "$1"' {path} '{family}:{anchor}:{valid}'"""
    scored = report("unused", command=command, atlas=ANCHORED, track=track)
    assert scored["cases"][0]["output"] == f"notes:{anchor}:{{valid}}\n"


def test_an_unknown_track_is_refused(report):
    with pytest.raises(InputError, match=r"no track 'anchored'\. It has: default"):
        report(MISSES_QUIET, track="anchored")


def test_the_order_of_cases_differs_from_run_to_run(report):
    atlas = indexed(
        *({"id": letter, "valid": letter < "m", "text": letter} for letter in "abcdefghijklmnopqrst")
    )
    first, second = (
        max((c["output"] for c in report(COUNTS_ITS_CASES, atlas=atlas)["cases"]), key=len) for _ in "12"
    )
    assert sorted(first) == sorted(second)
    assert len(first.strip()) == 20
    assert first != second


def test_what_a_program_remembers_cannot_cross_from_one_visibility_to_another(report):
    marks = {"o": "open", "c": "closed", "f": None}
    atlas = indexed(
        *(
            {"id": f"{m}{n}", "valid": n > 1, "text": m, "visibility": v}
            for n in range(4)
            for m, v in marks.items()
        )
    )
    cases = report(COUNTS_ITS_CASES, atlas=atlas)["cases"]
    assert {case["output"].strip() for case in cases} == {mark * n for mark in marks for n in (1, 2, 3, 4)}
