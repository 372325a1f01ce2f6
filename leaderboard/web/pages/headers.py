"""What all the pages of an atlas share, and what all those of a submission do."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from django.http import HttpRequest
from django.template.loader import render_to_string

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Team
from leaderboard.atlases.states import Action, State
from leaderboard.boards.queries import Board
from leaderboard.services import moderation
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.web.pages.query import Query
from scoring.core.cases import Pool
from scoring.kind import Term


@dataclass(frozen=True)
class Page:
    """Its fields are its template's variables."""

    template: ClassVar[str]
    query: Query

    def draw(self, request: HttpRequest | None = None) -> str:
        """With no request, it leaves out what needs a server, as a static site does."""
        return render_to_string(self.template, dict(vars(self)), request)


class AtlasHeader(NamedTuple):
    """For `atlas.html`, and for what is said about the atlas under a board."""

    permissions: AtlasPermissions
    tab: str
    version: AtlasVersion
    sides: list[Term]
    rules: list[tuple[str, str]]
    has_groups: bool
    open_cases: int
    closed_cases: int
    private_cases: int
    opens: str
    deadline: str
    extended: bool
    closed: bool
    invitations: list[Team]
    shows_challenges: bool


def atlas_header(permissions: AtlasPermissions, tab: str, board: Board | None = None) -> AtlasHeader:
    """Of the board's version, or else of the live one."""
    atlas, state, deadline = permissions.atlas, permissions.state, permissions.deadline
    version, kind = board.version if board else atlas.version, atlas.kind
    public, open_cases = version.outline.of(Pool.PUBLIC), open_case_count(atlas, version)
    return AtlasHeader(
        permissions=permissions,
        tab=tab,
        version=version,
        sides=list(map(kind.term, (board or version).outline.side_names)),
        rules=[
            (rule.title, version.kind.rule_in_words(rule.name, value))
            for rule in kind.rules
            if (value := version.rules_in_force.get(rule.name))
        ],
        has_groups=bool(public.facets),
        open_cases=open_cases,
        closed_cases=public.cases - open_cases,
        private_cases=version.outline.cases - public.cases,
        opens=atlas.when(atlas.opens_at) if atlas.opens_at and state is State.NOT_OPEN else "",
        deadline=atlas.when(deadline) if deadline else "",
        extended=deadline != atlas.deadline(),
        closed=state not in (State.NOT_OPEN, State.OPEN),
        invitations=_invitations(permissions) if Action.CHANGE_TEAM in state.allows else [],
        shows_challenges=_has_challenges(atlas) and (atlas.takes_challenges or permissions.manages),
    )


def _has_challenges(atlas: Atlas) -> bool:
    return bool(atlas.kind.challenges) and not atlas.is_competition


def _invitations(permissions: AtlasPermissions) -> list[Team]:
    if not (permissions.atlas.team_size and isinstance(permissions.user, User)):
        return []
    return list(permissions.user.team_invitations.filter(atlas=permissions.atlas))


class SubmissionHeader(NamedTuple):
    """For `submission.html`."""

    permissions: AtlasPermissions
    run: Run
    track: Term | None
    """None if the atlas has only one."""
    pools: list[Pool]
    owns: bool
    locked: bool
    """Whether it is too late to withdraw it."""
    sees_file: bool
    sees_output: bool


def submission_header(permissions: AtlasPermissions, run: Run) -> SubmissionHeader:
    submission = run.submission
    return SubmissionHeader(
        permissions=permissions,
        run=run,
        track=permissions.atlas.kind.term(run.track) if len(run.version.outline.tracks) > 1 else None,
        pools=permissions.pools(run.version),
        owns=permissions.owns(submission),
        locked=moderation.withdrawing(submission, permissions) not in permissions.state.allows,
        sees_file=permissions.sees_file(submission),
        sees_output=permissions.sees_output(submission),
    )
