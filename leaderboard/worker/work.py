"""What a sort of job must say, and the one way in which any job is tried."""

import logging
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet

from leaderboard.queueing.lease import Lease
from leaderboard.queueing.models import Job, LostClaimError
from leaderboard.storage.files import StorageError, full_disk, local_copy, storage_problem
from leaderboard.storage.outages import is_outage, lost_database
from leaderboard.worker.capacity import Capacity
from leaderboard.worker.metrics import JobOutcome
from scoring.core.display import storable
from scoring.core.errors import InputError, SetupError
from scoring.core.scratch import scratch_folder

AnyJob = TypeVar("AnyJob", bound=Job)
_PAUSE_SECONDS = 0.5
logger = logging.getLogger(__name__)


@dataclass
class _RefusedError(Exception):
    cause: InputError


class Work(ABC, Generic[AnyJob]):
    """One try at one job. Each sort of job is a subclass, which `worker/jobs/__init__.py` lists."""

    model: ClassVar[type[Job]]
    priority: ClassVar[int]
    """A job of a lower one is taken first."""
    own_slots: ClassVar[int] = 0
    """Such jobs run in these and in no others. With none, they share the worker's."""

    def __init__(self, job: AnyJob, capacity: Capacity) -> None:
        self.job, self.capacity = job, capacity
        self.held = ExitStack()
        """Closed when the try ends."""
        self.lease = Lease(job, capacity.stopping)
        self.storage_problem = ""
        """The storage error that ended the try, if one did."""

    # What a sort of job says

    @classmethod
    @abstractmethod
    def claimable(cls, capacity: Capacity) -> QuerySet[AnyJob]:
        """Those that the worker could start in a free slot, in order."""

    @abstractmethod
    def do(self, scratch: Path) -> JobOutcome:
        """Does the work within `refusable`, and stores its result through `record`."""

    @abstractmethod
    def refuse(self, error: InputError) -> None:
        """Ends the job, whose input is to blame."""

    @property
    @abstractmethod
    def ids(self) -> dict[str, int]:
        """What the log calls it."""

    @property
    def turn(self) -> tuple[Any, ...]:
        """Decides between the next jobs of sorts that have one priority. The lowest is taken."""
        return ()

    def claim(self) -> bool:
        return self.job.claim()

    def measure(self, outcome: JobOutcome, seconds: float) -> None:
        """Adds the try to the site's metrics, if they cover such jobs."""

    # What it is given

    def fetch(self, name: str) -> Path:
        """Verifies the digest, so that a damaged file neither changes a score nor refuses a submission."""
        return self.held.enter_context(local_copy(name, check=True))

    def wanted(self) -> bool:
        return self.lease.held and not self.capacity.stopping.is_set()

    @contextmanager
    def refusable(self) -> Iterator[None]:
        """An InputError from this block refuses the job. From anywhere else, it is a fault of ours."""
        try:
            yield
        except InputError as error:
            # On a full disk, a sound file can fail to unpack or build.
            if problem := full_disk():
                raise StorageError(problem) from error
            raise _RefusedError(error) from error

    def record(self, step: Callable[[], object]) -> None:
        """Retries, so that a database restart does not waste a long run. The token makes that safe."""
        deadline, stopping = time.monotonic() + settings.LEASE_SECONDS, self.capacity.stopping
        while True:
            try:
                step()
                return
            except (StorageError, Error) as error:
                if not is_outage(error) or time.monotonic() > deadline or stopping.wait(_PAUSE_SECONDS):
                    raise
                connection.close()

    # How it is tried

    def attempt(self) -> JobOutcome:
        """Only a fault that is this job's own counts toward its limit of tries. An outage does not."""
        # Held to the end, since finding out that the storage hangs takes longer than a lease.
        with self.lease:
            try:
                with self.held, scratch_folder() as scratch:
                    return self._do_or_refuse(scratch)
            except (InterruptedError, LostClaimError):
                return self._give_up(JobOutcome.INTERRUPTED, self.job.requeue)
            except SetupError as error:
                cause = {"message": str(error), "fault": error.details or str(error)}
                return self._give_up(JobOutcome.FAULT, lambda: self.job.end("failed", **cause))
            except Exception as error:
                # Whatever else went wrong is our fault, and must neither blame the input nor end the worker.
                logger.exception("Could not finish job %s.", self.job.pk)
                fault = storable(traceback.format_exc(limit=-5))
                self.storage_problem = storage_problem() or ""
                if self.storage_problem or lost_database(error):
                    return self._give_up(JobOutcome.OUTAGE, lambda: self.job.defer(fault))
                return self._give_up(JobOutcome.FAULT, lambda: self.job.retry_or_fail(fault))

    def _do_or_refuse(self, scratch: Path) -> JobOutcome:
        try:
            return self.do(scratch)
        except _RefusedError as refused:
            cause = refused.cause
        self.record(lambda: self.refuse(cause))
        return JobOutcome.REFUSED

    def _give_up(self, outcome: JobOutcome, step: Callable[[], object]) -> JobOutcome:
        """If the database stays away, the lease lapses and the poller reclaims the job."""
        with suppress(Error, LostClaimError):
            self.record(step)
        return outcome
