"""How an atlas's next version is read and judged, as its organisers typed it."""

from collections.abc import Mapping
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from leaderboard.atlases.fields import JSONText
from leaderboard.atlases.models.competition import new_seed
from scoring.atlas.options import FLAGS, ReadOptions
from scoring.atlas.split import MOST_PRIVATE

SETTING_FOR_FLAG = {name: name for name in FLAGS} | {"kind": "kind_name", "seed": "private_seed"}
_COLUMNS = {flag: column for flag, column in SETTING_FOR_FLAG.items() if flag != "kind"}
"""A version stores no kind, since it is always read as its atlas's."""
SPLIT_FIELDS = ("private_share", "private_cases", "private_seed")
READ_FIELDS = tuple(name for name in _COLUMNS.values() if name not in SPLIT_FIELDS)
"""The settings that say how the file is read into cases."""
IMPORT_FIELDS = (*READ_FIELDS, "rules", *SPLIT_FIELDS)


def as_options(settings: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions.from_text(**{flag: settings[column] for flag, column in _COLUMNS.items()})


def as_settings(options: ReadOptions) -> dict[str, Any]:
    return {_COLUMNS[flag]: value for flag, value in options.as_text().items() if flag in _COLUMNS}


class ImportSettings(models.Model):
    """There is a column for each flag of `ReadOptions`. The form, the admin and the API follow from it."""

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
    def options(self) -> ReadOptions:
        return as_options({column: getattr(self, column) for column in _COLUMNS.values()})
