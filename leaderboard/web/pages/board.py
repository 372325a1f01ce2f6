"""The board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.core.paginator import Page as Paged

from leaderboard.boards import queries
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.query import Query
from scoring.core.cases import Pool
from scoring.core.display import MANY_SIDES
from scoring.kind import Kind

LISTED_GROUPS, _ROOMY_COLUMNS = 100, 7


class Column(NamedTuple):
    key: str
    """By which it is sorted."""
    title: str
    meaning: str = ""


class BoardPage(Page):
    template = "board.html"

    def __init__(
        self,
        permissions: AtlasPermissions,
        board: Board | None,
        query: Query,
        unscored: Sequence[tuple[str, str]] = (),
    ) -> None:
        """There is no board while results are hidden."""
        board = board and board.narrowed(query.by, query.group)
        self.query, self.board = query, board
        self.header = AtlasHeader(permissions, "board", board)
        self.table = BoardTable(permissions, board, query) if board else None
        published = permissions.versions().filter(went_live_at__isnull=False)
        self.versions = list(published.values_list("number", flat=True))
        self.unscored = unscored
        """For a static site, the name of each entry that could not be scored, and why."""


class BoardTable:
    def __init__(self, permissions: AtlasPermissions, board: Board, query: Query) -> None:
        kind = board.version.kind
        sides = list(map(kind.term, board.outline.side_names))
        best = [standing for _, standing in board.rows()[:2]]
        self.lead = Lead(kind, *best) if best else None
        self.chooser = GroupChooser(board, query)
        self.titles = {side.name: side.title for side in sides}
        self.names_weakest = len(sides) > MANY_SIDES
        self.sides = sides if 1 < len(sides) <= MANY_SIDES else []
        """Those that have a column. An only side is the score."""
        self.columns = [
            Column("score", "score", "the weakest side" if sides[1:] else sides[0].title),
            *(Column(f"side.{side.name}", side.title, side.meaning) for side in self.sides),
            *(Column(f"figure.{each.key}", each.title) for each in board.figures),
            *[Column("wrong", "wrong", "cases")] * kind.counts_wrong,
            Column("uploaded", "submitted", "UTC"),
        ]
        self.counts_wrong = kind.counts_wrong
        self.dense = len(self.columns) > _ROOMY_COLUMNS
        self.intervals = permissions.atlas.intervals and not board.is_narrowed
        self.own = permissions.participant.user_ids if permissions.participant else ()
        """The users whose rows are the reader's."""
        self.sorting = sorting = query.sorting(board.sort_keys, "-score")
        rows = board.rows(sort=sorting.key, descending=sorting.descending, search=query.q, tag=query.tag)
        self.ranked: Paged[Row] = query.paged(rows, queries.PAGE_ROWS)
        self.tagged = any(standing.tag_list for _, standing in self.ranked)
        self.public_ranks = _public_ranks(board, self.ranked)
        self.unranked = {
            section: query.paged(board.rows(section), queries.PAGE_ROWS, section)
            for section in board.unranked_sections()
        }
        self.figures = list(map(kind.term, board.version.kind.board_figures))
        self.caveats = board.version.kind.caveats(board.outline)


class Lead:
    def __init__(self, kind: Kind[Any], first: Standing, second: Standing | None = None) -> None:
        self.standing = first
        self.shared = second is not None and first.rank_key == second.rank_key
        self.weakest = [kind.term(side).title for side in first.weakest]
        self.held_back = any(first.value(side) == first.score for side in first.weakest)
        """Whether the weakest sides set the score. On a group, a borrowed one may be lower."""
        self.borrowed = [kind.term(side).title for side in first.borrowed_sides]
        """The sides that the board's group has no cases for."""


class GroupChooser:
    def __init__(self, board: Board, query: Query) -> None:
        """`board` is narrowed to the query's group."""
        kind, facets = board.version.atlas.kind, board.outline.facets
        facet = board.facet or (query.by if query.by in facets else "")
        names = board.groups(facet) if facet and not board.is_narrowed else []
        self.facets = list(map(kind.term, facets))
        self.facet = kind.term(facet) if facet else None
        self.groups = query.paged(names, LISTED_GROUPS, "groups")
        """Those of the chosen facet, until one of them is chosen."""


def _public_ranks(board: Board, rows: Sequence[Row]) -> dict[str, int] | None:
    """On the whole final board, each row's rank on the public one."""
    if board.pool is Pool.PUBLIC or board.is_narrowed:
        return None
    final = {standing.row_id: rank for rank, standing in rows if rank}
    return final | replace(board, pool=Pool.PUBLIC).ranks_of_entries(final)
