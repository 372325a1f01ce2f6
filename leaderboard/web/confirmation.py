"""Asking before an act that cannot be undone, and refusing a form that was made for an earlier state."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.html import format_html
from django.utils.safestring import SafeString

from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import Standing
from leaderboard.services import reveal
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.edits import back_to_form, recall_typed

_SALT = "minrank.state"
_STATE_FIELD = "atlas_state"
_NOT_RESENT = ("csrfmiddlewaretoken", "confirmed", _STATE_FIELD)


class UnconfirmedError(Exception):
    """`ConfirmationMiddleware` answers it with a page that asks, and that sends the same form again."""

    def __init__(self, atlas: Atlas | None, question: str, consequences: list[str], button: str) -> None:
        super().__init__(question)
        self.atlas, self.question, self.consequences, self.button = atlas, question, consequences, button

    @property
    def digest(self) -> str:
        """A confirmation holds only for the consequences that the user read."""
        return hashlib.sha256(repr((self.question, self.consequences)).encode()).hexdigest()


def ask_first(
    request: HttpRequest, atlas: Atlas | None, question: str, *consequences: str, button: str = "Go ahead"
) -> None:
    """Returns only if there are no consequences, or the user has confirmed these ones."""
    error = UnconfirmedError(atlas, question, list(consequences), button)
    if consequences and request.POST.get("confirmed") != error.digest:
        raise error


@contextmanager
def asking_first(
    request: HttpRequest,
    atlas: Atlas,
    question: str,
    *consequences: str,
    button: str = "Go ahead",
    means_to_reveal: bool = False,
) -> Iterator[list[str]]:
    """Runs the block under the atlas's lock, and rolls it back if it has consequences that are unconfirmed.

        with asking_first(request, atlas, "Discard version 3?", "Its file is deleted.", button="Discard"):
            versions.discard(version, user)

    The block may add to the list of consequences. Two are found here: that it brings a reveal forward, and
    that it changes a revealed or archived board, now or when a worker has scored something. With none,
    nothing is asked. A refusal raised by the block comes before any question. The block runs once to ask and
    once to act, so it should store no file.
    """
    with transaction.atomic():
        before, told = Atlas.objects.lock(atlas.pk), list(consequences)
        due, final_board, pending = reveal.due(before), _final_board(before), _pending_runs(before)
        yield told
        if after := Atlas.objects.filter(pk=atlas.pk).first():
            told += [] if means_to_reveal else reveal.warnings(after, due)
            if final_board is not None and _final_board(after) not in (None, final_board):
                told.append(f"This atlas is {before.state()}, and its published board will change.")
            if _pending_runs(after) - pending:
                told.append("Submissions that are still to be scored can change the published board later.")
        ask_first(request, before, question, *told, button=button)


def _pending_runs(atlas: Atlas) -> set[tuple[int, bool]]:
    """The runs that can still change a revealed or archived board, and whether as a baseline."""
    runs = Run.objects.counted().unfinished().filter(version=atlas.live_version_id or 0)
    return set(runs.values_list("pk", "submission__baseline")) if atlas.state().is_final else set()


def _final_board(atlas: Atlas) -> set[Any] | None:
    if not atlas.state().is_final:
        return None
    rows = Standing.objects.filter(version=atlas.live_version_id or 0)
    return set(rows.values_list("run", "pool", "section", "team"))


def state_field(request: HttpRequest, atlas: Atlas) -> SafeString:
    """A hidden field that says for which state a form was made."""
    value = signing.Signer(salt=_SALT).sign(f"{atlas.pk}:{AtlasPermissions(request.user, atlas).state}")
    return format_html('<input type="hidden" name="{}" value="{}">', _STATE_FIELD, value)


class ConfirmationMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        # The API's views are exempt from CSRF checks, and their bodies are left for them to read.
        if getattr(view, "csrf_exempt", False):
            return None
        if request.method == "GET":
            recall_typed(request)
        if "cancelled" in request.POST:
            messages.info(request, "Nothing was changed. Anything that you typed is still in its form.")
            return back_to_form(request)
        if _STATE_FIELD not in request.POST:
            return None
        try:
            pk, was = signing.Signer(salt=_SALT).unsign(request.POST[_STATE_FIELD]).split(":")
        except signing.BadSignature:
            raise BadRequest from None
        atlas = Atlas.objects.filter(pk=pk).first()
        if not atlas or (state := AtlasPermissions(request.user, atlas).state) == was:
            return None
        messages.error(
            request,
            f"Nothing was changed. That form was made while the atlas was {was}, and it is {state} now.",
        )
        return back_to_form(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, UnconfirmedError):
            return None
        sent = [(name, values) for name, values in request.POST.lists() if name not in _NOT_RESENT]
        context = {"asked": error, "sent": sent, "again": "confirmed" in request.POST}
        return render(request, "confirm.html", context)
