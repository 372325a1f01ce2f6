"""Tokens, by which scripts act as a user."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from leaderboard.accounts.models import Token, User
from scoring.errors import InputError

_MOST = 100


def make_token(user: User, name: str, days: int | None = None) -> str:
    """Returns the secret, which is not stored and cannot be shown again."""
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


_SETUP_LIFE = timedelta(days=1)


class _LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        """An organiser holds a roster's links, so none may outlast a change in its account's rights."""
        organised = list(user.atlases.order_by("pk").values_list("pk", flat=True))
        rights = user.is_staff, user.is_superuser, organised, user.tokens.exists()
        return f"{super()._make_hash_value(user, timestamp)}{rights}"


link_tokens = _LinkTokens()


def ensure_user(username: str) -> User:
    """The user of that name, in any letter case. One that has to be made gets no password."""
    if user := User.objects.filter(username__iexact=username).first():
        return user
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"{username!r} cannot be a username. {' '.join(error.messages)}") from None
    user.save()
    return user


def find_user(username: str) -> User:
    name = username.strip().replace("\0", "")
    if not (user := User.objects.filter(username__iexact=name, is_active=True).first()):
        raise InputError(f"Nobody here is called {name[:150]!r}.")
    return user


def is_unclaimed(user: User) -> bool:
    """Whether nobody has used the account or been given rights through it."""
    has_rights = user.is_staff or user.is_superuser or user.tokens.exists() or user.atlases.exists()
    return not (user.has_usable_password() or user.last_login or has_rights)


def password_link(user: User) -> str:
    """The address at which the user chooses a password. Doing so, or signing in, ends it."""
    return reverse("welcome", args=[urlsafe_base64_encode(b"%d" % user.pk), link_tokens.make_token(user)])


def promote(user: User) -> None:
    user.is_staff = user.is_superuser = True
    user.save()


@transaction.atomic
def issue_token(username: str, *, admin: bool) -> str:
    user = ensure_user(username)
    if admin:
        promote(user)
    return make_token(user, "from the command line")


def setup_key() -> str | None:
    """The secret of a link that makes the first superuser, or None if there is one already."""
    return None if _has_superuser() else _signer().sign("first").removeprefix("first:")


def opens_setup(key: str) -> bool:
    try:
        _signer().unsign(f"first:{key}", max_age=_SETUP_LIFE)
    except signing.BadSignature:
        return False
    return not _has_superuser()


def _has_superuser() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="minrank.setup")
