"""What makes a board a competition. Each rule is optional, and off by default."""

import secrets
from datetime import datetime

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from leaderboard.atlases.states import REFUSALS, Action, NotAdmittedError, State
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
    daily_quota = _count(
        "attempts a day", 1, "For each entrant or team. A day ends at midnight in the time zone."
    )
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
    archived = models.BooleanField(
        default=False, help_text="The board stays readable and takes no more submissions."
    )

    class Meta:
        abstract = True

    def deadline(self, extension: datetime | None = None) -> datetime | None:
        """The last moment to submit. With no closing time, the request for the reveal closes it."""
        if not (closing := self.closes_at or self.reveal_asked_at):
            return self.revealed_at
        extended = max(closing, extension or closing)
        return min(extended, self.revealed_at or extended)

    def state(self, extension: datetime | None = None, now: datetime | None = None) -> State:
        """For someone who has this extension. `Participant.state` supplies it."""
        now, deadline = now or timezone.now(), self.deadline(extension)
        if self.archived:
            return State.ARCHIVED
        if self.revealed_at:
            return State.REVEALED
        if deadline and now > deadline:
            return State.CLOSED
        return State.NOT_OPEN if self.opens_at and now < self.opens_at else State.OPEN

    def require(self, action: Action, extension: datetime | None = None, now: datetime | None = None) -> None:
        """Raises NotAdmittedError unless the state allows the action. The caller holds the lock."""
        state, deadline = self.state(extension, now), self.deadline(extension)
        if action in state.allows:
            return
        if state is State.NOT_OPEN and self.opens_at:
            raise NotAdmittedError(
                "not_open", f"Submissions open on {self.when(self.opens_at)}.", self.opens_at
            )
        if state is State.ARCHIVED or not deadline:
            code, cause = "archived", "This atlas is archived, and takes no more submissions."
        else:
            revealed = ", and the results have been revealed" if state is State.REVEALED else ""
            code, cause = "closed", f"Submissions closed on {self.when(deadline)}{revealed}."
        raise NotAdmittedError(code, f"{cause} {REFUSALS[action]}".strip())

    def when(self, moment: datetime) -> str:
        return format_time(moment, self.time_zone)
