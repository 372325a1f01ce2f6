"""Making accounts and tokens without a mail server."""

import hashlib
import secrets
from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction

from leaderboard.accounts.models import Token, User
from scoring.errors import InputError

_SETUP_LIFE = timedelta(days=1)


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


def promote(user: User) -> None:
    user.is_staff = user.is_superuser = True
    user.save()


@transaction.atomic
def issue_token(username: str, *, admin: bool) -> str:
    user = ensure_user(username)
    if admin:
        promote(user)
    token = f"minrank_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, sha256=hashlib.sha256(token.encode()).hexdigest())
    return token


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
