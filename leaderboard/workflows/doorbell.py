"""Tells the workers that there may be work. The message carries nothing, so it can be lost or doubled."""

import threading

from django.db import transaction

_PATIENCE_SECONDS = 0.5


def ring() -> None:
    transaction.on_commit(_send_in_time)


def _send_in_time() -> None:
    """Timeouts on sockets do not cover everything that can hang, such as looking the broker's name up."""
    from leaderboard.workflows.broker import send

    sender = threading.Thread(target=send, name="doorbell", daemon=True)
    sender.start()
    sender.join(_PATIENCE_SECONDS)
