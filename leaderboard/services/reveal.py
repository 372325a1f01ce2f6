"""The end of a competition: hidden results are shown once every on-time submission is scored."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event
from leaderboard.atlases.states import Action
from leaderboard.submissions.arrivals import UploadBacklog
from leaderboard.submissions.models import Run
from scoring.core.display import counted
from scoring.core.errors import InputError

# An upload that arrived just in time may have neither its row nor a place in a reported backlog yet.
_STORING = timedelta(minutes=1)


def last_deadline(atlas: Atlas) -> datetime | None:
    return atlas.deadline(atlas.members.aggregate(last=Max("extension"))["last"])


class Due(NamedTuple):
    """When a reveal that was asked for will happen."""

    not_before: datetime | None
    waiting: bool


def due(atlas: Atlas) -> Due | None:
    """None unless a reveal has been asked for and is still to come."""
    if not atlas.reveal_asked_at or atlas.revealed_at:
        return None
    return Due(last_deadline(atlas), bool(awaited(atlas)))


def warnings(atlas: Atlas, was_due: Due | None) -> list[str]:
    """What to tell an organiser whose change, already applied to `atlas`, brings the reveal forward."""
    if not (was_due and was_due.waiting and atlas.reveal_asked_at):
        return []
    lasting = "A reveal cannot be undone. To avoid it, call off the reveal in Manage first."
    if atlas.revealed_at or not awaited(atlas):
        return [f"The reveal has been asked for, so this reveals the results at once. {lasting}"]
    last, now = last_deadline(atlas), timezone.now()
    if last and was_due.not_before and max(last, now) < was_due.not_before:
        when = f"after {atlas.when(last)}" if last > now else "as soon as every submission is scored"
        return [f"The reveal has been asked for, so this brings it forward: it will happen {when}. {lasting}"]
    return []


@contextmanager
def refusing_earlier_reveal(atlas: Atlas) -> Iterator[Atlas]:
    """For callers that cannot ask first. Locks the atlas, and undoes a block that hastens its reveal."""
    with transaction.atomic():
        was_due = due(locked := Atlas.objects.lock(atlas.pk))
        yield locked
        refuse_if_sooner(Atlas.objects.get(pk=atlas.pk), was_due)


def refuse_if_sooner(atlas: Atlas, was_due: Due | None) -> None:
    if warnings(atlas, was_due):
        raise InputError("That would bring the reveal forward. Do it in Manage, which asks first.")


def awaited(atlas: Atlas) -> list[str]:
    """What the reveal would have to wait for."""
    waits = []
    last = last_deadline(atlas)
    if last and timezone.now() <= last + (_STORING if atlas.closes_at else timedelta()):
        waits.append(f"the last deadline, on {atlas.when(last)}")
    elif last and UploadBacklog.any_received_by(last):
        waits.append("uploads that arrived in time and are still being stored")
    runs = Run.objects.counted().filter(version=atlas.version, submission__baseline=False)
    if unfinished := runs.unfinished().count():
        waits.append(f"{counted(unfinished, 'submission')} still to be scored")
    if failed := runs.filter(status=Run.Status.FAILED).count():
        waits.append(f"{counted(failed, 'submission')} whose scoring failed or was cancelled")
    if unjudged := runs.unjudged().count():
        waits.append(f"a mended checker, which failed on private cases of {counted(unjudged, 'submission')}")
    preparing = atlas.versions.filter(status=AtlasVersion.Status.PREPARING)
    if (preparing | atlas.ready_later_versions()).filter(draft=False).exists():
        waits.append("a new version of the atlas")
    return waits


@transaction.atomic
def ask_for_reveal(atlas: Atlas, by: User, *, at_once: bool = False) -> None:
    atlas = _unrevealed(atlas)
    if not atlas.reveal_asked_at:
        atlas.reveal_asked_at = timezone.now()
        atlas.save(update_fields=["reveal_asked_at"])
        Event.note(atlas, by, "Asked for the reveal.")
    if at_once and (waits := awaited(atlas)):
        _reveal(atlas, by, f"Revealed the results without waiting for {' or '.join(waits)}.")
    reveal_if_ready(atlas)


@transaction.atomic
def call_off_reveal(atlas: Atlas, by: User) -> None:
    atlas = _unrevealed(atlas)
    atlas.reveal_asked_at = None
    atlas.save(update_fields=["reveal_asked_at"])
    Event.note(atlas, by, "Called off the reveal.")


def reveal_if_ready(atlas: Atlas) -> None:
    """The caller holds the atlas's lock."""
    if atlas.reveal_asked_at and not atlas.revealed_at and not awaited(atlas):
        _reveal(atlas, None, "Revealed the results.")


def reveal_due_atlases() -> None:
    asked = Atlas.objects.filter(reveal_asked_at__isnull=False, revealed_at=None)
    for pk in asked.values_list("pk", flat=True):
        with transaction.atomic():
            reveal_if_ready(Atlas.objects.lock(pk))


def _unrevealed(atlas: Atlas) -> Atlas:
    (atlas := Atlas.objects.lock(atlas.pk)).require(Action.REVEAL)
    if not atlas.live_version:
        raise InputError("No version is live yet, so there are no results.")
    if atlas.revealed_at:  # An archived atlas may have been revealed too.
        raise InputError("The results have been revealed already.")
    return atlas


def _reveal(atlas: Atlas, by: User | None, text: str) -> None:
    atlas.revealed_at = timezone.now()
    atlas.save(update_fields=["revealed_at"])
    Event.note(atlas, by, text)
    atlas.hold_versions()
