"""Text and JSON from users' files, with errors that name the line."""

import io
import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from scoring.core.errors import InputError
from scoring.core.limits import MB
from scoring.inputs.fields import same_value

Model = TypeVar("Model", bound=BaseModel)
_PIECE = 16 * MB
_ROWS_IN_A_PIECE = 500


_NOT_TEXT = {
    rb"\x89PNG\r?\n": "a PNG picture",
    rb"\xff\xd8\xff": "a JPEG picture",
    rb"GIF8[79]a": "a GIF picture",
    rb"II\*\0|MM\0\*": "a TIFF picture",
    rb"BM....\0\0\0\0.[\0-\4]\0\0": "a BMP picture",
    rb"RIFF....WEBP": "a WebP picture",
    rb"\0\0..ftyp(?:hei[cx]|mif1|avif)": "a HEIC or AVIF picture",
    rb"\0\0..ftyp|RIFF....(?:WAVE|AVI )|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|\x1aE\xdf\xa3": "a sound or a video",
    rb"%PDF-[12]\.": "a PDF document",
    rb"\{\\rtf1": "an RTF document",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\2-\5]": "a Python pickle",
    rb"\x89HDF\r\n": "an HDF5 file",
    rb"ARROW1\0|\xff\xff\xff\xff": "an Arrow or Feather file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"(?:RDX[23]\n)?X\n\0\0\0[\2\3]": "a data file of R's",
    rb"\x7fELF|MZ\x90\0|\xcf\xfa\xed\xfe": "a compiled program",
}
"""How each begins."""


def check_is_text(path: Path, name: str) -> None:
    """Refuses only the well-known binary formats."""
    with path.open("rb") as file:
        _check_start(file.read(32), name)


def _check_start(start: bytes, name: str) -> None:
    if what := next((what for sign, what in _NOT_TEXT.items() if re.match(sign, start, re.DOTALL)), None):
        raise InputError(f"{name} is {what}, where a text file is wanted, such as CSV or JSON.")


def _open_text(file: IO[bytes], errors: str = "strict") -> io.TextIOWrapper:
    """Reads UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Lines come back ending in LF."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors)


def decode(content: bytes, name: str, *, keep_line_ends: bool = False) -> str:
    """The text of a whole file. An error names the line."""
    text = _open_text(io.BytesIO(content))
    if keep_line_ends:
        text.reconfigure(newline="")
    try:
        return text.read().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        _check_start(content, name)
        line = error.object.count(b"\n", 0, error.start) + 1
        label = error.encoding.upper()
        raise InputError(f"{name}, line {line}, is not valid {label}. Save the file as UTF-8.") from None


def preview(start: bytes) -> str:
    """The text of a file's first bytes, for recognising its format. Bad bytes are replaced, not refused."""
    return _open_text(io.BytesIO(start), "replace").read()


def read_pieces(path: Path, name: str) -> Generator[str, None, None]:
    """What `decode` gives, in long runs of whole lines, so that a large file is never in memory at once."""
    check_is_text(path, name)
    try:
        with _open_text(path.open("rb")) as file:
            yield (file.read(_PIECE) + file.readline()).lstrip("\ufeff")
            while piece := file.read(_PIECE):
                yield piece + file.readline()
    except UnicodeDecodeError:
        # Raises the same error, with its line.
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


# Joining files leaves byte-order marks between them, and some editors end one with Ctrl-Z or NUL.
_GAP = re.compile(r"[\s\ufeff\x1a\0]*")
_COMMON_MISTAKES = {
    ("```",): "The Markdown code fence must go",
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "\u201c", "\u2018"): "Text must be in straight double quotes",
    ("True", "False", "None"): "JSON spells these true, false and null",
}


def read_json(content: bytes, name: str, max_depth: int) -> Any:
    if not (text := decode(content, name)).strip():
        raise InputError(f"{name} is empty.")
    with _explaining_errors(name, max_depth):
        document = _decoder(name).decode(text)
        _check_depth([document], max_depth)
    return document


def read_json_sequence(
    pieces: Iterable[str],
    name: str,
    max_depth: int,
    parse_number: Callable[[str], Any] | None = None,
    on_conflict: Callable[[str], Any] | None = None,
) -> tuple[list[Any], list[int]]:
    """One value after another, as JSON Lines has them, and the line on which each begins.

    The text comes in pieces that end where a line does. A key with two values is refused, unless there is
    `on_conflict`, which makes a value for it from the key.
    """
    decoder, values, lines = _decoder(name, parse_number, on_conflict), [], []
    line, rest = 1, iter(pieces)
    with _explaining_errors(name, max_depth):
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


def json_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """The content of a download, in pieces."""
    lines = (json.dumps(row) + "\n" for row in rows)
    while piece := "".join(islice(lines, _ROWS_IN_A_PIECE)):
        yield piece.encode()


def _decoder(
    name: str,
    parse_number: Callable[[str], Any] | None = None,
    on_conflict: Callable[[str], Any] | None = None,
) -> json.JSONDecoder:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            for key, value in pairs:
                if same_value(found[key], value):
                    continue
                if not on_conflict:
                    raise InputError(f"{name} gives the key {key[:80]!r} two values in one object.")
                found[key] = on_conflict(key)
        return found

    return json.JSONDecoder(
        object_pairs_hook=unique,
        parse_int=parse_number,
        parse_float=parse_number,
        parse_constant=parse_number,
    )


def _check_depth(level: list[Any], max_depth: int) -> None:
    for _ in range(max_depth):
        inner = (
            item.values() if type(item) is dict else item for item in level if type(item) in (dict, list)
        )
        if not (level := [child for children in inner for child in children if type(child) in (dict, list)]):
            return
    raise RecursionError


@contextmanager
def _explaining_errors(name: str, max_depth: int) -> Iterator[None]:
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
    """Names a common mistake, or else gives the parser's own message."""
    rest, before = error.doc[error.pos : error.pos + 9], error.doc[max(0, error.pos - 999) : error.pos]
    if error.msg.startswith("Expecting"):
        if rest.startswith(("]", "}")) and before.rstrip().endswith(","):
            return "The comma before this bracket must go"
        for starts, mistake in _COMMON_MISTAKES.items():
            if rest.startswith(starts):
                return mistake
    return error.msg.removesuffix(" at")
