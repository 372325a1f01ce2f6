from leaderboard.atlases.models.atlas import Atlas, AtlasVersion
from leaderboard.atlases.models.events import Event
from leaderboard.atlases.models.people import Member, Party, Team

__all__ = ["Atlas", "AtlasVersion", "Event", "Member", "Party", "Team"]
