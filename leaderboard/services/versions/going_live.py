"""A ready version's way to the board: it is held as a draft, or rescored and then made live."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event
from leaderboard.services.versions.comparing import changed_rules, exposed_by, new_audit_errors, private_ids
from leaderboard.services.versions.following import follow_live
from leaderboard.services.versions.rows import refresh
from leaderboard.submissions.models import Run
from leaderboard.submissions.queue import enqueue
from scoring.core.display import counted
from scoring.core.errors import InputError


def queue_runs(version: AtlasVersion) -> None:
    atlas = version.atlas = Atlas.objects.lock(version.atlas_id)
    if atlas.kind_name not in ("", version.outline.kind):
        raise InputError(f"{version.file_name} is of the kind {version.outline.kind}, not {atlas.kind_name}.")
    atlas.kind_name = version.outline.kind
    atlas.kind.check_rules(version.rules)
    atlas.save(update_fields=["kind_name"])
    if version in atlas.ready_later_versions():
        # A try whose commit failed leaves its changes in the object, so only the row can be believed.
        version.refresh_from_db(fields=["draft"])
        if not version.draft and (reason := _reason_to_hold(atlas, version)):
            _hold(version, reason)
        enqueue(atlas.submissions.only("owner", "track", "atlas").order_by("-pk"), version, rescoring=True)
        publish_if_rescored(atlas)


def _reason_to_hold(atlas: Atlas, version: AtlasVersion) -> str:
    """Empty if the version may go live by itself."""
    if reason := _exposure(atlas, version):
        return reason
    if version.hold_on_error and new_audit_errors(atlas, version):
        return "its audit found an error"
    if not (live := atlas.live_version):
        return ""
    # A later release may find other cases or rules in a file, and that must not change a board unasked.
    if not version.reuses_nothing and version.options.without_split() == live.options.without_split():
        is_copy = version.file_from_version and version.decisions == live.decisions
        if is_copy and version.outline.digest != live.outline.digest:
            return "the live file is now read as other cases"
        if version.outline.revision != live.outline.revision and (
            unasked := changed_rules(live.outline.rules_in_force(version.rules), version.rules_in_force)
        ):
            return f"it is now read with other rules than the live version ({unasked})"
    return f"the atlas is {state}" if (state := atlas.state()).is_final else ""


def _exposure(atlas: Atlas, version: AtlasVersion, previous: AtlasVersion | None = None) -> str:
    """Empty if it exposes no private cases but those of `previous`, which were agreed to."""
    if (ids := exposed_by(atlas, version)) and ids - private_ids(previous):
        return f"it makes {counted(len(ids), 'private case')} public"
    return ""


def _hold(version: AtlasVersion, reason: str) -> None:
    version.draft, version.message = True, f"It is held as a draft: {reason}."
    version.save(update_fields=["draft", "message"])
    Event.note(version.atlas, None, f"Held version {version.number} as a draft: {reason}.")


@transaction.atomic
def publish(version: AtlasVersion, by: User | None = None, *, at_once: bool = False) -> None:
    """Publishes a draft. It becomes live when its rescoring has ended, or `at_once`."""
    atlas = Atlas.objects.lock(version.atlas_id)
    refresh(version)
    if not atlas.ready_later_versions().filter(pk=version.pk).update(draft=False, message=""):
        raise InputError(f"Version {version.number} is not ready, or is no newer than the live one.")
    how = ", without waiting" if at_once else ""
    Event.note(atlas, by, f"Published version {version.number}{how}.")
    if at_once:
        _make_live(atlas, version)
    publish_if_rescored(atlas)


def publish_if_rescored(atlas: Atlas) -> None:
    """Makes each version live once its rescoring has ended. The caller holds the atlas's lock."""

    def rescored(version: AtlasVersion) -> bool:
        owed = scored_before(atlas, version).exclude(status__in=[Run.Status.SCORED, Run.Status.REFUSED])
        return not owed.exists()

    while version := next(filter(rescored, atlas.ready_later_versions().filter(draft=False)), None):
        _make_live(atlas, version)


def scored_before(atlas: Atlas, version: AtlasVersion) -> QuerySet[Run]:
    """The version's runs of the submissions that have a score on the live one."""
    return version.runs.filter(
        submission__runs__version=atlas.live_version_id or 0, submission__runs__status=Run.Status.SCORED
    )


def _make_live(atlas: Atlas, version: AtlasVersion) -> None:
    waiting = list(atlas.later_versions().exclude(pk=version.pk))
    replaced, atlas.live_version = atlas.live_version, version
    atlas.save(update_fields=["live_version"])
    atlas.versions.filter(pk=version.pk).update(went_live_at=timezone.now())
    Event.note(atlas, None, f"Version {version.number} went live.")
    # The new version has a run to replace each of these. A worker that holds one loses its lease.
    superseded = atlas.versions.exclude(pk=version.pk).exclude(pk__in=atlas.ready_later_versions())
    outdated = Run.objects.unfinished().filter(version__in=superseded)
    first_timers = outdated.filter(rescoring=False).values("submission")
    version.runs.filter(submission__in=first_timers).update(rescoring=False)
    outdated.delete()
    # They were compared with the version before this one, which may have had other private cases.
    for coming in atlas.ready_later_versions().filter(draft=False):
        if reason := _exposure(atlas, coming, previous=replaced):
            _hold(coming, reason)
    follow_live(atlas, waiting)
