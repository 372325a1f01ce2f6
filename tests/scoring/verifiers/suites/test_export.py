import pytest

from scoring.atlas.pack import Pack
from scoring.evaluation.registry import get_kind
from tests.scoring.verifiers.suites.test_built_in_recipes import SUITES, TOML
from tests.scoring.verifiers.suites.test_layouts import PREFIXED, TELLING
from tests.scoring.verifiers.suites.test_recipes import EVERY_SHAPE
from tests.support import SUITE, indexed

FOLDER_CASE = indexed(
    {"id": "good", "valid": True, "anchor": "f00"},
    {"id": "bad", "valid": False, "path": "bundle", "text": None, "title": "Torn"},
)
WITHOUT_RECIPE = {
    "folders": SUITE,
    "prefixes": PREFIXED,
    "twin": SUITE | {"valid/plain/1.json": "{}"},
    "folder case": FOLDER_CASE | {"bundle/a/b.json": "1", "bundle/c": ""},
} | {f"telling {shape}": files for shape, files in TELLING.items()}
SHAPES = EVERY_SHAPE | {shape: (files, "") for shape, files in WITHOUT_RECIPE.items()}


def exported(loaded, rules=(), without=""):
    with Pack(loaded.pack) as pack:
        cases = [case for case in pack.cases() if case.id != without]
        return dict(get_kind("verifiers").with_rules(dict(rules)).export(pack, cases))


def essentials(loaded):
    return loaded.outline.digest, loaded.cases, loaded.outline.rules, loaded.outline.ceilings


@pytest.mark.parametrize("shape", SHAPES)
def test_an_export_reads_back_as_the_same_atlas(load, shape):
    files, recipe = SHAPES[shape]
    loaded = load(files, recipe=recipe)
    assert essentials(load(exported(loaded))) == essentials(loaded)


def test_cert_atlass_rows_read_back_with_their_ceiling(load, reference):
    rows = load(reference / "cert-atlas-rows")
    assert essentials(load(exported(rows))) == essentials(rows)


def test_a_layout_is_exported_as_it_came(load):
    assert exported(load(SUITE)) == {name: text.encode() for name, text in SUITE.items()}


def test_an_export_has_the_rules_in_force_and_compares_only_outputs_that_it_has(load):
    loaded = load(
        SUITES[TOML]
        | {"tests/valid/b.toml": "", "tests/files-toml-1.0.0": "valid/a.toml\nvalid/b.toml\ninvalid/a.toml"}
    )

    def read_back(rules, without=""):
        return load(exported(loaded, rules, without)).outline.rules

    chosen = {"output": "none", "crash_is_wrong": "true", "reject_returncodes": "2"}
    assert read_back(chosen) == chosen
    assert read_back({}, "valid/a") == {"reject_returncodes": "1", "crash_is_wrong": "unless-exception"}
