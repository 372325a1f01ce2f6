"""An atlas and its settings."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.validators import MaxValueValidator, MinValueValidator, slug_re
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse

from leaderboard.accounts.models import User
from leaderboard.atlases.models.competition import CompetitionRules
from leaderboard.atlases.models.import_settings import ImportSettings
from leaderboard.atlases.models.version import AtlasVersion
from scoring.core.cases import Visibility
from scoring.core.limits import MOST_MEMORY_MB, MOST_SECONDS, Limits
from scoring.evaluation.registry import get_kind
from scoring.kind import Kind


class AtlasQuerySet(models.QuerySet["Atlas"]):
    def published(self) -> "AtlasQuerySet":
        return self.filter(live_version__isnull=False).with_version()

    def with_version(self) -> "AtlasQuerySet":
        return self.select_related("live_version").defer("live_version__outline_json")

    def with_slug(self, text: str) -> "AtlasQuerySet":
        """Filters by slug. Safe for any text, even text that a database would refuse."""
        return self.filter(slug=text) if slug_re.fullmatch(text) else self.none()

    def managed_by(self, user: User | AnonymousUser) -> "AtlasQuerySet":
        if not isinstance(user, User):
            return self.none()
        return self if user.is_superuser else self.filter(organisers=user)

    def listed_for(self, user: User | AnonymousUser) -> "AtlasQuerySet":
        """The atlases that the user may see."""
        rostered = Atlas.objects.filter(members__user=user.pk or 0, members__on_roster=True)
        return self.filter(
            models.Q(invitation_only=False)
            | models.Q(pk__in=rostered)
            | models.Q(pk__in=Atlas.objects.managed_by(user))
        )

    def lock(self, pk: int) -> "Atlas":
        """Until the transaction ends, nobody else changes this atlas, its versions or its boards."""
        return self.select_for_update(no_key=True).get(pk=pk)


class Atlas(ImportSettings, CompetitionRules):
    class RankedBy(models.TextChoices):
        BEST = "best", "its best submission"
        LATEST = "latest", "its latest submission"

    title = models.CharField(max_length=120)
    slug = models.SlugField(
        "address",
        unique=True,
        help_text="The atlas's name in links and commands.",
        error_messages={"invalid": "Enter a valid address, of letters, digits, hyphens and underscores."},
    )
    description = models.TextField(
        blank=True, help_text="Markdown. Say what the task is, and what counts as right."
    )
    kind_name = models.CharField("kind", max_length=50, blank=True)
    visibility = models.CharField(
        max_length=10,
        choices=[
            (Visibility.CLOSED.value, "closed: entrants see their results, and no answer"),
            (Visibility.OPEN.value, "open: anyone sees the cases and their answers"),
        ],
        default=Visibility.CLOSED.value,
        help_text="For the cases that do not state their own. A change applies to the live version at once.",
    )
    ranked_by = models.CharField(
        "an entry is ranked by", max_length=10, choices=RankedBy, default=RankedBy.BEST
    )
    intervals = models.BooleanField(
        "show intervals and p-values",
        default=True,
        help_text="Turn it off for a public suite, which is not a sample. The open-book caveat goes too.",
    )
    takes_challenges = models.BooleanField(default=False, editable=False)
    program_seconds = models.FloatField(
        "seconds for a case",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.1), MaxValueValidator(MOST_SECONDS)],
    )
    program_memory_mb = models.PositiveIntegerField(
        "memory for a case, in MB",
        null=True,
        blank=True,
        validators=[MinValueValidator(32), MaxValueValidator(MOST_MEMORY_MB)],
    )
    organisers = models.ManyToManyField(
        User,
        blank=True,
        related_name="atlases",
        help_text="They see and can change everything here.",
    )
    live_version = models.OneToOneField(
        AtlasVersion, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    has_entrants = models.BooleanField(
        default=True, editable=False, help_text="Not if one user submits every entry, from a board.toml."
    )
    highest_discarded_number = models.PositiveIntegerField(
        default=0, help_text="The highest number of a discarded version, so that none is used again."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AtlasQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "atlases"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(visibility__in=["closed", "open"]), name="an_atlas_is_closed_or_open"
            ),
            models.CheckConstraint(
                condition=models.Q(ranked_by__in=["best", "latest"]), name="the_best_or_the_latest_counts"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("board", args=[self.slug])

    @property
    def kind(self) -> Kind[Any]:
        return get_kind(self.kind_name)

    @property
    def version(self) -> AtlasVersion:
        """The live version of an atlas that is known to be published."""
        assert self.live_version
        return self.live_version

    @property
    def limits(self) -> Limits:
        site: Limits = settings.LIMITS
        return site.but(program_seconds=self.program_seconds, program_memory_mb=self.program_memory_mb)

    def ranks_participants(self, version: AtlasVersion) -> bool:
        """Whether its board has one row for each entrant or team, and not for each entry."""
        return self.has_entrants and bool(
            version.outline.has_private_cases or self.closes_at or self.team_size
        )

    @property
    def is_competition(self) -> bool:
        """Whether a published atlas has any of a competition's rules."""
        rules = (self.opens_at, self.daily_quota, self.total_quota, self.results_hidden, self.reveal_asked_at)
        return self.ranks_participants(self.version) or any(rules)

    def highest_version_number(self) -> int:
        """Discarded versions count too. It is 0 if there has been no version."""
        kept: int = self.versions.aggregate(highest=models.Max("number", default=0))["highest"]
        return max(kept, self.highest_discarded_number)

    def versions_in_order(self) -> "models.QuerySet[AtlasVersion]":
        """A version replaces those before it. A copy of the live file comes before any newer file."""
        numbered = self.versions.alias(file_order=Coalesce("file_from_version", "number"))
        return numbered.order_by("file_order", "number")

    def later_versions(self) -> "models.QuerySet[AtlasVersion]":
        """The versions that come after the live one, whatever their status."""
        if not (live := self.live_version):
            return self.versions_in_order()
        newer_file = models.Q(file_from_version=None, number__gt=live.file_number)
        newer_copy = models.Q(file_from_version=live.file_number, number__gt=live.number)
        return self.versions_in_order().filter(newer_file | newer_copy)

    def ready_later_versions(self) -> "models.QuerySet[AtlasVersion]":
        """Drafts, and versions that are being rescored."""
        return self.later_versions().filter(status=AtlasVersion.Status.READY)

    def challenge_draft(self) -> AtlasVersion | None:
        """The live version under newer decisions. There is one at most, and it follows the live version."""
        return self.later_versions().filter(from_challenges=True).last()

    def waiting_copies(self) -> "models.QuerySet[AtlasVersion]":
        """Copies of the live version that have other settings, or that rescore it."""
        return self.later_versions().filter(from_challenges=False).exclude(file_from_version=None)

    def waiting_files(self) -> "models.QuerySet[AtlasVersion]":
        """The versions of files that came after the live one."""
        return self.later_versions().filter(from_challenges=False, file_from_version=None)

    def settings_version(self) -> AtlasVersion | None:
        """The version with the latest accepted settings for the live file. With none live, the newest."""
        if not self.live_version:
            return self.versions_in_order().last()
        return self.waiting_copies().exclude(status=AtlasVersion.Status.REFUSED).last() or self.live_version

    def newest_version(self) -> AtlasVersion | None:
        """The one with the latest accepted settings for the newest file."""
        return self.waiting_files().last() or self.settings_version()

    def hold_versions(self) -> None:
        """Turns what would go live by itself into drafts, once the board is final. Hold the lock."""
        for version in self.later_versions().filter(draft=False).exclude(status=AtlasVersion.Status.REFUSED):
            self.versions.filter(pk=version.pk).update(draft=True)
            self.events.create(text=f"Held version {version.number} as a draft: the atlas is {self.state()}.")
