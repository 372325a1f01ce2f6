"""A site's API, as the command line calls it."""

import re
from typing import Any

import httpx

from scoring.core.errors import InputError, ServerError

_TIMEOUT = httpx.Timeout(300, connect=10)


class OutageError(ServerError):
    """The site or a proxy before it is away, so the same request may succeed later."""


class Remote:
    def __init__(self, url: str, token: str) -> None:
        """`url` may be that of any page of the site."""
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("Set MINRANK_TOKEN to a token from the site's account page.")
        self.site = re.split(r"/(?:api/v1|atlases)(?:/|$)", url)[0].rstrip("/")
        try:
            address = httpx.URL(f"{self.site}/api/v1/")
        except httpx.InvalidURL as error:
            raise InputError(f"{url} is not a site's address: {error}") from None
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError(f"{url} is not a site's address, which starts with http:// or https://.")
        self._client = httpx.Client(
            base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=_TIMEOUT
        )

    def ask(self, route: str, method: str = "GET", **sent: Any) -> dict[str, Any]:
        """Raises InputError for the site's refusal, and ServerError for what might pass."""
        try:
            reply = self._client.request(method, route, **sent)
        except httpx.HTTPError as error:
            raise OutageError(f"{self.site} did not answer ({error or type(error).__name__}).") from None
        try:
            body = reply.json()
        except ValueError:
            body = None
        if reply.is_success and isinstance(body, dict):
            return body
        if isinstance(body, dict) and "detail" in body:
            message = f"{body['detail']} ({body.get('code')})"
        elif reply.is_redirect:
            message = f"{self.site} points to {reply.headers.get('Location')}. Give that site's address."
        else:
            message = (
                f"{self.site} answered {reply.status_code} {reply.reason_phrase}, and not as minrank does."
            )
        if reply.status_code in (502, 503, 504):
            raise OutageError(message)
        raise (ServerError if reply.is_server_error else InputError)(message)

    def close(self) -> None:
        self._client.close()
