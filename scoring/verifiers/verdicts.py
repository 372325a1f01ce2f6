"""The judgement of one case, from whether it was got right."""

from scoring.atlas.cases import Judgement, Tally
from scoring.verifiers.artifacts import Artifact

MISSED_BY_FAILING = "missed_by_failing"
"""Counts the invalid cases that were missed without being accepted, where a crash is wrong."""
REPORTED = "reported"
"""Counts the cases whose verdict was taken from a record."""

_VERDICTS = {
    (True, True): "passed",
    (True, False): "false_alarm",
    (False, True): "caught",
    (False, False): "missed",
}


def judged(artifact: Artifact, *, correct: bool) -> Judgement:
    return Judgement(_VERDICTS[artifact.valid, correct], correct, {artifact.side: Tally(int(correct), 1)})
