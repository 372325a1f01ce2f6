"""Runs a program blind over the cases, and turns each ending into a verdict."""

import random
import re
import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from scoring.atlas.cases import Case, Judgement, LastCase, StoppedError, Visibility
from scoring.errors import InputError
from scoring.kind import Context
from scoring.limits import KB
from scoring.sandbox import Command, Execution, Failure, Program, Sandbox
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.rules import MISSED_BY_FAILING, Ending, Rules, VerifierCommand, judged

# What Python, shells, env, Perl, Node, Java, Ruby and the loader say when something is missing.
_CANNOT_START = re.compile(
    r"^(ModuleNotFoundError|ImportError): |^SyntaxError: (?!.*JSON)"
    r"|python3?: (can't open file|No module named)"
    r"|: (command )?not found$|^\S*(env|sh): .*No such file|^Can't locate \S+ in @INC"
    r"|^Error( \[\w+\])?: Cannot find (module|package) |^ReferenceError: require is not defined"
    r"|Could not find or load main class|Unable to access jarfile|NoClassDefFoundError"
    r"|UnsupportedClassVersionError"
    r"|\(LoadError\)$|error while loading shared libraries|version `\S+' not found|Exec format error",
    re.MULTILINE,
)


def judge_program(program: Program, cases: Sequence[Case], context: Context) -> list[Judgement]:
    reads_input = isinstance(program, Command) and not (program.takes_path or program.persistent)
    if reads_input and any(Artifact.of(case).suffix is None for case in cases):
        raise InputError("Some cases are folders, which cannot be standard input. Put {path} in the command.")
    # Cases that may differ in visibility never share a sandbox, so shown output cannot carry a hidden case.
    batches: defaultdict[Visibility | None, list[Case]] = defaultdict(list)
    for case in cases:
        batches[case.visibility].append(case)
    rules = Rules.read(context.rules)
    if isinstance(program, VerifierCommand) and program.accept_code in rules.reject_codes:
        raise InputError(f"accept_returncode is {program.accept_code}, which on this atlas is a rejection.")
    run = _Run(program, rules, context)
    for batch in batches.values():
        # Unseeded, because a program that could work out the order could work out the labels.
        random.SystemRandom().shuffle(batch)
        run.judge(batch)
    judgements = [run.judgements[case.id] for case in cases]
    # Some of the cases are judged only for a program that has already run on the rest.
    if (
        isinstance(program, VerifierCommand)
        and not run.accepted_any
        and len(cases) == context.atlas.outline.cases
    ):
        _refuse_if_it_cannot_start(program, context)
    return judgements


def _refuse_if_it_cannot_start(command: VerifierCommand, context: Context) -> None:
    """A missing module looks like a rejection. Its error is safe to show only from a made-up case."""
    with Sandbox(command, context.limits, isolated=context.isolated) as sandbox:
        execution = sandbox.run("case", b"", {"family": None, "anchor": None})
    said = execution.excerpt(context.limits.output_kept_kb * KB).strip()
    exited = execution.exit_code not in (None, command.accept_code) or execution.failure is Failure.NO_RETURN
    if exited and _CANNOT_START.search(said):
        raise InputError(f"The program could not start. On an empty file it {execution.cause}:\n\n{said}")


class _Run:
    def __init__(self, program: Program, rules: Rules, context: Context) -> None:
        self.judgements: dict[str, Judgement] = {}
        self.accepted_any = False
        self._rules = rules
        self._program = program
        self._context = context
        self._lock = threading.Lock()
        self._timeouts_in_a_row = 0

    def judge(self, batch: list[Case]) -> None:
        waiting = deque(batch)
        lanes = min(self._context.jobs, len(batch))
        with ThreadPoolExecutor(lanes) as pool:
            try:
                for lane in [pool.submit(self._work_through, waiting) for _ in range(lanes)]:
                    lane.result()
            finally:
                waiting.clear()

    def _work_through(self, waiting: deque[Case]) -> None:
        context = self._context
        try:
            with Sandbox(self._program, context.limits, isolated=context.isolated) as sandbox:
                while case := _take(waiting):
                    artifact, files = Artifact.of(case), context.atlas.files(case)
                    content = files if artifact.suffix is None else files[artifact.name]
                    facts = artifact.facts(context.track)
                    if isinstance(self._program, Command):
                        facts = {"anchor": None, **facts}
                    self._record(case, sandbox.run(artifact.name, content, facts))
        finally:
            # If this lane failed, the others have no reason to go on.
            waiting.clear()

    def _record(self, case: Case, execution: Execution) -> None:
        limits = self._context.limits
        ending, cause = self._rules.ending(self._program, execution)
        evidence = {
            "output": execution.excerpt(limits.output_kept_kb * KB),
            "bytes": len(execution.stdout) + len(execution.stderr),
            "seconds": round(execution.seconds, 4),
        }
        judgement = _judgement(Artifact.of(case), ending, cause, self._rules)
        with self._lock:
            self.judgements[case.id] = replace(judgement, evidence=evidence)
            self.accepted_any |= ending is Ending.ACCEPTED
            self._context.progress(len(self.judgements))
            self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if ending is Ending.TIMED_OUT else 0
            if self._timeouts_in_a_row >= limits.timeouts_in_a_row:
                raise StoppedError(
                    f"The program ran past the time limit of {limits.program_seconds:g} s on "
                    f"{limits.timeouts_in_a_row} cases in a row, so the run was stopped.",
                    LastCase(case.id, self.judgements[case.id]),
                )


def _take(waiting: deque[Case]) -> Case | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


def _judgement(artifact: Artifact, ending: Ending, cause: str, rules: Rules) -> Judgement:
    failed = ending in (Ending.CRASHED, Ending.TIMED_OUT)
    forfeited = failed and rules.crash_is_wrong
    return replace(
        judged(artifact, correct=not forfeited and (ending is Ending.ACCEPTED) == artifact.valid),
        flags=(ending.value,) if failed else (),
        counters={MISSED_BY_FAILING: 1} if forfeited and not artifact.valid else {},
        detail=f"The program {cause}.",
    )
