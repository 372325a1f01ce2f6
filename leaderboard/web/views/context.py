"""The template context of an atlas's pages that hold forms."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from leaderboard.atlases.models import Atlas
from leaderboard.atlases.states import Action
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.headers import atlas_header


def atlas_context(request: HttpRequest, permissions: AtlasPermissions, tab: str) -> dict[str, Any]:
    return {"header": atlas_header(permissions, tab)}


def managed_atlas(request: HttpRequest, slug: str) -> Atlas:
    """An atlas that the user organises, live or not."""
    if atlas := Atlas.objects.managed_by(request.user).with_version().with_slug(slug).first():
        return atlas
    AtlasPermissions.of_atlas(request.user, slug)  # For its 404, where they may not know of the atlas.
    raise PermissionDenied(
        f"Your account, {request.user}, is not an organiser of this atlas. An organiser can name you as one."
    )


def manage_context(request: HttpRequest, atlas: Atlas, section: str) -> dict[str, Any]:
    context = (
        atlas_context(request, AtlasPermissions(request.user, atlas), "manage") if atlas.live_version else {}
    )
    changes_rules = Action.CHANGE_RULES in atlas.state().allows
    return context | {"atlas": atlas, "section": section, "changes_rules": changes_rules}
