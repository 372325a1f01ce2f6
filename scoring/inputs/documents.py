"""JSON and JSON Lines, with errors that name the place."""

import gc
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from scoring.errors import InputError
from scoring.inputs.fields import same_value
from scoring.inputs.text import decode

# Joining files leaves byte-order marks between them, and some editors end one with Ctrl-Z or NUL.
_GAP = re.compile(r"[\s\ufeff\x1a\0]*")
_SLIPS = {
    ("```",): "The Markdown code fence must go",
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "\u201c", "\u2018"): "Text must be in straight double quotes",
    ("True", "False", "None"): "JSON spells these true, false and null",
}


def read_json(content: bytes, name: str, max_depth: int) -> Any:
    if not (text := decode(content, name)).strip():
        raise InputError(f"{name} is empty.")
    with _explaining(name, max_depth):
        document = _decoder(name).decode(text)
        _check_depth([document], max_depth)
    return document


def read_json_sequence(pieces: Iterable[str], name: str, max_depth: int) -> tuple[list[Any], list[int]]:
    """One value after another, as JSON Lines has them, and the line on which each begins.

    The text comes in pieces that end where a line does.
    """
    decoder, values, lines = _decoder(name), [], []
    line, rest = 1, iter(pieces)
    with _explaining(name, max_depth):
        for text in rest:
            lines_above, start, end = line - 1, 0, 0
            while (gap := _GAP.match(text, end)) and gap.end() < len(text):
                line += text.count("\n", start, gap.end())
                start = gap.end()
                try:
                    value, end = decoder.raw_decode(text, start)
                except json.JSONDecodeError as error:
                    if error.pos < len(text) or not (following := next(rest, "")):
                        error.lineno += lines_above
                        raise
                    # The value goes on in the next piece, and may well be the whole file.
                    text, end = "".join([text, following, *rest]), start
                else:
                    values.append(value)
                    lines.append(line)
            line += text.count("\n", start)
        _check_depth(values, max_depth)
    return values, lines


def _decoder(name: str) -> json.JSONDecoder:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            for key, value in pairs:
                if not same_value(found[key], value):
                    raise InputError(f"{name} gives the key {key[:80]!r} two values in one object.")
        return found

    return json.JSONDecoder(object_pairs_hook=unique)


def _check_depth(level: list[Any], max_depth: int) -> None:
    for _ in range(max_depth):
        # All that these lists and objects hold, ten times as fast as a loop finds it.
        if not (level := gc.get_referents(*level)):
            return
    if any(isinstance(item, dict | list) for item in level):
        raise RecursionError


@contextmanager
def _explaining(name: str, max_depth: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name} is not valid JSON at {place}: {_cause(error)}.") from None
    except RecursionError:
        raise InputError(f"{name} is nested more deeply than the limit of {max_depth} levels.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name} holds a number that is too long to read.") from None


def _cause(error: json.JSONDecodeError) -> str:
    """The usual slips of people and of models by name, and otherwise what the parser expected."""
    rest, before = error.doc[error.pos : error.pos + 9], error.doc[max(0, error.pos - 999) : error.pos]
    if error.msg.startswith("Expecting"):
        if rest.startswith(("]", "}")) and before.rstrip().endswith(","):
            return "The comma before this bracket must go"
        if slip := next((words for starts, words in _SLIPS.items() if rest.startswith(starts)), None):
            return slip
    return error.msg.removesuffix(" at")
