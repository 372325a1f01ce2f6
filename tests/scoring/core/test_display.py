import pytest

from scoring.core.display import as_text, storable, verbatim


@pytest.mark.parametrize(
    ("text", "stored"),
    [("é\n\x1b\0\ud800", "é\n\x1b\\x00\\ud800"), (b"\xc3\xa9\n\0\xff", "é\n\\x00\\xff")],
)
def test_only_what_cannot_be_stored_is_escaped(text, stored):
    assert storable(text) == stored


def test_a_file_is_shown_with_its_line_ends_and_nothing_hidden():
    assert verbatim("a\r\nb\n\t\r\u202e") == "a␍\nb\n\t⟨\\r⟩⟨\\u202e⟩"
    assert as_text(b"\\xff\xff\xc3\xa9\xc3", whole=False) == "\\xff⟨0xff⟩é"
