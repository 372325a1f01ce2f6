"""A cert-atlas record: results that were measured elsewhere. It is checked for consistency, and never run."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from scoring.atlas.outline import Outline
from scoring.core.cases import Case, Judgement
from scoring.core.errors import InputError
from scoring.core.limits import KB, Limits
from scoring.inputs import preview, read_json, validate
from scoring.kind import Context
from scoring.verifiers.artifacts import DETECTION, PRECISION, Artifact, AtlasFacts
from scoring.verifiers.rules.verdicts import REPORTED, Rules, judged
from scoring.verifiers.suites.case_fields import Name

FORMAT = "cert-atlas-submission/1"
_ROUNDING_TOLERANCE = 0.5e-4 + 1e-12


class Claims(BaseModel, frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True):
    atlas_digest: Name
    detection: float
    precision: float
    atlas_score: float
    missed: list[Name]
    false_alarms: list[Name]
    n_cases: int | None = None
    sound: bool | None = None
    per_defect: dict[Name, Name] | None = None
    track: Name | None = None
    verifier: Name | None = None


class SelfReportedRecord(NamedTuple):
    name: str
    claims: Claims

    @property
    def form(self) -> str:
        track = f" It says that it is for the track {self.claims.track}." if self.claims.track else ""
        return f"Read as a {FORMAT} record.{track}"


def looks_like_record(name: str, path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(KB)
    text = preview(start)
    return name.lower().endswith(".json") or "".join(text.split()).startswith('{"')


def read_record(name: str, path: Path, limits: Limits) -> SelfReportedRecord:
    neither = f'{name} is neither a program nor a record, which has "format": "{FORMAT}".'
    try:
        document = read_json(path.read_bytes(), name, limits.json_depth)
    except InputError as error:
        raise InputError(f"{neither} {error}") from None
    if not (isinstance(document, dict) and document.get("format") == FORMAT):
        raise InputError(neither)
    return SelfReportedRecord(name, validate(Claims, document, name))


def judge_record(record: SelfReportedRecord, cases: Sequence[Case], context: Context) -> list[Judgement]:
    """The record must be for this very version, since it says nothing about any other's cases."""
    name, claims = record
    outline = context.atlas.outline
    stated = AtlasFacts.read(context.atlas.prepared()).stated_digest
    if claims.atlas_digest.lower() not in {outline.digest, stated} - {""}:
        raise InputError(
            f"{name} is for another atlas or version, whose digest is {claims.atlas_digest}. "
            f"A record must have the digest that this atlas's own files state, or else {outline.digest}."
        )
    if claims.track in outline.tracks and claims.track != context.track:
        raise InputError(f"{name} is for the track {claims.track}, and was entered on {context.track}.")
    if Rules.read(context.rules).output:
        raise InputError(f"This atlas compares outputs, and {name} has none. Upload the program.")
    _check_figures(record, outline)

    wrong = {False: set(claims.missed), True: set(claims.false_alarms)}
    judgements, missed_defects = [], set()
    for case in cases:
        if (valid := Artifact.of(case).valid) is None:
            judgements.append(Judgement("not_reported", True, {}, counters={REPORTED: 1}))
            continue
        correct = case.id not in wrong[valid]
        judgements.append(_reported(case, valid, correct))
        if not (valid or correct):
            missed_defects.add(case.groups["defect"])
    # One message for an unknown id and for a wrong label, naming no id, so that it tells of no case.
    if sum(not judgement.correct for judgement in judgements) != len(wrong[False]) + len(wrong[True]):
        raise InputError(
            f"{name}: missed must hold ids of this atlas's invalid cases, and false_alarms of its valid ones."
        )
    for defect, verdict in (claims.per_defect or {}).items():
        # Where cases share a defect, it may be called caught though one of them was missed.
        caught = verdict.lower() == "caught"
        if caught if defect in wrong[False] else not (caught or defect in missed_defects):
            raise InputError(f"{name}: per_defect and missed disagree about {defect!r}.")
    return judgements


def _reported(case: Case, valid: bool, correct: bool) -> Judgement:
    judgement = judged(valid, case.sides, correct=correct)
    return replace(judgement, counters={REPORTED: 1}, detail="So the record says.")


def _check_figures(record: SelfReportedRecord, outline: Outline) -> None:
    """Uses only the number of cases on each side, which anyone may know."""
    name, claims = record
    sides = dict(outline.sides)
    if claims.n_cases not in (None, outline.cases):
        raise InputError(f"{name} says that n_cases is {claims.n_cases}, and the atlas has {outline.cases}.")
    for key, ids in (("missed", claims.missed), ("false_alarms", claims.false_alarms)):
        if len(set(ids)) < len(ids):
            raise InputError(f"{name} repeats an id in {key}.")
    detection = 1 - len(claims.missed) / sides[DETECTION]
    precision = 1 - len(claims.false_alarms) / sides[PRECISION]
    figures = {DETECTION: detection, PRECISION: precision, "atlas_score": min(detection, precision)}
    for key, value in figures.items():
        if abs((stated := getattr(claims, key)) - value) > _ROUNDING_TOLERANCE:
            raise InputError(
                f"{name} says that {key} is {stated:g}, but its missed and false_alarms make it {value:.4f}."
            )
    if claims.sound not in (None, not claims.missed):
        raise InputError(f"{name} says that sound is {json.dumps(claims.sound)}, but missed says otherwise.")
