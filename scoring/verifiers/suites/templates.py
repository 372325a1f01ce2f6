"""Fills in a recipe's templates, such as `{folder}/{stem}.json`, from a case's file or record."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.core.limits import MB
from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import write_json
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.recipe import PLACEHOLDER, UP_TO
from scoring.verifiers.suites.records import Record

_LONGEST_NAME = 255
# Records inherit fields and cases can share a file, so a small suite could otherwise make a huge atlas.
_MOST_GROWTH, _FREE_BYTES = 64, 32 * MB


class Origin(NamedTuple):
    """The file, or the record in a file, that a case is made from."""

    match: Match
    record: Record | None = None

    @property
    def place(self) -> str:
        return f", record {self.record.number}" if self.record and self.record.number else ""

    @property
    def default_id(self) -> str:
        """The path, without its extension if the pattern spells that out, and then the record's number."""
        path, suffix = self.match.path, self.match.suffix
        stem = path.removesuffix(suffix) if self.match.pattern.endswith(suffix) else path
        return f"{stem}/{self.record.number}".rstrip("/") if self.record else stem

    def field(self, name: str) -> Any:
        """A record's field. One that is a value in an object has its own `key`, unless a field hides that."""
        if not self.record:
            return ABSENT
        value = self.record.get(name)
        return self.record.key if value is ABSENT and name == "key" and self.record.key else value

    def stated(self, name: str) -> Any:
        """A capture, or else a field."""
        return self.match.values[name] if name in self.match.values else self.field(name)

    def value(self, name: str) -> Any:
        """What `{name}` stands for: a capture, or else a field, or else a part of the path."""
        if (value := self.stated(name)) is not ABSENT:
            return value
        match name:
            case "file":
                return self.match.path
            case "folder":
                return self.match.path.rpartition("/")[0]
            case "stem":
                return self.match.path.rpartition("/")[2].removesuffix(self.match.suffix)
            case "number" | "key" if self.record:
                return getattr(self.record, name)
        return ABSENT


class Templates:
    """Its methods take the recipe's `key` that has the template, or that errors name."""

    def __init__(self, suite: SuiteFiles) -> None:
        self._suite, self._recipe, self._spent = suite, suite.recipe, 0
        self._resolved: dict[tuple[str, str], bool] = {}
        """For each key and placeholder, whether any case had a value for it."""

    def value(self, key: str, name: str, origin: Origin) -> Any:
        value = self._recipe.variant if name == "variant" and self._recipe.variant else origin.value(name)
        self._resolved[key, name] = self._resolved.get((key, name), False) or value is not ABSENT
        return value

    def fill(self, key: str, origin: Origin, template: str = "") -> str:
        text, placeholders = _parts(template or getattr(self._recipe, key))
        for placeholder, following in placeholders:
            name, _, end = placeholder.partition(UP_TO)
            value = self.value(key, name, origin)
            whole = "null" if value is None and key == "label" else self.text(value, origin)
            text += (whole.partition(end)[0] if end else whole) + following
        return text

    def name(self, key: str, text: str, origin: Origin) -> str:
        if len(text := text.strip()) > _LONGEST_NAME or (key == "id" and not text):
            problem = f"is longer than {_LONGEST_NAME} characters" if text else "is empty"
            raise InputError(f"{self.where(origin)}: what the recipe's {key} gives {problem}.")
        return printable(text)

    def path(self, key: str, origin: Origin, template: str = "") -> str:
        return self._suite.relative(self.fill(key, origin, template), key)

    def text(self, value: Any, origin: Origin) -> str:
        if value is ABSENT or value is None:
            text = ""
        elif isinstance(value, str):
            text = value
        else:
            text = (value if isinstance(value, bytes) else self.json(value, origin)).decode()
        self.spend(len(text) + 1)
        return text

    def json(self, value: Any, origin: Origin) -> bytes:
        with self.about(origin):
            content = write_json(value)
        self.spend(len(content))
        return content

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > _FREE_BYTES and self._spent > _FREE_BYTES + _MOST_GROWTH * self._suite.size:
            raise InputError(
                f"{self._suite.name} would make cases of over {_MOST_GROWTH} times the suite's size. "
                "Put what many cases share in a folder, and name it as the recipe's fixtures."
            )

    @contextmanager
    def about(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"{self.where(origin)}: {error}. Mend it, or leave it out with skip_if."
            ) from None

    def where(self, origin: Origin) -> str:
        return self._suite.where(origin.match.path) + origin.place

    def check_placeholders(self) -> None:
        """Once every case is made."""
        for (key, name), resolved in self._resolved.items():
            if not resolved and key in self._recipe.model_fields_set:
                raise InputError(f"{self._suite.name}: {key} uses {{{name}}}, for which no case has a value.")


@lru_cache
def _parts(template: str) -> tuple[str, list[tuple[str, str]]]:
    """The text that it starts with, and each placeholder's name with the text that follows it."""
    start, *rest = PLACEHOLDER.split(template)
    return start, list(zip(rest[::2], rest[1::2], strict=True))
