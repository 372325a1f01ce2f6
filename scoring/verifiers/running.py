"""Runs a loaded program on inputs, and returns what it did. Nothing here compares that with a label."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self, TypeVar

from scoring.atlas.cases import Case
from scoring.errors import InputError
from scoring.kind import Context
from scoring.limits import KB
from scoring.sandbox import Command, Execution, Program, Sandbox
from scoring.sandbox.backend import write_case
from scoring.verifiers.artifacts import FIXTURES, Artifact
from scoring.verifiers.programs.loading import Verifier
from scoring.verifiers.rules import Ending, Rules
from scoring.verifiers.self_reported import Record

_Result = TypeVar("_Result")


class Input(NamedTuple):
    """All that a program gets of one case."""

    name: str
    content: bytes | Mapping[str, bytes]
    """A file's bytes, or a folder's files by name."""
    facts: Mapping[str, str | None] = MappingProxyType({"family": None})

    @classmethod
    def of(cls, case: Case, context: Context) -> Self:
        artifact, atlas = Artifact.of(case), context.atlas
        # A file case may be stored with its expected output, which stays in the atlas.
        content = atlas.files(case) if artifact.suffix is None else atlas.read(case, artifact.name)
        return cls(artifact.name, content, artifact.facts(context.track))


class Answer(NamedTuple):
    """What a verifier made of one input."""

    verdict: Ending
    """Accepted, rejected, crashed or timed out, under the atlas's rules."""
    message: str
    """How the program ended, and then the start of what it printed on either stream."""
    output: bytes
    """All of its standard output."""


def run_verifier(verifier: Verifier | Record, inputs: Iterable[Input], context: Context) -> list[Answer]:
    """Runs a verifier on inputs that need not be cases. It is loaded once, and each call has fresh sandboxes.

    with task.load() as loaded:
        answers = run_verifier(loaded.value, [Input("case.toml", b"a = 1")], loaded.context)
    """
    if isinstance(verifier, Record):
        raise InputError("A self-reported record is not a program, so it cannot be run.")
    rules = Rules.read(context.rules)

    def answer(_: int, execution: Execution) -> Answer:
        ending, cause = rules.ending(verifier.program, execution)
        said = execution.excerpt(context.limits.output_kept_kb * KB)
        return Answer(ending, f"The program {cause}.\n{said}".strip(), execution.stdout)

    return run_program(verifier.program, inputs, context, answer)


def run_program(
    program: Program,
    inputs: Iterable[Input],
    context: Context,
    convert: Callable[[int, Execution], _Result],
    *,
    stdin: int | None = None,
) -> list[_Result]:
    """One result for each input, in order. Up to `context.jobs` fresh sandboxes share the inputs.

    Outputs can be large, so `convert` reduces each execution to what is needed of it. It gets the input's
    index too, is called by one thread at a time, and stops the run if it raises. `stdin` is a descriptor that
    a program which takes a path gets as its standard input.
    """
    waiting, fixtures = enumerate(inputs), _fixtures(context)
    results: dict[int, _Result] = {}
    lock, stop = threading.Lock(), threading.Event()
    blanks = {"anchor": None, "fixtures": None} if isinstance(program, Command) else {}

    def take() -> tuple[int, Input] | None:
        with lock:
            return None if stop.is_set() else next(waiting, None)

    def work() -> None:
        try:
            with Sandbox(
                program, context.limits, isolated=context.isolated, fixtures=fixtures, stdin=stdin
            ) as sandbox:
                while taken := take():
                    index, (name, content, facts) = taken
                    execution = sandbox.run(name, content, {**blanks, **facts})
                    with lock:
                        results[index] = convert(index, execution)
        finally:
            stop.set()

    with ThreadPoolExecutor(context.jobs) as pool:
        try:
            for thread in [pool.submit(work) for _ in range(context.jobs)]:
                thread.result()
        finally:
            stop.set()
    return [results[index] for index in range(len(results))]


def _fixtures(context: Context) -> Path | None:
    """The folder of the atlas's shared files, which is written when it is first needed."""
    if FIXTURES not in context.atlas.outline.features:
        return None
    if not (folder := context.scratch / "fixtures").exists():
        write_case(context.scratch, folder.name, context.atlas.shared_files())
    return folder
