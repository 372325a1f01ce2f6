from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas
from leaderboard.queueing.models import Job
from leaderboard.submissions.models import Submission
from scoring.atlas.challenges.cases import AcceptedCase, NewCase

LONGEST_TEXT = 2000
LABELS = {True: "valid", False: "invalid", None: "unlabelled"}


class Challenge(models.Model):
    class Status(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="challenges")
    number = models.PositiveIntegerField()
    finder = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    finder_name = models.CharField(max_length=150, help_text="It outlasts their account.")
    from_hunt = models.BooleanField(default=False)
    trusted = models.BooleanField(
        default=False, help_text="It may be given to a program that is not isolated."
    )
    case_json = models.TextField()
    digest = models.CharField(max_length=64)
    claimed_valid = models.BooleanField(null=True, help_text="The finder's label. A hunt gives none.")
    why = models.TextField(max_length=LONGEST_TEXT)
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    valid = models.BooleanField(null=True, help_text="The finder's label, until an organiser gives one.")
    reason = models.TextField(max_length=LONGEST_TEXT, blank=True, help_text="For the organiser's decision.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["atlas", "number"], name="one_challenge_a_number"),
            models.UniqueConstraint(
                fields=["atlas", "digest"],
                condition=models.Q(status="accepted"),
                name="a_case_is_accepted_once",
            ),
            models.CheckConstraint(
                condition=~models.Q(status="accepted") | models.Q(valid__isnull=False),
                name="an_accepted_challenge_has_a_label",
            ),
        ]

    def __str__(self) -> str:
        return f"challenge {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.atlas.slug, self.number])

    @cached_property
    def case(self) -> NewCase:
        return NewCase.model_validate_json(self.case_json)

    @property
    def label(self) -> str:
        return LABELS[self.valid]

    @property
    def decision(self) -> str:
        """A review form sends it back, so that a stale one is refused."""
        return f"{self.status} {self.label}"

    @property
    def credit(self) -> str:
        if self.finder_name == settings.DEMO_USERNAME:
            return "the demo"
        return f"{self.finder_name}, with minrank hunt" if self.from_hunt else self.finder_name

    def as_accepted(self, valid: bool) -> AcceptedCase:
        return AcceptedCase(number=self.number, case=self.case, valid=valid, finder=self.credit)


class Trial(Job):
    """One entry's run on one challenge."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        REFUSED = "refused"
        FAILED = "failed"

    WAITING, WORKING = Status.QUEUED.value, Status.RUNNING.value

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="trials")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    track = models.CharField(max_length=50)
    rank = models.PositiveIntegerField(help_text="When the challenge was made.")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    verdict = models.CharField(max_length=30, blank=True)
    right_label = models.BooleanField(
        null=True, help_text="The label under which the verdict is right, if any."
    )
    output = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status="running", lease_until__isnull=False)
                | (~models.Q(status="running") & models.Q(lease_until__isnull=True)),
                name="only_a_running_trial_has_a_lease",
            )
        ]

    def __str__(self) -> str:
        return f"submission {self.submission_id} on {self.challenge}"

    @property
    def is_fooled(self) -> bool:
        label = self.challenge.valid
        return self.status == self.Status.DONE and label is not None and self.right_label != label
