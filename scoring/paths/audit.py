"""What the audit needs of path atlases: faulty golds, when two questions are alike, and control entries."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scoring.atlas.cases import Case
from scoring.atlas.findings import Finding
from scoring.atlas.pack import Pack
from scoring.display import counted
from scoring.kind import Control
from scoring.paths.golds import FAULTS, solve
from scoring.paths.grids import NONE, Key
from scoring.paths.questions import Question, written
from scoring.paths.submissions import Sheet
from scoring.paths.tours import shortest_routes


def question_and_answer(case: Case) -> tuple[Any, Any]:
    return Question.of(case.data).with_goals_sorted(), case.data["shortest"]


def bad_golds(atlas: Pack) -> Iterator[Finding]:
    _, faults = solve(Key.from_bytes(atlas.prepared()).grids, [case.data["gold"] for case in atlas.cases()])
    for fault, positions in faults.items():
        if ids := [atlas.ids[position] for position in positions]:
            message = f"The gold of {counted(len(ids), 'question')} is {FAULTS[fault]}."
            yield Finding.warning("bad_gold", f"{message} The score goes by the grid.", ids)


def controls(atlas: Pack) -> Iterator[Control]:
    key, answers = Key.from_bytes(atlas.prepared()), ["[]"] * len(atlas.ids)
    yield Control("always []", Sheet(atlas, list(answers)))
    for position, route in shortest_routes(key.grids, np.flatnonzero(key.shortest != NONE)):
        answers[position] = f"[{written(route)}]"
    yield Control("the computed answers", Sheet(atlas, answers), right=True)
