"""Which jobs a worker may take, in what order, and why one may be waiting."""

import errno
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter

from django.db import IntegrityError, InterfaceError, OperationalError, transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from leaderboard.atlases.models import AtlasVersion, KindRevision
from leaderboard.storage.files import StorageError
from leaderboard.submissions.models import Run, Slice, Submission, Worker
from scoring.registry import installed_revisions

_ORDER = ("rescoring", "turn", "id")


def enqueue(submissions: Iterable[Submission], version: AtlasVersion, *, rescoring: bool) -> None:
    """Owners take turns: a run goes in the round being served, or in the one after its owner's last."""
    waiting = Run.objects.unfinished().filter(rescoring=rescoring)
    now_serving = waiting.aggregate(turn=Min("turn"))["turn"] or 0
    last_turns = waiting.values_list("submission__owner").annotate(Max("turn"))
    next_turns = Counter({owner: turn + 1 for owner, turn in last_turns})
    tracks, programs = version.outline.tracks, version.atlas.kind.runs_programs
    runs = []
    for submission in submissions:
        turn = max(now_serving, next_turns[submission.owner_id])
        next_turns[submission.owner_id] = turn + 1
        runs.append(
            Run(
                submission=submission,
                version=version,
                track=submission.track if submission.track in tracks else tracks[0],
                rescoring=rescoring,
                turn=turn,
                lane=f"{version.atlas_id}:{submission.owner_id}" if programs else "",
            )
        )
    Run.objects.bulk_create(runs, batch_size=500)


def _usable(revisions: Mapping[str, str], recorded: Mapping[str, str]) -> dict[str, str]:
    """Those of a worker's kinds that it may work on: all but those recorded with another revision."""
    return {
        kind: revision for kind, revision in revisions.items() if recorded.get(kind, revision) == revision
    }


def claimable_imports() -> QuerySet[AtlasVersion]:
    """To detect a file's kind takes every kind of the site, or a plug-in's file could be read as another."""
    recorded = KindRevision.recorded()
    usable = _usable(installed_revisions(), recorded)
    kinds = [*usable, ""] if usable.keys() >= recorded.keys() else list(usable)
    return AtlasVersion.due().filter(atlas__kind_name__in=kinds).order_by("pk")


def scorable_versions() -> QuerySet[AtlasVersion]:
    matches = Q(pk=None)
    for kind, revision in _usable(installed_revisions(), KindRevision.recorded()).items():
        matches |= Q(atlas__kind_name=kind, revision=revision)
    return AtlasVersion.objects.filter(matches)


def claimable_runs(
    *, isolating: bool, programs: bool = True, rescoring: bool = True, platform: str = ""
) -> QuerySet[Run]:
    """What a worker could start now, in order. Without a sandbox it runs only trusted programs."""
    busy_lanes = Run.objects.filter(status=Run.WORKING).exclude(lane="").values("lane")
    runs = Run.due().filter(version__in=scorable_versions(), platform__in=["", platform])
    runs = runs.filter(Q(status=Run.WORKING) | ~Q(lane__in=busy_lanes))
    if not programs:
        runs = runs.filter(lane="")
    elif not isolating:
        runs = runs.filter(Q(lane="") | Q(submission__trusted=True))
    if not rescoring:
        runs = runs.filter(rescoring=False)
    return runs.order_by(*_ORDER)


def claimable_slices(*, programs: bool = True, rescoring: bool = True, platform: str = "") -> QuerySet[Slice]:
    """Sliced runs take turns: the one that was served longest ago comes first."""
    if not (programs and platform and Slice.objects.exists()):
        return Slice.objects.none()
    slices = Slice.due().filter(run__platform=platform, run__version__in=scorable_versions())
    if not rescoring:
        slices = slices.filter(run__rescoring=False)
    return slices.select_related("run").order_by("run__rescoring", "run__not_before", "id")


def claim_run(
    *, isolating: bool, programs: bool = True, rescoring: bool = True, platform: str = "", worker: str = ""
) -> Run | Slice | None:
    """The next run or the next slice, whichever has waited longer."""
    while True:
        run = claimable_runs(
            isolating=isolating, programs=programs, rescoring=rescoring, platform=platform
        ).first()
        part = claimable_slices(programs=programs, rescoring=rescoring, platform=platform).first()
        if part and not (run and (run.rescoring, run.not_before) < (part.run.rescoring, part.run.not_before)):
            if part.claim(worker=worker):
                Run.objects.filter(pk=part.run_id).update(not_before=timezone.now())
                return part
        elif not run:
            return None
        else:
            # Another worker may just have started a run in the same lane.
            with suppress(IntegrityError), transaction.atomic():
                if run.claim(worker=worker):
                    return run


def place_in_queue(run: Run) -> int:
    """Counts from 1. One owner's first submission can still move ahead of another's fifth."""
    return 1 + Run.objects.filter(_ahead_of(run), status=Run.WAITING).count()


def places_in_queue(runs: Sequence[Run]) -> dict[int, int]:
    """By run id, in two queries."""
    if not runs:
        return {}
    order = attrgetter(*_ORDER)
    first, last = min(runs, key=order), max(runs, key=order)
    between = Run.objects.filter(_ahead_of(last), ~_ahead_of(first), status=Run.WAITING)
    start, keys = place_in_queue(first), sorted(between.values_list(*_ORDER))
    return {run.pk: start + bisect_left(keys, order(run)) for run in runs}


def _ahead_of(run: Run) -> Q:
    alike = Q(rescoring=run.rescoring) & (Q(turn__lt=run.turn) | Q(turn=run.turn, pk__lt=run.pk))
    return alike | Q(rescoring__lt=run.rescoring)


def missing_scorer(needed: Mapping[str, str]) -> str:
    """Empty if a running worker has all these kinds, each in the revision given. An empty one means any."""
    workers = list(Worker.objects.alive().values_list("revisions", flat=True))
    for kind, revision in needed.items():
        if not any(kind in each for each in workers):
            return f"No worker has the plug-in for the kind {kind}. It waits for one that does."
        workers = [each for each in workers if kind in each and revision in ("", each[kind])]
        if not workers:
            return (
                f"No worker has revision {revision} of the scorer for the kind {kind}. It waits for one that "
                "does, or for the site's operator to run minrank manage migrate."
            )
    return ""


def why_import_waits(version: AtlasVersion) -> str:
    if version.is_leased:
        return "A worker is reading the file."
    if not Worker.objects.alive().exists():
        return "No worker is running. The file will be read when one starts."
    kind, recorded = version.atlas.kind_name, KindRevision.recorded()
    missing = missing_scorer({kind: recorded.get(kind, "")} if kind else recorded)
    return missing or "It is waiting for a free worker."


def why_rescoring_waits(version: AtlasVersion) -> str:
    """Empty unless something stands in its way."""
    held = version.runs.filter(status=Run.WAITING, submission__trusted=False).exclude(lane="")
    if Worker.objects.sandbox_missing() and held.exists():
        return (
            "No worker has a sandbox, so its programs wait until one has, or a superuser releases them: "
            "each from its page, or together under Runs in the admin."
        )
    return missing_scorer({version.atlas.kind_name: version.revision})


def _why_outdated(version: AtlasVersion) -> str:
    going_live = version.atlas.later_versions().filter(draft=False)
    if successor := going_live.filter(status__in=[AtlasVersion.WAITING, AtlasVersion.Status.READY]).first():
        return (
            f"The scorer has changed, so the atlas is being rescored as version {successor.number}. "
            "This submission is scored there, and its result appears when that version goes live."
        )
    return (
        "The scorer has changed. This submission is safe, and its result appears when an organiser "
        "publishes a version that uses the new scorer."
    )


def why_waiting(run: Run) -> str:
    return reasons_to_wait([run])[run.pk]


def reasons_to_wait(runs: Sequence[Run]) -> dict[int, str]:
    """By run id, for runs on one version. More runs take no more queries."""
    if not runs:
        return {}
    if obstacle := _why_none_is_scored(runs[0].version):
        return {run.pk: obstacle for run in runs}
    lanes = {run.lane for run in runs} - {""}
    busy = set(Run.objects.filter(status=Run.WORKING, lane__in=lanes).values_list("lane", flat=True))
    no_sandbox = bool(lanes) and Worker.objects.sandbox_missing()
    return {run.pk: _own_reason(run, no_sandbox=no_sandbox, lane_busy=run.lane in busy) for run in runs}


def _why_none_is_scored(version: AtlasVersion) -> str:
    kind, revision = version.atlas.kind_name, version.revision
    if (recorded := KindRevision.recorded().get(kind, revision)) != revision:
        return f"{_why_outdated(version)} {_why_no_worker_can(kind, recorded)}".rstrip()
    return _why_no_worker_can(kind, revision)


def _why_no_worker_can(kind: str, revision: str) -> str:
    if not Worker.objects.alive().exists():
        return "No worker is running. The submission is safe, and will be scored when one starts."
    if not Worker.objects.alive().filter(storage_problem="").exists():
        return "No worker can use the file storage just now. The submission will be scored when one can."
    return missing_scorer({kind: revision})


def _own_reason(run: Run, *, no_sandbox: bool, lane_busy: bool) -> str:
    if run.is_sliced:
        return f"{run.cases_done:,} of its cases are judged. It takes turns with other submissions."
    if no_sandbox and run.runs_a_program and not run.submission.trusted:
        return (
            "No worker has a sandbox, so this program cannot be isolated. It waits until bubblewrap is "
            "installed on a worker, or a superuser releases it from its page."
        )
    if run.tries or run.fault:
        return "The server had a fault while scoring it, and will try again. The submission is not to blame."
    if lane_busy:
        return "Another of its owner's programs is running on this atlas, and they run one at a time."
    return "It is waiting for a free worker."


_WAIT_SECONDS = 0.5


def notify_workers(how_many: int = 1) -> None:
    transaction.on_commit(partial(_send_in_time, how_many))


def _send_in_time(how_many: int) -> None:
    """Timeouts on sockets do not cover everything that can hang, such as looking the broker's name up."""
    from leaderboard.worker.celery import send

    sender = threading.Thread(target=send, args=(how_many,), name="notify-workers", daemon=True)
    sender.start()
    sender.join(_WAIT_SECONDS)


# A commit whose answer was lost may have happened, so this cannot promise that nothing was stored.
OUTAGE_ADVICE = (
    "The server cannot use its database or its storage just now. Try again in a minute. "
    "If you were uploading, first check whether the submission arrived."
)


def is_outage(error: BaseException | None) -> bool:
    """Whether the fault is temporary, and would not come back at every try."""
    disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return disk_full or isinstance(error, StorageError) or lost_database(error)


def lost_database(error: BaseException | None) -> bool:
    """Whether it is the database that is away or busy, and not one statement that it cannot take."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    past_a_limit = (getattr(error.__cause__, "sqlstate", None) or "").startswith("54")
    return not past_a_limit and getattr(error.__cause__, "sqlite_errorname", "") != "SQLITE_ERROR"
