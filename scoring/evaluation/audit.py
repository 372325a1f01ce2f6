"""Looks for what would make an atlas's scores mislead. These checks hold for every kind."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Pool
from scoring.core.display import an_atlas, counted, figure, printable
from scoring.core.findings import Finding, Severity
from scoring.core.limits import Limits
from scoring.core.totals import add_up, pair_up
from scoring.evaluation.results import outcomes_of
from scoring.kind import Context, Control, Kind

MIN_SIDE_CASES = 30
_LUCK = f"With fewer than {MIN_SIDE_CASES}, luck can decide a rank."


def audit(kind: Kind[Any], atlas: Pack, limits: Limits, until: float = float("inf")) -> list[Finding]:
    """Errors first. A check that fails, or cannot start before the monotonic time `until`, is a finding."""
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "small sides": lambda: _small_sides(atlas),
        "repeated cases": lambda: _duplicates(kind, atlas),
        f"faults of {an_atlas(kind.name)}": lambda: kind.audit(atlas),
        "control entries": lambda: _controls(kind, atlas, limits),
    }
    findings: list[Finding] = []
    for what, check in checks.items():
        try:
            if time.monotonic() > until:
                raise TimeoutError("the atlas is too large for the time limit")
            findings.extend(check())
        except Exception as error:  # noqa: BLE001 (a failed check must not fail the import)
            cause = printable(f"{type(error).__name__}: {error}"[:300]).rstrip(":. ")
            findings.append(Finding.warning("unchecked", f"The check of {what} did not finish ({cause})."))
    return sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)


def findings_to_read(atlas: Pack) -> list[Finding]:
    """The pack's findings for a person, with all small sides in one. Programs get one for each side."""
    findings = atlas.findings()
    small = [finding for finding in findings if finding.code == "small_side"]
    if len(small) < 2:
        return findings
    sides = defaultdict(list)
    for _, side, cases in _sides_with_few_cases(atlas):
        sides[cases].append(side)
    listed = "; ".join(f"{', '.join(names)} on {cases}" for cases, names in sides.items())
    ids = dict.fromkeys(case_id for finding in small for case_id in finding.cases)
    merged = Finding.warning("small_side", f"Sides rest on few cases: {listed}. {_LUCK}", ids)
    return [*(finding for finding in findings if finding.code != merged.code), merged]


def _pools(atlas: Pack) -> dict[Pool, str]:
    """The atlas's pools, each with the phrase that names it in a message."""
    return {pool: f" in the {pool} pool" for pool in atlas.outline.pools} or {Pool.PUBLIC: ""}


def _sides_with_few_cases(atlas: Pack) -> Iterator[tuple[Pool, str, str]]:
    """Each with its pool, and a phrase such as "3 cases in the public pool"."""
    for pool, where in _pools(atlas).items():
        for side, count in atlas.outline.of(pool).sides:
            if count < MIN_SIDE_CASES:
                yield pool, side, counted(count, "case") + where


def _small_sides(atlas: Pack) -> Iterator[Finding]:
    small = {(pool, side): cases for pool, side, cases in _sides_with_few_cases(atlas)}
    ids = defaultdict(list)
    if small:
        on = atlas.metadata.map(lambda case: small.keys() & {(case.pool, side) for side in case.side_names})
        for at in on.where(bool):
            for where in on[at]:
                ids[where].append(atlas.ids[at])
    for (pool, side), cases in small.items():
        yield Finding.warning("small_side", f"The side {side} rests on {cases}. {_LUCK}", ids[pool, side])


def _duplicates(kind: Kind[Any], atlas: Pack) -> Iterator[Finding]:
    firsts: dict[bytes, tuple[int, bytes]] = {}
    repeats: defaultdict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
    cases = atlas.cases()
    for position in kind.cases_to_compare(atlas):
        question, answer = fingerprints(kind, atlas, cases[position])
        if firsts.setdefault(question, (position, answer))[0] != position:
            repeats[question].append((position, answer))
    duplicates, contradictions = [], []
    for question, later in repeats.items():
        alike = [firsts[question], *later]
        by_answer: defaultdict[bytes, list[int]] = defaultdict(list)
        for position, answer in alike:
            by_answer[answer].append(position)
        duplicates += [same for same in by_answer.values() if len(same) > 1]
        if len(by_answer) > 1:
            contradictions.append([position for position, _ in alike])
    if contradictions:
        ids, words = _sets(atlas, contradictions)
        message = f"{words} look the same to an entrant and have different answers, so some must be wrong."
        yield Finding.error("contradiction", message, ids)
    if duplicates:
        ids, words = _sets(atlas, duplicates)
        message = f"{words} are copies of one another. Each counts again, so intervals come out too narrow."
        if across := sum(len({atlas.metadata[at].pool for at in same}) > 1 for same in duplicates):
            message += f" In {counted(across, 'set')}, a private case has a public copy."
        yield Finding.warning("duplicate", message, ids)


def fingerprints(kind: Kind[Any], atlas: Pack, case: Case) -> tuple[bytes, bytes]:
    """The digests of the case's question and of its answer."""
    question, answer = kind.question_and_answer(atlas, case)
    return _digest(question), _digest(answer)


def _digest(value: Any) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()


def _sets(atlas: Pack, sets: Sequence[Sequence[int]]) -> tuple[list[str], str]:
    """The ids, set after set, and how many there are."""
    ids = [atlas.ids[position] for positions in sorted(sets, key=min) for position in positions]
    return ids, f"{counted(len(ids), 'case')}, in {counted(len(sets), 'set')},"


def _controls(kind: Kind[Any], atlas: Pack, limits: Limits) -> Iterator[Finding]:
    with TemporaryDirectory(prefix="minrank-") as scratch:
        context = Context(atlas, atlas.outline.tracks[0], {}, limits, Path(scratch))
        for control in kind.controls(context):
            yield from _control(kind, control, context)


def _control(kind: Kind[Any], control: Control, context: Context) -> Iterator[Finding]:
    atlas = context.atlas
    outcomes = outcomes_of(kind.judge(control.submission, atlas.cases(), context))
    judged = pair_up(atlas.metadata, outcomes)
    for pool, where in _pools(atlas).items():
        score = add_up([each for each in judged if each.case.pool is pool]).score
        if score != (expected := int(control.right)):
            yield Finding.error(
                "control",
                f"The control entry “{control.title}” scores {figure(score)}{where}, "
                f"and should score {expected}.",
                (
                    case_id
                    for at, case_id in enumerate(atlas.ids)
                    if atlas.metadata[at].pool is pool and outcomes[at].correct != control.right
                ),
            )
