"""Token authentication."""

from typing import Any

from django.http import HttpRequest
from ninja.security import HttpBearer

from leaderboard.accounts.services import find_token, note_use
from leaderboard.api.errors import ApiError

_ADVICE = "Make one on the site's account page."


class Token(HttpBearer):
    """Reads need no token, and fall back to the browser's session. Writes need a token."""

    def __call__(self, request: HttpRequest) -> Any:
        if "Authorization" not in request.headers and request.method in ("GET", "HEAD"):
            return True
        if not (user := super().__call__(request)):
            raise ApiError(401, "no_token", f"Send a token, as Authorization: Bearer TOKEN. {_ADVICE}")
        return user

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        if not (found := find_token(token.strip())):
            raise ApiError(401, "bad_token", f"This token is unknown here, or was revoked. {_ADVICE}")
        if found.expired:
            raise ApiError(401, "expired_token", f"This token has expired. {_ADVICE}")
        note_use(found, token.strip())
        request.user = found.user
        return found.user
