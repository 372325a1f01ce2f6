"""The template context that an atlas's pages share."""

from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Team
from leaderboard.atlases.states import Action, State
from leaderboard.boards.narrowing import NarrowedBoard
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.web.views.helpers import page_of
from scoring.atlas.outline import Outline
from scoring.core.cases import Pool

_LISTED_GROUPS = 100


def atlas_context(request: HttpRequest, permissions: AtlasPermissions, tab: str) -> dict[str, Any]:
    atlas, state, deadline = permissions.atlas, permissions.state, permissions.deadline
    closed = state not in (State.NOT_OPEN, State.OPEN)
    kept = {name: value for name in ("track", "pool", "version") if (value := request.GET.get(name))}
    return _version_context(atlas, atlas.version) | {
        "tab": tab,
        "atlas": atlas,
        "permissions": permissions,
        "opens": atlas.when(atlas.opens_at) if atlas.opens_at and state is State.NOT_OPEN else "",
        "deadline": atlas.when(deadline) if deadline else "",
        "extended": deadline != atlas.deadline(),
        "state": state,
        "closed": closed,
        "invitations": _invitations(permissions) if Action.CHANGE_TEAM in state.allows else [],
        "shows_challenges": _shows_challenges(permissions),
        "kept": kept,
        "keep": f"?{urlencode(kept)}" if kept else "",
    }


def _version_context(atlas: Atlas, version: AtlasVersion) -> dict[str, Any]:
    whole, kind = version.outline, atlas.kind
    public, open_cases = whole.of(Pool.PUBLIC), open_case_count(atlas, version)
    return {
        "shown_version": version,
        "whole": whole,
        "sides": [kind.term(name) for name in whole.side_names],
        "rules": [
            (rule, version.kind.rule_in_words(rule.name, value))
            for rule in kind.rules
            if (value := version.rules_in_force.get(rule.name))
        ],
        "has_groups": bool(public.facets),
        "open_cases": open_cases,
        "closed_cases": public.cases - open_cases,
        "private_cases": whole.cases - public.cases,
        "ranks_participants": atlas.ranks_participants(version),
    }


def _shows_challenges(permissions: AtlasPermissions) -> bool:
    atlas = permissions.atlas
    possible = atlas.kind.challenges and not atlas.is_competition
    return bool(possible) and (atlas.takes_challenges or permissions.manages)


def _invitations(permissions: AtlasPermissions) -> list[Team]:
    if not (permissions.atlas.team_size and isinstance(permissions.user, User)):
        return []
    return list(permissions.user.team_invitations.filter(atlas=permissions.atlas))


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


def requested_board(request: HttpRequest, permissions: AtlasPermissions) -> Board | None:
    return Board.seen_by(
        permissions, **{name: request.GET.get(name, "") for name in ("track", "pool", "version")}
    )


def board_context(permissions: AtlasPermissions, board: Board) -> dict[str, Any]:
    kind = permissions.atlas.kind
    return _version_context(permissions.atlas, board.version) | {
        "board": board,
        "outline": board.outline,
        "sides": [kind.term(name) for name in board.outline.side_names],
        "tracks": [kind.term(track) for track in board.outline.tracks],
        "track": kind.term(board.track),
        "pools": permissions.pools(board.version),
        "pool": board.pool,
        "withheld": board.withheld,
        "lists_cases": board.lists_cases,
        "board_query": f"?{urlencode({'track': board.track, 'pool': board.pool})}",
    }


def group_chooser(request: HttpRequest, board: Board) -> dict[str, Any]:
    """The group that the URL narrows a page to. Until one is chosen, the groups of the chosen facet."""
    kind, facets = board.version.atlas.kind, board.outline.facets
    facet, group = request.GET.get("by", ""), request.GET.get("group")
    narrowed = None if group is None else NarrowedBoard.of(board, facet, group)
    facet = narrowed.facet if narrowed else facet if facet in facets else ""
    names = board.groups(facet) if facet and not narrowed else []
    return {
        "narrowed": narrowed,
        "group": group,
        "facet_name": facet,
        "group_facet": facet and kind.term(facet),
        "group_facets": list(map(kind.term, facets)),
        "group_page": page_of(request, names, _LISTED_GROUPS, "groups"),
    }


def chosen_facet(request: HttpRequest, outline: Outline) -> str:
    """The facet that the URL names, or else the first."""
    wanted = request.GET.get("by", "")
    return wanted if wanted in outline.facets else next(iter(outline.facets), "")
