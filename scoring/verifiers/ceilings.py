"""The best score that an atlas allows, where cases with different labels look the same to a verifier."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from pathlib import Path

from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact, AtlasFacts


def find_ceilings(reading: Reading) -> dict[str, float]:
    """The best possible score on each track where it is below 1, because some cases look the same."""
    requires_anchor = set(AtlasFacts.read(reading.prepared).requires_anchor)
    fingerprint = cache(_fingerprint)
    totals = Counter[bool]()
    # By track and label, the number of cases that look a certain way.
    looks = {track: {False: Counter[Hashable](), True: Counter[Hashable]()} for track in reading.tracks}
    for case in reading.cases:
        if (artifact := Artifact.of(case)).valid is None:
            continue
        totals[artifact.valid] += 1
        files = artifact.input_files(reading.files[case.id])
        content = b"".join([name.encode() + b"\0" + fingerprint(files[name]) for name in sorted(files)])
        for track, by_label in looks.items():
            facts = artifact.facts(track)
            if case.id not in requires_anchor or facts.get("anchor"):
                by_label[artifact.valid][artifact.suffix, content, *facts.values()] += 1
    ceilings = {}
    for track, by_label in looks.items():
        invalid, valid = by_label[False], by_label[True]
        groups = Counter((invalid.get(look, 0), valid.get(look, 0)) for look in {*invalid, *valid})
        best = max(
            min(caught / totals[False], passed / totals[True]) for caught, passed in _trade_offs(groups)
        )
        if best < 1:
            ceilings[track] = best
    return ceilings


def _trade_offs(groups: Counter[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Each number of invalid cases that can be caught, with the most valid ones that can then pass.

    `groups` counts the sets of cases that look alike, by how many are invalid and valid. A set gets one
    answer, so those with both labels make a knapsack.
    """
    # To begin with, every set that has a valid case is accepted.
    freely_caught = sum(invalid * times for (invalid, valid), times in groups.items() if not valid)
    passed_by_caught = {freely_caught: sum(valid * times for (_, valid), times in groups.items())}
    for (invalid, valid), left in groups.items():
        # In lots of 1, 2, 4 and so on, from which any number of these sets can be made up.
        lot = 1
        while invalid and valid and (lot := min(lot, left)):
            for caught, passed in list(passed_by_caught.items()):
                more = caught + lot * invalid
                passed_by_caught[more] = max(passed_by_caught.get(more, 0), passed - lot * valid)
            left, lot = left - lot, lot * 2
    return iter(passed_by_caught.items())


def _fingerprint(content: Path | bytes) -> bytes:
    if isinstance(content, bytes):
        return hashlib.sha256(content).digest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
