"""Changing an atlas's settings with no new file, and the versions that this makes."""

from collections.abc import Collection
from typing import Any

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.atlases.models.import_settings import IMPORT_FIELDS, READ_FIELDS, as_options, as_settings
from leaderboard.services.atlases import save_atlas
from leaderboard.services.versions import check_rules, copy_live, replace_version, restart, restore_settings
from scoring.core.errors import InputError

_REFUSED = AtlasVersion.Status.REFUSED


@transaction.atomic
def edit_atlas(
    atlas: Atlas, edited: Collection[str], by: User | None, *, draft: bool = False, **fields: Any
) -> list[AtlasVersion]:
    """Saves the edited fields, and returns the versions that were made to carry them. `fields` go to those.

    Rules and the choice of private cases apply to the live file and to each that waits. The way of reading a
    file applies to the newest alone, since another may be laid out differently. A draft stays a draft.
    """
    before = Atlas.objects.lock(atlas.pk)
    save_atlas(atlas, edited, by)
    changed = [name for name in IMPORT_FIELDS if getattr(before, name) != getattr(atlas, name)]
    new_kind = before.kind_name != atlas.kind_name
    if not (changed or new_kind) or not (newest := atlas.newest_version()):
        return []
    draft = draft or must_be_draft(before, atlas)
    judging = [name for name in changed if name not in READ_FIELDS]
    waiting, made = list(atlas.waiting_files()), []
    if atlas.live_version and (names := judging if waiting else changed):
        base = atlas.settings_version()
        assert base
        changes = _carried(before, atlas, base, names) | fields
        check_rules(base, changes)
        why = "It carries the new settings."
        made.append(copy_live(atlas, by, draft=draft or base.draft, why=why, **changes))
    for version in waiting:
        changes = _carried(before, atlas, version, changed if version == newest else judging)
        if version.status == _REFUSED and (version != newest or (atlas.live_version and changed == judging)):
            # It is not read again, but whoever mends it later should get today's settings.
            for name, value in changes.items():
                setattr(version, name, value)
            version.save(update_fields=["options_json", "rules"])
        elif changes or new_kind:
            if not (atlas.live_version or new_kind) and version == newest:
                check_rules(version, changes)
            made.append(replace_version(version, by, draft=draft or version.draft, **changes, **fields))
    restore_settings(atlas, by)
    return made


def must_be_draft(before: Atlas, after: Atlas) -> bool:
    """Whether an edit's versions must be drafts, because only publishing one may replace a final board."""
    return bool(before.live_version and (before.state().is_final or after.archived))


def _carried(before: Atlas, after: Atlas, version: AtlasVersion, names: list[str]) -> dict[str, Any]:
    """Those settings for the version. It keeps any rule of its own that the edit left alone."""
    changes: dict[str, Any] = {}
    if reading := {name: getattr(after, name) for name in names if name != "rules"}:
        changes["options"] = as_options(as_settings(version.options) | reading)
    if "rules" in names:
        old, new = before.rules, after.rules
        edits = {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
        changes["rules"] = {name: value for name, value in (version.rules | edits).items() if value}
    return changes


@transaction.atomic
def read_again(
    version: AtlasVersion, by: User, kind_name: str | None, rules: dict[str, str], **reading: str
) -> AtlasVersion:
    """Replaces a version that has never been live by a draft of the same file, read in another way."""
    atlas = Atlas.objects.lock(version.atlas_id)
    if not (found := atlas.later_versions().filter(pk=version.pk).first()):
        raise InputError(f"Version {version.number} is no longer waiting, so it cannot be changed.")
    options = as_options(as_settings(found.options) | reading)
    if kind_name is not None and kind_name != atlas.kind_name:
        atlas.kind_name, rules = kind_name, {} if atlas.kind_name else rules
        save_atlas(atlas, ["kind_name"], by)
        # Every other file was read as the old kind, and no rule of that kind applies.
        for other in list(atlas.later_versions().exclude(pk=found.pk)):
            replace_version(other, by, draft=True, rules={})
    changes: dict[str, Any] = {"draft": True, "options": options, "rules": rules}
    # No page can publish a refused version, so its number is safe to use again.
    made = restart(found, **changes) if found.status == _REFUSED else replace_version(found, by, **changes)
    restore_settings(atlas, by)
    return made
