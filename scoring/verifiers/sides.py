"""Decides which sides an atlas's cases count toward."""

from collections.abc import Collection
from dataclasses import replace

from scoring.atlas.outline import EXERCISE
from scoring.core.cases import Case
from scoring.core.errors import InputError
from scoring.kind import Reading
from scoring.verifiers.artifacts import OUTPUT_SIDE, OUTPUTS_ONLY, SAMPLE
from scoring.verifiers.rules.verdicts import BY_FAMILY, SIDES


def with_sides(reading: Reading, rule: str, taken: Collection[str]) -> Reading:
    """`rule` is the value of the rule `sides`, and `taken` has the names that mean something else.

    Beside invalid cases, detection and precision stay, so that accepting everything still scores 0.
    An exercise's samples are no subtask, so they count toward no family unless there is no other case.
    """
    outputs_only = OUTPUTS_ONLY in reading.features
    if rule != BY_FAMILY and not outputs_only:
        return reading
    scored = {case.id for case in reading.cases if SAMPLE not in case.data.get(EXERCISE, ())}

    def sides(case: Case) -> dict[str, float]:
        if rule != BY_FAMILY:
            return {OUTPUT_SIDE: 1}
        if not (family := case.groups.get("family")):
            raise InputError(
                f"The rule {SIDES.name}={BY_FAMILY} needs families, and this atlas's cases have none. "
                "A recipe gives them by its key family."
            )
        if scored and case.id not in scored:
            return {}
        return {
            **({} if outputs_only else case.sides),
            f"{family} (family)" if family in taken else family: 1,
        }

    cases = [replace(case, sides=sides(case)) if case.sides else case for case in reading.cases]
    return replace(reading, cases=cases)
