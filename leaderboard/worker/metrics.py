"""Prometheus metrics. They are kept in the database, so that any web process reports on every worker."""

import math
from collections.abc import Iterator
from enum import StrEnum
from itertools import accumulate

from django.db import models
from django.db.models import Count, Min, Q
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from leaderboard.submissions.models import HistogramBucket, Run, Worker

BOUNDS = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, math.inf)
WAIT = "wait"


class JobOutcome(StrEnum):
    """How one try at a job ended."""

    DONE = "done"
    SLICED = "sliced"
    """It judged one slice of a long run."""
    REFUSED = "refused"
    INTERRUPTED = "interrupted"
    """It was cancelled or outdated, or its worker was told to stop."""
    OUTAGE = "outage"
    """The database or the storage was away."""
    FAULT = "fault"
    ABANDONED = "abandoned"
    """Its worker stopped answering."""


def observe(name: str, seconds: float) -> None:
    bucket = next(position for position, bound in enumerate(BOUNDS) if seconds <= bound)
    HistogramBucket.objects.bulk_create([HistogramBucket(name=name, bucket=bucket)], ignore_conflicts=True)
    HistogramBucket.objects.filter(name=name, bucket=bucket).update(
        count=models.F("count") + 1, seconds=models.F("seconds") + max(0, seconds)
    )


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _queue()
        yield from _times()


def _queue() -> Iterator[Metric]:
    depth = GaugeMetricFamily("minrank_runs", "Runs that have no result yet.", labels=["status"])
    for status in (Run.WAITING, Run.WORKING):
        depth.add_metric([status], Run.objects.filter(status=status).count())
    depth.add_metric(["failed"], Run.objects.live().filter(status=Run.Status.FAILED).count())
    yield depth

    now = timezone.now()
    oldest = Run.objects.filter(status=Run.WAITING, rescoring=False).aggregate(at=Min("created_at"))["at"]
    age = (now - (oldest or now)).total_seconds()
    yield GaugeMetricFamily("minrank_oldest_queued_seconds", "The age of the oldest queued submission.", age)

    counts = Worker.objects.alive().aggregate(
        ready=Count("pk", filter=Q(storage_problem="", isolation_problem="")),
        no_sandbox=Count("pk", filter=Q(storage_problem="") & ~Q(isolation_problem="")),
        no_storage=Count("pk", filter=~Q(storage_problem="")),
    )
    workers = GaugeMetricFamily("minrank_workers", "Live workers.", labels=["state"])
    for state, count in counts.items():
        workers.add_metric([state], count)
    yield workers


def _times() -> Iterator[Metric]:
    rows = list(HistogramBucket.objects.all())

    def histogram(name: str) -> tuple[list[tuple[str, float]], float]:
        counts = {each.bucket: each.count for each in rows if each.name == name}
        running = accumulate(counts.get(bucket, 0) for bucket in range(len(BOUNDS)))
        buckets = list(zip(map(floatToGoString, BOUNDS), map(float, running), strict=True))
        return buckets, sum(each.seconds for each in rows if each.name == name)

    yield HistogramMetricFamily(
        "minrank_wait_seconds", "From a submission to its first try.", *histogram(WAIT)
    )
    tries = HistogramMetricFamily("minrank_run_seconds", "Tries, by how they ended.", labels=["outcome"])
    for outcome in JobOutcome:
        tries.add_metric([outcome], *histogram(outcome))
    yield tries
