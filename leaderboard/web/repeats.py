"""A form that is sent twice acts once.

Django masks the CSRF token afresh for each page, so two requests with the same token, fields and files are
one form sent twice. The first is recorded before its view runs, and the second waits for it to end.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.db import Error, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.views import csrf

from leaderboard.accounts.models import CacheEntry, SentRequest, User

# For this long a repeat waits for the first request, and is signed in if that one was.
_WAIT = timedelta(seconds=60)
_PAUSE_SECONDS = 0.05
_HERE, _NEXT = "here", "next"


@dataclass
class _FirstRequest:
    """It is also a database wrapper, which notes whether the request committed any change."""

    key: str
    session: str | None
    acted: bool = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and CacheEntry._meta.db_table not in sql:
            transaction.on_commit(lambda: setattr(self, "acted", True))
        return result


class RepeatMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if first := request.META.get("minrank.first"):
            connection.execute_wrappers.remove(first)
            # The response is true even if this fails. A repeat is then told that the outcome is unknown.
            with suppress(Error):
                _record(request, response, first)
        return response

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False) or not (key := _key(request)):
            return None
        SentRequest.objects.forget_old()
        while True:
            sent, is_first = SentRequest.objects.get_or_create(key=key, defaults={"content": key})
            if is_first:
                request.META["minrank.first"] = first = _FirstRequest(key, request.session.session_key)
                connection.execute_wrappers.append(first)
                return None
            recent = timezone.now() < sent.sent_at + _WAIT
            if sent.result or not recent:
                # After a double click, the browser has dropped the first response and its cookies.
                if recent and sent.signed_in and sent.signed_in.is_active:
                    login(request, sent.signed_in)
                return _answer_repeat(request, sent)
            time.sleep(_PAUSE_SECONDS)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in changes the CSRF cookie, so a repeat of such a form arrives here."""
    sent = SentRequest.objects.filter(key=key).first() if (key := _key(request)) else None
    return _answer_repeat(request, sent) if sent else csrf.csrf_failure(request, reason)


def _key(request: HttpRequest) -> str | None:
    """A script may send the cookie's own value as the token. That is shorter, and belongs to no one page."""
    from_page = len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH
    return SentRequest.digest(request) if from_page else None


def _record(request: HttpRequest, response: HttpResponse, first: _FirstRequest) -> None:
    row = SentRequest.objects.filter(key=first.key)
    if not first.acted or 400 <= response.status_code < 500:
        row.delete()  # It was refused, or asked for a confirmation, so a repeat gets its own answer.
        return
    location = response.get("Location", request.get_full_path())
    names = {address: name for name, address in _own_addresses(request).items()}
    signed_in = isinstance(request.user, User) and request.session.session_key != first.session
    row.update(result=names.get(location, location), signed_in=request.user.pk if signed_in else None)


def _own_addresses(request: HttpRequest) -> dict[str, str]:
    """These may be secret links. A repeat carries them too, so only their names are stored."""
    return {_NEXT: request.POST.get("next", ""), _HERE: request.get_full_path()}


def _answer_repeat(request: HttpRequest, sent: SentRequest) -> HttpResponse:
    if sent.result:
        messages.info(request, "That form had been sent already, so it was not carried out a second time.")
    else:
        messages.error(
            request, "That form had been sent already, and has not finished. Check before you send it again."
        )
    return HttpResponseRedirect(_own_addresses(request).get(sent.result or _HERE, sent.result))
