"""`/healthz` and `/metrics`, for load balancers and Prometheus."""

from collections.abc import Iterator
from itertools import accumulate

from django.conf import settings
from django.db import Error, connection
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from leaderboard.submissions.meters import BOUNDS, WAIT, Meter, Outcome
from leaderboard.submissions.models import Run, Worker
from leaderboard.web.middleware import View


def answer_monitors(get_response: View) -> View:
    """Monitors ask one process directly, by any name and without TLS, so they skip the checks of both."""
    views: dict[str, View] = {"/healthz": _health, "/metrics": _metrics}
    return lambda request: views.get(request.path_info, get_response)(request)


@never_cache
@require_safe
def _health(request: HttpRequest) -> HttpResponse:
    """The database alone decides. Boards can be read without the storage, and nothing needs the broker."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _plain("the database cannot be reached", 503)
    return _plain("ok", 200)


@never_cache
@require_safe
def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _plain("not found", 404)
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        response = _plain("send MINRANK_METRICS_TOKEN as a bearer token", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response
    return HttpResponse(generate_latest(_Site()), content_type=CONTENT_TYPE_LATEST)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain")


class _Site(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _queue()
        yield from _times()


def _queue() -> Iterator[Metric]:
    depth = GaugeMetricFamily("minrank_runs", "Runs that have no result yet.", labels=["status"])
    for status in (Run.WAITING, Run.WORKING):
        depth.add_metric([status], Run.objects.filter(status=status).count())
    depth.add_metric(["failed"], Run.objects.current().filter(status=Run.Status.FAILED).count())
    yield depth

    now = timezone.now()
    oldest = Run.objects.filter(status=Run.WAITING, rescoring=False).aggregate(at=Min("created_at"))["at"]
    age = (now - (oldest or now)).total_seconds()
    yield GaugeMetricFamily("minrank_oldest_queued_seconds", "The age of the oldest queued upload.", age)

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
    meters = list(Meter.objects.all())

    def histogram(name: str) -> tuple[list[tuple[str, float]], float]:
        counts = {each.bucket: each.count for each in meters if each.name == name}
        running = accumulate(counts.get(bucket, 0) for bucket in range(len(BOUNDS)))
        buckets = list(zip(map(floatToGoString, BOUNDS), map(float, running), strict=True))
        return buckets, sum(each.seconds for each in meters if each.name == name)

    yield HistogramMetricFamily("minrank_wait_seconds", "From an upload to its first try.", *histogram(WAIT))
    tries = HistogramMetricFamily("minrank_run_seconds", "Tries, by how they ended.", labels=["outcome"])
    for outcome in Outcome:
        tries.add_metric([outcome], *histogram(outcome))
    yield tries
