"""Boards, and whole tables as files."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router

from leaderboard.api import schemas
from leaderboard.api.errors import ApiError, replies
from leaderboard.api.submissions import scored_run
from leaderboard.boards import exports
from leaderboard.boards.cases import CaseTable, Filter, Mask
from leaderboard.boards.queries import Board
from leaderboard.services.marks import Marks
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.core.spreadsheets import csv_lines, workbook

router = Router(tags=["Boards and exports"])
_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_LINES_IN_A_PIECE = 200


def _file_reply(*types: str) -> dict[str, Any]:
    """Describes a route that gives rows as JSON, as CSV, or in these media types."""
    content = {each: {"schema": {"type": "string"}} for each in ("text/csv", *types)}
    return {
        "response": replies(200, list[dict[str, Any]], 409),
        "openapi_extra": {"responses": {200: {"content": content}}},
    }


@router.get("atlases/{slug}/board", response=replies(200, schemas.Rows))
def get_board(
    request: HttpRequest, slug: str, which: Query[schemas.BoardChoice], paging: Query[schemas.Paging]
) -> schemas.Rows:
    """A page of the board, best first."""
    board = _board(AtlasPermissions.of_atlas(request.user, slug), which)
    return rows_of(board, which.section, paging.window)


def rows_of(board: Board, section: str, window: slice) -> schemas.Rows:
    rows = board.rows(section)
    items = [
        schemas.Row(
            rank=rank,
            name=row.name,
            version=row.entry_version,
            owner=row.owner.username,
            team=row.team and row.team.name,
            submission=row.submission_id,
            score=row.score,
            sides=row.sides,
            intervals=row.intervals,
            figures={each.name: row.figures.get(each.key) for each in board.figures},
            nondeterministic=row.nondeterministic,
            uploaded_at=row.uploaded_at,
        )
        for rank, row in rows[window]
    ]
    return schemas.Rows(items=items, count=len(rows))


@router.get("atlases/{slug}/board.{form}", **_file_reply())
def board_file(
    request: HttpRequest, slug: str, form: schemas.Form, which: Query[schemas.BoardFileChoice]
) -> StreamingHttpResponse:
    """The whole board."""
    board = _board(AtlasPermissions.of_atlas(request.user, slug), which)
    name = f"{slug}-v{board.version.number}-board"
    return _file(name, form, exports.board_export(board, which.section))


@router.get("atlases/{slug}/cases", response=replies(200, schemas.Cases))
def get_cases(
    request: HttpRequest, slug: str, which: Query[schemas.CaseChoice], paging: Query[schemas.Paging]
) -> schemas.Cases:
    """A page of the live version's cases, hardest first, with the verdict of every ranked entry."""
    return cases_of(*_chosen_cases(request, slug, which), paging.window)


def cases_of(table: CaseTable, chosen: Mask, window: slice) -> schemas.Cases:
    positions, ids = table.hardest_first(chosen), [entry.submission for entry in table.entries]
    items = [
        schemas.Case(
            id=row.id,
            title=row.title,
            groups=row.metadata.labels,
            verdicts={pk: each.verdict for pk, each in zip(ids, row.judgements, strict=True)},
            wrong=[pk for pk, each in zip(ids, row.judgements, strict=True) if not each.correct],
        )
        for row in table.rows(positions[window], table.entries)
    ]
    return schemas.Cases(items=items, count=len(positions), withheld=table.board.withheld)


@router.get("atlases/{slug}/cases.{form}", **_file_reply())
def atlas_cases_file(
    request: HttpRequest, slug: str, form: schemas.Form, which: Query[schemas.CaseChoice]
) -> StreamingHttpResponse:
    """All the cases that are not withheld from you, with a column for each ranked entry."""
    table, chosen = _chosen_cases(request, slug, which)
    return _file(
        f"{slug}-v{table.board.version.number}-cases", form, exports.case_table_export(table, chosen)
    )


@router.get("atlases/{slug}/submissions.{form}", **_file_reply())
def submissions_file(request: HttpRequest, slug: str, form: schemas.Form) -> StreamingHttpResponse:
    """All your and your team's submissions, with figures by side and group. An organiser gets everyone's."""
    return _file(
        f"{slug}-submissions", form, exports.submissions_export(AtlasPermissions.of_atlas(request.user, slug))
    )


@router.get("atlases/{slug}/people.{form}", **_file_reply())
def people_file(
    request: HttpRequest, slug: str, form: schemas.Form, track: str = ""
) -> StreamingHttpResponse:
    """For organisers: the roster and every entrant, with their places on one track's boards."""
    permissions = _organisers_only(request, slug)
    board = _board(permissions, schemas.WhichCases.model_validate({"track": track}))
    return _file(f"{slug}-people", form, exports.people_export(permissions, board.track))


@router.get("atlases/{slug}/marks.{form}", **_file_reply(_TYPES["xlsx"]))
def marks_file(
    request: HttpRequest, slug: str, form: Literal["csv", "json", "xlsx"]
) -> StreamingHttpResponse:
    """For organisers: each person's state, and their score on the final board of each track."""
    marks = Marks(_organisers_only(request, slug).atlas)
    return _file(f"{slug}-{marks.stage}-marks", form, marks.export())


def _organisers_only(request: HttpRequest, slug: str) -> AtlasPermissions:
    if not (permissions := AtlasPermissions.of_atlas(request.user, slug)).manages:
        raise ApiError(403, "not_an_organiser", "Only an organiser of this atlas can see its people.")
    return permissions


@router.get("submissions/{pk}/cases.{form}", **_file_reply())
def cases_file(
    request: HttpRequest, pk: int, form: schemas.Form, pool: Literal["", "public", "private"] = ""
) -> StreamingHttpResponse:
    """The result of every case that is not withheld from you, in atlas order."""
    permissions, run = scored_run(request, pk)
    return _file(
        f"submission-{pk}-cases",
        form,
        exports.cases_export(permissions, run, permissions.pool(run.version, pool)),
    )


def _chosen_cases(request: HttpRequest, slug: str, which: schemas.CaseChoice) -> tuple[CaseTable, Mask]:
    if (which.filter is Filter.ONLY) != (which.submission is not None):
        raise ApiError(400, "invalid", "filter=only and submission go together.")
    board = _board(AtlasPermissions.of_atlas(request.user, slug), which)
    table = CaseTable(board)
    within = table.within(board.facet, board.group, which.q)
    return table, within & table.passing(which.filter, which.submission or 0)


def _board(permissions: AtlasPermissions, which: schemas.WhichCases) -> Board:
    version = which.version if isinstance(which, schemas.WhichBoard) else ""
    if not (board := Board.seen_by(permissions, track=which.track, pool=which.pool, version=version)):
        raise PermissionDenied("Results are hidden until the reveal.")
    if which.by and which.group is None:
        raise ApiError(400, "invalid", "by needs a group.")
    return board.narrowed(which.by, which.group)


def _file(name: str, form: str, export: exports.Export) -> StreamingHttpResponse:
    lines = lines_of(export, form)
    return StreamingHttpResponse(
        [workbook(*export)]
        if form == "xlsx"
        else iter(lambda: "".join(islice(lines, _LINES_IN_A_PIECE)), ""),
        content_type=_TYPES[form],
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{form}") or ""},
    )


def lines_of(export: exports.Export, form: str) -> Iterator[str]:
    export = export.with_distinct_header()
    return csv_lines(*export) if form == "csv" else _json_lines(export)


def _json_lines(export: exports.Export) -> Iterator[str]:
    yield "["
    for number, row in enumerate(export.rows):
        yield (",\n" if number else "\n") + json.dumps(dict(zip(export.header, row, strict=True)))
    yield "\n]\n"
