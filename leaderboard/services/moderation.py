"""Withdrawals, disqualifications, bans, baselines and picks. Nothing is deleted."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import models, transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Event, Member, Participant
from leaderboard.atlases.states import Action, NotAdmittedError
from leaderboard.boards.standings import MOST_PICKS, update_all_standings
from leaderboard.services.reveal import reveal_if_ready
from leaderboard.submissions.models import SharedOutput, Submission
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.core.errors import InputError

_LONGEST_REASON = 2000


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


def withdrawing(submission: Submission, permissions: AtlasPermissions) -> Action:
    """The action that the state must allow for this user to withdraw the submission."""
    return Action.CHANGE_BASELINES if submission.baseline and permissions.manages else Action.WITHDRAW


def withdraw(submission: Submission, by: User) -> None:
    """The attempt is not refunded. Refused after closing, when it would change the final submissions."""
    with _changing(submission) as participant:
        _check_own(participant, by, "withdraw")
        participant.require(withdrawing(submission, AtlasPermissions(by, participant.atlas)))
        if not submission.withdrawn:
            submission.withdrawn, submission.picked = True, False
            Event.note(participant.atlas, by, f"Withdrew {submission.label}.")


def share_output(submission: Submission, *, shared: bool) -> None:
    """Shows the output of the submission's entry on open cases to everyone, or hides it again."""
    if shared:
        SharedOutput.objects.get_or_create(defaults=None, **submission.entry_filter)
    else:
        SharedOutput.objects.filter(**submission.entry_filter).delete()


class Scope(models.TextChoices):
    SUBMISSION = "upload", "This submission"
    ENTRY = "entry", "Every submission under this entry name"
    OWNER = "owner", "Every submission of this entrant"
    PARTICIPANT = "party", "Every submission of this entrant and their team"


def disqualify(submission: Submission, by: User, reason: str, scope: Scope = Scope.SUBMISSION) -> None:
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        reason = _required(reason)
        for each in _within(scope, submission, participant).filter(disqualified_for=""):
            Submission.objects.filter(pk=each.pk).update(disqualified_for=reason)
            Event.note(participant.atlas, by, f"Disqualified {each.label}: {reason}")
        submission.refresh_from_db()


def reinstate(submission: Submission, by: User, scope: Scope = Scope.SUBMISSION) -> None:
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        for each in _within(scope, submission, participant).exclude(disqualified_for=""):
            Submission.objects.filter(pk=each.pk).update(disqualified_for="")
            Event.note(participant.atlas, by, f"Reinstated {each.label}.")
        submission.refresh_from_db()


@transaction.atomic
def set_ban(atlas: Atlas, user: User, by: User, reason: str | None) -> None:
    """Stops the user and their team from submitting. None lifts the ban. Neither changes a board."""
    participant = Participant.of(Atlas.objects.lock(atlas.pk), user.pk)
    _check_organiser(participant, by)
    who = f"the team {participant.team.name}" if participant.team else user.username
    reason = "" if reason is None else _required(reason)
    for pk in participant.user_ids:
        Member.objects.update_or_create(atlas=atlas, user_id=pk, defaults={"banned_for": reason})
    Event.note(
        atlas, by, f"Banned {who} from submitting: {reason}" if reason else f"Lifted the ban on {who}."
    )


def _required(reason: str) -> str:
    if not 0 < len(reason := reason.strip().replace("\r\n", "\n")) <= _LONGEST_REASON:
        raise InputError(f"Give a reason of up to {_LONGEST_REASON:,} characters. The entrant will see it.")
    return reason


def _within(scope: Scope, submission: Submission, participant: Participant) -> models.QuerySet[Submission]:
    scopes = {
        Scope.SUBMISSION: models.Q(pk=submission.pk),
        Scope.ENTRY: models.Q(owner=submission.owner_id, name=submission.name),
        Scope.OWNER: models.Q(owner=submission.owner_id),
        Scope.PARTICIPANT: models.Q(owner__in=participant.user_ids),
    }
    return participant.atlas.submissions.filter(scopes[scope]).select_related("owner").order_by("pk")


def set_baseline(submission: Submission, by: User, *, baseline: bool) -> None:
    with _changing(submission) as participant:
        _check_organiser(participant, by)
        participant.require(Action.CHANGE_BASELINES)
        if submission.baseline == baseline:
            return
        submission.baseline, submission.picked = baseline, False
        Event.note(
            participant.atlas,
            by,
            f"Made {submission.label} {'a baseline' if baseline else 'a ranked submission'}.",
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
