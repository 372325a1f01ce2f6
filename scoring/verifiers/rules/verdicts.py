"""The rules that a recipe or an organiser can set on an atlas, and the verdicts that a case can get."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from itertools import groupby
from math import isfinite
from typing import NamedTuple, Self

from scoring.atlas.outline import Outline
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.errors import InputError
from scoring.kind import Term
from scoring.sandbox import Command, Execution, Failure, Program
from scoring.verifiers.artifacts import OUTPUTS_ONLY, Artifact
from scoring.verifiers.rules.outputs import MODES, MODES_WITH_NUMBERS, Comparison, Tolerance, usable_modes

REJECT_CODES = Term(
    "reject_returncodes",
    "Exit codes that reject",
    "Such as 1, or 1, 64-78, and another failing code is then a crash. With any, every failing code rejects. "
    "Left empty, it is as the atlas's recipe says, or else any.",
)
CRASH_IS_WRONG = Term(
    "crash_is_wrong",
    "A crash is wrong",
    "With true, a crash or a timeout is wrong on any case, and with false it counts as a rejection. "
    "unless-exception is like true, but takes an exception from verify() as exit code 1. "
    "Left empty, it is as the atlas's recipe says, or else false.",
)
OUTPUT = Term(
    "output",
    "Compare output",
    f"With one of {', '.join(MODES)}, a valid case is right only if the program also prints the expected "
    "output, which a recipe must name. With none, it only has to be accepted. "
    "Left empty, it is as the atlas's recipe says, or else none.",
)
TOLERANCE = Term(
    "tolerance",
    "Tolerance for numbers",
    "How far a printed number may be from the expected one, where tokens or JSON are compared: such as "
    "absolute 0.01, or relative 1e-9, or 1e-6 for either. "
    "Left empty, it is as the atlas's recipe says, or else none.",
)
SIDES = Term(
    "sides",
    "Sides",
    "With family, each family is a side, so an entry is ranked by its weakest section or subtask. "
    "Left empty, it is as the atlas's recipe says, or else label.",
)
RULES = (REJECT_CODES, CRASH_IS_WRONG, OUTPUT, TOLERANCE, SIDES)
EXERCISE_RULES = (
    OUTPUT._replace(meaning="With tokens, white space is free. With text, only the kind of line end is."),
    TOLERANCE._replace(meaning="How far a number may be off, such as 1e-6, absolute 0.01 or relative 1e-9."),
    SIDES._replace(meaning="With family, the weakest subtask sets the score. With label, cases count alike."),
)
"""Those that matter in an exercise, in its own words."""
NO_OUTPUT, _ANY_CODE, _UNLESS_EXCEPTION = "none", "any", "unless-exception"
BY_LABEL, BY_FAMILY = "label", "family"
DEFAULT_RULES = {REJECT_CODES.name: _ANY_CODE, CRASH_IS_WRONG.name: "false", OUTPUT.name: NO_OUTPUT}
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


NO_ANSWER = (Ending.CRASHED, Ending.TIMED_OUT)


class Rules(NamedTuple):
    reject_codes: frozenset[int]
    """Empty when any code will do."""
    crash_is_wrong: bool
    output: Comparison | None = None
    """How output is compared, if it is."""
    exception_exits: bool = False
    """Whether an exception from a function counts as the exit code 1 that it would give a script."""
    sides: str = BY_LABEL

    @classmethod
    def read(cls, rules: Mapping[str, str]) -> Self:
        truth = rules.get(CRASH_IS_WRONG.name, "").strip()
        exits = truth.lower() == _UNLESS_EXCEPTION
        if not (exits or truth.lower() in _BOOLEANS):
            raise InputError(
                f"{CRASH_IS_WRONG.name} must be true, false or {_UNLESS_EXCEPTION}, and it is {truth[:40]!r}."
            )
        if (sides := rules.get(SIDES.name, "").strip().lower() or BY_LABEL) not in (BY_LABEL, BY_FAMILY):
            raise InputError(f"{SIDES.name} must be {BY_LABEL} or {BY_FAMILY}, and it is {sides[:40]!r}.")
        codes = _codes(rules.get(REJECT_CODES.name, ""))
        output = _comparison(rules.get(OUTPUT.name, ""), _tolerance(rules.get(TOLERANCE.name, "")))
        return cls(codes, exits or _BOOLEANS[truth.lower()], output, exits, sides)

    def codes_in_words(self) -> str:
        """Completes "exit with ..."."""
        runs = groupby(enumerate(sorted(self.reject_codes)), lambda pair: pair[1] - pair[0])
        spans = ([code for _, code in run] for _, run in runs)
        words = [f"{span[0]} to {span[-1]}" if span[1:] else str(span[0]) for span in spans]
        return f"code {' or '.join(words)}" if words else "a code other than 0"

    def crashes_in_words(self) -> str:
        if not self.crash_is_wrong:
            return "A crash or a timeout counts as a rejection."
        wrong = "A crash or a timeout is wrong, even on an invalid case."
        if self.exception_exits and self._failing(1, "")[0] is Ending.REJECTED:
            return f"{wrong} An exception from verify() is not a crash: it rejects the case."
        return f"{wrong} An exception from verify() is a crash."

    def check_fit(self, outline: Outline) -> None:
        usable = usable_modes(outline.features)
        if self.output and not usable:
            raise InputError(
                f"The rule {OUTPUT.name} needs expected outputs, and this atlas has none. "
                "They are read only by a recipe that names them (--recipe)."
            )
        if self.output and self.output.mode not in usable:
            raise InputError(
                f"Not all of this atlas's expected outputs are in the format {self.output.mode}. "
                f"The rule {OUTPUT.name} can be: {', '.join(usable)} or {NO_OUTPUT}."
            )
        if OUTPUTS_ONLY in outline.features and not self.output:
            raise InputError(
                "This atlas has no invalid case, so any program would score 1 unless its output is compared. "
                f"The rule {OUTPUT.name} can be: {', '.join(usable)}."
            )

    def ending(self, program: Program, execution: Execution) -> tuple[Ending, str]:
        """What an execution means under these rules, and the words that complete "The program ..."."""
        cause = execution.cause
        if execution.failure is Failure.EXCEPTION and self.exception_exits:
            return self._failing(1, cause)
        if execution.failure:
            return Ending.TIMED_OUT if execution.failure is Failure.TIME_LIMIT else Ending.CRASHED, cause
        if execution.exit_code is None:
            return Ending.ACCEPTED if execution.returned else Ending.REJECTED, cause
        if isinstance(program, VerifierCommand) and execution.exit_code == program.accept_code:
            return Ending.ACCEPTED, cause
        return self._failing(execution.exit_code, cause)

    def _failing(self, exit_code: int, cause: str) -> tuple[Ending, str]:
        if self.reject_codes and exit_code not in self.reject_codes:
            return Ending.CRASHED, f"{cause}, which this atlas does not take as a rejection"
        return Ending.REJECTED, cause

    def judge(self, case: Case, ending: Ending) -> Judgement:
        """The verdict on a case that ended so, before any output is compared."""
        artifact, accepted, failed = Artifact.of(case), ending is Ending.ACCEPTED, ending in NO_ANSWER
        wrong = failed and self.crash_is_wrong
        if artifact.valid is None:
            verdict = EITHER_FAILED if wrong else EITHER_ACCEPTED if accepted else EITHER_REJECTED
            judgement = Judgement(verdict, not wrong, {})
        else:
            judgement = judged(artifact.valid, case.sides, correct=accepted == artifact.valid and not wrong)
        counters = {MISSED_BY_FAILING: 1} if wrong and artifact.valid is False else {}
        return replace(judgement, flags=(ending.value,) if failed else (), counters=counters)


def _comparison(text: str, tolerance: Tolerance | None) -> Comparison | None:
    mode, *options = re.findall(r"[^\s,]+", text.lower()) or [NO_OUTPUT]
    if mode not in (NO_OUTPUT, *MODES):
        raise InputError(
            f"{OUTPUT.name} must be one of {', '.join(MODES)} or {NO_OUTPUT}, and it is {mode[:40]!r}."
        )
    if unknown := [word for word in options if word not in MODES.get(mode, ())]:
        allowed = " and ".join(MODES.get(mode, ())) or "nothing"
        raise InputError(
            f"In {OUTPUT.name}, {mode} can be followed by {allowed}, and not {unknown[0][:40]!r}."
        )
    if tolerance and mode not in (NO_OUTPUT, *MODES_WITH_NUMBERS):
        raise InputError(
            f"{OUTPUT.name}={mode} takes no {TOLERANCE.name}. "
            f"Set that to none, or compare as one of {', '.join(MODES_WITH_NUMBERS)}."
        )
    return None if mode == NO_OUTPUT else Comparison(mode, frozenset(options), tolerance)


def _tolerance(text: str) -> Tolerance | None:
    if (text := text.strip().lower()) in ("", "none"):
        return None
    amounts: dict[str, Decimal] = {}
    for part in text.split(","):
        found = re.fullmatch(
            r"(?:(absolute|relative)[ =]+)?((?:[0-9]++\.?|\.[0-9])[0-9]*(?:e[-+]?[0-9]+)?)", part.strip()
        )
        names = [found[1]] if found and found[1] else Tolerance._fields
        if not (found and isfinite(float(found[2])) and amounts.keys().isdisjoint(names)):
            raise InputError(
                f"{TOLERANCE.name} must be a number such as 1e-6, or absolute 0.01, or relative 1e-9, "
                f"or those two with a comma between, or none, and it is {text[:40]!r}."
            )
        amounts |= dict.fromkeys(names, Decimal(str(float(found[2]))))
    return Tolerance(**amounts)


def _codes(text: str) -> frozenset[int]:
    if text.strip().lower() == _ANY_CODE:
        return frozenset()
    codes: set[int] = set()
    for word in re.findall(r"[^\s,;]+", text.strip().removeprefix("[").removesuffix("]")):
        span = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= 255:
            raise InputError(
                f"{REJECT_CODES.name} takes exit codes from 1 to 255, such as 1, 64-78, or {_ANY_CODE}, "
                f"and {word[:40]!r} is not one."
            )
        codes.update(range(first, last + 1))
    return frozenset(codes)


MISSED_BY_FAILING = "missed_by_failing"
"""Counts the invalid cases that were missed without being accepted, where a crash is wrong."""
REPORTED = "reported"
"""Counts the cases whose verdict was taken from a record."""
OUTPUTS_COMPARED = "outputs_compared"
"""Counts the accepted cases whose output was compared."""
WRONG_OUTPUT, EITHER_ACCEPTED, EITHER_REJECTED = "wrong_output", "either_accepted", "either_rejected"
EITHER_FAILED = "either_failed"
RIGHT_OUTPUT, FAILED = "right_output", "failed"
"""With `WRONG_OUTPUT`, the verdicts in a suite of outputs."""
OUT_OF_MEMORY, TOO_MUCH_OUTPUT = "out_of_memory", "too_much_output"
"""With the two of `NO_ANSWER`, the verdicts that take the place of `FAILED` in an exercise."""
ACCEPTING_VERDICTS = ("passed", "missed", RIGHT_OUTPUT, WRONG_OUTPUT, EITHER_ACCEPTED)

_VERDICTS = {
    (True, True): "passed",
    (True, False): "false_alarm",
    (False, True): "caught",
    (False, False): "missed",
}


def judged(valid: bool, sides: Iterable[str], *, correct: bool) -> Judgement:
    return Judgement(_VERDICTS[valid, correct], correct, dict.fromkeys(sides, Tally(int(correct), 1)))


def was_accepted(judgement: Judgement) -> bool:
    return judgement.verdict in ACCEPTING_VERDICTS and MISSED_BY_FAILING not in judgement.counters
