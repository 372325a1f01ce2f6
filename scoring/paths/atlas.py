"""Reads question files as an atlas, and supplies the audit's checks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Visibility
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.limits import Limits
from scoring.inputs import (
    ABSENT,
    Rows,
    Tree,
    as_id,
    check_id,
    listed,
    look_up,
    only_file,
    read_rows,
    row_files,
)
from scoring.inputs.logs import Replies
from scoring.inputs.logs.formats import has_answers
from scoring.inputs.logs.sets import SET, qualified, set_of_file, set_of_row
from scoring.inputs.rows import check_count
from scoring.kind import Control, Reading
from scoring.paths.answer_files import AnswerFile
from scoring.paths.judging import OPTIMAL_RATE, UNREACHABLE_F1, build_key, faulty_references
from scoring.paths.question_fields import FIELDS, QUESTION_MARKERS, question_files
from scoring.paths.question_formats import question_of, reference_route
from scoring.paths.questions import NONE, AnswerKey, Cell, Grids, Question, check_work, format_cells
from scoring.paths.solver import shortest_routes

GRID_SIZE, OBSTACLES, GOALS, ROUTE_LENGTH = "grid_size", "obstacle_count", "goal_count", "route_length"
_MOST_COUNTED_SINGLY = 30


class _QuestionRow(NamedTuple):
    id: str
    question: Question
    gold: list[Cell] | None
    visibility: Visibility | None
    set_name: str


def read_questions(tree: Tree, limits: Limits) -> Reading:
    files = _files_by_set(tree)
    name = tree.name if len(files) > 1 else next(iter(files.values()))
    rows, warnings = _read(tree, files, limits)
    questions = [row.question for row in rows]
    check_work(questions, name, limits)
    key = build_key(Grids.of(questions), golds := [row.gold for row in rows])
    faults = faulty_references(key, golds)
    shortest = key.shortest.tolist()
    cases = [
        Case(
            id=row.id,
            data=row.question._asdict() | {"gold": row.gold, "shortest": None if moves == NONE else moves},
            sides={UNREACHABLE_F1 if moves == NONE else OPTIMAL_RATE: 1},
            groups=_groups(row, moves),
            visibility=row.visibility,
        )
        for row, moves in zip(rows, shortest, strict=True)
    ]
    unreachable = shortest.count(NONE)
    notes = [f"{len(rows) - unreachable:,} reachable and {unreachable:,} unreachable questions."]
    if ordered := sum(bool(question.visit_later) for question in questions):
        notes.append(f"{ordered:,} with a visiting order.")
    if sets := list(dict.fromkeys(row.set_name for row in rows if row.set_name)):
        notes.append(f"{counted(len(sets), 'set')}: {listed(sets)}.")
    return Reading(
        cases, notes=notes, warnings=[*warnings, *_warnings(rows, faults, shortest)], prepared=key.to_bytes()
    )


def _files_by_set(tree: Tree) -> dict[str, str]:
    """Each of several files is a set. A lone file is under the empty name."""
    names = question_files(tree)
    if len(names) < 2:
        return {"": only_file(tree, names or row_files(tree), "questions")}
    copies: dict[str, list[str]] = {}
    for name in names:
        copies.setdefault(set_of_file(name), []).append(name)
    files = {set_name: only_file(tree, same, "questions") for set_name, same in copies.items()}
    return files if len(files) > 1 else {"": files.popitem()[1]}


def _read(tree: Tree, files: Mapping[str, str], limits: Limits) -> tuple[list[_QuestionRow], list[str]]:
    """The questions and any warnings. If two sets use one id, every id gets its set's name before it."""
    found: list[_QuestionRow] = []
    for set_name, name in files.items():
        rows = read_rows(tree.files[name], name, FIELDS, limits)
        check_count(len(found) + len(rows), tree.name, limits)
        found += _read_file(rows, set_name, limits)
    firsts: dict[str, _QuestionRow] = {}
    repeats = [row for row in found if firsts.setdefault(row.id, row) is not row]
    if not repeats:
        return found, []
    # In one file, a row that is repeated whole counts once.
    if len(files) == 1 and all(row[:-1] == firsts[row.id][:-1] for row in repeats):
        ids = list(dict.fromkeys(row.id for row in repeats))
        return list(firsts.values()), [
            f"Questions that are in several sets count in the first: {listed(ids)}."
        ]
    return [row._replace(id=qualified(row.set_name, row.id)) if row.set_name else row for row in found], []


def _read_file(rows: Rows, set_name: str, limits: Limits) -> list[_QuestionRow]:
    has_ids = "id" in rows.names
    firsts: dict[tuple[str, str], tuple[int, _QuestionRow]] = {}

    def read(index: int, item: Any) -> None:
        if not isinstance(item, dict):
            raise InputError("it is not an object with a question's fields")
        question = question_of(item)
        question.check(limits)
        case_id = _id(look_up(item, "id") if has_ids else rows.keys[index] if rows.keys else index)
        stated = look_up(item, "visibility")
        visibility = None if stated is ABSENT or stated is None else Visibility.read(str(stated))
        row = _QuestionRow(case_id, question, reference_route(item), visibility, set_name or set_of_row(item))
        earlier, same = firsts.setdefault((row.set_name, case_id), (index, row))
        if same != row:
            raise InputError(f"its id {case_id!r} is also that of {rows.place(earlier)}")

    rows.each(read)
    return [row for _, row in firsts.values()]


def _id(value: Any) -> str:
    if value is ABSENT or value is None or not (case_id := as_id(value)):
        raise InputError("it has no id, though other rows have")
    check_id(case_id)
    return case_id


def _groups(row: _QuestionRow, shortest: int) -> dict[str, str]:
    question = row.question
    return ({SET: row.set_name} if row.set_name else {}) | {
        GRID_SIZE: f"{question.n} by {question.n}",
        OBSTACLES: _range_of(len(question.obstacles)),
        GOALS: str(len(question.goals)),
        ROUTE_LENGTH: "no route" if shortest == NONE else _range_of(shortest),
    }


def _range_of(count: int) -> str:
    if count < _MOST_COUNTED_SINGLY:
        return str(count)
    # By the first digit, or a large atlas would have a group for each question.
    width = 10 ** (len(str(count)) - 1)
    least = count // width * width
    return f"{least} to {least + width - 1}"


def _warnings(
    rows: Sequence[_QuestionRow], faults: Mapping[str, Sequence[int]], shortest: Sequence[int]
) -> Iterator[str]:
    for fault, positions in faults.items():
        if ids := [rows[position].id for position in positions]:
            yield (
                f"The reference route of {counted(len(ids), 'question')} is {fault}: "
                f"{listed(ids)}. The score uses the grid. Only GeoBenchLLM's figures use the reference."
            )
    if ids := [row.id for row in rows if row.question.start is None]:
        yield (
            f"No start is given for {counted(len(ids), 'question')}: {listed(ids)}. They are taken "
            "as unreachable, and entrants can tell that from the missing start."
        )
    with_routes = {row.set_name for row, moves in zip(rows, shortest, strict=True) if moves != NONE}
    if with_routes and (sets := sorted({row.set_name for row in rows} - with_routes - {""})):
        yield (
            f"No question has a route in the set {listed(sets)}. The entrants' download therefore names no "
            "set, but ids or the order of the questions may still tell."
        )
    if ids := [row.id for row in rows if not set(row.question.goals).isdisjoint(row.question.obstacles)]:
        yield f"A goal is on an obstacle in {counted(len(ids), 'question')}: {listed(ids)}."


def carried_questions(tree: Tree, limits: Limits) -> tuple[str, object] | None:
    """Of a file with questions and answers: its `dataset_name`, and all that `read_questions` looks at."""
    if len(tree.files) != 1 or not question_files(tree):
        return None
    [(name, path)] = tree.files.items()
    rows = read_rows(path, name, FIELDS, limits)
    if QUESTION_MARKERS.isdisjoint(rows.names) or not has_answers(rows):
        return None
    dataset = rows.about.get("dataset_name")
    read = {
        name: rows.column(name) for name in (*FIELDS, "visit_first", "visibility", SET) if name in rows.names
    }
    return dataset.strip() if isinstance(dataset, str) else "", (rows.keys, read)


def reference_faults(atlas: Pack) -> Iterator[Finding]:
    golds = [case.data["gold"] for case in atlas.cases()]
    for fault, positions in faulty_references(AnswerKey.from_bytes(atlas.prepared()), golds).items():
        if ids := [atlas.ids[position] for position in positions]:
            message = f"The reference route of {counted(len(ids), 'question')} is {fault}."
            yield Finding.warning("bad_gold", f"{message} The score goes by the grid.", ids)


def controls(atlas: Pack, limits: Limits) -> Iterator[Control]:
    key, answers = AnswerKey.from_bytes(atlas.prepared()), ["[]"] * len(atlas.ids)
    yield Control("always []", AnswerFile(atlas, Replies([list(answers)]), limits))
    for position, route in shortest_routes(key.grids, np.flatnonzero(key.shortest != NONE)):
        answers[position] = f"[{format_cells(route)}]"
    yield Control("the computed answers", AnswerFile(atlas, Replies([answers]), limits), right=True)
