"""Reads YAML by the core schema of version 1.2, with each number as `bytes` that hold its text."""

import re
from collections.abc import Sequence
from typing import Any

from scoring.core.errors import InputError
from scoring.verifiers.exact_json import write_json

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


class YamlReader:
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
