"""Matches each row of a file of answers to its question."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs.fields import ABSENT, as_number, same_value
from scoring.inputs.ids import IdIndex, as_id
from scoring.inputs.logs.formats import POSITION, AnswerFormat, FindFields
from scoring.inputs.logs.sets import qualified, set_named, set_of_row
from scoring.inputs.loose_rows import LINES
from scoring.inputs.rows import Rows


class Matched(NamedTuple):
    """One file. Each sequence has an item for each of its rows."""

    rows: Rows
    layout: AnswerFormat
    set_name: str
    """Empty if the file is for the whole atlas."""
    positions: Sequence[int]
    """Of the row's question, in the atlas."""
    answers: Sequence[Sequence[Any]]
    """The row's samples."""
    repeats: Sequence[int | None]
    """The row's epoch or repeat, counted from 0. None for a row that only says again what another does."""
    is_located: bool = False
    """Whether `Asked.locate` gave the positions."""


@dataclass(frozen=True)
class Asked:
    """What reading replies needs to know of an atlas, and of the answers that its kind takes."""

    ids: Sequence[str]
    is_answer: Callable[[Any], bool]
    """Whether a value can be one answer. A list that cannot may be samples."""
    example: str
    """An answer, for a message."""
    sets: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The positions of each set's questions."""
    required_samples: int = 1
    review: Callable[[Matched], Matched] = lambda matched: matched
    """May refuse a file, or reword its answers."""
    fields: Sequence[str] = ()
    """More names by which a header is known. With any, a table may also have other names, or no header."""
    find_fields: FindFields | None = None
    locate: Callable[[Rows, AnswerFormat], Sequence[int] | None] = lambda rows, layout: None
    """May give each row's position, where the rows tell that in some other way than by their ids."""

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)


class RowMatcher:
    def __init__(self, rows: Rows, layout: AnswerFormat, asked: Asked, *, samples: bool, alone: bool) -> None:
        """`samples` says that rows with the same id are samples, and `alone` that there is no other file."""
        self._rows, self._layout, self._asked, self._samples = rows, layout, asked, samples
        self._set = set_named(rows.name, asked.sets)
        if self._set and alone and self._count_questions() == len(asked.ids):
            self._set = ""
        self._scope = asked.sets[self._set] if self._set else range(len(asked.ids))
        self._whose = f"the set {self._set}" if self._set else "the atlas"

    def match(self) -> Matched:
        rows, layout = self._rows, self._layout
        answers = layout.answers(rows, self._asked.is_answer)
        if (positions := (located := self._asked.locate(rows, layout))) is None:
            positions = self._positions() if layout.id_field or rows.keys else self._by_order()
        repeats: Sequence[int | None] = [0] * len(rows)
        if layout.has_epochs or len(set(positions)) < len(rows):
            repeats = rows.placed(self._repeats(positions, answers))
        return Matched(rows, layout, self._set, positions, answers, repeats, located is not None)

    def _count_questions(self) -> int:
        """As far as they go by position."""
        if self._layout.id_field == POSITION:
            return len(set(map(str, self._rows.column(POSITION))))
        return 0 if self._layout.id_field or self._rows.keys else len(self._rows)

    def _by_order(self) -> Sequence[int]:
        rows, scope = self._rows, self._scope
        if len(rows) != len(scope):
            raise InputError(
                f"{rows.name} has {counted(len(rows), 'row')} and {self._whose} has "
                f"{counted(len(scope), 'question')}. Rows without ids go by position, "
                "so there must be one for each."
                + " If the first is a heading, call it answer."
                * (rows.form == LINES and len(rows) == len(scope) + 1)
            )
        for name in rows.items[0] if isinstance(rows.items[0], dict) else ():
            if len(found := self._positions_in(name)) == len(scope) and found != list(scope):
                raise InputError(
                    f"{rows.name} has no field called id, but {name or 'a column with no name'} holds the "
                    "atlas's ids in another order. Call it id, or say that it is the id field."
                )
        return scope

    def _positions_in(self, name: str) -> list[int]:
        """A column's values as positions, for as long as each is another of the atlas's ids."""
        found: dict[int, None] = {}
        with suppress(InputError):
            for index, value in enumerate(self._rows.column(name)):
                if (position := self._find(as_id(value), index)) is None or position in found:
                    break
                found[position] = None
        return list(found)

    def _positions(self) -> Sequence[int]:
        rows, name = self._rows, self._layout.id_field
        stated = rows.column(name) if name else rows.keys or ()
        if self._layout.has_epochs and name == "id":
            self._check_for_numbers_from_one(set(map(str, stated)))
        if name != POSITION and stated == self._asked.ids:
            return range(len(rows))
        if name != POSITION and (found := self._asked.index.exactly(stated)):
            return found
        return rows.placed(map(self._position, count(), stated))

    def _check_for_numbers_from_one(self, ids: set[str]) -> None:
        zeros = ("0", qualified(self._set, "0"))
        is_from_one = ids == set(map(str, range(1, len(ids) + 1)))
        if is_from_one and any(self._asked.index.find(zero) is not None for zero in zeros):
            raise InputError(
                f"{self._rows.name} numbers its samples from 1, as Inspect does when it is given no ids, and "
                "the atlas's ids begin at 0. Give Inspect the ids, or say which is the id field."
            )

    def _position(self, index: int, value: Any) -> int:
        name, scope = self._layout.id_field, self._scope
        if value is ABSENT or value is None or value == "":
            raise InputError(f"it has no {name or 'id'}, though other rows have")
        if name == POSITION:
            if not 0 <= (place := as_number(value, name)) < len(scope):
                raise InputError(f"its {name} is {place}, and {self._whose}'s go from 0 to {len(scope) - 1}")
            return scope[place]
        if (position := self._find(case_id := as_id(value), index)) is None:
            raise self._asked.index.unknown(case_id)
        return position

    def _find(self, case_id: str, index: int) -> int | None:
        """Where sets share ids, the row or the file's name says which set is meant."""
        if (position := self._asked.index.find(case_id)) is not None:
            return position
        stated = set_of_row(item) if isinstance(item := self._rows.items[index], dict) else ""
        return self._asked.index.find(qualified(stated or self._set, case_id))

    def _repeats(self, positions: Sequence[int], answers: Sequence[Sequence[Any]]) -> Iterator[int | None]:
        rows = self._rows
        lasts: dict[int, int] = {}
        firsts: dict[tuple[int, int], int] = {}
        for index, (item, position) in enumerate(zip(rows.items, positions, strict=True)):
            if not answers[index]:
                yield 0
                continue
            if self._layout.has_epochs:
                lasts[position] = _epoch(item) - 1
            elif self._samples and not self._is_refiltered(item):
                lasts[position] = lasts.get(position, -1) + 1
            first = firsts.setdefault((position, repeat := lasts.get(position, 0)), index)
            if not same_value(answers[first], answers[index]):
                raise InputError(
                    f"it repeats the id {self._asked.ids[position]!r} of {rows.place(first)}, with another "
                    + ("answer" if self._samples else "answer. If repeats are samples, say so (--samples)")
                )
            yield repeat if first == index else None

    def _is_refiltered(self, item: Any) -> bool:
        """The harness writes each row again for each of a task's filters."""
        return self._layout.id_field == POSITION and item.get("filter") != self._rows.items[0].get("filter")


def _epoch(sample: Mapping[str, Any]) -> int:
    if (epoch := as_number(sample.get("epoch", 1), "epoch")) < 1:
        raise InputError(f"its epoch is {epoch}, and epochs count from 1")
    return epoch
