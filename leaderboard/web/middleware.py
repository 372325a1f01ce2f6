"""The content security policy, uploads that the disk cannot hold, `/healthz` and `/metrics`."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from leaderboard.submissions.arrivals import NO_ROOM
from leaderboard.worker.metrics import SiteCollector

View = Callable[[HttpRequest], HttpResponse]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_NO_ROOM = "The server's disk has no room for this upload, so nothing was stored. Tell whoever runs the site."
logger = logging.getLogger(__name__)


def content_security_policy(get_response: View) -> View:
    """No inline script or style runs, so text that slipped through unescaped could still do nothing."""

    def with_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    return with_policy


def refuse_dropped_uploads(get_response: View) -> View:
    def answer(request: HttpRequest) -> HttpResponse:
        if not request.META.get(NO_ROOM):
            return get_response(request)
        logger.error("An upload was refused, because the temporary folder (TMPDIR) has no room for it.")
        again = {"Retry-After": "60"}
        if request.path_info.startswith("/api/"):
            return JsonResponse({"code": "unavailable", "detail": _NO_ROOM}, status=503, headers=again)
        return HttpResponse(render_to_string("503.html", {"advice": _NO_ROOM}), status=503, headers=again)

    return answer


def answer_monitors(get_response: View) -> View:
    """Monitors ask one process directly, by any name and without TLS, so they skip the checks of both."""
    views: dict[str, View] = {"/healthz": _health, "/metrics": _metrics}
    return lambda request: views.get(request.path_info, get_response)(request)


@never_cache
@require_safe
def _health(request: HttpRequest) -> HttpResponse:
    """The database alone decides. Boards can be read without the storage, and nothing needs the broker."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _plain("the database cannot be reached", 503)
    return _plain("ok", 200)


@never_cache
@require_safe
def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _plain("not found", 404)
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        response = _plain("send MINRANK_METRICS_TOKEN as a bearer token", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response
    return HttpResponse(generate_latest(SiteCollector()), content_type=CONTENT_TYPE_LATEST)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain")
