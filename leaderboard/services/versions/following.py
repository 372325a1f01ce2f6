"""The draft of challenges, which follows the live version. A worker prepares each of these versions."""

from collections.abc import Iterable, Mapping
from typing import Any

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.services.versions.rows import (
    add_version,
    discard,
    give_way,
    kept_fields,
    live_file,
)


def replace_challenge_draft(
    atlas: Atlas, by: User | None, decisions: Mapping[str, bool | None] | None
) -> AtlasVersion | None:
    """Drafts the live version under these decisions. With none, there is to be no draft. Hold the lock."""
    old = list(atlas.later_versions().filter(from_challenges=True))
    if decisions is None:
        for each in old:
            discard(each, by)
        return None
    version = _under_decisions(atlas, by, decisions, draft=True)
    give_way(old, version, by)
    return version


def _under_decisions(
    atlas: Atlas, by: User | None, decisions: Mapping[str, bool | None], *, draft: bool
) -> AtlasVersion:
    fields: dict[str, Any] = live_file(atlas) | atlas.version.import_settings | {"decisions": decisions}
    why = "It follows the decisions on challenges."
    return add_version(atlas, by, draft=draft, why=why, from_challenges=True, **fields)


def follow_live(atlas: Atlas, waiting: Iterable[AtlasVersion]) -> None:
    """Makes again what was `waiting` to change the version before the live one, so that it undoes nothing."""
    live = atlas.version
    for each in waiting:
        if each.from_challenges and not each.decisions:
            continue  # Its file holds its cases, and nothing says under which decisions to make it again.
        if each.from_challenges and each.decisions == live.decisions:
            discard(each)
        elif each.from_challenges:
            give_way([each], _under_decisions(atlas, None, each.decisions, draft=each.draft), None)
        elif live.from_challenges and each.file_from_version and each.status != AtlasVersion.Status.REFUSED:
            why = "It carries the settings that were waiting."
            give_way([each], add_version(atlas, None, why=why, **kept_fields(each) | live_file(atlas)), None)
