from leaderboard.atlases.models.atlas import Atlas, AtlasVersion, Event, Member, Participant, Team

__all__ = ["Atlas", "AtlasVersion", "Event", "Member", "Participant", "Team"]
