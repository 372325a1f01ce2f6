"""Two challenges to the demo's receipts. One is accepted and lowers the leader's score, and one waits."""

from django.conf import settings

from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.challenges import reviewing, sending
from leaderboard.demo import receipts
from scoring.atlas.challenges.cases import NewCase


def add_challenges(atlas: Atlas) -> AtlasVersion:
    """Call it when the entries are ranked, so that there are leaders to challenge. Returns the draft."""
    finder = ensure_user(settings.DEMO_USERNAME)
    reviewing.set_challenges(atlas, finder, on=True)
    [case_type] = sending.case_types(atlas.version)
    first, _ = (
        sending.send_challenge(
            atlas,
            finder,
            NewCase(type=case_type, content=text.encode(), anchor=anchor),
            valid=False,
            why=f"Made by the demo. {why}",
            trusted=True,
        )
        for text, anchor, why in receipts.challenges()
    )
    draft = reviewing.decide(first, finder, valid=False, reason="", seen=first.decision)
    assert draft
    return draft
