"""Tokens, by which scripts act as a user."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from leaderboard.accounts.models import Token, User
from scoring.errors import InputError

_MOST = 100


def make_token(user: User, name: str, days: int | None = None) -> str:
    """The secret, which cannot be had again."""
    if user.tokens.count() >= _MOST:
        raise InputError(f"{user.username} has {_MOST} tokens, which is the limit. Revoke one first.")
    secret = f"minrank_{secrets.token_urlsafe(32)}"
    expiry = timezone.now() + timedelta(days=days) if days else None
    user.tokens.create(name=name, sha256=_hashed(secret), expires_at=expiry)
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(sha256=_hashed(secret), user__is_active=True).first()


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
