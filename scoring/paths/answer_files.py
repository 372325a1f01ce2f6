"""Reads a submission, and matches each answer to its question."""

import reprlib
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from scoring.atlas.pack import Pack
from scoring.display import counted
from scoring.errors import InputError
from scoring.inputs import (
    ABSENT,
    Rows,
    Source,
    as_id,
    listed,
    look_up,
    only_file,
    read_rows,
    row_files,
    same_value,
    with_plain_names,
)
from scoring.kind import Context
from scoring.limits import Limits
from scoring.paths.answer_formats import POSITION, AnswerFormat, find_layout, marking_fields
from scoring.paths.answers import ParseStatus, as_text
from scoring.paths.judging import MALFORMED_BECAUSE
from scoring.paths.question_formats import QUESTION_MARKERS, first_difference, plain_fields, stated_parts
from scoring.paths.questions import NONE, AnswerKey, Grids, Ints, Question, as_number, segments
from scoring.paths.routes import ParsedAnswers

_NO_ROUTE = "Goal not reachable"
"""What PPNL means by an empty string, on a question with several goals."""
_EXAMPLES, _QUOTED_CHARACTERS = 3, 80


@dataclass(frozen=True)
class AnswerFile:
    asked: Pack
    answers: list[Any]
    """One for each of the questions that were asked, in their order. ABSENT where there is none."""
    limits: Limits
    description: str = ""
    name: str = ""

    @cached_property
    def key(self) -> AnswerKey:
        return AnswerKey.from_bytes(self.asked.prepared())

    @cached_property
    def parsed(self) -> ParsedAnswers:
        return ParsedAnswers.read(self.answers, self.key.grids, self.limits)

    def warning(self) -> str:
        """Empty unless over a fifth of the answers are malformed."""
        bad = np.flatnonzero(self.parsed.unreadable).tolist()
        given = int((self.parsed.status != ParseStatus.NOTHING).sum())
        if 5 * len(bad) <= given:
            return ""
        lines = [f"{len(bad):,} of the {counted(given, 'answer')} could not be read, and count as malformed."]
        for position in bad[:_EXAMPLES]:
            why = MALFORMED_BECAUSE[ParseStatus(self.parsed.status[position])]
            lines.append(f"{self.asked.ids[position]}: {why} {_quoted(self.answers[position])}".rstrip())
        return "\n".join(lines)


def _quoted(answer: Any) -> str:
    """Its end, which is where the answer should be."""
    if not isinstance(answer, str):
        return f"It is {reprlib.repr(answer)}."
    return f"It ends with {answer[-_QUOTED_CHARACTERS:]!r}." if answer.strip() else ""


def read_answer_file(source: Source, context: Context) -> AnswerFile:
    tree = source.tree()
    name = only_file(tree, row_files(tree), "answers")
    rows = read_rows(tree.files[name], name, marking_fields(context.options), context.limits)
    layout = find_layout(rows, context.options)
    answers = _RowMatcher(rows, layout, context.atlas).match()
    if all(as_text(answer) is None for answer in answers):
        where = f" at {layout.answer_field}" if layout.answer_field else ""
        raise InputError(f'{name} has no answer{where} that is a string, such as "[(0, 0), (0, 1)]".')
    if layout.is_ppnl:
        several = (AnswerKey.from_bytes(context.atlas.prepared()).grids.goal_counts > 1).tolist()
        answers = [_NO_ROUTE if more and a == "" else a for a, more in zip(answers, several, strict=True)]
    return AnswerFile(context.atlas, answers, context.limits, _description(rows, layout), _model(rows.about))


class _RowMatcher:
    def __init__(self, rows: Rows, layout: AnswerFormat, atlas: Pack) -> None:
        self._rows, self._layout, self._atlas = rows, layout, atlas
        self._answers: list[Any] = [ABSENT] * len(atlas.ids)
        self._sources: dict[int, int] = {}

    def match(self) -> list[Any]:
        if not self._layout.id_field and self._rows.keys is None:
            self._check_that_order_can_tell()
        self._check_questions(self._rows.each(self._take))
        return self._answers

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case_id: position for position, case_id in enumerate(self._atlas.ids)}

    def _check_that_order_can_tell(self) -> None:
        rows, ids = self._rows, self._atlas.ids
        if len(rows.items) != len(ids):
            raise InputError(
                f"{rows.name} has {counted(len(rows.items), 'row')} and the atlas has "
                f"{counted(len(ids), 'question')}. Rows without ids go by position, "
                "so there must be one for each."
            )
        for field in rows.items[0] if isinstance(rows.items[0], dict) else ():
            if len(found := self._ids_in(field)) == len(ids) and found != ids:
                raise InputError(
                    f"{rows.name} has no field called id, but {field or 'a column with no name'} holds the "
                    "atlas's ids in another order. Call it id, or say that it is the id field."
                )

    def _ids_in(self, field: str) -> list[str]:
        """A column's values, for as long as each is another of the atlas's ids."""
        found: dict[str, None] = {}
        with suppress(InputError, AttributeError):
            for item in self._rows.items:
                if (value := as_id(item.get(field))) in found or value not in self._positions:
                    break
                found[value] = None
        return list(found)

    def _take(self, index: int, item: Any) -> int:
        """Gives the position of the row's question."""
        answer = self._layout.answer(item)
        position = self._position(index, item)
        if answer is ABSENT:
            return position
        earlier = self._sources.setdefault(position, index)
        if earlier != index and not same_value(self._answers[position], answer):
            case_id, place = self._atlas.ids[position], self._rows.place(earlier)
            raise InputError(f"it repeats the id {case_id!r} of {place}, with another answer")
        self._answers[position] = answer
        return position

    def _position(self, index: int, item: Any) -> int:
        field, ids = self._layout.id_field, self._atlas.ids
        if not field and self._rows.keys is None:
            return index
        value = look_up(item, field) if field else self._rows.keys and self._rows.keys[index]
        if value is ABSENT or value is None or value == "":
            raise InputError(f"it has no {field or 'id'}, though other rows have")
        if field == POSITION:
            if not 0 <= (position := as_number(value, field)) < len(ids):
                raise InputError(f"its {field} is {position}, and the atlas's go from 0 to {len(ids) - 1}")
            return position
        if (case_id := as_id(value)) not in self._positions:
            raise InputError(f"the id {case_id[:80]!r} is unknown. The atlas's ids are {listed(ids, 3)}")
        return self._positions[case_id]

    def _check_questions(self, positions: list[int]) -> None:
        carried = [_embedded_question(item) for item in self._rows.items]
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


def _embedded_question(item: Any) -> Mapping[str, Any]:
    """The part of a row that states a question, which is empty if none does."""
    if not isinstance(item, dict):
        return {}
    row = with_plain_names(item["doc"]) if isinstance(item.get("doc"), dict) else item
    return {} if QUESTION_MARKERS.isdisjoint(row) else row


def _description(rows: Rows, layout: AnswerFormat) -> str:
    answers = f", with the answers at {layout.answer_field}" if layout.answer_field else ""
    matched = layout.id_field or ("position" if rows.keys is None else "key")
    return f"{rows.name} was read as {layout.maker or rows.form}{answers}, and matched by {matched}."


def _model(about: Mapping[str, Any]) -> str:
    model, mode = about.get("model_name"), about.get("think_mode")
    if not isinstance(model, str) or not model.isprintable():
        return ""
    if isinstance(mode, str) and mode.isprintable() and mode.strip().lower() not in ("true", "false", ""):
        return f"{model}, {mode}"
    return f"{model}, thinking" if str(mode).strip().lower() in ("true", "1") else model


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


def answers_for(answer_file: AnswerFile, atlas: Pack) -> list[Any]:
    """In the atlas's order. An answer keeps its id, and is judged afresh if that question was corrected."""
    asked = answer_file.asked
    if asked.outline.digest == atlas.outline.digest and asked.ids == atlas.ids:
        return answer_file.answers
    if not (_is_numbered(asked) or _is_numbered(atlas)):
        by_id = dict(zip(asked.ids, answer_file.answers, strict=True))
        return [by_id.get(case_id, ABSENT) for case_id in atlas.ids]
    # Row numbers shift when a row is added or removed, so here an answer first follows its question.
    old, new = _questions_by_id(asked), _questions_by_id(atlas)
    # Questions may repeat, so those that have not moved are paired first.
    places: defaultdict[Question, deque[int]] = defaultdict(deque)
    kept = {}
    for position, (case_id, question) in enumerate(old.items()):
        if new.get(case_id) == question:
            kept[case_id] = position
        else:
            places[question].append(position)
    for case_id, question in new.items():
        if case_id not in kept and places[question]:
            kept[case_id] = places[question].popleft()
    left = {asked.ids[position]: position for same in places.values() for position in same}
    found = [kept.get(case_id, left.get(case_id)) for case_id in atlas.ids]
    return [ABSENT if position is None else answer_file.answers[position] for position in found]


def _is_numbered(atlas: Pack) -> bool:
    return all(case_id == str(position) for position, case_id in enumerate(atlas.ids))


def _questions_by_id(atlas: Pack) -> dict[str, Question]:
    return {case.id: Question.of(case.data).with_goals_sorted() for case in atlas.cases()}
