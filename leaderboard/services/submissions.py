"""Accepting a submission, and recording the result of its run."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, Participant
from leaderboard.boards.standings import update_standings
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.reveal import reveal_if_ready
from leaderboard.services.versions import publish_if_rescored
from leaderboard.storage.files import digest_of, storing
from leaderboard.submissions.admission import (
    adopt_name,
    check_entrant,
    check_rate_limit,
    check_room,
    entry_name,
    entry_tags,
    name_of_file,
)
from leaderboard.submissions.breakdowns import Breakdown
from leaderboard.submissions.models import LAST_CASE, Run, Submission
from leaderboard.submissions.queue import enqueue
from scoring.core.cases import Pool, StoppedError
from scoring.core.errors import InputError
from scoring.evaluation.score import Evaluation, choose_track, submission_budget
from scoring.kind import UNJUDGED


def submit(
    *,
    atlas: Atlas,
    owner: User,
    file: "File[Any]",
    name: str = "",
    track: str = "",
    options: Mapping[str, str] | None = None,
    packages: Mapping[str, list[str]] | None = None,
    url: str = "",
    version: str = "",
    notes: str = "",
    tags: Sequence[str] = (),
    baseline: bool = False,
    trusted: bool = False,
    received: datetime | None = None,
) -> Submission:
    """Stores and queues a submission, or raises InputError and stores nothing."""
    received = received or timezone.now()
    file_name = Path(file.name or "upload").name
    named = bool(name.strip())
    name = entry_name(name) if named else name_of_file(file_name)
    options = {key: value for key, value in (options or {}).items() if value}
    tags = entry_tags(tags)
    atlas.kind.check_options(options)
    submission_budget(atlas.limits).check_packed(file_name, file.size)
    # An early check, to avoid storing a file that will be refused. The one under the lock decides.
    check_entrant(atlas, owner, received, baseline=baseline)
    check_rate_limit(owner, received)
    size = file.size

    with storing("submissions", file) as stored, transaction.atomic():
        atlas = Atlas.objects.lock(atlas.pk)
        check_entrant(atlas, owner, received, baseline=baseline)
        check_rate_limit(owner, received)
        check_room(atlas, owner, name)
        submission = Submission.objects.create(
            atlas=atlas,
            owner=owner,
            name=name,
            name_settled=named,
            made_for=atlas.version,
            track=choose_track(atlas.version.outline, track),
            track_given=bool(track),
            options=options,
            packages=packages or {},
            url=url,
            version=version,
            notes=notes,
            tags=tags,
            file=stored,
            file_name=file_name,
            size=size,
            sha256=digest_of(stored),
            uploaded_at=received,
            baseline=baseline,
            trusted=trusted,
        )
        enqueue([submission], atlas.version, rescoring=False)
        for coming in atlas.ready_later_versions():
            enqueue([submission], coming, rescoring=True)
    notify_workers()
    return submission


def finish(run: Run, evaluation: Evaluation, results: Path, conditions: Mapping[str, Any]) -> None:
    """Raises LostClaimError, and changes nothing, if the run is no longer this worker's."""
    report, private = evaluation.report, evaluation.report.private
    with storing("results", results) as stored, transaction.atomic():
        atlas = Atlas.objects.lock(run.version.atlas_id)
        if run.is_sliced:
            run.drop_slices()
        run.end(
            Run.Status.SCORED,
            report_json=report.model_dump(mode="json"),
            results=stored,
            conditions=conditions,
            fault=UNJUDGED if private and UNJUDGED in private.totals.counts else "",
            cases_done=run.version.outline.of(Pool.PUBLIC).cases,
            # Queries filter and sort by these.
            score=report.score,
            tiebreak=report.tiebreak,
            private_score=private.score if private else None,
            private_tiebreak=private.tiebreak if private else None,
            track=report.track,
            self_reported=report.self_reported,
            isolated=report.isolated,
        )
        Breakdown.objects.store(run.pk, run.version_id, evaluation.breakdowns)
        adopt_name(atlas, run.submission, report.entry_name)
        update_standings(Participant.of(atlas, run.submission.owner_id), run.version)
        publish_if_rescored(atlas)
        reveal_if_ready(atlas)


@transaction.atomic
def refuse(run: Run, error: InputError, cases_done: int) -> None:
    atlas = Atlas.objects.lock(run.version.atlas_id)
    last_case = (
        LAST_CASE.dump_python(error.last_case, mode="json") if isinstance(error, StoppedError) else None
    )
    run.end(Run.Status.REFUSED, message=str(error), last_case_json=last_case, cases_done=cases_done)
    run.drop_slices()
    publish_if_rescored(atlas)
    reveal_if_ready(atlas)


@transaction.atomic
def allow_unisolated(submissions: Iterable[Submission], by: User) -> int:
    """Lets these programs run without isolation on a worker that has none."""
    released = [each for each in submissions if not each.trusted]
    for each in released:
        Submission.objects.filter(pk=each.pk).update(trusted=True)
        Event.note(each.atlas, by, f"Released {each.label} to run without isolation.")
    notify_workers()
    return len(released)


@transaction.atomic
def retry(jobs: Iterable[Run | AtlasVersion], by: User) -> int:
    """Queues the failed runs again."""
    retried = [job for job in jobs if job.retry()]
    for job in retried:
        if isinstance(job, Run):
            job.drop_slices()  # A lost file of theirs may be why it failed.
        Event.note(job.version.atlas if isinstance(job, Run) else job.atlas, by, f"Retried {job}.")
    notify_workers()
    return len(retried)


@transaction.atomic
def cancel(runs: Iterable[Run], by: User) -> int:
    """Stops the unfinished runs. They end as failed, so they cost no attempt and can be retried."""
    cancelled = 0
    # Atlases are locked in one order, and before their runs, so that no two transactions wait for each other.
    for run in sorted(runs, key=lambda run: run.version.atlas_id):
        atlas = Atlas.objects.lock(run.version.atlas_id)
        if run.cancel("An organiser cancelled this run."):
            run.drop_slices()
            Event.note(atlas, by, f"Cancelled {run}.")
            cancelled += 1
    return cancelled
