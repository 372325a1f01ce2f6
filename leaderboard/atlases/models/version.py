"""An atlas's versions, and the revisions of the kinds that score them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

from django.db import models
from django.urls import reverse
from pydantic import TypeAdapter

from leaderboard.atlases.fields import JSONText, StoredName
from leaderboard.queueing.models import Job
from leaderboard.storage.files import local_copy
from scoring.atlas.challenges.source import NAME_END
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.errors import InputError, ServerError
from scoring.evaluation.registry import get_kind
from scoring.kind import Kind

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

    atlas = models.ForeignKey("Atlas", models.CASCADE, related_name="versions")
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
    decisions = JSONText(
        default=dict,
        blank=True,
        help_text="By a challenge's number, its label here, or null if it is left out.",
    )
    from_challenges = models.BooleanField(
        default=False, help_text="It was made as the live version under newer decisions."
    )
    reuses_nothing = models.BooleanField(default=False, help_text="It reuses no earlier judgement.")
    hold_on_error = models.BooleanField(
        default=True, help_text="It becomes a draft if its audit finds an error."
    )
    fitting_recipes = JSONText(
        default=list, blank=True, help_text="If it was refused, the recipes that fit it."
    )
    rule_choices = JSONText(
        default=dict, blank=True, help_text="If it was refused for want of a rule, the values that fit."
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
    def source_name(self) -> str:
        """Of its file as a download, which holds the accepted challenges too."""
        name = self.file_name.partition(".")[0][:200] + NAME_END if self.decisions else self.file_name
        return f"v{self.number}-{name}"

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

    @cached_property
    def outline(self) -> Outline:
        return _outline(self.pk, self.pack)

    @property
    def rules_in_force(self) -> dict[str, str]:
        return self.outline.rules_in_force(self.rules)

    @property
    def kind(self) -> Kind[Any]:
        """Under this version's rules, and in its words."""
        return get_kind(self.outline.kind).with_rules(self.rules_in_force).for_atlas(self.outline)

    @property
    def kind_title(self) -> str:
        """Or its name, if it is a plug-in that is gone or broken."""
        try:
            return self.kind.title
        except (InputError, ServerError):
            return self.outline.kind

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
