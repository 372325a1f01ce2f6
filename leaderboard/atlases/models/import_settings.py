"""The one definition of an atlas's import settings."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from leaderboard.atlases.fields import JSONText
from leaderboard.atlases.models.competition import new_seed
from scoring.atlas.split import MOST_PRIVATE, Split


class ImportSettings(models.Model):
    """How an atlas's file is imported and judged.

    An atlas holds the settings for its next version, and each version keeps those that it was made with.
    A field added here is copied to versions, shown in the admin, accepted by the API, and passed to the
    `PrepareTask` field of the same name.
    """

    root = models.CharField(
        "folder to read", max_length=500, blank=True, help_text="Such as tests, where the file holds more."
    )
    only = models.TextField(
        "list of paths to keep",
        blank=True,
        help_text="The name of such a list in the file, or the list itself on several lines.",
    )
    recipe = models.TextField(
        blank=True,
        max_length=10_000,
        help_text="How to read a test suite: a built-in recipe, such as toml-test:1.0.0, or a recipe's text.",
    )
    rules = JSONText(default=dict, blank=True, help_text="Those of the kind's rules that are set.")
    private_share = models.FloatField(
        "share of cases that are private",
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(MOST_PRIVATE)],
        help_text="Such as 0.5. They make the final board. Changing which are private makes a new version, "
        "and cannot hide what entrants have already seen.",
    )
    private_seed = models.CharField(
        "seed for that share", max_length=50, default=new_seed, blank=True, help_text="Keep it secret."
    )
    private_cases = models.TextField(blank=True, help_text="The ids of further private cases, one on a line.")

    class Meta:
        abstract = True

    @property
    def import_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in IMPORT_FIELDS}

    @property
    def read_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in READ_FIELDS}

    @property
    def split(self) -> Split:
        ids = filter(None, map(str.strip, self.private_cases.splitlines()))
        return Split(ids=tuple(ids), share=self.private_share or 0, seed=self.private_seed)

    @property
    def lists_paths(self) -> bool:
        return "\n" in self.only.strip()

    @property
    def has_recipe_text(self) -> bool:
        """Whether `recipe` holds a whole recipe, and not the name of a built-in one."""
        return "=" in self.recipe


IMPORT_FIELDS = {field.name: field for field in ImportSettings._meta.fields}
SPLIT_FIELDS = ("private_share", "private_cases", "private_seed")
READ_FIELDS = tuple(name for name in IMPORT_FIELDS if name not in (*SPLIT_FIELDS, "rules"))
"""The settings that say how the file is read into cases."""
