"""Tells the workers that there may be work. The message carries nothing, so it can be lost or doubled."""

import logging

from celery import current_app
from django.db import transaction
from kombu.exceptions import KombuError

TASK = "minrank.work"
logger = logging.getLogger(__name__)


def ring() -> None:
    transaction.on_commit(_send)


def _send() -> None:
    try:
        current_app.send_task(TASK, ignore_result=True)
    except (KombuError, OSError) as error:
        logger.warning("The broker cannot be reached (%s). The work stays queued.", error)
