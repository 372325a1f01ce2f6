"""The ids in a file's rows, and the cases that they mean."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from scoring.core.errors import InputError
from scoring.inputs.fields import unboxed, without_point_zero
from scoring.inputs.text import listed

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")
LONGEST_ID = 200


def as_id(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    value = without_point_zero(unboxed(value))
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError("its id is neither text nor a whole number")
    return str(value).strip()


def check_id(case_id: str) -> None:
    if not (0 < len(case_id) <= LONGEST_ID and case_id.isprintable()):
        raise InputError(f"its id is not 1 to {LONGEST_ID} characters that can be seen")


class IdIndex:
    """Finds an id's position. "1.0" and "1" find each other, unless that could mean two ids."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._ids, self._exact = ids, dict(zip(ids, range(len(ids)), strict=True))

    def exactly(self, wanted: Iterable[Any]) -> list[int] | None:
        """The positions of many ids, quickly. None unless each is spelt just as the atlas spells it."""
        try:
            return list(map(self._exact.__getitem__, wanted))
        except (KeyError, TypeError):
            return None

    def position(self, wanted: str) -> int:
        if (position := self.find(wanted)) is None:
            raise self.unknown(wanted)
        return position

    def unknown(self, wanted: str) -> InputError:
        # The order of the rows may tell of their answers.
        some = listed(sorted(sorted(self._ids), key=len), 3)
        return InputError(f"the id {wanted[:80]!r} is unknown. The atlas's ids are {some}")

    def find(self, wanted: str) -> int | None:
        position = self._exact.get(wanted)
        if position is None and wanted.startswith("'"):  # Our CSV files guard an id such as @ann so.
            position = self._exact.get(wanted[1:])
        return self._by_number.get(_without_decimals(wanted)) if position is None else position

    @cached_property
    def _by_number(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for each, position in self._exact.items():
            number = _without_decimals(each)
            found[number] = None if number in found else position
        return found


def may_be_row_numbers(index: Iterable[Any], ids: Sequence[str], ignored: Sequence[str] = ()) -> bool:
    """Whether a data frame's index may only count its rows from 0, and would then mean other cases."""
    rows = {str(row): row for row in range(len(ids) + len(ignored))}
    places = [rows.get(each, -1) for each in ids]
    is_alike = -1 not in places and places == sorted(places) and all(each in rows for each in ignored)
    return not is_alike and all(str(each) in rows for each in index)


def _without_decimals(text: str) -> str:
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text)) else text
