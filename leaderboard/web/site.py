"""The pages that belong to no atlas."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.accounts.services import link_tokens, opens_setup, promote
from leaderboard.atlases.models import Atlas
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.web.forms import FirstAdminForm
from leaderboard.web.tables import page_of
from scoring.errors import InputError, ServerError
from scoring.kind import Kind


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    atlases = Atlas.objects.listed_for(request.user).published()
    page = page_of(request, atlases.order_by("archived", "-pk"), 12)
    return render(request, "home.html", {"page": page, "cards": [_card(request, atlas) for atlas in page]})


def _card(request: HttpRequest, atlas: Atlas) -> dict[str, Any]:
    kind, cases, deadline = _loaded_kind(atlas), atlas.version.outline.cases, atlas.deadline()
    card = {
        "atlas": atlas,
        "kind": kind,
        "cases": cases,
        "open_book": open_case_count(atlas) == cases,
        "deadline": atlas.when(deadline) if deadline else "",
        "closed": atlas.archived or bool(deadline and deadline < timezone.now()),
    }
    if not (board := Board.seen_by(AtlasPermissions(request.user, atlas))):
        return card | {"hidden": True}
    top = list(board.standings[:3])
    return card | {
        "entries": board.standings.count(),
        "top": zip(board.ranks_of_stretch(top, 0), top, strict=True),
        "weakest": [kind.term(side).title for side in top[0].weakest] if kind and top else [],
    }


def _loaded_kind(atlas: Atlas) -> Kind[Any] | None:
    """A plug-in that is gone or broken must cost only its own atlases' pages."""
    try:
        return atlas.kind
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


welcome = PasswordResetConfirmView.as_view(
    template_name="welcome.html", token_generator=link_tokens, post_reset_login=True, success_url="/"
)
