from leaderboard.atlases.models.atlas import Atlas
from leaderboard.atlases.models.event import Event
from leaderboard.atlases.models.people import Member, Participant, Team
from leaderboard.atlases.models.version import AtlasVersion, KindRevision

__all__ = ["Atlas", "AtlasVersion", "Event", "KindRevision", "Member", "Participant", "Team"]
