"""What makes a board a competition. Each rule is optional, and off by default."""

import secrets
from datetime import datetime

from django.core.validators import MinValueValidator
from django.db import models

from leaderboard.atlases.times import format_time


def new_seed() -> str:
    """The first migration imports this from here."""
    return secrets.token_hex(8)


def _count(label: str, least: int, help_text: str) -> "models.PositiveIntegerField[int | None, int | None]":
    return models.PositiveIntegerField(
        label, null=True, blank=True, validators=[MinValueValidator(least)], help_text=help_text
    )


class CompetitionRules(models.Model):
    opens_at = models.DateTimeField("opens", null=True, blank=True)
    closes_at = models.DateTimeField("closes", null=True, blank=True)
    time_zone = models.CharField(
        max_length=50, default="UTC", blank=True, help_text="Of both times, such as Europe/Paris or UTC-3."
    )
    daily_quota = _count("attempts a day", 1, "For each entrant or team. Days are counted in UTC.")
    total_quota = _count("attempts in all", 1, "For each entrant or team.")
    team_size = _count("people in a team", 2, "At most. Left empty, there are no teams.")
    invitation_only = models.BooleanField(default=False, help_text="Only people on its roster see the atlas.")
    results_hidden = models.BooleanField(
        "hide all results",
        default=False,
        help_text="Until the reveal, entrants see no score, not even theirs.",
    )
    reveal_asked_at = models.DateTimeField(null=True, blank=True)
    revealed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    def deadline(self, extension: datetime | None = None) -> datetime | None:
        """The last moment to submit. With no closing time, the request for the reveal closes it."""
        if not (closing := self.closes_at or self.reveal_asked_at):
            return self.revealed_at
        extended = max(closing, extension or closing)
        return min(extended, self.revealed_at or extended)

    def when(self, moment: datetime) -> str:
        return format_time(moment, self.time_zone)
