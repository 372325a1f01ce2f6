"""Counts of what the workers have done. They are rows, so that any web process can report on every worker."""

import math
from enum import StrEnum

from django.db import models

BOUNDS = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, math.inf)
WAIT = "wait"


class Outcome(StrEnum):
    """How one try at a job ended."""

    DONE = "done"
    REFUSED = "refused"
    INTERRUPTED = "interrupted"
    """It was cancelled or outdated, or its worker was told to stop."""
    OUTAGE = "outage"
    """The database or the storage was away."""
    FAULT = "fault"
    ABANDONED = "abandoned"
    """Its worker stopped answering."""


class Meter(models.Model):
    """One bucket of a histogram of seconds: of waits, or of the tries that had one outcome."""

    name = models.CharField(max_length=20)
    bucket = models.PositiveSmallIntegerField(help_text="A position in BOUNDS.")
    count = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "bucket"], name="one_meter_a_bucket")]

    def __str__(self) -> str:
        return f"{self.name} up to {BOUNDS[self.bucket]} s"

    @staticmethod
    def observe(name: str, seconds: float) -> None:
        bucket = next(position for position, bound in enumerate(BOUNDS) if seconds <= bound)
        Meter.objects.bulk_create([Meter(name=name, bucket=bucket)], ignore_conflicts=True)
        Meter.objects.filter(name=name, bucket=bucket).update(
            count=models.F("count") + 1, seconds=models.F("seconds") + max(0, seconds)
        )
