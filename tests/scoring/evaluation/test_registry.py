import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError, ServerError
from scoring.evaluation.registry import all_kinds, get_kind, scorer_version
from scoring.kind import Term
from scoring.paths.kind import Paths
from tests.support import SUITE, folder

BUILT_IN = ["verifiers", "paths", "traces", "answers"]


@pytest.fixture
def register(plug_in, tmp_path):
    def register(line):
        files = {
            "poems-2.dist-info/METADATA": "Metadata-Version: 2.1\nName: poems\nVersion: 2\n",
            "poems-2.dist-info/entry_points.txt": f"[minrank.kinds]\n{line}\n",
        }
        plug_in(folder(tmp_path / "packages", files))

    return register


def test_the_example_is_not_installed_unless_asked_for():
    assert [kind.name for kind in all_kinds()] == BUILT_IN


def test_a_plug_in_comes_after_the_built_in_kinds(labels_kind):
    assert [kind.name for kind in all_kinds()] == [*BUILT_IN, "labels"]


@pytest.mark.parametrize("name", ["version", "a=b"])
def test_an_option_needs_a_name_that_can_be_a_field_of_its_own(register, monkeypatch, name):
    register("poems = scoring.paths.kind:Paths")
    monkeypatch.setattr(Paths, "name", "poems")
    monkeypatch.setattr(Paths, "options", [Term(name, "Mine")])
    with pytest.raises(ServerError, match=f"cannot have an option called '{name}'"):
        get_kind("poems")


def test_a_plug_in_cannot_replace_a_built_in_kind(register):
    register("paths = scoring.traces.kind:Traces")
    assert [kind.name for kind in all_kinds()] == BUILT_IN
    assert "poems" not in scorer_version("paths")


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("no_such_module:Poems", "No module named 'no_such_module'"),
        ("collections:Counter", "it is not a subclass of Kind"),
        ("scoring.kind:Kind", "abstract"),
        ("scoring.paths.kind:Paths", "it calls itself 'paths'"),
    ],
)
def test_a_broken_plug_in_is_named_and_costs_only_itself(register, prepare, location, cause):
    register(f"poems = {location}")
    with pytest.raises(ServerError, match=f"'poems', at {location}, cannot be loaded.*{cause}"):
        get_kind("poems")
    assert [kind.name for kind in all_kinds()] == BUILT_IN
    with Pack(prepare(SUITE)) as pack:
        assert pack.outline.kind == "verifiers"
    with pytest.raises(InputError, match=f"does not look like an atlas.*{cause}"):
        prepare({"ode.txt": "O"})
