"""Prepares atlases and scores submissions on this machine, as a worker would."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple, TypeVar

from scoring.atlas.contents import Contents
from scoring.atlas.options import ReadOptions
from scoring.core.cases import Judgements
from scoring.core.errors import InputError, ServerError
from scoring.core.limits import MOST_MEMORY_MB, MOST_SECONDS, Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import Task, in_child
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation, Progress, ScoreTask, submission_budget, usable_cores
from scoring.inputs import Source, name_of
from scoring.sandbox.packages import pack
from scoring.sandbox.probes import isolation_problem, no_sandbox

_Answer = TypeVar("_Answer")
_SECONDS_WITHOUT_BAR = 0.3


class Scored(NamedTuple):
    judgements: Judgements
    evaluation: Evaluation
    warnings: list[str]


def local_limits(timeout: float | None, memory: int | None) -> Limits:
    if timeout is not None and not 0 < timeout <= MOST_SECONDS:
        raise InputError(f"--timeout must be a number of seconds above 0, and {MOST_SECONDS:,} at most.")
    if memory is not None and not 0 < memory <= MOST_MEMORY_MB:
        raise InputError(f"--memory must be a number of MB from 1 to {MOST_MEMORY_MB:,}.")
    return Limits.from_environment().but(program_seconds=timeout, program_memory_mb=memory)


@dataclass(frozen=True)
class LocalRunner:
    """Atlases and judgements stay in memory."""

    limits: Limits
    track: str
    rules: Mapping[str, str]
    jobs: int | None
    require_sandbox: bool
    progress_bar: Callable[[str, int | None], AbstractContextManager[Progress]] | None = None
    scratch: Path | None = None
    """Where a packed atlas's files stay while it is used. With none, they are read into memory."""
    isolation_problem: Callable[[], str | None] | None = None
    """A probe that remembers its result. It is first called while the atlas is being read."""

    def prepare(self, path: Path, options: ReadOptions, *, audit: bool = False) -> Contents:
        task = PrepareInMemoryTask(
            path=path,
            name=name_of(path),
            scratch=self.scratch and Path(mkdtemp(dir=self.scratch)),
            limits=self.limits,
            options=options,
            rules=dict(self.rules),
            audit=audit,
        )
        return self._in_child(task, f"{'Auditing' if audit else 'Reading'} {task.name}")

    def score(
        self,
        atlas: Contents,
        path: Path,
        options: dict[str, str] | None = None,
        made_for: Contents | None = None,
    ) -> Scored:
        with self.task(atlas, path, options, made_for) as (task, warnings):
            evaluation = self._in_child(task, f"Scoring {task.name}", atlas.outline.cases)
        assert evaluation.judgements is not None
        warnings = list(filter(None, [evaluation.report.warning, *warnings]))
        return Scored(evaluation.judgements, evaluation, warnings)

    @contextmanager
    def task(
        self,
        atlas: Contents,
        path: Path,
        options: dict[str, str] | None = None,
        made_for: Contents | None = None,
    ) -> Iterator[tuple[ScoreTask, list[str]]]:
        """With warnings. Raises NoSandboxError before anything of a program is fetched, built or run."""
        name, kind, options = name_of(path), get_kind(atlas.outline.kind), options or {}
        problem, warnings = None, []
        with scratch_folder() if kind.runs_programs else nullcontext() as scratch:
            if scratch:
                source = Source(path, name, submission_budget(self.limits), scratch)
                if (problem := (self.isolation_problem or isolation_problem)()) and not kind.is_program(
                    source, options
                ):
                    problem = None
                if problem and self.require_sandbox:
                    raise no_sandbox(problem)
                made = pack(source, options.get("command", ""), to_send=False)
                path, name = made.path, made.name
                warnings = [made.omissions, f"The program was not isolated: {problem}." if problem else ""]
            task = ScoreTask(
                path=path,
                name=name,
                pack=atlas,
                made_for=made_for,
                limits=atlas.outline.limits_in_force(self.limits),
                track=self.track,
                options=options,
                rules=dict(self.rules),
                isolated=problem is None,
                jobs=self.jobs or usable_cores(),
                local=True,
            )
            yield task, list(filter(None, warnings))

    def _in_child(self, task: Task[_Answer], title: str, cases: int | None = None) -> _Answer:
        """The bar starts late: a quick task does not wait for it, and its thread must follow the fork."""
        if not (progress_bar := self.progress_bar):
            return in_child(task, on_kind=self._get_ready)
        due, counted = time.monotonic() + _SECONDS_WITHOUT_BAR, deque[int](maxlen=1)
        with ExitStack() as stack:
            bar = cache(lambda: stack.enter_context(progress_bar(title, cases)))

            def redraw() -> bool:
                if time.monotonic() > due:
                    show = bar()
                    if counted:
                        show(counted[0])
                return True

            return in_child(task, counted.append, redraw, self._get_ready)

    def _get_ready(self, kind: str) -> None:
        """Does what scoring will need on another core. The child reports a kind that cannot be loaded."""
        with suppress(InputError, ServerError):
            if get_kind(kind).runs_programs and self.isolation_problem:
                self.isolation_problem()
