"""Cases from their stated fields, which an index and rows have in common."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from scoring.atlas.cases import Case
from scoring.verifiers.artifacts import ANCHORED, ARTIFACT_ONLY, Artifact
from scoring.verifiers.index import CaseFields
from scoring.verifiers.origins import REQUIRES_ANCHOR, Origin

NOTES = {"why_it_looks_valid": "Why it looks valid", "caught_by": "Caught by"}


def case_of(entry: CaseFields, artifact: Artifact) -> Case:
    groups = {
        "defect": entry.defect or (None if entry.valid else entry.id),
        "family": entry.family,
        "severity": entry.severity,
    }
    return Case(
        id=entry.id,
        data=artifact._asdict(),
        sides={artifact.side: 1},
        groups={facet: group for facet, group in groups.items() if group},
        title=entry.title or "",
        notes={heading: text for key, heading in NOTES.items() if (text := getattr(entry, key))},
        visibility=entry.visibility,
    )


def tracks_of(entries: Sequence[CaseFields]) -> Sequence[str]:
    return (ARTIFACT_ONLY, ANCHORED) if any(entry.either_anchor for entry in entries) else ("default",)


def origin_of(entries: Sequence[CaseFields], stated_digest: str) -> Origin:
    tagged = [entry.id for entry in entries if REQUIRES_ANCHOR in map(str.lower, entry.tags or ())]
    return Origin(stated_digest=stated_digest.lower(), requires_anchor=tagged)


def unknown_keys(documents: Iterable[BaseModel]) -> list[str]:
    return sorted({key for document in documents for key in document.model_extra or ()})
