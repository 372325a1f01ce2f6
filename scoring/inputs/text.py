"""Text and JSON in whichever encoding they were saved, with errors that name the place."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from scoring.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Every line comes back ending in LF."""
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        label = encoding.removesuffix("-sig").upper()
        raise InputError(f"{name}, line {line}, is not valid {label}. Save the file as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_json(content: bytes, name: str, max_depth: int) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found and found[key] != value:
                raise InputError(f"{name} gives the key {key[:80]!r} two values in one object.")
            found[key] = value
        return found

    if not content.strip():
        raise InputError(f"{name} is empty.")
    too_deep = InputError(f"{name} is nested more deeply than the limit of {max_depth} levels.")
    try:
        document = json.loads(decode(content, name), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name} is not valid JSON at {place}: {error.msg.removesuffix(' at')}.") from None
    except RecursionError:
        raise too_deep from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name} holds a number that is too long to read.") from None
    level = [document]
    for _ in range(max_depth + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return document
        level = [
            inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)
        ]
    raise too_deep


def validate(model: type[Model], document: Any, name: str) -> Model:
    """`document` as a `model`, or an error that gives the path of the first bad field."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        problem = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        place = f"{name}, at {path.removeprefix('.')}" if path else name
        raise InputError(f"{place}: {problem.removeprefix('Value error, ')}.") from None


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
