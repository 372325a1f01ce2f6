"""An atlas, its versions, its teams and members, and its log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.validators import MaxValueValidator, MinValueValidator, slug_re
from django.db import models
from django.db.models.functions import Coalesce, Lower
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from leaderboard.accounts.models import User
from leaderboard.atlases.fields import JSONText, StoredName
from leaderboard.atlases.models.competition import CompetitionRules
from leaderboard.atlases.models.import_settings import ImportSettings
from leaderboard.atlases.states import Action, State
from leaderboard.jobs.models import Job
from leaderboard.storage.files import local_copy
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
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
    slug = models.SlugField(unique=True, help_text="The atlas's name in its address.")
    description = models.TextField(
        blank=True, help_text="Markdown. Say what a case is, and what makes one valid."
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
        "AtlasVersion", models.SET_NULL, null=True, blank=True, related_name="+"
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
    def version(self) -> "AtlasVersion":
        """The live version of an atlas that is known to be published."""
        assert self.live_version
        return self.live_version

    @property
    def limits(self) -> Limits:
        site: Limits = settings.LIMITS
        return site.but(program_seconds=self.program_seconds, program_memory_mb=self.program_memory_mb)

    def ranks_participants(self, version: "AtlasVersion") -> bool:
        """Whether its board has one row for each entrant or team, and not for each entry."""
        return bool(version.outline.has_private_cases or self.closes_at or self.team_size)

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

    def settings_version(self) -> "AtlasVersion | None":
        """The version with the latest accepted settings for the live file. With none live, the newest."""
        if not self.live_version:
            return self.versions_in_order().last()
        copies = (
            self.later_versions().exclude(file_from_version=None).exclude(status=AtlasVersion.Status.REFUSED)
        )
        return copies.last() or self.live_version

    def hold_versions(self) -> None:
        """Turns what would go live by itself into drafts, once the board is final. Hold the lock."""
        for version in self.later_versions().filter(draft=False).exclude(status=AtlasVersion.Status.REFUSED):
            self.versions.filter(pk=version.pk).update(draft=True)
            self.events.create(text=f"Held version {version.number} as a draft: the atlas is {self.state()}.")


_OPTIONS = TypeAdapter(ReadOptions)


class AtlasVersionManager(models.Manager["AtlasVersion"]):
    def get_queryset(self) -> "models.QuerySet[AtlasVersion]":
        """An outline may describe thousands of groups. A query that joins a version should defer it too."""
        return super().get_queryset().defer("outline_json")


@lru_cache(maxsize=256)
def _outline(version_id: int, pack: str) -> Outline:
    """An outline never changes, so a process reads it once. An id can be reused, but not with its pack."""
    return Outline.model_validate(AtlasVersion.objects.values_list("outline_json").get(pk=version_id)[0])


class AtlasVersion(Job):
    """Cases and answers, which never change once they are ready."""

    class Status(models.TextChoices):
        PREPARING = "preparing"
        READY = "ready"
        REFUSED = "refused"
        FAILED = "failed"

    WAITING = WORKING = Status.PREPARING.value

    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PREPARING, db_index=True)
    draft = models.BooleanField(default=False)
    went_live_at = models.DateTimeField(null=True, blank=True)
    file_name = models.CharField(max_length=255)
    source = StoredName(max_length=100)
    options_json = JSONText(default=dict)
    rules = JSONText(default=dict, blank=True, help_text="Those of the kind's rules that are set.")
    pack = StoredName(max_length=100, blank=True)
    outline_json = JSONText(null=True, blank=True)
    revision = models.CharField(
        max_length=64, blank=True, help_text="Of the kind. Only a worker that has it scores this version."
    )
    file_from_version = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="If it was made from the live file, the number of the version that brought that file.",
    )
    reuses_nothing = models.BooleanField(default=False, help_text="It reuses no earlier judgement.")
    hold_on_error = models.BooleanField(
        default=True, help_text="It becomes a draft if its audit finds an error."
    )
    fitting_recipes = JSONText(
        default=list, blank=True, help_text="If it was refused, the recipes that fit it."
    )

    objects = AtlasVersionManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["atlas", "number"], name="one_version_a_number"),
            models.CheckConstraint(
                condition=~models.Q(status="ready")
                | (~models.Q(pack="") & models.Q(outline_json__isnull=False)),
                name="a_ready_version_is_prepared",
            ),
            models.CheckConstraint(
                condition=models.Q(status="preparing")
                | models.Q(status__in=["ready", "refused", "failed"], lease_until__isnull=True),
                name="only_preparing_has_a_lease",
            ),
            models.CheckConstraint(
                condition=models.Q(went_live_at__isnull=True) | models.Q(status="ready", draft=False),
                name="a_published_version_is_ready",
            ),
        ]

    def __str__(self) -> str:
        return f"version {self.number} of {self.atlas.slug}"

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.atlas.slug, self.number])

    @property
    def file_number(self) -> int:
        """The number of the version that brought this one's file."""
        return self.file_from_version or self.number

    @property
    def options(self) -> ReadOptions:
        """How its file is read."""
        return _OPTIONS.validate_python(self.options_json)

    @options.setter
    def options(self, options: ReadOptions) -> None:
        self.options_json = _OPTIONS.dump_python(options, mode="json")

    @property
    def import_settings(self) -> dict[str, Any]:
        """What another version needs, to be read and judged as this one is."""
        return {"options": self.options, "rules": self.rules}

    # For the pages that do not ask `options` yet.
    root = property(lambda self: self.options.root)
    only = property(lambda self: self.options.as_text()["only"])
    recipe = property(lambda self: self.options.recipe_text)
    lists_paths = property(lambda self: self.options.only_file)
    has_recipe_text = recipe

    @cached_property
    def outline(self) -> Outline:
        return _outline(self.pk, self.pack)

    @property
    def rules_in_force(self) -> dict[str, str]:
        return self.outline.rules_in_force(self.rules)

    @property
    def kind(self) -> Kind[Any]:
        """Under this version's rules."""
        return get_kind(self.outline.kind).with_rules(self.rules_in_force)

    @contextmanager
    def open_pack(self) -> Iterator[Pack]:
        with local_copy(self.pack) as path, Pack(path) as pack:
            yield pack


class KindRevision(models.Model):
    """The revision of a kind that the site scores with. Only `migrate` and `serve` record one."""

    kind = models.CharField(max_length=50, unique=True)
    revision = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"revision {self.revision} of {self.kind}"

    @classmethod
    def recorded(cls) -> dict[str, str]:
        return dict(cls.objects.values_list("kind", "revision"))


class Team(models.Model):
    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=80)
    invited = models.ManyToManyField(User, related_name="team_invitations", blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("atlas", Lower("name"), name="one_team_a_name")]

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    """One person's roster place, team, extension and ban on one atlas. Most entrants need no such row."""

    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    on_roster = models.BooleanField(default=False)
    full_name = models.CharField(
        max_length=200, blank=True, help_text="From the roster, for organisers only."
    )
    removed = models.BooleanField(default=False, help_text="Taken off the roster, so no file puts them back.")
    banned_for = models.TextField(blank=True, help_text="Why they and their team cannot submit.")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="members")
    extension = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["atlas", "user"], name="one_member_a_user")]

    def __str__(self) -> str:
        return self.user.username


@dataclass(frozen=True)
class Participant:
    """A team, or somebody who is in none. It has one quota and one deadline."""

    atlas: Atlas
    team: Team | None
    user_ids: tuple[int, ...]
    extension: datetime | None

    @classmethod
    def of(cls, atlas: Atlas, user_id: int) -> Self:
        member = Member.objects.filter(atlas=atlas, user=user_id).select_related("team").first()
        if not (member and member.team):
            return cls(atlas, None, (user_id,), member.extension if member else None)
        members = dict(member.team.members.values_list("user", "extension"))
        return cls(atlas, member.team, tuple(members), max(filter(None, members.values()), default=None))

    @property
    def deadline(self) -> datetime | None:
        return self.atlas.deadline(self.extension)

    def state(self, now: datetime | None = None) -> State:
        return self.atlas.state(self.extension, now)

    def require(self, action: Action, now: datetime | None = None) -> None:
        self.atlas.require(action, self.extension, now)


class Event(models.Model):
    """A line of an atlas's log. It names people as text, so that it outlasts their accounts."""

    atlas = models.ForeignKey(Atlas, models.CASCADE, related_name="events")
    actor = models.CharField(
        max_length=150, blank=True, help_text="Empty for the server, or a command on it."
    )
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.text

    @classmethod
    def note(cls, atlas: Atlas, actor: User | None, text: str) -> None:
        cls.objects.create(atlas=atlas, actor=actor.username if actor else "", text=text)
