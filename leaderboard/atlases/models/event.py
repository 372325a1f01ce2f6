"""An atlas's log."""

from django.db import models
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models.atlas import Atlas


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
