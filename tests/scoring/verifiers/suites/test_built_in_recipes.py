"""Small copies of the published suites: which recipe reads each, and how its runner's rules judge."""

import pytest

from scoring.core.errors import RecipeChoiceError
from scoring.inputs.rows import ROW_SUFFIXES
from scoring.verifiers.suites.recipe import built_in_recipes
from tests.in_process import minrank
from tests.scoring.verifiers.suites.test_recipes import GROUP
from tests.support import SUITE, folder, indexed

OUTPUT = '{"a": {"type": "bool", "value": "true"}}'
TESTS = GROUP % '{"data": "good", "valid": true}, {"description": "", "data": "bad", "valid": false}'
SUITES = {
    "toml-test:1.0.0": {
        "tests/valid/a.toml": "good",
        "tests/valid/a.json": OUTPUT,
        "tests/invalid/a.toml": "bad",
        "tests/files-toml-1.0.0": "valid/a.toml\nvalid/a.json\ninvalid/a.toml\n",
    },
    "json-test-suite": {
        "test_parsing/y_a.json": "good",
        "test_parsing/n_structure_100000_opening_arrays.json": "bad",
    },
    "yaml-test-suite": {
        "229Q/in.yaml": "good",
        "229Q/===": "A title",
        "229Q/test.event": OUTPUT,
        "236B/in.yaml": "bad",
        "236B/error": "",
    },
    "json-schema:draft7": {"tests/draft7/const.json": TESTS, "remotes/integer.json": "{}"},
}
TOML, JSON, YAML, SCHEMA = SUITES


def function(on_invalid):
    return (
        "import os, sys, time\n"
        "def verify(path):\n"
        f"    if 'good' in open(path).read(): return not print({OUTPUT!r})\n"
        f"    {on_invalid}\n"
    )


def script(code):
    return f"#!/bin/sh\ngrep -q good $1 || exit {code}\necho '{OUTPUT}'\n"


@pytest.mark.parametrize("recipe", SUITES)
def test_only_an_answer_rejects_or_an_exception_where_the_runner_sees_exit_codes(run, load, recipe):
    atlas = load(SUITES[recipe])
    assert atlas.outline.built_in_recipe == recipe
    endings = ("return False", "raise ValueError", "os.abort()")
    scores = [run(function(each), "a.py", atlas=atlas).report["score"] for each in endings]
    assert scores == [1, recipe != SCHEMA, 0]
    scores = [run(script(code), "a.sh", atlas=atlas).report["score"] for code in (1, 2, 134)]
    assert scores == [1, recipe == YAML, 0]


@pytest.mark.parametrize(
    "ending", ["time.sleep(60)", "print('x' * 3_000_000)", "os._exit(1)", "sys.exit(2)", "sys.exit()"]
)
def test_a_limit_or_an_exit_is_no_rejection(run, ending):
    limits = {"program_seconds": 1, "output_mb": 1}
    assert run(function(ending), "a.py", atlas=SUITES[JSON], limits=limits).report["score"] == 0


def test_a_crash_is_wrong_where_either_answer_is_right_and_counts_toward_no_side(run):
    scored = run(
        function("os.abort() if 'big' in open(path).read() else sys.exit(1)"),
        "a.py",
        atlas=SUITES[JSON] | {"test_parsing/i_a.json": "big"},
    )
    assert (scored.verdicts["i_a"], scored.judgements["i_a"].correct) == ("either_failed", False)
    assert scored.report["score"] == 1


def test_an_exception_rejects_in_a_persistent_function_too_and_is_not_flagged(run):
    entry = {"verifier.py": function("raise ValueError"), "minrank.toml": "persistent = true"}
    report = run(entry, atlas=SUITES[TOML]).report
    assert (report["score"], report["metrics"]["crashed"]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "source", "rules", "score"),
    [
        ("a.py", function("raise ValueError"), {"crash_is_wrong": "true"}, 0),
        ("a.py", function("raise ValueError"), {"reject_returncodes": "2"}, 0),
        ("a.py", function("os.abort()"), {"crash_is_wrong": "false"}, 1),
        ("a.sh", script(2), {"reject_returncodes": "any"}, 1),
    ],
    ids=["true", "2", "false", "any"],
)
def test_a_rule_overrides_the_recipes(run, name, source, rules, score):
    assert run(source, name, atlas=SUITES[TOML], rules=rules).report["score"] == score


def test_a_decoder_that_prints_garbage_scores_nothing_and_is_told_of_the_rule(sandbox, tmp_path):
    garbage = function("return False").replace(OUTPUT, "garbage")
    suite, entry = folder(tmp_path / "suite", SUITES[TOML]), folder(tmp_path / "a", {"verifier.py": garbage})
    compared = minrank("score", suite, entry).stdout
    assert compared.startswith("score      0.0000")
    assert "--rule output=none" in compared
    assert "output is not compared" not in compared
    validated = minrank("score", suite, entry, "--rule", "output=none").stdout
    assert validated.startswith("score      1.0000")
    assert "output is not compared" in validated


def test_a_copy_without_its_outputs_says_that_none_is_compared(load):
    outline = load({name: text for name, text in SUITES[TOML].items() if ".json" not in name}).outline
    assert outline.rules["output"] == "none"
    assert "finds no output for 1 valid case" in outline.warnings[-1]


@pytest.mark.parametrize("recipe", [TOML, JSON])
@pytest.mark.parametrize("place", ["", "vendor/suite/cases/"])
def test_a_recipe_wins_over_a_layout_wherever_the_suite_lies(load, recipe, place):
    files = {place + name.partition("/")[2]: text for name, text in SUITES[recipe].items()} | {"LICENSE": ""}
    outline, usual = load(files).outline, load(SUITES[recipe]).outline
    assert (outline.built_in_recipe, outline.digest, outline.rules) == (recipe, usual.digest, usual.rules)


@pytest.mark.parametrize("recipe", [YAML, SCHEMA])
def test_a_recipe_wins_over_a_layout_that_its_suite_has_by_chance(load, recipe):
    files = SUITES[recipe] | {f"tool/{name}": text for name, text in SUITE.items()}
    assert load(files).outline.built_in_recipe == recipe
    assert load(files, root="tool").outline.digest == load(SUITE).outline.digest


def test_a_list_that_is_no_versions_own_leaves_the_choice_open(load):
    files = SUITES[TOML] | {"tests/files-toml-1.1.0": "valid/a.toml", "mine": "valid/a.toml\ninvalid/a.toml"}
    with pytest.raises(RecipeChoiceError, match=r"toml-test:1\.0\.0, toml-test:1\.1\.0"):
        load(files, only="mine")


@pytest.mark.parametrize(
    "files",
    [
        {"tests/valid/a.toml": "good", "tests/valid/a.json": OUTPUT, "tests/invalid/a.toml": "bad"},
        {"test_parsing/y_a.json": "good", "test_parsing/n_a.json": "bad"},
        {"valid/a/in.yaml": "good", "invalid/a/in.yaml": "bad"},
        {
            "tests/valid/a.json": '{"schema": 1, "data": "good"}',
            "tests/invalid/a.json": '{"schema": 1, "data": 1}',
        },
        {"valid/a.txt": "good", "invalid/a.txt": "bad"}
        | {f"vendor/yaml/{k}": v for k, v in SUITES[YAML].items()},
        indexed(
            {"id": "a", "valid": True, "path": "y_a.json", "text": "good"},
            {"id": "b", "valid": False, "path": "n_structure_100000_opening_arrays.json", "text": "bad"},
        ),
    ],
    ids=["toml", "prefixes", "in.yaml", "schemas", "vendored", "index"],
)
def test_an_atlas_that_only_resembles_a_suite_keeps_the_rule_that_a_crash_rejects(run, load, files):
    atlas = load(files)
    assert (atlas.outline.built_in_recipe, atlas.outline.rules, atlas.outline.cases) == ("", {}, 2)
    assert run(function("os.abort()"), "a.py", atlas=atlas).report["score"] == 1


def test_json_schema_takes_what_is_neither_optional_nor_proposed(load):
    names = ["v1/const", "v1/format/date", "v1/optional/big", "v1/optional/format/x", "v1/proposals/a/b"]
    files = {f"tests/{name}.json": TESTS for name in [*names, "draft7/const", "draft7/optional/format/date"]}
    assert list(load(files, recipe="json-schema:v1").cases) == [
        "const/1/1",
        "const/1/2",
        "date/1/1",
        "date/1/2",
    ]
    assert list(load(files, recipe="json-schema:7").cases) == ["const/1/1", "const/1/2"]


def test_the_only_tables_that_they_read_are_json():
    """`signs.fitting_recipes` counts on that, and passes over any other lone table."""
    patterns = [each for recipe in built_in_recipes().values() for each in recipe.files]
    read = {end for end in ROW_SUFFIXES for each in patterns if each.endswith((end, "*", "}"))}
    assert read == {".json"}
