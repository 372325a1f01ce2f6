"""Jobs are database rows that a worker claims.

Each step is one conditional UPDATE, so that one worker wins. A claim raises the row's token, and only the
holder of the newest token can renew or end it: a worker that comes back late changes nothing.
"""

from datetime import datetime, timedelta
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone


class LostClaimError(Exception):
    """The job has gone back to the queue or to another worker."""


class Job(models.Model):
    WAITING: ClassVar[str]
    WORKING: ClassVar[str]

    status = models.CharField(max_length=10)
    message = models.TextField(blank=True, help_text="Why it was refused or cancelled.")
    fault = models.TextField(blank=True, help_text="What last went wrong on our side.")
    token = models.PositiveIntegerField(default=0)
    """The fencing token. Each claim raises it, and a write with an older one changes nothing."""
    tries = models.PositiveIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)
    not_before = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(
            status=cls.WAITING, lease_until=None, not_before__lte=timezone.now()
        )

    @classmethod
    def any_unfinished(cls) -> bool:
        return cls._default_manager.filter(status__in=[cls.WAITING, cls.WORKING]).exists()

    @classmethod
    def abandoned(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(status=cls.WORKING, lease_until__lt=timezone.now())

    @property
    def unfinished(self) -> bool:
        return self.status in (self.WAITING, self.WORKING)

    @property
    def is_leased(self) -> bool:
        """Whether a worker is at it now. The status alone still says so after that worker has died."""
        return self.lease_until is not None and self.lease_until >= timezone.now()

    def claim(self, among: models.QuerySet[Self] | None = None, **fields: Any) -> bool:
        return self._change(
            self.due() if among is None else among,
            status=self.WORKING,
            token=self.token + 1,
            tries=self.tries + 1,
            lease_until=_from_now(settings.LEASE_SECONDS),
            **fields,
        )

    def renew(self, **fields: Any) -> bool:
        return self._change(self._leased(), lease_until=_from_now(settings.LEASE_SECONDS), **fields)

    def end(self, status: str, **fields: Any) -> None:
        if not self._change(
            self._leased(), status=status, lease_until=None, finished_at=timezone.now(), **fields
        ):
            raise LostClaimError

    def requeue(self, **fields: Any) -> bool:
        """Returns it to the queue as if it had not been tried."""
        return self._change(
            self._leased(), status=self.WAITING, lease_until=None, tries=self.tries - 1, **fields
        )

    def defer(self, fault: str) -> bool:
        """Requeues the job after an outage, without counting a try."""
        return self.requeue(fault=fault, not_before=_from_now(settings.POLL_SECONDS))

    def reclaim(self) -> bool:
        """Takes the job from a worker whose lease has lapsed, unless it has just been renewed."""
        return self.retry_or_fail("The worker stopped answering.", self.abandoned())

    def retry_or_fail(self, fault: str, among: models.QuerySet[Self] | None = None) -> bool:
        """After a server fault, requeues the job with a growing delay, or fails it if no try is left."""
        spent = self.tries >= settings.MAX_TRIES
        return self._change(
            self._leased() if among is None else among,
            status="failed" if spent else self.WAITING,
            fault=fault,
            lease_until=None,
            not_before=_from_now(settings.POLL_SECONDS * (self.tries - 1)),
            finished_at=timezone.now() if spent else None,
        )

    def retry(self) -> bool:
        failed = type(self)._default_manager.filter(status="failed")
        return self._change(
            failed, status=self.WAITING, tries=0, message="", not_before=timezone.now(), finished_at=None
        )

    def cancel(self, message: str) -> bool:
        """Ends it as failed, whoever holds it. That worker lets go when it next renews its lease."""
        rows = type(self)._default_manager.filter(pk=self.pk, status__in=[self.WAITING, self.WORKING])
        return bool(
            rows.update(status="failed", message=message, lease_until=None, finished_at=timezone.now())
        )

    def _leased(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(lease_until__isnull=False)

    def _change(self, among: models.QuerySet[Self], **fields: Any) -> bool:
        if not among.filter(pk=self.pk, token=self.token).update(**fields):
            return False
        for name, value in fields.items():
            setattr(self, name, value)
        return True


def _from_now(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
