"""What publishing a version would change, for its organisers."""

from dataclasses import replace
from typing import NamedTuple

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.services.versions import audit_errors, exposed_by, scored_before
from leaderboard.submissions.models import Run
from scoring.core.display import counted

CHALLENGES_END = (
    "This makes the atlas a competition, which ends its challenges: none can be sent or reviewed, and "
    "each is seen only by its finder and the organisers."
)


class Place(NamedTuple):
    rank: int | None
    """None for a baseline or a self-reported entry."""
    score: float
    submission: int
    name: str
    entrant: str
    section: str


class Move(NamedTuple):
    before: Place | None
    after: Place | None

    @property
    def place(self) -> Place:
        place = self.after or self.before
        assert place
        return place

    @property
    def ranks_gained(self) -> int | None:
        before, after = self
        return before.rank - after.rank if before and after and before.rank and after.rank else None


def moves(atlas: Atlas, coming: Board) -> tuple[list[Move], int]:
    """The entries whose score or rank differs from the live board's, and the number of the others."""
    by_owner = atlas.ranks_participants(atlas.version) != atlas.ranks_participants(coming.version)
    pairs = []
    for section in Section:
        old, new = (
            _places(each, section, by_owner) for each in (replace(coming, version=atlas.version), coming)
        )
        pairs += [Move(old.get(entry), new.get(entry)) for entry in new | old]
    moved = [each for each in pairs if not (each.before and each.after and each.before[:2] == each.after[:2])]
    return moved, len(pairs) - len(moved)


def _places(board: Board, section: Section, by_owner: bool) -> dict[int | str, Place]:
    """`by_owner` pairs an entrant's one row in a competition with their best entry on a plain board."""
    places: dict[int | str, Place] = {}
    for rank, row in board.rows(section):
        key = row.owner_id if by_owner and rank and row.owner_id not in places else row.row_id
        places[key] = Place(rank, row.score, row.submission_id, row.name, row.entrant, section.value)
    return places


def hazards(atlas: Atlas, version: AtlasVersion) -> list[str]:
    """What an organiser should know before publishing a version that is ready."""
    found = [f"Its audit found an error: {each.message}" for each in audit_errors(version)]
    if exposed := len(exposed_by(atlas, version)):
        found.append(f"{counted(exposed, 'private case')} will become public, with everyone's results.")
    if losing := scored_before(atlas, version).filter(status=Run.Status.REFUSED).count():
        found.append(f"It refuses {counted(losing, 'submission')} that the live version scored.")
    if atlas.takes_challenges and version.outline.has_private_cases and not atlas.is_competition:
        found.append(CHALLENGES_END)
    if atlas.live_version and atlas.state().is_final:
        found.append(f"This atlas is {atlas.state()}, and this version replaces its published board.")
    return found
