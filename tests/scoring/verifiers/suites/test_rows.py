import json

import pytest

from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind
from tests.support import GRID_QUESTIONS, json_lines, write


def row(id_, valid, files, **more):
    fields = {"id": id_, "family": "notes", "valid": valid, "artifact_files": list(files)}
    return fields | {"artifact_json": json.dumps(files)} | more


GOOD = row("good", True, {"valid.txt": "good\r\n\udcff"})
BAD = row("bad", False, {"a": "", "in/b.json": json.dumps(GRID_QUESTIONS)}, visibility="open")


def test_cert_atlas_has_the_same_cases_in_its_rows_as_in_its_archive(load, reference):
    rows, archive = load(reference / "cert-atlas-rows"), load(reference / "cert-atlas.tar.gz")
    assert (len(rows.contents), rows.contents) == (36, archive.contents)
    for id_, case in rows.cases.items():
        assert (case.data, case.groups) == (
            archive.cases[id_].data | {"anchor": None},
            archive.cases[id_].groups,
        )
    assert (rows.outline.tracks, rows.outline.ceilings, rows.outline.warnings) == (
        ["default"],
        {"default": 27 / 28},
        [],
    )
    assert (archive.outline.tracks, archive.outline.ceilings) == (["artifact-only", "anchored"], {})
    [caveat] = get_kind("verifiers").caveats(rows.outline)
    assert caveat == "The ceiling is 0.9643: not every case can be decided from what a verifier is given."


def test_one_file_makes_a_file_case_and_several_a_folder(load, tmp_path):
    loaded = load(write(tmp_path / "rows", json_lines([GOOD, BAD])))
    assert loaded.contents["good"] == {"case.txt": b"good\r\n\xff"}
    assert (list(loaded.contents["bad"]), loaded.cases["bad"].visibility) == (["a", "in/b.json"], "open")


@pytest.mark.parametrize(
    "files",
    [
        {"set/data/1.jsonl": json_lines([GOOD]), "set/data/2.jsonl": json_lines([BAD]), "set/README.md": ""},
        {"valid/0.jsonl": json_lines([GOOD]), "invalid/0.jsonl": json_lines([BAD]), "valid/.gitkeep": ""},
        {"rows.json": json.dumps([GOOD, BAD], indent=1)},
        {"rows.jsonl": json_lines([GOOD, BAD]).replace("\n", "\r\n\r\n").encode("utf-16")},
    ],
)
def test_rows_read_the_same_however_they_are_split_and_saved(load, files):
    assert load(files).cases == load({"a.jsonl": json_lines([GOOD, BAD])}).cases


def test_a_file_of_rows_that_was_not_read_gets_a_warning(load):
    outline = load({"1.jsonl": json_lines([GOOD, BAD | {"weight": 2}]), "2.jsonl": "<html>"}).outline
    assert [warning.rpartition(": ")[2] for warning in outline.warnings] == ["2.jsonl.", "weight."]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (GOOD, "line 2: the id 'good' is also that of a.jsonl, line 1"),
        (BAD | {"valid": None}, "line 2, at valid: Input should be a valid boolean"),
        (BAD | {"artifact_json": "{"}, "line 2: artifact_json is not valid JSON"),
        (row("b", False, {}), "line 2: artifact_json must map the name of one file or more"),
        (row("b", False, {"a": 1}), "line 2: artifact_json must map"),
        (BAD | {"artifact_files": ["a"]}, "artifact_files and artifact_json name different files"),
        (row("b", False, {"../a": "", "b": ""}), "'../a' is not a path in the atlas"),
        (row("b", False, {"a": "", "a/b": ""}), "uses one path for two things"),
        (row("b", False, {"a": "\ud800"}), "half of a surrogate pair"),
        (BAD | {"atlas_digest": "bb"}, "different atlas digests: aa, bb"),
    ],
    ids=range(10),
)
def test_a_faulty_row_is_refused_with_its_line(load, second, message):
    with pytest.raises(InputError) as refusal:
        load({"a.jsonl": json_lines([GOOD | {"atlas_digest": "aa"}, second])})
    assert message in str(refusal.value)
