"""An atlas's versions, for its organisers: the list, and each version's page and files."""

from dataclasses import replace
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.services import submissions, versions
from leaderboard.services.versions import scored_before
from leaderboard.submissions.models import Run, Worker
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.submissions.reproduction import PATH_LIST, PRIVATE_LIST, RECIPE
from leaderboard.web.views.context import board_context
from leaderboard.web.views.downloads import attachment, stored_file
from leaderboard.web.views.helpers import page_of, query_param, run_action
from leaderboard.worker.queue import missing_scorer, why_import_waits
from scoring.atlas.cases import Pool
from scoring.atlas.pack import Changes


def version_panel(atlas: Atlas, only: AtlasVersion | None = None) -> dict[str, Any]:
    coming, versions = set(atlas.coming_versions()), [only] if only else atlas.versions.order_by("-number")
    shown = [_account(atlas, version, version in coming) for version in versions]
    for each in shown:
        if each["state"] in ("live", "draft", "rescoring") or (only and only.pack):
            with each["version"].open_pack() as pack:
                each |= {"audited": True, "findings": pack.findings()}
    return {
        "panel": shown,
        "busy": any(each["busy"] for each in shown),
        "no_worker": not Worker.objects.alive().exists(),
    }


def _account(atlas: Atlas, version: AtlasVersion, coming: bool) -> dict[str, Any]:
    if not coming:
        return {
            "version": version,
            "state": _settled_state(atlas, version),
            "busy": version.unfinished,
            "why_waiting": why_import_waits(version) if version.unfinished else "",
        }
    runs, unfinished = version.runs.count(), version.runs.unfinished().count()
    failed = version.runs.filter(status=Run.Status.FAILED).count()
    return {
        "version": version,
        "state": "draft" if version.draft else "rescoring",
        "busy": unfinished > 0,
        "why_waiting": missing_scorer({atlas.kind_name: version.revision}) if unfinished else "",
        "runs": runs,
        "rescored": runs - unfinished - failed,
        "failed": failed,
        "losing": scored_before(atlas, version).filter(status=Run.Status.REFUSED).count(),
        "unchanged": atlas.current and atlas.current.outline.digest == version.outline.digest,
    }


def _settled_state(atlas: Atlas, version: AtlasVersion) -> str:
    if version.status != AtlasVersion.Status.READY:
        return version.status
    if version == atlas.current:
        return "live"
    return "replaced" if version.published_at else "superseded"


_ROWS = 50


class _Place(NamedTuple):
    rank: int
    score: float
    submission: int
    name: str
    entrant: str


@never_cache
@login_required
def version(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    chosen, user = _managed(request, slug, number), signed_in(request)
    atlas = chosen.atlas
    if request.method == "POST":
        actions = {
            "publish": lambda: versions.publish(chosen, user),
            "publish-now": lambda: versions.publish(chosen, user, at_once=True),
            "again": lambda: versions.reimport(chosen, draft=True, by=user),
            "discard": lambda: versions.discard(chosen, user),
            "retry": lambda: submissions.retry([chosen, *chosen.runs.filter(status=Run.Status.FAILED)], user),
        }
        in_admin = user.is_staff and (query_param(request, "from") == "admin" or not atlas.current_id)
        back = (
            reverse("admin:atlases_atlas_change", args=[atlas.pk])
            if in_admin
            else reverse("manage", args=[slug])
        )
        return run_action(request, actions, back)
    context = {"atlas": atlas, "version": chosen, "alone": True} | version_panel(atlas, chosen)
    if atlas.current and chosen in atlas.coming_versions():
        context |= _changed_cases(request, atlas.current, chosen) | _moves(
            request, AtlasPermissions(user, atlas), chosen
        )
    return render(request, "manage/version.html", context)


@login_required
@require_safe
def version_file(request: HttpRequest, slug: str, number: int, name: str) -> HttpResponseBase:
    """Downloads a file that is needed to reproduce a result."""
    chosen = _managed(request, slug, number)
    if name == "source":
        return stored_file(chosen.source, f"v{chosen.number}-{chosen.file_name}")
    if name == PATH_LIST and chosen.lists_paths:
        return attachment(name, iter([chosen.only.encode()]))
    if name == RECIPE and chosen.has_recipe_text:
        return attachment(name, iter([chosen.recipe.encode()]))
    if name == PRIVATE_LIST and chosen.pack:
        with chosen.open_pack() as pack:
            private = pack.ids_in(Pool.PRIVATE)
        return attachment(name, (f"{id_}\n".encode() for id_ in private))
    raise Http404


def _managed(request: HttpRequest, slug: str, number: int) -> AtlasVersion:
    atlas = get_object_or_404(Atlas.objects.managed_by(request.user), slug=slug)
    return get_object_or_404(atlas.versions, number=number)


def _changed_cases(request: HttpRequest, live: AtlasVersion, coming: AtlasVersion) -> dict[str, Any]:
    with live.open_pack() as old, coming.open_pack() as new:
        changes = Changes.between(old, new)._asdict()
    rows = [(case_id, change) for change, ids in changes.items() for case_id in ids]
    return {
        "changed": {change: len(ids) for change, ids in changes.items() if ids},
        "case_page": page_of(request, rows, _ROWS, "cases"),
        "exposed": len(versions.exposed_by(coming.atlas, coming)),
        "new_rules": live.rules != coming.rules,
        "new_revision": live.revision != coming.revision,
    }


def _moves(request: HttpRequest, permissions: AtlasPermissions, coming: AtlasVersion) -> dict[str, Any]:
    after = Board.seen_by(
        permissions,
        track=query_param(request, "track"),
        pool=query_param(request, "pool"),
        version=str(coming.number),
    )
    assert after
    before = replace(after, version=permissions.atlas.version)
    by_owner = permissions.atlas.competes(before.version) != permissions.atlas.competes(coming)
    old, new = _places(before, by_owner=by_owner), _places(after, by_owner=by_owner)
    pairs = [(old.get(entry), new.get(entry)) for entry in new | old]
    moved = [
        {"place": now or was, "before": was, "after": now, "move": was.rank - now.rank if was and now else 0}
        for was, now in pairs
        if not (was and now and (was.rank, was.score) == (now.rank, now.score))
    ]
    still = len(pairs) - len(moved)
    return board_context(permissions, after) | {"page": page_of(request, moved, _ROWS), "still": still}


def _places(board: Board, *, by_owner: bool) -> dict[int | str, _Place]:
    """`by_owner` pairs an entrant's one row in a competition with their best entry on a plain board."""
    places: dict[int | str, _Place] = {}
    for rank, row in board.everyone(Section.RANKED):
        key = row.owner_id if by_owner and row.owner_id not in places else row.entry
        places[key] = _Place(rank or 0, row.score, row.submission_id, row.name, row.entrant)
    return places
