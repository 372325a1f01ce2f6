"""What entrants send."""

from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.fields import JSONText, StoredName
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.submissions.models.worker import Worker

NAME_LENGTH = 80


class Submission(models.Model):
    """A submitted file. One owner's submissions under one name are an entry."""

    atlas = models.ForeignKey(Atlas, models.PROTECT, related_name="submissions")
    owner = models.ForeignKey(User, models.PROTECT, related_name="submissions")
    name = models.CharField(max_length=NAME_LENGTH)
    name_settled = models.BooleanField(
        default=True,
        help_text="If not, a name stated inside the file replaces the one taken from the file name.",
    )
    made_for = models.ForeignKey(
        AtlasVersion,
        models.PROTECT,
        related_name="+",
        help_text="The version that was live when it was submitted.",
    )
    track = models.CharField(max_length=50)
    track_given = models.BooleanField(
        default=True, help_text="If the entrant chose no track, the file may state one."
    )
    options = JSONText(default=dict, blank=True)
    packages = JSONText(
        default=dict, blank=True, help_text="By tool, the pins of what board.toml had fetched."
    )
    url = models.URLField("link", blank=True)
    version = models.CharField(max_length=40, blank=True)
    notes = models.TextField(max_length=2000, blank=True)
    tags = JSONText(default=list, blank=True)
    file = StoredName(max_length=100)
    file_name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)
    trusted = models.BooleanField(
        default=False, help_text="It may run without isolation where there is none."
    )
    uploaded_at = models.DateTimeField(default=timezone.now)
    baseline = models.BooleanField(default=False, help_text="Shown beside the board, and not ranked.")
    checker_failed = models.BooleanField(
        default=False, help_text="A checker failed on it while its owner waited, so it may cost no attempt."
    )
    picked = models.BooleanField(default=False, help_text="Picked for the final board.")
    withdrawn = models.BooleanField(default=False)
    disqualified_for = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["atlas", "owner", "name"], name="uploads_by_entry")]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(picked=False) | models.Q(withdrawn=False, baseline=False),
                name="a_final_upload_competes",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def is_eligible(self) -> bool:
        """Whether it may appear on a board."""
        return not (self.withdrawn or self.disqualified_for)

    @property
    def entry_filter(self) -> dict[str, int | str]:
        """The fields that it has in common with the other submissions of its entry."""
        return {"atlas_id": self.atlas_id, "owner_id": self.owner_id, "name": self.name}

    @cached_property
    def shares_output(self) -> bool:
        return SharedOutput.objects.filter(**self.entry_filter).exists()

    @property
    def awaits_release(self) -> bool:
        """Whether it is a program that no worker will run, on any version, until a superuser releases it."""
        return not self.trusted and Worker.objects.sandbox_missing() and self.runs.waiting_programs().exists()

    @property
    def label(self) -> str:
        return f"submission {self.pk} ({self.name}, by {self.owner.username})"


class SharedOutput(models.Model):
    """An entry whose owner shows its output on open cases to everyone."""

    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["atlas", "owner", "name"], name="one_sharing_an_entry")
        ]

    def __str__(self) -> str:
        return self.name
