"""Reads the records that are nested in a JSON, JSON Lines, YAML or TOML file, or are written as text.

A number is kept as `bytes`, which hold its text, so that a program gets it exactly as it was written.
"""

import re
import tomllib
from base64 import b64decode
from collections.abc import Iterator, Sequence
from datetime import date, time
from typing import Any, NamedTuple

from scoring.core.errors import InputError
from scoring.inputs import ABSENT, decode, listed, read_json_sequence
from scoring.verifiers.exact_json import RepeatedKey, write_json
from scoring.verifiers.suites.recipe import Recipe
from scoring.verifiers.suites.text_records import LineRecords, Rows, named
from scoring.verifiers.suites.yaml_values import YamlReader

JSON_LINES = (".jsonl", ".ndjson")
_COMMENT_FIELDS = {"comment", "comments", "_comment", "$comment", "//", "#"}


class Record(NamedTuple):
    levels: tuple[dict[str, Any], ...]
    """The record's own fields, and then those of each of its parents."""
    number: str
    """Its position at each level, from 1, such as 3/1."""
    key: str = ""
    """Its name, if it or a parent is a value in an object."""

    def get(self, name: str) -> Any:
        """A field of the record or of its nearest parent that has it, or ABSENT. Dots lead into it."""
        levels = self.levels
        while name.startswith("parent.") and levels and "parent" not in levels[0]:
            levels, name = levels[1:], name.removeprefix("parent.")
        for value in levels:
            for part in [name] if name in value else name.split("."):
                value = _inner(value, part)
            if value is not ABSENT:
                return value
        return ABSENT


def _inner(value: Any, part: str) -> Any:
    if isinstance(value, list) and re.fullmatch("[0-9]{1,9}", part):
        return value[int(part)] if int(part) < len(value) else ABSENT
    if isinstance(value, dict):
        return value.get(part, ABSENT)
    return value if isinstance(value, RepeatedKey) else ABSENT


class RecordReader:
    def __init__(self, recipe: Recipe, max_depth: int) -> None:
        self._recipe, self._max_depth = recipe, max_depth
        self._comment_fields = _COMMENT_FIELDS - set(recipe.input_fields)
        self._lines = LineRecords(recipe.lines, recipe.heading)
        self._rows = Rows(recipe.separator, recipe.columns, recipe.comment)
        self._to_replace = re.compile("|".join(map(re.escape, sorted(recipe.replace, key=len, reverse=True))))
        self._comments = 0

    def notes(self) -> Iterator[str]:
        """What was read so far and is no case."""
        if comments := self._comments + self._rows.comments:
            yield f"Items that are only comments, and not cases: {comments:,}."
        if self._lines.other_lines:
            yield f"Lines that are neither a heading nor in a record: {self._lines.other_lines:,}."

    def read(self, content: bytes, name: str) -> Iterator[Record]:
        recipe = self._recipe
        text = decode(content, name, keep_line_ends=bool(recipe.lines))
        levels: Iterator[tuple[dict[str, str], ...]]
        if recipe.lines:
            levels = self._lines.read(text, name)
        elif recipe.separator:
            levels = ((row,) for row in self._rows.read(text, name))
        else:
            return self._nested(text, name)
        return (
            Record((self._replaced(own), *outer), str(number))
            for number, (own, *outer) in enumerate(levels, start=1)
        )

    def _replaced(self, fields: dict[str, Any]) -> dict[str, Any]:
        if not (new := self._recipe.replace):
            return fields
        texts = ((name, text) for name, text in fields.items() if isinstance(text, str))
        return fields | {
            name: self._to_replace.sub(lambda found: new[found[0]], text) for name, text in texts
        }

    def _nested(self, text: str, name: str) -> Iterator[Record]:
        recipe = self._recipe
        if name.lower().endswith((".yaml", ".yml")):
            documents = YamlReader(text, name, self._max_depth).documents()
        elif name.lower().endswith(".toml"):
            documents = [_read_toml(text, name, self._max_depth)]
        else:
            documents, _ = read_json_sequence([text], name, self._max_depth, str.encode, RepeatedKey)
        has_lines = name.lower().endswith(JSON_LINES)
        steps = recipe.records.split(".") if recipe.records else []
        top: Any = [item for each in documents for item in (each if isinstance(each, list) else [each])]
        if has_lines and recipe.columns and not steps:
            top = documents
        elif steps and not has_lines and [type(each) for each in documents] == [dict]:
            top = documents[0]
        return self._descend(top, Record((), ""), steps, name)

    def _descend(self, value: Any, parent: Record, steps: Sequence[str], name: str) -> Iterator[Record]:
        """`steps` are the fields that lead on to the cases."""
        columns = [] if steps else self._recipe.columns
        if isinstance(value, list) and columns and self._recipe.flat:
            if len(value) % len(columns):
                raise InputError(
                    f"{name} has a list of {len(value):,} items, which the columns do not divide."
                )
            value = [value[at : at + len(columns)] for at in range(0, len(value), len(columns))]
        for position, found in enumerate(value, start=1) if isinstance(value, list) else [(0, value)]:
            number = f"{parent.number}/{position}".lstrip("/") if position else parent.number
            where = f"{name}, record {number}," if number else name
            item = found
            if len(columns) == 1 or (columns and isinstance(item, list)):
                item = named(item if columns[1:] or self._recipe.flat else [item], columns, where)
            elif self._is_comment(item):
                self._comments += 1
                continue
            if isinstance(item, RepeatedKey):
                raise InputError(f"{where.removesuffix(',')}: {item}.")
            if not isinstance(item, dict):
                raise InputError(
                    f"{where} is not an object. If it is a case, name its items as the recipe's columns."
                )
            yield from self._within(Record((item, *parent.levels), number, parent.key), steps, name, where)

    def _is_comment(self, item: Any) -> bool:
        return isinstance(item, str) or (
            isinstance(item, dict) and set() < item.keys() <= self._comment_fields
        )

    def _within(self, record: Record, steps: Sequence[str], name: str, where: str) -> Iterator[Record]:
        item = record.levels[0]
        if not steps:
            yield record
        elif steps[0] == "*":
            for index, (key, child) in enumerate(item.items(), start=1):
                entry = Record(record.levels[1:], f"{record.number}/{index}".lstrip("/"), key)
                yield from self._descend(child, entry, steps[1:], name)
        elif steps[0] in item:
            yield from self._descend(item[steps[0]], record, steps[1:], name)
        elif steps[0].endswith("+") and steps[0][:-1] in item:
            yield from self._descend(item[steps[0][:-1]], record, steps, name)
        elif steps[0].endswith("+") and record.levels[1:]:
            yield from self._within(record, steps[1:], name, where)
        else:
            raise InputError(
                f"{where} has no field {steps[0].removesuffix('+')!r}, which the recipe's records names. "
                f"It has: {listed([key[:40] for key in item], 12)}. Mend that key, or skip the file."
            )


def raw_bytes(value: Any, encoding: str) -> bytes:
    """What a field holds as `text`, `hex` or `base64`. Raises ValueError, whose words follow its name."""
    if isinstance(value, RepeatedKey):
        raise ValueError(f"has no one value: {value}")
    if isinstance(value, dict | list) or value is None:
        raise ValueError(f"is {'null' if value is None else 'a list or an object'}, and not {encoding}")
    # In YAML, 0x10 and 0010 are numbers, and the hex is their own spelling.
    is_spelt = isinstance(value, bytes) and encoding != "text"
    text = value if isinstance(value, str) else (value if is_spelt else write_json(value)).decode()
    try:
        if encoding == "hex":
            return bytes.fromhex(re.sub(r"\b0[xX]|[\s:-]", "", text))
        if encoding == "base64":
            return b64decode((text := "".join(text.split())) + "=" * (-len(text) % 4), b"-_", validate=True)
    except ValueError:
        raise ValueError(f"is not {encoding}: {text[:40]!r}") from None
    return text.encode("utf-8", "surrogatepass")


def _read_toml(text: str, name: str, max_depth: int) -> Any:
    def plain(value: Any, depth: int) -> Any:
        if depth > max_depth:
            raise RecursionError
        if isinstance(value, dict):
            return {key: plain(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list):
            return [plain(each, depth + 1) for each in value]
        if isinstance(value, date | time):
            return value.isoformat()
        return str(value).encode() if type(value) is int else value

    try:
        return plain(tomllib.loads(text, parse_float=str.encode), 0)
    except RecursionError:
        raise InputError(f"{name} is nested more deeply than the limit of {max_depth} levels.") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
