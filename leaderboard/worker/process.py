"""What a worker process does: take jobs while it has room for them, and poll."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.atlases.models import AtlasVersion
from leaderboard.challenges.models import Trial
from leaderboard.challenges.trials import claimable_trials
from leaderboard.jobs.models import Job
from leaderboard.services.reveal import reveal_due_atlases
from leaderboard.services.slices import restart_stranded_runs
from leaderboard.storage.files import storage_problem
from leaderboard.submissions.claims import claim_run, claimable_imports, claimable_runs, claimable_slices
from leaderboard.submissions.models import Run, Slice, Worker, platform_key
from leaderboard.worker.metrics import WAIT, JobOutcome, observe
from leaderboard.worker.runner import AnyJob, JobRunner
from scoring.evaluation.registry import installed_revisions
from scoring.sandbox import describe_platform, isolation_problem

# Programs may fill a worker's slots but not these, so that slow ones cannot hold up answer files.
SPARE_SLOTS = 1
# Challenges run in these and in no others, so they never hold up a submission.
TRIAL_SLOTS = 1
logger = logging.getLogger(__name__)


class WorkerProcess:
    """The state that a worker's threads share."""

    def __init__(self, slots: int = 1) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.slots = slots
        self.platform = ""
        self.stopping = threading.Event()
        self._isolation_problem: str | None = "it has not been tried yet"
        self._storage_problem = ""
        self._jobs: dict[int, AnyJob] = {}
        self._claiming = threading.Lock()

    @property
    def isolating(self) -> bool:
        return self._isolation_problem is None

    def try_sandbox(self) -> None:
        before, self._isolation_problem = self._isolation_problem, isolation_problem()
        if self._isolation_problem not in (None, before):
            logger.warning("No sandbox: %s. Programs wait until they are released.", self._isolation_problem)

    def find_platform_key(self, isolating: bool) -> str:
        """Finds out the platform if that is not known yet, which takes a moment, and returns its key."""
        self.platform = self.platform or describe_platform()
        return platform_key(self.platform, isolating=isolating)

    def try_storage(self) -> None:
        self._note_storage(storage_problem() or "")

    def recheck(self) -> None:
        """Tries again whatever was last found not to work."""
        if not self.isolating:
            self.try_sandbox()
        if self._storage_problem:
            self.try_storage()

    def work(self) -> None:
        """Does jobs until there is none that this worker can take."""
        try:
            while not (self.stopping.is_set() or self._storage_problem):
                isolating = self.isolating
                if not (job := self._claim(isolating)):
                    return
                try:
                    self._do(job, isolating)
                finally:
                    del self._jobs[threading.get_ident()]
        except Error as error:
            logger.warning("The database cannot be used (%s). The next poll will try again.", error)
            connection.close()

    def poll(self, *, reclaim: bool = True) -> int:
        """Records a heartbeat and reclaims abandoned jobs. Returns how many jobs it could start now."""
        now = timezone.now()
        state = {
            "slots": self.slots,
            "isolation_problem": self._isolation_problem or "",
            "storage_problem": self._storage_problem,
            "platform": self.platform,
            "revisions": installed_revisions(),
        }
        Worker.objects.update_or_create(name=self.name, defaults={"seen_at": now, **state})
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        kinds: tuple[type[Job], ...] = (AtlasVersion, Run, Slice, Trial) if reclaim else ()
        for job in (each for kind in kinds for each in kind.abandoned()):
            if job.reclaim():
                self._record(job, JobOutcome.ABANDONED, 0)
        if reclaim:
            restart_stranded_runs()
        reveal_due_atlases()
        if self._storage_problem:
            return 0
        free, trials = self._free_slots(), self._trials(self.isolating)[:TRIAL_SLOTS].count()
        capacity = self._capacity(self.isolating)
        jobs = (
            claimable_imports(),
            claimable_runs(isolating=self.isolating, **capacity),
            claimable_slices(**capacity),
        )
        return trials + min(free, sum(each[:free].count() for each in jobs))

    def sign_off(self) -> None:
        Worker.objects.filter(name=self.name).delete()

    def _claim(self, isolating: bool) -> AnyJob | None:
        with self._claiming:
            # Building a claim's query costs much more than first asking whether there is any job.
            job: AnyJob | None = None
            free = self._free_slots()
            if free and AtlasVersion.due().exists():
                job = next((each for each in claimable_imports() if each.claim()), None)
            if free and not job and Run.objects.unfinished().exists():
                job = claim_run(isolating=isolating, worker=self.name, **self._capacity(isolating))
            if not job and Trial.due().exists():
                job = next((each for each in self._trials(isolating)[:10] if each.claim()), None)
            if job:
                self._jobs[threading.get_ident()] = job
            return job

    def _free_slots(self) -> int:
        taken = sum(not isinstance(job, Trial) for job in self._jobs.copy().values())
        return max(0, self.slots + SPARE_SLOTS - taken)

    def _trials(self, isolating: bool) -> QuerySet[Trial]:
        """Those that this worker could start now."""
        taken = sum(isinstance(job, Trial) for job in self._jobs.copy().values())
        if taken >= TRIAL_SLOTS or self._others_isolate():
            return Trial.objects.none()
        return claimable_trials(isolating=isolating)

    def _others_isolate(self) -> bool:
        """Even a released program is better isolated, if any worker can do that."""
        return not self.isolating and Worker.objects.ready().exclude(name=self.name).exists()

    def _capacity(self, isolating: bool) -> dict[str, Any]:
        """Rescoring leaves one slot free for new submissions, where there is more than one."""
        runs = [run for job in self._jobs.copy().values() if (run := _run_of(job))]
        return {
            "programs": sum(run.runs_a_program for run in runs) < self.slots and not self._others_isolate(),
            "rescoring": sum(run.rescoring for run in runs) < max(1, self.slots - 1),
            "platform": platform_key(self.platform, isolating=isolating),
        }

    def _do(self, job: AnyJob, isolating: bool) -> None:
        began, waited = time.monotonic(), timezone.now() - job.created_at
        runner = JobRunner(job, self.stopping, isolating=isolating, find_platform_key=self.find_platform_key)
        outcome = runner.run()
        if runner.storage_problem:
            self._note_storage(runner.storage_problem)
        if outcome is JobOutcome.FAULT:
            self.try_sandbox()
        self._record(job, outcome, time.monotonic() - began)
        if isinstance(job, Run) and job.token == 1 and not job.rescoring:
            observe(WAIT, waited.total_seconds())

    def _record(self, job: Job, outcome: JobOutcome, seconds: float) -> None:
        run = _run_of(job)
        other = "trial" if isinstance(job, Trial) else "version"
        ids = {"run": run.pk, "submission": run.submission_id} if run else {other: job.pk}
        facts = {"outcome": outcome, "seconds": round(seconds, 3), "worker": self.name, **ids}
        usual = outcome in (JobOutcome.DONE, JobOutcome.SLICED, JobOutcome.REFUSED)
        logger.log(logging.INFO if usual else logging.WARNING, "%s: %s", job, outcome, extra=facts)
        if run:
            observe(outcome, seconds)

    def _note_storage(self, problem: str) -> None:
        if problem and not self._storage_problem:
            logger.warning("%s This worker takes no jobs until it can.", problem)
        self._storage_problem = problem


def _run_of(job: Job) -> Run | None:
    return job.run if isinstance(job, Slice) else job if isinstance(job, Run) else None


worker = WorkerProcess()
