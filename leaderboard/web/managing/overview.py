"""The reveal, everyone's uploads, and the log."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.services import reveal, submissions
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.actions import act, asked, signed_in
from leaderboard.web.frames import atlas_frame
from leaderboard.web.managing.version_panel import version_panel
from leaderboard.web.own import upload_list
from leaderboard.web.tables import page_of


def organiser(request: HttpRequest, slug: str) -> AtlasPermissions:
    if not (permissions := AtlasPermissions.of_atlas(request.user, slug)).manages:
        raise PermissionDenied
    return permissions


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, user = organiser(request, slug), signed_in(request)
    atlas = permissions.atlas
    failed = atlas.version.runs.filter(status=Run.Status.FAILED)
    if request.method == "POST":
        actions = {
            "reveal": lambda: reveal.ask_for_reveal(atlas, user),
            "reveal-now": lambda: reveal.ask_for_reveal(atlas, user, at_once=True),
            "call-off": lambda: reveal.call_off_reveal(atlas, user),
            "retry": lambda: submissions.retry(failed, user),
        }
        return act(request, actions)
    context = atlas_frame(request, permissions, "manage") | version_panel(atlas)
    context |= {
        "section": "overview",
        "awaited": reveal.awaited(atlas),
        "revealed": atlas.when(atlas.revealed_at) if atlas.revealed_at else "",
        "failed": failed.count(),
    }
    return render(request, "manage/overview.html", context)


@login_required
@require_safe
def all_uploads(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, search = organiser(request, slug), asked(request, "q")
    runs = Run.objects.filter(version=permissions.atlas.version)
    for word in search.split():
        runs = runs.filter(
            Q(submission__name__icontains=word) | Q(submission__owner__username__icontains=word)
        )
    context = atlas_frame(request, permissions, "manage") | upload_list(request, runs)
    return render(request, "manage/uploads.html", context | {"section": "uploads", "search": search})


@login_required
@require_safe
def log(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = organiser(request, slug)
    page = page_of(request, permissions.atlas.events.order_by("-pk"), 100)
    context = atlas_frame(request, permissions, "manage") | {"section": "log", "page": page}
    return render(request, "manage/log.html", context)
