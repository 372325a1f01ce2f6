"""The conditions by which a recipe labels and skips cases, such as `has error` and `level != 4`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from scoring.inputs import ABSENT, listed
from scoring.verifiers.exact_json import parse_json, write_json

_PRESENCE = re.compile(r"(has|no) +([^=]+)")
_VALUE = re.compile(r"([^=]*?[^=! ]) *(!=|==?) *(.+)")
_VALUES_SHOWN = 4
_AND = re.compile(r' and (?=(?:[^"]*"[^"]*")*[^"]*$)')


class Test(NamedTuple):
    """What a condition asks of one field."""

    field: str
    operator: str
    """has, no, = or !=."""
    values: frozenset[bytes] = frozenset()
    """What the field is compared with, as JSON."""

    @classmethod
    def read(cls, text: str) -> Self:
        if found := _PRESENCE.fullmatch(text):
            return cls(found[2], found[1])
        if not (found := _VALUE.fullmatch(text)):
            raise ValueError(
                f"{text!r} is not a condition. Write has FIELD, no FIELD, FIELD = VALUE or FIELD != VALUE"
            )
        field, operator, word = found.groups()
        try:
            value = parse_json(word.encode())
        except ValueError:
            value = word[1:-1] if word[0] == word[-1] == "'" else word
        # A number in a file's name is text.
        values = [value, word] if isinstance(value, bytes) else [value]
        return cls(field, operator.replace("==", "="), frozenset(map(write_json, values)))

    def passes(self, value: Any) -> bool:
        if value is ABSENT or not self.values:
            return self.operator == ("no" if value is ABSENT else "has")
        return (write_json(value) in self.values) == (self.operator == "=")


def read_condition(text: str) -> list[Test]:
    """It holds if all its tests pass. Raises ValueError."""
    return [Test.read(part.strip()) for part in _AND.split(text)]


class Conditions:
    """Those of one key, of which any may hold. It keeps an account of the cases for which they did."""

    def __init__(self, key: str, texts: Sequence[str]) -> None:
        self._key, self._tests = key, {text: read_condition(text) for text in texts}
        self._held: defaultdict[str, list[str]] = defaultdict(list)
        self._seen: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """The first few values of each field, to show beside a condition that fits no case."""
        self.blank: set[str] = set()
        """The fields for which `has` held although the value was false, null or empty."""

    def __bool__(self) -> bool:
        return bool(self._tests)

    def hold(self, field: Callable[[str], Any], place: str) -> bool:
        """`field` gives a value of the case by name, and `place` is what notes call it. Raises ValueError."""
        for text, tests in self._tests.items():
            if all(test.passes(field(test.field)) for test in tests):
                self._held[text].append(place)
                self.blank.update(t.field for t in tests if t.operator == "has" and not field(t.field))
                return True
            for test in () if self._held[text] else tests:
                value, seen = field(test.field), self._seen[test.field]
                if len(seen) < _VALUES_SHOWN and isinstance(value, str | bytes | bool | None):
                    seen[write_json(value)[:40].decode()] = None
        return False

    def idle(self) -> Iterator[str]:
        for text, tests in self._tests.items():
            if not self._held[text]:
                seen = {test.field: self._seen[test.field] for test in tests if self._seen[test.field]}
                hints = "".join(f" ({name} has values such as {', '.join(seen[name])})" for name in seen)
                yield f"{self._key} has {text!r}, which fits no case{hints}"

    def account(self) -> Iterator[str]:
        for text in filter(self._held.get, self._tests):
            yield f"{self._key} = {text!r} ({len(self._held[text]):,}): {listed(self._held[text])}"
