"""Judges a few public cases a second time, in another sandbox, to find verdicts that change."""

import threading
import time
from collections.abc import Iterator

from scoring.core.cases import Case, Judgement
from scoring.sandbox import Execution, Failure
from scoring.verifiers.rules.verdicts import Ending

REPEATED_CASES, REPEAT_SECONDS = 20, 5
CHANGED = "changed"
"""In the evidence of a case that was judged twice: whether it got another verdict."""


def can_be_repeated(judgement: Judgement) -> bool:
    """A timeout may depend on the machine's load, so it is no sign of chance in the program."""
    return Ending.TIMED_OUT not in (judgement.verdict, *judgement.flags)


def has_changed(before: Judgement, now: Judgement, execution: Execution) -> bool:
    return now.verdict != before.verdict and execution.failure is not Failure.TIME_LIMIT


class Swap:
    """Has the jobs of a quick run end with one another's first cases, so that no sandbox need start for that.

    The order is random, so these are a fair sample. As when a new sandbox repeats cases, one verdict comes
    from a process that has seen few cases, and the other from one that has seen many.
    """

    def __init__(self) -> None:
        self._deadline = time.monotonic() + REPEAT_SECONDS
        self._firsts: dict[int, list[Case]] = {}

    def note(self, case: Case, judgement: Judgement) -> None:
        """Call it in the thread whose sandbox judged the case."""
        firsts = self._firsts.setdefault(threading.get_ident(), [])
        if len(firsts) < REPEATED_CASES and can_be_repeated(judgement):
            firsts.append(case)

    def cases(self) -> Iterator[Case]:
        """Each is for the thread that asks for it."""
        for _ in range(REPEATED_CASES):
            others = [some for job, some in self._firsts.copy().items() if job != threading.get_ident()]
            if not any(others) or time.monotonic() > self._deadline:
                return
            yield max(others, key=len).pop(0)
