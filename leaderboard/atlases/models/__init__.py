from leaderboard.atlases.models.atlas import (
    Atlas,
    AtlasVersion,
    Event,
    KindRevision,
    Member,
    Participant,
    Team,
)

__all__ = ["Atlas", "AtlasVersion", "Event", "KindRevision", "Member", "Participant", "Team"]
