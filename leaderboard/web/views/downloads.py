"""Files that leave the site. Each is an attachment, so that no browser shows one as a page."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.storage.files import open_stored
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.submissions.reproduction import open_cases_name
from leaderboard.submissions.visible_results import (
    VisibleResults,
    example_files,
    open_case_files,
    question_files,
)
from scoring.inputs.packing import stream_zip
from scoring.kind import Content

_BYTES = "application/octet-stream"


@require_safe
def example(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    atlas = _atlas_with_questions(request, slug)
    if not (name := atlas.version.kind.example_name):
        raise Http404
    return attachment(name, _joined(example_files(atlas.version)))


@require_safe
def questions(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    return questions_of(_atlas_with_questions(request, slug).version)


def questions_of(version: AtlasVersion) -> StreamingHttpResponse:
    if not (name := version.kind.questions_name):
        raise Http404
    files = question_files(version)
    pieces = stream_zip(files) if name.endswith(".zip") else _joined(files)
    return attachment(f"{version.atlas.slug}-v{version.number}-{name}", pieces)


@require_safe
def submission_file(request: HttpRequest, pk: int) -> FileResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    if not permissions.sees_file(submission := run.submission):
        raise PermissionDenied
    return stored_file(submission.file, submission.file_name)


def stored_file(stored: str, name: str) -> FileResponse:
    return FileResponse(open_stored(stored), as_attachment=True, filename=name, content_type=_BYTES)


@require_safe
def open_cases(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    atlas = _atlas_with_questions(request, slug)
    if not open_case_count(atlas):
        raise Http404
    return attachment(open_cases_name(atlas.version), stream_zip(open_case_files(atlas)))


@require_safe
def case(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    case_id = request.GET.get("id", "")
    if not (files := VisibleResults(AtlasPermissions.of_atlas(request.user, slug)).case_files(case_id)):
        raise Http404
    return attachment(*case_file(case_id, files))


def case_file(case_id: str, files: list[tuple[str, bytes]]) -> tuple[str, Iterator[bytes]]:
    """Its name and content."""
    stem = slugify(case_id.replace("/", "-"))[-100:] or "case"
    if len(files) > 1:
        return f"{stem}.zip", stream_zip(files)
    return stem + PurePosixPath(files[0][0]).suffix, _joined(files)


def _atlas_with_questions(request: HttpRequest, slug: str) -> Atlas:
    if not (permissions := AtlasPermissions.of_atlas(request.user, slug)).sees_questions:
        raise PermissionDenied
    return permissions.atlas


def attachment(name: str, pieces: Iterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        pieces,
        content_type="application/zip" if name.endswith(".zip") else _BYTES,
        headers={"Content-Disposition": content_disposition_header(True, name) or ""},
    )


def _joined(files: Iterable[tuple[str, Content]]) -> Iterator[bytes]:
    for _, content in files:
        yield from [content] if isinstance(content, bytes) else content
