"""The rules that an organiser can set on an atlas, and the verdicts that a case can get."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

from scoring.atlas.cases import Judgement, Tally
from scoring.errors import InputError
from scoring.presentation import Term
from scoring.sandbox import Command, Execution, Failure, Program
from scoring.verifiers.artifacts import Artifact

REJECT_CODES = Term(
    "reject_returncodes",
    "Exit codes that reject",
    "Such as 1, or 1, 64-78. Any other failing code is a crash. Left empty, every failing code rejects.",
)
CRASH_IS_WRONG = Term(
    "crash_is_wrong",
    "A crash is wrong",
    "With true, a crash or a timeout is wrong on any case. Left empty, it counts as a rejection.",
)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0", ""), False
)


@dataclass(frozen=True)
class VerifierCommand(Command):
    accept_code: int = 0


class Ending(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"


class Rules(NamedTuple):
    reject_codes: frozenset[int]
    """Empty when any code will do."""
    crash_is_wrong: bool

    @classmethod
    def read(cls, rules: Mapping[str, str]) -> Self:
        truth = rules.get(CRASH_IS_WRONG.name, "").strip()
        if truth.lower() not in _BOOLEANS:
            raise InputError(f"{CRASH_IS_WRONG.name} must be true or false, and it is {truth[:40]!r}.")
        return cls(_codes(rules.get(REJECT_CODES.name, "")), _BOOLEANS[truth.lower()])

    def ending(self, program: Program, execution: Execution) -> tuple[Ending, str]:
        """What an execution means under these rules, and the words that complete "The program ..."."""
        cause = execution.cause
        if execution.failure:
            return Ending.TIMED_OUT if execution.failure is Failure.TIME_LIMIT else Ending.CRASHED, cause
        if execution.exit_code is None:
            return Ending.ACCEPTED if execution.returned else Ending.REJECTED, cause
        if isinstance(program, VerifierCommand) and execution.exit_code == program.accept_code:
            return Ending.ACCEPTED, cause
        if self.reject_codes and execution.exit_code not in self.reject_codes:
            return Ending.CRASHED, f"{cause}, which this atlas does not take as a rejection"
        return Ending.REJECTED, cause


def _codes(text: str) -> frozenset[int]:
    codes: set[int] = set()
    for word in re.findall(r"[^\s,;]+", text.strip().removeprefix("[").removesuffix("]")):
        span = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= 255:
            raise InputError(
                f"{REJECT_CODES.name} takes exit codes from 1 to 255, such as 1, 64-78, "
                f"and {word[:40]!r} is not one."
            )
        codes.update(range(first, last + 1))
    return frozenset(codes)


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
