from leaderboard.submissions import arrivals  # noqa: F401  Django finds its model through this module.
from leaderboard.submissions.models.run import FREE_CHECKER_FAILURES, LAST_CASE, Run, RunQuerySet, Slice
from leaderboard.submissions.models.submission import NAME_LENGTH, SharedOutput, Submission
from leaderboard.submissions.models.worker import HistogramBucket, Worker, platform_key

__all__ = [
    "FREE_CHECKER_FAILURES",
    "LAST_CASE",
    "NAME_LENGTH",
    "HistogramBucket",
    "Run",
    "RunQuerySet",
    "SharedOutput",
    "Slice",
    "Submission",
    "Worker",
    "platform_key",
]
