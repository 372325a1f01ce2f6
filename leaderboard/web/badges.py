"""An entry's score and rank as a picture, for a README."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.display import figure, printable

_LETTER, _MARGIN = 6.4, 14


@never_cache
@require_safe
def badge(request: HttpRequest, pk: int) -> HttpResponse:
    """It follows the entry, so one address lasts as better uploads arrive."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    board = Board.seen_by(permissions, track=run.track)
    if not (board and (standing := board.standing_for(run))):
        result = "not ranked" if board else "hidden"
    elif standing.section == Section.RANKED:
        result = f"{figure(standing.score)} · rank {board.rank_of(standing):,} of {board.standings.count():,}"
    else:
        result = f"{figure(standing.score)} · {standing.section}"
    parts, left = [], 0
    for text in (printable(Truncator(permissions.atlas.title).chars(40)), result):
        length = round(len(text) * _LETTER)
        parts.append({"text": text, "left": left, "start": left + _MARGIN // 2, "length": length})
        left += length + _MARGIN
    return render(request, "badge.svg", {"parts": parts, "width": left}, "image/svg+xml")
