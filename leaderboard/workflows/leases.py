"""Keeps a claim alive for as long as the work on it goes on."""

import logging
import threading
import time
from typing import Self

from django.conf import settings
from django.db import Error, connection

from leaderboard.atlases.jobs import Job

_PROGRESS_SECONDS = 0.5
logger = logging.getLogger(__name__)


class Lease:
    """Renews from a thread of its own, so that no slow step of the work can let the claim lapse."""

    def __init__(self, job: Job) -> None:
        self.held = True
        self._job = job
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
            if done == reported and time.monotonic() - renewed < settings.LEASE_SECONDS / 3:
                continue
            try:
                self.held = self._job.renew() if done is None else self._job.renew(cases_done=done)
                renewed, reported = time.monotonic(), done
            except Error as error:
                logger.warning("A lease could not be renewed: %s", error)
                connection.close()
        connection.close()
