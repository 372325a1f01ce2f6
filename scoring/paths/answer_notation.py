"""Rewrites a list of cells as Python would print it, in linear time."""

import re

from scoring.inputs.logs.final_answers import without_markup

_COMMENTS = re.compile(r"(?<=[\[\](),])(?:\s*+(?:#|//)[^\n]*+)++\s*+")
_NUMPY_SCALAR = re.compile(r"\b(?:(?:np|numpy)\.(?:u?int|float)[0-9]{1,2}|tensor)\((-?[0-9.]{1,20}+)\)")
_NUMPY_CELL = re.compile(r"\b(?:np\.)?(?:array|tensor)\((\[[-0-9.,\s]{3,60}+\])(?:, dtype=[\w.]{1,20}+)?\)")
_POINT_ZERO = re.compile(r"\.(?<=[0-9]\.)0*+(?=\s*+[,)\]]|[ ]++-?[0-9])")
_PRINTED_ROW = r"\[ *+(-?[0-9]{1,9}+) ++(-?[0-9]{1,9}+) *+\]"
_PRINTED_ARRAY = re.compile(rf"\[(?:{_PRINTED_ROW}\s*+)++\]")


def with_plain_lists(text: str) -> str:
    """Without markup or the comments in lists, and with NumPy's arrays and numbers as Python's own."""
    text = without_markup(text)
    if "#" in text or "//" in text:
        text = _COMMENTS.sub(_unless_prose, text)
    if any(word in text for word in ("np.", "numpy.", "tensor(", "array(")):
        text = _NUMPY_CELL.sub(r"\1", _NUMPY_SCALAR.sub(r"\1", text))
    text = _POINT_ZERO.sub("", text)
    return _PRINTED_ARRAY.sub(lambda array: re.sub(_PRINTED_ROW, r"(\1, \2),", array[0]), text)


def _unless_prose(comments: re.Match[str]) -> str:
    """A "#" may also begin a heading, or show what a line of code prints."""
    text, (start, end) = comments.string, comments.span()
    follows_a_list = text[start - 1] == "]" and "\n" not in comments[0].rstrip()
    return "\n" if follows_a_list or text.startswith(("(", "[", "]", ","), end) else comments[0]
