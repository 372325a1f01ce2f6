"""Teams, which are joined by invitation and share a quota and a row."""

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.accounts.services import find_user
from leaderboard.atlases.models import Atlas, Event, Member, Participant, Team
from leaderboard.atlases.states import Action
from leaderboard.boards.standings import update_all_standings
from leaderboard.submissions.admission import attempts, ban_reason, entry_name
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.core.errors import InputError


def _participant(atlas: Atlas, user: User) -> Participant:
    """Locks the atlas."""
    participant = Participant.of(Atlas.objects.lock(atlas.pk), user.pk)
    if not participant.atlas.team_size:
        raise InputError("This atlas has no teams.")
    participant.require(Action.CHANGE_TEAM)
    return participant


def _check_alone(participant: Participant) -> None:
    if participant.team:
        raise InputError(f"You are in the team {participant.team.name} already.")


@transaction.atomic
def create(atlas: Atlas, user: User, name: str) -> None:
    _check_alone(participant := _participant(atlas, user))
    name = entry_name(name, "A team")
    if name.casefold() in {taken.casefold() for taken in atlas.teams.values_list("name", flat=True)}:
        raise InputError(f"There is a team called {name} already.")
    _enter(participant.atlas, user, Team.objects.create(atlas=atlas, name=name))
    Event.note(atlas, user, f"Created the team {name}.")


def _guest(username: str) -> User:
    """Never by address, which would tell an entrant whose address it is."""
    if "@" in username:
        raise InputError("Give the username that boards show. They can find it on their account page.")
    return find_user(username)


@transaction.atomic
def invite(atlas: Atlas, user: User, username: str) -> None:
    participant, guest = _participant(atlas, user), _guest(username)
    if not participant.team:
        raise InputError("Create a team first.")
    if not AtlasPermissions(guest, participant.atlas).admitted:
        raise InputError(f"{guest.username} is not on this atlas's roster.")
    if Participant.of(atlas, guest.pk).team:
        raise InputError(f"{guest.username} is in a team already.")
    _check_place(participant.atlas, participant.team)
    participant.team.invited.add(guest)
    Event.note(atlas, user, f"Invited {guest.username} to the team {participant.team.name}.")


@transaction.atomic
def uninvite(atlas: Atlas, user: User, username: str) -> None:
    if team := _participant(atlas, user).team:
        team.invited.remove(guest := _guest(username))
        Event.note(atlas, user, f"Took back the invitation of {guest.username} to the team {team.name}.")


@transaction.atomic
def answer(atlas: Atlas, user: User, team_name: str, *, accept: bool) -> None:
    """Whoever joins brings their submissions along, and the attempts that those cost."""
    participant = _participant(atlas, user)
    invitations = user.team_invitations.filter(atlas=atlas, members__isnull=False)
    if not (team := invitations.filter(name=team_name).first()):
        raise InputError("That invitation no longer stands.")
    team.invited.remove(user)
    if not accept:
        return
    _check_alone(participant)
    _check_place(participant.atlas, team)
    others = Participant.of(participant.atlas, team.members.values_list("user", flat=True)[0])
    others.require(Action.CHANGE_TEAM)
    if ban_reason(participant) or ban_reason(others):
        raise InputError("Those who have been banned can neither join a team nor be joined.")
    spent, quota = attempts(atlas, (*others.user_ids, user.pk)).count(), participant.atlas.total_quota
    if quota and spent > quota:
        raise InputError(f"Together you have used {spent} attempts, and a team has {quota}.")
    atlas.submissions.filter(owner=user).update(picked=False)
    _enter(participant.atlas, user, team)
    Event.note(atlas, user, f"Joined the team {team.name}.")


def can_leave(participant: Participant) -> bool:
    """Nobody can leave teammates once the team has submissions, since they would gain a fresh quota."""
    members = participant.user_ids
    return len(members) == 1 or not participant.atlas.submissions.filter(owner__in=members).exists()


@transaction.atomic
def leave(atlas: Atlas, user: User) -> None:
    participant = _participant(atlas, user)
    if not (team := participant.team):
        return
    if not can_leave(participant):
        raise InputError("Nobody can leave a team that has submissions.")
    _take_out(participant.atlas, user, team)
    Event.note(atlas, user, f"Left the team {team.name}.")


@transaction.atomic
def remove_member(atlas: Atlas, user: User, by: User) -> None:
    """For organisers. The user takes their own submissions along, and the attempts that those cost."""
    (atlas := Atlas.objects.lock(atlas.pk)).require(Action.CHANGE_RULES)
    if not (team := Participant.of(atlas, user.pk).team):
        raise InputError(f"{user.username} is in no team.")
    _take_out(atlas, user, team)
    Event.note(atlas, by, f"Took {user.username} out of the team {team.name}.")


def _take_out(atlas: Atlas, user: User, team: Team) -> None:
    _enter(atlas, user, None)
    if remaining := team.members.first():
        update_all_standings(Participant.of(atlas, remaining.user_id))
    else:
        team.delete()


def _check_place(atlas: Atlas, team: Team) -> None:
    if team.members.count() >= (atlas.team_size or 0):
        raise InputError(f"The team {team.name} is full, with {atlas.team_size} people.")


def _enter(atlas: Atlas, user: User, team: Team | None) -> None:
    Member.objects.update_or_create(atlas=atlas, user=user, defaults={"team": team})
    update_all_standings(Participant.of(atlas, user.pk))
