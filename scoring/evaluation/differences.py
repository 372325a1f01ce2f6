"""How two versions of an atlas differ, as their organiser would say it."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, Self, TypeVar

from scoring.atlas.pack import Changes, Pack
from scoring.evaluation.audit import fingerprints
from scoring.kind import Kind

_T = TypeVar("_T")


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
            for was_case, case in take_pairs(before, after, key):
                new_ids[was_case.id] = case.id
                # A file for entrants is in every case's hash, and corrects none.
                if not (kind.hand_out_rules and was_case == case):
                    paired[change].append(case.id)
        was, now = _visibilities(old), _visibilities(new)
        moved = [new_id for old_id, new_id in new_ids.items() if was[old_id] != now[new_id]]
        cases = {"added": list(after), "removed": list(before)}
        cases |= {change: paired[change] for change in ("corrected", "relabelled")}
        cases |= {"moved": moved, "renamed": paired["renamed"]}
        return cls({change: ids for change, ids in cases.items() if ids}, new_ids)


def take_pairs(
    before: dict[str, _T], after: dict[str, _T], key: Callable[[_T], Hashable]
) -> list[tuple[_T, _T]]:
    """Pairs cases whose keys are equal, in order, and takes them out of both. Those are by id."""
    waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for case_id, case in before.items():
        waiting[key(case)].append(case_id)
    return [
        (before.pop(alike.popleft()), after.pop(case_id))
        for case_id, case in list(after.items())
        if (alike := waiting.get(key(case)))
    ]


def _identities(kind: Kind[Any], atlas: Pack, ids: Iterable[str]) -> dict[str, _Identity]:
    return {case_id: _Identity(case_id, *fingerprints(kind, atlas, atlas.case(case_id))) for case_id in ids}


def _visibilities(atlas: Pack) -> dict[str, str | None]:
    return {case_id: atlas.metadata[position].visibility for position, case_id in enumerate(atlas.ids)}
