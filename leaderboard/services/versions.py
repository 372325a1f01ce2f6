"""Adding, preparing, rescoring, publishing and discarding an atlas's versions."""

import tarfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, KindRevision
from leaderboard.atlases.models.import_settings import as_settings
from leaderboard.jobs.notify import notify_workers
from leaderboard.services.atlases import save_atlas
from leaderboard.storage.files import local_copy, remove, storing
from leaderboard.submissions.models import Run
from leaderboard.submissions.queue import enqueue
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.display import counted
from scoring.core.errors import InputError, ServerError
from scoring.core.findings import Finding, Severity
from scoring.core.scratch import scratch_folder
from scoring.evaluation.child import in_child
from scoring.evaluation.differences import Differences
from scoring.evaluation.prepare import PrepareTask, atlas_budget
from scoring.evaluation.registry import get_kind
from scoring.inputs import is_clutter, name_of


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


@transaction.atomic
def reimport(version: AtlasVersion, *, draft: bool, by: User) -> None:
    """Makes a new version from this one's file, with the atlas's current import settings."""
    new_version(version.atlas, by, file_name=version.file_name, source=version.source, draft=draft)


def restart(version: AtlasVersion, **changes: Any) -> None:
    """Begins a version that has never been live again, under its number. The caller holds the lock.

    Its row is replaced, so that its runs go with it and a worker that is reading it loses its claim.
    """
    made = _unsaved_version(version.atlas, version, **_kept(version) | {"number": version.number} | changes)
    _delete_version(version)
    made.save()
    _begin(made)


def replace_version(version: AtlasVersion, by: User | None, **changes: Any) -> AtlasVersion:
    """As `restart`, but under a new number, so that no page made for the old one can publish it."""
    why = f"It replaces version {version.number}."
    made = new_version(version.atlas, by, why=why, like=version, **_kept(version) | changes)
    _delete_version(version)
    return made


def _kept(version: AtlasVersion) -> dict[str, Any]:
    names = ("file_name", "source", "draft", "file_from_version", "reuses_nothing", "hold_on_error")
    return version.import_settings | {name: getattr(version, name) for name in names}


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
        with preparing(_unsaved_version(atlas, file_name=name), path, pack) as task:
            outline = in_child(task)
        if path.is_dir():
            folder, path, name = path.resolve(), Path(scratch, "source"), f"{name}.tar"
            with tarfile.open(path, "w", dereference=True) as archive:
                archive.add(
                    folder, folder.name, filter=lambda member: None if is_clutter(member.name) else member
                )
        with storing("atlases", path) as source, storing("packs", pack) as packed, transaction.atomic():
            save_atlas(atlas, edited)
            fields = _as_ready(outline, packed) | fields
            return new_version(atlas, None, file_name=name, source=source, draft=draft, **fields)


def accept_version(version: AtlasVersion, outline: Outline, pack: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the version is no longer this worker's."""
    with storing("packs", pack) as packed, transaction.atomic():
        Atlas.objects.lock(version.atlas_id)
        version.end(**_as_ready(outline, packed))
        _queue_runs(version)
    notify_workers()


@transaction.atomic
def refuse_version(version: AtlasVersion, reason: str, fitting_recipes: Sequence[str] = ()) -> None:
    """The file is kept until it is discarded, since another folder, list or split may make it readable."""
    atlas = Atlas.objects.select_for_update(no_key=True).filter(pk=version.atlas_id).first()
    version.end(AtlasVersion.Status.REFUSED, message=reason, fitting_recipes=list(fitting_recipes))
    assert atlas  # Deleting it would have ended the claim.
    Event.note(atlas, None, f"Refused version {version.number}: {Truncator(reason).chars(300)}")


def scored_before(atlas: Atlas, version: AtlasVersion) -> QuerySet[Run]:
    """The version's runs of the submissions that have a score on the live one."""
    return version.runs.filter(
        submission__runs__version=atlas.live_version_id or 0, submission__runs__status=Run.Status.SCORED
    )


def exposed_by(atlas: Atlas, version: AtlasVersion) -> set[str]:
    """The live ids of the cases whose results are still hidden, and that the version would make public."""
    if atlas.revealed_at or not (private := _private_ids(atlas.live_version)):
        return set()
    new_ids = differences(atlas.version, version).new_ids
    with version.open_pack() as pack:
        public = set(pack.ids_in(Pool.PUBLIC))
    return {case_id for case_id in private if new_ids.get(case_id) in public}


def differences(old: AtlasVersion, new: AtlasVersion) -> Differences:
    return _differences(new.outline.kind, old.pack, new.pack)


@lru_cache(maxsize=2)
def _differences(kind: str, old_pack: str, new_pack: str) -> Differences:
    """A stored pack never changes, and a preview asks each second while it is being rescored."""
    with local_copy(old_pack) as old, local_copy(new_pack) as new, Pack(old) as before, Pack(new) as after:
        return Differences.between(get_kind(kind), before, after)


def audit_errors(version: AtlasVersion | None) -> list[Finding]:
    if not version:
        return []
    with version.open_pack() as pack:
        return [each for each in pack.findings() if each.severity is Severity.ERROR]


def new_audit_errors(atlas: Atlas, version: AtlasVersion) -> list[Finding]:
    """Without those of the live version, which were agreed to."""
    agreed = [(each.code, each.cases) for each in audit_errors(atlas.live_version)]
    return [each for each in audit_errors(version) if (each.code, each.cases) not in agreed]


def _private_ids(version: AtlasVersion | None) -> set[str]:
    if not (version and version.outline.has_private_cases):
        return set()
    with version.open_pack() as pack:
        return set(pack.ids_in(Pool.PRIVATE))


def publish_if_rescored(atlas: Atlas) -> None:
    """Makes each version live once its rescoring has ended. The caller holds the atlas's lock."""

    def rescored(version: AtlasVersion) -> bool:
        owed = scored_before(atlas, version).exclude(status__in=[Run.Status.SCORED, Run.Status.REFUSED])
        return not owed.exists()

    while version := next(filter(rescored, atlas.ready_later_versions().filter(draft=False)), None):
        _make_live(atlas, version)


@transaction.atomic
def publish(version: AtlasVersion, by: User | None = None, *, at_once: bool = False) -> None:
    """Publishes a draft. It becomes live when its rescoring has ended, or `at_once`."""
    atlas = Atlas.objects.lock(version.atlas_id)
    _refresh(version)
    if not atlas.ready_later_versions().filter(pk=version.pk).update(draft=False, message=""):
        raise InputError(f"Version {version.number} is not ready, or is no newer than the live one.")
    how = ", without waiting" if at_once else ""
    Event.note(atlas, by, f"Published version {version.number}{how}.")
    if at_once:
        _make_live(atlas, version)
    publish_if_rescored(atlas)


@transaction.atomic
def discard(version: AtlasVersion, by: User | None = None) -> None:
    """Removes a version that has never been live, with its runs and the settings that came with it."""
    atlas = Atlas.objects.lock(version.atlas_id)
    _refresh(version)
    was_newest = version == atlas.versions_in_order().last()
    if version.went_live_at:
        raise InputError(f"Version {version.number} has been live, so it is kept.")
    Event.note(atlas, by, f"Discarded version {version.number}.")
    _delete_version(version)
    Atlas.objects.filter(pk=atlas.pk).update(
        highest_discarded_number=max(atlas.highest_discarded_number, version.number)
    )
    if was_newest:
        restore_settings(atlas, by)


@transaction.atomic
def delete_atlas(atlas: Atlas) -> None:
    """Only possible while nobody has uploaded to it."""
    if Atlas.objects.lock(atlas.pk).submissions.exists():
        raise InputError("An atlas that has submissions can only be archived.")
    for version in atlas.versions.all():
        _delete_version(version)
    atlas.delete()


def _refresh(version: AtlasVersion) -> None:
    try:
        version.refresh_from_db()
    except AtlasVersion.DoesNotExist:
        raise InputError(f"Version {version.number} has just been discarded or imported again.") from None


def _delete_version(version: AtlasVersion) -> None:
    shared, results = {version.source, version.pack}, list(version.runs.values_list("results", flat=True))
    others = AtlasVersion.objects.filter(atlas=version.atlas_id).values_list("source", "pack")
    version.delete()
    # Versions that were made from one another share their files, and the next may not be saved yet.
    transaction.on_commit(lambda: remove(*shared.difference(*others), *results), robust=True)


def new_version(
    atlas: Atlas, by: User | None, *, why: str = "", like: AtlasVersion | None = None, **fields: Any
) -> AtlasVersion:
    """It gets the next number, and those of the atlas's import settings that `fields` leave out.

    It keeps the cases of the version that it is `like`, where that is possible.
    """
    atlas = Atlas.objects.lock(atlas.pk)
    version = _unsaved_version(atlas, like, number=atlas.highest_version_number() + 1, **fields)
    version.save()
    state = ", a draft" if version.draft else ""
    Event.note(atlas, by, f"Added {version.file_name} as version {version.number}{state}. {why}".strip())
    _begin(version)
    return version


def _begin(version: AtlasVersion) -> None:
    if not version.unfinished:
        _queue_runs(version)
    if version.unfinished or version.runs.exists():
        notify_workers()


def copy_live(atlas: Atlas, by: User | None, *, draft: bool, why: str, **changes: Any) -> AtlasVersion:
    """A new version of the live file. It takes the place of any that waits, and keeps that one's settings.

    The caller holds the lock. Drafts of newer files are left as they are, and can be published afterwards.
    """
    live, base = atlas.version, atlas.settings_version()
    assert base
    fields = base.import_settings | {"reuses_nothing": base.reuses_nothing and base != live} | changes
    replaced = list(atlas.later_versions().filter(file_from_version=live.file_number))
    file = {"file_name": live.file_name, "source": live.source, "file_from_version": live.file_number}
    version = new_version(atlas, by, draft=draft, why=why, like=base if base.pack else live, **file, **fields)
    for each in replaced:
        Event.note(atlas, by, f"Discarded version {each.number}, which version {version.number} replaces.")
        _delete_version(each)
    return version


def _unsaved_version(atlas: Atlas, like: AtlasVersion | None = None, **fields: Any) -> AtlasVersion:
    revision = KindRevision.recorded().get(atlas.kind_name, "")
    usual = {"options": atlas.options, "rules": atlas.rules, "revision": revision}
    version = AtlasVersion(atlas=atlas, **usual | fields)
    if like and _can_keep_cases(version, like):
        version.status, version.pack, version.revision = like.status, like.pack, revision or like.revision
        version.outline_json = like.outline.model_dump(mode="json")
    return version


def _can_keep_cases(version: AtlasVersion, like: AtlasVersion) -> bool:
    """If so, its file is not read again, since today's reader might find other cases or rules in it."""
    same = (version.source, version.options) == (like.source, like.options)
    if not (same and like.pack and like.outline.kind == version.atlas.kind_name):
        return False
    try:
        kind = version.atlas.kind
        kind.check_rules(rules := like.outline.rules_in_force(version.rules))
        kind.check_rules_fit(rules, like.outline)
    except InputError:
        return False
    return like.outline.revision in (version.revision or like.revision, *kind.keeps_cases_of)


def restore_settings(atlas: Atlas, by: User | None) -> None:
    """Gives the atlas its newest version's import settings, so that discarded ones do not reach the next."""
    if not (version := atlas.versions_in_order().last()):
        return
    restored = as_settings(version.options) | {"rules": version.rules}
    for field, value in restored.items():
        setattr(atlas, field, value)
    save_atlas(atlas, list(restored), by)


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


def _queue_runs(version: AtlasVersion) -> None:
    atlas = version.atlas = Atlas.objects.lock(version.atlas_id)
    if atlas.kind_name not in ("", version.outline.kind):
        raise InputError(f"{version.file_name} is of the kind {version.outline.kind}, not {atlas.kind_name}.")
    atlas.kind_name = version.outline.kind
    atlas.kind.check_rules(version.rules)
    atlas.save(update_fields=["kind_name"])
    if version in atlas.ready_later_versions():
        _hold_if_exposing(atlas, version)
        _hold_if_faulty(atlas, version)
        _hold_if_read_otherwise(atlas, version)
        if not version.draft and atlas.live_version and (state := atlas.state()).is_final:
            _hold(version, f"the atlas is {state}")
        enqueue(atlas.submissions.only("owner", "track", "atlas").order_by("-pk"), version, rescoring=True)
        publish_if_rescored(atlas)


def _hold_if_exposing(atlas: Atlas, version: AtlasVersion, previous: AtlasVersion | None = None) -> None:
    """Makes it a draft if it exposes private cases, except those of `previous`, which were agreed to."""
    # A try whose commit failed leaves its changes in the object, so only the row can be believed.
    version.refresh_from_db(fields=["draft"])
    if not version.draft and (ids := exposed_by(atlas, version)) and ids - _private_ids(previous):
        _hold(version, f"it makes {counted(len(ids), 'private case')} public")


def _hold_if_faulty(atlas: Atlas, version: AtlasVersion) -> None:
    if version.hold_on_error and not version.draft and new_audit_errors(atlas, version):
        _hold(version, "its audit found an error")


def _hold_if_read_otherwise(atlas: Atlas, version: AtlasVersion) -> None:
    """A later release may find other cases or rules in a file, and that must not change a board unasked."""
    live = atlas.live_version
    if version.draft or version.reuses_nothing or not live:
        return
    if version.options.without_split() != live.options.without_split():
        return
    if version.file_from_version and version.outline.digest != live.outline.digest:
        _hold(version, "the live file is now read as other cases")
    elif version.outline.revision != live.outline.revision and (
        unasked := changed_rules(live.outline.rules_in_force(version.rules), version.rules_in_force)
    ):
        _hold(version, f"it is now read with other rules than the live version ({unasked})")


def changed_rules(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Such as "output=json". Empty if there is no change."""
    return ", ".join(
        f"{name}={new.get(name, '')}" for name in {**old, **new} if old.get(name) != new.get(name)
    )


def _hold(version: AtlasVersion, reason: str) -> None:
    version.draft, version.message = True, f"It is held as a draft: {reason}."
    version.save(update_fields=["draft", "message"])
    Event.note(version.atlas, None, f"Held version {version.number} as a draft: {reason}.")


def _make_live(atlas: Atlas, version: AtlasVersion) -> None:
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
        _hold_if_exposing(atlas, coming, previous=replaced)
