"""What a worker process does: claim a job, work on it in a child process, record the result, and sweep."""

import logging
import os
import socket
import threading
import traceback
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from leaderboard.atlases.files import local_path
from leaderboard.atlases.jobs import LostClaimError
from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run, Worker
from leaderboard.submissions.queue import claim_run, claimable
from leaderboard.workflows import uploads, versions
from leaderboard.workflows.doorbell import ring
from leaderboard.workflows.leases import Lease
from scoring.child import in_child
from scoring.errors import InputError
from scoring.pipeline import Score, usable_cores
from scoring.preparing import Prepare
from scoring.sandbox import isolation_problem

logger = logging.getLogger(__name__)


class Station:
    """The state that a worker's threads share."""

    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.stopping = threading.Event()
        self._isolation_problem: str | None = "it has not been tried yet"
        self._busy: set[int] = set()

    @property
    def isolating(self) -> bool:
        return self._isolation_problem is None

    def try_sandbox(self) -> None:
        before, self._isolation_problem = self._isolation_problem, isolation_problem()
        if self._isolation_problem not in (None, before):
            logger.warning("No sandbox: %s. Only a superuser's programs will run.", self._isolation_problem)

    def work(self) -> None:
        """Does jobs until there is none that this worker can take."""
        self._busy.add(threading.get_ident())
        try:
            while not self.stopping.is_set():
                isolating = self.isolating
                job = next((v for v in AtlasVersion.due().order_by("pk") if v.claim()), None)
                if not (claimed := job or claim_run(isolating=isolating)):
                    return
                self._do(claimed, isolating)
        finally:
            self._busy.discard(threading.get_ident())

    def sweep(self, slots: int) -> None:
        """Says that this worker is alive, takes back abandoned jobs, and rings for waiting ones."""
        now = timezone.now()
        Worker.objects.update_or_create(
            name=self.name, defaults={"seen_at": now, "isolation_problem": self._isolation_problem or ""}
        )
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        for job in (*AtlasVersion.abandoned(), *Run.abandoned()):
            logger.warning("The worker that held %s has gone.", job)
            job.take_back()
        if (free := slots - len(self._busy)) > 0:
            waiting = AtlasVersion.due()[:free].count() + claimable(isolating=self.isolating)[:free].count()
            for _ in range(min(free, waiting)):
                ring()

    def sign_off(self) -> None:
        Worker.objects.filter(name=self.name).delete()

    def _do(self, job: AtlasVersion | Run, isolating: bool) -> None:
        try:
            with Lease(job) as lease, TemporaryDirectory(prefix="minrank-") as scratch:
                if isinstance(job, Run):
                    self._score(job, lease, Path(scratch, "results"), isolating)
                else:
                    self._prepare(job, lease, Path(scratch, "pack"))
            logger.info("%s: %s", job, job.status)
        except (InterruptedError, LostClaimError):
            job.hand_back()
        except Exception:
            # Whatever else went wrong is our fault, and must neither blame the upload nor end the worker.
            logger.exception("Could not finish %s.", job)
            close_old_connections()
            job.stumble(traceback.format_exc(limit=-5))
            self.try_sandbox()

    def _wanted(self, lease: Lease) -> bool:
        return lease.held and not self.stopping.is_set()

    def _prepare(self, version: AtlasVersion, lease: Lease, pack: Path) -> None:
        task = Prepare(
            path=local_path(version.source),
            name=version.file_name,
            pack=pack,
            limits=settings.LIMITS,
            kind=version.atlas.kind_name,
        )
        try:
            versions.accept_version(version, in_child(task, wanted=lambda: self._wanted(lease)), pack)
        except InputError as error:
            versions.refuse_version(version, str(error))

    def _score(self, run: Run, lease: Lease, results: Path, isolating: bool) -> None:
        submission = run.submission
        task = Score(
            path=local_path(submission.file),
            name=submission.file_name,
            pack=local_path(run.version.pack),
            asked=None if submission.asked_id == run.version_id else local_path(submission.asked.pack),
            results=results,
            limits=submission.atlas.limits,
            track=run.track,
            options=submission.options,
            isolated=isolating,
            jobs=usable_cores(),
        )
        try:
            summary = in_child(task, lease.progress, lambda: self._wanted(lease))
        except InputError as error:
            uploads.refuse(run, error)
        else:
            uploads.finish(run, summary, results)


station = Station()
