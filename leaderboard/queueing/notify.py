"""Tells the workers that there is work. The database is the queue, so a lost message loses nothing."""

import threading
from functools import partial

from django.db import transaction

_WAIT_SECONDS = 0.5


def notify_workers(how_many: int = 1) -> None:
    transaction.on_commit(partial(_send_in_time, how_many))


def _send_in_time(how_many: int) -> None:
    """Timeouts on sockets do not cover everything that can hang, such as looking the broker's name up."""
    from leaderboard.queueing.celery import send

    sender = threading.Thread(target=send, args=(how_many,), name="notify-workers", daemon=True)
    sender.start()
    sender.join(_WAIT_SECONDS)
