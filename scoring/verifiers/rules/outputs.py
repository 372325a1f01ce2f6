"""Compares what a program printed with a case's expected output."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from difflib import unified_diff
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from scoring.core.display import printable, storable
from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import json_pieces, parse_json, parse_json_stream
from scoring.verifiers.rules.tagged_json import is_leaf, is_tagged, leaf_value

MODES = {
    "bytes": (),
    "text": (),
    "tokens": ("ignore-case", "exact-space"),
    "json": ("extra-keys",),
    "json-stream": (),
    "toml-test": (),
}
"""The ways to compare, each with the words that may follow it in the rule."""
MODES_WITH_NUMBERS = ("tokens", "json", "json-stream")
_FORMATS = ("text", "json", "toml-test")
"""Each is a special case of those before it."""
_FORMAT_NEEDED = {"bytes": "text", "tokens": "text"}
_SHOWN_DIFFERENCES, _SHOWN_LINES, _SHOWN_WIDTH, _CONTEXT_LINES = 20, 60, 200, 3
_TOKEN, _TOKEN_OR_SPACE = re.compile(rb"\S+"), re.compile(rb"\S+|\s")
_PIECE = re.compile(rb"(?s).{1,65536}\S*")
"""A text is split piece by piece, since all its tokens at once take many times its memory."""
_DIGITS = Context(prec=60)
"""The problem package format asks for 30 on each side of the point."""
_NUMBER = re.compile(rb"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


class Tolerance(NamedTuple):
    """A printed number is right if it is within either of these. None allows nothing."""

    absolute: Decimal | None = None
    relative: Decimal | None = None

    def allows(self, expected: bytes, printed: bytes) -> bool:
        """In decimal, since in binary 1.01 is more than 0.01 from 1."""
        if not (_NUMBER.fullmatch(expected) and _NUMBER.fullmatch(printed)):
            return False
        try:
            wanted = Decimal(expected.decode())
            error = _DIGITS.subtract(wanted, Decimal(printed.decode())).copy_abs()
            return (self.absolute is not None and error <= self.absolute) or (
                self.relative is not None and error <= _DIGITS.multiply(self.relative, wanted).copy_abs()
            )
        except ArithmeticError:
            return False


class Comparison(NamedTuple):
    mode: str
    options: frozenset[str] = frozenset()
    tolerance: Tolerance | None = None


class Mismatch(NamedTuple):
    first: str
    """The first difference, in a sentence."""
    diff: str
    """Expected lines start with -, and printed ones with +."""


def usable_modes(features: Collection[str]) -> list[str]:
    """The modes in which an atlas with these features can be compared. Empty if it has no outputs."""
    formats = {feature.removeprefix("output=") for feature in features if feature.startswith("output=")}
    formats |= {"json-stream"} if "json" in formats else set()
    return [mode for mode in MODES if _FORMAT_NEEDED.get(mode, mode) in formats]


def output_formats(outputs: Iterable[bytes]) -> Sequence[str]:
    """The formats that all these outputs are in, the richest last. Empty if there are no outputs."""
    formats: tuple[str, ...] = ()
    for output in outputs:
        formats = formats or _FORMATS
        try:
            if not is_tagged(parse_json(output.removeprefix(BOM_UTF8))):
                formats = _FORMATS[:2]
        except ValueError:
            return _FORMATS[:1]
    return formats


def format_fault(mode: str, output: bytes) -> str:
    """Why an expected output cannot be compared in this mode. Empty if it can."""
    if mode in _FORMAT_NEEDED or mode == "text":
        return ""
    try:
        value = (parse_json_stream if mode == "json-stream" else parse_json)(output.removeprefix(BOM_UTF8))
    except ValueError as error:
        return _short(str(error))
    return "" if mode != "toml-test" or is_tagged(value) else "a value has no type"


def compare_output(how: Comparison, expected: bytes, printed: bytes) -> Mismatch | None:
    """None if they match. All of the output is compared, and the result quotes only a little of it."""
    if printed == expected:
        return None
    if how.mode == "bytes":
        return _compare_bytes(expected, printed)
    expected = expected.removeprefix(BOM_UTF8)
    if how.mode == "text":
        old, new = (re.sub(rb"\r\n?", b"\n", each).removesuffix(b"\n") for each in (expected, printed))
        return None if old == new else _compare_lines(old, new)
    return (_compare_tokens if how.mode == "tokens" else _compare_json)(how, expected, printed)


def compare_with_any(how: Comparison, acceptable: Sequence[bytes], printed: bytes) -> Mismatch | None:
    """None if one of them matches, and otherwise the difference from the first."""
    if not (mismatch := compare_output(how, acceptable[0], printed)) or len(acceptable) == 1:
        return mismatch
    if any(compare_output(how, other, printed) is None for other in acceptable[1:]):
        return None
    others = f"It matches none of the {len(acceptable)} acceptable outputs."
    return mismatch._replace(first=f"{mismatch.first} {others}")


def _compare_bytes(expected: bytes, printed: bytes) -> Mismatch:
    """They differ. A difference that would be hard to see is put in words."""
    words = {expected + b"\n": "It has one newline too many at its end.", b"": "It printed nothing."}
    words.setdefault(expected.removesuffix(b"\n"), "It has no newline at its end.")
    mismatch = _compare_lines(expected, printed)
    return mismatch._replace(first=words.get(printed, mismatch.first))


def _compare_lines(expected: bytes, printed: bytes) -> Mismatch:
    """They differ."""
    # The output can have millions of lines.
    lines = expected.split(b"\n"), printed.split(b"\n", expected.count(b"\n") + 1)
    at, (wanted, got) = next((at, pair) for at, pair in enumerate(zip_longest(*lines)) if pair[0] != pair[1])
    pairs = zip_longest(wanted or b"", got or b"")
    column = next((n for n, (one, other) in enumerate(pairs) if one != other), 0)
    skipped = max(0, column - _SHOWN_WIDTH // 2)
    first = f"At line {at + 1}, expected {_quote(wanted, skipped)} and got {_quote(got, skipped)}."
    return Mismatch(first, _diff(expected, printed, at, at))


def _compare_tokens(how: Comparison, expected: bytes, printed: bytes) -> Mismatch | None:
    """As the default output validator of the ICPC's problem package format does."""
    texts = (expected.lower(), printed.lower()) if "ignore-case" in how.options else (expected, printed)
    token = _TOKEN_OR_SPACE if "exact-space" in how.options else _TOKEN
    for at, (wanted, got) in enumerate(zip_longest(*(_tokens(token, text) for text in texts))):
        if wanted == got or (how.tolerance and wanted and got and how.tolerance.allows(wanted, got)):
            continue
        (old_line, wanted), (line, got) = (_token_at(token, text, at) for text in (expected, printed))
        first = f"At line {line + 1}, expected {_quote(wanted)} and got {_quote(got)}."
        if wanted is None or got is None:
            old_line = line = min(old_line, line)  # The one that ended has no line for this token.
        return Mismatch(first if printed else "It printed nothing.", _diff(expected, printed, old_line, line))
    return None


def _split(token: re.Pattern[bytes], piece: re.Match[bytes]) -> list[bytes]:
    return piece[0].split() if token is _TOKEN else token.findall(piece[0])


def _tokens(token: re.Pattern[bytes], text: bytes) -> Iterator[bytes]:
    return chain.from_iterable(_split(token, piece) for piece in _PIECE.finditer(text))


def _token_at(token: re.Pattern[bytes], text: bytes, position: int) -> tuple[int, bytes | None]:
    """Its line, from 0, and its text. Past the last token, that is None."""
    for piece in _PIECE.finditer(text):
        if position < (held := len(_split(token, piece))):
            match = next(islice(token.finditer(text, piece.start()), position, None))
            return text.count(b"\n", 0, match.start()), match[0]
        position -= held
    return text.rstrip().count(b"\n"), None


def _diff(expected: bytes, printed: bytes, expected_line: int, printed_line: int) -> str:
    """Of the lines around these only, since difflib can take quadratic time."""
    context = min(_CONTEXT_LINES, expected_line, printed_line)

    def shown(text: bytes, start: int) -> list[str]:
        lines = text.split(b"\n", start + _SHOWN_LINES)[start : start + _SHOWN_LINES]
        return [_show_bytes(line) for line in lines]

    before, after = shown(expected, expected_line - context), shown(printed, printed_line - context)
    diff = list(unified_diff(before, after, n=_SHOWN_LINES))[3:]
    return "\n".join([f"@@ line {printed_line - context + 1}", *diff]) if diff else ""


def _quote(text: bytes | None, skipped: int = 0) -> str:
    if text is None:
        return "the end of the output"
    return f"“{'…' if skipped else ''}{_show_bytes(text[skipped:])}”"


def _show_bytes(text: bytes) -> str:
    return _short(storable(text[: 4 * _SHOWN_WIDTH].replace(b"\r", b"\\r").replace(b"\n", b"\\n")))


def _compare_json(how: Comparison, expected: bytes, printed: bytes) -> Mismatch | None:
    parse = {"toml-test": _parse_as_go, "json-stream": parse_json_stream}.get(how.mode, parse_json)
    try:
        actual = parse(printed)
    except ValueError as error:
        first = f"It is not JSON: {_short(str(error))}." if printed.strip() else "It printed nothing."
        return Mismatch(first, "")
    differences = islice(_differences(parse(expected), actual, how), _SHOWN_DIFFERENCES)
    if not (found := [(place, _show(old), _show(new)) for place, old, new in differences]):
        return None
    diff = "".join(f"@@ {place}\n-{old}\n+{new}\n" for place, old, new in found)
    return Mismatch("At {}, expected {} and got {}.".format(*found[0]), diff)


def _parse_as_go(content: bytes) -> Any:
    """toml-test trims the output, and Go's decoder keeps the last value of a repeated key."""
    return parse_json(content.decode(errors="replace").strip().encode(), repeats=True)


def _differences(expected: Any, actual: Any, how: Comparison) -> Iterator[tuple[str, Any, Any]]:
    """Each place where they differ, with both values, in the order of the expected output."""
    pending: list[tuple[str, Any, Any]] = [("$", expected, actual)]
    while pending:
        place, old, new = pending.pop()
        if how.mode == "toml-test" and is_leaf(old):
            if not (is_leaf(new) and old["type"] == new["type"] and leaf_value(old) == leaf_value(new)):
                yield place, old, new
        elif isinstance(old, dict) and isinstance(new, dict):
            others = () if place == "$" and "extra-keys" in how.options else (k for k in new if k not in old)
            keys = [*old, *islice(others, _SHOWN_DIFFERENCES)]
            pending += [
                (_step(place, f".{key[:_SHOWN_WIDTH]}"), old.get(key, ABSENT), new.get(key, ABSENT))
                for key in reversed(keys)
            ]
        elif isinstance(old, list) and isinstance(new, list):
            pairs = enumerate(zip_longest(old, new[: len(old) + _SHOWN_DIFFERENCES], fillvalue=ABSENT))
            pending += reversed([(_step(place, f"[{index}]"), *pair) for index, pair in pairs])
        elif type(old) is not type(new) or not (old == new or _are_equal_numbers(old, new, how.tolerance)):
            yield place, old, new


def _step(place: str, step: str) -> str:
    return place if len(place) > _SHOWN_WIDTH else place + printable(step)


def _are_equal_numbers(old: Any, new: Any, tolerance: Tolerance | None) -> bool:
    if not isinstance(old, bytes):
        return False
    with suppress(ArithmeticError):
        return Decimal(old.decode()) == Decimal(new.decode()) or bool(
            tolerance and tolerance.allows(old, new)
        )
    return False


def _show(value: Any) -> str:
    return "nothing" if value is ABSENT else _short("".join(islice(json_pieces(value), _SHOWN_WIDTH)))


def _short(text: str) -> str:
    return printable(text[:_SHOWN_WIDTH]) + ("…" if len(text) > _SHOWN_WIDTH else "")
