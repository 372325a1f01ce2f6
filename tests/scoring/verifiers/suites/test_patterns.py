import pytest

from scoring.verifiers.suites.patterns import Pattern


@pytest.mark.parametrize(
    ("pattern", "path", "values"),
    [
        ("{a}-{b}.txt", "x-y-z.txt", {"a": "x", "b": "y-z"}),
        ("**/{a}/?.txt", "p/q/r/s.txt", {"subfolder": "p/q", "a": "r"}),
        ("{a}/{a}.txt", "x/y.txt", None),
        ("**/*.txt", ".git/a.txt", None),
        # With backtracking this one would not end.
        ("**/" + "*a" * 100 + "b", "a/" * 100 + "a" * 250, None),
    ],
)
def test_patterns(pattern, path, values):
    assert Pattern(pattern).match(path) == values
