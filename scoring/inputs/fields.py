"""The names and values of a row's fields, which people spell in many ways."""

import json
import re
import reprlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Final

from scoring.core.errors import InputError

ABSENT: Final[Any] = object()
CONFLICT: Final = object()
"""The value of a field that is given twice, with two values. It is an error only for whoever looks it up."""
_SCALAR = str | int | float
_BETWEEN_WORDS = r"\s_\-\ufeff\u200b"
_DECIMAL = re.compile(r"[+-]?[0-9]{1,20}(?:\.[0-9]{1,20})?(?:[eE][+-]?[0-9]{1,3})?")
LARGEST_NUMBER = 999_999_999


class Respelt(str):
    """A plain name that was written otherwise."""

    written: str


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """ "Generated Answer", "generated-answer" and "generatedAnswer" are all "generated_answer"."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plain = Respelt("_".join(re.findall(f"[^{_BETWEEN_WORDS}]+", parted)).lower())
    plain.written = name.strip("\ufeff\u200b \t")
    return str(plain) if plain == name else plain


def spellings(name: str) -> str:
    """A pattern for every text with this plain name, and a few more. It is far quicker than `plain_name`."""
    gap = f"[{_BETWEEN_WORDS}]*+"
    return f"(?i:{gap}{gap.join(map(re.escape, name.replace('_', '')))}{gap})"


@lru_cache(maxsize=64)
def _plain_names(names: tuple[str, ...]) -> tuple[str, ...] | None:
    """None if no name changes."""
    plain = tuple(map(plain_name, names))
    return None if plain == names else plain


def with_plain_names(row: dict[str, Any]) -> dict[str, Any]:
    if (names := _plain_names(tuple(row))) is None:
        return row
    fields: dict[str, Any] = {}
    for name, value in zip(names, row.values(), strict=True):
        fields[name] = agreed(fields.get(name, value), value)
    return fields


def agreed(one: Any, other: Any) -> Any:
    return other if same_value(one, other) else CONFLICT


def same_value(one: Any, other: Any) -> bool:
    """As JSON has it: unlike `==`, this tells true, 1 and 1.0 apart, and takes NaN for NaN."""
    if one is other or type(one) is not type(other):
        return one is other
    return json.dumps(one, sort_keys=True, default=str) == json.dumps(other, sort_keys=True, default=str)


def look_up(row: Mapping[str, Any], path: str) -> Any:
    """The value at a plain name or a dotted path of them, such as "resps.0.0", or else ABSENT."""
    value = row.get(path, ABSENT)
    if value is ABSENT and "." in path:
        value = row
        for step in path.split("."):
            if isinstance(value, dict):
                value = with_plain_names(value).get(step, ABSENT)
            elif isinstance(value, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value):
                value = value[int(step)]
            elif value is not CONFLICT:
                return ABSENT
    if value is CONFLICT:
        raise InputError(f"it has two fields called {path}")
    return value


def as_python(value: Any) -> Any:
    """An array or a number of NumPy's or PyTorch's as Python's own, and pandas' missing value as None."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if type(value).__name__ == "NAType" else value


def unboxed(value: Any) -> Any:
    """R writes a single value as a list of one."""
    return (
        value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], _SCALAR) else value
    )


def without_point_zero(value: Any) -> Any:
    """A spreadsheet or a data frame may have turned 7 into 7.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def as_number(value: Any, what: str) -> int:
    value = unboxed(value)
    if isinstance(value, str) and _DECIMAL.fullmatch(value.strip()):
        value = float(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if type(value) in (int, float) and abs(value) <= LARGEST_NUMBER and value % 1 == 0:
        return int(value)
    raise InputError(
        f"its {what} holds {reprlib.repr(value)}, which is not a whole number of up to nine digits"
    )
