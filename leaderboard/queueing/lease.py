"""Keeps a claim alive for as long as the work on it goes on."""

import logging
import threading
import time
from typing import Self

from django.conf import settings
from django.db import Error, connection

from leaderboard.queueing.models import Job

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
