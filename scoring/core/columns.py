"""Columns: one value for each case, held so that work is done once for each distinct value."""

import json
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, count
from math import isfinite
from typing import Any, TypeVar, overload

Value = TypeVar("Value")
Other = TypeVar("Other")
sorted_json = json.JSONEncoder(sort_keys=True).encode


class Column(Sequence[Value]):
    """A sequence whose items are made when they are asked for."""

    @abstractmethod
    def at(self, position: int) -> Value: ...

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> list[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | list[Value]:
        return list(map(self.at, range(len(self))[index])) if isinstance(index, slice) else self.at(index)


@dataclass(frozen=True)
class Categorical(Column[Value]):
    """One value for each case, stored as the distinct values and a code for each case."""

    distinct: Sequence[Value]
    codes: Sequence[int]
    """For each case in atlas order, the index of its value in `distinct`."""

    @staticmethod
    def of(values: Iterable[Other], key: Callable[[Other], Hashable] | None = None) -> "Categorical[Other]":
        """Equal values, or those with equal keys, are stored once, as the first of them."""
        places: defaultdict[Any, int] = defaultdict(count().__next__)
        if key is None:
            codes = list(map(places.__getitem__, values))
            return Categorical(list(places), codes)
        distinct: list[Other] = []
        codes = []
        for value in values:
            codes.append(code := places[key(value)])
            if code == len(distinct):
                distinct.append(value)
        return Categorical(distinct, codes)

    @staticmethod
    def each(values: Sequence[Other]) -> "Categorical[Other]":
        """For values that are not worth comparing: each case keeps its own."""
        return Categorical(values, range(len(values)))

    @staticmethod
    def repeat(value: Other, times: int) -> "Categorical[Other]":
        return Categorical([value], bytes(times))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Value]:
        return map(self.distinct.__getitem__, self.codes)

    def at(self, position: int) -> Value:
        return self.distinct[self.codes[position]]

    def map(self, function: Callable[[Value], Other]) -> "Categorical[Other]":
        """Calls the function once for each distinct value."""
        return Categorical(list(map(function, self.distinct)), self.codes)

    def pair(self, other: "Categorical[Other]") -> "Categorical[tuple[Value, Other]]":
        """Each case's value here and in the other column."""
        if len(self.distinct) == 1 and len(self) == len(other):
            return Categorical.of(other.codes).map(lambda code: (self.distinct[0], other.distinct[code]))
        pairs = Categorical.of(zip(self.codes, other.codes, strict=True))
        return pairs.map(lambda codes: (self.distinct[codes[0]], other.distinct[codes[1]]))

    def take(self, positions: Iterable[int]) -> "Categorical[Value]":
        return Categorical(self.distinct, list(map(self.codes.__getitem__, positions)))

    def where(self, test: Callable[[Value], bool]) -> list[int]:
        """The positions of the cases whose value passes the test."""
        return list(compress(count(), self.map(test)))

    def counted(self) -> list[tuple[Value, int]]:
        """Each value that some case has, with the number of such cases, in the order of their first cases."""
        return [(self.distinct[code], times) for code, times in Counter(self.codes).items()]

    def merged(self, key: Callable[[Value], Hashable]) -> "Categorical[Value]":
        """What `of` would make of the values: none is unused or repeated, and they are in order."""
        used = Categorical.of(self.codes).map(self.distinct.__getitem__)
        return Categorical.of(used.distinct, key).take(used.codes)


def records(fields: Mapping[str, Categorical[Any]]) -> Categorical[Mapping[str, Any]]:
    """A JSON object for each case, from a column for each field. It is written without making a dict."""
    names = sorted(fields)
    template = "{" + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in names) + "}"
    texts = [fields[name].map(encoder_for(fields[name].distinct)) for name in names]
    if len(texts) == 1:
        return Categorical(
            _Decoded(texts[0].map(template.__mod__).distinct, keys_sorted=True), texts[0].codes
        )
    return Categorical.each(_Decoded(list(map(template.__mod__, zip(*texts, strict=True))), keys_sorted=True))


def encoder_for(values: Iterable[Any]) -> Callable[[Any], str]:
    """`sorted_json`, or what gives the same far sooner if the values are all text or all finite floats."""
    types = set(map(type, values))
    if types == {float} and all(map(isfinite, values)):
        return repr
    return json.encoder.encode_basestring_ascii if types == {str} else sorted_json


def encoded(values: Categorical[Any], *, sort_keys: bool = False) -> Categorical[str]:
    """Each value as JSON text."""
    if isinstance(values.distinct, _Decoded) and (values.distinct.keys_sorted or not sort_keys):
        return Categorical(values.distinct.texts, values.codes)
    return values.map(sorted_json if sort_keys else json.dumps)


def decoded(texts: Categorical[str]) -> Categorical[Any]:
    """The values of JSON texts. Texts take far less memory, and each reader gets a copy of its own."""
    return Categorical(_Decoded(texts.distinct), texts.codes)


@dataclass(frozen=True)
class _Decoded(Column[Any]):
    texts: Sequence[str]
    keys_sorted: bool = False

    def __len__(self) -> int:
        return len(self.texts)

    def at(self, position: int) -> Any:
        return json.loads(self.texts[position])
