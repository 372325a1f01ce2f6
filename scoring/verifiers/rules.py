"""How strictly an atlas reads a program's ending."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, Self

from scoring.errors import InputError
from scoring.presentation import Term
from scoring.sandbox import Ending, Outcome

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
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0", ""), False
)


class Rules(NamedTuple):
    reject_codes: frozenset[int]
    """Empty when any code will do."""
    crash_is_wrong: bool

    @classmethod
    def read(cls, rules: Mapping[str, str]) -> Self:
        truth = rules.get(CRASH_IS_WRONG.name, "").strip()
        if truth.lower() not in _TRUTHS:
            raise InputError(f"{CRASH_IS_WRONG.name} must be true or false, and it is {truth[:40]!r}.")
        return cls(_codes(rules.get(REJECT_CODES.name, "")), _TRUTHS[truth.lower()])

    def applied(self, outcome: Outcome) -> Outcome:
        by_code = outcome.ending is Ending.REJECTED and outcome.code is not None
        if by_code and self.reject_codes and outcome.code not in self.reject_codes:
            cause = f"{outcome.cause}, which this atlas does not take as a rejection"
            return replace(outcome, ending=Ending.CRASHED, cause=cause)
        return outcome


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
