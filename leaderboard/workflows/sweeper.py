"""The part of a Celery worker that sweeps on a timer, whether or not the broker is up."""

import logging
import threading
from contextlib import suppress
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import Error, connection

from leaderboard.workflows.station import station
from scoring.sandbox import describe_platform

logger = logging.getLogger(__name__)


class Sweeper(bootsteps.StartStopStep):
    def start(self, parent: Any) -> None:
        station.try_sandbox()
        self._thread = threading.Thread(
            target=_sweep, args=(parent.concurrency,), name="sweeper", daemon=True
        )
        self._thread.start()

    def close(self, parent: Any) -> None:
        """Celery closes every step before it waits for tasks, so they hand their jobs back at once."""
        station.stopping.set()

    def stop(self, parent: Any) -> None:
        self._thread.join()


def _sweep(slots: int) -> None:
    while True:
        try:
            station.sweep(slots)
        except Exception:
            logger.exception("The sweep failed, and will be tried again.")
            connection.close()
        station.platform = station.platform or describe_platform()
        if station.stopping.wait(settings.SWEEP_SECONDS):
            break
        if not station.isolating:
            station.try_sandbox()
    with suppress(Error):
        station.sign_off()
    connection.close()
