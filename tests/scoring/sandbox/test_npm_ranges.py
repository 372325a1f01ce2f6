import pytest

from scoring.sandbox.npm_ranges import in_range


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        ("1.2.3", "1.2.3 1.2.3+build", "1.2.4 1.2.3-rc.1 banana"),
        ("1", "1.0.0 1.10.0", "0.9.0 2.0.0 10.0.0"),
        ("1.2.x", "1.2.9", "1.3.0"),
        ("^1.2", "1.2.0 1.9.0", "1.1.9 2.0.0 1.3.0-beta"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2.3", "1.2.4", "1.3.0"),
        (">= 1 <3 || 4.x", "1.0.0 2.9.9 4.1.0", "3.0.0 5.0.0"),
        (">1.2 <=2", "1.3.0 2.9.0", "1.2.9 3.0.0"),
        ("1.2 - 2.3", "1.2.0 2.3.9", "2.4.0"),
        (">=1.0.0-rc.2", "1.0.0-rc.10 1.0.0", "1.0.0-rc.1 1.1.0-rc.3"),
        ("*", "0.0.0", "1.0.0-rc.1"),
    ],
)
def test_a_range_admits_what_npms_does(wanted, inside, outside):
    versions = f"{inside} {outside}".split()
    assert [each for each in versions if in_range(each, wanted)] == inside.split()


def test_only_the_registry_knows_a_tag():
    assert in_range("1.0.0", "next") is None
