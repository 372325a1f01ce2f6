"""Text in whichever encoding it was saved, with errors that name the place."""

import json
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from scoring.errors import InputError
from scoring.limits import MB

Model = TypeVar("Model", bound=BaseModel)
_PIECE = 16 * MB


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


def read_pieces(path: Path, name: str) -> Generator[str, None, None]:
    """What `decode` gives, in long runs of whole lines, so that a large file is never in memory at once."""
    with path.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    try:
        with path.open(encoding=encoding) as file:
            yield (file.read(_PIECE) + file.readline()).lstrip("\ufeff")
            while piece := file.read(_PIECE):
                yield piece + file.readline()
    except UnicodeDecodeError:
        # This error does not know its line, and that of `decode` does.
        decode(path.read_bytes(), name)
        raise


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
