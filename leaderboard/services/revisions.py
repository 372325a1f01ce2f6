"""What a change of scorer does to the site: recording revisions, and rescoring the affected atlases."""

from collections.abc import Iterator

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, KindRevision
from leaderboard.atlases.states import State
from leaderboard.services.versions import copy_live, restart
from scoring.core.errors import InputError
from scoring.evaluation.registry import installed_revisions

Status = AtlasVersion.Status


def record_revisions() -> list[str]:
    """Makes this process's revisions the site's. Returns a line for each atlas that has another.

    It can be repeated, cut short, or run by two processes at once.
    """
    installed = installed_revisions()
    for kind, revision in installed.items():
        KindRevision.objects.update_or_create(kind=kind, defaults={"revision": revision})
    KindRevision.objects.exclude(kind__in=installed).delete()
    for pk in Atlas.objects.filter(kind_name__in=installed).order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            if atlas := Atlas.objects.select_for_update(no_key=True).filter(pk=pk).first():
                catch_up(atlas)
    return list(outdated_atlases())


def catch_up(atlas: Atlas) -> None:
    """Brings the atlas's waiting versions to the recorded revision, and starts its rescoring if one is due.

    The caller holds the lock.
    """
    if not (revision := KindRevision.recorded().get(atlas.kind_name)):
        return
    confirm = needs_confirmation(atlas)
    for version in atlas.later_versions().exclude(revision__in=["", revision]):
        if version.status != Status.REFUSED or version.reuses_nothing:
            held = " It is held as a draft." if confirm and not version.draft else ""
            Event.note(atlas, None, f"Began version {version.number} again, for the new scorer.{held}")
            restart(version, draft=version.draft or confirm)
    if new_revision(atlas) and not (atlas.state().is_final or waiting_copy(atlas)):
        why = f"The scorer changed from revision {atlas.version.revision} to {revision}."
        copy_live(atlas, None, draft=confirm, why=why, reuses_nothing=True)


@transaction.atomic
def rescore(atlas: Atlas, by: User) -> AtlasVersion:
    """Judges every case of every submission again, as a new version of the live file.

    Where a change of scorer would wait for an organiser, so does this: the version is a draft.
    """
    if not (atlas := Atlas.objects.lock(atlas.pk)).live_version:
        raise InputError("No version is live yet, so there is nothing to rescore.")
    if waiting := waiting_copy(atlas):
        raise InputError(f"Version {waiting.number} is a rescoring already. Publish or discard it first.")
    newer = list(atlas.waiting_files().filter(status=Status.READY))
    version = copy_live(
        atlas, by, draft=needs_confirmation(atlas), why="It rescores every submission.", reuses_nothing=True
    )
    # Their results may have been taken from the live version.
    for each in newer:
        restart(each)
    return version


def new_revision(atlas: Atlas) -> str:
    """The site's revision of the atlas's kind, if the live board was scored by another."""
    revision = KindRevision.recorded().get(atlas.kind_name, "")
    return revision if atlas.live_version and atlas.live_version.revision != revision else ""


def needs_confirmation(atlas: Atlas) -> bool:
    """Whether only an organiser may change its scorer: it is final, or a competition that has opened."""
    if not atlas.live_version or (state := atlas.state()) is State.NOT_OPEN:
        return False
    return state.is_final or atlas.is_competition


def waiting_copy(atlas: Atlas) -> AtlasVersion | None:
    """The waiting copy of the live file. A refused change of settings is none."""
    return atlas.waiting_copies().exclude(status=Status.REFUSED, reuses_nothing=False).last()


def outdated_notice(atlas: Atlas) -> str:
    """What happens next to an atlas whose live board was scored by another revision. Empty for any other."""
    if not (revision := new_revision(atlas)):
        return ""
    changed = f"The scorer has changed from revision {atlas.version.revision} to {revision}."
    waiting = "Until then the board stays as it is, and new submissions wait for their results."
    if not (version := waiting_copy(atlas)):
        if (state := atlas.state()).is_final:
            return f"{changed} The atlas is {state}, so its board stays unless an organiser rescores it."
        return f"{changed} An organiser must press Rescore in Manage. {waiting}"
    if version.status in (Status.REFUSED, Status.FAILED):
        return (
            f"{changed} It could not read the live file (see version {version.number} in Manage), "
            f"so an organiser must add a corrected one. {waiting}"
        )
    if version.draft:
        confirm = f"An organiser must confirm it, by publishing version {version.number} in Manage."
        return f"{changed} {confirm} {waiting}"
    return f"{changed} Submissions are being rescored as version {version.number}, which then goes live."


def outdated_atlases() -> Iterator[str]:
    for atlas in Atlas.objects.published().order_by("pk"):
        if notice := outdated_notice(atlas):
            yield f"{atlas.slug}: {notice}"
