from typing import Any
from uuid import uuid4

from django.db import models
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from leaderboard.accounts.models import User
from leaderboard.atlases.fields import JSONText
from leaderboard.atlases.models import AtlasVersion, Team
from leaderboard.submissions.models import NAME_LENGTH, Run, Submission
from scoring.evaluation.comparison import RankKey

BOARD_ORDER = ("-score", "-tiebreak", "uploaded_at", "submission_id")


class Section(models.TextChoices):
    RANKED = "ranked"
    BASELINE = "baseline"
    SELF_REPORTED = "self-reported"


class Standing(models.Model):
    """An entry on a board, with the run that it is ranked by. Its rank is counted when it is read."""

    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="standings")
    track = models.CharField(max_length=50)
    pool = models.CharField(max_length=10)
    section = models.CharField(max_length=20, choices=Section)
    row_id = models.CharField(
        max_length=NAME_LENGTH + 30, help_text="Whose row it is, such as 'team 3', 'user 7' or '7:name'."
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)
    entry_version = models.TextField(blank=True, help_text="The version that the submission states.")
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    score = models.FloatField()
    tiebreak = models.FloatField()
    uploaded_at = models.DateTimeField()
    sides = JSONText(help_text="As in a report.")
    values = JSONText(help_text="The sides in the version's order, for sorting whatever they are called.")
    intervals = JSONText()
    figures = JSONText(default=dict, help_text="Those of the kind's other figures that apply.")
    tags = models.TextField(blank=True, help_text="In lower case, each between commas.")
    wrong = models.PositiveIntegerField()
    isolated = models.BooleanField(null=True)
    nondeterministic = models.BooleanField(default=False)

    borrowed_sides: tuple[str, ...] = ()
    """On a narrowed board, the sides that its group lacks, which have their values on the whole atlas."""
    other_groups: frozenset[str] = frozenset()
    """On a narrowed board, the sides that are other groups, and so do not count."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", "track", "pool", "section", "row_id"], name="one_standing_an_entry"
            )
        ]
        indexes = [
            models.Index(
                fields=[
                    "version",
                    "track",
                    "pool",
                    "section",
                    "-score",
                    "-tiebreak",
                    "uploaded_at",
                    "submission",
                ],
                name="board_order",
            ),
            models.Index(fields=["owner", "version"], name="standings_by_owner"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def entrant(self) -> str:
        return f"team {self.team.name}" if self.team else self.owner.username

    @property
    def is_ranked(self) -> bool:
        return self.section == Section.RANKED

    @property
    def ranks_participants(self) -> bool:
        """Whether it is the one row of an entrant or team, as in a competition."""
        return self.row_id.startswith(("team ", "user "))

    @property
    def label(self) -> str:
        """What pages call the row. In a competition, most entries are named after the same file."""
        return self.entrant if self.ranks_participants else self.name

    @property
    def byline(self) -> str:
        parts = (
            (self.name, self.entry_version) if self.ranks_participants else (self.entry_version, self.entrant)
        )
        return " · ".join(filter(None, parts))

    @property
    def tag_list(self) -> list[str]:
        return list(filter(None, self.tags.split(",")))

    def value(self, side: str) -> float:
        return float(self.sides[side]["value"])

    @property
    def weakest(self) -> list[str]:
        """The lowest of the sides that the board's own cases have. There are none when those are perfect,
        or when the atlas has no other side."""
        borrowed = {*self.borrowed_sides, *self.other_groups}
        own = {side: self.value(side) for side in self.sides if side not in borrowed}
        lowest = min(own.values(), default=1)
        return [side for side, value in own.items() if value == lowest < 1 < len(self.sides)]

    @property
    def rank_key(self) -> RankKey:
        return RankKey(self.score, self.tiebreak)


class Coverage(models.Model):
    """How many entries on a board get one of the heat map's groups wholly right.

    Entries that score 0 are left out: one that rejects everything "catches" every defect.
    """

    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="+")
    track = models.CharField(max_length=50)
    pool = models.CharField(max_length=10)
    group = models.TextField()
    entries = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "track", "pool", "group"], name="one_coverage_a_group")
        ]

    def __str__(self) -> str:
        return self.group


class ChangeMarker(models.Model):
    """A random value that is replaced whenever boards change, so that a cached page is known to be current.

    Each version has one for its standings. One more, for all boards, covers names and deletions.
    """

    SHARED = 0

    id = models.BigIntegerField(primary_key=True, help_text="A version's id, or 0 for the shared marker.")
    value = models.UUIDField(default=uuid4)

    def __str__(self) -> str:
        return str(self.value)

    @staticmethod
    def replace(pk: int) -> None:
        """Call it in the transaction that makes the change."""
        ChangeMarker.objects.bulk_create(
            [ChangeMarker(pk)], update_conflicts=True, unique_fields=["id"], update_fields=["value"]
        )

    @classmethod
    def of(cls, version: AtlasVersion) -> list[Any]:
        return sorted(cls.objects.filter(pk__in=[cls.SHARED, version.pk]).values_list())


@receiver([post_save, post_delete], sender=Team)
@receiver(post_delete, sender=AtlasVersion)
@receiver(post_save, sender=User)
def _replace_shared_marker(
    created: bool = False, update_fields: frozenset[str] | None = None, **_: Any
) -> None:
    if not created and (update_fields is None or update_fields & {"name", "username"}):
        ChangeMarker.replace(ChangeMarker.SHARED)
