"""Matches each row of a file of answers to its question."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from scoring.atlas.pack import Pack
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs import (
    ABSENT,
    IdIndex,
    Rows,
    as_id,
    listed,
    look_up,
    same_value,
    with_plain_names,
)
from scoring.paths.answer_formats import POSITION, AnswerFormat
from scoring.paths.question_formats import QUESTION_MARKERS, first_difference, plain_fields, stated_parts
from scoring.paths.questions import NONE, AnswerKey, Grids, Ints, Question, as_number, segments
from scoring.paths.sets import qualified, set_of_row


class RowMatcher:
    def __init__(
        self,
        rows: Rows,
        layout: AnswerFormat,
        atlas: Pack,
        set_name: str,
        scope: Sequence[int],
        *,
        samples: bool,
    ) -> None:
        """`scope` is the positions of the questions that the file is for: the named set's, or all.

        `samples` says that rows with the same id are samples.
        """
        self._rows, self._layout, self._atlas = rows, layout, atlas
        self._set, self._scope, self._samples = set_name, scope, samples
        self._whose = f"the set {set_name}" if set_name else "the atlas"
        self._sources: dict[tuple[int, int], int] = {}
        self._last_repeats: dict[int, int] = {}
        self._without_answers: list[int] = []
        self.answers: dict[tuple[int, int], list[Any]] = {}
        """A row's samples, by its question's position and by its epoch or repeat, counted from 0."""

    def match(self) -> dict[int, int]:
        """Fills `answers`. Gives each row's number of answers, by its index. A repeated row is left out."""
        if not self._layout.id_field and self._rows.keys is None:
            self._check_that_order_can_tell()
        if self._layout.has_epochs and self._layout.id_field == "id":
            self._check_for_numbers_from_one()
        self._check_questions(self._rows.each(self._take))
        taken = {index: len(self.answers[key]) for key, index in self._sources.items()}
        return taken | dict.fromkeys(self._without_answers, 0)

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self._atlas.ids)

    def _check_that_order_can_tell(self) -> None:
        rows, ids = self._rows, [self._atlas.ids[position] for position in self._scope]
        if len(rows.items) != len(ids):
            raise InputError(
                f"{rows.name} has {counted(len(rows.items), 'row')} and {self._whose} has "
                f"{counted(len(ids), 'question')}. Rows without ids go by position, "
                "so there must be one for each."
            )
        for field in rows.items[0] if isinstance(rows.items[0], dict) else ():
            if len(found := self._positions_in(field)) == len(ids) and found != list(self._scope):
                raise InputError(
                    f"{rows.name} has no field called id, but {field or 'a column with no name'} holds the "
                    "atlas's ids in another order. Call it id, or say that it is the id field."
                )

    def _positions_in(self, field: str) -> list[int]:
        """A column's values as positions, for as long as each is another of the atlas's ids."""
        found: dict[int, None] = {}
        with suppress(InputError, AttributeError):
            for item in self._rows.items:
                if (position := self._find(as_id(item.get(field)), item)) is None or position in found:
                    break
                found[position] = None
        return list(found)

    def _check_for_numbers_from_one(self) -> None:
        ids = {str(item.get("id")) for item in self._rows.items if isinstance(item, dict)}
        if ids == set(map(str, range(1, len(ids) + 1))) and self._find("0", None) is not None:
            raise InputError(
                f"{self._rows.name} numbers its samples from 1, as Inspect does when it is given no ids, and "
                "the atlas's ids begin at 0. Give Inspect the ids, or say which is the id field."
            )

    def _take(self, index: int, item: Any) -> int:
        """Gives the position of the row's question."""
        answers = self._layout.answers(item)
        position = self._position(index, item)
        if not answers:
            self._without_answers.append(index)
            return position
        key = position, self._repeat(position, item)
        earlier = self._sources.setdefault(key, index)
        if earlier != index and not same_value(self.answers[key], answers):
            case_id, place = self._atlas.ids[position], self._rows.place(earlier)
            raise InputError(
                f"it repeats the id {case_id!r} of {place}, with another answer"
                + ("" if self._samples else ". If repeats are samples, say so (--samples)")
            )
        self.answers[key] = answers
        return position

    def _repeat(self, position: int, item: Any) -> int:
        if self._layout.has_epochs:
            if (epoch := as_number(item.get("epoch", 1), "epoch")) < 1:
                raise InputError(f"its epoch is {epoch}, and epochs count from 1")
            return epoch - 1
        # The harness writes each row again for each of a task's filters.
        if not self._samples or (self._layout.id_field == POSITION and self._is_refiltered(item)):
            return self._last_repeats.get(position, 0)
        self._last_repeats[position] = self._last_repeats.get(position, -1) + 1
        return self._last_repeats[position]

    def _is_refiltered(self, item: Any) -> bool:
        return bool(item.get("filter") != self._rows.items[0].get("filter"))

    def _position(self, index: int, item: Any) -> int:
        field, scope = self._layout.id_field, self._scope
        if not field and self._rows.keys is None:
            return scope[index]
        value = look_up(item, field) if field else self._rows.keys and self._rows.keys[index]
        if value is ABSENT or value is None or value == "":
            raise InputError(f"it has no {field or 'id'}, though other rows have")
        if field == POSITION:
            if not 0 <= (place := as_number(value, field)) < len(scope):
                raise InputError(f"its {field} is {place}, and {self._whose}'s go from 0 to {len(scope) - 1}")
            return scope[place]
        if (position := self._find(case_id := as_id(value), item)) is None:
            ids = listed(self._atlas.ids, 3)
            raise InputError(f"the id {case_id[:80]!r} is unknown. The atlas's ids are {ids}")
        return position

    def _find(self, case_id: str, item: Any) -> int | None:
        """Where sets share ids, the row or the file's name says which set is meant."""
        if (position := self._index.find(case_id)) is not None:
            return position
        stated = set_of_row(item) if isinstance(item, dict) else ""
        return self._index.find(qualified(stated or self._set, case_id))

    def _check_questions(self, positions: list[int]) -> None:
        inside = "metadata" if self._layout.has_epochs else "doc"
        carried = [_embedded_question(item, inside) for item in self._rows.items]
        if not any(carried) or questions_match(
            carried, positions, AnswerKey.from_bytes(self._atlas.prepared()).grids
        ):
            return
        asked = [Question.of(case.data) for case in self._atlas.cases()]

        def check(index: int, _: Any) -> None:
            position = positions[index]
            if difference := first_difference(stated_parts(carried[index]), asked[position]._asdict()):
                case_id = self._atlas.ids[position]
                raise InputError(
                    f"it carries another question than the atlas's {case_id!r}: see the {difference}"
                )

        self._rows.each(check)


def _embedded_question(item: Any, inside: str) -> Mapping[str, Any]:
    """The part of a row that states a question, which is empty if none does."""
    if not isinstance(item, dict):
        return {}
    row = with_plain_names(item[inside]) if isinstance(item.get(inside), dict) else item
    return {} if QUESTION_MARKERS.isdisjoint(row) else row


def questions_match(rows: Sequence[Mapping[str, Any]], positions: Sequence[int], grids: Grids) -> bool:
    """Fast check that embedded questions match the atlas. False means that each row must be checked."""
    found = [plain_fields(names) for names in set(map(tuple, rows))]
    if not found or not (fields := found[0]) or any(other != fields for other in found):
        return False
    sizes, starts, goals, obstacles = (list(map(itemgetter(field), rows)) for field in fields)
    which = np.array(positions, np.int64)
    n = grids.n[which]
    # Cells are numbered through all the rows, so that one sorted array holds every row's set.
    offsets = np.cumsum(n * n) - n * n

    def are(lists: list[Any], place: Ints, cells: Ints) -> bool:
        found = _numbered(lists, n, offsets)
        return found is not None and np.array_equal(found, np.sort(offsets[place] + cells))

    asked = grids.goals[which]
    return (
        _all(sizes, int)
        and sizes == n.tolist()
        and NONE not in grids.start[which]
        and are([[start] for start in starts], np.arange(len(rows)), grids.start[which])
        and are(goals, np.nonzero(asked != NONE)[0], asked[asked != NONE])
        and are(obstacles, *grids.obstacles_of(which))
    )


def _numbered(lists: list[Any], n: Ints, offsets: Ints) -> Ints | None:
    """Sorted. None unless each item is a list of cells on its grid."""
    if not _all(lists, list) or not _all(cells := list(chain.from_iterable(lists)), list):
        return None
    numbers = list(chain.from_iterable(cells))
    if set(map(len, cells)) - {2} or not _all(numbers, int):
        return None
    try:
        pairs = np.fromiter(numbers, np.int64).reshape(-1, 2)
    except OverflowError:
        return None
    _, place = segments(np.fromiter(map(len, lists), np.int64))
    if ((pairs < 0) | (pairs >= n[place, None])).any():
        return None
    return np.sort(offsets[place] + pairs[:, 0] * n[place] + pairs[:, 1])


def _all(values: list[Any], sort: type) -> bool:
    return set(map(type, values)) <= {sort}
