"""Each limit on what is read lets in all that it promises, and names itself at one more."""

import json

import pytest

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB, Limits
from scoring.evaluation.child import in_child
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from tests.scoring.traces.documents import drawn, one_panel
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, json_lines, write, zipped

QUESTIONS, ANSWERS = json_lines(GRID_QUESTIONS).encode(), json.dumps(GRID_ANSWERS).encode()
MAP = json.dumps(one_panel(drawn(["..."]))).encode()


def grids(*shapes):
    return json_lines(
        {"n": n, "start": [1, 1], "goals": [[0, at] for at in range(goals)], "obstacles": []}
        for n, goals in shapes
    )


def beside(content, files=1, size=0):
    return zipped({"a.json": content} | {f"{n}.bin": bytes(size) for n in range(files)})


def nested(depth):
    return "[" * depth + "]" * depth


# A limit with its value, the refusal's words, and a file that is over it by `more`.
ATLASES = {
    "atlas_mb": (1, "limit of 1 MB for an atlas", lambda more: QUESTIONS.ljust(MB + more)),
    "atlas_unpacked_mb": (
        1,
        "unpacks to more than the limit of 1 MB",
        lambda more: beside(QUESTIONS, size=MB - len(QUESTIONS) + more),
    ),
    "files": (5, "limit of 5 files", lambda more: beside(QUESTIONS, 4 + more)),
    "cases": (5, "limit is 5 cases", lambda more: grids(*[(2, 1)] * (5 + more))),
    "case_mb": (
        1,
        "over the limit of 1 MB",
        lambda more: zipped({"valid/a": bytes(MB + more), "invalid/a": ""}),
    ),
    "json_depth": (
        100,
        "limit of 100 levels",
        lambda more: grids((2, 1)).replace("{", f'{{"x": {nested(99 + more)}, '),
    ),
    "path_side": (1000, "limit of 1,000", lambda more: grids((1000 + more, 1))),
    "path_goals": (12, "limit is 12", lambda more: grids((13, 12 + more))),
    "path_work": (
        34,
        "limit is 34",
        lambda more: grids((3, 2 - more), (4 - 2 * more, 1 + more), *[(3, 2)] * more),
    ),
    "trace_mb": (1, "limit of 1 MB", lambda more: MAP.ljust(MB + more)),
    "trace_cells": (6, "limit of 6 cells", lambda more: json.dumps(one_panel(drawn(["." * (6 + more)])))),
}
SUBMISSIONS = {
    "submission_mb": (1, "limit of 1 MB for a submission", QUESTIONS, lambda more: ANSWERS.ljust(MB + more)),
    "submission_unpacked_mb": (
        1,
        "unpacks to more than the limit of 1 MB",
        QUESTIONS,
        lambda more: beside(ANSWERS, size=MB - len(ANSWERS) + more),
    ),
    "files": (5, "limit of 5 files", QUESTIONS, lambda more: beside(ANSWERS, 4 + more)),
    "json_depth": (
        100,
        "limit of 100 levels",
        QUESTIONS,
        lambda more: f'{{"a": "[]", "b": {nested(99 + more)}}}',
    ),
    "trace_mb": (1, "limit of 1 MB", MAP, lambda more: MAP.ljust(MB + more)),
    "trace_cells": (
        6,
        "limit of 6 cells",
        MAP,
        lambda more: json.dumps(one_panel(drawn(["." * (6 + more)]))),
    ),
}


@pytest.fixture
def scoring(tmp_path, prepare):
    def scoring(atlas, upload, **limits):
        return ScoreTask(
            path=write(tmp_path / "upload", upload),
            name="upload",
            pack=prepare(write(tmp_path / "atlas", atlas)),
            results=tmp_path / "results",
            limits=Limits(**limits),
        )

    return scoring


@pytest.mark.parametrize("limit", ATLASES)
def test_an_atlas(limit, prepare, tmp_path):
    value, words, atlas = ATLASES[limit]
    assert prepare(write(tmp_path / "atlas", atlas(0)), **{limit: value}).is_file()
    with pytest.raises(InputError, match=words):
        prepare(write(tmp_path / "atlas", atlas(1)), **{limit: value})


@pytest.mark.parametrize("limit", SUBMISSIONS)
def test_a_submission(limit, scoring):
    value, words, atlas, upload = SUBMISSIONS[limit]
    assert scoring(atlas, upload(0), **{limit: value})().report.totals.cases > 0
    with pytest.raises(InputError, match=words):
        scoring(atlas, upload(1), **{limit: value})()


@pytest.mark.parametrize(("more", "counts"), [(0, {"optimal": 1}), (1, {"malformed": 1})])
def test_an_answer_is_measured_in_bytes(scoring, more, counts):
    answer = "é[(1,1),(0,1),(0,0)]".ljust(KB - 1 + more)
    assert scoring(grids((2, 1)), json.dumps([answer]), path_answer_kb=1)().report.totals.counts == counts


def test_no_setting_lets_in_a_case_that_a_pack_could_not_hold(monkeypatch):
    monkeypatch.setenv("MINRANK_LIMIT_CASE_MB", "1024")
    with pytest.raises(InputError, match="MINRANK_LIMIT_CASE_MB: Input should be less than or equal to 950"):
        Limits.from_environment()


def test_a_submission_and_an_atlas_each_have_their_own_memory(scoring, tmp_path):
    # One wide character makes Python keep four bytes for each.
    hungry = '{"a": "[]", "b": "\N{GRINNING FACE}'.encode() + b"x" * 20 * MB + b'"}'
    with pytest.raises(InputError, match="upload needs more than the limit of 150 MB of memory"):
        in_child(scoring(QUESTIONS, hungry, run_memory_mb=150))
    assert in_child(scoring(QUESTIONS, hungry, atlas_memory_mb=150)).report.totals.cases == 4
    atlas = write(tmp_path / "hungry", grids((2, 1)).encode().replace(b"}", b', "x": %s}' % hungry))
    assert (
        in_child(
            PrepareTask(path=atlas, name="a", pack=tmp_path / "p", limits=Limits(run_memory_mb=150))
        ).cases
        == 1
    )
