"""Files that leave the site. Each is an attachment, so that no browser shows one as a page."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from leaderboard.submissions.models import Submission
from leaderboard.submissions.visibility import Reader, open_case_count, open_case_files
from leaderboard.web.frames import published_atlas

_BYTES = "application/octet-stream"


@require_safe
def example(request: HttpRequest, slug: str) -> FileResponse:
    if not (found := published_atlas(slug).kind.example()):
        raise Http404
    name, content = found
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name, content_type=_BYTES)


@require_safe
def upload(request: HttpRequest, pk: int) -> FileResponse:
    submission = get_object_or_404(Submission, pk=pk)
    if not Reader(request.user, submission.atlas).sees_upload(submission):
        raise PermissionDenied
    return stored_file(submission.file, submission.file_name)


def stored_file(stored: str, name: str) -> FileResponse:
    return FileResponse(default_storage.open(stored), as_attachment=True, filename=name, content_type=_BYTES)


@require_safe
def open_cases(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    atlas = published_atlas(slug)
    if not open_case_count(atlas):
        raise Http404
    disposition = content_disposition_header(True, f"{atlas.slug}-v{atlas.version.number}.zip") or ""
    return StreamingHttpResponse(
        _zipped(open_case_files(atlas)),
        content_type="application/zip",
        headers={"Content-Disposition": disposition},
    )


class _Spout(io.RawIOBase):
    """Holds what zipfile writes until it is sent. It cannot seek, so zipfile never goes back."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        before = len(self.held)
        self.held += data
        return len(self.held) - before

    def take(self) -> bytes:
        held, self.held = self.held, bytearray()
        return bytes(held)


def _zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    spout = _Spout()
    with zipfile.ZipFile(spout, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield spout.take()
    yield spout.take()
