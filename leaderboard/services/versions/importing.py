"""Taking in an atlas's file, and reading it here or in a worker."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils.text import Truncator

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, KindRevision
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.atlases import save_atlas
from leaderboard.services.versions.going_live import queue_runs
from leaderboard.services.versions.making import new_version
from leaderboard.services.versions.rows import (
    discard,
    give_way,
    is_read_as,
    restore_settings,
    unsaved_version,
)
from leaderboard.storage.files import local_copy, storing
from scoring.atlas.challenges.cases import Decisions
from scoring.atlas.outline import Outline
from scoring.core.errors import InputError, RecipeChoiceError, RuleChoiceError, ServerError
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child
from scoring.evaluation.prepare import PrepareTask, atlas_budget
from scoring.inputs import name_of
from scoring.inputs.packing import write_tar


def upload_version(
    atlas: Atlas, file: "File[Any]", *, draft: bool, by: User, edited: Collection[str] = (), **fields: Any
) -> AtlasVersion:
    """Saves the atlas, and stores the file for a worker to prepare."""
    atlas_budget(settings.LIMITS).check_packed(str(file.name), file.size)
    with storing("atlases", file) as source, transaction.atomic():
        save_atlas(atlas, edited, by)
        name = Path(file.name or "atlas").name
        return new_version(atlas, by, file_name=name, source=source, draft=draft, **fields)


def import_version(
    atlas: Atlas, path: Path, *, draft: bool = False, edited: Collection[str] = (), **fields: Any
) -> AtlasVersion:
    """Prepares a file or folder here and now. Only if that works is anything saved, `atlas` included."""
    name = name_of(path)
    with scratch_folder() as scratch:
        pack = Path(scratch, "pack")
        with preparing(unsaved_version(atlas, file_name=name), path, pack, Decisions()) as task:
            outline = in_child(task)
        if path.is_dir():
            folder, path, name = path.resolve(), Path(scratch, "source"), f"{name}.tar"
            write_tar(path, folder)
        with storing("atlases", path) as source, storing("packs", pack) as packed, transaction.atomic():
            save_atlas(atlas, edited)
            fields = _as_ready(outline, packed) | fields
            return new_version(atlas, None, file_name=name, source=source, draft=draft, **fields)


@contextmanager
def preparing(version: AtlasVersion, path: Path, pack: Path, decisions: Decisions) -> Iterator[PrepareTask]:
    live, options, keeps_cases = version.atlas.live_version, version.options, _keeps_live_cases(version)
    draw = options.private_share, options.seed
    same_draw = live and options.private_share and (live.options.private_share, live.options.seed) == draw
    needs_live = same_draw or keeps_cases
    with local_copy(live.pack, check=True) if live and needs_live else nullcontext() as live_pack:
        yield PrepareTask(
            path=path,
            name=version.file_name,
            pack=pack,
            limits=settings.LIMITS,
            options=replace(
                options.without_split() if keeps_cases else options, kind=version.atlas.kind_name
            ),
            rules=version.rules,
            earlier=None if keeps_cases else live_pack,
            decisions=decisions,
            as_read=live_pack if keeps_cases else None,
            audit=True,
        )


def _keeps_live_cases(version: AtlasVersion) -> bool:
    """Whether only its challenges' cases are to differ, whatever today's reader would find in the file."""
    live = version.atlas.live_version
    return bool(live and version.file_from_version and version.decisions and is_read_as(version, live))


def accept_version(version: AtlasVersion, outline: Outline, pack: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the version is no longer this worker's."""
    with storing("packs", pack) as packed, transaction.atomic():
        atlas = version.atlas = Atlas.objects.lock(version.atlas_id)
        version.end(**_as_ready(outline, packed, version.revision if _keeps_live_cases(version) else ""))
        if version.from_challenges and outline.digest == atlas.version.outline.digest:
            discard(atlas.versions.get(pk=version.pk))  # A newer file has brought the same cases.
            return
        if version in (copies := atlas.waiting_copies()):
            give_way(copies.filter(number__lt=version.number), version, None)
        queue_runs(version)
    notify_workers()


@transaction.atomic
def refuse_version(version: AtlasVersion, error: InputError) -> None:
    """The file is kept until it is discarded, since another folder, list or split may make it readable."""
    atlas = Atlas.objects.select_for_update(no_key=True).filter(pk=version.atlas_id).first()
    version.end(
        AtlasVersion.Status.REFUSED,
        message=str(error),
        fitting_recipes=error.recipes if isinstance(error, RecipeChoiceError) else [],
        rule_choices={error.rule: error.choices} if isinstance(error, RuleChoiceError) else {},
    )
    assert atlas  # Deleting it would have ended the claim.
    Event.note(atlas, None, f"Refused version {version.number}: {Truncator(str(error)).chars(300)}")
    restore_settings(atlas, None)


def _as_ready(outline: Outline, pack: str, revision: str = "") -> dict[str, Any]:
    """`revision` is the version's, if its cases were read before, perhaps by another."""
    revision = revision or outline.revision
    if (recorded := KindRevision.recorded().get(outline.kind, revision)) != revision:
        raise ServerError(
            f"The kind {outline.kind} has revision {revision} here, and the site uses {recorded}. "
            "If this one is right, run: minrank manage migrate"
        )
    return {
        "status": AtlasVersion.Status.READY,
        "pack": pack,
        "revision": revision,
        "outline_json": outline.model_dump(mode="json"),
    }
