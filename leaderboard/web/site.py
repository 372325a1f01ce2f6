"""The pages that belong to no atlas."""

from django.contrib.auth import login
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.accounts.services import opens_setup, promote
from leaderboard.atlases.models import Atlas
from leaderboard.boards.queries import Board
from leaderboard.submissions.visibility import open_case_count
from leaderboard.web.forms import FirstAdminForm
from leaderboard.web.tables import page_of


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Atlas.objects.published().order_by("archived", "-pk"), 12)
    cards = []
    for atlas in page:
        outline = atlas.version.outline
        board = Board(atlas.version, outline.tracks[0])
        top = list(board.standings[:3])
        cards.append(
            {
                "atlas": atlas,
                "cases": outline.cases,
                "open_book": open_case_count(atlas) == outline.cases,
                "entries": board.standings.count(),
                "top": zip(board.ranks_of_stretch(top, 0), top, strict=True),
            }
        )
    return render(request, "home.html", {"page": page, "cards": cards})


@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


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
