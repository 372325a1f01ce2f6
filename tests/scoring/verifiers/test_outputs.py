import json

import pytest

from scoring.core.errors import InputError
from scoring.verifiers.rules.outputs import compare_output
from scoring.verifiers.rules.verdicts import Rules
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


def compare(mode, expected, printed):
    output, _, tolerance = mode.partition(" ~ ")
    return compare_output(Rules.read({"output": output, "tolerance": tolerance}).output, expected, printed)


@pytest.mark.parametrize(
    ("mode", "expected", "printed", "first"),
    [
        ("text", "a\nb\n", "a\r\nb", None),
        ("text", "a\n", "a\n\n", "At line 2, expected the end of the output and got “”."),
        ("text", "a\nb", "a\nb ", "At line 2, expected “b” and got “b ”."),
        ("bytes", "a\n", "a", "It has no newline at its end."),
        ("bytes", "a", "a\n", "It has one newline too many at its end."),
        ("bytes", "a\r\nb", "a\nb", "At line 1, expected “a\\r” and got “a”."),
        ("bytes", "\ufeff", "", "It printed nothing."),
        ("tokens", "\ufeffa b\n1\n", " a\r\n\nb\t1", None),
        ("tokens", "a\nYes", "\n\na yes", "At line 3, expected “Yes” and got “yes”."),
        ("tokens", "1", "1.0", "At line 1, expected “1” and got “1.0”."),
        ("tokens", "1 2", "1\n", "At line 1, expected “2” and got the end of the output."),
        ("tokens", "1", "1\n2", "At line 2, expected the end of the output and got “2”."),
        ("tokens ignore-case", "Yes É", "yES É", None),
        ("tokens ignore-case", "Yes", "No", "At line 1, expected “Yes” and got “No”."),
        ("tokens exact-space", "a b\n", "a b", "At line 1, expected “\\n” and got the end of the output."),
        ("tokens exact-space ~ 0.1", "1 2\n", "1.05 2\n", None),
        ("tokens ~ 1e-3", "0 5000 x", "-1e-4 +5004. x", None),
        ("tokens ~ absolute 1e-3", "5000", "5004", "At line 1, expected “5000” and got “5004”."),
        ("tokens ~ relative 1e-3", "0", ".0001", "At line 1, expected “0” and got “.0001”."),
        ("tokens ~ absolute 0", "1", "1.00", None),
        ("tokens ~ absolute 0.01", "1.00 2.00 0.07", "1.01 1.99 0.08", None),
        ("tokens ~ relative 0.1", "1 1e999", "1.1 1.0E999", None),
        ("json ~ absolute 0.5", str(2**53), str(2**53 + 1), f"At $, expected {2**53} and got {2**53 + 1}."),
        ("tokens ~ relative 0.5", "1e999", "5", "At line 1, expected “1e999” and got “5”."),
        ("tokens ~ 1", "1", "1e" + "9" * 20, f"At line 1, expected “1” and got “1e{'9' * 20}”."),
        ("tokens ~ 1", "10", "nan", "At line 1, expected “10” and got “nan”."),
        ("tokens ~ 1", "10", "1_0", "At line 1, expected “10” and got “1_0”."),
        ("json ~ 1e-6", "[0.3]", "[0.30000000000000004]", None),
        ("json ~ 1", '["1"]', '["2"]', 'At $[0], expected "1" and got "2".'),
        ("json-stream", '{"a": 1}\n[]\n2', '{"a":1.0}[] 2\n', None),
        ("json-stream", "", "\n", None),
        ("json-stream", "1 2", "[1, 2]", "At $[0], expected 1 and got [1, 2]."),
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
    mismatch = compare(mode, expected.encode(), printed.encode())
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

    assert (compare("toml-test", tagged(expected), tagged(printed)) is None) == same
    assert compare("toml-test", tagged(expected), tagged(expected, "date-local"))


def test_toml_test_takes_the_last_value_of_a_repeated_key():
    one, two = (f'"a": {{"type": "integer", "value": "{n}"}}' for n in (1, 2))
    assert not compare("toml-test", f"{{{one}}}".encode(), f"\f{{{two}, {one}}}".encode())
    assert compare("toml-test", f"{{{one}}}".encode(), f"{{{one}, {two}}}".encode())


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
    with pytest.raises(InputError, match=r"can be: bytes, text, tokens or none\."):
        load(WITH_OUTPUTS, recipe=RECIPE, rules={"output": "json"})


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"output": "text ignore-case"}, "text can be followed by nothing"),
        ({"output": "tokens loose"}, "followed by ignore-case and exact-space, and not 'loose'"),
        ({"output": "bytes", "tolerance": "1"}, "takes no tolerance"),
        ({"tolerance": "-1"}, "must be a number"),
        ({"tolerance": "1e999"}, "must be a number"),
        ({"tolerance": "0,5"}, "must be a number"),
        ({"sides": "tag"}, "must be label or family"),
    ],
)
def test_rules_that_mean_nothing_are_refused(rules, message):
    with pytest.raises(InputError, match=message):
        Rules.read(rules)


@pytest.mark.parametrize("rule", ["tokens", "tokens exact-space"])
def test_a_long_output_is_never_cut_inside_a_token(rule):
    words = [b"%d" % n**3 for n in range(20_000)]
    expected = b"\n".join(words)
    spaced = compare(rule, expected, b"  ".join(words))
    assert spaced is None if rule == "tokens" else spaced.first.startswith("At line 1,")
    wrong = compare(rule, expected, expected.replace(b"\n%d\n" % 19_000**3, b"\nx\n"))
    assert wrong.first == f"At line 19001, expected “{19_000**3}” and got “x”."
