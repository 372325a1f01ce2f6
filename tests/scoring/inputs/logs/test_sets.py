import pytest

from scoring.inputs.logs.sets import set_named


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("m_test_seen.csv", "test_seen"),
        ("2026_Test-Seen_x.eval", "test_seen"),
        ("test/a.csv", "test"),
        ("tests.csv", ""),
        ("test_ood.csv", ""),
    ],
)
def test_a_file_names_one_set(path, name):
    assert set_named(path, ["test", "test_seen", "ood"]) == name
