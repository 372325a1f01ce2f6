"""Recipes: the manual's examples, made-up suites of other shapes, and what a recipe may not do."""

import json
import re
import shlex

import pytest

from scoring.atlas.pack import Changes, Pack
from scoring.core.errors import InputError, RecipeChoiceError
from scoring.verifiers.suites.recipe import Recipe
from tests.in_process import minrank
from tests.support import ROOT, SUITE, blocks, folder, tarred, write

PAGE = "".join(
    (ROOT / "docs" / name).read_text() for name in ("reference/recipes.md", "tasks/write-a-recipe.md")
)
RULES, BY_STEM, BY_EXTENSION, BY_FIELD, BY_CONDITION, OF_OUTPUTS = blocks(PAGE, "toml")
STEMS = {path: json.dumps(f"file {n}") for n, path in enumerate(blocks(PAGE, "text")[0].split())}
EXTENSIONS = {"a.good": "1", "a.bad": "2", "deep/b.good": "3", "notes.txt": ""}
FIELDS = {"dates.yaml": blocks(PAGE, "yaml")[0]}
GROUP = '[{"description": "ints", "schema": {"const": 1.0}, "tests": [%s]}]'
SCHEMAS = {
    "tests/draft7/const.json": GROUP
    % """{"description": "big", "data": 12345678901234567890.10e+2, "valid": false},
         {"description": "one", "data": 1, "valid": true}, {"description": "?", "data": 0, "valid": null}""",
    "tests/draft7/optional/more.json": "[]",
    "remotes/integer.json": '{"type": "integer"}',
}
YAMLS = {
    "AB12/in.yaml": "a: 1",
    "AB12/===": "A mapping\n",
    "AB12/test.event": "+STR\n-STR\n",
    "CD34/00/in.yaml": "a: [",
    "CD34/00/error": "",
    "tags/flow/CD34/00/in.yaml": "a: [",
    "tags/error/CD34/00/in.yaml": "a: [",
}
TOMLS = {
    "tests/valid/key/a.toml": "a = 1",
    "tests/valid/key/a.json": '{"a": {"type": "integer", "value": "1"}}',
    "tests/invalid/key/a.toml": "a = ",
    "tests/invalid/newer.toml": "b = ",
    "tests/files-toml-9.9": "valid/key/a.toml\nvalid/key/a.json\ninvalid/key/a.toml\n",
}
PREFIXED = {f"test_parsing/{label}_array_a.json": f"[{n}]" for n, label in enumerate("yni")}
EVERY_SHAPE = {
    "stem": (STEMS, BY_STEM),
    "extension": (EXTENSIONS, BY_EXTENSION.replace('extension = "conf"', "")),
    "field": (FIELDS, BY_FIELD),
    "condition": ({"vectors.json": blocks(PAGE, "json")[0]}, BY_CONDITION),
    "json-schema": (SCHEMAS, "json-schema:7"),
    "yaml-test-suite": (YAMLS, "yaml-test-suite"),
    "toml-test": (TOMLS, "toml-test:9.9"),
    "json-test-suite": (PREFIXED, "json-test-suite"),
}


def labels(loaded):
    return {case.id: case.data["valid"] for case in loaded.cases.values()}


def test_the_label_ends_the_stem_and_the_output_is_in_another_folder(load):
    loaded = load(STEMS, recipe=BY_STEM)
    assert labels(loaded) == {
        "inputs/numbers/zero-ok": True,
        "inputs/numbers/two-dots-bad": False,
        "inputs/strings/empty-ok": True,
        "inputs/strings/nul-maybe": None,
    }
    assert loaded.contents["inputs/strings/empty-ok"] == {"case.txt": b'"file 2"', "expected": b'"file 5"'}
    assert loaded.cases["inputs/numbers/two-dots-bad"].groups == {"family": "numbers", "defect": "numbers"}


@pytest.mark.parametrize(
    ("recipe", "name"), [(BY_EXTENSION, "case.conf"), (EVERY_SHAPE["extension"][1], "case")]
)
def test_the_label_is_the_extension_which_is_hidden(load, recipe, name):
    loaded = load(EXTENSIONS, recipe=recipe)
    assert labels(loaded) == {"a.good": True, "a.bad": False, "deep/b.good": True}
    assert {each for files in loaded.contents.values() for each in files} == {name}


def test_the_label_is_a_field_with_three_values(load):
    loaded = load(FIELDS, recipe=BY_FIELD)
    assert labels(loaded) == {"dates/1/1": True, "dates/1/2": False, "dates/1/3": None}
    [shown] = re.findall('`({"format".*?})`', PAGE)
    assert loaded.contents["dates/1/1"] == {"case.json": shown.encode(), "expected": b"[2024, 2, 29]"}
    assert [list(case.tags) for case in loaded.cases.values()] == [["leap"], ["leap", "range"], []]


def test_the_label_is_a_condition_and_the_input_is_a_fields_bytes(load):
    files, recipe = EVERY_SHAPE["condition"]
    assert load(files, recipe=recipe).contents == {
        "vectors/2": {"case.bin": b"\x18\x64", "expected": b"100"},
        "vectors/3": {"case.bin": b"\xf9\x3c\0", "expected": b"1", "expected.2": b'"1.0"'},
        "vectors/4": {"case.bin": b"\x18"},
    }


def test_there_are_only_outputs(load):
    files = {f"{name}/a.{end}": "[1]" for name in ("plain", "quoted") for end in ("csv", "json")}
    outline = load(files, recipe=OF_OUTPUTS).outline
    assert (outline.side_names, outline.rules["output"]) == (["plain", "quoted"], "json")


def test_a_record_has_only_the_named_fields_and_numbers_as_written(load):
    loaded = load(SCHEMAS)
    assert labels(loaded) == {"const/1/1": False, "const/1/2": True, "const/1/3": None}
    assert loaded.contents["const/1/1"] == {
        "case.json": b'{"schema": {"const": 1.0}, "data": 12345678901234567890.10e+2}'
    }
    assert loaded.cases["const/1/1"].title == "ints: big"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '\ufeff{"x": 1.50, "ok": true}\r\n\r\n{"x": "no", "ok": "False"}\r\n'),
        ("a.yml", "x: 1.50\nok: true\n---\n<<: {x: no}\nok: false\n"),
    ],
)
def test_lines_and_documents_are_records(load, name, text):
    loaded = load({name: text}, recipe='files = "a.*"\nfields = "x"\nlabel = "{ok}"')
    assert list(labels(loaded).values()) == [True, False]
    assert [each["case.json"] for each in loaded.contents.values()] == [b'{"x": 1.50}', b'{"x": "no"}']


def test_a_file_beside_the_case_gives_the_label_the_title_and_the_tags(load):
    loaded = load(YAMLS)
    assert labels(loaded) == {"AB12": True, "CD34/00": False}
    assert (loaded.cases["AB12"].title, list(loaded.cases["CD34/00"].tags)) == (
        "A mapping",
        ["error", "flow"],
    )


def test_tag_folders_count_as_read_and_get_a_warning_if_they_tag_nothing(load):
    recipe = BY_STEM + 'tag_folders = "tags/{tag}"'
    whole = load(STEMS | {"tags/edge/inputs/numbers/zero-ok.txt": ""}, recipe=recipe).outline
    assert ("Not matched, and not read: README.md." in whole.notes, list(whole.warnings)) == (True, [])
    [warning] = load(STEMS | {"tags/edge/zero-ok.txt": ""}, recipe=recipe).outline.warnings
    assert "tag_folders gives no case a tag" in warning


def test_a_short_shared_file_may_equal_an_answer_by_chance(load):
    files = STEMS | {"lib/other.json": STEMS["outputs/zero-ok.json"]}
    notes = load(files, recipe=BY_STEM + 'fixtures = "lib"').outline.notes
    assert "Shared files, which every program can read: 1." in notes


def test_a_recipe_states_rules_and_compares_its_outputs_in_their_format(load):
    stated = {"output": "text", "reject_returncodes": "1, 64-78", "crash_is_wrong": "true"}
    outline = load(STEMS | {"atlas.toml": BY_STEM + RULES}).outline
    assert (outline.rules, outline.built_in_recipe) == (stated, "")
    assert load(STEMS, recipe=BY_STEM).outline.rules == {"output": "json"}
    assert load(STEMS | {"outputs/zero-ok.json": "zero"}, recipe=BY_STEM).outline.rules == {"output": "text"}
    assert load(EXTENSIONS, recipe=BY_EXTENSION).outline.rules == {}


def test_a_suites_own_recipe_reads_as_a_given_one(load):
    own = {f"repo-main/{path}": text for path, text in (STEMS | {"atlas.toml": BY_STEM}).items()}
    assert load(own).outline.digest == load(STEMS, recipe=BY_STEM).outline.digest


def test_a_download_that_has_two_readings_is_refused_with_both(load):
    with pytest.raises(RecipeChoiceError, match="json-schema:draft7, json-schema:draft2020-12"):
        load(SCHEMAS | {"tests/draft2020-12/const.json": SCHEMAS["tests/draft7/const.json"]})


def test_check_shows_what_the_page_says_and_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(folder(tmp_path, {"recipe.toml": BY_STEM}))
    folder(tmp_path / "suite", STEMS)
    command, _, shown = blocks(PAGE, "console")[0].partition("\n")
    printed = minrank(*shlex.split(command)[2:]).stdout
    assert shown.strip("…\n") in printed
    assert printed.count("Sample case") == 3
    assert '"file 1"' in printed


def test_table_takes_the_recipe_and_the_rule(tmp_path, monkeypatch, sandbox):
    monkeypatch.chdir(folder(tmp_path, {"echo.py": "def verify(path): return len(open(path).read()) > 4"}))
    folder(tmp_path / "suite", TOMLS)
    words = ["table", "echo.py", "--atlas", "suite", "--recipe", "toml-test:9.9"]
    assert "**0.0000**" in minrank(*words).stdout
    assert "**1.0000**" in minrank(*words, "--rule", "output=none").stdout


def test_every_key_is_described():
    keys = re.findall(r"`(\w+)(?: = true)?`", PAGE.partition("## Keys")[2].partition("\n## ")[0])
    assert set(keys) - {"true", "false", "null"} == {f.alias or k for k, f in Recipe.model_fields.items()}


@pytest.mark.parametrize(
    ("shape", "path", "corrected"),
    [
        ("stem", "outputs/zero-ok.json", 1),
        ("json-schema", "remotes/integer.json", 3),
        ("stem", "README.md", 0),
    ],
)
def test_a_changed_output_or_shared_file_has_cases_judged_again(load, shape, path, corrected):
    files, recipe = EVERY_SHAPE[shape]
    before, after = load(files, recipe=recipe), load(files | {path: "2"}, recipe=recipe)
    with Pack(before.pack) as old, Pack(after.pack) as new:
        assert len(Changes.between(old, new).corrected) == corrected
    assert (before.outline.digest != after.outline.digest) == bool(corrected)


LOOKS_AROUND = """
import json, os, sys

def verify(path, case):
    folders = [os.path.dirname(path), os.getcwd(), "/tmp", *filter(None, [case.get("fixtures")])]
    files = [os.path.join(top, name) for each in folders for top, _, names in os.walk(each) for name in names]
    seen = {file: [os.stat(file).st_mtime, os.stat(file).st_mode, file == path or os.path.getsize(file)]
            for file in files}
    print(json.dumps([case, seen, dict(os.environ), sys.argv], sort_keys=True))
    print(open(path, errors="replace").read(), end="")
    return True
"""


@pytest.mark.parametrize("shape", EVERY_SHAPE)
def test_only_the_content_differs_between_cases_so_no_label_or_output_can_be_found(run, load, shape):
    files, recipe = EVERY_SHAPE[shape]
    loaded = load(files, recipe=recipe)
    scored = run(LOOKS_AROUND, "looks.py", atlas=loaded)
    [surroundings] = {output.partition("\n")[0] for output in scored.outputs}
    case, seen, *_ = json.loads(surroundings)
    assert case["family"] is None
    shared = [f"{case['fixtures']}/integer.json"] if shape == "json-schema" else []
    assert [path for path in seen if not path.endswith(".py")] == sorted([case["path"], *shared])
    assert not re.search(
        "valid|pass|fail|parsed|result", "".join(o.partition("\n")[2] for o in scored.outputs)
    )


def test_a_command_reads_the_shared_files_and_cannot_change_them(run, load):
    script = 'cat "$1/integer.json"; ! echo 1 2>/dev/null >"$1/integer.json"'
    scored = run(script, "a.sh", atlas=load(SCHEMAS), command="sh a.sh {fixtures}")
    assert scored.verdicts == {"const/1/1": "missed", "const/1/2": "passed", "const/1/3": "either_accepted"}
    assert all(output.startswith('{"type": "integer"}') for output in scored.outputs)
    assert [side["total"] for side in scored.report["sides"].values()] == [1, 1]


TWO_FOLDERS = 'files = "{label}/**"\n'
RECORDS = 'files = "*.yaml"\nrecords = "examples"\nlabel = "{result}"\n'
RECORDS += 'valid = "pass"\ninvalid = ["fail", "unspecified"]\n'


@pytest.mark.parametrize(
    ("files", "recipe", "message"),
    [
        (SUITE, "toml", "neither a recipe file nor a built-in recipe"),
        (SUITE, 'file = "*"', "unknown key 'file'. Did you mean files"),
        (SUITE, "files = ", "not valid TOML"),
        (SUITE, TWO_FOLDERS + "rules.strict = true", "at rules: There is no rule 'strict'"),
        (SUITE, TWO_FOLDERS + '[rules]\nid = "{stem}"', "other keys go above"),
        (SUITE, TWO_FOLDERS + 'rules.output = "xml"', "at rules: output must be one of"),
        (SUITE, TWO_FOLDERS + "rules.reject_returncodes = [1, 0]", "'0' is not one"),
        (SUITE, TWO_FOLDERS + "rules.crash_is_wrong = 0.5", "at rules: crash_is_wrong must be .* '0.5'"),
        (SUITE, TWO_FOLDERS + 'rules.output = "text"', "needs expected outputs"),
        (SUITE, 'files = "**"', "Nothing gives the label"),
        (SUITE, 'files = "{label}/*.c"', "no file matches files"),
        (SUITE, TWO_FOLDERS + 'id = "{stem}"', "would have the id '1'"),
        (SUITE, TWO_FOLDERS + 'title = "{name}"', "title uses {name}, for which no case has a value"),
        (TOMLS, "toml-test:1.0.0", "has no variant '1.0.0'.*toml-test:9.9"),
        (SUITE, 'files = "../{label}/*"', "not a path in the suite"),
        (SUITE, TWO_FOLDERS + 'root = "/"', "not a path in the suite"),
        (SUITE, TWO_FOLDERS + 'output_file = "../{stem}"', "not a path in the suite"),
        (SUITE, TWO_FOLDERS + 'fixtures = ".."', "not a path in the suite"),
        (SUITE, TWO_FOLDERS + 'fixtures = "."', "fixtures cannot be the whole suite"),
        (SUITE, TWO_FOLDERS + 'fixtures = "invalid/quiet"', "fixtures cannot hold cases or answers"),
        (STEMS, BY_STEM + 'fixtures = "outputs"', "fixtures cannot hold cases or answers"),
        (TOMLS | {"tests/x/a": TOMLS["tests/valid/key/a.json"]},
         'root = "tests"\nfiles = "{label}/**/*.toml"\noutput_file = "{folder}/{stem}.json"\nfixtures = "x"',
         "a copy of valid/key/a.json"),
        (STEMS | {"lib/zero-ok.json": STEMS["outputs/zero-ok.json"]}, BY_STEM + 'fixtures = "lib"',
         "a copy of outputs/zero-ok.json"),
        (STEMS, BY_STEM.replace('"ok"', '"good"'), "no valid case.*have no label.*zero-ok.txt"),
        (FIELDS, RECORDS + 'fields = ["text", "result"]', "would show the program the label"),
        (FIELDS, RECORDS + 'fields = "parent.examples"', "would show the program the records"),
        (FIELDS, RECORDS + 'fields = "parsed"\noutput_json = "parsed"', "the program the expected output"),
        (FIELDS, RECORDS + 'fields = "txt"', "dates.yaml, record 1/1 has no field 'txt'"),
        (FIELDS, BY_FIELD.replace("unspecified", "open"), "record 1/3 has the label 'unspecified'"),
        ({"a.json": '[{"label": true, "in": "../secret"}]'}, 'files = "a.json"\ninput_file = "{in}"',
         "input_file gives the path '../secret'"),
    ],
)  # fmt: skip
def test_a_faulty_recipe_is_refused_with_its_key_or_file(load, files, recipe, message):
    with pytest.raises(InputError, match=message):
        load(files, recipe=recipe)


def test_a_link_cannot_lead_a_recipe_out_of_the_suite(load, tmp_path):
    secret = write(tmp_path / "secret", "1")
    suite = folder(
        tmp_path / "suite", {path: text for path, text in STEMS.items() if "zero-ok.json" not in path}
    )
    (suite / "outputs/zero-ok.json").symlink_to(secret)
    archive = write(tmp_path / "suite.tar.gz", tarred(EXTENSIONS, links={"c.good": str(secret)}))
    for path, recipe in ((suite, BY_STEM), (archive, BY_EXTENSION)):
        with pytest.raises(InputError, match="link"):
            load(path, recipe=recipe)


def test_a_small_suite_cannot_make_a_huge_atlas(load):
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    with pytest.raises(InputError, match="aliases"):
        load({"a.yaml": aliases}, recipe='files = "a.yaml"\nfields = "a40"')
    inherited = {"big": "x" * 100_000, "tests": [{"label": True}] * 1000}
    with pytest.raises(InputError, match="64 times the suite's size"):
        load({"a.json": json.dumps(inherited)}, recipe='files = "a.json"\nrecords = "tests"\nfields = "big"')


def test_the_example_of_plain_text(load):
    spec, recipe = re.findall(r"(?s)````\w+\n(.*?)````", PAGE)
    loaded = load({"spec.md": spec}, recipe=recipe)
    assert list(loaded.contents["spec/1"].values()) == [b"\tcode\n", b"<pre><code>code\n</code></pre>\n"]
    assert loaded.cases["spec/1"].groups == {"family": "Tabs"}
