"""Scoring a submission: as one run, or in slices that the run cuts and later adds up."""

from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.queueing.models import LostClaimError
from leaderboard.services import slices, submissions
from leaderboard.storage.files import LostFileError
from leaderboard.submissions.models import Run, Slice, Worker, platform_key
from leaderboard.submissions.queue import ORDER
from leaderboard.worker.capacity import Capacity
from leaderboard.worker.metrics import WAIT, JobOutcome, observe
from leaderboard.worker.work import Work
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.languages import LANGUAGES
from scoring.core.limits import MOST_SECONDS
from scoring.evaluation.child import in_child
from scoring.evaluation.registry import scorer_version
from scoring.evaluation.score import EarlierRun, Evaluation, usable_cores
from scoring.evaluation.slices import FinishedSlice, SliceResult, SliceTask

_MOST_SLICES = 64
"""Of one run, waiting at once. A slice that holds too many cases is cut again when its turn comes."""
_Step = TypeVar("_Step", Run, Slice)


class _Scoring(Work[_Step]):
    """What a run and its slices share."""

    priority = 1

    @property
    @abstractmethod
    def run(self) -> Run: ...

    @property
    def ids(self) -> dict[str, int]:
        return {"run": self.run.pk, "submission": self.run.submission_id}

    @property
    def turn(self) -> tuple[Any, ...]:
        """The next run or the next slice, whichever has waited longer."""
        return self.run.rescoring, self.run.not_before

    def measure(self, outcome: JobOutcome, seconds: float) -> None:
        observe(outcome, seconds)

    def _task(self, scratch: Path, **step: Any) -> SliceTask:
        run, submission = self.run, self.run.submission
        return SliceTask(
            name=submission.file_name,
            pack=self.fetch(run.version.pack),
            results=scratch / "results",
            track=run.track if submission.track_given else "",
            rules=run.version.rules,
            options=submission.options,
            isolated=self.capacity.isolating,
            jobs=usable_cores(),
            revision=run.version.revision,
            slice_seconds=settings.SLICE_SECONDS,
            **step,
        )

    def _later_task(self, scratch: Path, every: list[Slice], **step: Any) -> SliceTask:
        """One that takes the built submission from the first slice."""
        if not (program := next((each.program for each in every if each.program), None)):
            raise LostClaimError
        saved, most = self.fetch(program), max(_MOST_SLICES - sum(each.unfinished for each in every), 1)
        return self._task(scratch, path=saved, saved=saved, most_slices=most, **step)


class RunWork(_Scoring[Run]):
    """A whole run, or for a long one its start, and again its adding up."""

    model = Run

    def __init__(self, job: Run, capacity: Capacity) -> None:
        super().__init__(job, capacity)
        self._waited = timezone.now() - job.created_at

    @property
    def run(self) -> Run:
        return self.job

    @classmethod
    def claimable(cls, capacity: Capacity) -> QuerySet[Run]:
        """Without a sandbox it runs only trusted programs."""
        busy_lanes = Run.objects.filter(status=Run.WORKING).exclude(lane="").values("lane")
        platforms = ["", platform_key(capacity.platform, isolating=capacity.isolating)]
        runs = Run.due().filter(version__in=capacity.scorable_versions, slice_platform__in=platforms)
        runs = runs.filter(Q(status=Run.WORKING) | ~Q(lane__in=busy_lanes))
        if not _takes_programs(capacity):
            runs = runs.filter(lane="")
        elif not capacity.isolating:
            runs = runs.filter(Q(lane="") | Q(submission__trusted=True))
        for extension in _left_to_others(capacity):
            runs = runs.exclude(submission__file_name__iendswith=extension)
        if not _takes_rescoring(capacity):
            runs = runs.filter(rescoring=False)
        return runs.order_by(*ORDER)

    def claim(self) -> bool:
        # Another worker may just have started a run in the same lane.
        with suppress(IntegrityError), transaction.atomic():
            return self.job.claim(worker=self.capacity.worker)
        return False

    def do(self, scratch: Path) -> JobOutcome:
        run = self.job
        if not run.is_sliced:
            conditions = _conditions(run)
            task = self._first_task(scratch, conditions)
        elif failed := run.slices.filter(status=Slice.Status.FAILED).first():
            cause = {"message": failed.message, "fault": failed.fault, "tries": failed.tries}
            self.record(lambda: run.end(Run.Status.FAILED, **cause))
            return JobOutcome.FAULT
        else:
            # An organiser may change the limits while a run is sliced, and all its cases must have the same.
            conditions, task = run.conditions, self._adding_up(scratch)
        with self.refusable():
            result = in_child(task, self.lease.progress, self.wanted)
        if isinstance(result, Evaluation):
            self.record(lambda: submissions.finish(run, result, task.results, conditions))
            return JobOutcome.DONE
        key = platform_key(self.capacity.find_platform(), isolating=self.capacity.isolating)
        self.record(lambda: slices.split_run(run, result, task.results, task.saved, conditions, key))
        return JobOutcome.SLICED

    def refuse(self, error: InputError) -> None:
        run = self.job
        submissions.refuse(run, error, run.cases_done if run.is_sliced else self.lease.cases_done or 0)

    def measure(self, outcome: JobOutcome, seconds: float) -> None:
        super().measure(outcome, seconds)
        if self.job.token == 1 and not self.job.rescoring and outcome is not JobOutcome.ABANDONED:
            observe(WAIT, self._waited.total_seconds())

    def _first_task(self, scratch: Path, conditions: dict[str, Any]) -> SliceTask:
        run, submission = self.job, self.job.submission
        on_other_version = submission.made_for_id != run.version_id
        return self._task(
            scratch,
            path=self.fetch(submission.file),
            made_for=self.fetch(submission.made_for.pack) if on_other_version else None,
            earlier=self._earlier(conditions) if on_other_version or run.rescoring else None,
            saved=scratch / "saved",
            most_slices=_MOST_SLICES,
            limits=conditions["limits"],
        )

    def _adding_up(self, scratch: Path) -> SliceTask:
        every = list(self.job.slices.all())
        return self._later_task(
            scratch,
            every,
            limits=self.job.conditions["limits"],
            finished=[
                FinishedSlice(e.positions, self.fetch(e.results), e.reused) for e in every if e.results
            ],
            diagnosis=next((each.diagnosis for each in every if each.diagnosis), None),
            why_stopped=next((each.message for each in every if each.message), ""),
        )

    def _earlier(self, conditions: dict[str, Any]) -> EarlierRun | None:
        """A draft's run will not do, since the draft may be discarded while it is being read."""
        run, isolating = self.job, self.capacity.isolating
        if run.version.reuses_nothing:
            return None
        runs = run.submission.runs.filter(
            status=Run.Status.SCORED,
            track=run.track,
            version__went_live_at__isnull=False,
            version__revision=run.version.revision,
        )
        if rescore := run.version.atlas.versions.filter(reuses_nothing=True).order_by("created_at").last():
            runs = runs.filter(finished_at__gt=rescore.created_at)
        for earlier in runs.select_related("version").order_by("-finished_at"):
            # With other tracks on offer, one that the file states may now apply.
            alike = earlier.version.outline.tracks == run.version.outline.tracks or run.submission.track_given
            if alike and earlier.conditions == conditions and earlier.isolated in (None, isolating):
                # They only save time, so their loss must not stand in the way of a score.
                with suppress(LostFileError):
                    return EarlierRun(self.fetch(earlier.version.pack), self.fetch(earlier.results))
        return None


class SliceWork(_Scoring[Slice]):
    model = Slice

    @property
    def run(self) -> Run:
        return self.job.run

    @classmethod
    def claimable(cls, capacity: Capacity) -> QuerySet[Slice]:
        """Sliced runs take turns: the one that was served longest ago comes first."""
        if not _takes_programs(capacity):
            return Slice.objects.none()
        key = platform_key(capacity.platform, isolating=capacity.isolating)
        due = Slice.due().filter(run__slice_platform=key, run__version__in=capacity.scorable_versions)
        if not _takes_rescoring(capacity):
            due = due.filter(run__rescoring=False)
        return due.select_related("run").order_by("run__rescoring", "run__not_before", "id")

    def claim(self) -> bool:
        if claimed := self.job.claim(worker=self.capacity.worker):
            Run.objects.filter(pk=self.job.run_id).update(not_before=timezone.now())
        return claimed

    def do(self, scratch: Path) -> JobOutcome:
        part, limits = self.job, self.run.conditions["limits"]
        every = list(self.run.slices.defer("positions"))
        if part.private:
            public_seconds = sum(each.seconds for each in every if not each.private)
            limits = limits | {"run_seconds": _private_seconds(self.run, public_seconds)}
        spent = sum(each.seconds for each in every if each.private == part.private)
        task = self._later_task(scratch, every, limits=limits, seconds_spent=spent, positions=part.positions)
        with self.refusable():
            result = in_child(task, wanted=self.wanted)
        assert isinstance(result, SliceResult)
        self.record(lambda: slices.finish_slice(part, result, task.results))
        return JobOutcome.SLICED

    def refuse(self, error: InputError) -> None:
        slices.refuse_slice(self.job, error)


def _runs_in_hand(capacity: Capacity) -> list[Run]:
    return [
        job.run if isinstance(job, Slice) else job for job in capacity.jobs if isinstance(job, Run | Slice)
    ]


def _takes_programs(capacity: Capacity) -> bool:
    running = sum(run.runs_a_program for run in _runs_in_hand(capacity))
    return running < capacity.slots and not capacity.leaves_programs


def _left_to_others(capacity: Capacity) -> list[str]:
    """The extensions of the languages that another worker has, and this one lacks."""
    others = Worker.objects.ready().exclude(name=capacity.worker).platforms()
    theirs = [each for each in LANGUAGES if each.build and each.versions(others)]
    return [ending for each in theirs if not each.versions([capacity.platform]) for ending in each.extensions]


def _takes_rescoring(capacity: Capacity) -> bool:
    """Rescoring leaves one slot free for new submissions, where there is more than one."""
    return sum(run.rescoring for run in _runs_in_hand(capacity)) < max(1, capacity.slots - 1)


def _conditions(run: Run) -> dict[str, Any]:
    atlas = run.version.atlas
    return {
        "scorer": scorer_version(atlas.kind_name),
        "limits": run.version.outline.limits_in_force(atlas.limits).model_dump(),
        "rules": run.version.rules_in_force,
    }


def _private_seconds(run: Run, public_seconds: float) -> float:
    """The private cases' own time limit. However many they are, a program may go at half its public pace."""
    outline = run.version.outline
    at_half_pace = 2 * public_seconds * outline.of(Pool.PRIVATE).cases / outline.of(Pool.PUBLIC).cases
    return float(min(max(run.conditions["limits"]["run_seconds"], at_half_pace), MOST_SECONDS))
