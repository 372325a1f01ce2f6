"""An atlas's life: a version is added, prepared, rescored and published."""

import tarfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from leaderboard.atlases.files import remove, storing
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.standings import place_all_entries
from leaderboard.submissions.models import Run
from leaderboard.submissions.queue import enqueue
from leaderboard.workflows.doorbell import ring
from scoring.cases import Visibility
from scoring.child import in_child
from scoring.errors import InputError
from scoring.inputs import is_clutter, name_of
from scoring.outline import Outline
from scoring.preparing import Prepare


@transaction.atomic
def save_atlas(atlas: Atlas, edited: Collection[str]) -> None:
    """Of an atlas that exists, saves only the edited fields, so that others' changes meanwhile are kept."""
    if atlas.pk is None:
        atlas.save()
        return
    Atlas.objects.lock(atlas.pk)
    atlas.save(update_fields=edited)
    atlas.refresh_from_db()
    if "counts" in edited:
        place_all_entries(atlas)


def check_opening(atlas: Atlas, visibility: str) -> None:
    """Beside a new file, "open" reads as if it were about that file alone, and it is not."""
    if atlas.current_id and visibility == Visibility.OPEN != atlas.visibility:
        raise InputError(
            f"{atlas.slug} is closed, and opening it would show the live version's cases at once. "
            "Add the version first, and then change the visibility on its own in the admin."
        )


def upload_version(atlas: Atlas, file: "File[Any]", *, draft: bool) -> AtlasVersion:
    """Stores the file for a worker to prepare."""
    with storing("atlases", file) as source, transaction.atomic():
        version = _new_version(atlas, file_name=Path(file.name or "atlas").name, source=source, draft=draft)
    ring()
    return version


def import_version(
    atlas: Atlas, path: Path, *, draft: bool = False, edited: Collection[str] = ()
) -> AtlasVersion:
    """Prepares a file or folder here and now. Only if that works is anything saved, `atlas` included."""
    try:
        atlas.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise InputError(f"The atlas's {field} cannot be used. {problems[0]}") from None
    name = name_of(path)
    with TemporaryDirectory(prefix="minrank-") as scratch:
        pack = Path(scratch, "pack")
        outline = in_child(
            Prepare(path=path, name=name, pack=pack, limits=settings.LIMITS, kind=atlas.kind_name)
        )
        if path.is_dir():
            folder, path, name = path.resolve(), Path(scratch, "source"), f"{name}.tar"
            with tarfile.open(path, "w", dereference=True) as archive:
                archive.add(
                    folder, folder.name, filter=lambda member: None if is_clutter(member.name) else member
                )
        with storing("atlases", path) as source, storing("packs", pack) as packed, transaction.atomic():
            save_atlas(atlas, edited)
            ready = _as_ready(outline, packed)
            version = _new_version(atlas, file_name=name, source=source, draft=draft, **ready)
            _rescore(version)
    ring()
    return version


def accept_version(version: AtlasVersion, outline: Outline, pack: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the version is no longer this worker's."""
    with storing("packs", pack) as packed, transaction.atomic():
        Atlas.objects.lock(version.atlas_id)
        version.end(**_as_ready(outline, packed))
        _rescore(version)
    ring()


def refuse_version(version: AtlasVersion, reason: str) -> None:
    """Keeps only the reason."""
    source = version.source
    version.end(AtlasVersion.Status.REFUSED, message=reason, source="")
    remove(source)


def scored_before(atlas: Atlas, version: AtlasVersion) -> QuerySet[Run]:
    """The version's runs of the submissions that have a score on the current one."""
    return version.runs.filter(
        submission__runs__version=atlas.current_id or 0, submission__runs__status=Run.Status.SCORED
    )


def publish_if_rescored(atlas: Atlas) -> None:
    """No score leaves the board for want of a run. The caller holds the atlas's lock."""
    for version in atlas.coming_versions().filter(draft=False):
        if (
            not scored_before(atlas, version)
            .exclude(status__in=[Run.Status.SCORED, Run.Status.REFUSED])
            .exists()
        ):
            _make_current(atlas, version)


@transaction.atomic
def publish(version: AtlasVersion, *, at_once: bool = False) -> None:
    """Ends its time as a draft. It becomes current when its rescoring has ended, or `at_once`."""
    atlas = Atlas.objects.lock(version.atlas_id)
    if not atlas.coming_versions().filter(pk=version.pk).update(draft=False):
        raise InputError(f"Version {version.number} is not ready, or is no newer than the current one.")
    if at_once:
        _make_current(atlas, version)
    publish_if_rescored(atlas)


@transaction.atomic
def discard(version: AtlasVersion) -> None:
    """Removes a version that has never been current, with its runs."""
    Atlas.objects.lock(version.atlas_id)
    version.refresh_from_db()
    if version.published_at:
        raise InputError(f"Version {version.number} has been live, so it is kept.")
    _delete_version(version)


@transaction.atomic
def delete_atlas(atlas: Atlas) -> None:
    """Only possible while nobody has uploaded to it."""
    for version in Atlas.objects.lock(atlas.pk).versions.all():
        _delete_version(version)
    atlas.delete()


def _delete_version(version: AtlasVersion) -> None:
    files = [version.source, version.pack, *version.runs.values_list("results", flat=True)]
    version.delete()
    transaction.on_commit(partial(remove, *files))


def _new_version(atlas: Atlas, **fields: Any) -> AtlasVersion:
    atlas = Atlas.objects.lock(atlas.pk)
    last = atlas.versions.aggregate(number=Max("number"))["number"] or 0
    return AtlasVersion.objects.create(atlas=atlas, number=last + 1, **fields)


def _as_ready(outline: Outline, pack: str) -> dict[str, Any]:
    return {
        "status": AtlasVersion.Status.READY,
        "pack": pack,
        "outline_json": outline.model_dump(mode="json"),
    }


def _rescore(version: AtlasVersion) -> None:
    atlas = version.atlas = Atlas.objects.lock(version.atlas_id)
    if atlas.kind_name not in ("", version.outline.kind):
        raise InputError(f"{version.file_name} is of the kind {version.outline.kind}, not {atlas.kind_name}.")
    atlas.kind_name = version.outline.kind
    atlas.save(update_fields=["kind_name"])
    if version in atlas.coming_versions():
        enqueue(atlas.submissions.only("owner", "track", "atlas").order_by("-pk"), version, rescoring=True)
        publish_if_rescored(atlas)


def _make_current(atlas: Atlas, version: AtlasVersion) -> None:
    atlas.current = version
    atlas.save(update_fields=["current"])
    atlas.versions.filter(pk=version.pk).update(published_at=timezone.now())
    # Each of these has a twin on the new version, which stands in for it. A worker that holds one lets go.
    outdated = Run.objects.unfinished().filter(version__atlas=atlas, version__number__lt=version.number)
    first_timers = outdated.filter(rescoring=False).values("submission")
    version.runs.filter(submission__in=first_timers).update(rescoring=False)
    outdated.delete()
