"""Keeps a claim alive for as long as the work on it goes on."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import Error, connection

from leaderboard.atlases.models import AtlasVersion
from leaderboard.challenges.models import Trial
from leaderboard.challenges.trials import trial_task
from leaderboard.jobs.models import Job, LostClaimError
from leaderboard.services import slices, submissions, versions
from leaderboard.storage.files import LostFileError, StorageError, full_disk, local_copy, storage_problem
from leaderboard.storage.outages import is_outage, lost_database
from leaderboard.submissions.models import Run, Slice
from leaderboard.worker.metrics import JobOutcome
from scoring.core.cases import Pool
from scoring.core.errors import InputError, RecipeChoiceError
from scoring.core.limits import MOST_SECONDS
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child
from scoring.evaluation.registry import scorer_version
from scoring.evaluation.score import EarlierRun, Evaluation, usable_cores
from scoring.evaluation.slices import FinishedSlice, SliceTask

_PROGRESS_SECONDS = 0.5
logger = logging.getLogger(__name__)


class Lease:
    """Runs in its own thread, so that slow work cannot let the lease lapse or delay a shutdown."""

    def __init__(self, job: Job, stopping: threading.Event) -> None:
        self.held = True
        self._job, self._stopping = job, stopping
        self.cases_done: int | None = None
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="lease")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def progress(self, cases_done: int) -> None:
        self.cases_done = cases_done

    def _keep(self) -> None:
        renewed, reported = time.monotonic(), None
        while self.held and not self._over.wait(_PROGRESS_SECONDS):
            done = self.cases_done
            try:
                if self._stopping.is_set():
                    self._job.requeue()
                    self.held = False
                elif done != reported or time.monotonic() - renewed >= settings.LEASE_SECONDS / 3:
                    self.held = self._job.renew() if done is None else self._job.renew(cases_done=done)
                    renewed, reported = time.monotonic(), done
            except Error as error:
                logger.warning("A lease could not be renewed: %s", error)
                connection.close()
        connection.close()


AnyJob = AtlasVersion | Run | Slice | Trial
T = TypeVar("T")
_PAUSE_SECONDS = 0.5
_MOST_SLICES = 64
"""Of one run, waiting at once. A slice that holds too many cases is cut again when its turn comes."""


def _check_disk() -> None:
    """On a full disk, a sound file can fail to unpack or build."""
    if problem := full_disk():
        raise StorageError(problem)


def _private_seconds(run: Run, public_seconds: float) -> float:
    """The private cases' own time limit. However many they are, a program may go at half its public pace."""
    outline = run.version.outline
    at_half_pace = 2 * public_seconds * outline.of(Pool.PRIVATE).cases / outline.of(Pool.PUBLIC).cases
    return float(min(max(run.conditions["limits"]["run_seconds"], at_half_pace), MOST_SECONDS))


class JobRunner:
    def __init__(
        self,
        job: AnyJob,
        stopping: threading.Event,
        *,
        isolating: bool,
        find_platform_key: Callable[[bool], str],
    ) -> None:
        self._job, self._stopping, self._isolating = job, stopping, isolating
        self._find_platform_key = find_platform_key
        self._lease = Lease(job, stopping)
        self._held = ExitStack()
        self.storage_problem = ""
        """The storage error that ended the job, if one did."""

    def run(self) -> JobOutcome:
        """Only a fault that is this job's own counts toward its limit of tries. An outage does not."""
        # Held to the end, since finding out that the storage hangs takes longer than a lease.
        with self._lease:
            return self._try(self._job)

    def _try(self, job: AnyJob) -> JobOutcome:
        try:
            with self._held, scratch_folder() as scratch:
                if isinstance(job, Run):
                    return self._score(job, None, scratch)
                if isinstance(job, Slice):
                    return self._score(job.run, job, scratch)
                if isinstance(job, Trial):
                    return self._run_trial(job, scratch)
                return self._prepare(job, Path(scratch, "pack"))
        except (InterruptedError, LostClaimError):
            self._settle(job.requeue)
            return JobOutcome.INTERRUPTED
        except Exception as error:
            # Whatever else went wrong is our fault, and must neither blame the submission nor end the worker.
            logger.exception("Could not finish job %s.", job.pk)
            fault = traceback.format_exc(limit=-5).replace("\0", "\\x00")
            self.storage_problem = storage_problem() or ""
            if self.storage_problem or lost_database(error):
                self._settle(lambda: job.defer(fault))
                return JobOutcome.OUTAGE
            self._settle(lambda: job.retry_or_fail(fault))
            return JobOutcome.FAULT

    def _prepare(self, version: AtlasVersion, pack: Path) -> JobOutcome:
        source = self._fetch(version.source)
        task = self._held.enter_context(versions.preparing(version, source, pack))
        try:
            outline = in_child(task, wanted=self._wanted)
            self._with_retries(lambda: versions.accept_version(version, outline, pack))
        except InputError as error:
            _check_disk()
            reason, recipes = str(error), error.recipes if isinstance(error, RecipeChoiceError) else []
            self._with_retries(lambda: versions.refuse_version(version, reason, recipes))
            return JobOutcome.REFUSED
        return JobOutcome.DONE

    def _run_trial(self, trial: Trial, scratch: Path) -> JobOutcome:
        task = trial_task(trial, self._fetch, scratch, isolated=self._isolating)
        try:
            response = in_child(task, wanted=self._wanted)
        except InputError as error:
            _check_disk()
            reason = str(error)
            self._with_retries(lambda: trial.end(Trial.Status.REFUSED, message=reason))
            return JobOutcome.REFUSED
        self._with_retries(lambda: trial.end(Trial.Status.DONE, **dict(response)))
        return JobOutcome.DONE

    def _score(self, run: Run, part: Slice | None, scratch: Path) -> JobOutcome:
        """Does a whole run, or one step of a sliced one: its start, one of its slices, or adding up."""
        if run.is_sliced and not part and (failed := run.slices.filter(status=Slice.Status.FAILED).first()):
            self._with_retries(lambda: run.end(Run.Status.FAILED, fault=failed.fault, tries=failed.tries))
            return JobOutcome.FAULT
        # An organiser may change the limits while a run is sliced, and all its cases must have the same.
        conditions = run.conditions if run.is_sliced else self._conditions(run)
        task = self._task(run, part, conditions, scratch)
        try:
            result = in_child(task, (lambda done: None) if part else self._lease.progress, self._wanted)
        except InputError as error:
            _check_disk()
            refusal, done = error, run.cases_done if run.is_sliced else self._lease.cases_done or 0
            self._with_retries(
                lambda: slices.refuse_slice(part, refusal) if part else submissions.refuse(run, refusal, done)
            )
            return JobOutcome.REFUSED
        if isinstance(result, Evaluation):
            self._with_retries(lambda: submissions.finish(run, result, task.results, conditions))
            return JobOutcome.DONE
        if part:
            self._with_retries(lambda: slices.finish_slice(part, result, task.results))
        else:
            key = self._find_platform_key(self._isolating)
            self._with_retries(
                lambda: slices.split_run(run, result, task.results, task.saved, conditions, key)
            )
        return JobOutcome.SLICED

    def _conditions(self, run: Run) -> dict[str, Any]:
        atlas = run.version.atlas
        return {
            "scorer": scorer_version(atlas.kind_name),
            "limits": atlas.limits.model_dump(),
            "rules": run.version.rules_in_force,
        }

    def _task(self, run: Run, part: Slice | None, conditions: dict[str, Any], scratch: Path) -> SliceTask:
        submission = run.submission
        if run.is_sliced:
            step = self._later_step(run, part)
        else:
            on_other_version = submission.made_for_id != run.version_id
            step = {
                "path": self._fetch(submission.file),
                "made_for": self._fetch(submission.made_for.pack) if on_other_version else None,
                "earlier": self._earlier(run, conditions) if on_other_version or run.rescoring else None,
                "saved": scratch / "saved",
                "most_slices": _MOST_SLICES,
                "limits": conditions["limits"],
            }
        return SliceTask(
            name=submission.file_name,
            pack=self._fetch(run.version.pack),
            results=scratch / "results",
            track=run.track if submission.track_given else "",
            rules=run.version.rules,
            options=submission.options,
            isolated=self._isolating,
            jobs=usable_cores(),
            revision=run.version.revision,
            slice_seconds=settings.SLICE_SECONDS,
            **step,
        )

    def _later_step(self, run: Run, part: Slice | None) -> dict[str, Any]:
        every = list(run.slices.defer("positions") if part else run.slices.all())
        if not (program := next((each.program for each in every if each.program), None)):
            raise LostClaimError
        saved = self._fetch(program)
        most = max(_MOST_SLICES - sum(each.unfinished for each in every), 1)
        step = {"path": saved, "saved": saved, "limits": run.conditions["limits"], "most_slices": most}
        if not part:
            kept = [each for each in every if each.results]
            return step | {
                "finished": [FinishedSlice(e.positions, self._fetch(e.results), e.reused) for e in kept],
                "diagnosis": next((each.diagnosis for each in every if each.diagnosis), None),
                "why_stopped": next((each.message for each in every if each.message), ""),
            }
        if part.private:
            seconds = _private_seconds(run, sum(each.seconds for each in every if not each.private))
            step["limits"] = run.conditions["limits"] | {"run_seconds": seconds}
        spent = sum(each.seconds for each in every if each.private == part.private)
        return step | {"seconds_spent": spent, "positions": part.positions}

    def _earlier(self, run: Run, conditions: dict[str, Any]) -> EarlierRun | None:
        """A draft's run will not do, since the draft may be discarded while it is being read."""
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
            if alike and earlier.conditions == conditions and earlier.isolated in (None, self._isolating):
                # They only save time, so their loss must not stand in the way of a score.
                with suppress(LostFileError):
                    return EarlierRun(self._fetch(earlier.version.pack), self._fetch(earlier.results))
        return None

    def _fetch(self, name: str) -> Path:
        """Verifies the digest, so that a damaged file neither changes a score nor refuses a submission."""
        return self._held.enter_context(local_copy(name, check=True))

    def _wanted(self) -> bool:
        return self._lease.held and not self._stopping.is_set()

    def _with_retries(self, step: Callable[[], T]) -> T:
        """Retries, so that a database restart does not waste a long run. The token makes that safe."""
        deadline = time.monotonic() + settings.LEASE_SECONDS
        while True:
            try:
                return step()
            except (StorageError, Error) as error:
                if not is_outage(error) or time.monotonic() > deadline or self._stopping.wait(_PAUSE_SECONDS):
                    raise
                connection.close()

    def _settle(self, step: Callable[[], object]) -> None:
        """If the database stays away, the lease lapses and the poller reclaims the job."""
        with suppress(Error):
            self._with_retries(step)
