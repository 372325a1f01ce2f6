import pytest

from scoring.core.errors import InputError
from scoring.inputs import read_json


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_json_reads_the_same_however_it_was_saved(encoding, newline):
    assert read_json(f'{{{newline}"a": "é"}}{newline}'.encode(encoding), "a.json", 100) == {"a": "é"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"a": "é"}'.encode("cp1252"), "a.json, line 2, is not valid UTF-8"),
        (b'{\n"a": 1\n"b": 2}', "a.json is not valid JSON at line 3, column 1"),
        (b'{"valid": true, "valid": false}', "a.json gives the key 'valid' two values"),
        (b"\r\n", "a.json is empty"),
        (b"1" * 5000, "a.json holds a number that is too long"),
        (b"[" * 101 + b"]" * 101, "a.json is nested more deeply than the limit of 100"),
        (b"[" * 200_000, "a.json is nested more deeply than the limit of 100"),
    ],
    ids=range(7),
)
def test_bad_json_is_refused_with_the_place_and_the_cause(content, message):
    with pytest.raises(InputError) as refusal:
        read_json(content, "a.json", 100)
    assert str(refusal.value).startswith(message)


def test_nesting_up_to_the_limit_is_read():
    assert read_json(b'[{"a": [1]}]', "a.json", 3) == [{"a": [1]}]


@pytest.mark.parametrize(
    "values", [("true", "1"), ("1", "1.0"), ("0", "false"), ('[{"b": 1}]', '[{"b": true}]')]
)
def test_a_repeated_key_must_have_the_very_same_value(values):
    with pytest.raises(InputError, match="gives the key 'a' two values"):
        read_json('{{"a": {}, "a": {}}}'.format(*values).encode(), "x", 10)


def test_an_identical_repeat_counts_once():
    text = b'{"a": {"x": 1, "y": 2}, "n": NaN, "a": {"y": 2, "x": 1}}'
    assert list(read_json(text, "x", 10)) == ["a", "n"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('```json\n{"a": 1}\n```', "line 1, column 1: The Markdown code fence must go"),
        ('{"a": 1 // one\n}', "line 1, column 9: JSON has no comments"),
        ("{'a': 1}", "straight double quotes"),
        ('{"a": None}', "true, false and null"),
        ('{"a": [1,\n]}', "comma"),
        ('{"a": 1, }', "comma"),
        ('{"a": ]', "Expecting value"),
    ],
)
def test_a_slip_in_json_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_json(text.encode(), "a.json", 100)
