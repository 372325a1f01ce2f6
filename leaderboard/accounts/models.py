"""Users, their API tokens, the cache table, and the requests that must not act twice."""

import hashlib
import json
from datetime import timedelta
from string import ascii_lowercase, digits
from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import get_random_string, salted_hmac


def neutral_username() -> str:
    """A migration imports this from here."""
    return f"user-{get_random_string(8, ascii_lowercase + digits)}"


class User(AbstractUser):
    """Usernames are public, so one that is given as an email address is kept in `address` instead."""

    username = models.CharField(
        max_length=150,
        unique=True,
        help_text="Letters, digits and @ . + - _ ' only.",
        # It may be given as an email address, which can hold an apostrophe.
        validators=[RegexValidator(r"^[\w.@+-][\w.@+'-]*\Z", "Use only letters, digits and @ . + - _ '.")],
        error_messages={"unique": "A user with that username already exists."},
    )
    address = models.CharField(
        "email address",
        max_length=150,
        blank=True,
        help_text="They can sign in with it. Only they and their organisers see it.",
    )
    enrolled_by = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The organiser whose roster made the account.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_user_a_name", violation_error_message="That username is taken."
            ),
            models.UniqueConstraint(
                Lower("address"), condition=~models.Q(address=""), name="one_user_an_address"
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self._hide_address()
        super().save(*args, **kwargs)

    @classmethod
    def named(cls, name: str, **fields: Any) -> Self:
        """An unsaved user, as `bulk_create` needs one."""
        (user := cls(username=name, **fields))._hide_address()
        return user

    def _hide_address(self) -> None:
        if "@" in self.username:
            self.address, self.username = self.username, neutral_username()

    def clean(self) -> None:
        super().clean()
        if "@" in self.username and self.called(self.username).exclude(pk=self.pk).exists():
            raise ValidationError({"username": "A user with that email address already exists."})

    @classmethod
    def called(cls, name: str) -> models.QuerySet["User"]:
        """Whoever has this username or address, in any letter case."""
        return User.objects.filter(**{"address__iexact" if "@" in name else "username__iexact": name})

    @property
    def sign_in_name(self) -> str:
        """It is not for public pages."""
        return self.address or self.username


class Token(models.Model):
    """Only a hash is kept. A token is long and random, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80, blank=True)
    sha256 = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=12, blank=True, help_text="Enough of it to tell it from others.")
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name or f"token {self.pk}"

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class CacheEntry(models.Model):
    """The table of Django's database cache, where every web process counts sign-ins and sign-ups.

    It is a model so that migrating makes it.
    """

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key


class SentRequestQuerySet(models.QuerySet["SentRequest"]):
    def forget_old(self) -> None:
        self.filter(sent_at__lt=timezone.now() - timedelta(hours=SentRequest.KEPT_HOURS)).delete()


class SentRequest(models.Model):
    """A request that must not act twice. It holds digests, and nothing of what was sent or shown."""

    KEPT_HOURS = 24

    key = models.CharField(max_length=64, primary_key=True)
    content = models.CharField(max_length=64, help_text="The digest of its address, fields and files.")
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    result = models.TextField(blank=True, help_text="Where it led, or the id of what it made, once it ended.")
    signed_in = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = SentRequestQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key

    @staticmethod
    def digest(request: HttpRequest) -> str:
        """It is keyed, because a field may be a password."""
        files = []
        for field, sent in request.FILES.lists():
            for file in sent:
                files.append((field, file.name, hashlib.file_digest(file, "sha256").hexdigest()))
                file.seek(0)
        content = json.dumps([request.get_full_path(), sorted(request.POST.lists()), sorted(files)])
        return salted_hmac("minrank.request", content, algorithm="sha256").hexdigest()
