"""What a worker process does: claim a job, work on it in a child process, record the result, and sweep."""

import logging
import os
import socket
import threading
import traceback
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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
from leaderboard.workflows.reveal import reveal_those_due
from scoring.child import in_child
from scoring.errors import InputError
from scoring.pipeline import Earlier, Score, usable_cores
from scoring.registry import scorer_version
from scoring.sandbox import isolation_problem

logger = logging.getLogger(__name__)


class Station:
    """The state that a worker's threads share."""

    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.stopping = threading.Event()
        self._isolation_problem: str | None = "it has not been tried yet"
        self._busy: set[int] = set()
        self._rescoring: set[int] = set()
        self._claiming = threading.Lock()
        self._slots = 1
        self.platform = ""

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
                if not (claimed := job or self._claim_run(isolating)):
                    return
                self._do(claimed, isolating)
                self._rescoring.discard(threading.get_ident())
        finally:
            self._busy.discard(threading.get_ident())
            self._rescoring.discard(threading.get_ident())

    def _claim_run(self, isolating: bool) -> Run | None:
        """Rescoring leaves one slot free for new uploads, where there is more than one."""
        with self._claiming:
            run = claim_run(isolating=isolating, rescoring=len(self._rescoring) < max(1, self._slots - 1))
            if run and run.rescoring:
                self._rescoring.add(threading.get_ident())
            return run

    def sweep(self, slots: int) -> None:
        """Says that this worker is alive, takes back abandoned jobs, and rings for waiting ones."""
        now, self._slots = timezone.now(), slots
        state = {"isolation_problem": self._isolation_problem or "", "platform": self.platform}
        Worker.objects.update_or_create(name=self.name, defaults={"seen_at": now, **state})
        Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        for job in (*AtlasVersion.abandoned(), *Run.abandoned()):
            logger.warning("The worker that held %s has gone.", job)
            job.take_back()
        reveal_those_due()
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
        task = versions.preparing(version, local_path(version.source), pack)
        try:
            versions.accept_version(version, in_child(task, wanted=lambda: self._wanted(lease)), pack)
        except InputError as error:
            versions.refuse_version(version, str(error))

    def _score(self, run: Run, lease: Lease, results: Path, isolating: bool) -> None:
        submission, limits = run.submission, run.submission.atlas.limits
        conditions = {
            "scorer": scorer_version(submission.atlas.kind_name),
            "limits": limits.model_dump(),
            "rules": run.version.rules,
        }
        task = Score(
            path=local_path(submission.file),
            name=submission.file_name,
            pack=local_path(run.version.pack),
            asked=None if submission.asked_id == run.version_id else local_path(submission.asked.pack),
            earlier=_earlier(run, conditions, isolating),
            results=results,
            limits=limits,
            track=run.track if submission.track_asked else "",
            rules=run.version.rules,
            options=submission.options,
            isolated=isolating,
            jobs=usable_cores(),
        )
        try:
            summary = in_child(task, lease.progress, lambda: self._wanted(lease))
        except InputError as error:
            uploads.refuse(run, error, lease.cases_done or 0)
        else:
            uploads.finish(run, summary, results, conditions)


def _earlier(run: Run, conditions: dict[str, Any], isolating: bool) -> Earlier | None:
    """A draft's run will not do, since the draft may be discarded while it is being read."""
    runs = run.submission.runs.filter(
        status=Run.Status.SCORED, track=run.track, version__published_at__isnull=False
    )
    for earlier in runs.select_related("version").defer("marks_json").order_by("-version__number"):
        if earlier.conditions == conditions and earlier.isolated in (None, isolating):
            return Earlier(local_path(earlier.version.pack), local_path(earlier.results))
    return None


station = Station()
