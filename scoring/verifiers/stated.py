"""Verdicts and outputs that are given from Python, in place of a program that would give them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.given import MAPPING, as_json
from scoring.kind import NOT_RUN, Context
from scoring.sandbox import Execution, Function
from scoring.verifiers.checker import Check, open_checker
from scoring.verifiers.judging import judge_execution
from scoring.verifiers.rules.verdicts import Rules

FILE = f"{MAPPING}.json"
"""By its suffix it is no program, and a site refuses it as a faulty record."""
_NOWHERE = Path("/nonexistent")
_NO_PROGRAM = Function(_NOWHERE, "", "")


class Stated(NamedTuple):
    answers: Mapping[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Stated":
        return cls(json.loads(path.read_bytes()))

    def write(self, folder: Path) -> Path:
        (path := folder / FILE).write_text(as_json(self.answers, "a case"))
        return path

    def judge(self, cases: Sequence[Case], context: Context) -> list[Judgement]:
        rules = Rules.read(context.rules)
        with open_checker(context.atlas, isolated=context.isolated, local=context.local) as check:
            return [_judge(case, self.answers.get(case.id), rules, context, check) for case in cases]


def answer_judge(atlas: Pack, rules: Mapping[str, str], limits: Limits) -> Callable[[int, Any], Judgement]:
    """For an atlas that has no checker."""
    context = Context(atlas, atlas.outline.tracks[0], {}, limits, _NOWHERE, rules=rules)
    cases, read = atlas.cases(), Rules.read(rules)
    return lambda position, answer: _judge(cases[position], answer, read, context, None)


def _judge(case: Case, answer: Any, rules: Rules, context: Context, check: Check | None) -> Judgement:
    if (answer := answer.tolist() if hasattr(answer, "tolist") else answer) is None or answer != answer:
        sides = {side: Tally(0, total) for side, total in case.sides.items()}
        return Judgement(NOT_RUN, False, sides, detail="It has no answer.")
    is_output = isinstance(answer, str) and rules.output is not None
    if not (is_output or isinstance(answer, bool)):
        wanted = "the output as text, or False to reject it" if rules.output else "True or False"
        raise InputError(f"The answer to {case.id!r} must be {wanted}. Give a program as a pathlib.Path.")
    output = answer.encode("utf-8", "backslashreplace") if is_output else b""
    execution = Execution("", returned=is_output or answer, returned_type="bool", stdout=output)
    judgement = judge_execution(case, _NO_PROGRAM, execution, rules, context, check)
    return replace(judgement, detail=judgement.detail.removeprefix("The program ."))
