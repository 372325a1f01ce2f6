"""The Celery task that works through jobs, and the poller that also starts it."""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from django.conf import settings
from django.db import Error, close_old_connections, connection

from leaderboard.queueing.celery import TASK, app
from leaderboard.worker.process import worker
from scoring.evaluation.child import warm_up

logger = logging.getLogger(__name__)


@app.task(name=TASK)
def work() -> None:
    close_old_connections()
    try:
        worker.work()
    except Exception:
        # Nobody waits for a task's result, so this is the only place where its fault can be logged.
        logger.exception("The work failed, and will be tried again.")
        connection.close()


class Poller(bootsteps.StartStopStep):
    """Polls for jobs, since a Celery message could be lost or reach a worker that cannot do the job."""

    requires = ("celery.worker.components:Pool",)
    heartbeat: Path | None = None
    """Touched after each poll that reached the database."""

    def start(self, parent: Any) -> None:
        # At the signal itself, since Celery may first sit out an attempt to reach the broker.
        signals.worker_shutting_down.connect(lambda **_: worker.stopping.set(), weak=False)
        warm_up()
        worker.try_sandbox()
        self._thread = threading.Thread(target=self._poll, args=(parent.pool,), name="poller", daemon=True)
        self._thread.start()
        # Apart from the polls, since a storage that hangs must not make the worker look dead.
        threading.Thread(target=_recheck, name="recheck", daemon=True).start()

    def close(self, parent: Any) -> None:
        """Celery closes every step before it waits for tasks, so they requeue their jobs at once."""
        worker.stopping.set()

    def stop(self, parent: Any) -> None:
        self._thread.join()

    def _poll(self, pool: Any) -> None:
        connected = True
        while True:
            try:
                # After an outage every lease may have lapsed, so their holders get one round to renew them.
                for _ in range(worker.poll(reclaim=connected)):
                    pool.apply_async(work.run, callback=lambda _: None)
                connected = True
                if self.heartbeat:
                    self.heartbeat.touch()
            except Exception:
                # A worker that stopped polling would look dead, and leave lapsed leases where they are.
                if connected:
                    logger.exception("The poll failed, and will be tried again.")
                connected = False
                connection.close()
            # A platform that has just been found is recorded at once, for the Submit page's languages.
            pause = settings.POLL_SECONDS if worker.platform else 0
            worker.find_platform()
            if worker.stopping.wait(pause):
                break
        with suppress(Error):
            worker.sign_off()
        connection.close()


def _recheck() -> None:
    worker.try_storage()
    while not worker.stopping.wait(settings.POLL_SECONDS):
        worker.recheck()
