"""A board, and its heat map, cases and plots."""

import hashlib

from django.contrib.messages import get_messages
from django.core.cache import caches
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import ChangeMarker
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.board import BoardPage
from leaderboard.web.pages.cases import CasePage, CasesPage
from leaderboard.web.pages.heat_map import HeatMapPage
from leaderboard.web.pages.plots import PlotsPage, draw_plot, plots_of
from leaderboard.web.pages.query import Query
from leaderboard.web.templating import origin

_PLOT_TYPES = {"svg": "image/svg+xml", "csv": "text/csv; charset=utf-8"}
_LONGEST_CACHED_ADDRESS = 300
"""A page repeats its address in many links, so this bounds the size of the cache."""


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)

    def draw() -> bytes:
        return BoardPage(permissions, query.board(permissions), query).draw(request).encode()

    key = _cache_key(request, permissions.atlas)
    return HttpResponse(caches["boards"].get_or_set(key, draw) if key else draw())


def _cache_key(request: HttpRequest, atlas: Atlas) -> str | None:
    """A digest of all that a visitor's page of the live board depends on. None for any other page.

    The markers are read before the page is drawn, so a page is never older than its key.
    """
    address, live = request.get_full_path(), atlas.version
    if request.user.is_authenticated or get_messages(request):
        return None
    if len(address) > _LONGEST_CACHED_ADDRESS or request.GET.get("version") not in (None, str(live.number)):
        return None
    fields = [field.value_from_object(row) for row in (atlas, live) for field in row._meta.concrete_fields]
    parts = (address, fields, atlas.state(), ChangeMarker.of(live))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)
    return HttpResponse(HeatMapPage(permissions, query.board(permissions), query).draw(request))


@require_safe
def cases(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)
    live = Board.seen_by(permissions, track=query.track, pool=query.pool)
    return HttpResponse(CasesPage(permissions, live, query).draw(request))


@never_cache
@require_safe
def case(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)
    return HttpResponse(CasePage.of(permissions, query, origin(request)).draw(request))


@require_safe
def plots(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)
    return HttpResponse(PlotsPage(permissions, query.board(permissions), query).draw(request))


@require_safe
def plot_file(request: HttpRequest, slug: str, plot: str, form: str) -> HttpResponse:
    permissions, query = AtlasPermissions.of_atlas(request.user, slug), Query.of(request.GET)
    if not (shown := query.board(permissions)):
        raise PermissionDenied("Results are hidden until the reveal.")
    found = next((each for each in plots_of(shown, query) if each.key == plot), None)
    if not found or form not in _PLOT_TYPES:
        raise Http404
    response = HttpResponse(draw_plot(found, form), content_type=_PLOT_TYPES[form])
    name = f"{slug}-v{shown.version.number}-{plot}.{form}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
