"""Uploads that a web process has received whole, and has not stored yet."""

from datetime import datetime, timedelta
from uuid import uuid4

from django.db import models
from django.http import HttpRequest
from django.utils import timezone

# What minrank's web server adds to a request's WSGI environment.
RECEIVED_AT, NO_ROOM = "minrank.received_at", "minrank.no_room"
_LEASE = timedelta(minutes=1)


def received_at(request: HttpRequest) -> datetime:
    """When its last byte arrived. Other WSGI servers do not say, so call this after reading the body."""
    return request.META.get(RECEIVED_AT) or timezone.now()


class UploadBacklog(models.Model):
    """One web process's waiting uploads. They are lost if it is killed, so its row then lapses."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    oldest = models.DateTimeField(help_text="When the oldest of them was received.")
    lease_until = models.DateTimeField()

    _reported = False

    def __str__(self) -> str:
        return f"uploads since {self.oldest}"

    def report(self, oldest: datetime | None) -> None:
        """`oldest` is None when no upload waits."""
        now = timezone.now()
        if oldest:
            self._reported = True
            UploadBacklog.objects.update_or_create(
                pk=self.pk, defaults={"oldest": oldest, "lease_until": now + _LEASE}
            )
        elif self._reported:
            UploadBacklog.objects.filter(models.Q(pk=self.pk) | models.Q(lease_until__lt=now)).delete()
            self._reported = False

    @classmethod
    def any_received_by(cls, moment: datetime) -> bool:
        return cls.objects.filter(oldest__lte=moment, lease_until__gte=timezone.now()).exists()
