"""Taking a submission, and recording what came of it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.files import storing
from leaderboard.atlases.jobs import Job
from leaderboard.atlases.models import Atlas
from leaderboard.boards.standings import place_entry
from leaderboard.submissions.models import LAST_CASE, Run, Submission
from leaderboard.submissions.names import adopt_name, entry_name, has_room_for, name_of_file
from leaderboard.submissions.queue import enqueue
from leaderboard.workflows.doorbell import ring
from leaderboard.workflows.versions import publish_if_rescored
from scoring.cases import StoppedError
from scoring.errors import InputError
from scoring.pipeline import Summary, choose_track, submission_budget


def submit(
    *,
    atlas: Atlas,
    owner: User,
    file: "File[Any]",
    name: str = "",
    track: str = "",
    options: Mapping[str, str] | None = None,
    url: str = "",
    version: str = "",
    notes: str = "",
    tags: Sequence[str] = (),
    trusted: bool = False,
) -> Submission:
    """Stores and queues an upload, or raises InputError and stores nothing."""
    file_name = Path(file.name or "upload").name
    named = bool(name.strip())
    name = entry_name(name) if named else name_of_file(file_name)
    options = {key: value for key, value in (options or {}).items() if value}
    atlas.kind.check_options(options)
    submission_budget(atlas.limits).check_packed(file_name, file.size)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    size = file.size

    with storing("submissions", file) as stored, transaction.atomic():
        atlas = Atlas.objects.lock(atlas.pk)
        _admit(atlas, owner, name)
        submission = Submission.objects.create(
            atlas=atlas,
            owner=owner,
            name=name,
            named=named,
            asked=atlas.version,
            track=choose_track(atlas.version.outline, track),
            options=options,
            url=url,
            version=version,
            notes=notes,
            tags=list(tags),
            file=stored,
            file_name=file_name,
            size=size,
            sha256=digest.hexdigest(),
            trusted=trusted or owner.is_superuser,
        )
        enqueue([submission], atlas.version, rescoring=False)
        for coming in atlas.coming_versions():
            enqueue([submission], coming, rescoring=True)
    ring()
    return submission


def _admit(atlas: Atlas, owner: User, name: str) -> None:
    if atlas.archived:
        raise InputError("This atlas is archived, and takes no more uploads.")
    limits = atlas.limits
    runs = Run.objects.filter(version=atlas.version, submission__atlas=atlas, submission__owner=owner)
    if runs.unfinished().filter(rescoring=False).count() >= limits.waiting_uploads:
        raise InputError(
            f"You have {limits.waiting_uploads} uploads waiting here, which is the limit. "
            "Try again when one has been scored."
        )
    if not has_room_for(atlas, owner.pk, name):
        raise InputError(
            f"You have {limits.entry_names} entry names here, which is the limit. Upload under one of them."
        )


def finish(run: Run, summary: Summary, results: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the run is no longer this worker's."""
    stored_form = summary.model_dump(mode="json")
    with storing("results", results) as stored, transaction.atomic():
        atlas = Atlas.objects.lock(run.version.atlas_id)
        run.end(
            Run.Status.SCORED,
            score=summary.totals.score,
            tiebreak=summary.tiebreak,
            isolated=summary.isolated,
            cases_done=summary.totals.cases,
            totals_json=stored_form["totals"],
            breakdowns_json=stored_form["breakdowns"],
            results=stored,
            read_as=summary.read_as,
        )
        adopt_name(atlas, run.submission, summary.entry_name)
        place_entry(atlas, run.version, run.track, run.submission.owner_id, run.submission.name)
        publish_if_rescored(atlas)


@transaction.atomic
def refuse(run: Run, error: InputError) -> None:
    atlas = Atlas.objects.lock(run.version.atlas_id)
    last_case = (
        LAST_CASE.dump_python(error.last_case, mode="json") if isinstance(error, StoppedError) else None
    )
    run.end(Run.Status.REFUSED, message=str(error), last_case_json=last_case)
    publish_if_rescored(atlas)


def release(submissions: Iterable[Submission]) -> int:
    """Lets these programs run without isolation on a worker that has none."""
    count = Submission.objects.filter(pk__in=[each.pk for each in submissions], trusted=False).update(
        trusted=True
    )
    ring()
    return count


def retry(jobs: Iterable[Job]) -> int:
    """Queues those that failed again."""
    count = sum(job.retry() for job in jobs)
    ring()
    return count
