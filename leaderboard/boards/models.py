from django.db import models

from leaderboard.accounts.models import User
from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import NAME_LENGTH, Run, Submission
from scoring.ranking import Merit

BOARD_ORDER = ("-score", "-tiebreak", "uploaded_at", "submission_id")


class Standing(models.Model):
    """An entry on a board, with the run that speaks for it. Its rank is counted when it is read."""

    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="standings")
    track = models.CharField(max_length=50)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, related_name="standing")
    score = models.FloatField()
    tiebreak = models.FloatField()
    uploaded_at = models.DateTimeField()
    sides = models.JSONField()
    figures = models.JSONField(default=dict, help_text="Those of the kind's other figures that apply.")
    wrong = models.PositiveIntegerField()
    isolated = models.BooleanField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", "track", "owner", "name"], name="one_standing_an_entry"
            )
        ]
        indexes = [
            models.Index(
                fields=["version", "track", "-score", "-tiebreak", "uploaded_at", "submission"],
                name="board_order",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def merit(self) -> Merit:
        return Merit(self.score, self.tiebreak)


class Coverage(models.Model):
    """How many entries on a board get one of the heat map's groups wholly right.

    Entries that score 0 are left out: one that rejects everything "catches" every defect.
    """

    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="+")
    track = models.CharField(max_length=50)
    group = models.TextField()
    entries = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "track", "group"], name="one_coverage_a_group")
        ]

    def __str__(self) -> str:
        return self.group
