"""What workers report of themselves, for pages and metrics."""

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from leaderboard.atlases.fields import JSONText


def platform_key(platform: str, *, isolating: bool) -> str:
    """Workers with the same key can run each other's builds, and a program behaves alike on them."""
    return f"{platform}; {'isolated' if isolating else 'not isolated'}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gte=timezone.now() - timedelta(seconds=settings.LEASE_SECONDS))

    def ready(self) -> "WorkerQuerySet":
        """The workers that can take any job."""
        return self.alive().filter(isolation_problem="", storage_problem="")

    def platforms(self) -> list[str]:
        return sorted(set(self.exclude(platform="").values_list("platform", flat=True)))

    def sandbox_missing(self) -> bool:
        """Whether there are workers and none of them can isolate a program."""
        problems = self.alive().values_list("isolation_problem", flat=True)
        return bool(problems) and all(problems)


class Worker(models.Model):
    """A worker's last reported state, so that pages can say why something waits."""

    name = models.CharField(max_length=200, unique=True)
    slots = models.PositiveIntegerField(default=0)
    isolation_problem = models.TextField(blank=True)
    storage_problem = models.TextField(blank=True)
    platform = models.TextField(blank=True, help_text="Its system, processor and runtimes.")
    revisions = JSONText(default=dict, blank=True, help_text="Of each kind that it can load.")
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def platform_key(self) -> str:
        return platform_key(self.platform, isolating=not self.isolation_problem)


class HistogramBucket(models.Model):
    """One bucket of a histogram of seconds: of waits, or of the tries that had one outcome."""

    name = models.CharField(max_length=20)
    bucket = models.PositiveSmallIntegerField(help_text="An index into worker.metrics.BOUNDS.")
    count = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "bucket"], name="one_meter_a_bucket")]

    def __str__(self) -> str:
        return f"{self.name}, bucket {self.bucket}"
