from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from leaderboard.accounts.models import User
from leaderboard.atlases.jobs import Job
from leaderboard.atlases.models import Atlas, AtlasVersion
from scoring.cases import LastCase
from scoring.totals import Totals

NAME_LENGTH = 80
LAST_CASE = TypeAdapter(LastCase)


class Submission(models.Model):
    """One upload. Those of one owner under one name are an entry."""

    atlas = models.ForeignKey(Atlas, models.PROTECT, related_name="submissions")
    owner = models.ForeignKey(User, models.PROTECT, related_name="submissions")
    name = models.CharField(max_length=NAME_LENGTH)
    named = models.BooleanField(
        default=True,
        help_text="Until it is, the name is the file's, and what the file calls itself replaces it.",
    )
    asked = models.ForeignKey(
        AtlasVersion, models.PROTECT, related_name="+", help_text="The version that was current at upload."
    )
    track = models.CharField(max_length=50)
    options = models.JSONField(default=dict, blank=True)
    url = models.URLField("link", blank=True)
    version = models.CharField(max_length=40, blank=True)
    notes = models.TextField(max_length=2000, blank=True)
    tags = models.JSONField(default=list, blank=True)
    file = models.CharField(max_length=100)
    file_name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)
    trusted = models.BooleanField(
        default=False, help_text="It may run without isolation where there is none."
    )
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["atlas", "owner", "name"], name="uploads_by_entry")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])


class RunQuerySet(models.QuerySet["Run"]):
    def current(self) -> "RunQuerySet":
        """Each submission has exactly one run on its atlas's current version."""
        return self.filter(version=models.F("submission__atlas__current"))

    def unfinished(self) -> "RunQuerySet":
        return self.filter(status__in=[Run.WAITING, Run.WORKING])


class Run(Job):
    """One submission against one version."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SCORED = "scored"
        REFUSED = "refused"
        FAILED = "failed"

    WAITING, WORKING = Status.QUEUED.value, Status.RUNNING.value

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="runs")
    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="runs")
    track = models.CharField(max_length=50)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    rescoring = models.BooleanField(default=False)
    turn = models.PositiveIntegerField(default=0)
    lane = models.CharField(
        max_length=50, blank=True, help_text="Set for programs. One in each lane runs at a time."
    )
    cases_done = models.PositiveIntegerField(default=0)

    score = models.FloatField(null=True, blank=True)
    tiebreak = models.FloatField(null=True, blank=True)
    isolated = models.BooleanField(null=True, blank=True)
    totals_json = models.JSONField(null=True, blank=True)
    breakdowns_json = models.JSONField(null=True, blank=True)
    results = models.CharField(max_length=100, blank=True)
    read_as = models.TextField(blank=True)
    last_case_json = models.JSONField(null=True, blank=True, help_text="The case on which it was stopped.")

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "rescoring", "turn", "id"], name="runs_in_queue_order")]
        constraints = [
            models.UniqueConstraint(fields=["submission", "version"], name="one_run_a_version"),
            models.UniqueConstraint(
                fields=["lane"],
                condition=models.Q(status="running") & ~models.Q(lane=""),
                name="one_running_a_lane",
            ),
            models.CheckConstraint(
                condition=models.Q(status="scored", score__isnull=False, score__gte=0, score__lte=1)
                | (~models.Q(status="scored") & models.Q(score__isnull=True)),
                name="only_scored_has_a_score",
            ),
        ]

    def __str__(self) -> str:
        return f"submission {self.submission_id} on {self.version}"

    @cached_property
    def totals(self) -> Totals:
        return Totals.model_validate(self.totals_json)

    def groups(self, facet: str) -> list[str]:
        return list((self.breakdowns_json or {}).get(facet, {}))

    def breakdown(self, facet: str, only: Iterable[str] | None = None) -> dict[str, Totals]:
        groups = (self.breakdowns_json or {}).get(facet, {})
        names = groups if only is None else [name for name in only if name in groups]
        return {name: Totals.model_validate(groups[name]) for name in names}


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gte=timezone.now() - timedelta(seconds=settings.LEASE_SECONDS))


class Worker(models.Model):
    """What a worker last said of itself, so that pages can say why something waits."""

    name = models.CharField(max_length=200, unique=True)
    isolation_problem = models.TextField(blank=True)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
