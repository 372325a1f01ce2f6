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
from leaderboard.services.versions.making import new_version, unsaved_version
from leaderboard.storage.files import local_copy, storing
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
        with preparing(unsaved_version(atlas, file_name=name), path, pack) as task:
            outline = in_child(task)
        if path.is_dir():
            folder, path, name = path.resolve(), Path(scratch, "source"), f"{name}.tar"
            write_tar(path, folder)
        with storing("atlases", path) as source, storing("packs", pack) as packed, transaction.atomic():
            save_atlas(atlas, edited)
            fields = _as_ready(outline, packed) | fields
            return new_version(atlas, None, file_name=name, source=source, draft=draft, **fields)


@contextmanager
def preparing(version: AtlasVersion, path: Path, pack: Path) -> Iterator[PrepareTask]:
    live, options = version.atlas.live_version, version.options
    draw = options.private_share, options.seed
    same_draw = live and options.private_share and (live.options.private_share, live.options.seed) == draw
    with local_copy(live.pack, check=True) if live and same_draw else nullcontext() as earlier:
        yield PrepareTask(
            path=path,
            name=version.file_name,
            pack=pack,
            limits=settings.LIMITS,
            options=replace(options, kind=version.atlas.kind_name),
            rules=version.rules,
            earlier=earlier,
            audit=True,
        )


def accept_version(version: AtlasVersion, outline: Outline, pack: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the version is no longer this worker's."""
    with storing("packs", pack) as packed, transaction.atomic():
        Atlas.objects.lock(version.atlas_id)
        version.end(**_as_ready(outline, packed))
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


def _as_ready(outline: Outline, pack: str) -> dict[str, Any]:
    if (recorded := KindRevision.recorded().get(outline.kind, outline.revision)) != outline.revision:
        raise ServerError(
            f"The kind {outline.kind} has revision {outline.revision} here, and the site uses {recorded}. "
            "If this one is right, run: minrank manage migrate"
        )
    return {
        "status": AtlasVersion.Status.READY,
        "pack": pack,
        "revision": outline.revision,
        "outline_json": outline.model_dump(mode="json"),
    }
