"""Carries answers over to a later version of their atlas."""

from collections import defaultdict, deque
from typing import Any

from scoring.atlas.pack import Pack
from scoring.inputs import ABSENT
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
    return [ABSENT if position is None else sheet.answers[position] for position in found]


def _is_numbered(atlas: Pack) -> bool:
    return all(case_id == str(position) for position, case_id in enumerate(atlas.ids))


def _questions_by_id(atlas: Pack) -> dict[str, Question]:
    return {case.id: Question.of(case.data).with_goals_sorted() for case in atlas.cases()}
