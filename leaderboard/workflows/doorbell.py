"""Tells the workers that there may be work. The message carries nothing, so it can be lost or doubled."""

import logging
import threading

from celery import current_app
from django.db import transaction
from kombu.exceptions import KombuError

TASK = "minrank.work"
_PATIENCE_SECONDS = 0.5
logger = logging.getLogger(__name__)


def ring() -> None:
    transaction.on_commit(_send_in_time)


def _send_in_time() -> None:
    """Timeouts on sockets do not cover everything that can hang, such as looking the broker's name up."""
    sender = threading.Thread(target=_send, name="doorbell", daemon=True)
    sender.start()
    sender.join(_PATIENCE_SECONDS)


def _send() -> None:
    try:
        current_app.send_task(TASK, ignore_result=True)
    except _failures() as error:
        logger.warning("The broker cannot be reached (%s). A worker's next sweep will find the work.", error)


def _failures() -> tuple[type[Exception], ...]:
    # Here, since importing it takes a tenth of a second that most commands need not spend.
    from redis import RedisError

    return KombuError, RedisError, OSError
