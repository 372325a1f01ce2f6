"""What judging needs of an answer key, as it is kept in the pack."""

import json
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from scoring.answers.matches import (
    CHOICE,
    LABEL,
    NUMBER,
    TEXT,
    Choices,
    Labels,
    Match,
    Numbers,
    Options,
    Texts,
)
from scoring.answers.numbers import Tolerance
from scoring.core.columns import Categorical
from scoring.core.display import natural

ACCURACY, R_SQUARED, CLASS, NONE = "accuracy", "r2", "class", "none"
LARGEST_VALUE = 1e100
"""Sums of squares must stay finite."""
_FEWEST_LETTERS = 4


class Layout(NamedTuple):
    """The plain names of the key's columns."""

    id: str
    """Empty if the rows go by position."""
    answer: str
    question: Sequence[str]
    """Those that entrants get."""
    written: Mapping[str, str]
    """How the file spells those, where that differs."""
    breakdowns: Sequence[str] = ()


class Ignored(NamedTuple):
    """A row that is no case. Entrants are asked it, so that they cannot tell."""

    row: int
    id: str
    question: Mapping[str, Any]


@dataclass(frozen=True)
class Key:
    match: str
    tolerance: str
    layout: Layout
    answers: Categorical[Sequence[str]]
    """Each case's acceptable answers. A regression has `values` in their place."""
    values: "array[float]"
    options: Categorical[Options]
    ignored: Sequence[Ignored]

    def to_bytes(self) -> bytes:
        """A line of JSON, and then the arrays."""
        head = [
            self.match,
            self.tolerance,
            self.layout,
            self.answers.distinct,
            self.options.distinct,
            self.ignored,
        ]
        arrays: list[array[Any]] = [
            array("I", iter(self.answers.codes)),
            array("I", iter(self.options.codes)),
            self.values,
        ]
        return b"".join([json.dumps([len(self.answers), *head]).encode(), b"\n", *arrays])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        head, _, rest = content.partition(b"\n")
        cases, match, tolerance, layout, answers, options, ignored = json.loads(head)
        size = cases * array("I").itemsize
        return cls(
            match,
            tolerance,
            Layout(*layout),
            Categorical(answers, array("I", rest[:size])),
            array("d", rest[2 * size :]),
            Categorical([Options(*each) for each in options], array("I", rest[size : 2 * size])),
            [Ignored(*each) for each in ignored],
        )

    @cached_property
    def labels(self) -> list[str]:
        """The labels or letters that are some case's answer, in natural order."""
        if self.match not in (LABEL, CHOICE):
            return []
        return sorted(
            {each for some in self.answers.distinct for each in some}, key=lambda each: (natural(each), each)
        )

    @cached_property
    def matcher(self) -> Match:
        if self.match == LABEL:
            return Labels(self.labels)
        if self.match == CHOICE:
            longest = max(len(each.texts) for each in self.options.distinct)
            return Choices(max(_FEWEST_LETTERS, longest, ord(self.labels[-1]) - ord("A") + 1))
        if self.match == TEXT:
            return Texts(one_line=not any("\n" in each for some in self.answers.distinct for each in some))
        return Numbers(Tolerance.read(self.tolerance if self.match == NUMBER else ""))

    def asked(self, items: Sequence[Any], of_ignored: Sequence[Any]) -> list[Any]:
        """An item for each of the file's rows, from those of the cases and those of the ignored rows."""
        if not self.ignored:
            return list(items)
        others, cases = dict(zip((each.row for each in self.ignored), of_ignored, strict=True)), iter(items)
        return [others[row] if row in others else next(cases) for row in range(len(items) + len(others))]

    def asked_ids(self, ids: Sequence[str]) -> list[str]:
        return self.asked(ids, [each.id for each in self.ignored])
