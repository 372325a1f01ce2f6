"""An upload that is sent again with the same `Idempotency-Key` makes nothing new."""

import hashlib
import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from django.db import IntegrityError
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from leaderboard.accounts.models import SentRequest
from leaderboard.api.errors import ApiError
from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Submission
from scoring.core.errors import InputError

Made = TypeVar("Made", Submission, AtlasVersion)
HEADER = "Idempotency-Key"
_MEANING = "An optional header. A repeat with the same key gets what the first request made."
IDEMPOTENCY_KEY_OPENAPI = {
    "parameters": [{"in": "header", "name": HEADER, "schema": {"type": "string", "description": _MEANING}}]
}
_unsaved: ContextVar[SentRequest | None] = ContextVar("unsaved", default=None)


def create_idempotently(
    request: HttpRequest, response: HttpResponse, model: type[Made], make: Callable[[], Made]
) -> Made:
    """Gives what `make` makes, or what it made for an earlier request with this key."""
    if not (key := request.headers.get(HEADER)):
        return make()
    if not re.fullmatch("[ -~]{1,255}", key):
        raise ApiError(400, "invalid", f"{HEADER} must be up to 255 printable ASCII characters.")
    sent = SentRequest(hashlib.sha256(f"{request.user.pk}:{key}".encode()).hexdigest())
    sent.content, earlier = SentRequest.digest(request), SentRequest.objects.filter(key=sent.key)
    SentRequest.objects.forget_old()
    if not earlier.exists():
        _unsaved.set(sent)
        try:
            return make()
        except (IntegrityError, InputError, ApiError):
            # A twin of this request may have just taken the key, and with it the last attempt or the slug.
            if not earlier.exists():
                raise
        finally:
            _unsaved.set(None)
    first = earlier.get()
    if first.content != sent.content:
        raise ApiError(422, "key_reused", f"This {HEADER} was used for another request. Choose a new one.")
    if not (made := model.objects.filter(pk=first.result).first()):
        raise ApiError(422, "key_reused", f"What this {HEADER} made has been deleted. Choose a new one.")
    response["Idempotent-Replayed"] = "true"
    return made


@receiver(post_save, sender=Submission)
@receiver(post_save, sender=AtlasVersion)
def _save_key(instance: Submission | AtlasVersion, created: bool, **_: Any) -> None:
    """The key is saved in the transaction that makes the row, so no crash can keep one without the other."""
    if created and (sent := _unsaved.get()):
        _unsaved.set(None)
        sent.result = str(instance.pk)
        sent.save(force_insert=True)
