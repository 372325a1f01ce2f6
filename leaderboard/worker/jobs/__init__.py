"""The sorts of job that a worker does. A new one is a subclass of `Work` in this folder, and a line here."""

from typing import Any

from leaderboard.worker.jobs.imports import ImportWork
from leaderboard.worker.jobs.runs import RunWork, SliceWork
from leaderboard.worker.jobs.trials import TrialWork
from leaderboard.worker.work import Work

SORTS: tuple[type[Work[Any]], ...] = (
    ImportWork,
    SliceWork,
    RunWork,
    TrialWork,
)
"""Of two jobs with the same priority and turn, the one listed first is taken."""
