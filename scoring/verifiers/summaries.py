"""What a run's totals say beside its score: figures, hints and remarks."""

from typing import Any

from scoring.core.totals import Totals
from scoring.kind import UNJUDGED
from scoring.verifiers.artifacts import DETECTION
from scoring.verifiers.glossary import FAILURES
from scoring.verifiers.rules.verdicts import (
    ACCEPTING_VERDICTS,
    MISSED_BY_FAILING,
    NO_ANSWER,
    OUT_OF_MEMORY,
    OUTPUTS_COMPARED,
    REPORTED,
    RIGHT_OUTPUT,
    TOO_MUCH_OUTPUT,
    WRONG_OUTPUT,
    Ending,
    Rules,
)

FAILURE_FLAGS = tuple(ending.value for ending in NO_ANSWER)
LIMITS_PASSED = (OUT_OF_MEMORY, TOO_MUCH_OUTPUT)


def tiebreak(totals: Totals) -> float:
    """In a suite of outputs, the share of all cases that are right."""
    if DETECTION in totals.sides:
        return totals.values[DETECTION]
    rights, cases = zip(*totals.sides.values(), strict=True)
    return float(sum(rights) / sum(cases))


def metrics(totals: Totals) -> dict[str, Any]:
    failures = {flag: totals.counts.get(flag, 0) for flag in FAILURE_FLAGS}
    failures |= {verdict: totals.counts[verdict] for verdict in LIMITS_PASSED if verdict in totals.counts}
    sound = {"sound": totals.values[DETECTION] == 1} if DETECTION in totals.sides else {}
    return {**sound, **failures, **_wrong_outputs(totals)}


def figures(totals: Totals) -> dict[str, float | None]:
    failures = sum(totals.counts.get(flag, 0) for flag in (*FAILURE_FLAGS, *LIMITS_PASSED))
    return {**_wrong_outputs(totals), FAILURES: None if REPORTED in totals.counters else failures}


def _wrong_outputs(totals: Totals) -> dict[str, int]:
    """Empty if no output was compared."""
    return {WRONG_OUTPUT: totals.counts.get(WRONG_OUTPUT, 0)} if OUTPUTS_COMPARED in totals.counters else {}


def hints(totals: Totals, rules: Rules) -> list[str]:
    if REPORTED in totals.counters:
        return []
    if DETECTION not in totals.sides:
        return _hints_on_outputs(totals)
    accepted = sum(totals.counts.get(verdict, 0) for verdict in ACCEPTING_VERDICTS)
    accepted -= int(totals.counters.get(MISSED_BY_FAILING, 0))
    if not accepted:
        return ["It accepted no case at all. Check that it does not fail before it reads one."]
    if accepted == totals.cases:
        codes = rules.codes_in_words()
        return [f"It accepted every case. To reject one, return False, or exit a command with {codes}."]
    if totals.counts.get(WRONG_OUTPUT, 0) == totals.counters.get(OUTPUTS_COMPARED):
        return [
            "None of its outputs matched. On this atlas, accepting a valid case is not enough: print its "
            "result on standard output, and nothing else. Whoever sets up the atlas, or scores at home, "
            "can turn that off with --rule output=none."
        ]
    return []


def _hints_on_outputs(totals: Totals) -> list[str]:
    if RIGHT_OUTPUT in totals.counts or UNJUDGED in totals.counts:
        return []
    if totals.counts.keys() & {Ending.TIMED_OUT.value, *LIMITS_PASSED} and len(totals.counts) == 1:
        return ["It went past a limit on every case. Look for a loop that never ends, or a huge array."]
    if WRONG_OUTPUT not in totals.counts:
        return ["It failed on every case. Check that it can read one, and that it ends without an error."]
    return ["None of its outputs matched. Print the result on standard output, and nothing else."]


def remarks(totals: Totals, rules: Rules) -> list[str]:
    if REPORTED in totals.counters:
        return ["Self-reported: nothing was run here, and the record was only checked to add up."]
    if totals.values.get(DETECTION) == 1 and not hints(totals, rules):
        return ["Sound on this atlas: it accepted no invalid case."]
    return []
