"""The pages that belong to no atlas: home, setup, the account page and server errors."""

import sys
from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import INTERNAL_RESET_SESSION_TOKEN, PasswordResetConfirmView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.accounts.models import User
from leaderboard.accounts.services import ended_by_new_rights, link_tokens, make_token, opens_setup, promote
from leaderboard.atlases.models import Atlas
from leaderboard.boards.queries import Board
from leaderboard.storage.outages import OUTAGE_ADVICE, is_outage
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count, signed_in
from leaderboard.web.confirmation import ask_first
from leaderboard.web.forms import FirstAdminForm, TokenForm, UsernameForm
from leaderboard.web.pages.headers import Deadline
from leaderboard.web.pages.query import number
from leaderboard.web.views.helpers import page_of, post_param
from scoring.core.errors import InputError, ServerError
from scoring.kind import Kind


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    atlases = Atlas.objects.listed_for(request.user).published()
    page = page_of(request, atlases.order_by("archived", "-pk"), 12)
    context = {
        "page": page,
        "cards": [_card(request, atlas) for atlas in page],
        "not_live": Atlas.objects.managed_by(request.user).filter(live_version=None).order_by("-pk"),
    }
    return render(request, "home.html", context)


def _card(request: HttpRequest, atlas: Atlas) -> dict[str, Any]:
    permissions = AtlasPermissions(request.user, atlas)
    kind, cases = _loaded_kind(atlas), atlas.version.outline.cases
    card = {
        "atlas": atlas,
        "kind": kind,
        "description": permissions.description,
        "cases": cases,
        "open_book": open_case_count(atlas) == cases,
        "deadline": Deadline(permissions),
    }
    if not (board := Board.seen_by(permissions)):
        return card | {"hidden": True}
    rows = board.rows()
    top = rows[:3]
    return card | {
        "entries": len(rows),
        "top": top,
        "weakest": [kind.term(side).title for side in top[0].standing.weakest] if kind and top else [],
    }


def _loaded_kind(atlas: Atlas) -> Kind[Any] | None:
    """A plug-in that is gone or broken must cost only its own atlases' pages."""
    try:
        return atlas.kind.for_atlas(atlas.version.outline)
    except (InputError, ServerError):
        return None


@never_cache
@transaction.atomic
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not opens_setup(key):
        return render(request, "setup_closed.html", status=404)
    form = FirstAdminForm(request.POST or None)
    if not form.is_valid():
        return render(request, "setup.html", {"form": form}, status=400 if form.is_bound else 200)
    user = form.save()
    promote(user)
    login(request, user)
    return redirect("home")


class _Welcome(PasswordResetConfirmView):
    template_name, success_url = "welcome.html", "/"
    token_generator, post_reset_login = link_tokens, True

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context, user, token = super().get_context_data(**kwargs), self.user, self.kwargs["token"]
        if token == self.reset_url_token:
            token = self.request.session.get(INTERNAL_RESET_SESSION_TOKEN, "")
        return context | {"new_rights": isinstance(user, User) and ended_by_new_rights(user, token)}


welcome = _Welcome.as_view()


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), ""
    if revoked := number(post_param(request, "revoke")):
        if token := user.tokens.filter(pk=revoked).first():
            lost = "Scripts that use it stop working, and it cannot be brought back."
            ask_first(request, None, f"Revoke the token “{token}”?", lost, button="Revoke")
            token.delete()
        return redirect(request.path)
    renaming = bool(user.address) and "username" in request.POST
    naming = UsernameForm(request.POST if renaming else None, initial={"username": user.username})
    if naming.is_valid():
        user.username = naming.cleaned_data["username"]
        user.save(update_fields=["username"])
        return redirect(request.path)
    form = TokenForm(None if renaming else request.POST or None)
    if form.is_valid():
        try:
            secret, form = make_token(user, **form.cleaned_data), TokenForm()
        except InputError as error:
            form.add_error("name", str(error))
    context = {"form": form, "naming": naming, "secret": secret, "tokens": user.tokens.order_by("-pk")}
    return render(request, "account.html", context, status=400 if form.is_bound or renaming else 200)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it.

    The page is rendered without the request, because even its user comes from the database.
    """
    if not is_outage(sys.exception()):
        return HttpResponse(render_to_string("500.html"), status=500)
    page = render_to_string("503.html", {"advice": OUTAGE_ADVICE})
    return HttpResponse(page, status=503, headers={"Retry-After": "10"})
