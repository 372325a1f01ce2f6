"""Reads a document from a file, within limits."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.inputs import read_json, validate
from scoring.traces.document.geometry import GeometryTruth

YARD_SQUARES_PER_CELL = 16
"""Conversion searches every yard, and yards may overlap. So their total area is bounded too."""

_LONGEST_MESSAGE = 1000
_IN_JSON_TERMS = {
    "Input should be a valid tuple": "Input should be a list",
    "Input should be a valid dictionary": "Input should be an object",
    "Tuple should have": "The list should have",
    " after validation, not": ", not",
    "Extra inputs are not permitted": "The format has no such field",
}


def load_geometry_truth(path: str | os.PathLike[str]) -> GeometryTruth:
    """The trace or key in a JSON file. Bad content raises `InputError`, with the path of the field."""
    limits = Limits.from_environment()
    with Path(path).open("rb") as file:
        content = file.read(limits.trace_mb * MB + 1)
    return read_geometry(content, os.fspath(path), limits)


def read_geometry(content: bytes, name: str, limits: Limits) -> GeometryTruth:
    if len(content) > limits.trace_mb * MB:
        raise InputError(f"{name} is larger than the limit of {limits.trace_mb:,} MB (trace_mb).")
    raw = read_json(content, name, limits.json_depth)
    if sum(map(len, _cell_rows(raw))) > limits.trace_cells:
        raise InputError(f"{name} has more than the limit of {limits.trace_cells:,} cells (trace_cells).")
    try:
        document = validate(GeometryTruth, raw, name)
    except InputError as error:
        raise InputError(_readable(str(error))) from None
    most = YARD_SQUARES_PER_CELL * limits.trace_cells
    if _yard_squares(document) > most:
        raise InputError(
            f"{name} has open_ground rectangles on 5-foot panels that add up to more than the limit of "
            f"{most:,} squares ({YARD_SQUARES_PER_CELL} times trace_cells)."
        )
    return document


def stored_key(content: bytes) -> GeometryTruth:
    """Parses a key from a pack. Its size was checked at import, so today's limits do not apply."""
    return GeometryTruth.model_validate(json.loads(content))


def _cell_rows(raw: Any) -> Iterator[str]:
    """The rows of every grid in a document that has not been validated, and may have any shape."""
    while isinstance(raw, dict):
        levels = [level for dungeon in _list(raw, "dungeons") for level in _list(dungeon, "levels")]
        for holder in _list(raw, "panels") + levels:
            yield from (row for row in _list(holder, "cells") if isinstance(row, str))
        raw = raw.get("before_repair")


def _list(holder: Any, field: str) -> list[Any]:
    value = holder.get(field) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def _yard_squares(document: GeometryTruth) -> int:
    earlier = document.before_repair.panels if document.before_repair else ()
    return sum(
        (right - left) * (bottom - top)
        for panel in document.panels + earlier
        if panel.scale_feet == 5
        for left, top, right, bottom in panel.yards()
    )


def _readable(message: str) -> str:
    """Shortens and escapes a message, since it may quote an unknown field's name."""
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]}…{message[-_LONGEST_MESSAGE // 2 :]}"
    for pydantic_words, ours in _IN_JSON_TERMS.items():
        message = message.replace(pydantic_words, ours)
    return printable(message).replace("\n", "\\n").replace("\t", "\\t")
