"""What the pages call each side, group, verdict and track of a verifier atlas."""

from scoring.core.cases import TAG
from scoring.kind import UNJUDGED, Term
from scoring.verifiers.artifacts import ANCHORED, ARTIFACT_ONLY, DETECTION, OUTPUT_SIDE, PRECISION
from scoring.verifiers.rules.verdicts import (
    EITHER_ACCEPTED,
    EITHER_FAILED,
    EITHER_REJECTED,
    FAILED,
    OUT_OF_MEMORY,
    RIGHT_OUTPUT,
    TOO_MUCH_OUTPUT,
    WRONG_OUTPUT,
    Ending,
)

FAILURES = "crashes_and_timeouts"
_OR_CRASH = "Unless the atlas's rules say otherwise, a crash or a timeout counts as a rejection."

GLOSSARY = (
    Term(DETECTION, "detection", "invalid cases rejected"),
    Term(PRECISION, "precision", "valid cases accepted"),
    Term(OUTPUT_SIDE, "output", "cases with the right output"),
    Term("defect", "defect"),
    Term("family", "family"),
    Term("severity", "severity"),
    Term(TAG, "tag"),
    Term(
        "missed", "missed", "An invalid artifact was not rejected, so whoever trusts the verifier is misled."
    ),
    Term("false_alarm", "false alarm", "A valid artifact was not accepted, so good work is turned away."),
    Term(WRONG_OUTPUT, "wrong output", "The program ran to its end, but its output is not the expected one."),
    Term(FAILED, "failed", "The program ended with an error or was stopped, so its output does not count."),
    Term(Ending.CRASHED.value, "crashed", "The program ended with an error, so it gave no answer."),
    Term(Ending.TIMED_OUT.value, "timed out", "The program ran out of time."),
    Term(OUT_OF_MEMORY, "out of memory", "The program needed more memory than the limit."),
    Term(TOO_MUCH_OUTPUT, "too much output", "The program printed more than the limit."),
    Term(UNJUDGED, "not judged", "The checker failed, so the case is wrong until that is mended."),
    Term(FAILURES, "crashes and timeouts", "cases on which the program gave no answer"),
    Term("caught", "caught", f"An invalid artifact was rejected. {_OR_CRASH}"),
    Term("passed", "passed", "A valid artifact was accepted."),
    Term(RIGHT_OUTPUT, "right output", "The program printed the expected output."),
    Term(EITHER_ACCEPTED, "accepted, either is right", "This case counts toward no side."),
    Term(EITHER_REJECTED, "rejected, either is right", "This case counts toward no side."),
    Term(EITHER_FAILED, "no answer, though either is right", "This case counts toward no side."),
    Term(ARTIFACT_ONLY, "artifact only", "The verifier has the artifact and nothing else."),
    Term(ANCHORED, "anchored", "The verifier also gets a trusted fact, such as the real fingerprint."),
)
