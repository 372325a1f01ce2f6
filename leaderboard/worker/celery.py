"""The Celery app. It is slow to import, so only what rings or works does that."""

import logging

from celery import Celery
from django.conf import settings
from kombu.exceptions import KombuError

TASK = "minrank.work"
logger = logging.getLogger(__name__)

# Celery's fix-up for Django would put the working folder first on sys.path, and an upload may lie there.
app = Celery("minrank", fixups=[])
app.config_from_object(settings.CELERY)
# Threads other than the one that made the app look for the default one.
app.set_default()


def send() -> None:
    try:
        app.send_task(TASK, ignore_result=True)
    except _failures() as error:
        logger.warning("The broker cannot be reached (%s). A worker's next sweep will find the work.", error)


def _failures() -> tuple[type[Exception], ...]:
    # Here, since importing it takes a tenth of a second that a site without Redis need not spend.
    from redis import RedisError

    return KombuError, RedisError, OSError
