"""The one task, which a ring or a sweep starts."""

import logging

from django.db import connection

from leaderboard.workflows.broker import TASK, app
from leaderboard.workflows.station import station

logger = logging.getLogger(__name__)


@app.task(name=TASK)
def work() -> None:
    try:
        station.work()
    except Exception:
        # Nobody waits for a task's result, so this is the only place where its fault can be told.
        logger.exception("The work failed, and will be tried again.")
    finally:
        connection.close()
