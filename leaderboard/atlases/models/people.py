"""An atlas's teams and members."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db import models
from django.db.models.functions import Lower

from leaderboard.accounts.models import User
from leaderboard.atlases.models.atlas import Atlas
from leaderboard.atlases.states import Action, State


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
    student_id = models.CharField(
        max_length=200, blank=True, help_text="The class list's own, for the marks."
    )
    made_account = models.BooleanField(default=False, help_text="This atlas's roster made their account.")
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

    def state(self) -> State:
        return self.atlas.state(self.extension)

    def require(self, action: Action, now: datetime | None = None) -> None:
        self.atlas.require(action, self.extension, now)
