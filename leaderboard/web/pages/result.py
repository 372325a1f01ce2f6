"""A submission's result, and its result on one case."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from django.core.paginator import Page as Paged
from django.http import Http404
from django.urls import reverse

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.queue import place_in_queue
from leaderboard.submissions.reproduction import Reproduction, case_command
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.submissions.waiting import why_waiting
from leaderboard.web.pages.headers import Page, SubmissionHeader, submission_header
from leaderboard.web.pages.query import Query, Sorting
from scoring.atlas.outline import Group
from scoring.core.cases import CaseMetadata, Judgement
from scoring.core.totals import Totals
from scoring.kind import Term
from scoring.reports import markdown
from scoring.reports.result import (
    GroupTable,
    ShownCase,
    ShownScore,
    group_table,
    shown_score,
    sides_among,
    verdict_counts,
)

_GROUP_ROWS, _CASE_ROWS = 50, 20


class Status(NamedTuple):
    """What is said of a run whose score is not shown."""

    why_waiting: str
    place: int
    last_case: ShownCase | None


class Place(NamedTuple):
    """Its entry's place on the board, and the submissions with which it is worth comparing."""

    standing: Standing | None
    rank: int | None
    board_page: int
    entries: int
    previous: int | None
    leader: int | None


class Breakdown(NamedTuple):
    """One facet at a time."""

    facets: list[Term]
    sorting: Sorting
    groups: Paged[tuple[str, Totals]]
    table: GroupTable
    about: dict[str, Group]


class CaseList(NamedTuple):
    group: str | None
    verdicts: list[tuple[Term, int]]
    """Of all the group's cases, the withheld ones too."""
    choices: dict[str, tuple[str, int]]
    """By the value of `show`, a title and a number of cases. There are none if no case may be listed."""
    show: str
    positions: Paged[int]
    cases: list[tuple[ShownCase, str]]
    """Each with its bug report."""


class Result(NamedTuple):
    board: Board
    score: ShownScore
    first_output: ShownCase | None
    place: Place
    breakdown: Breakdown | None
    cases: CaseList


@dataclass(frozen=True)
class ResultPage(Page):
    template = "result.html"
    header: SubmissionHeader
    view: str
    status: Status
    result: Result | None
    options: list[tuple[Term, str]]
    receipt: Reproduction | None
    address: str


@dataclass(frozen=True)
class CaseResultPage(Page):
    template = "case.html"
    header: SubmissionHeader
    view: str
    case: ShownCase
    bug_report: str


def result_page(permissions: AtlasPermissions, run: Run, query: Query, origin: str = "") -> ResultPage:
    """`origin` is the server's address, and a static site has none."""
    kind, header = permissions.atlas.kind, submission_header(permissions, run)
    scored = run.status == Run.Status.SCORED
    return ResultPage(
        query,
        header,
        view=kind.view(query.view),
        status=status_of(permissions, run),
        result=_result(permissions, run, query, origin) if scored and header.pools else None,
        options=[(kind.term(name), value) for name, value in run.submission.options.items()],
        receipt=Reproduction(run, permissions) if scored else None,
        address=origin + run.submission.get_absolute_url(),
    )


def case_result_page(permissions: AtlasPermissions, run: Run, query: Query, origin: str) -> CaseResultPage:
    view, scored = permissions.atlas.kind.view(query.view), run.status == Run.Status.SCORED
    if not (scored and (case := VisibleResults(permissions).case(run, query.id, view))):
        raise Http404
    return CaseResultPage(
        query, submission_header(permissions, run), view, case, bug_report(run, case, origin)
    )


def status_of(permissions: AtlasPermissions, run: Run) -> Status:
    if run.is_waiting:
        return Status(why_waiting(run), place_in_queue(run), None)
    refused = run.status == Run.Status.REFUSED
    return Status("", 0, VisibleResults(permissions).last_case(run) if refused else None)


def _result(permissions: AtlasPermissions, run: Run, query: Query, origin: str) -> Result:
    board = Board(run.version, run.track, permissions.pool(run.version, query.pool), permissions)
    atlas, result = permissions.atlas, run.report.pool(board.pool)
    hints = run.version.kind.hints(result.totals)
    hints += run.report.hints if permissions.sees_file(run.submission) else []
    remarks, sides = [*hints, *atlas.kind.remarks(result.totals)], run.version.outline.side_names
    return Result(
        board,
        score=shown_score(atlas.kind, result, sides, remarks, intervals=atlas.intervals),
        first_output=VisibleResults(permissions).first_output(run) if hints else None,
        place=_place(board, run),
        breakdown=_breakdown(board, run, query) if board.outline.facets else None,
        cases=_case_list(board, run, query, origin),
    )


def _place(board: Board, run: Run) -> Place:
    submission = run.submission
    standing = board.standing_for(run) if submission.is_eligible else None
    rank = board.rank_of(standing) if standing and standing.is_ranked else None
    leader = board.standings.values_list("submission", flat=True).first()
    earlier = Run.objects.counted().filter(
        version=run.version,
        track=run.track,
        status=Run.Status.SCORED,
        submission__atlas=submission.atlas,
        submission__owner=submission.owner,
        submission__name=submission.name,
        submission__lt=submission.pk,
    )
    return Place(
        standing,
        rank,
        board_page=board.page_number(standing, rank) if standing and rank else 1,
        entries=board.standings.count(),
        previous=earlier.order_by("-submission").values_list("submission", flat=True).first(),
        leader=None if leader == submission.pk else leader,
    )


def _breakdown(board: Board, run: Run, query: Query) -> Breakdown:
    kind, outline, visible = board.version.atlas.kind, board.outline, VisibleResults(board.reader)
    facet = query.facet(outline)
    groups = visible.breakdown(run, board.pool, facet, visible.groups(run, board.pool, facet))
    sides, flags = sides_among(list(groups.values()), outline.side_names), run.version.kind.flags
    keys = {"name", "wrong", *(f"side.{side}" for side in sides), *(f"count.{flag}" for flag in flags)}
    sorting = query.sorting(keys, "-wrong")
    page = query.paged(_sorted(list(groups.items()), sorting), _GROUP_ROWS, "groups")
    whole, view = run.report.pool(board.pool).totals, kind.view(query.view)
    described = board.described_groups if facet == outline.facets[0] else []
    return Breakdown(
        facets=list(map(kind.term, outline.facets)),
        sorting=sorting,
        groups=page,
        table=group_table(kind, whole, facet, page, sides=sides, flags=flags, view=view),
        about={group.name: group for group in described},
    )


def _sorted(groups: list[tuple[str, Totals]], sorting: Sorting) -> list[tuple[str, Totals]]:
    """They come in the order of their names. Those that lack the side come last in either direction."""
    what, _, name = sorting.key.partition(".")
    if what == "name":
        return groups[::-1] if sorting.descending else groups
    values: dict[str, Callable[[Totals], float | None]] = {
        "wrong": lambda totals: totals.wrong,
        "side": lambda totals: totals.share(name).value,
        "count": lambda totals: totals.counts.get(name, 0),
    }
    sign = -1 if sorting.descending else 1
    return sorted(groups, key=lambda row: ((value := values[what](row[1])) is None, sign * (value or 0)))


def _case_list(board: Board, run: Run, query: Query, origin: str) -> CaseList:
    """The cases of the chosen group and verdict. By default, those that went wrong."""
    kind, pool, visible = board.version.atlas.kind, board.pool, VisibleResults(board.reader)
    facet, group = query.facet(board.outline), query.group
    totals = None if group is None else visible.breakdown(run, pool, facet, [group]).get(group)
    if totals is None:
        totals, group = run.report.pool(pool).totals, None

    def in_group(case: CaseMetadata) -> bool:
        return group is None or case.in_group(facet, group)

    listed = visible.listed_totals(run, pool, in_group) if board.withheld else totals
    choices = _choices(board, listed) if listed.cases else {}
    show = query.show if query.show in choices else "notable" if listed.notable else "all"

    def wanted(case: CaseMetadata, judgement: Judgement) -> bool:
        if not in_group(case):
            return False
        if show == "notable":
            return not judgement.correct or bool(judgement.flags)
        return show in ("all", judgement.verdict, *judgement.flags)

    page = query.paged(range(choices[show][1] if choices else 0), _CASE_ROWS)
    window = slice(page.start_index() - 1, page.end_index())
    cases = visible.cases(run, pool, wanted, window, kind.view(query.view)) if choices else []
    reported = [(case, bug_report(run, case, origin)) for case in cases]
    return CaseList(group, verdict_counts(kind, totals), choices, show, page, reported)


def _choices(board: Board, totals: Totals) -> dict[str, tuple[str, int]]:
    kind = board.version.atlas.kind
    choices = {"notable": ("needs a look", totals.notable)} if totals.notable else {}
    choices |= {name: (kind.term(name).title, totals.counts[name]) for name in kind.in_order(totals.counts)}
    return choices | {"all": ("all", totals.cases)}


def bug_report(run: Run, case: ShownCase, origin: str) -> str:
    """Markdown for the tracker of the entry's own project. Only a wrong verdict on an open case has one."""
    if not case.open or case.blocks is None or case.judgement.correct:
        return ""
    atlas, entry = run.version.atlas, f"{run.submission.name} {run.submission.version}"
    parts = [
        f"### {markdown.code(entry)} is wrong on {markdown.code(case.id)} of {markdown.code(atlas.title)}",
        case.title and markdown.code(case.title),
        f"Verdict: **{case.verdict.title}**. {case.verdict.meaning}".strip(),
        case.judgement.detail and markdown.fenced(case.judgement.detail),
        *markdown.paragraphs(case.blocks),
        f"To reproduce it:\n{markdown.fenced(case_command(run.version, run.track, case.id))}",
        origin and f"<{origin}{reverse('atlas_case', args=[atlas.slug], query={'id': case.id})}>",
    ]
    return "\n\n".join(filter(None, parts))
