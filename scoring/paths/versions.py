"""Carries answers over to a later version of their atlas."""

from collections import defaultdict, deque
from typing import Any

from scoring.inputs import ABSENT
from scoring.packs import Pack
from scoring.paths.questions import Question
from scoring.paths.submissions import Sheet


def answers_for(sheet: Sheet, atlas: Pack) -> list[Any]:
    """In the atlas's order. An answer keeps its id, and is judged afresh if that question was corrected."""
    asked = sheet.asked
    if asked.outline.digest == atlas.outline.digest and asked.ids == atlas.ids:
        return sheet.answers
    if not (_is_numbered(asked) or _is_numbered(atlas)):
        by_id = dict(zip(asked.ids, sheet.answers, strict=True))
        return [by_id.get(case_id, ABSENT) for case_id in atlas.ids]
    # Row numbers shift when a row is added or removed, so here an answer first follows its question.
    places: defaultdict[Question, deque[int]] = defaultdict(deque)
    for position, case in enumerate(asked.cases()):
        places[_essence(case.data)].append(position)
    found = [same.popleft() if (same := places[_essence(case.data)]) else None for case in atlas.cases()]
    left = {asked.ids[position]: position for same in places.values() for position in same}
    found = [left.get(case_id) if at is None else at for case_id, at in zip(atlas.ids, found, strict=True)]
    return [ABSENT if position is None else sheet.answers[position] for position in found]


def _is_numbered(atlas: Pack) -> bool:
    return all(case_id == str(position) for position, case_id in enumerate(atlas.ids))


def _essence(data: Any) -> Question:
    question = Question.of(data)
    return question._replace(goals=tuple(sorted(question.goals)))
