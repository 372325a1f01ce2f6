"""The files that entrants take away."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from scoring.atlas.cases import Case
from scoring.paths.questions import Question, written

_ROWS_IN_A_PIECE = 500


def prompt(question: Question) -> str:
    n, goals = question.n, written(question.goals)
    sentences = [
        f"You are on a grid of {n} rows and {n} columns. A cell is written (row, column), and (0, 0) is the "
        "top left. A move goes one cell up, down, left or right. It cannot leave the grid or enter an "
        "obstacle.",
        f"The obstacles are: {written(question.obstacles)}."
        if question.obstacles
        else "There are no obstacles.",
        f"You start at {written([question.start])}." if question.start else "The start is not given.",
    ]
    if len(question.goals) == 1:
        sentences.append(f"Find a shortest route that ends at {goals}.")
    else:
        sentences.append(f"Find a shortest route that visits all of these goals, and ends anywhere: {goals}.")
    if later := question.visit_later:
        sentences.append(
            f"Visit {written(question.visit_first)} before {written(later)}. You may cross a goal before its "
            "turn, but that does not count as a visit."
        )
    sentences.append(
        "Answer with only the list of the route's cells, from the start on, written as [(row, column), ...]. "
        "If there is no such route, answer []."
    )
    return " ".join(sentences)


def plain_row(case_id: str, question: Question) -> dict[str, Any]:
    row = {"id": case_id} | question._asdict()
    return {name: value for name, value in row.items() if value or name != "visit_first"}


def as_lines(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    """JSON Lines, in pieces."""
    lines = (json.dumps(row) + "\n" for row in rows)
    while piece := "".join(islice(lines, _ROWS_IN_A_PIECE)):
        yield piece.encode()


def question_row(case: Case) -> dict[str, Any]:
    question = Question.of(case.data)
    return plain_row(case.id, question) | {"prompt": prompt(question)}


def answered_row(case: Case) -> dict[str, Any]:
    answer = {name: case.data[name] for name in ("gold", "shortest")}
    return plain_row(case.id, Question.of(case.data)) | answer


def example_row(case: Case) -> dict[str, Any]:
    """Heads straight for each goal in turn, and gives up if that meets an obstacle."""
    question = Question.of(case.data)
    route = [question.start or (0, 0)]
    for goal in question.visit_first + question.visit_later or question.goals:
        while (here := route[-1]) != goal:
            down, right = ((there > at) - (there < at) for at, there in zip(here, goal, strict=True))
            route.append((here[0] + down, here[1] + (0 if down else right)))
    clear = set(question.obstacles).isdisjoint(route)
    return {"id": case.id, "answer": f"[{written(route if clear else ())}]"}
