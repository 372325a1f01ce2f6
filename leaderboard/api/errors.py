"""Every error is JSON, with a code for programs and a sentence for people."""

import logging
from math import ceil
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.utils import timezone
from ninja import Schema
from ninja.errors import ValidationError

from leaderboard.atlases.states import NotAdmittedError
from leaderboard.storage.outages import OUTAGE_ADVICE, is_outage
from leaderboard.submissions.permissions import NotFoundError
from scoring.core.errors import InputError

logger = logging.getLogger(__name__)
# Refusals that waiting will end.
_PASSING = ("too_fast", "too_many_waiting", "no_attempts_today")
_PAUSE_SECONDS = 10


class Problem(Schema):
    code: str
    detail: str


def replies(status: int, schema: Any, *errors: int) -> dict[int, Any]:
    return {status: schema, **dict.fromkeys(sorted({400, 401, 403, 404, 503, *errors}), Problem)}


class ApiError(Exception):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code = status, code


def problem(status: int, code: str, detail: str, wait: float = _PAUSE_SECONDS) -> JsonResponse:
    again = {"Retry-After": str(max(1, ceil(wait)))}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: again, 503: again}
    return JsonResponse({"code": code, "detail": detail}, status=status, headers=headers.get(status))


def explain(request: HttpRequest, error: Any) -> JsonResponse:
    match error:
        case ApiError():
            return problem(error.status, error.code, str(error))
        case NotAdmittedError() if error.code in _PASSING:
            wait = (error.until - timezone.now()).total_seconds() if error.until else _PAUSE_SECONDS
            return problem(429, error.code, str(error), wait)
        case NotAdmittedError():
            return problem(403, error.code, str(error))
        case InputError():
            return problem(400, "refused", str(error))
        case ValidationError():
            return problem(
                400, "invalid", " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors)
            )
        case MultiPartParserError() | SuspiciousOperation() | BadRequest():
            return problem(400, "invalid", "The request's body could not be read as multipart/form-data.")
        case PermissionDenied():
            return problem(403, "hidden", str(error))
        case NotFoundError(code="not_invited"):
            return problem(403, error.code, str(error))
        case Http404():
            return problem(404, getattr(error, "code", "not_found"), str(error))
    logger.error("Could not answer %s %s.", request.method, request.path, exc_info=error)
    if is_outage(error):
        return problem(503, "unavailable", OUTAGE_ADVICE)
    return problem(500, "server_fault", "The server had a fault. The request is not to blame.")
