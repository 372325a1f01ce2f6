"""Prepares atlases and scores submissions on this machine, as a worker would."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple, Self

from leaderboard import cli
from leaderboard.cli.terminal import progress_bar
from scoring.atlas.contents import Contents
from scoring.atlas.options import ReadOptions
from scoring.core.cases import Judgements
from scoring.core.limits import Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child, share_imports
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation, ScoreTask, submission_budget, usable_cores
from scoring.inputs import Source, name_of
from scoring.sandbox.packages import pack
from scoring.sandbox.probes import isolation_problem, no_sandbox


class Scored(NamedTuple):
    judgements: Judgements
    evaluation: Evaluation
    warnings: list[str]


class LocalRunner:
    """Atlases and judgements stay in memory. An archive's files last until the `with` block ends."""

    def __init__(
        self,
        limits: Limits,
        *,
        track: str = "",
        rules: Mapping[str, str] | None = None,
        jobs: int | None = None,
        require_sandbox: bool = True,
    ) -> None:
        self.limits, self.rules = limits, dict(rules or {})
        self._track, self._jobs, self._require_sandbox = track, jobs or usable_cores(), require_sandbox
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
    ) -> Contents:
        task = PrepareInMemoryTask(
            path=path,
            name=name_of(path),
            scratch=Path(mkdtemp(dir=self._scratch)),
            limits=self.limits,
            options=options,
            rules=dict(rules or {}),
            audit=audit,
        )
        with progress_bar(f"{'Auditing' if audit else 'Reading'} {task.name}"):
            return in_child(task)

    def score(
        self,
        atlas: Contents,
        path: Path,
        options: dict[str, str] | None = None,
        made_for: Contents | None = None,
    ) -> Scored:
        task, warnings = self.task(atlas, path, options, made_for)
        with progress_bar(f"Scoring {task.name}", atlas.outline.cases) as progress:
            evaluation = in_child(task, progress)
        assert evaluation.judgements is not None
        warnings = list(filter(None, [evaluation.report.warning, *warnings]))
        return Scored(evaluation.judgements, evaluation, warnings)

    def task(
        self,
        atlas: Contents,
        path: Path,
        options: dict[str, str] | None = None,
        made_for: Contents | None = None,
    ) -> tuple[ScoreTask, list[str]]:
        """With warnings. Raises NoSandboxError before anything of a program is fetched, built or run."""
        name, kind, options = name_of(path), get_kind(atlas.outline.kind), options or {}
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
            pack=atlas,
            made_for=made_for,
            limits=self.limits,
            track=self._track,
            options=options,
            rules=self.rules,
            isolated=problem is None,
            jobs=self._jobs,
            local=True,
        )
        return task, list(filter(None, warnings))
