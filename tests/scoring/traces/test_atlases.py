import gzip
import json

import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from tests.scoring.traces.conftest import KIND
from tests.scoring.traces.documents import L1, base, base_with, full
from tests.support import GRID_QUESTIONS, indexed, json_lines, tarred, write, zipped

TEXT = json.dumps(base(), indent=1)
OTHER = base_with({"dungeons[0].name": "Another"})


def outline(pack):
    with Pack(pack) as atlas:
        return atlas.outline


def ids(pack):
    with Pack(pack) as atlas:
        return atlas.ids


def handed_out(pack):
    with Pack(pack) as atlas:
        return dict(KIND.questions(atlas))


def test_a_map_is_named_by_its_file_or_its_folder(keys):
    files = {"set/Cafe\u0301.JSON": TEXT, "set/deep/tomb/Geometry.json": OTHER, "set/README.md": "Hello"}
    pack = keys(files | {"set/.DS_Store": "x", "set/.cache/old.json": TEXT})
    assert ids(pack) == ["Caf\u00e9", "tomb"]
    assert outline(pack).side_names == [
        "floor",
        "edges",
        "doors",
        "areas",
        "links",
        "verdicts",
        "keys",
        "connections",
    ]
    assert outline(pack).warnings == []
    assert "README.md" in outline(pack).notes[-1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crypt.json", b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode()),
        ("crypt.json", TEXT.encode("utf-16")),
        ("crypt.json.gz", gzip.compress(TEXT.encode())),
        ("crypt.zip", zipped({"geometry.json": TEXT})),
        (
            "maps.zip",
            zipped({"a/crypt.json.gz": gzip.compress(TEXT.encode()), "__MACOSX/a/._crypt.json": "x"}),
        ),
        ("maps.tgz", tarred({"a/crypt/geometry.json": TEXT})),
    ],
    ids=range(6),
)
def test_how_a_key_was_saved_changes_nothing(prepare, keys, tmp_path, name, content):
    assert (
        outline(prepare(write(tmp_path / name, content))).digest == outline(keys({"crypt.json": TEXT})).digest
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": base_with({"panels[1].scale_feet": 7})}, r"a.json, at panels\[1\].scale_feet"),
        ({"a.json": TEXT[:200]}, "a.json is not valid JSON"),
        ({"a.json": {"dungeons": []}}, "a.json, at dungeons"),
        ({"a.json": {"regions": base()["regions"]}}, "a.json, at dungeons"),
        ({"a/geometry.json": "[]"}, "a/geometry.json: Input should be an object"),
        ({"a.json": TEXT, "b.json": ""}, "b.json is empty"),
        ({"a.json": TEXT, "A/geometry.json": TEXT}, "A/geometry.json and a.json would both be the map"),
    ],
)
def test_a_faulty_atlas_is_recognised_and_refused_with_the_cause(keys, files, message):
    with pytest.raises(InputError, match=message):
        keys(files)


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"valid/a.json": TEXT, "invalid/b/geometry.json": "{}", "sample.json": TEXT}, "verifiers"),
        (
            indexed(
                {"id": "a", "valid": True, "path": "a/geometry.json", "text": TEXT},
                {"id": "b", "valid": False, "path": "b.json", "text": TEXT},
            ),
            "verifiers",
        ),
        ({"questions.json": json.dumps(GRID_QUESTIONS)}, "paths"),
        ({"questions.jsonl": json_lines(row | {"regions": 2} for row in GRID_QUESTIONS)}, "paths"),
    ],
)
def test_other_kinds_of_atlas_are_left_to_them(keys, files, kind):
    assert outline(keys(files)).kind == kind


def test_a_skeleton_has_the_ids_and_nothing_else(keys):
    [(name, content)] = handed_out(keys({"crypt.json": full()})).items()
    assert name == "crypt/skeleton.json"
    assert json.loads(content) == {
        "regions": [{"id": "r1"}, {"id": "r1b"}, {"id": "r2"}],
        "panels": [{"id": "p1"}, {"id": "p1b"}, {"id": "p2"}],
        "dungeons": [{"id": "demo", "levels": [{"number": 1}, {"number": 2}]}],
    }


def test_what_may_hold_answers_stays_back_and_the_organiser_is_told_what_goes(keys):
    strays = {
        "geometry copy.json": TEXT,
        "geometry.png": "a picture of the answer",
        "answers.json": '{"doors": 4}',
        "old/geometry.json": TEXT,
        "key.bak": "anything",
        "r2.png": TEXT.encode("utf-16"),
        "data.txt": '{"doors": 4}',
        "notes.md": f"The key is\n{TEXT}",
        "all.dat": zipped({"geometry.json": TEXT}),
        ".history": "anything",
    }
    others = {"r1.png": b"\x89PNG", "solved/r1.png": b"\x89PNG", "walls.csv": "w,o,d"}
    pack = keys({f"crypt/{name}": each for name, each in ({"geometry.json": TEXT} | strays | others).items()})
    assert handed_out(pack).keys() == {"crypt/skeleton.json", "crypt/r1.png"}
    assert outline(pack).notes[1].endswith("1 page image: crypt/r1.png.")
    unnamed, withheld = outline(pack).warnings
    assert unnamed.endswith("open map: crypt/solved/r1.png, crypt/walls.csv.")
    assert all(f"crypt/{name}" in withheld for name in strays)
    # They are stored and digested, so it is the download that holds them back, in any stored version.
    with Pack(pack) as atlas:
        assert others.keys() <= atlas.sizes(atlas.case("crypt")).keys()


@pytest.mark.parametrize(
    ("named", "present", "given"),
    [
        ("R1.png", ["scans/r1.png"], ["scans/r1.png"]),
        ("r1.png", ["scans/r1.png", "solved/r1.png"], []),
        ("scans/r1.png", ["r1.png", "scans/r1.png", "solved/r1.png"], ["scans/r1.png"]),
        ("/home/ada/r1.png", ["r1.png", "solved/r1.png"], ["r1.png"]),
    ],
)
def test_an_image_that_a_key_names_is_one_file(keys, named, present, given):
    files = {"geometry.json": TEXT.replace('"r1.png"', f'"{named}"')} | dict.fromkeys(present, b"\x89PNG")
    pack = keys({f"crypt/{name}": each for name, each in files.items()})
    assert list(handed_out(pack)) == [f"crypt/{name}" for name in ("skeleton.json", *given)]


def test_files_beside_keys_that_share_a_folder_are_not_handed_out(keys):
    pack = keys({"a.json": TEXT, "b.json": TEXT, "r1.png": "x", "manifest.json": '{"maps": 2}'})
    assert list(handed_out(pack)) == ["a/skeleton.json", "b/skeleton.json"]
    same, not_keys, images = outline(pack).warnings
    assert ("a and b" in same, "manifest.json" in not_keys, "r1.png" in images) == (True, True, True)


def test_exported_keys_are_the_same_atlas(keys):
    files = {"a.json": TEXT.encode("utf-16"), "b/geometry.json": OTHER, "b/r1.png": "x", "b/x.json": "{}"}
    with Pack(keys(files)) as atlas:
        assert outline(keys(dict(KIND.export(atlas, atlas.cases())))).digest == atlas.outline.digest


def test_a_key_that_cannot_score_one_is_named_with_the_side(keys):
    [warning] = outline(keys({"crypt.json": base_with({f"{L1}.panels[1].origin": [20, 0]})})).warnings
    assert "crypt on areas (3 of 4), crypt on links (3 of 7)" in warning


def test_the_example_is_valid_and_depends_on_the_skeletons_alone(keys, scored):
    bare = {
        "dungeons": [{"id": "d", "name": "", "levels": [{"number": 3, "verdict": "fallback", "reason": ""}]}]
    }
    examples = []
    for key in (base(), full()):
        with Pack(pack := keys({"crypt.json": key, "bare.json": bare})) as atlas:
            examples.append(KIND.example(atlas))
    assert examples[0] == examples[1]
    assert scored(examples[0], pack=pack).verdicts == {"bare": "exact", "crypt": "inexact"}


def test_the_real_keys_score_one(prepare, scored, reference_maps):
    files = {path.name: path.read_bytes() for path in reference_maps.iterdir()}
    result = scored(files, pack=prepare(reference_maps))
    assert list(result.verdicts.values()) == ["exact"] * 11
    assert result.report["score"] == 1
    assert [side["total"] for side in result.report["sides"].values()] == [1114, 2626, 41, 45, 43, 40, 44, 70]
    assert outline(result.pack).warnings == []
