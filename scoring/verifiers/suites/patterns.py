"""The patterns by which a recipe names files."""

import re
from collections.abc import Iterable, Iterator, Mapping


class Pattern:
    """A glob in which `{name}` captures part of a name. Wildcards do not match a leading dot.

    Every wildcard but the last in a name takes the shortest match and never backtracks, as in `fnmatch`,
    so no pattern can make matching slow.
    """

    def __init__(self, text: str, fixed: Mapping[str, str] | None = None) -> None:
        """`fixed` gives the placeholders that match only one word, in any letter case."""
        self.text, self._fixed = text, dict(fixed or {})
        self._names: list[str] = []
        *folders, last = (f"{text}/*" if text.endswith("**") else text).split("/")
        self._regex = re.compile("".join(map(self._folder, folders)) + self._name(last))

    def match(self, path: str) -> dict[str, str] | None:
        """What the placeholders matched. What `**` matched is under `subfolder`."""
        if not (match := self._regex.fullmatch(path)):
            return None
        values: dict[str, str] = {}
        for name, value in zip(self._names, match.groups(), strict=True):
            if values.setdefault(name, value.rstrip("/")) != value.rstrip("/"):
                return None
        return self._fixed | values

    def matches(self, paths: Iterable[str]) -> Iterator[dict[str, str]]:
        """For a pattern with placeholders, what they matched in each path that fits."""
        return filter(None, map(self.match, filter(self._regex.fullmatch, paths)))

    def _folder(self, text: str) -> str:
        if text != "**":
            return f"{self._name(text)}/"
        self._names.append("subfolder")
        return "((?:[^/.][^/]*+/)*)"

    def _name(self, text: str) -> str:
        wildcards, literals = [], [""]
        for token in re.findall(r"\{\w+\}|.", text):
            if len(token) > 1 and token[1:-1] in self._fixed:
                literals[-1] += f"(?i:{re.escape(self._fixed[token[1:-1]])})"
            elif len(token) > 1 or token == "*":
                self._names += [token[1:-1]] if token != "*" else []
                wildcards.append("[^/]*?" if token == "*" else "([^/]+?)")
                literals.append("")
            else:
                literals[-1] += "[^/]" if token == "?" else re.escape(token)
        steps = [wildcard + literal for wildcard, literal in zip(wildcards, literals[1:], strict=True)]
        start = "" if text.startswith(".") else r"(?!\.)"
        return start + literals[0] + "".join([*(f"(?>{step})" for step in steps[:-1]), *steps[-1:]])


def first_match(patterns: Iterable[Pattern], path: str) -> tuple[Pattern, dict[str, str]] | None:
    for pattern in patterns:
        if (values := pattern.match(path)) is not None:
            return pattern, values
    return None
