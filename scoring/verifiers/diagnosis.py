"""After judging, looks for a plain mistake in a program, and for verdicts that change from run to run.

A program chooses its own messages, and could copy a hidden case into them. So only its verdicts on public
cases decide what is checked here, and only what it says on a made-up case is read or quoted.
"""

import random
import re
import shlex
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from tempfile import TemporaryFile

from scoring.atlas.outline import EXERCISE
from scoring.core.cases import Case, Judgement, Pool
from scoring.core.display import printable
from scoring.core.errors import InputError, SetupError
from scoring.core.limits import KB
from scoring.kind import Context, Diagnosis
from scoring.sandbox import Command, Execution, Failure, Function, Program
from scoring.sandbox.connection import cannot_start_within
from scoring.sandbox.toolchains import advice_if_not_found
from scoring.verifiers.artifacts import OUTPUTS_ONLY, Artifact
from scoring.verifiers.checker import open_checker
from scoring.verifiers.judging import BY_TRUTH, EXITED, judge_execution, reads_case_from_stdin
from scoring.verifiers.programs.loading import Verifier
from scoring.verifiers.repeats import CHANGED, REPEAT_SECONDS, REPEATED_CASES, can_be_repeated, has_changed
from scoring.verifiers.rules.verdicts import Ending, Rules, VerifierCommand, was_accepted
from scoring.verifiers.running import Input, run_program
from scoring.verifiers.suites.names import EXTENSIONS_HIDDEN

_MEMORY_TRIALS = 3
_MADE_UP = b"{[ This case is made up, and should be valid in no format. <\n"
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
_BY_TRUTH_HINT = (
    "On a case that it got wrong, it returned neither True nor False. Any text or object accepts, even "
    '"invalid", and an empty one rejects. Return True or False, or a pair such as (False, "why").'
)
_EXITED_HINT = (
    "On a case that it got wrong, the function exited instead of returning, which never accepts, even with "
    "sys.exit(0). Return True or False."
)
_NO_EXTENSION_HINT = (
    "This atlas gives each case without its extension, which would tell the label, so the program must not "
    "go by one. If stray files among the cases caused that, the atlas's owner can remove them."
)
_MISSING_MODULE = re.compile(r"No module named '([\w.]{1,100})'")


def diagnose(verifier: Verifier, judgements: Sequence[Judgement], context: Context) -> Diagnosis:
    """`judgements` are the public cases'. Raises InputError for a command that evidently cannot start."""
    program, metadata, cases = verifier.program, context.atlas.metadata, context.atlas.cases()
    positions = (at for at in range(len(cases)) if metadata[at].pool is Pool.PUBLIC)
    public = dict(zip(positions, judgements, strict=True))
    answers = set(map(was_accepted, judgements))
    of_outputs = OUTPUTS_ONLY in context.atlas.outline.features
    finished = [at for at in public if can_be_repeated(public[at])]
    is_exercise = EXERCISE in context.atlas.outline.features
    if answers == {False}:
        valid = (cases[at] for at in finished if Artifact.of(cases[at]).valid)
        if not is_exercise:
            _refuse_if_short_of_memory(program, list(islice(valid, _MEMORY_TRIALS)), context)
        if isinstance(program, VerifierCommand) and (finished or not is_exercise):
            _refuse_if_it_cannot_start(program, context)
    changes = [each.evidence[CHANGED] for each in judgements if CHANGED in each.evidence]
    rest = [at for at in finished if CHANGED not in public[at].evidence]
    sample = random.SystemRandom().sample(rest, min(len(rest), max(REPEATED_CASES - len(changes), 0)))
    exited = any(EXITED in each.evidence for each in judgements if not each.correct)
    hints, varies = [_EXITED_HINT] if exited else [], any(changes)
    # The program has a score already, which it keeps if it or the checker fails this time.
    with suppress(InputError, SetupError):
        if sample and not varies:
            varies = _verdicts_vary(program, [(cases[at], public[at]) for at in sample], context)
        is_one_answer = not any(each.correct for each in judgements) if of_outputs else len(answers) == 1
        if is_one_answer and finished and not (is_exercise and reads_case_from_stdin(program)):
            suffixes = {Artifact.of(cases[at]).suffix for at in public}
            suffix = suffixes.pop() if len(suffixes) == 1 else ""
            returns = not exited and any(not judgement.flags for judgement in judgements)
            hints += _hints(verifier, suffix, context, accepts_all=True in answers, returns=returns)
    if not (hints or of_outputs) and any(
        BY_TRUTH in each.evidence for each in judgements if not each.correct
    ):
        hints = [_BY_TRUTH_HINT]
    if answers == {False} and EXTENSIONS_HIDDEN in context.atlas.outline.notes:
        hints.append(_NO_EXTENSION_HINT)
    return Diagnosis(hints, nondeterministic=varies)


def _refuse_if_short_of_memory(program: Program, valid: Sequence[Case], context: Context) -> None:
    """A runtime that is denied memory looks like a rejection, and each says so in its own way, if at all.

    So it is granted what it asks for. Then it either accepts, or is stopped for using more than the limit.
    """
    rules = Rules.read(context.rules)

    def check(_: int, execution: Execution) -> None:
        if (
            execution.failure is Failure.MEMORY_LIMIT
            or rules.ending(program, execution)[0] is Ending.ACCEPTED
        ):
            raise InputError(f"{cannot_start_within(context.limits)} It needs more to accept any case.")

    inputs = (Input.of(case, context) for case in valid)
    run_program(replace(program, reserves_freely=True), inputs, replace(context, jobs=1), check)


def _refuse_if_it_cannot_start(command: VerifierCommand, context: Context) -> None:
    """A missing module looks like a rejection."""
    execution, said = _try_out(command, Input("case", b"", {"family": None}), context)
    exited = execution.exit_code not in (None, command.accept_code) or execution.failure is Failure.NO_RETURN
    if exited and _CANNOT_START.search(said):
        said += advice_if_not_found(said)
        raise InputError(f"The program could not start. On an empty file it {execution.cause}:\n\n{said}")


def _try_out(
    program: Program, made_up: Input, context: Context, stdin: int | None = None
) -> tuple[Execution, str]:
    """With what the program said, which can be quoted since the input is no case."""
    [execution] = run_program(program, [made_up], context, lambda _, done: done, stdin=stdin)
    return execution, execution.excerpt(context.limits.output_kept_kb * KB).strip()


def _verdicts_vary(program: Program, sample: Sequence[tuple[Case, Judgement]], context: Context) -> bool:
    rules, deadline = Rules.read(context.rules), time.monotonic() + REPEAT_SECONDS

    def differs(index: int, execution: Execution) -> bool:
        case, before = sample[index]
        now = judge_execution(case, program, execution, rules, context, check)
        return has_changed(before, now, execution)

    in_time = takewhile(lambda _: time.monotonic() < deadline, sample)
    inputs = (Input.of(case, context) for case, _ in in_time)
    doubt = threading.Event()
    with open_checker(context.atlas, isolated=context.isolated, local=context.local) as check:
        changed = run_program(program, inputs, replace(context, jobs=1), differs, on_doubt=doubt.set)
    return any(changed) and not doubt.is_set()


def _hints(
    verifier: Verifier, suffix: str | None, context: Context, *, accepts_all: bool, returns: bool
) -> Iterator[str]:
    """For a program that gave every case the same answer.

    `suffix` is None if cases are folders. `returns` is whether any case ended without a crash or a timeout.
    """
    program, artifact = verifier.program, Artifact(False, suffix)
    content = {"case": _MADE_UP} if suffix is None else _MADE_UP
    with TemporaryFile(buffering=0) as stdin:
        stdin.write(_MADE_UP)
        stdin.seek(0)
        made_up = Input(artifact.name, content, artifact.facts(context.track))
        execution, said = _try_out(program, made_up, context, stdin.fileno())
        read_stdin = stdin.tell() > 0
    name = program.attribute if isinstance(program, Function) else ""

    if missing := _MISSING_MODULE.search(said):
        yield (
            f"It probably imports a module that is missing: on a made-up case it said “{missing[0]}”. "
            "Only Python's standard library is installed. Upload an archive with that module beside "
            "verifier.py, or with its wheel in wheels/."
        )
    elif read_stdin and isinstance(program, Command):
        argv = ("python3", verifier.script) if verifier.script else program.argv
        words = shlex.join(word for word in argv if "{path}" not in word)
        yield (
            "It reads standard input, which is empty because the case was given as a path. To get the case "
            f"on standard input, give a command without {{path}}, such as: {printable(words[:200])}"
        )
    elif read_stdin:
        yield f"It reads standard input, which is empty. {name} gets the case's path, and should open that."
    elif OUTPUTS_ONLY in context.atlas.outline.features and execution.returned_type == "str":
        yield f"On a made-up case {name} returned text. What it prints is compared, so print that."
    elif accepts_all and execution.returned and execution.returned_type != "bool":
        yield (
            f"On a made-up case {name} returned a value of type {execution.returned_type}, which counts as "
            'true. Even "invalid" accepts. Return True or False, or a pair such as (False, "why").'
        )
    elif not accepts_all and execution.returned_type == "NoneType":
        yield f"On a made-up case {name} returned None, which rejects. Check that it returns True to accept."
    elif reads_case_from_stdin(program):
        yield "It got each case on standard input. If it expects a file's name, add {path} to the command."
    elif execution.failure is Failure.EXCEPTION and said:
        raised = f"On a made-up case {name} raised an exception: {printable(said.splitlines()[-1][:200])}"
        no_return = (
            f"Where {name} raises no exception, check that it returns True to accept: "
            "a function with no return statement gives None, which rejects. "
        )
        yield no_return + raised if returns and not accepts_all else raised
