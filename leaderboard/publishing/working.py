"""Scores the runs that wait in the cache of a `board.toml`, in this process."""

import time
from collections.abc import Callable

from leaderboard.accounts.models import User
from leaderboard.publishing.progress import progress
from leaderboard.services import submissions
from leaderboard.submissions.models import Run, Worker
from leaderboard.worker.process import WorkerProcess
from scoring.core.cases import Pool
from scoring.core.display import counted
from scoring.core.errors import ServerError


def work(owner: User, say: Callable[[str], None]) -> None:
    """Polls too, for a run that is to be tried again. One that could never start is cancelled."""
    if Run.objects.unfinished().exists():
        with progress(say, _scored_so_far):
            _work_through(owner)


def _work_through(owner: User) -> None:
    worker = WorkerProcess()
    while Run.objects.unfinished().exists():
        worker.recheck()
        due = list(Run.due())
        if not worker.poll():
            if problem := Worker.objects.get(name=worker.name).storage_problem:
                raise ServerError(problem)
            if not Run.objects.filter(status=Run.WORKING).exists():
                submissions.cancel(due, owner)
            time.sleep(0.2)
        worker.work()
    worker.sign_off()


def _scored_so_far() -> str:
    run = Run.objects.filter(status=Run.WORKING).select_related("submission", "version").first()
    if not run:
        return ""
    cases = run.version.outline.of(Pool.PUBLIC).cases
    return f"{run.submission.name}: {run.cases_done:,} of {counted(cases, 'public case')} judged."
