"""A submission's result, and its result on one case."""

from functools import partial

from django.http import Http404
from django.urls import reverse

from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.queue import place_in_queue
from leaderboard.submissions.reproduction import Reproduction
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.submissions.waiting import why_waiting
from leaderboard.web.pages.headers import Page, SubmissionHeader
from leaderboard.web.pages.query import Query, Sorting
from scoring.core.cases import CaseMetadata, Judgement
from scoring.core.totals import Totals
from scoring.reports import markdown
from scoring.reports.result import (
    ShownCase,
    group_table,
    shown_score,
    sides_among,
    verdict_counts,
)

_GROUP_ROWS, _CASE_ROWS = 50, 20


class ResultPage(Page):
    template = "result.html"

    def __init__(self, permissions: AtlasPermissions, run: Run, query: Query, origin: str = "") -> None:
        """`origin` is the server's address, and a static site has none."""
        kind, scored = permissions.atlas.kind, run.status == Run.Status.SCORED
        self.query, self.header = query, SubmissionHeader(permissions, run, query.pool)
        self.view = kind.view(query.view)
        self.status = Status(permissions, run)
        self.result = Result(permissions, run, query, origin) if scored and self.header.pools else None
        self.options = [(kind.term(name), value) for name, value in run.submission.options.items()]
        self.receipt = Reproduction(permissions, run.version, run.track, run) if scored else None
        self.address = origin + run.submission.get_absolute_url()


class CaseResultPage(Page):
    template = "submission_case.html"

    def __init__(self, permissions: AtlasPermissions, run: Run, query: Query, origin: str) -> None:
        self.view, scored = permissions.atlas.kind.view(query.view), run.status == Run.Status.SCORED
        if not (scored and (case := VisibleResults(permissions).case(run, query.id, self.view))):
            raise Http404
        self.query, self.header = query, SubmissionHeader(permissions, run, query.pool)
        self.case, self.bug_report = case, bug_report(permissions, run, case, origin)


class Status:
    """What is said of a run whose score is not shown."""

    def __init__(self, permissions: AtlasPermissions, run: Run) -> None:
        self.why_waiting, self.place = (why_waiting(run), place_in_queue(run)) if run.is_waiting else ("", 0)
        refused = run.status == Run.Status.REFUSED
        self.last_case = VisibleResults(permissions).last_case(run) if refused else None


class Result:
    def __init__(self, permissions: AtlasPermissions, run: Run, query: Query, origin: str) -> None:
        board = Board(run.version, run.track, permissions.pool(run.version, query.pool), permissions)
        atlas, result = permissions.atlas, run.report.pool(board.pool)
        hints = run.version.kind.hints(result.totals)
        hints += run.report.hints if permissions.sees_file(run.submission) else []
        remarks, sides = [*hints, *atlas.kind.remarks(result.totals)], run.version.outline.side_names
        self.board = board
        self.score = shown_score(run.version.kind, result, sides, remarks, intervals=atlas.intervals)
        self.first_output = VisibleResults(permissions).first_output(run) if hints else None
        self.pictures = VisibleResults(permissions).pictures(run, board.pool)
        self.place = Place(board, run)
        self.breakdown = Breakdown(board, run, query) if board.outline.facets else None
        self.cases = CaseList(board, run, query, origin)


class Place:
    """Its entry's place on the board, and the submissions with which it is worth comparing."""

    def __init__(self, board: Board, run: Run) -> None:
        submission = run.submission
        self.standing = standing = board.standing_for(run) if submission.is_eligible else None
        self.rank = board.rank_of(standing) if standing else None
        self.board_page = board.page_number(standing, self.rank) if standing and self.rank else 1
        self.entries = board.standings.count()
        leader = board.standings.values_list("submission", flat=True).first()
        self.leader = None if leader == submission.pk else leader
        earlier = Run.objects.counted().filter(
            version=run.version,
            track=run.track,
            status=Run.Status.SCORED,
            submission__atlas=submission.atlas,
            submission__owner=submission.owner,
            submission__name=submission.name,
            submission__lt=submission.pk,
        )
        self.previous = earlier.order_by("-submission").values_list("submission", flat=True).first()


class Breakdown:
    """One facet at a time."""

    def __init__(self, board: Board, run: Run, query: Query) -> None:
        kind, outline, visible = board.version.kind, board.outline, VisibleResults(board.reader)
        facet = query.facet(outline)
        groups = visible.breakdown(run, board.pool, facet, visible.groups(run, board.pool, facet))
        sides, flags = sides_among(list(groups.values()), outline.side_names), run.version.kind.flags
        self.sort_keys = ["wrong", *(f"side.{side}" for side in sides), *(f"count.{flag}" for flag in flags)]
        self.facets = list(map(kind.term, outline.facets))
        self.sorting = query.sorting(["name", *self.sort_keys], "-wrong")
        self.groups = query.paged(_sorted(list(groups.items()), self.sorting), _GROUP_ROWS, "groups")
        whole, view = run.report.pool(board.pool).totals, kind.view(query.view)
        self.table_of = partial(group_table, kind, whole, facet, sides=sides, flags=flags, view=view)
        self.table = self.table_of(self.groups)
        described = board.described_groups if facet == outline.facets[0] else []
        self.about = {group.name: group for group in described}


class CaseList:
    """The cases of the chosen group and verdict. By default, those that went wrong."""

    def __init__(self, board: Board, run: Run, query: Query, origin: str) -> None:
        kind, pool, visible = board.version.atlas.kind, board.pool, VisibleResults(board.reader)
        facet, group = query.facet(board.outline), query.group
        totals = None if group is None else visible.breakdown(run, pool, facet, [group]).get(group)
        if totals is None:
            totals, group = run.report.pool(pool).totals, None
        self.group = group
        self.verdicts = verdict_counts(kind, totals)
        """Of all the group's cases, the withheld ones too."""

        def in_group(case: CaseMetadata) -> bool:
            return group is None or case.in_group(facet, group)

        listed = visible.listed_totals(run, pool, in_group) if board.withheld else totals
        self.choices = choices = _choices(board, listed) if listed.cases else {}
        self.show = show = query.show if query.show in choices else "notable" if listed.notable else "all"

        def wanted(case: CaseMetadata, judgement: Judgement) -> bool:
            if not in_group(case):
                return False
            if show == "notable":
                return not judgement.correct or bool(judgement.flags)
            return show in ("all", judgement.verdict, *judgement.flags)

        self.positions = query.paged(range(choices[show][1] if choices else 0), _CASE_ROWS)
        window = slice(self.positions.start_index() - 1, self.positions.end_index())
        cases = visible.cases(run, pool, wanted, window, kind.view(query.view)) if choices else []
        self.cases = [(case, bug_report(board.reader, run, case, origin)) for case in cases]


def _sorted(groups: list[tuple[str, Totals]], sorting: Sorting) -> list[tuple[str, Totals]]:
    """They come in the order of their names. Those that lack the side come last in either direction."""
    if sorting.key == "name":
        return groups[::-1] if sorting.descending else groups
    sign, key = -1 if sorting.descending else 1, sorting.key
    return sorted(groups, key=lambda row: ((value := group_value(row[1], key)) is None, sign * (value or 0)))


def group_value(totals: Totals, key: str) -> float | None:
    """By one of `Breakdown.sort_keys`."""
    what, _, name = key.partition(".")
    if what == "side":
        return totals.share(name).value
    return totals.counts.get(name, 0) if what == "count" else totals.wrong


def _choices(board: Board, totals: Totals) -> dict[str, tuple[str, int]]:
    """By the value of `show`, a title and a number of cases."""
    kind = board.version.atlas.kind
    choices = {"notable": ("needs a look", totals.notable)} if totals.notable else {}
    choices |= {
        name: (kind.term(name).title, totals.counts[name]) for name in kind.in_order(sorted(totals.counts))
    }
    return choices | {"all": ("all", totals.cases)}


def bug_report(permissions: AtlasPermissions, run: Run, case: ShownCase, origin: str) -> str:
    """Markdown for the tracker of the entry's own project. Only a wrong verdict on an open case has one."""
    if not case.open or case.blocks is None or case.judgement.correct:
        return ""
    atlas, entry = run.version.atlas, f"{run.submission.name} {run.submission.version}"
    again = Reproduction(permissions, run.version, run.track, run, case.id)
    files = [
        f"- {markdown.code(name)} is "
        + (f"<{origin}{link}>" if origin else "a download on the case\u2019s page")
        for name, link in again.files.items()
    ]
    track = {} if run.track == run.version.outline.tracks[0] else {"track": run.track}
    parts = [
        f"### {markdown.code(entry)} is wrong on {markdown.code(case.id)} of {markdown.code(atlas.title)}",
        case.title and markdown.code(case.title),
        f"Verdict: **{case.verdict.title}**. {case.verdict.meaning}".strip(),
        case.judgement.detail and markdown.fenced(case.judgement.detail),
        *markdown.paragraphs(case.blocks),
        f"To reproduce it:\n{markdown.fenced(again.command)}",
        "\n".join([*files, *(f"- {sentence}" for sentence in again.advice)]),
        origin and f"<{origin}{reverse('atlas_case', args=[atlas.slug], query=track | {'id': case.id})}>",
    ]
    return markdown.document(parts)
