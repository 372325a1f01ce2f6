"""What views share: a request's parameters, action buttons, paging, and the frame of the Manage pages."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Page as Paged
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.atlases.models import Atlas
from leaderboard.atlases.states import Action
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.edits import Facts, back_to_form
from leaderboard.web.pages.headers import AtlasHeader
from leaderboard.web.pages.query import Query, search_text
from scoring.core.errors import InputError


def run_action(
    request: HttpRequest,
    actions: Mapping[str, Callable[[], object]],
    then: str = "",
    facts: Facts | None = None,
) -> HttpResponse:
    """Does what the button named "do" asks for, unless one of the `facts` that its form names has changed."""
    if not (action := actions.get(request.POST.get("do", ""))):
        raise BadRequest
    try:
        with facts.unchanged(request) if facts else nullcontext():
            action()
    except InputError as error:
        messages.error(request, str(error))
        return back_to_form(request)
    return redirect(then or request.get_full_path())


def post_param(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\0", "").strip()


def query_param(request: HttpRequest, name: str) -> str:
    return search_text(request.GET.get(name, ""))


def page_of(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> "Paged[Any]":
    return Query.of(request.GET).paged(rows, size, parameter)


def managed_atlas(request: HttpRequest, slug: str) -> Atlas:
    """An atlas that the user organises, live or not."""
    if atlas := Atlas.objects.managed_by(request.user).with_version().with_slug(slug).first():
        return atlas
    AtlasPermissions.of_atlas(request.user, slug)  # For its 404, where they may not know of the atlas.
    raise PermissionDenied(
        f"Your account, {request.user}, is not an organiser of this atlas. An organiser can name you as one."
    )


def manage_context(request: HttpRequest, atlas: Atlas, section: str) -> dict[str, Any]:
    changes_rules = Action.CHANGE_RULES in atlas.state().allows
    context: dict[str, Any] = {"atlas": atlas, "section": section, "changes_rules": changes_rules}
    if atlas.live_version:
        context["header"] = AtlasHeader(AtlasPermissions(request.user, atlas), "manage")
    return context
