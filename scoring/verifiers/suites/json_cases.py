"""Makes the object that a program gets from a record's fields, so that a missing one tells it no label."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from zlib import crc32

from scoring.core.errors import InputError
from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import parse_json, write_json
from scoring.verifiers.suites.recipe import Recipe


class JsonCases:
    def __init__(self, recipe: Recipe) -> None:
        self._names = recipe.json_fields
        self._stand_ins = {
            name: [parse_json(text.encode()) for text in texts] for name, texts in recipe.stand_ins.items()
        }
        self._lacking = Counter[tuple[str, bool | None]]()
        """By field and label, the number of cases that lack it or, which looks the same, have a stand-in."""
        self._filled = Counter[str]()

    def make(self, field: Callable[[str], Any], valid: bool | None) -> dict[str, Any]:
        """`field` gives a value by name, or ABSENT. No other record has a say. Raises ValueError."""
        own = {name: value for name in self._names if (value := field(name)) is not ABSENT}
        made = {}
        for name in self._names:
            choices = self._stand_ins.get(name, [])
            if name in own:
                made[name] = own[name]
            elif choices:
                made[name] = choices[crc32(write_json(own)) % len(choices)]
                self._filled[name] += 1
            if name not in own or own[name] in choices:
                self._lacking[name, valid] += 1
        return made

    def notes(self) -> Iterator[str]:
        return (f"Cases with a stand-in for {name}: {count:,}." for name, count in self._filled.items())

    def warnings(self, cases: Counter[bool | None]) -> Iterator[str]:
        """`cases` counts the labels. Raises InputError if a missing field gives every label away."""
        for name in self._names if cases[True] and cases[False] else ():
            invalid, valid = self._lacking[name, False], self._lacking[name, True]
            gap = abs(valid / cases[True] - invalid / cases[False])
            what = "have a stand-in for" if name in self._stand_ins else "lack"
            problem = (
                f"{invalid:,} of {cases[False]:,} invalid cases and {valid:,} of {cases[True]:,} valid ones "
                f"{what} the field {name!r}, so a program can tell the label by that. Give every record the "
                "field, or give the recipe stand_ins for it that many records have as their own."
            )
            if gap == 1:
                raise InputError(problem)
            if gap > 0.5:
                yield problem
