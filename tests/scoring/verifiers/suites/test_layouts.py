"""Suites as their repositories have them: twins, lists, roots and prefixes."""

import json

import pytest

from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind
from tests.in_process import minrank
from tests.support import PERFECT, SUITE, indexed, write, zipped

NOT_COMPARED = "accept or reject only; output is not compared"
TWO = SUITE | {"v2/valid/a.txt": "good", "v2/invalid/a.txt": "bad"}
PREFIXED = {
    "repo/cases/y_array_empty.json": "good",
    "repo/cases/y_.json": "good too",
    "repo/cases/n_number_-1.0..json": b"bad \xff",
    "repo/cases/i_string_huge.json": "either",
    "repo/cases/i_number.json": "either",
    "repo/cases/other.json": "",
    "repo/docs/index.json": '{"title": "Docs"}',
}


def test_toml_tests_cases_alone_are_a_plain_atlas_as_before(load, reference):
    outline = load(reference / "toml-test.tar.gz").outline
    assert (outline.digest[:16], outline.rules, outline.built_in_recipe) == ("d54cec70c93b0862", {}, "")
    assert get_kind("verifiers").caveats(outline) == []


def test_two_folders_give_ids_families_and_defects(load):
    loaded = load({"valid/a.b.toml": "", "Invalid/key/deep/c.toml": b"\xff", "valid/.gitkeep": ""})
    assert {id_: case.groups for id_, case in loaded.cases.items()} == {
        "invalid/key/deep/c": {"defect": "key", "family": "key"},
        "valid/a.b": {"family": "general"},
    }
    outline = loaded.outline
    assert (outline.sides, outline.tracks) == ([("detection", 1), ("precision", 1)], ["default"])
    assert "Hidden files are not cases: valid/.gitkeep." in outline.notes


@pytest.mark.parametrize("files", [SUITE, PREFIXED])
def test_a_layout_states_no_rule_and_does_not_pass_for_a_published_suite(load, files):
    outline = load(files).outline
    assert (outline.rules, outline.built_in_recipe, outline.features) == ({}, "", [])


@pytest.mark.parametrize(
    ("recipe", "message"),
    [("folders", "nor a built-in recipe"), ('files = "{label}/**"\nmarks = ["a"]', "unknown key 'marks'")],
)
def test_neither_a_layout_nor_its_keys_can_be_given_as_a_recipe(load, recipe, message):
    with pytest.raises(InputError, match=message):
        load(SUITE, recipe=recipe)


def test_ids_and_families_are_the_files_own_names_however_odd(load):
    ids = ["invalid/ /a ", "valid/\u200b/b\xa0", f"valid/{'c' * 200}/{'d' * 200}"]
    cases = load({f"{id_}.txt": id_ for id_ in ids}).cases
    assert {id_: cases[id_].groups["family"] for id_ in cases} == {id_: id_.split("/")[1] for id_ in ids}


@pytest.mark.parametrize(
    ("files", "near_miss"), [(PREFIXED, "repo/cases/Y_a.json"), (SUITE, "val\u0131d/a.txt")]
)
def test_a_name_that_nearly_has_a_label_is_not_read_and_gets_a_warning(load, files, near_miss):
    outline = load(files | {near_miss: ""}).outline
    assert outline.digest == load(files).outline.digest
    assert near_miss in outline.warnings[0]


def test_two_spellings_of_one_name_are_refused(load):
    with pytest.raises(InputError, match="would have the id 'valid/\u00e9'"):
        load(SUITE | {"valid/\u00e9.txt": "1", "valid/e\u0301.txt": "2"})


def test_an_index_among_a_suites_cases_is_a_case(load):
    assert "valid/index" in load({"valid/index.json": "{}", "invalid/a.json": "{"}).cases


def test_no_file_is_left_out_in_silence(load):
    outline = load(SUITE | {"LICENSE": "", "atlas.toml": "", "invalid-encoding/a.txt": ""}).outline
    assert "Not matched, and not read: LICENSE, atlas.toml, invalid-encoding/a.txt." in outline.notes
    assert outline.warnings == [
        "These look like cases, but are outside the layout and were not read: invalid-encoding/a.txt."
    ]


def test_a_twin_is_no_case_and_the_board_says_that_it_is_not_compared(load):
    outline = load(SUITE | {"valid/plain/1.json": "{}"}).outline
    assert outline.digest == load(SUITE).outline.digest
    assert NOT_COMPARED in " ".join(outline.notes)
    assert NOT_COMPARED in get_kind("verifiers").caveats(outline)[0]


def test_lists_that_were_not_used_and_strays_get_warnings(load):
    loaded = load(SUITE | {"files-v1": "", "files-v2": "", "invalid/a.multi": ""})
    lists, strays = loaded.outline.warnings
    assert "invalid/a" in loaded.cases
    assert "files-v1, files-v2" in lists
    assert "not the usual one: invalid/a.multi. Remove those that are not cases" in strays


TELLING = {
    "folders": {"valid/a.yes": "1", "valid/b.c.yes": "2", "invalid/a.no": "3", "invalid/b.c.no": "4"},
    "prefixes": {"y_a.yes": "1", "y_b.c.yes": "2", "n_a.no": "3"},
    "index": indexed(
        {"id": "a", "valid": True, "path": "1.yes"}, {"id": "b", "valid": False, "path": "2.no"}
    ),
    "recipe": {"valid/a.yes": "1", "invalid/a.no": "2", "atlas.toml": 'files = "{label}/*"'},
    "nearly": {f"valid/{n}.{'yes' if n else 'no'}": f"{n}" for n in range(5)}
    | {f"invalid/{n}.{'no' if n else 'yes'}": f"-{n}" for n in range(5)},
}


@pytest.mark.parametrize("shape", TELLING)
def test_a_program_that_reads_only_the_extension_scores_nothing(run, load, shape):
    loaded = load(TELLING[shape])
    scored = run("def verify(path): return print(path) or path.endswith('.yes')", "a.py", atlas=loaded)
    assert (scored.report["score"], set(scored.outputs)) == (0, {"/case/case\n"})
    assert any(note.startswith("Extensions would tell the label") for note in loaded.outline.notes)


def test_an_accepted_challenge_loses_its_extension_with_the_rest(load):
    case = {"type": [".no", None], "content": "eA=="}
    accepted = json.dumps([{"number": 1, "case": case, "valid": False, "finder": "ann"}])
    loaded = load({"minrank-challenges.json": accepted, "source/suite.zip": zipped(TELLING["folders"])})
    assert loaded.contents["invalid/challenges/1"] == {"case": b"x"}


def test_extensions_that_tell_nothing_are_kept(load):
    loaded = load(SUITE | {"valid/a.json": "1", "invalid/a.json": "2"})
    assert {name for files in loaded.contents.values() for name in files} == {"case.txt", "case.json"}


@pytest.mark.parametrize("recipe", ["", 'files = "{label}/**"'])
def test_a_readme_and_its_like_are_left_out_with_a_note(load, recipe):
    others = ["invalid/Makefile", "invalid/loud/readme.txt", "valid/LICENSE.txt", "valid/README.md"]
    files = SUITE | {"valid/notice.txt": "good", "valid/readme-link.txt": "good too"}
    loaded = load(files | dict.fromkeys(others, "About"), recipe=recipe).outline
    assert (loaded.cases, loaded.digest, loaded.warnings) == (
        10,
        load(files, recipe=recipe).outline.digest,
        [],
    )
    assert any(note.endswith(f"are not cases: {', '.join(others)}.") for note in loaded.notes)


def test_a_suite_of_readmes_keeps_them(load):
    assert list(load({"valid/a/README.md": "1", "invalid/a/README.md": "2"}).cases) == [
        "invalid/a/README",
        "valid/a/README",
    ]


def test_the_command_takes_a_root_a_list_on_disk_and_rules(sandbox, tmp_path):
    atlas, verifier = write(tmp_path / "a.zip", zipped(TWO)), write(tmp_path / "v.py", PERFECT)
    only = write(tmp_path / "mine", "valid/plain\ninvalid/quiet/1.txt\ninvalid/gone.txt\n")
    done = minrank("score", atlas, verifier, "--root", ".", "--only", only, "--rule", "crash_is_wrong=true")
    assert done.returncode == 0
    assert done.stderr == "mine lists paths that are not in the atlas: invalid/gone.txt.\n"
    assert {"4 valid and 1 invalid cases.", "rule crash_is_wrong=true"} <= set(done.stdout.splitlines())
    assert "NAME=VALUE" in minrank("score", atlas, only, "--rule", "strict", status=2).stderr


@pytest.mark.parametrize(("root", "cases"), [("v2", 2), ("main/v2/", 2), (".", 8), ("main", 8)])
def test_a_root_picks_one_of_two_atlases(load, root, cases):
    wrapped = {f"main/{name}": text for name, text in TWO.items()}
    with pytest.raises(InputError, match=r"as the folder to read \(--root\): main, main/v2\."):
        load(wrapped)
    assert load(wrapped, root=root).outline.cases == cases


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("start", ["", "./", "tests\\", "main/tests/"])
def test_a_list_may_be_saved_in_any_way_and_start_from_any_folder(load, encoding, start):
    text = f"# The small set\r\n\r\n{start}valid/plain/2.txt \r\n{start}invalid/quiet\r\n"
    files = {f"main/tests/{name}": content for name, content in SUITE.items()}
    loaded = load(files | {"main/lists/small": text.encode(encoding)}, only="small")
    assert (list(loaded.cases), loaded.outline.warnings) == (["invalid/quiet/1", "valid/plain/2"], [])


def test_a_list_picks_among_an_indexs_cases_and_keeps_a_folder_whole(load):
    files = indexed(
        {"id": "a", "valid": True},
        {"id": "b", "valid": True, "anchor": "x"},
        {"id": "c", "valid": False, "path": "c", "text": None},
        n_cases=3,
    )
    loaded = load(files | {"c/1": "", "c/2": "", "list": "cases/0.txt\nc/1"}, only="list")
    assert {id_: list(files) for id_, files in loaded.contents.items()} == {
        "a": ["case.txt"],
        "c": ["1", "2"],
    }
    assert loaded.outline.tracks == ["default"]


@pytest.mark.parametrize(
    ("extra", "choices", "message"),
    [
        ({}, {"root": "v3"}, "suite.zip has no folder called 'v3'"),
        ({}, {"root": "../x"}, "that path leads outside it"),
        (
            {"x/deep/a": "", "y/deep/a": ""},
            {"root": "deep"},
            "more than one folder called deep: x/deep, y/deep",
        ),
        ({}, {"only": "list"}, "has no list file called 'list'"),
        ({"list": "# nothing"}, {"only": "list"}, "list lists no paths"),
        ({"list": "a\n/etc/b"}, {"only": "list"}, "list, line 2, is a path that leads outside it"),
        ({"list": "valid/x.txt"}, {"only": "list"}, "has none of the paths that list lists"),
        ({"list": "valid/plain"}, {"only": "list"}, "has no invalid case"),
        ({"v3/valid/a.txt": "", "list": "valid/a.txt"}, {"only": "list"}, "in more than one folder: v2, v3"),
    ],
)
def test_a_root_or_a_list_that_does_not_fit_is_refused(load, extra, choices, message):
    with pytest.raises(InputError) as refusal:
        load(TWO | extra, **choices)
    assert message in str(refusal.value)


def test_a_file_is_no_twin_if_invalid_cases_have_its_extension(load):
    with pytest.raises(InputError, match="would have the id 'valid/plain/1'"):
        load(SUITE | {"valid/plain/1.yaml": "", "invalid/other.yaml": ""})


def test_prefixes_give_labels_and_families_and_the_rest_is_accounted_for(load):
    loaded = load(PREFIXED)
    assert {id_: (case.data["valid"], case.groups) for id_, case in loaded.cases.items()} == {
        "n_number_-1.0.": (False, {"defect": "number", "family": "number"}),
        "y_": (True, {"family": "general"}),
        "y_array_empty": (True, {"family": "array"}),
    }
    assert loaded.contents["n_number_-1.0."] == {"case.json": b"bad \xff"}
    assert loaded.outline.notes[2:] == [
        "Files that start with i_ are skipped, since either answer is right: "
        "i_number.json, i_string_huge.json.",
        "Not matched, and not read: other.json.",
        "Outside repo/cases, and not read: repo/docs/index.json.",
    ]


def test_a_prefixed_case_is_shown_without_its_prefix_or_family(run):
    source = "def verify(path, case): print(path, case['family'])"
    assert set(run(source, "a.py", atlas=PREFIXED).outputs) == {"/case/case.json None\n"}
