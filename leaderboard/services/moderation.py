"""Taking submissions off the boards, and putting them back. Nothing is deleted."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import models, transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Event, Participant
from leaderboard.atlases.states import Action, NotAdmittedError
from leaderboard.boards.standings import MOST_PICKS, update_all_standings
from leaderboard.services.reveal import reveal_if_ready
from leaderboard.submissions.models import SharedOutput, Submission
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.errors import InputError


@contextmanager
def _changing(submission: Submission) -> Iterator[Participant]:
    with transaction.atomic():
        participant = Participant.of(Atlas.objects.lock(submission.atlas_id), submission.owner_id)
        submission.refresh_from_db()
        yield participant
        submission.save()
        update_all_standings(participant)
        reveal_if_ready(participant.atlas)


def _check_own(participant: Participant, user: User, what: str) -> None:
    if user.pk not in participant.user_ids:
        raise NotAdmittedError("not_yours", f"Only its owner or their team can {what} a submission.")


def _check_organiser(participant: Participant, user: User) -> None:
    if not AtlasPermissions(user, participant.atlas).manages:
        raise NotAdmittedError("not_an_organiser", "Only an organiser of this atlas can do that.")


def withdrawing(submission: Submission) -> Action:
    """The action that the state must allow for the submission to be withdrawn."""
    return Action.CHANGE_BASELINES if submission.baseline else Action.WITHDRAW


def withdraw(submission: Submission, by: User) -> None:
    """The attempt is not refunded. Refused after closing, when it would change the final submissions."""
    with _changing(submission) as participant:
        _check_own(participant, by, "withdraw")
        participant.require(withdrawing(submission))
        if not submission.withdrawn:
            submission.withdrawn, submission.picked = True, False
            Event.note(participant.atlas, by, f"Withdrew {submission.label}.")


def share_output(submission: Submission, *, shared: bool) -> None:
    """Shows the output of the submission's entry on open cases to everyone, or hides it again."""
    if shared:
        SharedOutput.objects.get_or_create(defaults=None, **submission.entry)
    else:
        SharedOutput.objects.filter(**submission.entry).delete()


class Scope(models.TextChoices):
    SUBMISSION = "upload", "This submission"
    ENTRY = "entry", "Every submission under this entry name"
    PARTICIPANT = "party", "Every submission of this entrant and their team, who can then submit no more"


def disqualify(submission: Submission, by: User, reason: str, scope: Scope = Scope.SUBMISSION) -> None:
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        if not (reason := reason.strip()):
            raise InputError("Give a reason. The entrant will see it.")
        for each in _within(scope, submission, participant).filter(disqualified_for=""):
            Submission.objects.filter(pk=each.pk).update(disqualified_for=reason)
            Event.note(participant.atlas, by, f"Disqualified {each.label}: {reason}")
        submission.refresh_from_db()
        if scope is Scope.PARTICIPANT:
            submission.bans_participant = True
            Event.note(participant.atlas, by, f"Barred {_called(participant, submission)} from submitting.")


def reinstate(submission: Submission, by: User) -> None:
    """Also lifts the participant's other disqualifications, and any ban, that had the same reason."""
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        alike = _within(Scope.PARTICIPANT, submission, participant).filter(
            disqualified_for=submission.disqualified_for
        )
        for each in alike.exclude(disqualified_for=""):
            Submission.objects.filter(pk=each.pk).update(disqualified_for="", bans_participant=False)
            Event.note(participant.atlas, by, f"Reinstated {each.label}.")
            if each.bans_participant:
                Event.note(participant.atlas, by, f"Lifted a bar on {_called(participant, each)}.")
        submission.refresh_from_db()


def _called(participant: Participant, submission: Submission) -> str:
    return f"the team {participant.team.name}" if participant.team else submission.owner.username


def _within(scope: Scope, submission: Submission, participant: Participant) -> models.QuerySet[Submission]:
    scopes = {
        Scope.SUBMISSION: models.Q(pk=submission.pk),
        Scope.ENTRY: models.Q(owner=submission.owner_id, name=submission.name),
        Scope.PARTICIPANT: models.Q(owner__in=participant.user_ids),
    }
    return participant.atlas.submissions.filter(scopes[scope]).select_related("owner").order_by("pk")


def set_baseline(submission: Submission, by: User, *, baseline: bool) -> None:
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        submission.baseline, submission.picked = baseline, False
        Event.note(
            participant.atlas,
            by,
            f"Made {submission.label} {'a baseline' if baseline else 'a ranked upload'}.",
        )


def pick(submission: Submission, by: User, *, picked: bool) -> None:
    """Makes it one of the participant's final submissions on its track, or no longer one."""
    with _changing(submission) as participant:
        _check_own(participant, by, "pick")
        participant.require(Action.PICK)
        if picked and (submission.baseline or not submission.is_eligible):
            raise InputError(
                "A baseline cannot be a final submission, and nor can one that is off the board."
            )
        # A disqualified pick keeps its place among them, since it may be reinstated.
        runs = participant.atlas.version.runs.filter(submission__owner__in=participant.user_ids)
        others = runs.filter(submission__picked=True).exclude(submission=submission)
        if picked and others.filter(track=runs.get(submission=submission).track).count() >= MOST_PICKS:
            raise InputError(
                f"You have picked {MOST_PICKS} final submissions already. Drop one of them first."
            )
        submission.picked = picked
        Event.note(participant.atlas, by, f"{'Picked' if picked else 'Dropped'} {submission.label} as final.")
