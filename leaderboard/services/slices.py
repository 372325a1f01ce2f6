"""Recording the slices of a long run. Each step locks the atlas first, as every step that ends a run does."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from leaderboard.atlases.models import Atlas, Event, KindRevision
from leaderboard.queueing.models import LostClaimError
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.submissions import refuse
from leaderboard.storage.files import storing
from leaderboard.submissions.models import Run, Slice, Worker
from scoring.core.errors import InputError
from scoring.evaluation.slices import SliceResult


def split_run(
    run: Run, result: SliceResult, results: Path, saved: Path, conditions: Mapping[str, Any], platform: str
) -> None:
    """Keeps what the run's own worker judged and built, and queues the next cases."""
    with ExitStack() as stack:
        fields = _as_done(result, stack.enter_context(storing("slices", results)))
        program = "" if run.is_sliced else stack.enter_context(storing("slices", saved))
        with transaction.atomic():
            Atlas.objects.lock(run.version.atlas_id)
            done = result.progress if program else run.cases_done
            run.leave_to_slices(conditions=conditions, slice_platform=platform, cases_done=done)
            run.slices.create(program=program, finished_at=timezone.now(), **fields)
            _queue(run, result, private=result.diagnosis is not None)


def finish_slice(part: Slice, result: SliceResult, results: Path) -> None:
    """Raises LostClaimError, and changes nothing, if the slice is no longer this worker's."""
    with storing("slices", results) as stored, transaction.atomic():
        Atlas.objects.lock(part.run.version.atlas_id)
        part.end(**_as_done(result, stored))
        run = Run.objects.get(pk=part.run_id)
        run.cases_done += result.progress
        run.not_before = timezone.now()
        run.save(update_fields=["cases_done", "not_before"])
        _queue(run, result, private=part.private)


@transaction.atomic
def refuse_slice(part: Slice, error: InputError) -> None:
    """Stops the whole run. Workers that hold its other slices lose their leases.

    A refusal would tell the entrant of a private case, so there the run is scored on what has been judged.
    """
    atlas = Atlas.objects.lock(part.run.version.atlas_id)
    part.end(Slice.Status.DONE, positions=[], message=str(error))
    run = Run.objects.get(pk=part.run_id)
    if part.private:
        run.slices.exclude(status=Slice.Status.DONE).delete()
        why = Truncator(str(error)).chars(300)
        Event.note(atlas, None, f"Stopped {run}, and its remaining private cases count as wrong: {why}")
        return
    run.slices.all().delete()
    if not run.claim(Run.objects.all(), worker=part.worker):
        raise LostClaimError
    refuse(run, error, run.cases_done)


def restart_stranded_runs() -> None:
    """A sliced run starts again from nothing if its scorer has changed, or no worker has its platform."""
    sliced = Run.objects.unfinished().exclude(slice_platform="").filter(lease_until=None)
    if not (runs := list(sliced.select_related("version__atlas"))):
        return
    workers, recorded = list(Worker.objects.alive()), KindRevision.recorded()
    # A worker that has just started has not described its platform yet.
    known = all(worker.platform for worker in workers)
    for run in runs:
        kind, revision = run.version.atlas.kind_name, run.version.revision
        able = {worker.platform_key for worker in workers if worker.revisions.get(kind) == revision}
        if recorded.get(kind, revision) != revision or (known and run.slice_platform not in able):
            with transaction.atomic():
                Atlas.objects.lock(run.version.atlas_id)
                if sliced.filter(pk=run.pk, token=run.token).update(status=Run.WAITING, slice_platform=""):
                    run.drop_slices(cases_done=0)


def _as_done(result: SliceResult, stored: str) -> dict[str, Any]:
    return {
        "status": Slice.Status.DONE,
        "positions": result.judged,
        "results": stored,
        "reused": result.reused,
        "diagnosis": result.diagnosis,
        "seconds": result.seconds,
    }


def _queue(run: Run, result: SliceResult, *, private: bool) -> None:
    Slice.objects.bulk_create(Slice(run=run, positions=each, private=private) for each in result.remaining)
    if result.remaining:
        notify_workers(min(len(result.remaining), sum(each.slots for each in Worker.objects.alive())))
