"""Makes a mutant from a case by a few small edits to its bytes, tokens, lines or JSON values."""

import re
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import parse_json, write_json

_TOKEN = re.compile(rb"[A-Za-z]+|[0-9]+|[\xc2-\xf4][\x80-\xbf]{1,3}|.", re.DOTALL)
_DEEPEST_JSON = 100
_CHARACTERS = [
    *(
        bytes([code])
        for code in b"\0\x08\t\n\x0b\x0c\r\x1f \x7f\x80\xff!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~09aeEx"
    ),
    # Line ends, spaces, letters and digits that only Unicode has, a byte-order mark and a surrogate.
    *(each.encode("utf-8", "surrogatepass") for each in "\x85\u2028\xa0\xe9\u0661\U0001f600\ufeff\ud800"),
]
_NUMBERS = b"0 00 1 13 24 32 60 61 99 256 0000 4294967296 9223372036854775808 1e999 0.0 -0 -1".split()
_VALUES = [
    None,
    True,
    False,
    "",
    "a",
    "\0",
    "\U0001f600",
    b"0",
    b"-1",
    b"1.0",
    b"0.1",
    b"1e308",
    b"9007199254740993",
]

Slot = tuple[Any, Any]
"""A list with an index, or an object with a key."""


def tokens_of(data: bytes) -> list[bytes]:
    """Words, numbers and single characters, which join up to `data` again."""
    return _TOKEN.findall(data)


def read_value(data: bytes) -> Any:
    """The JSON value in `data`, with its numbers as bytes, or ABSENT."""
    try:
        level = [value := parse_json(data)]
    except ValueError:
        return ABSENT
    for _ in range(_DEEPEST_JSON):
        if not (level := [each[key] for each in level for key in keys_of(each)]):
            return value
    return ABSENT


def keys_of(value: Any) -> list[Any]:
    return list(value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ())


def slots_of(value: Any) -> Iterator[Slot]:
    """Every place inside a JSON value, outer ones first."""
    for key in keys_of(value):
        yield value, key
        yield from slots_of(value[key])


def mutate(data: bytes, random: Random, other: Callable[[], bytes]) -> bytes:
    """`other` gives a random case of the atlas, from which edits borrow."""
    for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
        edits = [_edit_bytes, _edit_tokens, _edit_tokens, _edit_tokens, _edit_lines, _splice]
        edits += [_edit_value] * 4 if read_value(data) is not ABSENT else []
        data = random.choice(edits)(data, random, other())
    return data


def _edit_bytes(data: bytes, random: Random, _: bytes) -> bytes:
    at = random.randint(0, len(data))
    before, byte, after = data[:at], data[at : at + 1], data[at + 1 :]
    new, flipped = random.choice(_CHARACTERS), bytes(code ^ 1 << random.randrange(8) for code in byte)
    return before + random.choice([b"", after, new + after, new + byte + after, flipped + after])


def _edit_tokens(data: bytes, random: Random, other: bytes) -> bytes:
    tokens = tokens_of(data)
    # Formats have most of their rules at punctuation and numbers, and comments and names are mostly words.
    places = [at for at, token in enumerate(tokens) if not (token.isalpha() or token == b" ")]
    at = random.choice(places) if places and random.random() < 0.7 else random.randint(0, len(tokens))
    token, following = b"".join(tokens[at : at + 1]), b"".join(tokens[at + 1 : at + 2])
    new = random.choice(random.choice([_CHARACTERS, sorted({b" ", *tokens_of(other)})]))
    changed = random.choice(_NUMBERS) if token.isdigit() else token.swapcase() if token.isalpha() else b""
    choices = [each + following for each in (b"", token * 2, new, new + token, token + new, changed)]
    tokens[at : at + 2] = [random.choice([*choices, following + token])]
    return b"".join(tokens)


def _edit_lines(data: bytes, random: Random, other: bytes) -> bytes:
    lines = data.split(b"\n")
    at, to = random.randrange(len(lines)), random.randrange(len(lines))
    match random.choice(("delete", "copy", "swap", "join", "borrow")):
        case "delete":
            del lines[at]
        case "copy":
            lines.insert(to, lines[at])
        case "swap":
            lines[at], lines[to] = lines[to], lines[at]
        case "join":
            lines[at : at + 2] = [b"".join(lines[at : at + 2])]
        case "borrow":
            lines.insert(to, random.choice(other.split(b"\n")))
    return b"\n".join(lines)


def _splice(data: bytes, random: Random, other: bytes) -> bytes:
    """Puts a few of the other case's tokens, or all of its remaining ones, in place of as many."""
    own, theirs = tokens_of(data), tokens_of(other)
    at, start = random.randint(0, len(own)), random.randint(0, len(theirs))
    length = random.choice((2, 4, 8, len(own) + len(theirs)))
    own[at : at + length] = theirs[start : start + length]
    return b"".join(own)


def _edit_value(data: bytes, random: Random, other: bytes) -> bytes:
    top, donor = [read_value(data)], read_value(other)
    parent, key = random.choice(list(slots_of(top)))
    source, name = random.choice(list(slots_of([top[0] if donor is ABSENT else donor])))
    borrowed, old = read_value(write_json(source[name])), parent[key]
    match random.choice(("replace", "replace", "borrow", "add", "delete")):
        case "add" if isinstance(old, dict):
            old[str(name)] = borrowed
        case "add" if isinstance(old, list):
            old.append(random.choice([borrowed, *old]))
        case "delete" if parent is not top:
            del parent[key]
        case "borrow":
            parent[key] = borrowed
        case _:
            parent[key] = random.choice([*_VALUES, [], {}, [old], {"a": old}])
    return write_json(top[0])
