"""The built-in kinds pass the contract, and a kind with a fault fails the check that is meant to find it."""

import json
from dataclasses import replace
from random import random

import pytest

from scoring.core.cases import Judgement, Tally
from scoring.kind import Control
from scoring.plugins import json_lines as download
from scoring.plugins.testing import KindContract
from tests.labels import PACKAGE
from tests.scoring.traces.documents import base, base_with
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, SUITE, accepting, folder, json_lines


@pytest.mark.usefixtures("labels_kind")
class BuiltIn(KindContract):
    """A plug-in is installed too, and must not take these atlases for its own."""

    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def _files(cls, tmp_path_factory):
        where = tmp_path_factory.mktemp("sample")
        cls.atlas, cls.submission = folder(where / "atlas", cls.files), folder(where / "upload", cls.upload)


class TestVerifiers(BuiltIn):
    kind, answer_marker, upload_marker = "verifiers", "bad quiet", "my own words"
    files = SUITE
    upload = {"verifier.py": accepting("print('my own words') or 'loud' not in text")}


class TestPaths(BuiltIn):
    kind, answer_marker, upload_marker = "paths", "[0, 0], [0, 1], [0, 2]", "Straight"
    files = {
        "questions.jsonl": json_lines(
            [
                GRID_QUESTIONS[0] | {"path": [[0, 0], [0, 1], [0, 2]]},
                *GRID_QUESTIONS[1:],
                GRID_QUESTIONS[2] | {"id": "e", "n": 3},
            ]
        )
    }
    upload = {"answers.json": json.dumps(GRID_ANSWERS)}


class TestTraces(BuiltIn):
    kind, answer_marker, upload_marker = "traces", "-wolow-", "my own words"
    files = {f"{name}.json": json.dumps(base()) for name in "abcd"}
    upload = {
        "a.json": json.dumps(base()),
        "b.json": json.dumps(base_with({"dungeons[0].levels[0].areas.my own words": {"cells": ["0,3"]}})),
        "c.json": json.dumps(base_with({"panels[1].scale_feet": "my own words"})),
    }


def judging(change):
    """A `judge` whose judgements are passed through `change`, with their case and its place."""

    def fault(sound):
        return lambda submission, cases, context: [
            change(judgement, cases[at], at) for at, judgement in enumerate(sound(submission, cases, context))
        ]

    return "judge", fault


def instead(name, method):
    return name, lambda sound: method


def by_position(sound):
    def judge(submission, cases, context):
        return sound(dict(zip(context.atlas.ids, submission.values(), strict=False)), cases, context)

    return judge


def asking(row):
    return instead("questions", lambda atlas: [("questions.jsonl", download(map(row, atlas.cases())))])


def answering(atlas):
    return download({"id": case.id, "prediction": case.data["label"]} for case in atlas.cases())


def renaming(sound):
    return lambda atlas, cases: sound(atlas, (replace(c, data=c.data | {"text": "x"}) for c in cases))


def unsteady(sound):
    def read_atlas(tree, limits):
        reading = sound(tree, limits)
        return replace(reading, cases=[replace(c, data=c.data | {"lot": random()}) for c in reading.cases])

    return read_atlas


CHECKS = [name for name in vars(KindContract) if name.startswith("test_")]
FAULTS = [
    ("recognised", instead("recognises", lambda tree: False), "does not recognise"),
    ("recognised", ("read_atlas", unsteady), "gave other cases"),
    ("rubbish", instead("read_submission", lambda source, context: json.loads("{")), "Expecting property"),
    ("add_up", instead("judge", lambda *_: [Judgement("right", True, {})]), "1 judgements for 12"),
    ("add_up", judging(lambda j, case, at: replace(j, sides={"accuracy": Tally(1, 1)})), "no side's tally"),
    ("add_up", judging(lambda j, case, at: replace(j, evidence={"seen": {1}})), "not JSON serializable"),
    ("any_company", judging(lambda j, case, at: replace(j, counters={"at": at})), "among fewer cases"),
    ("descriptions", judging(lambda j, case, at: replace(j, flags=(*case.groups,))), "notes or groups"),
    ("read_back", ("export", renaming), "reads back as other cases"),
    ("later_version", ("export", lambda sound: lambda atlas, _: sound(atlas, atlas.cases())), "not given"),
    ("later_version", ("judge", by_position), "once the first case is gone"),
    ("controls", instead("controls", lambda context: [Control("mine", {}, right=True)]), "should score 1"),
    ("the_example", instead("example", answering), "gives the answers away"),
    ("are_private", asking(lambda case: {"pool": case.pool}), "a download changes"),
    ("no_answer", asking(lambda case: case.data), "shows in questions.jsonl"),
    ("no_upload", instead("public_evidence", lambda case, evidence: evidence), "in the public evidence"),
    (
        "every_reader",
        instead("show_case", lambda atlas, case, seen, view: [seen["prediction"]]),
        "prediction",
    ),
    ("every_reader", instead("guide", lambda outline, limits: ["<b>Upload</b>"]), "not a block"),
]


def test_every_check_has_a_fault_to_find():
    assert all(any(part in check for part, _, _ in FAULTS) for check in CHECKS)


class Labels(KindContract):
    kind, answer_marker, upload_marker = "labels", "complaint", "no idea"
    atlas, submission = PACKAGE / "sample/atlas.csv", PACKAGE / "sample/predictions.csv"


@pytest.mark.parametrize(("part", "fault", "message"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_fault_is_found(labels_kind, monkeypatch, request, part, fault, message):
    [check], (name, spoil) = [name for name in CHECKS if part in name], fault
    monkeypatch.setattr(labels_kind, name, spoil(getattr(labels_kind, name)))
    contract = Labels()
    contract.setup_method()
    request.addfinalizer(contract.teardown_method)
    with pytest.raises(Exception, match=message):
        getattr(contract, check)()


def test_a_verdict_may_name_the_answer_only_where_it_is_withheld(labels_kind, monkeypatch, request):
    name, spoil = judging(lambda j, case, at: replace(j, verdict=case.data["label"]))
    monkeypatch.setattr(labels_kind, name, spoil(labels_kind.judge))
    contract = Labels()
    contract.setup_method()
    request.addfinalizer(contract.teardown_method)
    contract.test_no_answer_shows_to_an_entrant()
    monkeypatch.setattr(labels_kind, "verdict_tells_answer", False)
    with pytest.raises(AssertionError, match="in the verdict"):
        contract.test_no_answer_shows_to_an_entrant()
