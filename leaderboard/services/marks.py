"""The marks: a row for each person, with what they or their team hold on the final board."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from leaderboard.atlases.models import Atlas
from leaderboard.boards.exports import Export, best_rows
from leaderboard.boards.queries import Board
from leaderboard.services import reveal
from leaderboard.submissions.models import Run
from leaderboard.submissions.people import people_of
from scoring.core.cases import Pool
from scoring.core.display import counted

# A person's state is the first of these that holds for them, their team or any of their submissions.
_STATES = (
    *("banned", "waiting", "scoring failed", "ranked"),
    *("disqualified", "self-reported", "refused", "withdrawn", "no submission"),
)
_STATE_OF_RUN: dict[str, str] = {
    Run.Status.QUEUED: "waiting",
    Run.Status.RUNNING: "waiting",
    Run.Status.FAILED: "scoring failed",
    Run.Status.SCORED: "ranked",
    Run.Status.REFUSED: "refused",
}


@dataclass(frozen=True)
class Marks:
    """Of a published atlas, for its organisers."""

    atlas: Atlas

    @property
    def pool(self) -> Pool:
        return Pool.PRIVATE if self.atlas.version.outline.has_private_cases else Pool.PUBLIC

    @cached_property
    def provisional_until(self) -> str:
        """What must come before the marks are final, or nothing."""
        atlas = self.atlas
        if atlas.state().is_final:
            runs = Run.objects.counted().filter(version=atlas.version, submission__baseline=False)
            if runs.unjudged().exists():
                return "a version that mends the checker is live"
            return "every submission is scored" if runs.unfinished().exists() else ""
        if self.pool is Pool.PRIVATE or atlas.results_hidden:
            return "the reveal"
        if not atlas.deadline():
            return "the atlas closes or is archived"
        return "the last deadline has passed and every submission is scored" if reveal.awaited(atlas) else ""

    @property
    def stage(self) -> str:
        return "provisional" if self.provisional_until else "final"

    def export(self) -> Export:
        version, cases = self.atlas.version, "private" if self.pool is Pool.PRIVATE else "all"
        boards = {track: best_rows(Board(version, track, self.pool)) for track in version.outline.tracks}
        ends = [f"_{track}" if len(boards) > 1 else "" for track in boards]
        header = ["student_id", "username", "name", "team", "state"]
        header += (name + end for name in ("score", "rank", "submission") for end in ends)
        header += ["basis", "on_roster", "shown_as", "note"]
        basis, found = f"{self.stage}, on {cases} cases", self._found()

        def rows() -> Iterator[list[Any]]:
            for person in people_of(self.atlas).iterator():
                states = found.get(entrant := person.team_id or person.username, Counter())
                if person.uploads and not (states or person.on_roster or person.team):
                    continue  # An organiser, who sent only baselines.
                held = [board.get(entrant) for board in boards.values()]
                yield [
                    *(
                        person.student_id or "",
                        person.sign_in_name,
                        person.full_name or "",
                        person.team or "",
                    ),
                    min((state for state, _ in states), key=_STATES.index, default="no submission"),
                    *(row and row.standing.score for row in held),
                    *(row and row.rank for row in held),
                    *(row and row.standing.submission_id for row in held),
                    *(basis, bool(person.on_roster), person.username),
                    "\n".join(_note(state, why, count) for (state, why), count in states.items() if why),
                ]

        return Export(header, rows())

    def _found(self) -> dict[int | str, Counter[tuple[str, str]]]:
        """By a team's id or a username: how often each state holds, with the reason that was given."""
        found: defaultdict[int | str, Counter[tuple[str, str]]] = defaultdict(Counter)
        entrants = {}
        for name, team, ban in self.atlas.members.values_list("user__username", "team", "banned_for"):
            entrants[name] = team or name
            if ban:
                found[team or name]["banned", ban] = 1
        runs = self.atlas.version.runs.filter(submission__baseline=False).order_by("submission")
        sent = (f"submission__{name}" for name in ("owner__username", "withdrawn", "disqualified_for"))
        unjudged = set(runs.unjudged().values_list("pk", flat=True))
        for name, withdrawn, why, pk, status, claimed in runs.values_list(
            *sent, "pk", "status", "self_reported"
        ):
            status = Run.Status.FAILED if pk in unjudged else status
            state = "withdrawn" if withdrawn else "self-reported" if claimed else _STATE_OF_RUN[status]
            found[entrants.get(name, name)]["disqualified" if why else state, why] += 1
        return found


def _note(state: str, reason: str, count: int) -> str:
    return f"Banned: {reason}" if state == "banned" else f"{counted(count, 'submission')} {state}: {reason}"
