"""What a page shows when the fault is ours."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from leaderboard.worker.outages import ADVICE, is_outage


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it.

    The page is rendered without the request, because even its user comes from the database.
    """
    if not is_outage(sys.exception()):
        return HttpResponse(render_to_string("500.html"), status=500)
    page = render_to_string("503.html", {"advice": ADVICE})
    return HttpResponse(page, status=503, headers={"Retry-After": "10"})
