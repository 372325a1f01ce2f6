"""Judges a long run in slices, which can go to different machines and need not be repeated after a fault.

The first task reads and builds the submission, and scores it in full unless the run turns out long. If it
does, that task saves the built submission and cuts the remaining cases into slices. Each slice is a task, and
a last one adds up.

A program's private cases are always left to slices of their own, which are cut once the public ones are
judged and the program is diagnosed. So nothing that it does on a private case changes its progress or hints.
"""

import random
import sys
import time
from collections.abc import Container, Sequence
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.evaluation.results import read_results, write_results
from scoring.evaluation.score import Evaluation, LoadedSubmission, Progress, ScoreTask
from scoring.inputs import Source
from scoring.kind import NOT_RUN, Context, Diagnosis, JudgesInSlices, Kind, not_run

_STARTS_IN_A_SLICE = 5
"""A slice lasts at least this many times as long as its program takes to start."""
_LONGEST = 20
"""But it lasts at most this many times its usual length."""


class SliceResult(BaseModel, frozen=True):
    """What a task gives when it has judged only some cases. Positions are indexes into the atlas."""

    judged: list[int] = []
    """In the order of the results file."""
    reused: int = 0
    progress: int = 0
    """How many of the judged cases are public."""
    remaining: list[list[int]]
    """The cases that the task did not reach, as new slices."""
    diagnosis: Diagnosis | None = None
    """Set by the task that finds every public case judged. Those that remain are private."""
    seconds: float = 0
    """What counts toward the run's time limit."""


class FinishedSlice(NamedTuple):
    positions: list[int]
    results: Path
    reused: int


class SliceTask(ScoreTask, frozen=True, extra="forbid"):
    """One step of a run. With neither `positions` nor `finished`, it is the first."""

    results: Path
    slice_seconds: float
    most_slices: int
    """How many slices it may cut."""
    saved: Path
    """The built submission, which the first task writes and the others read."""
    positions: list[int] = []
    finished: list[FinishedSlice] = []
    seconds_spent: float = 0
    """By the finished slices that share this one's time limit."""
    diagnosis: Diagnosis | None = None
    why_stopped: str = ""
    """If set, `finished` may lack private cases, which count as wrong."""

    @property
    def _is_first(self) -> bool:
        return not (self.positions or self.finished)

    def read(self, kind: Kind[Any], source: Source, context: Context) -> Any:
        if self._is_first:
            return super().read(kind, source, context)
        assert isinstance(kind, JudgesInSlices)
        return kind.restore_submission(self.saved, context)

    def __call__(self, progress: Progress | None = None) -> Evaluation | SliceResult:  # type: ignore[override]
        began = time.monotonic()
        with self.load(progress) as submission:
            return self._add_up(submission) if self.finished else self._judge(submission, began)

    def _judge(self, submission: LoadedSubmission, began: float) -> Evaluation | SliceResult:
        atlas, kind = submission.context.atlas, submission.kind
        cases = atlas.cases()
        known = {at: each for at, each in self.reusable(submission).items() if each.verdict != NOT_RUN}
        owed, reused = self.positions or _missing(known, atlas), len(known)
        wanted = owed
        if self._is_first and submission.public_first:
            wanted = [at for at in owed if atlas.metadata[at].pool is Pool.PUBLIC]
        # The first task builds, which no other repeats. It stops early, so that other workers can join in.
        pace = Pace(self, len(wanted), time.monotonic() if self._is_first else began, early=self._is_first)
        some = cases if self._is_first and len(wanted) == len(cases) else [cases[at] for at in wanted]
        if (found := submission.judge_until(some, pace.should_stop)) is None:
            some = some if wanted is owed else [cases[at] for at in owed]
            known.update(zip(owed, submission.judge(some), strict=True))
        else:
            known |= {at: found[cases[at].id] for at in wanted if cases[at].id in found}
        remaining, diagnosis = [at for at in wanted if at not in known], None
        if self._is_first:
            if len(known) == len(cases):
                return self.evaluate(submission, [known[at] for at in range(len(cases))], reused)
            assert isinstance(kind, JudgesInSlices)
            kind.save_submission(submission.value, self.saved)
            if not remaining:
                remaining, diagnosis = _missing(known, atlas), submission.diagnose(known)
        write_results(self.results, list(known.values()))
        return SliceResult(
            judged=list(known),
            reused=reused,
            progress=sum(atlas.metadata[at].pool is Pool.PUBLIC for at in known),
            remaining=self._cut(remaining, pace.cases_in_a_slice, atlas),
            diagnosis=diagnosis,
            seconds=time.monotonic() - began - (0 if self._is_first else pace.start_seconds),
        )

    def _add_up(self, submission: LoadedSubmission) -> Evaluation | SliceResult:
        known = {
            position: judgement
            for each in self.finished
            for position, judgement in zip(each.positions, read_results(each.results), strict=True)
        }
        atlas = submission.context.atlas
        if (missing := _missing(known, atlas)) and not self.why_stopped:
            write_results(self.results, [])
            private = self._cut(missing, sys.maxsize, atlas)
            return SliceResult(remaining=private, diagnosis=submission.diagnose(known))
        known |= {at: not_run(atlas.cases()[at], self.why_stopped) for at in missing}
        judgements = [known[at] for at in range(atlas.outline.cases)]
        return self.evaluate(submission, judgements, sum(e.reused for e in self.finished), self.diagnosis)

    def _cut(self, positions: list[int], size: int, atlas: Pack) -> list[list[int]]:
        # Unseeded, since in any order that a program could work out it could work out the labels.
        random.SystemRandom().shuffle(positions)
        positions.sort(key=lambda at: atlas.metadata[at].visibility or "")  # Each needs its own sandboxes.
        return cut(positions, size, self.jobs, self.most_slices)


def _missing(known: Container[int], atlas: Pack) -> list[int]:
    return [at for at in range(atlas.outline.cases) if at not in known]


class Pace:
    """Estimates how long a task's cases will take, from those that it has judged."""

    def __init__(self, task: SliceTask, cases: int, began: float, *, early: bool) -> None:
        self._task, self._cases, self._began, self._early = task, cases, began, early
        self._first_round = began
        self.start_seconds = 0.0
        self.cases_in_a_slice = sys.maxsize

    def should_stop(self, done: int) -> bool:
        """Whether the task has run for a slice's length, and would take more than twice that in all."""
        now, jobs = time.monotonic(), self._task.jobs
        if done <= jobs:
            self._first_round = now
        if done < 2 * jobs:
            return False
        per_case = max((now - self._first_round) / (done - jobs), 1e-9)
        self.start_seconds = max(self._first_round - self._began - jobs * per_case, 0)
        usual = self._task.slice_seconds
        length = min(max(usual, _STARTS_IN_A_SLICE * self.start_seconds), _LONGEST * usual)
        self.cases_in_a_slice = ceil(length / per_case)
        elapsed, left = now - self._began, self._cases - done
        least = length / _STARTS_IN_A_SLICE if self._early else length
        return left >= jobs and elapsed >= least and elapsed + left * per_case > 2 * length


def cut(positions: Sequence[int], size: int, jobs: int, most: int) -> list[list[int]]:
    """At most `most` slices, of about `size` cases. The last are smaller, so that workers finish together."""
    slices: list[list[int]] = []
    start = 0
    while (left := len(positions) - start) > 0:
        wanted = max(min(size, left / 6), size / 4, left / (most - len(slices)))
        end = start + jobs * ceil(wanted / jobs)
        slices.append(list(positions[start:end]))
        start = end
    return slices
