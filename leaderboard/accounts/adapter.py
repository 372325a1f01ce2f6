from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from leaderboard.accounts.models import User


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def authenticate(self, request: HttpRequest, **credentials: Any) -> Any:
        """An address stands for its account's username, so both share one limit on guesses."""
        if "@" in (name := credentials.get("username", "")) and (user := User.called(name).first()):
            credentials["username"] = user.username
        return super().authenticate(request, **credentials)

    def clean_username(self, username: str, shallow: bool = False) -> Any:
        if "@" in username and User.called(username).exists():
            raise self.validation_error("username_taken")
        return super().clean_username(username, shallow)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's key includes the host name, so each spelling of the host would get new guesses."""
        return str(credentials.get("username", "")).lower()
