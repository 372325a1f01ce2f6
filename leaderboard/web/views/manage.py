"""The Manage pages, for an atlas's organisers. They need not be staff."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.services import reveal, revisions, submissions, versions
from leaderboard.services.marks import Marks
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.atlas_form import FileForm
from leaderboard.web.confirmation import ask_first, asking_first
from leaderboard.web.views.helpers import (
    manage_context,
    managed_atlas,
    page_of,
    post_param,
    query_param,
    run_action,
)
from leaderboard.web.views.my_submissions import submission_list
from leaderboard.web.views.versions import version_panel


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    atlas, user = managed_atlas(request, slug), signed_in(request)
    failed = Run.objects.filter(version=atlas.live_version_id or 0, status=Run.Status.FAILED)
    adding = FileForm(request.POST, request.FILES) if post_param(request, "do") == "add" else FileForm()
    if adding.is_valid():
        return redirect(versions.upload_version(atlas, adding.cleaned_data["file"], draft=True, by=user))
    if post_param(request, "do") == "delete":
        return run_action(request, {"delete": lambda: _delete(request, atlas)}, "/")
    if request.method == "POST" and not adding.is_bound:
        actions = {
            "reveal": lambda: _reveal(request, atlas, at_once=False),
            "reveal-now": lambda: _reveal(request, atlas, at_once=True),
            "call-off": lambda: reveal.call_off_reveal(atlas, user),
            "retry": asking_first(request, atlas, "Score them again?")(
                lambda: submissions.retry(failed, user)
            ),
            "rescore": lambda: _rescore(request, atlas),
        }
        return run_action(request, actions)
    context = manage_context(request, atlas, "overview") | version_panel(atlas)
    context |= {
        "awaited": reveal.awaited(atlas) if atlas.live_version else [],
        "revealed": atlas.when(atlas.revealed_at) if atlas.revealed_at else "",
        "failed": failed.count(),
        "unjudged": Run.objects.filter(version=atlas.live_version_id or 0).unjudged().order_by("pk")[:10],
        "marks": Marks(atlas) if atlas.live_version and atlas.is_competition else None,
        "adding": adding,
        "deletable": user.is_staff and not atlas.submissions.exists(),
        "outdated": revisions.outdated_notice(atlas),
        "rescoring": revisions.waiting_copy(atlas),
    }
    return render(request, "manage/overview.html", context, status=400 if adding.is_bound else 200)


def _delete(request: HttpRequest, atlas: Atlas) -> None:
    if not request.user.is_staff:
        raise PermissionDenied("Only staff can delete an atlas. You can archive it in Settings.")
    lost = "Its files, settings, roster and log are deleted. That cannot be undone."
    ask_first(request, atlas, "Delete this atlas?", lost, button="Delete")
    versions.delete_atlas(atlas)
    messages.info(request, f"{atlas} is deleted.")


def _rescore(request: HttpRequest, atlas: Atlas) -> None:
    shown = "Every submission is judged again on every case, and scores may change."
    with asking_first(request, atlas, "Rescore every submission?", shown, button="Rescore") as consequences:
        version = revisions.rescore(atlas, signed_in(request))
        then = "waits as a draft for you to publish it" if version.draft else "then goes live by itself"
        consequences.append(f"That makes version {version.number}, which {then}. The old board is kept.")


def _reveal(request: HttpRequest, atlas: Atlas, *, at_once: bool) -> None:
    shown = "Everyone will see the results, the private ones included. A reveal cannot be undone."
    question = "Reveal the results?"
    with asking_first(request, atlas, question, shown, button="Reveal", means_to_reveal=True) as consequences:
        last = reveal.last_deadline(atlas)
        reveal.ask_for_reveal(atlas, signed_in(request), at_once=at_once)
        atlas.refresh_from_db()
        if not last or (at_once and last > timezone.now()):
            consequences.append("Submissions close now, for everyone.")
        if atlas.revealed_at:
            consequences.append("The results are revealed at once.")
        else:
            after = f"after {atlas.when(last)}, " if last else ""
            consequences.append(
                f"It happens {after}when every submission is scored. Until then you can call it off."
            )


@login_required
@require_safe
def all_submissions(request: HttpRequest, slug: str) -> HttpResponse:
    atlas, search = managed_atlas(request, slug), query_param(request, "q")
    runs = Run.objects.filter(version=atlas.live_version_id or 0)
    for word in search.split():
        runs = runs.filter(
            Q(submission__name__icontains=word)
            | Q(submission__owner__username__icontains=word)
            | Q(submission__owner__address__icontains=word)
        )
    context = manage_context(request, atlas, "uploads") | submission_list(request, runs)
    return render(request, "manage/uploads.html", context | {"search": search})


@login_required
@require_safe
def log(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = managed_atlas(request, slug)
    page = page_of(request, atlas.events.order_by("-pk"), 100)
    context = manage_context(request, atlas, "log") | {"page": page}
    return render(request, "manage/log.html", context)
