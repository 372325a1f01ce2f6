"""What the audit needs of verifier atlases: when two cases are alike, and the control entries."""

from collections.abc import Iterator
from typing import Any

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.kind import Control
from scoring.verifiers.artifacts import ANCHORED, DETECTION, PRECISION, Artifact
from scoring.verifiers.records import Claims, Record


def question_and_answer(atlas: Pack, case: Case) -> tuple[Any, Any]:
    """Cases that differ only in their family or their anchor can be told apart, at least on one track."""
    artifact = Artifact.of(case)
    return [artifact.suffix, artifact.facts(ANCHORED), atlas.hashes(case)], artifact.valid


def controls(atlas: Pack) -> Iterator[Control]:
    """They are records, so that no program has to run."""
    ids: dict[bool, list[str]] = {False: [], True: []}
    for position, case_id in enumerate(atlas.ids):
        ids[PRECISION in atlas.metadata[position].sides].append(case_id)

    def record(missed: list[str], false_alarms: list[str]) -> Record:
        sides = {
            DETECTION: 1 - len(missed) / len(ids[False]),
            PRECISION: 1 - len(false_alarms) / len(ids[True]),
        }
        claims: dict[str, Any] = sides | {"missed": missed, "false_alarms": false_alarms}
        digest, score = atlas.outline.digest, min(sides.values())
        return Record("The control", Claims.model_construct(atlas_digest=digest, atlas_score=score, **claims))

    yield Control("accept all", record(ids[False], []))
    yield Control("reject all", record([], ids[True]))
    yield Control("the labels", record([], []), right=True)
