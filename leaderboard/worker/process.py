"""What a worker process does: take jobs while it has room for them, and poll."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.utils import timezone

from leaderboard.services.reveal import reveal_due_atlases
from leaderboard.services.slices import restart_stranded_runs
from leaderboard.storage.files import storage_problem
from leaderboard.submissions.models import Worker
from leaderboard.worker.capacity import Capacity
from leaderboard.worker.jobs import SORTS
from leaderboard.worker.metrics import JobOutcome
from leaderboard.worker.work import Work
from scoring.evaluation.registry import installed_revisions
from scoring.sandbox import describe_platform, isolation_problem

# Programs may fill a worker's slots but not these, so that slow ones cannot hold up answer files.
SPARE_SLOTS = 1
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
        self._in_hand: dict[int, Work[Any]] = {}
        self._claiming = threading.Lock()

    @property
    def isolating(self) -> bool:
        return self._isolation_problem is None

    @property
    def threads(self) -> int:
        return self.slots + SPARE_SLOTS + sum(sort.own_slots for sort in SORTS)

    def try_sandbox(self) -> None:
        before, self._isolation_problem = self._isolation_problem, isolation_problem()
        if self._isolation_problem not in (None, before):
            logger.warning("No sandbox: %s. Programs wait until they are released.", self._isolation_problem)

    def find_platform(self) -> str:
        self.platform = self.platform or describe_platform()
        return self.platform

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
            while not (self.stopping.is_set() or self._storage_problem) and (work := self.claim()):
                self.do(work)
        except Error as error:
            logger.warning("The database cannot be used (%s). The next poll will try again.", error)
            connection.close()

    def claim(self) -> Work[Any] | None:
        """Takes the next job, if there is one for a free slot. This thread must then `do` it."""
        with self._claiming:
            while True:
                capacity = self._capacity()
                found = ((sort, sort.claimable(capacity).first()) for sort in self._sorts_to_ask())
                firsts = [sort(job, capacity) for sort, job in found if job]
                if not firsts:
                    return None
                work = min(firsts, key=lambda each: (each.priority, each.turn))
                if work.claim():
                    self._in_hand[threading.get_ident()] = work
                    return work

    def do(self, work: Work[Any]) -> None:
        try:
            began, outcome = time.monotonic(), work.attempt()
            if work.storage_problem:
                self._note_storage(work.storage_problem)
            if outcome is JobOutcome.FAULT:
                self.try_sandbox()
            self._log(work, outcome, time.monotonic() - began)
        finally:
            del self._in_hand[threading.get_ident()]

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
        if reclaim:
            for work in (sort(job, self._capacity()) for sort in SORTS for job in sort.model.abandoned()):
                if work.job.reclaim():
                    self._log(work, JobOutcome.ABANDONED, 0)
            restart_stranded_runs()
        reveal_due_atlases()
        return 0 if self._storage_problem else self._startable()

    def sign_off(self) -> None:
        Worker.objects.filter(name=self.name).delete()

    def _capacity(self) -> Capacity:
        jobs = [work.job for work in self._in_hand.copy().values()]
        return Capacity(
            self.name, self.slots, jobs, self.isolating, self.platform, self.find_platform, self.stopping
        )

    def _free_slots(self, sort: type[Work[Any]]) -> int:
        in_hand = self._in_hand.copy().values()
        if sort.own_slots:
            return max(0, sort.own_slots - sum(isinstance(work, sort) for work in in_hand))
        return max(0, self.slots + SPARE_SLOTS - sum(not work.own_slots for work in in_hand))

    def _sorts_to_ask(self) -> list[type[Work[Any]]]:
        """Building a claim's query costs much more than first asking whether there is any job."""
        return [sort for sort in SORTS if self._free_slots(sort) and sort.model.any_unfinished()]

    def _startable(self) -> int:
        capacity, apart, shared = self._capacity(), 0, 0
        for sort in self._sorts_to_ask():
            free = self._free_slots(sort)
            waiting = sort.claimable(capacity)[:free].count()
            if sort.own_slots:
                apart += waiting
            else:
                shared = min(free, shared + waiting)
        return apart + shared

    def _log(self, work: Work[Any], outcome: JobOutcome, seconds: float) -> None:
        facts = {"outcome": outcome, "seconds": round(seconds, 3), "worker": self.name, **work.ids}
        usual = outcome in (JobOutcome.DONE, JobOutcome.SLICED, JobOutcome.REFUSED)
        logger.log(logging.INFO if usual else logging.WARNING, "%s: %s", work.job, outcome, extra=facts)
        work.measure(outcome, seconds)

    def _note_storage(self, problem: str) -> None:
        if problem and not self._storage_problem:
            logger.warning("%s This worker takes no jobs until it can.", problem)
        self._storage_problem = problem


worker = WorkerProcess()
