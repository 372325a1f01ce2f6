"""Which trials a worker may take, and the task that runs one."""

from collections.abc import Callable
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Event
from leaderboard.challenges.models import Challenge, Trial
from leaderboard.jobs.notify import notify_workers
from leaderboard.submissions.claims import scorable_versions
from scoring.evaluation.trial import ChallengeTask


def claimable_trials(*, isolating: bool) -> QuerySet[Trial]:
    """People's challenges come before a hunt's findings, and take turns from the top entry down.

    Without a sandbox, the case must be trusted as well as the program, since a case can exploit a program.
    """
    trials = Trial.due().filter(challenge__atlas__live_version__in=scorable_versions())
    if not isolating:
        trials = trials.filter(challenge__trusted=True, submission__trusted=True)
    return trials.order_by("challenge__from_hunt", "rank", "pk")


def retry_trials(challenge: Challenge) -> None:
    for trial in challenge.trials.filter(status=Trial.Status.FAILED):
        trial.retry()
    notify_workers()


@transaction.atomic
def release_challenge(challenge: Challenge, by: User) -> None:
    """Lets released programs run on it without isolation."""
    if Challenge.objects.filter(pk=challenge.pk, trusted=False).update(trusted=True):
        Event.note(challenge.atlas, by, f"Released {challenge} to run without isolation.")
    notify_workers()


def trial_task(trial: Trial, fetch: Callable[[str], Path], scratch: Path, *, isolated: bool) -> ChallengeTask:
    submission = trial.submission
    version = submission.atlas.version
    return ChallengeTask(
        case=trial.challenge.case,
        path=fetch(submission.file),
        name=submission.file_name,
        pack=fetch(version.pack),
        results=scratch / "results",
        limits=submission.atlas.limits,
        track=trial.track,
        rules=version.rules,
        options=submission.options,
        isolated=isolated,
        revision=version.revision,
    )
