import json

import pytest

from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind
from tests.in_process import minrank
from tests.support import SUITE

FORGERY = "cert.self_consistent_forgery"


@pytest.fixture
def record(reference):
    return json.loads((reference / "cert-atlas-records/reference-artifact-only.json").read_text())


@pytest.mark.parametrize("atlas", ["cert-atlas-rows", "cert-atlas.tar.gz"])
@pytest.mark.parametrize(("track", "missed"), [("artifact-only", [FORGERY]), ("anchored", [])])
def test_cert_atlass_records_are_self_reported(run, reference, atlas, track, missed):
    scored = run(reference / f"cert-atlas-records/reference-{track}.json", atlas=reference / atlas)
    summary = scored.summary
    assert (summary.self_reported, summary.isolated, scored.report["self_reported"]) == (True, None, True)
    assert summary.track == ("default" if atlas.endswith("rows") else track)
    assert summary.entry_name.startswith("lcert-verify")
    assert [id_ for id_, verdict in scored.verdicts.items() if verdict not in ("caught", "passed")] == missed
    assert summary.totals.score == (28 - len(missed)) / 28
    assert get_kind("verifiers").figures(summary.totals) == {"crashes_and_timeouts": None}


def test_the_command_says_that_a_record_is_self_reported(reference):
    record = reference / "cert-atlas-records/reference-artifact-only.json"
    done = minrank("score", reference / "cert-atlas-rows", record)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Self-reported: nothing was run here" in done.stdout
    assert "The ceiling is 0.9643" in done.stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"atlas_digest": "ab" * 32}, "is for another atlas or version"),
        ({"atlas_digest": ""}, "is for another atlas or version"),
        ({"detection": 0.9644}, "detection is 0.9644, but its missed and false_alarms make it 0.9643"),
        ({"false_alarms": ["cert.valid"]}, "precision is 1, but its missed and false_alarms make it 0.8750"),
        ({"atlas_score": 1}, "atlas_score is 1, but"),
        ({"atlas_score": float("nan")}, "at atlas_score: Input should be a finite number"),
        ({"sound": True}, "sound is true, but"),
        ({"n_cases": 35}, "n_cases is 35, and the atlas has 36"),
        ({"missed": [FORGERY, FORGERY]}, "repeats an id in missed"),
        ({"per_defect": {FORGERY: "caught"}}, "per_defect and missed disagree"),
        ({"per_defect": {"cert.vacuous": "MISSED"}}, "per_defect and missed disagree"),
        ({"track": "anchored"}, "is for the track anchored, and was entered on artifact-only"),
        ({"format": "cert-atlas-submission/2"}, "is neither a program nor a record"),
    ],
    ids=range(13),
)
def test_a_record_that_does_not_hold_is_refused(run, reference, record, change, message):
    with pytest.raises(InputError) as refusal:
        run(
            json.dumps(record | change),
            "r.json",
            atlas=reference / "cert-atlas.tar.gz",
            track="artifact-only",
        )
    assert message in str(refusal.value)


def test_a_refusal_does_not_tell_a_wrong_label_from_an_unknown_id(run, load, reference, record):
    atlas, messages = load(reference / "cert-atlas-rows"), set()
    for id_ in ("cert.valid", "no.such.case"):
        with pytest.raises(InputError, match="missed must hold ids of this atlas's invalid cases") as refusal:
            run(json.dumps(record | {"missed": [id_]}), "r.json", atlas=atlas)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_a_record_may_give_our_digest_and_holds_for_that_version_alone(run, load, record):
    first = load(SUITE)
    claims = {"atlas_digest": first.outline.digest, "n_cases": 8, "per_defect": {"quiet": "MISSED"}}
    claims |= {"missed": ["invalid/quiet/1"], "detection": 0.75, "atlas_score": 0.75}
    saved = json.dumps(record | claims).encode("utf-16")
    assert run(saved, "record", atlas=first).report["score"] == 0.75
    with pytest.raises(InputError, match="is for another atlas or version"):
        run(saved, "record", atlas=SUITE | {"invalid/loud/1.txt": "changed"}, made_for=first.pack)


def test_a_file_of_answers_is_told_that_it_is_no_program(run):
    with pytest.raises(InputError, match=r"^a\.jsonl is neither a program nor a record.*JSON at line 2"):
        run('{"id": 1}\n{"id": 2}\n', "a.jsonl")
