"""Prepares atlases and scores submissions on this machine, as a worker would."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

from leaderboard import cli
from scoring.atlas.outline import Outline
from scoring.atlas.split import MOST_PRIVATE, Split
from scoring.core.cases import Case, Judgement
from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.core.limits import MOST_MEMORY_MB, MOST_SECONDS, Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child, share_imports
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation, Progress, ScoreTask, submission_budget, usable_cores
from scoring.inputs import Source, decode, name_of, read_file
from scoring.sandbox.packages import pack
from scoring.sandbox.probes import isolation_problem, no_sandbox


class Prepared(NamedTuple):
    pack: Path
    outline: Outline


class Scored(NamedTuple):
    results: Path
    evaluation: Evaluation
    warnings: list[str]


@dataclass(frozen=True)
class Selection:
    """Which of an atlas's files are read, and as what."""

    kind: str = ""
    root: str = ""
    only: str = ""
    recipe: str = ""
    """A built-in recipe's name, or the text of a recipe. `read_recipe` makes it from a flag."""

    def as_fields(self) -> dict[str, Any]:
        on_disk = os.path.isfile(self.only)  # noqa: PTH113 (Path's raises on a long name)
        only = {"only_file": Path(self.only)} if on_disk else {"only": self.only}
        return {"kind": self.kind, "root": self.root, "recipe": self.recipe, **only}


class LocalRunner:
    """The packs and results that it writes last until the `with` block ends."""

    def __init__(self, limits: Limits, jobs: int | None = None, *, require_sandbox: bool = True) -> None:
        self.limits, self._jobs = limits, jobs or usable_cores()
        self._require_sandbox = require_sandbox
        if cli.is_own_process:
            share_imports()
        self._stack, self._numbers = ExitStack(), count()
        self._scratch = self._stack.enter_context(scratch_folder())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def prepare(
        self,
        path: Path,
        selection: Selection | None = None,
        split: Split | None = None,
        *,
        rules: Mapping[str, str] | None = None,
        audit: bool = False,
    ) -> Prepared:
        task = PrepareTask(
            path=path,
            name=name_of(path),
            pack=self._new_path(),
            limits=self.limits,
            split=split or Split(),
            rules=dict(rules or {}),
            audit=audit,
            **(selection or Selection()).as_fields(),
        )
        with _progress(f"{'Auditing' if audit else 'Reading'} {task.name}"):
            return Prepared(task.pack, in_child(task))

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
        return Scored(task.results, evaluation, list(filter(None, [evaluation.report.warning, *warnings])))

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
    ) -> list[Judgement]:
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
            results=self._new_path(),
            limits=self.limits,
            track=track,
            options=options,
            rules=dict(rules or {}),
            isolated=problem is None,
            jobs=self._jobs,
            local=True,
        )
        return task, list(filter(None, warnings))

    def _new_path(self) -> Path:
        return self._scratch / str(next(self._numbers))


def read_limits(timeout: float | None, memory: int | None) -> Limits:
    if timeout is not None and not 0 < timeout <= MOST_SECONDS:
        raise InputError(f"--timeout must be a number of seconds above 0, and {MOST_SECONDS:,} at most.")
    if memory is not None and not 0 < memory <= MOST_MEMORY_MB:
        raise InputError(f"--memory must be a number of MB from 1 to {MOST_MEMORY_MB:,}.")
    return Limits.from_environment().but(program_seconds=timeout, program_memory_mb=memory)


def read_recipe(given: str) -> str:
    """The text of the file that `--recipe` names. Anything else is taken as a built-in recipe's name."""
    if not os.path.isfile(given):  # noqa: PTH113 (Path's raises on a long name)
        return given
    if "=" not in (text := decode(read_file(Path(given)), given)):
        raise InputError(f'{given} is not a recipe, which has lines such as files = "{{label}}/*.txt".')
    return text


def read_split(share: float, seed: str, listing: Path | None) -> Split:
    if not 0 <= share <= MOST_PRIVATE:
        raise InputError(f"--private-share must be from 0 to {MOST_PRIVATE}.")
    lines = decode(read_file(listing), listing.name).split("\n") if listing else []
    return Split(ids=tuple(filter(None, map(str.strip, lines))), share=share, seed=seed)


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
