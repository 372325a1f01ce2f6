"""An organiser's decisions on challenges."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event
from leaderboard.challenges.drafts import follow_decisions
from leaderboard.challenges.models import Challenge, Trial
from leaderboard.challenges.sending import kind_challenges, lock_if_possible, matching_cases
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.atlases import save_atlas
from scoring.atlas.challenges.cases import FOUND_BY
from scoring.core.display import printable
from scoring.core.errors import InputError

Status = Challenge.Status


def accepted(atlas: Atlas) -> QuerySet[Challenge]:
    return atlas.challenges.filter(status=Status.ACCEPTED).order_by("number")


@transaction.atomic
def set_challenges(atlas: Atlas, by: User, *, on: bool) -> None:
    atlas = lock_if_possible(atlas) if on else atlas
    atlas.takes_challenges = on
    save_atlas(atlas, ["takes_challenges"], by)


@transaction.atomic
def decide(
    challenge: Challenge, by: User, *, valid: bool | None, reason: str, seen: str
) -> AtlasVersion | None:
    """Accepts it with a label, or rejects it if `valid` is None. `seen` is the decision that the page showed.

    Returns the draft that follows the decisions, unless the live version does.
    """
    atlas = lock_if_possible(challenge.atlas)
    challenge.refresh_from_db()
    if (before := challenge.decision) != seen:
        raise InputError(f"Nothing was changed, since {challenge} has been {challenge.status} meanwhile.")
    was_accepted = challenge.status == Status.ACCEPTED
    if valid is not None and not was_accepted:
        # A case with a finder came from a challenge, such as this one before it was rejected.
        [matches] = matching_cases(atlas.version, [challenge.case])
        if old := [each for each in matches if FOUND_BY not in each.notes]:
            raise InputError(f"That case is in the atlas already, as {printable(old[0].id)}.")
        if twin := accepted(atlas).filter(digest=challenge.digest).first():
            raise InputError(f"That case has been accepted already, as {twin}.")
    if not reason and (valid is None or challenge.claimed_valid not in (None, valid)):
        raise InputError("Give a reason for a rejection or a new label. The finder will read it.")
    challenge.reason = reason
    if valid is None:
        challenge.status = Status.REJECTED
    else:
        challenge.status, challenge.valid = Status.ACCEPTED, valid
    challenge.save()
    label = "" if valid is None else f" as {challenge.label}"
    Event.note(atlas, by, f"{challenge.status.capitalize()} {challenge}{label}. {reason}".strip())
    changed = challenge.decision != before and (was_accepted or valid is not None)
    return follow_decisions(atlas, by) if changed else atlas.challenge_draft()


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


def upstream_files(atlas: Atlas) -> Iterator[tuple[str, bytes]]:
    """Each accepted case under its id, and a text that says who found it and why it has its label."""
    with atlas.version.open_pack() as pack:
        ids = pack.ids
    lines = []
    for challenge in accepted(atlas):
        stem = kind_challenges(atlas).case_id(ids, challenge.as_accepted(bool(challenge.valid)))
        yield from challenge.case.files_called(stem).items()
        facts = {
            "Label": challenge.label,
            FOUND_BY: challenge.credit,
            "Family": challenge.case.type.family,
            "Anchor": challenge.case.anchor,
            "The finder says": challenge.why,
            "The organiser says": challenge.reason,
        }
        lines += [stem, *(f"    {heading}: {text}" for heading, text in facts.items() if text), ""]
    yield "challenges.txt", "\n".join(lines).encode()
