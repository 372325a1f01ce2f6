"""The jobs that score a submission, and their results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone
from pydantic import TypeAdapter

from leaderboard.atlases.fields import JSONText, StoredName
from leaderboard.atlases.models import AtlasVersion
from leaderboard.queueing.models import Job, LostClaimError
from leaderboard.storage.files import local_copy, remove
from leaderboard.submissions.breakdowns import Breakdown
from leaderboard.submissions.models.submission import Submission
from scoring.core.cases import LastCase, Pool
from scoring.core.errors import CHECKER_FAILED
from scoring.core.report import Report
from scoring.core.totals import Totals
from scoring.evaluation.results import Results
from scoring.kind import UNJUDGED

LAST_CASE = TypeAdapter(LastCase)
FREE_CHECKER_FAILURES = 3


class RunQuerySet(models.QuerySet["Run"]):
    def live(self) -> "RunQuerySet":
        """Each submission has exactly one run on its atlas's live version."""
        return self.filter(version=models.F("submission__atlas__live_version"))

    def counted(self) -> "RunQuerySet":
        return self.filter(submission__withdrawn=False, submission__disqualified_for="")

    def unfinished(self) -> "RunQuerySet":
        return self.filter(status__in=[Run.WAITING, Run.WORKING])

    def unjudged(self) -> "RunQuerySet":
        """Scored, though the checker failed on a private case. Only organisers may learn of it."""
        return self.filter(status=Run.Status.SCORED, fault=UNJUDGED)

    def waiting_programs(self) -> "RunQuerySet":
        return self.filter(status=Run.WAITING).exclude(lane="")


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
    rescoring = models.BooleanField(
        default=False, help_text="Nobody waits for it, since it was queued for a version that was not live."
    )
    turn = models.PositiveIntegerField(default=0)
    lane = models.CharField(
        max_length=50, blank=True, help_text="Set for programs. One in each lane runs at a time."
    )
    cases_done = models.PositiveIntegerField(default=0)
    """Public cases only, since anyone may see it."""
    worker = models.CharField(max_length=200, blank=True, help_text="The last one that took it.")
    slice_platform = models.TextField(
        blank=True, help_text="Set while it is judged in slices. Only workers of this platform take them."
    )

    score = models.FloatField(null=True, blank=True)
    tiebreak = models.FloatField(null=True, blank=True)
    isolated = models.BooleanField(null=True, blank=True)
    private_score = models.FloatField(null=True, blank=True)
    private_tiebreak = models.FloatField(null=True, blank=True)
    self_reported = models.BooleanField(default=False)
    report_json = JSONText(default=dict, blank=True, help_text="The report, without its cases.")
    conditions = JSONText(default=dict, blank=True, help_text="The scorer, limits and rules that it had.")
    results = StoredName(max_length=100, blank=True)
    last_case_json = JSONText(null=True, blank=True, help_text="The case on which it was stopped.")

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
            models.CheckConstraint(
                condition=models.Q(private_score__isnull=True)
                | models.Q(status="scored", private_score__gte=0, private_score__lte=1),
                name="only_scored_has_a_private_score",
            ),
            # Without a lease, a running run would never be taken back. With one, no other would be claimed.
            # A sliced run has none while its slices hold theirs.
            models.CheckConstraint(
                condition=models.Q(status="running", lease_until__isnull=False)
                | (models.Q(status="running") & ~models.Q(slice_platform=""))
                | models.Q(status__in=["queued", "scored", "refused", "failed"], lease_until__isnull=True),
                name="only_running_has_a_lease",
            ),
        ]

    def __str__(self) -> str:
        return f"submission {self.submission_id} on {self.version}"

    @classmethod
    def due(cls) -> models.QuerySet["Run"]:
        """A sliced run is due again, to be added up, once none of its slices is unfinished."""
        slices = Slice.objects.filter(run=models.OuterRef("pk"), status__in=[Slice.WAITING, Slice.WORKING])
        return cls._default_manager.filter(
            ~models.Exists(slices),
            status__in=[cls.WAITING, cls.WORKING],
            lease_until=None,
            not_before__lte=timezone.now(),
        )

    @property
    def is_sliced(self) -> bool:
        return bool(self.slice_platform)

    @property
    def after_failure(self) -> str:
        """What a failed run costs its owner, and what happens next."""
        if self.message != CHECKER_FAILED:
            return "It costs no attempt. An organiser can queue it again."
        return (
            "The submission is scored once that is done. Meanwhile, check that its output has the form that "
            f"is asked for. An entrant's first {FREE_CHECKER_FAILURES} such submissions cost no attempt, and "
            "later ones do."
        )

    @property
    def runs_a_program(self) -> bool:
        return bool(self.lane)

    @property
    def is_leased(self) -> bool:
        slices = self.slices.filter(lease_until__gte=timezone.now())
        return super().is_leased or (self.is_sliced and slices.exists())

    @property
    def is_past_public_cases(self) -> bool:
        return self.is_sliced and self.cases_done >= self.version.outline.of(Pool.PUBLIC).cases

    @property
    def is_waiting(self) -> bool:
        """For a worker. Pauses between private slices are not told, since a program could signal by them."""
        between_slices = self.status == self.WORKING and self.is_past_public_cases
        return self.unfinished and not between_slices and not self.is_leased

    def end(self, status: str, **fields: Any) -> None:
        if fields.get("message") == CHECKER_FAILED and not self.rescoring:
            Submission.objects.filter(pk=self.submission_id).update(checker_failed=True)
        super().end(status, **fields)

    def leave_to_slices(self, **fields: Any) -> None:
        """Gives up the lease. The run stays running, so it keeps its lane."""
        if not self._change(self._leased(), lease_until=None, tries=0, not_before=timezone.now(), **fields):
            raise LostClaimError

    def drop_slices(self, **fields: Any) -> None:
        """For a run that has ended or starts again."""
        self.slices.all().delete()
        Run.objects.filter(pk=self.pk).update(slice_platform="", **fields)

    @cached_property
    def report(self) -> Report:
        """Only a scored run has one. `VisibleResults.report` adds the cases that a reader may see."""
        return Report.model_validate(self.report_json)

    def groups(self, pool: Pool, facet: str) -> list[str]:
        """In natural order."""
        stored = self._stored_breakdown(pool, facet)
        return list(stored.names) if stored else []

    def breakdown(self, pool: Pool, facet: str, only: Iterable[str] | None = None) -> dict[str, Totals]:
        """An atlas may have thousands of groups, so `only` can name the ones to read.

        Before reading several runs, call `Run.load_breakdowns`, or each will make its own queries.
        """
        stored = self._stored_breakdown(pool, facet)
        return stored.read(only) if stored else {}

    @staticmethod
    def load_breakdowns(runs: Sequence["Run"], pool: Pool, facet: str) -> None:
        """Fetches one facet for all the runs in one query. `Breakdown.objects.of` needs only their ids."""
        found = Breakdown.objects.of([run.pk for run in runs], pool, facet)
        for run in runs:
            run._breakdowns[pool, facet] = found.get(run.pk)

    def _stored_breakdown(self, pool: Pool, facet: str) -> Breakdown | None:
        if (pool, facet) not in self._breakdowns:
            self.load_breakdowns([self], pool, facet)
        return self._breakdowns[pool, facet]

    @cached_property
    def _breakdowns(self) -> dict[tuple[Pool, str], Breakdown | None]:
        return {}

    @contextmanager
    def open_results(self) -> Iterator[Results]:
        with local_copy(self.results) as path, Results(path) as results:
            yield results

    def score_on(self, pool: Pool) -> float | None:
        return self.private_score if pool is Pool.PRIVATE else self.score


class Slice(Job):
    """Some of a long run's cases. Slices are deleted when their run ends."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    WAITING, WORKING = Status.QUEUED.value, Status.RUNNING.value

    run = models.ForeignKey(Run, models.CASCADE, related_name="slices")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    worker = models.CharField(max_length=200, blank=True, help_text="The last one that took it.")
    positions = JSONText(help_text="Of its cases in the atlas. Once it is done, of those in its results.")
    private = models.BooleanField(default=False, help_text="Whether its cases are.")
    results = StoredName(max_length=100, blank=True)
    program = StoredName(max_length=100, blank=True, help_text="The first slice keeps the built submission.")
    diagnosis = JSONText(null=True, blank=True, help_text="Kept by the last slice before the private ones.")
    reused = models.PositiveIntegerField(default=0, help_text="How many results came from an earlier run.")
    seconds = models.FloatField(default=0, help_text="What it counts toward the run's time limit.")

    def __str__(self) -> str:
        return f"slice {self.pk} of {self.run}"


@receiver(post_delete, sender=Slice)
def _remove_files(instance: Slice, **_: Any) -> None:
    transaction.on_commit(partial(remove, instance.results, instance.program))
