"""A row of answers may repeat its question, which must then be the atlas's."""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.inputs import with_plain_names
from scoring.inputs.logs import Matched
from scoring.paths.question_fields import QUESTION_MARKERS
from scoring.paths.question_formats import first_difference, plain_fields, stated_parts
from scoring.paths.questions import NONE, AnswerKey, Grids, Ints, Question, segments


def check_embedded_questions(matched: Matched, atlas: Pack) -> None:
    rows, positions = matched.rows, matched.positions
    inside = "metadata" if matched.layout.has_epochs else "doc"
    if {inside, *QUESTION_MARKERS}.isdisjoint(rows.names):
        return
    carried = [_embedded_question(item, inside) for item in rows.items]
    if not any(carried) or questions_match(carried, positions, AnswerKey.from_bytes(atlas.prepared()).grids):
        return
    asked = [Question.of(case.data) for case in atlas.cases()]

    def check(row: Mapping[str, Any], position: int) -> None:
        if difference := first_difference(stated_parts(row), asked[position]._asdict()):
            case_id = atlas.ids[position]
            raise InputError(
                f"it carries another question than the atlas's {case_id!r}: see the {difference}"
            )

    rows.placed(map(check, carried, positions))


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
