"""Reads a file of questions as an atlas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scoring.atlas.cases import Case, Visibility
from scoring.display import counted
from scoring.errors import InputError
from scoring.inputs import (
    ABSENT,
    Rows,
    Tree,
    as_id,
    listed,
    look_up,
    mentions,
    only_file,
    read_rows,
    row_files,
)
from scoring.kind import Reading
from scoring.limits import Limits
from scoring.paths.formats import FIELDS, TELLING_FIELDS, gold_of, question_of
from scoring.paths.golds import FAULTS, solve
from scoring.paths.grids import NONE, Grids, Ints
from scoring.paths.judging import sides_of
from scoring.paths.questions import Cell, Question, check_work

LOOKS_LIKE = "a JSON, JSON Lines or CSV file of questions, with n, start, goals and obstacles"
GRID_SIZE, OBSTACLES, GOALS = "grid_size", "obstacle_count", "goal_count"
_LONGEST_ID, _MOST_COUNTED_SINGLY = 200, 30


class _Row(NamedTuple):
    id: str
    question: Question
    gold: list[Cell] | None
    visibility: Visibility | None


def question_files(tree: Tree) -> list[str]:
    """Only at the top, since the cases of another kind's atlas could be anything."""
    top = tree.wrappers()[-1]
    names = [name for name in row_files(tree) if name.rpartition("/")[0] == top]
    return [name for name in names if mentions(tree.files[name], TELLING_FIELDS)]


def read_questions(tree: Tree, limits: Limits) -> Reading:
    name = only_file(tree, question_files(tree) or row_files(tree), "questions")
    rows = _read(read_rows(tree.files[name], name, FIELDS, limits), limits)
    questions = [row.question for row in rows]
    check_work(questions, name, limits)
    key, faults = solve(Grids.of(questions), [row.gold for row in rows])
    shortest = key.shortest.tolist()
    cases = [
        Case(
            id=row.id,
            data=row.question._asdict() | {"gold": row.gold, "shortest": None if moves == NONE else moves},
            sides=sides_of(moves),
            groups=_groups(row.question),
            visibility=row.visibility,
        )
        for row, moves in zip(rows, shortest, strict=True)
    ]
    unreachable = shortest.count(NONE)
    notes = [f"{len(rows) - unreachable:,} reachable and {unreachable:,} unreachable questions."]
    if ordered := sum(bool(question.visit_later) for question in questions):
        notes.append(f"{ordered:,} with a visiting order.")
    return Reading(cases, notes=notes, warnings=list(_warnings(rows, faults)), prepared=key.to_bytes())


def _read(rows: Rows, limits: Limits) -> list[_Row]:
    has_ids = any(isinstance(item, dict) and "id" in item for item in rows.items)
    firsts: dict[str, tuple[int, _Row]] = {}

    def read(index: int, item: Any) -> None:
        if not isinstance(item, dict):
            raise InputError("it is not an object with a question's fields")
        question = question_of(item)
        question.check(limits)
        case_id = _id(look_up(item, "id") if has_ids else rows.keys[index] if rows.keys else index)
        row = _Row(case_id, question, gold_of(item), _visibility(look_up(item, "visibility")))
        earlier, same = firsts.setdefault(case_id, (index, row))
        if same != row:
            raise InputError(f"its id {case_id!r} is also that of {rows.place(earlier)}")

    rows.each(read)
    return [row for _, row in firsts.values()]


def _id(value: Any) -> str:
    if value is ABSENT or value is None or not (case_id := as_id(value)):
        raise InputError("it has no id, though other rows have")
    if len(case_id) > _LONGEST_ID or not case_id.isprintable():
        raise InputError(f"its id is not up to {_LONGEST_ID} characters that can be seen")
    return case_id


def _visibility(value: Any) -> Visibility | None:
    if value is ABSENT or value is None or not (word := str(value).strip().lower()):
        return None
    if word not in list(Visibility):
        raise InputError(f"its visibility is {word[:40]!r}, and must be one of {', '.join(Visibility)}")
    return Visibility(word)


def _groups(question: Question) -> dict[str, str]:
    obstacles = len(question.obstacles)
    if obstacles >= _MOST_COUNTED_SINGLY:
        # By their first digit, or a large atlas would have a group for each question.
        width = 10 ** (len(str(obstacles)) - 1)
        least = obstacles // width * width
        group = f"{least} to {least + width - 1}"
    else:
        group = str(obstacles)
    return {GRID_SIZE: f"{question.n} by {question.n}", OBSTACLES: group, GOALS: str(len(question.goals))}


def _warnings(rows: Sequence[_Row], faults: Mapping[str, Ints]) -> Iterator[str]:
    for fault, positions in faults.items():
        if ids := [rows[position].id for position in positions]:
            yield (
                f"The gold of {counted(len(ids), 'question')} is {FAULTS[fault]}: {listed(ids)}. "
                "The score goes by the grid, and only the compatible figures go by the gold."
            )
    if ids := [row.id for row in rows if row.question.start is None]:
        yield (
            f"No start is given for {counted(len(ids), 'question')}: {listed(ids)}. The empty gold is taken "
            "on trust, and entrants can tell it from the missing start."
        )
    if ids := [row.id for row in rows if not set(row.question.goals).isdisjoint(row.question.obstacles)]:
        yield f"A goal is on an obstacle in {counted(len(ids), 'question')}: {listed(ids)}."
