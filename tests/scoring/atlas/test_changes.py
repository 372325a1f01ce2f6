from dataclasses import replace

import pytest

from scoring.atlas.pack import Changes, Pack
from scoring.core.limits import Limits
from scoring.evaluation.differences import Differences
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import get_kind
from tests.support import SUITE, folder, indexed, json_lines

CASES = [{"id": name, "valid": name < "d", "text": name} for name in "abcdef"]


def between(old, new):
    with Pack(old) as before, Pack(new) as after:
        return Changes.between(before, after)


def test_each_sort_of_change_is_found(prepare):
    a, b, c, d, _, f = CASES
    new = {"id": "g", "valid": False}
    later = [a | {"text": "other"}, b | {"valid": False}, c | {"visibility": "open"}, d, f, new]
    assert between(prepare(indexed(*CASES)), prepare(indexed(*later))) == Changes(
        added=["g"], removed=["e"], corrected=["a", "b"], visibility_changed=["c"]
    )


def test_order_and_descriptions_are_no_change(prepare):
    later = [case | {"title": "New words", "severity": "high"} for case in reversed(CASES)]
    assert not any(between(prepare(indexed(*CASES)), prepare(indexed(*later))))


@pytest.mark.parametrize("sides", [lambda old: {"other": 1}, lambda old: dict.fromkeys(old, 2)])
def test_a_case_that_counts_otherwise_is_corrected_though_its_data_is_the_same(tmp_path, sides):
    path = folder(tmp_path / "suite", {"valid/x.txt": "x", "invalid/y.txt": "y"})
    old = PrepareInMemoryTask(path=path, name="suite", scratch=tmp_path, limits=Limits())()
    metadata = old.metadata.map(lambda case: case._replace(sides=sides(case.sides)))
    assert between(old, replace(old, metadata=metadata)).corrected == old.ids


def differences(old, new):
    with Pack(old) as before, Pack(new) as after:
        return Differences.between(get_kind(after.outline.kind), before, after)


def test_removing_a_row_of_questions_with_no_ids_corrects_nothing(prepare):
    rows = [{"n": 20, "start": [0, 0], "goals": [[1 + n // 20, n % 20]], "obstacles": []} for n in range(300)]
    found = differences(*(prepare({"grids.jsonl": json_lines(some)}) for some in (rows, rows[1:])))
    assert found.cases == {"removed": ["0"], "renamed": [str(n) for n in range(299)]}
    assert found.new_ids == {str(n + 1): str(n) for n in range(299)}


def test_a_file_that_moves_to_the_other_label_is_relabelled(prepare):
    later = SUITE | {"valid/plain/1.txt": "mended", "valid/new.txt": "new"}
    later["valid/quiet/1.txt"] = later.pop("invalid/quiet/1.txt")
    assert differences(prepare(SUITE), prepare(later)).cases == {
        "added": ["valid/new"],
        "corrected": ["valid/plain/1"],
        "relabelled": ["valid/quiet/1"],
    }
