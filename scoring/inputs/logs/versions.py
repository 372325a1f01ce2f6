"""How replies follow their questions to another version of an atlas whose ids are only row numbers."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping


def follow_questions(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> list[int | None]:
    """For each new question, by id, its position among the old. One that was corrected keeps its id."""
    # Questions may repeat, so those that have not moved are paired first.
    places: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    kept, old_ids = {}, list(old)
    for position, (case_id, question) in enumerate(old.items()):
        if new.get(case_id) == question:
            kept[case_id] = position
        else:
            places[question].append(position)
    for case_id, question in new.items():
        if case_id not in kept and places[question]:
            kept[case_id] = places[question].popleft()
    left = {old_ids[position]: position for same in places.values() for position in same}
    return [kept.get(case_id, left.get(case_id)) for case_id in new]
