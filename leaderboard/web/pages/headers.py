"""What all the pages of an atlas share, and what all those of a submission do."""

from typing import ClassVar

from django.http import HttpRequest
from django.template.loader import render_to_string

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Team
from leaderboard.atlases.states import Action, State
from leaderboard.boards.queries import Board
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.sending import visible_challenges
from leaderboard.services import moderation
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.web.pages.links import scope_of
from leaderboard.web.pages.query import Query
from scoring.core.cases import Pool


class Page:
    """Its attributes are its template's variables."""

    template: ClassVar[str]
    query: Query

    def draw(self, request: HttpRequest) -> str:
        return render_to_string(self.template, dict(vars(self)), request)


class Deadline:
    """The reader's own."""

    def __init__(self, permissions: AtlasPermissions) -> None:
        atlas, deadline = permissions.atlas, permissions.deadline
        self.when = atlas.when(deadline) if deadline else ""
        self.extended = deadline != atlas.deadline()
        self.closed = permissions.state not in (State.NOT_OPEN, State.OPEN)


class AtlasHeader:
    """For `atlas.html`, and for what is said under a board. It is of the board's version, or the live one."""

    def __init__(self, permissions: AtlasPermissions, tab: str, board: Board | None = None) -> None:
        atlas, user, state = permissions.atlas, permissions.user, permissions.state
        version = board.version if board else atlas.version
        kind = version.kind
        public = version.outline.of(Pool.PUBLIC)
        self.permissions, self.tab, self.version = permissions, tab, version
        self.scope = scope_of(permissions, version, board.track, board.pool) if board else {}
        self.sides = list(map(kind.term, (board or version).outline.side_names))
        self.rules = [
            (rule.title, words)
            for rule in kind.rules
            if (value := version.rules_in_force.get(rule.name))
            and (words := kind.rule_in_words(rule.name, value))
        ]
        self.has_groups = bool(public.facets)
        self.open_cases = open_case_count(atlas, version)
        self.closed_cases = public.cases - self.open_cases
        self.private_cases = version.outline.cases - public.cases
        self.opens = atlas.when(atlas.opens_at) if atlas.opens_at and state is State.NOT_OPEN else ""
        self.deadline = Deadline(permissions)
        self.invitations: list[Team] = []
        if atlas.team_size and isinstance(user, User) and Action.CHANGE_TEAM in state.allows:
            self.invitations = list(user.team_invitations.filter(atlas=atlas))
        self.waiting_challenges = 0
        if not kind.challenges or atlas.is_competition or kind.challenges.why_not(version.outline):
            # Its finders keep the way to their own.
            self.shows_challenges = (
                bool(kind.challenges and user.pk) and visible_challenges(permissions).exists()
            )
        else:
            self.shows_challenges = atlas.takes_challenges or permissions.manages
            if permissions.manages and not atlas.archived:
                self.waiting_challenges = atlas.challenges.filter(status=Challenge.Status.WAITING).count()


class SubmissionHeader:
    """For `submission.html`."""

    def __init__(self, permissions: AtlasPermissions, run: Run, pool: str = "") -> None:
        submission, has_tracks = run.submission, len(run.version.outline.tracks) > 1
        self.permissions, self.run = permissions, run
        self.scope = scope_of(permissions, run.version, run.track, pool)
        self.track = permissions.atlas.kind.term(run.track) if has_tracks else None
        self.pools = permissions.pools(run.version)
        self.owns = permissions.owns(submission)
        self.locked = moderation.withdrawing(submission, permissions) not in permissions.state.allows
        """Whether it is too late to withdraw it."""
        self.sees_file = permissions.sees_file(submission)
        self.sees_output = permissions.sees_output(submission)
