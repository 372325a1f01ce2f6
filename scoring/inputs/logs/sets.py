"""An atlas may have several sets of questions. How a file, a row or an id is told to belong to one."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scoring.core.display import printable
from scoring.inputs.fields import unboxed, without_point_zero

SET = "set"
_LONGEST_NAME = 100
_SUFFIXES = re.compile(r"(?:\.(?:jsonl?|ndjson|[ct]sv|xlsx|parquet|gz))+$", re.IGNORECASE)


def set_of_file(name: str) -> str:
    return _SUFFIXES.sub("", name.rpartition("/")[2])


def set_of_row(row: Mapping[str, Any]) -> str:
    """Empty unless it is text or a number."""
    value = unboxed(row.get(SET))
    if not isinstance(value, str | int | float) or value != value:
        return ""
    return printable(" ".join(str(without_point_zero(value)).split()))[:_LONGEST_NAME]


def qualified(set_name: str, case_id: str) -> str:
    """The id of a question in an atlas whose sets share ids."""
    return f"{set_name}/{case_id}"


def set_named(path: str, sets: Iterable[str]) -> str:
    """The set that a file is named after, or else its nearest folder. Empty if there is none, or two.

    A name that is part of a longer one does not count, so "easy-2" is not taken for "easy".
    """
    for part in map(_words, reversed(path.split("/"))):
        found = [name for name in sets if _words(name) in part]
        if found:
            longest = max(found, key=len)
            rest = part.replace(_words(longest), " ")
            return "" if any(_words(name) in rest for name in found) else longest
    return ""


def _words(name: str) -> str:
    """Between spaces. Inspect, for one, writes a task's underscores as hyphens."""
    return f" {' '.join(re.split(r'[ _.-]+', name.casefold()))} "
