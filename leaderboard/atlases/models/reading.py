from django.db import models

from leaderboard.atlases.fields import JSONText


class Reading(models.Model):
    """How an atlas's file is read and judged. Each version keeps a copy, so that no board mixes two ways."""

    root = models.CharField(
        "folder to read", max_length=500, blank=True, help_text="Such as tests, where the file holds more."
    )
    only = models.TextField(
        "list of paths to keep",
        blank=True,
        help_text="The name of such a list in the file, or the list itself on several lines.",
    )
    rules = JSONText(default=dict, blank=True, help_text="Those of the kind's rules that are set.")

    class Meta:
        abstract = True

    @property
    def lists_paths(self) -> bool:
        return "\n" in self.only.strip()
