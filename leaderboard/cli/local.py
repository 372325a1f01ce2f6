"""Prepares atlases and scores submissions on this machine, as a worker would."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple, Self

from leaderboard import cli
from scoring.atlas.contents import Contents
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline
from scoring.core.cases import Case, Judgements
from scoring.core.display import printable
from scoring.core.limits import Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child, share_imports
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation, Progress, ScoreTask, submission_budget, usable_cores
from scoring.inputs import Source, name_of
from scoring.sandbox.packages import pack
from scoring.sandbox.probes import isolation_problem, no_sandbox


class Prepared(NamedTuple):
    pack: Contents
    outline: Outline


class Scored(NamedTuple):
    judgements: Judgements
    evaluation: Evaluation
    warnings: list[str]


class LocalRunner:
    """Atlases and judgements stay in memory. An archive's files last until the `with` block ends."""

    def __init__(self, limits: Limits, jobs: int | None = None, *, require_sandbox: bool = True) -> None:
        self.limits, self._jobs = limits, jobs or usable_cores()
        self._require_sandbox = require_sandbox
        if cli.is_own_process:
            share_imports()
        self._stack = ExitStack()
        self._scratch = self._stack.enter_context(scratch_folder())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def prepare(
        self,
        path: Path,
        options: ReadOptions,
        *,
        rules: Mapping[str, str] | None = None,
        audit: bool = False,
    ) -> Prepared:
        task = PrepareInMemoryTask(
            path=path,
            name=name_of(path),
            scratch=Path(mkdtemp(dir=self._scratch)),
            limits=self.limits,
            options=options,
            rules=dict(rules or {}),
            audit=audit,
        )
        with _progress(f"{'Auditing' if audit else 'Reading'} {task.name}"):
            atlas = in_child(task)
        return Prepared(atlas, atlas.outline)

    def score(
        self,
        atlas: Prepared,
        path: Path,
        *,
        made_for: Prepared | None = None,
        track: str = "",
        options: Mapping[str, str] | None = None,
        rules: Mapping[str, str] | None = None,
    ) -> Scored:
        task, warnings = self.task(atlas, path, made_for, track, options, rules)
        with _progress(f"Scoring {task.name}", atlas.outline.cases) as progress:
            evaluation = in_child(task, progress)
        assert evaluation.judgements is not None
        warnings = list(filter(None, [evaluation.report.warning, *warnings]))
        return Scored(evaluation.judgements, evaluation, warnings)

    def judge(
        self,
        atlas: Prepared,
        path: Path,
        cases: Sequence[Case],
        *,
        made_for: Prepared | None = None,
        track: str = "",
        options: Mapping[str, str] | None = None,
        rules: Mapping[str, str] | None = None,
    ) -> Judgements:
        task, warnings = self.task(atlas, path, made_for, track, options, rules)
        with task.load() as submission:
            judgements = submission.judge(cases)
        warn(filter(None, [submission.info.warning, *warnings]))
        return judgements

    def task(
        self,
        atlas: Prepared,
        path: Path,
        made_for: Prepared | None,
        track: str,
        options: Mapping[str, str] | None,
        rules: Mapping[str, str] | None,
    ) -> tuple[ScoreTask, list[str]]:
        """With warnings. Raises NoSandboxError before anything of a program is fetched, built or run."""
        name, kind, options = name_of(path), get_kind(atlas.outline.kind), dict(options or {})
        problem, warnings = None, []
        if kind.runs_programs:
            source = Source(path, name, submission_budget(self.limits), self._scratch)
            if (problem := isolation_problem()) and not kind.is_program(source, options):
                problem = None
            if problem and self._require_sandbox:
                raise no_sandbox(problem)
            made = pack(source, options.get("command", ""), to_send=False)
            path, name = made.path, made.name
            warnings = [made.omissions, f"The program was not isolated: {problem}." if problem else ""]
        task = ScoreTask(
            path=path,
            name=name,
            pack=atlas.pack,
            made_for=made_for.pack if made_for else None,
            limits=self.limits,
            track=track,
            options=options,
            rules=dict(rules or {}),
            isolated=problem is None,
            jobs=self._jobs,
            local=True,
        )
        return task, list(filter(None, warnings))


def warn(warnings: Iterable[str]) -> None:
    """Call it when the work is done, so that a refusal is the one message on standard error."""
    for warning in warnings:
        print(printable(warning), file=sys.stderr)


@contextmanager
def _progress(title: str, cases: int | None = None) -> Iterator[Progress]:
    """A transient progress bar. Rich's own terminal check is not used, since FORCE_COLOR fools it."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed:,} of {task.total:,} cases"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        # It pulses until the first case is counted, since a build or a large file can take a while.
        task = bar.add_task(printable(title), total=None)
        yield lambda done: bar.update(task, completed=done, total=cases)
