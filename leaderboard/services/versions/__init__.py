"""An atlas's versions, from the file to the board."""

from leaderboard.services.versions.comparing import (
    audit_errors,
    changed_rules,
    differences,
    exposed_by,
    new_audit_errors,
)
from leaderboard.services.versions.following import replace_challenge_draft
from leaderboard.services.versions.going_live import publish, publish_if_rescored, scored_before
from leaderboard.services.versions.importing import (
    accept_version,
    import_version,
    preparing,
    refuse_version,
    upload_version,
)
from leaderboard.services.versions.making import copy_live, new_version, replace_version, restart
from leaderboard.services.versions.rows import (
    check_rules,
    delete_atlas,
    delete_version,
    discard,
    restore_settings,
)

__all__ = [
    "accept_version",
    "audit_errors",
    "changed_rules",
    "check_rules",
    "copy_live",
    "delete_atlas",
    "delete_version",
    "differences",
    "discard",
    "exposed_by",
    "import_version",
    "new_audit_errors",
    "new_version",
    "preparing",
    "publish",
    "publish_if_rescored",
    "refuse_version",
    "replace_challenge_draft",
    "replace_version",
    "restart",
    "restore_settings",
    "scored_before",
    "upload_version",
]
