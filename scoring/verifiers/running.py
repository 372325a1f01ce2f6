"""Runs a loaded program on inputs, and returns what it did. Nothing here compares that with a label."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from scoring.core.cases import Case
from scoring.core.limits import KB
from scoring.kind import Context
from scoring.sandbox import Command, Execution, Program, Sandbox
from scoring.sandbox.backend import write_case
from scoring.verifiers.artifacts import FIXTURES, Artifact
from scoring.verifiers.rules.verdicts import Ending, Rules

_Item = TypeVar("_Item")
_Resource = TypeVar("_Resource")
_Result = TypeVar("_Result")
_WRITING_FIXTURES = threading.Lock()


class Input(NamedTuple):
    """All that a program gets of one case."""

    name: str
    content: bytes | Mapping[str, bytes]
    """A file's bytes, or a folder's files by name."""
    facts: Mapping[str, str | None]

    @classmethod
    def of(cls, case: Case, context: Context) -> Self:
        artifact, atlas = Artifact.of(case), context.atlas
        # A file case may be stored with its expected output, which stays in the atlas.
        content = atlas.files(case) if artifact.suffix is None else atlas.read(case, artifact.name)
        return cls(artifact.name, content, artifact.facts(context.track))


RunInput = Callable[[Input], Execution]


class Answer(NamedTuple):
    """What a verifier made of one input."""

    verdict: Ending
    """Accepted, rejected, crashed or timed out, under the atlas's rules."""
    message: str
    """How the program ended, and then the start of what it printed on either stream."""
    output: bytes
    """All of its standard output."""

    @classmethod
    def of(cls, program: Program, execution: Execution, context: Context) -> Self:
        ending, cause = Rules.read(context.rules).ending(program, execution)
        said = execution.excerpt(context.limits.output_kept_kb * KB)
        return cls(ending, f"The program {cause}.\n{said}".strip(), execution.stdout)


def run_program(
    program: Program,
    inputs: Iterable[Input],
    context: Context,
    convert: Callable[[int, Execution], _Result],
    *,
    stdin: int | None = None,
    on_doubt: Callable[[], None] | None = None,
) -> list[_Result]:
    """One result for each input, in order. Up to `context.jobs` fresh sandboxes share the inputs.

    Outputs can be large, so `convert` reduces each execution to what is needed of it. It gets the input's
    index too, is called by one thread at a time, and stops the run if it raises. `stdin` is a descriptor that
    a program which takes a path gets as its standard input. `on_doubt` is as for `Sandbox`.
    """
    lock = threading.Lock()

    def work(run: RunInput, numbered: tuple[int, Input]) -> _Result:
        execution = run(numbered[1])
        with lock:
            return convert(numbered[0], execution)

    return map_in_threads(
        work, enumerate(inputs), context.jobs, lambda: sandboxed(program, context, stdin, on_doubt)
    )


@contextmanager
def sandboxed(
    program: Program, context: Context, stdin: int | None = None, on_doubt: Callable[[], None] | None = None
) -> Iterator[RunInput]:
    """Gives a function that runs the program on one input. It belongs to the calling thread."""
    blanks = {"anchor": None, "fixtures": None} if isinstance(program, Command) else {}
    fixtures = _fixtures(context)
    with Sandbox(
        program, context.limits, isolated=context.isolated, fixtures=fixtures, stdin=stdin, on_doubt=on_doubt
    ) as sandbox:
        yield lambda given: sandbox.run(given.name, given.content, {**blanks, **given.facts})


def map_in_threads(
    work: Callable[[_Resource, _Item], _Result],
    items: Iterable[_Item],
    jobs: int,
    open_resource: Callable[[], AbstractContextManager[_Resource]],
) -> list[_Result]:
    """One result for each item, in order. Each thread opens its own resource, and an error stops them all."""
    waiting = enumerate(items)
    results: dict[int, _Result] = {}
    lock, stop = threading.Lock(), threading.Event()

    def take() -> tuple[int, _Item] | None:
        with lock:
            return None if stop.is_set() else next(waiting, None)

    def work_through() -> None:
        try:
            with open_resource() as resource:
                while taken := take():
                    results[taken[0]] = work(resource, taken[1])
        finally:
            stop.set()

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for thread in [pool.submit(work_through) for _ in range(jobs)]:
                thread.result()
        finally:
            stop.set()
    return [results[index] for index in range(len(results))]


def _fixtures(context: Context) -> Path | None:
    """The folder of the atlas's shared files, which is written when it is first needed."""
    if FIXTURES not in context.atlas.outline.features:
        return None
    with _WRITING_FIXTURES:
        if not (folder := context.scratch / "fixtures").exists():
            write_case(context.scratch, folder.name, context.atlas.shared_files())
    return folder
