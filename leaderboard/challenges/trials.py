"""Letting a challenge's trials run: again after a fault, or without isolation."""

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Event
from leaderboard.challenges.models import Challenge, Trial
from leaderboard.jobs.notify import notify_workers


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
