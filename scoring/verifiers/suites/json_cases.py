"""Makes the object that a program gets from a record's fields, so that a missing one tells it no label."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from zlib import crc32

from scoring.core.errors import InputError
from scoring.inputs import ABSENT
from scoring.verifiers.suites.recipe import Recipe

_Field = Callable[[str], Any]
"""Gives one record's field by its name, or ABSENT."""


class JsonCases:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._loans: dict[str, list[tuple[int, Any]]] = {name: [] for name in recipe.borrowed_fields}
        """The values of each field that is borrowed, in the order of their records' hashes."""
        self._lacking = Counter[tuple[str, bool | None]]()
        """The number of records that lack a field, by its name and their label."""

    def lend(self, records: Iterable[_Field]) -> None:
        for field in records:
            for name, loans in self._loans.items():
                loans += [(self._hash(field), field(name))] if field(name) is not ABSENT else []
        for loans in self._loans.values():
            loans.sort(key=lambda loan: loan[0])

    def make(self, field: _Field, valid: bool | None) -> dict[str, Any]:
        made = {}
        for name in self._recipe.json_fields:
            if (value := field(name)) is not ABSENT:
                made[name] = value
                continue
            self._lacking[name, valid] += 1
            if loans := self._loans.get(name):
                # From the record with the next hash, so that a new record changes few others.
                made[name] = loans[
                    bisect_left(loans, self._hash(field), key=lambda loan: loan[0]) % len(loans)
                ][1]
        return made

    def _hash(self, field: _Field) -> int:
        return crc32(
            repr([value for value in map(field, self._recipe.fields) if value is not ABSENT]).encode()
        )

    def notes(self) -> Iterator[str]:
        for name, loans in self._loans.items():
            if count := loans and sum(self._lacking[name, label] for label in (True, False, None)):
                yield f"Cases that borrow another's {name}: {count:,}."

    def warnings(self, cases: Counter[bool | None]) -> Iterator[str]:
        """`cases` counts the labels. Raises InputError if a missing field gives every label away."""
        for name in dict.fromkeys(name for name, _ in self._lacking):
            lacking = {label: self._lacking[name, label] for label in cases}
            if lacking == cases:
                yield f"No record has the field {name!r}, which the recipe names."
            elif name not in self._loans and cases[True] and cases[False]:
                gap = abs(lacking[True] / cases[True] - lacking[False] / cases[False])
                problem = (
                    f"{lacking[False]:,} of {cases[False]:,} invalid cases and {lacking[True]:,} of "
                    f"{cases[True]:,} valid ones lack the field {name!r}, so a program can tell the label by "
                    "that. Move it from the recipe's optional_fields to borrowed_fields, or leave it out."
                )
                if gap == 1:
                    raise InputError(problem)
                yield from [problem] if gap > 0.5 else ()
