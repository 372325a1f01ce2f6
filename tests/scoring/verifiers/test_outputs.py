import json

import pytest

from scoring.core.errors import InputError
from scoring.verifiers.rules.outputs import compare_output
from tests.support import PERFECT, SUITE

RECIPE = 'files = "{label}/*.txt"\noutput_file = "{folder}/{stem}.out"'
LONG = "x" * 100_000
WITH_OUTPUTS = {
    "valid/right.txt": "good",
    "valid/right.out": "good\n",
    "valid/wrong.txt": f"good\n{LONG}a",
    "valid/wrong.out": f"good\n{LONG}b",
    "valid/rejected.txt": "?",
    "valid/rejected.out": "?",
    "invalid/a.txt": "bad",
}
ECHO = """
import sys

def verify(path):
    print(text := open(path).read())
    print("a remark", file=sys.stderr)
    return text.startswith("good")
"""


@pytest.mark.parametrize(
    ("mode", "expected", "printed", "first"),
    [
        ("text", "a\nb\n", "a\r\nb", None),
        ("text", "a\n", "a\n\n", "At line 2, expected the end of the output and got “”."),
        ("text", "a\nb", "a\nb ", "At line 2, expected “b” and got “b ”."),
        ("json", '{"a": 1.0, "b": [1e2]}', '{"b":[100],"a":1}', None),
        ("json", "[true]", "[1]", "At $[0], expected true and got 1."),
        ("json", "1", '"1"', 'At $, expected 1 and got "1".'),
        ("json", "0.1", "0.10000000000000001", "At $, expected 0.1 and got 0.10000000000000001."),
        ("json", '{"a": null}', "{}", "At $.a, expected null and got nothing."),
        ("json", "[]", "[0]", "At $[0], expected nothing and got 0."),
        ("json", '{"a": 1}', '{"a": 2, "a": 1}', "It is not JSON: an object repeats a key."),
        ("json", "[]", "[" * 100_000, "It is not JSON: it is nested too deeply."),
        ("json", "[]", "\n", "It printed nothing."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_first_difference(mode, expected, printed, first):
    mismatch = compare_output(mode, expected.encode(), printed.encode())
    assert (mismatch and mismatch.first) == first


@pytest.mark.parametrize(
    ("kind", "expected", "printed", "same"),
    [
        ("float", "1e3", "1000.0", True),
        ("float", "nan", "-NaN", True),
        ("float", "inf", "-inf", False),
        ("integer", "1", "01", False),
        ("bool", "true", "True", True),
        ("string", "true", "True", False),
        ("datetime", "1979-05-27T07:32:00Z", "1979-05-26 23:32:00.000-08:00", True),
        ("datetime", "1979-05-27T07:32:00Z", "1979-05-27T07:32:00+01:00", False),
        ("time-local", "07:32:00.5", "07:32:00.500000", True),
        ("time-local", "07:32:00.5", "07:32:00.05", False),
        # As Go's time.Parse and strconv.ParseFloat read them.
        ("time-local", "07:32:00", "07:32", False),
        ("datetime-local", "1979-05-27T07:32:00", "1979-05-27T07:32", False),
        ("datetime", "1979-05-27T07:32:00Z", "1979-05-27T07:32Z", False),
        ("datetime", "1979-05-27T07:32:00Z", "1979-05-26T31:32:00Z", False),
        ("datetime", "1979-05-27T07:32:00Z", "1979-05-27T08:33:00+00:61", False),
        ("time-local", "07:32:00.5", "7:32:00,5000000009", True),
        ("float", "1000.0", "1_000.0", True),
        ("float", "1000.0", "1_000_.0", False),
        ("float", "0.25", "0x1p-2", True),
        ("float", "inf", "+Infinity", True),
        ("float", "inf", "1e999", False),
        ("float", "inf", "0x1p9999", False),
    ],
)
def test_toml_tests_values(kind, expected, printed, same):
    def tagged(value, kind=kind):
        return json.dumps({"a": [{"type": kind, "value": value}]}).encode()

    assert (compare_output("toml-test", tagged(expected), tagged(printed)) is None) == same
    assert compare_output("toml-test", tagged(expected), tagged(expected, "date-local"))


def test_toml_test_takes_the_last_value_of_a_repeated_key():
    one, two = (f'"a": {{"type": "integer", "value": "{n}"}}' for n in (1, 2))
    assert not compare_output("toml-test", f"{{{one}}}".encode(), f"\f{{{two}, {one}}}".encode())
    assert compare_output("toml-test", f"{{{one}}}".encode(), f"{{{one}, {two}}}".encode())


def test_a_difference_past_what_is_kept_of_the_output_counts_against_the_valid_side(run, load):
    atlas = load(WITH_OUTPUTS, recipe=RECIPE)
    scored = run(ECHO, "a.py", atlas=atlas)
    assert scored.verdicts == {
        "valid/right": "passed",
        "valid/wrong": "wrong_output",
        "valid/rejected": "false_alarm",
        "invalid/a": "caught",
    }
    assert (scored.report["score"], scored.report["metrics"]["wrong_output"]) == (1 / 3, 1)
    assert scored.judgements["valid/wrong"].detail.endswith("xxa”.")
    assert run(ECHO, "a.py", atlas=atlas, rules={"output": "none"}).report["score"] == 2 / 3


def test_the_rule_is_refused_where_it_cannot_apply(run, load):
    with pytest.raises(InputError, match="needs expected outputs"):
        run(PERFECT, "a.py", atlas=SUITE, rules={"output": "text"})
    with pytest.raises(InputError, match=r"can be: text or none\."):
        load(WITH_OUTPUTS, recipe=RECIPE, rules={"output": "json"})
