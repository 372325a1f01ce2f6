"""The template context that an atlas's pages share."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Team
from leaderboard.atlases.states import Action, State
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.submissions.reproduction import open_cases_name
from scoring.atlas.cases import Pool
from scoring.atlas.outline import Outline


def atlas_context(request: HttpRequest, permissions: AtlasPermissions, tab: str) -> dict[str, Any]:
    atlas, state, deadline = permissions.atlas, permissions.state, permissions.deadline
    whole, kind = atlas.version.outline, atlas.kind
    public, open_cases = whole.of(Pool.PUBLIC), open_case_count(atlas)
    closed = state not in (State.NOT_OPEN, State.OPEN)
    kept = {name: value for name in ("track", "pool", "version") if (value := request.GET.get(name))}
    return {
        "tab": tab,
        "atlas": atlas,
        "permissions": permissions,
        "whole": whole,
        "sides": [kind.term(name) for name in whole.side_names],
        "has_groups": bool(public.facets),
        "open_cases": open_cases,
        "open_cases_name": open_cases_name(atlas.version),
        "closed_cases": public.cases - open_cases,
        "private_cases": whole.cases - public.cases,
        "competes": atlas.competes(atlas.version),
        "opens": atlas.when(atlas.opens_at) if atlas.opens_at and state is State.NOT_OPEN else "",
        "deadline": atlas.when(deadline) if deadline else "",
        "extended": deadline != atlas.deadline(),
        "state": state,
        "closed": closed,
        "invitations": _invitations(permissions) if Action.CHANGE_TEAM in state.allows else [],
        "kept": kept,
        "keep": f"?{urlencode(kept)}" if kept else "",
    }


def _invitations(permissions: AtlasPermissions) -> list[Team]:
    if not (permissions.atlas.team_size and isinstance(permissions.user, User)):
        return []
    return list(permissions.user.team_invitations.filter(atlas=permissions.atlas))


def requested_board(request: HttpRequest, permissions: AtlasPermissions) -> Board | None:
    return Board.seen_by(
        permissions, **{name: request.GET.get(name, "") for name in ("track", "pool", "version")}
    )


def board_context(permissions: AtlasPermissions, board: Board) -> dict[str, Any]:
    kind = permissions.atlas.kind
    return {
        "board": board,
        "outline": board.outline,
        "sides": [kind.term(name) for name in board.outline.side_names],
        "tracks": [kind.term(track) for track in board.outline.tracks],
        "track": kind.term(board.track),
        "pools": permissions.pools(board.version),
        "pool": board.pool,
    }


def chosen_facet(request: HttpRequest, outline: Outline) -> str:
    """The facet that the URL names, or else the first."""
    wanted = request.GET.get("by", "")
    return wanted if wanted in outline.facets else next(iter(outline.facets), "")


def guide_context(permissions: AtlasPermissions) -> dict[str, Any]:
    atlas = permissions.atlas
    return {
        "guide": atlas.kind.presentation.guide(atlas.version.outline, atlas.limits),
        "limits": atlas.limits,
        "rules": [
            (rule, atlas.version.rules[rule.name])
            for rule in atlas.kind.rules
            if rule.name in atlas.version.rules
        ],
        "versions": permissions.versions()
        .filter(published_at__isnull=False)
        .values_list("number", flat=True),
    }
