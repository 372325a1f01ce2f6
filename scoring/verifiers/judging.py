"""Runs a program blind over an atlas's cases, and turns each execution into a verdict."""

import random
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from scoring.atlas.outline import EXERCISE
from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Judgement, LastCase, Pool, StoppedError, Visibility
from scoring.core.display import storable
from scoring.core.errors import InputError, SetupError
from scoring.core.limits import KB, MB
from scoring.kind import UNJUDGED, Context, not_run
from scoring.sandbox import Command, Execution, Failure, Function, Program
from scoring.verifiers.artifacts import OUTPUTS_ONLY, Artifact
from scoring.verifiers.checker import Check, open_checker
from scoring.verifiers.repeats import CHANGED, Swap, has_changed
from scoring.verifiers.rules.outputs import Comparison, compare_with_any
from scoring.verifiers.rules.validator_flags import rules_of_flags
from scoring.verifiers.rules.verdicts import (
    FAILED,
    OUT_OF_MEMORY,
    OUTPUTS_COMPARED,
    RIGHT_OUTPUT,
    TOO_MUCH_OUTPUT,
    WRONG_OUTPUT,
    Ending,
    Rules,
    VerifierCommand,
    judged,
)
from scoring.verifiers.running import Input, run_program

BY_TRUTH = "by_truth"
"""In the evidence of a case on which a function's result may not have been meant as true or false."""
EXITED = "exited"
"""In the evidence of a case on which a function ended its process."""
# What Python, C++, Java, Node.js, Rust and Go say when they cannot have what they ask for.
_DENIED_MEMORY = re.compile(
    rb"MemoryError|std::bad_alloc|heap out of memory|buffer allocation failed|memory allocation of \d+ bytes"
    rb"|runtime: out of memory"
)
_PLAIN_VERDICTS = ("", "bool", "bool_", "NoneType", "Match")


def reads_case_from_stdin(program: Program) -> bool:
    return isinstance(program, Command) and not (program.takes_path or program.persistent)


def check_program_fits(program: Program, cases: Sequence[Case], rules: Rules) -> None:
    if reads_case_from_stdin(program) and any(Artifact.of(case).suffix is None for case in cases):
        raise InputError("Some cases are folders, which cannot be standard input. Put {path} in the command.")
    if isinstance(program, VerifierCommand) and program.accept_code in rules.reject_codes:
        raise InputError(f"accept_returncode is {program.accept_code}, which on this atlas is a rejection.")


def judge_until(
    program: Program, cases: Sequence[Case], context: Context, stop: Callable[[int], bool]
) -> dict[str, Judgement]:
    """Starts no further case once `stop`, given the number judged, has returned True.

    Public cases come first. Nothing that the program does on the private ones refuses it.
    """
    check_program_fits(program, context.atlas.cases(), rules := Rules.read(context.rules))
    # Cases that may differ in visibility never share a sandbox, so shown output cannot carry a hidden case.
    batches: defaultdict[Visibility | None, list[Case]] = defaultdict(list)
    for case in cases:
        batches[case.visibility].append(case)
    private = batches.pop(Visibility.PRIVATE, [])
    with open_checker(context.atlas, isolated=context.isolated, local=context.local) as check:
        run = _Run(program, rules, context, stop, check)
        for batch in batches.values():
            run.judge(batch)
        run.judge_private(private)
    return run.judgements


class _Run:
    def __init__(
        self,
        program: Program,
        rules: Rules,
        context: Context,
        stop: Callable[[int], bool],
        check: Check | None,
    ) -> None:
        self.judgements: dict[str, Judgement] = {}
        self._program, self._rules, self._context = program, rules, context
        self._stop, self._stopped, self._check = stop, False, check
        self._timeouts_in_a_row = 0

    def judge(self, batch: list[Case]) -> None:
        if not batch:
            return
        # Unseeded, because a program that could work out the order could work out the labels.
        random.SystemRandom().shuffle(batch)
        doubt = threading.Event()
        # Only a run of all the public cases is sure to be diagnosed.
        swap, repeated = Swap(), list[Case]()
        is_whole = (
            batch[0].pool is Pool.PUBLIC and len(batch) == self._context.atlas.outline.of(Pool.PUBLIC).cases
        )

        def in_order() -> Iterator[Case]:
            yield from batch
            for case in swap.cases() if is_whole else ():
                repeated.append(case)
                yield case

        def record(at: int, execution: Execution) -> None:
            if at < len(batch):
                swap.note(batch[at], self._record(batch[at], execution))
            else:
                self._record_repeat(repeated[at - len(batch)], execution)

        wanted = takewhile(lambda _: not (self._stopped or doubt.is_set()), in_order())
        inputs = (Input.of(case, self._context) for case in wanted)
        try:
            run_program(self._program, inputs, self._context, record, on_doubt=doubt.set)
        except InputError as error:
            # The program has a score already, which it keeps if it fails to load for a repeat.
            if isinstance(error, StoppedError) or not all(case.id in self.judgements for case in batch):
                raise
        if doubt.is_set() and isinstance(self._program, Command):
            # Answers may have gone to the wrong cases. That cannot happen in a process that gets only one.
            for case in batch:
                self.judgements.pop(case.id, None)
            self._program, self._stopped = replace(self._program, one_case_each=True), False
            self.judge(batch)

    def judge_private(self, batch: list[Case]) -> None:
        """What would refuse the program on public cases makes the private ones that are left wrong."""
        self._timeouts_in_a_row = 0
        try:
            self.judge(batch)
        except InputError as error:
            why = str(error).partition("\n")[0]
            self.judgements |= {
                case.id: not_run(case, why) for case in batch if case.id not in self.judgements
            }

    def _record_repeat(self, case: Case, execution: Execution) -> None:
        before = self.judgements[case.id]
        now = judge_execution(case, self._program, execution, self._rules, self._context, self._check)
        evidence = {**before.evidence, CHANGED: has_changed(before, now, execution)}
        self.judgements[case.id] = replace(before, evidence=evidence)

    def _record(self, case: Case, execution: Execution) -> Judgement:
        limits, public = self._context.limits, case.pool is Pool.PUBLIC
        judgement = judge_execution(case, self._program, execution, self._rules, self._context, self._check)
        self.judgements[case.id] = judgement
        if public:
            self._context.progress(len(self.judgements))
        # In an exercise it is a verdict and no flag, so a slow solution keeps the cases that it can do.
        self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if Ending.TIMED_OUT in judgement.flags else 0
        # Not after a public timeout, or a program that hangs would start a new count in every slice.
        self._stopped |= self._stop(len(self.judgements)) and not (public and self._timeouts_in_a_row)
        if execution.failure is Failure.NOT_FLUSHED:
            raise StoppedError(
                f"The program {execution.cause}. Flush it, as fflush(stdout) does in C.",
                LastCase(case.id, judgement),
            )
        if self._timeouts_in_a_row >= limits.timeouts_in_a_row:
            asks = isinstance(self._program, Command) and self._program.persistent
            advice = (
                " A persistent command must end each answer with a newline, and flush it." if asks else ""
            )
            raise StoppedError(
                f"The program ran past the time limit of {limits.program_seconds:g} s on "
                f"{limits.timeouts_in_a_row} cases in a row, so the run was stopped.{advice}",
                LastCase(case.id, judgement),
            )
        return judgement


def judge_execution(
    case: Case, program: Program, execution: Execution, rules: Rules, context: Context, check: Check | None
) -> Judgement:
    """The verdict on what a program did with one of the atlas's cases."""
    artifact, atlas = Artifact.of(case), context.atlas
    ending, cause = rules.ending(program, execution)
    detail = f"The program {cause}."
    evidence: dict[str, Any] = {
        "output": execution.excerpt(_output_kept(case, context)),
        "bytes": len(execution.stdout) + len(execution.stderr),
        "seconds": round(execution.seconds, 4),
    }
    if execution.returned_type not in _PLAIN_VERDICTS:
        detail = f"The program {cause}, of type {execution.returned_type}."
        evidence[BY_TRUTH] = True
    if isinstance(program, Function) and execution.failure is Failure.NO_RETURN:
        evidence[EXITED] = True
    is_of_outputs = artifact.valid and OUTPUTS_ONLY in atlas.outline.features
    if is_of_outputs and ending is Ending.REJECTED:
        # A function only has to print.
        ending = Ending.ACCEPTED if execution.returned_type == "NoneType" else Ending.CRASHED
    judgement = rules.judge(case, ending)
    if is_of_outputs:
        judgement = replace(judgement, verdict=RIGHT_OUTPUT if judgement.correct else FAILED)
    if EXERCISE in case.data:
        evidence |= _streams_apart(execution, _output_kept(case, context))
        if not judgement.correct:
            judgement = replace(judgement, verdict=_why_it_failed(execution), flags=())
    if rules.output and ending is Ending.ACCEPTED and artifact.output_names(atlas.sizes(case)):
        try:
            right, said, diff = judge_output(case, execution.stdout, rules.output, atlas, check)
        except SetupError as error:
            if case.pool is Pool.PUBLIC or context.local:
                raise
            wrong = judged(True, case.sides, correct=False)
            return replace(wrong, verdict=UNJUDGED, detail=error.details[-KB:], evidence=evidence)
        if not right:
            judgement = replace(judged(True, case.sides, correct=False), verdict=WRONG_OUTPUT)
            evidence["diff"] = diff
        judgement, detail = replace(judgement, counters={OUTPUTS_COMPARED: 1}), said or detail
    return replace(judgement, detail=detail, evidence=evidence)


def judge_output(
    case: Case, output: bytes, how: Comparison, atlas: Pack, check: Check | None
) -> tuple[bool, str, str]:
    """Whether it is right, what there is to say of it, and its difference from the expected one."""
    if check and (checked := check(case, output)).right:
        return True, checked.message, ""
    if (flags := case.data.get(EXERCISE, {}).get("flags")) is not None:
        how = Rules.read(rules_of_flags(flags)).output or how
    mismatch = compare_with_any(how, acceptable_outputs(atlas, case), output)
    if check:
        return False, checked.message or "The checker rejected the output.", mismatch.diff if mismatch else ""
    return (False, *mismatch) if mismatch else (True, "", "")


def _streams_apart(execution: Execution, most: int) -> dict[str, Any]:
    """Only standard output is compared, and the end of standard error says what went wrong."""
    errors = execution.stderr[-(most // 2 or 1) :]
    output = storable(execution.stdout[: most - len(errors)])
    return {"output": output, "bytes": len(execution.stdout), "errors": storable(errors)}


def _why_it_failed(execution: Execution) -> str:
    limits = {
        Failure.TIME_LIMIT: Ending.TIMED_OUT.value,
        Failure.MEMORY_LIMIT: OUT_OF_MEMORY,
        Failure.OUTPUT_LIMIT: TOO_MUCH_OUTPUT,
    }
    if execution.failure in limits:
        return limits[execution.failure]
    return OUT_OF_MEMORY if _DENIED_MEMORY.search(execution.stderr) else Ending.CRASHED.value


def acceptable_outputs(atlas: Pack, case: Case) -> list[bytes]:
    """Only a valid case has any."""
    return [atlas.read(case, name) for name in Artifact.of(case).output_names(atlas.sizes(case))]


def _output_kept(case: Case, context: Context) -> int:
    """In bytes. Private cases share a part of the run's memory, so that their output cannot exhaust it."""
    most = context.limits.output_kept_kb * KB
    if case.pool is Pool.PUBLIC:
        return most
    return min(most, context.limits.run_memory_mb * MB // (64 * context.atlas.outline.of(Pool.PRIVATE).cases))
