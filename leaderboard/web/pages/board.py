"""The board."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.core.paginator import Page as Paged

from leaderboard.boards import queries
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.headers import AtlasHeader, Page, atlas_header
from leaderboard.web.pages.query import Query, Sorting
from scoring.core.cases import Pool
from scoring.kind import Term

_LISTED_GROUPS, _ROOMY_COLUMNS = 100, 7


class GroupChooser(NamedTuple):
    facets: list[Term]
    facet: Term | None
    groups: Paged[str]
    """Those of the chosen facet, until one of them is chosen."""


def group_chooser(board: Board, query: Query) -> GroupChooser:
    """`board` is narrowed to the query's group."""
    kind, facets = board.version.atlas.kind, board.outline.facets
    facet = board.facet or (query.by if query.by in facets else "")
    names = board.groups(facet) if facet and not board.is_narrowed else []
    return GroupChooser(
        list(map(kind.term, facets)),
        kind.term(facet) if facet else None,
        query.paged(names, _LISTED_GROUPS, "groups"),
    )


class Lead(NamedTuple):
    standing: Standing
    shared: bool
    held_back_by: list[str]
    borrowed: list[str]
    """The sides that the board's group has no cases for."""


class Column(NamedTuple):
    key: str
    """By which it is sorted."""
    title: str
    meaning: str = ""


class BoardTable(NamedTuple):
    lead: Lead | None
    chooser: GroupChooser
    sorting: Sorting
    sides: dict[str, str]
    """Their titles by name."""
    columns: list[Column]
    dense: bool
    intervals: bool
    tagged: bool
    own: Sequence[int]
    """The users whose rows are the reader's."""
    ranked: Paged[Row]
    public_ranks: dict[str, int] | None
    """On the whole final board, each row's rank on the public one."""
    unranked: dict[str, Paged[Row]]
    figures: list[Term]
    caveats: list[str]


@dataclass(frozen=True)
class BoardPage(Page):
    template = "board.html"
    header: AtlasHeader
    board: Board | None
    table: BoardTable | None
    versions: list[int]
    unscored: Sequence[tuple[str, str]]
    """For a static site, the name of each entry that could not be scored, and why."""


def board_page(
    permissions: AtlasPermissions, board: Board | None, query: Query, unscored: Sequence[tuple[str, str]] = ()
) -> BoardPage:
    """There is no board while results are hidden."""
    board = board and board.narrowed(query.by, query.group)
    published = permissions.versions().filter(went_live_at__isnull=False).values_list("number", flat=True)
    table = _table(permissions, board, query) if board else None
    return BoardPage(
        query, atlas_header(permissions, "board", board), board, table, list(published), unscored
    )


def _table(permissions: AtlasPermissions, board: Board, query: Query) -> BoardTable:
    kind, sorting = permissions.atlas.kind, query.sorting(board.sort_keys, "-score")
    rows = board.rows(sort=sorting.key, descending=sorting.descending, search=query.q, tag=query.tag)
    ranked = query.paged(rows, queries.PAGE_ROWS)
    sides = list(map(kind.term, board.outline.side_names))
    columns = [
        Column("score", "score", "the weakest side"),
        *(Column(f"side.{side.name}", side.title, side.meaning) for side in sides),
        *(Column(f"figure.{each.key}", each.title) for each in board.figures),
        Column("wrong", "wrong", "cases"),
        Column("uploaded", "submitted", "UTC"),
    ]
    return BoardTable(
        lead=_lead(board),
        chooser=group_chooser(board, query),
        sorting=sorting,
        sides={side.name: side.title for side in sides},
        columns=columns,
        dense=len(columns) > _ROOMY_COLUMNS,
        intervals=permissions.atlas.intervals and not board.is_narrowed,
        tagged=any(standing.tag_list for _, standing in ranked),
        own=permissions.participant.user_ids if permissions.participant else (),
        ranked=ranked,
        public_ranks=_public_ranks(board, ranked),
        unranked={
            section: query.paged(board.rows(section), queries.PAGE_ROWS, section)
            for section in board.unranked_sections()
        },
        figures=list(map(kind.term, board.version.kind.board_figures)),
        caveats=board.version.kind.caveats(board.outline),
    )


def _lead(board: Board) -> Lead | None:
    if not (best := [standing for _, standing in board.rows()[:2]]):
        return None
    kind, first = board.version.atlas.kind, best[0]
    return Lead(
        first,
        shared=len(best) == 2 and first.rank_key == best[1].rank_key,
        held_back_by=[kind.term(side).title for side in first.weakest],
        borrowed=[kind.term(side).title for side in first.borrowed_sides],
    )


def _public_ranks(board: Board, rows: Sequence[Row]) -> dict[str, int] | None:
    if board.pool is Pool.PUBLIC or board.is_narrowed:
        return None
    final = {standing.row_id: rank for rank, standing in rows if rank}
    return final | replace(board, pool=Pool.PUBLIC).ranks_of_entries(final)
