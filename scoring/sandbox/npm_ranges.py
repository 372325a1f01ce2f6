"""npm's version ranges, such as ^1.2 or ">=1 <3 || 4.x". A site has no npm to ask."""

import operator
import re
from collections.abc import Iterator

_VERSION = r"v?([\dxX*]+(?:\.[\dxX*]+){0,2})(?:-([\w.-]+))?(?:\+[\w.-]+)?"
_TERM = re.compile(rf"(\^|~>?|[<>]?=?)\s*{_VERSION}(?:\s+|\Z)")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_Key = tuple[list[int], bool, list[tuple[bool, int, str]]]
"""Sorts as versions do: by the numbers, then whether it is a release, then a prerelease's labels."""


def in_range(version: str, wanted: str) -> bool | None:
    """None if `wanted` is no range. It is then a tag, such as `next`, which only the registry knows."""
    choices = [re.sub(r"^(\S+)\s+-\s+", r">=\1 <=", each.strip()) for each in wanted.split("||")]
    if any(_TERM.sub("", each) for each in choices):
        return None
    if not (stated := re.fullmatch(_VERSION, version)):
        return False
    have = _key(_numbers(stated[1]), stated[2])
    for terms in map(_TERM.findall, choices):
        # A prerelease counts only where the range names one of the same version.
        named = have[1] or any(labels and _numbers(dotted) == have[0] for _, dotted, labels in terms)
        if named and all(_COMPARE[sign](have, bound) for term in terms for sign, bound in _bounds(*term)):
            return True
    return False


def _bounds(sign: str, dotted: str, labels: str) -> Iterator[tuple[str, _Key]]:
    def above(fixed: int) -> _Key:
        """The first version that does not start with that many of the numbers."""
        return _key([*numbers[: fixed - 1], numbers[fixed - 1] + 1], "0")

    numbers = _numbers(dotted)
    given, lowest = len(numbers), _key(numbers, labels)
    if not given:
        yield "<" if sign in ("<", ">") else ">=", _key([], "0")
    elif sign.startswith(("^", "~")):
        first_not_zero = next((place for place, number in enumerate(numbers, 1) if number), given)
        yield from ((">=", lowest), ("<", above(first_not_zero if sign == "^" else min(given, 2))))
    elif given == 3:
        yield sign or "=", lowest
    elif sign in (">", "<"):
        yield (">=", _key(above(given)[0], "")) if sign == ">" else ("<", _key(numbers, "0"))
    else:
        if sign != "<=":
            yield ">=", lowest
        if sign != ">=":
            yield "<", above(given)


def _numbers(dotted: str) -> list[int]:
    """Up to the first wildcard."""
    return [int(part) for part in re.split(r"[xX*]", dotted)[0].split(".") if part]


def _key(numbers: list[int], labels: str | None) -> _Key:
    parts = labels.split(".") if labels else []
    order = [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in parts]
    return [*numbers, 0, 0, 0][:3], not labels, order
