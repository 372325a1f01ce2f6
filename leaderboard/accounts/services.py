"""Accounts, their API tokens, and links for choosing a password."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from leaderboard.accounts.models import Token, User
from scoring.core.errors import InputError

_MOST = 100


def make_token(user: User, name: str, days: int | None = None) -> str:
    """Returns the secret, which is not stored and cannot be shown again."""
    if user.tokens.count() >= _MOST:
        raise InputError(f"{user.username} has {_MOST} tokens, which is the limit. Revoke one first.")
    secret = f"minrank_{secrets.token_urlsafe(32)}"
    expiry = timezone.now() + timedelta(days=days) if days else None
    user.tokens.create(name=name, sha256=_hashed(secret), prefix=secret[:12], expires_at=expiry)
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(sha256=_hashed(secret), user__is_active=True).first()


def note_use(token: Token, secret: str) -> None:
    """Writes at most once a minute. A token from before prefixes were kept gets its prefix here."""
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at >= timedelta(minutes=1):
        Token.objects.filter(pk=token.pk).update(last_used_at=now, prefix=secret[:12])


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


_SETUP_LIFE = timedelta(days=1)


_Rights = tuple[bool, bool, list[int], bool]
_NO_RIGHTS: _Rights = (False, False, [], False)


def _rights(user: User) -> _Rights:
    organised = list(user.atlases.order_by("pk").values_list("pk", flat=True))
    return user.is_staff, user.is_superuser, organised, user.tokens.exists()


class _LinkTokens(PasswordResetTokenGenerator):
    """An organiser holds a roster's links, so none may outlast a change in its account's rights."""

    def __init__(self, rights: _Rights | None = None) -> None:
        super().__init__()
        self._assumed = rights

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{self._assumed or _rights(user)}"


link_tokens = _LinkTokens()


def ended_by_new_rights(user: User, token: str) -> bool:
    """Whether a dead link would work if its account had no rights, or organised one atlas fewer."""
    staff, superuser, organised, has_tokens = _rights(user)
    fewer = [(staff, superuser, [pk for pk in organised if pk != gained], has_tokens) for gained in organised]
    return any(_LinkTokens(rights).check_token(user, token) for rights in (_NO_RIGHTS, *fewer))


def ensure_user(username: str) -> User:
    """The user of that name or address, in any letter case. One that has to be made gets no password."""
    if user := User.called(username).first():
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
    if not (user := User.called(name).filter(is_active=True).first()):
        raise InputError(f"Nobody here is called {name[:150]!r}.")
    return user


def unclaimed_accounts() -> QuerySet[User]:
    """The accounts that nobody has used or been given rights in."""
    return User.objects.filter(
        password__startswith=UNUSABLE_PASSWORD_PREFIX,
        last_login=None,
        is_active=True,
        is_staff=False,
        is_superuser=False,
        tokens=None,
        atlases=None,
    )


def password_link(user: User, *, unclaimed: bool = False) -> str:
    """The address at which the user chooses a password. Doing so, or signing in, ends it.

    The link of an `unclaimed` account works only while the account has no rights.
    """
    token = (_LinkTokens(_NO_RIGHTS) if unclaimed else link_tokens).make_token(user)
    return reverse("welcome", args=[urlsafe_base64_encode(b"%d" % user.pk), token])


def end_links(user: User) -> None:
    """Ends the links of an account that has no password, by changing the random text in its place."""
    unset = User.objects.filter(pk=user.pk, password__startswith=UNUSABLE_PASSWORD_PREFIX)
    if unset.update(password=(password := make_password(None))):
        user.password = password


def promote(user: User) -> None:
    user.is_staff = user.is_superuser = True
    user.save()


@transaction.atomic
def issue_token(username: str, *, admin: bool) -> str:
    user = ensure_user(username)
    if admin and user.has_usable_password() and not user.is_staff:
        raise InputError(
            f"Somebody has the account {username} already, and anyone may have signed up under that name. "
            "Choose another, or make them a superuser under Users in the admin."
        )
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
