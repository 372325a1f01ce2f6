"""Tells a passing fault of the database or the storage from one that would come back."""

import errno

from django.db import InterfaceError, OperationalError

from leaderboard.storage.files import StorageError

# A commit whose answer was lost may have happened, so this cannot promise that nothing was stored.
OUTAGE_ADVICE = (
    "The server cannot use its database or its storage just now. Try again in a minute. "
    "If you were uploading, first check whether the submission arrived."
)


def is_outage(error: BaseException | None) -> bool:
    """Whether the fault is temporary, and would not come back at every try."""
    disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return disk_full or isinstance(error, StorageError) or lost_database(error)


def lost_database(error: BaseException | None) -> bool:
    """Whether it is the database that is away or busy, and not one statement that it cannot take."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    past_a_limit = (getattr(error.__cause__, "sqlstate", None) or "").startswith("54")
    return not past_a_limit and getattr(error.__cause__, "sqlite_errorname", "") != "SQLITE_ERROR"
