"""Reads the records that are nested in a JSON, JSON Lines, YAML or TOML file, or are a text file's lines.

A number is kept as `bytes`, which hold its text, so that a program gets it exactly as it was written.
"""

import csv
import io
import re
import tomllib
from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from typing import Any, NamedTuple

from scoring.core.errors import InputError
from scoring.inputs import ABSENT, decode, listed, read_json_sequence
from scoring.verifiers.exact_json import RepeatedKey, write_json
from scoring.verifiers.suites.recipe import Recipe

JSON_LINES = (".jsonl", ".ndjson")
# Plain scalars, as the core schema of YAML 1.2 has them.
_YAML_NUMBER = re.compile(
    r"[-+]?(\.[0-9]+|[0-9]++(\.[0-9]*)?)([eE][-+]?[0-9]{1,9})?|0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)
_YAML_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_MOST_ALIAS_GROWTH = 20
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
        self.comments = 0
        """The number of items so far that were only comments."""

    def read(self, content: bytes, name: str) -> Iterator[Record]:
        text, recipe = decode(content, name), self._recipe
        if recipe.separator:
            return self._rows(text, name)
        if name.lower().endswith((".yaml", ".yml")):
            documents = _YamlReader(text, name, self._max_depth).documents()
        elif name.lower().endswith(".toml"):
            documents = [_read_toml(text, name, self._max_depth)]
        else:
            documents, _ = read_json_sequence([text], name, self._max_depth, str.encode, RepeatedKey)
        has_lines, steps = (
            name.lower().endswith(JSON_LINES),
            recipe.records.split(".") if recipe.records else [],
        )
        top: Any = [item for each in documents for item in (each if isinstance(each, list) else [each])]
        if has_lines and recipe.columns and not steps:
            top = documents
        elif steps and not has_lines and [type(each) for each in documents] == [dict]:
            top = documents[0]
        return self._descend(top, Record((), ""), steps, name)

    def _rows(self, text: str, name: str) -> Iterator[Record]:
        """Only a comma brings CSV's quoting. Without the recipe's columns, the first row names them."""
        recipe = self._recipe
        lines = filter(self._keeps_line, io.StringIO(text))
        rows: Iterable[list[str]] = (
            csv.reader(lines, strict=True)
            if recipe.separator == ","
            else (line.removesuffix("\n").split(recipe.separator) for line in lines if line != "\n")
        )
        try:
            rows = filter(None, rows)
            columns = recipe.columns or [cell.strip() for cell in next(rows, [])]
            for number, row in enumerate(rows, start=1):
                yield Record((_named(row, columns, f"{name}, record {number},"),), str(number))
        except csv.Error as error:
            raise InputError(f"{name} is not valid CSV: {error}.") from None

    def _keeps_line(self, line: str) -> bool:
        is_comment = line.startswith(tuple(self._recipe.comment))
        self.comments += is_comment
        return not is_comment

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
                item = _named(item if columns[1:] or self._recipe.flat else [item], columns, where)
            elif self._is_comment(item):
                self.comments += 1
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
                named = Record(record.levels[1:], f"{record.number}/{index}".lstrip("/"), key)
                yield from self._descend(child, named, steps[1:], name)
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


def _named(items: Sequence[Any], columns: Sequence[str], where: str) -> dict[str, Any]:
    """A record that is too short lacks the last fields."""
    if len(items) > len(columns):
        raise InputError(
            f"{where} has {len(items):,} items, and there are names for {len(columns)}. "
            "Name each in the recipe's columns."
        )
    return dict(zip(columns, items, strict=False))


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


class _YamlReader:
    """Builds values from the parser's events. PyYAML's loader rounds numbers and reads `no` as false."""

    def __init__(self, text: str, name: str, max_depth: int) -> None:
        import yaml

        self._name, self._max_depth = name, max_depth
        self._events = yaml.parse(text, yaml.SafeLoader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size, self._most = 0, _MOST_ALIAS_GROWTH * len(text) + 100_000
        self._deepest = 0

    def documents(self) -> list[Any]:
        import yaml

        try:
            found = [self._value(each, 0) for each in self._events if isinstance(each, yaml.NodeEvent)]
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            raise InputError(f"{self._name} is not valid YAML{place}: {cause}.") from None
        return [document for document in found if document is not None]

    def _value(self, event: Any, depth: int) -> Any:
        import yaml

        where = f"{self._name}, line {event.start_mark.line + 1},"
        size_before, deepest_before, self._deepest = self._size, self._deepest, depth
        self._size += 1
        value: Any
        if depth > self._max_depth:
            value = None
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{where} uses the alias *{event.anchor} before its value is complete.")
            value, size, height = self._anchors[event.anchor]
            self._size, self._deepest = self._size + size, depth + height
        elif isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = event.value
            if event.style is None and event.tag not in ("!", "tag:yaml.org,2002:str"):
                value = value.encode() if _YAML_NUMBER.fullmatch(value) else _YAML_WORDS.get(value, value)
        else:
            value = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                value.append(self._value(inner, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = _mapping(value[::2], value[1::2], where)
        if self._deepest > self._max_depth:
            raise InputError(f"{where} is nested more deeply than the limit of {self._max_depth} levels.")
        if self._size > self._most:
            raise InputError(f"{where} has aliases that make it over {_MOST_ALIAS_GROWTH} times as large.")
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value


def _mapping(keys: Sequence[Any], values: Sequence[Any], where: str) -> dict[str, Any]:
    if any(isinstance(key, dict | list) for key in keys):
        raise InputError(f"{where} has a mapping with a list or a mapping as a key.")
    names = [key if isinstance(key, str) else write_json(key).decode() for key in keys]
    if len(mapping := dict(zip(names, values, strict=True))) < len(names):
        raise InputError(f"{where} has a mapping that repeats a key.")
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if not isinstance(other, dict):
            raise InputError(f"{where} has a << whose value is not a mapping.")
        mapping.update({key: value for key, value in other.items() if key not in mapping})
    return mapping
