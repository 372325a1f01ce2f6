"""How two versions of an atlas differ, as their organiser would say it."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, Self

from scoring.atlas.audit import fingerprints
from scoring.atlas.pack import Changes, Pack
from scoring.kind import Kind


class _Identity(NamedTuple):
    id: str
    question: bytes
    answer: bytes


# Each pairs the cases that those before it left over.
_PAIRINGS: list[tuple[str, Callable[[_Identity], Hashable]]] = [
    ("corrected", lambda case: (case.id, case.question)),
    ("renamed", lambda case: (case.question, case.answer)),
    ("relabelled", lambda case: case.question),
    ("corrected", lambda case: case.id),
]


class Differences(NamedTuple):
    """A case is followed by its question, since an id may be a row's number or hold the case's label."""

    cases: dict[str, list[str]]
    """The ids for each sort of change that occurs. Only a removed case has its old id."""
    new_ids: dict[str, str]
    """For each old case that remains, its id in the new version."""

    @classmethod
    def between(cls, kind: Kind[Any], old: Pack, new: Pack) -> Self:
        by_id = Changes.between(old, new)
        before = _identities(kind, old, by_id.corrected + by_id.removed)
        after = _identities(kind, new, by_id.corrected + by_id.added)
        new_ids = {case_id: case_id for case_id in old.ids if case_id not in before}
        paired = defaultdict(list)
        for change, key in _PAIRINGS:
            waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
            for case in before.values():
                waiting[key(case)].append(case.id)
            for case in list(after.values()):
                if alike := waiting.get(key(case)):
                    new_ids[before.pop(alike.popleft()).id] = after.pop(case.id).id
                    paired[change].append(case.id)
        was, now = _visibilities(old), _visibilities(new)
        moved = [new_id for old_id, new_id in new_ids.items() if was[old_id] != now[new_id]]
        cases = {"added": list(after), "removed": list(before)}
        cases |= {change: paired[change] for change in ("corrected", "relabelled")}
        cases |= {"moved": moved, "renamed": paired["renamed"]}
        return cls({change: ids for change, ids in cases.items() if ids}, new_ids)


def _identities(kind: Kind[Any], atlas: Pack, ids: Iterable[str]) -> dict[str, _Identity]:
    return {case_id: _Identity(case_id, *fingerprints(kind, atlas, atlas.case(case_id))) for case_id in ids}


def _visibilities(atlas: Pack) -> dict[str, str | None]:
    return {case_id: atlas.metadata[position].visibility for position, case_id in enumerate(atlas.ids)}
