"""What all the pages of one atlas show at the top."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.visibility import Reader, open_case_count
from scoring.outline import Outline


def published_atlas(slug: str) -> Atlas:
    return get_object_or_404(Atlas.objects.published(), slug=slug)


def atlas_frame(request: HttpRequest, atlas: Atlas) -> dict[str, Any]:
    outline, kind = atlas.version.outline, atlas.kind
    open_cases, track = open_case_count(atlas), request.GET.get("track")
    return {
        "atlas": atlas,
        "outline": outline,
        "sides": [kind.term(name) for name in outline.side_names],
        "facet": kind.term(outline.facets[0]) if outline.facets else None,
        "open_cases": open_cases,
        "closed_cases": outline.cases - open_cases,
        "caveats": kind.caveats(outline),
        "manages": Reader(request.user, atlas).manages,
        "keep_track": f"?{urlencode({'track': track})}" if track in outline.tracks[1:] else "",
    }


def chosen_facet(request: HttpRequest, outline: Outline) -> str:
    """The facet that the URL names, or else the first."""
    wanted = request.GET.get("by", "")
    return wanted if wanted in outline.facets else next(iter(outline.facets), "")


def guide_frame(atlas: Atlas) -> dict[str, Any]:
    return {
        "guide": atlas.kind.guide(atlas.version.outline, atlas.limits),
        "limits": atlas.limits,
    }
