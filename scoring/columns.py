"""One value for each case, where many cases have the same."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Column(Generic[Value]):
    distinct: list[Value]
    codes: list[int]
    """For each case in atlas order, where its value stands in `distinct`."""

    @classmethod
    def of(cls, values: Iterable[Value], key: Callable[[Value], Hashable]) -> "Column[Value]":
        """The first of the values with one key stands for them all."""
        places: dict[Hashable, int] = {}
        column = cls([], [])
        for value in values:
            code = places.setdefault(key(value), len(places))
            if code == len(column.distinct):
                column.distinct.append(value)
            column.codes.append(code)
        return column

    def __getitem__(self, position: int) -> Value:
        return self.distinct[self.codes[position]]
