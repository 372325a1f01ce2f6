from leaderboard.atlases.models.atlas import Atlas, AtlasVersion
from leaderboard.atlases.models.events import Event
from leaderboard.atlases.models.people import Member, Participant, Team

__all__ = ["Atlas", "AtlasVersion", "Event", "Member", "Participant", "Team"]
